import math

import pytest

from noisect.errors import NoisectError
from noisect.probes.arms import ArmProbe
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.template import Template
from noisect.probes.readers.readings import Reading


@pytest.fixture
def runner(tmp_path):
    return CommandRunner(tmp_path, tmp_path / "out", timeout=0.5)


def answer(runner, reading, script):
    return ArmProbe(runner, Template.shell(script), reading)("arm").answer


@pytest.mark.parametrize(
    ("kind", "script", "expected"),
    [
        ("failure", "true", False),
        ("failure", "exit 1", True),
        ("failure", "exit 255", None),
        ("time", "exit 7", None),
        ("time", "exit 255", None),
        ("time", "exit 124", math.inf),
        ("time", "sleep 9", math.inf),
        ("metric", "echo 1; exit 1", None),
        ("metric", "seq 30000; echo 9 >&2", 30000),
    ],
)
def test_answers(runner, kind, script, expected):
    got = answer(runner, Reading(kind), script)
    assert (got, type(got) is bool) == (expected, type(expected) is bool)


def test_time_is_the_wall_time(runner):
    assert answer(runner, Reading("time"), "sleep 0.05") >= 0.05


def test_a_bad_metric_shows_the_output(runner):
    reading = Reading("metric")
    with pytest.raises(NoisectError, match=r"no number on stdout.\n  \| 12"):
        answer(runner, reading, "echo 12 >&2")


@pytest.mark.parametrize(("jobs", "setups"), [(1, "ababc"), (2, "abc")])
def test_setup_runs_on_moving_and_is_measured(runner, tmp_path, monkeypatch, jobs, setups):
    monkeypatch.chdir(tmp_path)
    setup = Template.shell("printf {} >> log; sleep 0.01; test {} != c")
    probe = ArmProbe(runner, Template(["true"]), Reading(), setup, jobs)
    assert probe.switch_cost == 0
    assert [probe(arm).answer for arm in "aabbabc"] == [False] * 6 + [None]
    assert (tmp_path / "log").read_text() == setups
    assert probe.switch_cost > 0
