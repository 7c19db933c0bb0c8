"""A table's column of numbers, as people and spreadsheets write them, in one unit."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from noisect.inputs.headings import plain_heading
from noisect.inputs.tables import Column
from noisect.inputs.words import TIMEOUTS, is_blank
from noisect.stats.units import SECONDS, Unit, clock_seconds, compound_seconds, unit_named

# For each decimal mark: how a number is spelled, and what turns it into Python's spelling.
_SPELLINGS = {
    mark: (
        re.compile(
            rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
            r"(?:[eE][-+]?\d+)?|inf"
        ),
        str.maketrans(mark, ".", groups),
    )
    for mark, groups in [(".", ",'\u2019 \u00a0\u202f"), (",", ".'\u2019 \u00a0\u202f")]
}
_WITH_UNIT = re.compile(r"([-+]?[.,]?\d[\d.,'\u2019\s]*(?:[eE][-+]?\d+)?)(.{1,30})")
_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


class Numbers(NamedTuple):
    values: list[float]  # NaN for a row with no result
    unit: Unit


def numbers(column: Column) -> Numbers:
    """The whole column has one decimal mark. Its unit is that of the first cell with one."""
    marked = (cell for cell in column.cells if "." in cell)
    plain_points = not column.separator or not all(map(_MAYBE_GROUPED.fullmatch, marked))
    if column.separator != ";" and (plain_points or "." not in "".join(column.cells)):
        with suppress(ValueError):
            return Numbers(
                [float(cell or "nan") for cell in column.cells], column.unit.about(column.heading)
            )
    by_unit: defaultdict[Unit, dict[str, str]] = defaultdict(dict)  # each cell's numeral
    times: dict[str, float] = {}
    for cell in dict.fromkeys(column.cells):
        if cell[-1:].isdigit() and ":" not in cell:
            by_unit[column.unit][cell] = cell
        elif (seconds := _seconds(cell)) is not None:
            times[cell] = seconds
            by_unit.setdefault(SECONDS, {})
        elif plain_heading(cell) in TIMEOUTS:
            times[cell] = math.inf
        elif not is_blank(cell):
            numeral, unit = _split(cell, column)
            by_unit[unit][cell] = numeral
    common = _common_unit(by_unit, column)
    spelling = _SPELLINGS[_decimal_mark(list(by_unit.values()), column)][1]
    values = {cell: SECONDS.convert(seconds, common) for cell, seconds in times.items()}
    for unit, numerals in by_unit.items():
        spelled = map(float, "\n".join(numerals.values()).translate(spelling).split())
        values.update(zip(numerals, (unit.convert(v, common) for v in spelled), strict=True))
    read = [values.get(cell, math.nan) for cell in column.cells]
    return Numbers(read, common.about(column.heading))


def _seconds(cell: str) -> float | None:
    return clock_seconds(cell) if ":" in cell else compound_seconds(cell)


def _split(cell: str, column: Column) -> tuple[str, Unit]:
    parts = _WITH_UNIT.fullmatch(cell)
    unit = parts and unit_named(parts[2].strip())
    return (parts[1].strip(), unit) if parts and unit else (cell, column.unit)


def _common_unit(by_unit: dict[Unit, dict[str, str]], column: Column) -> Unit:
    """A plain 0 is the same in any unit."""
    common = next((unit for unit in by_unit if unit.name), column.unit)
    for unit, numerals in by_unit.items():
        others = (cell for cell, numeral in numerals.items() if numeral.strip("0.,"))
        cell = None if unit.is_like(common) else next(others, None)
        if cell is not None and cell[0] in "+-.,0123456789":
            problem = f"cannot be compared with the cells in {common.name}."
            raise column.fault(cell, f"{problem} Give each cell a unit of one kind.")
    return common


def _decimal_mark(groups: list[dict[str, str]], column: Column) -> str:
    """Each group has the numerals of the cells in one unit."""
    numerals = {cell: numeral for group in groups for cell, numeral in group.items()}
    misfits = {
        mark: next((cell for cell, text in numerals.items() if not spelling.fullmatch(text)), None)
        for mark, (spelling, _) in _SPELLINGS.items()
    }
    fitting = [mark for mark, misfit in misfits.items() if misfit is None]
    if not fitting:
        cell = max(filter(None, misfits.values()), key=column.cells.index)
        raise column.fault(
            cell, "is not a number like the others. Use one decimal mark, and a unit such as ms."
        )
    marked = next((cell for cell, text in numerals.items() if "," in text or "." in text), None)
    if len(fitting) == 1 or marked is None:
        return fitting[0]
    # Each mark is followed by three digits. Semicolons suggest that commas are decimal ones.
    mark = "," if "," in numerals[marked] else "."
    usual = mark == "." or column.separator == ";"
    if usual and not any(_may_be_grouped(list(g.values()), mark, column) for g in groups):
        return mark
    raise column.fault(
        marked, "may have a decimal mark or a thousands mark. Save the column without grouping."
    )


def _may_be_grouped(numerals: list[str], mark: str, column: Column) -> bool:
    """Whether these might be whole numbers on both sides of 1,000, such as 926 and 2,050."""
    marked = [text for text in numerals if mark in text]
    bare = [digits for text in numerals if mark not in text and (digits := text.lstrip("+-0"))]
    if not (marked and bare) or max(map(len, bare)) > 3:
        return False
    if mark == "," or column.separator == ";":
        return True
    # A program that writes 3 for 3.000 would not write 2.050.
    is_text = bool(column.separator)
    return is_text and (max(map(len, bare)) == 3 or any(text.endswith("0") for text in marked))
