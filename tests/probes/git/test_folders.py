import os
import shutil
import subprocess
import sys
import threading
import venv
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from noisect.errors import InputError
from noisect.probes.git.access import reads_show
from noisect.probes.git.checkout.in_place import InPlace
from noisect.probes.git.folders.pool import Folders
from noisect.probes.git.repository import Repository
from noisect.probes.places import Redo
from tests.repos import Repo

SHOW = "import value; print(value.N)"
BOTH = pytest.mark.parametrize("kind", [Folders, InPlace])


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


def checkouts(repo, command, kind=Folders, cwd=".", **options):
    found = Repository.discover(repo.path / cwd)
    if kind is InPlace:
        return InPlace(found, command)
    return Folders(found, command, repo.path / ".git/noisect/search", **options)


def run(places, commit):
    while True:
        with suppress(Redo):
            with places.at(commit) as place:
                done = subprocess.run(place.argv, cwd=place.cwd, env=place.env, capture_output=True)
            assert done.returncode == 0, done.stderr.decode()
            return done.stdout.decode(errors="replace").strip()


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
    assert repo.git("status", "--porcelain", "--branch") == before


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
def test_untracked_scripts_see_the_test_folder(repo, command):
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


def test_untracked_pytest_file_without_the_checkouts_conftest(repo):
    repo.commit("Add a conftest", {"conftest.py": "raise SystemExit(9)"})
    repo.write({"test_new.py": "import value\ndef test_it(): assert value.N == 0"})
    command = [sys.executable, "-m", "pytest", "-q", "test_new.py::test_it"]
    assert "1 passed" in outputs(repo, command, order=[0])


def test_notes_name_what_is_carried_and_what_is_not(repo):
    repo.write({"n": "mine", "value.py": "", "repro.sh": "cat n", "unrelated": ""})
    said = []
    with checkouts(repo, ["sh", "repro.sh"], say=said.append):
        carried, edited = said
    assert "with your repro.sh." in carried
    assert "edits to n are not tested" in edited


def test_subdirectory(repo):
    assert outputs(repo, ["cat", "../n"], cwd="src") == "010"


def test_ignored_folder_as_the_current_one(repo):
    repo.write({"out/run.sh": f"cat '{repo.path}/n'"})
    assert outputs(repo, ["sh", "run.sh"], cwd="out") == "010"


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
    with checkouts(repo, [shutil.which("cat"), "n"], most=2) as places:
        assert [run(places, repo.commits[n]) for n in (0, 1, 0)] == ["0", "1", "0"]
        with monkeypatch.context() as patch:
            patch.setenv("PATH", os.devnull)
            assert [run(places, commit) for commit in repo.commits[1::-1]] == ["1", "0"]


def test_threads_share_a_bounded_pool(repo):
    with checkouts(repo, ["cat", "n"], most=2) as places, ThreadPoolExecutor(4) as threads:
        assert "".join(threads.map(lambda c: run(places, c), repo.commits * 4)) == "012" * 4
        trees = places.trees()
    assert (len(trees), any(map(Path.exists, trees))) == (2, False)


def test_deleted_folder_is_made_again(repo):
    assert outputs(repo, ["sh", "-c", 'cat n; rm -rf "$NOISECT_WORKTREE"'], [0, 0, 1]) == "001"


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


def test_a_live_searchs_folders_are_left_alone(repo):
    with checkouts(repo, ["cat", "n"]) as places:
        run(places, repo.commits[0])
        other = Folders(Repository.discover(repo.path), ["true"], repo.path / ".git/noisect/other")
        with other:
            assert all(map(Path.exists, places.trees()))


@pytest.mark.parametrize("harm", ["rm -rf .git", "touch .git/index.lock", "echo x >.git/HEAD"])
def test_a_wrecked_clone_is_made_again(repo, harm):
    assert outputs(repo, ["sh", "-c", f"cat n; {harm}"]) == "010"


def test_tags_and_settings_are_there(repo):
    repo.git("tag", "-a", "v1", "-m", "v1", repo.commits[0])
    repo.git("config", 'my.odd "part".key', 'a "b" \\ #c')
    script = """git describe --abbrev=0; git config 'my.odd "part".key'"""
    assert outputs(repo, ["sh", "-c", script], [1]) == 'v1\na "b" \\ #c'


def test_ignored_files_and_their_links_lead_to_the_commits_code(repo):
    repo.write({".git/info/exclude": "/.env\nnode_modules", ".env": f"FILE='{repo.path}/n'"})
    (repo.path / "node_modules").mkdir()
    (repo.path / "node_modules/relative").symlink_to("../n")
    (repo.path / "node_modules/absolute").symlink_to(repo.path / "n")
    script = '. ./.env; cat "$FILE" node_modules/*'
    assert outputs(repo, ["sh", "-c", script], [0, 1]) == "000111"


def test_a_staged_new_file_is_there(repo):
    repo.write({"src/new": "x"})
    repo.git("add", "src/new")
    assert outputs(repo, ["cat", "src/new"]) == "xxx"


def test_a_commits_own_file_comes_before_an_untracked_one(repo):
    gone = repo.commit("Drop the package", {"src/pkg/__init__.py": None})
    repo.write({"src/pkg/__init__.py": "mine", "src/pkg/more": "+"})
    repo.commits.append(gone)
    seen = outputs(repo, ["cat", "src/pkg/__init__.py", "src/pkg/more"], [3, 0, 3])
    assert seen == "mine+N = 0+mine+"


@pytest.mark.parametrize("name", ["src", "src/pkg/__init__.py"])
def test_a_copied_file_replaces_every_commits_own_and_outlasts_tests(repo, name):
    repo.write({"src/pkg/__init__.py": "mine"})
    script = "cat n src/pkg/*.py; echo x >src/pkg/__init__.py"
    seen = outputs(repo, ["sh", "-c", script], [0, 0, 1], pinned=[repo.path / name])
    assert seen == "0mine0mine1mine"


@pytest.fixture
def heavy(repo, tmp_path):
    """An ignored folder of a few large files, and one of many small ones."""
    if not reads_show(tmp_path):
        pytest.skip("this file system does not note reads")
    repo.write({".git/info/exclude": "few\nmany", "few/a/data": "real"})
    repo.write({f"many/{n // 100}/{n}": "real" for n in range(700)})
    os.truncate(repo.path / "few/a/data", 20 << 20)
    return repo


def test_heavy_folders_are_not_copied_for_a_test_that_only_passes_by(heavy):
    with checkouts(heavy, ["sh", "-c", "ls -lL >/dev/null; git status -s; cat n"]) as places:
        assert [run(places, commit) for commit in heavy.commits] == ["0", "1", "2"]
        assert places.blueprint.untracked.deferred == {Path("few"), Path("many")}


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("head -c 4 f?w/a/data", "real"),
        ("cat m?ny/0/1 m?ny/6/699 || true", "realreal"),
        ("find m?ny -type f | grep -c .", "700"),
        ("echo x >>$(echo f?w)/a/data; head -c 4 f?w/a/data", "real"),
    ],
)
def test_a_heavy_folder_is_there_when_a_test_uses_it(heavy, script, printed):
    assert outputs(heavy, ["sh", "-c", script], [0]) == printed
    assert (heavy.path / "few/a/data").stat().st_size == 20 << 20


def test_heavy_folders_are_copied_at_once_where_reads_do_not_show(heavy, monkeypatch):
    monkeypatch.setattr("noisect.probes.git.folders.untracked.reads_show", lambda _: False)
    with checkouts(heavy, ["true"]) as places, places.at(heavy.commits[0]) as place:
        assert (place.cwd / "many/6/699").read_text() == "real"


@pytest.mark.parametrize("flag", ["-P", "-I"])
def test_an_environment_outside_is_seen_and_takes_no_install(repo, tmp_path, monkeypatch, flag):
    (tmp_path / "a temp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "a temp"))
    venv.create(outside := tmp_path / "env", symlinks=True)
    site = next(outside.glob("lib/*/site-packages"))
    (site / "project.pth").write_text(f"{repo.path}/src")
    (site / "dependency.py").touch()
    install = "import site; open(site.getsitepackages()[0] + '/new.py', 'w')"
    repo.write({outside / "bin/install-it": f"#!{outside}/bin/python\n{install}"})
    monkeypatch.setenv("PATH", f"{outside}/bin:{os.environ['PATH']}")
    script = f"install-it && python {flag} -c 'import dependency, new, pkg; print(pkg.N)'"
    assert outputs(repo, ["sh", "-c", script]) == "010"
    assert not (site / "new.py").exists()


def test_poetrys_environment_is_used(repo, tmp_path, monkeypatch):
    venv.create(outside := tmp_path / "env", symlinks=True)
    (next(outside.glob("lib/*/site-packages")) / "dependency.py").write_text("print('x')")
    repo.write({"poetry.lock": "#", "../bin/poetry": f"#!/bin/sh\necho '{outside}'"})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert outputs(repo, ["sh", "-c", '"$VIRTUAL_ENV/bin/python" -m dependency'], [0]) == "x"


def test_a_shared_cargo_target_becomes_the_folders_own(repo, tmp_path, monkeypatch):
    repo.commit("Use Cargo", {"Cargo.toml": ""})
    monkeypatch.setenv("CARGO_TARGET_DIR", str(shared := tmp_path / "target"))
    script = f'mkdir -p "$CARGO_TARGET_DIR"; cp n "$CARGO_TARGET_DIR"; cat {shared}/n'
    assert outputs(repo, ["sh", "-c", script]) == "010"
    assert not shared.exists()


def test_a_path_through_a_link_leads_to_the_test_folder_too(repo, tmp_path):
    (alias := tmp_path / "alias").symlink_to(repo.path)
    repo.write({"out/CMakeCache.txt": f"SOURCE='{alias}'"})
    assert outputs(repo, ["sh", "-c", '. out/CMakeCache.txt; cat "$SOURCE/n"']) == "010"


def test_a_linked_build_folder_is_copied(repo, tmp_path):
    repo.write({"../disk/old": "x"})
    (repo.path / "out").symlink_to(tmp_path / "disk")
    assert outputs(repo, ["sh", "-c", "cp n out; cat out/*"], [1]) == "1x"
    assert not (tmp_path / "disk/n").exists()


def test_pip_is_kept_from_an_environment_that_has_no_layer(repo, tmp_path):
    venv.create(hidden := tmp_path / "hidden", symlinks=True)
    os.utime(hidden / "pyvenv.cfg", (0, 0))
    pip = next(hidden.glob("lib/*/site-packages")) / "pip/_internal/commands"
    repo.write({pip / "install.py": "print('installed')"})
    script = f"{tmp_path}/h?dden/bin/python -m pip._internal.commands.install"
    assert outputs(repo, ["sh", "-c", f"{script} --help"], [0]) == "installed"
    stand_in = f"{tmp_path}/h?dden/bin/python -c 'import pip._internal.commands.install' install"
    assert "your own environment" in outputs(repo, ["sh", "-c", f"! {stand_in} 2>&1"], [0])


def test_a_copy_breaks_off_when_the_search_stops(heavy):
    (stopped := threading.Event()).set()
    with checkouts(heavy, ["ls", "many"], stopped=stopped) as places, pytest.raises(CancelledError):
        run(places, heavy.commits[0])
