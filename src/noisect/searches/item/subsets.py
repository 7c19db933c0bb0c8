"""The hunt for one item among subsets, where the item may need the company of earlier ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noisect.searches.base import Verdict
from noisect.searches.sets.evidence import Assessment, Evidence
from noisect.searches.sets.planning import Plan, Workers, clearing_plan
from noisect.searches.sets.steering import Inquiry
from noisect.searches.sets.suspects import Weights
from noisect.searches.sets.tally import Spans, Tally
from noisect.stats.rates import Counts, Floats, Ints, RateFit

Members = NDArray[np.bool_]

_NEEDS_COMPANY = 0.22
# Naming an item that needs company leads to another inquiry, which may err too.
LATER_SHARE = 0.3
# Dyadic questions give way to chosen ones when an item is this likely.
_DYADIC_UNTIL = 0.15
_MOST_LOG_ODDS, _ALL_ALIKE = 25, 24
_SKIPS_TO_GIVE_UP = 20
# Half of these subsets lack a single cause, so this many seldom all fail.
_MIXED_FAILURES_TO_DOUBT = 6
# An item this likely is run alone, in turn with no items, while its odds of being enough top this.
_STANDS_OUT, _ALONE_ODDS = 0.4, 1.5
# Several items may be put to that test in turn, so each must pass it by a margin.
_ALONE_MARGIN = 20


class Finding(NamedTuple):
    candidate: int
    risk: float
    without: Counts
    within: Counts


class Subsets:
    """Of n items, question k <= n is the first k, and question n + 1 + i is item i alone.

    Candidate i is "item i is enough", and candidate n + i is "item i completes a group". The
    first k items show the symptom from some k on whether it takes one item, either of two, or
    both, so one culprit describes all of these, and the item alone then tells them apart.
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def members(self, position: int) -> slice:
        alone = position - self.size - 1
        return slice(position) if alone < 0 else slice(alone, alone + 1)

    def spans(self, position: int) -> Spans:
        size, alone = self.size, position - self.size - 1
        return np.array([0, position, size, size + position] if alone < 0 else [alone, alone + 1])

    def cuts(self, positions: Ints) -> Ints:
        firsts, alone = positions[positions <= self.size], positions[positions > self.size]
        return np.concatenate(
            [firsts, firsts + self.size, alone - self.size - 1, alone - self.size]
        )

    def holds(self, positions: Ints, candidates: Ints) -> NDArray[np.bool_]:
        asked = positions[:, None]
        alone = candidates == asked - self.size - 1
        return np.where(asked <= self.size, candidates % self.size < asked, alone)

    def around(self, candidates: Ints) -> list[Ints]:
        items = candidates % self.size
        return [items, items + 1, items[items > 0] + self.size + 1]


class SubsetInquiry(Inquiry[Assessment]):
    """Answers about other subsets, such as dyadic ones, become the prior. They get rates of their
    own, since how often a mixed subset fails depends on how many items are to blame.
    """

    def __init__(self, size: int, min_effect: float, confidence: float) -> None:
        self.subsets = Subsets(size)
        self.outcomes = Evidence(2 * size, self.subsets.spans, min_effect)
        super().__init__(self.subsets, self.outcomes, confidence)
        self._mixed = Tally(size)
        self._skips_in_a_row = 0
        self._digits_asked = 0
        self._comparing: tuple[int, int] | None = None
        self.finding = Finding(0, 1.0, Counts(), Counts())

    def add(self, position: int, answer: bool | None) -> None:
        self._skips_in_a_row = self._skips_in_a_row + 1 if answer is None else 0
        super().add(position, answer)

    def add_mixed(self, members: Members, answer: bool | None) -> None:
        if answer is None:
            self._digits_asked = -1
            return
        spans = np.flatnonzero(np.diff(members, prepend=False, append=False))
        self._mixed.add(spans, answer, not answer)
        self._start_over()

    def chances(self) -> Floats:
        """For each item, the chance that it is to blame, alone or in company."""
        return np.asarray(self.now.suspects.probabilities().reshape(2, -1).sum(axis=0))

    def dyadic(self, rng: np.random.Generator) -> Members | int | None:
        """A question that needs no earlier answer, or None if it is time for chosen ones.

        These are the binary digits of the belief's distribution function (section 4.2), and then
        parities of random sets of digits, which guard the digits better than repeats would.
        """
        if self._digits_asked < 0 or self.now.clearing:
            return None
        if self._mixed.total[0] >= _MIXED_FAILURES_TO_DOUBT and not self._mixed.total[1]:
            return self.ends[0] if not self.outcomes.counts(self.ends[0])[1] else None
        chances = self.chances()
        chances /= chances.sum()
        if chances.max() > _DYADIC_UNTIL:
            return None
        self._digits_asked += 1
        # Only the ends can show that there is no culprit, so turn to them if all answers agree.
        every = 2 if self._mixed.total.max() >= _ALL_ALIKE and not self._mixed.total.min() else 6
        if self._digits_asked % every == 0:
            return self.ends[self._digits_asked // every % 2]
        digits = int(np.ceil(-np.log2(chances.min(where=chances > 0.1 / len(chances), initial=1))))
        cells = ((chances.cumsum() - chances / 2) * 2**digits).astype(np.int64)
        first = self._digits_asked - self._digits_asked // 6
        mask = 1 << digits - first if first <= digits else rng.integers(1, 2**digits)
        return np.asarray(np.bitwise_count(cells & mask) % 2 == rng.integers(2))

    def _survey(self) -> tuple[Weights, tuple[int, int]]:
        logs = RateFit(self._mixed.inside, self._mixed.total).log_evidence
        odds = np.exp(np.maximum(logs - logs.max(), -_MOST_LOG_ODDS))
        odds = np.repeat(odds, np.diff(self._mixed.edges))
        weights = np.outer([1 - _NEEDS_COMPANY, _NEEDS_COMPANY], odds)
        weights[1, 0] = 0
        # Some commands cannot run with no items at all.
        first = self.skipped[0] > 1 and 0 not in self.outcomes.answered and self.subsets.size > 1
        return Weights(weights.ravel()), (int(first), self.subsets.size)

    def _judge(self, now: Assessment) -> Verdict:
        if self._skips_in_a_row >= _SKIPS_TO_GIVE_UP:
            return Verdict.AMBIGUOUS
        verdict, size, alpha = now.verdict(self.confidence), self.subsets.size, 1 - self.confidence
        leader = now.suspects.leader
        self.finding = Finding(leader, now.naming_risk, *now.tally.split(leader))
        item = leader % size
        alone = size + 1 + item if item else 1
        in_company = verdict == Verdict.FOUND and leader >= size
        self._comparing = None
        mixed = self._mixed.total.any() and verdict == Verdict.UNDECIDED and alone != self.ends[0]
        if in_company or (mixed and not now.clearing and self._stands_out(item)):
            # Where a second item is to blame too, only a test of this one alone can be trusted.
            without, within = (self.outcomes.counts(at) for at in (self.ends[0], alone))
            odds = math.exp(min(RateFit(within[None], within + without).log_evidence[0], 100))
            if _ALONE_MARGIN / odds <= alpha:
                self.finding = Finding(
                    item, _ALONE_MARGIN / odds, Counts.of(without), Counts.of(within)
                )
                return Verdict.FOUND
            if not within.any() or (odds > _ALONE_ODDS and within[0] > without[0] / 2):
                self._comparing = self.ends[0], alone
                return Verdict.UNDECIDED
        if verdict != Verdict.FOUND:
            return verdict
        sure = now.naming_risk <= LATER_SHARE * alpha or not in_company
        return verdict if sure and alone in self.outcomes.answered else Verdict.UNDECIDED

    def _stands_out(self, item: int) -> bool:
        return bool(self.chances()[item] >= _STANDS_OUT * (1 - self.now.suspects.nobody))

    def _make_plan(self, now: Assessment, workers: Workers, rng: np.random.Generator) -> Plan:
        if self._comparing is None:
            return clearing_plan(now, self.ends, workers) or super()._make_plan(now, workers, rng)
        asked = {at: self.outcomes.counts(at).sum() + workers.waiting[at] for at in self._comparing}
        return Plan(min(self._comparing, key=asked.__getitem__))

    def _chance_testable(self, positions: Ints) -> Floats | float:
        if not self.skipped:
            return 1.0
        return np.array([self._answered_share(position) for position in positions.tolist()])

    def _answered_share(self, position: int) -> float:
        answers = int(self.outcomes.counts(position).sum())
        return ((answers + 1) / (answers + 1 + self.skipped[position])) ** 3
