"""Small pieces of wording that every report shares."""

import math
import re
from collections.abc import Sequence

from noisect.stats.rates import Counts

LISTED = 10  # More names than this are not read, and --json has them all.
NOT_REPRODUCED = "Not reproduced"  # The headline of `none`, if the symptom never showed.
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


def chance(probability: float) -> str:
    """A percentage that is rounded down, and so never claims too much, least of all 100%."""
    return f"{min(math.floor(probability * 1000 + 1e-9), 999) / 10:.1f}%"


def rate(share: float) -> str:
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
