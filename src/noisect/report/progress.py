"""Progress on stderr: plain lines for a log, or the live view for a terminal."""

import os
import sys
from time import monotonic
from typing import TYPE_CHECKING, Any

from noisect.display.text import counted, duration, printable
from noisect.report.base import Glimpse, Report

if TYPE_CHECKING:
    from rich.console import Console

# Drawing may take this share of the wall time at most.
_SHARE_OF_TIME = 0.05
_PLAIN_WIDTH = 60  # A log shows no rows, so any width will do.


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Progress:
    """Prints a line now and then."""

    interval = 2.0  # seconds: a sign of life that does not flood a log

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
        glimpse = self._report.snapshot(_PLAIN_WIDTH)
        say("; ".join([counted(self._tests, "test"), glimpse.summary, *self._outlook(glimpse)]))

    def _outlook(self, glimpse: Glimpse) -> list[str]:
        if not glimpse.tests_left:
            return []
        outlook = f"about {glimpse.tests_left:,} more"
        if new_tests := self._tests - self._earlier_tests:
            seconds = glimpse.tests_left * (monotonic() - self._started) / new_tests
            outlook += f" ({duration(max(seconds, 1))})"
        return [outlook]


class LiveProgress(Progress):
    """Rich's thread draws the last glimpse and the clock; it never touches the search."""

    interval = 0.1  # seconds: about as often as the view is drawn

    def __init__(self, report: Report[Any], tests: int, console: "Console | None" = None) -> None:
        from noisect.report.live import LiveView  # A log should not wait for Rich to load.

        super().__init__(report, tests)
        self._view = LiveView(self._rows, console)
        self._update()

    def __enter__(self) -> "LiveProgress":
        self._view.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._view.stop()

    def _update(self) -> None:
        self._glimpse = self._report.snapshot(self._view.width)
        self._ahead = self._outlook(self._glimpse)

    def _rows(self) -> list[tuple[str, str]]:
        so_far = f"{self._tests:,} run, {duration(monotonic() - self._started)}"
        return [*self._glimpse.rows, ("Tests", "; ".join([so_far, *self._ahead]))]


def progress_for(report: Report[Any], tests: int) -> Progress:
    """The display that suits stderr, for a search that has `tests` answers already."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return Progress(report, tests)
    return LiveProgress(report, tests)
