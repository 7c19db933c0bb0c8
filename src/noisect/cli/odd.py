"""`noisect odd`: which host, disk or GPU is worse than the rest?"""

import sys
from collections.abc import Sequence
from typing import Any

import click

from noisect.cli.options import (
    given,
    junit_option,
    reading_options,
    repeat_option,
    search_options,
    share,
    where_option,
    worse_option,
)

_FAMILIES = ["bernoulli", "poisson", "exponential", "gaussian"]
_NOT_WITH_FAMILY = ["worse", "tolerance", "min_effect", "find_all"]
_WITH_TABLE = [*_NOT_WITH_FAMILY, "table", "arm", "value", "where", "confidence", "json"]


@click.command(
    short_help="Find the host, disk or GPU that is worse than the rest.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="--arms FILE [OPTIONS] --",
)
@click.option("--arms", metavar="FILE", help="The names to compare, one a line; - for stdin.")
@click.option("--table", metavar="TABLE", help="Judge these readings, and run nothing.")
@click.option("--arm", metavar="COLUMN", help="With --table, the column of names.")
@click.option("--value", metavar="COLUMN", help="With --table, the column of readings.")
@where_option("--table")
@repeat_option
@junit_option
@reading_options
@worse_option("higher", "lower", "either")
@click.option(
    "--tolerance",
    type=share,
    default="10%",
    show_default=True,
    metavar="SHARE",
    help="An arm this close to the typical one is healthy.",
)
@click.option(
    "--min-effect",
    type=share,
    default="20%",
    show_default=True,
    metavar="SHARE",
    help='The difference that "no odd one" rules out.',
)
@click.option("--all", "find_all", is_flag=True, help="Go on until each arm is named or cleared.")
@click.option("--setup", metavar="SCRIPT", help="Run this in a shell on moving to another arm.")
@click.option(
    "--switch-cost",
    type=click.FloatRange(min=0),
    metavar="TESTS",
    help="The cost of moving to another arm.  [default: that of --setup, as measured]",
)
@click.option(
    "--family",
    type=click.Choice(_FAMILIES, case_sensitive=False),
    help="Use the published policy, which assumes this noise and exactly one odd arm.",
)
@click.option(
    "--gamma",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="P",
    help="With --family, the chance of choosing the arm anew.  [default: 1]",
)
@search_options
@click.argument("command", nargs=-1, metavar="COMMAND...")
def odd(
    table: str | None, arm: str | None, value: str | None, where: Sequence[str], **arguments: Any
) -> None:
    """Find the arm on which COMMAND is slower, reads worse or fails more than on the rest.

    {} in COMMAND stands for the arm. Without --time or --metric, exit 0 is a pass and 1 to 124 a
    failure. 125 and 255 mean that the arm was not reached. If interrupted, run the same command
    to go on.

    \b
    Example:
      noisect odd --arms hosts.txt --time -- ssh {} ./probe
      noisect odd --table latencies.csv --arm host --value ms
    """
    if table is not None:
        if extra := [name for key, name in given().items() if key not in _WITH_TABLE]:
            raise click.UsageError(f"--table runs no tests. Leave out {extra[0]}.")
    elif arm or value or where:
        raise click.UsageError("--arm, --value and --where need --table. For names, use --arms.")
    elif arguments["arms"] is None or not arguments["command"]:
        raise click.UsageError("Give --arms FILE and a COMMAND to run, or --table with readings.")
    _check_together(arguments)

    from noisect.inputs.lists import read_list
    from noisect.running.descriptions import FamilyDescription, OddDescription
    from noisect.workflows.odd import odd_arm, odd_in_table
    from noisect.workflows.opening import UserTest

    options, family, switch_cost = (arguments[n] for n in ("options", "family", "switch_cost"))
    question = {name: arguments[name] for name in ("tolerance", "min_effect")}
    worse = arguments["reading"].worse
    if table is not None:
        sys.exit(odd_in_table(table, arm, value, where, options, worse, **question))
    question["worse"] = worse or OddDescription.worse
    fleet: dict[str, Any] = {"arms": read_list(arguments["arms"]), "switch_cost": switch_cost or 0}
    description = (
        FamilyDescription(**fleet, family=family, gamma=arguments["gamma"] or 1)
        if family
        else OddDescription(**fleet, **question, find_all=arguments["find_all"])
    )
    test = UserTest(arguments["command"], arguments["reading"], arguments["setup"])
    measured = switch_cost is None and not family
    sys.exit(odd_arm(description, test, options, measure_switches=measured))


def _check_together(arguments: dict[str, Any]) -> None:
    family, pass_fail = arguments["family"], arguments["reading"].kind == "failure"
    if family is None:
        if arguments["gamma"] is not None:
            raise click.UsageError("--gamma needs --family. Without one, use --switch-cost.")
        if arguments["tolerance"] >= arguments["min_effect"]:
            raise click.UsageError(
                f"--tolerance ({arguments['tolerance']:.1%}) must be below --min-effect "
                f"({arguments['min_effect']:.1%}). Half of it is a good choice."
            )
    elif extra := [name for key, name in given().items() if key in _NOT_WITH_FAMILY]:
        raise click.UsageError(f"The policy of --family has no {extra[0]}. Drop one.")
    elif arguments["reading"].repeat is not None:
        raise click.UsageError("The policy of --family takes one trial a run. Leave out --repeat.")
    elif pass_fail and family != "bernoulli":
        raise click.UsageError(f"--family {family} needs numbers. Add --time or --metric.")
