"""`noisect bisect` as a process, on real repositories."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.repos import Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]
CHECK = ["--", "sh", "-c", "! test -e bug"]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    repo = Repo(tmp_path / "my café")
    repo.commit("Start", {"readme": "0"})
    repo.git("tag", "-a", "v1", "-m", "v1")
    repo.branch("side")
    repo.commit("Before", {"lib/a": "1"})
    repo.culprit = repo.commit("Break it", {"bug": "", "lib/a": "2"})
    repo.commit("After", {"lib/a": "3"})
    repo.git("checkout", "-q", "main")
    repo.commit("Meanwhile", {"readme": "1"})
    repo.merged = repo.merge("side")
    repo.commit("End", {"readme": "2"})
    yield repo
    assert repo.git("branch", "--show-current") == "main"
    assert list((tmp_path / "temp").iterdir()) == []


def start(repo, *arguments):
    command = [*NOISECT, "bisect", "--json", "--seed", "1", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=repo.path, text=True, **pipes)


def bisect(repo, *arguments):
    with start(repo, *arguments) as process:
        output, errors = process.communicate()
    assert "Traceback" not in errors
    return process.returncode, json.loads(output or "{}").get("culprit"), errors


@pytest.mark.parametrize("options", [["--jobs", "2"], ["--path", "lib"]])
def test_names_the_commit_on_the_side_branch(repo, options):
    repo.write({"repro.sh": '#!/bin/sh\ncd "$(dirname "$0")" && ! test -e bug', "readme": "mine"})
    assert bisect(repo, "--good", "v1", *options, "--", "./repro.sh")[:2] == (0, repo.culprit)
    assert (repo.path / "readme").read_text() == "mine"


def test_first_parent_names_the_merge(repo):
    assert bisect(repo, "--good", "v1", "--first-parent", *CHECK)[:2] == (0, repo.merged)


def test_symptom_at_the_merge_base_names_nobody(repo):
    repo.branch("fixed", repo.culprit)
    repo.commit("Fix it", {"bug": None})
    repo.git("checkout", "-q", "main")
    code, culprit, errors = bisect(repo, "--good", "fixed", "--budget", "100", *CHECK)
    assert (code, culprit) == (3, None)
    assert f"--good {repo.culprit[:12]} --bad fixed" in errors


def test_shallow_clone_is_explained(repo, tmp_path):
    code, _, errors = bisect(repo.clone(tmp_path / "clone", "--depth=1"), "--good", "v1", *CHECK)
    assert code == 2
    assert "git fetch --unshallow" in errors


@pytest.mark.parametrize("options", [[], ["--in-place"]])
def test_the_run_after_a_kill_cleans_up_and_finishes(repo, tmp_path, options):
    waiting, resumed = tmp_path / "waiting", tmp_path / "resumed"
    hang = f"echo $$ >'{waiting}.new'; mv '{waiting}.new' '{waiting}'; exec sleep 60"
    script = f"test -e bug && exit 1; test -e '{resumed}' && exit 0; {hang}"
    arguments = ["--good", "v1", *options, "--", "sh", "-c", script]
    with start(repo, *arguments) as process:
        while not waiting.exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.kill()
        os.kill(int(waiting.read_text()), signal.SIGKILL)
    assert any((tmp_path / "temp").iterdir()) or repo.git("branch", "--show-current") == ""
    resumed.touch()
    assert bisect(repo, *arguments)[:2] == (0, repo.culprit)


def test_with_no_good_commit_it_walks_back_and_reports(repo, tmp_path):
    with start(repo, "--report", str(tmp_path / "page.md"), *CHECK) as process:
        assert json.loads(process.communicate(timeout=60)[0])["culprit"] == repo.culprit
    assert "Break it" in (tmp_path / "page.md").read_text()


def test_a_walk_says_when_it_comes_to_the_commit_that_added_the_test(repo, tmp_path):
    script = f"echo >> {tmp_path}/runs; test $(($(wc -l < {tmp_path}/runs) % 3)) = 0"
    added = repo.commit("Add a test", {"check": script})
    repo.commit("Later", {"readme": "3"})
    with start(repo, "--", "sh", "./check") as process:
        result = json.loads(process.communicate(timeout=60)[0])
    assert (result["verdict"], result["candidates"]) == ("ambiguous", [added])
    assert "may have added the test" in result["reason"]
