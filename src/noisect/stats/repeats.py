"""How many trials should one process run, and how many must fail for the run to count as failed?

A *run* is one process, and is one answer. Its *trials* share a hash seed and a machine, so they are
no separate evidence. The choice only sets how fast a search goes: any is fair to a bet on a coin,
if it is the same for both sides.

The model: a run is *prone* with chance w, and then each of its trials fails with chance q. A flake
that the hash seed fixes has a q near 1, and its repeats teach nothing.
"""

import math
from collections.abc import Hashable, Sequence
from itertools import combinations, product
from statistics import median
from typing import Literal, NamedTuple, Self

import numpy as np

from noisect.stats.rates import TINY, Floats

MOST_TRIALS = 100_000
SPOILED_FROM = 8  # If all but one of so many trials fail, the first has spoiled the rest.

# The prior: even in the log odds of q, mostly on independent trials, and often on a subject
# without the culprit never failing. Such a subject fails at a share of the rate with it.
_RATES = 1 / (1 + np.exp(-np.concatenate([np.linspace(-10, 2, 37), [3, 5]])))
_PRONE = {1: 0.84, 0.6: 0.04, 0.3: 0.04, 0.1: 0.04, 0.03: 0.04}
_SHARES = {0: 0.6, 1 / 16: 0.08, 1 / 8: 0.08, 1 / 5: 0.08, 1 / 3: 0.07, 1 / 2: 0.05, 1: 0.04}
_ODD_SUBJECT = 0.02  # the chance that a subject has a rate of its own, as a broken commit has
_MOST_SUBJECTS = 256  # More would teach the model nothing new.
_GUESSES = 80  # the likeliest points of the grid, over which designs are compared
_MOST_ENOUGH = 64  # Rates are told apart long before so many failures.
_HIGH_SHARE = 0.45  # of a search's runs have the culprit: about the channel's optimal mass
_MOST_STARTS = 6  # Trials that take this many times the start leave little of it to save.
_GROWTH = 16  # Times are not trusted beyond this many times the trials that have been timed.
_LEAST_SHARE_OF_TIME = 0.05  # for the trials, or the start, where timing cannot tell them apart
# A search loses more to doubtful answers than their information says, since its checks follow each
# one up. So information counts with this power, which was tuned with benchmarks/batches.py.
_DECISIVE = 2.5
_TIMES_KEPT = 40
_HALVINGS, _ROUNDING = 40, 1e-12

Side = Literal["low", "high"]


class Design(NamedTuple):
    """A run has up to so many `trials`, and fails if `enough` of them do."""

    trials: int = 1
    enough: int = 1


class Batch(NamedTuple):
    """The trials of one run. `failures` is None if some failed, and the runner gave no count."""

    failures: int | None
    trials: int

    @property
    def is_spoiled(self) -> bool:
        return self.trials >= SPOILED_FROM and self.failures == self.trials - 1

    @property
    def can_repeat(self) -> bool:
        """Whether it shows that a trial can pass after another has run."""
        return self.failures is not None and self.trials - self.failures >= 2


class Costs(NamedTuple):
    """In seconds. A runner that `stops_early` does so once enough trials have failed."""

    start: float
    trial: float
    stops_early: bool = False

    @classmethod
    def fitted(cls, runs: Sequence[tuple[int, float]]) -> Self:
        """From (trials, seconds), by Theil and Sen's line, which a first build cannot tilt."""
        runs = [*runs[: _TIMES_KEPT // 4], *runs[_TIMES_KEPT // 4 :][-_TIMES_KEPT:]]
        pairs = (sorted(pair) for pair in combinations(runs, 2))
        slopes = [(t2 - t1) / (n2 - n1) for (n1, t1), (n2, t2) in pairs if n2 >= 2 * n1]
        most, seconds = max(runs)
        trial = max(median(slopes or [0]), _LEAST_SHARE_OF_TIME * seconds / most)
        start = median(seconds - trials * trial for trials, seconds in runs)
        return cls(max(start, _LEAST_SHARE_OF_TIME * trial), trial)

    def most_trials(self, timed: int = MOST_TRIALS) -> int:
        """`timed` is the most that a run has had."""
        return max(
            min(int(_MOST_STARTS * self.start / self.trial), _GROWTH * timed, MOST_TRIALS), 1
        )


class Flakes(NamedTuple):
    """Guesses, a column each. `prone` and `rate` have a row without the culprit, and one with."""

    prone: Floats
    rate: Floats
    weights: Floats

    @classmethod
    def independent(cls, low: float, high: float) -> Self:
        return cls(np.ones((2, 1)), np.array([[low], [high]]), np.ones(1))

    def failing(self, trials: int) -> Floats:
        """The chance that a run fails, as [enough - 1][side][guess]."""
        counts = np.arange(min(trials, _MOST_ENOUGH))[:, None, None]
        ways = np.cumsum(
            np.log(np.where(counts, (trials - counts + 1) / np.maximum(counts, 1), 1)), 0
        )
        logs = ways + counts * _log(self.rate) + (trials - counts) * _log(1 - self.rate)
        return np.asarray(self.prone * (1 - np.exp(logs).cumsum(axis=0)).clip(0))

    def seconds(self, trials: int, costs: Costs) -> Floats:
        """The mean time of a run, as [enough - 1]."""
        enough = 1 + np.arange(min(trials, _MOST_ENOUGH))[:, None, None]
        # The mean of min(trials, the wait for enough failures), exactly so for one failure.
        wait = enough / np.maximum(self.rate, 1 / MOST_TRIALS**2)
        cut = np.where(enough == 1, -wait * np.expm1(-trials / wait), np.minimum(trials, wait))
        saved = self.prone * (trials - np.maximum(cut, 1)) * costs.stops_early
        mean = trials - _mixed(saved) @ self.weights
        return np.asarray(costs.start + costs.trial * mean)

    def yields(self, trials: int, costs: Costs) -> Floats:
        """What a second teaches of a subject's side (the paper's eq. 10), as [enough - 1]."""
        failing = self.failing(trials)
        information = (_entropies(_mixed(failing)) - _mixed(_entropies(failing))).clip(0)
        return np.asarray(information**_DECISIVE @ self.weights / self.seconds(trials, costs))

    def best(self, sizes: Sequence[int], costs: Costs, counted: bool) -> Design:
        """Where failures are not `counted`, one is enough."""
        options = {size: self.yields(size, costs)[: None if counted else 1] for size in sizes}
        trials = max(options, key=lambda size: options[size].max())
        return Design(trials, 1 + int(options[trials].argmax()))


class FlakeModel:
    """The posterior over a grid of flakes. Which side a subject is on need not be known."""

    def __init__(self, high_share: float) -> None:
        self._high_share = high_share
        rate, prone, share = np.array(list(product(_RATES, _PRONE, _SHARES))).T
        # Without the culprit, fewer trials fail; or if the process decides it, fewer processes.
        self._prone = np.array([np.where(prone < 1, prone * share, 1), prone])
        self._rate = np.array([np.where(prone < 1, rate, rate * share), rate])
        self._log_prior = np.log(
            [_PRONE[w] * _SHARES[r] for w, r in zip(prone, share, strict=True)]
        )
        self._logs: dict[Hashable, Floats] = {}
        self._sides: dict[Hashable, Side | None] = {}

    def add(self, subject: Hashable, batch: Batch, side: Side | None = None) -> None:
        if subject not in self._logs and len(self._logs) >= _MOST_SUBJECTS:
            return
        failures, trials = batch
        if failures is None:
            logs = _log(self._prone * (1 - (1 - self._rate) ** trials))
        else:
            logs = _log(self._prone) + failures * _log(self._rate)
            logs += (trials - failures) * _log(1 - self._rate)
            logs = logs if failures else np.logaddexp(logs, _log(1 - self._prone))
        self._logs[subject], self._sides[subject] = self._logs.get(subject, 0) + logs, side

    def flakes(self) -> Flakes:
        posterior = self._log_prior.copy()
        for subject, (low, high) in self._logs.items():
            share = {"low": 0, "high": 1, None: self._high_share}[self._sides[subject]]
            either = np.logaddexp(low + _log(1 - share), high + _log(share))
            own = np.logaddexp.reduce(high + self._log_prior) - math.log(len(_RATES))
            is_end = self._sides[subject] is not None
            posterior += either if is_end else np.logaddexp(either, own + math.log(_ODD_SUBJECT))
        # Where the two sides are alike, every design teaches nothing.
        posterior[(self._prone[0] * self._rate[0]) == self._prone[1] * self._rate[1]] = -math.inf
        top = np.argsort(-posterior)[:_GUESSES]
        weights = np.exp(posterior[top] - posterior[top[0]])
        return Flakes(self._prone[:, top], self._rate[:, top], weights / weights.sum())


def sizes_up_to(most: int) -> list[int]:
    """Numbers of trials to choose from, each about a third above the last."""
    steps = np.geomspace(1, most, 2 + int(3.5 * math.log(most)))
    return sorted({round(float(f"{step:.2g}")) for step in steps})


class TrialRate(NamedTuple):
    """How often a trial fails. `failures` is None unless every run gave a count."""

    rate: float
    failures: int | None
    trials: int

    @classmethod
    def of(cls, batches: Sequence[Batch]) -> Self:
        """Without counts, it is the likeliest rate for independent trials, found by halving."""
        sizes = np.array([trials for failures, trials in batches if failures is None])
        counted, trials = (sum(each[part] or 0 for each in batches) for part in (0, 1))
        if not len(sizes):
            return cls(counted / trials, counted, trials)
        low, high = 0.0, 1.0
        for _ in range(_HALVINGS):
            rate = (low + high) / 2
            # At the maximum, the rate foretells the failures that the answers lead one to expect.
            expected = counted + (sizes * rate / -np.expm1(sizes * math.log1p(-rate))).sum()
            low, high = (rate, high) if expected > rate * trials * (1 - _ROUNDING) else (low, rate)
        return cls(high, None, trials)


def _log(chances: Floats | float) -> Floats:
    return np.asarray(np.log(np.maximum(chances, TINY)))


def _mixed(by_side: Floats) -> Floats:
    return np.asarray((1 - _HIGH_SHARE) * by_side[..., 0, :] + _HIGH_SHARE * by_side[..., 1, :])


def _entropies(chances: Floats) -> Floats:
    return np.asarray(-chances * _log(chances) - (1 - chances) * _log(1 - chances))
