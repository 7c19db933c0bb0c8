"""What the readings so far say about a fleet: who is suspected, named, cleared or out of reach."""

import math
from collections import defaultdict, deque
from enum import StrEnum
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noisect.searches.odd.cases import ArmCases
from noisect.stats import bets, shares
from noisect.stats.baseline import Baseline, RateBaseline
from noisect.stats.scales import PassFail, Scale, scale_for

_FIRST_READINGS, _FIRST_ARMS = 8, 4  # They set the scale, so one odd arm must be a minority.
_MISSES_TO_UNREACHABLE = 3  # in a row, since one may be a blip
_SHOWN = 20  # readings an arm, for the live view
# An arm is plainly apart beyond this many deviations, plus this many standard errors.
_APART, _APART_ERRORS = 0.3, 2
_FAR_ERRORS = 4  # For a remark on the better side, which chance should seldom bring about.


class Role(StrEnum):
    """Why a reading was taken. Journals store these values."""

    REFERENCE = "reference"  # drawn to stand for the typical arm
    CANDIDATE = "candidate"  # chosen, to be cleared
    HIGH = "high"  # a suspect, to be named for its high readings
    LOW = "low"
    EXTRA = "extra"  # a further look, on which nothing is bet


class Slot(NamedTuple):
    """A question's key. A round is `size` readings, of arms taken in a random order."""

    arm: int
    role: str
    round: int
    size: int


class NamedArm(NamedTuple):
    case: ArmCases  # of the direction in which it is odd
    risk: float


class Fleet:
    def __init__(self, arms: int, tolerance: float, min_effect: float, alpha: float) -> None:
        self.signs: tuple[int, ...] = (1,)  # 1 if higher is worse, and -1 if lower is
        self._effects, self._alpha = (tolerance, min_effect), alpha
        self.samples = np.zeros(arms, dtype=np.int64)
        self.latest: defaultdict[int, deque[float]] = defaultdict(partial(deque, maxlen=_SHOWN))
        self.unreachable = np.zeros(arms, dtype=bool)
        self.named: dict[int, NamedArm] = {}
        self.cases: list[ArmCases] = []
        self.scale: Scale | None = None
        self._misses = np.zeros(arms, dtype=np.int64)
        self._scores = np.zeros(arms)
        self._early: list[tuple[int, float]] = []
        self._rounds: dict[int, list[tuple[Slot, float | None]]] = {}
        self._ranks: dict[tuple[int, int], int] = {}  # of each (arm, sign), by its first duel
        self._raise_bar()

    @property
    def typical(self) -> float:
        return self.scale.reading(self.baseline.level) if self.scale else math.nan

    def live(self) -> NDArray[np.bool_]:
        live = ~self.unreachable
        if self.named:
            live[list(self.named)] = False
        return live

    def clearing_risks(self) -> NDArray[np.float64]:
        if not self.cases:
            return np.ones(len(self.samples))
        innocence = np.minimum(self.cases[0].innocence, self.cases[-1].innocence)
        return bets.risk(innocence, shares.of_cleared_arm(len(self.named)))

    def uncleared(self, case: ArmCases) -> NDArray[np.bool_]:
        return self.live() & (case.innocence < self._bar)

    def in_doubt(self, arm: int, case: ArmCases) -> bool:
        settled = self.unreachable[arm] or arm in self.named
        return not settled and bool(case.innocence[arm] < self._bar)

    def missed(self, arm: int) -> bool:
        return bool(self._misses[arm])

    def ordinary(self) -> NDArray[np.bool_]:
        """The arms that may stand for the typical one: none that is plainly apart from the rest."""
        live = self.live()
        seen = np.flatnonzero(live & (self.samples > 0))
        if len(seen) < 3:
            return live
        counts = self.samples[seen]
        means = self._scores[seen] / counts
        middle = np.partition(means, [(len(seen) - 1) // 2, len(seen) // 2])
        typical = (middle[(len(seen) - 1) // 2] + middle[len(seen) // 2]) / 2
        apart = seen[np.abs(means - typical) > _APART + _APART_ERRORS / np.sqrt(counts)]
        live[apart] = len(seen) - len(apart) < 2
        return live

    def far_off(self, among: NDArray[np.bool_]) -> list[tuple[int, float]]:
        """Each arm that is clearly better than the typical one, and its effect, furthest first."""
        if len(self.cases) != 1 or self.scale is None or isinstance(self.scale, PassFail):
            return []
        case, scale, found = self.cases[0], self.scale, []
        for arm in np.flatnonzero(among & (case.sign * self._scores < 0)).tolist():
            readings = self.latest[arm]
            shift = self._value(median(readings), scale) - self.baseline.level
            clear = abs(shift) > _FAR_ERRORS * case.spread / math.sqrt(len(readings))
            if clear and -case.sign * scale.effect(shift) >= self._effects[1]:
                found.append((arm, scale.effect(shift)))
        return sorted(found, key=lambda far: -abs(far[1]))

    def add(self, slot: Slot, reading: float | None) -> bool:
        """Take in one reading, and say whether a verdict may have changed."""
        arm = slot.arm
        if reading is None:
            self._misses[arm] += 1
            self.unreachable[arm] |= self._misses[arm] >= _MISSES_TO_UNREACHABLE
        else:
            self._misses[arm] = 0
            self.samples[arm] += 1
            self.latest[arm].append(reading)
            if self.scale is None:
                self._begin(arm, reading)
                return False
            self._screen(arm, reading)
        if slot.role == Role.EXTRA or self.scale is None:
            return reading is None
        readings = self._rounds.setdefault(slot.round, [])
        readings.append((slot, reading))
        if len(readings) == slot.size:
            self._settle(self._rounds.pop(slot.round), self.scale)
        return reading is None or len(readings) == slot.size

    def _raise_bar(self) -> None:
        """The innocence that clears an arm, which rises with each one named."""
        self._bar = bets.wealth_needed(self._alpha * shares.of_cleared_arm(len(self.named)))

    def _begin(self, arm: int, reading: float) -> None:
        self._early.append((arm, reading))
        arms_read = np.count_nonzero(self.samples)
        if len(self._early) < _FIRST_READINGS or arms_read < min(_FIRST_ARMS, self.live().sum()):
            return
        self.scale = scale = scale_for([reading for _, reading in self._early])
        kind = RateBaseline if isinstance(scale, PassFail) else Baseline
        self.baseline = kind([self._value(reading, scale) for _, reading in self._early])
        arms = len(self.samples)
        self.cases = [ArmCases(s, arms, scale, self.baseline, *self._effects) for s in self.signs]
        for early in self._early:
            self._screen(*early)

    def _value(self, reading: float, scale: Scale) -> float:
        if math.isinf(reading) and self.signs[0] < 0:
            return scale.value(0 if isinstance(scale, PassFail) else -math.inf)
        return scale.value(abs(reading) if math.isinf(reading) else reading)

    def _screen(self, arm: int, reading: float) -> None:
        assert self.scale is not None
        value = self._value(reading, self.scale)
        self._scores[arm] += self.scale.tame((value - self.baseline.level) / self.cases[0].spread)
        for case in self.cases:
            case.screen(arm, value)

    def _settle(self, readings: list[tuple[Slot, float | None]], scale: Scale) -> None:
        visits: dict[Slot, list[float]] = {}
        for slot, reading in readings:
            if reading is not None:
                visits.setdefault(slot, []).append(self._value(reading, scale))
        spread = self.cases[0].spread
        centres = {slot: scale.centre(values, spread) for slot, values in visits.items()}
        references = [slot for slot in visits if slot.role == Role.REFERENCE]
        chosen = [slot for slot in visits if slot.role != Role.REFERENCE]
        if not references:
            return
        each = len(visits[references[0]])
        typical = np.array([centres[slot] for slot in references])
        groups = [(chosen, typical[None].repeat(len(chosen), axis=0))] if chosen else []
        if len(references) > 1:
            rest = np.arange(1, len(typical)) + np.arange(len(typical))[:, None]
            groups.append((references, typical[rest % len(typical)]))
        for case in self.cases:
            for slots, others in groups:
                arms, own = [slot.arm for slot in slots], [centres[slot] for slot in slots]
                case.bet_innocent(np.array(arms), np.array(own), others, each)
            for slot in chosen:
                if slot.role == (Role.HIGH if case.sign > 0 else Role.LOW):
                    guilt = case.bet_guilty(slot.arm, centres[slot], typical, each)
                    self._judge(slot.arm, case, guilt)
        for slot in references:
            self.baseline.add(visits[slot], centres[slot])
        for case in self.cases:
            case.follow_baseline()

    def _judge(self, arm: int, case: ArmCases, guilt: float) -> None:
        rank = self._ranks.setdefault((arm, case.sign), len(self._ranks) + 1)
        share = shares.of_suspected_arm(rank, len(self.cases) * len(self.samples))
        if (risk := float(bets.risk(guilt, share))) <= self._alpha:
            self.named.setdefault(arm, NamedArm(case, risk))
            self._raise_bar()
