from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from noisect import channels
from noisect.searches.sets.rate_bettor import RateBettor, sluggish_toss
from noisect.stats.clearing import CHORDS, clearing_factors, passes_to_clear, raised

rates = st.floats(1e-5, 1 - 1e-5)
effects = st.sampled_from([1.1, 2, 10, 1000])


def mean_factors(factors, chance, tails, heads):
    answers = [
        [(1 - chance) * tails, (1 - chance) * (1 - tails)],
        [chance * heads, chance * (1 - heads)],
    ]
    return np.tensordot(answers, factors, axes=2)


def fair_regions(tails, heads, min_effect):
    """Those whose bets are fair at these rates, whatever rate and coin they were made for."""
    bettors = product([1e-4, 0.01, 0.1, 0.3, 0.5, 0.8, 0.999], [0, 0.5, 1])
    means = [mean_factors(clearing_factors(r, q, min_effect), q, tails, heads) for r, q in bettors]
    return np.flatnonzero(np.max(means, axis=0) <= 1 + 1e-9)


@given(st.floats(0, 0.995), st.floats(0, 1), effects)
def test_every_rise_that_is_claimed_has_a_region_whose_bets_are_fair(low, beyond, min_effect):
    least = float(raised(low, min_effect, 0.005))
    assert any(fair_regions(low, least + beyond**9 * (1 - least), min_effect) < CHORDS)


@given(st.floats(0, 0.96), effects)
def test_so_has_every_fall(low, min_effect):
    assert any(fair_regions(float(raised(low, min_effect**2, 0.04)), low, min_effect) >= CHORDS)


def test_one_region_holds_a_culprit_that_adds_to_a_drifting_rate():
    regions = [set(fair_regions(rate, rate + 0.2, 2)) for rate in (0, 0.02, 0.3, 0.5, 0.8)]
    assert set.intersection(*regions)


@pytest.mark.parametrize("rate", special.expit([-3, -2, 0, 1]))
def test_the_hardest_region_gains_what_the_nearest_doubling_allows(rate):
    def divergence(log_odds):
        pair = special.expit([log_odds, log_odds + np.log(2)])
        return np.mean(special.rel_entr(rate, pair) + special.rel_entr(1 - rate, 1 - pair))

    best = optimize.minimize_scalar(divergence, (-3, 1)).fun
    gains = mean_factors(np.log(clearing_factors(rate, 0.5, 2)), 0.5, rate, rate)
    assert 0.97 * best < gains.min() <= best


@given(rates, st.lists(st.booleans(), min_size=2, max_size=30))
def test_a_toss_of_many_tests_is_fair_even_if_they_all_agree(rate, answers):
    """The worst way to hang together: every test of a toss fails, or none does."""
    bettor, size = RateBettor(rate, rate, 2), len(answers)
    gains = [[bettor.falls_short([failed] * size, heads) for failed in (1, 0)] for heads in (0, 1)]
    assert mean_factors(np.exp(gains), 0.5, 0.1, 0.19)[fair_regions(0.1, 0.19, 2)].max() <= 1 + 1e-6
    assert np.isfinite(bettor.falls_short(answers, heads=True)).all()


@pytest.mark.parametrize("error", [0.2, 0.02, 0.001])
def test_passes_clear_once_the_least_rise_would_seldom_give_them(error):
    passes = passes_to_clear(error)
    assert 0.995**passes <= error < 0.995 ** (passes - 1)
    gain = np.log(clearing_factors(1e-7, 1, 2)[1, 1, :CHORDS]).min()
    assert gain == pytest.approx(-np.log(0.995), rel=0.001)


@pytest.mark.parametrize("pair", [(0.001, 0.3), (0.2, 0.8), (0.5, 0.1)])
def test_the_coin_for_naming_reaches_the_channels_capacity(pair):
    _, gain = RateBettor(*pair, 2).for_naming()
    channel = channels.Discrete(*([1 - rate, rate] for rate in pair))
    assert gain == pytest.approx(channel.capacity * np.log(2))


def test_a_dearer_switch_makes_the_coin_more_sluggish_and_its_tosses_longer():
    (free, few), (dear, many) = sluggish_toss(0.1, 0), sluggish_toss(0.1, 100)
    assert (free, few) == (0.5, 1)
    assert dear < free
    assert many > few
