"""Copying the user's files so that no path or link in the copy leads back to them."""
# ruff: noqa: PTH101, PTH115, PTH118, PTH120, PTH123, PTH211
# Plain strings, since pathlib would double the time for 100,000 files.

import os
import re
import shlex
import shutil
import stat
from collections.abc import Callable, Container, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from noisect.probes.git.folders.relocation import Relocation
from noisect.probes.git.folders.scratch import SCRATCH_PREFIX

_LARGEST_TEXT = 32 << 20  # The build files of a very large project stay below this.
_THREADS = min(os.cpu_count() or 1, 8)  # The time goes to the kernel, and disks gain no more.
_BATCH = 64  # Files for one task: enough to hide the cost of handing it over.
# An installed package knows nothing of where it is, so a path in it such as /app is not ours.
_PACKAGE_BODY = re.compile(
    r"/site-packages/[^/]+(?<!-info)/|/node_modules/(?!\.)(?!.*/\.bin/)|/\.pnpm/(?!.*/\.bin/)"
)
_PYTHON_LINE = re.compile(rb"#!(/.*/(?:python|pypy)[\d.]*)\n")


def walk(
    path: Path, pruned: Callable[[str], bool] = lambda _: False
) -> Iterator[tuple[str, os.stat_result]]:
    """The path and all below it that can be read, but not the contents of `pruned` folders."""
    pending = [str(path)]
    while pending:
        with suppress(OSError):
            status = os.lstat(current := pending.pop())
            yield current, status
            if stat.S_ISDIR(status.st_mode) and not pruned(current):
                with os.scandir(current) as entries:
                    pending += (e.path for e in entries if not e.name.startswith(SCRATCH_PREFIX))


@dataclass(frozen=True)
class Copier:
    """Copies keep their times, up to `newest`, so a build takes them for older than any source.

    Relative links that stay inside `home` stay relative.
    """

    home: Path
    relocation: Relocation
    newest: float
    stopped: Event = field(default_factory=Event)

    def fill(self, source: Path, target: Path, skipped: Container[str] = ()) -> None:
        """Add to `target` what it lacks of `source`. `skipped` folders are left empty."""
        files, folders = [], [(str(source), str(target))]
        if source.is_symlink() or not source.is_dir():
            files, folders = folders, []
        while folders:
            old, new = folders.pop()
            with suppress(FileExistsError):
                os.mkdir(new)  # noqa: PTH102
            if old in skipped or not stat.S_ISDIR(os.lstat(new).st_mode):
                continue
            with suppress(PermissionError, FileNotFoundError), os.scandir(old) as entries:
                for entry in entries:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    # A file named .git would lead git to one of the user's repositories.
                    leads_back = entry.name == ".git" and not is_folder
                    if not leads_back and not entry.name.startswith(SCRATCH_PREFIX):
                        pair = entry.path, f"{new}/{entry.name}"
                        (folders if is_folder else files).append(pair)
        batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
        if len(batches) < 2:
            self._copy_all(files)
            return
        with ThreadPoolExecutor(_THREADS) as threads:
            list(threads.map(self._copy_all, batches))

    def _copy_all(self, files: list[tuple[str, str]]) -> None:
        for old, new in files:
            if self.stopped.is_set():
                raise CancelledError
            # The user's own test could not read it either, or it is there already, or gone.
            with suppress(PermissionError, FileExistsError, FileNotFoundError):
                status = os.lstat(old)
                if stat.S_ISLNK(status.st_mode):
                    os.symlink(self._destination(old), new)
                elif stat.S_ISREG(status.st_mode):
                    self._copy_file(old, new, status)

    def _destination(self, link: str) -> str:
        written = os.readlink(link)
        absolute = os.path.normpath(os.path.join(os.path.dirname(link), written))
        stays = not written.startswith("/") and f"{absolute}/".startswith(f"{self.home}/")
        return written if stays else self.relocation.text(absolute)

    def _copy_file(self, old: str, new: str, status: os.stat_result) -> None:
        when = min(status.st_mtime_ns, int(self.newest * 1e9))
        with open(old, "rb", buffering=0) as source, open(new, "xb") as copy:
            if status.st_size > _LARGEST_TEXT:
                shutil.copyfile(old, new)
            else:
                content = moved = source.readall()
                if not _PACKAGE_BODY.search(new):
                    moved = self.relocation.content(content)
                if moved != content:
                    moved = startable(moved)
                    when -= 10**9 * new.endswith(".py")  # Its bytecode holds the old path.
                copy.write(moved)
        os.chmod(new, stat.S_IMODE(status.st_mode))
        os.utime(new, ns=(0, when))  # Marked as unread, for the code check.


def startable(script: bytes) -> bytes:
    """A #! line cannot hold a path with a space, so a shell starts such a Python instead."""
    line = _PYTHON_LINE.match(script)
    if not line or b" " not in line[1] or line[1].startswith(b"/usr/bin/env "):
        return script
    python = os.fsencode(shlex.quote(os.fsdecode(line[1])))
    return b"#!/bin/sh\n'''exec' " + python + b" \"$0\" \"$@\"\n' '''\n" + script[line.end() :]
