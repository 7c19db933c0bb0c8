"""Progress on stderr: plain lines here, and the live view for a terminal."""

import os
import sys
from time import monotonic
from typing import Any

from noisect.display.text import counted, duration, printable
from noisect.report.base import Report, Snapshot

# Snapshots may take this share of the wall time at most.
_SHARE_OF_TIME = 0.05


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Progress:
    """Prints a line now and then."""

    interval = 2.0

    def __init__(self, report: Report[Any], tests: int) -> None:
        self._report = report
        self._tests = self._earlier_tests = tests
        self._started = self._due = monotonic()

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def count_test(self) -> None:
        self._tests += 1
        if (now := monotonic()) >= self._due:
            self._update()
            self._due = now + max(self.interval, (monotonic() - now) / _SHARE_OF_TIME)

    def _update(self) -> None:
        snapshot = self._report.snapshot(width=60)
        say("; ".join([counted(self._tests, "test"), snapshot.summary, *self._outlook(snapshot)]))

    def _outlook(self, snapshot: Snapshot) -> list[str]:
        if not snapshot.tests_left:
            return []
        outlook = f"about {snapshot.tests_left:,} more"
        if new_tests := self._tests - self._earlier_tests:
            seconds = snapshot.tests_left * (monotonic() - self._started) / new_tests
            outlook += f" ({duration(max(seconds, 1))})"
        return [outlook]


def progress_for(report: Report[Any], tests: int) -> Progress:
    """The display that suits stderr, for a search that has `tests` answers already."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return Progress(report, tests)
    from noisect.report.live import LiveProgress

    return LiveProgress(report, tests)
