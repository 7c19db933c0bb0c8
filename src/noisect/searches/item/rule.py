"""The stop rule for items: that for failure rates, and then a test of the leader on its own."""

import math
from functools import partial

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.item.mixed import MixedSubsets
from noisect.searches.item.subsets import Subsets, SubsetScope, item_chances
from noisect.searches.sets.confirming import Note
from noisect.searches.sets.evidence import Assessment, Outcomes
from noisect.searches.sets.inquiry import Finding, StopRule
from noisect.searches.sets.knowledge import Knowledge
from noisect.searches.sets.rate_rule import RateRule
from noisect.searches.sets.steering import Course, Workers
from noisect.stats import shares
from noisect.stats.rates import Counts, RateFit

_SKIPS_TO_GIVE_UP = 20  # in a row: by then the subsets that can be tested have been tried
# An item this likely is run alone, in turn with no items, while its odds of being enough top this.
_STANDS_OUT, _ALONE_ODDS = 0.4, 1.5
# Several items may be put to that test in turn, so each must pass it by a margin.
_ALONE_MARGIN = 20
_FAILURES_OF_RIVAL = 2  # One failure is too often the test's own.
_FAILURES_UNNAMED = 30  # An only culprit is mostly named before it has failed alone so often.
_SUREST = 100  # in log odds, well short of overflow


class ItemRule(StopRule):
    """`finding` is that of the last judgement. `looks_clear` is whether it was then working towards
    `none`, for a test that is able to pass.
    """

    known: Knowledge[Assessment, SubsetScope]

    def __init__(self, size: int, min_effect: float, confidence: float) -> None:
        self._subsets, self.mixed = Subsets(size), MixedSubsets(size)
        outcomes = Outcomes(2 * size, self._subsets.spans, min_effect)
        survey = partial(SubsetScope, self.mixed.odds, outcomes)
        self.rates = RateRule(self._subsets, outcomes, survey, confidence)
        self.known, self.confidence = self.rates.known, confidence
        self.finding = Finding(0, 1.0, Counts(), Counts())
        self.looks_clear = False
        self.tests = 0
        self._skips_in_a_row = 0
        self._comparing: tuple[int, int] | None = None

    def learn(self, position: int, answer: bool | None, note: Note | None) -> None:
        self.tests += 1
        self._skips_in_a_row = self._skips_in_a_row + 1 if answer is None else 0

    def judge(self) -> Verdict:
        if self._skips_in_a_row >= _SKIPS_TO_GIVE_UP:
            return Verdict.AMBIGUOUS
        verdict, self.finding, self._comparing = self.rates.judge(), self.rates.finding(), None
        self.looks_clear = bool(self.known.belief.clearing) and not self.known.belief.never_passed
        needs_company, item = divmod(self.finding.candidate, self._subsets.size)
        alone = self._subsets.alone(item)
        in_company = verdict == Verdict.FOUND and needs_company
        # Where a second item is to blame too, only a test of this one alone can be trusted.
        undecided = verdict == Verdict.UNDECIDED
        rivalled = undecided and self._has_rival(item)
        doubted = in_company or rivalled or (undecided and self._stands_out(item))
        if doubted and (on_its_own := self._judge_alone(item, rivalled)):
            return on_its_own
        if verdict != Verdict.FOUND:
            return verdict
        sure = not in_company or self.finding.risk <= shares.NEEDING_COMPANY * (1 - self.confidence)
        return verdict if sure and alone in self.rates.outcomes.answered else Verdict.UNDECIDED

    def course(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        if self._comparing is None:
            return self.rates.course(belief, workers, rng)
        counts = self.rates.outcomes.counts
        return Course(min(self._comparing, key=lambda at: counts(at).sum() + workers.waiting[at]))

    def _stands_out(self, item: int) -> bool:
        """Whether mixed subsets have singled out an item that can be compared with no items."""
        belief, comparable = (
            self.known.belief,
            self._subsets.alone(item) != self.known.scope.ends[0],
        )
        if not (self.mixed.any() and comparable) or belief.clearing:
            return False
        return bool(item_chances(belief)[item] >= _STANDS_OUT * (1 - belief.suspects.nobody))

    def _has_rival(self, item: int) -> bool:
        """Whether the item fails alone, and another seems to be enough too. No single culprit
        explains that, so the belief would swing between them for ever.
        """
        outcomes, alone = self.rates.outcomes, self._subsets.alone(item)
        without, with_it = outcomes.counts(self.known.scope.ends[0]), outcomes.counts(alone)
        if with_it[0] * without[1] < outcomes.min_effect * without[0] * with_it[1]:
            return False  # Its failure odds are no more than those of a flaky test.
        failing = {
            position: failures
            for position, (failures, _) in outcomes.answered.items()
            if self._subsets.is_single(position) and failures >= _FAILURES_OF_RIVAL
        }
        failing.pop(self.known.scope.ends[0], None)
        own = failing.get(alone, 0)
        return own >= (_FAILURES_OF_RIVAL if len(failing) > 1 else _FAILURES_UNNAMED)

    def _judge_alone(self, item: int, rivalled: bool) -> Verdict | None:
        """None if the item does not look like enough on its own."""
        pair = self.known.scope.ends[0], self._subsets.alone(item)
        without, with_it = map(self.rates.outcomes.counts, pair)
        odds = math.exp(min(RateFit(with_it[None], with_it + without).log_evidence[0], _SUREST))
        if (risk := _ALONE_MARGIN / odds) <= 1 - self.confidence:
            self.finding = Finding(item, risk, Counts.of(without), Counts.of(with_it))
            return Verdict.FOUND
        promising = odds > _ALONE_ODDS and with_it[0] > without[0] / 2
        # The belief has no reason to ask for no items, which tell neither rival from the other.
        if not with_it.any() or promising or (rivalled and without.sum() < with_it.sum()):
            self._comparing = pair
            return Verdict.UNDECIDED
        return None
