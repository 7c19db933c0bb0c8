"""`git noisect` on real repositories."""

import json
import random

import pytest
from click.testing import CliRunner

from noisect.cli.git import program
from noisect.probes.git.checkout.visiting import IN_PLACE_RECORD, Visitor
from noisect.probes.git.repository import Repository
from tests.probes.git.projects import around, branch, text
from tests.repos import SETTINGS, Repo

CULPRIT = 5


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "project")
    repo.commits = [
        repo.commit(f"Change {n}", {"version": str(n), "notes": "same"}) for n in range(9)
    ]
    monkeypatch.chdir(repo.path)
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    return repo


def verb(*words, code=0, feed=None):
    done = CliRunner().invoke(program, words, input=feed)
    assert done.exit_code == code, done.output
    return done


def status():
    return json.loads(verb("status", "--json").stdout)


def start(*options):
    verb("start", "--seed", "1", *options, "main", "main~8")


def test_by_hand_with_custom_terms(repo):
    verb("start", "--seed=1", "--term-old", "fast", "--term-new=slow")
    verb("slow")
    verb("fast", "HEAD~8")
    assert status()["tests"] == 0
    assert "fast and slow" in verb("good", code=2).stderr
    for _ in range(60):
        said = verb("slow" if repo.commits.index(repo.head) >= CULPRIT else "fast").stdout
        if said:
            break
    assert said.startswith("Found")
    assert repo.commits[CULPRIT] in said
    verb("reset")
    assert repo.git("branch", "--show-current") == "main"
    verb("status", code=2)


def test_run_with_skips_survives_log_and_replay(repo):
    start()
    test = f"v=$(cat version); [ $v = 2 ] && exit 125; [ $v -lt {CULPRIT} ]"
    found = json.loads(verb("run", "--json", "sh", "-c", test).stdout)
    assert found["culprit"] == repo.commits[CULPRIT]
    assert "another command" in verb("run", "true", code=2).stderr
    log = verb("log").stdout
    verb("undo")
    assert status()["tests"] == 0
    verb("replay", "-", feed="\ufeffMy log\r\n\r\n" + log.replace("\n", "\r\n"))
    assert verb("log").stdout == log
    assert status()["confidence"] == found["confidence"]


def test_noisy_batches_with_failures_first(repo):
    start("--no-checkout", "--confidence=0.999")
    rng = random.Random(0)
    while batch := verb("next", "-n", "24").stdout.split():
        runs = [
            (c, rng.random() < (0.7 if repo.commits.index(c) >= CULPRIT else 0.05)) for c in batch
        ]
        for term, failed in (("bad", True), ("good", False)):
            if commits := [commit for commit, answer in runs if answer == failed]:
                assert status()["verdict"] == "undecided"
                verb(term, *commits)
    assert status()["culprit"] == repo.commits[CULPRIT]
    assert repo.git("branch", "--show-current") == "main"


def test_the_verdict_waits_for_runs_that_were_handed_out(repo):
    start()
    verb("next", "-n", "100")
    verb("bad", "--times=12", repo.commits[CULPRIT])
    verb("good", "--times=12", repo.commits[CULPRIT - 1])
    assert "waits for" in status()["reason"]
    verb("next", "--forget")
    assert status()["culprit"] == repo.commits[CULPRIT]


def test_failures_alone_give_no_verdict(repo):
    start()
    assert "every run" in verb("bad", "--times=200", *repo.commits).stderr
    assert status()["verdict"] == "undecided"


def test_a_skipped_range_is_never_asked_for(repo):
    start()
    verb("good", repo.commits[1], repo.commits[4])
    verb("skip", "--once", repo.commits[1])
    verb("skip", f"{repo.commits[2]}..{repo.commits[5]}")
    assert not set(verb("next", "-n", "30").stdout.split()) & set(repo.commits[3:6])
    ran = verb("run", "--json", "sh", "-c", f"[ $(cat version) -lt {CULPRIT} ]", code=3)
    assert sorted(json.loads(ran.stdout)["candidates"]) == sorted(repo.commits[3:7])


def test_replay_of_gits_log_takes_the_ends_from_its_comments(repo):
    repo.git("bisect", "start", "HEAD", "HEAD~8")
    repo.git("bisect", "good")
    repo.git("bisect", "skip")
    repo.git("bisect", "bad")
    gits = repo.head
    assert "git bisect reset" in verb("replay", "-", feed=repo.git("bisect", "log")).stderr
    assert (status()["tests"], repo.head) == (2, gits)
    assert f"{repo.commits[8]} {repo.commits[0]}" in verb("log").stdout
    repo.git("bisect", "reset")
    assert verb("next").stdout.strip() == repo.head
    verb("reset")
    assert branch(repo) == "main"


@pytest.mark.parametrize(
    ("words", "feed", "cause"),
    [
        (["good", "main", "main~8"], None, "not among"),
        (["bad", "nowhere"], None, "names no commit"),
        (["skip", "main..main~3"], None, "older end first"),
        (["start", "main~3", "main"], None, "newer first"),
        (["start", "--term-old=skip"], None, "a verb already"),
        (["replay", "-"], "hello", "does not begin"),
        (["replay", "-"], "git bisect start ma\0in", "NUL"),
        (["replay", "-"], "git bisect start main main~2\ngit bisect good x", "Line 2"),
    ],
)
def test_bad_input_changes_nothing(repo, words, feed, cause):
    verb("start", "main", "main~6")
    verb("good")
    before = verb("log").stdout
    assert cause in verb(*words, code=2, feed=feed).stderr
    assert verb("log").stdout == before


def test_edits_come_along_and_are_never_overwritten(repo):
    repo.write({"notes": "mine"})
    start()
    repo.write({"version": "mine too"})
    assert "recorded" in verb("skip", code=2).stderr
    verb("reset", code=2)
    verb("reset", "HEAD")
    assert [(repo.path / name).read_text() for name in ("notes", "version")] == ["mine", "mine too"]


def test_undo_takes_back_an_end(repo):
    verb("start", "main")
    verb("old", "main~2")
    verb("undo")
    verb("good", "main~8")
    assert "8 commits" in verb("status").stdout


def run(action, code):
    """Run a test that does something first."""
    test = f"v=$(cat version); {action}; [ $v -lt {CULPRIT} ]"
    return verb("run", "sh", "-c", test, code=code)


def test_gits_bisection_is_not_started_over(repo):
    repo.git("bisect", "start", "main", "main~8")
    gits = repo.head
    assert "git noisect replay" in verb("start", "main", "main~2", code=2).stderr
    assert repo.head == gits


@pytest.mark.parametrize("theirs", [[], ["--no-checkout"]])
@pytest.mark.parametrize("ours", [[], ["--no-checkout"]])
def test_a_later_git_bisect_is_left_alone(repo, ours, theirs):
    def gits():
        files = {file.name: file.read_text() for file in repo.path.glob(".git/BISECT_*")}
        return repo.head, files, repo.git("rev-parse", "--revs-only", "BISECT_HEAD")

    start(*ours)
    repo.git("bisect", "start", *theirs, "main", "main~3")
    before = gits()
    for words in (["good"], ["skip"], ["next"], ["run", "true"], ["reset", "main"]):
        assert "git bisect reset" in verb(*words, code=2).stderr
    verb("good", repo.commits[1])
    assert status()["tests"] == 1
    verb("undo")
    verb("reset")
    assert gits() == before


def test_a_commit_on_the_detached_head_is_not_left_behind(repo):
    start()
    mine = repo.commit("My fix", {"notes": "mine"})
    for words in (["good", repo.commits[1]], ["next"], ["run", "true"], ["reset"]):
        assert f"git branch NAME {mine[:12]}" in verb(*words, code=2).stderr
    assert (repo.head, status()["tests"]) == (mine, 1)
    repo.git("branch", "fix")
    verb("reset")
    assert branch(repo) == "main"


def test_a_range_on_no_branch_is_no_new_work(repo):
    repo.git("checkout", "--detach")
    repo.git("branch", "-D", "main")
    verb("start", "HEAD", "HEAD~8")
    repo.git("checkout", repo.commits[2])
    verb("good")
    verb("reset")
    assert repo.head == repo.commits[8]


@pytest.mark.parametrize("work", ["echo mine >notes", "echo mine >notes; git commit -am mine"])
def test_run_stops_for_the_users_work_and_drops_that_answer(repo, work):
    start()
    said = run(f"echo >>../runs; if [ $(wc -l <../runs) = 3 ]; then {work}; fi", code=2).stderr
    assert "during the search" in said
    assert (text(repo, "notes"), status()["tests"]) == ("mine\n", 2)


def test_run_carries_earlier_edits_and_those_of_the_test(repo):
    repo.write({"notes": "mine\n", "draft": "mine", "staged": "mine"})
    repo.git("add", "staged")
    start()
    assert repo.commits[CULPRIT] in run("echo >>notes; git add -A", code=0).stdout
    verb("reset")
    assert text(repo, "notes").startswith("mine\n\n")
    assert repo.git("status", "--porcelain") == "M  notes\nA  staged\n?? draft"


def test_starting_again_from_the_moved_head_is_mentioned(repo):
    start()
    verb("skip", "main")
    repo.git("checkout", repo.commits[4])
    assert "not main" in verb("start", "HEAD", repo.commits[0]).stderr


def test_start_reads_head_after_a_killed_search_is_undone(repo):
    visitor = Visitor(Repository.discover(repo.path), IN_PLACE_RECORD)
    visitor.set_out("main")
    visitor.visit(repo.commits[4])
    assert "Searching 8 commits" in verb("start", "HEAD", repo.commits[0]).stderr


@pytest.mark.parametrize("flag", ["assume-unchanged", "skip-worktree"])
def test_hidden_edits_come_along_and_are_never_overwritten(repo, flag):
    repo.git("update-index", f"--{flag}", "notes", "version")
    repo.write({"notes": "mine"})
    assert "come along" in verb("start", "--seed=1", "main", "main~8").stderr
    repo.write({"version": "x"})
    assert f"--no-{flag}" in verb("skip", code=2).stderr
    assert (text(repo, "notes"), text(repo, "version")) == ("mine", "x")


def test_a_submodules_unpushed_commits_are_kept(repo, tmp_path, monkeypatch):
    outer = around(repo, tmp_path / "outer")
    monkeypatch.chdir(outer.path)
    on_branch = outer.lib.commit("On main")
    start()
    assert outer.lib.head == outer.git("rev-parse", "HEAD:lib")
    detached = outer.lib.commit("On no branch")
    assert f"git branch NAME {detached[:12]}" in verb("reset", code=2).stderr
    outer.lib.git("branch", "kept")
    verb("reset")
    assert (branch(outer.lib), outer.lib.head) == ("main", on_branch)
