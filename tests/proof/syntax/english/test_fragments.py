"""The boundary between a quantifier and a formula."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model


@pytest.mark.parametrize(
    "statement",
    [
        *("for all i, n x_i = x_i", "x_i = x_i t, i = 1, ..., n"),
        *("x_i^2 >= 0 for all i and n x_i = x_i", "x_i = x_i/n, i = 1, ..., n"),
    ],
)
def test_quantifier_leaves_an_adjacent_factor_in_the_formula(statement):
    assert Model("x: n x 1", "t: scalar").check(statement).verdict == "refuted"


@pytest.mark.parametrize("quantifier", ["for all s, t", "s, t = 1, ..., n"])
def test_quantifier_takes_two_indices(quantifier):
    assert Model("A: n x n", f"A_st = 0, {quantifier}").check("A = 0").verdict == "proved"


@pytest.mark.parametrize(
    "statement", ["0 ⪯ H, -M ⪯ I", r"0 \le h_{ii}, h_{ii} - 1 \le 1", "1 >= h_ii, h_ii + 1 >= 0"]
)
def test_check_refuses_bounds_that_may_apply_to_a_list(statement):
    with pytest.raises(NotationError, match="bounds of each name"):
        linear_model().check(statement)


@pytest.mark.parametrize("statement", ["0 <= H, 0 <= M", "0 <= Cov(e_i, e_i) <= sigma^2"])
def test_prove_accepts_bounds_on_one_operand_each(statement):
    linear_model().prove(statement)
