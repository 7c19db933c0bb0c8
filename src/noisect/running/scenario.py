"""A search that has not started: what is guessed about it, and the least it could cost."""

import math
from dataclasses import dataclass
from typing import Literal

from noisect.errors import InputError
from noisect.running.descriptions import Description, ItemDescription, OddDescription
from noisect.searches.change.history import MAX_VERSIONS
from noisect.searches.change.search import LEAST_ODDS, LEAST_SHARE
from noisect.searches.item.search import MAX_ITEMS
from noisect.searches.odd.search import FEWEST_ARMS, MAX_ARMS
from noisect.stats.clearing import LEAST_RISE, raised
from noisect.stats.rates import best_input, entropy
from noisect.stats.scales import PassFail

Kind = Literal["bisect", "which", "odd", "root"]

_MOST_STEPS = 10**9  # A root search narrows its interval no further.
_SIZES = {
    "bisect": (2, MAX_VERSIONS),
    "which": (2, MAX_ITEMS),
    "odd": (FEWEST_ARMS, MAX_ARMS),
    "root": (2, _MOST_STEPS),
}
_LEAST_GAP = 1e-5  # Closer levels lose their capacity to rounding.
_ROUNDING = 1e-9  # So that a change of exactly the least effect is not called slight.


@dataclass(frozen=True)
class Scenario:
    """`before` and `after` are the failure rates without and with the culprit. With `noise`, the
    deviation of a reading's logarithm, they are typical readings. `switch_cost` is in tests.

    For a root, the levels are those at the two ends, and the target is midway between them. The
    candidates are equal steps of the range, each as wide as the interval that is wanted.
    """

    kind: Kind
    candidates: int
    before: float
    after: float
    noise: float | None = None
    switch_cost: float = 0
    jobs: int = 1
    confidence: float = Description.confidence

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
                f"--effect of {OddDescription.min_effect:.0%}"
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
        if self.kind == "root":
            return self.before
        if self.kind == "odd":
            return self._worse_by(OddDescription.min_effect)
        if self.noise:
            return self.before * (1 + LEAST_SHARE)
        factor = ItemDescription.min_effect if self.kind == "which" else LEAST_ODDS
        return float(raised(self.before, factor, LEAST_RISE))

    @property
    def is_slight(self) -> bool:
        return self.after < self.least_change - _ROUNDING

    @property
    def tolerated(self) -> float:
        """The highest level at which an arm is still healthy."""
        return self._worse_by(OddDescription.tolerance) if self.kind == "odd" else self.before

    def capacity(self, low: float, high: float) -> float:
        """The most bits that one test can give, if its level lies from `low` to `high`."""
        if self.noise is None:
            return best_input(low, min(high, 1))[1] / math.log(2)
        # Shannon: C <= log2(1 + S / N) / 2, and levels d deviations apart have S / N <= d^2 / 4.
        apart = math.log(high / low) / self.noise
        bits = math.log1p(apart**2 / 4) / (2 * math.log(2))
        # Only a root search reads levels between the two.
        return bits if self.kind == "root" else min(bits, 1)

    def floor(self) -> tuple[float, float]:
        """The fewest tests, on average, of any method; and C or D*, in bits a test."""
        if self.kind == "odd":
            return self._fleet_floor()
        # Fano's inequality: the answers must hold log N - h(error) - error log(N - 1).
        error = 1 - self.confidence
        nats = math.log(self.candidates) - entropy(error) - error * math.log(self.candidates - 1)
        capacity = self.capacity(self.before, self.after)
        return nats / math.log(2) / capacity, capacity

    def _fleet_floor(self) -> tuple[float, float]:
        # These load SciPy, which no other plan waits for.
        from noisect.published.families import Bernoulli
        from noisect.published.gaussians import Gaussian
        from noisect.published.odd_bound import odd_arm_bound

        if self.noise is None:
            bound = odd_arm_bound(
                Bernoulli(), odd=self.after, rest=self.before, arms=self.candidates
            )
        else:
            apart = math.log(self.after / self.before) / self.noise
            bound = odd_arm_bound(Gaussian(), odd=(apart, 1), rest=(0, 1), arms=self.candidates)
        return bound.least_delay(1 - self.confidence), bound.rate / math.log(2)

    def _worse_by(self, share: float) -> float:
        rise = share * self.before if self.noise else PassFail().shift(share, self.before)
        return self.before + rise
