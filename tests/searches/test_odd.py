import json
import math
import random
from functools import cache

import numpy as np
import pytest

from benchmarks import fleets
from benchmarks.fleets import Fleet, search
from noisect import InputError, OddSearch
from noisect.running.loop import run
from tests.error_rates import assert_seldom


def find(probe, arms=8, seed=0, **settings):
    return run(OddSearch(range(arms), seed=seed, budget=20_000, **settings), probe)


def noisy(levels, seed=0, sd=0.03):
    rng = random.Random(seed)
    return lambda arm: 50 * levels.get(arm, 1) * rng.lognormvariate(0, sd)


@pytest.mark.parametrize(
    "fleet",
    [
        Fleet(6, fleets.drift, effect=0.03),
        Fleet(6, fleets.spikes, spread=0.03),
        Fleet(8, fleets.heavy_tails, odd=2),
        Fleet(3),
    ],
    ids=["borderline in drift", "spikes", "two odd", "three arms"],
)
def test_wrong_no_more_often_than_it_claims(fleet):
    assert_seldom(lambda seed: search(fleet, seed)[0])


def test_the_interval_holds_the_effect():
    @cache
    def result(seed):
        return find(noisy({3: 1.25}, seed, 0.1), seed=seed)

    def misses(seed):
        interval = result(seed).interval
        return interval and not interval[0] <= 0.25 <= interval[1]

    assert_seldom(misses)
    effects = [result(seed).effect or 0 for seed in range(80)]
    assert np.median(effects) == pytest.approx(0.25, abs=0.03)


def test_units_change_nothing():
    seconds, micros = noisy({5: 1.3}), noisy({5: 1.3})
    one, other = find(seconds), find(lambda arm: micros(arm) * 1e6)
    assert (one.culprit, one.tests) == (other.culprit, other.tests)
    assert one.interval == pytest.approx(other.interval)


def test_naming_one_does_not_clear_the_rest_but_find_all_does():
    levels = {2: 1.5, 9: 1.4}
    one, every = find(noisy(levels), 16), find(noisy(levels), 16, find_all=True)
    assert len(one.culprits) == 1
    assert "not cleared" in one.reason
    assert {odd.arm for odd in every.culprits} == set(levels)
    assert len(every.cleared) == 14


@pytest.mark.parametrize(
    ("worse", "level", "culprit"),
    [("lower", 0.7, 4), ("higher", 0.7, None), ("either", 0.7, 4), ("either", 1.4, 4)],
)
def test_which_way_is_worse(worse, level, culprit):
    result = find(noisy({4: level}), worse=worse)
    assert result.culprit == culprit
    assert culprit is None or result.effect == pytest.approx(level - 1, abs=0.06)


def test_much_faster_arms_do_not_make_typical_ones_odd():
    levels = dict.fromkeys(range(3), 0.3)
    assert_seldom(lambda seed: find(noisy(levels, seed, 0.15), seed=seed).verdict != "none")


def failing(rest, odd, seed, kind=bool):
    rng = random.Random(seed)
    return find(lambda arm: kind(rng.random() < (odd if arm == 1 else rest)), 4, seed)


@pytest.mark.parametrize(("rest", "odd"), [(0, 0), (0.05, 0.05), (0, 0.3), (0.1, 0.4)])
def test_passes_and_failures(rest, odd):
    assert_seldom(lambda seed: failing(rest, odd, seed).culprit != (1 if odd > rest else None))


@pytest.mark.parametrize(("rest", "odd"), [(0, 0), (0.05, 0.05), (0, 0.3), (0.1, 0.4)])
def test_ones_and_zeros_are_failures_and_passes(rest, odd):
    assert failing(rest, odd, 0, int) == failing(rest, odd, 0, bool)


@pytest.mark.parametrize("worse", ["higher", "lower"])
def test_a_timeout_is_a_very_bad_reading(worse):
    healthy = noisy({})
    assert find(lambda arm: math.inf if arm == 6 else healthy(arm), worse=worse).culprit == 6


@pytest.mark.parametrize("typical", [7, -7])
def test_readings_with_no_noise(typical):
    assert find(lambda arm: typical).verdict == "none"
    result = find(lambda arm: typical + 3.5 * (arm == 2))
    assert (result.culprit, result.effect) == (2, pytest.approx(0.5))


def test_an_unreachable_arm_is_reported_and_never_cleared():
    healthy = noisy({})
    result = find(lambda arm: None if arm == 3 else healthy(arm))
    assert (result.verdict, result.unreachable, result.candidates) == ("ambiguous", [3], [3])
    assert find(lambda arm: None).verdict == "ambiguous"


def test_a_switch_cost_buys_fewer_switches():
    free, dear = (
        sum(r.tests + 10 * r.switches for _, r in (search(Fleet(32), s, **cost) for s in range(20)))
        for cost in ({}, {"switch_cost": 10})
    )
    assert dear < 0.75 * free


def test_open_questions_are_on_different_arms():
    probe, running = noisy({7: 1.3}), OddSearch(range(12), seed=0)
    while not running.done:
        questions = running.ask(8)
        assert 0 < len({question.subject for question in questions}) == len(questions)
        for question in reversed(questions):
            running.tell(question, probe(question.subject))
    assert running.result.culprit == 7


def test_a_journal_rebuilds_the_same_verdict():
    records = []
    first = run(
        OddSearch(range(8), seed=0),
        noisy({1: 1.3}),
        on_answer=lambda question, trial: records.append((question.id, question.key, trial.answer)),
    )
    second = OddSearch(range(8))
    second.restore(json.loads(json.dumps(records)))
    assert second.result == first


@pytest.mark.parametrize(
    ("arms", "settings", "cause"),
    [
        ("ab", {}, "at least 3"),
        ("aba", {}, "twice"),
        ("abc", {"tolerance": 0.3}, "must be the larger"),
        ("abc", {"worse": "slower"}, "higher"),
    ],
)
def test_bad_input_is_named(arms, settings, cause):
    with pytest.raises(InputError, match=cause):
        OddSearch(arms, **settings)
