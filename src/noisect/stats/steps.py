"""The size of a step in a measurement, as users are told it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_high, stdev
from typing import NamedTuple

INTERVAL_REACH = 2.5  # in deviations: more than 1.96, since the step was picked for its size


@dataclass(frozen=True)
class StepSize:
    """A change in a measurement. An `effect` of 0.1 is 10% higher, and `interval` is the effect's.

    The effect is infinite from a level of 0, or to one that is a timeout. `whole` is the effect
    between the two ends, if this step explains only part of it. `timeouts` counts the infinite
    readings before the step and after it. `spikes` counts those far from the typical one, if the
    change is in how often they come; the levels are then means.
    """

    before: float
    after: float
    effect: float
    interval: tuple[float, float]
    whole: float | None
    timeouts: tuple[int, int] = (0, 0)
    spikes: tuple[int, int] = (0, 0)


class _Level(NamedTuple):
    low: float
    middle: float
    high: float


def has_no_logarithm(reading: float) -> bool:
    return reading == 0 or math.isinf(reading)


def observed_step(before: Sequence[float], after: Sequence[float]) -> StepSize:
    """From the readings themselves, for those that a model of their logarithms would distort.

    Levels are means, which suit counts; or medians, if a timeout leaves no mean.
    """
    timeouts = sum(map(math.isinf, before)), sum(map(math.isinf, after))
    first, last = map(_median if any(timeouts) else _mean, (before, after))
    effects = [_effect(start, end) for start in first for end in last]
    effect = _effect(first.middle, last.middle)
    return StepSize(first.middle, last.middle, effect, (min(effects), max(effects)), None, timeouts)


def _mean(readings: Sequence[float]) -> _Level:
    mean = fmean(readings)
    reach = INTERVAL_REACH * stdev(readings) / math.sqrt(len(readings)) if readings[1:] else 0
    return _Level(max(mean - reach, min(readings)), mean, min(mean + reach, max(readings)))


def _median(readings: Sequence[float]) -> _Level:
    """The number of readings below the true median is binomial, with deviation sqrt(n) / 2."""
    ordered, count = sorted(readings), len(readings)
    outside = max(int((count - INTERVAL_REACH * math.sqrt(count)) / 2), 0)
    return _Level(ordered[outside], median_high(ordered), ordered[-1 - outside])


def _effect(before: float, after: float) -> float:
    if before == after:
        return 0.0
    if has_no_logarithm(before):
        return math.inf if after > before else -math.inf
    return (after - before) / abs(before)
