"""The case against each arm, in one direction: a quick suspicion, and bets that can be trusted."""

import math
from typing import NamedTuple

import numpy as np

from noisect.stats import bets
from noisect.stats.baseline import Baseline
from noisect.stats.rates import Floats, Ints
from noisect.stats.scales import FAR, PassFail, Scale

# Readings are taken to stray by at least this share of the least effect, which keeps bets finite.
_LEAST_SPREAD = 1 / 4
# Suspicion is bounded, so that no one reading raises an alarm, and any arm can change its standing.
_MOST_PER_READING, _LEAST_SUSPICION, _PAST_ALARM = 2.0, -8.0, 3
_ALARM_ODDS = 20  # Suspicion is cheap and a duel is dear, so a duel waits for about these odds.
# The distances from the estimate, in deviations, at which an interval's end is looked for.
_REACHES = np.concatenate([[0], np.geomspace(1e-2, 1e3, 200)])


class _Duel(NamedTuple):
    """One round of a suspect. Values are signed so that higher is worse."""

    own: float
    others: Floats
    spread: float  # of one arm's value in this round
    size: float  # the least effect, in units of `spread`


class ArmCases:
    """`sign` is 1 if higher is worse and -1 if lower is.

    `suspicion` is a log likelihood ratio against the running baseline. Drift can fool it, so it
    only steers. `innocence` and guilt are wealth (stats/bets.py), won against "it is `min_effect`
    worse" and "it is within `tolerance`".
    """

    def __init__(
        self,
        sign: int,
        arms: int,
        scale: Scale,
        baseline: Baseline,
        tolerance: float,
        min_effect: float,
    ) -> None:
        self.sign = sign
        self._scale, self._baseline = scale, baseline
        self._tolerance, self._min_effect = tolerance, min_effect
        self.suspicion = np.zeros(arms)
        self.innocence = np.zeros(arms)
        self._clearing = np.zeros((arms, bets.BETS))
        self._naming: dict[int, Floats] = {}
        self._duels: dict[int, list[_Duel]] = {}
        self.alarm = math.log(_ALARM_ODDS * arms)
        self.follow_baseline()

    def follow_baseline(self) -> None:
        """Call when the baseline has moved. `size` is the least effect, in units of `spread`."""
        least = self._shift(self._min_effect)
        self.spread = max(self._baseline.spread, _LEAST_SPREAD * least)
        self.size = least / self.spread

    def screen(self, arm: int, value: float) -> None:
        size, spread = self.size, self.spread
        score = self.sign * (value - self._baseline.level) / spread
        step = size * self._scale.tame(score - size / 2)
        step = min(max(step, -_MOST_PER_READING), _MOST_PER_READING)
        suspicion = self.suspicion.item(arm) + step
        self.suspicion[arm] = min(max(suspicion, _LEAST_SUSPICION), self.alarm + _PAST_ALARM)

    def bet_innocent(self, arms: Ints, own: Floats, others: Floats, readings: int) -> None:
        """`own` and `others` are centres of so many readings each, all from one round."""
        spread, shift = self.spread / math.sqrt(readings), self._shift(self._min_effect)
        gains = self._gains(-self.sign * own, -shift, -self.sign * others, spread, shift / spread)
        self._clearing[arms] = wealths = self._clearing[arms] + gains
        self.innocence[arms] = np.maximum(self.innocence[arms], bets.pooled(wealths))

    def bet_guilty(self, arm: int, own: float, others: Floats, readings: int) -> float:
        """The arm's guilt after this round."""
        spread = self.spread / math.sqrt(readings)
        size, tolerated = self._shift(self._min_effect) / spread, self._shift(self._tolerance)
        duel = _Duel(self.sign * own, self.sign * others, spread, size)
        self._duels.setdefault(arm, []).append(duel)
        gains = self._gains(np.array([duel.own]), tolerated, duel.others[None], spread, size)
        self._naming[arm] = self._naming.get(arm, 0) + gains[0]
        return float(bets.pooled(self._naming[arm]))

    def effect(self, arm: int, alpha: float) -> tuple[float, tuple[float, float]]:
        """How far the arm's readings lie from the typical one, and the shifts that the same
        bets do not rule out. Unlike the usual interval, that holds wherever the search stopped.
        """
        duels = self._duels[arm]
        leads = [duel.own - float(np.mean(duel.others)) for duel in duels]
        estimate = self._scale.centre(leads, 2 * duels[-1].spread)
        steps = np.append(_REACHES * duels[-1].spread, 3 * FAR)  # The last is past any reading.
        ends = []
        for side in (1, -1):
            shifts = self._scale.possible(estimate - side * steps)
            wealths = np.zeros((len(shifts), bets.BETS))
            for own, others, spread, size in duels:
                rivals = np.broadcast_to(side * others, (len(shifts), len(others)))
                mine = np.full(len(shifts), side * own)
                wealths += self._gains(mine, side * shifts, rivals, spread, size)
            kept = bets.pooled(wealths) < bets.wealth_needed(alpha / 2)
            ends.append(shifts[-1] if kept.all() else shifts[np.argmin(kept)])
        ends[0] = min(max(ends[0], self._shift(self._tolerance)), estimate)
        low, high = sorted(self._scale.effect(self.sign * float(end)) for end in ends)
        return self._scale.effect(self.sign * estimate), (low, high)

    def _gains(
        self, own: Floats, shift: Floats | float, others: Floats, spread: float, size: float
    ) -> Floats:
        if isinstance(self._scale, PassFail):
            return bets.rate_gains(own, shift, others)
        return bets.order_gains(own, shift, others, spread, size)

    def _shift(self, share: float) -> float:
        return self.sign * self._scale.shift(self.sign * share, self._baseline.level)
