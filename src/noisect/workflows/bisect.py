"""`noisect bisect`, over commits or over a list of values."""

import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Protocol

from noisect.display.text import counted
from noisect.errors import InputError
from noisect.inputs.lists import read_list
from noisect.probes.places import Places, Values
from noisect.probes.process.template import Template
from noisect.probes.set_up import CheckedProbe, CodeChecks
from noisect.probes.versions import VersionProbe
from noisect.report.change import ChangeReport
from noisect.report.progress import say
from noisect.running.loop import Trial
from noisect.searches.change.open_ended import OpenEndedSearch
from noisect.searches.change.results import ChangeResult
from noisect.stats.repeats import Side
from noisect.workflows.lineage import Lineage
from noisect.workflows.opening import Filing, UserTest, open_search
from noisect.workflows.options import SearchOptions
from noisect.workflows.past import PastResults
from noisect.workflows.repeater import Subjects
from noisect.workflows.searching import OpenSearch
from noisect.workflows.watching import ChangeWatch

_IF_ADDED = (
    "This one may have added the test: to look further back, give every commit its file with "
    "--copy PATH."
)
_WHY_UNTESTABLE = {
    "unbuilt": "The build fails there.",
    "unrun": f"No test runs there. {_IF_ADDED}",
    "failed": f"They fail in another way. {_IF_ADDED}",
}


@dataclass(frozen=True, kw_only=True)
class Method:
    """How to bisect, whatever the versions are. A `switch_cost` of None is measured."""

    test: UserTest
    options: SearchOptions
    suspects: Sequence[str] = ()
    switch_cost: float | None = None
    overlap: bool = False
    min_effect: float | None = None
    find_all: bool = False
    strict: bool = False
    history: PastResults | None = None

    @property
    def measured(self) -> bool:
        return self.test.reading.kind != "failure"


class TimedProbe(Protocol):
    @property
    def switch_cost(self) -> float: ...

    def __call__(self, version: str, /) -> Trial: ...


class Bisecting:
    """An open search for a change, with its report, ready to be run in some places."""

    def __init__(self, opened: OpenSearch, method: Method, lineage: Lineage, past: int) -> None:
        self.opened, self._method, self._lineage, self._past = opened, method, lineage, past
        test = method.test
        self._report = ChangeReport(
            opened.search, lineage.caption, str(test), lineage.noun, test.reading.kind
        )

    def probe_of(
        self, places: Places, turn: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> VersionProbe:
        reading, overlap = self._method.test.reading, self._method.overlap
        return VersionProbe(self.opened.runner, places, reading, say, overlap=overlap, turn=turn)

    def run(
        self, probe: TimedProbe, ready: Callable[[], Collection[str]], code: CodeChecks | None
    ) -> ChangeResult[str]:
        """`ready` lists the versions that can be tested with no switch."""
        method, search, versions = self._method, self.opened.search, self._lineage.versions
        search.ready = ready
        has_good_end = self._lineage.has_good_end
        ends = versions[0 if has_good_end else -1], versions[-1]
        lapses = set()
        checked = CheckedProbe(probe, ends, code, say)

        def test(version: str) -> Trial:
            trial = checked(version)
            lapses.add(trial.lapse)
            if method.switch_cost is None:
                search.switch_cost = probe.switch_cost
            return trial

        size = counted(len(versions) - 1, self._lineage.noun)
        say(
            f"Searching {size}."
            if has_good_end
            else f"Walking back for a good commit, up to {size}."
        )
        known: dict[Side, str] = {"high": ends[1], **({"low": ends[0]} if has_good_end else {})}
        subjects = Subjects(known, switch_cost=lambda: search.switch_cost)
        watch = ChangeWatch(search, checked, method.options.jobs)
        result = self.opened.run(
            test, self._report, watch, self._past, landmarks=ends, subjects=subjects
        )
        if logs := method.test.reading.mismatched:
            say(f"{counted(len(logs), 'failure')} did not match --match, such as {logs[-1]}")
        if isinstance(search, OpenEndedSearch) and search.oldest_with_symptom not in (
            None,
            versions[0],
        ):
            lapses.add("failed" if result.other_failures else None)
            why = [words for lapse, words in _WHY_UNTESTABLE.items() if lapse in lapses][:1]
            result = replace(result, reason=" ".join([result.reason, *why]))
        return result

    def conclude(self, result: ChangeResult[str]) -> int:
        return self.opened.conclude(result, self._report)


@contextmanager
def open_bisection(method: Method, lineage: Lineage, filing: Filing) -> Iterator[Bisecting]:
    history, suspects = method.history, set[str]()
    for hint in filter(None, method.suspects):
        suspects |= (matching := lineage.suspects(hint))
        say(f"--suspect {shlex.quote(hint)} matches {counted(len(matching), lineage.noun)}.")
    # Past measurements were taken elsewhere, so they only hint. Past outcomes steer as answers do.
    stepped = history.suspects(lineage) if history and method.measured else set()
    past = history.records(lineage) if history and not method.measured else []
    description = lineage.description(
        versions=lineage.versions,
        parents=lineage.parents,
        weights=lineage.weights(suspects, stepped),
        metric=method.measured,
        strict=method.strict,
        find_all=method.find_all,
        min_effect=method.min_effect,
        switch_cost=method.switch_cost or 0,
    )
    chosen = {"build": method.test.preparation, "history": history and history.identity}
    chosen["worse"] = method.test.reading.worse
    filing = replace(
        filing,
        identity={**filing.identity, **{name: value for name, value in chosen.items() if value}},
        settings={"suspects": method.suspects, "past": len(past)},
        keeps_files_apart=filing.keeps_files_apart or (method.measured and not method.overlap),
    )
    with open_search(description, method.test, method.options, filing) as opened:
        if past and not opened.journal.records():
            opened.journal.extend(past)
        yield Bisecting(opened, method, lineage, len(past))


def bisect_values(method: Method, source: str) -> int:
    """Search the list in the file `source`, print the verdict, and give the exit code."""
    test = method.test
    command = Template(test.command)
    build = Template.shell(test.preparation) if test.preparation else None
    if not command.has_hole and not (build and build.has_hole):
        raise InputError("COMMAND is the same for every value. Put {} where the value goes.")
    names = read_list(source)
    if len(names) < 2:
        raise InputError("--values needs two or more, one a line, with the good end first.")
    for template in filter(None, [command, build]):
        template.check(names)
    filing = Filing(identity={"values": names})
    with open_bisection(method, Lineage.of_values(names), filing) as bisecting:
        places = Values(names, command, build, test.folder)
        return bisecting.conclude(bisecting.run(bisecting.probe_of(places), places.ready, None))
