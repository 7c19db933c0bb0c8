"""The experiments of the code check, in a test folder."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from noisect.probes.git.access import reads_show, was_read
from noisect.probes.git.folders import import_hook
from noisect.probes.git.folders.copying import walk
from noisect.probes.git.folders.pool import Folders
from noisect.probes.places import Redo
from noisect.probes.versions import VersionProbe

_SPOILED = b")(spoiled-by-noisect\n"  # No language or format accepts this.


class FolderLab:
    def __init__(self, folders: Folders, probe: VersionProbe, bad: str) -> None:
        self._folders, self._probe, self._bad = folders, probe, bad
        self._untracked = folders.blueprint.untracked

    def old_files_read(self) -> list[Path]:
        untracked, found = self._untracked, set()
        for tree in filter(Path.is_dir, self._folders.trees()):
            unknown = not reads_show(tree.parent)
            for entry in set(untracked.entries) - untracked.deferred:
                for path, status in walk(tree / entry, pruned=import_hook.is_environment):
                    is_old = stat.S_ISREG(status.st_mode) and status.st_mtime <= untracked.taken_at
                    if is_old and (unknown or was_read(path)):
                        found.add(Path(path).relative_to(tree))
        return sorted(found)

    def installed_copies(self) -> list[Path]:
        found = set()
        for tree in self._folders.trees():
            with suppress(FileNotFoundError):
                notes = Path(import_hook.installed_copies(str(tree))).read_bytes()
                for path in map(Path, set(os.fsdecode(notes).split("\0")[:-1])):
                    if path.exists() and path.stat().st_mtime < self._untracked.started:
                        found.add(path.relative_to(tree) if tree in path.parents else path)
        return sorted(found)

    def needs(self, names: Collection[str], tries: int) -> bool:
        while True:
            with suppress(Redo), self._probe.aside(), self._folders.borrowed(self._bad) as folder:
                with folder.unbuilt(self._bad), self._spoiled(folder.tree, names):
                    passes = self._probe.can_pass(folder.place, tries)
                if folder.place.build:  # It may have installed the spoiled files somewhere.
                    with folder.unbuilt(self._bad):
                        self._probe.can_pass(folder.place, tries=0)
                return not passes

    @contextmanager
    def _spoiled(self, tree: Path, names: Collection[str]) -> Iterator[None]:
        """A name with no file gets one, since to remove a file may be the change that matters."""
        with ExitStack() as undo:
            for path in (tree / name for name in names):
                with suppress(OSError):  # A submodule, or a folder that this commit lacks.
                    if path.resolve() != path:
                        continue
                    if not path.exists():
                        undo.callback(path.unlink, missing_ok=True)
                    else:
                        undo.callback(self._restore, path, path.read_bytes(), path.stat().st_mtime)
                    path.write_bytes(_SPOILED)
            yield

    def _restore(self, path: Path, content: bytes, when: float) -> None:
        with suppress(OSError):
            path.write_bytes(content)
            if when <= self._untracked.taken_at:  # An old product must not look newly built.
                os.utime(path, (when, when))
