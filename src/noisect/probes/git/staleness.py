"""Keeping what was built from one commit from passing for another's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from noisect.probes.git.repository import git, listed, neutral_environment

_CLOCK_TICK = 0.02  # File times come from a clock that may lag by this many seconds.


def checkout_environment() -> dict[str, str]:
    """The variables for a test that runs in a tree whose commit is switched."""
    env = neutral_environment()
    env.pop("PYTHONPYCACHEPREFIX", None)  # Bytecode must lie where a switch can remove it.
    return env


def untracked_products(tree: Path) -> list[str]:
    """The untracked files, less installed packages, of which there may be 100,000."""
    packages = ("--exclude=node_modules", "--exclude=site-packages")
    return listed(git(tree, "ls-files", "-z", "--others", *packages))


def outdate_products(tree: Path, started: float) -> None:
    """Make untracked files look older than the sources that were checked out since `started`.

    Python and some makes compare times in whole seconds, so they miss a quick switch.
    """
    second = int(started - _CLOCK_TICK)
    for name in untracked_products(tree):
        path = f"{tree}/{name}"
        with suppress(OSError):  # Gone meanwhile, or the folder still has other files.
            if "__pycache__/" in name:
                bytecode = Path(path)
                source = bytecode.parent.parent / f"{bytecode.name.partition('.')[0]}.py"
                if not source.exists() or source.stat().st_mtime >= second:
                    bytecode.unlink()
                    os.removedirs(bytecode.parent)  # An empty folder would import as a package.
            elif os.lstat(path).st_mtime >= second:
                os.utime(path, (second - 1, second - 1), follow_symlinks=False)


def folders_of(files: Iterable[str]) -> set[str]:
    """Every folder above these absolute paths."""
    folders: set[str] = set()
    for path in files:
        while (path := path.rpartition(os.sep)[0]) and path not in folders:
            folders.add(path)
    return folders


class Snapshot:
    """Tells whether some files or folders have changed, without starting a process."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def holds(self) -> bool:
        return all(_stamp(path) == stamp for path, stamp in self._stamps.items())


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
