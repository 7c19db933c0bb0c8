"""A suite as its own pytest sees it, and the victim's outcome after a subset of it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from noisect.errors import InputError
from noisect.inputs.junit import ReportedCase
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.finished import Finished
from noisect.probes.readers.counts import scored
from noisect.probes.readers.readings import Reading
from noisect.running.loop import Trial

_PLUGIN = Path(__file__).with_name("plugin")
_MOST_CRASHES = 10  # Each costs another run of the subset.
_RERUN = "rerun"  # how pytest-rerunfailures reports a failure that it will try again

Events = Mapping[str, list[list[Any]]]


class CollectedTest(NamedTuple):
    file: str
    place: str  # its function, and which of that function's cases it is
    nodeid: str


class Suite:
    """The tests that `command` selects. `items` are those other than the victim, in order.

    A file is an item too if none of its tests is selected, and then stands for importing it.
    """

    def __init__(
        self,
        runner: CommandRunner,
        command: Sequence[str],
        victim: str,
        reading: Reading | None = None,
    ) -> None:
        self._command, self._reading = command, reading or Reading()
        listing, events = self._pytest(runner, {})
        if "files" not in events:
            listing.require_space()
            raise listing.error(
                "did not list its tests",
                "After --, give a command that runs pytest on this machine, and that passes on "
                "PYTHONPATH and PYTEST_ADDOPTS.",
            )
        self._cases: dict[str, CollectedTest] = {
            name: CollectedTest(*rest) for name, *rest in events["test"]
        }
        self._files = list(dict.fromkeys([*events["files"][0], *self._files_of(self._cases)]))
        self.victim = self._named(victim, listing, events)
        with_tests = self._files_of(self._cases)
        self.items = [file for file in self._files if file not in with_tests]
        self.items += [name for name in self._cases if name != self.victim]
        self.is_seeded = "seeded" in events
        self._victim_ran = False
        self.crashed: set[str] = set()
        if not self.items:
            raise InputError(
                f"{self.victim} is the only test that was collected. After --, give the command "
                "that runs the whole suite."
            )

    def follow(self, report: Sequence[ReportedCase], source: str) -> None:
        """Suspect only the tests that ran before the victim in this report, and in its order."""
        names = {_reported_as(case.nodeid): name for name, case in self._cases.items()}
        ran = list(dict.fromkeys(filter(None, (names.get(case[:2]) for case in report))))
        if self.victim not in ran:
            raise InputError(
                f"{source} does not list {self.victim}. Give the report of a run that failed."
            )
        earlier = ran[: ran.index(self.victim)]
        with_tests = self._files_of([*earlier, self.victim])
        self.items = [file for file in self._files if file not in with_tests] + earlier
        if not self.items:
            raise InputError(f"No test ran before {self.victim} in {source}, so none polluted it.")

    def file_of(self, item: str) -> str:
        return self._cases[item].file if item in self._cases else item

    def identity(self) -> list[str]:
        """The items in a form that stays the same when ids hold a time or an address."""
        return [self._cases[item].place if item in self._cases else item for item in self.items]

    def run(self, runner: CommandRunner, subset: Sequence[str]) -> Trial:
        """Whether the victim fails after `subset`. Only their files are imported."""
        files = self._files_of([*subset, self.victim])
        tests = [name for name in [*subset, self.victim] if name in self._cases]
        for _ in range(_MOST_CRASHES):
            plan = {
                "files": [file for file in self._files if file in files],
                "tests": [[name, self._cases[name].place] for name in tests],
            }
            test, events = self._pytest(runner, plan)
            last = events["start"][-1][0] if events["start"] else None
            if last in (None, self.victim) or test.code is None:
                break
            # The victim never runs after a test that ends pytest, so try again without that one.
            self.crashed.add(last)
            tests.remove(last)
        answer = self._answer(test, events, started=last == self.victim)
        if answer is not False:
            test.require_space()
        self._victim_ran |= answer is not None
        if not subset and not self._victim_ran and test.code is not None:
            raise test.error(
                f"{'skipped or xfailed' if last else 'did not run'} {self.victim} on its own",
                "Give pytest what that test needs, or --runxfail if it is marked xfail.",
            )
        trial = Trial(answer, test.seconds, test.output)
        return scored(trial, test) if test.asked else trial

    def _answer(self, test: Finished, events: Events, *, started: bool) -> bool | None:
        if test.forked and test.forked.trials is not None:
            return bool(test.forked.failures) if test.forked.trials and started else None
        if not started:
            return [self.file_of(self.victim), "failed"] in events["uncollected"] or None
        outcomes = {outcome for outcome, _ in events["outcome"]}
        if outcomes & {"failed", _RERUN}:
            return True
        if not events["end"]:  # it crashed or hung
            return True if test.code == 0 else test.failed()
        return False if ["passed", "call"] in events["outcome"] else None

    def _files_of(self, items: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(map(self.file_of, items))

    def _named(self, victim: str, listing: Finished, events: Events) -> str:
        path, colons, rest = victim.partition("::")
        file = os.path.relpath(Path(path).resolve())
        # pytest prints other scripts in a case's id as escapes.
        for name in (rest, _escaped_case(rest)):
            if (typed := file + colons + name) in self._cases:
                return typed
        for name, case in self._cases.items():
            if case.nodeid == victim:
                return name
        if any(file == broken for broken, _ in events["uncollected"]):
            raise listing.error(f"could not collect {file}", "Make that file import first.")
        inside = [n for n in self._cases if n.startswith((f"{victim}[", f"{victim}::"))]
        similar = inside[:3] or get_close_matches(victim, self._cases)
        advice = f"Did you mean {' or '.join(similar)}?" if similar else "Give one test's full id."
        raise InputError(
            f"{victim} is not among the {len(self._cases):,} tests that pytest selected. {advice}"
        )

    def _pytest(self, runner: CommandRunner, plan: dict[str, Any]) -> tuple[Finished, Events]:
        before = {name: os.environ.get(name) for name in ("PYTHONPATH", "PYTEST_ADDOPTS")}
        with TemporaryDirectory(prefix="noisect-") as folder:
            Path(folder, "plan.json").write_text(json.dumps({**plan, "environment": before}))
            log = Path(folder, "events")
            log.touch()
            environment = {
                **os.environ,
                "NOISECT_PYTEST": folder,
                "PYTHONPATH": os.pathsep.join(filter(None, [before["PYTHONPATH"], str(_PLUGIN)])),
                "PYTEST_ADDOPTS": f"{before['PYTEST_ADDOPTS'] or ''} -p noisect_order",
            }
            capture = self._reading.capture if plan else self._reading.once
            test = runner.execute(self._command, env=environment, timed=bool(plan), capture=capture)
            events: Events = defaultdict(list)
            for line in log.read_text().split("\n")[:-1]:
                kind, *details = json.loads(line)
                events[kind].append(details)
        return test, events


def _reported_as(nodeid: str) -> tuple[str, str]:
    """The class and the name that pytest's JUnit report gives a test."""
    path, bracket, case = nodeid.partition("[")
    file, *names = path.split("::")
    return ".".join([file.removesuffix(".py").replace("/", "."), *names[:-1]]), "".join(
        names[-1:]
    ) + bracket + case


def _escaped_case(name: str) -> str:
    function, bracket, case = name.partition("[")
    return function + bracket + case.encode("unicode_escape").decode()
