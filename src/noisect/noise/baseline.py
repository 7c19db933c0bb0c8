"""The typical reading just now, and how far readings stray from it, while both may drift."""

import math
from collections import deque
from statistics import median

_WINDOWS = (96, 16, 4)
# A shorter window is noisier, so it must predict clearly better to be used.
_HANDICAPS = (1.0, 1.1, 1.2)
_MAD_TO_SD = 1.4826


class Baseline:
    """The median of the latest values, over whichever window has been predicting them best."""

    def __init__(self, first: list[float]) -> None:
        self._values = list(first)
        self.level = median(first)
        # Deviations from a sample's own median understate those of the next value.
        misses = [abs(value - self.level) * (1 + 2 / len(first)) for value in first]
        self._misses = [deque(misses, maxlen=_WINDOWS[0]) for _ in _WINDOWS]
        self._levels = [self.level for _ in _WINDOWS]
        self.spread = _MAD_TO_SD * median(misses)

    def add(self, single: float, centre: float) -> None:
        """Take in a visit to a typical arm: its first value, and the centre of all of them."""
        self._values.append(centre)
        del self._values[: -_WINDOWS[0]]
        for misses, level in zip(self._misses, self._levels, strict=True):
            misses.append(abs(single - level))
        self._levels = [median(self._values[-window:]) for window in _WINDOWS]
        typical = [median(misses) for misses in self._misses]
        best = min(range(len(_WINDOWS)), key=lambda index: typical[index] * _HANDICAPS[index])
        self.level, self.spread = self._levels[best], _MAD_TO_SD * typical[best]


class RateBaseline(Baseline):
    """The same for passes and failures, whose median says little."""

    def __init__(self, first: list[float]) -> None:
        self._failures = self._tests = 0.0
        for value in first:
            self.add(value, value)

    def add(self, single: float, centre: float) -> None:
        self._failures = 0.998 * self._failures + centre
        self._tests = 0.998 * self._tests + 1
        self.level = self._failures / self._tests
        smoothed = min(max((self._failures + 1) / (self._tests + 2), 0.04), 0.96)
        self.spread = math.sqrt(smoothed * (1 - smoothed))
