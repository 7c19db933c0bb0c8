"""Bets that two failure rates are alike. A coin picks which is tested: tails or heads.

A *change* is a pair of rates that `none` rules out. The changes are covered by convex *regions*,
each with a bet of its own that is fair wherever in the region the rates lie, at each moment. There
is no change once every region's bet has won. Only the true region's bet can win wrongly, so the
regions need not divide the allowed error.
"""

import math
from functools import lru_cache

import numpy as np

from noisect.stats.rates import Floats, log_outcomes

LEAST_RISE = 0.005  # Any factor on a rate of 0 is 0, so a change must also add this much.
# A fall is not what the user came for, so only a clear one holds up `none`.
LEAST_FALL = 0.04
# What a run of nothing but failures rules out: these failure rates at tails and at heads.
# A rise is what the user came for. Together they take 34 tests at 95%.
NEARLY_ALWAYS = (0.84, 0.66)

CHORDS = 32  # for the rises, and again for the falls. With so many, the slack costs 1% more tests.
_POINTS, _ZOOMS = 33, 5  # This finds the nearest change to a millionth of a region's border.
_LOG_ODDS_STEP = 0.1  # Rates this close share their bets, which then lose next to nothing.


def raised(rate: Floats | float, factor: float, step: float) -> Floats:
    """The least rate that is higher both by `factor` in odds and by `step`."""
    return np.asarray(np.maximum(factor * rate / (1 + (factor - 1) * rate), rate + step))


def passes_to_clear(error: float) -> int:
    """The passes in a row at heads that rule out a rise from 0 to `LEAST_RISE`."""
    return math.ceil(math.log(error) / math.log1p(-LEAST_RISE))


def clearing_factors(rate: float, chance: float, min_effect: float) -> Floats:
    """What one test multiplies the money by, as [heads][passed][region], the rises first.

    The coin gives heads with this `chance`. The money grows fastest if both rates are `rate`.
    """
    return _factors(round(math.log(rate / (1 - rate)) / _LOG_ODDS_STEP), chance, min_effect)


@lru_cache(maxsize=1024)
def _factors(steps: int, chance: float, min_effect: float) -> Floats:
    rate = 1 / (1 + math.exp(-steps * _LOG_ODDS_STEP))
    rises = _Regions(min_effect, LEAST_RISE).factors(rate, chance)
    falls = _Regions(min_effect**2, LEAST_FALL).factors(rate, 1 - chance)[::-1]
    return np.concatenate([rises, falls], axis=-1)


class _Regions:
    """The pairs (low, high) with high >= raised(low), in regions that are a column each.

    Multiplying the odds is a concave curve, so it lies above its chords. A region is what lies
    above one chord, drawn on as a line, and above low + step.
    """

    def __init__(self, factor: float, step: float) -> None:
        rates = _spread(np.linspace(0, 1, CHORDS + 1))
        curve = raised(rates, factor, 0)
        self._slope = np.diff(curve) / np.diff(rates)
        self._offset, self._step = curve[:-1] - self._slope * rates[:-1], step
        self._most_low = np.minimum((1 - self._offset) / self._slope, 1 - step)

    def factors(self, rate: float, chance: float) -> Floats:
        """The likelihood ratio of one shared rate to each region's nearest change.

        That is the fair bet which grows fastest (Larsson, Ramdas and Ruf's numeraire). Its mean is
        linear in the true rates, so dividing by the largest at a corner takes up any rounding.
        """
        sides = np.array([1 - chance, chance])
        nearest = self._nearest(rate, sides)
        logs = log_outcomes(rate)[:, None, None] - log_outcomes(nearest)
        factors = np.where(sides[:, None] > 0, np.exp(logs), 1)
        failed, passed = factors[:, :, None]
        means = np.tensordot(sides, passed + (failed - passed) * self._corners(), axes=1)
        return np.asarray(factors.swapaxes(0, 1) / means.max(axis=0))

    def _border(self, low: Floats) -> Floats:
        high = np.maximum(self._offset + self._slope * low, low + self._step)
        return np.array([low, np.minimum(high, 1)])

    def _corners(self) -> Floats:
        zero = np.zeros(CHORDS)
        with np.errstate(divide="ignore"):  # A chord may be parallel to low + step.
            bend = np.clip((self._offset - self._step) / (1 - self._slope), 0, self._most_low)
        corners = self._border(np.array([zero, bend, self._most_low]))
        return np.concatenate([corners, np.array([[zero], [zero + 1]])], axis=1)

    def _nearest(self, rate: float, sides: Floats) -> Floats:
        """The point of each border that is likeliest if both rates are `rate`."""
        best, reach = np.full(CHORDS, 0.5), 0.5
        for _ in range(_ZOOMS):
            places = np.clip(best + reach * np.linspace(-1, 1, _POINTS)[:, None], 0, 1)
            logs = log_outcomes(self._border(_spread(places) * self._most_low))
            fits = np.tensordot(np.outer([rate, 1 - rate], sides), logs, axes=2)
            best = places[fits.argmax(axis=0), np.arange(CHORDS)]
            reach *= 2 / (_POINTS - 1)
        return self._border(_spread(best) * self._most_low)


def _spread(shares: Floats) -> Floats:
    """Even steps from 0 to 1 become rates that tests tell apart equally well."""
    return np.asarray(np.sin(shares * np.pi / 2) ** 2)
