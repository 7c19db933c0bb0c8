"""--repeat through each command."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect
from noisect.running.loop import Trial
from noisect.workflows.advice import RepeatAdvice, repeating

BISECT = ["bisect", "--values", "versions", "--seed", "1"]
# It counts as `go test` does: one trial in 20 fails, and from version 4 on, one in 4.
GO = '! yes -- "--- FAIL: TestIt (0s)" | head -n $(({n} / (20 - 16 * ($1 > 3)))) | grep FAIL'
# A loop that gives only its exit code, and fails in its 50th trial.
LOOP = "[ {n} -lt 50 ] || "


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    Path("versions").write_text("\n".join("123456"))


def run(*arguments):
    *options, script = arguments
    return CliRunner().invoke(noisect, [*options, "--", "sh", "-c", script, "sh", "{}"])


def test_counts_keep_an_old_flake_from_saturating_also_on_resuming():
    assert run(*BISECT, "--repeat", "200", "--budget", "4", GO).exit_code == 3
    done = run(*BISECT, "--repeat", "200", "--json", "-j2", "--report", "page.md", GO)
    result = json.loads(done.stdout)
    assert "Resuming" in done.stderr
    assert result["culprit"] == "4"
    assert [side["rate"] for side in result["per_trial"].values()] == [0.05, 0.25]
    assert "(25%)" in Path("page.md").read_text()


def test_a_command_that_fails_whenever_it_repeats_runs_one_trial():
    done = run(*BISECT, "--repeat", "auto", "[ {n} = 1 -a $1 -lt 4 ]")
    assert "not seen to pass twice" in done.stderr
    assert "\n    4\n" in done.stdout


def test_odd_and_which_take_a_count():
    odd = run("odd", "--arms", "versions", "--repeat", "99", "--json", f"{LOOP}[ $1 != 4 ]")
    assert json.loads(odd.stdout)["culprit"] == "4"
    script = f'{LOOP}! echo "$@" | grep -q 4'
    which = run("which", "--items", "versions", "--repeat", "99", "--json", script)
    assert json.loads(which.stdout)["culprit"] == "4"


def test_a_polluter_that_seldom_fires():
    Path("test_a.py").write_text("import os\ndef test_victim(): assert 'X' not in os.environ")
    pollute = "if random.random() < 0.2: os.environ['X'] = '1'"
    Path("test_b.py").write_text(
        f"import os, random\ndef test_b():\n    {pollute}\ndef test_c(): assert False"
    )
    options = ["--pytest", "test_a.py::test_victim", "--repeat", "40", "--confidence", "0.999"]
    done = CliRunner().invoke(noisect, ["which", *options, "--", sys.executable, "-m", "pytest"])
    assert "\n    test_b.py::test_b\n" in done.stdout
    assert "without 0 of " in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--repeat", "auto"], "Put {n} where"),
        (["--repeat", "0"], "Give auto"),
        (["--repeat", "5", "--time"], "for passes and failures"),
        (["--junit", "a.xml"], "Add --repeat"),
    ],
)
def test_a_mistake_is_explained(options, message):
    done = run(*BISECT, *options, "true")
    assert done.exit_code == 2
    assert message in done.stderr


def test_a_plan_counts_runs_of_many_trials():
    plan = ["plan", "-n", "256", "--after", "1%", "--test-time", "400ms", "--json"]
    repeats = ["--repeat", "auto", "--trial-time", "4ms"]
    plain, paced = (json.loads(CliRunner().invoke(noisect, plan + r).stdout) for r in ([], repeats))
    assert paced["after"] == pytest.approx(1 - 0.99 ** paced["trials"], abs=1e-3)
    assert paced["typical"]["seconds"] < plain["typical"]["seconds"] / 10


@pytest.mark.parametrize(
    ("command", "output", "advised"),
    [
        ("pytest -q", "1 passed in 0.01s", "pytest -q"),
        ("go test -count=1 ./io", "ok  \tp/io\t0.002s", "go test -count={n} ./io"),
        ("go test ./io", "ok  \tp/io\t0.39s", None),
        ("./io", "[==========] 1 test from 1 suite ran. (2 ms total)", "./io --gtest_repeat={n}"),
        ("./io", "fine", None),
    ],
)
def test_the_command_that_is_advised(command, output, advised):
    assert repeating(command.split(), output, 0.4) == (advised and advised.split())


def test_a_long_search_is_advised_once(tmp_path, capsys):
    (log := tmp_path / "log").write_text("1 passed in 0.01s")
    advice = RepeatAdvice(["pytest"])
    for _ in range(200):
        advice.see(Trial(False, 0.4, log))
    assert capsys.readouterr().err.count("--repeat auto") == 1
