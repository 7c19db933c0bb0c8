"""Turning a finished test into an answer: pass or fail, its wall time, or a number it printed."""

import math
import re
from collections.abc import Container
from pathlib import Path
from typing import Any, Literal, Self

from noisect.probes.process.capture import NOTHING, Capture
from noisect.probes.process.finished import Finished
from noisect.probes.process.output import KEPT_AT_EACH_END
from noisect.probes.process.repeating import Repeats
from noisect.probes.process.replays import refuse_replay
from noisect.probes.readers.counts import scored
from noisect.probes.readers.metric import Metric
from noisect.probes.readers.unrun import ran_no_test
from noisect.probes.readers.ways import ways_of
from noisect.running.loop import Trial
from noisect.searches.base import Worse
from noisect.stats.repeats import Design

_TIMED_OUT = 124  # as timeout(1) exits


class Reading:
    """How the tests of one search are read.

    `metric` says which number to read, and `worse` which way is bad, if the user has said. A
    failure whose output lacks `match` is a skip, or a pass if `mismatch_passes`; `mismatched` lists
    the logs of those. `repeat` is the trials for each run, or 0 to choose them. `junit` names the
    report in which a run counts them.
    """

    def __init__(
        self,
        kind: Literal["failure", "time", "metric"] = "failure",
        *,
        metric: Metric | None = None,
        worse: Worse | None = None,
        match: re.Pattern[str] | None = None,
        mismatch_passes: bool = False,
        repeat: int | None = None,
        junit: str | None = None,
    ) -> None:
        self.kind, self.worse, self.metric = kind, worse, metric or Metric()
        self.capture = self.metric.capture if kind == "metric" else NOTHING
        self.repeat, self._junit = repeat, junit
        if repeat is not None:
            self.ask_for(Repeats(Design()))
        # For any other run of the command, such as an experiment.
        self.once = Capture(repeats=self.capture.repeats)
        self.mismatched: list[Path] = []
        self._match, self._mismatch_passes = match, mismatch_passes
        self._with_ways = False

    def ask_for(self, repeats: Repeats) -> None:
        """For the runs that start from now on."""
        self.capture = Capture(file=self._junit, repeats=repeats)

    def with_ways(self) -> Self:
        """Let each failure say how it failed, unless `match` names the symptom."""
        self._with_ways = not self._match
        return self

    @property
    def identity(self) -> dict[str, Any]:
        """All that gives an answer its meaning, for a journal."""
        settings = {
            "reading": self.kind != "failure" and self.kind,
            **self.metric.identity,
            "repeat": self.repeat is not None and [self.repeat, self._junit],
            "match": self._match and [self._match.pattern, self._mismatch_passes],
        }
        return {name: value for name, value in settings.items() if value}

    def trial(self, test: Finished, *, unreachable: Container[int] = ()) -> Trial:
        """The test with its answer. The exit codes in `unreachable` give None, as a skip does."""
        if test.code in unreachable:
            return Trial(None, test.seconds, test.output)
        if test.code != 0:
            test.require_space(self._match)
        failed = test.failed()
        if failed is False:  # These tools replay only passes.
            refuse_replay(test)
        trials = test.forked.trials if test.forked else None
        if failed is not None and (
            ran_no_test(test, self._match) if trials is None else not trials
        ):
            return Trial(None, test.seconds, test.output, lapse="unrun")
        if self.kind == "metric" and failed is False:
            figure = self.metric.read(test)
            printed = test.text if test.result is None else test.result[:KEPT_AT_EACH_END]
            return Trial(figure.value, test.seconds, test.output, figure=figure, printed=printed)
        answer = self._answer(test, failed)
        ways = ways_of(test) if answer is True and self._with_ways else ()
        trial = Trial(answer, test.seconds, test.output, ways=ways)
        return scored(trial, test) if test.asked else trial

    def _answer(self, test: Finished, failed: bool | None) -> bool | float | None:
        if failed and self._match and not self._match.search(test.text):
            return self._other_failure(test)
        if self.kind == "failure" or failed is None:
            return failed
        if failed:
            # A test that broke off did not do the work, so its time and output mean nothing.
            return math.inf if test.code in (None, _TIMED_OUT) else None
        return test.seconds

    def _other_failure(self, test: Finished) -> bool | None:
        if test.output.stat().st_size > 2 * KEPT_AT_EACH_END:
            raise test.error(
                "failed with over 1 MiB of output, and --match is not in the start or the end, "
                "which are all that is kept",
                "Make it print less, for example with a quiet option.",
            )
        self.mismatched.append(test.output)
        # It may have broken off before the symptom could show.
        return False if self._mismatch_passes else None
