"""A test that cannot tell commits apart stops early, with the cause."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

from noisect import find_change, find_item
from noisect.probes.git.access import reads_show
from tests.repos import SETTINGS, Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


class Project(Repo):
    def plant(self, files, changes):
        """Six commits after the good one, of which the fourth makes the changes."""
        self.good = self.commit("Start", files)
        commits = [self.commit(f"c{n}", changes if n == 3 else {"notes": str(n)}) for n in range(6)]
        self.culprit = commits[3]

    def noisect(self, *words):
        state = {"XDG_STATE_HOME": f"{self.path}-state", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        env = os.environ | SETTINGS | state | {"OUTSIDE": f"{self.path}-outside"}
        command = [*NOISECT, words[0], "--seed=0", *map(str, words[1:])]
        done = subprocess.run(command, cwd=self.path, env=env, capture_output=True, text=True)
        assert "Traceback (most recent call last):\n  File" not in done.stderr
        return done

    def bisect(self, *words):
        return self.noisect("bisect", "--good", self.good, *words)

    def finds(self, *words):
        done = self.bisect(*words)
        assert self.culprit in done.stdout, done.stderr
        return done

    def stops(self, *words, within=40):
        done = self.bisect(f"--budget={within}", *words)
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stderr


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.mark.parametrize("options", [[], ["--time"], ["--match=race"], ["-j4"], ["--build=true"]])
def test_a_test_that_always_fails_stops_and_leaves_no_answers(project, options):
    project.plant({}, {"bug": ""})
    test = 'test -e "$OUTSIDE" || { echo no data""base; exit 1; }; ! test -e bug'
    assert "| no database" in project.stops(*options, "--", "sh", "-c", test, within=20)
    if not options:
        project.write({"../project-outside": ""})
        assert "Resuming" not in project.finds("--", "sh", "-c", test).stderr


def test_so_does_a_search_among_items(project):
    project.write({"items": "a\nb\nc\nd\n"})
    test = ["sh", "-c", 'echo no data""base; exit 1', "{file}"]
    done = project.noisect("which", "--items=items", "--budget=20", "--", *test)
    assert (done.returncode, "| no database" in done.stderr) == (2, True)


@pytest.mark.parametrize("find", [find_change, find_item])
@pytest.mark.parametrize("size", [2, 1000])
def test_the_library_says_none_with_that_reason(find, size):
    result = find(lambda _: True, range(size), budget=40, seed=0)
    assert (result.verdict, "failed every time" in result.reason) == ("none", True)


def test_a_fix_is_no_broken_set_up(project):
    project.plant({}, {"fix": ""})
    project.finds("--", "test", "-e", "fix")


def test_a_build_that_fails_at_both_ends_stops_at_once(project):
    project.plant({}, {"bug": ""})
    errors = project.stops("--build", 'echo no com""piler; exit 1', "--", "true", within=1)
    assert "| no compiler" in errors


def test_an_outage_of_the_build_loses_no_answers(project):
    project.plant({}, {"bug": ""})
    search = ["--build", 'test ! -e "$OUTSIDE"', "--", "test", "!", "-e", "bug"]
    project.bisect("--budget=3", *search)
    project.write({"../project-outside": ""})
    assert "fails at both ends" in project.stops(*search)
    project.write({"../project-outside": None})
    assert "Resuming after 3" in project.finds(*search).stderr


def test_resuming_tries_failed_builds_again(project):
    project.plant({}, {"bug": ""})
    build = 'test -e "$OUTSIDE" || git log -1 --format=%s | grep -qx -e Start -e c5'
    search = ["--build", build, "--", "test", "!", "-e", "bug"]
    assert "Skipping" in project.bisect("--budget=8", *search).stderr
    project.write({"../project-outside": ""})
    assert "Resuming" in project.finds(*search).stderr


def test_a_symptom_that_never_shows_is_not_reproduced(project):
    project.plant({}, {"bug": ""})
    done = project.bisect("--confidence=0.5", "--", "true")
    assert "has not shown in 30 runs of the bad end. Ruling it out takes" in done.stderr
    assert (done.returncode, done.stdout.startswith("Not reproduced.")) == (1, True)


def test_a_test_that_is_newer_than_the_bug_needs_copy(project):
    project.plant({"lib.py": "OK = True"}, {"lib.py": "OK = False"})
    project.commit("Add a test", {"test_new.py": "import lib\ndef test_it(): assert lib.OK"})
    assert "--copy" in project.stops("--", *PYTEST, "test_new.py")
    project.finds("--copy=test_new.py", "--", *PYTEST, "test_new.py")
    assert "No test ran at the bad end" in project.stops("--", *PYTEST, "test_typo.py", within=1)


@pytest.mark.parametrize("name", ["missing", "..", ".git/config"])
def test_copy_takes_only_files_of_the_checkout(project, name):
    project.plant({}, {"bug": ""})
    assert "--copy" in project.stops("--copy", name, "--", "true")


@pytest.mark.parametrize("helper", ["helper.sh", ".env"])
def test_an_edited_helper_starts_the_search_anew(project, helper):
    project.plant({"check.sh": f"#!/bin/sh\n. ./{helper}"}, {"bug": ""})
    project.write({helper: "true"})
    project.bisect("--budget=3", "--", "./check.sh")
    project.write({"unrelated.sh": ""})
    assert "Resuming" in project.bisect("--budget=5", "--", "./check.sh").stderr
    project.write({helper: "! test -e bug"})
    errors = project.finds("--", "./check.sh").stderr
    assert (f"{helper} has changed" in errors, "Resuming" in errors) == (True, False)


@pytest.mark.parametrize("place", [[], ["--in-place"]])
def test_a_compiled_part_that_is_not_rebuilt_asks_for_a_build(project, tmp_path, place):
    if place and not reads_show(tmp_path):
        pytest.skip("this file system does not note reads")
    project.plant({".gitignore": "app", "app.c": "true"}, {"app.c": "false"})
    shutil.copy(shutil.which("true"), project.path / "app")
    assert "uses app as you last built it" in project.stops(*place, "--", "./app", within=3)
    assert project.git("status", "--porcelain") == ""
    project.finds(*place, "--build", 'cp "$(which "$(cat app.c)")" app', "--", "./app")


def test_a_prebuilt_tool_is_no_stale_product(project):
    project.plant({".gitignore": "tool", "app.c": "fine"}, {"app.c": "broken"})
    shutil.copy(shutil.which("grep"), project.path / "tool")
    project.finds("--", "./tool", "fine", "app.c")


def test_one_stale_package_of_a_workspace_is_noticed(project):
    sources = {".gitignore": "dist", "a/main.js": "true", "b/main.ts": "true"}
    project.plant(sources, {"a/main.js": ":", "b/main.ts": "false"})
    project.write({"b/dist/main.js": "true"})
    errors = project.stops("--", "sh", "-c", "sh a/main.js && sh b/dist/main.js")
    assert "changes to b/main.ts are not tested" in errors
    assert "not tested" not in project.bisect("--budget=9", "--", "sh", "-c", "cat b/*/*").stderr


def test_an_installed_copy_asks_for_a_build(project, tmp_path):
    files = {"src/pkg/__init__.py": "", "tests/check.py": "import pkg"}
    project.plant(files, {"src/pkg/__init__.py": "1/0", "tests/check.py": "import pkg, os"})
    venv.create(tmp_path / "env", symlinks=True)
    project.write({next(tmp_path.glob("env/lib/*/site-packages")) / "pkg/__init__.py": ""})
    test = ["--", tmp_path / "env/bin/python", "-B", "tests/check.py"]
    assert "an installed copy" in project.stops(*test, within=3)


@pytest.mark.parametrize("tests_change", [False, True])
def test_a_tool_from_outside_never_clears_the_commits(project, tests_change):
    check = 'sh "$OUTSIDE"'
    changes = {"tool.sh": "false", **({"test.sh": f"{check}\n"} if tests_change else {})}
    project.plant({"tool.sh": "true", "test.sh": check}, changes)
    project.write({"../project-outside": "true"})
    search = ["--confidence=0.5", "--", "sh", "test.sh"]
    errors = project.stops(*search, within=1000 if tests_change else 40)
    assert "does not run the commit's code" in errors


def test_a_build_whose_product_the_test_ignores_clears_nothing(project):
    project.plant({"tool.sh": "true"}, {"tool.sh": "false"})
    project.write({"../project-outside": "true"})
    search = ["--build", "sh -n tool.sh && cp tool.sh made", "--", "sh", "-c"]
    assert "does not run the commit's code" in project.stops(*search, 'sh "$OUTSIDE"')
    assert project.bisect("--confidence=0.5", *search, "sh -n made").returncode == 1


def test_a_build_folder_beside_the_checkout_is_the_test_folders_own(project):
    project.plant({"tool": "true"}, {"tool": "false"})
    project.write({"../build/tool": "true"})
    project.finds("--build", "mkdir -p ../build; cp tool ../build", "--", "sh", "../build/tool")
    assert (project.path / "../build/tool").read_text() == "true"


def test_commits_that_lack_the_script_are_skipped(project):
    project.plant({}, {"bug": ""})
    project.commit("Add a check", {"check.sh": "! test -e bug"})
    assert "--copy" in project.stops("--", "sh", "check.sh")


def test_code_that_runs_and_did_not_change_is_cleared(project):
    project.plant({"tool.sh": "true", "test.sh": "sh $(echo t??l.sh)"}, {"other.sh": ""})
    assert project.bisect("--confidence=0.5", "--", "sh", "test.sh").returncode == 1


@pytest.mark.parametrize(
    ("build", "test", "alone"),
    [
        ('cp tool "$OUTSIDE"', 'sh "$OUTSIDE"', True),
        ('cp tool made; cp tool "$OUTSIDE"', 'sh made; sh "$OUTSIDE"', True),
        ('cp tool "$OUTSIDE.$USER"', 'sh "$(echo "$OUTSIDE".*)"', True),
        ("cp tool made", "sh made", False),
    ],
)
def test_builds_run_side_by_side_only_if_they_stay_in_their_folder(
    project, tmp_path, build, test, alone
):
    project.plant({"tool": "true"}, {"tool": "false"})
    project.finds("-j3", "--build", f"pwd >>'{tmp_path}/where'; {build}", "--", "sh", "-c", test)
    folders = set((tmp_path / "where").read_text().split())
    assert (len(folders) == 1) == (alone or not reads_show(tmp_path))
