"""The verdict from a table of readings, in words."""

import math

from noisect.display.text import chance, counted, rate
from noisect.searches.base import Verdict
from noisect.searches.odd.search import OddArm
from noisect.searches.odd.table import TableResult

_LISTED = 10


def table_words(result: TableResult, source: str, rows: int) -> str:
    """`rows` counts the table's rows, with a reading or without."""
    if result.verdict == Verdict.FOUND:
        count = len(result.culprits)
        which = "this arm is" if count == 1 else f"these {count:,} arms are"
        named = [f"    {odd.arm}: {_effect(odd, result)}" for odd in result.culprits]
        lines = [f"Found: {which} out of line with the rest.", "", *named, "", result.reason]
    else:
        opening = "No odd one" if result.verdict == Verdict.NONE else result.verdict.capitalize()
        lines = [f"{opening}. {result.reason}"]
    if result.needed:
        needs = [f"{arm}: about {_round(more):,} more" for arm, more in result.needed.items()]
        lines += ["", "These need more readings, the most suspect first:"]
        lines += [f"    {need}" for need in _first(needs)]
        lines += ["Read the other arms alongside them, since those set what is typical."]
    arms = len(result.candidates) + len(result.cleared)
    typical = f"{result.typical:.4g}"
    empty = rows - result.tests
    facts = {
        "Confidence": result.confidence and chance(result.confidence),
        "Typical": f"{rate(result.typical)} of runs fail" if result.pass_fail else typical,
        "Cleared": f"{len(result.cleared):,} of {counted(arms, 'arm')}",
        "No reading": ", ".join(_first(result.unreachable)),
        "Table": f"{source} ({counted(result.tests, 'reading')})",
        "Left out": empty and f"{counted(empty, 'row')} with no result",
        "Assumed": "The arms did the same work over the same period.",
    }
    return "\n".join([*lines, "", *(f"{k + ':':<13}{fact}" for k, fact in facts.items() if fact)])


def _effect(odd: OddArm, result: TableResult) -> str:
    if math.isinf(odd.effect):
        return "reads too far from the typical arm to put a figure on it"
    sign = math.copysign(100, odd.effect)
    low, high = sorted(sign * end for end in odd.interval)
    unit, ways = "%", ("higher", "lower")
    if result.pass_fail:
        unit, ways = " points", ("more failures", "fewer failures")
    bounds = f"{low:,.1f} to {high:,.1f}" if math.isfinite(high) else f"at least {low:,.1f}"
    size = f"{sign * odd.effect:,.1f}{unit} {ways[sign < 0]}"
    return f"{size} than the typical arm ({100 * result.confidence:g}% interval: {bounds}{unit})"


def _first(items: list[str]) -> list[str]:
    rest = len(items) - _LISTED
    return items[:_LISTED] + [f"and {counted(rest, 'other')}"] * (rest > 0)


def _round(count: int) -> int:
    return round(count, 2 - len(str(count)))
