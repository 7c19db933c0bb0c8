"""Telling from access times which files a command has read.

Linux's default, `relatime`, notes the first read after a file's last change. That is enough.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory


def mark_unread(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.utime(path, ns=(0, os.lstat(path).st_mtime_ns), follow_symlinks=False)


def was_read(path: str) -> bool:
    """Whether a file was read, a folder listed or a link followed since `mark_unread`."""
    try:
        return os.lstat(path).st_atime_ns != 0
    except OSError:
        return False


def reads_show(folder: Path) -> bool:
    """Whether this folder's file system notes all three. One mounted `noatime` does not."""
    with TemporaryDirectory(dir=folder) as trial:
        file, link = Path(trial, "file"), Path(trial, "link")
        file.write_text("x")
        link.symlink_to(file)
        mark_unread(paths := [trial, str(file), str(link)])
        link.read_text()
        list(Path(trial).iterdir())
        return all(map(was_read, paths))
