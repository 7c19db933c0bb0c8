"""The verdict from a table of readings, in words."""

from noisect.display.text import LISTED, chance, counted, rate, with_facts
from noisect.report.odd import effect_line, verdict_lines
from noisect.searches.odd.table import TableResult
from noisect.stats.units import Unit


def table_words(result: TableResult, source: str, rows: int, unit: Unit) -> str:
    """`rows` counts the table's rows, with a reading or without."""
    named = [
        effect_line(odd, result, result.confidence, "{:,.1f}".format) for odd in result.culprits
    ]
    lines = verdict_lines(result, named)
    if result.needed:
        needs = [f"{arm}: about {_round(more):,} more" for arm, more in result.needed.items()]
        lines += ["", "These need more readings, the most suspect first:"]
        lines += [f"    {need}" for need in _first(needs)]
        lines += ["Read the other arms alongside them, since those set what is typical."]
    arms = len(result.candidates) + len(result.cleared)
    typical = f"{result.typical:.4g}{unit.suffix}"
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
    return with_facts(lines, facts)


def _first(items: list[str]) -> list[str]:
    rest = len(items) - LISTED
    return items[:LISTED] + [f"and {counted(rest, 'other')}"] * (rest > 0)


def _round(count: int) -> int:
    """To two digits, since it is an estimate."""
    return round(count, 2 - len(str(count)))
