import math
import random
from itertools import count

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import noisect
from benchmarks.flaky import Flake, search
from benchmarks.items import Pollution
from noisect.channels import Discrete
from noisect.errors import InputError
from noisect.running import estimate as estimating
from noisect.running.estimate import estimate
from noisect.running.rehearsal import rehearse
from noisect.running.scenario import Scenario
from noisect.running.stand_in import stand_in


@pytest.fixture(autouse=True, scope="module")
def no_time_limit():
    """So that no test depends on the machine's speed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(estimating, "process_time", lambda: 0)
        yield


def test_the_floor_of_a_flake_follows_the_z_channel():
    capacity = math.log2(1 + 0.3 * 0.7 ** (0.7 / 0.3))
    floor, bits = Scenario("bisect", 1024, 0, 0.3, confidence=1 - 1e-9).floor()
    assert (floor, bits) == pytest.approx((10 / capacity, capacity), rel=1e-5)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.05, 0.3), (0.5, 0.501), (0.999, 1)])
def test_the_capacity_is_that_of_a_numerical_search(low, high):
    expected = Discrete([1 - low, low], [1 - high, high]).capacity
    assert Scenario("which", 2, low, high).capacity(low, high) == pytest.approx(expected, rel=1e-4)


def test_the_floor_of_a_large_fleet_follows_two_gaussians():
    # Means d deviations apart, with the variance known, give D* = d^2 / 8; d is small here.
    _, bits = Scenario("odd", 10**6, 1, math.exp(0.2), noise=2).floor()
    assert bits * math.log(2) == pytest.approx(0.1**2 / 8, rel=0.01)


def test_a_huge_fleet_is_not_searched_without_reading_half_its_arms():
    plan = estimate(Scenario("odd", 10**6, 1, 1.3, noise=0.1))
    assert plan.typical.tests >= 500_000
    assert plan.none.tests >= 10**6


def rare_flake(seed):
    return search(Flake(0, 0.04, 100), seed).tests


def many_items(seed):
    return noisect.find_item(Pollution(0, 0.6, 5000).plant(seed)[1], range(5000), seed=seed).tests


def slow_arm(seed):
    rng = random.Random(seed)
    return noisect.find_odd(
        lambda arm: rng.lognormvariate(math.log(1.4) * (arm == 7), 0.1), range(400), seed=seed
    ).tests


def slow_commit(seed):
    rng = random.Random(seed)
    culprit = rng.randint(1, 50)
    return noisect.find_change(
        lambda version: rng.lognormvariate(math.log(1.2) * (version >= culprit), 0.2),
        range(51),
        metric=True,
        seed=seed,
    ).tests


def crossing(seed):
    rng = random.Random(seed)
    root = rng.uniform(0.25, 0.75)
    return noisect.find_root(
        lambda x: math.log(1.2) * (x - root) + rng.gauss(0, 0.01), 0, 1, precision=0.01, seed=seed
    ).tests


@pytest.mark.parametrize(
    ("scenario", "real"),
    [
        (Scenario("bisect", 100, 0, 0.04), rare_flake),
        (Scenario("which", 5000, 0, 0.6), many_items),
        (Scenario("odd", 400, 1, 1.4, noise=0.1), slow_arm),
        (Scenario("bisect", 50, 1, 1.2, noise=0.2), slow_commit),
        (Scenario("root", 100, 1, 1.2, noise=0.01), crossing),
    ],
)
def test_the_typical_cost_is_that_of_real_searches(scenario, real):
    # These order statistics of 20 hold the median 99.7% of the time, and a plan aims at 25%.
    low, high = np.sort([real(seed) for seed in range(1000, 1020)])[[3, 16]]
    assert 0.75 * low <= estimate(scenario).typical.tests <= 1.25 * high


def test_a_plan_repeats():
    scenario = Scenario("bisect", 100, 0.05, 0.5, switch_cost=3, jobs=2)
    assert estimate(scenario) == estimate(scenario)


def test_a_plan_follows_a_change_in_the_stop_rule(monkeypatch):
    monkeypatch.setattr(noisect.ChangeSearch, "done", property(lambda self: self.tests >= 9))
    plan = estimate(Scenario("bisect", 100, 0, 1))
    assert plan.typical.tests == plan.none.tests == 9


def test_a_rehearsal_pays_for_each_switch_and_shares_tests_among_jobs():
    alone = rehearse(Scenario("bisect", 100, 0, 0.5, switch_cost=7), seed=0)
    assert alone.time == alone.tests + 7 * alone.switches > alone.tests
    together = rehearse(Scenario("which", 100, 0, 0.5, jobs=4), seed=0)
    assert together.time == math.ceil(together.tests / 4)


def test_a_plan_says_when_a_rehearsal_was_cut_short(monkeypatch):
    scenario = Scenario("which", 100, 0, 1)
    assert not estimate(scenario).cut_short
    monkeypatch.setitem(estimating._TESTS, "which", (3, 3))
    assert estimate(scenario).cut_short


def test_a_plan_ends_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(estimating, "process_time", count(step=0.1).__next__)
    assert estimate(Scenario("which", 100, 0, 0.1)).cut_short


@st.composite
def scenarios(draw):
    kind = draw(st.sampled_from(["bisect", "which", "odd", "root"]))
    levels = [*sorted(draw(st.tuples(st.floats(0, 1), st.floats(0, 1)))), None]
    if kind != "which" and draw(st.booleans()):
        levels = [1, 1 + draw(st.floats(0.001, 100)), draw(st.floats(0.001, 100))]
    switch_cost = draw(st.floats(0, 1e6)) if kind in ("bisect", "odd") else 0
    size, jobs = draw(st.integers(2, 10**6)), draw(st.integers(1, 1024))
    try:
        return Scenario(kind, size, *levels, switch_cost, jobs, draw(st.floats(0.5, 0.999999)))
    except InputError:
        return assume(False)


@settings(max_examples=1000)
@given(scenarios(), st.booleans())
def test_every_scenario_has_a_stand_in_that_is_no_harder(scenario, culprit):
    model = stand_in(scenario, culprit=culprit)
    assert 0.999 <= min(model.worth, model.length, model.breadth, model.crowding) < math.inf
    assert model.small.jobs <= scenario.jobs


@settings(max_examples=6, phases=[Phase.generate])  # Each plan takes a second: no shrinking.
@given(scenarios())
def test_every_plan_is_finite_and_in_order(scenario):
    plan = estimate(scenario)
    assert 1 <= plan.floor <= plan.typical.tests <= plan.slow.tests
    assert 1 <= plan.typical.time <= plan.slow.time < math.inf
    assert 1 <= plan.none.time < math.inf
