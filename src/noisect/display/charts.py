"""Two kinds of chart, each as HTML and as plain text. Labels are text, never markup."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from noisect.display.text import printable, spark

COOL, WARM = "#3b7dc4", "#d9622b"
_TEXT_COLUMNS, _TEXT_BAR = 48, 20  # These leave room for figures on a line of 80.
_MOST_DOTS = 2000  # More would only overlap, and swell the page.
_THINNEST_BAND = 0.004  # of the plot's width, so that a narrow interval still shows
_COLUMN_FILL = 0.9  # The rest is the gap between columns.
_TICK_STEPS = 4  # At most about this many, so that their labels stay apart.
# Values closer than this share, or than the tiniest span, differ by rounding and get no ticks.
_ROUNDING, _TINIEST_SPAN = 1e-9, 1e-12


def escaped(text: object) -> str:
    return html.escape(printable(str(text)))


class Bar(NamedTuple):
    label: str
    value: float
    figure: str
    marked: bool = False


@dataclass(frozen=True)
class Bars:
    """`full` is the value of a whole bar; by default, the largest."""

    title: str
    bars: Sequence[Bar]
    caption: str = ""
    full: float | None = None

    def html(self) -> str:
        return "".join(
            '<div style="margin:.5em 0"><div style="display:flex;gap:1em;'
            'justify-content:space-between"><span style="overflow-wrap:anywhere">'
            f'{escaped(bar.label)}</span><span style="flex:none;max-width:65%;text-align:right">'
            f'{escaped(bar.figure)}</span></div><div style="background:#8882">'
            f'<div style="height:8px;width:{self._share(bar):.1%};'
            f'background:{WARM if bar.marked else COOL}"></div></div></div>'
            for bar in self.bars
        )

    def text(self) -> str:
        width = max(len(bar.figure) for bar in self.bars)
        return "\n".join(
            f"{'█' * round(_TEXT_BAR * self._share(bar)):·<{_TEXT_BAR}} "
            f"{bar.figure:>{width}}  {bar.label}"
            for bar in self.bars
        )

    def _share(self, bar: Bar) -> float:
        sizes = [abs(other.value) for other in self.bars if math.isfinite(other.value)]
        full = self.full or max(sizes, default=0) or 1
        return 0 if math.isnan(bar.value) else min(abs(bar.value) / full, 1)


class Point(NamedTuple):
    x: float  # from 0 at the left to 1 at the right
    y: float
    marked: bool = False
    runs: int = 1


@dataclass(frozen=True)
class Plot:
    """`ends` name the two ends of the x axis. `level` and `band` are a y and an x range to show."""

    title: str
    style: Literal["dots", "line", "columns"]
    points: Sequence[Point]
    ends: tuple[str, str]
    caption: str = ""
    unit: str = ""
    level: float | None = None
    band: tuple[float, float] | None = None

    def html(self) -> str:
        """Places are percentages, so that the drawing stretches and its words keep their size."""
        ticks = self._ticks()

        def down(y: float) -> float:
            return 100 * (ticks[-1] - y) / (ticks[-1] - ticks[0])

        parts = []
        if self.band:
            left, width = self.band[0], max(self.band[1] - self.band[0], _THINNEST_BAND)
            parts.append(
                f'<rect x="{left:.2%}" width="{width:.2%}" height="100%" fill="{WARM}" '
                'opacity=".3"/>'
            )
        rules = [(tick, 'stroke="#8884"') for tick in ticks]
        if self.level is not None:
            rules.append((self.level, f'stroke="{WARM}" stroke-dasharray="5 4"'))
        parts += [
            f'<line x2="100%" y1="{down(y):.2f}%" y2="{down(y):.2f}%" {s}/>' for y, s in rules
        ]
        parts += [
            f'<text x="-10" y="{down(tick):.2f}%" dy=".35em" text-anchor="end">'
            f"{escaped(self._figure(tick))}</text>"
            for tick in ticks
        ]
        points = self._finite()
        for at in range(0, len(points), 1 + len(points) // _MOST_DOTS):
            x, y, marked, runs = points[at]
            colour, top = WARM if marked else COOL, down(y)
            if self.style == "dots":
                parts.append(
                    f'<circle cx="{x:.2%}" cy="{top:.2f}%" r="{min(2 + math.sqrt(runs), 10):.1f}" '
                    f'fill="{colour}" opacity=".65"/>'
                )
            elif self.style == "columns":
                parts.append(
                    f'<rect x="{x:.2%}" y="{top:.2f}%" width="{_COLUMN_FILL / len(points):.2%}" '
                    f'height="{100 - top:.2f}%" fill="{colour}"/>'
                )
            elif at:
                last = points[at - 1]
                parts.append(
                    f'<line x1="{last.x:.2%}" y1="{down(last.y):.2f}%" x2="{x:.2%}" '
                    f'y2="{top:.2f}%" stroke="{colour}" stroke-width="2" stroke-linecap="round"/>'
                )
        left_end, right_end = map(escaped, self.ends)
        return (
            f'<div class="plot"><svg role="img" aria-label="{escaped(self.title)}">'
            f'{"".join(parts)}</svg><div class="ends"><span>{left_end}</span>'
            f"<span>{right_end}</span></div></div>"
        )

    def text(self) -> str:
        ticks, points = self._ticks(), self._finite()
        xs, ys, _, runs = np.array(points, dtype=float).T
        columns = np.minimum((xs * _TEXT_COLUMNS).astype(int), _TEXT_COLUMNS - 1)
        if self.style == "line":
            heights = np.interp(np.linspace(0, 1, _TEXT_COLUMNS), xs, ys)
        else:
            heights = np.full(_TEXT_COLUMNS, np.nan)
            for column in set(columns.tolist()):
                here = columns == column
                mean = np.average(ys[here], weights=runs[here])
                heights[column] = mean if self.style == "dots" else ys[here].max()
        shares = (heights - ticks[0]) / (ticks[-1] - ticks[0])
        sparks = "".join(" " if math.isnan(share) else spark(share) for share in shares)
        scale = f"▁ {self._figure(ticks[0])}, █ {self._figure(ticks[-1])}"
        left, right = self.ends
        return f"{sparks}  {scale}\n{left} {right:>{max(_TEXT_COLUMNS - len(left) - 1, 1)}}"

    def _finite(self) -> list[Point]:
        return [point for point in self.points if math.isfinite(point.y)]

    def _figure(self, value: float) -> str:
        return f"{value:.6g}{self.unit}"

    def _ticks(self) -> list[float]:
        """Round values that span the points, and zero unless these are measurements."""
        values = [point.y for point in self._finite()]
        values += [] if self.level is None else [self.level]
        values += [0] if self.style != "dots" or self.unit == "%" else []
        low, high = min(values), max(values)
        rough = (
            max((high - low) or abs(high) or 1, _ROUNDING * abs(high), _TINIEST_SPAN) / _TICK_STEPS
        )
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 2.5, 5, 10, 20) if power * times >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step - _ROUNDING), first + 1)
        return [step * n for n in range(first, last + 1)]


Chart = Bars | Plot


def has_data(chart: Chart) -> bool:
    if isinstance(chart, Bars):
        return bool(chart.bars)
    return sum(math.isfinite(point.y) for point in chart.points) > (chart.style == "line")
