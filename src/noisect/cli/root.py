"""`noisect root`: at what value does the reading cross the target?"""

import math
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from noisect.cli.options import (
    reading_options,
    require_metric_for_worse,
    search_options,
    seconds,
    share,
    worse_option,
)
from noisect.errors import InputError
from noisect.stats.units import NO_UNIT, Unit
from noisect.workflows.options import SearchOptions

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
    help="The metric or time (250ms), or the failure rate (1%), to cross.  [default rate: 50%]",
)
@reading_options
@worse_option("higher", "lower")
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
    require_metric_for_worse(reading)
    if quantile is not None and reading.kind == "failure":
        raise click.UsageError("--quantile needs numbers. Add --time or --metric.")
    width = None if precision is None else _width(precision, hi - lo, log)
    if integer is None:
        whole = isinstance(lo, int) and isinstance(hi, int) and hi - lo >= _LEAST_WHOLE_SPAN
        integer = whole and (log or width is None or width >= 1)

    from noisect.running.descriptions import RootDescription
    from noisect.workflows.opening import UserTest
    from noisect.workflows.root import root_of

    level, unit = _target(target, reading.kind)
    description = RootDescription(
        lo=lo,
        hi=hi,
        target=level,
        quantile=quantile,
        scale="log" if log else "linear",
        integer=integer,
        precision=width,
    )
    sys.exit(root_of(description, unit, UserTest(command, reading), options))


def _target(text: str | None, kind: str) -> tuple[float, Unit]:
    """The unit is given only for a metric."""
    if text is None:
        if kind != "failure":
            raise click.UsageError(f"Which {kind} is the line to cross? Give it with --target.")
        return 0.5, NO_UNIT
    if kind == "time":
        return _parsed("--target", seconds, text), NO_UNIT
    if kind == "metric":
        return _with_unit(text)
    rate = _parsed("--target", share if "%" in text else number, text)
    if not 0 < rate < 1:
        raise click.UsageError(
            f"--target {text} is not a failure rate above 0 and below 1, such as 0.01 or 1%. "
            "If it is a reading, add --time or --metric."
        )
    return rate, NO_UNIT


def _with_unit(text: str) -> tuple[float, Unit]:
    from noisect.probes.readers.numbers import lone_number

    with suppress(InputError):
        if (figure := lone_number(text)) and figure.unit.name:
            return figure.value, figure.unit
    with suppress(click.BadParameter):
        return number(text), NO_UNIT
    raise click.UsageError(f"--target {text} is not a finite number, such as 5000, 250ms or 2GB/s.")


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
