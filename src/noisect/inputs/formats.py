"""From a CSV, TSV, JSON or xlsx file to rows of text."""

import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from typing import Any, NamedTuple
from zipfile import BadZipFile

from noisect.errors import InputError
from noisect.inputs.files import UNICODE, decode, read_bytes
from noisect.inputs.headings import plain_heading
from noisect.stats.units import unit_named

MOST_BYTES = 1 << 30  # A table is held in memory whole.
HEADER_WITHIN = 100  # rows, which leaves room for a title and notes
_SEPARATORS = "\t;,|"
_ENCODINGS = (*UNICODE, "cp1252")  # Excel saves CSV in the code page of Windows.
_READABLE = "CSV, TSV, JSON or xlsx"
# By how their files begin.
_UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": "an old Excel file (xls), or an encrypted one",
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis": "an OpenDocument file",
    rb"PAR1[\x00-\x1f]": "a Parquet file",
    rb"ARROW1": "an Arrow file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"%PDF-": "a PDF",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed",
}
_MARKUP = re.compile(r"\s*<(\?xml|!|[\w:-]+(\s[^<>]*)?/?>\s*(<|$))", re.MULTILINE)
_JSON_START = re.compile(r"""\s*(\[\s*)?(\{\s*["}]|(?<=[\[\s])\[\s*")|\s*\[\s*\]\s*$""")
_AROUND_JSON = re.compile(r"^(```|//|#).*", re.MULTILINE)  # a fence, or a comment
_START_LENGTH = 4096  # characters, within which JSON has begun
_FORMAT_WORDS = re.compile(r'[0#][\\ ]*" ?([^"]+)"$')  # as in 0.0 "ms"
_JSON_VALUE = re.compile(r"[^\s,\ufeff]")

Rows = Iterator[tuple[int, Sequence[str]]]
Fit = Callable[[Sequence[str]], int]  # how many of the two wanted columns a row has headings for


class Sheet(NamedTuple):
    """Each row comes with its number, as an editor shows it. Only CSV has a `separator`."""

    label: str
    rows: Rows
    separator: str = ""


@contextmanager
def open_sheet(source: str, fit: Fit) -> Iterator[Sheet]:
    """The file `source`, or stdin if it is `-`. Faults that reading meets become InputErrors."""
    label = "The table on stdin" if source == "-" else source
    data = read_bytes(source, MOST_BYTES + 1, f"a {_READABLE} file")
    if len(data) > MOST_BYTES:
        raise InputError(f"{label} is over {MOST_BYTES >> 30} GiB. Keep only the latest rows.")
    for start, kind in _UNREADABLE.items():
        if re.match(start, data, re.DOTALL):
            raise _unreadable(label, kind)
    if data.startswith(b"PK\x03\x04"):
        with _workbook(data, label, fit) as rows:
            yield Sheet(label, rows)
        return
    if (text := decode(data, _ENCODINGS)) is None or "\0" in text:
        raise InputError(f"{label} is not a table. Save it as CSV in UTF-8, or as xlsx.")
    if _MARKUP.match(text):
        raise _unreadable(label, "XML or HTML, such as a JUnit report")
    if _JSON_START.match(_AROUND_JSON.sub("", text[:_START_LENGTH])):
        yield Sheet(label, _json_rows(_AROUND_JSON.sub("", text), label, fit))
        return
    csv.field_size_limit(MOST_BYTES)  # A cell may hold a whole log.
    lines = io.StringIO(text, newline="")
    top = list(islice(lines, HEADER_WITHIN))
    separator = max(_SEPARATORS, key=lambda each: _likeness(top, each, fit))
    reader = csv.reader(chain(top, lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield Sheet(label, enumerate(reader, 1), separator)
    except csv.Error as error:
        raise InputError(
            f"{label} cannot be read at line {reader.line_num:,}: {error}. Check its quotes."
        ) from error


def _unreadable(label: str, kind: str) -> InputError:
    return InputError(f"{label} is {kind}, which noisect does not read. Give {_READABLE}.")


def _likeness(top: list[str], separator: str, fit: Fit) -> tuple[int, int]:
    """The headings that it finds, and the rows that it cuts into equally many cells."""
    rows = []
    with suppress(csv.Error):
        rows = list(csv.reader(top, delimiter=separator, skipinitialspace=True))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(map(fit, rows), default=0), max(widths.values(), default=0)


def _json_rows(text: str, label: str, fit: Fit) -> Rows:
    """Objects give a header of their keys, which grows as later objects bring more."""
    header: list[str] = []
    places: dict[str, int] = {}
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    for number, record in _records(text, label, fit):
        if isinstance(record, list):
            yield number, [*map(_text, record)]
            continue
        if not isinstance(record, dict):
            raise InputError(f"{label}, row {number:,}, is not a JSON object. Make each row one.")
        if (keys := layouts.get(layout := tuple(record))) is None:
            keys = layouts[layout] = _in_columns(layout, header, places)
            if len(layouts) == 1:
                yield 0, header
        yield number, [cell if type(cell) is str else _text(cell) for cell in map(record.get, keys)]


def _in_columns(keys: Sequence[str], header: list[str], places: dict[str, int]) -> list[str | None]:
    """The key for each column. Two that are spelled alike in one object get a column each."""
    placed: dict[int, str] = {}
    for key in keys:
        if (at := places.setdefault(plain_heading(key), len(header))) in placed:
            at = len(header)
        if at == len(header):
            header.append(key)
        placed[at] = key
    return [placed.get(at) for at in range(len(header))]


def _records(text: str, label: str, fit: Fit) -> Iterator[tuple[int, Any]]:
    """One a line, or those of arrays. Numbers keep their spelling, since 1234e56 may be a name."""
    parse = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).raw_decode
    at, line, items = 0, 1, 0
    while next_value := _JSON_VALUE.search(text, at):
        line += text.count("\n", at, start := next_value.start())
        try:
            value, at = parse(text, start)
        except (ValueError, RecursionError) as error:
            at_line = getattr(error, "lineno", line)
            raise InputError(f"{label} is not JSON at line {at_line:,}. Save it again.") from error
        if (inner := _unwrapped(value, fit)) is None:
            yield line, value
        else:
            yield from enumerate(inner, items + 1)
            items += len(inner)
        line += text.count("\n", start, at)


def _unwrapped(value: Any, fit: Fit) -> list[Any] | None:
    """The rows of an array, of a page of an API's answer, or of an object of columns."""
    if isinstance(value, list):
        return value if not value or isinstance(value[0], dict | list) else None
    if not isinstance(value, dict) or {dict, list}.isdisjoint(map(type, value.values())):
        return None
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]  # as pandas splits a frame
    lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and fit(list(value)) < 2:
        return lists[0]
    if all(isinstance(column, dict | list) for column in value.values()):
        columns = [c if isinstance(c, dict) else dict(enumerate(c)) for c in value.values()]
        index = dict.fromkeys(chain.from_iterable(columns))
        return [dict(zip(value, (c.get(row) for c in columns), strict=True)) for row in index]
    return None


@contextmanager
def _workbook(data: bytes, label: str, fit: Fit) -> Iterator[Rows]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # Some programs record a wrong size.
        return enumerate(([*map(_shown, row)] for row in sheet.iter_rows()), 1)

    def likeness(sheet: Any) -> tuple[bool, bool]:
        top = [row for _, row in islice(rows(sheet), HEADER_WITHIN)]
        return any(fit(row) == 2 for row in top), sum(sum(map(bool, row)) > 1 for row in top) > 1

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            ranks = [likeness(sheet) for sheet in book.worksheets]
            sheets = [
                s for s, rank in zip(book.worksheets, ranks, strict=True) if rank == max(ranks)
            ]
            if len(sheets) > 1 and any(max(ranks)):
                raise InputError(
                    f"{label} has tables on sheets {sheets[0].title!r} and "
                    f"{sheets[1].title!r}. Save the one that you mean on its own."
                )
            yield rows(sheets[0])
    except (BadZipFile, LookupError, OSError, SyntaxError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{label} is a zip file, and not a whole xlsx one. Save it again, or as CSV."
        ) from error


def _shown(cell: Any) -> str:
    """A spreadsheet's cell, with any unit that only its format gives."""
    if type(cell.value) in (int, float) and (words := _FORMAT_WORDS.search(cell.number_format)):
        return f"{cell.value} {words[1]}" if unit_named(words[1]) else str(cell.value)
    return _text(cell.value)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)
