"""Spellings that are one name, and spellings that must stay distinct."""

import pytest

from hatmatrix.proof import Model, NotationError, linear_model
from tests.proof.syntax.helpers import ANOVA_MODEL, GENERAL_MODEL, MATRIX_MODEL


@pytest.mark.parametrize(
    ("model", "source"),
    [
        *[(MATRIX_MODEL, source) for source in ("s_2", "s₂", "u_OLS", "Y_OLS", r"\bar h", "m_bar")],
        *[(MATRIX_MODEL, source) for source in (r"y_{\cdot}", "h_{i.}", "H_{..}", "e_{i.}")],
        (GENERAL_MODEL, r"\bar A_{i\cdot}"),
        (GENERAL_MODEL, r"\bar A_{..}"),
        (ANOVA_MODEL, r"y_{ij\cdot}"),
        (Model("sigma2: positive"), "sigma_2"),
        (Model("x_10, abc: scalar"), "x_1_0"),
        (Model("x_10, abc: scalar"), "a_b_c"),
        (MATRIX_MODEL, "s2_sq"),
        (Model("x: n x 1", "x_bar := 3"), "x_bar_bar_bar"),
        (Model("e_ps: scalar"), r"\epsilon"),
        *[(Model("x1, x_1: n x 1"), source) for source in ("x1_i", "x1_bar", "x1_2")],
        *[(Model("J: n x n", "iota: k x 1"), source) for source in ("J_1", "J_n", "iota_n")],
    ],
)
def test_parse_does_not_merge_a_name_with_a_similar_one(model, source):
    with pytest.raises(NotationError, match=r"is not declared|has no entries"):
        model.parse(source)


@pytest.mark.parametrize(
    ("model", "spelling", "meaning"),
    [
        (MATRIX_MODEL, r"x_{i\cdot}", "x_i"),
        (MATRIX_MODEL, r"\bar y_{\cdot}", "mean(y)"),
        (MATRIX_MODEL, r"\bar x", "mean(X)"),
        (MATRIX_MODEL, "u_hat_OLS", "e"),
        (ANOVA_MODEL, r"\bar{\bar y}", "mean(y)"),
        (linear_model().given("s: n x 1"), "s_2", "[s]_2"),
        (Model("b_1, b1: scalar"), "b_{1}", "b_1"),
        (Model("b1, b_1: scalar"), "b_{1}", "b_1"),
    ],
)
def test_parse_resolves_a_spelling(model, spelling, meaning):
    assert model.parse(spelling) == model.parse(meaning)


@pytest.mark.parametrize("source", [r"\bar y_{i,1}", "y_bar_ij_i", "y_bar_i_j"])
def test_group_mean_of_an_entry_is_refused(source):
    with pytest.raises(NotationError, match=r"is not declared|has no entries"):
        ANOVA_MODEL.parse(source)
