"""From a file, or stdin, to text: lists and tables both come this way."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from noisect.errors import InputError

# Neither can be taken for another: UTF-16 needs its byte-order mark, and UTF-8 checks itself.
UNICODE = ("utf_8", "utf_16")


def read_bytes(source: str, most: int, wanted: str) -> bytes:
    """Up to `most` bytes of the file `source`, or of stdin if it is `-`."""
    try:
        if source == "-":
            return sys.stdin.buffer.read(most)
        with Path(source).open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Give {wanted}.") from error


def decode(data: bytes, encodings: Sequence[str]) -> str | None:
    """The text in the first of the encodings that fits, or None if none does."""
    # Names are no prose, so the library's best guess, by how the text looks, can be wrong.
    fitting = from_bytes(
        data, cp_isolation=list(encodings), threshold=math.inf, preemptive_behaviour=False
    )
    first = min(fitting, key=lambda match: encodings.index(match.encoding), default=None)
    return None if first is None else str(first)
