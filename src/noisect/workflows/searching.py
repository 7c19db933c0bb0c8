"""What every searching command does with its open journal: test, and print the verdict."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from noisect.display.text import counted, printable
from noisect.probes.process.command import CommandRunner
from noisect.probes.readers.readings import Reading
from noisect.report.base import Report, as_json
from noisect.report.masking import Mask
from noisect.report.progress import progress_for, say
from noisect.running.figure import Figure
from noisect.running.journal import Journal
from noisect.running.loop import Trial, run
from noisect.searches.base import Outcome, Question, Search, Stop
from noisect.workflows.advice import RepeatAdvice
from noisect.workflows.gauge import Gauge
from noisect.workflows.idle import IdleWatch
from noisect.workflows.leftovers import note_pointed_to
from noisect.workflows.options import EXIT_CODES, SearchOptions
from noisect.workflows.pruning import LogPruner, with_logs
from noisect.workflows.repeater import Repeater, Subjects
from noisect.workflows.reporting import write_report
from noisect.workflows.watching import FailureWatch


class OpenSearch:
    """A search, its journal, and a runner for the probe's commands."""

    def __init__(
        self,
        journal: Journal,
        options: SearchOptions,
        kind: str,
        search: Search[Any, Any],
        reading: Reading,
        command: Sequence[str],
    ) -> None:
        self.journal, self._options, self._kind, self._reading = journal, options, kind, reading
        self._command = command
        self.search: Any = search
        self.runner = self.fresh_runner()

    def fresh_runner(self) -> CommandRunner:
        """A runner for tests that follow `run`, which stops `runner`."""
        return CommandRunner(
            self.journal.directory,
            self.journal.outputs,
            timeout=self._options.timeout,
            skip_timeouts=self._options.on_timeout == "skip",
        )

    def run(
        self,
        probe: Callable[[Any], Trial],
        report: Report[Outcome],
        watch: FailureWatch | None = None,
        past: int = 0,
        *,
        target: Figure | None = None,
        landmarks: Sequence[Any] = (),
        subjects: Subjects | None = None,
    ) -> Outcome:
        """Go on from the journal's answers, of which the first `past` were never run.

        No test is left running when this ends. `target` and `landmarks` are a `Gauge`'s, and
        `subjects` a `Repeater`'s.
        """
        gauge = repeater = None
        if subjects and self._reading.repeat is not None:
            repeater = Repeater(self.journal, self._reading, subjects)
            probe = partial(repeater.read, probe)
        could_repeat = subjects and self._reading.kind == "failure" and not repeater
        advice = RepeatAdvice(self._command) if could_repeat else None
        if self._reading.kind == "metric":
            gauge = Gauge(self.journal, self.search, report, self._reading.worse, target, landmarks)
            probe = partial(gauge.read, probe)
        records = self.journal.restore(self.search, past)
        if ran := records[past:]:
            say(f"Resuming after {counted(len(ran), 'test')} (--restart starts anew).")
        if watch:
            watch.take_up(ran)
        pruner, idle = LogPruner(self._kind, self.runner.logs, records), IdleWatch(ran)
        jobs, max_time = self._options.jobs, self._options.max_time

        with progress_for(report, self.search.tests) as progress, ThreadPoolExecutor(jobs) as pool:

            def on_answer(question: Question[Any], trial: Trial) -> None:
                for keeper in filter(None, [gauge, repeater]):
                    keeper.note()
                self.journal.append(question, trial)
                pruner.recorded(question.key, trial)
                progress.count_test()
                if watch:
                    watch.see(trial)
                if advice:
                    advice.see(trial)
                idle.see(question.subject, trial)

            try:
                result: Outcome = run(
                    self.search,
                    pruner.watching(probe),
                    executor=pool,
                    jobs=jobs,
                    max_time=max_time,
                    on_answer=on_answer,
                )
                idle.require_a_test()
                if watch:
                    watch.conclude(result.verdict)
                if gauge:
                    gauge.conclude(result.verdict)
            finally:
                self.runner.stop()
        return result

    def conclude(self, result: Outcome, report: Report[Outcome]) -> int:
        """Print the result, and give the exit code."""
        journal, records = self.journal, self.journal.records()
        report.count_trials(result, records)
        example = report.example(result, with_logs(journal.directory, records))
        output = journal.directory / example.output if example and example.output else None
        note_pointed_to(journal, output)
        if self._options.json:
            read: dict[str, Any] = (
                {"unit": report.unit.name, "first_read": report.first.text} if report.first else {}
            )
            read |= (
                {"per_trial": {side: rate._asdict() for side, rate in report.per_trial.items()}}
                if report.per_trial
                else {}
            )
            text = as_json(result, **read, output=output, journal=journal.path, seed=journal.seed)
        else:
            text = printable(Mask(journal.directory).text(report.words(result, output)))
        print(text, flush=True)
        # Only now: a verdict that nobody saw is printed again by the next run.
        # It is kept as it was printed, since a later rule might not reach it from these answers.
        journal.note(verdict=[len(records), report.words(result, None)])
        if result.stopped == Stop.BUDGET:
            say(f"{how_to_go_on(self._options)} with a larger --budget.")
        elif result.stopped == Stop.TIME:
            say(f"{how_to_go_on(self._options)}.")
        elif result.stopped == Stop.ENVIRONMENT:
            say(f"Put that right first. {how_to_go_on(self._options)}.")
        else:
            journal.finish(result.verdict)
        if self._options.report:
            write_report(journal.path, Path(self._options.report))
        return EXIT_CODES[result.verdict]


def how_to_go_on(options: SearchOptions) -> str:
    return "To go on, run the same command" + (" without --restart" if options.restart else "")
