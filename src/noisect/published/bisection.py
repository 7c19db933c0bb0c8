"""Probabilistic bisection (section 4.1 of "Twenty questions with noise")."""

import math
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.published.channels import Channel, checked_channel
from noisect.published.density import Posterior, relative_log_likelihoods
from noisect.searches.base import Result, Search, Verdict

_GOLDEN = (math.sqrt(5) - 1) / 2  # Its multiples spread evenly over [0, 1), however many there are.
_MOST_SKIPS = 200  # in a row, by when points all over the posterior have been tried
_DEFAULT_SHARE = 1e-6  # of the first interval's width: about 20 bits
_MISSED_LEVEL = 1e-3  # A quantile further than this from its level lies in a one-float cell.


class ProbabilisticBisection(Search[float, Result]):
    """Finds a point on a line by asking "is the target below x?" through a known channel.

    It stops when the credible interval is narrow enough or one float wide, or when the budget is
    spent.

    Args:
        channel: How an answer depends on the truth: one of `noisect.channels`.
        prior: A pair (low, high), a `PiecewiseConstant`, or a frozen SciPy distribution.
        precision: The width at which to stop. By default, a millionth of the first interval.

    The other arguments are those of `Search`.

    >>> from noisect.channels import BinarySymmetric
    >>> search = ProbabilisticBisection(BinarySymmetric(0.1), precision=0.001)
    >>> while not search.done:
    ...     for question in search.ask():
    ...         search.tell(question, 0.3 < question.subject)
    >>> round(search.result.culprit, 2)
    0.3
    """

    def __init__(
        self,
        channel: Channel,
        prior: Any = (0.0, 1.0),
        *,
        precision: float | None = None,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        if precision is not None and not precision >= 0:
            raise InputError(f"precision must be a width from 0 up, or None; got {precision}.")
        self.channel = checked_channel(channel)
        self.posterior = Posterior(prior)
        self._interval = low, high = self.posterior.credible_interval(confidence)
        self.precision = (high - low) * _DEFAULT_SHARE if precision is None else precision
        self._answered = False
        self._skips_in_a_row = 0
        self._contradiction = ""

    @property
    def result(self) -> Result:
        verdict, reason = self._verdict()
        found = verdict == Verdict.FOUND
        low, high = self._interval
        # The interval leaves out its upper end, which the median of a one-float cell can round to.
        estimate = min(self.posterior.quantile(0.5), math.nextafter(high, low))
        first, last = self.posterior.prior.edges[[0, -1]]
        if found and min(low - first, last - high) < high - low:
            reason += " It is at the edge of the prior: widen that if the target may lie beyond."
        return Result(
            verdict=verdict,
            culprit=estimate if found else None,
            confidence=0.0 if self._contradiction else self.posterior.mass(self._interval),
            interval=None if self._contradiction else self._interval,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
        )

    def check_answer(self, answer: Any) -> Any:
        if answer is None:
            return None
        relative_log_likelihoods(self.channel, answer)
        return np.asarray(answer, dtype=float).tolist()

    def _choose(self) -> tuple[float, float]:
        level = self.channel.optimal_mass
        # The best point is taken or can't be tested: spread out evenly over the other quantiles.
        if self._waiting() or self._skips_in_a_row:
            level = (level + self._next_id * _GOLDEN) % 1
        point = self.posterior.quantile(level)
        # Within a one-float cell the nearer end may teach nothing, time after time.
        if abs(self.posterior.cdf(point) - level) > _MISSED_LEVEL:
            around = math.nextafter(point, -math.inf), point, math.nextafter(point, math.inf)
            point = min(around, key=lambda x: abs(self.posterior.cdf(x) - 0.5))
        return point, point

    def _learn(self, key: float, answer: Any) -> None:
        if answer is None:
            self._skips_in_a_row += 1
            return
        self._skips_in_a_row = 0
        self._answered = True
        try:
            self.posterior.update((-math.inf, key), answer, self.channel)
        except InputError as error:
            self._contradiction = str(error)
        self._interval = self.posterior.credible_interval(self.confidence)

    def _decided(self) -> bool:
        return bool(self._contradiction or self._arrival() or self._skips_in_a_row >= _MOST_SKIPS)

    def _arrival(self) -> str:
        low, high = self._interval
        if high - low <= self.precision:
            return f"The credible interval is at most {self.precision:.3g} wide."
        if high <= math.nextafter(low, math.inf):
            return "The credible interval is as narrow as floating point allows."
        return ""

    def _verdict(self) -> tuple[Verdict, str]:
        if self._contradiction:
            return Verdict.UNDECIDED, self._contradiction
        if reason := self._arrival():
            return Verdict.FOUND, reason
        if self._skips_in_a_row >= _MOST_SKIPS:
            return Verdict.AMBIGUOUS, f"The last {_MOST_SKIPS} points could not be tested."
        if self._budget_spent() and self._answered:
            return Verdict.FOUND, f"The budget of {self.budget} tests gave this interval."
        return Verdict.UNDECIDED, self._undecided_reason()
