"""The signs of a full disk: what a program prints, and what the file system says."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# A bare ENOSPC is not among them: tracebacks quote source code, and inotify uses it for a limit.
_COMPLAINTS = (
    "No space left on device",
    "no space left on device",  # Go, Node
    "Disk quota exceeded",
    "disk quota exceeded",
    "Disc quota exceeded",  # macOS
    "disc quota exceeded",
    "database or disk is full",  # SQLite
    "write (?:ENOSPC|EDQUOT)",  # Node's streams
    "ENOSPC(?=: no space)",
    "Errno 28(?=])",  # Python, in any language
    "os error 28(?=[)])",  # Rust
)
# Not zero: a program that fails to write a file often deletes the part that it wrote.
_LEAST_BYTES = 1 << 20
_LEAST_FILES = 8


def complaints(text: str) -> list[re.Match[str]]:
    """Where the output says that a disk or a quota is full, in order."""
    found = (match for words in _COMPLAINTS for match in re.finditer(words, text))
    return sorted(found, key=re.Match.start)


def full_folder(cwd: Path | None, env: Mapping[str, str]) -> Path | None:
    """A command's working folder or temporary folder, if it has no space left."""
    for folder in (cwd or Path(), Path(env.get("TMPDIR") or "/tmp")):
        with suppress(OSError):
            if _is_full(os.statvfs(folder)):
                return folder.absolute()
    return None


def _is_full(disk: os.statvfs_result) -> bool:
    if disk.f_flag & os.ST_RDONLY:
        return False
    # Root may use the reserve. A file system that keeps no count gives a total of 0.
    blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
    return (disk.f_blocks > 0 and blocks * disk.f_frsize < _LEAST_BYTES) or (
        disk.f_files > 0 and disk.f_favail < _LEAST_FILES
    )
