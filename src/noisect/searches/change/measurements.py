"""Measured answers about sets of candidates, and the belief that follows from them."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisect.searches.change.spikes import SpikeBelief, Spikes
from noisect.searches.sets.evidence import LEAST_GAIN, SETTLING, Belief
from noisect.searches.sets.suspects import Weights
from noisect.searches.sets.tally import Spans, Tally, covers
from noisect.stats import bets
from noisect.stats.levels import STEP_SD, LevelFilters
from noisect.stats.predictive import Forecast
from noisect.stats.rates import Floats, Ints
from noisect.stats.scales import LogScale

# The prior on a step is even in log size between these two. Beyond them it is the filters' own.
_SMALL_STEP, _LARGE_STEP = 0.02, STEP_SD / 3
_UNITS = 1000  # in the first reading: well into where the scale is logarithmic
_TIMEOUT = math.asinh(10 * _UNITS)  # The filters need a number: ten times the first reading.
_NEAR_TIMEOUT = math.log(2)  # A level within a factor of 2 of that is shown as a timeout.
_SPIKING = 0.5  # Spikes steer while they leave no culprit less likely than this.
_MOST_GAIN = 0.6  # in nats a reading: a little under the one bit that it can give


class Measurements:
    """One row of filters a cell, and a last one for no culprit. Order matters, as levels drift."""

    def __init__(self, size: int, spans: Callable[[int], Spans]) -> None:
        self.answered: dict[int, list[float]] = {}
        self.scale = LogScale(0)
        self.tally = Tally(size)
        self.filters = LevelFilters.starting_at(0, 2)
        self.spikes = Spikes(size, spans)
        self._spans = spans
        self._timeout: float | None = None  # its value, once there has been one

    def value(self, reading: float) -> float:
        """A reading on the log scale, whose unit is set by the first one that is not 0."""
        if math.isinf(reading):
            return math.copysign(_TIMEOUT, reading)
        self.scale.unit = self.scale.unit or abs(reading) / _UNITS
        return self.scale.value(reading)

    def add(self, question: int, reading: Any) -> None:
        value, spans, earlier = self.value(reading), self._spans(question), self.tally.edges
        if not self.answered:
            self.filters = LevelFilters.starting_at(value, 2)
        self.answered.setdefault(question, []).append(reading)
        self.spikes.add(question, value)
        self._timeout = value if math.isinf(reading) else self._timeout
        self.tally.add(spans, 0, 1)
        if self.tally.edges is not earlier:
            cells = earlier.searchsorted(self.tally.edges[:-1], side="right") - 1
            self.filters = self.filters.rows(np.append(cells, -1))
        # No span holds the last edge, which so stands for the row of no culprit.
        self.filters = self.filters.after(value, covers(spans, self.tally.edges))

    def split(self, candidate: int) -> tuple[list[float], list[float]]:
        """The readings of the questions without the candidate, and of those with it."""
        sides: tuple[list[float], list[float]] = [], []
        for question, readings in self.answered.items():
            sides[bool(covers(self._spans(question), candidate))].extend(readings)
        return sides

    def of(self, candidate: int | None) -> LevelFilters:
        """The filters of one candidate, or of no culprit."""
        row = len(self.tally.inside) if candidate is None else int(self.tally.cell_of(candidate))
        return self.filters.rows(slice(row, row + 1))

    def assess(self, weights: Weights, early: Iterable[Any]) -> "LevelBelief | SpikeBelief":
        """The belief in a step, unless spikes make a culprit likely."""
        step = LevelBelief(copy(self.tally), weights, self.filters, self.scale, self._timeout)
        if not self.spikes.outcomes:
            return step
        spiking = SpikeBelief(self.spikes.outcomes.tally, step)
        return spiking if spiking.suspects.nobody < _SPIKING else step


class LevelBelief(Belief):
    def __init__(
        self,
        tally: Tally,
        weights: Weights,
        filters: LevelFilters,
        scale: LogScale,
        timeout: float | None,
    ) -> None:
        self._filters, self._scale, self._timeout = filters, scale, timeout
        # The filters start from one wide prior on the step. This makes it even in log size.
        size = np.hypot(np.hypot(filters.mean(filters.step), filters.step_spread()), _SMALL_STEP)
        evidence = filters.log_likelihood - filters.log_likelihood[-1]
        super().__init__(
            tally, (evidence + np.log(np.maximum(_LARGE_STEP / size, 1)))[:-1], weights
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
        before, after = (
            math.copysign(math.inf, value)
            if self._timeout and value / self._timeout > 1 - _NEAR_TIMEOUT / _TIMEOUT
            else self._scale.reading(value)
            for value in (level, level + step)
        )
        return before, after

    def tests_left(self, confidence: float) -> int | None:
        if self.suspects.nobody > SETTLING:
            return None
        leader = self._filters.rows(np.array([self.suspects.leading_cell]))
        # Telling two normal laws z deviations apart gains about z^2 / 8 nats a reading.
        gain = min(float((leader.mean(leader.step) / leader.spread())[0]) ** 2 / 8, _MOST_GAIN)
        wanted = -math.log(self.suspects.leading_chance * (1 - confidence))
        return math.ceil(wanted / gain) if gain > LEAST_GAIN else None


@dataclass(frozen=True)
class LevelBettor:
    """Bets on a coin by one row of filters. `none` rules out `least_step`, up and down."""

    model: LevelFilters
    least_step: float
    least_spread: float = 0  # The filters know the noise only to a factor of 2, and may overbet.

    def differs(self, values: Sequence[float], heads: bool) -> float:
        density = self.model.density
        log_odds = sum(math.log(density(v, True)[0] / density(v, False)[0]) for v in values)
        return bets.coin_gain(log_odds, heads)

    def falls_short(self, values: Sequence[float], heads: bool) -> Floats:
        model, steps = self.model, (self.least_step, -self.least_step)
        level = model.mean(model.level).item()
        spread = max(model.spread(model.level_variance).item(), self.least_spread)
        return np.array([bets.shortfall_gain(values, heads, s, level, spread) for s in steps])
