"""Disks that fill up, folders that refuse or vanish, and journals that are damaged."""

import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from noisect.running.journal import read_journal
from tests.trials import commit_of

VENV_NAMES = ("UV", "VIRTUAL_ENV", "_")


def test_a_disk_that_fills_up_keeps_the_answers(project):
    # A limit on the size of files makes real writes fail, and needs no privileges.
    def limit(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    # A test folder copies the programs of each Python environment in use, and some are large.
    project.env = {name: value for name, value in project.env.items() if name not in VENV_NAMES}
    project.env["PATH"] = os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath])
    talk = '[ -e "$FOLDER/loud" ] && head -c 100000 /dev/zero'
    project.bisect("--budget=1", first=talk)
    done = project.bisect(first=talk, preexec_fn=limit(project.journal.stat().st_size // 2))
    assert (done.returncode, "Cannot write the journal" in done.stderr) == (2, True)
    assert (kept := read_journal(project.journal).records)

    (project.folder / "loud").touch()
    done = project.bisect(first=talk, preexec_fn=limit(64_000))
    assert done.returncode == 2
    assert "Cannot write the test's output" in done.stderr
    assert read_journal(project.journal).records == kept

    assert project.found(project.bisect(first=talk))
    assert read_journal(project.journal).records[: len(kept)] == kept


def test_a_read_only_repository_is_explained(project):
    # Root obeys permissions only without the capability to override them.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to obey permissions")
    subprocess.run(["chmod", "-R", "a-w", project.repo.path], check=True)
    done = project.bisect(prefix=prefix)
    subprocess.run(["chmod", "-R", "u+w", project.repo.path], check=True)
    assert (done.returncode, "make the folder writable" in done.stderr) == (2, True)


def test_a_folder_deleted_under_a_test_gives_no_answer(project):
    once = '[ "$(cat n*)" -lt 2 ] && mkdir "$FOLDER/once" && rm -rf "$TMPDIR"/noisect-folders-*'
    done = project.bisect(first=once)
    assert (done.returncode, "was deleted" in done.stderr) == (2, True)
    assert project.found(project.bisect(first=once))
    failed = {commit_of(r) for r in read_journal(project.journal).records if r.answer}
    assert failed <= {project.culprit, project.repo.head}


def test_a_kill_before_the_first_clone_leaves_no_folder(project):
    git = project.folder / "bin" / "git"
    stand_in = '#!/bin/sh\ncase "$*" in *" init "*) kill -9 $PPID; exit;; esac\n'
    project.repo.write({git: f'{stand_in}exec {shutil.which("git")} "$@"'})
    assert project.bisect(prefix=["env", f"PATH={git.parent}:{os.environ['PATH']}"]).returncode < 0
    assert list(project.scratch.iterdir())
    assert project.bisect("--budget=1").returncode == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 99", "Upgrade noisect"),
        ("""UPDATE answers SET key = '"no commit"'""", "is corrupt"),
        ("UPDATE answers SET answer = '[1]'", "is corrupt"),
    ],
)
def test_a_damaged_journal_is_explained_and_left_alone(project, damage, message):
    project.bisect("--budget=2")
    with closing(sqlite3.connect(project.journal)) as db:
        db.executescript(damage)
        before = db.execute("SELECT * FROM answers").fetchall()
        done = project.bisect()
        assert db.execute("SELECT * FROM answers").fetchall() == before
    assert (done.returncode, message in done.stderr) == (2, True)
    assert str(project.journal.parent) in done.stderr
