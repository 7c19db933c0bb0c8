"""The options that every searching command takes, with one meaning everywhere."""

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from noisect.stats.units import SECONDS, unit_named
from noisect.workflows.options import SearchOptions

if TYPE_CHECKING:
    from noisect.probes.readers.readings import Reading

MOST_JOBS = 1024
_MOST_TRIALS = 100_000
_NOT_ON_A_CLUSTER = {
    "in_place": "--in-place tests this checkout, which workers do not have",
    "victim": "--pytest follows the suite through files on this machine",
    "setup": "--setup could run on one worker and COMMAND on another",
    "keep": "--keep counts this machine's test folders, and each worker keeps its own",
}
_SHORT_TIMES = {"": "s", "m": "min", "d": "day"}  # Only where a time is wanted are these clear.


def given() -> dict[str, str]:
    """The options that the user typed: each one's parameter, and its name in a message."""
    context = click.get_current_context()
    return {
        str(option.name): option.opts[0] if isinstance(option, click.Option) else "COMMAND"
        for option in context.command.params
        if context.get_parameter_source(str(option.name)) == click.core.ParameterSource.COMMANDLINE
    }


def seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(\w*)", text.strip().lower())
    unit = match and unit_named(_SHORT_TIMES.get(match[2], match[2]))
    if not (match and unit and unit.is_like(SECONDS) and float(match[1])):
        raise click.BadParameter(f"{text!r} is not a time above zero, such as 90, 90s, 10m or 2h.")
    return unit.convert(float(match[1]), SECONDS)


def share(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(%?)", text.strip())
    if not match:
        raise click.BadParameter(f"{text!r} is not a share, such as 0.2 or 20%.")
    if not match[2] and float(match[1]) >= 1:
        raise click.BadParameter(f"Write {match[1]}% or {100 * float(match[1]):g}%, as you mean.")
    return float(match[1]) / (100 if match[2] else 1)


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.MULTILINE)
    except re.error as error:
        raise click.BadParameter(
            f"{text!r} is not a regular expression: {error}. Put \\ before a literal ( [ * or +."
        ) from None


confidence_option = click.option(
    "--confidence",
    type=click.FloatRange(0.5, 1, max_open=True),
    default=SearchOptions.confidence,
    show_default=True,
    metavar="P",
    help="How often the verdict must be right.",
)
_OPTIONS = [
    confidence_option,
    click.option(
        "--budget",
        type=click.IntRange(min=0),
        metavar="N",
        help="Stop after N tests, counting those of the runs that this one resumes.",
    ),
    click.option(
        "--max-time", type=seconds, metavar="TIME", help="Stop this run after 90s, 10m, 2h..."
    ),
    click.option("--timeout", type=seconds, metavar="TIME", help="End a test that takes longer."),
    click.option(
        "--on-timeout",
        type=click.Choice(["fail", "skip"]),
        default=SearchOptions.on_timeout,
        show_default=True,
        help="What a test that timed out counts as.",
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, MOST_JOBS),
        metavar="N",
        help="Run N tests at once.  [default: 1, or the threads of the cluster]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run the tests on this Dask cluster."),
    click.option(
        "--seed", type=click.IntRange(min=0), metavar="N", help="Make the choice of tests repeat."
    ),
    click.option("--restart", is_flag=True, help="Start anew; do not resume an unfinished search."),
    click.option(
        "--report",
        type=click.Path(dir_okay=False),
        metavar="FILE",
        help="Also write a report: HTML, or Markdown if FILE ends in .md.",
    ),
    click.option("--json", is_flag=True, help="Print the result as one JSON object."),
]


def search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which gets them as one `options` argument."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        shared = {field.name: arguments.pop(field.name) for field in fields(SearchOptions)}
        if shared["report"]:
            from noisect.workflows.reporting import check_destination

            check_destination(Path(shared["report"]))
        if shared["scheduler"] is not None:
            shared["jobs"] = _cluster_jobs(shared["scheduler"], shared["jobs"], arguments)
        shared["jobs"] = shared["jobs"] or SearchOptions.jobs
        command(options=SearchOptions(**shared), **arguments)

    return _with(_OPTIONS, gathered)


def _cluster_jobs(address: str, jobs: int | None, arguments: dict[str, Any]) -> int | None:
    """Refuse what cannot run on a cluster, and give the number of jobs for the rest."""
    from noisect.probes.cluster.connection import width

    if not address.strip():
        raise click.UsageError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    reasons = [reason for name, reason in _NOT_ON_A_CLUSTER.items() if arguments.get(name)]
    if arguments.get("values") and arguments.get("build"):
        reasons.append("With --values, --build could run on one worker and COMMAND on another")
    if reasons:
        raise click.UsageError(f"{reasons[0]}. Leave out that or --scheduler.")
    measured = "reading" in arguments and arguments["reading"].kind != "failure"
    return jobs if jobs or measured else min(width(address), MOST_JOBS)


_READING_OPTIONS = [
    click.option("--time", is_flag=True, help="Read how long COMMAND takes."),
    click.option(
        "--metric",
        is_flag=True,
        help="Read a benchmark tool's figure, or else the last number that COMMAND prints.",
    ),
    click.option("--pick", metavar="NAME", help="Read this one of the tool's benchmarks."),
    click.option(
        "--pattern", type=regex, metavar="REGEX", help="Read the number that this picks out."
    ),
    click.option("--json-path", metavar="PATH", help="Read this number from COMMAND's JSON."),
    click.option(
        "--result-file",
        metavar="FILE",
        help="Read the number from this file, which COMMAND writes.",
    ),
]


def trials(text: str) -> int:
    """0 stands for auto."""
    if text.strip().lower() == "auto":
        return 0
    if not (text.strip().isdecimal() and 2 <= int(text[:20]) <= _MOST_TRIALS):
        raise click.BadParameter(f"Give auto, or a number of trials from 2 to {_MOST_TRIALS:,}.")
    return int(text)


repeat_option = click.option(
    "--repeat",
    type=trials,
    metavar="auto|N",
    help="Run many trials in each process: {n} of them in COMMAND, or with pytest, by itself.",
)
junit_option = click.option(
    "--junit", metavar="FILE", help="With --repeat, count the failures in this report of COMMAND's."
)


def check_repeat(repeat: int | None, junit: str | None, is_measured: bool = False) -> None:
    if junit and repeat is None:
        raise click.UsageError("--junit counts the trials of --repeat. Add --repeat auto.")
    if repeat is not None and is_measured:
        raise click.UsageError("--repeat is for passes and failures. Leave it out to measure.")


def where_option(table: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE",
        help=f"Take only these rows of {table}. Repeat it for several.",
    )


def worse_option(*ways: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For a command that has `reading_options`, whose `reading` then holds it."""
    return click.option(
        "--worse",
        type=click.Choice(ways),
        help="Which readings are the bad ones.  [default: lower for a rate, else higher]",
    )


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how a test is read. The command gets one `reading` argument."""

    @functools.wraps(command)
    def gathered(
        time: bool,
        metric: bool,
        worse: Any,
        match: re.Pattern[str] | None = None,
        on_mismatch: str | None = None,
        repeat: int | None = None,
        junit: str | None = None,
        **arguments: Any,
    ) -> None:
        from noisect.probes.readers.metric import Metric
        from noisect.probes.readers.readings import Reading

        choice = {field.name: arguments.pop(field.name) for field in fields(Metric)}
        choosing = [f"--{name.replace('_', '-')}" for name, value in choice.items() if value]
        choosers = [name for name in choosing if name != "--result-file"]
        printed = choosers or choosing or ["--metric"] * metric
        if len(chosen := ["--time"] * time + printed + ["--match"] * bool(match)) > 1:
            raise click.UsageError(
                f"A test gives one reading. Leave out {chosen[0]} or {chosen[1]}."
            )
        if on_mismatch and not match:
            raise click.UsageError("--on-mismatch needs --match.")
        if "{}" in (choice["result_file"] or ""):
            raise click.UsageError("--result-file takes no {}. Have every run write the same file.")
        check_repeat(repeat, junit, time or bool(printed))
        reading = Reading(
            "time" if time else "metric" if printed else "failure",
            metric=Metric(**choice),
            worse=worse,
            repeat=repeat,
            junit=junit,
            match=match,
            mismatch_passes=on_mismatch == "pass",
        )
        command(reading=reading, **arguments)

    return _with(_READING_OPTIONS, gathered)


def require_metric_for_worse(reading: "Reading") -> None:
    if reading.worse and reading.kind != "metric":
        raise click.UsageError("--worse is for a number that COMMAND prints. Add --metric.")


def _with(options: list[Any], command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(options):
        command = option(command)
    return command
