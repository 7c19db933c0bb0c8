"""A search goes on from a pickle, and from answers that another rule asked for."""

import doctest
import json
import pickle
import random
from functools import partial

import pytest

from noisect import ChangeSearch, ItemSearch


def flaky(version, rng):
    return None if 30 < version < 40 else rng.random() < 0.6 * (version >= 70)


def timed(version, rng):
    return rng.gauss(100 + 20 * (version >= 20) + 30 * (version >= 70), 2)


def polluted(items, rng):
    return (7 in items and 30 in items) or (44 in items and rng.random() < 0.8)


CHANGE = partial(ChangeSearch, range(100), seed=0, budget=300)
SCENES = {
    "failures": (partial(CHANGE, weights=range(100), switch_cost=3), flaky),
    "strict": (partial(CHANGE, strict=True), flaky),
    "measurements": (partial(CHANGE, metric=True, find_all=True), timed),
    "items": (partial(ItemSearch, range(60), find_all=True, seed=0, budget=300), polluted),
}
scenes = pytest.mark.parametrize(("make", "probe"), SCENES.values(), ids=SCENES)


def drive(search, probe, between=lambda search: search):
    rng, records = random.Random(0), []
    while not search.done:
        for question in reversed(search.ask(5)):
            search = between(search)
            search.tell(question, answer := probe(question.subject, rng))
            records.append((question.id, question.key, answer))
    return search.result, sorted(json.loads(json.dumps(records)))


@scenes
def test_pickled_before_every_answer_it_goes_on_the_same(make, probe):
    assert drive(make(), probe, lambda s: pickle.loads(pickle.dumps(s))) == drive(make(), probe)


@scenes
@pytest.mark.parametrize(("written", "read"), [(0.8, 0.9999), (0.9999, 0.8)])
def test_it_takes_in_answers_from_a_rule_that_stops_sooner_or_later(make, probe, written, read):
    first, records = drive(make(confidence=written), probe)
    search = make(confidence=read, budget=len(records) + 300)
    search.restore(records)
    assert search.tests == len(records)
    assert not search.done or read < written or first.verdict == "undecided"
    result, _ = drive(search, probe)
    if isinstance(search, ItemSearch):
        assert {cause.items for cause in result.causes} == {(7, 30), (44,)}
    else:
        assert {change.version for change in result.changes} >= {70}


def test_answers_that_follow_other_causes_name_nothing():
    search = ItemSearch(range(8), find_all=True, seed=0)
    while not search.result.causes:
        (question,) = search.ask()
        search.tell(question, 7 in question.subject)
    search.restore([(99, [[[2], [7]], [], 3], False)])
    assert [cause.items for cause in search.result.causes] == [(7,)]


@pytest.mark.parametrize("search", [ChangeSearch, ItemSearch])
def test_the_example_in_its_docstring_runs(search):
    (example,) = doctest.DocTestFinder(recurse=False).find(search)
    assert doctest.DocTestRunner().run(example) == (0, 3)
