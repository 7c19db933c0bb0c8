"""A column of names and one of results, from a table. Every command's tables come here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, islice
from typing import NamedTuple

from noisect.errors import InputError
from noisect.inputs import furniture, wide
from noisect.inputs.formats import HEADER_WITHIN, Fit, Rows, Sheet, open_sheet
from noisect.inputs.headings import Wanted
from noisect.inputs.selection import Selection
from noisect.inputs.words import is_blank
from noisect.stats.units import NO_UNIT, Unit, unit_in_label

MOST_ROWS = 10_000_000  # A table is held in memory whole.
_UNITS = Wanted(["unit", "units"], "")


@dataclass
class Column:
    """Cells as text. `rows` holds their row numbers, as an editor shows them."""

    source: str
    heading: str
    rows: list[int]
    separator: str = ""
    cells: list[str] = field(default_factory=list)
    unit: Unit = NO_UNIT  # of the cells that have none of their own
    headings: Sequence[str] = ()  # of each cell, if they come from several columns

    def fault(self, cell: str, problem: str) -> InputError:
        at = self.cells.index(cell)
        heading = self.headings[at] if self.headings else self.heading
        where = f"{self.source}, row {self.rows[at]:,}, column {heading!r}"
        return InputError(f"{where}: {cell[:60]!r} {problem}")


class Table(NamedTuple):
    names: Column
    results: Column
    remarks: list[str]  # for the user, on how it was taken


def read_table(
    source: str,
    names: Wanted,
    results: Wanted,
    where: Sequence[str] = (),
    *,
    may_be_wide: bool = False,
) -> Table:
    """From the file `source`, or from stdin if it is `-`. `where` has conditions on the rows.

    A table with neither heading `may_be_wide`, and have a column of results for each name.
    """

    def fit(row: Sequence[str]) -> int:
        return bool(names.among(row)) + bool(results.among(row))

    with open_sheet(source, fit) as sheet:
        header, rows = _header_and_rest(sheet, fit)
        if may_be_wide and not fit(header):
            body = list(_cells_of(sheet, header, rows, MOST_ROWS // len(header)))
            keep = Selection(sheet.label, header, where, ()).places
            if long := wide.melted(sheet.label, header, body, keep):
                wanted = Wanted([wide.NAME], names.option), Wanted([wide.RESULT], results.option)
                table = _columns(sheet, long.header, long.rows, wanted, where)
                table.results.headings = table.names.cells
                return table._replace(remarks=long.remarks)
        return _columns(sheet, header, rows, (names, results), where)


def _header_and_rest(sheet: Sheet, fit: Fit) -> tuple[Sequence[str], Rows]:
    """The first row with both headings, or else the first that is nearly as full as any."""
    top = list(islice(sheet.rows, HEADER_WITHIN))
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in top]
    if not any(filled):
        raise InputError(f"{sheet.label} is empty. Give a header and a row for each result.")

    def rank(at: int) -> tuple[bool, bool, int, bool]:
        found, cells = fit(top[at][1]), filter(str.strip, top[at][1])
        if found < 2 and all(map(furniture.unit_alone, cells)):
            return False, False, 0, bool(filled[at])
        is_full = found == 2 or filled[at] >= max(max(filled) - 1, 2)
        return found == 2, is_full, found, bool(filled[at])

    at = max(range(len(top)), key=rank)
    return top[at][1], chain(top[at + 1 :], sheet.rows)


def _cells_of(sheet: Sheet, header: Sequence[str], rows: Rows, most: int = MOST_ROWS) -> Rows:
    """The rows, each at least as long as the header."""
    for number, row in islice(rows, most):
        if len(row) != (width := len(header)):
            if sheet.separator and "".join(row[width:]).strip():
                raise InputError(
                    f"{sheet.label}, row {number:,}, has more cells than the header. Put quotes "
                    f"around any cell that holds {sheet.separator!r}."
                )
            row = [*row, *[""] * (width - len(row))]
        yield number, row
    if next(rows, None):
        raise InputError(f"{sheet.label} has over {most:,} rows. Keep only the latest.")


def _columns(
    sheet: Sheet, header: Sequence[str], rows: Rows, wanted: Sequence[Wanted], where: Sequence[str]
) -> Table:
    label = sheet.label
    left, right = (each.place(header, label) for each in wanted)
    if left == right:
        raise InputError(f"{wanted[0].option} and {wanted[1].option} name one column. Name two.")
    numbers: list[int] = []
    names, results = (
        Column(label, header[at].strip(), numbers, sheet.separator) for at in (left, right)
    )
    results.unit = unit_in_label(results.heading) or NO_UNIT
    selection = Selection(label, header, where, (left, right))
    unit_at = next((at for at in _UNITS.among(header) if at not in (left, right)), None)
    # Only a name's first rows are looked at closely, which keeps a large table quick.
    ordinary: set[str] = set()
    labelled: list[int] = []
    for number, row in _cells_of(sheet, header, rows):
        name, result, is_labelled = row[left].strip(), row[right].strip(), False
        if name not in ordinary:
            is_header = (name, result) == (names.heading, results.heading)  # of a joined file
            if (not name and is_blank(result)) or is_header or furniture.is_rule(name):
                continue
            if not numbers and (unit := furniture.unit_alone(result)):
                results.unit = unit
                continue
            is_labelled = any(map(furniture.is_summary, row))
            if name and not is_labelled:
                ordinary.add(name)
        if selection.places and not selection.takes(row, name):
            continue
        if is_labelled:
            labelled.append(len(numbers))
        if unit_at is not None and result[-1:].isdigit():
            result = f"{result} {row[unit_at].strip()}".rstrip()
        numbers.append(number)
        names.cells.append(name)
        results.cells.append(result)
    selection.check()
    remarks = _without_totals(names, results, labelled)
    if not numbers:
        raise InputError(f"{label} has no rows below its header. Check that it is the table.")
    if "" in names.cells:
        raise names.fault("", "is no name. Fill in the cell, or delete the row.")
    return Table(names, results, remarks)


def _without_totals(names: Column, results: Column, labelled: list[int]) -> list[str]:
    """Drop them, and give a remark. A word such as `mean` may be a name, or stand in every row."""
    cells = names.cells
    counts = Counter(cells if labelled else ())
    totals = {
        at
        for at in labelled
        if not cells[at] or counts[cells[at]] == 1 or furniture.is_total(cells[at])
    }
    if not totals or 2 * len(totals) > len(cells):
        return []
    remarks = furniture.totals_left_out([names.rows[at] for at in sorted(totals)])
    kept = [at not in totals for at in range(len(cells))]
    names.rows[:] = compress(names.rows, kept)  # The two columns share this list.
    for column in (names, results):
        column.cells = list(compress(column.cells, kept))
    return remarks
