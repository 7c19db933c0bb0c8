"""Many trials from one process, with a real pytest; and other runners' counts."""

import os
import sys

import pytest

from noisect.probes.process.command import CommandRunner
from noisect.probes.process.finished import Finished
from noisect.probes.process.repeating import Repeats
from noisect.probes.readers.readings import Reading
from noisect.stats.repeats import Batch, Design

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


@pytest.fixture
def run(tmp_path):
    def run(source, trials=12, enough=99, command=PYTEST, timeout=None):
        (tmp_path / "test_it.py").write_text(source)
        reading = Reading(repeat=0).with_ways()
        reading.ask_for(Repeats(Design(trials, enough)))
        runner = CommandRunner(tmp_path, tmp_path / "out", timeout=timeout)
        env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return reading.trial(
            runner.execute(command, cwd=tmp_path, env=env, capture=reading.capture)
        )

    return run


def test_each_trial_has_a_clean_process_and_folder(run):
    trial = run("""
import os, socket
seen, port = [], socket.create_server(("127.0.0.1", 0))
address = port.getsockname()
port.close()
def test_it(tmp_path):
    assert not seen and not os.listdir(tmp_path)
    assert "noisect" not in os.getenv("PYTEST_ADDOPTS", "")
    seen.append(socket.create_server(address))
""")
    assert (trial.answer, trial.repeated.batch) == (False, Batch(0, 12))


def test_only_generators_with_no_seed_draw_anew(run, tmp_path):
    run("""
import random, numpy as np
random.seed(0)
fresh = [random.Random().random, np.random.default_rng().random, np.random.random]
seeded = [random.random, random.Random(1).random, np.random.default_rng(2**100).random]
def test_it():
    with open("draws", "a") as file: print(*(draw() for draw in fresh + seeded), file=file)
""")
    columns = zip(*map(str.split, (tmp_path / "draws").read_text().splitlines()), strict=True)
    assert [len(set(column)) for column in columns] == [12, 12, 12, 1, 1, 1]


COUNTING = """
import os, time
def test_it():
    with open("trials", "a") as file: file.write(".")
    if os.path.getsize("trials") % 3 == 0: {}
"""


def test_it_stops_once_enough_have_failed_and_shows_how(run):
    trial = run(COUNTING.format("raise KeyError('cache')"), enough=2, command=[*PYTEST, "-x"])
    assert (trial.answer, trial.repeated.batch) == (True, Batch(2, 6))
    assert [way[:2] for way in trial.ways] == [("test_it", "KeyError")]


@pytest.mark.parametrize("fault", ["os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_a_crash_is_one_failure_and_too_few_are_a_pass(run, fault):
    trial = run(COUNTING.format(fault), enough=5)
    assert (trial.answer, trial.repeated.batch) == (False, Batch(4, 12))


def test_the_timeout_is_for_each_trial(run):
    trial = run(COUNTING.format("time.sleep(60)"), trials=5, timeout=1.5)
    assert trial.repeated.batch == Batch(1, 5)


def test_a_first_trial_that_spoils_the_rest_is_no_symptom(run):
    trial = run("import os\ndef test_it(): os.mkdir('made')", enough=1)
    assert (trial.answer, trial.repeated.batch) == (None, Batch(7, 8))


def test_a_process_with_threads_is_not_copied(run):
    start = "threading.Thread(target=threading.Event().wait, daemon=True).start()"
    trial = run(f"import threading\n{start}\ndef test_it(): pass")
    assert (trial.answer, trial.repeated.batch) == (None, Batch(0, 1))
    assert "threads" in trial.remark


def test_a_test_that_skips_has_not_run(run):
    assert run("import pytest\ndef test_it(): pytest.skip()").lapse == "unrun"


def test_a_command_that_cannot_repeat(run):
    assert run("", command=["true"]).lapse == "unrepeated"


GOOGLE = "Repeating all tests (iteration 1) . . .\n[  PASSED  ] 0 tests.\n{}"
JUNIT = "<all><testcase/><testcase><failure/></testcase><testcase><error/></testcase></all>"


@pytest.mark.parametrize(
    ("output", "report", "batch"),
    [
        ("--- FAIL: TestA (0s)\n    --- FAIL: TestA/x (0s)\n" * 2 + "FAIL\n", None, Batch(2, 9)),
        ("--- FAIL: TestA (0s)\npanic: boom\n", None, Batch(None, 9)),
        (GOOGLE.format("[  FAILED  ] A.B\n" * 2) * 2 + GOOGLE.format("") * 7, None, Batch(2, 9)),
        ("2 failed, 7 passed in 0.1s\n", None, Batch(2, 9)),
        ("1 failed, 3 passed in 0.1s\n", None, Batch(None, 9)),
        ("", JUNIT, Batch(2, 9)),
        ("", "<cut", Batch(None, 9)),
    ],
)
def test_counts_of_other_runners(tmp_path, output, report, batch):
    (log := tmp_path / "log").write_text(output)
    trial = Reading().trial(Finished(["test", "{n}"], 1, 1, log, result=report, asked=Design(9, 3)))
    assert (trial.repeated.batch, trial.answer) == (batch, batch.failures is None)
