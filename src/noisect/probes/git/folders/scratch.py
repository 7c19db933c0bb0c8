"""The temporary folder that holds a search's test folders, and its removal, even after a kill."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

SCRATCH_PREFIX = "noisect-folders-"
_POINTER = "scratch"


@contextmanager
def scratch_for(directory: Path) -> Iterator[Path]:
    """A new folder for the search whose journal is in `directory`, which notes where it is.

    It lies outside the checkout, where tools that search parent folders find nothing of it.
    """
    directory.mkdir(parents=True, exist_ok=True)
    remove_abandoned(directory.parent)
    pointer = directory / _POINTER
    scratch = Path(tempfile.gettempdir(), SCRATCH_PREFIX + secrets.token_hex(4)).resolve()
    with _claim(pointer):
        pointer.write_bytes(bytes(scratch))
        try:
            scratch.mkdir(mode=0o700)
            yield scratch
        finally:
            _remove(pointer)


def remove_abandoned(home: Path) -> None:
    """Remove what the killed searches whose journals are in `home` left."""
    for pointer in home.glob(f"*/{_POINTER}"):
        with suppress(Timeout, OSError), _claim(pointer):
            _remove(pointer)


def _claim(pointer: Path) -> BaseFileLock:
    """Held for as long as the process that owns the folder lives."""
    return FileLock(pointer.with_suffix(".lock"), timeout=0, thread_local=False)


def _remove(pointer: Path) -> None:
    with suppress(FileNotFoundError):
        scratch = Path(os.fsdecode(pointer.read_bytes()))
        if scratch.name.startswith(SCRATCH_PREFIX):
            delete(scratch)
        pointer.unlink()


def delete(path: Path) -> None:
    """Remove a file, a link or a whole folder. Links are never followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    # What is left lies in folders that a test made read-only.
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent), *(Path(parent, name) for name in folders)):
            if not folder.is_symlink():
                with suppress(OSError):
                    folder.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)
