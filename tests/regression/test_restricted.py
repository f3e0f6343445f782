import numpy as np
import pytest
from pytest import approx

import hatmatrix as hm


def test_restrict_matches_the_fit_by_substitution(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    restricted, direct = fit.restrict("x + z = 2"), hm.ols("I(y - 2 * z) ~ I(x - z)", six_row_frame)
    (a, b), (se_a, se_b) = direct.coef, direct.se
    assert restricted.coef.tolist() == approx([a, b, 2 - b])
    assert restricted.se.tolist() == approx([se_a, se_b, se_b])
    assert restricted.cov.loc["x", "z"] == approx(-(se_b**2))
    assert restricted.residuals.tolist() == approx(direct.residuals.tolist())
    assert restricted.fitted.tolist() == approx((direct.fitted + 2 * six_row_frame.z).tolist())
    assert (restricted.k, restricted.df_residual, restricted.s) == (2, 4, approx(direct.s))
    compared, tested = hm.compare(restricted, fit), fit.test("x + z = 2")
    assert (compared.statistic, compared.df) == (approx(tested.statistic), tested.df)
    assert "subject to x + z = 2" in repr(restricted)


def test_restrict_gives_exact_values_for_fixed_coefficients(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    assert (fit.restrict("z = 0").coef["z"], fit.restrict("z = 0").se["z"]) == (0, 0)
    fully_restricted = fit.restrict(R=np.eye(3), r=[0, 2, 0])
    assert (fully_restricted.k, fully_restricted.ss_residual) == (
        0,
        approx(((six_row_frame.y - 2 * six_row_frame.x) ** 2).sum()),
    )


def test_restrict_keeps_small_nonzero_coefficients(six_row_frame):
    restricted = hm.ols("y ~ x + z", six_row_frame).restrict("z = 1e-10 x")
    assert restricted.coef["z"] == approx(1e-10 * restricted.coef["x"], rel=1e-4, abs=0)
    assert restricted.se["z"] == approx(1e-10 * restricted.se["x"], rel=1e-4, abs=0)


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_restrict_is_equivariant_to_the_units_of_y(six_row_frame, unit):
    reference, fit = (
        hm.ols("y ~ x + z", six_row_frame.assign(y=six_row_frame.y * u)) for u in (1, unit)
    )
    assert [*fit.restrict("z = 0").coef / unit] == approx([*reference.restrict("z = 0").coef])
