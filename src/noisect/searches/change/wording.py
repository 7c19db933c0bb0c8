"""What an inquiry among versions has concluded, in numbers and in words."""

from dataclasses import dataclass

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.change.metric_rule import MetricRule
from noisect.searches.sets.inquiry import Inquiry
from noisect.searches.sets.rate_rule import RateRule
from noisect.stats.rates import Counts, Ints
from noisect.stats.steps import StepSize

VersionInquiry = Inquiry[RateRule | MetricRule]


@dataclass(frozen=True)
class Conclusion:
    confidence: float
    candidates: Ints
    reason: str  # a sentence, except while undecided
    before: Counts
    after: Counts
    rose: bool | None = None  # None unless a change was found
    step: StepSize | None = None


def conclude(inquiry: VersionInquiry) -> Conclusion:
    if inquiry.verdict == Verdict.FOUND:
        return _found(inquiry.rule)
    if inquiry.verdict == Verdict.NONE:
        return _cleared(inquiry.rule)
    suspects = inquiry.known.belief.suspects
    before, after = inquiry.known.belief.tally.split(suspects.leader)
    if inquiry.verdict == Verdict.AMBIGUOUS:
        reason = "Too few versions can be tested to compare any. Check why the test skips."
        return Conclusion(1.0, np.arange(suspects.edges[-1]), reason, before, after)
    likely = suspects.credible(inquiry.rule.confidence)
    return Conclusion(suspects.leading_chance, likely, "", before, after)


def _found(rule: RateRule | MetricRule) -> Conclusion:
    (candidate, risk, before, after), scope = rule.finding(), rule.known.scope
    if isinstance(rule, MetricRule):
        candidates = scope.brought_by(rule.named.version, rule.named.parents)
        rose, step = rule.named.step > 0, rule.step_size()
        change = f"The reading {'rises' if rose else 'falls'}"
    else:
        candidates, rose, step = scope.lookalikes(candidate), after.rate >= before.rate, None
        change = f"The test fails {'more' if rose else 'less'} often"
    place = "one of these on, and those that would tell them apart can't be tested"
    reason = f"{change} from {'this version on' if len(candidates) == 1 else place}."
    return Conclusion(1 - risk, candidates, reason, before, after, rose, step)


def _cleared(rule: RateRule | MetricRule) -> Conclusion:
    if isinstance(rule, MetricRule):
        risk = rule.clearing_risk()
        reason = f"This rules out a change of {100 * rule.min_effect:g}% between the ends."
    else:
        assert rule.known.belief.clearing is not None
        risk, reason = rule.known.belief.clearing.risk, f"This rules out {rule.ruled_out}."
        if rule.known.belief.never_passed:
            reason = "The test failed every time, at both ends, so check that it can pass."
    if len(hidden := rule.known.scope.beyond_ends()):
        reason = (
            "The versions that can be tested are alike. If there is a culprit, it is one of "
            "these, which can't be checked."
        )
    return Conclusion(1 - risk, hidden, reason, *rule.at_ends())
