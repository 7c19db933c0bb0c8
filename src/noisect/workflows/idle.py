"""Stopping a search whose command never runs a test."""

from collections.abc import Iterable
from pathlib import Path

from noisect.errors import SetupError
from noisect.probes.set_up import quoting
from noisect.running.loop import Trial
from noisect.running.records import Record

# Some subsets, arms or values may hold no test, but hardly this many of the first in a row.
_PATIENCE = 12


class IdleWatch:
    """Sees a search's trials, until one of them shows that a test can run."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._has_run = any(record.answer is not None for record in records)
        self._unrun: list[Path] = []

    def see(self, subject: object, trial: Trial) -> None:
        if trial.lapse != "unrun":
            # Given no items, a runner may run everything, which says nothing of the items.
            self._has_run |= trial.answer is not None and subject != []
        elif trial.output and not self._has_run:
            self._unrun.append(trial.output)
            if len(self._unrun) >= _PATIENCE:
                self.require_a_test()

    def require_a_test(self) -> None:
        if self._unrun and not self._has_run:
            advice = "Check the paths, names and filters in it, and what goes in place of any {}."
            raise SetupError(quoting("The command runs no test.", self._unrun[-1], advice))
