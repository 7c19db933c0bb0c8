"""A search with no good end."""

import random
from statistics import mean

import pytest

from noisect import ChangeSearch
from noisect.running.loop import run
from noisect.searches.change.open_ended import OpenEndedSearch
from tests.error_rates import assert_seldom

NAMES = [f"c{number}" for number in range(2001)]


def flaky(seed, back, before=0.0, after=0.5, testable=lambda age: True):
    rng = random.Random(seed)

    def probe(name):
        age = 2000 - int(name[1:])
        return rng.random() < (after if age <= back else before) if testable(age) else None

    return probe


def search(probe, seed, names=NAMES, **settings):
    return run(OpenEndedSearch(names, seed=seed, budget=5000, **settings), probe)


@pytest.mark.parametrize(("back", "before", "after"), [(0, 0, 1), (200, 0, 0.5), (30, 0.1, 0.6)])
def test_it_finds_the_culprit_as_often_as_it_claims(back, before, after):
    def is_missed(seed):
        return search(flaky(seed, back, before, after), seed).culprit != NAMES[-1 - back]

    assert_seldom(is_missed)


def test_it_takes_at_most_twice_the_tests_of_a_given_range():
    walked = mean(search(flaky(seed, 200), seed).tests for seed in range(20))
    given = mean(run(ChangeSearch(NAMES[-257:], seed=s), flaky(s, 200)).tests for s in range(20))
    assert walked <= 2 * given


def test_it_walks_past_a_broken_stretch():
    probe = flaky(0, 200, after=1, testable=lambda age: not 50 < age < 80)
    assert search(probe, 0, confidence=0.999).culprit == NAMES[-201]


@pytest.mark.parametrize(("oldest", "limit"), [(300, "cannot be tested"), (2000, "none older")])
def test_an_old_symptom_is_followed_as_far_as_it_can_be(oldest, limit):
    def is_missed(seed):
        result = search(flaky(seed, 9999, testable=lambda age: age <= oldest), seed)
        said = f"at least {oldest:,} versions" in result.reason and limit in result.reason
        return not (said and result.verdict == "ambiguous")

    assert_seldom(is_missed)


def test_a_symptom_that_never_shows_is_not_looked_for():
    result = search(lambda name: False, 0)
    assert (result.verdict, result.tests, result.switches) == ("none", 598, 0)


def test_a_culprit_on_a_branch_from_before_the_good_end():
    parents = {name: [NAMES[at]] for at, name in enumerate(NAMES[1:101])}
    parents |= {"side": ["c2"], "c95": ["c94", "side"]}
    names = [*NAMES[:95], "side", *NAMES[95:101]]
    result = search(lambda n: n == "side" or int(n[1:]) >= 95, 0, names, parents=parents)
    assert result.culprit == "side"


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("seed", range(4))
def test_its_answers_bring_another_to_the_same_verdict(seed, workers):
    first, second = (OpenEndedSearch(NAMES, seed=seed, budget=3000) for _ in range(2))
    probe, records = flaky(seed, 500, after=0.3), []
    while not first.done:
        for question in first.ask(workers):
            records.append((question.id, question.key, probe(question.subject)))
            first.tell(question, records[-1][2])
    second.restore(records)
    assert first.settled
    assert (second.result.culprit, second.good_end) == (first.result.culprit, first.good_end)
