"""--in-place loses nothing of the user's. A shell command in the test plays the user at work."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from noisect.errors import InputError
from noisect.probes.git.checkout.head import recover_head
from noisect.probes.git.checkout.in_place import InPlace
from noisect.probes.git.checkout.undoing import DISCARDED
from noisect.probes.git.checkout.watch import DisturbedError
from noisect.probes.git.history import load_range
from noisect.probes.git.repository import Repository
from tests.probes.git.projects import around, branch, numbered, pin, text
from tests.repos import SETTINGS, Repo

HIDDEN = pytest.mark.parametrize("flag", ["assume-unchanged", "skip-worktree"])


@pytest.fixture(autouse=True)
def _settings(monkeypatch, tmp_path):
    for name, value in {**SETTINGS, "MARK": str(tmp_path / "mark")}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def repo(tmp_path):
    return numbered(tmp_path / "my café")


@pytest.fixture
def outer(repo, tmp_path):
    return around(repo, tmp_path / "outer")


def once(action):
    return f'[ -e "$MARK" ] || {{ touch "$MARK"; {action}; }} >&2; '


def build(place):
    subprocess.run(place.build, cwd=place.cwd, env=place.env, check=True, stdout=subprocess.DEVNULL)


def in_place(repo, script, **options):
    return InPlace(Repository.discover(repo.path), ["sh", "-c", script], **options)


def run(places, commit):
    with places.at(commit, build) as place:
        done = subprocess.run(place.argv, cwd=place.cwd, env=place.env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def outputs(repo, script, order=(0, 1, 0), **options):
    with in_place(repo, script, **options) as places:
        return "".join(run(places, repo.commits[n]) for n in order)


def span(repo, bad="HEAD"):
    found = Repository.discover(repo.path)
    notes = recover_head(found, [bad])
    return replace(load_range(found, [repo.commits[0]], bad), notes=notes)


def stops(cause):
    return pytest.raises(DisturbedError, match=cause)


def test_no_stale_bytecode(repo):
    repo.commits = [repo.commit("Value", {"value.py": f"N = {n}"}) for n in range(3)]
    show = f"'{sys.executable}' -c 'import value; print(value.N)'"
    assert outputs(repo, show, [0, 1, 2] * 2) == "012012"


def test_staying_at_a_commit_starts_no_git(repo, monkeypatch):
    with in_place(repo, "cat n") as places:
        run(places, repo.commits[0])
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "")
            assert run(places, repo.commits[0]) == "0"


def test_a_dirty_tree_is_refused(repo):
    repo.write({"n": "mine"})
    with pytest.raises(InputError, match=r"uncommitted changes \(first: n\)"):
        outputs(repo, "true")
    assert text(repo, "n") == "mine"


@HIDDEN
def test_a_hidden_edit_is_refused_but_the_mark_alone_is_not(repo, flag):
    repo.git("update-index", f"--{flag}", "notes")
    assert outputs(repo, "cat n") == "010"
    repo.write({"notes": "mine"})
    with pytest.raises(InputError, match=f"--no-{flag}"):
        outputs(repo, "echo >>lock")
    assert text(repo, "notes") == "mine"


def test_sparse_checkout_stays_sparse(repo):
    repo.commits = [repo.commit("Far", {"n": str(n), "far/file": str(n)}) for n in range(3)]
    repo.git("sparse-checkout", "set", "--sparse-index", "near")
    assert outputs(repo, "cat n; echo >>lock") == "010"
    assert not (repo.path / "far").exists()
    assert repo.git("show", f"{DISCARDED}:far/file") == "0"
    assert repo.git("status", "--porcelain") == ""


def test_line_endings_are_no_edit(repo):
    repo.commit("Committed with CRLF", {"dos.txt": "a\r\n"})
    repo.write({".git/info/attributes": "dos.txt text\nnotes eol=crlf", "notes": "base\r\n"})
    repo.git("update-index", "--assume-unchanged", "notes")
    (repo.path / "dos.txt").touch()
    assert repo.git("status", "--porcelain") == "M dos.txt"
    repo.commits = [repo.head]
    assert outputs(repo, "cat n", [0]) == "2"


@pytest.mark.parametrize("name", ["draft", "secret.env"])
def test_an_untracked_file_is_never_overwritten(repo, name):
    repo.write({name: "theirs"})
    repo.git("add", "-f", name)
    repo.commits = [repo.commit("Add"), repo.commit("Drop", {name: None})]
    repo.write({name: "mine"})
    with pytest.raises(InputError, match="would be overwritten"):
        outputs(repo, "true")
    assert (text(repo, name), branch(repo)) == ("mine", "main")


@pytest.mark.parametrize(
    "stage",
    [
        "git add -A",
        "git add -Af",
        "git add -N .",
        "git add -A; echo >>lock; git add -u",
        "touch junk; git add -N .; rm junk",
        "touch junk; git add .; rm junk",
    ],
)
def test_untracked_files_that_a_test_stages_stay(repo, stage):
    repo.write({"draft": "mine", "secret.env": "mine"})
    assert outputs(repo, f"cat n; {stage}", [0, 0, 1]) == "001"
    assert text(repo, "draft") == text(repo, "secret.env") == "mine"
    assert repo.git("status", "--porcelain", "--branch") == "## main\n?? draft"


def test_a_test_that_commits_the_users_files_stops_the_search(repo):
    repo.write({"draft": "mine"})
    with stops("git reset"):
        outputs(repo, "git add -A; git commit -m all")
    with pytest.raises(InputError, match="HEAD has since moved"):
        span(repo)
    assert text(repo, "draft") == "mine"


def test_a_test_that_stashes_the_users_files_stops_the_search(repo):
    repo.write({"draft": "mine"})
    with stops("git stash pop"):
        outputs(repo, "git add -A; git stash")
    repo.git("stash", "pop")
    assert text(repo, "draft") == "mine"


@pytest.mark.parametrize(
    "write", ["echo $$ >>lock", "grep -q new lock || echo new >lock", "rm lock"]
)
@pytest.mark.parametrize("step", ["test", "build"])
def test_a_file_that_every_run_rewrites_is_undone_with_a_copy(repo, step, write):
    said = []
    options = {"build": write} if step == "build" else {}
    script = "cat n" if options else f"grep -q old lock && cat n; {write}"
    assert outputs(repo, script, [0, 0, 1, 2], say=said.append, **options) == "0012"
    assert repo.git("status", "--porcelain", "--branch") == "## main"
    assert repo.git("diff", "--name-only", f"{DISCARDED}^", DISCARDED) == "lock"
    assert sum("is undone" in sentence for sentence in said) == 1
    repo.git("stash", "apply", DISCARDED)


@HIDDEN
def test_a_hidden_file_that_every_run_rewrites_keeps_its_mark(repo, flag):
    repo.git("update-index", f"--{flag}", "lock")
    marks = repo.git("ls-files", "-v")
    assert outputs(repo, "cat lock; echo new >lock") == "oldoldold"
    assert (repo.git("ls-files", "-v"), repo.git("show", f"{DISCARDED}:lock")) == (marks, "new")


def test_a_failed_build_that_rewrites_a_file_does_not_stop_the_search(repo):
    with in_place(repo, "cat n", build="echo >>lock; ! grep 0 n") as places:
        with pytest.raises(subprocess.CalledProcessError):
            run(places, repo.commits[0])
        assert run(places, repo.commits[1]) == "1"


def test_a_file_that_only_some_runs_rewrite_needs_the_setting(repo):
    script = f"cat n; {once('echo new >lock')}"
    repo.git("config", "noisect.testWrites", "lo*")
    assert outputs(repo, script) == "010"
    assert repo.git("show", f"{DISCARDED}:lock") == "new"


@pytest.mark.parametrize("step", ["test", "build"])
@pytest.mark.parametrize("hide", [":", "git update-index --skip-worktree notes", "git add notes"])
def test_an_edit_stops_the_search_and_stays(repo, hide, step):
    script = once(f"echo mine >notes; {hide}") + "echo >>lock"
    with stops("^notes changed"):
        outputs(repo, script) if step == "test" else outputs(repo, "true", build=script)
    assert (text(repo, "notes"), repo.head) == ("mine\n", repo.commits[0])


def test_an_edit_that_is_saved_once_more_is_still_the_users(repo):
    with stops("^notes changed"):
        outputs(repo, 'echo >>"$MARK"; [ $(wc -l <"$MARK") -gt 2 ] || wc -l <"$MARK" >notes')
    assert text(repo, "notes").strip() == "2"


def test_an_edit_in_a_later_run_is_not_even_set_aside(repo):
    with stops("^notes changed"), in_place(repo, "true") as places:
        run(places, repo.commits[0])
        with places.at(repo.commits[0], build):
            repo.write({"notes": "mine"})
    assert (text(repo, "notes"), repo.git("for-each-ref", DISCARDED)) == ("mine", "")


def test_an_edit_between_tests_stops_the_search(repo):
    with stops("^notes changed"), in_place(repo, "true") as places:
        run(places, repo.commits[0])
        repo.write({"notes": "mine"})
        run(places, repo.commits[1])
    assert (text(repo, "notes"), repo.head) == ("mine", repo.commits[0])


def test_a_folder_in_place_of_a_tracked_file_is_kept(repo):
    with stops("^notes changed"):
        outputs(repo, once("rm notes; mkdir notes; echo mine >notes/today"))
    assert text(repo, "notes/today") == "mine\n"


def test_after_an_edit_the_next_run_goes_home_only_when_it_is_put_away(repo):
    with stops("git stash"):
        outputs(repo, once("echo mine >notes"))
    with pytest.raises(InputError, match=r"had left main.*first: notes"):
        span(repo)
    repo.git("stash")
    assert span(repo).commits[-1] == repo.commits[2]
    assert branch(repo) == "main"


@pytest.mark.parametrize("first", [":", "git switch -c work"])
def test_after_a_commit_head_is_not_taken_for_the_bad_end(repo, first):
    with stops("HEAD in .* moved"):
        outputs(repo, once(f"{first}; git commit --allow-empty -m mine"), [1])
    for _ in range(2):
        with pytest.raises(InputError, match="had left main"):
            span(repo)
        assert span(repo, "main").commits[-1] == repo.commits[2]
    assert repo.git("log", "-1", "--format=%s") == "mine"
    repo.git("switch", "main")
    assert span(repo).notes == []


def test_a_switch_to_another_branch_is_kept_and_mentioned(repo):
    repo.git("branch", "other", repo.commits[1])
    with stops("to other"):
        outputs(repo, "git switch other")
    assert "HEAD now means other" in span(repo).notes[0]
    assert branch(repo) == "other"


def test_head_is_not_trusted_while_another_search_holds_it(repo):
    with in_place(repo, "true") as places:
        run(places, repo.commits[1])
        with pytest.raises(InputError, match="already running"):
            span(repo)


def test_git_bisect_is_left_alone(repo):
    with stops("git bisect reset"):
        outputs(repo, "git bisect start")
    repo.git("bisect", "bad", "main")
    repo.git("bisect", "good", "main~2")
    with pytest.raises(InputError, match="git bisect reset"):
        outputs(repo, "true")
    assert repo.head == repo.commits[1]


def test_submodules_need_no_remote_and_return_to_their_branch(repo, outer):
    shutil.rmtree(repo.path)
    outer.commits.append(outer.git("rev-parse", "main~3"))
    assert outputs(outer, "cat lib/n; echo >>lib/lock", [0, 1]) == "01"
    assert outputs(outer, "test -e .gitmodules && cat lib/n || cat top", [0, 3, 1]) == "0-1"
    assert outer.lib.git("status", "--porcelain", "--branch") == "## main...origin/main"


def test_a_submodules_missing_commit_is_fetched(repo, outer):
    commit = repo.commit("Later", {"n": "9"})
    outer.git("update-index", "--cacheinfo", f"160000,{commit},lib")
    outer.git("commit", "--allow-empty", "-m", "Pin a commit that was never fetched")
    outer.commits = [outer.head, pin(outer)]
    assert outputs(outer, "cat lib/n") == "929"


def test_an_empty_submodule_is_filled_and_ends_at_its_pin(outer):
    shutil.rmtree(outer.lib.path)
    outer.lib.path.mkdir()
    assert outputs(outer, "cat lib/n") == "010"
    assert text(outer, "lib/n") == "2"


@pytest.mark.parametrize("work", ["edit", "commit", "detached commit"])
def test_work_in_an_ignored_nested_submodule_is_refused(outer, tmp_path, work):
    top = around(outer, tmp_path / "top")
    assert outputs(top, "cat lib/lib/n") == "010"
    inner = Repo(top.path / "lib/lib")
    inner.git("checkout", *(["--detach"] if "detached" in work else ["-B", "work"]))
    inner.write({"notes": "mine"})
    head = inner.head if work == "edit" else inner.commit("Mine")
    assert top.git("status", "--porcelain") == ""
    with pytest.raises(InputError, match="first: lib/lib"):
        outputs(top, "true")
    assert (text(inner, "notes"), inner.head) == ("mine", head)


def test_a_pinned_commit_on_no_branch_is_come_back_to(outer):
    outer.lib.git("checkout", "--detach")
    mine = outer.lib.commit("Unpushed", {"notes": "mine"})
    pin(outer)
    assert outputs(outer, "cat lib/n") == "010"
    assert outer.lib.head == mine


def test_a_commit_in_a_submodule_stops_the_search(outer):
    with stops("lib moved"):
        outputs(outer, "git -C lib commit --allow-empty -m mine")
    assert outer.lib.git("log", "-1", "--format=%s") == "mine"


def test_a_submodules_ignored_file_is_never_overwritten(outer):
    outer.lib.write({"secret.env": "theirs"})
    outer.lib.git("add", "-f", "secret.env")
    outer.lib.commit("Add")
    outer.commits = [pin(outer)]
    outer.lib.commit("Drop", {"secret.env": None})
    pin(outer)
    outer.lib.write({"secret.env": "mine"})
    with pytest.raises(InputError, match="would be overwritten"):
        outputs(outer, "true", [0])
    assert (text(outer, "lib/secret.env"), branch(outer)) == ("mine", "main")


@pytest.mark.parametrize("name", ["lib", "lib/secret.env"])
def test_a_submodule_is_not_replaced_by_ordinary_files(repo, tmp_path, name):
    outer = Repo(tmp_path / "outer")
    outer.commits = [outer.commit("Vendored", {name: "theirs"})]
    outer.git("rm", "-r", "lib")
    outer.git("submodule", "add", repo.path.as_uri(), "lib")
    outer.commit("As a submodule", {"lib/secret.env": "mine"})
    with pytest.raises(InputError, match="overwrite a submodule"):
        outputs(outer, "true", [0])
    assert text(outer, "lib/secret.env") == "mine"


def test_a_moved_submodule_keeps_its_repository(outer):
    outer.git("mv", "lib", "moved")
    outer.commit("Move")
    with pytest.raises(InputError, match="one side of that move"):
        outputs(outer, "true")
    assert branch(outer) == "main"
    assert outer.git("-C", "moved", "rev-parse", "--show-toplevel") == str(outer.path / "moved")
