"""`noisect which`: which of these tests, plugins or flags causes it?"""

import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from noisect.cli.options import SearchOptions, search_options

if TYPE_CHECKING:
    from noisect.probes.process.command import CommandRunner
    from noisect.probes.pytest.suite import Suite
    from noisect.running.loop import Trial
    from noisect.searches.item.search import ItemResult


@click.command(
    short_help="Find the test, plugin or flag that causes a failure.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="(--items FILE | --pytest VICTIM) [OPTIONS] --",
)
@click.option("--items", metavar="FILE", help="The suspects, one a line; - for stdin.")
@click.option("--pytest", "victim", metavar="VICTIM", help="The id of a test that others pollute.")
@click.option("--all", "find_all", is_flag=True, help="Go on until every cause is named.")
@click.option(
    "--min-effect",
    type=click.FloatRange(min=1, min_open=True),
    default=2.0,
    show_default=True,
    metavar="FACTOR",
    help='The rise in the odds of failure that "no culprit" rules out.',
)
@search_options
@click.argument("command", nargs=-1, metavar="[COMMAND...]")
def which(
    command: Sequence[str],
    items: str | None,
    victim: str | None,
    options: SearchOptions,
    **question: Any,
) -> None:
    """Find the item that makes COMMAND fail, or the test that makes VICTIM fail.

    With --items, {} in COMMAND becomes a subset, one argument an item, and {file} the path of a
    file that lists it. Exit 0 is a pass, 1 to 124 a failure and 125 a skip. With --pytest, COMMAND
    is how you run the suite, by default pytest. If interrupted, run the same command to go on.

    \b
    Examples:
      noisect which --items plugins.txt -- ./check {}
      noisect which --pytest tests/test_a.py::test_victim
      noisect which --pytest tests/test_a.py::test_victim -- uv run pytest tests
    """
    if items and not victim:
        sys.exit(run_items(command, items, question, options))
    if victim and not items:
        if not command or command[0].startswith("-"):
            command = ["pytest", *command]
        sys.exit(run_pytest(command, victim, question, options))
    raise click.UsageError("Give either --items FILE or --pytest VICTIM.")


def run_items(
    command: Sequence[str], source: str, question: dict[str, Any], options: SearchOptions
) -> int:
    """Search the items listed in the file `source`, print the verdict, and give the exit code."""
    from noisect.display.text import counted
    from noisect.inputs.lists import read_list
    from noisect.probes.cluster.runner import ClusterRunner
    from noisect.probes.subsets import SubsetCommand
    from noisect.report.item import ItemReport
    from noisect.report.progress import say
    from noisect.searches.item.search import ItemSearch
    from noisect.workflows.searching import open_search, state_home
    from noisect.workflows.watching import ItemWatch

    items = read_list(source)
    test = SubsetCommand(command, items)
    with open_search(state_home(), "which", _identity(command, items, question), options) as opened:
        search = ItemSearch(items, **question, **opened.settings)
        report = ItemReport(search, shlex.join(command))
        say(f"Searching {counted(len(items), 'item')}.")
        probe = partial(test.run, opened.runner, opened.directory)
        if test.by_file and isinstance(opened.runner, ClusterRunner):
            probe = partial(opened.runner.run_listed, test)
        watch = ItemWatch(search, options.jobs)
        result = opened.run(search, partial(_test_items, probe), report, watch)
        return opened.conclude(result, report)


def _test_items(probe: Callable[[Sequence[str]], "Trial"], subset: Sequence[str]) -> "Trial":
    """With no items, a command that runs no test has done as it should."""
    trial = probe(subset)
    return replace(trial, answer=False) if trial.lapse == "unrun" and not subset else trial


def run_pytest(
    command: Sequence[str], victim: str, question: dict[str, Any], options: SearchOptions
) -> int:
    """Search the suite for what pollutes `victim`, print the verdict, and give the exit code."""
    from noisect.display.text import counted
    from noisect.probes.process.command import CommandRunner
    from noisect.probes.process.leftovers import collection_folder
    from noisect.probes.pytest.suite import Suite
    from noisect.report.item import ItemReport
    from noisect.report.progress import say
    from noisect.searches.item.search import ItemSearch
    from noisect.workflows.searching import open_search, state_home
    from noisect.workflows.watching import ItemWatch

    # The journal depends on the tests, so they are listed before there is one.
    with collection_folder(state_home()) as folder:
        suite = Suite(CommandRunner(folder, folder), command, victim)
    identity = _identity(command, suite.identity(), question) | {"victim": suite.victim}
    with open_search(state_home(), "which", identity, options) as opened:
        search = ItemSearch(suite.items, **question, **opened.settings)
        report = ItemReport(search, shlex.join(command), suite.victim)
        say(f"Searching {counted(len(suite.items), 'test')} for what makes {suite.victim} fail.")
        watch = ItemWatch(search, options.jobs, victim=True)
        result = opened.run(search, partial(suite.run, opened.runner), report, watch)
        for name in sorted(suite.crashed):
            say(f"{name} ended pytest before the victim ran. Those runs were repeated without it.")
        result = _blame_imports(result, suite, opened.fresh_runner(), options.confidence)
        return opened.conclude(result, report)


def _blame_imports(
    result: "ItemResult", suite: "Suite", runner: "CommandRunner", confidence: float
) -> "ItemResult":
    """Put a file in place of its test where importing the file is enough."""
    from noisect.stats.resemblance import fails_as_within

    causes = {}
    for cause in result.causes:
        for item in cause.items:
            if (file := suite.file_of(item)) in (item, suite.file_of(suite.victim)):
                continue
            imported = tuple(file if other == item else other for other in cause.items)

            def probe(subset: Sequence[str] = imported) -> Any:
                return suite.run(runner, subset).answer

            if fails_as_within(probe, cause.without, cause.within, confidence):
                cause = replace(cause, items=imported)
        causes[cause.items] = cause
    if list(causes) == [cause.items for cause in result.causes]:
        return result
    first = next(iter(causes))
    return replace(
        result,
        causes=list(causes.values()),
        culprit=result.culprit and (first if len(first) > 1 else first[0]),
        candidates=[item for items in causes for item in items],
        reason=f"Importing the file is enough, without its tests. {result.reason}",
    )


def _identity(command: Sequence[str], items: list[str], question: dict[str, Any]) -> dict[str, Any]:
    from noisect.probes.scripts import script_digests

    scripts = script_digests(command, Path.cwd())
    return {
        "command": command,
        "scripts": {str(path): digest for path, digest in scripts.items()},
        "folder": str(Path.cwd()),
        "items": items,
        "question": question,
    }
