"""Which version changed how often a test fails?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from noisect.beliefs.suspects import Weights
from noisect.errors import InputError
from noisect.noise.rates import Counts, Floats, Ints
from noisect.searches.base import Result, Search, Subject, Verdict, checked_switch_cost
from noisect.searches.evidence import Assessment, Evidence, check_outcome
from noisect.searches.history import History
from noisect.searches.next_version import Plan, Planner
from noisect.searches.skips import Skips

# Hints only steer. The even prior decides, so a wrong hint costs tests and never the error rate.
_HINT_SHARE = 0.8


@dataclass(frozen=True, kw_only=True)
class ChangeResult(Result):
    """`before` and `after` count the tests without and with the culprit; for `none`, the ends'."""

    direction: Literal["worse", "better"] | None
    before: Counts
    after: Counts


@dataclass(frozen=True)
class ChangeProgress:
    """`profile` is the belief's mass in equal slices of the range, oldest first."""

    profile: list[float]
    suspects: list[tuple[Any, float]]
    no_change: float
    rate_before: float
    rate_after: float
    tests_left: int | None


class ChangeSearch(Search[Subject, ChangeResult]):
    """Finds the first version whose failure rate differs. Neither rate need be known.

    `versions` run from the good end, which is never the culprit, to the bad end. For a graph,
    `parents` maps each version to its parents; one with none among `versions` follows the good
    end. `weights` are hints, one a version. `none` rules out failure odds that grew
    `min_effect`-fold. `switch_cost` is the cost of going to another version, in tests.
    """

    def __init__(
        self,
        versions: Iterable[Subject],
        *,
        parents: Mapping[Subject, Iterable[Subject]] | None = None,
        weights: Sequence[float] | None = None,
        min_effect: float = 2.0,
        switch_cost: float = 0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        self.switch_cost = checked_switch_cost(switch_cost)
        self._history = history = History(versions, parents)
        self._hints = None if weights is None else _hints(weights, history.given)
        self._evidence = Evidence(history.size - 1, history.spans, min_effect)
        self._skipped: Counter[int] = Counter()
        self._survey()
        self._now: Assessment | None = None
        self._verdict: Verdict | None = None
        self._plan: Plan | None = None
        self._at: int | None = None

    def check_answer(self, answer: Any) -> bool | None:
        return check_outcome(answer)

    def changed(self, version: Subject) -> bool:
        """Whether a version holds the leading suspect."""
        leader = self._assessment().suspects.leader
        return self._history.includes(self._history.position(version), leader + 1)

    def progress(self, bins: int = 60) -> ChangeProgress:
        now = self._assessment()
        chances = now.suspects.probabilities()
        slices = np.unique(np.arange(bins) * len(chances) // bins)
        top = np.argpartition(-chances, min(3, len(chances)) - 1)[:3]
        top = top[np.argsort(-chances[top])]
        return ChangeProgress(
            np.add.reduceat(chances, slices).tolist(),
            list(zip(self._versions(top), chances[top].tolist(), strict=True)),
            now.suspects.nobody,
            *now.mean_rates(),
            now.tests_left(self.confidence),
        )

    @property
    def result(self) -> ChangeResult:
        now = self._assessment()
        verdict = self._judge()
        leader = now.suspects.leader
        before, after = now.tally.split(leader)
        direction: Literal["worse", "better"] | None = None
        if verdict == Verdict.FOUND:
            confidence, candidates = 1 - now.naming_risk, self._alike(leader)
            direction = "worse" if after.rate >= before.rate else "better"
            reason = f"The test fails {'more' if direction == 'worse' else 'less'} often from "
            if len(candidates) == 1:
                reason += "this version on."
            else:
                verdict = Verdict.AMBIGUOUS
                reason += "one of these on, and those that would tell them apart can't be tested."
        elif verdict == Verdict.NONE and now.clearing:
            confidence, candidates = 1 - now.clearing.risk, self._beyond_ends()
            before, after = map(Counts.of, now.ends)
            reason = f"This rules out {self._evidence.no_culprit.ruled_out}."
            if len(candidates):
                verdict = Verdict.AMBIGUOUS
                reason = (
                    "The versions that can be tested fail alike. If there is a culprit, it is "
                    "one of these, which can't be checked."
                )
        elif verdict == Verdict.AMBIGUOUS:
            confidence, candidates = 1.0, np.arange(self._history.size - 1)
            reason = "Too few versions can be tested to compare any. Check why the test skips."
        else:
            confidence = now.suspects.leading_chance
            candidates = now.suspects.credible(self.confidence)
            reason = self._undecided_reason()
        versions = self._versions(candidates)
        return ChangeResult(
            verdict=verdict,
            culprit=versions[0] if verdict == Verdict.FOUND else None,
            confidence=confidence,
            candidates=versions,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            direction=direction,
            before=before,
            after=after,
        )

    def _choose(self) -> tuple[Subject, Any]:
        if self._plan is None or self._plan.repeats <= 0:
            self._plan = self._make_plan()
        self._plan.repeats -= 1
        self._at = self._plan.position
        version = self._history.versions[self._at]
        # A name outlasts a change in how git orders commits; anything else may not be JSON.
        return version, version if isinstance(version, str) else self._at

    def _place(self, key: Any) -> int:
        return self._history.position(key) if isinstance(key, str) else int(key)

    def _learn(self, key: Any, answer: bool | None) -> None:
        position = self._place(key)
        if answer is None:
            self._skipped[position] += 1
        if answer is None or (self._skipped and position not in self._evidence.answered):
            self._surveyed, self._plan = False, None
        if answer is not None:
            self._evidence.add(position, answer)
            if self._plan and self._plan.surprised_by(answer):
                self._plan = None
        self._now = None
        if not self._plan or self._plan.repeats <= 0 or self._budget_spent() or self._settled():
            self._verdict = None

    def _settled(self) -> bool:
        return self._verdict not in (None, Verdict.UNDECIDED)

    def _decided(self) -> bool:
        return self._judge() != Verdict.UNDECIDED

    def _judge(self) -> Verdict:
        """The stop rule, which is put to the answers only between plans."""
        if self._verdict is None:
            now = self._assessment()
            self._verdict = Verdict.AMBIGUOUS if self._blind else now.verdict(self.confidence)
        return self._verdict

    def _assessment(self) -> Assessment:
        if self._now is None:
            if not self._surveyed:
                self._survey()
            self._now = self._evidence.assess(self._even, self._ends)
        return self._now

    def _make_plan(self) -> Plan:
        now = self._assessment()
        belief = now.under(self._hinted) if self._hinted else now.suspects
        waiting = Counter(self._place(key) for key in self._uncounted())
        planner = Planner(
            self._history, self._rng, self.switch_cost, self._skips, self._at, waiting
        )
        return planner.plan(now, belief, self._ends)

    def _survey(self) -> None:
        """Work out what can be tested. Candidates that no test tells apart count as one."""
        self._surveyed, self._blind = True, False
        self._skips: Skips | None = None
        size = self._history.size - 1
        self._ends, even, hints = (0, size), np.ones(size), self._hints
        if self._skipped:
            skips = Skips(self._history, self._skipped, set(self._evidence.answered))
            self._blind = len(skips.open) < 2 or skips.stand_ins.max() < 0
            if not self._blind:
                self._skips, self._ends = skips, (int(skips.open[0]), int(skips.open[-1]))
                even = (skips.stand_ins == np.arange(size)).astype(float)
                if hints is not None:
                    hints = np.bincount(skips.stand_ins + 1, hints, size + 1)[1:].astype(float)
        self._even, self._hinted = Weights(even), None if hints is None else Weights(hints)

    def _alike(self, candidate: int) -> Ints:
        if self._skips is None:
            return np.array([candidate])
        return np.flatnonzero(self._skips.stand_ins == candidate)

    def _beyond_ends(self) -> Ints:
        first, last = self._history.holds(np.array(self._ends), np.arange(self._history.size - 1))
        return np.flatnonzero(first | ~last)

    def _versions(self, candidates: Ints) -> list[Subject]:
        return [self._history.versions[candidate + 1] for candidate in candidates.tolist()]


def _hints(weights: Sequence[float], order: Ints) -> Floats:
    given = np.asarray(weights, dtype=float)
    if given.shape != order.shape:
        raise InputError(f"Give one weight a version: got {given.size} for {len(order)} versions.")
    hints = given[order[1:]]
    if not (np.isfinite(given).all() and given.min() >= 0 and hints.any()):
        raise InputError("Weights must be finite and from 0 up, with some candidate's above 0.")
    hints /= hints.max()
    return np.asarray(_HINT_SHARE * hints / hints.sum() + (1 - _HINT_SHARE) / len(hints))
