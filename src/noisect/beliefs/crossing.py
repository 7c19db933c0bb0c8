"""Where a mean crosses zero: bounds that assume only one crossing, and an estimate between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisect.noise.rates import Floats

_MOST_POINTS = 400
_GRID = 64
# Shapes of the mean near its root: (the share of the window at which it levels off, its power).
_SHAPES = np.array([[1, 1], [1 / 4, 1], [1 / 12, 1], [1 / 40, 1], [1e-12, 1], [1, 3], [1, 2]])
_SHAPE_PRIOR = np.array([0.55, 0.08, 0.04, 0.03, 0.15, 0.1, 0.05])
_SIDES_DIFFER = 0.1


@dataclass(frozen=True)
class Readings:
    """For each point, in rising order: how many readings less the target, their sum, the sum of
    their squares, and the same two with wild ones drawn in. `rate` is the target, if they are
    passes and failures.
    """

    points: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    tame_sums: Floats
    tame_squares: Floats
    rate: float | None

    def flipped(self) -> "Readings":
        rate = None if self.rate is None else 1 - self.rate
        signed = -self.sums, self.squares, -self.tame_sums, self.tame_squares
        return Readings(self.points, self.counts, *signed, rate)

    def scores(self, counts: Floats, sums: Floats, squares: Floats, variance: float = 0) -> Floats:
        """How many standard errors a group's mean lies from zero.

        The sum is normalised by its own squares, which keeps its tails sub-Gaussian however heavy
        the noise's are (Efron, 1969). `variance` guards against skew, where a short run may not
        yet have met a large reading. Rates use the signed root of the likelihood ratio.
        """
        if self.rate is None:
            return np.asarray(sums / np.sqrt(np.maximum(squares, counts * variance) + 1e-300))
        seen = np.clip(sums / counts + self.rate, 1e-12, 1 - 1e-12)
        divergence = seen * np.log(seen / self.rate) + (1 - seen) * np.log(
            (1 - seen) / (1 - self.rate)
        )
        return np.asarray(np.sign(sums) * np.sqrt(2 * counts * np.maximum(divergence, 0)))

    def noise(self, low: float, high: float, tame: bool = False) -> float:
        """The variance among readings at one point, pooled from `low` to `high`."""
        near = (low <= self.points) & (self.points <= high)
        sums, squares = (self.tame_sums, self.tame_squares) if tame else (self.sums, self.squares)
        scatter = (squares - sums**2 / self.counts)[near].sum()
        return max(float(scatter), 0) / max(float((self.counts[near] - 1).sum()), 1)


class Crossing:
    """For a mean that rises through zero.

    If the root were at or left of a point, no reading from there on would have a negative mean.
    So a run of points whose readings are clearly negative puts the root right of its first point,
    whatever the shape and the noise; likewise for a positive run and its last.
    """

    def __init__(self, readings: Readings, variance: float) -> None:
        self._readings = readings
        # Past a few hundred points, only runs between every few of them are tried.
        size = len(readings.points)
        marks = np.unique(np.linspace(0, size, min(size, _MOST_POINTS) + 1).astype(int))
        first, last = np.triu_indices(len(marks), 1)
        totals = np.array([readings.counts, readings.sums, readings.squares])
        totals = np.add.reduceat(totals, marks[:-1], axis=1)
        # Each run is summed from its own start: readings near the root may be tiny beside the rest.
        runs = np.triu(np.repeat(totals[:, None], len(marks) - 1, axis=1)).cumsum(axis=2)
        scores = np.zeros((len(marks) - 1,) * 2)
        scores[first, last - 1] = readings.scores(*runs[:, first, last - 1], variance)
        self._firsts, self._lasts = readings.points[marks[:-1]], readings.points[marks[1:] - 1]
        self._below, self._above = -scores.min(axis=1), scores.max(axis=0)

    @cached_property
    def strength(self) -> float:
        """The score with which the mean is shown to be negative, and later positive."""
        return float(
            np.minimum(np.maximum.accumulate(self._below)[:-1], self._above[1:]).max(initial=0)
        )

    def bounds(self, score: float, low: float, high: float) -> tuple[float, float]:
        """The root's bounds at this score, or at whatever higher one leaves no contradiction."""
        while True:
            left = self._firsts[self._below >= score].max(initial=low)
            right = self._lasts[self._above >= score].min(initial=high)
            if left < right:
                return float(left), float(right)
            score *= 1.1

    def estimate(self, low: float, high: float) -> float:
        """The posterior mean of the root, over shapes that are fitted between `low` and `high`."""
        data = self._readings
        near = (low <= data.points) & (data.points <= high)
        points = (data.points[near] - low) / (high - low)
        counts, sums = data.counts[near], data.tame_sums[near]
        edges = np.unique(np.concatenate([np.linspace(0, 1, _GRID), points]))
        roots = (edges[1:] + edges[:-1]) / 2
        apart = points - roots[:, None]
        heights = np.minimum(np.abs(apart) / _SHAPES[:, :1, None], 1)
        heights[-2:] **= _SHAPES[-2:, 1:, None]
        sides = np.array([apart < 0, apart > 0])[:, None] * heights
        fits, sizes = (sides @ sums) * [[[-1]], [[1]]], sides**2 @ counts + 1e-300
        total, tests = data.tame_squares[near].sum() + 1e-300, counts.sum()

        def log_evidence(fit: Floats, size: Floats) -> Floats:
            """Zellner's g-prior on each free amplitude, which must be positive; noise unknown."""
            explained = (np.maximum(fit, 0) ** 2 / size).sum(axis=0)
            left = np.maximum(1 - explained / total * tests / (tests + 1), 1e-12)
            return np.asarray(-tests / 2 * np.log(left) - len(fit) * 1.2)

        shared = log_evidence(fits.sum(axis=0)[None], sizes.sum(axis=0)[None])
        logs = np.logaddexp(shared, log_evidence(fits, sizes) + np.log(_SIDES_DIFFER))
        weights = (_SHAPE_PRIOR @ np.exp(logs - logs.max())) * np.diff(edges)
        return low + (high - low) * float(weights @ roots / weights.sum())
