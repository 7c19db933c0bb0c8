"""`noisect bisect`: which commit made a test flaky?"""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from noisect.cli.options import SearchOptions, search_options


@click.command(
    short_help="Find the commit that made a test flaky.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="--good REV [OPTIONS] --",
)
@click.option(
    "--good",
    multiple=True,
    required=True,
    metavar="REV",
    help="A commit from before the change. Repeat it for several.",
)
@click.option(
    "--bad", default="HEAD", show_default=True, metavar="REV", help="A commit from after it."
)
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="PATHSPEC",
    help="Suspect only commits that touch this. Repeat it for several.",
)
@click.option("--first-parent", is_flag=True, help="Treat each merged branch as one commit.")
@click.option("--in-place", is_flag=True, help="Test in this checkout, which must be clean.")
@click.option(
    "--min-effect",
    type=click.FloatRange(1, min_open=True),
    default=2.0,
    show_default=True,
    metavar="FACTOR",
    help='The rise in the odds of failure that "no culprit" rules out.',
)
@search_options
@click.argument("command", nargs=-1, required=True, metavar="COMMAND...")
def bisect(**arguments: Any) -> None:
    """Find the commit that changed how often COMMAND fails.

    COMMAND exits 0 for a pass, 125 if it cannot test the commit, and 1 to 124 for a failure. It
    runs in worktrees of noisect's own. If interrupted, run the same command to go on.

    \b
    Example:
      noisect bisect --good v1.2 -- pytest -x tests/test_io.py
    """
    sys.exit(run_bisect(Path.cwd(), **arguments))


def run_bisect(
    cwd: Path,
    command: Sequence[str],
    good: Sequence[str],
    bad: str = "HEAD",
    *,
    paths: Sequence[str] = (),
    first_parent: bool = False,
    in_place: bool = False,
    min_effect: float = 2.0,
    options: SearchOptions,
) -> int:
    """Search the repository around `cwd`, print the verdict, and give the exit code."""
    from noisect.cli.searching import open_search
    from noisect.probes.git.checkouts import InPlace, Worktrees
    from noisect.probes.git.history import load_range
    from noisect.probes.git.repository import Repository
    from noisect.probes.scripts import script_digests
    from noisect.report.change import ChangeReport, Description
    from noisect.report.progress import say
    from noisect.report.text import counted
    from noisect.running.loop import Trial
    from noisect.searches.change import ChangeSearch

    if in_place and options.jobs > 1:
        raise click.UsageError("--in-place has only one checkout. Leave out --jobs or --in-place.")
    repo = Repository.discover(cwd)
    span = load_range(repo, good, bad, paths, first_parent)
    # A tracked script comes from the commit under test, whatever is in the checkout.
    scripts = {
        str(path): digest
        for path, digest in script_digests(command, repo.cwd).items()
        if not (path.is_relative_to(repo.root) and repo.git("ls-files", f":(literal){path}"))
    }
    identity = {
        "command": command,
        "scripts": scripts,
        "folder": str(repo.cwd),
        "range": span.identity,
        "in_place": in_place,
    }

    def describe(commit: str) -> Description:
        about = repo.describe(commit)
        details = [about.hash, about.subject, f"{about.author}, {about.date}"]
        return Description(f"{about.hash[:9]} {about.subject}", details)

    with open_search(repo.state_dir, "bisect", identity, options) as opened:
        search = ChangeSearch(
            span.commits, parents=span.parents, min_effect=min_effect, **opened.settings
        )
        report = ChangeReport(search, describe, shlex.join(command), "commit")
        with (
            InPlace(repo, command, opened.directory)
            if in_place
            else Worktrees(repo, command, opened.directory, options.jobs)
        ) as checkouts:

            def test(commit: str) -> Trial:
                with checkouts.at(commit) as place:
                    return opened.runner.run(place.argv, cwd=place.cwd, env=place.env)

            for note in [
                *span.notes,
                *checkouts.notes,
                f"Searching {counted(len(span.commits) - 1, 'commit')}.",
            ]:
                say(note)
            result = opened.run(search, test, report)
        return opened.conclude(result, report)
