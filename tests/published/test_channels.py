import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from noisect.channels import BinaryErasure, BinarySymmetric, Discrete, FromDistributions, Normal, Z
from noisect.errors import InputError

Pair = FromDistributions
BINS = [0, 1 / 3, 1]
KNOWN = [
    (BinarySymmetric(0.2), 0.27807191, 0.5, 0),
    (BinarySymmetric(0.4), 0.02904941, 0.5, 0),
    (BinarySymmetric(0.5), 0, 0.5, 0),
    (BinaryErasure(0.3), 0.7, 0.5, 0.21),
    (Z(0.1), 0.76284825, 0.45629812, 0.09493510),
    (Z(0.5), 0.32192809, 0.4, 0.25),
    (Z(0.9), 0.05483743, 0.37297083, 0.07250575),
    (Discrete([0.95, 0.05], [0.3, 0.7]), 0.37314324, 0.45618051, 0.06221170),
    (Pair(stats.poisson(2), stats.poisson(6)), 0.50848295, 0.48559942, 0.10889702),
    (Normal(-1, 1, 1), 0.48594415, 0.5, 0.10585284),
    (Normal([0, 0], [2, 1], [[1, 0.5], [0.5, 1]]), 0.48594415, 0.5, 0.10585284),
    (Normal(-64.76, 64.76, 105.7**2), 0.22908975, 0.5, 0.04935502),
    (Pair(stats.norm(0, 1), stats.norm(0, 3)), 0.27344395, 0.43146479, 0.13667676),
    # These are erasure, Z and symmetric channels in disguise.
    (Pair(stats.uniform(0, 1), stats.uniform(0.7, 1)), 0.7, 0.5, 0.21),
    (Pair(stats.randint(0, 10**9), stats.randint(0, 2 * 10**9)), 0.32192809, 0.4, 0.25),
    (Pair(stats.pareto(0.5, scale=4), stats.pareto(0.5)), 0.32192809, 0.4, 0.25),
    (
        Pair(*(stats.rv_histogram((h, BINS), density=False) for h in ([4, 1], [1, 4]))),
        *(0.27807191, 0.5, 0),
    ),
]


@pytest.mark.parametrize(("channel", "capacity", "mass", "variance"), KNOWN)
def test_known_values(channel, capacity, mass, variance):
    found = channel.capacity, channel.optimal_mass, channel.step_variance
    assert found == pytest.approx((capacity, mass, variance), abs=1e-6)


@pytest.mark.parametrize(
    "channel",
    [
        Z(0.5),
        BinaryErasure(0.3),
        Normal([0, 1], [1, 0], [[2, 1], [1, 3]]),
        Pair(stats.cauchy(0, 1), stats.cauchy(2, 5)),
        Pair(stats.beta(0.5, 0.5), stats.expon()),
        Pair(stats.zipf(1.5), stats.zipf(3)),
        Pair(stats.rv_discrete(values=([0.5, 1], [0.5, 0.5])), stats.poisson(1)),
    ],
)
def test_phi_is_the_information_in_samples(channel):
    rng = np.random.default_rng(0)
    inside = rng.random(50_000) < 0.3
    f0, f1 = channel.likelihoods(channel.sample(inside, rng))
    bits = np.log2(np.where(inside, f1, f0) / (0.3 * f1 + 0.7 * f0))
    assert channel.phi(0.3) == pytest.approx(bits.mean(), abs=4 * stats.sem(bits))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=5))
def test_phi_follows_its_definition_and_peaks_at_the_optimal_mass(counts):
    table = np.array([(1, 0), (0, 1), *counts])
    f0, f1 = (table / table.sum(axis=0)).T
    channel, masses = Discrete(f0, f1), np.linspace(0, 1, 11)
    h0, h1 = stats.entropy([f0, f1], base=2, axis=1)
    mixed = stats.entropy(np.outer(masses, f1) + np.outer(1 - masses, f0), base=2, axis=1)
    expected = mixed - masses * h1 - (1 - masses) * h0
    assert channel.phi(masses) == pytest.approx(expected, abs=1e-12)
    assert channel.capacity >= expected.max() - 1e-12


def test_fits():
    discrete = Discrete.fit([0, 0, 0, 1, 0, 1], [False] * 3 + [True] * 3)
    assert [*discrete.f0, *discrete.f1] == [7 / 8, 1 / 8, 3 / 8, 5 / 8]
    normal = Normal.fit([0, 2, 5, 9], [0, 0, 1, 1])
    assert (normal.m0, normal.m1, normal.cov) == (1, 7, 5)
    rng = np.random.default_rng(0)
    truth, inside = Normal([0, 1], [1, 0], [[2, 1], [1, 3]]), rng.random(20_000) < 0.5
    fitted = Normal.fit(truth.sample(inside, rng), inside)
    assert fitted.cov == pytest.approx(truth.cov, abs=4 * 3 * np.sqrt(2 / 20_000))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Z(20), "eps"),
        (lambda: Z(0.1).phi(2), "mass"),
        (lambda: Z(0.1).likelihoods(-1), "whole number"),
        (lambda: Discrete([0.5, 0.6], [1, 0]), "add up"),
        (lambda: Discrete.fit([0, 1], [1, 1]), "some of each"),
        (lambda: Normal(0, 1, 0), "positive"),
        (lambda: Normal([0, 0], 1, 1), "shapes"),
        (lambda: Pair(stats.poisson, stats.poisson(1)), "frozen"),
        (lambda: Pair(stats.norm(), stats.poisson(1)), "both"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@given(st.lists(st.integers(1, 9), min_size=2, max_size=6).filter(lambda c: c != c[::-1]))
def test_proposition_1(counts):
    f0 = np.array(counts) / sum(counts)
    channel = Discrete(f0, f0[::-1])
    assert channel.phi(0.2) == pytest.approx(channel.phi(0.8))
    assert channel.optimal_mass == pytest.approx(0.5)
