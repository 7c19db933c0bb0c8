"""The slides' modified and sluggish GLR policy, for exactly one odd arm in a known family."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisect.errors import InputError
from noisect.published.families import Family, Vector, checked
from noisect.published.odd_bound import check_model, checked_alpha, drift_slope
from noisect.searches.base import Result, Search, Verdict, checked_switch_cost

MOST_ARMS = 1_000_000  # Each reading updates the score of every arm.
# The search gives up once one arm cannot be tested this many times running.
MOST_SKIPS = 30
_TIE = 1e-9  # This slack keeps rounding, and so the user's units, from breaking a tie.


@dataclass(frozen=True, kw_only=True)
class SluggishResult(Result):
    """`cost` is the tests plus the cost of the switches."""

    cost: float


class ModifiedGLR:
    """Z_i = log marginal likelihood of "i is odd" - max over j != i of log maximum likelihood."""

    def __init__(self, family: Family, arms: int) -> None:
        self.family = family
        # Column j pools every arm but j. The last column is the arm just read, so that one call
        # to the family serves both.
        width = len(family.expectation_of(family.prior))
        self._totals, self._counts = np.zeros((width, arms + 1)), np.zeros(arms + 1)
        self._own_totals, self._own_counts = np.zeros((width, arms)), np.zeros(arms)
        self._own_marginal, self._own_maximum = np.zeros(arms), np.zeros(arms)
        self._bounded = np.zeros(arms, dtype=bool)
        self.scores: Vector = np.full(arms, -np.inf)

    def add(self, arm: int, reading: Any) -> None:
        statistic = self.family.statistic(reading)
        totals, counts = self._totals, self._counts
        others, others_count = totals[:, arm].copy(), counts[arm]
        totals += statistic[:, None]
        counts += 1
        totals[:, arm], counts[arm] = others, others_count
        self._own_totals[:, arm] += statistic
        self._own_counts[arm] += 1
        totals[:, -1], counts[-1] = self._own_totals[:, arm], self._own_counts[arm]
        if not others_count:
            # Only one arm has been read, so there is nothing to compare it with.
            totals, counts = totals[:, -1:], counts[-1:]
        marginal = self.family.log_marginal(totals, counts)
        maximum = self.family.log_maximum(totals, counts)
        self._own_marginal[arm], self._own_maximum[arm] = marginal[-1], maximum[-1]
        if others_count:
            self._score(marginal[:-1] + self._own_marginal, maximum[:-1] + self._own_maximum)

    def estimates(self, arm: int) -> tuple[Vector, Vector] | None:
        """kappa of `arm` and of the rest, or None unless they differ and are distributions."""
        if not (self._own_counts[arm] and self._bounded[arm]):
            return None
        odd = self._own_totals[:, arm] / self._own_counts[arm]
        rest = self._totals[:, arm] / self._counts[arm]
        return None if odd.tolist() == rest.tolist() else (odd, rest)

    def _score(self, marginal: Vector, maximum: Vector) -> None:
        self._bounded = maximum < np.inf
        # The likeliest arm is every other arm's strongest rival, and the runner-up is its own.
        likeliest = maximum.argmax()
        self.scores = marginal - maximum[likeliest]
        maximum[likeliest] = -np.inf
        self.scores[likeliest] = marginal[likeliest] - maximum[maximum.argmax()]


class SluggishGLR(Search[Any, SluggishResult]):
    """Names the odd arm, and errs at most `alpha` of the time if the model holds.

    With no odd arm it goes on until the budget is spent.

    Args:
        family: The model of the readings: one of `noisect.families`.
        arms: A count, or a sequence of names.
        alpha: The allowed chance of naming a wrong arm.
        gamma: The chance that a step draws an arm afresh. Otherwise it stays.
        switch_cost: In tests: one number, or a matrix[from][to]. It adds to the result's `cost`.

    `budget` and `seed` are those of `Search`.

    >>> from noisect.families import Poisson
    >>> search = SluggishGLR(Poisson(), ["a", "b", "c"], seed=0)
    >>> while not search.done:
    ...     for question in search.ask():
    ...         search.tell(question, 9 if question.subject == "b" else 2)
    >>> search.result.culprit
    'b'
    """

    def __init__(
        self,
        family: Family,
        arms: int | Sequence[Any],
        alpha: float = 0.05,
        gamma: float = 1.0,
        *,
        switch_cost: ArrayLike = 0,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.alpha = checked_alpha(alpha)
        confidence = min(1 - self.alpha, math.nextafter(1, 0))
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        self.arms = _checked_arms(family, arms)
        self.family = family
        self.gamma = checked(gamma, "gamma must be above 0 and at most 1", lambda x: 0 < x <= 1)
        count = len(self.arms)
        self._switch_costs = _checked_costs(switch_cost, count)
        self._threshold = math.log(count - 1) - math.log(self.alpha)
        self._glr = None if family.prior is None else ModifiedGLR(family, count)
        self._first_readings: deque[Any] = deque(maxlen=family.readings_to_centre)
        self._skips = [0] * count
        # The slides have one sampler, so its moves count in the order of asking.
        self._switching, self._moves = 0.0, 0
        self._asked: int | None = None
        self._answered: int | None = None
        self._culprit: int | None = None
        self._untestable: int | None = None

    @property
    def result(self) -> SluggishResult:
        verdict, named, reason = Verdict.UNDECIDED, [], self._undecided_reason()
        if self._culprit is not None:
            verdict, named = Verdict.FOUND, [self.arms[self._culprit]]
            reason = "The evidence for one arm against every other reached the threshold."
        elif self._untestable is not None:
            reason = (
                f"Arm {self.arms[self._untestable]!r} could not be tested {MOST_SKIPS} times "
                "running. Repair it, or search without it."
            )
        return SluggishResult(
            verdict=verdict,
            culprit=named[0] if named else None,
            confidence=self.confidence if named else 0.0,
            candidates=named or list(self.arms),
            tests=self.tests,
            switches=self._moves,
            reason=reason,
            stopped=self.stopped,
            cost=self.tests + self._switching,
        )

    def check_answer(self, answer: Any) -> Any:
        if answer is None:
            return None
        self.family.statistic(answer)
        return np.asarray(answer).tolist()

    def _decided(self) -> bool:
        return self._culprit is not None or self._untestable is not None

    def _choose(self) -> tuple[Any, int]:
        arm = self._answered if self._asked is None else self._asked
        if arm is None or self._rng.random() < self.gamma:
            arm = self._draw()
        self._asked = arm
        return self.arms[arm], arm

    def _draw(self) -> int:
        """An arm drawn from lambda* at the estimates, or evenly while there are none."""
        count = len(self.arms)
        leader = self._leader()
        if leader is None or self._glr is None or not (pair := self._glr.estimates(leader)):
            return self._below(count)
        # A uniform draw lies below lambda* just when the drift rises there: no need to solve.
        if drift_slope(self._glr.family, *pair, count, self._rng.random()) > 0:
            return leader
        return (leader + 1 + self._below(count - 1)) % count

    def _leader(self) -> int | None:
        """argmax Z_i, with ties broken at random; None while every Z_i is -infinity."""
        if self._glr is None:
            return None
        scores = self._glr.scores
        best = scores[scores.argmax()]
        if best == -math.inf:
            return None
        (tied,) = (scores >= best - _TIE).nonzero()
        return int(tied[self._below(len(tied))])

    def _below(self, count: int) -> int:
        return int(self._rng.random() * count)

    def _learn(self, key: int, answer: Any) -> None:
        if self._answered not in (None, key):
            costs = self._switch_costs
            self._switching += costs.item((self._answered, key)) if costs.ndim else costs.item()
            self._moves += 1
        self._answered = key
        if self._decided():
            return
        self._skips[key] = self._skips[key] + 1 if answer is None else 0
        if answer is None:
            if self._skips[key] == MOST_SKIPS:
                self._untestable = key
        elif self._glr is None:
            self._centre_prior(answer)
        else:
            self._glr.add(key, answer)
            best = int(self._glr.scores.argmax())
            if self._glr.scores[best] >= self._threshold:
                self._culprit = best

    def _centre_prior(self, reading: Any) -> None:
        # The error bound needs a prior fixed in advance, so these readings are never evidence.
        self._first_readings.append(reading)
        if len(self._first_readings) == self._first_readings.maxlen:
            parameter = self.family.guess(list(self._first_readings))
            if parameter is not None:
                self._glr = ModifiedGLR(self.family.with_prior(parameter), len(self.arms))


def _checked_arms(family: Family, arms: Any) -> Sequence[Any]:
    if isinstance(arms, str | bytes) or not (
        isinstance(arms, Integral) or hasattr(arms, "__len__")
    ):
        raise InputError(f"arms must be a count or a sequence of names; got {arms!r}.")
    count = int(arms) if isinstance(arms, Integral) else len(arms)
    check_model(family, count)
    if count > MOST_ARMS:
        raise InputError(f"At most {MOST_ARMS:,} arms can be searched; split these {count:,}.")
    if isinstance(arms, Integral):
        return range(count)
    seen = set()
    for name in arms:
        if isinstance(name, str | Integral):
            if name in seen:
                raise InputError(f"The arm {name!r} is listed twice. List each arm once.")
            seen.add(name)
    return list(arms)


def _checked_costs(switch_cost: ArrayLike, arms: int) -> Vector:
    problem = f"switch_cost must be one number, or a {arms} by {arms} matrix of numbers."
    try:
        costs = np.array(switch_cost, dtype=float)
    except (TypeError, ValueError):
        raise InputError(problem) from None
    if costs.shape not in ((), (arms, arms)):
        raise InputError(problem)
    checked_switch_cost(costs.min())
    checked_switch_cost(costs.max())
    return costs
