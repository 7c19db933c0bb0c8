import numpy as np
import pytest
from scipy import stats

from noisect.channels import Discrete
from noisect.searches.sets.information import Information
from noisect.stats.predictive import forecast_failures

HOLDS_FIRST = np.array([[True, False]])


def known_rates(mass, most_repeats=1):
    """Two culprits, with rates of 0.6 and 0.1 that are learned beyond doubt."""
    means = np.array([0.6, 0.6, 0.1, 0.1, 0.5])
    forecast = forecast_failures(means, np.full(5, 10**6), most_repeats)
    return Information(np.array([mass, 1 - mass, 0]), forecast)


def phi(mass, repeats):
    without, within = (stats.binom.pmf(range(repeats + 1), repeats, p) for p in (0.1, 0.6))
    return Discrete(without, within).phi(mass) * np.log(2)


@pytest.mark.parametrize("mass", [0.1, 0.5, 0.8])
def test_with_known_rates_it_is_phi(mass):
    gains, _ = known_rates(mass, 9).about(HOLDS_FIRST)
    assert gains[0, 0] == pytest.approx(phi(mass, 1))
    # Repeats are forecast from a grid of rates, and their outcomes are binned.
    assert gains[0, 1:] == pytest.approx([phi(mass, 3), phi(mass, 9)], rel=0.1)


def test_open_questions_leave_what_the_chain_rule_says():
    rng, gains = np.random.default_rng(0), []
    for _ in range(200):
        information = known_rates(0.4)
        information.allow_for(HOLDS_FIRST, [4], rng)
        gains.append(information.about(HOLDS_FIRST)[0][0, 0])
    expected = phi(0.4, 5) - phi(0.4, 4)
    assert np.mean(gains) == pytest.approx(expected, abs=4 * stats.sem(gains))
