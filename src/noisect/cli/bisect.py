"""`noisect bisect`: which commit made a test flaky?"""

import math
import sys
from typing import Any

import click

from noisect.cli.options import (
    given,
    junit_option,
    reading_options,
    regex,
    repeat_option,
    require_metric_for_worse,
    search_options,
    share,
    where_option,
    worse_option,
)

_MOST_KEPT = 4096  # Four for each of the most jobs.
_GIT_ONLY = ["good", "bad", "paths", "first_parent", "in_place", "keep", "copy"]


@click.command(
    short_help="Find the commit that made a test flaky or slow.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="[OPTIONS] --",
)
@click.option(
    "--good",
    multiple=True,
    metavar="REV",
    help="A commit from before the change. Repeat it for several.  [default: walk back]",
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
    "--copy",
    multiple=True,
    metavar="PATH",
    help="Give every commit your version of this file or folder. Repeat it for several.",
)
@click.option(
    "--values", metavar="FILE", help="Search this list, good end first, through {}; no git."
)
@click.option(
    "--suspect",
    "suspects",
    multiple=True,
    metavar="PATH-OR-TEXT",
    help="Look first at commits that touch or mention this.",
)
@click.option("--history", metavar="TABLE", help="Start from these past results, such as CI's.")
@click.option(
    "--history-version",
    metavar="COLUMN",
    help="Its column of commits or values.  [default: commit]",
)
@click.option(
    "--history-result", metavar="COLUMN", help="Its column of results.  [default: result]"
)
@where_option("--history")
@click.option(
    "--build", metavar="SCRIPT", help="Run this in a shell once a checkout; skip if it fails."
)
@click.option(
    "--keep",
    type=click.IntRange(1, _MOST_KEPT),
    metavar="N",
    help="Keep at most N test folders.  [default: --jobs, plus 3 to build or measure]",
)
@click.option(
    "--switch-cost",
    type=click.FloatRange(min=0),
    metavar="TESTS",
    help="The cost of moving to another commit.  [default: as measured]",
)
@repeat_option
@junit_option
@reading_options
@worse_option("higher", "lower")
@click.option("--overlap", is_flag=True, help="With --jobs, let measurements run at once.")
@click.option("--match", type=regex, metavar="REGEX", help="Count only failures that print this.")
@click.option(
    "--on-mismatch",
    type=click.Choice(["skip", "pass"]),
    help="What any other failure counts as.  [default: skip]",
)
@click.option(
    "--min-effect",
    metavar="SIZE",
    help='What "no culprit" rules out: a factor on the odds of failure, or a share of a '
    "measurement.  [default: 2, or 2%]",
)
@click.option("--all", "find_all", is_flag=True, help="Go on until each change is found.")
@click.option(
    "--strict", is_flag=True, help="Also prove that the commit accounts for the whole change."
)
@search_options
@click.argument("command", nargs=-1, required=True, metavar="COMMAND...")
def bisect(values: str | None, build: str | None, min_effect: str | None, **arguments: Any) -> None:
    """Find the commit that changed how often COMMAND fails, or what it measures.

    COMMAND exits 0 for a pass, 125 if it cannot test the commit, and 1 to 124 for a failure. It
    runs in private copies of your checkout. If interrupted, run the same command to go on.

    \b
    Example:
      noisect bisect --repeat auto -- pytest tests/test_io.py::test_it
      noisect bisect --good v1.2 -- pytest -x tests/test_io.py
      noisect bisect --good v1.2 --build make --time -- ./bench
    """
    _check_together(values, build, arguments)

    from noisect.workflows.bisect import Method, bisect_values
    from noisect.workflows.commits import Commits, bisect_commits
    from noisect.workflows.opening import UserTest
    from noisect.workflows.past import PastResults

    test = UserTest(arguments.pop("command"), arguments.pop("reading").with_ways(), build)
    measured = test.reading.kind != "failure"
    commits = Commits(**{name: arguments.pop(name) for name in _GIT_ONLY})
    columns = {f"{part}_column": arguments.pop(f"history_{part}") for part in ("version", "result")}
    where = arguments.pop("where")
    if (table := arguments["history"]) is not None:
        arguments["history"] = PastResults(
            table, commits=values is None, measured=measured, where=where, **columns
        )
    method = Method(test=test, min_effect=_effect(min_effect, measured), **arguments)
    sys.exit(bisect_commits(method, commits) if values is None else bisect_values(method, values))


def _check_together(values: str | None, build: str | None, arguments: dict[str, Any]) -> None:
    typed, jobs, keep = given(), arguments["options"].jobs, arguments["keep"]
    if "history" not in typed and typed.keys() & {"history_version", "history_result", "where"}:
        raise click.UsageError("--history-version, --history-result and --where need --history.")
    require_metric_for_worse(arguments["reading"])
    if values is not None:
        if extra := [name for key, name in typed.items() if key in _GIT_ONLY]:
            raise click.UsageError(f"--values uses no git. Leave out {extra[0]}.")
        if build and jobs > 1:
            raise click.UsageError(
                "With --values, one build would overwrite another. Leave out --jobs, or build in "
                "COMMAND, in a folder for each value."
            )
    elif not arguments["good"] and arguments["reading"].kind != "failure":
        raise click.UsageError("To measure, name a commit from before the change with --good.")
    elif arguments["in_place"] and max(jobs, keep or 1) > 1:
        other = "--jobs" if jobs > 1 else "--keep"
        raise click.UsageError(f"--in-place has one checkout. Leave out {other} or --in-place.")
    elif keep is not None and keep < jobs:
        raise click.UsageError(f"Each job needs a folder. Make --keep {jobs} or more.")


def _effect(text: str | None, measured: bool) -> float | None:
    if text is None:
        return None
    try:
        effect = share(text) if measured else float(text.lower().removesuffix("x"))
    except click.BadParameter as error:
        raise click.BadParameter(error.message, param_hint="--min-effect") from None
    except ValueError:
        effect = math.nan
    if not (0 if measured else 1) < effect < math.inf:
        wanted = "a share above 0, such as 2%" if measured else "a factor above 1, such as 2"
        kind = "measurements" if measured else "failures"
        raise click.BadParameter(f"For {kind}, give {wanted}.", param_hint="--min-effect")
    return effect
