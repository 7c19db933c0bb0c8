"""Measurements as a drifting level, a step, and noise with wild outliers, all of unknown size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisect.stats.predictive import Forecast, tripling
from noisect.stats.rates import Floats, Ints, normal_below

# One Kalman filter for each deviation of the log readings, and each regime: how fast the level
# drifts against that noise, the share of readings that are outliers, and its prior weight.
_DEVIATIONS = np.geomspace(3e-4, 6, 15)
_REGIMES = np.array([[3e-4, 0.04, 0.5], [3e-4, 0.3, 0.25], [0.03, 0.1, 0.15], [1.0, 0.05, 0.1]])
_NOISE = np.tile(_DEVIATIONS**2, len(_REGIMES))
_SPEED, _WILD, _PRIOR = np.repeat(_REGIMES, len(_DEVIATIONS), axis=0).T.copy()
_DRIFT = _NOISE * _SPEED
_PRIOR /= (1 + (np.log(_NOISE / 0.01**2) / 4) ** 2) ** 2  # noise of about 1% is the commonest
_PRIOR /= _PRIOR.sum()
_UPWARD = 0.5  # most outliers are slow runs
STEP_SD = 0.5  # the prior on a step in the log reading: up to about a doubling
_REGIME_CHANGE = 0.01  # the chance a reading that noise and drift become something else
_TAME_PEAK, _WILD_PEAK = (1 - _WILD) / math.sqrt(math.tau), _WILD / math.pi
_RENEWED = _REGIME_CHANGE * _PRIOR
# The bins of a forecast, in steps from the level: closest where the two sides are told apart.
_EDGES = np.array([-0.9, -0.3, 0.1, 0.35, 0.65, 0.9, 1.3, 1.9])
_MOST_REPEATS = 3**5  # Over a longer stay, drift undoes the averaging.
_LEVEL_VARIANCE = 100  # at the start: so wide that the first reading sets the level
_STEP_VARIANCE = np.maximum(STEP_SD**2, 4 * _NOISE)  # or twice the noise, if that is more
# Outliers follow Cauchy's law, this many deviations wide and at least 1% of the reading.
_WILD_WIDTH, _LEAST_WILD_WIDTH = 3, 0.01
_MOST_SQUARED_MISS, _LEAST_VARIANCE = 400, 1e-12  # to keep clear of underflow


@dataclass(frozen=True)
class LevelFilters:
    """value = level + step x [the question holds the culprit] + noise. The level is a random walk.

    A row is one hypothesis about the culprit, and its columns are interacting filters. Under a
    drifting level, readings of one version say little, so the search learns to alternate.
    """

    level: Floats
    step: Floats
    level_variance: Floats
    covariance: Floats
    step_variance: Floats
    weights: Floats
    log_likelihood: Floats

    @classmethod
    def starting_at(cls, value: float, rows: int) -> "LevelFilters":
        ones = np.ones((rows, len(_NOISE)))
        variances = _LEVEL_VARIANCE * ones, 0 * ones, _STEP_VARIANCE * ones
        return cls(value * ones, 0 * ones, *variances, ones * _PRIOR, ones[:, 0])

    def rows(self, rows: Ints | slice) -> "LevelFilters":
        return LevelFilters(*(part[rows] for part in vars(self).values()))

    def mean(self, part: Floats) -> Floats:
        return np.asarray(np.add.reduce(self.weights * part, axis=-1))

    def spread(self, variance: Floats | float = 0.0) -> Floats:
        """A typical deviation of one reading's noise plus this variance."""
        return np.asarray(np.exp(self.mean(np.log(_NOISE + _DRIFT + variance)) / 2))

    def step_spread(self) -> Floats:
        apart = self.step - self.mean(self.step)[:, None]
        return np.asarray(np.sqrt(self.mean(self.step_variance + apart**2)))

    def density(self, value: float, held: bool) -> Floats:
        _, _, tame, wild = self._compare(value, float(held))
        return self.mean(tame + wild)

    def after(self, value: float, held: NDArray[np.bool_]) -> "LevelFilters":
        holds = held.astype(float).repeat(len(_NOISE)).reshape(self.weights.shape)
        miss, variance, tame, wild = self._compare(value, holds)
        level_variance = self.level_variance + _DRIFT
        to_level = (level_variance + holds * self.covariance) / variance
        to_step = (self.covariance + holds * self.step_variance) / variance
        # The usual update, as far as the reading is no outlier, matched in mean and variance.
        either = tame + wild
        trust = tame / either
        shrink = trust * (variance - (1 - trust) * miss**2)
        weights = self.weights * either
        density, believed = weights.sum(axis=1), trust * miss
        return LevelFilters(
            self.level + believed * to_level,
            self.step + believed * to_step,
            level_variance - shrink * to_level**2,
            self.covariance - shrink * to_level * to_step,
            self.step_variance - shrink * to_step**2,
            weights / density[:, None],
            self.log_likelihood + np.log(density),
        ).mixed()

    def forecast(self, most_repeats: float) -> Forecast:
        """The mean of 1, 3, 9 ... readings, in bins: with each row but the last, then without."""
        repeats = tripling(int(min(most_repeats, _MOST_REPEATS)))
        level, step = self.mean(self.level), self.mean(self.step)
        held = np.maximum(self.level_variance + 2 * self.covariance + self.step_variance, 0)
        means = np.concatenate([(level + step)[:-1], level])
        once = np.concatenate([self.spread(held)[:-1], self.spread(self.level_variance)]) ** 2
        noise = np.exp(self.mean(np.log(_NOISE)))
        noise = np.concatenate([noise[:-1], noise])
        variances = once[:, None] - noise[:, None] * (1 - 1 / repeats)
        spreads = np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
        best = int(np.argmax(self.log_likelihood[:-1]))
        span = math.copysign(
            max(abs(step[best]), math.sqrt(once[len(step) - 1 + best])), step[best]
        )
        edges = np.sort(level[best] + span * _EDGES)
        below = normal_below((edges - means[:, None, None]) / spreads[:, :, None])
        wild = float(self.weights[best] @ _WILD)
        chances = np.diff(below, prepend=0, append=1) * (1 - wild) + wild / (len(edges) + 1)
        starts = np.arange(len(repeats)) * (len(edges) + 1)
        return Forecast(repeats, starts, chances.reshape(len(means), -1))

    def _compare(
        self, value: float, holds: Floats | float
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The miss, its variance, and its density as an ordinary reading and as an outlier."""
        miss = value - self.level - holds * self.step
        unsure = self.level_variance + holds * (2 * self.covariance + self.step_variance)
        variance = np.maximum(unsure, 0) + _DRIFT + _NOISE
        squared, root = miss**2, np.sqrt(variance)
        tame = _TAME_PEAK * np.exp(np.minimum(squared / variance, _MOST_SQUARED_MISS) * -0.5) / root
        reach = _WILD_WIDTH * root + _LEAST_WILD_WIDTH
        wild = _WILD_PEAK * reach / (reach**2 + squared)
        return miss, variance, tame, wild * (1 + _UPWARD * np.tanh(miss / root))

    def mixed(self) -> "LevelFilters":
        """A filter that has lost its weight takes up the state of those that have it."""
        weights = (1 - _REGIME_CHANGE) * self.weights + _RENEWED
        share = _RENEWED / weights
        level = self.mean(self.level)[:, None] - self.level
        step = self.mean(self.step)[:, None] - self.step
        # The three second moments go through together, as NumPy's cost here is by the call.
        own = np.array([self.level_variance, self.covariance, self.step_variance])
        apart = np.array([level**2, level * step, step**2])
        own += share * (self.mean(own + apart)[:, :, None] - own + (1 - share) * apart)
        level, step = self.level + share * level, self.step + share * step
        return LevelFilters(level, step, own[0], own[1], own[2], weights, self.log_likelihood)
