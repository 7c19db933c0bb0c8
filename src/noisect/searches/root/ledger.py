"""Collecting the readings of a root search, point by point."""

import math
from collections import deque
from statistics import median

import numpy as np

from noisect.errors import InputError
from noisect.searches.root.crossing import Readings

# For the estimate alone, a reading counts up to this many times the usual distance from the
# target. A tighter limit finds a robust centre, and not the mean, under skewed noise.
_WILD = 12
# The usual distance is the median of the latest readings, since it shrinks as the search closes in.
# It is taken afresh only now and then, since that means sorting them.
_LATEST, _REFRESH_EVERY = 128, 32
_HAIR = 1e-100  # gives a sign to a zero, and its square is still a float


class Ledger:
    def __init__(self, target: float, quantile: float | None) -> None:
        if not math.isfinite(target):
            raise InputError(f"target must be a finite number; got {target}.")
        if quantile is not None and not 0 < quantile < 1:
            raise InputError(f"quantile must lie between 0 and 1, such as 0.99; got {quantile}.")
        self._target, self._quantile = target, quantile
        # A quantile meets the target where the share of readings above it is 1 - quantile.
        self._rate = None if quantile is None else 1 - quantile
        self.noisy = False
        self._rows: dict[float, list[float]] = {}
        self._first: dict[float, float] = {}
        self._totals: dict[float, float] = {}
        self._sizes: deque[float] = deque(maxlen=_LATEST)
        self._unit, self._largest, self._limit, self._count = 0.0, 0.0, math.inf, 0

    def check(self, reading: float) -> None:
        if isinstance(reading, bool) and (self._quantile is not None or not 0 < self._target < 1):
            raise InputError(
                "For passes and failures, the target is a failure rate between 0 and 1, such as "
                f"0.01, with no quantile; got a target of {self._target}."
            )

    def add(self, share: float, reading: float) -> None:
        if isinstance(reading, bool) and not self._rows:
            self._rate = self._target
        self.noisy |= self._first.setdefault(share, reading) != reading
        self._totals[share] = self._totals.get(share, 0) + reading
        excess = self._excess(reading)
        tame = excess if self._rate else min(max(excess, -self._limit), self._limit)
        row = self._rows.setdefault(share, [0.0] * 5)
        for column, part in enumerate((1, excess, excess * excess, tame, tame * tame)):
            row[column] += part
        self._sizes.append(abs(excess))
        self._count += 1
        if self._count % _REFRESH_EVERY == 0:
            self._limit = _WILD * median(self._sizes) or math.inf

    def means(self) -> list[tuple[float, float, int]]:
        counts = {share: int(row[0]) for share, row in sorted(self._rows.items())}
        return [(share, self._totals[share] / count, count) for share, count in counts.items()]

    def readings(self) -> Readings | None:
        if not self._rows:
            return None
        points = sorted(self._rows)
        counts, sums, squares, *tame = np.array([self._rows[point] for point in points]).T.copy()
        if not self.noisy and sums.any():
            # A reading that is exactly on the target is not yet past it.
            side = math.copysign(_HAIR, sums[0] or -sums[np.flatnonzero(sums)[0]])
            sums, squares = np.where(sums, [sums, squares], [counts * side, counts * side**2])
        return Readings(np.array(points), counts, sums, squares, tame[0], tame[1], self._rate)

    def _excess(self, reading: float) -> float:
        if self._rate is not None:
            return (reading > self._target if self._quantile else reading > 0) - self._rate
        if math.isinf(reading):  # A timeout is as far from the target as anything has been.
            return math.copysign(self._largest or 1, reading)
        self._unit = self._unit or abs(reading - self._target)
        excess = (reading - self._target) / (self._unit or 1)
        self._largest = max(self._largest, abs(excess))
        return excess
