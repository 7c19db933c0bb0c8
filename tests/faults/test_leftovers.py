"""Logs stay within a bound, and a search clears up after those that are not running."""

import json
import stat
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from noisect.probes.process.command import CommandRunner
from noisect.running.journal import read_journal
from noisect.running.loop import Trial
from noisect.running.records import Record
from noisect.workflows import pruning
from noisect.workflows.leftovers import collection_folder
from tests.faults.conftest import NOISECT
from tests.trials import commit_of, trial_of

LOUD = "head -c 1000000 /dev/zero"


def logs(folder):
    return set(folder.rglob("*.log"))


def verdict(done):
    return json.loads(done.stdout)


@pytest.mark.parametrize("verb", ["bisect", "odd"])
def test_logs_are_bounded_and_the_verdicts_outlasts_its_search(project, verb):
    (names := project.folder / "names").write_text("1\n2\n3\n4\n")
    sure = ["--json", "--confidence=0.999999"]
    if verb == "bisect":
        found = verdict(project.bisect(*sure, f"--build={LOUD}", first=LOUD))
    else:
        test = ["sh", "-c", f"{LOUD}; echo; echo $(( ({{}} == 3 ? 900 : 100) + $$ % 7 ))"]
        found = verdict(project.noisect("odd", "--arms", names, "--metric", *sure, "--", *test))
    folder, shown = Path(found["journal"]).parent, Path(found["output"])
    assert found["tests"] > 13 >= len(logs(folder))
    assert max(logs(folder)).name >= f"{found['tests']:05}.log"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (shown, shown.parent)] == [0o600, 0o700]

    project.noisect("root", "--between", "1", "9", "--budget=1", "--", "test", "{}", "-gt", "4")
    assert logs(folder) == {shown}


def test_small_logs_stay_until_a_search_is_old(project):
    first = verdict(project.bisect("--json"))
    folder = Path(first["output"]).parent
    assert len(logs(folder)) == first["tests"]
    project.bisect()
    assert logs(folder) == {Path(first["output"])}


def test_an_open_search_keeps_the_latest_failure_of_each_commit(project):
    project.bisect("--budget=12", "--confidence=0.999999")
    journal = project.journal
    latest = {commit_of(r): r.output for r in read_journal(journal).records if r.answer}
    project.bisect("--budget=1", first="true")
    assert latest
    assert logs(journal.parent) == {journal.parent / log for log in latest.values()}


def test_failed_builds_and_rare_failures_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "RECENT_BYTES", 10_000)
    runner = CommandRunner(tmp_path, tmp_path / "output-1")
    earlier = trial_of(runner, ["false"]).output
    pruner = pruning.LogPruner(
        "bisect", runner.logs, [Record(0, "a", True, 1, f"output-1/{earlier.name}")]
    )
    build = pruner.watching(lambda _: Trial(None, 1, runner.execute(["false"], timed=False).output))
    pruner.recorded("b", unbuilt := build("b"))
    trials = []
    for program in ["false", "false", *["true"] * 6]:
        trials.append(trial_of(runner, [program]))
        pruner.recorded("c", trials[-1])
    kept = {trials[n].output for n in (1, -2, -1)}
    assert logs(tmp_path) == {earlier, unbuilt.output, *kept}


def test_only_the_latest_failed_collections_stay(tmp_path):
    with collection_folder(tmp_path) as worked:
        pass
    for _ in range(9):
        with pytest.raises(KeyError), collection_folder(tmp_path) as failed:
            raise KeyError
    assert (worked.exists(), failed.exists(), len(list(failed.parent.iterdir()))) == (
        False,
        True,
        6,
    )


@contextmanager
def hanging(project, name):
    """A search with a test that hangs, and that test."""
    note = project.folder / name
    test = ["sh", "-c", f'echo $$ > "$FOLDER/{name}"; exec sleep 60']
    command = [*NOISECT, "bisect", "--good=HEAD~3", "--", *test]
    with subprocess.Popen(command, cwd=project.repo.path, env=project.env) as search:
        try:
            while not (note.exists() and note.read_text()) and search.poll() is None:
                time.sleep(0.05)
            time.sleep(0.2)  # until the search has noted the test
            yield search, psutil.Process(int(note.read_text()))
        finally:
            search.terminate()


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("following", ["root --between 1 9 -- test {} -gt 4", "bisect"])
def test_any_search_ends_the_tests_of_a_killed_one_only(project, following):
    with hanging(project, "live") as (_, live), hanging(project, "killed") as (search, orphan):
        search.kill()
        search.wait()
        assert is_alive(orphan)
        project.bisect() if following == "bisect" else project.noisect(*following.split())
        assert (is_alive(orphan), is_alive(live)) == (False, True)
    project.bisect("--budget=1")  # removes the killed search's worktree
