"""Which version changed how often a test fails?"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from noisect.beliefs.suspects import Likelihood, Suspects, Weights
from noisect.beliefs.tally import Ints, Tally
from noisect.errors import InputError
from noisect.noise.rates import RATES, Counts, Floats, rate_prior
from noisect.searches.base import Result, Search, Subject, Verdict
from noisect.searches.history import History
from noisect.searches.information import Information
from noisect.searches.no_culprit import NoCulpritTest, Rival
from noisect.searches.skips import Skips

SOBER = rate_prior(nobody=0.5, fix=0.1, never=0.0, always=0.0)
BOLD = rate_prior(nobody=0.1, fix=0.02, never=0.4, always=0.2)
NAME_SHARE = 0.7
NONE_SHARE = 0.5
BOLD_UNTIL = 0.9
CLEAR_FROM = 0.7
STRIDE = 0.03
_LEVELS = np.concatenate([[0.002, 0.02], np.linspace(0.08, 0.92, 15), [0.98, 0.998]])


@dataclass(frozen=True, kw_only=True)
class ChangeResult(Result):
    """`before` and `after` count the tests without and with the culprit; for `none`, the ends'."""

    direction: Literal["worse", "better"] | None
    before: Counts
    after: Counts


@dataclass(frozen=True)
class ChangeProgress:
    profile: list[float]
    suspects: list[tuple[Any, float]]
    no_change: float
    rate_before: float
    rate_after: float
    tests_left: int | None


@dataclass
class _Plan:
    position: int
    repeats: int
    fails: float


class ChangeSearch(Search[Subject, ChangeResult]):
    """Finds the first version whose failure rate differs. Neither rate need be known."""

    def __init__(
        self,
        versions: Iterable[Subject],
        *,
        parents: Mapping[Subject, Iterable[Subject]] | None = None,
        weights: Sequence[float] | None = None,
        min_effect: float = 2.0,
        switch_cost: float = 0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        self._history = History(versions if isinstance(versions, range) else list(versions), parents)
        self.switch_cost = switch_cost
        size = self._history.size - 1
        self._hints = np.ones(size) if weights is None else np.asarray(weights, float)[self._history.given][1:]
        self._no_culprit = NoCulpritTest(min_effect)
        self._tally = Tally(size)
        self._fresh: dict[int, list[int]] = {}
        self._counts: dict[int, list[int]] = {}
        self._skipped: Counter[int] = Counter()
        self._skips: Skips | None = None
        self._even, self._hinted = Weights(np.ones(size)), Weights(self._hints)
        self._stale = True
        self._plan: _Plan | None = None
        self._verdict = Verdict.UNDECIDED
        self._at = -1
        self._asked: dict[int, int] = {}

    def _place(self, key: Any) -> Any:
        return self._history.position(key)

    def _learn(self, key: Any, answer: Any) -> None:
        position = self._history.position(key)
        if answer is None:
            self._skipped[position] += 1
            self._plan = None
        else:
            self._fresh.setdefault(position, [0, 0])[not answer] += 1
            plan = self._plan
            if plan and (plan.repeats <= 0 or (plan.fails if answer else 1 - plan.fails) < 0.1):
                self._plan = None
        self._stale = self._stale or self._plan is None

    def _refresh(self) -> None:
        for position, counts in self._fresh.items():
            self._tally.add(self._history.spans(position), *counts)
            known = self._counts.setdefault(position, [0, 0])
            known[0] += counts[0]
            known[1] += counts[1]
        self._fresh.clear()
        self._stale = False
        self._likelihood = Likelihood(self._tally)
        self._sober = Suspects(self._likelihood, self._even, SOBER)
        alpha = 1 - self.confidence
        self._rival: Rival | None = None
        self._verdict = Verdict.UNDECIDED
        if self._sober.leader[1] >= 1 - NAME_SHARE * alpha:
            self._verdict = Verdict.FOUND
        elif self._sober.nobody > 0.5:
            self._rival = self._no_culprit.strongest_rival(self._tally, self._sober.mass > 0)
            if self._rival.log_ratio <= math.log(NONE_SHARE * alpha):
                self._verdict = Verdict.NONE

    def _decided(self) -> bool:
        if self._stale:
            self._refresh()
        return self._verdict != Verdict.UNDECIDED

    def _choose(self) -> tuple[Subject, Any]:
        if self._plan is None or self._plan.repeats <= 0:
            self._plan = self._make_plan()
        self._plan.repeats -= 1
        self._at = self._plan.position
        version = self._history.versions[self._at]
        return version, version

    def _make_plan(self) -> _Plan:
        belief = Suspects(self._likelihood, self._hinted, BOLD)
        last = self._history.size - 1
        if self._rival and belief.nobody > CLEAR_FROM:
            rival = self._rival
            gain = max(rival.gain_within, rival.gain_without)
            position = last if rival.gain_within >= rival.gain_without else 0
            return _Plan(position, int(STRIDE / gain), float(belief.rate_shared @ RATES))
        if belief.leader[1] > BOLD_UNTIL:
            belief = self._sober
        near = self._history.around(belief.quantiles(_LEVELS) + 1)
        positions = np.concatenate([[max(self._at, 0), last, 0], *near])
        information = Information(belief, 1 + 9 * self.switch_cost)
        gains, fails = information.about(*self._history.all_spans(positions))
        costs = information.repeats + self.switch_cost * (positions != self._at)[:, None]
        rates = (gains / costs).max(axis=1)
        best = int(np.argmax(rates))
        doubt = min(1, 3 * (1 - belief.leader[1]))
        repeats = int(min(STRIDE * doubt / max(gains[best, 0], 1e-9), 1 + self.tests / 20))
        return _Plan(int(positions[best]), repeats, float(fails[best]))

    def changed(self, version: Subject) -> bool:
        self._refresh()
        return self._history.includes(self._history.position(version), self._sober.leader[0] + 1)

    def progress(self, bins: int = 60) -> ChangeProgress:
        self._refresh()
        belief = self._sober
        each = belief.probabilities()
        starts = np.unique(np.arange(bins) * len(each) // bins)
        top = np.argsort(-each)[:3]
        return ChangeProgress(
            np.add.reduceat(each, starts).tolist(),
            [(self._history.versions[c + 1], float(each[c])) for c in top],
            belief.nobody,
            float(belief.mass @ belief.rate_without @ RATES / belief.mass.sum()),
            float(belief.mass @ belief.rate_within @ RATES / belief.mass.sum()),
            None,
        )

    @property
    def result(self) -> ChangeResult:
        self._refresh()
        leader, chance = self._sober.leader
        before, after = self._tally.split(leader)
        found = self._verdict == Verdict.FOUND
        version = self._history.versions[leader + 1]
        return ChangeResult(
            verdict=self._verdict,
            culprit=version if found else None,
            confidence=chance,
            candidates=[version],
            tests=self.tests,
            switches=self.switches,
            reason=self._no_culprit.ruled_out(),
            direction=("worse" if after.rate > before.rate else "better") if found else None,
            before=before,
            after=after,
        )
