import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect import NoisectError, Question
from noisect.running.journal import Journal, read_journal
from noisect.running.loop import Trial
from noisect.running.records import Record

IDENTITY = {"command": ["./test", "caf\udce9"]}


def with_one_answer(home):
    with Journal(home, "bisect", IDENTITY) as journal:
        journal.append(Question(4, "abc", "abc"), Trial(True, 1.5, journal.outputs / "1.log"))
    return journal


def test_an_unfinished_search_keeps_its_answers_and_seed(tmp_path):
    first = with_one_answer(tmp_path)
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        assert journal.records() == [Record(4, "abc", True, 1.5, "output-1/1.log")]
        assert journal.seed == first.seed


@given(key=st.text() | st.integers() | st.lists(st.integers()), answer=st.none() | st.floats(0, 9))
def test_keys_and_answers_come_back_unchanged(tmp_path_factory, key, answer):
    with Journal(tmp_path_factory.getbasetemp(), "any", {}, restart=True) as journal:
        journal.append(Question(0, key, key), Trial(answer))
        assert journal.records() == [Record(0, key, answer, None, None)]


@pytest.mark.parametrize(
    ("kind", "identity", "restart"),
    [("bisect", {"command": ["./b"]}, False), ("odd", IDENTITY, False), ("bisect", IDENTITY, True)],
)
def test_another_search_reuses_nothing(tmp_path, kind, identity, restart):
    with_one_answer(tmp_path)
    with Journal(tmp_path, kind, identity, restart=restart) as journal:
        assert journal.records() == []


def test_a_finished_search_is_followed_by_a_new_one(tmp_path):
    with_one_answer(tmp_path)
    with Journal(tmp_path, "bisect", IDENTITY) as finished:
        finished.finish("found")
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        assert journal.records() == []
        assert journal.outputs != finished.outputs


def refusal(home):
    with pytest.raises(NoisectError) as caught, Journal(home, "bisect", IDENTITY) as journal:
        journal.records()
    return str(caught.value)


def test_a_second_holder_is_refused(tmp_path):
    with Journal(tmp_path, "bisect", IDENTITY):
        assert "already running" in refusal(tmp_path)


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 2000, lambda data: data[:5000]])
def test_a_corrupt_journal_is_named_and_left_alone(tmp_path, damage):
    path = with_one_answer(tmp_path).path
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert f"{path} is corrupt" in refusal(tmp_path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "Upgrade noisect"),
        ("DROP TABLE answers", "corrupt"),
        ("UPDATE answers SET key = '{'", "corrupt"),
    ],
)
def test_a_journal_that_cannot_be_read_is_explained(tmp_path, statement, message):
    with closing(sqlite3.connect(with_one_answer(tmp_path).path, isolation_level=None)) as db:
        db.execute(statement)
    assert message in refusal(tmp_path)


def test_a_full_disk_is_explained_and_loses_nothing(tmp_path):
    with_one_answer(tmp_path)
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        journal._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(NoisectError, match=r"disk is full.*Free some disk space"):
            journal.append(Question(5, "", "x" * 100_000), Trial(False))
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        assert len(journal.records()) == 1


def test_other_users_are_shut_out_of_old_folders_too(tmp_path):
    folders = [tmp_path / "noisect", with_one_answer(tmp_path / "noisect").directory]
    assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700, 0o700]
    for folder in folders:
        folder.chmod(0o775)
    with Journal(folders[0], "bisect", IDENTITY):
        assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700, 0o700]


def test_only_failed_builds_are_forgotten_on_resuming(tmp_path):
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        log = journal.outputs / "1.log"
        trials = [Trial(None, 2.0, log, "unbuilt"), Trial(None, 2.0, log, "unrun"), Trial(None)]
        for number, trial in enumerate(trials):
            journal.append(Question(number, "a", "a"), trial)
        assert journal.records()[0] == Record(0, "a", None, None, "output-1/1.log")
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        assert [record.question for record in journal.restore(Mock())] == [1, 2]
    assert len(read_journal(journal.path).records) == 2


SECOND_ANSWER = """INSERT INTO answers VALUES (1, 5, '"b"', 'false', 1, NULL);"""
# SQL that a process runs before it is killed, and the number of answers that it leaves.
LEFT = {
    "at rest": ("PRAGMA journal_mode = DELETE;", 1),
    "in WAL mode": ("PRAGMA journal_mode = WAL;", 1),
    "with an answer in -wal": (f"PRAGMA journal_mode = WAL; {SECOND_ANSWER}", 2),
    "in mid-write": (
        "PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1;"
        f"BEGIN; {SECOND_ANSWER} UPDATE answers SET key = zeroblob(99999);",
        1,
    ),
}


def left_by_a_kill(home, script):
    path = with_one_answer(home).path
    code = "db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", f"import os, sqlite3, sys; {code}", path, script])
    return path


@pytest.mark.parametrize("keep_shm", [True, False])
@pytest.mark.parametrize("state", LEFT)
def test_a_read_only_folder_is_read(tmp_path, state, keep_shm):
    # Root obeys permissions only without the capability to override them.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to obey permissions")
    script, answers = LEFT[state]
    path = left_by_a_kill(tmp_path, script)
    if not keep_shm:
        path.with_name("journal.sqlite-shm").unlink(missing_ok=True)
    code = (
        "import pathlib, sys; from noisect.running.journal import read_journal; "
        "print(len(read_journal(pathlib.Path(sys.argv[1])).records))"
    )
    subprocess.run(["chmod", "-R", "a-w", path.parent], check=True)
    done = subprocess.run([*prefix, sys.executable, "-c", code, path], capture_output=True)
    subprocess.run(["chmod", "-R", "u+w", path.parent], check=True)
    assert (done.stdout, done.stderr) == (b"%d\n" % answers, b"")


@pytest.mark.parametrize("state", LEFT)
def test_a_search_goes_on_without_shared_memory_and_can_be_read(tmp_path, monkeypatch, state):
    mount = Mock(mountpoint=str(tmp_path), fstype="nfs4")
    monkeypatch.setattr("psutil.disk_partitions", Mock(return_value=[mount]))
    script, answers = LEFT[state]
    path = left_by_a_kill(tmp_path, script)
    shared_memory = path.with_name("journal.sqlite-shm")
    shared_memory.unlink(missing_ok=True)
    shared_memory.symlink_to("nowhere/at/all")
    with Journal(tmp_path, "bisect", IDENTITY) as journal:
        assert len(read_journal(path).records) == answers
        journal.append(Question(9, "c", "c"), Trial(True))
        assert len(read_journal(path).records) == answers + 1
        assert not path.with_name("journal.sqlite-wal").exists()


def test_a_file_system_without_locks_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    assert "turn on locking" in refusal(tmp_path)
