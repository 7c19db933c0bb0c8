"""One description of each kind of search, for its command, its journal, its report and its plan.

A description's fields are its search's arguments. Those that give an answer its meaning are its
`identity`, whose shape is part of the journal's format. The rest are `settings`, which may differ
from one run of a search to the next.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self

from noisect.searches.base import Search, Worse
from noisect.searches.change.open_ended import OpenEndedSearch
from noisect.searches.change.search import ChangeSearch
from noisect.searches.item.search import ItemSearch
from noisect.searches.odd.search import OddSearch
from noisect.searches.root.search import RootSearch

Json = Mapping[str, Any]

# The built commits that a bisection keeps beyond one for each job: a suspect, its parent, and an
# end, which are all tested again and again.
SPARE_BUILDS = 3


@dataclass(frozen=True, kw_only=True)
class Description(ABC):
    kind: ClassVar[str]  # The command's name, and the journal's.
    adjustable: ClassVar[Sequence[str]] = ()  # The settings, beyond the two that all have.

    confidence: float = 0.95
    budget: int | None = None

    @abstractmethod
    def search(self, seed: int | None) -> Search[Any, Any]:
        """A new search, with no answers."""

    @abstractmethod
    def identity(self) -> Json: ...

    @classmethod
    @abstractmethod
    def _identified(cls, identity: Json) -> Json:
        """The fields that an identity holds."""

    def settings(self) -> Json:
        return {name: getattr(self, name) for name in ("confidence", "budget", *self.adjustable)}

    @classmethod
    def saved(cls, identity: Json, settings: Json, **more: Any) -> Self:
        """The description of a journal's search. `more` gives fields that a journal lacks."""
        known = {field.name for field in fields(cls)}
        kept = {name: value for name, value in settings.items() if name in known}
        return cls(**{**cls._identified(identity), **kept, **more})


@dataclass(frozen=True, kw_only=True)
class ChangeDescription(Description):
    """The versions are left out of the identity: their source has a shorter way to name them."""

    kind = "bisect"
    adjustable = ("min_effect",)

    versions: Sequence[Any]
    parents: Mapping[Any, Iterable[Any]] | None = None
    weights: Sequence[float] | None = None
    metric: bool = False
    worse: Literal["higher", "lower"] = "higher"
    strict: bool = False
    find_all: bool = False
    min_effect: float | None = None
    switch_cost: float = 0

    def search(self, seed: int | None) -> ChangeSearch[Any]:
        return ChangeSearch(**vars(self), seed=seed)

    def identity(self) -> Json:
        return {name: True for name, on in [("all", self.find_all), ("strict", self.strict)] if on}

    @classmethod
    def _identified(cls, identity: Json) -> Json:
        flags = {"find_all": "all", "strict": "strict", "metric": "reading"}
        return {field: name in identity for field, name in flags.items()}


@dataclass(frozen=True, kw_only=True)
class OpenEndedDescription(ChangeDescription):
    """`bisect` with no good end. The versions are the whole history."""

    def search(self, seed: int | None) -> ChangeSearch[Any]:
        return OpenEndedSearch(**vars(self), seed=seed)


@dataclass(frozen=True, kw_only=True)
class ItemDescription(Description):
    kind = "which"
    adjustable = ("min_effect",)

    items: Sequence[Any]
    find_all: bool = False
    reorder: bool = False
    min_effect: float = 2.0

    def search(self, seed: int | None) -> ItemSearch[Any]:
        return ItemSearch(**vars(self), seed=seed)

    def identity(self) -> Json:
        # Format 1 has a place for min_effect. As a setting, it always has its default there.
        question = {"find_all": self.find_all, "min_effect": ItemDescription.min_effect}
        return {"items": self.items, "question": question}

    @classmethod
    def _identified(cls, identity: Json) -> Json:
        return {"items": identity["items"], "reorder": "victim" in identity, **identity["question"]}


@dataclass(frozen=True, kw_only=True)
class OddDescription(Description):
    kind = "odd"
    adjustable = ("find_all",)

    arms: Sequence[Any]
    worse: Worse = "higher"
    tolerance: float = 0.10
    min_effect: float = 0.20
    find_all: bool = False
    switch_cost: float = 0

    def search(self, seed: int | None) -> OddSearch[Any]:
        return OddSearch(**vars(self), seed=seed)

    def identity(self) -> Json:
        return {"arms": self.arms, "question": [self.worse, self.tolerance, self.min_effect]}

    @classmethod
    def _identified(cls, identity: Json) -> Json:
        question = zip(("worse", "tolerance", "min_effect"), identity["question"], strict=True)
        return {"arms": identity["arms"], **dict(question)}


@dataclass(frozen=True, kw_only=True)
class FamilyDescription(Description):
    """`odd --family`: the slides' policy. `family` is the name of a class in `noisect.families`."""

    kind = "odd"
    adjustable = ("gamma",)

    arms: Sequence[Any]
    family: str
    gamma: float = 1
    switch_cost: float = 0

    def search(self, seed: int | None) -> Search[Any, Any]:
        # These load SciPy, which no other search waits for.
        from noisect import families
        from noisect.published.sluggish import SluggishGLR

        family = getattr(families, self.family.title())()
        limits: dict[str, Any] = {"switch_cost": self.switch_cost, "budget": self.budget}
        return SluggishGLR(family, self.arms, 1 - self.confidence, self.gamma, **limits, seed=seed)

    def identity(self) -> Json:
        return {"arms": self.arms, "question": self.family}

    @classmethod
    def _identified(cls, identity: Json) -> Json:
        return {"arms": identity["arms"], "family": identity["question"]}


@dataclass(frozen=True, kw_only=True)
class RootDescription(Description):
    kind = "root"
    adjustable = ("precision",)

    lo: float
    hi: float
    target: float = 0.0
    quantile: float | None = None
    scale: Literal["linear", "log"] = "linear"
    integer: bool = False
    precision: float | None = None

    def search(self, seed: int | None) -> RootSearch:
        return RootSearch(**vars(self), seed=seed)

    def identity(self) -> Json:
        asked = {name: value for name, value in vars(self).items() if name not in self.settings()}
        return {"question": asked}

    @classmethod
    def _identified(cls, identity: Json) -> Json:
        return dict(identity["question"])
