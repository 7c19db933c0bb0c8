"""Numbers in plain text: the last one, or the one that a pattern picks, each with its unit."""

import math
import re

from noisect.errors import InputError
from noisect.running.figure import Figure
from noisect.stats.units import (
    COMPOUND_TIME,
    NO_UNIT,
    SECONDS,
    Unit,
    bracketed_units,
    clock_seconds,
    compound_seconds,
    unit_in_label,
    unit_named,
)

_SHOWN = 60  # characters on each side of a number, to say where it stood
_NEAR = 300  # A unit is looked for no further away than this, on a line,
_LINES_UP = 50  # or than this, in the heading of a table.
_GROUPING = ",'_\u00a0\u2009\u202f"
_MINUS = "\u2212"

# All that hangs together, so that no piece of 1,5 or 0:03.2 or 1m2s passes for the number.
# The digits in a name, such as p99 or web-3, are not one.
NUMERAL = re.compile(
    rf"(?<![\w.])(?<!\w-)(?:{COMPOUND_TIME}|[-+{_MINUS}]?"
    rf"(?:\.?\d(?:\d|(?:[.:/hm{_GROUPING}-]|[eE][-+]?)(?=\d))*|(?i:nan|inf)\b))"
)
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(rf"[-+]?[1-9]\d{{0,2}}([{_GROUPING}])\d{{3}}(\1\d{{3}})*(\.\d*)?")
_REST_OF_LIST = re.compile(rf"(?:[./{_GROUPING}]?\d)*")  # as after the first of 9.0/9.5/9.9 ms
_WORD = r"(?:[^\W\d_]+|[#%])"
# The longest spelling first. What comes before `=` or `:` is the label of the next number.
_UNITS_AFTER = [
    re.compile(rf"[ \t\u00a0]*\[?({spelling})(?![\w=:])(?<!min(?= +\d))")
    for spelling in (
        rf"[kKMG] {_WORD}(?:/| per ){_WORD}",
        rf"{_WORD}?(?:/| ?per ){_WORD}",
        _WORD,
    )
]
_PLUS_OR_MINUS = re.compile(r"(?:±|\+/-|\+-) *$")
_SPACED_GROUP, _THREE_DIGITS = re.compile(r"[:=] ?(\d{1,3} )$"), re.compile(r"\d{3}(\.\d+)?")
_MOMENT = re.compile(r"\d:\d\d:\d|\d{4}[-/]\d\d[-/]\d")
_LABEL_END = re.compile(r"""["']?\s*[:=][\s"'\[]*$""")
_AFTER_NUMBER = re.compile(r"\d ?\S+$")  # In `after 12 ms: 350`, the unit is the other number's.


def last_number(text: str) -> Figure:
    if not (numeral := last_numeral(text)):
        raise InputError("printed no number")
    before = _line_before(text, numeral.start())
    if (spread := _PLUS_OR_MINUS.search(before)) and last_numeral(before):
        # It is how far the number before it strays, and may hold their unit.
        mean = last_number(text[: numeral.start() - len(before) + spread.start()])
        unit = mean.unit if mean.unit.name else _unit_after(text, numeral.end()) or NO_UNIT
        return Figure(mean.value, unit, excerpt(text, *numeral.span()))
    if (start := _SPACED_GROUP.search(before)) and _THREE_DIGITS.fullmatch(numeral[0]):
        raise InputError(f"printed {start[1]}{numeral[0]}, which may be one number or two")
    if "," in numeral[0] and compound_seconds(numeral[0]) is None:
        raise InputError(
            f"printed {numeral[0][:40]}, where a comma may mark decimals, thousands or a list "
            "(LC_ALL=C often removes it)"
        )
    return _figure(text, *numeral.span())


def last_numeral(text: str) -> re.Match[str] | None:
    last_lines = text.rfind("\n", 0, max(len(text) - _NEAR, 0)) + 1  # It is nearly always there.
    found = list(NUMERAL.finditer(text, last_lines)) or list(NUMERAL.finditer(text, 0, last_lines))
    return found[-1] if found else None


def lone_number(text: str) -> Figure | None:
    """The text as a figure, if it is a number and perhaps a unit, and no more."""
    text = text.strip()
    if not (numeral := NUMERAL.match(text)):
        return None
    rest = text[numeral.end() :].strip()
    return None if rest and not unit_named(rest) else last_number(text)


def matched_number(pattern: re.Pattern[str], text: str) -> Figure:
    """The number in the last match, or in its first group. Only its unit may lie outside."""
    group = min(pattern.groups, 1)
    match = max((m for m in pattern.finditer(text) if m[group]), key=re.Match.start, default=None)
    if not match or not (numeral := last_numeral(match[group])):
        raise InputError(f"printed no number that matches {pattern.pattern}")
    start, end = (match.start(group) + at for at in numeral.span())
    _refuse_a_piece(text, start, end, match)
    if (seconds := clock_seconds(numeral[0])) is not None:
        return Figure(seconds, SECONDS, excerpt(text, start, end))
    return _figure(text, start, end)


def value_of(numeral: str) -> float:
    """With a point for decimals, and any of the usual marks between thousands."""
    plain = numeral.replace(_MINUS, "-")
    if grouped := _GROUPED.fullmatch(plain):
        plain = plain.replace(grouped[1], "")
    if not _PLAIN.fullmatch(plain) or not math.isfinite(float(plain)):
        hint = " (LC_ALL=C often gives a decimal point)" if "," in plain else ""
        raise InputError(f"printed {numeral[:40]}, which is not one finite number{hint}")
    return float(plain)


def excerpt(text: str, start: int, end: int, reach: int = _SHOWN) -> str:
    """Whole words of the line around this span. A cut word could be half a secret."""
    before, after = _line_before(text, start), text[end : end + _NEAR].partition("\n")[0]
    if len(before) > reach:
        before = "… " + before[-reach:].partition(" ")[2]
    if len(after) > reach:
        after = after[:reach].rpartition(" ")[0] + " …"
    return " ".join(f"{before}{text[start:end]}{after}".split())


def varied_lines(first: str, later: str) -> list[str]:
    """The lines of `later` with numbers that no line of `first` has. Dates do not count."""

    def numbers(line: str) -> tuple[str, ...]:
        return tuple(match[0] for match in NUMERAL.finditer(line) if not _MOMENT.search(match[0]))

    if first == later:
        return []
    known = {(), *map(numbers, first.splitlines())}
    return [
        excerpt(line, 0, 0, 2 * _SHOWN) for line in later.splitlines() if numbers(line) not in known
    ]


def _figure(text: str, start: int, end: int) -> Figure:
    numeral, shown = text[start:end], excerpt(text, start, end)
    if (seconds := compound_seconds(numeral)) is not None:
        return Figure(seconds, SECONDS, shown)
    after, label = (
        _unit_after(text, end),
        _unit_before(text, start) or _unit_above(text, start, end),
    )
    unit = after.under(label) if after and label else after or label
    own_label = NUMERAL.split(_line_before(text, start))[-1]
    is_labelled = _LABEL_END.search(own_label)
    return Figure(
        value_of(numeral), (unit or NO_UNIT).about(own_label if is_labelled else ""), shown
    )


def _refuse_a_piece(text: str, start: int, end: int, match: re.Match[str]) -> None:
    """A group may leave out decimals, but not a number's first digits or its thousands."""
    line_start = start - len(_line_before(text, start))
    around = NUMERAL.finditer(text, line_start, end + _NEAR)
    if not (whole := next((n for n in around if n.start() <= start < n.end()), None)):
        return
    # A pattern that spells out the comma has said that it parts two numbers.
    head = text[whole.start() : start]
    grouped = _GROUPED.fullmatch(whole[0])
    cut_before = head.lstrip("+-") and (
        head[-1].isdigit()
        or compound_seconds(whole[0]) is not None
        or (match.start() == start and (grouped or head[-1] == "."))
    )
    whole_part_ends = whole.start() + len(whole[0].partition(".")[0])
    if cut_before or (grouped and match.end() == end < whole_part_ends):
        raise InputError(f"printed {whole[0][:40]}, of which the pattern takes {text[start:end]}")


def _unit_after(text: str, end: int) -> Unit | None:
    rest = _REST_OF_LIST.match(text, end, end + _NEAR)
    assert rest is not None
    spellings = (pattern.match(text, rest.end(), end + _NEAR) for pattern in _UNITS_AFTER)
    units = (unit_named(spelling[1].strip()) for spelling in spellings if spelling)
    return next(filter(None, units), None)


def _unit_before(text: str, start: int) -> Unit | None:
    """In the number's own label, or in brackets anywhere before it on its line."""
    before = _line_before(text, start)
    label, labelled = _LABEL_END.subn("", before)
    label = label.rstrip()
    if (labelled or "/" in label) and not _AFTER_NUMBER.search(label.replace("_", " x ")):
        words = NUMERAL.split(label)[-1]
        if unit := unit_in_label(words):
            return unit
    return next((unit for _, unit in reversed(bracketed_units(before))), None)


def _unit_above(text: str, start: int, end: int) -> Unit | None:
    """In the heading of a table: a line with no number, and indented no further than its rows."""
    *above, row = text[max(start - _LINES_UP * _NEAR, 0) : end].rsplit("\n", _LINES_UP)
    depth = _indent(row)
    for line in reversed(above):
        if not line.strip():
            break
        units = bracketed_units(line)
        if units and _indent(line) <= depth and not NUMERAL.search(line):
            return max(units[:1] + [each for each in units if each[0] < len(row)])[1]
        depth = min(depth, _indent(line))
    return None


def _line_before(text: str, start: int) -> str:
    return text[max(start - _NEAR, 0) : start].rpartition("\n")[2]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
