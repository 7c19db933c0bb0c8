"""JSON among a test's output, and the number at a path in it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from noisect.display.text import offered
from noisect.errors import InputError
from noisect.probes.readers.numbers import lone_number
from noisect.running.figure import Figure
from noisect.stats.units import NO_UNIT, Unit, unit_in_label, unit_named

if TYPE_CHECKING:
    from jsonpath import CompoundJSONPath, JSONPath

Steps = Sequence[str | int]

_START = re.compile(r"^[ \t\ufeff]*([{\[].*)", re.MULTILINE)
_MOST_FAILURES = 200  # to read a document of several lines. Each may cost a pass over the text.
_LINE_END = re.compile(r"[ \t\r]*$", re.MULTILINE)
_QUOTED = r""" "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' """
# A step of a JSON path: a filter, a quoted key, or a bare one, whose quotes a shell may have taken.
_PATH_STEP = re.compile(rf"""\[\?(?:{_QUOTED}|[^]"'])*\] | {_QUOTED} | [^].["']+""", re.VERBOSE)
_UNIT_KEY = re.compile(r"(.*?)_?units?", re.IGNORECASE)  # as `time_unit` is for `real_time`
_ITEMS_LISTED = 2


class Document(NamedTuple):
    value: Any
    start: int
    end: int
    ends_line: bool


def documents(text: str) -> list[Document]:
    """The objects and arrays that start a line."""
    found: list[Document] = []
    decode, failures = json.JSONDecoder().raw_decode, 0
    for line in _START.finditer(text):
        if (start := line.start(1)) < (found[-1].end if found else 0):
            continue
        try:
            value, length = decode(line[1])
            end = start + length
        except (ValueError, RecursionError) as error:
            goes_on = getattr(error, "pos", 0) >= len(line[1].rstrip())
            if not goes_on or failures >= _MOST_FAILURES:
                continue
            try:
                value, end = decode(text, start)
            except (ValueError, RecursionError):
                failures += 1
                continue
        found.append(Document(value, start, end, bool(_LINE_END.match(text, end))))
    return found


def json_number(path: str, text: str) -> Figure:
    """The number at a path such as results[0].mean, in the last document that has that path."""
    found = documents(text)
    for document in reversed(found):
        with suppress(TypeError, RecursionError):
            if matches := list(compiled_path(path).finditer(document.value)):
                if len(matches) == 1 and (figure := _figure(document.value, matches[0].parts)):
                    return figure
                break
    choices = _choices(found[-1].value) if found else ""
    raise InputError(f"printed no JSON with one finite number at {path}{choices}")


def only_number(document: Any) -> Figure:
    paths = list(islice(_paths(document), 2))
    if len(paths) == 1 and (figure := _figure(document, paths[0])):
        return figure
    raise InputError(f"printed JSON that is not one number{_choices(document)}")


@cache
def compiled_path(path: str) -> "JSONPath | CompoundJSONPath":
    """Each step goes in brackets, since JSONPath itself has no `a.0`, `a.b c` or `a[b]`."""
    import jsonpath  # Only searches with --json-path wait for it to load.

    steps = _PATH_STEP.findall(path.removeprefix("$"))
    try:
        return jsonpath.compile("$" + "".join(map(_selector, steps)))
    except jsonpath.JSONPathError as error:
        raise InputError(
            f"{path} is not a JSON path. Give one such as results[0].mean, with a key that holds "
            'a dot or a bracket in quotes: results["p99.9"].'
        ) from error


def spelled(steps: Steps) -> str:
    """The path as --json-path takes it."""
    words = (
        f".{step}" if str(step).isidentifier() else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in steps
    )
    return "".join(words).removeprefix(".")


def _selector(step: str) -> str:
    if step.startswith("["):
        return step
    if re.fullmatch("0|-?[1-9][0-9]*", index := step.strip().strip("\"'")):
        return f"[{index}]"  # The library takes it for a key too.
    quoted = step if step.startswith(("'", '"')) else json.dumps(step)
    return f"[{quoted}]"


def _figure(document: Any, steps: Steps) -> Figure | None:
    """The number there, which may be in a string, with its unit."""
    holder, value = None, document
    for step in steps:
        holder, value = value, value[str(step) if isinstance(value, dict) else step]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    with suppress(InputError):
        if figure := lone_number(str(value)):
            unit = figure.unit if figure.unit.name else _unit(holder, steps)
            return Figure(figure.value, unit.about(spelled(steps)), f"{spelled(steps)}: {value}")
    return None


def _unit(holder: Any, steps: Steps) -> Unit:
    """That which a key beside it gives, or the nearest key on the way to it."""
    for key, name in holder.items() if isinstance(holder, dict) else ():
        about = _UNIT_KEY.fullmatch(key)
        if about and about[1] in str(steps[-1]) and (unit := unit_named(str(name))):
            return unit
    units = (unit_in_label(step) for step in reversed(steps) if isinstance(step, str))
    return next(filter(None, units), NO_UNIT)


def _paths(document: Any) -> Iterator[Steps]:
    """Where it has numbers, the shallow ones first. Of a list of those, the first few will do."""
    waiting: list[tuple[Steps, Any]] = [((), document)]
    for steps, value in waiting:
        if isinstance(value, dict):
            waiting += [((*steps, key), item) for key, item in value.items()]
        elif isinstance(value, list):
            series = all(type(item) in (int, float) for item in value)
            items = enumerate(value[:_ITEMS_LISTED] if series else value)
            waiting += [((*steps, at), item) for at, item in items]
        elif _figure(document, steps):
            yield steps


def _choices(document: Any) -> str:
    figures = filter(None, (_figure(document, steps) for steps in _paths(document)))
    return offered("Its numbers are", (figure.text for figure in figures))
