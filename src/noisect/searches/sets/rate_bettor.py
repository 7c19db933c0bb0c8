"""How to bet on a coin from passes and failures, and which coin makes the bets grow fastest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from noisect.searches.sets.confirming import EVEN_CHANCE
from noisect.stats import bets
from noisect.stats.clearing import clearing_factors
from noisect.stats.rates import Counts, Floats, best_input

# A side that has never failed, or never passed, is taken to have done so this part of a time.
# Where no test has failed at all, each such part slows `none` by about 650 tests.
_UNSEEN, _UNSEEN_AT_ENDS = 0.4, 0.02
_CHANCE_DIGITS = 2  # A journal stores the chance, and a finer one would gain nothing.
_LEAST_APART = 1e-9  # Rates nearer than this are one rate, to the arithmetic.
_MOST_STAKED = 0.9  # of the money, on the tests of one toss
# For clearing. A test that seldom fails is best run at one end alone.
_CHANCES = (EVEN_CHANCE, 1.0, 0.0)
_SWITCH_CHANCES = np.array([0.5, 0.4, 0.3, 0.2, 0.1])
_TOSS_SIZES = np.unique(np.geomspace(1, 2000, 40).round())


def estimate(counts: Counts, unseen: float = _UNSEEN) -> float:
    """The rate to bet on: as it was seen, but never quite 0 or 1."""
    return (counts.failures + unseen) / (counts.tests + 2 * unseen)


@dataclass(frozen=True)
class RateBettor:
    """`tails` and `heads` are the rates that it expects, and `chance` is the coin's, for heads."""

    tails: float
    heads: float
    min_effect: float
    chance: float = EVEN_CHANCE

    def differs(self, values: Sequence[float], heads: bool) -> float:
        failures = sum(values)
        log_odds = failures * math.log(self.heads / self.tails)
        log_odds += (len(values) - failures) * math.log((1 - self.heads) / (1 - self.tails))
        return bets.coin_gain(log_odds, heads, self.chance)

    def falls_short(self, values: Sequence[float], heads: bool) -> Floats:
        """A toss's tests may hang together in any way, so their bets are added, not multiplied."""
        factors = self._clearing_factors(self.chance)
        if len(values) == 1:
            return np.asarray(np.log(factors[int(heads), int(not values[0])]))
        failures = sum(values) / len(values)
        lead = np.array([failures, 1 - failures]) @ factors[int(heads)] - 1
        most = _MOST_STAKED / (1 - factors.min(axis=(0, 1)))
        return np.asarray(np.log1p(np.clip(most, 1, len(values)) * lead))

    def for_naming(self) -> tuple[float, float]:
        """The best chance of heads, and the gain to expect from a test."""
        if abs(self.heads - self.tails) < _LEAST_APART:
            return EVEN_CHANCE, 0.0
        chance, capacity = best_input(self.tails, self.heads)
        return round(chance, _CHANCE_DIGITS), capacity

    def for_clearing(self, change: int) -> tuple[float, float]:
        """The same, for ruling out one region of changes if the two rates are alike."""
        answers = np.array([self.tails, 1 - self.tails])
        gains = [
            float([1 - q, q] @ np.log(self._clearing_factors(q)[..., change]) @ answers)
            for q in _CHANCES
        ]
        return _CHANCES[gains.index(max(gains))], max(gains)

    @classmethod
    def alike(cls, counts: Counts, min_effect: float, chance: float = EVEN_CHANCE) -> Self:
        rate = estimate(counts, _UNSEEN_AT_ENDS)
        return cls(rate, rate, min_effect, chance)

    def _clearing_factors(self, chance: float) -> Floats:
        return clearing_factors(self.tails, chance, self.min_effect)


def sluggish_toss(gain: float, switch_cost: float) -> tuple[float, int]:
    """The chance of a switch, and the tests for one toss, that gain most for their cost.

    One test gains `gain` nats on an even coin, and about 4p(1 - p) of that on one that switches
    with chance p. Many tests can at most tell the side, which gains the coin's entropy.
    """
    p, tests = _SWITCH_CHANCES[:, None], _TOSS_SIZES
    entropy = -p * np.log(p) - (1 - p) * np.log1p(-p)
    gains = -entropy * np.expm1(-tests * gain * 4 * p * (1 - p) / entropy)
    row, column = np.unravel_index(np.argmax(gains / (tests + p * switch_cost)), gains.shape)
    return float(_SWITCH_CHANCES[row]), int(tests[column])
