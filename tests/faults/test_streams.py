"""Tests that misbehave, and output that has nowhere to go."""

import json
import os
from pathlib import Path

import pytest

from noisect.running.journal import read_journal


def test_a_test_that_floods_reads_stdin_and_leaves_children(project):
    unruly = r"""
        mkdir "$FOLDER/once" && head -c 1100000000 /dev/zero
        printf '\377\376\033[2J'
        cat >> "$FOLDER/stdin"
        sleep 50 & (trap '' TERM HUP; sleep 50 &)
    """
    done = project.bisect("--report", "le résumé.md", first=unruly, input="Not for the test.")
    assert project.found(done)
    assert "\033" not in done.stdout + done.stderr
    assert (project.folder / "stdin").read_text() == ""
    assert sum(log.stat().st_size for log in project.journal.parent.rglob("*.log")) < 2_000_000
    assert "Étape 2 日本" in (project.repo.path / "le résumé.md").read_text()


def test_a_measurement_among_bytes_that_are_not_text(project):
    test = ["sh", "-c", r"printf '\377\000\n'; echo $0; printf '\376' >&2", "{}"]
    options = ["--between", "1", "9", "--target=4.5", "--metric", "--seed=0", "--json"]
    assert json.loads(project.noisect("root", *options, "--", *test).stdout)["culprit"] == 5


def test_a_terminal_that_cannot_show_the_subject(project):
    project.env["PYTHONIOENCODING"] = "latin-1"
    assert project.found(project.bisect())


def test_a_closed_pipe_for_progress_is_no_verdict(project):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert project.bisect(stderr=pipe).returncode == 141


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_verdict_sent_to_a_full_disk_is_not_lost(project):
    with Path("/dev/full").open("wb") as full:
        done = project.bisect(stdout=full)
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    assert read_journal(project.journal).verdict is None


def test_past_results_are_not_called_a_resumed_search(project):
    (project.folder / "past.csv").write_text(f"commit,result\n{project.culprit},fail\n")
    options = ["--history", project.folder / "past.csv", "--budget=2"]
    assert "Resuming" not in project.bisect(*options).stderr
    assert "Resuming after 2 tests" in project.bisect(*options).stderr
