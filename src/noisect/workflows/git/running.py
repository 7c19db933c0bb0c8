"""`git noisect run`: answering with a command, in the user's checkout."""

import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from noisect.errors import InputError, SetupError
from noisect.probes.git.checkout.watch import Watch
from noisect.probes.git.staleness import checkout_environment
from noisect.probes.process.command import CommandRunner
from noisect.probes.readers.readings import Reading
from noisect.report.progress import progress_for, say
from noisect.running.loop import Trial, run
from noisect.searches.base import Question, Stop
from noisect.searches.change.results import ChangeResult
from noisect.workflows.git.bisection import Bisection
from noisect.workflows.git.draws import Draw
from noisect.workflows.git.standing import (
    Standing,
    go_to,
    mention_edits,
    require_no_git_bisect,
    telling_log,
)
from noisect.workflows.git.state import Run
from noisect.workflows.idle import IdleWatch
from noisect.workflows.leftovers import cleared, note_pointed_to
from noisect.workflows.pruning import LogPruner
from noisect.workflows.watching import ChangeWatch


def run_command(
    bisection: Bisection, command: Sequence[str], timeout: float | None, **limits: Any
) -> Standing:
    """Test until there is a verdict. The answers given so far count too."""
    bisection.require_range()
    require_no_git_bisect(bisection)
    state, journal = bisection.state, bisection.journal
    if state.command not in ([], list(command)) and any(r.output for r in bisection.records):
        raise InputError(
            f"This bisection holds answers from another command, {shlex.join(state.command)}, "
            "whose failure rates may differ. Take them back with `git noisect undo`, or start anew."
        )
    with cleared(journal), nullcontext() if state.no_checkout else bisection.visitor:
        step = bisection.step("run")
        state.command = list(command)
        bisection.take(step)
        mention_edits(bisection)
        runner = CommandRunner(journal.directory, journal.outputs, timeout=timeout)
        try:
            test = _Tester(bisection, runner, command)
            standing = Standing(bisection)
            if not standing.decided and standing.owed:
                for commit in standing.owed:
                    test.record(commit, test(commit), None)
                standing = Standing(bisection)
            state.drawn = []
            state.save(bisection.repo)
            result = (
                standing.result if standing.decided else _search(bisection, standing, test, limits)
            )
        except SetupError as error:
            raise SetupError(f"{error}\n`git noisect undo` takes back these runs.") from None
        except KeyboardInterrupt as interruption:
            interruption.add_note("The answers so far are kept. To go on, run the same command.")
            raise
        finally:
            runner.stop()
    standing = Standing(bisection)
    if result.stopped == Stop.ENVIRONMENT:
        standing.result = result
        standing.doubt = f"{result.reason} Put that right, and run it again."
    note_pointed_to(journal, telling_log(bisection, standing))
    return standing


def _search(
    bisection: Bisection, standing: Standing, test: "_Tester", limits: dict[str, Any]
) -> ChangeResult[str]:
    search = standing.search
    watch, idle = ChangeWatch(search, None, jobs=1), IdleWatch([])
    watch.take_up(bisection.evidence())
    with progress_for(standing.report, search.tests) as progress:

        def on_answer(question: Question[str], trial: Trial) -> None:
            test.record(question.subject, trial, bisection.draw_of(search, question))
            progress.count_test()
            watch.see(trial)
            idle.see(question.subject, trial)

        result = run(search, test, on_answer=on_answer, **limits)
        watch.conclude(result.verdict)
    return result


class _Tester:
    """Tests a commit, and gives no answer if the user was at work meanwhile."""

    def __init__(self, bisection: Bisection, runner: CommandRunner, command: Sequence[str]) -> None:
        self._bisection, self._runner, self._command = bisection, runner, command
        self._where: dict[str, Any] = {"cwd": bisection.repo.cwd, "env": checkout_environment()}
        # With --no-checkout the test does not depend on the checkout, which the user may work in.
        self._watch = None if bisection.state.no_checkout else Watch(bisection.repo, say)
        self._at: str | None = None
        self._pruner = LogPruner("git", runner.logs, bisection.records)

    def __call__(self, commit: str) -> Trial:
        bisection, watch = self._bisection, self._watch
        if commit != self._at:
            if watch and self._at:
                watch.review()
            go_to(bisection, commit)
            self._at = commit
            if watch:
                watch.moved_to(commit)
            bisection.repo.cwd.mkdir(parents=True, exist_ok=True)
        trial = Reading().with_ways().trial(self._runner.execute(self._command, **self._where))
        if watch:
            watch.review("test", partial(self._runner.execute, self._command, **self._where))
        else:
            require_no_git_bisect(bisection)  # It would have moved BISECT_HEAD under the test.
        return trial

    def record(self, commit: str, trial: Trial, draw: Draw | None) -> None:
        runs = self._bisection.matched([Run(commit, trial.answer, draw, trial.ways)])
        self._bisection.add(runs, trial.seconds, trial.output)
        self._pruner.recorded(commit, trial)
