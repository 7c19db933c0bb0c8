"""A journal's tables, and its answers as they are read from them. See docs/journal.md."""

import json
import sqlite3
from typing import Any, NamedTuple

from noisect.searches.change.symptom import Way, with_ways
from noisect.stats.repeats import Batch

FORMAT = 1

SCHEMA = f"""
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
# A journal of format 1 may lack these tables.
OPTIONAL_TABLES = """
CREATE TABLE IF NOT EXISTS failures (
    search INTEGER NOT NULL REFERENCES searches,
    question INTEGER NOT NULL,
    ways TEXT NOT NULL,
    PRIMARY KEY (search, question)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS trials (
    search INTEGER NOT NULL REFERENCES searches,
    question INTEGER NOT NULL,
    counts TEXT NOT NULL,
    PRIMARY KEY (search, question)
) WITHOUT ROWID;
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
    ways: tuple[Way, ...] = ()
    batch: Batch | None = None

    @property
    def told(self) -> tuple[int, Any, Any]:
        """What a search restores it from."""
        return self.question, self.key, with_ways(self.answer, self.ways)


def read_notes(db: sqlite3.Connection, search: int) -> dict[str, Any]:
    return _json_by(db, "notes", "name, value", search)


def _json_by(db: sqlite3.Connection, table: str, columns: str, search: int) -> dict[Any, Any]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        return {}
    rows = db.execute(f"SELECT {columns} FROM {table} WHERE search = ?", [search])
    return {name: json.loads(value) for name, value in rows}


def read_records(db: sqlite3.Connection, search: int) -> list[Record]:
    rows = db.execute(
        "SELECT question, key, answer, seconds, output FROM answers"
        " WHERE search = ? ORDER BY question",
        [search],
    )
    failures = _json_by(db, "failures", "question, ways", search)
    ways = {question: tuple(Way(*way) for way in each) for question, each in failures.items()}
    batches = {q: Batch(*c) for q, c in _json_by(db, "trials", "question, counts", search).items()}
    return [
        Record(
            question,
            json.loads(key),
            json.loads(answer),
            seconds,
            output,
            ways.get(question, ()),
            batches.get(question),
        )
        for question, key, answer, seconds, output in rows
    ]
