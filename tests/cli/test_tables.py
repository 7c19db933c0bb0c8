"""`noisect odd --table` and `noisect bisect --history`."""

import json
import os
import subprocess
import sys

import pytest

from tests.repos import Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]


@pytest.fixture
def noisect(tmp_path):
    def run(*arguments, cwd=tmp_path):
        env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
        done = subprocess.run(
            [*NOISECT, *arguments], cwd=cwd, env=env, capture_output=True, text=True, timeout=60
        )
        assert "Traceback" not in done.stderr
        return done

    return run


def test_odd_from_a_table(noisect, tmp_path):
    rows = [f"00{h};{30 if h == 7 else 20},{n}\n" for n in range(10) for h in range(5, 9)]
    (tmp_path / "t.csv").write_text("".join(["Host;ms\n", *rows, "new;20\nnew;\n"]))
    table = ["odd", "--table", "t.csv", "--arm", "host", "--value", "ms"]
    done = noisect(*table)
    assert done.returncode == 0
    assert "007: 48.9% higher" in done.stdout
    assert "new: about 7 more" in done.stdout
    assert "1 row with no result" in done.stdout
    assert "Leave out --time" in noisect(*table, "--time").stderr


def test_history_is_entered_once_and_costs_no_budget(noisect, tmp_path):
    repo = Repo(tmp_path / "repo")
    commits = [repo.commit(f"Step {n}", {"n": str(n)}) for n in range(8)]
    rows = [f"{commits[n][:8].upper()},{'FAIL' if n > 4 else 'pass'}\n" for n in (0, 2, 7)] * 10
    rows += ["1234e56,fail\n", f"{commits[3]},cancelled\n"]
    (tmp_path / "ci.csv").write_text("".join(["SHA,Status\n", *rows]))

    def bisect(*more):
        start = ["bisect", "--seed", "1", "--json", "--history", "../ci.csv", "--good", commits[0]]
        return noisect(*start, *more, "--", "sh", "-c", "test $(cat n) -lt 5", cwd=repo.path)

    first = bisect("--budget", "1")
    assert json.loads(first.stdout)["tests"] == 1
    assert "Using 30 of 32 rows" in first.stderr
    assert "1 row outside the range, such as '1234e56'" in first.stderr
    assert "1 row with no result" in first.stderr
    result = json.loads(bisect().stdout)
    assert result["culprit"] == commits[5]
    assert result["before"]["tests"] + result["after"]["tests"] == 30 + result["tests"]

    (tmp_path / "ci.csv").write_text("rev,passed\n" + "".join(f"{c},true\n" for c in commits) * 999)
    assert json.loads(bisect().stdout)["culprit"] == commits[5]

    (tmp_path / "ci.csv").write_text(f"commit,result\n{commits[1][:4]},pass\n")
    assert "row 2, column 'commit'" in bisect().stderr


def test_past_measurements_steer_and_do_not_decide(noisect, tmp_path):
    (tmp_path / "values").write_text("".join(f"{n}\n" for n in range(8)))

    def search(*history):
        done = noisect(
            *("bisect", "--values", "values", *history, "--metric", "--json"),
            *("--seed", "1", "--budget", "40", "--", "sh", "-c"),
            "if test {} -lt 5; then echo 100; else echo 150; fi",
        )
        return json.loads(done.stdout)

    def step_at(first):
        rows = [f"{n},{100 if n < first else 150}\n" for n in range(8)] * 3
        (tmp_path / "t.csv").write_text("".join(["version,value\n", *rows]))
        return search("--history", "t.csv")

    helped = step_at(5)
    assert helped["culprit"] == "5"
    assert 0 < helped["tests"] < search()["tests"]
    misled = step_at(2)
    assert misled["culprit"] == "5"


def test_a_list_of_runs_from_github_works_as_it_comes(noisect, tmp_path):
    endings = ["success", "failure", "timed_out", "cancelled", "skipped", "neutral", "stale"]
    endings += ["startup_failure", "action_required", ""]
    runs = [
        {"conclusion": ending, "headSha": "6", "status": "completed", "workflowName": workflow}
        for ending in endings
        for workflow in ("Unit tests", "Lint")
    ]
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    (tmp_path / "values").write_text("\n".join("123456"))
    search = ["bisect", "--values", "values", "--history", "runs.json"]
    test = ["--", "test", "{}", "-lt", "4"]
    assert "--where 'workflowName=Unit tests'" in noisect(*search, *test).stderr
    done = noisect(*search, "--where", "workflowName=Unit tests", *test)
    assert "Using 3 of 10 rows" in done.stderr
    assert "\n    4\n" in done.stdout


def test_a_column_of_rates_for_each_arm(noisect, tmp_path):
    rows = [f"2026-03-01 10:{n}:00,1.{n} GB/s,4{n} MB/s,1.{n} GB/s\n" for n in range(10, 20)]
    (tmp_path / "t.csv").write_text("".join(["Time,a,b,c\n", *rows]))
    assert "\n    b: 63.8% lower" in noisect("odd", "--table", "t.csv").stdout
    cleared = noisect("odd", "--table", "t.csv", "--worse", "higher")
    assert cleared.returncode == 1
    assert "other direction:\n\n    b: 64% lower" in cleared.stdout
