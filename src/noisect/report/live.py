"""The view that redraws itself in a terminal."""

from time import monotonic
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from noisect.display.text import duration, printable
from noisect.report.base import Report
from noisect.report.progress import Progress

_LABEL_WIDTH = 10
# Room for the terminal's echo of ^C, which would otherwise wrap and leave a line behind.
_MARGIN = 5


class LiveProgress(Progress):
    """Rich's thread draws the last snapshot and the clock; it never touches the search."""

    interval = 0.1

    def __init__(self, report: Report[Any], tests: int, console: Console | None = None) -> None:
        super().__init__(report, tests)
        self._console = console or Console(stderr=True)
        self._update()
        self._live = Live(
            console=self._console, get_renderable=self._draw, transient=True, refresh_per_second=8
        )

    def __enter__(self) -> "LiveProgress":
        self._live.start(refresh=True)
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def _update(self) -> None:
        width = max(self._console.width - _LABEL_WIDTH - _MARGIN, 10)
        self._snapshot = self._report.snapshot(width)
        self._ahead = self._outlook(self._snapshot)

    def _draw(self) -> Table:
        so_far = f"{self._tests:,} run, {duration(monotonic() - self._started)}"
        table = Table.grid(expand=True)
        table.width = max(self._console.width - _MARGIN, 1)
        table.add_column(style="bold cyan", width=_LABEL_WIDTH, no_wrap=True)
        table.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
        for label, text in [*self._snapshot.rows, ("Tests", "; ".join([so_far, *self._ahead]))]:
            table.add_row(Text(label), Text(printable(text)))
        return table
