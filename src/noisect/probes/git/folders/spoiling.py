"""The experiments of the code check, in a test folder."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from noisect.probes.git.access import reads_show, was_read
from noisect.probes.git.folders import import_hook
from noisect.probes.git.folders.containment import Containment
from noisect.probes.git.folders.copying import walk
from noisect.probes.git.folders.folder import Folder
from noisect.probes.git.folders.pool import Folders
from noisect.probes.places import Redo
from noisect.probes.versions import VersionProbe

_SPOILED = b")(spoiled-by-noisect\n"  # No language or format accepts this.
_OUR_OWN = re.compile(
    r"(/gitconfig|\.installed|/pyvenv\.cfg|-noisect\.pth|/_noisect_\w+\.py|\.pyc)$"
)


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

    def needs(self, names: Collection[str], tries: int, *, by_test: bool = False) -> bool:
        while True:
            with suppress(Redo), self._probe.aside(), self._folders.borrowed(self._bad) as folder:
                place = folder.place
                with folder.unbuilt(self._bad), self._spoiled(folder.tree, names):
                    built = self._probe.builds(place)
                    needed = not (built and self._probe.can_pass(place, tries))
                if not place.build:
                    return needed
                # It may have installed the spoiled files somewhere, so it runs again in any case.
                containment = Containment(folder.home, place.argv, place.cwd)
                with folder.unbuilt(self._bad):
                    with containment.building():
                        rebuilt = self._probe.builds(place)
                    if built or not (by_test and rebuilt) or containment.escaped:
                        return needed
                    return self._needs_products(folder, names, tries)

    def _needs_products(self, folder: Folder, names: Collection[str], tries: int) -> bool:
        """The build needs the sources. But the test may not need what the build makes."""
        tracked = set(folder.tracked)
        products = [
            path
            for path, status in walk(folder.home, pruned=lambda path: path.endswith("/.git"))
            if stat.S_ISREG(status.st_mode)
            and status.st_mtime > self._untracked.taken_at
            and path not in tracked
            and not _OUR_OWN.search(path)
        ]
        if not products:  # Whatever it makes goes elsewhere, as into Docker.
            return True
        with self._spoiled(folder.tree, [*names, *products]):
            return not self._probe.can_pass(folder.place, tries)

    @contextmanager
    def _spoiled(self, tree: Path, names: Collection[str]) -> Iterator[None]:
        """A name with no file gets one, since to remove a file may be the change that matters."""
        with TemporaryDirectory(dir=tree.parent) as aside, ExitStack() as undo:
            for number, path in enumerate(tree / name for name in names):
                with suppress(OSError):  # A folder that this commit lacks.
                    if path.resolve() != path or path.is_dir():
                        continue
                    if path.exists():
                        undo.callback(self._restore, path.rename(f"{aside}/{number}"), path)
                    else:
                        undo.callback(path.unlink, missing_ok=True)
                    path.write_bytes(_SPOILED)
                    path.chmod(0o755)  # Or a shell would pass over it, for another on PATH.
            yield

    def _restore(self, original: Path, path: Path) -> None:
        with suppress(OSError):
            original.replace(path)
            # What was made from the spoiled file must be made again. An old product stays old.
            if path.stat().st_mtime > self._untracked.taken_at:
                path.touch()
