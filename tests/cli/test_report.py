"""A report must say what the search said, and keep users' text as text."""

import html
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect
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
    note = Journal.note
    monkeypatch.setattr(Journal, "note", lambda self, verdict=None, **rest: note(self, **rest))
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
        journal.note(verdict=[len(saved.records), "As it was printed."])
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


@pytest.mark.parametrize("name", ["page.html", "page.md"])
def test_only_a_report_or_an_empty_file_is_replaced(name):
    search = [*VALUES, "--report", name, "--", "sh", "-c", "touch ran; test {} -lt 12"]
    Path(name).touch()
    assert [run(*search).exit_code, run(*search).exit_code] == [0, 0]
    Path("ran").unlink()
    for text in (Path(name).read_text() + "My notes\n", "<!doctype html>\n", "### noisect odd\n"):
        Path(name).write_text(text)
        for done in (run(*search), run("report", "-o", name)):
            assert (done.exit_code, "is not a noisect report" in done.stderr) == (2, True)
        assert Path(name).read_text() == text
    assert not Path("ran").exists()


def test_a_file_that_appears_during_the_search_is_kept():
    done = run(*VALUES, "--report", "a", "--", "sh", "-c", "echo mine > a; test {} -lt 12")
    assert (done.exit_code, "The answers are kept" in done.stderr) == (2, True)
    assert Path("a").read_text() == "mine\n"


def test_stdout_is_added_to_when_it_is_a_file():
    run(*SEARCHES["unfinished"])
    command = [sys.executable, "-c", "from noisect.cli.main import main; main()"]
    with Path("list").open("a") as file:
        subprocess.run([*command, "report", "-o", "/dev/stdout"], stdout=file, check=True)
    assert "19\n20<!doctype html>" in Path("list").read_text()


@pytest.mark.parametrize("name", ["page.html", "page.md"])
def test_secrets_are_masked_even_when_no_longer_at_hand(name, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "HIDDEN-in-the-environment")
    Path(".env").write_text("export DB_PASSWORD='HIDDEN in a file' # ours\n")
    Path("list").write_text("\n".join(f"pg://me:HIDDEN{n}-and-cut-short@db/{n}" for n in range(6)))
    script = '. ./.env; echo "saw $API_TOKEN $DB_PASSWORD $2."; [ "${0##*/}" -lt 3 ]'
    done = run(*VALUES, "--", "sh", "-c", script, "{}", "--password", "HIDDEN-in-the-command")
    assert "--password ***" in done.stdout
    monkeypatch.delenv("API_TOKEN")
    Path(".env").unlink()
    assert run("report", "-o", name).exit_code == 0
    assert "saw *** *** ***." in Path(name).read_text()
    assert "HIDDEN" not in Path(name).read_text() + done.stdout
    for path in Path("state").rglob("*.*"):
        assert path.suffix == ".log" or b"in-the-environment" not in path.read_bytes()
