"""A table with a column of results for each arm, as Grafana exports, turned into one of rows."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from noisect.errors import InputError
from noisect.inputs import furniture
from noisect.inputs.formats import Rows
from noisect.inputs.headings import plain_heading, plain_set
from noisect.inputs.words import is_blank, is_outcome
from noisect.stats.units import NO_UNIT, bracketed_units

NAME, RESULT = "arm", "value"
_FEWEST_ARMS = 3
_SAMPLE = 50  # cells, to tell what a column holds
_TIMES = plain_set("time", "timestamp", "date", "datetime", "run", "round", "iteration", "trial")
_INDEXES = _TIMES | plain_set("", "#", "row", "index", "sample", "step", "epoch", "n", "no", "id")
_ASIDES = plain_set("note", "notes", "remark", "remarks", "comment", "comments")
_ASIDES |= plain_set("threshold", "limit", "target", "slo", "sla")
# Columns with these headings are different measures of one thing, and no fleet.
_MEASURES = plain_set("latency", "duration", "elapsed", "throughput", "cpu", "mem", "memory")
_MEASURES |= plain_set("load", "temp", "temperature", "power", "count", "p50", "p95", "p99")
_MOMENT = re.compile(r"\d[-/:]\d|\d\.\d+\.\d")
_NUMBER = re.compile(r"[-+]?[.,]?\d")
_FEWEST_RISING = 8  # Readings rise so many times in a row once in 40,000.


class Melted(NamedTuple):
    """Each row has an arm, its result, a unit, and then the cells that `keep` asked for."""

    header: list[str]
    rows: Rows
    remarks: list[str]


def melted(
    label: str, header: Sequence[str], body: list[tuple[int, Sequence[str]]], keep: Sequence[int]
) -> Melted | None:
    """None unless every column holds results, tells the rows apart, or is one to `keep`."""
    headings = [cell.strip() for cell in header]
    body = [
        (number, [*row, *[""] * (len(header) - len(row))])
        for number, row in body
        if any(map(str.strip, row)) and row != header and not any(map(furniture.is_rule, row))
    ]
    units = [next((unit for _, unit in bracketed_units(cell)), NO_UNIT) for cell in headings]
    below = [furniture.unit_alone(cell) for _, row in body[:1] for cell in row]
    if any(below):
        units = [unit or above for unit, above in zip(below, units, strict=False)]
        del body[0]
    totals = {number for number, row in body if any(map(furniture.is_summary, row))}
    body = [(number, row) for number, row in body if number not in totals]
    arms = _arms(headings, [row for _, row in body], keep)
    if len(arms) < _FEWEST_ARMS:
        return None
    if not all(units[at].name for at in arms) and not any(below):
        units = [NO_UNIT] * len(units)  # Beside `api (eu)`, `api (us)` has no unit.
    if len({headings[at] for at in arms}) < len(arms):
        raise InputError(f"{label} has two columns with one heading. Name each arm once.")
    others = ", ".join(repr(cell) for at, cell in enumerate(headings) if cell and at not in arms)
    rows = (
        (number, [headings[at], row[at], units[at].name, *(row[place] for place in keep)])
        for number, row in body
        for at in arms
    )
    remarks = [f"Each column is taken for an arm{others and f', except {others}'}."]
    long_header = [NAME, RESULT, "unit", *(headings[place] for place in keep)]
    return Melted(long_header, rows, remarks + furniture.totals_left_out(sorted(totals)))


def _arms(headings: list[str], rows: list[Sequence[str]], keep: Sequence[int]) -> list[int]:
    arms = []
    for at, heading in enumerate(headings):
        plain = plain_heading(heading)
        cells = [cell for row in rows[:_SAMPLE] if not is_blank(cell := row[at].strip())]
        if at in keep or plain in _ASIDES or furniture.is_summary(heading):
            continue
        if plain in _INDEXES:
            if cells and plain not in _TIMES and not any(map(_NUMBER.match, cells)):
                return []  # They may be the arms' names, with a row for each.
            continue
        if cells and (all(map(_MOMENT.search, cells)) or (at == 0 and _is_rising(cells))):
            if _NUMBER.match(heading):  # It is a first row, and no header.
                return []
            continue
        is_measure = plain in _MEASURES or (len(heading) > 1 and furniture.unit_alone(heading))
        results = sum(bool(_NUMBER.match(cell) or is_outcome(cell)) for cell in cells)
        if is_measure or 2 * results < len(cells):
            return []
        arms.append(at)
    return arms if rows and not all(re.fullmatch(r"[\d.,]+", h) for h in headings) else []


def _is_rising(cells: list[str]) -> bool:
    is_long = len(cells) >= _FEWEST_RISING and all(map(str.isdecimal, cells))
    return is_long and all((len(a), a) < (len(b), b) for a, b in pairwise(cells))
