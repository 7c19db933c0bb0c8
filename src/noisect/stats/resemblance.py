"""Which of two measured failure rates does a third condition share?"""

import math
from collections.abc import Callable

from noisect.stats.rates import Counts

_MOST_TESTS = 200  # This only adds a remark to a verdict, so it may give up.


def fails_as_within(
    probe: Callable[[], bool | None], without: Counts, within: Counts, confidence: float
) -> bool:
    """Wald's sequential test of `probe` between the two rates. False if it cannot decide."""
    low, high = ((counts.failures + 0.5) / (counts.tests + 1) for counts in (without, within))
    bound, evidence = -math.log(1 - confidence), 0.0
    for _ in range(_MOST_TESTS):
        if (failed := probe()) is not None:
            evidence += math.log(high / low if failed else (1 - high) / (1 - low))
        if abs(evidence) >= bound:
            break
    return evidence >= bound
