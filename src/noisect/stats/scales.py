"""Putting readings on a scale with no units, and betting on how they compare."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import fmean, median

import numpy as np

from noisect.stats.rates import Floats

# Stands for an endless reading, so that differences stay defined.
FAR = 1e6
# No reading counts for more than this many deviations, so that a spike is just a high reading.
_CLIP = 1.5
_PAIR_CLIP = 0.9  # each of a pair lies only half of their difference from the middle
_RATE_FLOOR = 0.25


class Scale(ABC):
    """How readings become values, in which a share of the typical reading is a fixed shift."""

    @abstractmethod
    def value(self, reading: float) -> float: ...

    @abstractmethod
    def reading(self, value: float) -> float: ...

    @abstractmethod
    def shift(self, share: float, level: float) -> float:
        """How far a value moves when its reading moves by this share of the typical one."""

    def effect(self, shift: float) -> float:
        """A shift as users are told it."""
        return shift if abs(shift) < FAR / 2 else math.copysign(math.inf, shift)

    def possible(self, shifts: Floats) -> Floats:
        return shifts

    def tame(self, score: float) -> float:
        return min(max(score, -2.0), 2.0)

    def centre(self, values: Sequence[float], spread: float) -> float:
        """The mean, with outliers drawn in towards the median."""
        if len(values) < 3:
            return fmean(values)
        middle, reach = median(values), _CLIP * spread
        return fmean([min(max(value, middle - reach), middle + reach) for value in values])

    def log_bets(
        self, own: Floats, shift: Floats | float, others: Floats, spread: float, size: float
    ) -> Floats:
        """Log e-values that `own[i] - shift` tends to lie above `others[i]`, for each of 4 bets.

        If the order of the tests was drawn at random and own is no higher in law, then own is
        exchangeable with the others, whatever the noise and its drift. For any rising weight r,
        r(own) / mean r(all) then has mean at most 1. With r = exp(size x score) it is the
        likelihood ratio for a normal shift of `size` deviations.
        """
        values = np.concatenate([(own - shift)[:, None], others], axis=1)
        ordered, count = np.sort(values, axis=1), values.shape[1]
        middle = (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2
        clip = _PAIR_CLIP if count == 2 else _CLIP
        scores = np.minimum(np.maximum((values - middle[:, None]) / spread, -clip), clip)
        sizes = np.array([min(size / 3, 3), min(size / 1.5, 3), min(size * 1.3, 3), 3])
        logs = scores[:, :, None] * sizes
        return np.asarray(logs[:, 0] - np.log(np.exp(logs).sum(axis=1) / count))


class Ratio(Scale):
    """Readings above zero, such as times."""

    def value(self, reading: float) -> float:
        return min(math.log(reading), FAR) if reading > 0 else -FAR

    def reading(self, value: float) -> float:
        return math.exp(value) if value < 700 else math.inf

    def shift(self, share: float, level: float) -> float:
        return math.log1p(share)

    def effect(self, shift: float) -> float:
        return self.reading(shift) - 1


class Linear(Scale):
    """Readings of either sign, in units of the first typical one."""

    def __init__(self, unit: float) -> None:
        self._unit = unit

    def value(self, reading: float) -> float:
        return min(max(reading / self._unit, -FAR), FAR)

    def reading(self, value: float) -> float:
        return value * self._unit

    def shift(self, share: float, level: float) -> float:
        return share


class PassFail(Scale):
    """Zero or not. A share of a rate near 0 is nothing, so shares are of the rate plus 1/4."""

    _STAKES = np.array([0.1, 0.25, 0.5, 0.9])

    def value(self, reading: float) -> float:
        return float(reading != 0)

    def reading(self, value: float) -> float:
        return value

    def shift(self, share: float, level: float) -> float:
        return min(max(share * (level + _RATE_FLOOR), -0.9), 0.9)

    def possible(self, shifts: Floats) -> Floats:
        return shifts.clip(-1, 1)

    def tame(self, score: float) -> float:
        return score

    def centre(self, values: Sequence[float], spread: float) -> float:
        return fmean(values)

    def log_bets(
        self, own: Floats, shift: Floats | float, others: Floats, spread: float, size: float
    ) -> Floats:
        """A rate is a mean and not a shift, so the stake is on the mean: 1 + stake x lead."""
        lead = (own - shift - others.mean(axis=1)) / np.maximum(1 + shift, 0.5)
        return np.asarray(np.log1p(lead[:, None] * self._STAKES))


def scale_for(first: Sequence[float]) -> Scale:
    """The scale that suits a search's first readings."""
    finite = [reading for reading in first if math.isfinite(reading)] or [1.0]
    if any(isinstance(reading, bool) for reading in finite) or median(finite) == 0:
        return PassFail()
    return Ratio() if min(finite) > 0 else Linear(abs(median(finite)))
