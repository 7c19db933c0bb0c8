"""A report must say what the search said, and keep users' text as text."""

import html
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect
from noisect.cli.report import remember_verdict
from noisect.running.journal import Journal, read_journal
from tests.repos import Repo

MARKUP = "<b>&``` @team"
VALUES = ["bisect", "--values", "list"]
SEARCHES = {
    "values": [*VALUES, "--suspect", "2", "--", "test", "{}", "-lt", "12"],
    "none": [*VALUES, "--min-effect", "50", "--", "true", "{}"],
    "unfinished": [*VALUES, "--budget", "3", "--", "test", "{}", "-lt", "12"],
    "untested": [*VALUES, "--budget", "0", "--", "test", "{}", "-lt", "12"],
    "metric": [*VALUES, "--metric", "--", "expr", "100", "+", "{}", "/", "12", "*", "30"],
    "which": ["which", "--items", "list", "--", "sh", "-c", "! grep -qx 12 $0", "{file}"],
    "odd": [
        "odd",
        "--arms",
        "list",
        "--metric",
        "--",
        "expr",
        "100",
        "+",
        "{}",
        "/",
        "20",
        "*",
        "50",
    ],
    "family": ["odd", "--arms", "list", "--family", "bernoulli", "--", "test", "{}", "-ne", "12"],
    "root": ["root", "--between", "1", "99", "--target", "40.5", "--metric", "--", "echo", "{}"],
}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("list").write_text("\n".join(map(str, range(1, 21))))


def run(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["noisect", *arguments])
        return CliRunner().invoke(noisect, arguments)


@pytest.mark.parametrize("name", SEARCHES)
def test_replaying_gives_the_printed_verdict(name, monkeypatch):
    monkeypatch.setattr("noisect.cli.searching.remember_verdict", lambda *_: None, raising=False)
    kind, *rest = SEARCHES[name]
    done = run(kind, "--seed", "1", "--report", "out/page.html", *rest)
    assert done.exit_code in (0, 1, 3), done.output
    assert run("report", "-o", "page.md").exit_code == 0
    page, markdown = Path("out/page.html").read_text(), Path("page.md").read_text()
    for line in done.stdout.splitlines():
        if "/state/" not in line:
            assert line in markdown
            assert html.escape(line) in page
    assert f"noisect {kind} --seed 1" in markdown
    assert ("not finished" in page) == name.startswith("un")
    assert ("How the uncertainty fell" in page) == (name not in ("family", "untested"))


def test_subjects_and_output_stay_text(monkeypatch):
    repo = Repo("repo")
    good = repo.commit("Start", {"check": "#!/bin/sh\n"})
    repo.commit("Fine")
    culprit = repo.commit(MARKUP, {"check": "#!/bin/sh\nprintf '\\033[31m<i>no\\n```\\n'; exit 1"})
    repo.commit("Later")
    monkeypatch.chdir(repo.path)
    assert run("bisect", "--good", good, "--report", "r.md", "--", "./check").exit_code == 0
    assert run("report").exit_code == 0
    page, markdown = Path("noisect-report.html").read_text(), Path("r.md").read_text()
    assert culprit in page
    assert html.escape(MARKUP) in page
    assert "<b>" not in page
    assert "<pre>&lt;i&gt;no" in page
    assert "````text\n<i>no\n```\n````" in markdown


def test_a_held_journal_is_read_and_its_printed_verdict_kept():
    run(*SEARCHES["unfinished"])
    [path] = Path("state").rglob("journal.sqlite")
    saved = read_journal(path)
    with Journal(path.parents[1], saved.kind, saved.identity) as journal:
        remember_verdict(journal, "As it was printed.")
        assert run("report", str(path.parent)).exit_code == 0
    assert "<h1>As it was printed.</h1>" in Path("noisect-report.html").read_text()


def test_bad_input_is_explained(monkeypatch):
    assert "Cannot read list as a journal" in run("report", "list").stderr
    run(*SEARCHES["unfinished"])
    [path] = Path("state").rglob("journal.sqlite")
    assert "the journal itself" in run("report", "-o", str(path)).stderr
    assert "The answers are kept" in run("report", "-o", "list/page.html").stderr
    monkeypatch.chdir("state")
    done = run("report")
    assert (done.exit_code, "No search has been run" in done.stderr) == (2, True)
