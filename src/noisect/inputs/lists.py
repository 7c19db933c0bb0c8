"""Reading a list of names, one a line. Every command reads its lists here."""

import re

from noisect.errors import InputError
from noisect.inputs.files import UNICODE, decode, read_bytes

# Far beyond any real list, so that a wrong file is refused before it fills the memory.
MOST_BYTES = 64 * 1024 * 1024
MOST_NAMES = 1_000_000
LONGEST_NAME = 8192

# "GPU #1" and "page#top" are names.
_COMMENT = re.compile(r"^\s*#.*|\s#(?!\d).*")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
# What joining files, or copying from a web page, leaves at the ends of a line.
_INVISIBLE = "\ufeff\u200b"


def read_lines(source: str) -> list[str]:
    """Every line of the file `source` as it stands, for a test to which each character may matter.

    A carriage return belongs to the file, and not to a line, only if every line ends in one.
    """
    label = _label(source)
    text = _text(source, label)
    separator = next((s for s in ("\r\n", "\r") if s in text and _only_ends(s, text)), "\n")
    lines = text.removesuffix(separator).split(separator, MOST_NAMES)
    if len(lines) > MOST_NAMES:
        raise InputError(f"{label} has more than {MOST_NAMES:,} lines. Split it.")
    if not text.strip():
        raise InputError(f"{label} holds no names. Put one on each line.")
    return lines


def _only_ends(separator: str, text: str) -> bool:
    return "\n" not in text.replace(separator, "")


def read_list(source: str) -> list[str]:
    """The names in the file `source`, or on stdin if it is `-`, without blanks and comments."""
    label = _label(source)
    lines: dict[str, int] = {}
    for number, line in enumerate(_text(source, label).encode().splitlines(), 1):
        where = f"{label}, line {number:,},"
        if len(line) > LONGEST_NAME:
            raise InputError(f"{where} is over {LONGEST_NAME:,} bytes long. Put one name a line.")
        name = _name_on(line.decode())
        if _CONTROL.search(name):
            raise InputError(f"{where} holds a control character. Save it as plain UTF-8 text.")
        if name and lines.setdefault(name, number) != number:
            raise InputError(
                f"{label} has {name!r} on lines {lines[name]:,} and {number:,}. List it once."
            )
        if len(lines) > MOST_NAMES:
            raise InputError(f"{label} has more than {MOST_NAMES:,} names. Split it.")
    if not lines:
        raise InputError(f"{label} holds no names. Put one on each line.")
    return list(lines)


def is_bare_name(line: str) -> bool:
    """Whether the line is a name, with nothing that a list would leave out."""
    return bool(line) and line == _name_on(line)


def _name_on(line: str) -> str:
    return _COMMENT.sub("", line.strip(_INVISIBLE)).strip()


def _label(source: str) -> str:
    return "The list on stdin" if source == "-" else source


def _text(source: str, label: str) -> str:
    wanted = "a file with one name a line, or - to read the names from stdin"
    data = read_bytes(source, MOST_BYTES + 1, wanted)
    if len(data) > MOST_BYTES:
        raise InputError(f"{label} is over {MOST_BYTES >> 20} MiB. Check that it is the list.")
    # Names go into commands, so a code page, which can only be guessed, is refused.
    if (text := decode(data, UNICODE)) is None:
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{label}, line {line:,}, is not UTF-8. Save it as UTF-8.")
    return text
