"""The case against each arm, in one direction: a quick suspicion, and bets that can be trusted."""

import math

import numpy as np

from noisect.stats.baseline import Baseline
from noisect.stats.rates import Floats, Ints
from noisect.stats.scales import FAR, Scale

_BETS = 4
_LOG_STAKES = np.log([0.12, 0.5, 0.23, 0.15])
# Readings are taken to stray by at least this share of the least effect, which keeps bets finite.
_LEAST_SPREAD = 1 / 4
_MOST_PER_READING, _LEAST_SUSPICION = 2.0, -8.0


def _log_wealth(bets: Floats) -> Floats:
    """A mean of e-processes is one, so the stake is split between bets of several sizes."""
    return np.asarray(np.logaddexp.reduce(bets + _LOG_STAKES, axis=-1))


class Case:
    """`sign` is 1 if higher is worse and -1 if lower is.

    `suspicion` is a log likelihood ratio against the running baseline. Drift can fool it, so it
    only steers. `innocence` and `guilt` are log e-values, against "it is `min_effect` worse" and
    "it is within `tolerance`". By Ville's inequality, an e-process whose hypothesis is true ever
    reaches 1 / alpha with chance at most alpha.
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
        self._shares = tolerance, min_effect
        self.suspicion = np.zeros(arms)
        self.innocence = np.zeros(arms)
        self._clearing = np.zeros((arms, _BETS))
        self._naming: dict[int, Floats] = {}
        self._duels: dict[int, list[tuple[float, Floats, float, float]]] = {}
        # Suspicion is cheap and a duel is dear, so a duel waits for odds of about 20 to 1.
        self.alarm = math.log(20 * arms)
        self.follow_baseline()

    def follow_baseline(self) -> None:
        """Call when the baseline has moved. `size` is the least effect, in units of `spread`."""
        least = self._shift(1)
        self.spread = max(self._baseline.spread, _LEAST_SPREAD * least)
        self.size = least / self.spread

    def screen(self, arm: int, value: float) -> None:
        size, spread = self.size, self.spread
        score = self.sign * (value - self._baseline.level) / spread
        step = size * self._scale.tame(score - size / 2)
        step = min(max(step, -_MOST_PER_READING), _MOST_PER_READING)
        suspicion = self.suspicion.item(arm) + step
        self.suspicion[arm] = min(max(suspicion, _LEAST_SUSPICION), self.alarm + 3)

    def bet_innocent(self, arms: Ints, own: Floats, others: Floats, readings: int) -> None:
        """`own` and `others` are centres of so many readings each, all from one round."""
        spread, shift = self.spread / math.sqrt(readings), self._shift(1)
        self._clearing[arms] = bets = self._clearing[arms] + self._scale.log_bets(
            -self.sign * own, -shift, -self.sign * others, spread, shift / spread
        )
        self.innocence[arms] = np.maximum(self.innocence[arms], _log_wealth(bets))

    def bet_guilty(self, arm: int, own: float, others: Floats, readings: int) -> float:
        """The arm's guilt after this round."""
        spread = self.spread / math.sqrt(readings)
        duel = self.sign * own, self.sign * others, spread, self._shift(1) / spread
        self._duels.setdefault(arm, []).append(duel)
        bets = self._scale.log_bets(np.array([duel[0]]), self._shift(0), duel[1][None], *duel[2:])
        self._naming[arm] = self._naming.get(arm, 0) + bets[0]
        return float(_log_wealth(self._naming[arm]))

    def effect(self, arm: int, alpha: float) -> tuple[float, tuple[float, float]]:
        """How far the arm's readings lie from the typical one, and the shifts that the same
        bets do not rule out. Unlike the usual interval, that holds wherever the search stopped.
        """
        duels = self._duels[arm]
        leads = [own - float(np.mean(others)) for own, others, _, _ in duels]
        estimate = self._scale.centre(leads, 2 * duels[-1][2])
        steps = np.concatenate([[0], np.geomspace(1e-2, 1e3, 200) * duels[-1][2], [3 * FAR]])
        ends = []
        for side in (1, -1):
            shifts = self._scale.possible(estimate - side * steps)
            bets = np.zeros((len(shifts), _BETS))
            for own, others, spread, size in duels:
                rivals = np.broadcast_to(side * others, (len(shifts), len(others)))
                mine = np.full(len(shifts), side * own)
                bets += self._scale.log_bets(mine, side * shifts, rivals, spread, size)
            kept = _log_wealth(bets) < math.log(2 / alpha)
            ends.append(shifts[-1] if kept.all() else shifts[np.argmin(kept)])
        ends[0] = min(max(ends[0], self._shift(0)), estimate)
        low, high = sorted(self._scale.effect(self.sign * float(end)) for end in ends)
        return self._scale.effect(self.sign * estimate), (low, high)

    def _shift(self, which: int) -> float:
        return self.sign * self._scale.shift(self.sign * self._shares[which], self._baseline.level)
