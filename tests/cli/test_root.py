"""`noisect root` on shell commands whose crossing is known."""

import json

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect

ECHO = ["--metric", "--", "echo", "{}"]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def root(options, *command):
    return CliRunner().invoke(noisect, ["root", "--seed", "1", *options.split(), *command])


def test_whole_ends_give_the_first_whole_number_past_the_target():
    done = root("--between 100 5000 --target 250.5 --precision 1", *ECHO)
    assert done.exit_code == 0
    assert "the mean reading rises past 250.5 at\n\n    251 (95% interval: " in done.stdout


@pytest.mark.parametrize("ends", ["0 1", "-1 1", "0.0 9.0", "0 9 --real", "0.001 9 --log"])
def test_fractions(ends):
    done = root(f"--between {ends} --target 0.3 --json", *ECHO)
    low, high = json.loads(done.stdout)["interval"]
    assert 0.2 < low <= 0.3 <= high < 0.4


def test_pass_and_fail_with_jobs():
    done = root("--between 1 64 --json --jobs 2 --", "test", "{}", "-ge", "20")
    result = json.loads(done.stdout)
    assert (result["culprit"], result["rising"]) == (20, False)


def test_a_root_outside_says_which_side():
    done = root("--between 1 100 --target 500", *ECHO)
    assert done.exit_code == 1
    assert "a higher HI" in done.stdout


def test_only_skips():
    done = root("--between 1 100 --", "sh", "-c", "echo {}; exit 125")
    assert (done.exit_code, done.stdout[:9]) == (3, "Ambiguous")
    assert "A miss:" in done.stdout


def test_resumes():
    assert root("--between 1 100 --target 30.5 --budget 1", *ECHO).exit_code == 3
    done = root("--between 1 100 --target 30.5", *ECHO)
    assert done.exit_code == 0
    assert "Resuming after 1 test" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("--between 1 9 --target 250 -- echo {}", "add --time or --metric"),
        ("--between 1 9 --metric -- echo {}", "--target"),
        ("--between 1 9 --quantile 90% -- echo {}", "--quantile needs numbers"),
        ("--between 1 5,000 -- echo {}", "not a finite number"),
        ("--between 1 9 --precision fine -- echo {}", "'--precision'"),
        ("--between 1 9 -- echo", "Put {}"),
    ],
)
def test_bad_input(arguments, advice):
    done = root(arguments)
    assert done.exit_code == 2
    assert advice in done.stderr


def test_the_default_limit_on_tests_leaves_the_search_open(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr("noisect.searches.root.search._DEFAULT_TESTS", 10)
    search = ["--between", "0", "1", "--target", "0.3", "--metric", "--", "echo", "{}"]
    first = CliRunner().invoke(noisect, ["root", *search])
    assert "with a larger --budget" in first.stderr
    assert (
        "Resuming after 10" in CliRunner().invoke(noisect, ["root", "--budget=20", *search]).stderr
    )
