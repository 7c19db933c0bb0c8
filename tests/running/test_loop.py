import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect import InputError, Result, Search, Verdict, find_change
from noisect.running.loop import Trial, run


class Counting(Search):
    """Asks 0, 1, 2... and is decided once `needed` answers have counted."""

    def __init__(self, needed, **settings):
        super().__init__(**settings)
        self.needed, self.asked, self.learned = needed, 0, []

    def _choose(self):
        self.asked += 1
        return self.asked - 1, self.asked - 1

    def _learn(self, key, answer):
        self.learned.append((key, answer))

    def _decided(self):
        return len(self.learned) >= self.needed

    @property
    def result(self):
        verdict = Verdict.FOUND if self._decided() else Verdict.UNDECIDED
        return Result(verdict=verdict, confidence=0.95, tests=self.tests, switches=0, reason="")


def test_without_an_executor_the_probe_runs_in_the_calling_thread():
    search = Counting(3)
    run(search, lambda _: threading.get_ident())
    assert search.learned == [(n, threading.get_ident()) for n in range(3)]


def test_each_answer_is_recorded_before_the_next_question_is_asked():
    search, seen = Counting(3), []
    with ThreadPoolExecutor(1) as executor:
        run(
            search,
            lambda n: Trial(-n, seconds=0.5),
            executor=executor,
            on_answer=lambda question, trial: seen.append((search.asked, trial)),
        )
    assert seen == [(n + 1, Trial(-n, 0.5)) for n in range(3)]


def test_free_slots_are_refilled_while_a_slow_test_runs():
    overtaken = threading.Event()

    def probe(n):
        if n == 5:
            overtaken.set()
        return overtaken.wait(30) if n == 0 else True

    search = Counting(6, budget=6)
    with ThreadPoolExecutor(2) as executor:
        run(search, probe, executor=executor, jobs=2)
    assert search.learned == [(n, True) for n in range(6)]


@given(jobs=st.integers(1, 6), budget=st.integers(0, 20))
def test_the_budget_is_spent_exactly(jobs, budget):
    search, calls = Counting(100, budget=budget), []
    with ThreadPoolExecutor(jobs) as executor:
        result = run(search, calls.append, executor=executor, jobs=jobs)
    assert sorted(calls) == list(range(budget))
    assert (result.verdict, result.tests) == ("undecided", budget)


def test_answers_that_overtook_an_abandoned_test_do_not_decide():
    release = threading.Event()
    with ThreadPoolExecutor(2) as executor:
        result = run(
            Counting(2, budget=5),
            lambda n: n or release.wait(30),
            executor=executor,
            jobs=2,
            max_time=0.1,
        )
        release.set()
    assert result.verdict == "undecided"


@pytest.mark.parametrize("threads", [False, True])
def test_an_exception_propagates_and_leaves_the_search_usable(threads):
    search = Counting(3)
    with ThreadPoolExecutor(1) as executor, pytest.raises(ZeroDivisionError):
        run(search, lambda n: 1 / (n - 1), executor=executor if threads else None)
    run(search, float)
    assert search.learned == [(0, -1), (2, 2), (3, 3)]


@pytest.mark.parametrize("settings", [{"jobs": 0}, {"jobs": 2}, {"max_time": float("nan")}])
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        run(Counting(1), float, **settings)


def test_find_change_finds_it_and_passes_its_settings_on():
    assert find_change(lambda v: np.bool_(v >= 37), range(100), seed=0).culprit == 37
    assert find_change(lambda v: v >= 37, range(100), budget=2).tests == 2
    assert find_change(lambda v: v >= 37, range(100), max_time=0).tests == 0
