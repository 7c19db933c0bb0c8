import numpy as np
import pytest
from scipy import stats

from noisect import Dyadic, InputError
from noisect.channels import BinarySymmetric, Z


def test_questions_come_at_once_and_are_answered_in_any_order():
    search = Dyadic(BinarySymmetric(0), questions=1000)
    questions = search.ask(5000)
    assert len(questions) == 1000
    assert next(questions[-1].subject.intervals()) == (0, 2.0**-1000)
    for question in reversed(questions):
        search.tell(question, question.subject.contains(0.3))
    assert search.result.culprit == search.posterior.cell_of(0.3)
    assert search.result.interval == (0.3, np.nextafter(0.3, 1))


def test_theorem_3():
    channel, rng, n, runs = Z(0.1), np.random.default_rng(0), 150, 200
    entropies = []
    for _ in range(runs):
        search = Dyadic(channel, questions=n)
        answers = channel.sample(rng.random(n) < 0.45629812, rng)
        for question, answer in zip(search.ask(n), answers, strict=True):
            search.tell(question, answer)
        entropies.append(search.posterior.entropy)
    scores = (np.array(entropies) + n * 0.76284825) / (n * 0.09493510) ** 0.5
    assert abs(scores.mean()) < 4 / runs**0.5
    assert abs(scores.var() - 1) < 4 * (2 / runs) ** 0.5
    assert stats.kstest(scores, "norm").pvalue > 1e-4


def test_low_entropy_is_not_a_verdict():
    search = Dyadic(BinarySymmetric(0.2), questions=50)
    for question in search.ask(50):
        search.tell(question, 1)
    assert search.posterior.entropy == pytest.approx(-50 * 0.27807191)
    assert (search.result.verdict, search.result.culprit) == ("ambiguous", None)


def test_a_bad_answer_leaves_the_question_open_and_a_cancelled_one_returns():
    search = Dyadic(Z(0.1), questions=2)
    first, _ = search.ask(2)
    with pytest.raises(InputError, match="whole number"):
        search.tell(first, 7)
    search.cancel(first)
    assert [question.key for question in search.ask(9)] == [first.key]


@pytest.mark.parametrize(("prior", "count"), [((0, 1), -1), ((0, 1), 10**9), (stats.norm(), 3)])
def test_bad_input(prior, count):
    with pytest.raises(InputError):
        Dyadic(Z(0.1), prior, questions=count)
