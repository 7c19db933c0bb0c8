"""The one loop: ask, test, record, tell."""

import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from threading import TIMEOUT_MAX
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

from noisect.errors import InputError, NoisectError
from noisect.running.executors import adapt
from noisect.running.figure import Figure
from noisect.running.pacing import Timed
from noisect.searches.base import Outcome, Question, Search, Stop, Subject, Verdict
from noisect.searches.change.symptom import Way, with_ways

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Trial:
    """What a probe may return in place of a bare answer, to say more about the test.

    `lapse` says why there is no answer: the build failed, the runner ran no test, it could not be
    asked for many trials, or the test failed in a way that gives none.
    `ways` say how a failure failed, for a search for a change.
    `figure` is the number behind an answer that was printed, and `printed` the text that held it.
    `repeated` has the trials of a run that was asked for many, and `remark` why it had only one.
    """

    answer: Any
    seconds: float | None = None
    output: Path | None = None
    lapse: Literal["unbuilt", "unrun", "unrepeated", "failed"] | None = None
    ways: tuple[Way, ...] = ()
    figure: Figure | None = None
    printed: str = ""
    repeated: Timed | None = None
    remark: str = ""


def run(
    search: Search[Subject, Outcome],
    probe: Callable[[Subject], Any],
    *,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
    on_answer: Callable[[Question[Subject], Trial], None] | None = None,
) -> Outcome:
    """Drive a search until it is done or `max_time` seconds have passed.

    Up to `jobs` tests run at once on the executor, by default as many as it can take; with no
    executor, each runs in the calling thread.
    `on_answer` sees each answer before the next question is asked. A probe's exception
    propagates. However the loop ends, it withdraws its open questions, and leaves tests that
    have started to the owner of the executor.
    """
    submit, width = (None, 1) if executor is None else adapt(executor)
    jobs = width if jobs is None else jobs
    if not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"jobs must be a whole number from 1 up; got {jobs}.")
    if jobs > 1 and executor is None:
        raise InputError(f"jobs={jobs} needs an executor, such as ThreadPoolExecutor({jobs}).")
    if max_time is not None and not max_time >= 0:
        raise InputError(f"max_time must be a number of seconds, or None; got {max_time}.")
    deadline = monotonic() + (math.inf if max_time is None else max_time)
    unanswered: dict[int, Question[Subject]] = {}
    running: dict[Future[Any], Question[Subject]] = {}

    def take(question: Question[Subject], reply: Any) -> None:
        trial = reply if isinstance(reply, Trial) else Trial(reply)
        answer = search.check_answer(trial.answer)
        del unanswered[question.id]
        search.tell(question, with_ways(answer, trial.ways))
        if on_answer is not None:
            on_answer(question, replace(trial, answer=answer))

    try:
        while not search.done and monotonic() < deadline:
            questions = search.ask(jobs - len(running))
            for question in questions:
                unanswered[question.id] = question
            if not unanswered:
                break
            if submit is None:
                take(questions[0], probe(questions[0].subject))
                continue
            for question in questions:
                running[submit(probe, question.subject)] = question
            patience = min(deadline - monotonic(), TIMEOUT_MAX)
            finished, _ = wait(running, patience, FIRST_COMPLETED)
            lost = {future for future in finished if future.cancelled()}
            # Answers before errors, so that one broken test loses no finished one.
            for future in sorted(
                finished - lost, key=lambda f: (bool(f.exception()), running[f].id)
            ):
                if not search.done:
                    take(running.pop(future), future.result())
            if lost and not search.done:
                raise NoisectError(
                    "The executor cancelled a test. Check that it, or its scheduler, still runs."
                )
        # Read before withdrawing: that releases answers which overtook the slow tests.
        return _with_cause(search.current, search.stopped, monotonic() >= deadline)
    finally:
        for future in running:
            future.cancel()
        for question in unanswered.values():
            search.cancel(question)


def _with_cause(result: Outcome, stopped: Stop | None, out_of_time: bool) -> Outcome:
    if stopped or not out_of_time:
        return replace(result, stopped=stopped)
    if result.verdict == Verdict.UNDECIDED:
        result = replace(result, reason="The time limit came before a verdict.")
    return replace(result, stopped=Stop.TIME)
