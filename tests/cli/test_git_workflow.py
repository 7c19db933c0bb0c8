"""`git noisect` on real repositories."""

import json
import random
import re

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


def answer_all(repo, commits):
    for term, fails in (("bad", True), ("good", False)):  # Failures come back first.
        if some := [c for c in commits if (repo.commits.index(c) >= CULPRIT) == fails]:
            verb(term, *some)


def lead_to_the_culprit(repo):
    verb("bad", "--times=12", repo.commits[CULPRIT], repo.commits[-1])
    verb("good", "--times=12", repo.commits[CULPRIT - 1])


def test_the_verdict_waits_for_runs_that_were_handed_out(repo):
    start()
    lead_to_the_culprit(repo)
    answer_all(repo, verb("next", "-n", "100").stdout.split()[:50])
    assert "waits for" in status()["reason"]
    verb("next", "--forget")
    assert status()["culprit"] == repo.commits[CULPRIT]


def test_runs_that_the_user_picked_only_steer(repo):
    start()
    lead_to_the_culprit(repo)
    for _ in range(20):
        verb("bad", repo.commits[CULPRIT])
    assert (status()["verdict"], status()["candidates"]) == ("undecided", [repo.commits[CULPRIT]])
    # The coin has fallen on another commit, and that run is asked for until it is given.
    assert "only steers" in verb("bad", repo.commits[CULPRIT]).stderr
    assert repo.head != repo.commits[CULPRIT]


def test_a_log_carries_the_draws_that_a_verdict_rests_on(repo):
    start()
    lead_to_the_culprit(repo)
    answer_all(repo, verb("next", "-n", "20").stdout.split())
    found, log = status(), verb("log").stdout
    verb("replay", "-", feed=log)
    assert (status()["culprit"], status()["confidence"]) == (found["culprit"], found["confidence"])
    assert found["culprit"] == repo.commits[CULPRIT]
    verb("replay", "-", feed=re.sub(r" --drawn \S+", "", log))
    assert status()["verdict"] == "undecided"
    assert "--drawn" in verb("replay", "-", feed=log.replace("name:", "mane:"), code=2).stderr


def test_run_learns_the_symptom_and_its_log_keeps_it(repo):
    start()
    test = "case $(cat version) in [1-4]) echo no helper; false;; [7-8]) echo lost; false;; esac"
    found = json.loads(verb("run", "--json", "sh", "-c", test).stdout)
    assert (found["culprit"], found["symptom"]) == (repo.commits[7], ["lost"])
    verb("replay", "-", feed=verb("log").stdout)
    assert (status()["culprit"], status()["symptom"]) == (repo.commits[7], ["lost"])


def test_edits_come_along_and_are_never_overwritten(repo):
    repo.write({"notes": "mine"})
    start()
    verb("skip")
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
