import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect.searches.sets.suspects import Suspects, Weights
from noisect.searches.sets.tally import Tally
from noisect.stats.rates import RateFit

SIZE = 12
answers = st.lists(st.tuples(st.sets(st.integers(0, SIZE - 1)), st.booleans()), max_size=30)


@given(answers, st.lists(st.floats(0.01, 1), min_size=SIZE, max_size=SIZE))
def test_cells_give_the_posterior_of_counting_each_candidate(answers, weights):
    tally, inside, total = Tally(SIZE), np.zeros((SIZE, 2), int), np.zeros(2, int)
    for members, failed in answers:
        mask = np.isin(range(SIZE), list(members))
        tally.add(np.flatnonzero(np.diff(mask, prepend=False, append=False)), failed, not failed)
        inside[mask, int(not failed)] += 1
        total[int(not failed)] += 1
    evidence = RateFit(tally.inside, tally.total).log_evidence
    suspects = Suspects(tally.edges, evidence, Weights(np.array(weights)))

    expected = weights * np.exp(RateFit(inside, total).log_evidence)
    expected *= (1 - suspects.nobody) / expected.sum()
    assert suspects.probabilities() == pytest.approx(expected)
    assert expected[suspects.leader] == pytest.approx(expected.max())
    assert suspects.leading_chance == pytest.approx(expected.max())
