import numpy as np
import pytest
from scipy import stats

from noisect.stats.rates import log_jeffreys, normal_below


@pytest.mark.parametrize(("failures", "passes"), [(0, 7), (5, 0), (3, 9), (400, 700)])
def test_likelihoods_are_scipys_for_one_order_of_the_answers(failures, passes):
    counts, tests = np.array([failures, passes]), failures + passes
    orders = stats.binom.logpmf(failures, tests, 0.5) + tests * np.log(2)
    jeffreys = stats.betabinom.logpmf(failures, tests, 0.5, 0.5) - orders
    assert log_jeffreys(counts[None])[0] == pytest.approx(jeffreys)


def test_the_quick_normal_law_is_within_a_hundredth():
    scores = np.linspace(-6, 6, 999)
    assert normal_below(scores) == pytest.approx(stats.norm.cdf(scores), abs=0.01)
