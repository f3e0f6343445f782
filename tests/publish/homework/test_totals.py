"""Weights and "best n"."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from publish.homework.totals import Weighting


@given(
    st.lists(st.tuples(st.integers(0, 100), st.integers(1, 9)), min_size=1, max_size=7),
    st.integers(1, 7),
)
def test_compute_average_equals_the_best_of_all_subsets(pairs, best):
    percentages, weights = ({str(i): pair[k] for i, pair in enumerate(pairs)} for k in (0, 1))

    def average(names):
        return sum(percentages[n] * weights[n] for n in names) / sum(weights[n] for n in names)

    actual, dropped = Weighting(weights, best).compute_average(percentages)
    assert actual == pytest.approx(max(map(average, combinations(weights, min(best, len(pairs))))))
    assert actual == pytest.approx(average(set(weights) - set(dropped)))
