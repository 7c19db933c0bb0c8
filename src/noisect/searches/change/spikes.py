"""A change that makes only some readings far higher or lower, and leaves the typical one alone.

The model of levels takes those for noise. So once the two ends seem to differ in their share of
spikes, each reading also counts as a pass or a failure, and that may steer and bet in its place.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noisect.searches.sets.confirming import Pair
from noisect.searches.sets.evidence import Assessment, Belief
from noisect.searches.sets.outcomes import Outcomes
from noisect.searches.sets.rate_bettor import RateBettor
from noisect.searches.sets.tally import Spans, Tally
from noisect.stats.rates import Counts
from noisect.stats.resemblance import seem_to_differ

_SPIKE = 4.5  # in median absolute misses: three deviations of normal noise
_LEAST_SPIKE = math.log(1.1)  # Readings that hardly vary would make a spike of every small miss.
_FIRST_LOOK, _LATER_LOOKS = 12, 1.15  # Looks grow apart, so that all of them take linear time.


class Band(NamedTuple):
    """The values, on the log scale, that are no spikes."""

    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def around(cls, values: Sequence[float]) -> "Band":
        middle = float(np.median(values))
        reach = max(_SPIKE * float(np.median(np.abs(np.subtract(values, middle)))), _LEAST_SPIKE)
        return cls(middle - reach, middle + reach)

    def excludes(self, value: float) -> bool:
        return not self.low <= value <= self.high

    def counts(self, values: Sequence[float]) -> Counts:
        return Counts(sum(map(self.excludes, values)), len(values))


class Spikes:
    """`outcomes` has every value as a spike or not while the ends seem to differ, else None."""

    def __init__(self, size: int, spans: Callable[[int], Spans]) -> None:
        self.band = Band()
        self.outcomes: Outcomes | None = None
        self._size, self._spans = size, spans
        self._values: defaultdict[int, list[float]] = defaultdict(list)
        self._drawn: defaultdict[int, list[float]] = defaultdict(list)
        self._tosses: set[int] = set()
        self._next_look: float = _FIRST_LOOK

    def add(self, position: int, value: float) -> None:
        self._values[position].append(value)
        if self.outcomes:
            self.outcomes.add(position, self.band.excludes(value))

    def add_drawn(self, position: int, value: float, toss: int, ends: Pair) -> None:
        """Hear that a coin chose this end. A toss counts once, since spikes come in bursts."""
        if toss in self._tosses:
            return
        self._tosses.add(toss)
        self._drawn[position].append(value)
        if len(self._tosses) >= self._next_look:
            self._next_look = _LATER_LOOKS * len(self._tosses)
            self._look(self._drawn[ends[0]], self._drawn[ends[1]])

    def _look(self, first: list[float], last: list[float]) -> None:
        self.band, self.outcomes = Band.around(first + last), None
        if seem_to_differ(self.band.counts(first), self.band.counts(last)):
            self.outcomes = Outcomes(self._size, self._spans)
            for position, values in self._values.items():
                for value in values:
                    self.outcomes.add(position, self.band.excludes(value))


class SpikeBelief(Assessment):
    """The belief under two unknown shares of spikes. Its levels are still those of `typical`."""

    def __init__(self, tally: Tally, typical: Belief) -> None:
        super().__init__(copy(tally), typical.weights)
        self._typical = typical

    def levels(self) -> tuple[float, float]:
        return self._typical.levels()


@dataclass(frozen=True, kw_only=True)
class SpikeBettor(RateBettor):
    band: Band

    def differs(self, values: Sequence[float], heads: bool) -> float:
        return super().differs(list(map(self.band.excludes, values)), heads)
