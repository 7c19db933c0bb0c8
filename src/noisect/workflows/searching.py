"""What every searching command does: take up the journal, test, and print the verdict."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import click
from platformdirs import user_state_path

from noisect.cli.options import EXIT_CODES, SearchOptions
from noisect.cli.report import remember, remember_verdict, write_report
from noisect.display.text import counted, printable
from noisect.errors import NoisectError, SetupError
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.leftovers import cleared, note_pointed_to
from noisect.probes.process.pruning import LogPruner, with_logs
from noisect.probes.scripts import helper_digests
from noisect.report.base import Report, as_json
from noisect.report.masking import Mask
from noisect.report.progress import progress_for, say
from noisect.running.journal import Journal, make_private, read_journal
from noisect.running.loop import Trial, run
from noisect.searches.base import Outcome, Question, Search, Subject, Verdict
from noisect.workflows.idle import IdleWatch
from noisect.workflows.watching import Watch


def state_home() -> Path:
    """Where a search that belongs to no repository keeps its journal, for this user's eyes only."""
    home = user_state_path("noisect")
    make_private(home)
    return home


@contextmanager
def open_search(
    home: Path,
    kind: str,
    identity: Mapping[str, Any],
    options: SearchOptions,
    inputs: Mapping[Path, str] | None = None,
) -> Iterator["OpenSearch"]:
    """Hold the journal of one search. `identity` is all that gives its answers their meaning.

    `inputs` are digests of other files that the test uses; by default, of the command's helper
    scripts. If one has changed, the search starts anew.
    """
    timeouts = {"timeout": options.timeout, "on_timeout": options.on_timeout}
    # Not the address: a scheduler that was lost may come back at another.
    where = {"cluster": True} if options.scheduler else {}
    whole = {**identity, **timeouts, **where}
    if inputs is None:
        words = [*identity["command"], identity.get("build") or identity.get("setup") or ""]
        inputs = helper_digests(words, Path.cwd())
    digests = {str(path): digest for path, digest in inputs.items()}
    journal_for = partial(Journal, home, kind, whole, seed=options.seed)
    edited = None if options.restart else _edited_since(journal_for().path, digests)
    restart = options.restart or bool(edited)
    with journal_for(restart=restart) as journal, cleared(journal), ExitStack() as stack:
        if edited:
            say(f"{edited} has changed since the last run, so the search starts anew.")
        journal.note(inputs=digests)
        try:
            opened = OpenSearch(journal, options, kind)
            if options.scheduler:
                runner = _cluster_runner(options.scheduler, journal, identity, options)
                opened.runner = stack.enter_context(runner)
            yield opened
        except SetupError:
            journal.finish("set-up")  # Once that is put right, these answers would mislead.
            raise
        except KeyboardInterrupt as interruption:
            interruption.add_note(f"The answers so far are kept. {_how_to_go_on(options)}.")
            raise


def _edited_since(journal: Path, digests: Mapping[str, str]) -> str | None:
    """A file that is not as it was when this journal's unfinished search last ran."""
    with suppress(NoisectError):  # There is none, or opening it will explain.
        saved = read_journal(journal)
        if saved.verdict is None and saved.records:
            before = saved.notes.get("inputs", digests)
            return min((path for path, _ in before.items() ^ digests.items()), default=None)
    return None


@contextmanager
def _cluster_runner(
    address: str, journal: Journal, identity: Mapping[str, Any], options: SearchOptions
) -> Iterator[CommandRunner]:
    from noisect.probes.cluster.connection import connect
    from noisect.probes.cluster.dispatch import Dispatcher
    from noisect.probes.cluster.runner import ClusterRunner, SameFolder
    from noisect.probes.cluster.sites import Plan

    folder = SameFolder(Path.cwd(), identity.get("scripts", {}))
    plan = Plan(folder, options.timeout, options.on_timeout == "skip")
    # A metric is often a timing too.
    machine_file = journal.outputs / "machine" if identity.get("reading") else None
    if machine_file:
        say("Measuring on one worker only, since readings differ between machines.")
    with connect(address) as client, Dispatcher(client, plan, machine_file) as dispatcher:
        yield ClusterRunner(dispatcher, journal.directory, journal.outputs)


class OpenSearch:
    """A journal, and a runner for the probe's commands. `settings` go to the search's class."""

    def __init__(self, journal: Journal, options: SearchOptions, kind: str) -> None:
        self._journal = journal
        self._kind = kind
        self._options = options
        self._limit_reached: str | None = None
        self.directory = journal.directory
        self.settings: dict[str, Any] = {
            "confidence": options.confidence,
            "budget": options.budget,
            "seed": journal.seed,
        }
        self.runner = self.fresh_runner()

    @property
    def journal(self) -> Journal:
        return self._journal

    def fresh_runner(self) -> CommandRunner:
        """A runner for tests that follow `run`, which stops `runner`."""
        return CommandRunner(
            self.directory,
            self._journal.outputs,
            timeout=self._options.timeout,
            skip_timeouts=self._options.on_timeout == "skip",
        )

    def run(
        self,
        search: Search[Subject, Outcome],
        probe: Callable[[Subject], Trial],
        report: Report[Outcome],
        watch: Watch | None = None,
    ) -> Outcome:
        """Go on from the journal's answers. No test is left running when this ends."""
        jobs, max_time = self._options.jobs, self._options.max_time
        started = monotonic()
        remember(self._journal, search)
        # The rows of --history are in the journal too, but were never run.
        if ran := [record for record in self._journal.restore(search) if record.seconds]:
            say(f"Resuming after {counted(len(ran), 'test')} (--restart starts anew).")
        if watch:
            watch.take_up(ran)
        pruner = LogPruner(self._kind, self.runner.logs, self._journal.records())
        idle = IdleWatch(ran)

        with progress_for(report, search.tests) as progress, ThreadPoolExecutor(jobs) as executor:

            def on_answer(question: Question[Subject], trial: Trial) -> None:
                self._journal.append(question, trial)
                pruner.recorded(question.key, trial)
                progress.count_test()
                if watch:
                    watch.see(trial)
                idle.see(question.subject, trial)

            try:
                result = run(
                    search,
                    pruner.watching(probe),
                    executor=executor,
                    jobs=jobs,
                    max_time=max_time,
                    on_answer=on_answer,
                )
                idle.require_a_test()
                if watch:
                    watch.conclude(result.verdict)
            finally:
                self.runner.stop()

        if result.verdict == Verdict.UNDECIDED or not search.settled:
            if self._options.budget is not None and result.tests >= self._options.budget:
                self._limit_reached = " with a larger --budget"
            elif max_time is not None and monotonic() - started >= max_time:
                self._limit_reached = ""
                if result.verdict == Verdict.UNDECIDED:
                    result = replace(result, reason="The time limit came before a verdict.")
        return result

    def conclude(self, result: Outcome, report: Report[Outcome]) -> int:
        """Print the result, and give the exit code."""
        example = report.example(result, with_logs(self.directory, self._journal.records()))
        output = self.directory / example.output if example and example.output else None
        note_pointed_to(self._journal, output)
        if self._options.json:
            where = {"output": output, "journal": self._journal.path, "seed": self._journal.seed}
            click.echo(as_json(result, **where))
        else:
            click.echo(printable(Mask(self.directory).text(report.words(result, output))))
        # Only now: a verdict that nobody saw is printed again by the next run.
        if self._limit_reached is None:
            self._journal.finish(result.verdict)
        else:
            say(f"{_how_to_go_on(self._options)}{self._limit_reached}.")
        remember_verdict(self._journal, report.words(result, None))
        if self._options.report:
            write_report(self._journal.path, Path(self._options.report))
        return EXIT_CODES[result.verdict]


def _how_to_go_on(options: SearchOptions) -> str:
    return "To go on, run the same command" + (" without --restart" if options.restart else "")
