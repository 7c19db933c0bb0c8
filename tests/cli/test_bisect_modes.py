"""`noisect bisect` with builds, measurements, hints and lists."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.repos import Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]


@pytest.fixture
def bisect(tmp_path):
    (tmp_path / "values").write_text("".join(f"{n}\n" for n in range(12)))

    def run(*arguments, cwd=tmp_path):
        env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
        command = [*NOISECT, "bisect", "--seed", "1", *arguments]
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=60)
        assert "Traceback" not in done.stderr
        return done

    return run


def test_build_match_and_hints(bisect, tmp_path):
    repo = Repo(tmp_path / "repo")
    commits = [repo.commit(f"Step {n}", {"n": str(n), f"file{n}": ""}) for n in range(8)]
    test = "case $(cat app) in 1) exit 1;; [5-7]) echo race; exit 1;; esac"
    done = bisect(
        *("--good", commits[0], "--build", "cp n app; ! grep -q 2 n", "--match", "race", "--json"),
        *("--suspect", "file3", "--suspect", "step 6", "--", "sh", "-c", test),
        cwd=repo.path,
    )
    assert json.loads(done.stdout)["culprit"] == commits[5]
    assert done.stderr.count("matches 1 commit.") == 2


@pytest.mark.parametrize("options", [[], ["--strict"], ["--jobs", "2"]])
def test_values(bisect, options):
    done = bisect("--values", "values", *options, "--", "test", "{}", "-lt", "7")
    assert done.stdout.startswith("Found: this value made the test fail more often.\n\n    7\n")


CHECK = """import os, sys
if 1 <= int(sys.argv[1]) <= 8: import helper_that_moved
assert int(sys.argv[1]) < 10, f"order {os.getpid()} was lost"
"""


def test_it_learns_the_symptom_and_keeps_it_over_a_resume(bisect, tmp_path):
    (tmp_path / "check.py").write_text(CHECK)
    search = ["--values", "values", "--", sys.executable, "-S", "check.py", "{}"]
    assert bisect("--budget=8", *search).returncode == 3
    done = bisect(*search)
    assert "Resuming" in done.stderr
    assert done.stdout.startswith("Found: this value made the test fail more often.\n\n    10\n")
    assert re.search("Symptom: +AssertionError: order … was lost\n", done.stdout)
    assert re.search("Not counted: +ModuleNotFoundError", done.stdout)


@pytest.mark.parametrize(("first_bad", "code"), [("a", 2), ("e", 0)])
def test_a_message_that_names_the_version_misleads_nobody(bisect, tmp_path, first_bad, code):
    (tmp_path / "letters").write_text("\n".join("abcdefghijkl"))
    test = f'case $0 in [{first_bad}-z]) echo "$0 is broken"; exit 1;; esac'
    done = bisect("--values", "letters", "--", "sh", "-c", test, "{}")
    assert done.returncode == code
    assert "failed in all" in done.stderr if code else "\n    e\n" in done.stdout


def test_a_changed_environment_stops_it_and_it_goes_on_later(bisect, tmp_path):
    test = 'echo >>runs; [ -e mended -o $(wc -l <runs) -lt 10 ] && [ "$0" -lt 7 ]'
    search = ["--values", "values", "--", "sh", "-c", test, "{}"]
    stopped = bisect("--confidence=0.9999", *search)
    assert (stopped.returncode, "The environment changed" in stopped.stdout) == (3, True)
    (tmp_path / "mended").touch()
    done = bisect(*search)
    assert ("Resuming" in done.stderr, "\n    7\n" in done.stdout) == (True, True)


def test_a_measured_step_in_words(bisect):
    done = bisect(
        *("--values", "values", "--build", "echo {} >installed", "--pattern", r"took (\d+)", "--"),
        *(
            "sh",
            "-c",
            "echo >>runs; digit=$(( $(wc -l <runs) * 7 % 10 ));"
            "echo took $(( $(cat installed) < 7 ? 1000 : 1100 )).$digit of 5",
        ),
    )
    assert done.stdout.startswith("Found: this value made the reading 10.0% higher.\n\n    7\n")
    assert "Change:     +10.0% (" in done.stdout


def test_all_names_each_step(bisect):
    test = "echo $(( 1000 + 200 * ({} >= 3) + 300 * ({} >= 9) )).$(( $$ % 10 ))"
    done = bisect("--values", "values", "--metric", "--all", "--", "sh", "-c", test)
    assert done.stdout.count("Found:") == 2
    assert "\n    3\n" in done.stdout
    assert "\n    9\n" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--time", "with --good"),
        ("--values values", "Put {}"),
        ("--values values --bad x", "Leave out --bad"),
        ("--good x --min-effect 2%", "a factor above 1"),
        ("--good x --time --min-effect 2", "Write 2%"),
        ("--good x --time --match a", "Leave out --time or --match"),
        ("--good x --match (", "not a regular expression"),
        ("--good x --jobs 3 --keep 2", "--keep 3 or more"),
    ],
)
def test_misuse_is_explained(bisect, arguments, message):
    done = bisect(*arguments.split(), "--", "true")
    assert done.returncode == 2
    assert message in done.stderr
