"""`noisect odd`: which host, disk or GPU is worse than the rest?"""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from noisect.cli.options import EXIT_CODES, SearchOptions, reading_options, search_options, share

if TYPE_CHECKING:
    from noisect.probes.readers.readings import Reading

_FAMILIES = ["bernoulli", "poisson", "exponential", "gaussian"]
_NOT_WITH_FAMILY = ["worse", "tolerance", "min_effect", "find_all"]
_WITH_TABLE = [*_NOT_WITH_FAMILY, "table", "arm", "value", "confidence", "json"]


@click.command(
    short_help="Find the host, disk or GPU that is worse than the rest.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="--arms FILE [OPTIONS] --",
)
@click.option("--arms", metavar="FILE", help="The names to compare, one a line; - for stdin.")
@click.option("--table", metavar="TABLE", help="Judge these readings, and run nothing.")
@click.option("--arm", metavar="COLUMN", help="With --table, the column of names.")
@click.option("--value", metavar="COLUMN", help="With --table, the column of readings.")
@reading_options
@click.option(
    "--worse",
    type=click.Choice(["higher", "lower", "either"]),
    default="higher",
    show_default=True,
    help="Which readings are the bad ones.",
)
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
def odd(table: str | None, arm: str | None, value: str | None, **arguments: Any) -> None:
    """Find the arm on which COMMAND is slower, reads worse or fails more than on the rest.

    {} in COMMAND stands for the arm. Without --time or --metric, exit 0 is a pass and 1 to 124 a
    failure. 125 and 255 mean that the arm was not reached. If interrupted, run the same command
    to go on.

    \b
    Example:
      noisect odd --arms hosts.txt --time -- ssh {} ./probe
      noisect odd --table latencies.csv --arm host --value ms
    """
    context = click.get_current_context()
    if table is not None:
        for option in context.command.params:
            source = context.get_parameter_source(option.name or "")
            if option.name not in _WITH_TABLE and source == click.core.ParameterSource.COMMANDLINE:
                extra = "COMMAND" if option.name == "command" else option.opts[0]
                raise click.UsageError(f"--table runs no tests. Leave out {extra}.")
        _check_together(context, arguments)
        question = {name: arguments[name] for name in ("worse", "tolerance", "min_effect")}
        sys.exit(run_table(table, arm, value, arguments["options"], **question))
    if arm or value:
        raise click.UsageError("--arm and --value need --table. For a list of names, use --arms.")
    if arguments["arms"] is None or not arguments["command"]:
        raise click.UsageError("Give --arms FILE and a COMMAND to run, or --table with readings.")
    _check_together(context, arguments)
    sys.exit(run_odd(**arguments))


def _check_together(context: click.Context, arguments: dict[str, Any]) -> None:
    family, pass_fail = arguments["family"], arguments["reading"].kind == "failure"
    if family is None:
        if arguments["gamma"] is not None:
            raise click.UsageError("--gamma needs --family. Without one, use --switch-cost.")
        if arguments["tolerance"] >= arguments["min_effect"]:
            raise click.UsageError(
                f"--tolerance ({arguments['tolerance']:.1%}) must be below --min-effect "
                f"({arguments['min_effect']:.1%}). Half of it is a good choice."
            )
        return
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in _NOT_WITH_FAMILY and source != click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"The policy of --family has no {option.opts[0]}. Drop one.")
    if pass_fail and family != "bernoulli":
        raise click.UsageError(f"--family {family} needs numbers. Add --time or --metric.")


def run_odd(
    command: Sequence[str],
    arms: str,
    *,
    reading: "Reading",
    worse: Literal["higher", "lower", "either"],
    tolerance: float,
    min_effect: float,
    find_all: bool,
    setup: str | None,
    switch_cost: float | None,
    family: str | None,
    gamma: float | None,
    options: SearchOptions,
) -> int:
    """Search the arms listed in the file `arms`, print the verdict, and give the exit code."""
    from noisect.display.text import counted
    from noisect.inputs.lists import read_list
    from noisect.probes.arms import ArmProbe
    from noisect.probes.process.template import Template
    from noisect.probes.scripts import script_digests
    from noisect.report.odd import FamilyReport, OddReport
    from noisect.report.progress import say
    from noisect.running.loop import Trial
    from noisect.searches.odd.search import OddSearch
    from noisect.workflows.searching import open_search, state_home

    template, preparation = Template(command), Template.shell(setup) if setup else None
    if not template.has_hole and not (preparation and preparation.has_hole):
        raise click.UsageError("COMMAND is the same for every arm. Put {} where the name goes.")
    names = read_list(arms)
    template.check(names)
    if preparation:
        preparation.check(names)
    scripts = script_digests([*command, setup or ""], Path.cwd())
    identity = {
        "command": command,
        "setup": setup,
        "scripts": {str(path): digest for path, digest in scripts.items()},
        "folder": str(Path.cwd()),
        "arms": names,
        **reading.identity,
        "question": family or [worse, tolerance, min_effect],
    }
    with open_search(state_home(), "odd", identity, options) as opened:
        settings: dict[str, Any] = {**opened.settings, "switch_cost": switch_cost or 0}
        if family:
            search: Any = _published(family, names, gamma or 1, **settings)
            report: Any = FamilyReport(search, family, shlex.join(command))
        else:
            settings |= {"tolerance": tolerance, "min_effect": min_effect}
            search = OddSearch(names, worse=worse, find_all=find_all, **settings)
            report = OddReport(search, shlex.join(command), timed=reading.kind == "time")
        probe = ArmProbe(opened.runner, template, reading, preparation, options.jobs)

        def test(arm: str) -> Trial:
            trial = probe(arm)
            if switch_cost is None and not family:
                search.switch_cost = probe.switch_cost
            return trial

        say(f"Comparing {counted(len(names), 'arm')}.")
        result: Any = opened.run(search, test, report)
        return opened.conclude(result, report)


def run_table(
    table: str, arm: str | None, value: str | None, options: SearchOptions, **question: Any
) -> int:
    """Print the verdict on the readings in the file `table`, and give the exit code."""
    from noisect.display.text import printable
    from noisect.inputs import cells
    from noisect.inputs.tables import Wanted, read_table
    from noisect.report.base import as_json
    from noisect.report.odd_table import table_words
    from noisect.searches.odd.table import judge_table

    names, column = read_table(
        table, Wanted([arm or "arm"], "--arm"), Wanted([value or "value"], "--value")
    )
    pass_fail = cells.holds_outcomes(column)
    readings = cells.outcomes(column) if pass_fail else cells.numbers(column)
    result = judge_table(
        cells.names(names), readings, pass_fail=pass_fail, confidence=options.confidence, **question
    )
    if options.json:
        click.echo(as_json(result))
    else:
        click.echo(printable(table_words(result, table, len(readings))))
    return EXIT_CODES[result.verdict]


def _published(family: str, names: list[str], gamma: float, confidence: float, **more: Any) -> Any:
    from noisect import families
    from noisect.published.sluggish import SluggishGLR

    return SluggishGLR(getattr(families, family.title())(), names, 1 - confidence, gamma, **more)
