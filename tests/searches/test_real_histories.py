"""Machines and histories that break the model. benchmarks/real_histories.py has many more runs."""

import json
import random
from functools import partial
from itertools import count

import pytest

from benchmarks import scenes
from benchmarks.flaky import search
from noisect import ChangeSearch, ItemSearch, find_change, find_item
from noisect.running.loop import run
from noisect.searches.change.symptom import Failure, Way
from tests.error_rates import assert_seldom

sure = partial(find_change, seed=0, budget=5000, confidence=0.999)


@pytest.mark.parametrize(
    ("scene", "settings"),
    [
        (scenes.Bursts(0.4, 32), {"switch_cost": 20}),
        (scenes.Outage(0.3, 32), {"switch_cost": 20}),
        (scenes.Mended(0.3, 64), {}),
        (scenes.BrokenCommits(0.3, 64, share=0.06), {}),
        (scenes.SmallSteps(0.25, 32, steps=8), {}),
        (scenes.FaultyWorker(0.4, 32), {"switch_cost": 20, "workers": 4}),
    ],
    ids=str,
)
def test_it_ends_with_the_right_verdict(scene, settings):
    def is_wrong(seed):
        found = search(scene, seed, may_stay_open=True, budget=4000, **settings)
        return found.wrong or found.open

    assert_seldom(is_wrong)


@pytest.mark.parametrize(
    ("scene", "workers"),
    [
        (scenes.Bursts(0, 16, (0.02, 30)), 1),
        (scenes.Outage(0, 16), 1),
        (scenes.FaultyWorker(0, 4), 2),
    ],
    ids=str,
)
def test_bad_data_names_no_innocent_version(scene, workers):
    limits = {"may_stay_open": True, "budget": 250}
    assert_seldom(lambda seed: search(scene, seed, workers, switch_cost=20, **limits).wrong)


def test_after_an_outage_a_steady_test_is_cleared():
    clock = count()
    result = find_change(lambda version: 30 <= next(clock) < 70, range(200), seed=0, budget=2500)
    assert result.verdict == "none"


def flaky(rates, seed=0):
    """`rates` has the failure rate from each of some versions on."""
    rng = random.Random(seed)
    return lambda v: rng.random() < rates.get(max((at for at in rates if at <= v), default=0), 0)


def test_past_results_alone_decide_nothing():
    past = [(n, n % 8, n % 8 >= 5) for n in range(4000)]
    running = ChangeSearch(range(8), seed=0)
    running.restore(past, tested=False)
    assert (running.result.verdict, running.result.candidates) == ("undecided", [5])
    result = run(running, flaky({2: 0.7}))
    assert (result.culprit, result.is_part) == (2, False)


def test_past_results_that_are_nonsense_only_cost_tests():
    def is_missed(seed):
        rng, rows = random.Random(seed), []
        for version in rng.choices([0, 12, 13, 29, rng.randrange(30)], k=3):
            rate = rng.choice([0, 0.5, 0.9, 1])
            rows += [(version, rng.random() < rate) for _ in range(rng.choice([3, 30, 300]))]
        running = ChangeSearch(range(30), seed=seed, budget=150)
        running.restore([(n, *row) for n, row in enumerate(rows)], tested=False)
        return run(running, lambda version: version >= 13).culprit != 13

    assert_seldom(is_missed)


def test_one_stray_pass_of_the_bad_end_does_not_hold_up_the_verdict():
    at_bad_end = count()
    result = sure(lambda v: v >= 3 and not (v == 5 and next(at_bad_end) == 1), range(6))
    assert result.culprit == 3


@pytest.mark.parametrize(
    ("make", "probe"),
    [(ChangeSearch, lambda version: version >= 5), (ItemSearch, lambda items: 5 in items)],
)
def test_nor_do_those_of_another_search(make, probe):
    records, second = [], make(range(8))
    run(make(range(8)), probe, on_answer=lambda q, t: records.append((q.id, q.key, t.answer)))
    second.restore(records, tested=False)
    assert not second.done


@pytest.mark.parametrize("start", [3, 25, 70])
@pytest.mark.parametrize("switch_cost", [0, 20])
def test_when_everything_fails_from_some_moment_on_it_says_so(start, switch_cost):
    clock, probe = count(), flaky({77: 0.1})
    result = sure(lambda v: next(clock) >= start or probe(v), range(200), switch_cost=switch_cost)
    assert (result.verdict, result.stopped) == ("undecided", "environment")
    assert "environment changed" in result.reason
    assert result.tests < start + 250


def test_so_does_a_search_for_an_item():
    clock = count()
    result = find_item(lambda items: next(clock) >= 30, range(200), seed=0, budget=5000)
    assert (result.verdict, result.stopped) == ("undecided", "environment")


def test_so_does_a_search_whose_symptom_has_gone():
    clock, probe = count(), flaky({0: 0.3})
    result = sure(lambda v: next(clock) < 100 and probe(v), range(200))
    assert (result.verdict, result.stopped) == ("undecided", "environment")


def test_it_goes_on_once_the_environment_is_put_right():
    clock, probe, records = count(), flaky({77: 0.4}), []
    first, second = (ChangeSearch(range(200), seed=0, confidence=0.999) for _ in range(2))
    run(
        first,
        lambda v: next(clock) >= 20 or probe(v),
        on_answer=lambda question, trial: records.append((question.id, question.key, trial.answer)),
    )
    second.restore(json.loads(json.dumps(records)))
    assert (first.stopped, run(second, probe).culprit) == ("environment", 77)


def test_a_culprit_within_a_broken_stretch_is_ambiguous_with_it():
    result = sure(flaky({40: 1, 60: 0.2}), range(100))
    assert (result.verdict, result.candidates) == ("ambiguous", list(range(40, 61)))


def test_a_change_that_was_undone_is_not_the_culprit():
    assert sure(flaky({5: 1, 95: 0}), range(100)).culprit is None


def test_of_two_steps_it_goes_on_to_the_earlier_or_says_that_it_has_a_part():
    def is_silent(seed):
        result = find_change(flaky({5: 0.25, 15: 0.8}, seed), range(20), seed=seed)
        return result.culprit != 5 and not (result.culprit == 15 and "only part" in result.reason)

    assert_seldom(is_silent, 0.1)  # Only `strict` promises it.


def test_going_on_to_an_earlier_change_ends_beside_an_untestable_fork():
    parents, rates = {1: [0], 2: [1], 3: [1], 4: [2, 3]}, {0: 0, 2: 0.3, 3: 0, 4: 1}
    for seed in range(20):
        probe = flaky(rates, seed)
        result = sure(
            lambda v, probe=probe: None if v == 1 else probe(v),
            range(5),
            parents=parents,
            seed=seed,
        )
        assert {2, 4} & set(result.candidates)
        assert result.stopped == "settled"


def test_a_single_step_is_seldom_called_a_part():
    assert_seldom(
        lambda seed: find_change(flaky({0: 0.2, 9: 0.8}, seed), range(30), seed=seed).is_part
    )


@pytest.mark.parametrize(
    ("rates", "verdict"),
    [({0: 0.3, 5: 0.7}, "found"), ({0: 0.3, 5: 0.7, 8: 0.95}, "ambiguous"), ({5: 1}, "found")],
)
def test_strict_proves_that_the_culprit_is_the_whole_difference(rates, verdict):
    result = sure(flaky(rates), range(10), strict=True, budget=20_000)
    assert (result.verdict, result.is_part) == (verdict, verdict != "found")
    assert ("whole difference" if verdict == "found" else "only part") in result.reason
    assert result.candidates in ([5], [8])


def test_so_it_does_for_measurements():
    def find(*steps):
        return sure(
            lambda v: 100 + sum(r for at, r in steps if v >= at),
            range(99),
            metric=True,
            strict=True,
        )

    assert find((20, 30)).culprit == 20
    assert find((20, 30), (70, 3)).verdict == "ambiguous"


LOST = Way("test_order", "AssertionError", "order … was lost")
REWORDED, RENAMED = LOST._replace(words="no order"), LOST._replace(test="test_orders")
MISSING = Way("", "ImportError", "no module named helper")


def failing(*faults, seed=0):
    """Each fault is a way to fail, its rate, and the versions that have it."""
    rng = random.Random(seed)

    def probe(version):
        ways = tuple(way for way, rate, at in faults if version in at and rng.random() < rate)
        return Failure(ways) if ways else False

    return probe


@pytest.mark.parametrize("other_rate", [1, 0.5])
@pytest.mark.parametrize("rate", [1, 0.4])
def test_versions_that_fail_in_another_way_are_untestable(rate, other_rate):
    probe = failing((MISSING, other_rate, range(10, 75)), (LOST, rate, range(90, 100)))
    result = sure(probe, range(100))
    assert (result.culprit, result.symptom) == (90, [str(LOST)])
    assert result.other_failures == [str(MISSING)]


def test_a_culprit_behind_another_failure_is_ambiguous():
    result = sure(failing((MISSING, 1, range(30, 40)), (LOST, 1, range(40, 100))), range(100))
    assert (result.verdict, result.candidates) == ("ambiguous", list(range(30, 41)))


@pytest.mark.parametrize(("former", "rate"), [(REWORDED, 1), (RENAMED, 1), (MISSING, 0.4)])
def test_a_change_of_wording_hides_no_culprit(former, rate):
    result = sure(failing((former, rate, range(30, 60)), (LOST, rate, range(60, 100))), range(100))
    assert result.culprit == 30
    assert set(result.symptom) == {str(LOST), str(former)}


def test_every_way_that_the_bad_end_fails_counts():
    result = sure(failing((MISSING, 1, range(30, 100)), (LOST, 1, range(60, 100))), range(100))
    assert (result.culprit, set(result.symptom)) == (30, {str(LOST), str(MISSING)})


@pytest.mark.parametrize("part", ["words", "test"])
def test_a_part_that_never_repeats_tells_no_failure_from_another(part):
    names = map(str, count())
    result = sure(lambda v: v >= 30 and Failure((LOST._replace(**{part: next(names)}),)), range(99))
    assert (result.culprit, result.other_failures, result.tests < 40) == (30, [], True)


def test_items_are_named_by_the_coin_too():
    def is_named(seed):
        _, probe = scenes.Bursts(0, calm=(0.02, 30)).plant(seed)
        return run(ItemSearch(range(8), seed=seed, budget=200), lambda items: probe(0)).culprit

    assert_seldom(lambda seed: is_named(seed) is not None)
