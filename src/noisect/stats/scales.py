"""Putting readings on a scale with no units."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import fmean, median

from noisect.stats.bets import CLIP
from noisect.stats.rates import Floats

# Stands for an endless reading, so that differences stay defined.
FAR = 1e6
_TAMEST = 2.0  # in deviations: one spike must not raise an alarm
_RATE_FLOOR = 0.25  # A share of a rate near 0 is nothing, so shares are of the rate plus this.
_MOST_RATE_SHIFT = 0.9  # A shift of 1 would leave no bet that can win.
_LARGEST_LOG = 700  # Beyond this, exp overflows.
_NEAR_ZERO = 0.01  # in units: a share of so little means nothing
_FINE_UNIT = 1e-12  # of the typical reading: so fine that the scale is the logarithm throughout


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
        return min(max(score, -_TAMEST), _TAMEST)

    def centre(self, values: Sequence[float], spread: float) -> float:
        """The mean, with outliers drawn in towards the median."""
        if len(values) < 3:
            return fmean(values)
        middle, reach = median(values), CLIP * spread
        return fmean([min(max(value, middle - reach), middle + reach) for value in values])


class LogScale(Scale):
    """Readings such as times. Well above `unit`, asinh(reading / unit) is their logarithm plus a
    constant, and zero and below still have a place. With a unit of 0, every value is 0.
    """

    def __init__(self, unit: float) -> None:
        self.unit = unit

    def value(self, reading: float) -> float:
        value = math.asinh(reading / self.unit) if self.unit else 0.0
        return value if -FAR < value < FAR else math.copysign(FAR, value)

    def reading(self, value: float) -> float:
        return math.sinh(value) * self.unit if abs(value) < _LARGEST_LOG else value * math.inf

    def shift(self, share: float, level: float) -> float:
        return math.log1p(share)

    def effect(self, shift: float) -> float:
        return math.expm1(shift) if shift < _LARGEST_LOG else math.inf

    def share(self, level: float, step: float) -> float:
        """The effect of a step from this level, which holds near zero and below it too."""
        if abs(level) <= _NEAR_ZERO:
            return math.copysign(math.inf, step)
        before = self.reading(level)
        return (self.reading(level + step) - before) / abs(before)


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
    """Zero or not."""

    def value(self, reading: float) -> float:
        return float(reading != 0)

    def reading(self, value: float) -> float:
        return value

    def shift(self, share: float, level: float) -> float:
        return min(max(share * (level + _RATE_FLOOR), -_MOST_RATE_SHIFT), _MOST_RATE_SHIFT)

    def possible(self, shifts: Floats) -> Floats:
        return shifts.clip(-1, 1)

    def tame(self, score: float) -> float:
        return score

    def centre(self, values: Sequence[float], spread: float) -> float:
        return fmean(values)


def scale_for(first: Sequence[float]) -> Scale:
    """The scale that suits a search's first readings."""
    finite = [reading for reading in first if math.isfinite(reading)] or [1.0]
    if any(isinstance(reading, bool) for reading in finite) or median(finite) == 0:
        return PassFail()
    typical = abs(median(finite))
    return LogScale(_FINE_UNIT * typical) if min(finite) > 0 else Linear(typical)
