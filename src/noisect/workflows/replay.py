"""From a journal to a page: the search is made anew, and given its answers."""

import re
import shlex
from collections.abc import Callable, Container, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from noisect import families
from noisect.display.charts import Chart, has_data
from noisect.display.text import counted, duration
from noisect.errors import InputError
from noisect.probes.git.hints import hinted
from noisect.probes.git.history import load_range
from noisect.probes.git.repository import Repository
from noisect.probes.process.pruning import with_logs
from noisect.published.sluggish import SluggishGLR
from noisect.report import evidence
from noisect.report.base import Report
from noisect.report.change import ChangeReport, Description
from noisect.report.item import ItemReport
from noisect.report.masking import Mask
from noisect.report.odd import FamilyReport, OddReport
from noisect.report.page import Page
from noisect.report.root import RootReport
from noisect.running.journal import Record, SavedSearch
from noisect.searches.change.search import ChangeSearch
from noisect.searches.item.search import ItemSearch
from noisect.searches.odd.search import OddSearch
from noisect.searches.root.search import RootSearch

_OUTPUT_BYTES, _OUTPUT_LINES = 8000, 40
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Replayed(NamedTuple):
    result: Any
    report: Report[Any]
    charts: Sequence[Chart]


def replayed(saved: SavedSearch) -> Replayed:
    kinds = {"bisect": _bisect, "which": _which, "odd": _odd, "root": _root}
    if saved.kind not in kinds or "settings" not in saved.notes:
        raise InputError(
            f"The search in {saved.path} stopped before it could test. Run it again, then report."
        )
    settings = {**saved.notes["settings"], "seed": saved.seed}
    return kinds[saved.kind](saved, shlex.join(saved.identity["command"]), settings)


def page_of(saved: SavedSearch, replay: Replayed) -> Page:
    result, report, charts = replay
    example = report.example(result, with_logs(saved.path.parent, saved.records))
    tests, words = saved.notes.get("verdict", (None, ""))
    if tests != len(saved.records):
        words = report.words(result, None)
    status = ["git noisect" if saved.kind == "git" else f"noisect {saved.kind}"]
    status.append(counted(result.tests, "test"))
    if (seconds := sum(record.seconds or 0 for record in saved.records)) >= 1:
        status.append(f"{duration(seconds)} of testing")
    if saved.verdict is None and saved.kind != "git":
        status.append("not finished")
    mask = _mask(saved)
    blocks = [
        ("To repeat it", mask.text(saved.notes.get("command", ""))),
        ("The end of a telling run's output", _output(saved, example, mask)),
    ]
    shown = [(title, text) for title, text in blocks if text]
    drawn = [mask.chart(chart) for chart in charts if has_data(chart)]
    return Page(" · ".join(status), mask.text(words), drawn, shown)


def _mask(saved: SavedSearch) -> Mask:
    return Mask(saved.path.resolve().parent, saved.notes.get("command", ""))


def _bisect(saved: SavedSearch, command: str, settings: dict[str, Any]) -> Replayed:
    identity, parents = saved.identity, None
    matches: Callable[[str], Container[str]]
    if span := identity.get("range"):
        folder = Path(identity["folder"])
        repo = Repository.discover(folder if folder.is_dir() else Path.cwd())
        ends = span["good"], span["bad"], span["paths"], span["first_parent"]
        commits = load_range(repo, *ends, recover=False)  # A report never moves HEAD.
        versions, parents, noun = commits.commits, commits.parents, "commit"
        matches = partial(hinted, repo, commits)
    else:
        versions, noun = identity["values"], "value"

        def matches(hint: str) -> set[str]:
            return {name for name in versions if hint.casefold() in name.casefold()}

    @cache
    def describe(version: str) -> Description:
        if not span:
            return Description(version, [version])
        return Description.of_commit(repo.describe(version))

    hints = [matches(hint) for hint in settings.pop("suspects", ()) if hint]
    weights = [0.0, *(float(any(v in hint for hint in hints)) for v in versions[1:])]
    reading = identity.get("reading", "failure")
    past = settings.pop("past", 0)
    search = ChangeSearch(
        versions,
        parents=parents,
        weights=weights if any(weights) else None,
        metric=reading != "failure",
        strict=identity.get("strict", False),
        find_all=identity.get("all", False),
        **settings,
    )
    search.tests -= past
    mask = _mask(saved)

    def label(version: str) -> str:
        return mask.text(describe(version).line)  # A chart may cut it short, within a secret.

    charts = evidence.change_charts(search, saved.records, versions, label, _unit(saved))
    return Replayed(search.current, ChangeReport(search, describe, command, noun, reading), charts)


def _which(saved: SavedSearch, command: str, settings: dict[str, Any]) -> Replayed:
    identity = saved.identity
    items = settings.pop("items", identity["items"])
    search = ItemSearch(items, **identity["question"], **settings)
    charts = evidence.item_charts(search, saved.records)
    return Replayed(search.current, ItemReport(search, command, identity.get("victim")), charts)


def _odd(saved: SavedSearch, command: str, settings: dict[str, Any]) -> Replayed:
    arms, question = saved.identity["arms"], saved.identity["question"]
    if isinstance(question, str):  # The published policy keeps no belief to chart.
        family, risk = getattr(families, question.title())(), 1 - settings["confidence"]
        policy = SluggishGLR(family, arms, risk, 1, budget=settings["budget"], seed=saved.seed)
        policy.restore(record[:3] for record in saved.records)
        return Replayed(policy.current, FamilyReport(policy, question, command), [])
    worse, tolerance, min_effect = question
    search = OddSearch(arms, worse=worse, tolerance=tolerance, min_effect=min_effect, **settings)
    charts = evidence.odd_charts(search, saved.records, _unit(saved))
    timed = saved.identity.get("reading") == "time"
    return Replayed(search.current, OddReport(search, command, timed=timed), charts)


def _root(saved: SavedSearch, command: str, settings: dict[str, Any]) -> Replayed:
    question, reading = saved.identity["question"], saved.identity.get("reading", "failure")
    search = RootSearch(**question, **settings)
    charts = evidence.root_charts(search, saved.records, question, _unit(saved))
    return Replayed(search.current, RootReport(search, command, reading, **question), charts)


def _unit(saved: SavedSearch) -> str:
    return {"failure": "%", "time": " s", "metric": ""}[saved.identity.get("reading", "failure")]


def _output(saved: SavedSearch, example: Record | None, mask: Mask) -> str:
    if example is None or example.output is None:
        return ""
    folder = saved.path.resolve().parent
    log = (folder / example.output).resolve()
    # A journal may come from elsewhere, and must not pull other files into a page.
    if not log.is_relative_to(folder) or not log.is_file():
        return ""
    with log.open("rb") as file:
        # Twice what is shown, so that a secret at the cut is masked whole.
        file.seek(max(log.stat().st_size - 2 * _OUTPUT_BYTES, 0))
        text = mask.text(_COLOURS.sub("", file.read().decode(errors="replace")))[-_OUTPUT_BYTES:]
    return "\n".join(text.strip().splitlines()[-_OUTPUT_LINES:])
