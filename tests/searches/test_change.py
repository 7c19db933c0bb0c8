import random
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import noisect
from benchmarks.flaky import Flake, search
from noisect import ChangeSearch, InputError, find_change
from tests.error_rates import assert_seldom

sure = partial(find_change, seed=0, budget=5000)


@pytest.mark.parametrize(
    "flake",
    [
        Flake(0, 0.3),
        Flake(0.05, 0.3, 64),
        Flake(0.2, 0.8, 100_000),
        Flake(0.5, 1, 64, "last"),
        Flake(0.1, 0.4, 2, "first"),
        Flake(0.5, 0.67, 2, "last"),
        Flake(0, 0.01, 2, "first"),
        Flake(0.5, 0.5, 2),
        Flake(0.6, 0.1, 16),
    ],
    ids=str,
)
def test_wrong_no_more_often_than_it_claims(flake):
    assert_seldom(lambda seed: search(flake, seed, budget=100_000).wrong)


def test_a_higher_confidence_is_kept_too():
    # To catch 0.2% would take ten times the runs.
    assert_seldom(
        lambda seed: search(Flake(0.2, 0.8, 8), seed, confidence=0.999).wrong, 0.001, caught=0.01
    )


def test_none_for_a_steady_test():
    result = sure(lambda version: False, range(1025))
    assert (result.verdict, result.culprit, result.candidates) == ("none", None, [])
    assert result.tests <= 1000
    assert "doubled" in result.reason
    # Half a point would go unseen in this many tests at most as often as claimed.
    assert 0.995**result.after.tests <= 1 - result.confidence <= 0.05


def test_none_for_an_old_flake_takes_about_a_thousand_tests_or_fewer():
    tests = [search(Flake(0.1, 0.1), seed).tests for seed in range(40)]
    assert np.mean(tests) <= 1000 + 3 * np.std(tests) / np.sqrt(len(tests))


def test_a_fix_is_reported_as_one():
    result = sure(lambda version: version < 40, range(100))
    assert (result.culprit, result.direction) == (40, "better")
    assert (result.before.rate, result.after.rate) == (1, 0)


@given(st.data())
def test_a_steady_failure_is_traced_in_any_graph(data):
    size = data.draw(st.integers(2, 25))
    parents = {v: data.draw(st.sets(st.integers(0, v - 1), max_size=2)) for v in range(1, size)}
    tips = set(range(1, size - 1)).difference(*parents.values())
    parents[size - 1] |= tips
    tainted = {culprit := data.draw(st.integers(1, size - 1))}
    for version in range(1, size):
        if parents[version] & tainted:
            tainted.add(version)
    assert sure(tainted.__contains__, range(size), parents=parents).culprit == culprit


def test_a_right_hint_saves_tests_and_a_wrong_one_is_overruled():
    flake, runs = Flake(0.1, 0.7, 1024, "last"), 60
    right, wrong = np.zeros(1025), np.zeros(1025)
    right[-1] = wrong[-2] = 1
    plain, helped = (
        [search(flake, seed, weights=weights) for seed in range(runs)] for weights in (None, right)
    )
    assert sum(run.tests for run in helped) < sum(run.tests for run in plain)
    assert_seldom(lambda seed: search(flake, seed, weights=wrong).wrong)


def test_a_switch_cost_buys_fewer_switches():
    free, dear = (
        [search(Flake(0, 0.3), seed, switch_cost=cost) for seed in range(15)] for cost in (0, 20)
    )
    total = [sum(run.tests + 20 * run.switches for run in runs) for runs in (free, dear)]
    assert total[1] < total[0] / 2


def broken(stretch, culprit):
    return lambda version: None if version in stretch else version >= culprit


@pytest.mark.parametrize("culprit", [100, 299, 702, 900])
def test_a_long_unbuildable_stretch_is_left_in_few_tests(culprit):
    result = sure(broken(range(300, 701), culprit), range(1025))
    assert (result.culprit, result.tests < 40) == (culprit, True)


@pytest.mark.parametrize("culprit", [300, 512, 701])
def test_a_culprit_in_a_stretch_is_ambiguous_with_the_range(culprit):
    result = sure(broken(range(300, 701), culprit), range(1025))
    assert (result.verdict, result.culprit) == ("ambiguous", None)
    assert result.candidates == list(range(300, 702))
    assert result.tests < 90


@pytest.mark.parametrize(("stretch", "culprit"), [(range(40), 20), (range(60, 101), 80)])
def test_a_culprit_past_an_untestable_end_is_not_called_none(stretch, culprit):
    result = sure(broken(stretch, culprit), range(101))
    assert result.verdict == "ambiguous"
    assert culprit in result.candidates
    assert len(result.candidates) <= len(stretch) + 1


def test_an_untestable_fork_point_is_named_from_its_branches():
    parents = {"fork": ["good"], "a": ["fork"], "b": ["fork"], "bad": ["a", "b"]}
    result = sure(
        lambda v: None if v == "fork" else v != "good", ["good", *parents], parents=parents
    )
    assert result.culprit == "fork"


def test_a_probe_that_always_skips_ends_soon():
    result = sure(lambda version: None, range(100_000))
    assert (result.verdict, result.tests < 20) == ("ambiguous", True)


def test_skips_at_random_do_not_hide_the_culprit():
    def is_unnamed(seed):
        rng = random.Random(seed)
        result = sure(lambda v: None if rng.random() < 0.2 else v >= 77, range(200), seed=seed)
        assert 77 in result.candidates
        return result.verdict != "found"

    assert_seldom(is_unnamed)


def test_a_spent_budget_is_undecided_with_the_suspects_left():
    result = find_change(lambda version: version >= 700, range(1025), budget=12)
    assert (result.verdict, result.culprit, result.tests) == ("undecided", None, 12)
    assert 700 in result.candidates
    assert "budget" in result.reason


def test_looking_at_a_search_does_not_change_it():
    def questions(look):
        _, probe = Flake(0, 0.1).plant(0)
        running, asked = ChangeSearch(range(1025), seed=0), []
        while not running.done:
            for question in running.ask():
                running.tell(question, probe(question.subject))
                asked.append(question.subject)
                if look:
                    assert sum(running.progress().profile) <= 1 + 1e-9
                    assert running.result.tests == len(asked)
        return asked

    assert questions(look=True) == questions(look=False)


def test_versions_need_not_be_hashable():
    versions = [{"build": number} for number in range(9)]
    assert sure(lambda version: version["build"] >= 3, versions).culprit == {"build": 3}


@pytest.mark.parametrize(
    ("versions", "settings", "cause"),
    [
        (["only"], {}, "at least 2"),
        (["a", "b", "a"], {}, "twice"),
        ("abc", {"weights": [1, 1]}, "one weight a version"),
        ("abc", {"weights": [1, -1, 1]}, "from 0 up"),
        ("abc", {"min_effect": 0.5}, "above 1"),
        ("abc", {"switch_cost": -1}, "switch_cost"),
        ("abc", {"confidence": 95}, "such as 0.95"),
        ("abc", {"parents": {"c": ["a"]}}, "not an ancestor"),
        ("abc", {"parents": {"c": ["b"], "b": ["c"]}}, "cycle"),
        (range(10**9), {}, "limit"),
    ],
)
def test_bad_input_is_named(versions, settings, cause):
    with pytest.raises(InputError, match=cause):
        ChangeSearch(versions, **settings)


def test_a_number_is_not_taken_for_a_failure():
    with pytest.raises(noisect.InputError, match="not True"):
        find_change(lambda version: 0.25, range(9))
