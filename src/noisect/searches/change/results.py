"""What a search for a change says, at its end and on the way."""

from dataclasses import dataclass
from typing import Any, Generic, Literal

from noisect.display.charts import Bar, Bars
from noisect.display.notebook import failure_bars
from noisect.searches.base import Result, Subject, Verdict
from noisect.stats.rates import Counts
from noisect.stats.steps import StepSize

Direction = Literal["worse", "better"]


@dataclass(frozen=True)
class Change(Generic[Subject]):
    """`before` and `after` count the tests without and with it."""

    version: Subject
    direction: Direction
    before: Counts
    after: Counts
    step: StepSize | None


@dataclass(frozen=True, kw_only=True)
class ChangeResult(Result[Subject]):
    """What a search for a change knows.

    Attributes:
        before: The tests without the culprit; for `none`, those of the good end.
        after: The tests with it, or of the bad end.
        is_part: The change that was found is not the only one between the ends.
        symptom: The ways of failing that count, where the failures said how they failed.
        other_failures: Those that did not count.
    """

    direction: Direction | None
    before: Counts
    after: Counts
    step: StepSize | None
    changes: list[Change[Subject]]
    is_part: bool
    symptom: list[str]
    other_failures: list[str]

    def contrast(self) -> Bars:
        none = self.verdict == Verdict.NONE
        first, second = ("Good end", "Bad end") if none else ("Before", "After")
        if step := self.step:
            levels = [(first, step.before, False), (second, step.after, True)]
            return Bars("Typical reading", [Bar(n, v, f"{v:.5g}", mark) for n, v, mark in levels])
        # Measurements are counted as tests that never fail.
        failed = self.before.failures or self.after.failures
        return failure_bars({first: self.before, second: self.after} if failed else {})


@dataclass(frozen=True)
class ChangeProgress:
    """`profile` is the belief's mass in equal slices of the range, oldest first."""

    profile: list[float]
    suspects: list[tuple[Any, float]]
    no_change: float
    rate_before: float
    rate_after: float
    tests_left: int | None
