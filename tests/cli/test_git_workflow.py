"""`git noisect` on real repositories."""

import json
import random

import pytest
from click.testing import CliRunner

from noisect.cli.git.commands import program
from tests.repos import Repo

CULPRIT = 5


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "project")
    repo.commits = [
        repo.commit(f"Change {n}", {"version": str(n), "notes": "same"}) for n in range(9)
    ]
    monkeypatch.chdir(repo.path)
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
    verb("replay", "-", feed=repo.git("bisect", "log"))
    assert status()["tests"] == 2
    assert f"{repo.commits[8]} {repo.commits[0]}" in verb("log").stdout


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
