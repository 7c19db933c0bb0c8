"""What a search's first answers say about the test itself: it never passes, or never fails."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from noisect.display.text import counted, duration
from noisect.errors import SetupError
from noisect.probes.set_up import CheckedProbe, quoting
from noisect.report.progress import say
from noisect.running.loop import Trial
from noisect.running.records import Record
from noisect.searches.base import Verdict
from noisect.searches.change.search import ChangeSearch
from noisect.searches.item.search import ItemSearch
from noisect.stats import shares
from noisect.stats.clearing import passes_to_clear
from noisect.stats.rates import Counts

_MOST_FAILURES = 20  # A test that passes one time in four has passed by then, 997 times in 1,000.
_PASSES_TO_MENTION = 30  # A flake of 10% has shown by then, 19 times in 20.
_CHANGE_SEEN = 0.02  # The chance of "no change", below which the set-up is not in doubt.


class FailureWatch(ABC):
    """Raises SetupError, or tells the user, as soon as the answers call for it."""

    # Where the search's two ends are, in words.
    first: str
    last: str
    split: shares.Split

    def __init__(self, confidence: float, jobs: int) -> None:
        self._confidence, self._jobs = confidence, jobs
        self._failures = self._passes = 0
        self._seconds = 0.0
        self._failure_log: Path | None = None
        self._mentioned = False

    @abstractmethod
    def at_ends(self) -> tuple[Counts, Counts]: ...

    @abstractmethod
    def advice(self) -> str:
        """The likely next steps, for a test that always fails."""

    def take_up(self, records: Iterable[Record]) -> None:
        for record in records:
            self._count(Trial(record.answer, record.seconds))

    def see(self, trial: Trial) -> None:
        self._count(trial)
        if self._failures >= _MOST_FAILURES:
            self._require_a_pass()
        looks = not self._failures and not self._mentioned and self._passes >= _PASSES_TO_MENTION
        if looks and (runs := self.at_ends()[1].tests) >= _PASSES_TO_MENTION:
            self._mentioned = True
            self._mention(runs)

    def conclude(self, verdict: Verdict) -> None:
        if verdict in (Verdict.NONE, Verdict.AMBIGUOUS):
            self._require_a_pass()

    def _count(self, trial: Trial) -> None:
        if trial.answer is True or trial.lapse == "failed":
            self._failures += 1
            self._failure_log = trial.output
        elif trial.answer is not None:
            self._passes += 1
            self._seconds += trial.seconds or 0

    def _require_a_pass(self) -> None:
        if self._passes or not self._failures:
            return
        # The ends have both failed, or the failures are of a kind that gives no answer.
        first, last = self.at_ends()
        if first.rate == last.rate:
            raise self._never_passed()

    def _never_passed(self) -> SetupError:
        cause = f"The test failed in all {counted(self._failures, 'run')}, {self.first} too."
        return SetupError(quoting(cause, self._failure_log, self.advice()))

    def _mention(self, runs: int) -> None:
        left = max(passes_to_clear((1 - self._confidence) * self.split.clearing) - runs, 1)
        time = duration(max(left * self._seconds / self._passes / self._jobs, 1))
        say(
            f"The symptom has not shown in {runs} runs {self.last}. Ruling it out takes at "
            f"least {left:,} more ({time}). Stop now if this command should have shown it."
        )


class ChangeWatch(FailureWatch):
    first, last = "at the good end", "of the bad end"
    split = shares.VERSIONS

    def __init__(self, search: ChangeSearch[Any], probe: CheckedProbe | None, jobs: int) -> None:
        super().__init__(search.confidence, jobs)
        self._search, self._probe = search, probe

    def at_ends(self) -> tuple[Counts, Counts]:
        return self._search.at_ends()

    def advice(self) -> str:
        return (self._probe and self._probe.hint()) or (
            "Run it by hand, and see that it can pass. If it needs a build or an install, give a "
            "--build that works in any copy of the checkout. If the good end has the symptom "
            "already, start from an earlier one."
        )

    def see(self, trial: Trial) -> None:
        super().see(trial)
        if self._probe and self._probe.wants_news:
            self._probe.hear(self._sees_change())

    def conclude(self, verdict: Verdict) -> None:
        super().conclude(verdict)
        if verdict == Verdict.AMBIGUOUS and not self._passes and self._search.result.other_failures:
            raise self._never_passed()  # The rest failed too, though not as the bad end does.
        if self._probe and verdict == Verdict.NONE:
            self._probe.before_clearing()
        elif self._probe and verdict == Verdict.AMBIGUOUS:
            self._probe.hear(self._sees_change())

    def _sees_change(self) -> bool:
        return self._search.progress().no_change < _CHANGE_SEEN


class ItemWatch(FailureWatch):
    first, last = "with no items", "with all the items"
    split = shares.EVEN

    def __init__(self, search: ItemSearch, jobs: int, victim: bool = False) -> None:
        super().__init__(search.confidence, jobs)
        self._search, self._victim = search, victim
        if victim:
            self.first, self.last = "on its own", "after the whole suite"

    def at_ends(self) -> tuple[Counts, Counts]:
        return self._search.at_ends()

    def advice(self) -> str:
        if self._victim:
            return "The victim fails alone, so no other test is to blame. See that it can pass."
        return "Run it by hand with a few items, and see that it can pass."
