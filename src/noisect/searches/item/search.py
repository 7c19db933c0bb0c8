"""Which of these tests, plugins or flags causes it?"""

import base64
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy as np
from typing_extensions import TypeVar

from noisect.display.charts import Bars
from noisect.display.notebook import failure_bars
from noisect.searches.base import Result, Search, Verdict, checked_list
from noisect.searches.item.subsets import LATER_SHARE, Members, SubsetInquiry, Subsets
from noisect.searches.sets.evidence import check_outcome
from noisect.searches.sets.planning import Workers
from noisect.stats.rates import Counts, Ints

Item = TypeVar("Item", default=Any)

MAX_ITEMS = 1_000_000
_LARGEST_GROUP = 8
# With this many questions open, the next is one that needs no answers.
_DYADIC_FROM = 3


@dataclass(frozen=True)
class Cause(Generic[Item]):
    """One item, or several that it takes together, and the tests without and with them."""

    items: tuple[Item, ...]
    without: Counts
    within: Counts


@dataclass(frozen=True, kw_only=True)
class ItemResult(Result[Item | tuple[Item, ...]]):
    """`culprit` is the first cause's item, or a tuple if it takes several. `without` and `within`
    are that cause's counts; for `none`, those with no items and with all.
    """

    causes: list[Cause[Item]]
    without: Counts
    within: Counts

    def contrast(self) -> Bars:
        first, second = ("Without", "With") if self.causes else ("No items", "All items")
        return failure_bars({first: self.without, second: self.within})


@dataclass(frozen=True)
class ItemProgress:
    suspects: list[tuple[Any, float]]
    no_culprit: float
    rate_without: float
    rate_within: float
    tests_left: int | None
    causes: list[Cause]


class _Key(NamedTuple):
    """The causes found, the group so far, and a subset of the items still in question: its
    number in `Subsets`, or its packed members.
    """

    found: list[list[int]]
    group: list[int]
    subset: int | str


class ItemSearch(Search[list[Item], ItemResult[Item]]):
    """Finds the item, or the group, whose presence changes the failure rate.

    A question's subject is a list of items in their order. `find_all` leaves each cause out and
    goes on until none is left. `none` rules out failure odds that grew `min_effect`-fold.
    """

    def __init__(
        self,
        items: Iterable[Item],
        *,
        find_all: bool = False,
        min_effect: float = 2.0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        listed = checked_list(items, "item", 1, MAX_ITEMS)
        self._items = np.fromiter(listed, dtype=object, count=len(listed))
        self._find_all, self._min_effect = find_all, min_effect
        self._causes: list[Cause] = []
        self._risks: list[float] = []
        self._group_risk = 0.0
        self._found: list[list[int]] = []
        self._finished = False
        self._begin([])

    def check_answer(self, answer: Any) -> bool | None:
        return check_outcome(answer)

    def holds_cause(self, key: Any) -> bool:
        """Whether the question with this key held the first cause."""
        return bool(self._found) and bool(np.isin(self._found[0], self._members(_Key(*key))).all())

    def at_ends(self) -> tuple[Counts, Counts]:
        """The answers so far with none of the items still in question, and with all."""
        first, last = (self._inquiry.outcomes.counts(end) for end in self._inquiry.ends)
        return Counts.of(first), Counts.of(last)

    def progress(self) -> ItemProgress:
        now, chances = self._inquiry.now, self._inquiry.chances()
        top = np.argsort(-chances, kind="stable")[:3]
        return ItemProgress(
            list(zip(self._items[self._pool[top]], chances[top].tolist(), strict=True)),
            now.suspects.nobody,
            *now.levels(),
            now.tests_left(self.confidence),
            list(self._causes),
        )

    @property
    def result(self) -> ItemResult[Item]:
        verdict = self._judge()
        inquiry, now = self._inquiry, self._inquiry.now
        without, within = map(Counts.of, now.ends)
        ruled_out = inquiry.outcomes.no_culprit.ruled_out
        candidates = [item for cause in self._causes for item in cause.items]
        confidence = 1 - max(self._risks, default=0)
        unchecked = [*self._group, *self._pool[: inquiry.ends[0]]]
        if verdict == Verdict.FOUND:
            reason = "Other causes are not ruled out." if not self._find_all else "No item is left."
        elif verdict == Verdict.NONE and now.clearing and not unchecked:
            confidence = min(confidence, 1 - now.clearing.risk)
            reason = (
                f"{'For the other items, t' if self._causes else 'T'}his rules out {ruled_out}."
            )
            if now.never_passed and not self._causes:
                reason = "The test failed every time, with no items too, so check that it can pass."
            verdict = Verdict.FOUND if self._causes else verdict
        elif verdict == Verdict.NONE:
            verdict, confidence = Verdict.AMBIGUOUS, self.confidence
            candidates += self._items[np.sort(unchecked)].tolist()
            reason = "These may play a part, but no test could confirm it."
        else:
            likely = dict.fromkeys(now.suspects.credible(self.confidence) % len(self._pool))
            candidates += self._items[[*self._group, *self._pool[list(likely)]]].tolist()
            confidence, reason = float(inquiry.chances().max()), self._undecided_reason()
            if verdict == Verdict.AMBIGUOUS:
                confidence = self.confidence * (1 - now.suspects.nobody)
                reason = "The subsets that would tell these apart can't be tested."
                if len(self._group) >= _LARGEST_GROUP:
                    reason = f"It takes more than {_LARGEST_GROUP} items together."
        culprit = None
        if verdict == Verdict.FOUND:
            first = self._causes[0]
            culprit = first.items if len(first.items) > 1 else first.items[0]
            without, within = first.without, first.within
            if within.rate < without.rate:
                reason = f"The symptom shows less often with it than without. {reason}"
        return ItemResult(
            verdict=verdict,
            culprit=culprit,
            confidence=confidence,
            candidates=candidates,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
            causes=list(self._causes),
            without=without,
            within=within,
        )

    def _choose(self) -> tuple[list[Any], _Key]:
        subset: Members | int | None = None
        if len(self._waiting()) >= _DYADIC_FROM or self._batch > _DYADIC_FROM:
            subset = self._inquiry.dyadic(self._rng)
        if subset is None:
            waiting = Counter(key.subset for key in self._waiting() if self._is_chosen(key))
            held = [(k.subset, a) for k, a in self._early() if self._is_chosen(k)]
            workers = Workers(0, (), waiting, [(at, a) for at, a in held if a is not None])
            subset = self._inquiry.next(workers, self._rng)
        key = _Key(self._found, self._group, subset if isinstance(subset, int) else _pack(subset))
        return self._items[self._members(key)].tolist(), key

    def _learn(self, key: Any, answer: bool | None) -> None:
        key = _Key(*key)
        # A journal's later questions show where its earlier inquiries ended.
        if len(key.found) > len(self._found):
            self._close_inquiry(int(self._pool.searchsorted(key.found[-1][0])))
        elif key.found == self._found and len(key.group) > len(self._group):
            self._close_inquiry(len(self._pool) + int(self._pool.searchsorted(key.group[0])))
        if self._finished or (key.found, key.group) != (self._found, self._group):
            return
        if isinstance(key.subset, str):
            self._inquiry.add_mixed(_unpack(key.subset, len(self._pool)), answer)
        else:
            self._inquiry.add(key.subset, answer)
        if self._budget_spent():
            self._inquiry.reconsider()

    def _decided(self) -> bool:
        return self._judge() != Verdict.UNDECIDED

    def _judge(self) -> Verdict:
        if not self._finished and self._inquiry.verdict == Verdict.FOUND:
            self._close_inquiry(self._inquiry.finding.candidate)
        if len(self._group) >= _LARGEST_GROUP:
            return Verdict.AMBIGUOUS
        return Verdict.FOUND if self._finished else self._inquiry.verdict

    def _close_inquiry(self, candidate: int) -> None:
        """Keep the item in every later test if it needs company; if not, the cause is whole."""
        inquiry = self._inquiry
        if inquiry.verdict == Verdict.FOUND and inquiry.finding.candidate == candidate:
            _, risk, without, within = inquiry.finding
        else:  # Answers that were in flight when it was named have since muddied it.
            risk, (without, within) = 1 - inquiry.confidence, inquiry.now.tally.split(candidate)
        group = [int(self._pool[candidate % len(self._pool)]), *self._group]
        self._group_risk += risk
        if candidate >= len(self._pool):
            self._begin(group)
            return
        self._causes.append(Cause(tuple(self._items[group]), without, within))
        self._risks.append(self._group_risk)
        self._found, self._group_risk = [*self._found, group], 0.0
        self._finished = not self._find_all or not len(self._pool_for(self._found, []))
        if not self._finished:
            self._begin([])

    def _begin(self, group: list[int]) -> None:
        self._group, self._pool = group, self._pool_for(self._found, group)
        # The errors of a group's inquiries add up, so each takes a smaller share than the last.
        share = (1 - LATER_SHARE) * 0.5 ** len(group) if group else 1
        alpha = share * (1 - self.confidence)
        self._inquiry = SubsetInquiry(len(self._pool), self._min_effect, 1 - alpha)

    def _pool_for(self, found: list[list[int]], group: list[int]) -> Ints:
        """The items still in question: those before the group, less the causes found."""
        pool = np.ones(len(self._items), dtype=bool)
        pool[[item for cause in found for item in cause]] = False
        return np.flatnonzero(pool[: group[0] if group else None])

    def _members(self, key: _Key) -> Ints:
        current = (key.found, key.group) == (self._found, self._group) and not self._finished
        pool = self._pool if current else self._pool_for(key.found, key.group)
        if isinstance(key.subset, str):
            chosen = pool[_unpack(key.subset, len(pool))]
        else:
            chosen = pool[Subsets(len(pool)).members(key.subset)]
        return np.append(chosen, key.group).astype(np.int64) if key.group else chosen

    def _is_chosen(self, key: _Key) -> bool:
        return isinstance(key.subset, int) and key[:2] == (self._found, self._group)

    def _place(self, key: Any) -> None:
        """Every subset is run in the same place."""


def _pack(members: Members) -> str:
    return base64.b64encode(zlib.compress(np.packbits(members).tobytes())).decode()


def _unpack(text: str, size: int) -> Members:
    packed = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
    return np.unpackbits(packed, count=size).astype(bool)
