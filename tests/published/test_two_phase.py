import json
from fractions import Fraction
from math import comb

import numpy as np
import pytest

from noisect import (
    Check,
    Coordinatewise,
    Dyadic,
    InputError,
    TwoPhase,
    best_questions,
    expected_verifications,
)
from noisect.channels import BinarySymmetric, Normal

CHANNEL = Normal(-1, 1, 1)


def image_search():
    noisy = Coordinatewise([CHANNEL] * 2, [(0, 16)] * 2, questions=[4, 3])
    return TwoPhase(noisy, sets_per_cell=[1, 2], valid=lambda position: min(position) >= 2)


def run(search, target):
    rng, records = np.random.default_rng(0), []
    while not search.done:
        for question in reversed(search.ask(3)):
            subject = question.subject
            if isinstance(subject, Check):
                answer = subject.position == target
            else:
                answer = CHANNEL.sample(subject.contains(target[subject.coordinate]), rng)
            search.tell(question, answer)
            records.append((question.id, question.key, answer))
    return sorted(json.loads(json.dumps(records)))


@pytest.mark.parametrize(
    ("n", "mean"), [(0, 32768.5), (4, 18760.18), (8, 13657.855264), (16, 8087.044423)]
)
def test_theorem_4(n, mean):
    assert expected_verifications(n, 0.3, 2 ** (16 - n)) == pytest.approx(mean, abs=1e-6)


def test_theorem_4_for_large_n():
    n, earlier, total = 1000, 0, 0
    for wrong in range(n + 1):
        total += comb(n, wrong) * 3 ** (n - wrong) * (comb(n, wrong) + 1 + 2 * earlier)
        earlier += comb(n, wrong)
    assert expected_verifications(n, 0.25, 1) == float(Fraction(total, 2 * 4**n))
    assert abs(Fraction(expected_verifications(5000, 0.5, 1), 2**4999) - 1) < 1e-30


def test_the_order_of_checks_attains_theorem_4():
    search = TwoPhase(Dyadic(BinarySymmetric(0.3), questions=4), sets_per_cell=3)
    for question in search.ask(9):
        search.tell(question, question.id % 2)
    positions = np.array([question.subject.position for question in search.ask(99)])
    masses = search.noisy.posterior.density((positions + 0.5) / 48) / 48
    assert masses @ np.arange(1, 49) == pytest.approx(expected_verifications(4, 0.3, 3))


def test_the_cheapest_number_of_questions():
    # Without noise the cost is n + (2 ** (10 - n) + 1) / 2 * 0.1, which is least at 5.
    assert best_questions(10, 0, question_cost=1, check_cost=0.1) == 5
    assert TwoPhase.cheapest(10, 0.5, question_cost=1, check_cost=1).noisy.questions == 0
    assert len(set(TwoPhase.cheapest(10, 0, question_cost=1, check_cost=0.1).positions())) == 1024


def test_finds_a_position_or_rules_out_every_valid_one():
    search, empty = image_search(), image_search()
    run(search, (5, 11))
    run(empty, (0, 0))
    assert search.result.culprit == (5, 11)
    assert (empty.result.verdict, empty.checks) == ("none", 14 * 14)


def test_resumes_from_json():
    records, resumed = run(image_search(), (0, 0)), image_search()
    resumed.restore(records[:20])
    assert run(resumed, (0, 0)) == records[20:]


def test_cancelled_bad_and_untestable_checks():
    search = TwoPhase(Dyadic(CHANNEL, questions=0), sets_per_cell=2)
    first, second = search.ask(5)
    with pytest.raises(InputError, match="True, False or None"):
        search.tell(first, 0.5)
    search.cancel(first)
    search.tell(second, False)
    search.tell(search.ask()[0], None)
    assert (search.result.verdict, search.result.candidates) == ("ambiguous", [0])
