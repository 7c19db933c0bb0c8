"""Reading a list of names, one a line. Every command reads its lists here."""

import codecs
import re
import sys
from pathlib import Path

from noisect.errors import InputError

MOST_BYTES = 64 * 1024 * 1024
MOST_NAMES = 1_000_000
LONGEST_NAME = 8192

# "GPU #1" and "page#top" are names.
_COMMENT = re.compile(r"^\s*#.*|\s#(?!\d).*")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
# What joining files, or copying from a web page, leaves at the ends of a line.
_INVISIBLE = "\ufeff\u200b"


def read_list(source: str) -> list[str]:
    """The names in the file `source`, or on stdin if it is `-`, without blanks and comments."""
    label = "The list on stdin" if source == "-" else source
    lines: dict[str, int] = {}
    for number, line in enumerate(_text(source, label).encode().splitlines(), 1):
        where = f"{label}, line {number:,},"
        if len(line) > LONGEST_NAME:
            raise InputError(f"{where} is over {LONGEST_NAME:,} bytes long. Put one name a line.")
        name = _COMMENT.sub("", line.decode().strip(_INVISIBLE)).strip()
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


def _text(source: str, label: str) -> str:
    try:
        if source == "-":
            data = sys.stdin.buffer.read(MOST_BYTES + 1)
        else:
            with Path(source).open("rb") as file:
                data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {source}: {error.strerror}. Give a file with one name a line, or - to "
            "read the names from stdin."
        ) from error
    if len(data) > MOST_BYTES:
        raise InputError(f"{label} is over {MOST_BYTES >> 20} MiB. Check that it is the list.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{label}, line {line:,}, is not UTF-8. Save it as UTF-8.") from error
