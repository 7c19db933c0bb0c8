"""Places in which to test a commit: a pool of worktrees, or the user's own checkout."""

import os
import secrets
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from noisect.probes.git.products import Contents
from noisect.probes.git.relocation import Relocation
from noisect.probes.git.repository import Repository
from noisect.probes.git.worktree import Worktree, delete_folder, remove_worktree
from noisect.probes.places import Builder, Place, in_shell

_SCRATCH_PREFIX = "noisect-worktrees-"


@dataclass(eq=False)
class _Slot:
    worktree: Worktree
    place: Place
    commit: str | None = None
    contents: Contents | None = None


class Worktrees:
    """Up to `slots` worktrees, made when needed, reused, and removed at the end.

    They lie outside the checkout, where tools that search parent folders find nothing of it.
    """

    def __init__(
        self,
        repo: Repository,
        command: Sequence[str],
        directory: Path,
        slots: int = 1,
        build: str | None = None,
    ) -> None:
        self._repo = repo
        self._command = command
        self._pointer = directory / "scratch"
        self._size = slots
        self._build = [build] if build else []
        self._unused: list[_Slot] = []
        self._evicted: set[str | None] = set()
        self.notes: list[str] = []  # Sentences for the user, known on entry.
        self._idle: list[_Slot] = []  # Least recently used first.
        self._freed = threading.Condition()
        self._registering = threading.Lock()

    def __enter__(self) -> Self:
        _remove_abandoned(self._repo)
        _remove_noted(self._pointer)
        with ExitStack() as stack:
            scratch = Path(tempfile.gettempdir(), _SCRATCH_PREFIX + secrets.token_hex(4)).resolve()
            # Git knows of this folder only while it holds a worktree, and a kill may come sooner.
            self._pointer.parent.mkdir(parents=True, exist_ok=True)
            self._pointer.write_bytes(bytes(scratch))
            stack.callback(self._pointer.unlink, missing_ok=True)
            scratch.mkdir(mode=0o700)
            stack.callback(delete_folder, scratch)
            stack.enter_context(_claim(scratch))
            self._relocation = moved = Relocation(
                self._repo, [*self._command, *self._build], scratch
            )
            self.notes = moved.notes()
            for number in range(self._size):
                path = scratch / str(number) / self._repo.root.name
                stack.callback(remove_worktree, self._repo, path)
                words, size = moved.argv(path), len(self._command)
                place = Place(
                    words[:size], moved.cwd(path), moved.env(path), in_shell(*words[size:])
                )
                self._unused.append(_Slot(Worktree(self._repo, path), place))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def ready(self) -> set[str]:
        with self._freed:
            return {slot.commit for slot in self._idle if slot.commit}

    @contextmanager
    def at(self, commit: str, builder: Builder | None = None) -> Iterator[Place]:
        with self._freed:
            self._freed.wait_for(lambda: self._idle or self._unused)
            slot = self._take(commit)
        try:
            if not (slot.commit == commit and slot.contents and slot.contents.restore()):
                self._prepare(slot, commit, builder)
            yield slot.place
        finally:
            with self._freed:
                self._idle.insert(len(self._idle) if slot.commit else 0, slot)
                self._freed.notify()

    def _take(self, commit: str) -> _Slot:
        slot = next((slot for slot in self._idle if slot.commit == commit), None)
        if slot is None:
            # A new worktree builds from scratch, which pays only if the search comes back.
            returned = commit in self._evicted and all(slot.commit for slot in self._idle)
            if self._unused and (returned or not self._build or not self._idle):
                return self._unused.pop(0)
            slot = self._idle[0]
            self._evicted.add(slot.commit)
        self._idle.remove(slot)
        return slot

    def _prepare(self, slot: _Slot, commit: str, builder: Builder | None) -> None:
        slot.commit = None
        if not slot.worktree.exists:
            with self._registering:  # Git can trip over a worktree that is half added.
                slot.worktree.create(commit)
        files = slot.worktree.check_out(commit)
        files += self._relocation.furnish(slot.worktree.path, files)
        if builder and slot.place.build:
            builder(slot.place)
        slot.contents = Contents(slot.worktree.path, files, built=bool(slot.place.build))
        slot.commit = commit


def _claim(scratch: Path) -> BaseFileLock:
    """Held for as long as the process that owns these worktrees lives."""
    return FileLock(scratch / "lock", timeout=0, thread_local=False)


def _remove_abandoned(repo: Repository) -> None:
    """Remove the worktrees of killed searches, whatever their command was."""
    for line in repo.git("worktree", "list", "--porcelain").split("\n"):
        path = Path(line.removeprefix("worktree "))
        scratch = path.parent.parent
        if line.startswith("worktree ") and scratch.name.startswith(_SCRATCH_PREFIX):
            with suppress(Timeout, PermissionError), _claim(scratch):
                remove_worktree(repo, path)
                delete_folder(scratch)


def _remove_noted(pointer: Path) -> None:
    """Remove the folder that a killed run of this search made for its worktrees."""
    with suppress(Timeout, OSError):
        scratch = Path(os.fsdecode(pointer.read_bytes()))
        if scratch.name.startswith(_SCRATCH_PREFIX) and scratch.is_dir():
            with _claim(scratch):
                delete_folder(scratch)
