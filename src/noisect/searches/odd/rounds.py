"""Which arm to read next: rounds in a random order, with a longer stay where it looks bad."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from noisect.searches.odd.cases import ArmCases
from noisect.searches.odd.fleet import Fleet, Role, Slot
from noisect.stats.scales import PassFail

_REFERENCES = 4  # a scan round: enough that one odd arm among them is outvoted
# A scan round also reads one arm in six, within bounds: short rounds follow drift, long ones
# spend less on references.
_ARMS_A_CANDIDATE, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 6, 8, 32
_MOST_DUEL_REFERENCES = 7  # More add little to what one round can win.
_LONGEST_BLOCK = 200  # readings a visit, however dear a switch
_DUEL_STAY = 2.5  # A duel of two wins at most a bit a round, so its visits are longer and surer.
_SIZE_GUESS = 0.6  # the least effect in deviations, until readings tell
# A duel goes on until suspicion has fallen this far below the alarm.
_DUEL_SLACK = 3.5
# Below this suspicion a longer stay is wasted: only rounds can clear an arm.
_LOWEST_STAY = -3.5


@dataclass
class _Visit:
    slot: Slot
    left: int


class Rounds:
    """A scan round reads the next few arms of a shuffled cycle, which stand for the typical arm,
    and the most suspected of the rest. A duel reads one suspect beside ordinary arms.
    """

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._cycle: list[int] = []
        self._queue: deque[_Visit] = deque()
        self._staying: list[_Visit] = []
        self._duel: tuple[int, ArmCases] | None = None
        self._width = 1
        self._next_best = 0.0

    def next(
        self, number: int, busy: set[int], switch_cost: float, rng: np.random.Generator
    ) -> Slot | None:
        """The next reading to take, on an arm that is not `busy`. A new round gets `number`."""
        self._width = max(self._width, len(busy) + 1)
        for visit in [visit for visit in self._staying if visit.slot.arm not in busy]:
            if visit.left:
                visit.left -= 1
                return visit.slot
            if self._worth_staying(visit, switch_cost):
                return visit.slot._replace(role=Role.EXTRA)
            self._staying.remove(visit)
        if not self._queue:
            self._draw(number, busy, switch_cost, rng)
        if not self._queue:
            return None
        visit = self._queue.popleft()
        visit.left -= 1
        self._staying.append(visit)
        return visit.slot

    def _worth_staying(self, visit: _Visit, switch_cost: float) -> bool:
        """Wald's test: leave once another arm looks worse, or clearly so if that is dear."""
        arm = visit.slot.arm
        if self._duel or self._fleet.missed(arm):
            return False
        for case in self._fleet.cases:
            floor = self._next_best - math.log1p(switch_cost * min(case.size, 1) ** 2)
            if max(floor, _LOWEST_STAY) < case.suspicion[arm] < case.alarm and self._fleet.in_doubt(
                arm, case
            ):
                return True
        return False

    def _draw(
        self, number: int, busy: set[int], switch_cost: float, rng: np.random.Generator
    ) -> None:
        fleet = self._fleet
        self._duel = self._suspect()
        if self._duel:
            arm, case = self._duel
            pool = np.flatnonzero(fleet.ordinary())
            pool = pool[pool != arm]
            count = min(max(self._width - 1, 1), _MOST_DUEL_REFERENCES, len(pool))
            roles = dict.fromkeys(rng.choice(pool, count, replace=False).tolist(), Role.REFERENCE)
            roles[arm] = Role.HIGH if case.sign > 0 else Role.LOW
            if busy & roles.keys():
                return
        else:
            roles = self._scan(busy, rng)
        size = fleet.cases[0].size if fleet.cases else _SIZE_GUESS
        block = (_DUEL_STAY if self._duel else 1) * math.sqrt(switch_cost) / size
        block = min(max(round(block), 1), _LONGEST_BLOCK)
        if isinstance(fleet.scale, PassFail):  # A bet on a rate gains no more from a longer visit.
            block = 1
        arms = list(roles)
        rng.shuffle(arms)
        for arm in arms:
            slot = Slot(arm, roles[arm], number, block * len(arms))
            self._queue.append(_Visit(slot, block))

    def _suspect(self) -> tuple[int, ArmCases] | None:
        if self._duel:
            arm, case = self._duel
            if case.suspicion[arm] > case.alarm - _DUEL_SLACK and self._fleet.in_doubt(arm, case):
                return self._duel
        for case in self._fleet.cases:
            for arm in np.flatnonzero(case.suspicion >= case.alarm).tolist():
                if self._fleet.in_doubt(arm, case):
                    return arm, case
        return None

    def _scan(self, busy: set[int], rng: np.random.Generator) -> dict[int, Role]:
        fleet = self._fleet
        free, ordinary = fleet.live(), fleet.ordinary()
        wanted = min(_REFERENCES, int(ordinary.sum()))
        free[list(busy)] = False
        if np.count_nonzero(free & ordinary) < wanted:
            return {}
        roles: dict[int, Role] = {}
        while len(roles) < wanted:
            self._cycle = self._cycle or rng.permutation(len(free)).tolist()
            if free[arm := self._cycle.pop()] and ordinary[arm]:
                roles[arm] = Role.REFERENCE
        free[list(roles)] = False
        if fleet.cases:
            each = [np.where(fleet.uncleared(c) & free, c.suspicion, -np.inf) for c in fleet.cases]
            suspicion = np.maximum(each[0], each[-1])
            # While some arms are unread, one that looks better than they do can wait.
            unread = (free & (fleet.samples == 0)).any()
            waiting = np.flatnonzero(suspicion > (0 if unread else -np.inf))
            most = min(max(len(free) // _ARMS_A_CANDIDATE, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
            if len(waiting) > most:
                waiting = waiting[np.argpartition(-suspicion[waiting], most)[:most]]
            self._next_best = 0.0 if unread else suspicion[waiting].min(initial=0)
            roles |= dict.fromkeys(waiting.tolist(), Role.CANDIDATE)
        return roles
