import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import rel_entr

from noisect import InputError, odd_arm_bound
from noisect.families import Bernoulli, Exponential, Gaussian, MultivariateGaussian, Poisson


@pytest.mark.parametrize(
    ("family", "odd", "rest", "arms", "rate", "share"),
    [
        (Gaussian(variance=1), 0, 1, 3, 0.0857864, 0.414214),
        (Gaussian(variance=1), 0, 1, 8, 0.115556, 0.480741),
        (Gaussian(variance=1), 0, 1, 64, 0.124002, 0.498000),
        (Gaussian(), (0, 2), (1, 10), 8, 0.169374, 0.619130),
        (Gaussian(), (1e9, 2), (1e9 + 1, 10), 8, 0.169374, 0.619130),
        (MultivariateGaussian(1), ([0], [[2]]), ([1], [[10]]), 8, 0.169374, 0.619130),
        (Bernoulli(), 0.1, 0.4, 8, 0.0591725, 0.519081),
        (Poisson(), 5, 10, 8, 0.395661, 0.509370),
        (Exponential(), 1.5, 1, 8, 0.0188564, 0.447225),
    ],
)
def test_known_values(family, odd, rest, arms, rate, share):
    bound = odd_arm_bound(family, odd=odd, rest=rest, arms=arms)
    assert (bound.rate, bound.odd_share) == pytest.approx((rate, share), rel=1e-5)
    assert bound.least_delay(0.05) == pytest.approx(0.9 * np.log(19) / rate, rel=1e-5)


@pytest.mark.parametrize(
    ("family", "odd", "rest", "divergence"),
    [
        (Bernoulli(), 0.1, 0.4, lambda p, q: rel_entr(p, q) + rel_entr(1 - p, 1 - q)),
        (Bernoulli(), 0.3, 0, lambda p, q: rel_entr(p, q) + rel_entr(1 - p, 1 - q)),
        (Poisson(), 5, 10, lambda a, b: rel_entr(a, b) - a + b),
        (Exponential(), 4, 1, lambda a, b: a / b - 1 - np.log(a / b)),
    ],
)
def test_it_equals_the_max_min_over_all_policies_and_rivals(family, odd, rest, divergence):
    arms, rows = 4, []
    grid = np.linspace(odd, rest, 301)[1:-1]
    for rival in range(1, arms):
        for rival_odd in [rest, *grid[::60]]:
            for rival_rest in grid:
                row = [divergence(odd, rival_rest)] + [divergence(rest, rival_rest)] * (arms - 1)
                row[rival] = divergence(rest, rival_odd)
                rows.append([-value for value in row] + [1])
    best = linprog([0] * arms + [-1], rows, np.zeros(len(rows)), [[1] * arms + [0]], [1]).x
    bound = odd_arm_bound(family, odd=odd, rest=rest, arms=arms)
    assert bound.rate == pytest.approx(best[-1], rel=1e-3)
    assert best[:-1] == pytest.approx([bound.odd_share] + [bound.other_share] * 3, abs=0.005)


@given(st.floats(1e-3, 0.4), st.floats(0.5, 0.999), st.booleans(), st.integers(3, 10_000))
def test_every_arm_keeps_a_share(low, high, swap, arms):
    odd, rest = (high, low) if swap else (low, high)
    for family in Bernoulli(), Poisson(), Exponential(), Gaussian(mean=0), Gaussian(variance=1):
        bound = odd_arm_bound(family, odd=odd, rest=rest, arms=arms)
        assert min(bound.odd_share, bound.other_share * (arms - 1)) > 0.05


@pytest.mark.parametrize(("odd", "arms", "message"), [(5, 2, "at least 3"), (10, 8, "the same")])
def test_bad_input_is_named(odd, arms, message):
    with pytest.raises(InputError, match=message):
        odd_arm_bound(Poisson(), odd=odd, rest=10, arms=arms)
