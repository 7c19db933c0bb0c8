"""A patch's place in an image, in words or JSON."""

import math
from pathlib import Path

from noisect.display.text import LISTED, with_facts
from noisect.report.base import as_json
from noisect.searches.base import Verdict
from noisect.vision.locate import LocateResult


def positions(result: LocateResult) -> list[tuple[int, int]]:
    """Every position that the verdict names: the matches, and any that tie with the best."""
    if result.verdict == Verdict.NONE:
        return []
    matched = [(match.row, match.column) for match in result.matches]
    return list(dict.fromkeys([*matched, *result.candidates]))


def in_json(result: LocateResult, out: Path | None) -> str:
    matches = [{"row": m.row, "column": m.column, "quality": m.quality} for m in result.matches]
    return as_json(result, matches=matches, out=out)


def words(result: LocateResult, find_all: bool, out: Path | None) -> str:
    if result.verdict == Verdict.NONE:
        lines = [f"Not found. {result.reason}"]
    elif result.verdict == Verdict.AMBIGUOUS:
        lines = [f"Ambiguous. {result.reason}", ""]
        tied = result.candidates[:LISTED]
        lines += [_line(row, column, result.quality) for row, column in tied]
        if len(result.candidates) > LISTED:
            lines.append("    and more: --all lists each one that overlaps no other")
    else:
        count = len(result.matches)
        what = f"{count:,} matches, best first" if count > 1 else "1 match"
        lines = [f"Found: {what if find_all else 'the template matches best here'}.", ""]
        lines += [_line(match.row, match.column, match.quality) for match in result.matches]
    facts = {
        "Template": f"{result.size[1]} wide, {result.size[0]} high",
        "Marked": out and f"{out}{'' if positions(result) else ' (nothing to mark)'}",
    }
    return with_facts(lines, facts)


def _line(row: int, column: int, quality: float) -> str:
    # Rounded down, so that 1.000 means identical, and the figure passes as a --threshold.
    shown = math.floor(quality * 1000) / 1000
    return f"    row {row}, column {column} (x={column}, y={row}), quality {shown:.3f}"
