"""`noisect which`: which of these tests, plugins or flags causes it?"""

import sys
from collections.abc import Sequence
from typing import Any

import click

from noisect.cli.options import check_repeat, junit_option, repeat_option, search_options
from noisect.workflows.options import SearchOptions


@click.command(
    short_help="Find the test, plugin or flag that causes a failure.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="(--items FILE | --pytest VICTIM) [OPTIONS] --",
)
@click.option("--items", metavar="FILE", help="The suspects, one a line; - for stdin.")
@click.option("--pytest", "victim", metavar="VICTIM", help="The id of a test that others pollute.")
@click.option(
    "--order", metavar="FILE", help="With --pytest, take the order of this JUnit XML report."
)
@click.option("--all", "find_all", is_flag=True, help="Go on until every cause is named.")
@click.option(
    "--min-effect",
    type=click.FloatRange(min=1, min_open=True),
    default=2.0,
    show_default=True,
    metavar="FACTOR",
    help='The rise in the odds of failure that "no culprit" rules out.',
)
@repeat_option
@junit_option
@search_options
@click.argument("command", nargs=-1, metavar="[COMMAND...]")
def which(
    command: Sequence[str],
    items: str | None,
    victim: str | None,
    order: str | None,
    repeat: int | None,
    junit: str | None,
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
    if bool(items) == bool(victim):
        raise click.UsageError("Give either --items FILE or --pytest VICTIM.")
    if order and not victim:
        raise click.UsageError("--order is for the tests of a suite. It needs --pytest VICTIM.")
    check_repeat(repeat, junit)

    from noisect.probes.readers.readings import Reading
    from noisect.workflows.opening import UserTest
    from noisect.workflows.which import which_item, which_test

    reading = Reading(repeat=repeat, junit=junit)
    if items:
        sys.exit(which_item(UserTest(command, reading), items, options, **question))
    if not command or command[0].startswith("-"):
        command = ["pytest", *command]
    sys.exit(which_test(UserTest(command, reading), str(victim), order, options, **question))
