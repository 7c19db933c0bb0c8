import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from benchmarks.plan_searches import simulate
from noisect.errors import InputError
from noisect.running.estimate import estimate
from noisect.running.scenario import Scenario


def test_the_floor_of_a_flake_follows_the_z_channel():
    capacity = math.log2(1 + 0.3 * 0.7 ** (0.7 / 0.3))
    floor, bits = Scenario("bisect", 1024, 0, 0.3, confidence=1 - 1e-9).floor()
    assert (floor, bits) == pytest.approx((10 / capacity, capacity), rel=1e-5)


def test_the_floor_of_a_large_fleet_follows_two_gaussians():
    # Means d deviations apart, with the variance known, give D* = d^2 / 8; d is small here.
    _, bits = Scenario("odd", 10**6, 1, math.exp(0.2), noise=2).floor()
    assert bits * math.log(2) == pytest.approx(0.1**2 / 8, rel=0.01)


def test_a_huge_fleet_is_not_searched_without_reading_half_its_arms():
    plan = estimate(Scenario("odd", 10**6, 1, 1.3, noise=0.1))
    assert plan.typical.tests >= 500_000
    assert plan.none.tests >= 10**6


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("bisect", 100, 0, 0.5, switch_cost=10, jobs=2),
        Scenario("which", 100, 0, 0.5),
        Scenario("odd", 30, 1, 1.4, noise=0.1),
    ],
)
def test_the_typical_cost_is_that_of_real_searches(scenario):
    real = [simulate(scenario, seed) for seed in range(9_000_000, 9_000_030)]
    # These order statistics of 30 hold the median 99.5% of the time.
    low, high = np.sort(real, axis=0)[[7, 22]]
    typical = estimate(scenario).typical
    assert 0.75 * low[0] <= typical.tests <= 1.25 * high[0]
    assert 0.75 * low[1] <= typical.time <= 1.25 * high[1]


@given(
    st.sampled_from(["bisect", "which", "odd"]),
    st.integers(2, 10**6),
    st.lists(st.floats(0, 1), min_size=2, max_size=2).map(sorted),
    st.floats(0, 1e6),
    st.integers(1, 1024),
    st.floats(0.5, 0.999999),
)
def test_every_plan_is_finite_and_in_order(kind, size, rates, switch_cost, jobs, confidence):
    try:
        scenario = Scenario(kind, size, *rates, None, switch_cost, jobs, confidence)
    except InputError:
        assume(False)
    plan = estimate(scenario)
    assert 1 <= plan.floor <= plan.typical.tests <= plan.slow.tests
    assert 1 <= plan.typical.time <= plan.slow.time < math.inf
    assert 1 <= plan.none.time < math.inf
