"""Reading two columns of a CSV, TSV, JSON Lines or xlsx file. Every command's tables come here."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple
from zipfile import BadZipFile

from noisect.errors import InputError
from noisect.inputs.files import UNICODE, decode, read_bytes

# A table is held in memory whole.
MOST_BYTES = 1 << 30
MOST_ROWS = 10_000_000
_HEADER_WITHIN = 100  # rows, which leaves room for a title and notes
_SNIFFED = 4096  # characters of the header; the sniffer is slow on a long line
_SEPARATORS = "\t;,|"
# A last row of totals, or the fence that closes a table copied from Markdown.
_FOOTERS = {"total", "grand total", "sum", "average", "mean", "```"}
_ENCODINGS = (*UNICODE, "cp1252")  # Excel saves CSV in the code page of Windows.

Rows = Iterator[tuple[int, Sequence[str]]]


class Wanted(NamedTuple):
    """The headings that a column may have, and the option that names another."""

    headings: Sequence[str]
    option: str

    def among(self, header: Sequence[str]) -> list[int]:
        plain = set(map(plain_heading, self.headings))
        return [at for at, cell in enumerate(header) if plain_heading(cell) in plain]


@dataclass
class Column:
    """Cells as text. `rows` holds their row numbers, as an editor shows them."""

    source: str
    heading: str
    rows: list[int]
    separator: str = ""
    cells: list[str] = field(default_factory=list)

    def fault(self, cell: str, problem: str) -> InputError:
        where = f"{self.source}, row {self.rows[self.cells.index(cell)]:,}"
        return InputError(f"{where}, column {self.heading!r}: {cell[:60]!r} {problem}")


def plain_heading(heading: str) -> str:
    return re.sub(r"[\s_\ufeff-]", "", heading).casefold()


def read_table(source: str, names: Wanted, results: Wanted) -> tuple[Column, Column]:
    """A column of names and one of results from the file `source`, or from stdin if it is `-`."""
    label = "The table on stdin" if source == "-" else source
    data = read_bytes(source, MOST_BYTES + 1, "a CSV, TSV, JSON Lines or xlsx file")
    if len(data) > MOST_BYTES:
        raise InputError(f"{label} is over {MOST_BYTES >> 30} GiB. Keep only the latest rows.")
    if data.startswith(b"PK\x03\x04"):
        return _workbook(data, label, names, results)
    if (text := decode(data, _ENCODINGS)) is None or "\0" in text:
        raise InputError(f"{label} is not a table. Save it as CSV in UTF-8, or as xlsx.")
    lines = io.StringIO(text, newline="")
    top = list(islice(lines, _HEADER_WITHIN))
    if any(re.match(r'[\s\[]*\{\s*("|$)', line) for line in top[:3]):
        return _columns(_objects(chain(top, lines), label, names, results), label, names, results)
    separator = _separator(top, names, results)
    reader = csv.reader(chain(top, lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return _columns(enumerate(reader, 1), label, names, results, separator)
    except csv.Error as error:
        raise InputError(
            f"{label} cannot be read at line {reader.line_num:,}: {error}. Check its quotes."
        ) from error


def _separator(top: list[str], *wanted: Wanted) -> str:
    """Only the header is sniffed, since titles and decimal commas would mislead."""

    def likeness(line: str) -> tuple[int, bool]:
        cells = re.split(f"[{_SEPARATORS}]", line.replace('"', ""))
        return sum(bool(column.among(cells)) for column in wanted), len(cells) > 1

    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(max(top, key=likeness, default="")[:_SNIFFED], _SEPARATORS).delimiter
    except csv.Error:
        return ","


def _objects(lines: Iterable[str], label: str, *wanted: Wanted) -> Rows:
    """JSON Lines as a header and rows. Numbers keep their spelling, since 1234e56 may be a name."""
    parse = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).raw_decode
    layouts: dict[tuple[str, ...], list[str]] = {}
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        try:
            record, end = parse(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or end < len(line):
            raise InputError(f"{label}, row {number:,}, is not a JSON object. Put one a line.")
        if (keys := layouts.get(header := tuple(record))) is None:
            keys = [header[_place(header, w, f"{label}, row {number:,},")] for w in wanted]
            if not layouts:
                yield 0, keys
            layouts[header] = keys
        yield number, (_text(record[keys[0]]), _text(record[keys[1]]))


def _workbook(data: bytes, label: str, names: Wanted, results: Wanted) -> tuple[Column, Column]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # Some programs record a wrong size.
        return enumerate(([*map(_text, row)] for row in sheet.iter_rows(values_only=True)), 1)

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            sheets = [
                sheet
                for sheet in book.worksheets
                if any(
                    names.among(row) and results.among(row)
                    for _, row in islice(rows(sheet), _HEADER_WITHIN)
                )
            ]
            if len(sheets) > 1:
                raise InputError(
                    f"{label} has these columns on sheets {sheets[0].title!r} and "
                    f"{sheets[1].title!r}. Save the one that you mean on its own."
                )
            return _columns(rows((sheets or book.worksheets)[0]), label, names, results)
    except (BadZipFile, LookupError, OSError, SyntaxError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{label} is not a whole xlsx file. Save it again, or as CSV.") from error


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)


def _columns(
    rows: Rows, label: str, names: Wanted, results: Wanted, separator: str = ""
) -> tuple[Column, Column]:
    header = _header(rows, label, names, results)
    left, right = (_place(header, wanted, label) for wanted in (names, results))
    if left == right:
        raise InputError(f"{names.option} and {results.option} name one column. Name two.")
    numbers: list[int] = []
    first, second = (Column(label, header[at].strip(), numbers, separator) for at in (left, right))
    width, heading = len(header), first.heading
    for number, row in islice(rows, MOST_ROWS):
        if len(row) != width:
            if separator and "".join(row[width:]).strip():
                raise InputError(
                    f"{label}, row {number:,}, has more cells than the header. Put quotes around "
                    f"any cell that holds {separator!r}."
                )
            row = [*row, *[""] * width]
        name, result = row[left].strip(), row[right].strip()
        # Files that were joined repeat their header.
        if (name or result) and not (name == heading and result == second.heading):
            numbers.append(number)
            first.cells.append(name)
            second.cells.append(result)
    if next(rows, None):
        raise InputError(f"{label} has over {MOST_ROWS:,} rows. Keep only the latest.")
    if (
        numbers
        and first.cells[-1].casefold() in _FOOTERS
        and first.cells.count(first.cells[-1]) == 1
    ):
        del numbers[-1], first.cells[-1], second.cells[-1]
    if not numbers:
        raise InputError(f"{label} has no rows below its header. Check that it is the table.")
    if "" in first.cells:
        raise first.fault("", "is no name. Fill in the cell, or delete the row.")
    return first, second


def _header(rows: Rows, label: str, *wanted: Wanted) -> Sequence[str]:
    """The first row with both headings, or else the one that looks most like a header."""
    seen = []
    for _, row in islice(rows, _HEADER_WITHIN):
        if (found := sum(bool(column.among(row)) for column in wanted)) == len(wanted):
            return row
        seen.append((found, sum(map(bool, row)), row))
    if not any(filled for _, filled, _ in seen):
        raise InputError(f"{label} is empty. Give a table with a header and a row for each result.")
    return max(seen, key=lambda entry: entry[:2])[2]


def _place(header: Sequence[str], wanted: Wanted, label: str) -> int:
    places = wanted.among(header)
    if len(places) == 1:
        return places[0]
    if places:
        both = " and ".join(repr(header[at]) for at in places[:2])
        raise InputError(f"{label} has columns {both}. Name one with {wanted.option}, or drop one.")
    has = ", ".join(repr(cell[:40]) for cell in header[:20] if cell)
    raise InputError(
        f"{label} has no column {wanted.headings[0]!r}. It has {has}. Name one with "
        f"{wanted.option}, or add a header."
    )
