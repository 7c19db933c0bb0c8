"""The choice of trials for a run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.stats import binom

from benchmarks.batches import Runner, search
from noisect.stats.repeats import Batch, Costs, Flakes, TrialRate
from tests.error_rates import assert_seldom


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(0, 0.5), st.floats(0.001, 0.999), st.integers(1, 5000))
def test_the_chance_that_a_run_fails_is_the_binomial_tail(low, high, trials):
    failing = Flakes.independent(low, high).failing(trials)[:, :, 0]
    tails = binom.sf(np.arange(len(failing))[:, None], trials, [low, high])
    assert failing == pytest.approx(tails, abs=1e-9)


def test_a_rate_from_exit_codes_is_the_likeliest_one():
    batches = [Batch(None, 100)] * 3 + [Batch(0, 100)] * 5 + [Batch(2, 40), Batch(None, 10)]

    def loss(p):
        each = (binom.logsf(0, n, p) if k is None else binom.logpmf(k, n, p) for k, n in batches)
        return -sum(each)

    best = minimize_scalar(loss, bounds=(1e-4, 0.5), options={"xatol": 1e-9}).x
    assert TrialRate.of(batches) == (pytest.approx(best, rel=1e-4), None, 850)
    assert TrialRate.of([Batch(2, 40), Batch(0, 60)]) == (0.02, 2, 100)


def test_a_first_build_does_not_count_as_the_start():
    runs = [(4, 9.0), *((trials, 0.3 + 0.01 * trials) for trials in (32, 256, 100, 16, 64))]
    assert Costs.fitted(runs)[:2] == pytest.approx((0.3, 0.01), rel=0.05)


@pytest.mark.parametrize(
    "runner",
    [
        Runner((0, 0.01)),
        Runner((0.05, 0.3), kind="counts"),
        Runner((0, 0.02), kind="exits"),
        Runner((0, 0.1), prone=(1, 0.5)),
    ],
    ids=str,
)
def test_verdicts_are_wrong_no_more_often_than_claimed(runner):
    assert_seldom(lambda seed: search(runner, seed, size=32).wrong, caught=0.15)


def test_an_old_flake_is_not_blamed_on_a_version():
    assert_seldom(lambda seed: search(Runner((0.05, 0.05)), seed, size=32).wrong, caught=0.3)


def test_repeats_are_given_up_where_the_process_decides():
    by_hash_seed = Runner((1, 1), prone=(0, 0.3))
    assert_seldom(lambda seed: search(by_hash_seed, seed, size=32).design.trials > 10, caught=0.3)
