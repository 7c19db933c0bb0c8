"""Where a mean crosses zero: bounds that assume only one crossing, and an estimate between them."""

from dataclasses import dataclass

import numpy as np

from noisect.stats.rates import Floats

_MOST_POINTS = 400  # Trying every run of points takes the square of this in time and memory.
_GRID = 64  # places tried for the root, beside the points that were read
# Scatter is pooled over bins, each weighing less with distance. A longer reach gives a steadier
# variance, and follows less well noise that changes along the bracket.
_BINS, _POOLING_REACH = 33, 2
_NEARBY = np.exp(-np.abs(np.arange(_BINS) - np.arange(_BINS)[:, None]) / _POOLING_REACH)
# Shapes of the mean near its root, with the window as the unit: lines that level off, down to a
# step; bent lines; and a cubic and a square, which are flat at the root.
_LEVELS_OFF = np.array([1, 1 / 4, 1 / 12, 1 / 40, 1e-12])[:, None, None]
_BENDS = np.array([-5, -2, 2, 5])[:, None, None]
# In that order. Weight on a shape sharpens the estimate for that shape, and blurs it for others.
_SHAPE_PRIOR = np.array([0.35, 0.06, 0.03, 0.02, 0.14, 0.04, 0.1, 0.1, 0.04, 0.08, 0.04])
_SIDES_DIFFER = 0.05  # the prior odds that each side of the root has its own amplitude
_AMPLITUDE_COST = 1.2  # in nats, so that a second amplitude must earn its place by a better fit
_SCORE_GROWTH = 1.1  # A smaller step keeps bounds tighter after a contradiction, in more passes.
_ROUNDING = 1e-12  # A share below this is rounding error.
_TINY = 1e-300  # keeps readings without noise from dividing by zero
_LEAST_FREEDOM = 1e-9  # likewise, where no point nearby was read twice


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

    def scores(
        self, counts: Floats, sums: Floats, squares: Floats, noise: Floats | float = 0
    ) -> Floats:
        """How many standard errors a group's mean lies from zero.

        The sum is normalised by its own squares, which keeps its tails sub-Gaussian however heavy
        the noise's are, if it is symmetric. `noise`, the summed variance, guards against skew,
        where a short run may not yet have met a large reading. Rates use the signed root of the
        likelihood ratio.
        """
        if self.rate is None:
            return np.asarray(sums / np.sqrt(np.maximum(squares, noise) + _TINY))
        seen = np.clip(sums / counts + self.rate, _ROUNDING, 1 - _ROUNDING)
        divergence = seen * np.log(seen / self.rate) + (1 - seen) * np.log(
            (1 - seen) / (1 - self.rate)
        )
        return np.asarray(np.sign(sums) * np.sqrt(2 * counts * np.maximum(divergence, 0)))

    def variances(self, tame: bool = False) -> Floats:
        """The noise's variance at each point, from the scatter at points nearby."""
        sums, squares = (self.tame_sums, self.tame_squares) if tame else (self.sums, self.squares)
        bins = np.rint(self.points * (_BINS - 1)).astype(int)
        scatter, freedom = (
            _NEARBY @ np.bincount(bins, part, _BINS)
            for part in (
                np.maximum(squares * (1 - _ROUNDING) - sums**2 / self.counts, 0),
                self.counts - 1,
            )
        )
        return np.asarray((scatter / np.maximum(freedom, _LEAST_FREEDOM))[bins])


class Crossing:
    """For a mean that rises through zero.

    If the root were at or left of a point, no reading from there on would have a negative mean.
    So a run of points whose readings are clearly negative puts the root right of its first point,
    whatever the shape and the noise; likewise for a positive run and its last.
    """

    def __init__(self, readings: Readings) -> None:
        self._readings = readings
        # Past a few hundred points, only runs between every few of them are tried.
        size = len(readings.points)
        marks = np.unique(np.linspace(0, size, min(size, _MOST_POINTS) + 1).astype(int))
        first, last = np.triu_indices(len(marks), 1)
        noise = readings.counts * readings.variances()
        totals = np.array([readings.counts, readings.sums, readings.squares, noise])
        totals = np.add.reduceat(totals, marks[:-1], axis=1)
        # Each run is summed from its own start: readings near the root may be tiny beside the rest.
        runs = np.triu(np.repeat(totals[:, None], len(marks) - 1, axis=1)).cumsum(axis=2)
        scores = np.zeros((len(marks) - 1,) * 2)
        scores[first, last - 1] = readings.scores(*runs[:, first, last - 1])
        self._firsts, self._lasts = readings.points[marks[:-1]], readings.points[marks[1:] - 1]
        self._below, self._above = -scores.min(axis=1), scores.max(axis=0)
        # The score with which one run is shown to be negative, and a wholly later one positive.
        earlier = np.maximum.accumulate(-scores.min(axis=0))[:-1]
        self.strength = float(np.minimum(earlier, scores.max(axis=1)[1:]).max(initial=0))

    def bounds(self, score: float, low: float, high: float) -> tuple[float, float]:
        """The root's bounds at this score, or at whatever higher one leaves no contradiction."""
        while True:
            left = self._firsts[self._below >= score].max(initial=low)
            right = self._lasts[self._above >= score].min(initial=high)
            if left < right:
                return float(left), float(right)
            score *= _SCORE_GROWTH

    def estimate(self, low: float, high: float) -> float:
        """The posterior mean of the root, over shapes that are fitted between `low` and `high`."""
        data = self._readings
        near = (low <= data.points) & (data.points <= high)
        points = (data.points[near] - low) / (high - low)
        # Noisier points count for less. Quiet ones count for little more, lest they bend the fit.
        variances = data.variances(tame=True)[near] + _TINY
        usual = np.exp(np.average(np.log(variances), weights=data.counts[near]))
        trust = usual / np.maximum(variances, usual / 2)
        counts, sums = trust * data.counts[near], trust * data.tame_sums[near]
        edges = np.unique(np.concatenate([np.linspace(0, 1, _GRID), points]))
        roots = (edges[1:] + edges[:-1]) / 2
        apart = points - roots[:, None]
        far = np.abs(apart)
        bent = np.abs(np.expm1(_BENDS * apart))
        heights = np.concatenate(
            [np.minimum(far / _LEVELS_OFF, 1), bent, [far * far * far, far * far]]
        )
        sides = np.array([apart < 0, apart > 0])[:, None] * heights
        fits, sizes = (sides @ sums) * [[[-1]], [[1]]], (sides * sides) @ counts + _TINY
        total, tests = trust @ data.tame_squares[near] + _TINY, data.counts[near].sum()

        def log_evidence(fit: Floats, size: Floats) -> Floats:
            """Zellner's g-prior on each free amplitude, which must be positive; noise unknown."""
            explained = (np.maximum(fit, 0) ** 2 / size).sum(axis=0)
            left = np.maximum(1 - explained / total * tests / (tests + 1), _ROUNDING)
            return np.asarray(-tests / 2 * np.log(left) - len(fit) * _AMPLITUDE_COST)

        shared = log_evidence(fits.sum(axis=0)[None], sizes.sum(axis=0)[None])
        logs = np.logaddexp(shared, log_evidence(fits, sizes) + np.log(_SIDES_DIFFER))
        weights = (_SHAPE_PRIOR @ np.exp(logs - logs.max())) * np.diff(edges)
        return low + (high - low) * float(weights @ roots / weights.sum())
