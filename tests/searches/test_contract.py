"""What every search promises, whatever it looks for."""

import json
import random

import pytest

import noisect
from noisect import channels, families

CHANNEL = channels.BinarySymmetric(0.1)


def lying(truth, rng):
    return int(truth != (rng.random() < 0.1))


def stripe(subject, rng):
    return lying(bool(subject.contains(0.3)), rng)


SEARCHES = {
    "change": (
        lambda **more: noisect.ChangeSearch(range(64), **more),
        lambda version, rng: rng.random() < (0.8 if version >= 20 else 0.1),
    ),
    "strict change": (
        lambda **more: noisect.ChangeSearch(range(64), strict=True, switch_cost=3, **more),
        lambda version, rng: rng.random() < (0.8 if version >= 20 else 0.1),
    ),
    "measured change": (
        lambda **more: noisect.ChangeSearch(range(64), metric=True, **more),
        lambda version, rng: rng.gauss(11 if version >= 20 else 10, 0.2),
    ),
    "item": (
        lambda **more: noisect.ItemSearch(range(64), **more),
        lambda items, rng: 20 in items and rng.random() < 0.7,
    ),
    "odd": (
        lambda **more: noisect.OddSearch(range(12), **more),
        lambda arm, rng: rng.gauss(14 if arm == 5 else 10, 1),
    ),
    "root": (
        lambda **more: noisect.RootSearch(0, 1, precision=0.2, **more),
        lambda x, rng: rng.gauss(20 * (x - 0.3), 1),
    ),
    "bisection": (
        lambda **more: noisect.ProbabilisticBisection(CHANNEL, precision=0.001, **more),
        lambda x, rng: lying(x > 0.3, rng),
    ),
    "dyadic": (lambda **more: noisect.Dyadic(CHANNEL, (0, 1), questions=20, **more), stripe),
    "coordinatewise": (
        lambda **more: noisect.Coordinatewise([CHANNEL] * 2, [(0, 1)] * 2, questions=20, **more),
        stripe,
    ),
    "sluggish": (
        lambda **more: noisect.SluggishGLR(families.Poisson(), 5, gamma=0.5, **more),
        lambda arm, rng: rng.randint(0, 4) + 3 * (arm == 2),
    ),
}


@pytest.fixture(params=SEARCHES)
def case(request):
    return SEARCHES[request.param]


def drive(search, probe, batch=1, backwards=False, until=10_000):
    """The journal's records. An answer depends on its question alone, not on when it is given."""
    records = []
    while not search.done and search.tests < until:
        questions = search.ask(batch)
        assert 0 < len(questions) <= batch
        for question in questions[::-1] if backwards else questions:
            answer = probe(question.subject, random.Random(question.id))
            search.tell(question, answer)
            records.append([question.id, question.key, answer])
    return json.loads(json.dumps(sorted(records, key=lambda record: record[0])))


def outcome(search):
    result = search.result
    return result.verdict, result.culprit, result.tests, result.interval


@pytest.mark.parametrize("batch", [1, 4])
def test_the_same_seed_gives_the_same_questions_and_an_end(case, batch):
    make, probe = case
    first, second = make(seed=7), make(seed=7)
    assert drive(first, probe, batch) == drive(second, probe, batch)
    assert first.done
    assert first.ask() == []


def test_the_order_of_answers_changes_nothing(case):
    make, probe = case
    forwards, backwards = make(seed=7), make(seed=7)
    assert drive(forwards, probe, 4) == drive(backwards, probe, 4, backwards=True)
    assert outcome(forwards) == outcome(backwards)


def test_a_journal_gives_back_the_verdict(case):
    make, probe = case
    first, second = make(seed=7), make(seed=7)
    second.restore(drive(first, probe))
    assert second.done
    assert outcome(second) == outcome(first)


def test_it_resumes_where_it_stopped(case):
    make, probe = case
    resumed = make(seed=7)
    resumed.restore(earlier := drive(make(seed=7), probe, until=9))
    later = drive(resumed, probe)
    assert resumed.done
    assert [record[0] for record in earlier + later] == list(range(resumed.tests))


@pytest.mark.parametrize("budget", [0, 5])
def test_a_budget_counts_open_questions_too(case, budget):
    make, probe = case
    search = make(seed=7, budget=budget)
    assert len(drive(search, probe, 4)) == search.result.tests == budget
    assert search.ask() == []


def test_a_question_is_answered_once_or_cancelled(case):
    make, probe = case
    search = make(seed=7)
    answered, cancelled = search.ask(2)
    search.cancel(cancelled)
    search.tell(answered, answer := probe(answered.subject, random.Random(0)))
    for question in (answered, cancelled):
        with pytest.raises(noisect.InputError, match="not an open question"):
            search.tell(question, answer)
    drive(search, probe)
    assert search.done
