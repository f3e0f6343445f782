"""Every method of a weighted fit agrees with the unweighted fit of √w·y on √w·X."""

from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import hatmatrix as hm

WEIGHTS = np.array([1, 4, 9, 1, 16, 4])


@pytest.fixture
def data(six_row_frame):
    return six_row_frame.assign(w=WEIGHTS)


def test_weighted_methods_match_the_transformed_regression(data):
    fit, root = hm.ols("y ~ x + z", data, weights="w"), np.sqrt(WEIGHTS)
    transformed = hm.ols_arrays(fit.X.mul(root, axis=0), fit.y * root, intercept=False)
    for compute in (
        lambda fit: fit.to_frame(),
        lambda fit: fit.test("x = z").pvalue,
        lambda fit: fit.power("x = 0", beta={"x": 1}, sigma=3),
        lambda fit: fit.conf_region(["x", "z"]).shadows(),
        lambda fit: fit.restrict("x = z").cov,
        lambda fit: fit.restrict("x = z").coef,
        lambda fit: hm.compare(fit.restrict("x = z"), fit).pvalue,
        lambda fit: fit.plot_added_variable("x").axes[0].lines[0].get_xydata(),
        lambda fit: fit.plot_residuals().axes[1].lines[0].get_xydata(),
    ):
        assert_allclose(compute(fit), compute(transformed))
    plt.close("all")
    restricted = fit.restrict("x = z")
    assert_allclose(restricted.fitted, fit.X @ restricted.coef)
    assert_allclose(restricted.residuals, fit.y - restricted.fitted)
    assert fit.robust().overall_f.pvalue == approx(transformed.robust().test("x = z = 0").pvalue)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + g + x", "y ~ 0 + x"])
def test_integer_weights_give_the_sums_of_squares_of_repeated_rows(data, formula):
    fit, repeated = (
        hm.ols(formula, data, weights="w"),
        hm.ols(formula, data.loc[data.index.repeat(WEIGHTS)]),
    )
    assert_allclose(fit.coef, repeated.coef)
    assert (fit.centred, fit.r_squared) == (repeated.centred, approx(repeated.r_squared))
    for sum_type in None, 1, 2:
        assert_allclose(fit.anova(type=sum_type).ss, repeated.anova(type=sum_type).ss)
    new = {"x": np.arange(-3, 12), "z": 3, "g": "b"}
    assert fit.predict(new).extrapolating.tolist() == repeated.predict(new).extrapolating.tolist()
    if "0" not in formula:
        assert_allclose(fit.standardized(), repeated.standardized())


def test_weights_are_accepted_as_a_name_series_or_array(data):
    shuffled = data.iloc[[3, 1, 5, 0, 2, 4]]
    expected = hm.ols("y ~ x", data, weights="w").coef
    for weights in "w", data.w, shuffled.w.to_numpy(), shuffled.w.tolist(), shuffled[["w"]]:
        assert_allclose(hm.ols("y ~ x", shuffled, weights=weights).coef, expected)
    assert_allclose(hm.ols_arrays(shuffled.x, shuffled.y, weights=data.w).coef, expected)
    assert_allclose(hm.ols("y ~ x", data.to_dict("list"), weights="w").coef, expected)


@pytest.mark.parametrize("weight", [0, np.nan])
def test_zero_or_missing_weight_drops_its_row(data, weight):
    data = data.assign(w=[1, 4, weight, 1, 16, 4], g=[*"aacbbb"])
    fit = hm.ols("y ~ center(x) + g", data, weights="w")
    expected = hm.ols("y ~ center(x) + g", data.drop(2), weights="w")
    pd.testing.assert_frame_equal(fit.to_frame(), expected.to_frame())
    assert (fit.dropped, fit.aic, fit.weights.tolist()) == ([2], expected.aic, [1, 4, 1, 16, 4])
    assert fit.notes[0] == "1 row dropped for missing values or zero weights (row 2)."
    assert hm.ols_arrays(data.x, data.y, weights=data.w).dropped == [2]


@pytest.mark.parametrize("scale", [1e-40, 1e40])
def test_inference_is_invariant_to_the_scale_of_the_weights(data, scale):
    fit, expected = (hm.ols("y ~ x + z", data, weights=data.w * c) for c in (scale, 1))
    assert_allclose(fit.to_frame(), expected.to_frame())
    assert (fit.aic, fit.exact) == (approx(expected.aic), False)
    assert hm.ols("I(x / 10) ~ x + z", data, weights=data.w * scale).exact


def test_weighted_fit_keeps_14_digits_with_a_large_offset(data, solve_exactly):
    X, y = np.column_stack([np.ones(6), 1.7e9 + data.x / 7]), 1e9 + data.y.to_numpy()
    root = np.array([Fraction(value) for value in np.sqrt(WEIGHTS).tolist()])
    expected = solve_exactly(np.vectorize(Fraction)(X) * root[:, None], y * np.sqrt(WEIGHTS))
    fit = hm.ols_arrays(X, y, weights=WEIGHTS)
    assert_allclose(fit.coef, expected["coef"], rtol=1e-14)
    assert_allclose(fit.se, expected["se"], rtol=1e-14)


def test_forecast_limits_need_the_new_rows_weight(data):
    fit = hm.ols("log(y) ~ x", data, weights="w")
    assert "lower" not in fit.predict({"x": 3})
    expected = fit.predict({"x": [3, 4]}, weights=4)
    pd.testing.assert_frame_equal(fit.predict({"x": [3, 4], "w": 4}), expected)
    pd.testing.assert_frame_equal(fit.predict({"x": [3, 4], "v": 4}, weights="v"), expected)
    table = fit.back_transform({"x": [3, 4], "w": 4})
    assert_allclose(table["mean"], np.exp(expected.fit + fit.s2 / 8))
    assert_allclose(table.upper, np.exp(expected.upper))
