"""Running `noisect bisect`, over commits or over a list of values."""

import shlex
from collections.abc import Callable, Collection, Container, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from noisect.cli.options import SearchOptions

if TYPE_CHECKING:
    from noisect.probes.cluster.commits import ClusterCommits
    from noisect.probes.places import Places
    from noisect.probes.readers.readings import Reading
    from noisect.probes.set_up import CodeChecks
    from noisect.probes.versions import VersionProbe
    from noisect.report.change import Description
    from noisect.workflows.past import PastResults
    from noisect.workflows.searching import OpenSearch

_SPARE_FOLDERS = 3


@dataclass(frozen=True, kw_only=True)
class _Method:
    """How to search, whatever the versions are."""

    command: Sequence[str]
    options: SearchOptions
    reading: "Reading"
    build: str | None = None
    suspects: Sequence[str] = ()
    switch_cost: float | None = None
    overlap: bool = False
    min_effect: float | None = None
    find_all: bool = False
    strict: bool = False
    history: "PastResults | None" = None

    @property
    def measured(self) -> bool:
        return self.reading.kind != "failure"

    @property
    def words(self) -> list[str]:
        return [*self.command, *filter(None, [self.build])]

    @property
    def identity(self) -> dict[str, Any]:
        chosen: dict[str, Any] = {"build": self.build, "all": self.find_all, "strict": self.strict}
        chosen["history"] = self.history and self.history.identity
        chosen = {name: value for name, value in chosen.items() if value}
        return {"command": self.command, **chosen, **self.reading.identity}


def run_bisect(
    cwd: Path,
    command: Sequence[str],
    good: Sequence[str],
    bad: str = "HEAD",
    *,
    paths: Sequence[str] = (),
    first_parent: bool = False,
    in_place: bool = False,
    keep: int | None = None,
    copy: Sequence[str] = (),
    reading: "Reading | None" = None,
    options: SearchOptions,
    **choices: Any,
) -> int:
    """Search the repository around `cwd`, print the verdict, and give the exit code."""
    from noisect.probes.cluster.runner import ClusterRunner
    from noisect.probes.git.access import reads_show
    from noisect.probes.git.checkout.in_place import InPlace
    from noisect.probes.git.checkout.tracing import CheckoutLab
    from noisect.probes.git.code_check import CodeCheck
    from noisect.probes.git.folders.blueprint import input_digests
    from noisect.probes.git.folders.pool import Folders
    from noisect.probes.git.folders.spoiling import FolderLab
    from noisect.probes.git.folders.untracked import paths_to_copy
    from noisect.probes.git.hints import hinted
    from noisect.probes.git.history import load_range
    from noisect.probes.git.repository import Repository
    from noisect.probes.readers.readings import Reading
    from noisect.probes.scripts import script_digests
    from noisect.report.change import Description
    from noisect.report.progress import say
    from noisect.workflows.searching import open_search

    method = _Method(command=command, options=options, reading=reading or Reading(), **choices)
    if in_place and (options.jobs > 1 or (keep or 1) > 1):
        other = "--jobs" if options.jobs > 1 else "--keep"
        raise click.UsageError(
            f"--in-place has only one checkout. Leave out {other} or --in-place."
        )
    if keep is not None and keep < options.jobs:
        raise click.UsageError(f"Each job needs a folder. Make --keep {options.jobs} or more.")
    spare = _SPARE_FOLDERS if method.build or method.measured else 0
    repo = Repository.discover(cwd)
    span = load_range(repo, good, bad, paths, first_parent)
    ends, pinned = (span.commits[0], span.commits[-1]), paths_to_copy(repo, copy)
    if in_place and pinned and (tracked := repo.git("ls-files", "--", *_literally(pinned))):
        raise click.UsageError(
            f"--in-place cannot replace the tracked {tracked.splitlines()[0]}. Copy it to a new "
            "name and run that, or leave out --in-place."
        )
    # A tracked script comes from the commit under test, whatever is in the checkout.
    scripts = {
        str(path): digest
        for path, digest in script_digests(method.words, repo.cwd).items()
        if not (path.is_relative_to(repo.root) and repo.git("ls-files", *_literally([path])))
    }
    identity = {
        **method.identity,
        "scripts": scripts,
        "folder": str(repo.cwd),
        "range": span.identity,
        "in_place": in_place,
        **({"copy": sorted(map(str, pinned))} if pinned else {}),
    }

    def describe(commit: str) -> Description:
        return Description.of_commit(repo.describe(commit))

    inputs = input_digests(repo, method.words, pinned)
    with open_search(repo.state_dir, "bisect", identity, options, inputs) as opened:
        for note in span.notes:
            say(note)
        weights = _weights(span.commits, method, lambda hint: hinted(repo, span, hint), "commit")
        search = _Search(opened, method, span.commits, describe, "commit", weights, span.parents)
        if isinstance(opened.runner, ClusterRunner):
            from noisect.probes.cluster.commits import ClusterCommits

            workers = ClusterCommits(
                opened.runner,
                repo,
                span.commits,
                command,
                build=method.build,
                pinned=pinned,
                spare=spare,
                reading=method.reading,
                overlap=method.overlap,
                say=say,
            )
            return opened.conclude(search.drive(workers, workers.ready, workers), search.report)
        if in_place:
            with InPlace(repo, command, method.build, say=say) as checkout:
                probe, code = search.probe_of(checkout), None
                if reads_show(repo.git_dir):
                    traced = CheckoutLab(repo, checkout, probe, ends[1])
                    code = CodeCheck(repo, ends, method.words, pinned, traced)
                result = search.drive(probe, checkout.ready, code)
            return opened.conclude(result, search.report)
        most, promised = keep or options.jobs + spare, keep is not None
        with Folders(
            repo,
            command,
            opened.directory,
            most,
            method.build,
            pinned,
            promised=promised,
            say=say,
            stopped=opened.runner.stopped,
        ) as folders:
            probe = search.probe_of(folders, folders.turn)
            lab = FolderLab(folders, probe, ends[1])
            result = search.drive(
                probe, folders.ready, CodeCheck(repo, ends, method.words, pinned, lab)
            )
            return opened.conclude(result, search.report)


def _literally(paths: Sequence[Path]) -> list[str]:
    return [f":(literal){path}" for path in paths]


def run_values(cwd: Path, values: str, **choices: Any) -> int:
    """Search the list in the file `values`, print the verdict, and give the exit code."""
    from noisect.inputs.lists import read_list
    from noisect.probes.places import Values
    from noisect.probes.process.template import Template
    from noisect.probes.scripts import script_digests
    from noisect.report.change import Description
    from noisect.workflows.searching import open_search, state_home

    method = _Method(**choices)
    command = Template(method.command)
    build = Template.shell(method.build) if method.build else None
    if not command.has_hole and not (build and build.has_hole):
        raise click.UsageError("COMMAND is the same for every value. Put {} where the value goes.")
    if build and method.options.jobs > 1:
        raise click.UsageError(
            "With --values, one build would overwrite another. Leave out --jobs, or build in "
            "COMMAND, in a folder for each value."
        )
    names = read_list(values)
    if len(names) < 2:
        raise click.UsageError("--values needs two or more, one a line, with the good end first.")
    for template in filter(None, [command, build]):
        template.check(names)
    scripts = {str(path): digest for path, digest in script_digests(method.words, cwd).items()}
    identity = {**method.identity, "scripts": scripts, "folder": str(cwd), "values": names}

    def hinted(hint: str) -> set[str]:
        return {name for name in names if hint.casefold() in name.casefold()}

    with open_search(state_home(), "bisect", identity, method.options) as opened:
        weights = _weights(names, method, hinted, "value")
        search = _Search(
            opened, method, names, lambda name: Description(name, [name]), "value", weights
        )
        places = Values(names, command, build, cwd)
        return opened.conclude(search.drive(search.probe_of(places), places.ready), search.report)


def _weights(
    versions: Sequence[str], method: _Method, hinted: Callable[[str], Container[str]], noun: str
) -> list[float] | None:
    from noisect.display.text import counted
    from noisect.report.progress import say

    suspects: set[str] = set()
    for hint in filter(None, method.suspects):
        matching = set(filter(hinted(hint).__contains__, versions[1:]))
        say(f"--suspect {shlex.quote(hint)} matches {counted(len(matching), noun)}.")
        suspects |= matching
    return [float(version in suspects) for version in versions] if suspects else None


class _Search:
    """A search with its report, ready to be run in some places."""

    def __init__(
        self,
        opened: "OpenSearch",
        method: _Method,
        versions: Sequence[str],
        describe: Callable[[str], "Description"],
        noun: str,
        weights: list[float] | None,
        parents: Any = None,
    ) -> None:
        from noisect.display.text import counted
        from noisect.report.change import ChangeReport
        from noisect.searches.change.search import ChangeSearch

        self._opened, self._method = opened, method
        self._ends = versions[0], versions[-1]
        self._size = counted(len(versions) - 1, noun)
        if method.history and method.measured:
            past = method.history.suspects(versions, parents)
            hinted = zip(versions, weights or [0.0] * len(versions), strict=True)
            weights = [weight + (version in past) for version, weight in hinted]
        self._search = ChangeSearch(
            versions,
            parents=parents,
            weights=weights,
            metric=method.measured,
            strict=method.strict,
            find_all=method.find_all,
            min_effect=method.min_effect,
            switch_cost=method.switch_cost or 0,
            **opened.settings,
        )
        if method.history and not method.measured:
            method.history.enter(opened.journal, versions, self._search)
        command = shlex.join(method.command)
        self.report = ChangeReport(self._search, describe, command, noun, method.reading.kind)

    def probe_of(
        self, places: "Places", turn: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> "VersionProbe":
        from noisect.probes.versions import VersionProbe
        from noisect.report.progress import say

        runner, method = self._opened.runner, self._method
        return VersionProbe(runner, places, method.reading, say, overlap=method.overlap, turn=turn)

    def drive(
        self,
        probe: "VersionProbe | ClusterCommits",
        ready: Callable[[], Collection[str]],
        code: "CodeChecks | None" = None,
    ) -> Any:
        from noisect.display.text import counted
        from noisect.probes.set_up import CheckedProbe
        from noisect.report.progress import say
        from noisect.running.loop import Trial
        from noisect.workflows.watching import ChangeWatch

        method, search = self._method, self._search
        search.ready = ready
        checked = CheckedProbe(probe, self._ends, code, say)

        def test(version: str) -> Trial:
            trial = checked(version)
            if method.switch_cost is None:
                search.switch_cost = probe.switch_cost
            return trial

        say(f"Searching {self._size}.")
        watch = ChangeWatch(search, checked, method.options.jobs)
        result = self._opened.run(search, test, self.report, watch)
        if logs := method.reading.mismatched:
            say(f"{counted(len(logs), 'failure')} did not match --match, such as {logs[-1]}")
        return result
