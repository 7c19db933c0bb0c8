import numpy as np
import pytest
from scipy import optimize, special, stats

from noisect.stats import shares
from noisect.stats.stopping import always_failing, clearing, naming_risk, passes_to_clear


def counts(failures, tests):
    return np.array([failures, tests - failures])


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
def test_passes_clear_once_the_least_rise_would_seldom_give_them(confidence):
    passes, allowed = passes_to_clear(confidence), 1 - confidence
    assert 0.995**passes <= allowed / 2 < 0.995 ** (passes - 1)
    risks = [clearing(counts(0, 500), counts(0, n), 2).risk for n in (passes, passes - 1)]
    assert risks[0] <= allowed < risks[1]


@pytest.mark.parametrize(("first", "last"), [((30, 100), (28, 90)), ((200, 400), (150, 290))])
def test_clearing_weighs_the_best_doubling_against_one_rate(first, last):
    def log_likelihood(low, high):
        return stats.binom.logpmf(*first, low) + stats.binom.logpmf(*last, high)

    best = optimize.minimize_scalar(
        lambda odds: -log_likelihood(*special.expit([odds, odds + np.log(2)])), (-2, 0)
    )
    shared = (first[0] + last[0]) / (first[1] + last[1])
    ratio = np.exp(-best.fun - log_likelihood(shared, shared))
    assert clearing(counts(*first), counts(*last), 2).risk == pytest.approx(2 * ratio, rel=0.01)


def test_failures_alone_rule_out_the_documented_rates_within_the_share_of_clearing():
    def risk(first, last):
        return always_failing(counts(first, first), counts(last, last)).risk

    assert risk(26, 10) <= 0.05 < min(risk(25, 10), risk(26, 9))
    assert risk(26, 99) >= stats.binom.pmf(26, 26, 0.86) / shares.EVEN.clearing
    assert risk(99, 10) >= stats.binom.pmf(10, 10, 0.69) / shares.EVEN.clearing


@pytest.mark.parametrize("min_effect", [1.5, 2, 10, 100])
def test_a_change_that_could_be_cleared_leaves_clearing_its_share(min_effect):
    least = special.expit(special.logit(0.1) + np.log(min_effect))
    share = 0.01 / naming_risk(0.99, 0.1, least, min_effect)
    assert share + shares.EVEN.clearing <= 1


def test_a_clear_change_takes_the_share_that_clearing_cannot_use():
    """A rise from 0 is clear from 0.75 points on. It is cleared if it passes throughout."""
    share = 0.01 / naming_risk(0.99, 1e-6, 0.0076, 2)
    assert share == pytest.approx(shares.NAMING_CLEAR)
    assert share + stats.binom.pmf(0, passes_to_clear(0.95), 0.0075) / 0.05 <= 1
