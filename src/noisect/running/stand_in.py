"""A small problem that stands in for a large one, and how its cost scales back up.

Naming one of N candidates with error a takes about log(N / a) / C tests, where C is the capacity
of a test. So a test of capacity C' stands for C' / C real ones. What a search spends beyond that
law is not modelled here: the stand-in's own search shows it.
"""

import math
from dataclasses import dataclass, replace

from noisect.running.rehearsal import Rehearsal
from noisect.running.scenario import Scenario
from noisect.stats.clearing import LEAST_RISE

# These limits keep one rehearsal short enough that a plan can afford many.
_MOST_CANDIDATES, _MOST_JOBS, _MOST_SWITCH_COST, _MOST_CONFIDENCE = 1024, 64, 30, 0.99
_MOST_JOBS_AT_ENDS = 512  # Jobs come cheap while a search only repeats its two ends.
# Levels are moved this many deviations apart. Any further, and one test would say so much that
# the cost would no longer follow the capacity.
_APART = 1.1
# With no culprit, a rate nearer than this to 0 or 1 is moved here, where failures come sooner.
_COMMON_RATE = 0.2
# A fleet keeps as many arms as would take this many tests at one bit each, within these bounds.
_FLEET_TESTS, _ARMS_TO_FIND = 300, (16, 128)
# Clearing reads every arm to the end, and costs about the same for each.
_ARMS_TO_CLEAR = (6, 48)
# A root's ends are moved this many deviations apart, and its steps widened to this many.
_ROOT_ENDS_APART, _ROOT_STEP = 2.0, 0.25
_ROOT_ENDS_APART_TO_CLEAR = 0.5  # Only the ends are read then, which takes few tests.


@dataclass(frozen=True)
class Miniature:
    """`small` is the scenario to rehearse in place of `real`.

    Attributes:
        worth: The real tests that one of its tests stands for, as each says less.
        length: The real search's need of information, over its own.
        breadth: The real arms that one of its arms stands for.
        crowding: The real jobs, in its own terms, over those that it can afford.
        unpaid_switch: The part of a switch's cost, in its own tests, that it leaves out.
    """

    real: Scenario
    small: Scenario
    worth: float
    length: float
    breadth: float
    crowding: float
    unpaid_switch: float

    def scaled_up(self, run: Rehearsal) -> tuple[float, float]:
        """The tests and the time of the real search that a rehearsal stands for."""
        # Each reading of the odd arm is set against one of another. The rest are the scan.
        scan = max(run.tests - 2 * run.with_culprit, 0)
        tests = (run.tests + (self.breadth - 1) * scan) * self.worth * self.length
        # A round of j tests cuts the candidates j + 1 ways at most. So once jobs outnumber the
        # tests that are needed, more of them cut the rounds only as 1 / log(j + 1).
        jobs = self.small.jobs
        tests *= self.crowding * math.log1p(jobs) / math.log1p(jobs * self.crowding)
        time = run.time + math.ceil(run.switches / jobs) * self.unpaid_switch
        time *= tests / run.tests * jobs / _busy_jobs(self.real)
        return tests, max(time, 1 + self.real.switch_cost)


def stand_in(real: Scenario, *, culprit: bool) -> Miniature:
    """The stand-in for a search that has a culprit to find, or for one that has none."""
    small = replace(real, confidence=min(real.confidence, _MOST_CONFIDENCE))
    if real.kind == "root":
        small, worth = _coarser(small, culprit)
    else:
        small, worth = _clearer(small) if culprit else _clearer_of_none(small)
        small = replace(small, candidates=min(real.candidates, _most_candidates(small, culprit)))
    breadth = real.candidates / small.candidates if real.kind == "odd" else 1
    length = _nats(real, culprit) / _nats(small, culprit)

    # Fewer tests need fewer jobs, if the rounds are to stay as many.
    wanted = math.ceil(_busy_jobs(real) / (worth * breadth))
    little_to_choose = not (culprit or real.noise or real.switch_cost)
    jobs = min(wanted, _MOST_JOBS_AT_ENDS if little_to_choose else _MOST_JOBS)
    # Jobs share the tests of one commit, but an arm is read by one job alone.
    test_time = worth if real.kind == "odd" else worth * wanted / real.jobs
    switch_cost = real.switch_cost / test_time
    paid = min(switch_cost, _MOST_SWITCH_COST)
    small = replace(small, jobs=jobs, switch_cost=paid)
    return Miniature(real, small, worth, length, breadth, wanted / jobs, switch_cost - paid)


def _busy_jobs(scenario: Scenario) -> int:
    return min(scenario.jobs, scenario.candidates) if scenario.kind == "odd" else scenario.jobs


def _nats(scenario: Scenario, culprit: bool) -> float:
    """log(N / a) to pick one of N. A fleet's size and a root's steps are scaled on their own."""
    picks = culprit and scenario.kind in ("bisect", "which")
    return math.log((scenario.candidates if picks else 2) / (1 - scenario.confidence))


def _most_candidates(scenario: Scenario, culprit: bool) -> int:
    if scenario.kind != "odd":
        return _MOST_CANDIDATES
    level = scenario.after if culprit else scenario.least_change
    affordable = round(_FLEET_TESTS * scenario.capacity(scenario.before, level))
    fewest, most = _ARMS_TO_FIND if culprit else _ARMS_TO_CLEAR
    return min(max(affordable, fewest), most)


def _clearer(real: Scenario) -> tuple[Scenario, float]:
    """The scenario with a culprit that is easy to see, and what one of its tests is worth."""
    if real.noise:
        # The search would call a slight step `none`, however quiet the readings.
        small = replace(real, after=max(real.after, real.least_change))
        quiet = math.log(small.after / small.before) / _APART
        as_hard = real.noise * math.log(small.after / small.before, real.after / real.before)
        small = replace(small, noise=min(as_hard, quiet))
    elif real.kind == "odd":  # Its tolerance is in points of the rate, so the rates must stay.
        small = real
    else:
        small = _rates_apart(real, _APART)
    return small, small.capacity(small.before, small.after) / real.capacity(real.before, real.after)


def _clearer_of_none(real: Scenario) -> tuple[Scenario, float]:
    """The same for a search with no culprit, whose work is to rule out the least change."""
    small = real
    if real.noise:
        quiet = math.log(real.least_change / real.before) / _APART
        small = replace(real, noise=min(real.noise, quiet))
    # Very near 0 or 1, the least change is in points and not in odds, and does not scale.
    elif real.kind != "odd" and LEAST_RISE / 2 <= real.before <= 1 - 2 * LEAST_RISE:
        rate = min(max(real.before, _COMMON_RATE), 1 - _COMMON_RATE)
        small = replace(real, before=rate, after=1)
    if small is real:
        return real, 1
    ours, theirs = (each.capacity(each.before, each.least_change) for each in (small, real))
    return small, ours / theirs


def _coarser(real: Scenario, culprit: bool) -> tuple[Scenario, float]:
    """By the Cramer-Rao bound, an interval across which the level moves by d deviations takes a
    number of tests that is proportional to 1 / d^2.
    """
    apart = _ROOT_ENDS_APART if culprit else _ROOT_ENDS_APART_TO_CLEAR
    if real.noise:
        quiet = math.log(real.after / real.before) / apart
        small = replace(real, noise=min(real.noise, quiet))
    else:
        small = _rates_apart(real, apart)
    steepening = _ends_apart(small) / _ends_apart(real)
    if not culprit:
        return small, steepening**2
    steps = min(real.candidates, math.ceil(_ends_apart(small) / _ROOT_STEP))
    return replace(small, candidates=steps), (steepening * real.candidates / steps) ** 2


def _ends_apart(scenario: Scenario) -> float:
    """In deviations of a test at the root."""
    if scenario.noise:
        return math.log(scenario.after / scenario.before) / scenario.noise
    target = (scenario.before + scenario.after) / 2
    return (scenario.after - scenario.before) / math.sqrt(target * (1 - target))


def _rates_apart(real: Scenario, apart: float) -> Scenario:
    """On the scale 2 asin(sqrt(rate)), from 0 to pi, a test has a deviation of 1 at every rate.

    The scale is stretched from its nearer end, so that a rate of 0 or 1 stays so, until the
    rates lie about its middle.
    """
    low, high = (2 * math.asin(math.sqrt(rate)) for rate in (real.before, real.after))
    stretch = apart / (high - low)
    if stretch <= 1:
        return real
    centre, middle = (low + high) / 2, math.pi / 2
    from_end = min(stretch * min(centre, math.pi - centre), middle)
    centre = from_end if centre < middle else math.pi - from_end
    before, after = ((1 - math.cos(centre + side * apart / 2)) / 2 for side in (-1, 1))
    return replace(real, before=before, after=after)
