"""Searches whose command runs no test."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect
from noisect.running.journal import read_journal

NOTHING = "echo no tests ran in 0.01s; exit 5"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("names").write_text("a\nb\nc\nd\n")


def search(words, script):
    return CliRunner().invoke(noisect, [*words.split(), "--json", "--", "sh", "-c", script])


@pytest.mark.parametrize(
    "words",
    [
        "which --items names",
        "odd --arms names",
        "root --between 1 99",
        "odd --arms names --budget 3",
    ],
)
def test_the_user_is_soon_shown_the_output(tmp_path, words):
    # As pytest does, it runs everything if it is given nothing.
    done = search(words, f"echo >> runs; set -- {{}}; [ $# = 0 ] && exit; {NOTHING}")
    assert "runs no test.\n  | no tests ran" in done.stderr
    assert len(Path("runs").read_text()) <= 30
    assert (
        read_journal(*tmp_path.rglob("journal.sqlite")).verdict == "set-up"
    )  # so it is not resumed


def test_no_items_may_run_no_test():
    script = f"[ -s {{file}} ] || {{ {NOTHING}; }}"
    done = search("which --items names --seed 1", f"{script}; ! grep -q c {{file}}")
    result = json.loads(done.stdout)
    assert result["culprit"] == "c"
    assert None not in [record.answer for record in read_journal(Path(result["journal"])).records]
