"""`noisect root`: at what value does the reading cross the target?"""

import math
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from noisect.cli.options import SearchOptions, reading_options, search_options, seconds, share

if TYPE_CHECKING:
    from noisect.probes.readers.readings import Reading

# Whole ends that are closer than this, such as 0 1 and -1 1, surely mean the fractions between.
_LEAST_WHOLE_SPAN = 3


def number(text: str) -> float:
    """An int if it is written as one."""
    if re.fullmatch(r"[-+]?\d{1,15}", text.strip()):
        return int(text)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise click.BadParameter(f"{text!r} is not a finite number, such as 5000, 0.25 or 1e-3.")
    return value


@click.command(
    short_help="Find the value at which a noisy reading crosses a target.",
    context_settings={"allow_interspersed_args": False},
    options_metavar="--between LO HI [OPTIONS] --",
)
@click.option(
    "--between", required=True, nargs=2, type=number, metavar="LO HI", help="Where to look."
)
@click.option(
    "--target",
    metavar="VALUE",
    help="The metric, time (250ms) or failure rate (1%) to cross.  [default rate: 50%]",
)
@reading_options
@click.option(
    "--quantile", type=share, metavar="SHARE", help="Follow this quantile, and not the mean."
)
@click.option(
    "--integer/--real",
    default=None,
    help="Try only whole numbers, or fractions too.  [default: as LO and HI are written]",
)
@click.option("--log", is_flag=True, help="Search by ratios, for ends that are far apart.")
@click.option(
    "--precision",
    metavar="WIDTH",
    help="Stop at an interval this wide; with --log, a share such as 5%.  [default: 1% of LO..HI]",
)
@search_options
@click.argument("command", nargs=-1, required=True, metavar="COMMAND...")
def root(
    command: Sequence[str],
    between: tuple[float, float],
    target: str | None,
    reading: "Reading",
    quantile: float | None,
    integer: bool | None,
    log: bool,
    precision: str | None,
    options: SearchOptions,
) -> None:
    """Find the value at which COMMAND's mean time, metric or failure rate crosses a target.

    {} in COMMAND stands for the value. Without --time or --metric, exit 0 is a pass, 1 to 124 a
    failure and 125 a skip. If interrupted, run the same command to go on.

    \b
    Example:
      noisect root --between 100 5000 --target 250 --metric -- ./p99-at-rate {}
    """
    lo, hi = sorted(between)
    if quantile is not None and reading.kind == "failure":
        raise click.UsageError("--quantile needs numbers. Add --time or --metric.")
    width = None if precision is None else _width(precision, hi - lo, log)
    if integer is None:
        whole = isinstance(lo, int) and isinstance(hi, int) and hi - lo >= _LEAST_WHOLE_SPAN
        integer = whole and (log or width is None or width >= 1)
    question = {
        "lo": lo,
        "hi": hi,
        "target": _target(target, reading.kind),
        "quantile": quantile,
        "scale": "log" if log else "linear",
        "integer": integer,
    }
    sys.exit(run_root(command, question, reading=reading, precision=width, options=options))


def _target(text: str | None, kind: str) -> float:
    if text is None:
        if kind != "failure":
            raise click.UsageError(f"Which {kind} is the line to cross? Give it with --target.")
        return 0.5
    if kind != "failure":
        return _parsed("--target", seconds if kind == "time" else number, text)
    rate = _parsed("--target", share if "%" in text else number, text)
    if not 0 < rate < 1:
        raise click.UsageError(
            f"--target {text} is not a failure rate above 0 and below 1, such as 0.01 or 1%. "
            "If it is a reading, add --time or --metric."
        )
    return rate


def _width(text: str, span: float, log: bool) -> float:
    if log or "%" in text:
        return _parsed("--precision", share, text) * (1 if log else span)
    return _parsed("--precision", number, text)


def _parsed(option: str, parse: Callable[[str], float], text: str) -> float:
    try:
        return parse(text)
    except click.BadParameter as error:
        error.param_hint = repr(option)
        raise


def run_root(
    command: Sequence[str],
    question: dict[str, Any],
    *,
    reading: "Reading",
    precision: float | None,
    options: SearchOptions,
) -> int:
    """Search, print the verdict, and give the exit code. `question` goes to `RootSearch`."""
    from noisect.probes.process.template import Template
    from noisect.probes.scripts import script_digests
    from noisect.report.progress import say
    from noisect.report.root import RootReport
    from noisect.running.loop import Trial
    from noisect.searches.root.search import RootSearch
    from noisect.workflows.searching import open_search, state_home

    template = Template(command)
    if not template.has_hole:
        raise click.UsageError("COMMAND is the same for every value. Put {} where the value goes.")
    scripts = script_digests(command, Path.cwd())
    identity = {
        "command": command,
        "scripts": {str(path): digest for path, digest in scripts.items()},
        "folder": str(Path.cwd()),
        **reading.identity,
        "question": question,
    }
    with open_search(state_home(), "root", identity, options) as opened:
        search = RootSearch(**question, precision=precision, **opened.settings)
        report = RootReport(search, shlex.join(command), reading.kind, **question)

        def test(point: float) -> Trial:
            # Not every program reads 1e-05.
            argv = template.fill(f"{Decimal(str(point)):f}")
            return reading.trial(opened.runner.execute(argv, stdout=reading.needs_stdout))

        say(report.opening())
        result = opened.run(search, test, report)
        return opened.conclude(result, report)
