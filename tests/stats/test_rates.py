import numpy as np
import pytest
from scipy import stats

from noisect.stats.rates import log_average, log_best, log_jeffreys, normal_below


@pytest.mark.parametrize(("failures", "passes"), [(0, 7), (5, 0), (3, 9), (400, 700)])
def test_likelihoods_are_scipys_for_one_order_of_the_answers(failures, passes):
    counts, tests = np.array([failures, passes]), failures + passes
    orders = stats.binom.logpmf(failures, tests, 0.5) + tests * np.log(2)
    jeffreys = stats.betabinom.logpmf(failures, tests, 0.5, 0.5) - orders
    assert log_jeffreys(counts[None])[0] == pytest.approx(jeffreys)
    best = stats.binom.logpmf(failures, tests, failures / tests) - orders
    assert log_best(counts) == pytest.approx(best, abs=1e-9)


def test_the_averaged_likelihood_is_a_distribution():
    """The strict rule's proof needs no more of it."""
    likelihoods = np.exp([log_average(np.array([k, 6 - k]), 0.25, 0.15) for k in range(7)])
    assert likelihoods @ [1, 6, 15, 20, 15, 6, 1] == pytest.approx(1)


def test_the_quick_normal_law_is_within_a_hundredth():
    scores = np.linspace(-6, 6, 999)
    assert normal_below(scores) == pytest.approx(stats.norm.cdf(scores), abs=0.01)
