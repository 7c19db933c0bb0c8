"""Printed numbers through each command: their unit, which way is worse, and what was read."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect

BISECT = ["bisect", "--values", "versions", "--seed", "1"]
ODD = ["odd", "--arms", "versions", "--seed", "1"]
ROOT = ["root", "--between", "1", "100", "--seed", "1"]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    Path("versions").write_text("\n".join("123456"))


def run(*arguments):
    *options, script = arguments
    return CliRunner().invoke(noisect, [*options, "--", "sh", "-c", script, "sh", "{}"])


def from_four(before, after):
    return f"if [ $1 -lt 4 ]; then {before}; else {after}; fi"


def only_four(others, four):
    return f"if [ $1 != 4 ]; then {others}; else {four}; fi"


def test_units_are_converted_and_the_reading_is_shown():
    done = run(*BISECT, "--metric", "--json", from_four("echo took 900 ms", "echo took 1.8 s"))
    result = json.loads(done.stdout)
    assert (result["culprit"], result["direction"]) == ("4", "worse")
    assert result["step"]["effect"] == pytest.approx(1, rel=0.01)
    assert result["step"]["before"] == pytest.approx({"ms": 900, "s": 0.9}[result["unit"]], 0.01)
    assert f"from `{result['first_read']}`" in done.stderr


def test_a_resumed_search_and_its_report_keep_the_first_unit():
    script = "n=$((4 + 4 * ($1 > 3))); if [ -e later ]; then echo 0.$n s; else echo ${n}00 ms; fi"
    assert run(*BISECT, "--metric", "--budget", "3", script).exit_code == 3
    Path("later").touch()
    done = run(*BISECT, "--metric", "--report", "page.md", script)
    assert "Before:     400 ms" in done.stdout
    assert "400 ms" in Path("page.md").read_text()


def test_readings_of_another_kind_stop_the_search():
    done = run(*BISECT, "--metric", from_four("echo 900 ms", "echo 2 MB"))
    assert done.exit_code == 2
    assert "and an earlier one read" in done.stderr


@pytest.mark.parametrize(
    ("options", "unit", "direction"),
    [
        ([], "req/s", "worse"),
        (["--worse", "higher"], "req/s", "better"),
        ([], "errors/s", "better"),
        (["--worse", "lower"], "points", "worse"),
    ],
)
def test_a_fall_in_a_rate_is_worse(options, unit, direction):
    script = from_four(f"echo 900 {unit}", f"echo 450 {unit}")
    done = run(*BISECT, "--metric", "--json", *options, script)
    assert json.loads(done.stdout)["direction"] == direction


@pytest.mark.parametrize("seed", "1234")  # Either end may be read first.
def test_a_timeout_is_the_lowest_rate(seed):
    done = run(*BISECT, "--seed", seed, "--metric", from_four("echo 900 req/s", "exit 124"))
    assert "made the test time out more often.\n\n    4\n" in done.stdout
    assert "After:      timeout" in done.stdout


def test_root_takes_a_timeout_for_the_lowest_rate():
    script = "[ $1 -lt 80 ] || exit 124; echo $((1000 - 10 * $1)) req/s"
    result = json.loads(run(*ROOT, "--metric", "--target", "505/s", "--json", script).stdout)
    assert result["culprit"] in (49, 50)


def test_odd_takes_the_direction_from_the_unit_also_on_resuming():
    script = only_four("echo 1.2 GB/s", "echo 300 MB/s")
    assert run(*ODD, "--metric", "--budget", "12", script).exit_code == 3
    assert "4: 75% lower" in run(*ODD, "--metric", script).stdout
    assert CliRunner().invoke(noisect, ["report", "-o", "page.md"]).exit_code == 0


def test_odd_mentions_an_arm_that_is_far_off_the_other_way():
    done = run(*ODD, "--metric", only_four("echo 100", "echo 50"))
    assert done.exit_code == 1
    assert "    4: 50% lower than the typical arm\n" in done.stdout
    assert "Far off" not in run(*ODD, "--metric", only_four("echo 100", "echo 95")).stdout


def test_a_target_with_a_unit():
    script = "if [ $1 -lt 50 ]; then echo $((20 * $1)) ms; else echo $(($1 / 50)) s; fi"
    result = json.loads(run(*ROOT, "--metric", "--target", "0.51s", "--json", script).stdout)
    assert result["culprit"] in (25, 26)
    assert "give --target a unit" in run(*ROOT, "--metric", "--target", "510", script).stderr
    assert "cannot be compared" in run(*ROOT, "--metric", "--target", "5MB", script).stderr


@pytest.mark.parametrize("command", [BISECT, ODD, [*ROOT, "--target", "50"]])
def test_a_number_that_never_varied_is_no_ground_for_none(command):
    done = run(*command, "--metric", "echo mean $1.5; echo 10 runs")
    assert done.exit_code == 2
    assert "Every run read 10, from `10 runs`" in done.stderr
    assert "\n    mean " in done.stderr
    assert run(*command, "--metric", "echo host web-$1; echo 10 runs").exit_code == 1


def test_a_result_file_is_read_only_if_the_run_wrote_it():
    write = """echo '{"results": [{"command": "a", "mean": %s}]}' > out.json; echo 7"""
    done = run(*BISECT, "--result-file", "out.json", from_four(write % 1, write % 2))
    assert "reading 100.0% higher.\n\n    4\n" in done.stdout
    assert "did not write out.json" in run(*BISECT, "--result-file", "out.json", "echo 7").stderr
    assert Path("out.json").exists()
    assert "overwrite" in run(*ODD, "--result-file", "out.json", "-j2", write % 1).stderr


def test_a_secret_beside_the_number_is_masked(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2hunter")
    done = run(*BISECT, "--metric", from_four("echo $API_TOKEN 1", "echo $API_TOKEN 2"))
    assert "from `*** " in done.stdout
    assert "hunter2" not in done.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pick", "a", "--pattern", "b"], "one reading"),
        (["--time", "--result-file", "a"], "one reading"),
        (["--time", "--worse", "lower"], "Add --metric"),
        (["--result-file", "{}.json"], "takes no {}"),
        (["--where", "a=b"], "need --history"),
    ],
)
def test_options_that_do_not_go_together(options, message):
    assert message in run(*BISECT, *options, "true").stderr
