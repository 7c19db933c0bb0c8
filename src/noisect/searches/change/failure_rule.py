"""The hunt for the version that changed a failure rate."""

from collections.abc import Sequence

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.change.history import History
from noisect.searches.change.inquiry import Conclusion, VersionInquiry
from noisect.searches.change.strict import StrictAssessment
from noisect.searches.sets.evidence import Assessment, Evidence
from noisect.searches.sets.planning import Plan, Workers, clearing_plan
from noisect.stats.rates import Counts
from noisect.stats.stopping import ALWAYS_FAILS


class FailureInquiry(VersionInquiry[Assessment]):
    def __init__(
        self,
        history: History,
        weights: Sequence[float] | None,
        min_effect: float,
        confidence: float,
        strict: bool,
    ) -> None:
        rule = StrictAssessment if strict else Assessment
        self._outcomes = Evidence(history.size - 1, history.spans, min_effect, rule)
        super().__init__(history, self._outcomes, weights, confidence)

    def at_ends(self) -> tuple[Counts, Counts]:
        first, last = (self._outcomes.counts(end) for end in self.ends)
        return Counts.of(first), Counts.of(last)

    def _decide(self, now: Assessment) -> Verdict:
        return now.verdict(self.confidence)

    def _make_plan(self, now: Assessment, workers: Workers, rng: np.random.Generator) -> Plan:
        if plan := clearing_plan(now, self.ends, workers):
            plan.position = self._toward(plan.position)
        return plan or super()._make_plan(now, workers, rng)

    def _found(self) -> Conclusion:
        leader = self.now.suspects.leader
        before, after = self.now.tally.split(leader)
        rose = after.rate >= before.rate
        candidates = np.array([leader])
        if self._skips:
            candidates = np.flatnonzero(self._skips.stand_ins == leader)
        change = f"The test fails {'more' if rose else 'less'} often"
        return Conclusion(1 - self.now.naming_risk, candidates, change, before, after, rose)

    def _cleared(self) -> Conclusion:
        assert self.now.clearing is not None
        first, last = self.at_ends()
        ruled_out = f"This rules out {self._outcomes.no_culprit.ruled_out}."
        reason = ALWAYS_FAILS if self.now.never_passed else ruled_out
        return Conclusion(1 - self.now.clearing.risk, self._beyond_ends(), reason, first, last)
