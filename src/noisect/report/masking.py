"""Hiding secrets in text that is meant to be shared. See docs/report.md."""

from dataclasses import replace
from pathlib import Path

from noisect.display.charts import Bars, Chart
from noisect.running import secret_text
from noisect.running.fingerprints import Fingerprints


class Mask:
    """For the search whose journal is in `folder`. A secret in `command` is hidden everywhere."""

    def __init__(self, folder: Path, command: str = "") -> None:
        self._known = Fingerprints(folder)
        self._known.add(secret_text.values_in(command))

    def text(self, text: str) -> str:
        parts: list[str] = []
        shown_from = 0
        for start, end in sorted([*secret_text.spans(text), *self._known.spans(text)]):
            if start > shown_from or not parts:
                parts += [text[shown_from:start], "***"]
            shown_from = max(shown_from, end)
        return "".join(parts) + text[shown_from:]

    def chart(self, chart: Chart) -> Chart:
        if isinstance(chart, Bars):
            bars = [bar._replace(label=self.text(bar.label)) for bar in chart.bars]
            return replace(chart, bars=bars)
        return replace(chart, ends=(self.text(chart.ends[0]), self.text(chart.ends[1])))
