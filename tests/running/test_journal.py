import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect import NoisectError, Question
from noisect.running.journal import Journal, Record
from noisect.running.loop import Trial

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
