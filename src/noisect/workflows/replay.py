"""From a journal to a page: the search is made anew, and given its answers."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from noisect.display.charts import Chart, has_data
from noisect.display.text import counted, duration
from noisect.errors import InputError
from noisect.probes.git.history import load_range, whole_history
from noisect.probes.git.repository import Repository
from noisect.probes.process.output import ESCAPES
from noisect.report import evidence
from noisect.report.base import Report
from noisect.report.change import ChangeReport
from noisect.report.item import ItemReport
from noisect.report.masking import Mask
from noisect.report.odd import FamilyReport, OddReport
from noisect.report.page import Page
from noisect.report.root import RootReport
from noisect.running.descriptions import (
    Description,
    FamilyDescription,
    ItemDescription,
    OddDescription,
    RootDescription,
)
from noisect.running.journal import SavedSearch, give
from noisect.running.records import Record
from noisect.searches.base import Result
from noisect.searches.change.search import ChangeSearch
from noisect.workflows.gauge import Standard
from noisect.workflows.git.bisection import SavedBisection
from noisect.workflows.git.standing import Standing
from noisect.workflows.git.state import State
from noisect.workflows.lineage import Lineage
from noisect.workflows.pruning import with_logs

_OUTPUT_BYTES, _OUTPUT_LINES = 8000, 40  # about a screen of a log
_UNITS = {"failure": "%", "time": " s", "metric": ""}


class Replayed(NamedTuple):
    """`saved` is given where the page is to show other answers or notes than the journal's."""

    result: Result
    report: Report[Any]
    charts: Sequence[Chart]
    saved: SavedSearch | None = None


def replayed(saved: SavedSearch) -> Replayed:
    """What today's rule makes of a journal's answers."""
    if saved.kind not in _KINDS or not ("settings" in saved.notes or saved.kind == "git"):
        raise InputError(
            f"The search in {saved.path} stopped before it could test. Run it again, then report."
        )
    replay = _KINDS[saved.kind](saved)
    if standard := Standard.saved(saved.notes):
        replay.report.first = standard.figure
    return replay


def page_of(saved: SavedSearch) -> Page:
    result, report, charts, instead = replayed(saved)
    saved = instead or saved
    report.count_trials(result, saved.records)
    example = report.example(result, with_logs(saved.path.parent, saved.records))
    # The verdict that was printed stands, whatever a later rule makes of the same answers.
    answers, words = saved.notes.get("verdict", (None, ""))
    if answers != len(saved.records):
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


def _bisect(saved: SavedSearch) -> Replayed:
    identity, settings = saved.identity, saved.notes["settings"]
    if span := identity.get("range"):
        folder = Path(identity["folder"])
        repo = Repository.discover(folder if folder.is_dir() else Path.cwd())
        good, which = span["good"], (span["bad"], span["paths"], span["first_parent"])
        commits = load_range(repo, good, *which) if good else whole_history(repo, *which)
        lineage = Lineage.of_commits(repo, commits)
    else:
        lineage = Lineage.of_values(identity["values"])
    suspects = set[str]().union(*map(lineage.suspects, settings.get("suspects", ())))
    graph = {"versions": lineage.versions, "parents": lineage.parents}
    description = lineage.description.saved(
        identity, settings, **graph, weights=lineage.weights(suspects)
    )
    search, past = _search(description, saved), settings.get("past", 0)
    give(search, saved.records[:past], past)
    charts = _change_charts(search, saved, lineage, past)
    report = ChangeReport(search, lineage.caption, _command(saved), lineage.noun, _reading(saved))
    return Replayed(search.current, report, charts)


def _change_charts(
    search: ChangeSearch[str], saved: SavedSearch, lineage: Lineage, past: int = 0
) -> list[Chart]:
    mask, unit = _mask(saved), _unit(saved)

    def label(version: str) -> str:
        return mask.text(
            lineage.caption(version).line
        )  # A chart may cut it short, within a secret.

    return evidence.change_charts(search, saved.records, past, lineage.versions, label, unit)


def _git(saved: SavedSearch) -> Replayed:
    """`git noisect` keeps its range in the checkout, beside the journal."""
    repo = Repository.discover(Path.cwd())
    if (
        saved.verdict
        or saved.path.resolve().parents[2] / saved.identity["checkout"] != repo.git_dir
    ):
        raise InputError(
            "A `git noisect` bisection is reported from its own checkout, before `git noisect "
            "reset`. For another search, give its journal: `noisect report JOURNAL`."
        )
    state = State.load(repo)
    bisection = SavedBisection(repo, state, saved.seed, saved.records, saved.notes)
    bisection.require_range()
    standing, runs = Standing(bisection), bisection.evidence()
    start = ["git", "noisect", "start", *["--first-parent"] * state.first_parent]
    steps = [[*start, str(state.bad), *state.good, *(["--", *state.paths] if state.paths else [])]]
    steps += [["git", "noisect", "run", *state.command]] if state.command else []
    notes = {"command": "\n".join(map(shlex.join, steps)), "verdict": [len(runs), standing.words()]}
    saved = saved._replace(records=runs, notes=notes)
    charts = _change_charts(bisection.search(runs=[]), saved, bisection.lineage)
    return Replayed(standing.result, standing.report, charts, saved)


def _which(saved: SavedSearch) -> Replayed:
    description = ItemDescription.saved(saved.identity, saved.notes["settings"])
    search = description.search(saved.seed)
    charts = evidence.item_charts(search, saved.records)
    report = ItemReport(search, _command(saved), saved.identity.get("victim"), description.items)
    return Replayed(search.current, report, charts)


def _odd(saved: SavedSearch) -> Replayed:
    identity, settings = saved.identity, saved.notes["settings"]
    if isinstance(family := identity["question"], str):  # That policy keeps no belief to chart.
        policy = FamilyDescription.saved(identity, settings).search(saved.seed)
        give(policy, saved.records, past=0)
        return Replayed(policy.current, FamilyReport(policy, family, _command(saved)), [])
    search = _search(OddDescription.saved(identity, settings), saved)
    charts = evidence.odd_charts(search, saved.records, _unit(saved))
    report = OddReport(search, _command(saved), timed=_reading(saved) == "time")
    return Replayed(search.current, report, charts)


def _root(saved: SavedSearch) -> Replayed:
    search = RootDescription.saved(saved.identity, saved.notes["settings"]).search(saved.seed)
    question, reading = saved.identity["question"], _reading(saved)
    charts = evidence.root_charts(search, saved.records, question, _unit(saved))
    report = RootReport(search, _command(saved), reading, **question)
    return Replayed(search.current, report, charts)


_KINDS: dict[str, Callable[[SavedSearch], Replayed]] = {
    "bisect": _bisect,
    "git": _git,
    "which": _which,
    "odd": _odd,
    "root": _root,
}


def _search(description: Description, saved: SavedSearch) -> Any:
    search = description.search(saved.seed)
    if standard := Standard.saved(saved.notes):
        standard.orient(search)
    return search


def _unit(saved: SavedSearch) -> str:
    standard = Standard.saved(saved.notes)
    return standard.figure.unit.suffix if standard else _UNITS[_reading(saved)]


def _command(saved: SavedSearch) -> str:
    return shlex.join(saved.identity["command"])


def _reading(saved: SavedSearch) -> str:
    return str(saved.identity.get("reading", "failure"))


def _mask(saved: SavedSearch) -> Mask:
    return Mask(saved.path.resolve().parent, saved.notes.get("command", ""))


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
        text = mask.text(ESCAPES.sub("", file.read().decode(errors="replace")))[-_OUTPUT_BYTES:]
    return "\n".join(text.strip().splitlines()[-_OUTPUT_LINES:])
