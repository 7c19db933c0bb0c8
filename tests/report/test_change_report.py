import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from noisect import ChangeSearch, Verdict
from noisect.display.text import chance, printable
from noisect.report.base import as_json
from noisect.report.change import Caption, ChangeReport
from noisect.report.progress import LiveProgress, progress_for
from noisect.running.loop import run
from noisect.running.records import Record
from noisect.stats.rates import Counts


def describe(version):
    return Caption(f"v{version} [bold]\x1b]0;title\x07", [f"version {version}"])


def searched(probe):
    search = ChangeSearch(range(30), seed=0)
    return run(search, probe), ChangeReport(search, describe, "./check", "commit")


@pytest.fixture(scope="module")
def found():
    return searched(lambda version: version >= 12)


def test_the_verdict_holds_what_a_bug_report_needs(found):
    result, report = found
    result = replace(result, confidence=0.97, before=Counts(1, 40), after=Counts(9, 30), tests=70)
    assert report.words(result, Path("7.log")).splitlines() == [
        "Found: this commit made the test fail more often.",
        "",
        "    version 12",
        "",
        "Confidence: 97.0%",
        "Before:     1 of 40 runs failed (2.5%)",
        "After:      9 of 30 runs failed (30%)",
        "Test:       ./check (70 runs)",
        "A failure:  7.log",
    ]


def test_the_example_comes_from_the_side_that_fails_more(found):
    records = [Record(n, version, True, 0, None) for n, version in enumerate([20, 3])]
    result, report = found
    assert report.example(result, records).key == 20
    result, report = searched(lambda version: version < 12)
    assert report.example(result, records[::-1]).key == 3
    assert "a fix" in report.words(result, None)


def test_other_verdicts_give_their_reason(found):
    result, report = found
    result = replace(result, culprit=None, reason="The reason.", candidates=list(range(5, 30)))
    words = {v: report.words(replace(result, verdict=v), None) for v in Verdict if v != "found"}
    assert all("The reason." in text for text in words.values())
    assert "Good end" in words["none"]
    assert all(part in words["ambiguous"] for part in ("v5 ", "15 more", "v29 "))
    assert "v12 " in words["undecided"]
    assert "Confidence" not in words["undecided"]


def test_json_has_the_fields_of_the_result(found):
    data = json.loads(as_json(found[0], output=Path("7.log")))
    assert (data["verdict"], data["culprit"], data["output"]) == ("found", 12, "7.log")
    assert data["before"] == {"failures": 0, "tests": found[0].before.tests}


def test_the_live_view_keeps_text_as_text(found):
    console = Console(file=io.StringIO(), force_terminal=True, width=70, _environ={})
    with LiveProgress(found[1], 20, console) as progress:
        progress.count_test()
    drawn = console.file.getvalue()
    assert all(part in drawn for part in ("█", "v12 [bold]?]0;title?", "21 run"))


def test_a_log_gets_a_few_plain_lines(found, capsys):
    with progress_for(found[1], 20) as progress:
        for _ in range(100):
            progress.count_test()
    lines = capsys.readouterr().err.splitlines()
    assert lines[0].startswith("21 tests; v12 [bold]?")
    assert len(lines) < 10


@given(st.floats(0, 1))
def test_a_chance_is_never_overstated(probability):
    assert -1e-6 < 100 * probability - float(chance(probability)[:-1]) < 0.1 + 1e-6


@given(st.text(st.characters(max_codepoint=0xFF) | st.characters(categories=["Cs"])))
def test_printable_text_holds_no_control_codes(text):
    shown = printable(text).encode().decode()
    assert all(c == "\n" or " " <= c <= "~" or c >= "\xa0" for c in shown)
