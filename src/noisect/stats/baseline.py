"""The typical reading just now, and how far readings stray from it, while both may drift."""

import math
from bisect import bisect, insort
from collections import deque
from statistics import median

_WINDOWS = (256, 16, 4)  # for a level that is steady, drifts, or jumps
# A shorter window is noisier, so it must predict clearly better to be used.
_HANDICAPS = (0.0, 0.1, 0.2)
_EARLY_VISITS = 30  # Over about this many, the scores are noisy too, and the handicaps larger.
_MISSES_KEPT = 128  # enough for the spread to within about a tenth
_MISSES_A_VISIT = 4  # so that one long visit cannot fill the window
_LEVEL_REACH = 1.3  # in deviations: about Huber's constant for a robust mean
_RATE_MEMORY = 0.998  # A rate is that of about the last 500 tests.
_LEAST_RATE = 0.04  # Nearer to 0 or 1 than this, one odd answer would look like a huge deviation.
# Misses count up to this many times their median. For normal noise, their mean is then this.
_MISS_CAP, _CAPPED_MISS = 3, 0.782


class _Window:
    def __init__(self, size: int, first: list[float]) -> None:
        self._latest = deque(first, maxlen=size)
        self._ordered = sorted(self._latest)

    def add(self, value: float) -> None:
        if len(self._latest) == self._latest.maxlen:
            del self._ordered[bisect(self._ordered, self._latest[0]) - 1]
        self._latest.append(value)
        insort(self._ordered, value)

    def median(self) -> float:
        count = len(self._ordered)
        return (self._ordered[(count - 1) // 2] + self._ordered[count // 2]) / 2

    def mean_within(self, low: float, high: float) -> float:
        """The mean, with values outside these bounds moved to them."""
        ordered = self._ordered
        count, first, last = len(ordered), bisect(ordered, low), bisect(ordered, high)
        return (first * low + sum(ordered[first:last]) + (count - last) * high) / count


class Scatter:
    """The deviation of values from their forecasts, by the latest misses. Spikes count a little."""

    def __init__(self, first: list[float]) -> None:
        self._misses = _Window(_MISSES_KEPT, first)

    def add(self, miss: float) -> None:
        self._misses.add(abs(miss))

    @property
    def spread(self) -> float:
        return self._misses.mean_within(0, _MISS_CAP * self._misses.median()) / _CAPPED_MISS


class Baseline:
    """A robust mean of the latest values, over whichever window has been predicting them best."""

    def __init__(self, first: list[float]) -> None:
        self.level, self._visits = median(first), 1
        # Deviations from a sample's own median understate those of the next value.
        misses = [abs(value - self.level) * (1 + 2 / len(first)) for value in first]
        self._values = [_Window(size, first) for size in _WINDOWS]
        self._misses = [Scatter(misses) for _ in _WINDOWS]
        self._update()

    def add(self, visit: list[float], centre: float) -> None:
        """Take in the values from one visit to a typical arm, and their centre."""
        self._visits += 1
        for values, misses, level in zip(self._values, self._misses, self._levels, strict=True):
            values.add(centre)
            for value in visit[:_MISSES_A_VISIT]:
                misses.add(value - level)
        self._update()

    def _update(self) -> None:
        spreads = [misses.spread for misses in self._misses]
        doubt = 1 + _EARLY_VISITS / self._visits
        scores = [spreads[i] * (1 + handicap * doubt) for i, handicap in enumerate(_HANDICAPS)]
        best = scores.index(min(scores))
        self.spread, reach = spreads[best], _LEVEL_REACH * spreads[best]
        self._levels: list[float] = [
            values.mean_within((middle := values.median()) - reach, middle + reach)
            for values in self._values
        ]
        self.level = self._levels[best]


class RateBaseline(Baseline):
    """The same for passes and failures, whose median says little."""

    def __init__(self, first: list[float]) -> None:
        self._failures = self._tests = 0.0
        for value in first:
            self.add([value], value)

    def add(self, visit: list[float], centre: float) -> None:
        self._failures = _RATE_MEMORY * self._failures + centre
        self._tests = _RATE_MEMORY * self._tests + 1
        self.level = self._failures / self._tests
        smoothed = min(max((self._failures + 1) / (self._tests + 2), _LEAST_RATE), 1 - _LEAST_RATE)
        self.spread = math.sqrt(smoothed * (1 - smoothed))
