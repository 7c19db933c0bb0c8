"""Choosing how many trials each run has: by a few first runs, and again as the search goes on."""

import math
from collections.abc import Callable, Hashable
from statistics import median
from typing import NamedTuple

from noisect.stats.repeats import Batch, Costs, Design, FlakeModel, Flakes, Side, sizes_up_to

_FIRST_TRIALS, _GROWTH = 4, 8
_FAILURES_TO_COUNT = 16  # A first run goes on to so many, to show how they hang together.
_FAILURES_TO_KNOW = 2  # They give the rate to a factor of 2, which costs a tenth of the speed.
_MOST_FIRST_RUNS, _LONGEST_RUNS, _LOW_RUNS = 8, 2, 3
_TRIES_TO_REPEAT = 4  # A test that fails half of the time may not pass twice in as many tries.
_LONG_RUN = 5  # seconds. Beyond this, see what the start costs before asking for more trials.
# Another design changes the rates under the search's feet, so it must be this much better.
_WORTH_A_CHANGE = 2
_FAILURES_AT_LOW = 4  # with no culprit: they give that rate well enough to draw a line above it
_QUICK_START = 0.8  # of the usual one
_PLANNED_DIGITS = 4  # of a rate: a plan cannot tell finer ones apart
_LATER_LOOKS = 1.2
_SHARE_OF_SWITCH = 0.4  # of a bisection's runs follow a switch, when each says nearly a bit


class Timed(NamedTuple):
    """One run. `in_trials` is the part of its `seconds` that they took, if the runner says."""

    batch: Batch
    seconds: float
    in_trials: float | None = None


Measure = Callable[[Side, Design], Timed | None]


class Pacing:
    """`trials` is the user's number, or None. `high_share` of the subjects have the culprit."""

    def __init__(self, trials: int | None, high_share: float) -> None:
        self.design = Design()
        self.can_repeat = False
        self.switch_seconds = 0.0
        self._fixed, self._model = trials, FlakeModel(high_share)
        self._runs: list[Timed] = []
        self._next_look = 0.0

    def begin(self, measure: Measure) -> None:
        """`measure` runs a subject with the culprit, or one without, and has it `add`ed.

        It gives None if that subject is unknown or cannot be tested.
        """
        trials: int | None = min(_FIRST_TRIALS, self._fixed or _FIRST_TRIALS)
        while trials and measure("high", Design(trials, _FAILURES_TO_COUNT)):
            trials = self._next_first_run()
        self.choose()
        for _ in range(_LOW_RUNS):
            if self.design.trials == 1 or (self._fixed and not self._is_counted):
                return
            low = measure("low", self._for_counting())
            if low and low.batch.failures:  # Both rates matter now, and must be known better.
                measure("high", self._for_counting())
            self.choose()
            if not low or low.batch.failures == 0 or (low.batch.failures or 0) >= _FAILURES_AT_LOW:
                return

    def add(self, subject: Hashable, run: Timed, side: Side | None = None) -> None:
        self._runs.append(run)
        # The subject with the culprit is the one whose failures the search will go by.
        self.can_repeat |= run.batch.can_repeat and side != "low"
        if not run.batch.is_spoiled:
            self._model.add(subject, self._as_far_as_it_got(run), side)

    def choose(self) -> None:
        self._next_look = _LATER_LOOKS * len(self._runs)
        self.design = self._best() if self.can_repeat else Design()

    def reconsider(self) -> bool:
        """Now and then, look for a much better design. Say whether there is a new one."""
        if not self.can_repeat or len(self._runs) < self._next_look:
            return False
        self._next_look = _LATER_LOOKS * len(self._runs)
        flakes, costs, best = self._model.flakes(), self._costs_with_switch(), self._best()
        now, then = (flakes.yields(d.trials, costs)[d.enough - 1] for d in (self.design, best))
        if changes := bool(then > _WORTH_A_CHANGE * now):
            self.design = best
        return changes

    @property
    def costs(self) -> Costs | None:
        """None until a run has been timed."""
        if split := [(run, run.in_trials) for run in self._runs[-100:] if run.in_trials]:
            start = median(run.seconds - inside for run, inside in split)
            trial = sum(inside for _, inside in split) / sum(run.batch.trials for run, _ in split)
            return Costs(start, trial, stops_early=True)
        # A run that failed and gave no count may have stopped at any trial.
        whole = [(r.batch.trials, r.seconds) for r in self._runs if r.batch.failures is not None]
        return Costs.fitted(whole) if whole else None

    @property
    def _is_counted(self) -> bool:
        """Whether the runner counts failures. Until one has come, it makes no difference."""
        failed = [run.batch.failures for run in self._runs if run.batch.failures != 0]
        return 2 * failed.count(None) < len(failed)

    def _for_counting(self) -> Design:
        """Trials are cheap until they take as long as the start."""
        trials, costs = self.design.trials, self._costs_with_switch()
        if self._is_counted and not self._fixed:
            trials = min(max(trials, int(costs.start / costs.trial)), self._most_trials())
        return Design(trials, _FAILURES_TO_COUNT)

    def _as_far_as_it_got(self, run: Timed) -> Batch:
        """A loop that stops at its first failure gives no count, but its time tells how soon."""
        if run.batch.failures is not None or not (costs := self.costs):
            return run.batch
        most = (run.seconds - _QUICK_START * costs.start) / costs.trial
        return Batch(None, min(max(math.ceil(most), 1), run.batch.trials))

    def _best(self) -> Design:
        sizes = [self._fixed] if self._fixed else sizes_up_to(self._most_trials())
        return self._model.flakes().best(sizes, self._costs_with_switch(), self._is_counted)

    def _costs_with_switch(self) -> Costs:
        costs = self.costs
        assert costs is not None
        return costs._replace(start=costs.start + _SHARE_OF_SWITCH * self.switch_seconds)

    def _most_trials(self) -> int:
        timed = max(run.batch.trials for run in self._runs if run.batch.failures is not None)
        return self._fixed or self._costs_with_switch().most_trials(timed)

    def _next_first_run(self) -> int | None:
        """The trials for the next run of the subject with the culprit, or None if it needs none."""
        runs, last = self._runs, self._runs[-1]
        if not self.can_repeat:
            # A runner that was asked for more and ran one cannot repeat.
            if len(runs) >= _TRIES_TO_REPEAT or last.batch.is_spoiled or last.batch.trials == 1:
                return None
            return 2 if last.batch.failures is None else _GROWTH * 2
        failures = sum(
            _FAILURES_TO_KNOW if run.batch.failures is None else run.batch.failures for run in runs
        )
        sizes = {run.batch.trials for run in runs if run.batch.failures is not None}
        is_timed = len(sizes) > 1 or last.in_trials is not None or bool(self._fixed)
        if not is_timed and last.seconds > _LONG_RUN:
            return 1
        most = self._most_trials()
        longest = sum(2 * run.batch.trials >= most for run in runs)
        if (failures >= _FAILURES_TO_KNOW or longest >= _LONGEST_RUNS) and is_timed:
            return None
        if len(runs) >= _MOST_FIRST_RUNS:
            return None
        grown = _GROWTH * max(sizes)
        return self._fixed or (min(grown, most) if is_timed else grown)


class Planned(NamedTuple):
    """The failure rates of whole runs, and the mean time of one."""

    design: Design
    before: float
    after: float
    seconds: float


def planned(
    before: float, after: float, trials: int, one_run: float, trial: float, switch: float
) -> Planned:
    """For independent trials whose rates and times are known. With `trials` of 0, the best."""
    flakes, costs = (
        Flakes.independent(before, after),
        Costs(max(one_run - trial, trial / 100), trial),
    )
    with_switch = costs._replace(start=costs.start + _SHARE_OF_SWITCH * switch)
    sizes = [trials] if trials else sizes_up_to(with_switch.most_trials())
    design = flakes.best(sizes, with_switch, counted=True)
    low, high = flakes.failing(design.trials)[design.enough - 1, :, 0].round(_PLANNED_DIGITS)
    return Planned(design, float(low), float(high), costs.start + design.trials * trial)
