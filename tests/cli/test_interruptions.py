"""The command as a real process: signals, resuming, a second process, a closed pipe."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]
# Fails from version 5 on. Its fourth run hangs, and says so through a named pipe.
SCRIPT = """#!/bin/sh
echo >> "$STATE/runs"
if [ $(wc -l < "$STATE/runs") -eq 4 ]; then echo $$ > "$STATE/hanging"; exec env -i sleep 60; fi
echo "version $(cat version)"
[ $(cat version) -lt 5 ]
"""


class Project:
    def __init__(self, folder):
        self.state, self.root = folder, folder / "my café"
        self.root.mkdir()
        self.git("init")
        for version in range(8):
            (self.root / "version").write_text(str(version))
            self.git("add", "version")
            self.git("commit", "-m", f"Version {version}")
        self.script = self.root / "check.sh"
        self.script.write_text(SCRIPT)
        self.script.chmod(0o755)
        os.mkfifo(folder / "hanging")
        self.started = []

    def git(self, *args):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *who, *args], cwd=self.root, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def start(self, *options):
        process = subprocess.Popen(
            [*NOISECT, "bisect", "--good=HEAD~7", "--seed=0", *options, "--", "./check.sh"],
            cwd=self.root,
            env=os.environ | {"STATE": str(self.state), "TMPDIR": str(self.state)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.started.append(process)
        return process

    def finish(self, *options):
        process = self.start("--json", *options)
        out, err = process.communicate(timeout=60)
        return process.returncode, out and json.loads(out), err

    def hanging_test(self):
        reader = subprocess.run(["cat", self.state / "hanging"], capture_output=True, timeout=60)
        return psutil.Process(int(reader.stdout))

    def runs(self):
        return (self.state / "runs").read_text().count("\n")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    for process in project.started:
        with process:
            process.terminate()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_goes_on_and_loses_only_the_test_in_flight(project, how):
    first = project.start()
    test = project.hanging_test()
    if how == signal.SIGTERM:
        test.terminate()  # a shutdown signals everything, and may reach the test first
    os.killpg(first.pid, how)
    _, err = first.communicate(timeout=60)
    if how != signal.SIGKILL:
        assert first.returncode == 130
        assert "run the same command" in err
    assert alive(test) == (how == signal.SIGKILL)

    code, result, err = project.finish()
    assert "Resuming after 3 tests" in err
    assert (code, result["culprit"]) == (0, project.git("rev-parse", "HEAD~2"))
    assert (result["tests"], result["before"]["failures"]) == (project.runs() - 1, 0)
    assert not alive(test)
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_a_second_process_is_refused_and_harms_nothing(project):
    first = project.start()
    test = project.hanging_test()
    code, _, err = project.finish()
    assert code == 2
    assert "already running" in err
    assert alive(test)
    assert first.poll() is None


def test_limits_leave_a_search_open_until_its_script_is_edited(project):
    code, result, err = project.finish("--budget=3")
    assert (code, result["verdict"], result["tests"]) == (3, "undecided", 3)
    assert "larger --budget" in err

    code, result, _ = project.finish("--max-time=0.3")
    assert (code, result["tests"]) == (3, 3)
    assert "time limit" in result["reason"]

    project.script.write_text("#!/bin/sh\nexit 0\n")
    assert project.finish("--budget=1")[1]["tests"] == 1


def test_a_verdict_lost_to_a_closed_pipe_is_printed_again_and_only_then_finished(project):
    (project.state / "runs").write_text("\n" * 4)
    first = project.start("--jobs=2")
    first.stdout.close()
    assert "Error" not in first.stderr.read()
    assert first.wait() == 141

    code, _, err = project.finish()
    assert code == 0
    assert "Resuming" in err
    assert "Resuming" not in project.finish("--budget=1")[2]


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *NOISECT[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bisect" in done.stdout
    assert loaded & {"click", "numpy", "scipy", "rich"} == {"click"}
