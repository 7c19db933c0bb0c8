"""The options that every searching command takes, with one meaning everywhere."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click

MOST_JOBS = 1024
_UNITS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class SearchOptions:
    confidence: float = 0.95
    budget: int | None = None
    max_time: float | None = None
    timeout: float | None = None
    on_timeout: str = "fail"
    jobs: int = 1
    seed: int | None = None
    restart: bool = False
    json: bool = False


def seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in _UNITS or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a time above zero, such as 90, 90s, 10m or 2h.")
    return float(match[1]) * _UNITS[match[2]]


_OPTIONS = [
    click.option(
        "--confidence",
        type=click.FloatRange(0.5, 1, max_open=True),
        default=SearchOptions.confidence,
        show_default=True,
        metavar="P",
        help="How often the verdict must be right.",
    ),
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
        default=SearchOptions.jobs,
        show_default=True,
        metavar="N",
        help="Run N tests at once.",
    ),
    click.option(
        "--seed", type=click.IntRange(min=0), metavar="N", help="Make the choice of tests repeat."
    ),
    click.option("--restart", is_flag=True, help="Start anew; do not resume an unfinished search."),
    click.option("--json", is_flag=True, help="Print the result as one JSON object."),
]


def search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which gets them as one `options` argument."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        shared = {field.name: arguments.pop(field.name) for field in fields(SearchOptions)}
        command(options=SearchOptions(**shared), **arguments)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
