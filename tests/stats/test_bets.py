import math
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from noisect.stats import bets

values = st.floats(-5, 5)


@given(st.floats(-1e3, 1e3), st.floats(0.01, 0.99))
def test_a_bet_on_any_coin_is_fair_at_any_odds(log_odds, chance):
    factors = [math.exp(bets.coin_gain(log_odds, heads, chance)) for heads in (True, False)]
    assert np.dot(factors, [chance, 1 - chance]) == pytest.approx(1)


@pytest.mark.parametrize("right", [0.6, 0.75, 0.9])
def test_at_the_true_odds_it_gains_what_the_answer_tells_of_the_coin(right):
    won, lost = (bets.coin_gain(math.log(right / (1 - right)), heads) for heads in (True, False))
    information = math.log(2) - stats.bernoulli(right).entropy()
    assert 0.99 * information < right * won + (1 - right) * lost <= information


def shortfall_factor(noise, real, step, level=0.0, spread=1.0):
    """The mean factor over the coin, when heads really reads `real` higher."""
    gains = [
        bets.shortfall_gain([value + real * heads for value in noise], heads, step, level, spread)
        for heads in (True, False)
    ]
    return np.exp(gains).mean()


@given(st.lists(values, min_size=1, max_size=4), values, values, st.floats(0.1, 3), st.floats(1, 4))
def test_a_real_step_is_not_ruled_out_whatever_the_model(noise, step, level, spread, larger):
    assert shortfall_factor(noise, step, step, level, spread) == pytest.approx(1)
    assert shortfall_factor(noise, larger * step, step, level, spread) <= 1 + 1e-9


@pytest.mark.parametrize("step", [1, -1])
def test_a_step_that_is_not_there_is_bet_against(step):
    # Both sides miss the middle by half a step, which is log odds of 1/2 for the right side.
    assert shortfall_factor([0], 0, step) == pytest.approx(1 + 0.98 * math.tanh(1 / 4))


@given(st.lists(values, min_size=2, max_size=5), values, st.floats(0.1, 3))
def test_a_bet_is_fair_over_every_order_of_a_round(readings, shift, size):
    orders = np.array(list(permutations(readings)))
    gains = bets.order_gains(orders[:, 0] + shift, shift, orders[:, 1:], 1.0, size)
    assert np.exp(gains).mean(axis=0) == pytest.approx(1)
    assert np.exp(bets.pooled(gains)).mean() == pytest.approx(1)


def test_it_is_the_likelihood_ratio_for_a_normal_shift():
    readings, spread, size = np.array([1.4, 0.2, -0.6]), 2.0, 1.5
    ratios = stats.norm.pdf(readings, size / 3 * spread, spread) / stats.norm.pdf(
        readings, 0, spread
    )
    timid = bets.order_gains(readings[:1], 0.0, readings[None, 1:], spread, size)[0, 0]
    assert math.exp(timid) == pytest.approx(ratios[0] / ratios.mean())


@pytest.mark.parametrize(("rate", "shift"), [(0, 0.025), (0.3, 0.1), (0.95, -0.9), (0.5, -0.2)])
def test_a_bet_on_a_rate_is_fair_at_the_shift_and_wins_beyond_it(rate, shift):
    rounds = np.array(list(product([0.0, 1.0], repeat=3)))
    factors = np.exp(bets.rate_gains(rounds[:, 0], shift, rounds[:, 1:]))

    def mean_factor(own):
        return stats.bernoulli.pmf(rounds, [own, rate, rate]).prod(axis=1) @ factors

    assert mean_factor(rate + shift) == pytest.approx(1)
    assert (mean_factor(rate + shift + 0.1) > 1).all()


@pytest.mark.parametrize("share", [1, 0.5])
def test_wealth_reaches_its_goal_about_as_often_as_villes_bound_and_no_more(share):
    coins = np.array(list(product([0, 1], repeat=14)))
    gains = np.array([bets.coin_gain(3, False), bets.coin_gain(3, True)])
    peaks = gains[coins].cumsum(axis=1).max(axis=1)
    reached = bets.risk(peaks, share) <= 0.05
    assert (reached == (peaks >= bets.wealth_needed(0.05 * share))).all()
    assert 0.05 * share / 2 < reached.mean() <= 0.05 * share
