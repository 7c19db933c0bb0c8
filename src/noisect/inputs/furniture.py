"""The rows and cells of a table that hold no results: totals, rules and units."""

import re
from collections.abc import Sequence

from noisect.stats.units import Unit, unit_named

_LONGEST_LABEL = 60  # A cell may hold a whole log.
_TOTAL = re.compile(r"(?:(?:.+ |sub-?)?totals?(?: result)?)(?: ?[(\[].*)?:?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?:(?:.+ )?(?:sum|average|avg|mean|median)|overall|all|total .+|summe|gesamt\w*)"
    r"(?: ?[(\[].*)?:?",
    re.IGNORECASE,
)
_RULE = re.compile(r":?-{3,}:?|={3,}|```")  # as in Markdown


def is_total(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and bool(_TOTAL.fullmatch(cell.strip()))


def is_summary(cell: str) -> bool:
    """A total, or a word such as `mean`, which may also be a name."""
    return is_total(cell) or bool(_SUMMARY.fullmatch(cell[: _LONGEST_LABEL + 1].strip()))


def is_rule(cell: str) -> bool:
    return bool(_RULE.fullmatch(cell.strip()))


def unit_alone(cell: str) -> Unit | None:
    return unit_named(cell.strip().strip("()[]")) if len(cell) <= _LONGEST_LABEL else None


def totals_left_out(rows: Sequence[int]) -> list[str]:
    """A remark for the user, if there were any."""
    if not rows:
        return []
    which = f"row {rows[0]:,}" if len(rows) == 1 else f"{len(rows):,} rows"
    return [f"Left out the totals or averages in {which}."]
