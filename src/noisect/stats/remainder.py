"""Does one step account for the whole difference between two ends?

A *rise* is a reading at the last end less one at the first. The *rest* is their median less the
step. This only qualifies a verdict, so it takes no share of the allowed error.
"""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

_FEWEST_PAIRS, _MOST_PAIRS = 5, 40  # for a median to be trusted, and to be worth the tests
_STEP_IN_NOISE = 2  # Wait until the step is this many times the noise of a mean reading.
_DEVIATION_PER_MISS = 1.5  # for normal noise, from the median absolute miss
_MEDIAN_ERROR = 1.25  # for normal noise, against the error of a mean
_SLIGHT_REST = 1 / 4  # of the step: not worth a word
_WITHIN_ERROR, _BEYOND_ERROR = 1.2, 3  # Between these many standard errors, read on.


class Remainder(NamedTuple):
    settled: bool  # whether more readings of the ends are of no use
    whole: float | None = None  # their difference, if the step is clearly not all of it


def remainder(
    rises: Sequence[float], step: float, step_spread: float, noise: float, least: float
) -> Remainder | None:
    """None while there are too few rises to tell. A rest below `least` does not count."""
    if len(rises) < min(max((_STEP_IN_NOISE * noise / step) ** 2, 1), _MOST_PAIRS):
        return None
    whole = median(rises)
    seen = _DEVIATION_PER_MISS * median(abs(rise - whole) for rise in rises)
    scatter, rest = max(math.sqrt(2) * noise, seen), abs(whole - step)
    error = math.hypot(_MEDIAN_ERROR * scatter / math.sqrt(len(rises)), step_spread)
    if rest <= max(_SLIGHT_REST * abs(step), least, _WITHIN_ERROR * error):
        return Remainder(True)
    if len(rises) >= _FEWEST_PAIRS and rest > _BEYOND_ERROR * error:
        return Remainder(True, whole)
    return Remainder(len(rises) >= _MOST_PAIRS)
