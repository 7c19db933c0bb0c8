"""What a search among items says, at its end and on the way."""

from dataclasses import dataclass
from typing import Any, Generic

from typing_extensions import TypeVar

from noisect.display.charts import Bars
from noisect.display.notebook import failure_bars
from noisect.searches.base import Result
from noisect.stats.rates import Counts

Item = TypeVar("Item", default=Any)


@dataclass(frozen=True)
class Cause(Generic[Item]):
    """One item, or several that it takes together, and the tests without and with them.

    `indices` are the items' places in the list, from 0.
    """

    items: tuple[Item, ...]
    without: Counts
    within: Counts
    indices: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ItemResult(Result[Item | tuple[Item, ...]]):
    """`culprit` is the first cause's item, or a tuple if it takes several. `without` and `within`
    are that cause's counts; for `none`, those with no items and with all.
    """

    causes: list[Cause[Item]]
    without: Counts
    within: Counts

    def contrast(self) -> Bars:
        first, second = ("Without", "With") if self.causes else ("No items", "All items")
        return failure_bars({first: self.without, second: self.within})


@dataclass(frozen=True)
class ItemProgress:
    suspects: list[tuple[Any, float]]
    no_culprit: float
    rate_without: float
    rate_within: float
    tests_left: int | None
    causes: list[Cause]
