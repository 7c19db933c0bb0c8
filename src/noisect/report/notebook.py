"""A result in a notebook: a card of HTML, and a matplotlib plot."""

import math
from typing import Any

from noisect.errors import NoisectError
from noisect.noise.rates import Counts
from noisect.report.charts import COOL, WARM, Bar, Bars, escaped
from noisect.report.text import chance, failures, printable
from noisect.searches.base import Result, Verdict
from noisect.searches.change import ChangeResult
from noisect.searches.item import ItemResult
from noisect.searches.odd import OddResult
from noisect.searches.root import RootResult

_LISTED = 10


def contrast(result: Result) -> Bars:
    """What differs between the culprit and the rest. It has no bars if nothing is known to."""
    none = result.verdict == Verdict.NONE
    sides: dict[str, Counts] = {}
    if isinstance(result, ChangeResult):
        first, second = ("Good end", "Bad end") if none else ("Before", "After")
        if step := result.step:
            levels = [(first, step.before, False), (second, step.after, True)]
            return Bars("Typical reading", [Bar(n, v, f"{v:.5g}", mark) for n, v, mark in levels])
        # Measurements are counted as tests that never fail.
        if result.before.failures or result.after.failures:
            sides = {first: result.before, second: result.after}
    elif isinstance(result, ItemResult):
        first, second = ("Without", "With") if result.causes else ("No items", "All items")
        sides = {first: result.without, second: result.within}
    elif isinstance(result, OddResult):
        unit = " points" if result.pass_fail else "%"
        bars = [
            Bar(str(odd.arm), 100 * odd.effect, f"{100 * odd.effect:+.1f}{unit}", True)
            for odd in result.culprits[:_LISTED]
        ]
        return Bars(f"Difference from the typical arm ({unit.strip()})", bars)
    bars = [
        Bar(name, counts.rate, failures(counts), bool(side))
        for side, (name, counts) in enumerate(sides.items())
    ]
    return Bars("Failure rate", bars, full=1)


def as_html(result: Result) -> str:
    headline = "No culprit" if result.verdict == Verdict.NONE else result.verdict.capitalize()
    listed = ", ".join(map(str, result.candidates[:_LISTED]))
    if len(result.candidates) > _LISTED:
        listed += f" and {len(result.candidates) - _LISTED:,} more"
    if result.verdict == Verdict.FOUND:
        culprit = result.culprit
        headline += f": {culprit:.6g}" if isinstance(result, RootResult) else f": {culprit}"
    interval = result.interval and " to ".join(_rounded(end) for end in result.interval)
    facts = {
        "Confidence": result.verdict != Verdict.UNDECIDED and chance(result.confidence),
        "Interval": interval,
        "Candidates": listed != str(result.culprit) and listed,
        "Tests": f"{result.tests:,}",
    }
    rows = "".join(
        f'<tr><th style="text-align:left">{label}</th>'
        f'<td style="text-align:left">{escaped(fact)}</td></tr>'
        for label, fact in facts.items()
        if fact
    )
    # The classes keep MathJax away from a $ in a name.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:36em">'
        f"<strong>{escaped(headline)}</strong><p>{escaped(result.reason)}</p>"
        f"<table>{rows}</table>{contrast(result).html()}</div>"
    )


def plot(result: Result, ax: Any = None) -> Any:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError:
            raise NoisectError(
                "plot() needs matplotlib. Install it with: pip install 'noisect[report]'"
            ) from None
        _, ax = pyplot.subplots(figsize=(6.4, 2.4), layout="constrained")
    chart = contrast(result)
    if not chart.bars and result.interval and isinstance(result, RootResult):
        ax.plot(result.interval, [0, 0], "|-", color=COOL, markersize=16)
        ax.plot([result.estimate], [0], "o", color=WARM)
        ax.set(yticks=[], xlabel=f"Root, with its {100 * result.confidence:g}% interval")
    else:
        if not chart.bars:
            sure = Bar(result.verdict, result.confidence, chance(result.confidence))
            chart = Bars("Confidence", [sure], full=1)
        rows = range(0, -len(chart.bars), -1)
        values = [bar.value if math.isfinite(bar.value) else 0 for bar in chart.bars]
        ax.barh(rows, values, color=[WARM if bar.marked else COOL for bar in chart.bars])
        labels = [printable(f"{bar.label}\n{bar.figure}") for bar in chart.bars]
        ax.set_yticks(rows, labels, parse_math=False)
        ax.set(xlabel=chart.title, xlim=(0, chart.full) if chart.full else None)
    title = f"Found: {result.culprit}" if result.verdict == Verdict.FOUND else result.reason
    ax.set_title(printable(title), loc="left", parse_math=False, wrap=False)
    return ax


def _rounded(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
