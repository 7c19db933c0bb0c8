import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.items import Pollution, search
from noisect import InputError, ItemSearch
from noisect.running.loop import run
from tests.error_rates import assert_seldom


def find(probe, items, **settings):
    return run(ItemSearch(items, seed=0, budget=20_000, **settings), probe)


@pytest.mark.parametrize(
    ("pollution", "workers"),
    [
        (Pollution(0.05, 0.4, 64), 1),
        (Pollution(0.2, 0.8, 2), 1),
        (Pollution(0.5, 0.5, 4), 1),
        (Pollution(0, 0.5, 64, "either"), 1),
        (Pollution(0.05, 0.7, 32, "both"), 1),
        (Pollution(0, 0.7, 64, "both"), 16),
    ],
    ids=str,
)
def test_wrong_no_more_often_than_it_claims(pollution, workers):
    assert_seldom(lambda seed: search(pollution, seed, workers)[0])


@pytest.mark.parametrize(("workers", "rounds"), [(1, 21), (32, 2)])
def test_a_steady_cause_among_1024(workers, rounds):
    for seed in range(20):
        wrong, taken = search(Pollution(0, 1), seed, workers)
        assert not wrong
        assert taken <= rounds


def test_a_cause_that_fires_three_times_in_ten_takes_at_most_140_tests():
    tests = [search(Pollution(0, 0.3), seed)[1] for seed in range(60)]
    assert np.mean(tests) <= 140 + 3 * np.std(tests) / np.sqrt(len(tests))


@given(st.sets(st.integers(0, 19), min_size=1, max_size=3))
def test_a_group_is_named_whole_and_subsets_keep_their_order(group):
    asked = []

    def probe(items):
        asked.append(items)
        return group <= set(items)

    result = find(probe, range(20))
    assert result.causes[0].items == tuple(sorted(group))
    assert result.culprit == (tuple(sorted(group)) if len(group) > 1 else min(group))
    assert all(items == sorted(set(items)) for items in asked)
    assert sorted(group) in asked


def tangled(items):
    return "c" in items or "x" in items or {"f", "q"} <= set(items)


def test_find_all_goes_on_to_every_cause():
    result = find(tangled, "abcdefghijklmnopqrstuvwxyz", find_all=True)
    assert [cause.items for cause in result.causes] == [("c",), ("f", "q"), ("x",)]
    assert (result.verdict, result.culprit) == ("found", "c")
    assert "rules out" in result.reason


@pytest.mark.parametrize("cut", [0.01, 0.04, 1])
def test_a_journal_resumes_to_the_same_causes(cut):
    letters, records = "abcdefghijklmnopqrstuvwxyz", []
    first = run(
        ItemSearch(letters, find_all=True),
        tangled,
        on_answer=lambda question, trial: records.append((question.id, question.key, trial.answer)),
    )
    second = ItemSearch(letters, find_all=True)
    second.restore(json.loads(json.dumps(records[: int(cut * len(records))])))
    assert run(second, tangled).candidates == first.candidates


@pytest.mark.parametrize("always", [False, True])
def test_none_gives_the_counts_with_no_items_and_with_all(always):
    result = find(lambda items: always, range(1024))
    assert (result.verdict, result.culprit, result.causes) == ("none", None, [])
    assert result.without.rate == result.within.rate == always
    assert result.tests <= 1000


def test_one_item_is_still_confirmed():
    assert find(bool, ["only"]).culprit == "only"
    assert find(lambda items: False, ["only"]).verdict == "none"


def test_a_hundred_thousand_items():
    assert search(Pollution(0, 1, 100_000), 0, 32) == (False, 2)


def test_a_command_that_needs_an_item_still_gets_a_verdict():
    assert find(lambda items: 40 in items if items else None, range(64)).culprit == 40
    assert find(lambda items: False if items else None, range(64)).candidates == [0]


def test_a_probe_that_always_skips_ends():
    result = find(lambda items: None, range(64))
    assert (result.verdict, result.tests <= 20) == ("ambiguous", True)


def test_a_symptom_of_sheer_number_names_no_item():
    assert find(lambda items: len(items) > 20, range(64)).verdict == "ambiguous"


def test_no_items_is_an_error():
    with pytest.raises(InputError, match="at least 1 item"):
        ItemSearch([])
