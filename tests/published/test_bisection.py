import json
import math

import numpy as np
import pytest
from scipy import stats

from noisect.channels import BinarySymmetric, Normal, Z
from noisect.errors import InputError
from noisect.published.bisection import ProbabilisticBisection
from tests.error_rates import assert_seldom


def run(search, target, rng, batch=1):
    records = []
    while not search.done:
        for question in reversed(search.ask(batch)):
            answer = search.check_answer(search.channel.sample(target < question.subject, rng))
            search.tell(question, answer)
            records.append((question.id, question.key, answer))
    return records


@pytest.mark.parametrize("channel", [BinarySymmetric(0.2), Z(0.5), Normal(-1, 1, 1)])
def test_lemma_2(channel):
    search, rng, u = ProbabilisticBisection(channel), np.random.default_rng(0), channel.optimal_mass
    posterior, points = search.posterior, [0, 1]
    for _ in range(15):
        [question] = search.ask()
        points = np.union1d(points, [question.subject])
        density = posterior.density(points[:-1])
        masses, inside = density * np.diff(points), points[:-1] < question.subject
        terms = masses * np.log2(np.where(density > 0, density, 1))
        assert masses[inside].sum() == pytest.approx(u)
        # H(p+) - log u* - H(p-) + log(1 - u*)
        imbalance = -terms[inside].sum() / u + terms[~inside].sum() / (1 - u)
        answer, before = channel.sample(question.subject > 0.3, rng), posterior.entropy
        f0, f1 = channel.likelihoods(answer)
        z = u * f1 + (1 - u) * f0
        divergence = stats.entropy([u * f1 / z, (1 - u) * f0 / z], [u, 1 - u], base=2)
        search.tell(question, answer)
        step = -divergence + u * (1 - u) / z * (f1 - f0) * imbalance
        assert posterior.entropy - before == pytest.approx(step, abs=1e-9)


@pytest.mark.parametrize("channel", [BinarySymmetric(0.2), Z(0.5)])
def test_expected_entropy_falls_by_the_capacity_over_every_history(channel):
    expected, u = 0, channel.optimal_mass
    for answers in np.ndindex(*[2] * 6):
        search = ProbabilisticBisection(channel, (0, 8))
        for answer in answers:
            search.tell(*search.ask(), answer)
        chance = (u * channel.f1 + (1 - u) * channel.f0)[list(answers)].prod()
        expected += chance * search.posterior.entropy
    assert expected == pytest.approx(3 - 6 * channel.capacity, abs=1e-9)


@pytest.mark.parametrize("batch", [1, 4])
def test_the_interval_covers_as_often_as_it_claims(batch):
    def misses(seed):
        rng = np.random.default_rng(seed)
        target = rng.random()
        search = ProbabilisticBisection(BinarySymmetric(0.1), precision=0.01, confidence=0.9)
        run(search, target, rng, batch)
        low, high = search.result.interval
        assert low <= search.result.culprit < high <= low + 0.01
        return not low <= target < high

    assert_seldom(misses, claimed=0.1)


@pytest.mark.parametrize(
    ("prior", "target"), [((0, 1), 0.3), ((-1, 1), 0.0), (stats.norm(), 9.5), ((1, 2), 1.0)]
)
def test_stops_at_float_resolution(prior, target):
    search = ProbabilisticBisection(Z(0.3), prior, precision=0, confidence=0.9999, budget=5000)
    run(search, target, np.random.default_rng(0))
    assert search.result.interval == (target, math.nextafter(target, math.inf))
    assert search.result.culprit == target
    assert "floating point" in search.result.reason


def test_restores_from_json():
    first, second = (ProbabilisticBisection(Normal([0, 0], [1, 1], 1), budget=30) for _ in "12")
    second.restore(json.loads(json.dumps(run(first, 0.3, np.random.default_rng(0), 4))))
    assert second.result == first.result
    assert first.result.verdict == "found"


def test_an_untestable_stretch_is_ambiguous():
    search = ProbabilisticBisection(BinarySymmetric(0))
    while not search.done:
        [question] = search.ask()
        search.tell(question, None if 0.4 < question.subject < 0.6 else question.subject > 0.5)
    assert search.result.verdict == "ambiguous"
    assert search.result.interval == pytest.approx((0.4, 0.6), abs=0.01)


def test_contradictions_give_no_verdict():
    search = ProbabilisticBisection(BinarySymmetric(0))
    left, right = sorted(search.ask(2), key=lambda question: question.subject)
    with pytest.raises(InputError, match="whole number"):
        search.tell(left, 7)
    search.tell(left, True)
    search.tell(right, False)
    assert search.done
    assert search.result.verdict == "undecided"


def test_refuses_a_useless_channel():
    with pytest.raises(InputError, match="say nothing"):
        ProbabilisticBisection(BinarySymmetric(0.5))
