"""Every answer on disk, so that a search outlives its process. See docs/journal.md."""

import errno
import hashlib
import json
import secrets
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
from filelock import FileLock, Timeout
from platformdirs import user_state_path

from noisect.errors import InputError, NoisectError
from noisect.running.fingerprints import Fingerprints
from noisect.running.loop import Trial
from noisect.running.records import (
    FORMAT,
    OPTIONAL_TABLES,
    SCHEMA,
    Record,
    read_notes,
    read_records,
)
from noisect.searches.base import Question, Search

FILE_NAME = "journal.sqlite"
# WAL mode writes safely without waiting for the disk, which takes longer than a quick test. It
# needs shared memory, so it is used only on these, which are known to be local.
_LOCAL_FILE_SYSTEMS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs"}
_LOCAL_FILE_SYSTEMS |= {"bcachefs", "ufs", "zfs"}
# A reader holds up writes while it copies the journal, which over a network may be slow.
_LOCK_SECONDS = 60
_OWNER_ONLY = 0o700


class SavedSearch(NamedTuple):
    """A journal's last search as it stood at one moment. `verdict` is None until it finishes."""

    path: Path
    kind: str
    identity: dict[str, Any]
    seed: int
    verdict: str | None
    notes: dict[str, Any]
    records: list[Record]


def state_home() -> Path:
    """Where a search that belongs to no repository keeps its journal."""
    make_private(home := user_state_path("noisect"))
    return home


def give(search: Search[Any, Any], records: Sequence[Record], past: int) -> None:
    """Give a search these answers. Those to the first `past` questions came from --history."""
    search.restore((record.told for record in records if record.question < past), tested=False)
    search.restore(record.told for record in records if record.question >= past)


def make_private(folder: Path) -> None:
    """Make the folder if need be, and shut other users out of it."""
    folder.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)
    if (mode := folder.stat().st_mode & 0o777) & ~_OWNER_ONLY:
        with suppress(OSError):  # It is another user's, or the file system has no modes.
            folder.chmod(mode & _OWNER_ONLY)


def read_journal(path: Path) -> SavedSearch:
    """Read without the lock, so that a search may be running meanwhile."""
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            _load(path.resolve(), db)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(
                    f"The journal {path} has format {version}, and this noisect reads up to "
                    f"{FORMAT}. Upgrade noisect."
                )
            [(number, kind, identity, seed, verdict)] = db.execute(
                "SELECT * FROM searches ORDER BY number DESC LIMIT 1"
            )
            notes, records = read_notes(db, number), read_records(db, number)
            return SavedSearch(path, kind, json.loads(identity), int(seed), verdict, notes, records)
    except (OSError, sqlite3.Error, ValueError) as error:
        raise InputError(
            f"Cannot read {path} as a journal ({error}). Give the journal.sqlite that a search's "
            "--json names, or its folder."
        ) from error


def _load(path: Path, memory: sqlite3.Connection) -> None:
    """Copy the journal at one moment, and let go of it before a running search needs it."""

    def load(uri: str) -> None:
        with closing(sqlite3.connect(uri, timeout=_LOCK_SECONDS, uri=True)) as db:
            # Take the lock here: a backup would wait for it without end.
            db.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
            db.backup(memory)

    try:
        load(f"{path.as_uri()}?mode=ro")
    except sqlite3.OperationalError:
        # SQLite must write before it can read a journal in WAL mode, or one killed in mid-write.
        with TemporaryDirectory(prefix="noisect-") as folder:
            copy = Path(shutil.copyfile(path, Path(folder, path.name)))
            for suffix in ("-journal", "-wal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            load(copy.as_uri())


class Journal:
    """The answers of one search, held by one process for the length of a `with` block.

    `identity` is JSON-able, and holds all that gives an answer its meaning. The journal takes up
    the unfinished search of that kind and identity, unless there is none or `restart` is set.
    """

    def __init__(
        self,
        home: Path,
        kind: str,
        identity: Mapping[str, Any],
        *,
        seed: int | None = None,
        restart: bool = False,
    ) -> None:
        self._kind = kind
        self._identity = json.dumps(identity, sort_keys=True)
        self._given_seed = seed
        self._restart = restart
        digest = hashlib.sha256(self._identity.encode()).hexdigest()
        self.directory = home / f"{kind}-{digest[:16]}"
        self.path = self.directory / FILE_NAME

    def __enter__(self) -> "Journal":
        with self._explained(), ExitStack() as stack:
            make_private(self.directory.parent)
            make_private(self.directory)
            stack.enter_context(FileLock(self.directory / "lock", timeout=0))
            self._db = stack.enter_context(
                closing(sqlite3.connect(self.path, timeout=_LOCK_SECONDS, isolation_level=None))
            )
            self._prepare()
            self._number, self.seed = self._take_up()
            self.outputs = self.directory / f"output-{self._number}"
            Fingerprints(self.directory).keep()
            self._held = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()

    def records(self) -> list[Record]:
        """This search's answers, in the order in which they were asked."""
        with self._explained():
            return read_records(self._db, self._number)

    def restore(self, search: Search[Any, Any], past: int = 0) -> list[Record]:
        """Give a new search the answers so far, and return them. Failed builds are tried again."""
        with self._transaction():
            self._db.execute(
                "DELETE FROM answers WHERE search = ?"
                " AND answer = 'null' AND seconds IS NULL AND output IS NOT NULL",
                [self._number],
            )
        if records := self.records():
            try:
                give(search, records, past)
            except (InputError, LookupError, TypeError, ValueError) as error:
                raise self._corrupt("it holds an answer that does not fit this search") from error
        return records

    def notes(self) -> dict[str, Any]:
        with self._explained():
            return read_notes(self._db, self._number)

    def note(self, **notes: Any) -> None:
        """Keep JSON-able facts for reports, in place of earlier ones with the same names."""
        rows = [(self._number, name, json.dumps(value)) for name, value in notes.items()]
        with self._transaction():
            self._db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def append(self, question: Question[Any], trial: Trial) -> None:
        output = str(trial.output.relative_to(self.directory)) if trial.output else None
        seconds = None if trial.lapse == "unbuilt" else trial.seconds
        batch = trial.repeated.batch if trial.repeated else None
        self.extend(
            [Record(question.id, question.key, trial.answer, seconds, output, trial.ways, batch)]
        )

    def extend(self, records: Sequence[Record]) -> None:
        """Write all of these answers, or none."""
        rows = (
            (self._number, question, json.dumps(key), json.dumps(answer), seconds, output)
            for question, key, answer, seconds, output, *_ in records
        )
        failures = [(self._number, r.question, json.dumps(r.ways)) for r in records if r.ways]
        trials = [(self._number, r.question, json.dumps(r.batch)) for r in records if r.batch]
        with self._transaction():
            self._db.executemany("INSERT INTO trials VALUES (?, ?, ?)", trials)
            self._db.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._db.executemany("INSERT INTO failures VALUES (?, ?, ?)", failures)

    def retract(self, first: int) -> None:
        """Delete the answers from question `first` on."""
        with self._transaction():
            for table in ("answers", "failures", "trials"):
                self._db.execute(
                    f"DELETE FROM {table} WHERE search = ? AND question >= ?", [self._number, first]
                )

    def finish(self, verdict: str) -> None:
        """Close this search for good: the same identity then starts a new one."""
        with self._transaction():
            self._db.execute(
                "UPDATE searches SET verdict = ? WHERE number = ?", [verdict, self._number]
            )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            yield

    def _prepare(self) -> None:
        local = _is_local(self.directory)
        if not local:  # Without shared memory, one in WAL mode opens only under an exclusive lock.
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise NoisectError(
                f"The journal {self.path} has format {version}, and this noisect reads up to "
                f"{FORMAT}. Upgrade noisect, or delete {self.directory} to start again."
            )
        self._db.execute(f"PRAGMA journal_mode = {'WAL' if local else 'DELETE'}")
        self._db.execute(f"PRAGMA synchronous = {'NORMAL' if local else 'FULL'}")
        self._db.execute("PRAGMA locking_mode = NORMAL")
        if version == 0:
            self._db.executescript(SCHEMA)
        self._db.executescript(OPTIONAL_TABLES)

    def _take_up(self) -> tuple[int, int]:
        last = self._db.execute(
            "SELECT number, identity, seed, verdict FROM searches ORDER BY number DESC LIMIT 1"
        ).fetchone()
        number, identity, seed, verdict = last or (0, "", "", None)
        if self._restart or identity != self._identity or verdict is not None:
            number += 1
            seed = secrets.randbits(32) if self._given_seed is None else self._given_seed
            self._db.execute(
                "INSERT INTO searches VALUES (?, ?, ?, ?, NULL)",
                [number, self._kind, self._identity, str(seed)],
            )
        return number, int(seed) if self._given_seed is None else self._given_seed

    def _corrupt(self, sign: str) -> NoisectError:
        return NoisectError(
            f"The journal {self.path} is corrupt ({sign}). "
            f"Delete {self.directory} to start this search again."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise NoisectError(
                f"Another noisect is already running this search ({self.directory}). "
                "Wait for it, or stop it and run this command again."
            ) from None
        except (NotImplementedError, OSError, sqlite3.Error, ValueError) as error:
            # A plain SQLITE_ERROR from our fixed statements means that a table is missing.
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if isinstance(error, ValueError) or code.startswith(("CORRUPT", "NOTADB", "ERROR")):
                raise self._corrupt(str(error)) from error
            if code.startswith("BUSY") or _lacks_locks(error):
                raise NoisectError(
                    f"Cannot lock the journal {self.path} ({error}). Close any program that has it "
                    "open; on a network file system, turn on locking. Then run the same command."
                ) from error
            raise NoisectError(
                f"Cannot write the journal {self.path} ({error}). Free some disk space or make "
                "the folder writable, then run the same command: earlier answers are kept."
            ) from error


def _is_local(folder: Path) -> bool:
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    real = folder.resolve()
    return (
        next((kinds[at] for at in (real, *real.parents) if at in kinds), "") in _LOCAL_FILE_SYSTEMS
    )


def _lacks_locks(error: Exception) -> bool:
    # Older versions of filelock turn ENOSYS into NotImplementedError.
    codes = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return isinstance(error, NotImplementedError) or getattr(error, "errno", None) in codes
