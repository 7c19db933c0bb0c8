"""The stop rule for passes and failures, among versions or subsets: the belief itself decides."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.sets.evidence import Assessment, Outcomes
from noisect.searches.sets.inquiry import Finding, StopRule
from noisect.searches.sets.knowledge import Knowledge, Questions, Scope
from noisect.searches.sets.steering import Course, Workers, most_informative, stride
from noisect.stats.rates import Counts

_STAY_AT_END = 2  # in switch costs, so that most of the time goes to tests
# However costly a switch, a test that may be unable to pass is soon tried at both ends.
_STAY_IN_DOUBT = 5


class RateRule(StopRule):
    known: Knowledge[Assessment, Any]

    def __init__(
        self,
        questions: Questions,
        outcomes: Outcomes,
        survey: Callable[[Counter[int]], Scope],
        confidence: float,
    ) -> None:
        self.known = Knowledge(questions, outcomes, survey)
        self.outcomes, self.confidence = outcomes, confidence

    def judge(self) -> Verdict:
        belief, allowed = self.known.belief, 1 - self.confidence
        if belief.naming_risk <= allowed:
            return Verdict.FOUND
        cleared = belief.clearing and belief.clearing.risk <= allowed
        return Verdict.NONE if cleared else Verdict.UNDECIDED

    def course(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        """While no change looks likely, test the end that does most to show it."""
        scope = self.known.scope
        if not belief.clearing:
            return most_informative(belief, self.known.questions, scope, workers, rng)
        first, last = belief.clearing.gains
        stay = int(_STAY_AT_END * workers.switch_cost)
        repeats = max(stride(max(first, last), belief, workers), stay)
        if belief.never_passed:
            repeats = min(repeats, _STAY_IN_DOUBT)
        return Course(scope.toward(scope.ends[last >= first]), repeats, belief.levels()[0])

    def finding(self) -> Finding:
        belief = self.known.belief
        leader = belief.suspects.leader
        return Finding(leader, belief.naming_risk, *belief.tally.split(leader))

    def at_ends(self) -> tuple[Counts, Counts]:
        first, last = map(self.outcomes.counts, self.known.scope.ends)
        return Counts.of(first), Counts.of(last)

    @property
    def ruled_out(self) -> str:
        """What `none` rules out, to follow "This rules out"."""
        factor = self.outcomes.min_effect
        grew = "doubled" if factor == 2 else f"grew {factor:g}-fold"
        return f"failure odds that {grew}, with a rate that rose by at least half a point"
