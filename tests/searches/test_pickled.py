"""A search survives pickling in mid-course, and its result says why it stopped."""

import pickle
import random

import pytest
from scipy.stats import bernoulli

import noisect
from noisect import channels, families
from tests.searches.test_contract import SEARCHES as CONTRACT

CHANNEL = channels.BinarySymmetric(0.2)


def digit_or_check(subject, rng):
    if isinstance(subject, noisect.Check):
        return subject.position == 45
    return bool(subject.contains(45.5)) != (rng.random() < 0.2)


SEARCHES = {
    "odd": CONTRACT["odd"],
    "root": CONTRACT["root"],
    "bisection": (
        lambda **more: noisect.ProbabilisticBisection(
            channels.FromDistributions(bernoulli(0.2), bernoulli(0.8)), precision=0.01, **more
        ),
        lambda x, rng: (x > 0.3) != (rng.random() < 0.2),
    ),
    "dyadic": (
        lambda **more: noisect.Dyadic(CHANNEL, (0, 64), questions=9, **more),
        digit_or_check,
    ),
    "coordinatewise": (
        lambda **more: noisect.Coordinatewise(
            [CHANNEL] * 2, [(0, 64)] * 2, questions=12, schedule="random", **more
        ),
        digit_or_check,
    ),
    "two phases": (
        lambda **more: noisect.TwoPhase(
            noisect.Dyadic(CHANNEL, (0, 64), questions=2), sets_per_cell=16, **more
        ),
        digit_or_check,
    ),
    "sluggish": (
        lambda **more: noisect.SluggishGLR(families.Gaussian(), 5, gamma=0.5, **more),
        lambda arm, rng: rng.gauss(3 * (arm == 2), 1),
    ),
}


def drive(search, probe, copy=lambda state: state):
    """The keys that were asked, and the result. `copy` acts while questions are open."""
    keys = []
    while not search.done:
        assert search.result.stopped is None
        search, questions = copy((search, search.ask(2)))
        for question in reversed(questions):
            search.tell(question, probe(question.subject, random.Random(question.id)))
            keys.append(question.key)
    assert search.result.stopped == search.stopped
    return keys, search.result


@pytest.mark.parametrize("name", SEARCHES)
def test_a_pickled_search_goes_on_identically(name):
    make, probe = SEARCHES[name]
    keys, result = drive(make(seed=1), probe)
    assert result.stopped == "settled"
    assert drive(make(seed=1), probe, lambda state: pickle.loads(pickle.dumps(state))) == (
        keys,
        result,
    )


@pytest.mark.parametrize("name", SEARCHES)
def test_a_result_says_that_the_budget_ran_out(name):
    make, probe = SEARCHES[name]
    assert drive(make(seed=1, budget=3), probe)[1].stopped == "budget"


def test_one_switch_cost_is_not_pickled_for_each_pair_of_arms():
    assert len(pickle.dumps(noisect.SluggishGLR(families.Poisson(), 1000, switch_cost=2))) < 100_000
