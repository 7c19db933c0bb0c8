import io
import os
import shlex
import shutil
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from time import monotonic, sleep

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect import NoisectError
from noisect.probes.process import output
from noisect.probes.process.command import CommandRunner
from tests.trials import trial_of

# Leaves a process with a session of its own and no parent, and prints its id.
DAEMON = shlex.join(
    [
        sys.executable,
        "-Sc",
        "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)",
    ]
)


def runner_in(folder, **settings):
    return CommandRunner(folder, folder / "output", **settings)


def shell(folder, script, **settings):
    return trial_of(
        runner_in(folder, **settings), ["sh", "-c", f"ulimit -c 0; {script}"], cwd=folder
    )


def ends(pid):
    deadline = monotonic() + 10
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
            if monotonic() > deadline:
                return False
            sleep(0.01)
    return True


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        ("exit 0", False),
        ("exit 1", True),
        ("exit 124", True),
        ("exit 125", None),
        ("kill -SEGV $$", True),
        ("kill -ABRT $$", True),
        ("sh -c 'kill -SEGV $$'; exit $?", True),
        ("kill -KILL $$", True),
        ("read line", True),
        ("exec >&- 2>&-; sleep 0.05", False),
    ],
)
def test_exit_codes(tmp_path, script, answer):
    assert shell(tmp_path, script).answer is answer


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("no-such-program", r"(?s)127.*\| .*no-such-program.*not found"),
        ("touch plain; ./plain", "126"),
        ("exit 255", "255"),
        ("kill -TERM $$", "SIGTERM"),
        ("exit 130", "SIGINT"),
    ],
)
def test_exits_that_stop_the_search(tmp_path, script, cause):
    with pytest.raises(NoisectError, match=cause):
        shell(tmp_path, script)


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(NoisectError, match="no-such-program: No such file"):
        trial_of(runner_in(tmp_path), ["no-such-program"])


def test_output_is_kept_as_bytes_and_never_overwritten(tmp_path):
    first = shell(tmp_path, r"printf 'out\377'; printf err >&2")
    second = shell(tmp_path, "printf again")
    assert (first.output.read_bytes(), second.output.read_bytes()) == (b"out\xfferr", b"again")


def test_a_flood_keeps_its_start_and_end(tmp_path):
    kept = shell(tmp_path, "printf start; head -c 30000000 /dev/zero; printf end").output
    assert kept.stat().st_size < 2 * output.KEPT_AT_EACH_END + 100
    assert kept.read_bytes().startswith(b"start")
    assert kept.read_bytes().endswith(b"end")


@given(st.lists(st.binary(max_size=12)))
def test_the_bound_does_not_depend_on_how_output_arrives(chunks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(output, "KEPT_AT_EACH_END", 8)
        bounded = output.BoundedOutput(file := io.BytesIO())
        for chunk in chunks:
            bounded.write(chunk)
        bounded.finish()
    whole = b"".join(chunks)
    gap = b"\n[noisect: %d bytes left out]\n" % (len(whole) - 16)
    assert file.getvalue() == (whole if len(whole) <= 16 else whole[:8] + gap + whole[-8:])


def test_leftovers_end_with_the_test(tmp_path):
    trial = shell(tmp_path, f"env -i sleep 60 & echo $!; {DAEMON}")
    assert trial.answer is False
    assert [ends(pid) for pid in trial.output.read_text().split()] == [True, True]


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs the setsid program")
def test_a_daemon_ends_even_if_the_test_exits_as_it_starts(tmp_path):
    runner = runner_in(tmp_path)
    for delay in range(0, 1000, 5):
        script = f"setsid sleep 60 & echo $!; i=0; while [ $i -lt {delay} ]; do i=$((i+1)); done"
        assert ends(trial_of(runner, ["sh", "-c", script]).output.read_text())


@pytest.mark.parametrize(("skip", "answer"), [(False, True), (True, None)])
def test_a_timeout_ends_the_tree(tmp_path, skip, answer):
    script = "trap '' TERM; sleep 60 & echo $!; wait"
    trial = shell(tmp_path, script, timeout=0.3, skip_timeouts=skip)
    child, _, remark = trial.output.read_text().splitlines()
    assert (trial.answer, remark) == (answer, "[noisect: timed out after 0.3 s]")
    assert ends(child)


def test_a_test_outlives_its_neighbour_and_gives_no_answer_when_stopped(tmp_path):
    runner = runner_in(tmp_path)
    for name in ("first", "second", "go"):
        os.mkfifo(tmp_path / name)
    with ThreadPoolExecutor(2) as executor:
        try:
            quick = executor.submit(
                trial_of, runner, ["sh", "-c", ": >first; cat go"], cwd=tmp_path
            )
            (tmp_path / "first").read_text()
            script = "echo $$ >second; sleep 60"
            slow = executor.submit(trial_of, runner, ["sh", "-c", script], cwd=tmp_path)
            pid = int((tmp_path / "second").read_text())
            (tmp_path / "go").write_text("")
            assert quick.result().answer is False
            assert psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        finally:
            runner.stop()
    assert isinstance(slow.exception(), CancelledError)
    assert ends(pid)
