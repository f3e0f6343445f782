"""The search for the premises of a claim that is written with `~`."""

import pytest

from hatmatrix.proof import Model, linear_model


@pytest.mark.parametrize(
    "statement", ["s^-1 ~ t(n - k)", "SSE^-1 ~ F(1, n - k)", "s^-1 sigma^-1 ~ t(1)"]
)
def test_ratio_without_a_numerator_is_undecided(statement):
    result = linear_model(normal=True).check(statement)
    assert result.verdict == "undecided"
    assert "as a ratio of two scalars" in result.text


@pytest.mark.parametrize("declaration", ["sigma: n x 1", "sigma: k x k", "sigma(t) := t^2"])
def test_chi_squared_ignores_a_sigma_that_is_not_a_scalar_symbol(declaration):
    model = Model(declaration, "u: n x 1 random", "u ~ N(0, I)")
    assert model.check("u'u ~ chi2(n)").verdict == "proved"
