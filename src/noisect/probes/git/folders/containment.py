"""Does a build stay in its folder? If not, as with `make install`, each overwrites the last."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from noisect.probes.git.access import mark_unread, was_read
from noisect.probes.git.folders.copying import walk
from noisect.probes.git.staleness import Snapshot
from noisect.probes.scripts import reached


class Containment:
    """Watches one build, and the test after it.

    A build may put its product anywhere, even in a daemon. So it counts as contained only on
    evidence: the test read a file that the build wrote in the folder, and the build changed
    nothing outside that the test names or finds on PATH.
    """

    def __init__(self, home: Path, command: Sequence[str], cwd: Path) -> None:
        self._home, self._command, self._cwd = home, command, cwd
        self._products: list[str] = []
        self.escaped: Path | None = None

    @contextmanager
    def building(self) -> Iterator[None]:
        before = set(self._files())
        outside = {path: Snapshot([str(path)]) for path in self._outside()}
        yield
        self._products = [path for path, _ in set(self._files()) - before]
        mark_unread(self._products)
        changed = (p for p in self._outside() if p not in outside or not outside[p].holds())
        self.escaped = min(changed, default=None)

    @property
    def shown(self) -> bool:
        return not self.escaped and any(map(was_read, self._products))

    def _files(self) -> Iterable[tuple[str, int]]:
        return (
            (path, status.st_ctime_ns)
            for path, status in walk(self._home)
            if stat.S_ISREG(status.st_mode) and "/__pycache__/" not in path and "/.git/" not in path
        )

    def _outside(self) -> list[Path]:
        paths = reached(self._command, self._cwd)
        paths |= {path for folder in os.get_exec_path() for path in Path(folder).glob("*")}
        return [p for p in paths if not p.is_relative_to(self._home) and os.path.isfile(p)]  # noqa: PTH113
