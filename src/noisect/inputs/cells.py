"""What the cells of a table's column mean: names, outcomes, or numbers as people write them."""

import math
import re
from contextlib import suppress

from noisect.inputs.tables import Column, plain_heading

PASS_HEADINGS = ["passed", "pass", "success", "succeeded", "ok"]
FAILURE_HEADINGS = ["failed", "fail", "failure", "error"]
EXIT_HEADINGS = ["exit code", "exit status", "exit", "return code"]

_EXIT_SKIP = "125"  # as for git bisect run
_PASSES = {*PASS_HEADINGS, "passing", "successful", "good", "green"}
_FAILURES = {*FAILURE_HEADINGS, "failing", "errored", "bad", "red", "timeout", "timedout"}
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "skip", "skipped", "cancelled"}
_BLANKS |= {"canceled", "aborted", "pending", "queued", "running", "inprogress", "neutral"}
_TRUTHS = dict.fromkeys(["true", "yes", "1", "1.0"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "0", "0.0"], False)

# For each decimal mark: how a number is spelled, and what turns it into Python's spelling.
_SPELLINGS = {
    mark: (
        re.compile(
            rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
            r"(?:[eE][-+]?\d+)?|inf"
        ),
        str.maketrans(mark, ".", groups),
    )
    for mark, groups in [(".", ",' \u00a0\u202f"), (",", ".' \u00a0\u202f")]
}


def names(column: Column) -> list[str]:
    """The cells as they are, unless two may or may not be one name."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(column.cells):
        if (other := seen.setdefault(name.casefold(), name)) != name:
            raise column.fault(name, f"differs from {other!r} only in case. Spell them alike.")
    return column.cells


def holds_outcomes(column: Column) -> bool:
    if plain_heading(column.heading) in map(plain_heading, EXIT_HEADINGS):
        return True
    telling = (
        word for word in map(plain_heading, dict.fromkeys(column.cells)) if word not in _BLANKS
    )
    first = next((word for word in telling if not (word in _TRUTHS and word[0].isdigit())), "true")
    return first in {*_PASSES, *_FAILURES, *_TRUTHS}


def outcomes(column: Column) -> list[float]:
    """1 for a failure, 0 for a pass, and NaN for a row with no result."""
    meanings = {cell: _outcome(cell, column) for cell in dict.fromkeys(column.cells)}
    return [meanings[cell] for cell in column.cells]


def _outcome(cell: str, column: Column) -> float:
    word, heading = plain_heading(cell), plain_heading(column.heading)
    if word in _BLANKS:
        return math.nan
    if word in _PASSES or word in _FAILURES:
        return float(word in _FAILURES)
    if word.isdecimal() and heading in map(plain_heading, EXIT_HEADINGS):
        return math.nan if word == _EXIT_SKIP else float(bool(word.strip("0")))
    if word not in _TRUTHS or cell.startswith("-"):
        raise column.fault(cell, "is not an outcome. Write pass or fail, or leave it empty.")
    if heading not in PASS_HEADINGS + FAILURE_HEADINGS:
        raise column.fault(
            cell, "may be a pass or a failure. Head the column 'passed', 'failed' or 'exit code'."
        )
    return float(_TRUTHS[word] == (heading in FAILURE_HEADINGS))


def numbers(column: Column) -> list[float]:
    """NaN for a row with no result. The whole column has one decimal mark."""
    if column.separator != ";":
        with suppress(ValueError):
            return [float(cell or "nan") for cell in column.cells]
    cells = [c for c in dict.fromkeys(column.cells) if c[-1:].isdigit() or not _is_blank(c)]
    table = _SPELLINGS[_decimal_mark(cells, column)][1]
    spelled = "\n".join(cells).translate(table).split()
    values = dict(zip(cells, map(float, spelled), strict=True))
    return [values.get(cell, math.nan) for cell in column.cells]


def _is_blank(cell: str) -> bool:
    return plain_heading(cell) in _BLANKS


def _decimal_mark(cells: list[str], column: Column) -> str:
    misfits = {
        mark: next((cell for cell in cells if not spelling.fullmatch(cell)), None)
        for mark, (spelling, _) in _SPELLINGS.items()
    }
    fitting = [mark for mark, misfit in misfits.items() if misfit is None]
    if not fitting:
        cell = max(filter(None, misfits.values()), key=cells.index)
        raise column.fault(
            cell, "is not a number like those above. Use one decimal mark, and no unit."
        )
    marked = [cell for cell in cells if "," in cell or "." in cell]
    if len(fitting) == 1 or not marked:
        return fitting[0]
    # Each mark is followed by three digits. Semicolons suggest that commas are decimal ones.
    mark = "," if "," in marked[0] else "."
    if mark == ("," if column.separator == ";" else ".") or (
        mark == "." and len(marked) == len(cells)
    ):
        return mark
    raise column.fault(
        marked[0], "may have a decimal mark or a thousands mark. Save the column without grouping."
    )
