"""Which of these hosts, disks or replicas is worse than the rest?"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal

import numpy as np

from noisect.display.charts import Bar, Bars
from noisect.display.text import LISTED
from noisect.errors import InputError
from noisect.searches.base import (
    Result,
    Search,
    Subject,
    Verdict,
    Worse,
    checked_list,
    checked_reading,
    checked_switch_cost,
)
from noisect.searches.odd.fleet import Fleet, Slot
from noisect.searches.odd.rounds import Rounds
from noisect.stats.rates import Floats
from noisect.stats.scales import PassFail

FEWEST_ARMS = 3  # An odd one needs two others to stand out from.
MAX_ARMS = 1_000_000  # Each round looks at every arm.
_SUSPECT_ABOVE = 0.5  # An arm is shown as a suspect once it is more likely odd than not.
SIGNS = {"higher": (1,), "lower": (-1,), "either": (1, -1)}


@dataclass(frozen=True)
class OddArm(Generic[Subject]):
    """`effect` is the share by which the arm's readings differ from the typical one: 0.3 is 30%
    higher. For pass and fail it is the difference in failure rate.
    """

    arm: Subject
    effect: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class FarOff(Generic[Subject]):
    """An arm whose median reading is better than the typical one by the share `effect`, signed."""

    arm: Subject
    effect: float


@dataclass(frozen=True, kw_only=True)
class OddResult(Result[Subject]):
    """What is known of a fleet, beside the fields of `Result`.

    Attributes:
        culprits: Each arm that was named, with its effect. `culprit` is the first.
        effect: The share by which `culprit` differs from the typical arm; for passes and
            failures, the difference in failure rate. `interval` bounds it.
        pass_fail: Whether the readings were passes and failures.
        typical: The typical arm's reading, or failure rate.
        cleared: The arms that are shown to be less than `min_effect` worse.
        unreachable: The arms that stopped giving readings, or gave none.
        far_off: Cleared arms that read `min_effect` or more to the side that is not `worse`.

    >>> from noisect import find_odd
    >>> result = find_odd({"a": 10, "b": 10, "c": 15, "d": 10}.get, "abcd", seed=0)
    >>> result.culprit, round(result.effect, 2)
    ('c', 0.5)
    """

    culprits: list[OddArm[Subject]]
    effect: float | None
    pass_fail: bool
    typical: float
    cleared: list[Subject]
    unreachable: list[Subject]
    far_off: list[FarOff[Subject]]

    def contrast(self) -> Bars:
        unit = " points" if self.pass_fail else "%"
        bars = [
            Bar(str(odd.arm), 100 * odd.effect, f"{100 * odd.effect:+.1f}{unit}", True)
            for odd in self.culprits[:LISTED]
        ]
        return Bars(f"Difference from the typical arm ({unit.strip()})", bars)


@dataclass(frozen=True)
class ArmState:
    arm: Any
    samples: int
    readings: list[float]
    suspicion: float
    status: Literal["named", "suspect", "open", "cleared", "unreachable"]


@dataclass(frozen=True)
class OddProgress:
    arms: list[ArmState]
    typical: float
    cleared: int
    total: int


class OddSearch(Search[Subject, OddResult[Subject]]):
    """Names an arm that is worse than the typical one, or shows that none is.

    A reading is a number, a bool (True for a failure), `math.inf` for a timeout, or None if the
    arm could not be reached.

    Args:
        arms: What to compare: at least three.
        tolerance: An arm within this share of the typical reading is healthy.
        min_effect: The share that `none` rules out. It must be above `tolerance`, and below 1
            if lower readings can be worse.
        worse: Which readings are the bad ones.
        find_all: Go on until each arm is named or cleared.
        switch_cost: The cost of going to another arm, in tests.

    The other arguments are those of `Search`.

    >>> search = OddSearch("abcd", seed=0)
    >>> while not search.done:
    ...     for question in search.ask():
    ...         search.tell(question, 15 if question.subject == "c" else 10)
    >>> search.result.culprit
    'c'
    """

    def __init__(
        self,
        arms: Iterable[Subject],
        *,
        tolerance: float = 0.10,
        min_effect: float = 0.20,
        worse: Worse = "higher",
        find_all: bool = False,
        switch_cost: float = 0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        self.arms = _distinct(checked_list(arms, "arm", FEWEST_ARMS, MAX_ARMS))
        self.switch_cost = checked_switch_cost(switch_cost)
        self._tolerance, self._min_effect, self._find_all = tolerance, min_effect, find_all
        self._fleet = Fleet(len(self.arms), tolerance, min_effect, 1 - confidence)
        self._rounds = Rounds(self._fleet)
        self._verdict = Verdict.UNDECIDED
        self._misses: Counter[int] = Counter()
        self._worse: Worse = worse
        self.worse = worse

    @property
    def worse(self) -> Worse:
        """It may be set until the first few readings are in, which may be what shows it."""
        return self._worse

    @worse.setter
    def worse(self, worse: Worse) -> None:
        tolerance, min_effect = self._tolerance, self._min_effect
        if worse not in SIGNS:
            raise InputError(f'worse must be "higher", "lower" or "either"; got {worse!r}.')
        if not 0 <= tolerance < min_effect < (math.inf if worse == "higher" else 1):
            raise InputError(
                "tolerance and min_effect are shares of the typical reading, such as 0.1 and 0.2. "
                "min_effect must be the larger, and below 1 if lower readings can be worse; got "
                f"{tolerance} and {min_effect}."
            )
        if self._fleet.cases and worse != self._worse:
            raise InputError("worse cannot change once readings are compared. Start a new search.")
        self._worse, self._fleet.signs = worse, SIGNS[worse]

    def check_answer(self, answer: Any) -> float | None:
        return checked_reading(answer)

    def misses(self) -> list[tuple[Subject, int]]:
        """Each arm that has given no reading, and how often, most often first."""
        return [(self.arms[arm], times) for arm, times in self._misses.most_common()]

    def progress(self, most: int = 12) -> OddProgress:
        fleet, suspicion, cleared = self._fleet, self._suspicion(), self._cleared()
        states = []
        for arm in np.argsort(-suspicion, kind="stable")[:most].tolist():
            status: Any = "suspect" if suspicion[arm] > _SUSPECT_ABOVE else "open"
            status = "cleared" if cleared[arm] else status
            status = "unreachable" if fleet.unreachable[arm] else status
            status = "named" if arm in fleet.named else status
            samples, readings = int(fleet.samples[arm]), list(fleet.latest.get(arm, ()))
            states.append(ArmState(self.arms[arm], samples, readings, suspicion[arm], status))
        return OddProgress(states, fleet.typical, int(cleared.sum()), len(self.arms))

    @property
    def result(self) -> OddResult[Subject]:
        fleet, verdict, cleared = self._fleet, self._verdict, self._cleared()
        culprits = [
            OddArm(self.arms[arm], *case.effect(arm, 1 - self.confidence))
            for arm, (case, _) in fleet.named.items()
        ]
        doubtful = np.flatnonzero(fleet.live() & ~cleared)
        doubtful = doubtful[np.argsort(-self._suspicion()[doubtful], kind="stable")]
        unreachable = self._named(fleet.unreachable)
        candidates = [odd.arm for odd in culprits] + [self.arms[arm] for arm in doubtful]
        risks = [risk for _, risk in fleet.named.values()]
        if verdict != Verdict.FOUND or self._find_all:
            risks.append(float(fleet.clearing_risks()[fleet.live()].max(initial=0)))
        found = verdict == Verdict.FOUND
        return OddResult(
            verdict=verdict,
            culprit=culprits[0].arm if found else None,
            confidence=max(1 - max(risks), 0.0),
            candidates=candidates + unreachable if verdict == Verdict.AMBIGUOUS else candidates,
            interval=culprits[0].interval if found else None,
            tests=self.tests,
            switches=self.switches,
            reason=self._reason(len(doubtful)),
            stopped=self.stopped,
            culprits=culprits,
            effect=culprits[0].effect if found else None,
            pass_fail=isinstance(fleet.scale, PassFail),
            typical=fleet.typical,
            cleared=self._named(cleared),
            unreachable=unreachable,
            far_off=[FarOff(self.arms[arm], effect) for arm, effect in fleet.far_off(cleared)],
        )

    def _choose(self) -> tuple[Subject, Slot] | None:
        busy = {slot.arm for slot in self._uncounted()}
        slot = self._rounds.next(self._next_id, busy, self.switch_cost, self._rng)
        return None if slot is None else (self.arms[slot.arm], slot)

    def _place(self, key: Any) -> Any:
        return key[0]

    def _learn(self, key: Any, answer: float | None) -> None:
        fleet = self._fleet
        if answer is None:
            self._misses[key[0]] += 1
        if not fleet.add(Slot(*key), answer):
            return
        settled = not any(np.count_nonzero(fleet.uncleared(case)) for case in fleet.cases)
        settled = (settled and bool(fleet.cases)) or int(np.count_nonzero(fleet.live())) < 2
        if fleet.named and (settled or not self._find_all):
            self._verdict = Verdict.FOUND
        elif settled:
            self._verdict = Verdict.AMBIGUOUS if fleet.unreachable.any() else Verdict.NONE

    def _decided(self) -> bool:
        return self._verdict != Verdict.UNDECIDED

    def _reason(self, doubtful: int) -> str:
        pass_fail = isinstance(self._fleet.scale, PassFail)
        least = worse_by(self._min_effect, self._fleet.typical, pass_fail)
        if self._verdict == Verdict.UNDECIDED:
            return self._undecided_reason()
        if self._verdict == Verdict.NONE:
            return f"No arm is {least}."
        if self._verdict == Verdict.FOUND:
            return "The others are not cleared." if doubtful else f"No other arm read is {least}."
        if doubtful:
            return "Too few arms could be reached to compare any."
        return f"Some arms could not be reached. None of the rest is {least}."

    def _cleared(self) -> Any:
        return self._fleet.live() & (self._fleet.clearing_risks() <= 1 - self.confidence)

    def _suspicion(self) -> Floats:
        """The chance that each arm is odd, if about one is. It is a guide and no verdict."""
        fleet = self._fleet
        logs = np.max([case.suspicion for case in fleet.cases] or np.zeros((1, len(self.arms))), 0)
        odds = np.exp(logs) / len(self.arms)
        chances = np.where(fleet.unreachable | self._cleared(), 0, odds / (1 + odds))
        chances[list(fleet.named)] = 1
        return chances

    def _named(self, which: Any) -> list[Subject]:
        return [self.arms[arm] for arm in np.flatnonzero(which)]


def worse_by(share: float, typical: float, pass_fail: bool) -> str:
    """What an effect of this share comes to, in words."""
    if pass_fail:
        points = 100 * PassFail().shift(share, typical)
        return f"{points:.2g} points worse than the typical failure rate"
    return f"{100 * share:g}% worse than the typical one"


def _distinct(arms: list[Subject]) -> list[Subject]:
    for name, count in Counter(arm for arm in arms if isinstance(arm, str | int)).items():
        if count > 1:
            raise InputError(f"The arm {name!r} is listed twice. List each arm once.")
    return arms
