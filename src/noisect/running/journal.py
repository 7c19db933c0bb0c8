"""Every answer on disk, so that a search outlives its process. See docs/journal.md."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from noisect.errors import InputError, NoisectError
from noisect.running.loop import Trial
from noisect.searches.base import Question, Search

FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE searches (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    identity TEXT NOT NULL,
    seed TEXT NOT NULL,
    verdict TEXT
);
CREATE TABLE answers (
    search INTEGER NOT NULL REFERENCES searches,
    question INTEGER NOT NULL,
    key TEXT NOT NULL,
    answer TEXT NOT NULL,
    seconds REAL,
    output TEXT,
    PRIMARY KEY (search, question)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Nothing but reports reads this table, so a journal of format 1 may lack it.
_NOTES = """
CREATE TABLE IF NOT EXISTS notes (
    search INTEGER NOT NULL REFERENCES searches,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (search, name)
)
"""


class Record(NamedTuple):
    question: int
    key: Any
    answer: Any
    seconds: float | None
    output: str | None  # relative to the journal's directory


class SavedSearch(NamedTuple):
    """A journal's last search as it stood at one moment. `verdict` is None until it finishes."""

    path: Path
    kind: str
    identity: dict[str, Any]
    seed: int
    verdict: str | None
    notes: dict[str, Any]
    records: list[Record]


def read_journal(path: Path) -> SavedSearch:
    """Read without the lock, so that a search may be running meanwhile."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.execute("BEGIN")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(
                    f"The journal {path} has format {version}, and this noisect reads up to "
                    f"{FORMAT}. Upgrade noisect."
                )
            [(number, kind, identity, seed, verdict)] = db.execute(
                "SELECT * FROM searches ORDER BY number DESC LIMIT 1"
            )
            notes = {}
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchone():
                rows = db.execute("SELECT name, value FROM notes WHERE search = ?", [number])
                notes = {name: json.loads(value) for name, value in rows}
            records = _records(db, number)
            return SavedSearch(path, kind, json.loads(identity), int(seed), verdict, notes, records)
    except (sqlite3.Error, ValueError) as error:
        raise InputError(
            f"Cannot read {path} as a journal ({error}). Give the journal.sqlite that a search's "
            "--json names, or its folder."
        ) from error


def _records(db: sqlite3.Connection, search: int) -> list[Record]:
    rows = db.execute(
        "SELECT question, key, answer, seconds, output FROM answers"
        " WHERE search = ? ORDER BY question",
        [search],
    )
    return [
        Record(question, json.loads(key), json.loads(answer), seconds, output)
        for question, key, answer, seconds, output in rows
    ]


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
        self.path = self.directory / "journal.sqlite"

    def __enter__(self) -> "Journal":
        with self._explained(), ExitStack() as stack:
            self.directory.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(self.directory / "lock", timeout=0))
            self._db = stack.enter_context(
                closing(sqlite3.connect(self.path, isolation_level=None))
            )
            self._prepare()
            self._number, self.seed = self._take_up()
            self.outputs = self.directory / f"output-{self._number}"
            self._held = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()

    def records(self) -> list[Record]:
        """This search's answers, in the order in which they were asked."""
        with self._explained():
            return _records(self._db, self._number)

    def restore(self, search: Search[Any, Any]) -> list[Record]:
        """Give a new search the answers so far, and return them."""
        if records := self.records():
            try:
                search.restore(record[:3] for record in records)
            except (InputError, LookupError, TypeError, ValueError) as error:
                raise self._corrupt("it holds an answer that does not fit this search") from error
        return records

    def note(self, **notes: Any) -> None:
        """Keep JSON-able facts for reports, in place of earlier ones with the same names."""
        rows = [(self._number, name, json.dumps(value)) for name, value in notes.items()]
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            self._db.execute(_NOTES)
            self._db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def append(self, question: Question[Any], trial: Trial) -> None:
        output = str(trial.output.relative_to(self.directory)) if trial.output else None
        self.extend([Record(question.id, question.key, trial.answer, trial.seconds, output)])

    def extend(self, records: Iterable[Record]) -> None:
        """Write all of these answers, or none."""
        rows = (
            (self._number, question, json.dumps(key), json.dumps(answer), seconds, output)
            for question, key, answer, seconds, output in records
        )
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            self._db.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", rows)

    def retract(self, first: int) -> None:
        """Delete the answers from question `first` on."""
        with self._explained():
            self._db.execute(
                "DELETE FROM answers WHERE search = ? AND question >= ?", [self._number, first]
            )

    def finish(self, verdict: str) -> None:
        """Close this search for good: the same identity then starts a new one."""
        with self._explained():
            self._db.execute(
                "UPDATE searches SET verdict = ? WHERE number = ?", [verdict, self._number]
            )

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise NoisectError(
                f"The journal {self.path} has format {version}, and this noisect reads up to "
                f"{FORMAT}. Upgrade noisect, or delete {self.directory} to start again."
            )
        self._db.execute("PRAGMA journal_mode = WAL")
        # A commit survives kill -9 without waiting for the disk; a power cut may lose the last few.
        self._db.execute("PRAGMA synchronous = NORMAL")
        if version == 0:
            self._db.executescript(_SCHEMA)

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
        except (OSError, sqlite3.Error, ValueError) as error:
            # A plain SQLITE_ERROR from our fixed statements means that a table is missing.
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if isinstance(error, ValueError) or code.startswith(("CORRUPT", "NOTADB", "ERROR")):
                raise self._corrupt(str(error)) from error
            raise NoisectError(
                f"Cannot write the journal {self.path} ({error}). Free some disk space or make "
                "the folder writable, then run the same command: earlier answers are kept."
            ) from error
