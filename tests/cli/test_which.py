"""`noisect which` from its arguments to its verdict."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect import find_item
from noisect.cli.main import noisect

BAD = "--it's [b]d"
CHECK = ["sh", "-c", 'for a; do case "$a" in *"[b]d") echo boom; exit 1;; esac; done', "sh", "{}"]
PYTEST = ["--pytest", "test_a.py::test_victim", "--", sys.executable, "-m", "pytest"]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    Path("items").write_text("\n".join([*"abcde", BAD, *"fg"]))
    Path("test_a.py").write_text("import os\ndef test_victim(): assert 'X' not in os.environ")


def which(*arguments):
    return CliRunner().invoke(noisect, ["which", "--seed", "1", *arguments])


def test_found_in_words():
    done = which("--items", "items", "-j", "2", "--", *CHECK)
    assert done.exit_code == 0
    assert f"this item makes the test fail.\n\n    {BAD}\n" in done.stdout
    assert Path(done.stdout.partition("A failure:")[2].strip()).read_text() == "boom\n"


def test_a_pair_in_a_file():
    both = "! { grep -qx a {file} && grep -qx g {file}; }"
    done = which("--items", "items", "--json", "--", "sh", "-c", both)
    assert json.loads(done.stdout)["culprit"] == ["a", "g"]


def test_a_command_that_fails_without_arguments_hides_no_culprit():
    check = [*CHECK[:2], f"[ $# = 0 ] && exit 2; {CHECK[2]}", *CHECK[3:]]
    done = which("--items", "items", "--json", "--", *check)
    assert json.loads(done.stdout)["culprit"] == BAD


def test_no_culprit():
    done = which("--items", "items", "--", "true", "{}")
    assert (done.exit_code, done.stdout[:15]) == (1, "Not reproduced.")


def test_resuming():
    assert which("--items", "items", "--budget", "3", "--", *CHECK).exit_code == 3
    done = which("--items", "items", "--", *CHECK)
    assert "Resuming after 3 tests" in done.stderr
    assert BAD in done.stdout


@pytest.mark.parametrize(
    ("polluter", "culprit"),
    [
        ("def test_b(): os.environ['X'] = '1'", "test_b.py::test_b"),
        ("os.environ['X'] = '1'\ndef test_b(): pass", "test_b.py"),
    ],
)
def test_a_polluter_is_told_from_its_import(polluter, culprit):
    Path("test_b.py").write_text(f"import os\n{polluter}")
    Path("test_c.py").write_text("def test_c(): pass")
    assert json.loads(which("--json", *PYTEST).stdout)["culprit"] == culprit


def test_the_order_of_a_report_picks_the_suspects_and_the_verdict_has_a_command():
    tests = [f"def test_{name}(): os.environ['X'] = '1'" for name in ("early", "late")]
    Path("test_b.py").write_text("\n".join(["import os", "def test_c(): pass", *tests]))
    order = ["test_b.py::test_c", "test_b.py::test_late", PYTEST[1], "test_b.py::test_early"]
    subprocess.run([*PYTEST[3:], *order, "--junitxml", "run.xml"], capture_output=True)
    done = which("--order", "run.xml", *PYTEST)
    assert "Searching 2 tests" in done.stderr
    assert done.stdout.endswith(f"pytest -p no:randomly test_b.py::test_late {PYTEST[1]}\n")
    assert "is not XML" in which("--order", "items", *PYTEST).stderr


def test_a_polluter_is_found_though_the_next_test_cleans_up():
    tests = [f"def test_{n}(): pass" for n in range(6)]
    tests[3:3] = [
        "def test_sets(): os.environ['X'] = '1'",
        "def test_cleans(): del os.environ['X']",
    ]
    Path("test_b.py").write_text("\n".join(["import os", *tests]))
    assert json.loads(which("--json", "-j2", *PYTEST).stdout)["culprit"] == "test_b.py::test_sets"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "true"], "either --items FILE or --pytest"),
        (["--items", "items", "--", "true"], "It has neither"),
        (["--items", "items", "--", "cat", "{}", "{file}"], "It has both"),
        (["--items", "many", "--", "sh", "-c", "true {}"], "Put {file} in place of {}"),
        (PYTEST, "the only test"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    Path("many").write_text("\n".join(map(str, range(10_000))))
    done = which(*arguments)
    assert done.exit_code == 2
    assert message in done.stderr


def test_find_item():
    assert find_item(lambda subset: 17 in subset, range(40), seed=1).culprit == 17


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        ("^\t", "line 2: '\\tport: 80'"),
        ("#1f", 'color: "red #1f"'),
        ("^#", "#include <x>"),
        ("^$", "line 5: ''"),
        (" $", "line 6: 'name: web '"),
        ("\r", "line 7: 'odd\\r'"),
        ("^}", "line 1: '}'"),
    ],
    ids=repr,
)
def test_a_file_gets_each_line_as_it_stands(pattern, shown):
    lines = ["}", "\tport: 80", 'color: "red #1f"', "#include <x>", "", "name: web ", "odd\r", "}"]
    Path("items").write_text("\n".join(lines) + "\n")
    done = which("--items", "items", "--", "sh", "-c", '! grep -q "$0" "$1"', pattern, "{file}")
    assert (done.exit_code, "as on line 2." in done.stderr) == (0, True)
    assert f"\n    {shown}\n" in done.stdout.replace("line 8", "line 1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_files_encoding_and_line_ending_are_no_part_of_its_lines(encoding, ending):
    Path("items").write_text("a\nb\nc\n", encoding, newline=ending)
    done = which("--items", "items", "--json", "--", "sh", "-c", "! grep -qx a {file}")
    assert json.loads(done.stdout)["culprit"] == "a"
