"""A search that has not started: what is guessed about it, and the least it could cost."""

import math
from dataclasses import dataclass
from typing import Literal

from noisect.errors import InputError
from noisect.published.channels import Discrete
from noisect.published.families import Bernoulli
from noisect.published.gaussians import Gaussian
from noisect.published.odd_bound import odd_arm_bound
from noisect.searches.change.history import MAX_VERSIONS
from noisect.searches.item.search import MAX_ITEMS
from noisect.searches.odd.search import MAX_ARMS
from noisect.stats.stopping import LEAST_RISE

Kind = Literal["bisect", "which", "odd"]

_SIZES = {"bisect": (2, MAX_VERSIONS), "which": (2, MAX_ITEMS), "odd": (3, MAX_ARMS)}
_LEAST_GAP = 1e-5
# The searches' default settings, which are the ones that the costs were fitted to.
_ODDS_FACTOR, _TOLERANCE, _MIN_EFFECT, _RATE_OFFSET = 2, 0.1, 0.2, 0.25


@dataclass(frozen=True)
class Scenario:
    """`before` and `after` are the failure rates without and with the culprit. With `noise`, the
    deviation of a reading's logarithm, they are typical readings. `switch_cost` is in tests.
    """

    kind: Kind
    candidates: int
    before: float
    after: float
    noise: float | None = None
    switch_cost: float = 0
    jobs: int = 1
    confidence: float = 0.95

    def __post_init__(self) -> None:
        fewest, most = _SIZES[self.kind]
        if not fewest <= self.candidates <= most:
            raise InputError(
                f"A plan for {self.kind} takes {fewest} to {most:,} candidates; "
                f"got {self.candidates:,}."
            )
        if self.after < self.before + _LEAST_GAP:
            raise InputError(
                "The culprit must make things worse by at least 0.001%. Give the lower rate as "
                "--before, and the higher as --after."
            )
        if self.kind == "odd" and self.is_slight:
            least = (
                f"--effect of {_MIN_EFFECT:.0%}"
                if self.noise
                else f"--after of {self.least_change:.1%}"
            )
            raise InputError(
                "An arm so close to the rest may be cleared under the default --min-effect. "
                f"A plan needs an {least} or more."
            )

    @property
    def least_change(self) -> float:
        """The lowest `after` that a verdict of `none` rules out."""
        if self.kind == "odd":
            return self._worse_by(_MIN_EFFECT)
        doubled = _ODDS_FACTOR * self.before / (1 + (_ODDS_FACTOR - 1) * self.before)
        return max(doubled, self.before + LEAST_RISE)

    @property
    def is_slight(self) -> bool:
        return self.after < self.least_change - 1e-9

    @property
    def tolerated(self) -> float:
        """The highest level at which an arm is still healthy."""
        return self._worse_by(_TOLERANCE) if self.kind == "odd" else self.before

    def capacity(self, low: float, high: float) -> float:
        """The most bits that one test can give on which of two levels it has."""
        if self.noise is None:
            high = min(high, 1)
            return Discrete([1 - low, low], [1 - high, high]).capacity
        # Levels d deviations apart give d^2 / 8 nats while d is small, and never over one bit.
        return 1 / (1 + 8 * math.log(2) * (self.noise / math.log(high / low)) ** 2)

    def floor(self) -> tuple[float, float]:
        """The fewest tests, on average, of any method; and C or D*, in bits a test."""
        error = 1 - self.confidence
        if self.kind != "odd":
            # Fano's inequality: the answers must hold log N - h(error) - error log(N - 1) bits.
            doubt = -error * math.log2(error) - self.confidence * math.log2(self.confidence)
            bits = math.log2(self.candidates) - doubt - error * math.log2(self.candidates - 1)
            capacity = self.capacity(self.before, self.after)
            return bits / capacity, capacity
        if self.noise is None:
            bound = odd_arm_bound(
                Bernoulli(), odd=self.after, rest=self.before, arms=self.candidates
            )
        else:
            apart = math.log(self.after / self.before) / self.noise
            bound = odd_arm_bound(Gaussian(), odd=(apart, 1), rest=(0, 1), arms=self.candidates)
        return bound.least_delay(error), bound.rate / math.log(2)

    def _worse_by(self, share: float) -> float:
        return self.before + share * (self.before + (0 if self.noise else _RATE_OFFSET))
