"""A stop rule with a proved error bound, after the odd-arm slides' modified GLR.

The leader is weighed by its likelihood averaged over the rates, and each rival by its best.
docs/verdicts.md has the proof.
"""

import math
from dataclasses import replace
from functools import cached_property

from noisect.searches.sets.evidence import Assessment
from noisect.searches.sets.suspects import Suspects
from noisect.stats.rates import TINY, log_average, log_best
from noisect.stats.shares import EVEN
from noisect.stats.stopping import Clearing

# The prior's weights on rates of exactly 0 and 1. Any keep the proof; these suit steady tests.
_WITH_CULPRIT, _WITHOUT_CULPRIT, _NO_CULPRIT = (0, 0.2), (0.4, 0), (0.25, 0.15)
_CLEAR_LEAD = 0.9  # Until then the leader changes too often for its rivals to matter.


class StrictAssessment(Assessment):
    @cached_property
    def _contest(self) -> Suspects:
        inside, total, cell = self.tally.inside, self.tally.total, self.suspects.leading_cell
        logs = log_best(inside) + log_best(total - inside)
        logs[cell] = log_average(inside[cell], *_WITH_CULPRIT)
        logs[cell] += log_average(total - inside[cell], *_WITHOUT_CULPRIT)
        return Suspects(self.tally.edges, logs - log_best(total), self.weights)

    @property
    def naming_risk(self) -> float:
        chance = self._contest.chance_of(self.suspects.leader)
        return (1 - chance) / max(chance, TINY) / EVEN.naming

    @property
    def steering(self) -> Suspects:
        """Once there is a leader, ask against its strongest rivals by this rule."""
        if self.suspects.leading_chance < _CLEAR_LEAD:
            return self.suspects
        return self._contest.with_even_odds(self.suspects.leader)

    @cached_property
    def clearing(self) -> Clearing | None:
        clearing, total = super().clearing, self.ends[0] + self.ends[1]
        if clearing is None or self.never_passed:
            return clearing
        regret = float(log_best(total)) - log_average(total, *_NO_CULPRIT)
        return replace(clearing, risk=clearing.risk * math.exp(regret))
