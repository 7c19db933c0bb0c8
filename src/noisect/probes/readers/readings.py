"""Turning a finished test into an answer: pass or fail, its wall time, or a number it printed."""

import json
import math
import re
from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from noisect.errors import InputError
from noisect.probes.process.finished import Finished
from noisect.probes.process.output import ESCAPES, KEPT_AT_EACH_END
from noisect.probes.process.replays import refuse_replay
from noisect.probes.readers.unrun import ran_no_test
from noisect.probes.readers.ways import ways_of
from noisect.running.loop import Trial

if TYPE_CHECKING:
    from jsonpath import CompoundJSONPath, JSONPath

_TIMED_OUT = 124  # as timeout(1) exits
_STDOUT_KEPT = 1 << 16

# All that hangs together, so that no piece of 1,5 or 0:03.2 or 1m2s passes for the number.
# The digits in a name, such as p99 or web-3, are not one.
_FIGURE = re.compile(
    r"(?<![\w.])(?<!\w-)"
    r"([-+]?(?:\.?\d(?:\d|(?:[.,:'_/hm\u00a0\u2009\u202f-]|e[-+]?)(?=\d))*|(?:nan|inf)\b))",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_UNIT = re.compile(r" ?([nuµμm]?s(ec)?|min|h|[kKMGT]i?(B|b|bits?|Bytes)?(ps)?|B)\b")
_QUOTED = r""" "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' """
# A step of a JSON path: a filter, a quoted key, or a bare one, whose quotes a shell may have taken.
_PATH_STEP = re.compile(rf"""\[\?(?:{_QUOTED}|[^]"'])*\] | {_QUOTED} | [^].["']+""", re.VERBOSE)


class Reading:
    """How the tests of one search are read.

    `pattern` or `json_path` picks out a metric. A failure whose output lacks `match` is a skip,
    or a pass if `mismatch_passes`; `mismatched` lists the logs of those.
    """

    def __init__(
        self,
        kind: Literal["failure", "time", "metric"] = "failure",
        *,
        pattern: re.Pattern[str] | None = None,
        json_path: str | None = None,
        match: re.Pattern[str] | None = None,
        mismatch_passes: bool = False,
    ) -> None:
        if json_path:
            _compiled_path(json_path)  # A bad path is refused before any test runs.
        self.kind = kind
        self.needs_stdout = kind == "metric" and not pattern
        self.mismatched: list[Path] = []
        self._pattern, self._json_path = pattern, json_path
        self._match, self._mismatch_passes = match, mismatch_passes
        self._with_ways = False
        self._first: dict[str, str] = {}

    def with_ways(self) -> Self:
        """Let each failure say how it failed, unless `match` names the symptom."""
        self._with_ways = not self._match
        return self

    @property
    def identity(self) -> dict[str, Any]:
        """All that gives an answer its meaning, for a journal."""
        settings = {
            "reading": self.kind != "failure" and self.kind,
            "pattern": self._pattern and self._pattern.pattern,
            "json_path": self._json_path,
            "match": self._match and [self._match.pattern, self._mismatch_passes],
        }
        return {name: value for name, value in settings.items() if value}

    def trial(self, test: Finished, *, unreachable: Container[int] = ()) -> Trial:
        """The test with its answer. The exit codes in `unreachable` give None, as a skip does."""
        if test.code in unreachable:
            return Trial(None, test.seconds, test.output)
        if test.code != 0:
            test.require_space(self._match)
        failed = test.failed()
        if failed is False:  # These tools replay only passes.
            refuse_replay(test)
        if failed is not None and ran_no_test(test, self._match):
            return Trial(None, test.seconds, test.output, lapse="unrun")
        answer = self._answer(test, failed)
        ways = ways_of(test) if answer is True and self._with_ways else ()
        return Trial(answer, test.seconds, test.output, ways=ways)

    def _answer(self, test: Finished, failed: bool | None) -> bool | float | None:
        if failed and self._match and not self._match.search(test.text):
            return self._other_failure(test)
        if self.kind == "failure" or failed is None:
            return failed
        if failed:
            # A test that broke off did not do the work, so its time and output mean nothing.
            return math.inf if test.code in (None, _TIMED_OUT) else None
        if self.kind == "time":
            return test.seconds
        number, unit = self._metric(test)
        if (first := self._first.setdefault("unit", unit)) != unit:
            raise test.error(
                f"printed {number:g} {unit or 'with no unit'}, and an earlier test's unit was "
                f"{first or 'missing'}",
                "Make it print every reading in one unit, and add --restart.",
            )
        return number

    def _other_failure(self, test: Finished) -> bool | None:
        if test.output.stat().st_size > 2 * KEPT_AT_EACH_END:
            raise test.error(
                "failed with over 1 MiB of output, and --match is not in the start or the end, "
                "which are all that is kept",
                "Make it print less, for example with a quiet option.",
            )
        self.mismatched.append(test.output)
        # It may have broken off before the symptom could show.
        return False if self._mismatch_passes else None

    def _metric(self, test: Finished) -> tuple[float, str]:
        try:
            if self._pattern:
                advice = "Make the pattern's first group hold the number."
                return matched_number(self._pattern, test.text)
            if self._json_path:
                advice = "Give a path such as results[0].mean, to a number."
                whole = len(test.stdout.encode()) < _STDOUT_KEPT
                return json_number(self._json_path, test.stdout if whole else test.text), ""
            advice = "Make it print the reading last, as in 1234.5."
            return last_number(test.stdout)
        except InputError as error:
            raise test.error(str(error), advice) from None


def matched_number(pattern: re.Pattern[str], text: str) -> tuple[float, str]:
    """The number in the last match, or in its first group, and the unit that follows it."""
    group = min(pattern.groups, 1)
    spans = [match.span(group) for match in pattern.finditer(text) if match[group]]
    start, end = spans[-1] if spans else (0, 0)
    inside = list(_FIGURE.finditer(text[start:end]))
    if not inside:
        raise InputError(f"printed no number that matches {pattern.pattern}")
    # Read on past the match, so that \d+ takes neither 1 from 1.5 nor 900 from 900 ms.
    start += inside[-1].start()
    while start and text[start - 1] in "0123456789." and text[start - 2 : start] != "..":
        start -= 1
    rest = text[start:]
    figure = _FIGURE.search(rest) or inside[-1]
    unit = _UNIT.match(rest, figure.end())
    return last_number(rest[: (unit or figure).end()])


def json_number(path: str, text: str) -> float:
    """The number at a path such as results[0].mean, in the last JSON document that has one."""
    number, end = math.nan, 0
    for start in re.finditer(r"^[ \t\ufeff]*(?=[{\[])", text, re.MULTILINE):
        if start.end() >= end:
            with suppress(ValueError, TypeError, RecursionError, OverflowError):
                value, end = json.JSONDecoder().raw_decode(text, start.end())
                values = _compiled_path(path).findall(value)
                if values:
                    number = _only_number(values)
    if not math.isfinite(number):
        raise InputError(f"printed no JSON with one finite number at {path}")
    return number


def _only_number(values: list[Any]) -> float:
    return math.nan if len(values) > 1 or isinstance(values[0], bool) else float(values[0])


@cache
def _compiled_path(path: str) -> "JSONPath | CompoundJSONPath":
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


def _selector(step: str) -> str:
    if step.startswith("["):
        return step
    if re.fullmatch("0|-?[1-9][0-9]*", index := step.strip().strip("\"'")):
        return f"[{index}]"  # The library takes it for a key too.
    quoted = step if step.startswith(("'", '"')) else json.dumps(step)
    return f"[{quoted}]"


def last_number(text: str) -> tuple[float, str]:
    """The last number in the text, and its unit of time or size if it has one."""
    text = ESCAPES.sub("", text).replace("\u2212", "-")
    figures = list(_FIGURE.finditer(text))
    if not figures:
        raise InputError("printed no number on stdout")
    figure = figures[-1][0]
    if "," in figure:
        raise InputError(
            f"printed {figure[:40]}, where a comma may mark decimals, thousands or a list "
            "(LC_ALL=C often removes it)"
        )
    if not _NUMBER.fullmatch(figure) or not math.isfinite(float(figure)):
        raise InputError(f"printed {figure[:40]} last, which is not one finite number")
    unit = _UNIT.match(text, figures[-1].end())
    return float(figure), unit[1] if unit else ""
