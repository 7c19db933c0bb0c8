"""How did a run fail? By the failing tests' names, the exception, the signal, or its last words."""

import re
import shlex
import signal
from functools import lru_cache
from itertools import pairwise

from noisect.probes.process.finished import Finished, signal_behind
from noisect.running import secret_text
from noisect.searches.change.symptom import Way

_HIDDEN = "***"
_MOST_WAYS, _MOST_WORDS, _LONGEST_LINE = 50, 12, 400
# The lines that name a failing test. What follows one, up to the next, is about that test.
_HEADINGS = [
    r"_+ (?:ERROR (?:at \w+ of )?)?([^_ ].*?) _+$",  # pytest
    r"(?:FAIL|ERROR): (\w+) \([\w.]+\)",  # unittest
    r"--- FAIL: ([^\s/]+)",  # go test
    r"test (\S+) \.\.\. FAILED$",  # cargo test
    r"\[  FAILED  \] ([\w/]+\.\w+)",  # GoogleTest
    r"\s+\d+ - (\S+) \((?:Failed|Timeout|SEGFAULT|Subprocess aborted)\)$",  # CTest
    r"\s*not ok \d+ (?:- )?([^#]+?)(?: # time.*)?$",  # TAP
    r"\s*✖ (.+) \([\d.]+ms\)$",  # node --test
    r"\s+● (?!Console$)(.+)$",  # Jest
    r" FAIL  \S+ > (.+)$",  # Vitest
    r"(\S+ > .+) FAILED$",  # Gradle
    r"\[ERROR\] (\S+?)(?: --)? +Time elapsed.*<<< (?:FAILURE|ERROR)!$",  # Maven
    r"rspec \S+ # (.+)$",  # RSpec
]
_HEADING = re.compile("|".join(_HEADINGS))
_SUMMARY = re.compile(r"(?:FAILED|ERROR) \S+\.py::(\S+)")  # pytest's, for when it prints no more
_CASE = re.compile(r"\[.*")  # A case's id may hold a time or an address.
_EXCEPTION = re.compile(
    r"(?:E\s+|\s*|Uncaught |Exception in thread \S+ )(?:[\w$]+\.)*"
    r"((?:[A-Z]\w*)?(?:Error|Exception)|Failed|panic)(?: \[\w+\])?(?::(.*)|$)"
)
_ASSERTION = re.compile(r"E\s+(assert .*)")
_COMPLAINT = re.compile("error|fail|fatal|assert|panic", re.IGNORECASE)
# Numbers, times, addresses and paths. A long word may be a random name, or a secret.
_VARYING = re.compile(r"(?:(?<!\S)(?:\S*[\d/\\]\S*|\S{25,})\s*)+")


def ways_of(test: Finished) -> tuple[Way, ...]:
    if test.code is None:
        return (Way("", "timeout", ""),)
    if number := signal_behind(test.code):
        return (Way("", signal.Signals(number).name, ""),)
    text = test.text
    # A message is cut and reworded below, after which no mask could find a secret in it.
    for secret in sorted(_secrets(tuple(test.argv)), key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return ways_in(text)


def ways_in(output: str) -> tuple[Way, ...]:
    lines = [line[:_LONGEST_LINE].rstrip() for line in output.splitlines() if line.strip()]
    if named := _named(lines, _HEADING) or _named(lines, _SUMMARY):
        return tuple(sorted(named)[:_MOST_WAYS])
    if exception := _exception(lines):
        return (Way("", *exception),)
    telling = [line for line in lines if _COMPLAINT.search(line)] or lines or [""]
    return (Way("", "", _steady(telling[-1])),)


@lru_cache(maxsize=1)
def _secrets(argv: tuple[str, ...]) -> set[str]:
    return secret_text.values_at_hand() | secret_text.values_in(shlex.join(argv))


def _named(lines: list[str], heading: re.Pattern[str]) -> list[Way]:
    found = {at: match for at, line in enumerate(lines) if (match := heading.match(line))}
    ways: dict[str, Way] = {}
    for start, end in pairwise([*found, len(lines)]):
        name = _CASE.sub("", found[start][found[start].lastindex or 0])
        if name not in ways or not ways[name].kind:  # Some runners name each failure twice.
            ways[name] = Way(name, *(_exception(lines[start + 1 : end]) or ("", "")))
    return list(ways.values())


def _exception(lines: list[str]) -> tuple[str, str] | None:
    """The last one's name and message. An earlier one may have been caught."""
    for line in reversed(lines):
        if assertion := _ASSERTION.match(line):
            return "AssertionError", _steady(assertion[1])
        if exception := _EXCEPTION.match(line):
            return exception[1], _steady(exception[2] or "")
    return None


def _steady(message: str) -> str:
    for start, end in secret_text.spans(message):
        message = message[:start] + "0" * (end - start) + message[end:]  # It goes with the numbers.
    return " ".join(_VARYING.sub("… ", message).split()[:_MOST_WORDS])
