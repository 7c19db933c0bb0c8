import json

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect


def plan(words):
    return CliRunner().invoke(noisect, ["plan", *words.split()])


def test_one_job_takes_its_tests_in_turn():
    said = json.loads(plan("-n 1024 --after 30% --test-time 1m --json").stdout)
    assert said["floor"] < said["typical"]["tests"] < said["p90"]["tests"] < said["none"]["tests"]
    assert said["typical"]["seconds"] == pytest.approx(60 * said["typical"]["tests"])


def test_builds_cost_time_and_jobs_save_it():
    def seconds(more):
        done = plan(f"-n 1024 --after 10% --test-time 10s --json {more}")
        return json.loads(done.stdout)["typical"]["seconds"]

    assert seconds("-j 8") < seconds("") < seconds("--build-time 5m")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("which -n 1000000 --after 1", "1,000,000 items"),
        ("odd -n 64 --effect 30% --noise 10%", "D* is"),
        ("-n 50 --before 10% --after 12%", "may end as"),
        ("-n 50 --effect 30% --noise 5%", "reading 30% higher with the culprit"),
        ("root --after 1 --precision 5%", "A root to 5% of the range"),
    ],
)
def test_words(words, expected):
    assert expected in plan(words).stdout


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("-n 50", "--after"),
        ("-n 50 --after 30", "30%"),
        ("-n 50 --after 130%", "--after"),
        ("-n 50 --before 0.3 --after 0.3", "--before"),
        ("-n 1 --after 0.3", "candidates"),
        ("-n 50 --after 0.3 --confidence nan", "--confidence"),
        ("-n 50 --after 0.3 --build-time 1m", "--test-time"),
        ("which -n 50 --effect 30% --noise 5%", "--after"),
        ("--after 0.3", "--candidates"),
        ("-n 50 --after 0.3 --precision 1%", "plan root"),
        ("root -n 50 --after 0.3", "--precision"),
        ("root --after 0.3 --precision 0", "--precision"),
        ("root --after 0.3 --test-time 1s --build-time 1m", "no build"),
        ("odd -n 50 --effect 30%", "--noise"),
        ("odd -n 50 --effect 12% --noise 5%", "20%"),
    ],
)
def test_bad_input_is_named(words, named):
    done = plan(words)
    assert done.exit_code == 2
    assert named in done.stderr.partition("Error:")[2]


def test_the_shell_completes_a_subcommands_options():
    typed = {"COMP_WORDS": "noisect plan --af", "COMP_CWORD": "2"}
    done = CliRunner().invoke(noisect, env={"_NOISECT_COMPLETE": "bash_complete", **typed})
    assert done.stdout.split() == ["plain,--after"]
