"""Which of these tests, plugins or flags causes it?"""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from noisect.display.text import SUSPECTS
from noisect.searches.base import Search, Verdict, checked_list
from noisect.searches.item.exploring import Explorer, items_of
from noisect.searches.item.mixed import pack, unpack
from noisect.searches.item.results import Cause, Item, ItemProgress, ItemResult
from noisect.searches.item.rule import ItemRule
from noisect.searches.item.subsets import Subsets, item_chances
from noisect.searches.sets.confirming import Note
from noisect.searches.sets.inquiry import Inquiry
from noisect.searches.sets.outcomes import check_outcome
from noisect.searches.sets.steering import Workers
from noisect.stats import shares
from noisect.stats.rates import Counts, Ints

MAX_ITEMS = 1_000_000
_LARGEST_GROUP = 8  # Each member leaves less of the allowed error for the next, and so costs more.
# With this many questions open, the next is one that needs no answers.
_DYADIC_FROM = 3
# A part that still looks clear after this many tests was picked by chance, and needs no proof.
_TESTS_OF_PART = 150


class _Key(NamedTuple):
    """A question's key. Journals store it as a list, in this order."""

    found: list[list[int]]  # the causes so far, as indices of items
    group: list[int]  # the members so far of the next cause, which every test holds
    subset: int | str  # of the items still in question: a position in `Subsets`, or packed members
    part: str = ""  # the only items in question, if not the whole list
    note: list[Any] | None = None  # a stored Note

    def stored(self) -> tuple[Any, ...]:
        return tuple(self[: 5 if self.note else 4 if self.part else 3])


class ItemSearch(Search[list[Item], ItemResult[Item]]):
    """Finds the item, or the group, whose presence changes the failure rate.

    A question's subject is a list of items in their order. Its answer is True if the symptom
    showed, False if not, and None for a skip. docs/verdicts.md has the method.

    Args:
        items: The candidates, in the order in which they are run.
        find_all: Leave each cause out and go on, until none is left.
        reorder: If the whole list shows nothing, try other orders too, as tests allow.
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
        reorder: bool = False,
        min_effect: float = 2.0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        listed = checked_list(items, "item", 1, MAX_ITEMS)
        self._items = np.fromiter(listed, dtype=object, count=len(listed))
        self._find_all, self._reorder, self._min_effect = find_all, reorder, min_effect
        self._causes: list[Cause] = []
        self._risks: list[float] = []
        self._group_risk = 0.0  # the largest of its members' so far
        self._found: list[list[int]] = []
        self._finished = False
        self._inquiry: Inquiry[ItemRule]
        self._of_whole_list: Inquiry[ItemRule]  # to go back to, if a part shows nothing
        self._part = ""
        self._purse = shares.Purse(shares.EVEN.naming)  # for all the inquiries into one cause
        self._hidden = False  # Only a part of the list showed the first cause.
        self._begin([])

    def check_answer(self, answer: Any) -> bool | None:
        return check_outcome(answer)

    def restore(self, records: Iterable[tuple[int, Any, Any]], *, tested: bool = True) -> None:
        super().restore(records, tested=tested)
        self._inquiry.rule.resume()

    def holds_cause(self, key: Any) -> bool:
        """Whether the question with this key held the first cause."""
        return bool(self._found) and bool(np.isin(self._found[0], self._members(_Key(*key))).all())

    def at_ends(self) -> tuple[Counts, Counts]:
        """The answers so far with none of the items still in question, and with all."""
        return self._inquiry.rule.at_ends()

    def progress(self) -> ItemProgress:
        belief = self._inquiry.known.belief
        chances = item_chances(belief)
        top = np.argsort(-chances, kind="stable")[:SUSPECTS]
        return ItemProgress(
            list(zip(self._items[self._pool[top]], chances[top].tolist(), strict=True)),
            belief.suspects.nobody,
            *belief.levels(),
            self._inquiry.rule.tests_left(),
            list(self._causes),
        )

    @property
    def result(self) -> ItemResult[Item]:
        verdict = self._judge()
        verdict = Verdict.UNDECIDED if self._upheaval() else verdict
        rule = self._inquiry.rule
        belief = rule.known.belief
        without, with_it = self.at_ends()
        candidates = [item for cause in self._causes for item in cause.items]
        confidence = 1 - max(self._risks, default=0)
        unchecked = [*self._group, *self._pool[: rule.known.scope.ends[0]]]
        if verdict == Verdict.FOUND:
            reason = "Other causes are not ruled out." if not self._find_all else "No item is left."
        elif verdict == Verdict.NONE and not unchecked:
            confidence = min(confidence, 1 - rule.clearing_risk())
            opening = "For the other items, this" if self._causes else "This"
            reason = f"{opening} rules out {rule.ruled_out}."
            if rule.never_passed:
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
            if self._hidden:
                reason = f"The whole list hides it, so another item undoes its effect. {reason}"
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

    def _choose(self) -> tuple[list[Any], Any]:
        open_keys = [_Key(*key) for key in self._waiting()]
        key = self._explore(open_keys) or self._inquire(open_keys)
        return self._items[self._members(key)].tolist(), key.stored()

    def _explore(self, open_keys: list[_Key]) -> _Key | None:
        """While the whole list looks clear, try parts of it too."""
        rule = self._inquiry.rule
        if self._part or self._group or not rule.is_working_for_none or rule.never_passed:
            return None
        if not (part := self._explorer.next(sum(bool(key.part) for key in open_keys), self._rng)):
            return None
        return _Key(self._found, [], len(self._pool_for(self._found, [], part)), part)

    def _inquire(self, open_keys: list[_Key]) -> _Key:
        rule, stage = self._inquiry.rule, (self._found, self._group)
        many = len(open_keys) >= _DYADIC_FROM or self._batch > _DYADIC_FROM
        if many and not rule.is_clearing(belief := rule.known.belief):
            passed = bool(rule.at_ends()[0].passes)
            subset = rule.mixed.next(belief, rule.known.scope.ends, passed, self._rng)
            if subset is not None:
                return _Key(*stage, subset if isinstance(subset, int) else pack(subset), self._part)
        waiting = Counter(int(key.subset) for key in open_keys if self._is_chosen(key))
        early = [(_Key(*key), answer) for key, answer in self._early() if answer is not None]
        held = [(int(key.subset), answer) for key, answer in early if self._is_chosen(key)]
        position, note = self._inquiry.next(Workers(0, (), waiting, held), self._rng)
        return _Key(*stage, position, self._part, note.stored() if note else None)

    def _learn(self, key: Any, answer: bool | None) -> None:
        key = _Key(*key)
        self._catch_up(key)
        if not self._is_current(key):
            if key.part and self._is_current(key._replace(part="")) and not key.group:
                self._learn_of_part(key.part, answer)
            return
        if isinstance(key.subset, str):
            self._inquiry.rule.mixed.add(unpack(key.subset, len(self._pool)), answer)
            if answer is not None:
                self._inquiry.known.resurvey()
                self._inquiry.reconsider()
        else:
            self._inquiry.add(key.subset, answer, Note(*key.note) if key.note else None)

    def _hear_of(self, key: Any, answer: bool | None) -> None:
        """It only steers, even if another search's coin drew it."""
        self._learn(_Key(*key)._replace(note=None), answer)

    def _catch_up(self, key: _Key) -> None:
        """While a journal is read, its later questions show where the earlier inquiries ended.

        One that today's rule would not have ended stays open, and what followed it is passed over.
        """
        stage = self._found, self._group
        if key.found and (key.found[:-1], key.found[-1][1:]) == stage:
            item = key.found[-1][0]
        elif key.group and (key.found, key.group[1:]) == stage:
            item = key.group[0]
        else:
            if self._part and not key.part and self._part_had_its_turn():
                self._leave_part()
            return
        named = self._inquiry.rule.named
        if named and not self._finished and self._pool[named.candidate % len(self._pool)] == item:
            self._close_inquiry()

    def _learn_of_part(self, part: str, answer: bool | None) -> None:
        ends = sum(self.at_ends(), Counts())
        if self._explorer.add(part, answer, np.array([ends.failures, ends.passes])):
            self._explorer.stop()
            self._part = part
            self._begin([])

    def _part_had_its_turn(self) -> bool:
        inquiry = self._inquiry
        return inquiry.verdict == Verdict.NONE or inquiry.rule.tests >= _TESTS_OF_PART

    def _leave_part(self) -> None:
        if self._part and not self._group:
            self._part, self._inquiry = "", self._of_whole_list
            self._pool = self._pool_for(self._found, [], "")

    def _upheaval(self) -> str | None:
        return None if self._finished else self._inquiry.rule.upheaval()

    def _decided(self) -> bool:
        return self._judge() != Verdict.UNDECIDED

    def _judge(self) -> Verdict:
        if self._part and self._part_had_its_turn() and self._inquiry.rule.is_working_for_none:
            self._leave_part()
        if not self._finished and self._inquiry.verdict == Verdict.FOUND:
            self._close_inquiry()
        if len(self._group) >= _LARGEST_GROUP:
            return Verdict.AMBIGUOUS
        return Verdict.FOUND if self._finished else self._inquiry.verdict

    def _close_inquiry(self) -> None:
        """Keep the item in every later test if it needs company; if not, the cause is whole."""
        rule = self._inquiry.rule
        assert rule.named is not None
        candidate, _, risk = rule.named
        without, with_it = rule.split(candidate)
        group = [int(self._pool[candidate % len(self._pool)]), *self._group]
        self._group_risk = max(self._group_risk, risk)
        if candidate >= len(self._pool):
            self._begin(group)
            return
        self._causes.append(Cause(tuple(self._items[group]), without, with_it, tuple(group)))
        self._hidden |= bool(self._part) and not self._found
        self._risks.append(self._group_risk)
        self._found, self._group_risk = [*self._found, group], 0.0
        self._finished = not self._find_all or not len(self._pool_for(self._found, [], ""))
        if not self._finished:
            self._part, self._purse = "", shares.Purse(shares.EVEN.naming)
            self._begin([])

    def _begin(self, group: list[int]) -> None:
        self._group, self._pool = group, self._pool_for(self._found, group, self._part)
        rule = ItemRule(len(self._pool), self._min_effect, self.confidence, self._purse)
        self._inquiry = Inquiry(rule)
        if not (group or self._part):
            self._of_whole_list = self._inquiry
            self._explorer = Explorer(len(self._items), self._pool, self._reorder)

    def _pool_for(self, found: list[list[int]], group: list[int], part: str) -> Ints:
        """The items still in question: those before the group, less the causes found."""
        pool = items_of(part, len(self._items)) if part else np.arange(len(self._items))
        if group:
            pool = pool[: np.argmax(pool == group[0])]
        return pool[~np.isin(pool, [item for cause in found for item in cause])] if found else pool

    def _members(self, key: _Key) -> Ints:
        current = self._is_current(key)
        pool = self._pool if current else self._pool_for(key.found, key.group, key.part)
        if isinstance(key.subset, str):
            chosen = pool[unpack(key.subset, len(pool))]
        else:
            chosen = pool[Subsets(len(pool)).members(key.subset)]
        return np.append(chosen, key.group).astype(np.int64) if key.group else chosen

    def _is_current(self, key: _Key) -> bool:
        stage = self._found, self._group, self._part
        return (key.found, key.group, key.part) == stage and not self._finished

    def _is_chosen(self, key: _Key) -> bool:
        return isinstance(key.subset, int) and self._is_current(key)

    def _place(self, key: Any) -> None:
        """Every subset is run in the same place."""
