"""The experiments of the code check, for --in-place. The user's files are never spoiled."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from noisect.probes.git.access import mark_unread, was_read
from noisect.probes.git.checkout.in_place import InPlace
from noisect.probes.git.repository import Repository, listed
from noisect.probes.git.staleness import untracked_products
from noisect.probes.versions import VersionProbe


class CheckoutLab:
    """Goes by which files a run reads, so it needs a file system that notes that."""

    def __init__(self, repo: Repository, checkout: InPlace, probe: VersionProbe, bad: str) -> None:
        self._repo, self._checkout, self._probe, self._bad = repo, checkout, probe, bad
        self._old = untracked_products(repo.root)
        mark_unread(paths := [f"{repo.root}/{name}" for name in self._old])
        self._written = list(map(_written, paths))

    def old_files_read(self) -> list[Path]:
        return [
            Path(name)
            for name, then in zip(self._old, self._written, strict=True)
            if was_read(path := f"{self._repo.root}/{name}") and _written(path) <= then
        ]

    def installed_copies(self) -> list[Path]:
        return []

    def needs(self, names: Collection[str], tries: int, *, by_test: bool = False) -> bool:
        with self._checkout.unbuilt(self._bad) as place:
            tracked = set(listed(self._repo.git("ls-files", "-z")))
            for name in tracked.intersection(names):
                with suppress(OSError):  # Otherwise a cache would stand in for it.
                    os.utime(self._repo.root / name, follow_symlinks=False)
            mark_unread(paths := [f"{self._repo.root}/{name}" for name in names])
            if self._probe.builds(place):
                self._probe.can_pass(place, tries=1)
            return any(map(was_read, paths))


def _written(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return 0
