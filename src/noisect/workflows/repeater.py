"""`--repeat`: between a probe and its search, it sets how many trials each run has."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from noisect.display.text import counted
from noisect.errors import SetupError
from noisect.probes.process.repeating import Repeats
from noisect.probes.readers.readings import Reading
from noisect.probes.set_up import quoting
from noisect.report.progress import say
from noisect.running.journal import Journal
from noisect.running.loop import Trial
from noisect.running.pacing import Pacing, Timed
from noisect.stats.repeats import Batch, Design, Side

_NOTE = "repeats"


class Subjects(NamedTuple):
    """What is known of them at the start. The first runs go to these.

    Attributes:
        ends: A subject that has the culprit if any has, and one that has not, if known.
        others: Subjects to stand in for the first, where it is not known.
        high_share: The share of the others that have the culprit.
        switch_cost: Gives the cost of going to another subject, in runs.
    """

    ends: Mapping[Side, Any]
    others: Iterator[Any] | None = None
    high_share: float = 1 / 2
    switch_cost: Callable[[], float] = lambda: 0


class Repeater:
    """Any thread may call `read`. The first call makes a few runs of its own, which are no answers.

    A journal keeps those runs as a note, so that a resumed search goes on as it was.
    """

    def __init__(self, journal: Journal, reading: Reading, subjects: Subjects) -> None:
        self._journal, self._reading, self._subjects = journal, reading, subjects
        self._pacing = Pacing(reading.repeat or None, subjects.high_share)
        self._lock = threading.Lock()
        self._first_runs: list[tuple[Side | None, Timed]] = []
        self._declined = ""
        self._noted: Design | None = None
        self._has_begun = False
        if saved := journal.notes().get(_NOTE):
            self._resume(*saved)

    def read(self, probe: Callable[[Any], Trial], subject: Any) -> Trial:
        with self._lock:
            if not self._has_begun:
                self._pacing.begin(lambda side, design: self._first_run(probe, side, design))
                self._has_begun = True
                self._announce()
        trial = probe(subject)
        with self._lock:
            if trial.repeated:
                self._add(subject, trial.repeated)
                if self._pacing.reconsider():
                    self._announce()
        return trial

    def note(self) -> None:
        """Call it from the journal's thread, before an answer is kept."""
        if (design := self._pacing.design) != self._noted:
            self._journal.note(**{_NOTE: [design, self._first_runs]})
            self._noted = design

    def _resume(self, design: list[int], first_runs: list[Any]) -> None:
        for number, (side, (batch, *times)) in enumerate(first_runs):
            self._first_runs.append((side, run := Timed(Batch(*batch), *times)))
            self._pacing.add(side or number, run, side)
        self._pacing.design = self._noted = Design(*design)
        self._has_begun = True
        self._announce()

    def _first_run(self, probe: Callable[[Any], Trial], side: Side, design: Design) -> Timed | None:
        ends, others = self._subjects.ends, self._subjects.others
        if side not in ends and not (side == "high" and others):
            return None
        subject = ends[side] if side in ends or not others else next(others)
        self._ask_for(design)
        trial = probe(subject)
        if trial.lapse == "unrepeated":
            cause = "--repeat found no {n} in the command, and no pytest took up its plugin."
            advice = (
                "Put {n} where the number of trials goes, as in `go test -count={n}`. A wrapper of "
                "pytest must pass on PYTHONPATH, PYTEST_ADDOPTS and NOISECT_REPEAT."
            )
            raise SetupError(quoting(cause, trial.output, advice))
        if run := trial.repeated:
            self._declined = self._declined or trial.remark
            self._first_runs.append((side if side in ends else None, run))
            self._add(subject, run)
        return run

    def _add(self, subject: Any, run: Timed) -> None:
        side = next((side for side, end in self._subjects.ends.items() if end == subject), None)
        name: Hashable = tuple(subject) if isinstance(subject, list) else subject
        self._pacing.switch_seconds = self._subjects.switch_cost() * run.seconds
        self._pacing.add(side or (hash(name),), run, side)

    def _ask_for(self, design: Design) -> None:
        costs = self._pacing.costs
        self._reading.ask_for(Repeats(design, costs.trial if costs else None))

    def _announce(self) -> None:
        self._ask_for(design := self._pacing.design)
        if design.trials > 1:
            fails = "any" if design.enough == 1 else f"{design.enough:,} or more"
            say(f"Each run has {counted(design.trials, 'trial')}, and fails if {fails} of them do.")
        elif self._declined:
            say(f"Each run has one trial. pytest cannot be copied, since {self._declined}.")
        elif not self._pacing.can_repeat:
            say("Each run has one trial, since the test was not seen to pass twice in one process.")
        else:
            say("Each run has one trial, since more would teach too little for their time.")
