import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from noisect import InputError
from noisect.families import Bernoulli, Exponential, Gaussian, MultivariateGaussian, Poisson

COVARIANCE = np.array([[2, 0.5], [0.5, 1]])
SCALAR = [
    (Bernoulli(), 0.1, 0.4, stats.bernoulli),
    (Poisson(), 5, 10, stats.poisson),
    (Exponential(), 1.5, 1, lambda mean: stats.expon(scale=mean)),
    (Gaussian(variance=4), 0, 1, lambda mean: stats.norm(mean, 2)),
    (Gaussian(mean=3), 2, 5, lambda variance: stats.norm(3, variance**0.5)),
    (Gaussian(), (0, 2), (1, 10), lambda p: stats.norm(p[0], p[1] ** 0.5)),
]
ALL = [
    *SCALAR,
    (
        MultivariateGaussian(2),
        ([1, 2], COVARIANCE),
        ([0, 1], 3 * np.eye(2)),
        lambda p: stats.multivariate_normal(*p),
    ),
]


def log_density(distribution, x):
    return (getattr(distribution, "logpmf", None) or distribution.logpdf)(x)


@pytest.mark.parametrize(("family", "a", "b", "reference"), ALL)
def test_likelihood_ratios_and_duality(family, a, b, reference):
    family = family.with_prior(b)
    kappa = np.column_stack([family.expectation_of(a), family.expectation_of(b)])
    eta = family.natural(kappa)
    partition = family.log_partition(eta)
    assert family.expectation(eta) == pytest.approx(kappa)
    assert family.conjugate(kappa) == pytest.approx((eta * kappa).sum(axis=0) - partition)
    for x in reference(a).rvs(5, random_state=0):
        first, second = family.statistic(x) @ eta - partition
        expected = log_density(reference(a), x) - log_density(reference(b), x)
        assert first - second == pytest.approx(expected)


@pytest.mark.parametrize(("family", "a", "b", "reference"), ALL)
def test_divergence_is_the_mean_log_ratio(family, a, b, reference):
    x = reference(a).rvs(50_000, random_state=0)
    ratios = log_density(reference(a), x) - log_density(reference(b), x)
    divergence = family.divergence(family.expectation_of(a), family.expectation_of(b))
    assert divergence == pytest.approx(ratios.mean(), abs=4 * stats.sem(ratios))


@pytest.mark.parametrize(("family", "a", "b", "reference"), SCALAR[:5])
def test_marginal_is_the_integral_over_the_prior(family, a, b, reference):
    family = family.with_prior(b)
    prior = family.expectation_of(b)
    total = sum(map(family.statistic, reference(a).rvs(3, random_state=0)))
    negative = family.natural(prior)[0] < 0 and not isinstance(family, Bernoulli)
    eta = np.linspace(-80, -1e-9 if negative else 80, 400_001)[None]

    def integral(total, count):
        return integrate.trapezoid(np.exp(total @ eta - count * family.log_partition(eta)), eta[0])

    expected = np.log(integral(total + prior, 4) / integral(prior, 1))
    assert family.log_marginal(total, 3) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("family", "x"),
    [
        (Gaussian(prior=(0, 1)), 0.7),
        (MultivariateGaussian(2, prior=([0, 0], np.eye(2))), [0.7, -2]),
    ],
)
def test_a_gaussian_predicts_a_student_t(family, x):
    d = np.size(x)
    student = stats.multivariate_t(np.zeros(d), np.eye(d) / 2, df=4)
    marginal = family.log_marginal(family.statistic(x), 1) - d * np.log(2 * np.pi) / 2
    assert marginal == pytest.approx(student.logpdf(x))


@given(st.floats(-1e6, 1e6), st.integers(1, 50))
def test_equal_readings_have_no_maximum_likelihood(x, count):
    total = sum([Gaussian().statistic(x)] * count)
    assert Gaussian().log_maximum(total, count) == np.inf or abs(x) < 1e-150


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Bernoulli().statistic(0.5), "True, False"),
        (lambda: Bernoulli(prior=1), "edge"),
        (lambda: Poisson().statistic(1.5), "whole number"),
        (lambda: Exponential().statistic(-1), "from 0 up"),
        (lambda: Gaussian().statistic("3"), "finite number"),
        (lambda: Gaussian().statistic(np.nan), "finite number"),
        (lambda: Gaussian().statistic(1e200), "too large"),
        (lambda: Gaussian(prior=3), "pair"),
        (lambda: Gaussian(variance=0), "above 0"),
        (lambda: Gaussian(mean=0, variance=1), "both fixed"),
        (lambda: MultivariateGaussian(2).statistic([1, 2, 3]), "2 numbers"),
        (lambda: MultivariateGaussian(2, prior=([0, 0], np.ones((2, 2)))), "definite"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
