from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from noisect.channels import BinarySymmetric, Z
from noisect.errors import InputError
from noisect.published.density import Posterior
from noisect.published.priors import PiecewiseConstant

intervals = st.lists(st.integers(-2, 34), min_size=2, max_size=2).map(sorted)


@given(st.lists(st.tuples(st.lists(intervals, max_size=4), st.integers(0, 1)), max_size=12))
def test_lemma_1_against_a_grid(history):
    channel, points = Z(0.3), np.arange(32) + 0.5
    masses = np.repeat([1.0, 0, 3, 3], 8) / 56
    with patch("noisect.published.density._BLOCK_CELLS", 3):
        posterior = Posterior(PiecewiseConstant([0, 8, 16, 32], [1, 0, 3]))
        for question, answer in history:
            inside = [any(low <= x < high for low, high in question) for x in points]
            product = masses * np.where(inside, channel.f1[answer], channel.f0[answer])
            if product.any():
                posterior.update(question, answer, channel)
                masses = product / product.sum()
            else:
                with pytest.raises(InputError, match="contradicts"):
                    posterior.update(question, answer, channel)
    assert posterior.density(points) == pytest.approx(masses)
    assert posterior.cdf(points) == pytest.approx(masses.cumsum() - masses / 2)
    assert posterior.entropy == pytest.approx(stats.entropy(masses, base=2), abs=1e-9)
    levels = np.linspace(0, 1, 9)
    assert posterior.cdf(posterior.quantile(levels)) == pytest.approx(levels)
    assert posterior.mass(posterior.credible_interval(0.9)) == pytest.approx(0.9)
    densest = posterior.credible_set(0.9)
    assert posterior.mass(densest) == pytest.approx(0.9)
    shortest = np.interp(0.9, np.r_[0, np.sort(masses)[::-1].cumsum()], np.arange(33))
    assert np.diff(densest).sum() == pytest.approx(shortest)


@pytest.mark.parametrize(
    "prior", [stats.norm(3, 2), stats.cauchy(), stats.expon(), stats.beta(0.5, 2)]
)
def test_scipy_priors(prior):
    posterior = Posterior(prior)
    assert posterior.entropy == pytest.approx(prior.entropy() / np.log(2), abs=1e-6)
    assert posterior.credible_interval(0.9) == pytest.approx(prior.interval(0.9))
    posterior.update((-np.inf, prior.ppf(0.333)), 1, BinarySymmetric(0.2))
    evidence, x = 0.333 * 0.8 + 0.667 * 0.2, prior.ppf(0.111)
    assert posterior.density(x) == pytest.approx(prior.pdf(x) * 0.8 / evidence)
    assert posterior.cdf(x) == pytest.approx(0.111 * 0.8 / evidence)
    assert posterior.mass(posterior.credible_set(0.9)) == pytest.approx(0.9)


def test_exact_after_100_000_answers_at_different_points():
    rng, channel, posterior = np.random.default_rng(0), BinarySymmetric(0.2), Posterior()
    cuts = rng.random(100_000)
    answers = channel.sample(cuts > 0.3, rng)
    for cut, answer in zip(cuts, answers, strict=True):
        posterior.update((0, cut), answer, channel)
    order = cuts.argsort()
    edges = np.r_[0, cuts[order], 1]
    logs = np.r_[0, (1 - 2 * answers[order]).cumsum()] * np.log(4)
    logs -= np.logaddexp.reduce(logs + np.log(np.diff(edges)))
    assert posterior.log_density(edges[:-1:97]) == pytest.approx(logs[::97], abs=1e-6)
    assert posterior.entropy == pytest.approx(-(np.exp(logs) * np.diff(edges)) @ logs / np.log(2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Posterior((1, 0)), "increase"),
        (lambda: Posterior(stats.poisson(1)), "continuous"),
        (lambda: Posterior().mass((1, 0)), "low first"),
        (lambda: Posterior().quantile(50), "level"),
        (lambda: Posterior().update((0, 0.5), [0, 1], Z(0.1)), "one answer"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_theorem_1():
    channel = Z(0.5)

    def expected_fall(mass):
        fall = 0
        for answer, chance in enumerate(mass * channel.f1 + (1 - mass) * channel.f0):
            posterior = Posterior((0, 1))
            posterior.update([(0, mass / 2), (1 - mass / 2, 1)], answer, channel)
            fall -= chance * posterior.entropy
        return fall

    falls = [expected_fall(mass) for mass in np.arange(1, 20) / 20]
    assert falls == pytest.approx(channel.phi(np.arange(1, 20) / 20))
    assert [max(falls), expected_fall(0.4)] == pytest.approx([channel.capacity] * 2)
