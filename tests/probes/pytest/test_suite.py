"""The pytest probe, on a small suite run by a real pytest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from noisect.errors import NoisectError
from noisect.probes.process.command import CommandRunner
from noisect.probes.pytest.suite import Suite

# Set NOISECT_PYTESTS to the paths of other pytests, joined by colons, to try those.
PYTESTS = [[path] for path in os.environ.get("NOISECT_PYTESTS", "").split(":") if path]
VICTIM = "test_a.py::test_victim"
POLLUTER = "test_b.py::test_case[a [b]"
FILES = {
    "test_a.py": """
import os, pytest
def test_victim():
    if "CRASH" in os.environ: os._exit(0)
    if "SKIP" in os.environ: pytest.skip("no")
    assert "DIRTY" not in os.environ
@pytest.mark.skip
def test_skipped(): pass
""",
    "test_b.py": """
import os, pytest, uuid
def test_fails(): assert False
def test_crashes(): os._exit(3)
def test_makes_crash(): os.environ["CRASH"] = "1"
def test_makes_skip(): os.environ["SKIP"] = "1"
@pytest.mark.parametrize("word", ["a [b", u"\\u65e5", str(uuid.uuid4())])
def test_case(word):
    if word == "a [b": os.environ["DIRTY"] = "1"
""",
    "test_c.py": "import os\nos.environ['DIRTY'] = '1'\n",
    "conftest.py": """
import pytest
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    yield
    items.sort(key=lambda item: item.name != "test_victim")
""",
    "pytest.ini": "[pytest]\naddopts = -x --lf\n",
}


@pytest.fixture(params=PYTESTS or [[sys.executable, "-m", "pytest"]])
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if not PYTESTS:
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for name, text in FILES.items():
        Path(name).write_text(text)
    return request.param


@pytest.fixture
def runner(tmp_path):
    return CommandRunner(tmp_path / ".state", tmp_path / ".state" / "out")


def test_the_victim_alone_is_judged_and_runs_last(command, runner):
    suite = Suite(runner, command, f"./{VICTIM}")
    *_, unstable = suite.items
    answers = {
        (): False,
        ("test_b.py::test_fails", unstable): False,
        ("test_b.py::test_fails", "test_b.py::test_crashes", POLLUTER): True,
        ("test_b.py::test_makes_crash",): True,
        ("test_b.py::test_makes_skip",): None,
        ("test_c.py",): True,
    }
    assert {subset: suite.run(runner, subset).answer for subset in answers} == answers
    assert suite.crashed == {"test_b.py::test_crashes"}
    assert not list(Path().rglob("lastfailed"))


def test_xdist_is_turned_off(command, runner):
    if PYTESTS and "pytest-xdist" not in subprocess.getoutput(f"{command[0]} -VV"):
        pytest.skip("this pytest has no xdist")
    plugin = [] if PYTESTS else ["-p", "xdist.plugin"]
    suite = Suite(runner, [*command, *plugin, "-n", "2"], VICTIM)
    assert suite.run(runner, [POLLUTER]).answer is True


def test_an_id_may_be_typed_in_its_own_script(command, runner):
    assert Suite(runner, command, "test_b.py::test_case[日]").victim.endswith(r"[\u65e5]")


def test_a_skipped_victim_is_an_error(command, runner):
    with pytest.raises(NoisectError, match="skipped or xfailed"):
        Suite(runner, command, "test_a.py::test_skipped").run(runner, [])


def test_mistakes_are_explained(command, runner):
    with pytest.raises(NoisectError, match=f"Did you mean {VICTIM}"):
        Suite(runner, command, "test_a.py::test_vitcim")
    with pytest.raises(NoisectError, match="did not list its tests"):
        Suite(runner, ["true"], VICTIM)
