"""What an inquiry among versions has concluded, in numbers and in words."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.change.metric_rule import MetricRule
from noisect.searches.change.outcome_rule import OutcomeRule
from noisect.searches.change.symptom import describe
from noisect.searches.sets.inquiry import Inquiry
from noisect.stats.rates import Counts, Ints
from noisect.stats.steps import StepSize

VersionInquiry = Inquiry[OutcomeRule | MetricRule]

IS_PART = "This is only part of the difference between the ends."
IS_WHOLE = "It accounts for the whole difference between the ends."


@dataclass(frozen=True)
class Conclusion:
    confidence: float
    candidates: Ints
    reason: str  # a sentence, except while undecided
    before: Counts
    after: Counts
    rose: bool | None = None  # None unless a change was found
    step: StepSize | None = None
    is_part: bool = False  # of the difference between the ends
    symptom: list[str] = field(default_factory=list)
    other_failures: list[str] = field(default_factory=list)


def conclude(inquiry: VersionInquiry) -> Conclusion:
    if isinstance(rule := inquiry.rule, MetricRule):
        return _conclude(inquiry)
    others = rule.ledger.other_ways(rule.ledger.given).most_common()
    symptom, other_failures = describe(rule.ledger.symptom.ways), describe(w for w, _ in others)
    return replace(_conclude(inquiry), symptom=symptom, other_failures=other_failures)


def after_comparing(verdicts: Iterable[Verdict]) -> tuple[Verdict, str]:
    """A strict verdict and its grounds, from those on each side of the culprit beside its end."""
    sides = set(verdicts)
    if Verdict.FOUND in sides:
        return Verdict.AMBIGUOUS, IS_PART
    if Verdict.AMBIGUOUS in sides:
        return Verdict.AMBIGUOUS, "Whether that is the whole difference can't be tested."
    return Verdict.FOUND, IS_WHOLE


def _conclude(inquiry: VersionInquiry) -> Conclusion:
    if inquiry.verdict == Verdict.FOUND:
        return _found(inquiry.rule)
    if inquiry.verdict == Verdict.NONE:
        return _cleared(inquiry.rule)
    suspects = inquiry.known.belief.suspects
    before, after = inquiry.rule.split(suspects.leader)
    if inquiry.verdict == Verdict.AMBIGUOUS:
        reason = "Too few versions can be tested to compare any. Check why the test skips."
        return Conclusion(1.0, np.arange(suspects.edges[-1]), reason, before, after)
    likely = suspects.credible(inquiry.rule.confidence)
    return Conclusion(suspects.leading_chance, likely, "", before, after)


def _found(rule: OutcomeRule | MetricRule) -> Conclusion:
    assert rule.named is not None
    candidates = rule.known.scope.brought_by(rule.named.pairs)
    before, after = rule.split(rule.named.candidate)
    if isinstance(rule, MetricRule):
        rose, step = rule.rose, rule.step_size()
        change, is_part = f"The reading {'rises' if rose else 'falls'}", step.whole is not None
        if any(step.spikes):
            change = f"Some of the readings {'rise' if rose else 'fall'}"
    else:
        parent, version = map(rule.ledger.counts, rule.named.pairs[0])
        rose, step = version.rate >= parent.rate, None
        change, is_part = f"The test fails {'more' if rose else 'less'} often", rule.is_part
    place = "one of these on, and those that would tell them apart can't be tested"
    reason = f"{change} from {'this version on' if len(candidates) == 1 else place}."
    return Conclusion(1 - rule.named.risk, candidates, reason, before, after, rose, step, is_part)


def _cleared(rule: OutcomeRule | MetricRule) -> Conclusion:
    if isinstance(rule, MetricRule):
        reason = f"This rules out a change of {100 * rule.min_effect:g}% in the typical reading."
    elif rule.never_passed:
        reason = "The test failed every time, at both ends, so check that it can pass."
    else:
        reason = f"This rules out {rule.ruled_out}."
    if len(hidden := rule.known.scope.beyond_ends()):
        reason = (
            "The versions that can be tested are alike. If there is a culprit, it is one of "
            "these, which can't be checked."
        )
    return Conclusion(1 - rule.clearing_risk(), hidden, reason, *rule.at_ends())
