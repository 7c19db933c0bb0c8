"""Stand-ins for files that are slow to copy. They cost nothing, and show when one is used."""

import os
import stat
from collections import deque
from contextlib import suppress
from pathlib import Path

from noisect.probes.git.access import mark_unread, was_read
from noisect.probes.git.staleness import Snapshot

# Each part is looked at after every run, and this many take about 2 ms.
_MOST_PARTS = 500


class StandIn:
    """The outline of `source` at `target`.

    A file is a hole of the right size. A folder too full to outline is a link to nowhere.
    So a tool that only walks past a few large files, as pytest does, has not used them.
    """

    def __init__(self, source: Path, target: Path) -> None:
        self._parts: set[str] = set()
        self._room = _MOST_PARTS
        pending = deque([(source, target)])
        while pending:
            old, new = pending.popleft()
            status = old.lstat()
            if stat.S_ISREG(status.st_mode):
                new.touch(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
                os.truncate(new, status.st_size)
                self._parts.add(str(new))
            elif (names := self._names_in(old, status)) is not None:
                new.mkdir()
                pending += ((old / name, new / name) for name in names)
            else:
                new.symlink_to(Path(os.devnull, "not-copied"))
                self._parts.add(str(new))
                if new != target:  # Whoever lists this folder may pass over a link.
                    self._parts.add(str(new.parent))
        self.watch()

    def _names_in(self, folder: Path, status: os.stat_result) -> list[str] | None:
        """What a folder holds, if there is room to outline it."""
        with suppress(OSError):
            if stat.S_ISDIR(status.st_mode) and self._room > 0:
                names = [path.name for path in folder.iterdir()]
                if len(names) <= self._room:
                    self._room -= len(names)
                    return names
                self._room = 0  # Listing each of the others could take long.
        return None

    def watch(self) -> None:
        """Forget any use so far, which was ours."""
        mark_unread(self._parts)
        self._unchanged = Snapshot(self._parts)

    def used(self) -> bool:
        return any(map(was_read, self._parts)) or not self._unchanged.holds()
