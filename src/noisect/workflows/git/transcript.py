"""A bisection as a log of commands, and reading one back, ours or git's."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from noisect.errors import InputError
from noisect.searches.change.symptom import Way
from noisect.workflows.git.bisection import Bisection
from noisect.workflows.git.draws import Draw
from noisect.workflows.git.state import MOST_RUNS, UNTESTABLE, Run

_COMMAND = re.compile(r"git[ -](?:bisect|noisect)\s+(\S.*)", re.IGNORECASE)
_NAMED_END = re.compile(r"# \S+: \[([0-9a-f]{40,64})\]")


class Line(NamedTuple):
    """`ends` are the hashes that git noted above a `start`, whose own words may say HEAD."""

    number: int
    verb: str
    arguments: list[str]
    ends: list[str]


def written(bisection: Bisection) -> Iterator[str]:
    state = bisection.state
    start = ["--confidence", str(state.confidence), "--min-effect", str(state.min_effect)]
    start += ["--seed", str(bisection.journal.seed)]
    if state.terms not in ([], ["good", "bad"]):
        start += [f"--term-old={state.term(False)}", f"--term-new={state.term(True)}"]
    start += ["--first-parent"] * state.first_parent + ["--no-checkout"] * state.no_checkout
    start += [state.bad, *state.good] if state.bad else []
    start += ["--", *state.paths] if state.paths else []
    yield f"git noisect start {shlex.join(start)}"
    if state.good and not state.bad:
        yield f"git noisect {state.term(False)} {' '.join(state.good)}"
    runs = (
        Run(r.key, r.answer, bisection.draws.get(r.question), r.ways) for r in bisection.records
    )
    for (commit, answer, draw, ways), alike in groupby(runs):
        times = len(list(alike))
        if isinstance(answer, bool):
            more = f" --drawn {draw.as_word()}" if draw else ""
            more += f" --ways {shlex.quote(json.dumps(ways))}" if ways else ""
            for batch in range(times, 0, -MOST_RUNS):
                repeat = f" --times {min(batch, MOST_RUNS)}" if batch > 1 else ""
                yield f"git noisect {state.term(answer)}{repeat}{more} {commit}"
        else:
            once = "" if answer == UNTESTABLE else " --once"
            yield from [f"git noisect skip{once} {commit}"] * times


def runs_marked(
    commits: Sequence[str], new: bool, times: int, drawn: str | None, ways: str | None
) -> list[Run]:
    """The runs of one `good` or `bad`. `drawn` and `ways` are as `written` gives them."""
    if drawn and len(commits) * times > 1:
        raise InputError("--drawn stands for one run. Give the others on a line of their own.")
    try:
        how = tuple(Way(*map(str, way)) for way in json.loads(ways)) if ways and new else ()
    except (ValueError, TypeError, RecursionError):
        raise InputError("--ways is not what `git noisect log` writes. Leave it out.") from None
    return [Run(c, new, Draw.of_word(c, drawn) if drawn else None, how) for c in commits] * times


def read(text: str) -> list[Line]:
    lines: list[Line] = []
    ends: list[str] = []
    for number, raw in enumerate(map(str.strip, text.split("\n")), 1):
        if end := _NAMED_END.match(raw):
            ends.append(end[1])
        elif command := _COMMAND.fullmatch(raw):
            try:
                if b"\0" in os.fsencode(raw):  # Git could not be given such a word.
                    raise ValueError("it holds a NUL byte")
                verb, *arguments = shlex.split(command[1])
            except ValueError as error:
                raise InputError(f"Line {number} of the log: {error}. Correct it.") from None
            lines.append(Line(number, verb, arguments, ends))
            ends = []
        elif lines and raw and not raw.startswith("#"):
            # Passing over a mangled line would drop an answer unnoticed.
            raise InputError(
                f"Line {number} of the log is no command: {raw[:60]!r}. Correct it, or put # first."
            )
    if not lines or lines[0].verb != "start":
        raise InputError(
            "This log does not begin with `git noisect start` or `git bisect start`. Give what "
            "`git noisect log` or `git bisect log` printed, saved as UTF-8."
        )
    return lines
