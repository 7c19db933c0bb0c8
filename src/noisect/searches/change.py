"""Which version changed how often a test fails?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from noisect.noise.rates import Counts, Ints
from noisect.searches.base import Result, Search, Subject, Verdict, checked_switch_cost
from noisect.searches.evidence import Evidence, check_outcome
from noisect.searches.history import History
from noisect.searches.planning import Workers
from noisect.searches.version_inquiry import VersionInquiry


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
        evidence = Evidence(history.size - 1, history.spans, min_effect)
        self._inquiry = VersionInquiry(history, evidence, weights, confidence)

    def check_answer(self, answer: Any) -> bool | None:
        return check_outcome(answer)

    def changed(self, version: Subject) -> bool:
        """Whether a version holds the leading suspect."""
        leader = self._inquiry.now.suspects.leader
        return self._history.includes(self._history.position(version), leader + 1)

    def progress(self, bins: int = 60) -> ChangeProgress:
        now = self._inquiry.now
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
        now = self._inquiry.now
        verdict = self._inquiry.verdict
        leader = now.suspects.leader
        before, after = now.tally.split(leader)
        direction: Literal["worse", "better"] | None = None
        if verdict == Verdict.FOUND:
            confidence, candidates = 1 - now.naming_risk, self._inquiry.alike(leader)
            direction = "worse" if after.rate >= before.rate else "better"
            reason = f"The test fails {'more' if direction == 'worse' else 'less'} often from "
            if len(candidates) == 1:
                reason += "this version on."
            else:
                verdict = Verdict.AMBIGUOUS
                reason += "one of these on, and those that would tell them apart can't be tested."
        elif verdict == Verdict.NONE and now.clearing:
            confidence, candidates = 1 - now.clearing.risk, self._inquiry.beyond_ends()
            before, after = map(Counts.of, now.ends)
            reason = f"This rules out {self._inquiry.evidence.no_culprit.ruled_out}."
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
        held = [(self._place(key), answer) for key, answer in self._held.values()]
        workers = Workers(
            self.switch_cost,
            self._parked,
            Counter(self._place(question.key) for question in self._open.values()),
            [(position, answer) for position, answer in held if answer is not None],
        )
        position = self._inquiry.next(workers, self._rng)
        version = self._history.versions[position]
        # A name outlasts a change in how git orders commits; anything else may not be JSON.
        return version, version if isinstance(version, str) else position

    def _place(self, key: Any) -> int:
        return self._history.position(key) if isinstance(key, str) else int(key)

    def _learn(self, key: Any, answer: bool | None) -> None:
        self._inquiry.add(self._place(key), answer)
        if self._budget_spent():
            self._inquiry.reconsider()

    def _decided(self) -> bool:
        return self._inquiry.verdict != Verdict.UNDECIDED

    def _versions(self, candidates: Ints) -> list[Subject]:
        return [self._history.versions[candidate + 1] for candidate in candidates.tolist()]
