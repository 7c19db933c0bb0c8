"""The scripts that a command names: editing one changes the test as much as retyping it does."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_SUFFIXES = {".bash", ".js", ".mjs", ".php", ".pl", ".py", ".r", ".rb", ".sh", ".ts", ".zsh"}
_WORD = re.compile(r"""[^\s"'=:;|&<>()]+""")


def script_digests(command: Sequence[str], cwd: Path) -> dict[Path, str]:
    """A digest of each script. Other files are left out, since the test may write to them."""
    digests = {}
    for word in {*command, *_WORD.findall(" ".join(command))}:
        with suppress(OSError):  # most words name no file
            if (path := cwd / word).is_file():
                with path.open("rb") as file:
                    if path.suffix.lower() in _SUFFIXES or file.peek().startswith(b"#!"):
                        digests[path.resolve()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests
