"""`noisect odd` on arms that are files, each of which holds its reading."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect

ODD = "it's [b]d"
METRIC = ["--metric", "--", "cat", "{}"]


@pytest.fixture(autouse=True)
def _fleet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    readings = {"a": 100, "b": 101, "c": 99, ODD: 150}
    Path("arms").write_text("\n".join(readings))
    for name, reading in readings.items():
        Path(name).write_text(str(reading))


def odd(*arguments):
    return CliRunner().invoke(noisect, ["odd", "--arms", "arms", "--seed", "1", *arguments])


def test_found_in_words():
    done = odd("--jobs", "2", *METRIC)
    assert done.exit_code == 0
    assert f"    {ODD}: " in done.stdout
    assert "% higher than the typical arm (95% interval: " in done.stdout
    assert Path(done.stdout.partition("Its output:")[2].strip()).read_text() == "150"


def test_none_when_lower_is_worse():
    done = odd("--worse", "lower", *METRIC)
    assert (done.exit_code, done.stdout[:11]) == (1, "No odd one.")


def test_pass_and_fail():
    done = odd("--", "grep", "-qv", "150", "{}")
    assert done.exit_code == 0
    assert "points more failures" in done.stdout.partition(ODD)[2]


def test_an_unreachable_arm_is_reported():
    Path(ODD).unlink()
    done = odd("--metric", "--", "sh", "-c", "cat {} || exit 255")
    assert done.exit_code == 3
    assert f"Unreachable: {ODD}" in done.stdout


def test_timeouts_resume_and_give_valid_json():
    probe = ["--json", "--metric", "--", "sh", "-c", "grep -v 150 {} || exit 124"]
    assert odd("--budget", "10", *probe).exit_code == 3
    done = odd(*probe)
    assert "Resuming after 10 tests" in done.stderr
    result = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (result["culprit"], result["effect"]) == (ODD, None)


def test_a_family_says_what_it_assumes():
    done = odd("--family", "poisson", "--gamma", "0.5", *METRIC)
    assert done.exit_code == 0
    assert f"    {ODD}\n\nThis assumes independent Poisson readings" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "true"], "Put {} where"),
        (["--time", *METRIC], "--time or --metric"),
        (["--tolerance", "5", *METRIC], "Write 5% or 500%"),
        (["--min-effect", "5%", *METRIC], "must be below --min-effect"),
        (["--gamma", "0.5", *METRIC], "needs --family"),
        (["--family", "poisson", "--all", *METRIC], "has no --all"),
        (["--family", "poisson", "--", "cat", "{}"], "needs numbers"),
        (["--metric", "--", "./no-such-probe", "{}"], "Check that the command exists"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    done = odd(*arguments)
    assert done.exit_code == 2
    assert message in done.stderr
