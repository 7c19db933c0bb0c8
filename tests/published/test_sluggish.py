from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import betaln

from benchmarks.odd_slides import MODELS, bound, simulate
from noisect import InputError, SluggishGLR
from noisect.families import Bernoulli, Gaussian, MultivariateGaussian, Poisson
from noisect.published.sluggish import ModifiedGLR
from tests.error_rates import assert_seldom


def drive(search, probe, batch=1):
    """Run a search, answering each batch backwards. Returns (id, key, answer) records."""
    records = []
    while not search.done:
        for question in reversed(search.ask(batch)):
            records.append((question.id, question.key, probe(question.subject)))
            search.tell(question, records[-1][2])
    return records


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=30))
def test_scores_match_their_definition(readings):
    readings = [(0, True), (1, False), *readings]
    glr = ModifiedGLR(Bernoulli(), 4)
    for arm, reading in readings:
        glr.add(arm, reading)
    marginal, maximum = np.zeros(4), np.zeros(4)
    for odd in range(4):
        for own in True, False:
            if group := [int(x) for arm, x in readings if (arm == odd) == own]:
                ones, p = sum(group), np.mean(group)
                marginal[odd] += betaln(ones + 0.5, len(group) - ones + 0.5) - np.log(np.pi)
                maximum[odd] += np.log([p if x else 1 - p for x in group]).sum()
    assert glr.scores == pytest.approx(
        [marginal[i] - np.delete(maximum, i).max() for i in range(4)]
    )


@pytest.mark.parametrize("model", MODELS)
def test_error_is_at_most_alpha(model):
    assert_seldom(lambda seed: not simulate(model, seed)[1])


@pytest.mark.parametrize(
    ("alpha", "gamma", "tests", "switches"),
    [(0.01, 1, 130, 96), (0.01, 0.1, 181, 14), (1e-6, 1, 220, 162)],
)
def test_mean_counts_match_an_independent_simulation(alpha, gamma, tests, switches):
    options = {"family": Gaussian(variance=1, prior=0), "alpha": alpha, "gamma": gamma}
    results = [simulate("Gaussian mean", seed, **options)[0] for seed in range(120)]
    counts = np.array([(result.tests, result.switches) for result in results])
    assert (abs(counts.mean(axis=0) - (tests, switches)) < 4 * stats.sem(counts)).all()


def test_the_odd_arm_gets_its_share():
    family, odd, rest, read = MODELS["Gaussian, both"]
    rng = np.random.default_rng(0)
    search = SluggishGLR(family, 8, alpha=1e-300, seed=1)
    late = drive(search, lambda arm: read(rng, odd if arm == 5 else rest))[1000:]
    share = np.mean([key == 5 for _, key, _ in late])
    assert share == pytest.approx(bound("Gaussian, both").odd_share, abs=2 / len(late) ** 0.5)


@pytest.mark.parametrize(("family", "shape"), [(Gaussian(), ()), (MultivariateGaussian(2), (2,))])
def test_units_and_offset_change_nothing(family, shape):
    def asked(scale, offset):
        rng = np.random.default_rng(0)
        search = SluggishGLR(family, 5, seed=1, budget=2000)
        records = drive(search, lambda arm: rng.normal(arm == 2, size=shape) * scale + offset)
        assert search.result.culprit == 2
        return [key for _, key, _ in records]

    assert asked(1, 0) == asked(1e-9, 0) == asked(1000, 1e10)


def test_names_costs_and_resuming_with_answers_out_of_order():
    costs = np.arange(9).reshape(3, 3)
    options = {"gamma": 0.5, "switch_cost": costs, "seed": 0}
    search, resumed = (SluggishGLR(Bernoulli(), ["a", "b", "c"], **options) for _ in range(2))
    records = drive(search, lambda name: name == "b", batch=4)
    moves = [move for move in pairwise(key for _, key, _ in sorted(records)) if move[0] != move[1]]
    assert search.result.culprit == "b"
    assert search.result.cost == len(records) + sum(costs[move] for move in moves)
    resumed.restore(records)
    assert resumed.result == search.result


def test_an_arm_that_cannot_be_tested_ends_the_search():
    search = SluggishGLR(Poisson(), ["a", "b", "c"], seed=0)
    drive(search, lambda name: None if name == "c" else 3)
    assert search.result.verdict == "undecided"
    assert "'c' could not be tested" in search.result.reason


def test_occasional_skips_do_not():
    rng = np.random.default_rng(0)
    search = SluggishGLR(Poisson(), 4, seed=1)
    drive(search, lambda arm: None if rng.random() < 0.5 else rng.poisson(3 * (arm == 1)))
    assert search.result.culprit == 1


@pytest.mark.parametrize("model", MODELS)
def test_constant_readings_accuse_nobody(model):
    search = SluggishGLR(MODELS[model][0], 3, budget=100, seed=0)
    drive(search, lambda _: [0, 0] if "2-D" in model else 0)
    assert search.result.verdict == "undecided"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arms": 2}, "at least 3 arms"),
        ({"arms": 10**9}, "At most"),
        ({"arms": "abc"}, "sequence of names"),
        ({"arms": ["a", "b", "a"]}, "twice"),
        ({"family": Poisson}, "must be a Family"),
        ({"alpha": 0}, "alpha"),
        ({"gamma": 0}, "gamma"),
        ({"switch_cost": -1}, "from 0 up"),
        ({"switch_cost": [1, 2, 3]}, "3 by 3"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        SluggishGLR(**{"family": Poisson(), "arms": 3, **options})


@pytest.mark.parametrize("gamma", [1, 0.2])
def test_cost_grows_between_the_lower_bound_and_the_ceiling(gamma):
    def costs(alpha):
        options = {"alpha": alpha, "gamma": gamma, "switch_cost": 5}
        return np.array([simulate("Poisson", seed, **options)[0].cost for seed in range(12)])

    # A difference leaves out the cost of the start, which the limit ignores.
    slopes = (costs(1e-120) - costs(1e-20)) / np.log(1e100) * bound("Poisson").rate
    error = 4 * stats.sem(slopes)
    assert 1 - error <= slopes.mean() <= 1 + 5 * gamma + error
