"""The laws of ranks and determinants."""

import pytest

from hatmatrix.proof import linear_model


@pytest.mark.parametrize("statement", ["rank(V[e]) = n - k", "rank(V[y_hat]) = k", "det(V[e]) = 0"])
def test_rank_of_a_variance_that_is_a_multiple_of_a_projection(statement):
    assert linear_model().check(statement).verdict == "proved"
