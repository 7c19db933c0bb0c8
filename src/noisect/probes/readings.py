"""Turning a finished test into an answer: pass or fail, its wall time, or a number it printed."""

import math
import re
from collections.abc import Container
from typing import Literal

from noisect.errors import InputError
from noisect.probes.command import Finished
from noisect.running.loop import Trial

_TIMED_OUT = 124  # as timeout(1) exits

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# All that hangs together, so that no piece of 1,5 or 0:03.2 or 1m2s passes for the number.
# The digits in a name, such as p99 or web-3, are not one.
_FIGURE = re.compile(
    r"(?<![\w.])(?<!\w-)"
    r"([-+]?(?:\.?\d(?:\d|(?:[.,:'_/hm\u00a0\u2009\u202f-]|e[-+]?)(?=\d))*|(?:nan|inf)\b))",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_UNIT = re.compile(r" ?([nuµμm]?s(ec)?|min|h|[kKMGT]i?(B|b|bits?|Bytes)?(ps)?|B)\b")


class Reading:
    """How the tests of one search are read."""

    def __init__(self, kind: Literal["failure", "time", "metric"] = "failure") -> None:
        self.kind = kind
        self.needs_stdout = kind == "metric"
        self._first: dict[str, str] = {}

    def trial(self, test: Finished, *, unreachable: Container[int] = ()) -> Trial:
        """The test with its answer. The exit codes in `unreachable` give None, as a skip does."""
        answer = None if test.code in unreachable else self._answer(test)
        return Trial(answer, test.seconds, test.output)

    def _answer(self, test: Finished) -> bool | float | None:
        failed = test.failed()
        if self.kind == "failure" or failed is None:
            return failed
        if failed:
            # A test that broke off did not do the work, so its time and output mean nothing.
            return math.inf if test.code in (None, _TIMED_OUT) else None
        if self.kind == "time":
            return test.seconds
        try:
            number, unit = last_number(test.stdout)
        except InputError as error:
            raise test.error(str(error), "Make it print the reading last, as in 1234.5.") from None
        if (first := self._first.setdefault("unit", unit)) != unit:
            raise test.error(
                f"printed {number:g} {unit or 'with no unit'}, and an earlier test's unit was "
                f"{first or 'missing'}",
                "Make it print every reading in one unit, and add --restart.",
            )
        return number


def last_number(text: str) -> tuple[float, str]:
    """The last number in the text, and its unit of time or size if it has one."""
    text = _ESCAPES.sub("", text).replace("\u2212", "-")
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
