import json
import math
import random
from functools import cache
from itertools import count

import numpy as np
import pytest

from benchmarks import fleets, timings
from benchmarks.flaky import Flake, search
from noisect import ChangeSearch, InputError, find_change
from noisect.running.loop import run
from tests.error_rates import assert_seldom


def timed(steps, seed=0, sd=0.01):
    rng = random.Random(seed)
    return lambda v: 5 * math.prod(s for at, s in steps.items() if v >= at) * rng.gauss(1, sd)


def measure(probe, versions=range(257), seed=0, **settings):
    return find_change(probe, versions, metric=True, seed=seed, budget=3000, **settings)


def two_speeds(rng):
    return (rng.choice([1, 1.2]) for _ in count())


def warming_up(rng):
    return (rng.gauss(1, 0.005) * (1 + 3 / step) for step in count(1))


@pytest.mark.parametrize(
    ("noise", "step"),
    [
        (fleets.spikes, 0.3),
        (fleets.drift, 0.3),
        (two_speeds, 0),
        (warming_up, 0),
        (warming_up, 0.05),
    ],
)
def test_measurements_are_wrong_no_more_often_than_claimed(noise, step):
    tests = []

    def is_wrong(seed):
        wrong, taken, _ = timings.ours(noise, step, seed, budget=150)
        tests.append(taken)
        return wrong

    assert_seldom(is_wrong)
    assert not step or np.median(tests) < 150


def test_the_least_effect_is_seldom_called_none():
    assert_seldom(
        lambda seed: measure(timed({1: 1.02}, seed, 0.02), range(2), seed).verdict == "none"
    )


def test_the_size_of_a_step_has_an_interval_that_holds():
    @cache
    def step(seed):
        return measure(timed({90: 1.1}, seed, 0.03), seed=seed).step

    assert_seldom(lambda seed: not step(seed).interval[0] <= 0.1 <= step(seed).interval[1])
    assert_seldom(lambda seed: step(seed).whole is not None)


def test_units_change_nothing():
    seconds, nanos = timed({90: 0.8}), timed({90: 0.8})
    one, other = measure(seconds), measure(lambda version: nanos(version) * 1e9)
    assert (one.culprit, one.direction, one.tests) == (90, "better", other.tests)
    assert one.step.after * 1e9 == pytest.approx(other.step.after)


@pytest.mark.parametrize(("before", "after"), [(0, 3), (-5, -4), (2, math.inf), (4, 0)])
def test_readings_of_any_sign_and_timeouts(before, after):
    result = measure(lambda version: after if version >= 77 else before)
    assert result.culprit == 77
    assert (result.step.before, result.step.after) == pytest.approx((before, after), rel=0.01)


def test_a_count_from_zero_has_the_mean_that_was_read():
    rng, counts = np.random.default_rng(0), []

    def probe(version):
        counts.extend([rng.poisson(2)] * (version >= 77))
        return int(counts[-1]) if version >= 77 else 0

    step = measure(probe).step
    assert (step.before, step.after, step.effect) == (0, pytest.approx(np.mean(counts)), math.inf)


def spiking(seed, factor, before, after):
    rng = random.Random(seed)

    def probe(version):
        slow = rng.random() < (after if version >= 171 else before)
        return rng.lognormvariate(0, 0.03) * (factor if slow else 1)

    return probe


@pytest.mark.parametrize(("factor", "before"), [(math.inf, 0), (2, 0.05)])
def test_a_change_in_only_some_readings_is_found(factor, before):
    def is_missed(seed):
        return measure(spiking(seed, factor, before, 0.4), seed=seed).culprit != 171

    assert_seldom(is_missed, caught=0.3)


def test_a_change_in_spikes_counts_them_and_gives_means():
    result = measure(spiking(0, 3, 0, 0.3))
    step, slow = result.step, result.step.spikes[1] / result.after.tests
    assert result.direction == "worse"
    assert step.spikes[0] == 0
    assert step.after == pytest.approx(1 + 2 * slow, rel=0.03)


def test_spikes_at_both_ends_do_not_hold_up_none():
    def is_open(seed):
        return measure(spiking(seed, 2, 0.1, 0.1), seed=seed).tests > 900

    assert_seldom(is_open, caught=0.25)


def test_none_says_what_it_rules_out():
    result = measure(timed({}))
    assert (result.verdict, result.step) == ("none", None)
    assert "2%" in result.reason


def test_of_two_steps_it_names_one_and_says_that_it_is_part():
    result = measure(timed({60: 1.1, 200: 1.2}))
    assert result.culprit in (60, 200)
    assert result.step.whole == pytest.approx(0.32, abs=0.03)


def test_a_second_step_is_seldom_passed_over_in_silence():
    def is_silent(seed):
        return not measure(timed({20: 1.25, 200: 1.64}, seed, 0.05), seed=seed).is_part

    assert_seldom(is_silent, 0.1)  # Only `strict` promises it.


def test_a_slowdown_that_was_mended_is_looked_past():
    result = measure(timed({50: 2, 170: 0.5, 200: 1.2}))
    assert (result.culprit, result.step.effect) == (200, pytest.approx(0.2, abs=0.03))


def test_find_all_names_each_step_and_resumes():
    probe, records = timed({60: 1.1, 130: 0.9, 200: 1.3}), []
    first = run(
        ChangeSearch(range(257), metric=True, find_all=True, seed=0),
        probe,
        on_answer=lambda question, trial: records.append((question.id, question.key, trial.answer)),
    )
    assert first.culprit in {change.version for change in first.changes} >= {200}
    second = ChangeSearch(range(257), metric=True, find_all=True)
    second.restore(json.loads(json.dumps(records)))
    assert second.result == first
    rising = measure(timed({60: 1.1, 130: 1.1, 200: 1.3}), find_all=True)
    assert sorted(change.version for change in rising.changes) == [60, 130, 200]


BRANCHED = {"m1": ["good"], "s1": ["m1"], "s2": ["s1"], "m2": ["m1"], "merge": ["m2", "s2"]}
BRANCHED |= {"m3": ["merge"], "bad": ["m3"]}
HOLDING = {"s2": {"s2", "merge", "m3", "bad"}, "merge": {"merge", "m3", "bad"}, "bad": {"bad"}}


@pytest.mark.parametrize("culprits", [["s2"], ["merge"], ["s2", "bad"]])
def test_steps_in_a_graph(culprits):
    def probe(version):
        return 1.2 ** sum(version in HOLDING[culprit] for culprit in culprits)

    result = measure(probe, ["good", *BRANCHED], parents=BRANCHED, find_all=True)
    assert {change.version for change in result.changes} == set(culprits)


@pytest.mark.parametrize("stretch", [range(100, 140), range(30), range(230, 257)])
def test_a_step_among_versions_that_cannot_be_measured(stretch):
    probe = timed({120: 1.1})
    result = measure(lambda version: None if version in stretch else probe(version))
    assert result.candidates == (list(range(100, 141)) if 120 in stretch else [120])


@pytest.mark.parametrize("testable", [range(5, 100), range(91), range(20, 81)])
def test_a_step_is_named_when_an_end_cannot_be_measured(testable):
    reading = timed({50: 1.3})
    result = find_change(
        lambda v: reading(v) if v in testable else None, range(100), metric=True, budget=500, seed=0
    )
    assert (result.verdict, result.culprit) == ("found", 50)


def test_a_pass_or_fail_is_not_taken_for_a_measurement():
    with pytest.raises(InputError, match="a number"):
        measure(lambda version: True)


@pytest.mark.parametrize(
    "flake", [Flake(0.1, 0.5, 16), Flake(0, 0.3, 2), Flake(0.5, 0.5, 2)], ids=str
)
def test_the_strict_rule_ends_and_keeps_its_bound(flake):
    assert_seldom(lambda seed: search(flake, seed, strict=True, budget=20_000).wrong)


def test_quick_failures_do_not_hasten_the_verdict():
    """Failures come back at once and passes late, yet the verdict waits for the passes."""
    running = ChangeSearch(range(2), seed=0)
    questions = running.ask(60)
    rng = random.Random(0)
    answers = [rng.random() < 0.3 for _ in questions]
    answers[0] = False
    for question in (q for q, failed in zip(questions, answers, strict=True) if failed):
        running.tell(question, True)
    assert running.tests > 10
    assert running.result.before.tests + running.result.after.tests == 0


def test_versions_that_are_ready_cost_no_switch():
    def visited(ready):
        _, probe = Flake(0, 0.3).plant(0)
        running, asked = ChangeSearch(range(1025), switch_cost=50, seed=0), []
        running.ready = ready
        run(running, lambda version: asked.append(version) or probe(version))
        return len(set(asked))

    assert visited(lambda: range(0, 1025, 2)) > visited(None)


@pytest.mark.parametrize("workers", [2, 8])
def test_several_workers_reach_none_too(workers):
    assert_seldom(lambda seed: search(Flake(0.5, 0.5, 2), seed, workers, budget=5000).wrong)


def test_failures_that_overtake_a_slow_test_still_lead_to_both_ends():
    running, asked = ChangeSearch(range(7), switch_cost=20, seed=0), []
    running.ask()  # It is never answered, so every later answer is out of turn.
    for _ in range(19):
        (question,) = running.ask()
        asked.append(question.subject)
        running.tell(question, True)
    assert set(asked) == {0, 6}
