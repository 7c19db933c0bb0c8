"""The view that redraws itself in a terminal."""

from collections.abc import Callable, Sequence

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from noisect.display.text import printable

_LABEL_WIDTH = 10  # the longest label, and two spaces
# Room for the terminal's echo of ^C, which would otherwise wrap and leave a line behind.
_MARGIN = 5
_NARROWEST_TEXT = 10  # In a narrower terminal, rows are cut short and not laid out smaller.
_DRAWS_A_SECOND = 8  # Smooth to the eye, and little work beside the tests.


class LiveView:
    """Between `start` and `stop`, draws the (label, text) pairs that `rows` gives."""

    def __init__(
        self, rows: Callable[[], Sequence[tuple[str, str]]], console: Console | None = None
    ) -> None:
        self._rows = rows
        self._console = console or Console(stderr=True)

    @property
    def width(self) -> int:
        """The columns that are left for a row's text."""
        return max(self._console.width - _LABEL_WIDTH - _MARGIN, _NARROWEST_TEXT)

    def start(self) -> None:
        self._live = Live(
            console=self._console,
            get_renderable=self._draw,
            transient=True,
            refresh_per_second=_DRAWS_A_SECOND,
        )
        self._live.start(refresh=True)

    def stop(self) -> None:
        self._live.stop()

    def _draw(self) -> Table:
        table = Table.grid(expand=True)
        table.width = max(self._console.width - _MARGIN, 1)
        table.add_column(style="bold cyan", width=_LABEL_WIDTH, no_wrap=True)
        table.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
        for label, text in self._rows():
            table.add_row(Text(label), Text(printable(text)))
        return table
