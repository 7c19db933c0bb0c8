"""Taking up a search's journal, or beginning one, with a runner for its commands."""

import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from noisect.errors import InputError, NoisectError, SetupError
from noisect.probes.process.command import CommandRunner
from noisect.probes.readers.readings import Reading
from noisect.probes.scripts import helper_digests, script_digests
from noisect.report.progress import say
from noisect.running.descriptions import Description, Json
from noisect.running.journal import Journal, SavedSearch, read_journal, state_home
from noisect.workflows.leftovers import cleared
from noisect.workflows.options import SearchOptions
from noisect.workflows.searching import OpenSearch, how_to_go_on


@dataclass(frozen=True)
class UserTest:
    """The user's command, how it is read, and the script that builds or sets up for it."""

    command: Sequence[str]
    reading: Reading = field(default_factory=Reading)
    preparation: str | None = None
    folder: Path = field(default_factory=Path.cwd)

    def __str__(self) -> str:
        return shlex.join(self.command)

    @property
    def words(self) -> list[str]:
        return [*self.command, *filter(None, [self.preparation])]

    def identity(self) -> Json:
        scripts = script_digests(self.words, self.folder)
        return {
            "command": self.command,
            "scripts": {str(path): digest for path, digest in scripts.items()},
            "folder": str(self.folder),
            **self.reading.identity,
        }


@dataclass(frozen=True, kw_only=True)
class Filing:
    """What a command adds to the journal, beyond its description and its test.

    Attributes:
        home: The folder of journals, if not the user's state directory.
        identity: Further parts of the identity, or ones to replace.
        formerly: Parts that an unfinished journal may have in place of those.
        settings: Further settings, for a report.
        inputs: Digests of other files that the test uses, if not just its helper scripts. If one
            has changed, the search starts anew.
        keeps_files_apart: Whether runs take turns or have their own folders, under any jobs.
    """

    home: Path | None = None
    identity: Json = field(default_factory=dict)
    formerly: Json = field(default_factory=dict)
    settings: Json = field(default_factory=dict)
    inputs: Mapping[Path, str] | None = None
    keeps_files_apart: bool = False


@contextmanager
def open_search(
    description: Description, test: UserTest, options: SearchOptions, filing: Filing | None = None
) -> Iterator[OpenSearch]:
    """Hold the journal of one search, whose `confidence` and `budget` come from the options."""
    filing = filing or Filing()
    if (file := test.reading.capture.file) and options.jobs > 1 and not filing.keeps_files_apart:
        raise InputError(f"Runs would overwrite each other's {file}. Leave out --jobs.")
    description = replace(description, confidence=options.confidence, budget=options.budget)
    identity = {**description.identity(), **test.identity(), **filing.identity}
    identity |= {"timeout": options.timeout, "on_timeout": options.on_timeout}
    if options.scheduler:  # Not its address: a scheduler that was lost may come back at another.
        identity["cluster"] = True
    home, kind = filing.home or state_home(), description.kind
    if filing.formerly and _unfinished(Journal(home, kind, {**identity, **filing.formerly})):
        identity |= filing.formerly
    inputs = helper_digests(test.words, test.folder) if filing.inputs is None else filing.inputs
    digests = {str(path): digest for path, digest in inputs.items()}
    edited = not options.restart and _edited(_unfinished(Journal(home, kind, identity)), digests)
    restart = options.restart or bool(edited)
    with (
        Journal(home, kind, identity, seed=options.seed, restart=restart) as journal,
        cleared(journal),
        ExitStack() as stack,
    ):
        if edited:
            say(f"{edited} has changed since the last run, so the search starts anew.")
        settings = {**description.settings(), **filing.settings}
        journal.note(inputs=digests, settings=settings, command=_command_line(options, journal))
        try:
            opened = OpenSearch(
                journal, options, kind, description.search(journal.seed), test.reading, test.command
            )
            if options.scheduler:
                opened.runner = stack.enter_context(_on_cluster(journal, identity, options))
            yield opened
        except SetupError:
            journal.finish("set-up")  # Once that is put right, these answers would mislead.
            raise
        except KeyboardInterrupt as interruption:
            interruption.add_note(f"The answers so far are kept. {how_to_go_on(options)}.")
            raise


def _unfinished(journal: Journal) -> SavedSearch | None:
    with suppress(NoisectError):  # There is none, or opening it will explain.
        saved = read_journal(journal.path)
        return saved if saved.verdict is None and saved.records else None
    return None


def _edited(saved: SavedSearch | None, digests: Mapping[str, str]) -> str | None:
    """A file that is not as it was when the search last ran."""
    before = saved.notes.get("inputs", digests) if saved else digests
    return min((path for path, _ in before.items() ^ digests.items()), default=None)


def _command_line(options: SearchOptions, journal: Journal) -> str:
    """The command that repeats this search."""
    words = sys.argv[1:]
    if options.seed is None:
        words[1:1] = ["--seed", str(journal.seed)]
    return shlex.join(["noisect", *words])


@contextmanager
def _on_cluster(
    journal: Journal, identity: Mapping[str, Any], options: SearchOptions
) -> Iterator[CommandRunner]:
    from noisect.probes.cluster.connection import connect
    from noisect.probes.cluster.dispatch import Dispatcher
    from noisect.probes.cluster.runner import ClusterRunner, SameFolder
    from noisect.probes.cluster.sites import SitePlan

    folder = SameFolder(Path.cwd(), identity["scripts"])
    plan = SitePlan(folder, options.timeout, options.on_timeout == "skip")
    # A metric is often a timing too.
    machine_file = journal.outputs / "machine" if identity.get("reading") else None
    if machine_file:
        say("Measuring on one worker only, since readings differ between machines.")
    with (
        connect(str(options.scheduler)) as client,
        Dispatcher(client, plan, machine_file) as dispatcher,
    ):
        yield ClusterRunner(dispatcher, journal.directory, journal.outputs)
