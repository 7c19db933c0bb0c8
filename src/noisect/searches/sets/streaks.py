"""Has the test itself changed, so that the same question now gets other answers?

An outage looks the same for a while, so only a long streak of equal answers counts.
"""

import math
from collections import Counter

from noisect.stats.rates import Counts

_FAILURES_TO_STOP = 100  # in a row. A search recovers from a shorter outage.
_PASSES_TO_STOP = 500  # A burst of failures may be followed by many passes, too.
# A symptom must have come back this many times before its absence counts. One burst seldom does.
_RETURNS = 10
_SURPRISE = math.log(1000)  # A steady test gives so unlikely a streak once in a thousand.
# A rare flake has many long runs of passes, and a search dwells on versions that had bad luck.
_SURPRISE_AT_PASSES = math.log(1e9)


class Streak:
    """The latest run of equal answers, and what each question had answered before it."""

    def __init__(self) -> None:
        self.failing = False
        self.length = 0
        self._asked: Counter[int] = Counter()  # within the streak
        self._earlier: dict[bool, Counter[int]] = {False: Counter(), True: Counter()}
        self._before = Counts()  # of all questions
        self._returns = 0
        self._excused = 0

    def add(self, position: int, failed: bool) -> None:
        if failed != self.failing:
            self._earlier[self.failing].update(self._asked)
            self._before += Counts(self.length * self.failing, self.length)
            self.failing, self.length, self._excused = failed, 0, 0
            self._asked.clear()
            self._returns += failed
        self._asked[position] += 1
        self.length += 1

    @property
    def is_outage(self) -> bool:
        """Whether more tests in a row have failed than the earlier ones make likely."""
        has_passed = self.failing and self._before.passes > 0
        return has_passed and _surprise(self._before, self.length, failing=True) >= _SURPRISE

    def excuse(self) -> None:
        """Count anew from here, since the user may have put things right."""
        self._excused = self.length

    def witness(self) -> int | None:
        """During a long run of failures, a question that has passed and should be asked again."""
        if not self.failing or self.length < _FAILURES_TO_STOP // 2:
            return None
        best = [position for position, _ in self._earlier[False].most_common(1)]
        return next((p for p in best if self._asked[p] < _FAILURES_TO_STOP // 4), None)

    def change(self) -> str | None:
        """What has changed, as a sentence, if the streak is too long to be chance or an outage."""
        least = _FAILURES_TO_STOP if self.failing else _PASSES_TO_STOP
        if self.length - self._excused < least or not (self.failing or self._returns >= _RETURNS):
            return None
        before, since = self._on_the_same_questions()
        enough = _SURPRISE if self.failing else _SURPRISE_AT_PASSES
        if not before.tests or _surprise(before, since, self.failing) < enough:
            return None
        now = "failed" if self.failing else "passed"
        return (
            f"The environment changed: the last {self.length:,} runs all {now}, also where "
            f"{before.failures:,} of {before.tests:,} had failed before."
        )

    def _on_the_same_questions(self) -> tuple[Counts, int]:
        """The earlier counts of the questions that have changed sides, and their runs since."""
        changed = self._asked.keys() & self._earlier[not self.failing].keys()
        failures, passes = (sum(self._earlier[f][p] for p in changed) for f in (True, False))
        return Counts(failures, failures + passes), sum(self._asked[p] for p in changed)


def _surprise(before: Counts, runs: int, failing: bool) -> float:
    """-log of the chance of so many equal answers, by Laplace's rule of succession."""
    alike = before.failures if failing else before.passes
    log_ways = math.lgamma(alike + 1 + runs) - math.lgamma(alike + 1)
    return math.lgamma(before.tests + 2 + runs) - math.lgamma(before.tests + 2) - log_ways
