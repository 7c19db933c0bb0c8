from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from noisect.searches.change.history import History
from noisect.searches.change.skips import Skips


@st.composite
def graphs(draw):
    size = draw(st.integers(2, 30))
    earlier = {v: st.lists(st.integers(0, v - 1), max_size=3, unique=True) for v in range(1, size)}
    parents = {v: draw(choice) for v, choice in earlier.items()}
    parents[size - 1] += sorted(set(range(1, size - 1)).difference(*parents.values()))
    ancestors = {0: set()}
    for version in range(1, size):
        ancestors[version] = {version}.union(*(ancestors[p] for p in parents[version]))
    return History(range(size), parents), ancestors


@given(graphs())
def test_a_question_holds_exactly_the_ancestors(graph):
    history, ancestors = graph
    holds = history.holds(np.arange(history.size), np.arange(history.size - 1))
    for version, row in zip(history.versions, holds, strict=True):
        assert {history.versions[c + 1] for c in np.flatnonzero(row)} == ancestors[version]


@given(graphs(), st.data())
def test_candidates_share_a_stand_in_exactly_when_no_test_parts_them(graph, data):
    history, _ = graph
    positions = set(range(history.size))
    skipped = data.draw(st.sets(st.sampled_from(sorted(positions)), min_size=1, max_size=9))
    testable = sorted(positions - skipped)
    if not testable:
        return
    stand_ins = Skips(history, Counter(2 * list(skipped)), set(testable)).stand_ins
    columns = history.holds(np.array(testable), np.arange(history.size - 1)).T
    for one, column in enumerate(columns):
        assert (stand_ins[one] == -1) == (column.all() or not column.any())
        if stand_ins[one] >= 0:
            assert ((columns == column).all(axis=1) == (stand_ins == stand_ins[one])).all()
