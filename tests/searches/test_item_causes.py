"""Lists that no single culprit explains: rival causes, and items that undo another."""

import json
import random
from itertools import combinations

import pytest

from noisect import ItemSearch, find_item
from tests.error_rates import assert_seldom


def either(causes):
    return lambda items: not causes.isdisjoint(items)


@pytest.mark.parametrize("size", [2, 3, 6, 11])
def test_either_of_two_causes_is_named(size):
    for causes in map(set, combinations(range(size), 2)):
        result = find_item(either(causes), range(size), seed=0, budget=200)
        assert result.culprit in causes


@pytest.mark.parametrize(("causes", "without", "within"), [(6, 0, 1), (2, 0, 0.3), (3, 0.05, 0.5)])
def test_several_flaky_causes_end_in_one_of_them(causes, without, within):
    def is_wrong(seed):
        rng = random.Random(seed)
        guilty = set(rng.sample(range(8), causes))

        def fails(items):
            return rng.random() < (within if guilty & set(items) else without)

        return find_item(fails, range(8), seed=seed, budget=1000).culprit not in guilty

    assert_seldom(is_wrong)


def undone(cause, undoers, rng=None, without=0, within=1):
    def fails(items):
        shows = set(cause) <= set(items) and not set(undoers) & set(items)
        return rng.random() < (within if shows else without) if rng else shows

    return fails


def answered(search, fails, workers=1):
    records = []
    while not search.done:
        for question in search.ask(workers):
            search.tell(question, answer := fails(question.subject))
            records.append((question.id, question.key, answer))
    return json.loads(json.dumps(records))


@pytest.mark.parametrize(("without", "within", "workers"), [(0, 1, 1), (0.05, 0.9, 1), (0, 1, 8)])
def test_a_cause_that_the_next_item_undoes_is_found(without, within, workers):
    def is_wrong(seed):
        rng, search = random.Random(seed), ItemSearch(range(200), seed=seed, budget=2000)
        cause = rng.randrange(199)
        answered(search, undone([cause], [cause + 1], rng, without, within), workers)
        return search.result.culprit != cause

    assert_seldom(is_wrong)


@pytest.mark.parametrize(("cause", "find_all"), [([70], False), ([70], True), ([20, 70], False)])
def test_a_search_in_a_part_says_so_and_resumes(cause, find_all):
    first, second = (ItemSearch(range(500), find_all=find_all, seed=0) for _ in range(2))
    second.restore(answered(first, undone(cause, [71])))
    assert [list(found.items) for found in first.result.causes] == [cause]
    assert "whole list hides it" in first.result.reason
    assert second.result.causes == first.result.causes


@pytest.mark.parametrize(
    ("fails", "cause"),
    [
        (lambda items: items[-1:] == [3], (3,)),  # Every other item undoes it.
        (lambda items: 9 in items and 3 in items[items.index(9) :], (9, 3)),
    ],
)
def test_a_cause_that_needs_another_order_is_found_where_that_is_allowed(fails, cause):
    first, second = (ItemSearch(range(20), reorder=True, seed=0) for _ in range(2))
    second.restore(answered(first, fails))
    assert first.result.causes[0].items == second.result.causes[0].items == cause


def test_a_part_that_failed_by_accident_is_left_for_the_whole_list():
    accidents = 3

    def fails(items):
        nonlocal accidents
        scattered = len(items) > 1 and items != list(range(len(items)))
        accidents -= scattered
        return scattered and accidents >= 0

    first, second = (ItemSearch(range(50), seed=0, budget=5000) for _ in range(2))
    records = answered(first, fails)
    second.restore(records)
    assert any(len(key) == 4 and key[2] == 0 for _, key, _ in records), "no part was searched"
    assert first.result.verdict == second.result.verdict == "none"
    assert first.result.within == second.result.within


def test_none_still_takes_under_a_thousand_tests():
    result = find_item(lambda items: False, range(50), seed=0)
    assert (result.verdict, result.tests <= 1000) == ("none", True)


def test_the_first_of_many_sure_causes_is_named_without_delay():
    def is_slow(seed):
        result = find_item(lambda subset: any(item < 6 for item in subset), range(100), seed=seed)
        return result.tests > 25 or result.culprit >= 6

    assert_seldom(is_slow)
