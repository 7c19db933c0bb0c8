"""Clearing up after searches that are not running: ending their tests, and pruning their logs."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from noisect.errors import NoisectError
from noisect.probes.git.repository import Repository
from noisect.probes.process.logs import delete_logs, logs_in
from noisect.probes.process.processes import ProcessTrees, has_tests
from noisect.running.journal import FILE_NAME, Journal, read_journal
from noisect.workflows.pruning import TellingLogs

# Not the journal's lock: a search that found that one held by a sweep would be refused.
_LOCK = "testing.lock"
_POINTED_TO, _PRUNED = "pointed-to", "pruned"
_COLLECTIONS = "collections"
_COLLECTIONS_KEPT = 5  # Only those that ended in an error, which names their log, are left.


@contextmanager
def cleared(journal: Journal) -> Iterator[None]:
    """Clear up after other searches, and keep them from doing so to this one."""
    with _claim(journal.directory):
        with suppress(OSError):
            (journal.outputs / _PRUNED).unlink(missing_ok=True)
            # Also those marked as pruned: what they kept for a resume is of no use now.
            _prune(set(journal.directory.glob("output-*/")) - {journal.outputs})
        for home in _homes(journal.directory.parent):
            for directory in [*home.glob("*-*/"), *home.glob(f"{_COLLECTIONS}/*/")]:
                if directory != journal.directory:
                    _sweep(directory)
        yield


def note_pointed_to(journal: Journal, log: Path | None) -> None:
    """Have a log that was shown to the user outlast the search."""
    if log:
        with suppress(OSError):
            (journal.outputs / _POINTED_TO).write_text(log.name)


@contextmanager
def collection_folder(home: Path) -> Iterator[Path]:
    """A folder for a command that runs before there is a journal. It stays after an error."""
    parent = home / _COLLECTIONS
    parent.mkdir(mode=0o700, exist_ok=True)
    with suppress(OSError):
        earlier = sorted(parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for path in earlier[:-_COLLECTIONS_KEPT]:
            if path.is_dir():
                _sweep(path, delete=True)
            else:
                path.unlink()
    folder = Path(tempfile.mkdtemp(dir=parent))
    with _claim(folder):
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _claim(directory: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(directory / _LOCK))
        except OSError as error:
            raise NoisectError(
                f"Cannot write in {directory} ({error.strerror}). Free some disk space or make "
                "the folder writable, then run the same command: earlier answers are kept."
            ) from error
        yield


def _homes(own: Path) -> set[Path]:
    homes = {own, state := user_state_path("noisect")}
    if own == state:
        with suppress(NoisectError):
            homes.add(Repository.discover(Path.cwd()).state_dir)
    return homes


def _sweep(directory: Path, *, delete: bool = False) -> None:
    """Does nothing to a search that is running, or that we may not touch."""
    with suppress(Timeout, OSError, NoisectError):
        if delete or has_tests(directory) or _unpruned(directory):
            with FileLock(directory / _LOCK, timeout=0):
                if has_tests(directory):
                    ProcessTrees(directory).end_orphans()
                if delete:
                    shutil.rmtree(directory)
                elif folders := _unpruned(directory):
                    _prune(folders, _still_telling(directory))


def _unpruned(directory: Path) -> list[Path]:
    return [folder for folder in directory.glob("output-*/") if not (folder / _PRUNED).exists()]


def _still_telling(directory: Path) -> set[Path]:
    """What a search that may yet be resumed will need for its verdict."""
    saved = read_journal(directory / FILE_NAME)
    return set() if saved.verdict else TellingLogs(saved.kind, directory, saved.records).paths()


def _prune(folders: Iterable[Path], telling: Iterable[Path] = ()) -> None:
    for folder in folders:
        kept = set(telling)
        with suppress(FileNotFoundError):
            kept.add(folder / (folder / _POINTED_TO).read_text())
        delete_logs(log for log in logs_in(folder) if log not in kept)
        (folder / _PRUNED).touch()
