"""A result in a notebook: a card of HTML, and a matplotlib plot."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from noisect.display.charts import COOL, WARM, Bar, Bars, escaped
from noisect.display.text import chance, failures, printable
from noisect.errors import NoisectError
from noisect.stats.rates import Counts

_FIGURE_INCHES = (6.4, 2.4)  # matplotlib's usual width, and room for a few bars


@dataclass(frozen=True)
class Card:
    """`title` heads the plot. Facts that are false or empty are left out.

    With an `estimate`, the plot shows that point in its interval, and no bars.
    """

    headline: str
    reason: str
    title: str
    facts: Mapping[str, object]
    bars: Bars
    confidence: float
    estimate: tuple[float, tuple[float, float]] | None = None

    def html(self) -> str:
        rows = "".join(
            f'<tr><th style="text-align:left">{label}</th>'
            f'<td style="text-align:left">{escaped(fact)}</td></tr>'
            for label, fact in self.facts.items()
            if fact
        )
        # The classes keep MathJax away from a $ in a name.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:36em">'
            f"<strong>{escaped(self.headline)}</strong><p>{escaped(self.reason)}</p>"
            f"<table>{rows}</table>{self.bars.html()}</div>"
        )

    def plot(self, ax: Any = None) -> Any:
        ax = _new_axes() if ax is None else ax
        if self.estimate:
            point, interval = self.estimate
            ax.plot(interval, [0, 0], "|-", color=COOL, markersize=16)
            ax.plot([point], [0], "o", color=WARM)
            ax.set(yticks=[], xlabel=f"Root, with its {100 * self.confidence:g}% interval")
        elif self.bars.bars:
            _draw(self.bars, ax)
        else:
            sure = Bar(self.headline, self.confidence, chance(self.confidence))
            _draw(Bars("Confidence", [sure], full=1), ax)
        ax.set_title(printable(self.title), loc="left", parse_math=False, wrap=False)
        return ax


def failure_bars(sides: Mapping[str, Counts]) -> Bars:
    """The failure rate without the culprit, and then with it."""
    bars = [
        Bar(name, counts.rate, failures(counts), bool(side))
        for side, (name, counts) in enumerate(sides.items())
    ]
    return Bars("Failure rate", bars, full=1)


def _new_axes() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError:
        raise NoisectError(
            "plot() needs matplotlib. Install it with: pip install 'noisect[report]'"
        ) from None
    return pyplot.subplots(figsize=_FIGURE_INCHES, layout="constrained")[1]


def _draw(chart: Bars, ax: Any) -> None:
    rows = range(0, -len(chart.bars), -1)
    values = [bar.value if math.isfinite(bar.value) else 0 for bar in chart.bars]
    ax.barh(rows, values, color=[WARM if bar.marked else COOL for bar in chart.bars])
    labels = [printable(f"{bar.label}\n{bar.figure}") for bar in chart.bars]
    ax.set_yticks(rows, labels, parse_math=False)
    ax.set(xlabel=chart.title, xlim=(0, chart.full) if chart.full else None)
