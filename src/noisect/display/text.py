"""Small pieces of wording that every report shares."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from noisect.stats.rates import Counts

LISTED = 10  # More names than this are not read, and --json has them all.
_OFFERED = 30  # choices in an error: about a screen
SUSPECTS = 3  # The leader, and enough of its rivals to show how far it leads.
_SPARKS = "▁▂▃▄▅▆▇█"
NOT_REPRODUCED = "Not reproduced"  # The headline of `none`, if the symptom never showed.
_LABEL_COLUMNS = len("Confidence: ")  # at least, so that the tables of one verdict line up
_ROUNDING = 1e-9  # keeps a product such as 949.9999999999999 from being rounded down
# Control codes, line and direction overrides, and bytes that were not text.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with nothing left in it that a terminal would act on, apart from newlines."""
    return _UNSAFE.sub(lambda match: " " if match[0] == "\t" else "?", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[object], most: int = LISTED) -> str:
    """Names on one line, with a count of those that do not fit."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def listed_lines(
    names: Sequence[Any], line: Callable[[Any], str] = str, last: int = 0
) -> list[str]:
    """Names one a line, with a count of those that do not fit. The `last` few are always shown."""
    if len(names) <= LISTED:
        return [f"    {line(name)}" for name in names]
    gap = f"    ... {len(names) - LISTED:,} more, all listed by --json"
    head, tail = names[: LISTED - last], names[len(names) - last :]
    return [*listed_lines(head, line), gap, *listed_lines(tail, line)]


def offered(opening: str, choices: Iterable[str]) -> str:
    """The end of an error's sentence, and then any choices, a line each."""
    shown = list(islice(choices, _OFFERED + 1))
    shown[_OFFERED:] = ["and more"] * (len(shown) > _OFFERED)
    return "\n    ".join([f". {opening}:", *shown]) if shown else ""


def facts_table(facts: Mapping[str, object]) -> list[str]:
    """A line for each fact that is not false or empty, with the values in a column."""
    shown = {f"{label}: ": fact for label, fact in facts.items() if fact}
    width = max([_LABEL_COLUMNS, *map(len, shown)])
    return [f"{label:<{width}}{fact}" for label, fact in shown.items()]


def with_facts(lines: Sequence[str], facts: Mapping[str, object]) -> str:
    """The layout of every verdict: its words, an empty line, and a table of facts."""
    return "\n".join([*lines, "", *facts_table(facts)])


def spark(height: float) -> str:
    """A bar one character wide, for a height from 0 to 1."""
    return _SPARKS[round(min(max(height, 0), 1) * (len(_SPARKS) - 1))]


def chance(probability: float) -> str:
    """A percentage that is rounded down, and so never claims too much, least of all 100%."""
    return f"{min(math.floor(probability * 1000 + _ROUNDING), 999) / 10:.1f}%"


def rate(share: float) -> str:
    """A percentage, with a decimal where a whole one would hide that it is near 0 or 100."""
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def failures(counts: Counts) -> str:
    if not counts.tests:
        return "not tested"
    share = rate(counts.failures / counts.tests)
    return f"{counts.failures:,} of {counted(counts.tests, 'run')} failed ({share})"
