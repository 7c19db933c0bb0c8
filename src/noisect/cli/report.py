"""`noisect report`: a page from a journal, and what a search notes down for it."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import click

from noisect.errors import InputError, NoisectError

if TYPE_CHECKING:
    from noisect.report.page import Page
    from noisect.running.journal import Journal, SavedSearch

_JOURNAL = "journal.sqlite"


@click.command(short_help="Write a page about a search, finished or not.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="noisect-report.html",
    show_default=True,
    metavar="FILE",
    help="Where to write: HTML, or Markdown if FILE ends in .md. Replaces only a report.",
)
@click.argument("journal", required=False, type=click.Path(exists=True, path_type=Path))
def report(journal: Path | None, output: Path) -> None:
    """Write the verdict and the evidence of a search, which may still be running.

    JOURNAL is the file that --json names, or its folder. The default is the latest search in this
    repository or from this folder.

    \b
    Examples:
      noisect report
      noisect report -o verdict.md
    """
    journal = journal or _latest()
    write_report(journal / _JOURNAL if journal.is_dir() else journal, output)


def write_report(journal_path: Path, destination: Path) -> None:
    from noisect.report.progress import say
    from noisect.running.journal import read_journal
    from noisect.workflows.replay import page_of, replayed

    if destination.resolve() == journal_path.resolve():
        raise InputError(f"{destination} is the journal itself. Name another file for the report.")
    saved = read_journal(journal_path)
    page = _git_noisect_page(saved) if saved.kind == "git" else page_of(saved, replayed(saved))
    text = page.markdown() if destination.suffix.lower() == ".md" else page.html()
    way_out = (
        f"The answers are kept: run `noisect report {shlex.quote(str(journal_path))} -o FILE` "
        "with another FILE."
    )
    check_destination(destination, way_out)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Opening /dev/stdout anew would empty a file that it is redirected to.
        stream = _stream_behind(destination)
        with open(stream or destination, "w", encoding="utf-8", closefd=not stream) as file:
            file.write(text)
    except OSError as error:
        raise NoisectError(f"Cannot write {destination} ({error.strerror}). {way_out}") from error
    say(f"Wrote {destination}")


def check_destination(destination: Path, way_out: str = "Name another file, or delete it.") -> None:
    """Refuse to replace anything but an earlier report."""
    if destination.is_file() and destination.stat().st_size and not _stream_behind(destination):
        from noisect.report.page import is_report

        if not is_report(destination):
            raise InputError(
                f"{destination} exists and is not a noisect report, so it is left alone. {way_out}"
            )


def _stream_behind(destination: Path) -> int | None:
    """The descriptor of stdout or stderr, if that is where the path leads."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(destination.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def remember(journal: "Journal", search: Any) -> None:
    """Note the settings that may differ between runs, and so are no part of the identity."""
    context = click.get_current_context(silent=True)
    given, name = (context.params, context.command.name) if context else ({}, None)
    settings = {"confidence": search.confidence, "budget": given.get("budget")}
    if name == "bisect":
        from noisect.cli.bisect import _effect

        settings["min_effect"] = _effect(given["min_effect"], search.metric)
        settings["suspects"] = given["suspects"]
        settings["past"] = -search.tests  # Rows of --history are answers, but no tests.
    elif name == "which" and given["victim"]:
        settings["items"] = search._items.tolist()  # The identity has their places, not names.
    elif name == "odd":
        settings["find_all"] = given["find_all"]
    elif name == "root":
        settings["precision"] = search._precision
    words = sys.argv[1:]
    if given.get("seed") is None:
        words[1:1] = ["--seed", str(journal.seed)]
    journal.note(settings=settings, command=shlex.join(["noisect", *words]))


def remember_verdict(journal: "Journal", words: str) -> None:
    """Keep the verdict as it was printed: it may rest on checks that the answers do not hold."""
    journal.note(verdict=[len(journal.records()), words])


def _latest() -> Path:
    from noisect.probes.git.repository import Repository
    from noisect.running.journal import read_journal
    from noisect.workflows.searching import state_home

    in_repository: list[Path] = []
    with suppress(NoisectError):
        in_repository += Repository.discover(Path.cwd()).state_dir.glob(f"*/{_JOURNAL}")
    everywhere = in_repository.copy()
    with suppress(OSError):  # There is no state home, and it cannot be made.
        everywhere += state_home().glob(f"*/{_JOURNAL}")
    for path in sorted(everywhere, key=_last_written, reverse=True):
        with suppress(InputError):  # Whose an unreadable journal is cannot be told.
            if path in in_repository or read_journal(path).identity["folder"] == str(Path.cwd()):
                return path
    raise InputError(
        "No search has been run from this folder. Go to where it ran, or give its journal: "
        "`noisect report JOURNAL`."
    )


def _last_written(journal: Path) -> float:
    # In WAL mode, answers go to SQLite's log first, and a reader may leave an empty one.
    log = journal.with_name(f"{_JOURNAL}-wal")
    with suppress(FileNotFoundError):
        if (status := log.stat()).st_size:
            return status.st_mtime
    return journal.stat().st_mtime


def _git_noisect_page(saved: "SavedSearch") -> "Page":
    """`git noisect` keeps its range in the checkout, beside the journal."""
    from noisect.probes.git.repository import Repository
    from noisect.report.evidence import change_charts
    from noisect.workflows.git.bisection import Bisection
    from noisect.workflows.git.standing import Standing
    from noisect.workflows.git.state import State
    from noisect.workflows.replay import Replayed, page_of

    repo = Repository.discover(Path.cwd())
    checkout = saved.path.resolve().parents[2] / saved.identity["checkout"]
    if saved.verdict or checkout != repo.git_dir:
        raise InputError(
            "A `git noisect` bisection is reported from its own checkout, before `git noisect "
            "reset`. For another search, give its journal: `noisect report JOURNAL`."
        )
    journal = cast("Journal", SimpleNamespace(seed=saved.seed, records=saved.records.copy))
    bisection = Bisection(repo, State.load(repo), journal)
    bisection.require_range()
    standing, runs, state = Standing(bisection), bisection.evidence(), bisection.state
    bisection.records = []

    def name(commit: str) -> str:
        return f"{commit[:9]} {repo.describe(commit).subject}"

    charts = change_charts(bisection.search(), runs, bisection.span.commits, name, "%")
    start = ["git", "noisect", "start", *["--first-parent"] * state.first_parent]
    steps = [[*start, str(state.bad), *state.good, *(["--", *state.paths] if state.paths else [])]]
    steps += [["git", "noisect", "run", *state.command]] if state.command else []
    saved = saved._replace(records=runs, notes={"command": "\n".join(map(shlex.join, steps))})
    return page_of(saved, Replayed(standing.result, standing.report, charts))
