"""`noisect which`, over a list of items or over the tests of a pytest suite."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from noisect.display.text import counted
from noisect.inputs.junit import read_cases
from noisect.inputs.lists import is_bare_name, read_lines, read_list
from noisect.probes.cluster.runner import ClusterRunner
from noisect.probes.process.command import CommandRunner
from noisect.probes.pytest.suite import Suite
from noisect.probes.subsets import SubsetCommand, takes_file
from noisect.report.item import ItemReport
from noisect.report.progress import say
from noisect.running.descriptions import ItemDescription
from noisect.running.journal import state_home
from noisect.running.loop import Trial
from noisect.searches.item.results import ItemResult
from noisect.stats.resemblance import fails_as_within
from noisect.workflows.leftovers import collection_folder
from noisect.workflows.opening import Filing, UserTest, open_search
from noisect.workflows.options import SearchOptions
from noisect.workflows.repeater import Subjects
from noisect.workflows.watching import ItemWatch


def which_item(
    test: UserTest, source: str, options: SearchOptions, find_all: bool, min_effect: float
) -> int:
    """Search the items listed in the file `source`, print the verdict, and give the exit code."""
    items = _exact_lines(source) if takes_file(test.command) else read_list(source)
    command = SubsetCommand(test.command, items, test.reading)
    description = ItemDescription(items=items, find_all=find_all, min_effect=min_effect)
    with open_search(description, test, options, _filing(description)) as opened:
        run = partial(command.run, opened.runner.execute, opened.journal.directory)
        if command.by_file and isinstance(opened.runner, ClusterRunner):
            run = partial(opened.runner.run_listed, command)

        def probe(subset: Sequence[str]) -> Trial:
            trial = run(subset)
            # With no items, a command that runs no test has done as it should.
            return replace(trial, answer=False) if trial.lapse == "unrun" and not subset else trial

        say(f"Searching {counted(len(items), 'item')}.")
        report = ItemReport(opened.search, str(test), lines=items)
        result = opened.run(
            probe, report, ItemWatch(opened.search, options.jobs), subjects=_ends(items)
        )
        return opened.conclude(result, report)


def which_test(
    test: UserTest,
    victim: str,
    order: str | None,
    options: SearchOptions,
    find_all: bool,
    min_effect: float,
) -> int:
    """Search the suite for what pollutes `victim`, print the verdict, and give the exit code."""
    reported = read_cases(order) if order else None
    # The journal depends on the tests, so they are listed before there is one.
    with collection_folder(state_home()) as folder:
        suite = Suite(CommandRunner(folder, folder), test.command, victim, test.reading)
    if order and reported:
        suite.follow(reported, order)
    elif suite.is_seeded:
        say("Keeping the order that the seed gives.")
    description = ItemDescription(
        items=suite.items, find_all=find_all, reorder=True, min_effect=min_effect
    )
    filing = replace(
        _filing(description),
        identity={"items": suite.identity(), "victim": suite.victim},
        settings={"items": suite.items},  # The identity has their places, and not their names.
    )
    with open_search(description, test, options, filing) as opened:
        say(f"Searching {counted(len(suite.items), 'test')} for what makes {suite.victim} fail.")
        report = ItemReport(opened.search, str(test), suite.victim)
        watch = ItemWatch(opened.search, options.jobs, victim=True)
        result = opened.run(
            partial(suite.run, opened.runner), report, watch, subjects=_ends(suite.items)
        )
        for name in sorted(suite.crashed):
            say(f"{name} ended pytest before the victim ran. Those runs were repeated without it.")
        result = _blame_imports(result, suite, opened.fresh_runner(), options.confidence)
        return opened.conclude(result, report)


def _ends(items: Sequence[str]) -> Subjects:
    return Subjects({"low": [], "high": list(items)})


def _exact_lines(source: str) -> list[str]:
    lines = read_lines(source)
    if first := next((n for n, line in enumerate(lines, 1) if not is_bare_name(line)), None):
        say(
            "{file} gets every line as it stands, with any comment, blank line or space at an "
            f"end, as on line {first:,}."
        )
    return lines


def _filing(description: ItemDescription) -> Filing:
    """Format 1 allows a journal to have been filed under its own `min_effect`."""
    question = {"find_all": description.find_all, "min_effect": description.min_effect}
    return Filing(formerly={"question": question})


def _blame_imports(
    result: ItemResult[str], suite: Suite, runner: CommandRunner, confidence: float
) -> ItemResult[str]:
    """Put a file in place of its test where importing the file is enough."""
    causes = {}
    for cause in result.causes:
        for item in cause.items:
            if (file := suite.file_of(item)) in (item, suite.file_of(suite.victim)):
                continue
            imported = tuple(file if other == item else other for other in cause.items)

            def probe(subset: Sequence[str] = imported) -> bool | None:
                answer: bool | None = suite.run(runner, subset).answer
                return answer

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
