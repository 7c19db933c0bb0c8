import numpy as np
import pytest
from scipy import stats

from noisect import Coordinatewise, InputError
from noisect.channels import BinarySymmetric, Z

PAIR = [Z(0.1), Z(0.5)]
C1, C2, VARIANCE1, VARIANCE2 = 0.76284825, 0.32192809, 0.09493510, 0.25


def largest_entropy(channels, n, schedule, seed):
    search = Coordinatewise(channels, questions=n, schedule=schedule, seed=seed)
    rng = np.random.default_rng([1, seed])
    answers = [c.sample(rng.random(n) < c.optimal_mass, rng) for c in channels]
    while not search.done:
        (question,) = search.ask()
        search.tell(question, answers[question.subject.coordinate][question.subject.digit])
    return max(search.entropies)


@pytest.mark.parametrize("schedule", ["entropy", "proportional", "random"])
def test_theorem_5_in_three_dimensions(schedule):
    rate = 1 / (1 / C1 + 1 / C2 + 1 / 0.27807191)
    entropy = largest_entropy([*PAIR, BinarySymmetric(0.2)], 4000, schedule, 0)
    # No coordinate's step has a standard deviation above 0.4 under any schedule.
    assert entropy / 4000 == pytest.approx(-rate, abs=4 * 0.4 / 4000**0.5)


@pytest.mark.parametrize(("schedule", "drawn"), [("random", 1), ("proportional", 0)])
def test_theorem_6_with_the_variance_of_the_schedule(schedule, drawn):
    n, p = 150, C2 / (C1 + C2)
    z1, z2, z3 = np.random.default_rng(0).standard_normal((3, 100_000))
    shift = drawn * (p * (1 - p)) ** 0.5 * z3
    limit = np.maximum(
        (VARIANCE1 * p) ** 0.5 * z1 - C1 * shift, (VARIANCE2 * (1 - p)) ** 0.5 * z2 + C2 * shift
    )
    scores = [(largest_entropy(PAIR, n, schedule, s) + n * p * C1) / n**0.5 for s in range(150)]
    assert stats.ks_2samp(scores, limit).pvalue > 1e-4


def test_the_random_schedule_varies_where_the_printed_law_gives_zero():
    channels, n = [BinarySymmetric(0.1), BinarySymmetric(0.3)], 200
    drift = n * Coordinatewise(channels, questions=n).rate
    scores = [(largest_entropy(channels, n, "random", s) + drift) / n**0.5 for s in range(100)]
    assert np.mean(scores) == pytest.approx(0.100, abs=4 * 0.110 / 10)
    assert largest_entropy(channels, n, "entropy", 0) + drift < channels[0].capacity


def test_open_questions_are_shared_out():
    search = Coordinatewise([Z(0.1)] * 2, questions=10)
    assert [question.subject.coordinate for question in search.ask(99)] == [0, 1] * 5


@pytest.mark.parametrize("bad", [{"schedule": "x"}, {"priors": [(0, 1)]}, {"questions": [1, 2, 3]}])
def test_bad_input(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Coordinatewise(PAIR, **{"questions": 4, **bad})


def test_lemma_3_against_a_joint_grid():
    channels, points = [BinarySymmetric(0.1), BinarySymmetric(0.3)], np.arange(8)
    search, joint = Coordinatewise(channels, [(0, 8)] * 2, questions=[3, 3]), np.ones((8, 8))
    for question, answer in zip(search.ask(6), [1, 0, 0, 1, 1, 0], strict=True):
        axis = question.subject.coordinate
        f0, f1 = channels[axis].likelihoods(answer)
        joint *= np.expand_dims(np.where(question.subject.contains(points), f1, f0), 1 - axis)
        search.tell(question, answer)
    product = np.outer(*(posterior.density(points) for posterior in search.posteriors))
    assert product == pytest.approx(joint / joint.sum())


def test_lemma_4_is_tight_over_every_history():
    entropies, asked = np.zeros(2), np.zeros(2)
    for answers in np.ndindex(*[2] * 6):
        search, chance, counts = Coordinatewise(PAIR, questions=6), 1, np.zeros(2)
        for answer in answers:
            (question,) = search.ask()
            channel = PAIR[question.subject.coordinate]
            u = channel.optimal_mass
            chance *= u * channel.f1[answer] + (1 - u) * channel.f0[answer]
            counts[question.subject.coordinate] += 1
            search.tell(question, answer)
        entropies += chance * np.array(search.entropies)
        asked += chance * counts
    assert entropies == pytest.approx(-asked * [C1, C2])
