"""The stop rule for items: that for failure rates, with an item that may need company."""

from functools import partial
from typing import Any

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.item.mixed import MixedSubsets
from noisect.searches.item.subsets import Subsets, SubsetScope, item_chances
from noisect.searches.sets.confirming import Note
from noisect.searches.sets.evidence import Assessment
from noisect.searches.sets.knowledge import Knowledge
from noisect.searches.sets.outcomes import Outcomes
from noisect.searches.sets.rate_rule import CONFIRMING_CHANCE, RateRule
from noisect.searches.sets.steering import Course, Workers
from noisect.stats import shares

_SKIPS_TO_GIVE_UP = 20  # in a row: by then the subsets that can be tested have been tried
_STANDS_OUT = 0.4  # Of two items that are each enough, neither need ever have half the belief.
_FAILURES_OF_RIVAL = 6  # An only culprit mostly leads before it has failed alone so often.
# An item is run alone until its odds of needing company are this high. If it is enough after all,
# the search for its companions takes long and finds none.
_COMPANY_ODDS = 100


class ItemRule(RateRule):
    known: Knowledge[Assessment, SubsetScope]

    def __init__(
        self, size: int, min_effect: float, confidence: float, purse: shares.Purse
    ) -> None:
        self._subsets, self.mixed = Subsets(size), MixedSubsets(size)
        outcomes = Outcomes(2 * size, self._subsets.spans)
        super().__init__(
            self._subsets,
            outcomes,
            partial(SubsetScope, self._subsets, self.mixed.odds, outcomes),
            min_effect=min_effect,
            confidence=confidence,
            split=shares.EVEN,
            purse=purse,
        )
        self.tests = 0
        self._skips_in_a_row = 0

    @property
    def is_working_for_none(self) -> bool:
        return self.is_clearing(self.known.belief)

    def learn(self, position: int, answer: Any, note: Note | None) -> None:
        super().learn(position, answer, note)
        self.tests += 1
        self._skips_in_a_row = self._skips_in_a_row + 1 if answer is None else 0

    def judge(self) -> Verdict:
        return Verdict.AMBIGUOUS if self._skips_in_a_row >= _SKIPS_TO_GIVE_UP else super().judge()

    def _suspect(self, belief: Assessment) -> int | None:
        chances, suspects = item_chances(belief), belief.suspects
        item = int(chances.argmax())
        # Mixed subsets single out an item, and leave open whether there is a culprit at all.
        least = _STANDS_OUT * (1 - suspects.nobody) if self.mixed.any() else CONFIRMING_CHANCE
        if chances[item] < least:
            return self._rival()
        in_company = item + self._subsets.size
        return max(item, in_company, key=suspects.chance_of)

    def _rival(self) -> int | None:
        """An item that keeps failing alone. Where several do, the belief swings between them."""
        counts, subsets = self.outcomes.weighed, self._subsets
        singles = [position for position in self.outcomes.answered if subsets.is_single(position)]
        alone = max(singles, key=lambda position: counts(position).failures, default=0)
        fails = counts(alone).failures >= _FAILURES_OF_RIVAL
        # As with most pollution: it has failed alone every time, and no run without items has.
        fails |= counts(alone).rate == 1 and counts(0).passes == counts(0).tests > 0
        if not (fails and counts(alone).rate > self.min_effect * counts(0).rate):
            return None
        return self.known.scope.suspect_of((0, alone))

    def _confirm(
        self, suspect: int, belief: Assessment, workers: Workers, rng: np.random.Generator
    ) -> Course:
        needs_company, item = divmod(suspect, self._subsets.size)
        chance_of, scope = belief.suspects.chance_of, self.known.scope
        doubtful = needs_company and chance_of(suspect) < _COMPANY_ODDS * chance_of(item)
        if doubtful and scope.can_run_alone(item):
            return Course.of(self._subsets.alone(item))
        return super()._confirm(suspect, belief, workers, rng)
