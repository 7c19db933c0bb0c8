"""Keeping what a build made, while removing what tests leave."""

from collections.abc import Sequence
from pathlib import Path

from noisect.probes.git.folders.clone import Clone
from noisect.probes.git.folders.scratch import delete
from noisect.probes.git.repository import listed
from noisect.probes.git.staleness import Snapshot, folders_of


class Contents:
    """A clone as it was before its first test. `files` are those that were checked out."""

    def __init__(self, clone: Clone, files: Sequence[str], *, built: bool) -> None:
        self._clone, self._built = clone, built
        self._products = self._unignored() if built else set()
        made_folders = {path for path in self._products if Path(path).is_dir()}
        self._files = Snapshot([*files, *(self._products - made_folders)])
        # A folder's stamp changes when a test leaves a file in it.
        self._watched = made_folders | folders_of([*files, *self._products])
        self._watched -= folders_of([str(clone.path)])
        self._folders = Snapshot(self._watched)

    def restore(self) -> bool:
        """Remove what tests have left. False if the commit must be checked out again."""
        if not self._files.holds():
            return False
        if self._folders.holds():
            return True
        if not self._built:
            return False
        present = self._unignored()
        for path in map(Path, present - self._products):
            delete(path)
        self._folders = Snapshot(self._watched)
        return self._products <= present

    def _unignored(self) -> set[str]:
        """The untracked files and folders that git does not ignore."""
        others = ("ls-files", "-z", "--others", "--exclude-standard", "--exclude=__pycache__")
        names = listed(self._clone.git(*others) + self._clone.git(*others, "--directory"))
        return {f"{self._clone.path}/{name}".removesuffix("/") for name in names}
