import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm


def test_r_squared_is_uncentred_without_an_intercept(six_row_frame):
    for fit in (
        hm.ols("y ~ 0 + x", six_row_frame),
        hm.ols_arrays(six_row_frame.x, six_row_frame.y, intercept=False),
    ):
        assert list(fit.coef) == approx([2.043956], abs=1e-6)
        assert fit.r_squared == approx(0.979835, abs=1e-6)
        assert "uncentred R²" in repr(fit)
        assert "uncentred R²" in fit._repr_html_()
        assert fit.overall_f.df == (1, 5)


def test_fit_is_centred_with_a_full_set_of_dummies(six_row_frame):
    fit = hm.ols("y ~ 0 + g", six_row_frame)
    assert fit.r_squared == approx(0.968085, abs=1e-6)
    assert "uncentred" not in repr(fit)
    with_intercept = hm.ols("y ~ g", six_row_frame)
    assert fit.overall_f.statistic == approx(with_intercept.overall_f.statistic)
    assert fit.robust().overall_f.statistic == approx(with_intercept.robust().overall_f.statistic)
    pd.testing.assert_frame_equal(fit.anova(by_term=True), with_intercept.anova(by_term=True))


def test_fit_is_centred_with_shares_but_not_with_a_nearly_constant_column(six_row_frame):
    shares = six_row_frame.assign(a=six_row_frame.x / 7, b=1 - six_row_frame.x / 7)
    assert hm.ols("y ~ 0 + a + b", shares).r_squared == approx(0.924620, abs=1e-6)
    assert not hm.ols("y ~ 0 + x", six_row_frame.assign(x=six_row_frame.x + 1.7e9)).centred


def test_sums_of_squares_are_invariant_to_an_offset_in_y(six_row_frame):
    fit, reference = (
        hm.ols("y ~ x + z", six_row_frame.assign(y=six_row_frame.y + 1e13)),
        hm.ols("y ~ x + z", six_row_frame),
    )
    assert not fit.exact
    pd.testing.assert_frame_equal(
        fit.anova(by_term=True), reference.anova(by_term=True), rtol=1e-12
    )


def test_constant_response_has_no_r_squared(six_row_frame):
    fit = hm.ols("y ~ x", six_row_frame.assign(y=0.1))
    assert np.isnan([fit.r_squared, fit.adj_r_squared, fit.overall_f.statistic]).all()
    assert "response is constant" in repr(fit)
    assert fit.coef.tolist() == approx([0.1, 0], abs=1e-15)


def test_zero_response_is_an_exact_fit(six_row_frame):
    fit = hm.ols("y ~ x", six_row_frame.assign(y=0))
    assert fit.exact
    assert fit.coef.tolist() == [0, 0]
    assert "response is constant" in repr(fit)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_exact_fit_has_no_tests(six_row_frame, offset):
    six_row_frame["x"] += offset
    fit = hm.ols("y ~ x + z", six_row_frame.assign(y=1 + 0.1 * six_row_frame.x - 0.1 * offset))
    assert fit.exact
    assert "fit is exact" in repr(fit)
    assert fit.se["x"] == approx(0, abs=1e-10)
    assert fit.p.isna().all()
    assert fit.influence().cooks_distance.isna().all()
    assert fit.anova().p.isna().all()
    assert np.isnan(fit.overall_f.pvalue)
    with pytest.raises(ValueError, match="fit is exact"):
        fit.test("z = 0")


def test_exact_is_false_for_small_nonzero_residuals(six_row_frame):
    fit = hm.ols(
        "y ~ x", six_row_frame.assign(y=1 + 0.1 * six_row_frame.x + 1e-12 * six_row_frame.z)
    )
    assert not fit.exact


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_saturated_fit_has_no_inference(six_row_frame, rows):
    fit = hm.ols("y ~ x + z", six_row_frame.head(rows))
    assert fit.df_residual == 0
    assert fit.fitted.tolist() == approx(six_row_frame.y[:rows].tolist())
    assert fit.se.isna().all()
    assert "no residual degrees of freedom" in repr(fit)
    assert fit.predict(six_row_frame.head(1)).lower.isna().all()
    for call in fit.conf_int, fit.robust, lambda: fit.test("Intercept + x + 2 z = 0"):
        with pytest.raises(ValueError, match="no residual degrees of freedom"):
            call()


def test_r_squared_is_invariant_to_an_offset_in_y(six_row_frame):
    shifted = hm.ols("y ~ x", six_row_frame.assign(y=six_row_frame.y + 1e12))
    assert shifted.r_squared == approx(hm.ols("y ~ x", six_row_frame).r_squared)


def test_exact_is_true_only_for_rounding_error(six_row_frame):
    shifted = six_row_frame.assign(a=1e9 + six_row_frame.x, b=1e9 + six_row_frame.z)
    assert hm.ols(
        "y ~ a + b", shifted.assign(y=six_row_frame.x - six_row_frame.z + 1e-9 * six_row_frame.y)
    ).exact
    assert not hm.ols(
        "y ~ a + b", shifted.assign(y=six_row_frame.x - six_row_frame.z + 1e-6 * six_row_frame.y)
    ).exact
    assert hm.ols("y ~ x", six_row_frame.assign(y=1e12 + six_row_frame.x / 10)).exact
    assert not hm.ols(
        "y ~ x", six_row_frame.assign(y=1e12 + six_row_frame.x / 10 + six_row_frame.z / 100)
    ).exact
    assert hm.ols("y ~ x + I(2 * x)", six_row_frame.assign(y=six_row_frame.x / 10)).exact
