"""Which of these tests, plugins or flags causes it?"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy as np
from typing_extensions import TypeVar

from noisect.display.charts import Bars
from noisect.display.notebook import failure_bars
from noisect.searches.base import Result, Search, Verdict, checked_list
from noisect.searches.item.mixed import Members, pack, unpack
from noisect.searches.item.rule import ItemRule
from noisect.searches.item.subsets import Subsets, item_chances
from noisect.searches.sets.evidence import check_outcome
from noisect.searches.sets.inquiry import Inquiry
from noisect.searches.sets.steering import Workers
from noisect.searches.sets.suspects import SHOWN
from noisect.stats import shares
from noisect.stats.rates import Counts, Ints

Item = TypeVar("Item", default=Any)

MAX_ITEMS = 1_000_000
_LARGEST_GROUP = 8  # Each member halves the error left for the next, and so costs more.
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
    """A question's key. Journals store it as a list, in this order."""

    found: list[list[int]]  # the causes so far, as indices of items
    group: list[int]  # the members so far of the next cause, which every test holds
    subset: int | str  # of the items still in question: a position in `Subsets`, or packed members


class ItemSearch(Search[list[Item], ItemResult[Item]]):
    """Finds the item, or the group, whose presence changes the failure rate.

    A question's subject is a list of items in their order. Its answer is True if the symptom
    showed, False if not, and None for a skip. docs/verdicts.md has the method.

    Args:
        items: The candidates, in the order in which they are run.
        find_all: Leave each cause out and go on, until none is left.
        min_effect: `none` rules out failure odds that grew by this factor.
        confidence: How often the verdict must be right.
        budget: The most tests to ask for, or None for no limit.
        seed: Makes the search's own choices repeat.

    Example:
        >>> search = ItemSearch(["cache", "lint", "mock", "xdist"], seed=0)
        >>> while not search.done:
        ...     for question in search.ask():
        ...         search.tell(question, "mock" in question.subject)
        >>> search.result.culprit
        'mock'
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
        return self._inquiry.rule.rates.at_ends()

    def progress(self) -> ItemProgress:
        belief = self._inquiry.known.belief
        chances = item_chances(belief)
        top = np.argsort(-chances, kind="stable")[:SHOWN]
        return ItemProgress(
            list(zip(self._items[self._pool[top]], chances[top].tolist(), strict=True)),
            belief.suspects.nobody,
            *belief.levels(),
            belief.tests_left(self.confidence),
            list(self._causes),
        )

    @property
    def result(self) -> ItemResult[Item]:
        verdict = self._judge()
        rule = self._inquiry.rule
        belief = rule.known.belief
        without, with_it = self.at_ends()
        candidates = [item for cause in self._causes for item in cause.items]
        confidence = 1 - max(self._risks, default=0)
        unchecked = [*self._group, *self._pool[: rule.known.scope.ends[0]]]
        if verdict == Verdict.FOUND:
            reason = "Other causes are not ruled out." if not self._find_all else "No item is left."
        elif verdict == Verdict.NONE and belief.clearing and not unchecked:
            confidence = min(confidence, 1 - belief.clearing.risk)
            opening = "For the other items, this" if self._causes else "This"
            reason = f"{opening} rules out {rule.rates.ruled_out}."
            if belief.never_passed and not self._causes:
                reason = "The test failed every time, with no items too, so check that it can pass."
            verdict = Verdict.FOUND if self._causes else verdict
        elif verdict == Verdict.NONE:
            verdict, confidence = Verdict.AMBIGUOUS, self.confidence
            candidates += self._items[np.sort(unchecked)].tolist()
            reason = "These may play a part, but no test could confirm it."
        else:
            likely = dict.fromkeys(belief.suspects.credible(self.confidence) % len(self._pool))
            candidates += self._items[[*self._group, *self._pool[list(likely)]]].tolist()
            confidence, reason = float(item_chances(belief).max()), self._undecided_reason()
            if verdict == Verdict.AMBIGUOUS:
                confidence = self.confidence * (1 - belief.suspects.nobody)
                reason = "The subsets that would tell these apart can't be tested."
                if len(self._group) >= _LARGEST_GROUP:
                    reason = f"It takes more than {_LARGEST_GROUP} items together."
        culprit = None
        if verdict == Verdict.FOUND:
            first = self._causes[0]
            culprit = first.items if len(first.items) > 1 else first.items[0]
            without, with_it = first.without, first.within
            if with_it.rate < without.rate:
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
            within=with_it,
        )

    def _choose(self) -> tuple[list[Any], _Key]:
        subset: Members | int | None = None
        if len(self._waiting()) >= _DYADIC_FROM or self._batch > _DYADIC_FROM:
            rule = self._inquiry.rule
            subset = rule.mixed.next(rule.known.belief, rule.known.scope.ends, self._rng)
        if subset is None:
            waiting = Counter(key.subset for key in self._waiting() if self._is_chosen(key))
            held = [(k.subset, a) for k, a in self._early() if self._is_chosen(k)]
            workers = Workers(0, (), waiting, [(at, a) for at, a in held if a is not None])
            subset = self._inquiry.next(workers, self._rng).position
        key = _Key(self._found, self._group, subset if isinstance(subset, int) else pack(subset))
        return self._items[self._members(key)].tolist(), key

    def _learn(self, key: Any, answer: bool | None) -> None:
        key = _Key(*key)
        # A journal's later questions show where its earlier inquiries ended, under whatever rule.
        stage = self._found, self._group
        if key.found and (key.found[:-1], key.found[-1][1:]) == stage:
            self._close_inquiry(int(self._pool.searchsorted(key.found[-1][0])))
        elif key.group and (key.found, key.group[1:]) == stage:
            self._close_inquiry(len(self._pool) + int(self._pool.searchsorted(key.group[0])))
        if self._finished or (key.found, key.group) != (self._found, self._group):
            return
        if isinstance(key.subset, str):
            self._inquiry.rule.mixed.add(unpack(key.subset, len(self._pool)), answer)
            if answer is not None:
                self._inquiry.known.resurvey()
                self._inquiry.reconsider()
        else:
            self._inquiry.add(key.subset, answer)
        if self._budget_spent():
            self._inquiry.reconsider()

    def _decided(self) -> bool:
        return self._judge() != Verdict.UNDECIDED

    def _judge(self) -> Verdict:
        if not self._finished and self._inquiry.verdict == Verdict.FOUND:
            self._close_inquiry(self._inquiry.rule.finding.candidate)
        if len(self._group) >= _LARGEST_GROUP:
            return Verdict.AMBIGUOUS
        return Verdict.FOUND if self._finished else self._inquiry.verdict

    def _close_inquiry(self, candidate: int) -> None:
        """Keep the item in every later test if it needs company; if not, the cause is whole."""
        inquiry = self._inquiry
        if inquiry.verdict == Verdict.FOUND and inquiry.rule.finding.candidate == candidate:
            _, risk, without, with_it = inquiry.rule.finding
        else:  # An earlier rule named it, or answers that were in flight have muddied it.
            risk = 1 - inquiry.rule.confidence
            without, with_it = inquiry.known.belief.tally.split(candidate)
        group = [int(self._pool[candidate % len(self._pool)]), *self._group]
        self._group_risk += risk
        if candidate >= len(self._pool):
            self._begin(group)
            return
        self._causes.append(Cause(tuple(self._items[group]), without, with_it))
        self._risks.append(self._group_risk)
        self._found, self._group_risk = [*self._found, group], 0.0
        self._finished = not self._find_all or not len(self._pool_for(self._found, []))
        if not self._finished:
            self._begin([])

    def _begin(self, group: list[int]) -> None:
        self._group, self._pool = group, self._pool_for(self._found, group)
        allowed = shares.of_group_inquiry(len(group)) * (1 - self.confidence)
        self._inquiry = Inquiry(ItemRule(len(self._pool), self._min_effect, 1 - allowed))

    def _pool_for(self, found: list[list[int]], group: list[int]) -> Ints:
        """The items still in question: those before the group, less the causes found."""
        pool = np.ones(len(self._items), dtype=bool)
        pool[[item for cause in found for item in cause]] = False
        return np.flatnonzero(pool[: group[0] if group else None])

    def _members(self, key: _Key) -> Ints:
        current = (key.found, key.group) == (self._found, self._group) and not self._finished
        pool = self._pool if current else self._pool_for(key.found, key.group)
        if isinstance(key.subset, str):
            chosen = pool[unpack(key.subset, len(pool))]
        else:
            chosen = pool[Subsets(len(pool)).members(key.subset)]
        return np.append(chosen, key.group).astype(np.int64) if key.group else chosen

    def _is_chosen(self, key: _Key) -> bool:
        return isinstance(key.subset, int) and key[:2] == (self._found, self._group)

    def _place(self, key: Any) -> None:
        """Every subset is run in the same place."""
