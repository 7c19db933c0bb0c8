"""Measured answers about sets of candidates, and the belief that follows from them."""

import math
from collections.abc import Callable, Hashable, Iterable
from copy import copy
from typing import Any

import numpy as np

from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.suspects import Weights
from noisect.searches.sets.tally import Spans, Tally, covers
from noisect.stats.levels import STEP_SD, LevelFilters, LogScale
from noisect.stats.predictive import Forecast
from noisect.stats.rates import Ints

_SMALL_STEP = 0.02


class Measurements:
    """One row of filters a cell, and a last one for no culprit. Order matters, as levels drift."""

    def __init__(self, size: int, spans: Callable[[Any], Spans]) -> None:
        self.answered: set[Any] = set()
        self.scale = LogScale()
        self.tally = Tally(size)
        self.filters = LevelFilters.starting_at(0, 2)
        self._spans = spans

    def add(self, question: Hashable, reading: Any) -> None:
        value, spans, earlier = self.scale.value(reading), self._spans(question), self.tally.edges
        if not self.answered:
            self.filters = LevelFilters.starting_at(value, 2)
        self.answered.add(question)
        self.tally.add(spans, 0, 1)
        if self.tally.edges is not earlier:
            cells = earlier.searchsorted(self.tally.edges[:-1], side="right") - 1
            self.filters = self.filters.rows(np.append(cells, -1))
        # No span holds the last edge, which so stands for the row of no culprit.
        self.filters = self.filters.after(value, covers(spans, self.tally.edges))

    def of(self, candidate: int | None) -> LevelFilters:
        """The filters of one candidate, or of no culprit."""
        row = len(self.tally.inside) if candidate is None else int(self.tally.cell_of(candidate))
        return self.filters.rows(slice(row, row + 1))

    def assess(
        self, weights: Weights, ends: tuple[Hashable, Hashable], early: Iterable[Any] = ()
    ) -> "LevelBelief":
        return LevelBelief(copy(self.tally), weights, self.filters, self.scale)


class LevelBelief(Belief):
    def __init__(
        self, tally: Tally, weights: Weights, filters: LevelFilters, scale: LogScale
    ) -> None:
        self._filters, self._scale = filters, scale
        # The filters start from one wide prior on the step. This makes it even in log size.
        size = np.hypot(np.hypot(filters.mean(filters.step), filters.step_spread()), _SMALL_STEP)
        evidence = filters.log_likelihood - filters.log_likelihood[-1]
        super().__init__(
            tally, (evidence + np.log(np.maximum(STEP_SD / 3 / size, 1)))[:-1], weights
        )

    def forecast(self, cells: Ints, most_repeats: float = 1) -> Forecast:
        return self._filters.rows(np.append(cells, -1)).forecast(most_repeats)

    def levels(self) -> tuple[float, float]:
        if not self.tests:
            return math.nan, math.nan
        mass = np.append(self.suspects.mass, self.suspects.nobody)
        level, step = (
            mass @ self._filters.mean(p) for p in (self._filters.level, self._filters.step)
        )
        return self._scale.reading(level), self._scale.reading(level + step)

    def tests_left(self, confidence: float) -> int | None:
        if self.suspects.nobody > 0.1:
            return None
        leader = self._filters.rows(np.array([self.suspects.leading_cell]))
        gain = min(float((leader.mean(leader.step) / leader.spread())[0]) ** 2 / 8, 0.6)
        wanted = -math.log(self.suspects.leading_chance * (1 - confidence))
        return math.ceil(wanted / gain) if gain > 1e-9 else None
