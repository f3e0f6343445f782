"""Sentences that say what a symbol already is."""

import pytest

from hatmatrix.proof import Model, NotationError
from tests.proof.syntax.helpers import ANOVA_MODEL, MATRIX_MODEL, SIMPLE_MODEL, describe_additions


@pytest.mark.parametrize(
    ("base", "given"),
    [
        (MATRIX_MODEL, "RSS is the residual sum of squares"),
        (MATRIX_MODEL, "n is the number of observations and k is the number of columns of X"),
        (MATRIX_MODEL, r"$\sigma^2$ is the error variance"),
        (MATRIX_MODEL, "s^2 is the usual unbiased estimator of sigma^2"),
        (MATRIX_MODEL, "R^2 is the coefficient of determination"),
        (MATRIX_MODEL, "y is the dependent variable"),
        (SIMPLE_MODEL, r"$\hat\beta_0$ and $\hat\beta_1$ are the least squares estimators"),
        (SIMPLE_MODEL, "b_1 is the OLS slope"),
        (SIMPLE_MODEL, "e_i is the i-th residual"),
        (ANOVA_MODEL, "n_i is the number of observations in group i"),
        (ANOVA_MODEL, "mu_i is the mean of group i"),
        (ANOVA_MODEL, r"$\bar y_{i.}$ is the mean of the $i$th group"),
        (ANOVA_MODEL, "SSB is the between-group sum of squares"),
    ],
)
def test_label_adds_nothing(base, given):
    assert describe_additions(base, given) == ""


def test_label_of_another_quantity_redefines_the_name():
    model = MATRIX_MODEL.given("SSR is the residual sum of squares")
    assert model.check("SSR = e'e").verdict == "proved"


@pytest.mark.parametrize("quantity", ["leverage", "residual", "fitted value"])
def test_phrase_is_refused_if_the_model_does_not_define_its_quantity(quantity):
    with pytest.raises(NotationError):
        Model("X: n x k", "y: n x 1", f"m_i is the i-th {quantity}")
