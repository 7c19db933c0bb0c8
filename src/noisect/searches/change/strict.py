"""A stop rule with a proved error bound, after the odd-arm slides' modified GLR.

The leader is weighed by its likelihood averaged over the rates, and each rival by its best.
docs/verdicts.md has the proof.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from noisect.searches.sets.evidence import Assessment
from noisect.searches.sets.suspects import Suspects
from noisect.stats.rates import Floats, Ints, log_jeffreys
from noisect.stats.stopping import Clearing

# Naming takes this share of the error, and `none` the rest.
_NAME_SHARE = 0.5


def _log_best(counts: Ints) -> Floats:
    """The log likelihood of [failures, passes] at the rate that suits them best."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return np.asarray((counts * np.log(np.maximum(shares, 1e-300))).sum(axis=-1))


def _log_average(counts: Ints, never: float, always: float) -> float:
    """The same, averaged over Jeffreys' prior and these weights on rates of 0 and 1."""
    exact = never * (counts[0] == 0) + always * (counts[1] == 0)
    smooth = math.log(1 - never - always) + float(log_jeffreys(counts[None])[0])
    return math.log(exact + math.exp(smooth)) if exact else smooth


class StrictAssessment(Assessment):
    @cached_property
    def _contest(self) -> Suspects:
        inside, total, cell = self.tally.inside, self.tally.total, self.suspects.leading_cell
        logs = _log_best(inside) + _log_best(total - inside)
        logs[cell] = _log_average(inside[cell], 0, 0.2) + _log_average(total - inside[cell], 0.4, 0)
        return Suspects(self.tally.edges, logs - _log_best(total), self.weights)

    @property
    def naming_risk(self) -> float:
        chance = self._contest.chance_of(self.suspects.leader)
        return (1 - chance) / max(chance, 1e-300) / _NAME_SHARE

    @property
    def steering(self) -> Suspects:
        """Once there is a leader, ask against its strongest rivals by this rule."""
        if self.suspects.leading_chance < 0.9:
            return self.suspects
        return self._contest.with_even_odds(self.suspects.leader)

    @cached_property
    def clearing(self) -> Clearing | None:
        clearing, total = super().clearing, self.ends[0] + self.ends[1]
        if clearing is None or self.never_passed:
            return clearing
        regret = float(_log_best(total)) - _log_average(total, 0.25, 0.15)
        return replace(clearing, risk=clearing.risk * math.exp(regret))
