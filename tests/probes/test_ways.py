"""The pytest and unittest outputs come from the real runners. The others have their layout."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect.probes.process.command import CommandRunner
from noisect.probes.readers.ways import ways_in, ways_of

SUITE = """
import os, unittest, pytest

@pytest.mark.parametrize("process", [os.getpid()])
def test_order(process): raise ValueError(f"order {process} was lost in {os.getcwd()}")

class TestNames(unittest.TestCase):
    def test_name(self): missing
"""
ORDER = "test_order: ValueError: order … was lost in …"
NAME = "test_name: NameError: name 'missing' is not defined"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest", [f"TestNames.{NAME}", ORDER]),
        ("pytest -q --tb=short", [f"TestNames.{NAME}", ORDER]),
        ("pytest --tb=no", ["TestNames::test_name", "test_order"]),
        ("unittest", [NAME]),
    ],
)
def test_python_runners(command, expected, tmp_path):
    (tmp_path / "test_it.py").write_text(SUITE)
    argv = [sys.executable, "-m", *command.split()]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert list(map(str, ways_in(done.stdout + done.stderr))) == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("--- FAIL: TestOrder (0.00s)\n    --- FAIL: TestOrder/x (0.00s)\nFAIL\n", "TestOrder"),
        ("test io::keeps_order ... FAILED\ntest result: FAILED. 0 passed", "io::keeps_order"),
        ("[  FAILED  ] Io.Order (3 ms)\n[  FAILED  ] 1 test, listed below:", "Io.Order"),
        ("ok 1 - starts\nnot ok 2 - keeps order\n# fail 1", "keeps order"),
        ("✖ keeps order (1.2ms)\n  TypeError: x is null", "keeps order: TypeError: x is null"),
        ("KeyError: 'a'\n\nqueue.EmptyError: after 0.31 s", "EmptyError: after … s"),
        ("step 1\nfatal: no /tmp/a1/b at 0x7f3a 12:30:01\ncleaning up", "fatal: no … at …"),
        ("", ""),
    ],
)
def test_other_outputs(output, expected):
    assert list(map(str, ways_in(output))) == [expected]


@given(st.text())
def test_any_output_has_a_way_that_is_one_short_line(output):
    ways = ways_in(output)
    assert ways
    assert all(len(str(way)) < 1000 and "\n" not in str(way) for way in ways)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("kill -SEGV $$", "SIGSEGV"),
        ("sleep 9", "timeout"),
        ('echo "error: $API_TOKEN, password=hunter"; exit 1', "error: ***, …"),
    ],
)
def test_signals_timeouts_and_secrets(script, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "correct horse 9 staple")
    runner = CommandRunner(tmp_path, tmp_path, timeout=0.2 if "sleep" in script else None)
    assert list(map(str, ways_of(runner.execute(["sh", "-c", script])))) == [expected]
