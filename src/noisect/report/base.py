"""What a kind of search must say for itself, and the result as JSON."""

import json
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic

from noisect.running.figure import Figure
from noisect.searches.base import Outcome
from noisect.stats.repeats import TrialRate
from noisect.stats.units import NO_UNIT, Unit

if TYPE_CHECKING:  # `noisect locate` keeps no journal, and should not wait for one to load.
    from noisect.running.records import Record


@dataclass(frozen=True)
class Glimpse:
    """A search in mid-course. All of it is plain text, never markup."""

    summary: str  # the whole state in a line, for a log
    rows: Sequence[tuple[str, str]]  # (label, text) for the live view
    tests_left: int | None = None


class Report(ABC, Generic[Outcome]):
    first: Figure | None = None  # the first printed number that was read, in the unit of all

    per_trial: Mapping[str, TrialRate] = MappingProxyType({})  # for each side, under --repeat

    def side_of(self, result: Outcome, key: Any) -> str | None:
        """Under which name the trials of this question count, if they do."""
        return None

    def count_trials(self, result: Outcome, records: "Sequence[Record]") -> None:
        sides = defaultdict(list)
        for record in records:
            if (
                record.batch
                and record.answer is not None
                and (side := self.side_of(result, record.key))
            ):
                sides[side].append(record.batch)
        self.per_trial = {side: TrialRate.of(sides[side]) for side in sorted(sides, key=_is_later)}

    @property
    def per_trial_words(self) -> str:
        return "; ".join(f"{side} {_in_words(rate)}" for side, rate in self.per_trial.items())

    @property
    def unit(self) -> Unit:
        return self.first.unit if self.first else NO_UNIT

    @abstractmethod
    def snapshot(self, width: int) -> Glimpse:
        """The state now, for rows whose text has `width` columns."""

    @abstractmethod
    def words(self, result: Outcome, output: Path | None) -> str:
        """The verdict, fit to paste into a bug report. `output` is that of the `example`."""

    @abstractmethod
    def example(self, result: Outcome, records: "Sequence[Record]") -> "Record | None":
        """The test whose output shows the symptom best."""


def _is_later(side: str) -> bool:
    return side not in ("before", "good end", "with")


def _in_words(trials: TrialRate) -> str:
    share = f"{100 * trials.rate:.2g}%" if trials.rate < 0.995 else "100%"
    if trials.failures is None:
        return f"about {share}"
    return f"{trials.failures:,} of {trials.trials:,} failed ({share})"


def as_json(result: Any, **more: Any) -> str:
    """One object with the result's fields. JSON has no infinity or NaN, so those are null."""
    return json.dumps(_plain(asdict(result) | more), default=str, allow_nan=False)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
