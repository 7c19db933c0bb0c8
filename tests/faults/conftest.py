"""A project with awkward names, and the command as a real process in it."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.repos import SETTINGS, Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]


class Project:
    """Four commits, of which the third breaks the test."""

    def __init__(self, folder):
        self.folder, self.scratch = folder, folder / "brouillon d'été"
        self.scratch.mkdir()
        self.repo = Repo(folder / "mon café")
        commits = [self.repo.commit(f"Étape {n} 日本", {"n° de version": str(n)}) for n in range(4)]
        self.culprit = commits[2]
        self.env = os.environ | SETTINGS | {"FOLDER": str(folder), "TMPDIR": str(self.scratch)}
        self.env["XDG_STATE_HOME"] = str(folder / "état privé")
        self.env.pop("PYTHONUNBUFFERED", None)

    def noisect(self, *words, prefix=(), **how):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        done = subprocess.run(
            [*prefix, *NOISECT, *words],
            cwd=self.repo.path,
            env=self.env,
            text=True,
            errors="replace",
            timeout=60,
            **pipes | how,
        )
        assert "Traceback" not in (done.stderr or "")
        assert "Exception ignored" not in (done.stderr or "")
        return done

    def bisect(self, *options, first=":", **how):
        """Search with a test that runs the shell command `first` before it checks the version."""
        test = ["sh", "-c", f"{first}\n[ \"$(cat 'n° de version')\" -lt 2 ]"]
        return self.noisect("bisect", "--good=HEAD~3", "--seed=0", *options, "--", *test, **how)

    def found(self, done):
        return done.returncode == 0 and self.culprit in done.stdout

    @property
    def journal(self):
        [path] = self.folder.rglob("journal.sqlite")
        return path

    def processes(self):
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("FOLDER") == str(self.folder)
        ]


@pytest.fixture
def project(tmp_path):
    """Whatever the fault, nothing may be left behind."""
    project = Project(tmp_path)
    yield project
    assert project.processes() == []
    assert list(project.scratch.iterdir()) == []
