"""What the cells of a table's column mean, if they are names or outcomes."""

import math
import unicodedata

from noisect.inputs import words
from noisect.inputs.headings import composed, plain_heading, plain_set
from noisect.inputs.tables import Column

_EXIT_SKIP = "125"  # as for git bisect run
_EXIT_HEADINGS = plain_set(*words.EXIT_HEADINGS)


def names(column: Column) -> list[str]:
    """Each name as it is first spelled, unless two may or may not be one name."""
    first: dict[str, str] = {}
    spellings = {}
    for name in dict.fromkeys(column.cells):
        other = first.setdefault(unicodedata.normalize("NFKC", composed(name)).casefold(), name)
        if composed(other) != composed(name):
            raise column.fault(
                name, f"differs from {other!r} only in case or letter width. Spell them alike."
            )
        spellings[name] = other
    return column.cells if len(first) == len(spellings) else [spellings[n] for n in column.cells]


def holds_outcomes(column: Column) -> bool:
    if plain_heading(column.heading) in _EXIT_HEADINGS:
        return True
    telling = (cell for cell in dict.fromkeys(column.cells) if not words.is_blank(cell))
    # A timeout, a 0 or a 1 may also stand among numbers.
    vague = {*words.TIMEOUTS, "0", "1", "0.0", "1.0"}
    unlike_numbers = (
        cell for cell in telling if cell[0] == "-" or plain_heading(cell) not in vague
    )
    return words.is_outcome(first := next(unlike_numbers, "true")) and first[0] != "-"


def outcomes(column: Column) -> list[float]:
    """1 for a failure, 0 for a pass, and NaN for a row with no result."""
    meanings = {cell: _outcome(cell, column) for cell in dict.fromkeys(column.cells)}
    return [meanings[cell] for cell in column.cells]


def _outcome(cell: str, column: Column) -> float:
    word, heading = plain_heading(cell), plain_heading(column.heading)
    if words.is_blank(cell):
        return math.nan
    if word in words.PASSES or word in words.FAILURES:
        return float(word in words.FAILURES)
    if word.isdecimal() and heading in _EXIT_HEADINGS:
        return math.nan if word == _EXIT_SKIP else float(bool(word.strip("0")))
    if word == "completed":
        raise column.fault(cell, "only says that a run ended. Export its conclusion too.")
    if word not in words.TRUTHS or cell.startswith("-"):
        raise column.fault(cell, "is not an outcome. Write pass or fail, or leave it empty.")
    if heading not in words.PASS_HEADINGS + words.FAILURE_HEADINGS:
        raise column.fault(
            cell, "may be a pass or a failure. Head the column 'passed', 'failed' or 'exit code'."
        )
    return float(words.TRUTHS[word] == (heading in words.FAILURE_HEADINGS))
