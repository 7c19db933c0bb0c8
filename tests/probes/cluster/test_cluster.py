"""Searches on a real cluster of two worker processes on loopback."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

from noisect import find_change
from noisect.cli.main import noisect
from noisect.errors import NoisectError
from noisect.probes.cluster.runner import SameFolder
from noisect.probes.scripts import script_digests
from noisect.running.executors import adapt
from tests.repos import Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
# Without this, Dask serves its health checks on port 8787 of every interface.
LOOPBACK["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def temp(tmp_path_factory):
    return tmp_path_factory.mktemp("workers")


@pytest.fixture(scope="module")
def cluster(temp):
    with LocalCluster(n_workers=2, env={"TMPDIR": str(temp)}, **LOOPBACK) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def start(cluster, words, *command):
    verb, *options = words.split()
    shared = ["--scheduler", cluster.scheduler_address, "--json", "--seed", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*NOISECT, verb, *shared, *options, *command], **pipes)


def finish(process):
    with process:
        try:
            output, errors = process.communicate(timeout=45)
        finally:
            process.kill()
    assert "Traceback" not in errors, errors
    return json.loads(output or "{}"), errors


def search(*arguments):
    return finish(start(*arguments))


def answers(result):
    with closing(sqlite3.connect(result["journal"])) as journal:
        return [json.loads(answer) for (answer,) in journal.execute("SELECT answer FROM answers")]


def test_bisect_survives_a_killed_worker(cluster, tmp_path, monkeypatch):
    repo = Repo(tmp_path / "my project")
    commits = [repo.commit(str(n), {"n": str(n)}) for n in range(8)]
    repo.git("tag", "-a", "v1", "-m", "v1", commits[0])
    log = tmp_path / "log"
    # The test's parent is the worker. One run kills it, and fails at a commit that is good.
    check = f"""#!/bin/sh
        git describe && git rev-parse --git-common-dir >> {tmp_path}/repositories || exit 200
        if [ $(cat built) -lt 5 ] && [ $(wc -l < {log}) -ge 3 ] && mkdir {tmp_path}/killed; then
            kill -9 $PPID; exit 1
        fi
        echo $(cat built) >> {log}
        test $(cat built) -lt 5
    """
    repo.write({"check": check})
    log.touch()
    monkeypatch.chdir(repo.path)
    result, errors = search(cluster, "bisect --good v1 --build", "cp n built", "--", "./check")
    assert result.get("culprit") == commits[5], errors
    assert (tmp_path / "killed").exists()
    ran = [int(n) >= 5 for n in log.read_text().split()]
    for answer in (True, False):
        assert 0 <= ran.count(answer) - answers(result).count(answer) <= 2
    assert str(repo.path) not in (tmp_path / "repositories").read_text()


@pytest.mark.parametrize("script", ["! echo {} | grep -qw c", "! grep -qx c {file}"])
def test_which(cluster, tmp_path, script):
    (tmp_path / "items").write_text("a\nb\nc\nd\n")
    result, errors = search(cluster, "which --items items -- sh -c", f"test -e items && {script}")
    assert result.get("culprit") == "c", errors


def test_odd(cluster, tmp_path):
    (tmp_path / "arms").write_text("a\nb\nc\nd\n")
    result, errors = search(cluster, "odd --arms arms -- test {} != b")
    assert result.get("culprit") == "b", errors


def test_measurements_stay_on_one_worker_after_a_resume(cluster, tmp_path):
    command = ["--", "sh", "-c", "echo $PPID >> workers; echo {}"]
    words = "root --between 1 64 --target 20.5 --metric --jobs 2"
    assert search(cluster, f"{words} --budget 4", *command)[0]["tests"] == 4
    assert len(set((tmp_path / "workers").read_text().split())) == 1
    (machine,) = tmp_path.glob("state/noisect/root-*/output-1/machine")
    here = machine.read_text()
    machine.write_text("another")
    impatient = "import noisect.probes.cluster.dispatch as d; d._PATIENCE_SECONDS = 0.3; "
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "NOISECT", [*NOISECT[:2], impatient + NOISECT[2]])
        assert "was measured on another" in search(cluster, words, *command)[1]
    machine.write_text(here)
    result, errors = search(cluster, words, *command)
    assert result.get("culprit") == 21, errors


def test_a_lost_scheduler_ends_with_a_message_and_the_search_resumes(cluster, tmp_path):
    script = (
        "echo >> log; until [ $(wc -l < log) -lt 4 -o -e go ]; do sleep .1; done; test {} -ge 9"
    )
    words = "root --between 1 16 -- sh -c"
    serve = (
        "from distributed import LocalCluster\n"
        f"cluster = LocalCluster(n_workers=1, processes=False, protocol='tcp', **{LOOPBACK})\n"
        "print(cluster.scheduler_address, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    (log := tmp_path / "log").touch()
    with subprocess.Popen([sys.executable, "-c", serve], env=env, **pipes) as doomed:
        address = doomed.stdout.readline().strip()
        process = start(SimpleNamespace(scheduler_address=address), words, script)
        while log.stat().st_size < 4 and process.poll() is None:
            time.sleep(0.05)
        doomed.kill()
    (tmp_path / "go").touch()
    errors = finish(process)[1]
    assert "The scheduler was lost" in errors
    assert process.returncode == 2
    result, errors = search(cluster, words, script)
    assert "Resuming after 3 tests" in errors
    assert result["culprit"] == 9


def test_an_interruption_leaves_nothing_on_the_workers(cluster, temp, tmp_path):
    (pids := tmp_path / "pids").touch()
    process = start(cluster, "root --between 1 9 -- sh -c", "echo $$ >> pids; sleep 30; echo {}")
    while not pids.read_text() and process.poll() is None:
        time.sleep(0.05)
    process.terminate()
    assert "Interrupted" in finish(process)[1]
    assert not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split())
    assert not list(temp.glob("noisect-*"))


def test_an_error_on_a_worker_brings_its_log_home(cluster, tmp_path):
    (tmp_path / "values").write_text("a\nb\n")
    errors = search(cluster, "bisect --values values -- sh -c", "echo oops {}; exit 200")[1]
    assert "exited with 200" in errors
    assert (tmp_path / errors.partition("Its output is in ")[2].strip()).read_text()[:4] == "oops"


def test_a_worker_with_another_script_is_refused(tmp_path):
    (script := tmp_path / "check.sh").write_text("true")
    ours = {str(path): digest for path, digest in script_digests([str(script)], tmp_path).items()}
    assert SameFolder(tmp_path, ours)(None) == tmp_path
    script.write_text("false")
    with pytest.raises(NoisectError, match="is missing or differs"):
        SameFolder(tmp_path, ours)(None)


@pytest.mark.parametrize(
    "words",
    [
        "bisect --good v1 --in-place -- true",
        "bisect --values list --build make -- true",
        "which --pytest test_a",
        "odd --arms arms --setup true -- true",
    ],
)
def test_refusals(cluster, words):
    verb, *rest = words.split()
    done = CliRunner().invoke(noisect, [verb, "--scheduler", cluster.scheduler_address, *rest])
    assert "Leave out that or --scheduler" in done.stderr


@pytest.mark.parametrize(
    ("files", "cause"),
    [({".gitmodules": ""}, "submodules"), ({"a/.gitattributes": "* filter=lfs"}, "Git LFS")],
)
def test_content_outside_the_history_is_refused(cluster, tmp_path, monkeypatch, files, cause):
    repo = Repo(tmp_path / "project")
    good = repo.commit("Start")
    repo.commit("End", files)
    monkeypatch.chdir(repo.path)
    words = ["bisect", "--scheduler", cluster.scheduler_address, "--good", good, "true"]
    assert f"These commits have {cause}" in CliRunner().invoke(noisect, words).stderr


@pytest.mark.parametrize("own_executor", [False, True])
def test_every_trial_of_a_library_search_runs(cluster, tmp_path, own_executor):
    def probe(version):
        (tmp_path / os.urandom(8).hex()).touch()
        return version >= 1

    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        executor = client.get_executor() if own_executor else client
        assert adapt(executor)[1] == 2
        result = find_change(probe, range(3), executor=executor, seed=1)
    assert result.culprit == 1
    assert len(list(tmp_path.iterdir())) >= result.tests > 3


def test_a_command_that_runs_no_test_is_known_through_the_cluster(cluster, tmp_path):
    (tmp_path / "items").write_text("a\nb\nc\nd\n")
    for hole in ("{}", "{file}"):
        script = f": {hole}; echo no tests ran in 0.01s; exit 5"
        assert "runs no test" in search(cluster, "which --items items -- sh -c", script)[1]


def test_workers_keep_no_logs(cluster, temp, tmp_path):
    script = f"ls {temp}/noisect-*/output/*.log | wc -l >> counts; test {{}} -ge 9"
    assert search(cluster, "root --between 1 16 --jobs 1 -- sh -c", script)[0]["tests"] > 3
    assert set((tmp_path / "counts").read_text().split()) == {"1"}


def test_the_next_search_ends_a_killed_ones_tests(cluster, tmp_path):
    (pids := tmp_path / "pids").touch()
    script = "echo $$ >> pids; sleep 60; echo {}"
    with start(cluster, "root --between 1 9 --jobs 1 -- sh -c", script) as killed:
        while not pids.read_text() and killed.poll() is None:
            time.sleep(0.05)
        killed.kill()
    assert search(cluster, "root --between 1 9 -- test {} -ge 4")[0]["culprit"] == 4
    assert not psutil.pid_exists(int(pids.read_text()))


def test_tests_get_the_users_settings_and_not_the_nannys(tmp_path):
    serve = (
        "from distributed import LocalCluster\n"
        f"with LocalCluster(n_workers=1, **{LOOPBACK}) as cluster:\n"
        "    print(cluster.scheduler_address, flush=True); input()"
    )
    names = ["PYTHONHASHSEED", "MALLOC_TRIM_THRESHOLD_", "OMP_NUM_THREADS", "MKL_NUM_THREADS"]
    env = {name: value for name, value in os.environ.items() if name not in names}
    env |= {"TMPDIR": str(tmp_path), "PYTHONHASHSEED": "7", "MKL_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", serve], env=env, **pipes) as server:
        file = tmp_path / "scheduler.json"
        file.write_text(json.dumps({"address": server.stdout.readline().strip()}))
        words = "root --between 1 9 --budget 1 -- sh -c"
        search(SimpleNamespace(scheduler_address=file.name), words, "env > seen; : {}")
        server.communicate("\n")
    seen = dict(line.partition("=")[::2] for line in (tmp_path / "seen").read_text().splitlines())
    assert [seen.get(name) for name in names] == ["7", None, None, "1"]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("tls://127.0.0.1:{port}", "does not use TLS"),
        ("127.0.0.1:{dashboard}", "dashboard"),
        ("http://127.0.0.1:{dashboard}/status", "dashboard"),
        ("missing.json", "as a scheduler file"),
    ],
)
def test_a_wrong_address_gets_one_line(cluster, address, cause):
    scheduler = cluster.scheduler
    address = address.format(port=scheduler.port, dashboard=scheduler.http_server.port)
    errors = search(SimpleNamespace(scheduler_address=address), "root --between 1 9 echo {}")[1]
    [line] = errors.splitlines()
    assert cause in line


@pytest.mark.parametrize("package", ["noisect", "distributed"])
def test_another_version_is_named(cluster, tmp_path, monkeypatch, package):
    (folder := tmp_path / f"{package}-9999.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: {package}\nVersion: 9999\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    [line] = search(cluster, "root --between 1 9 echo {}")[1].splitlines()
    assert "you have version 9999" in line
