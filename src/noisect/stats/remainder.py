"""Does one step account for the whole difference between two ends?

A *rise* is a reading at the last end less one at the first. The *rest* is their median less the
step. This only qualifies a verdict, so it takes no share of the allowed error.
"""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

_FEWEST_PAIRS, _MOST_PAIRS = 5, 40  # for a median to be trusted, and to be worth the tests
_DEVIATION_PER_MISS = 1.5  # for normal noise, from the median absolute miss
_MEDIAN_ERROR = 1.25  # for normal noise, against the error of a mean.
# Shares of the step. The rest must be shown to be below the first. Below the other it is no news.
_SMALL_REST, _SLIGHT_REST = 0.3, 0.2
# In heavy noise that would cost too much. After so many pairs, or this share of the readings so
# far, it will do that the rest is lost in the noise.
_PATIENCE, _SHARE_OF_READINGS = 5, 1 / 50
_LEFT_BY_SKEW = 0.7  # The fitted step must leave a rest too, though it takes up a part of it.
_WITHIN_ERROR, _BEYOND_ERROR = 1, 3  # Between these many standard errors, read on.


class Sides(NamedTuple):
    """The readings just before a step and just after it, and what a model makes of them."""

    before: Sequence[float]
    after: Sequence[float]
    noise: float  # the deviation of one reading
    fitted_step: float  # It allows for drift, but another step skews it.

    @property
    def step(self) -> float:
        return median(self.after) - median(self.before)

    @property
    def variance(self) -> float:
        return _variance(self.before, self.noise) + _variance(self.after, self.noise)


class Remainder(NamedTuple):
    settled: bool  # whether more readings of the ends are of no use
    whole: float | None = None  # their difference, if the step is clearly not all of it


def remainder(rises: Sequence[float], sides: Sides, least: float, readings: int) -> Remainder:
    """`readings` counts all so far. A rest below `least` does not count."""
    if not (pairs := len(rises)):
        return Remainder(False)
    whole, step = median(rises), abs(sides.step)
    error = math.sqrt(_variance(rises, math.sqrt(2) * sides.noise) + sides.variance)
    if abs(whole - sides.step) + _WITHIN_ERROR * error <= max(_SMALL_REST * step, least):
        return Remainder(True)
    rest = min(abs(whole - sides.step), abs(whole - sides.fitted_step) / _LEFT_BY_SKEW)
    slight = max(_SLIGHT_REST * step, least)
    if pairs >= _FEWEST_PAIRS and rest > max(_BEYOND_ERROR * error, slight):
        return Remainder(True, whole)
    tired = pairs >= max(_PATIENCE, _SHARE_OF_READINGS * readings)
    return Remainder(pairs >= _MOST_PAIRS or (tired and rest <= max(_WITHIN_ERROR * error, slight)))


def _variance(values: Sequence[float], noise: float) -> float:
    """That of their median, by the noise or by their own scatter if that is more."""
    middle, count = median(values), len(values)
    seen = _DEVIATION_PER_MISS * median(abs(value - middle) for value in values)
    return (max(noise, seen) * (_MEDIAN_ERROR if count > 2 else 1)) ** 2 / count
