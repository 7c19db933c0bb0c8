import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import roots
from noisect import InputError, RootSearch
from noisect.running.loop import run
from tests.error_rates import assert_seldom


def find(probe, lo=0, hi=1, target=0.0, seed=0, **settings):
    return run(RootSearch(lo, hi, target, seed=seed, **settings), probe)


def line(root, seed=0, slope=10):
    rng = random.Random(seed)
    return lambda x: slope * (x - root) + rng.gauss(0, 1)


@pytest.mark.parametrize("curve", ["step, flips 0.3", "40d^3", "10d + exponential", "kink"])
def test_the_interval_holds_the_root(curve):
    assert_seldom(lambda seed: not roots.ours(curve, seed, budget=400)[1])


def test_the_error_is_near_the_cramer_rao_bound():
    errors = np.array([roots.ours("10d", seed, budget=1000)[0] for seed in range(40)])
    # An RMSE from n runs has a relative standard error of 1 / sqrt(2n).
    assert np.sqrt(np.mean(errors**2)) <= 1.3 * (1 + 3 / math.sqrt(80)) / math.sqrt(100 * 1000)


@given(st.floats(0.001, 0.999), st.sampled_from([-1, 1]), st.booleans())
def test_with_no_noise_it_reaches_a_billionth_in_a_hundred_tests(root, sign, numbers):
    if numbers:
        result = find(lambda x: sign * math.expm1(x - root))
    else:
        result = find(lambda x: sign * (x - root) > 0, target=0.5)
    assert result.interval[0] <= root <= result.interval[1]
    assert abs(result.culprit - root) <= 1e-9
    assert (result.rising, result.tests <= 100) == (sign > 0, True)


def test_units_and_direction_change_nothing():
    plain, scaled = line(0.3), line(0.3)
    one = find(plain, budget=300)
    other = find(lambda x: 7 - 1e6 * scaled((x - 100) / 400), 100, 500, 7, budget=300)
    assert other.culprit == pytest.approx(100 + 400 * one.culprit)


@pytest.mark.parametrize(("root", "slope", "side"), [(1.4, 10, "above"), (-0.3, -10, "below")])
def test_a_root_outside_is_none_with_its_side(root, slope, side):
    result = find(line(root, slope=slope))
    assert (result.verdict, result.side, result.culprit) == ("none", side, None)


def test_a_root_at_the_very_end_is_seldom_none():
    def is_none(seed):
        result = find(line(0.9999, seed), seed=seed, budget=300)
        assert result.culprit != 1
        return result.verdict == "none"

    assert_seldom(is_none)


@given(st.integers(1, 1000), st.sampled_from([0, 0.5]))
def test_an_integer_is_the_first_past_the_target(first, offset):
    result = find(lambda n: n, 0, 1000, first - 1 + offset, integer=True)
    assert (result.culprit, result.interval) == (first, (first, first))


def test_a_log_scale_with_a_precision():
    probe = line(math.log(300), slope=2)
    result = find(lambda x: probe(math.log(x)), 1, 1e6, scale="log", precision=0.5)
    assert result.interval[0] <= 300 <= result.interval[1] <= 1.5 * result.interval[0]


def test_a_quantile_is_not_the_mean():
    rng = random.Random(0)
    result = find(lambda x: x * rng.expovariate(1), 0.1, 3, 1, quantile=0.9, budget=3000)
    assert result.interval[0] <= 1 / math.log(10) <= result.interval[1] < 1


def test_skips_are_stepped_around_and_only_skips_end_it():
    probe = line(0.6)
    result = find(lambda x: math.nan if x < 0.1 or 0.3 < x < 0.4 else probe(x))
    assert result.interval[0] <= 0.6 <= result.interval[1]
    assert result.verdict == "found"
    nothing = find(lambda x: None)
    assert (nothing.verdict, nothing.tests) == ("ambiguous", 30)


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        ((1, 0), {}, "lower first"),
        ((0, 1), {"scale": "log"}, "above 0"),
        ((0, 1.5), {"integer": True}, "whole"),
        ((0, 1), {"quantile": 99}, "such as 0.99"),
        ((0, 1), {"precision": 0}, "above 0"),
    ],
)
def test_bad_input_is_named(arguments, settings, cause):
    with pytest.raises(InputError, match=cause):
        RootSearch(*arguments, **settings)
