import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from noisect.errors import InputError
from noisect.probes.git.checkouts import Worktrees
from noisect.probes.git.head import DISCARDED
from noisect.probes.git.history import load_range
from noisect.probes.git.in_place import InPlace
from noisect.probes.git.repository import Repository
from tests.repos import Repo

SHOW = "import value; print(value.N)"
BOTH = pytest.mark.parametrize("kind", [Worktrees, InPlace])


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    repo = Repo(tmp_path / "my café")
    repo.commits = [
        repo.commit(
            f"Set {n}",
            {
                ".gitignore": "out\n.venv\n__pycache__/\n",
                "n": str(n),
                "value.py": f"N = {n}",
                "src/pkg/__init__.py": f"N = {n}",
            },
        )
        for n in range(3)
    ]
    return repo


def checkouts(repo, command, kind=Worktrees, cwd=".", **options):
    return kind(Repository.discover(repo.path / cwd), command, repo.path / ".git/state", **options)


def run(places, commit):
    with places.at(commit) as place:
        done = subprocess.run(place.argv, cwd=place.cwd, env=place.env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def outputs(repo, command, order=(0, 1, 0), **options):
    with checkouts(repo, command, **options) as places:
        return "".join(run(places, repo.commits[n]) for n in order)


def test_users_work_is_neither_touched_nor_tested(repo, monkeypatch):
    hook = f"#!/bin/sh\ntouch '{repo.path}/fired'"
    repo.write({"n": "mine", ".git/hooks/post-checkout": hook})
    before = repo.git("status", "--porcelain", "--branch")
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.path))
    assert outputs(repo, ["sh", "-c", "cat n; git show HEAD:n"]) == "001100"
    assert (repo.git("status", "--porcelain", "--branch"), repo.worktrees) == (before, 0)


@pytest.mark.parametrize(
    "command",
    [
        ["./repro.sh"],
        ["sh", "repro.sh"],
        ["sh", "-c", "true && ./repro.sh"],
        ["ROOT/repro.sh"],
        ["./absolute.sh"],
        ["./outer.sh"],
        ["sh", "my repro/run.sh"],
        ["sh", "../outside.sh"],
        ["cat", "ROOT/n"],
        [sys.executable, "repro.py"],
    ],
)
def test_untracked_scripts_see_the_worktree(repo, command):
    repo.write(
        {
            "repro.sh": '#!/bin/sh\ncd "$(dirname "$0")"; cat n',
            "absolute.sh": f'#!/bin/sh\ncd "{repo.path}"; cat n',
            "outer.sh": '#!/bin/sh\n"$(dirname "$0")/repro.sh"',
            "my repro/run.sh": "cat n",
            "../outside.sh": "cat n",
            "repro.py": "import helper",
            "helper.py": SHOW,
        }
    )
    assert outputs(repo, [word.replace("ROOT", str(repo.path)) for word in command]) == "010"


def test_outside_script_that_returns_to_the_checkout_is_refused(repo):
    repo.write({"../outside.sh": f"cd '{repo.path}' && cat n"})
    with pytest.raises(InputError, match="Remove that `cd`"):
        outputs(repo, ["sh", "../outside.sh"])


def test_users_compiled_program_is_not_carried(repo):
    shutil.copy(shutil.which("true"), repo.path / "out")
    assert outputs(repo, ["sh", "-c", "test -e ./out || cat n"]) == "010"


def test_untracked_pytest_file_without_the_checkouts_conftest(repo):
    repo.commit("Add a conftest", {"conftest.py": "raise SystemExit(9)"})
    repo.write({"test_new.py": "import value\ndef test_it(): assert value.N == 0"})
    command = [sys.executable, "-m", "pytest", "-q", "test_new.py::test_it"]
    assert "1 passed" in outputs(repo, command, order=[0])


def test_notes_name_what_is_carried_and_what_is_not(repo):
    repo.write({"n": "mine", "value.py": "", "repro.sh": "cat n", "unrelated": ""})
    with checkouts(repo, ["sh", "repro.sh"]) as places:
        carried, edited = places.notes
    assert "untracked repro.sh." in carried
    assert "edits to n are not tested" in edited


def test_subdirectory(repo):
    assert outputs(repo, ["cat", "../n"], cwd="src") == "010"


FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "pkg":
            return importlib.util.spec_from_file_location(name, {origin!r})
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("style", ["flat", "src", "finder"])
def test_editable_install_in_the_checkouts_own_venv(repo, style):
    venv.create(repo.path / ".venv", symlinks=True)
    site = next(repo.path.glob(".venv/lib/*/site-packages"))
    (site / "finder.py").write_text(FINDER.format(origin=f"{repo.path}/src/pkg/__init__.py"))
    line = {"flat": f"{repo.path}", "src": f"{repo.path}/src", "finder": "import finder"}[style]
    (site / "project.pth").write_text(line)
    show = SHOW if style == "flat" else "import pkg; print(pkg.N)"
    assert outputs(repo, [".venv/bin/python", "-P", "-c", show]) == "010"
    assert (site / "project.pth").exists()


def test_users_sitecustomize_still_runs(repo, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('x', end='')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert outputs(repo, [sys.executable, "-c", SHOW], order=[1]) == "x1"


@BOTH
def test_no_stale_bytecode(repo, kind):
    assert outputs(repo, [sys.executable, "-c", SHOW], [0, 1, 2] * 2, kind=kind) == "012012"


@BOTH
def test_no_stale_product_for_a_make_that_counts_whole_seconds(repo, kind):
    make = (
        "import os, shutil\n"
        "when = lambda name: os.path.exists(name) and int(os.stat(name).st_mtime)\n"
        "if when('n') > when('out'): shutil.copy('n', 'out')\n"
        "print(open('out').read())"
    )
    assert outputs(repo, [sys.executable, "-Sc", make], [0, 1, 2] * 2, kind=kind) == "012012"


def test_each_test_starts_clean_but_keeps_ignored_builds(repo):
    script = "cat n left 2>/dev/null; wc -l <out; echo >>out; echo x >>n; echo y >left"
    command = ["sh", "-c", f"touch out; {script}"]
    assert outputs(repo, command, [0, 0, 1]).replace(" ", "") == "000112"


def test_no_git_call_to_stay_at_a_commit(repo, monkeypatch):
    with checkouts(repo, [shutil.which("cat"), "n"], slots=2) as places:
        assert [run(places, commit) for commit in repo.commits[:2]] == ["0", "1"]
        with monkeypatch.context() as patch:
            patch.setenv("PATH", os.devnull)
            assert [run(places, commit) for commit in repo.commits[1::-1]] == ["1", "0"]


def test_threads_share_a_bounded_pool(repo):
    with checkouts(repo, ["cat", "n"], slots=2) as places, ThreadPoolExecutor(4) as threads:
        assert "".join(threads.map(lambda c: run(places, c), repo.commits * 4)) == "012" * 4
        assert repo.worktrees == 2
    assert repo.worktrees == 0


def test_deleted_worktree_is_made_again(repo):
    assert outputs(repo, ["sh", "-c", 'cat n; rm -rf "$NOISECT_WORKTREE"'], [0, 0, 1]) == "001"
    assert repo.worktrees == 0


@pytest.fixture
def outer(repo, tmp_path):
    """A project whose submodule is pinned to each of the repository's commits in turn."""
    outer = Repo(tmp_path / "outer")
    outer.commit("Before", {"n": "-"})
    outer.git("submodule", "add", "--name", "named", str(repo.path), "lib")
    outer.commits = []
    for commit in repo.commits:
        outer.git("-C", "lib", "checkout", "-q", commit)
        outer.commits.append(outer.commit("Pin"))
    outer.commits.append("main~3")
    return outer


@BOTH
def test_submodules_need_no_remote(repo, outer, kind):
    shutil.rmtree(repo.path)
    assert outputs(outer, ["cat", "lib/n"], kind=kind) == "010"
    assert outer.git("status", "--porcelain") == ""
    assert (outer.path / "lib/n").read_text() == "2"


def test_submodule_that_comes_and_goes(outer):
    assert outputs(outer, ["sh", "-c", "cat lib/n || cat n"], [0, 3, 1]) == "0-1"


def test_submodule_that_the_user_never_cloned(outer, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    clone = outer.clone(tmp_path / "clone")
    clone.commits = outer.commits
    before = clone.git("config", "--local", "--list")
    assert outputs(clone, ["cat", "lib/n"]) == "010"
    assert clone.git("config", "--local", "--list") == before


def test_in_place_refuses_a_dirty_tree(repo):
    repo.write({"n": "mine"})
    with pytest.raises(InputError, match=r"uncommitted changes \(first: n\)"):
        outputs(repo, ["true"], kind=InPlace)
    assert (repo.path / "n").read_text() == "mine"


def test_in_place_restores_the_branch_and_keeps_a_copy_of_edits(repo):
    assert outputs(repo, ["sh", "-c", "cat n; echo edit >n"], [0, 0, 1], kind=InPlace) == "001"
    assert repo.git("status", "--porcelain", "--branch") == "## main"
    assert repo.git("show", f"{DISCARDED}:n") == "edit"


def test_in_place_never_overwrites_an_untracked_file(repo):
    repo.commit("Drop n", {"n": None})
    repo.write({"n": "mine"})
    with pytest.raises(InputError, match="would be overwritten"):
        outputs(repo, ["true"], kind=InPlace)
    assert ((repo.path / "n").read_text(), repo.git("branch", "--show-current")) == ("mine", "main")


def test_head_is_not_trusted_while_another_search_holds_it(repo):
    with checkouts(repo, ["true"], InPlace) as places:
        run(places, repo.commits[1])
        with pytest.raises(InputError, match="already running"):
            load_range(Repository.discover(repo.path), [repo.commits[0]], "HEAD")


def test_a_live_searchs_worktrees_are_left_alone(repo):
    with checkouts(repo, ["cat", "n"]) as places:
        run(places, repo.commits[0])
        assert outputs(repo, ["cat", "n"]) == "010"
        assert repo.worktrees == 1
