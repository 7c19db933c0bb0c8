"""Which version to test next: the one that teaches most for its cost."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from noisect.beliefs.suspects import Suspects
from noisect.noise.rates import Ints
from noisect.searches.evidence import Assessment
from noisect.searches.history import History
from noisect.searches.information import Information
from noisect.searches.skips import Skips

_LEVELS = np.concatenate([[0.002, 0.02], np.linspace(0.08, 0.92, 15), [0.98, 0.998]])
# A choice stands until its answers should have taught this many nats, or one is a surprise.
_STRIDE, _SURPRISE = 0.05, 0.1
_NEGLIGIBLE = 1e-6


@dataclass
class Plan:
    position: int
    repeats: int
    fails: float

    def surprised_by(self, failed: bool) -> bool:
        return (self.fails if failed else 1 - self.fails) < _SURPRISE


@dataclass
class Planner:
    history: History
    rng: np.random.Generator
    switch_cost: float
    skips: Skips | None
    # The version that costs no switch, and the questions whose answers are not yet counted.
    at: int | None
    waiting: Counter[int]

    def plan(self, now: Assessment, belief: Suspects, ends: tuple[int, int]) -> Plan:
        most = 1 + int(now.tally.total.sum()) // 20
        if self.skips and self.skips.to_retry not in (None, *self.waiting):
            return Plan(self.skips.to_retry or 0, 1, 0.5)
        if self.skips and not now.tally.total.any():
            return Plan(self.skips.farthest(), 1, 0.5)
        if now.clearing:
            first, last = now.clearing.gains
            end = np.array([ends[last >= first]])
            position = int((self.skips.middles(end) if self.skips else end)[0])
            repeats = max(
                min(int(_STRIDE / max(first, last, 1e-9)), most), int(2 * self.switch_cost)
            )
            return Plan(position, repeats, float(now.fit.means[-1]))

        doubt = min(1, 3 * (1 - belief.leading_chance))
        positions = self._proposals(belief, ends)
        waiting = np.array(list(self.waiting), dtype=np.int64)
        cuts = self.history.cuts(np.concatenate([positions, waiting]))
        firsts, cells, mass = belief.pieces(cuts, _NEGLIGIBLE * doubt)
        forecast = now.forecast(cells, 1 + 9 * self.switch_cost)
        information = Information(np.append(mass, belief.nobody), forecast)
        if self.waiting:
            holds = self.history.holds(waiting, firsts)
            information.allow_for(holds, list(self.waiting.values()), self.rng)
        gains, chances = information.about(self.history.holds(positions, firsts))

        costs = forecast.repeats + self.switch_cost * (positions != self.at)[:, None]
        worth = (gains / costs).max(axis=1)
        if self.skips:
            worth *= self.skips.chance_testable(positions)
        best = int(np.argmax(worth))
        repeats = min(int(_STRIDE * doubt / max(gains[best, 0], 1e-9)), most)
        return Plan(int(positions[best]), repeats, float(chances[best, 1]))

    def _proposals(self, belief: Suspects, ends: tuple[int, int]) -> Ints:
        near = self.history.around(belief.quantiles(_LEVELS) + 1)
        positions = np.concatenate([ends, *near] if self.at is None else [ends, [self.at], *near])
        return np.unique(self.skips.alternatives(positions) if self.skips else positions)
