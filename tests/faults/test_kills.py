"""A quick form of benchmarks/kills.py, and a check that it would notice a loss."""

import sqlite3
import time
from contextlib import closing

import pytest

from benchmarks.kills import COMMANDS, FAULTS, Victim


@pytest.mark.parametrize("name", ["which", "odd", "root", "git noisect run"])
def test_a_kill_among_the_tests_loses_no_answer(tmp_path, name):
    victim = Victim(tmp_path, COMMANDS[name])
    with victim.start() as process:
        while process.poll() is None and len(victim.starts.read_text()) < 4:
            time.sleep(0.005)
        process.kill()
    victim.is_new = False
    victim.check_journal(started=4)
    victim.finish()
    assert [fault for fault in FAULTS if victim.counts[fault]] == []

    [journal] = tmp_path.rglob("journal.sqlite")
    with closing(sqlite3.connect(journal)) as db:
        db.executescript("DELETE FROM answers WHERE question = 1")
    victim.check_journal(started=0)
    assert victim.counts["lost"] == 1
