import json
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.interpolate import CubicSpline

import hatmatrix as hm


def test_bs_extrapolates_the_boundary_polynomial(six_row_frame):
    cubic, spline = (
        hm.ols("y ~ poly(x, 3)", six_row_frame),
        hm.ols("y ~ bs(x, df=3)", six_row_frame),
    )
    assert spline.predict({"x": 9}).fit[0] == approx(cubic.predict({"x": 9}).fit[0])


def build_truncated_powers(x, knots, degree=3):
    x = np.asarray(x, float)[:, None]
    return np.hstack([x ** np.arange(degree + 1), np.maximum(x - knots, 0) ** degree])


@pytest.mark.parametrize(
    ("knots", "degree"), [([8, 4], 3), ([4, 8], 3), ([9, 3, 6], 2), ((10, 2.5, 7), 1)]
)
def test_bs_matches_truncated_powers_for_knots_in_any_order(twelve_row_frame, knots, degree):
    X, new_x = build_truncated_powers(twelve_row_frame.x, knots, degree), [0, 5.5, 14]
    coef, [sse], *_ = np.linalg.lstsq(X, twelve_row_frame.y)
    fit = hm.ols(f"y ~ bs(x, knots={knots}, degree={degree})", twelve_row_frame)
    assert fit.ss_residual == approx(sse)
    expected = build_truncated_powers(new_x, knots, degree) @ coef
    assert fit.predict({"x": new_x}).fit.tolist() == approx(expected)


@pytest.mark.parametrize(
    ("x", "df"),
    [
        ([1, 3, 5, 7] + [10] * 8, 4),
        ([0] * 8 + [2, 3, 5, 9], 4),
        ([1, 2, 3, 4, 5, 6] + [9] * 6, 5),
        (hm.load("wages").tenure, 6),
    ],
)
def test_bs_quantile_knot_on_a_bound_is_rejected_with_working_knots(x, df):
    data = pd.DataFrame({"x": x, "y": np.sin(np.arange(len(x)))})
    with pytest.raises(ValueError, match="tied values") as error:
        hm.ols(f"y ~ bs(x, df={df})", data)
    knots = json.loads(re.search(r"knots=(\[.*\])", str(error.value))[1])
    fit = hm.ols(f"y ~ bs(x, knots={knots})", data)
    coef = np.linalg.lstsq(build_truncated_powers(x, knots), data.y)[0]
    assert fit.k == df + 1
    assert fit.predict({"x": 12}).fit[0] == approx(build_truncated_powers([12], knots)[0] @ coef)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("bs(x, knots=[4, 12])", "strictly between 1 and 12"),
        ("bs(x, knots=[20, 4])", "strictly between 1 and 12"),
        ("bs(x, knots=[2.1, 2.2, 2.3, 2.4, 2.5])", "too few"),
        ("bs(x, df=12)", "too few"),
        ("cr(x, df=13)", "too few"),
        ("poly(x, 12)", "less than the number of distinct values, 12"),
        ("poly(x, y)", "one column"),
        *[(f"{name}(x, 1000000)", "limit is 2,000") for name in ("bs", "cr", "cc", "poly")],
    ],
)
def test_degenerate_basis_is_rejected_with_its_cause(twelve_row_frame, term, message):
    with pytest.raises(ValueError, match=message):
        hm.ols(f"y ~ {term}", twelve_row_frame)


@pytest.mark.parametrize("prefix", ["", "0 + "])
@pytest.mark.parametrize(
    ("term", "knots", "boundary"),
    [
        ("cr(x, df=4)", np.linspace(1, 12, 4), "natural"),
        ("cr(x, knots=[8, 3, 5])", [1, 3, 5, 8, 12], "natural"),
        ("cc(x, df=4)", np.linspace(1, 12, 5), "periodic"),
    ],
)
def test_cubic_spline_has_full_rank_and_matches_scipy(
    twelve_row_frame, prefix, term, knots, boundary
):
    values = np.eye(len(knots))
    if boundary == "periodic":
        values[-1] = values[0]
        values = values[:, :-1]
    X = CubicSpline(knots, values, bc_type=boundary)(twelve_row_frame.x)
    expected = X @ np.linalg.lstsq(X, twelve_row_frame.y)[0]
    fit = hm.ols(f"y ~ {prefix}{term}", twelve_row_frame)
    assert (fit.aliased, fit.k) == ({}, X.shape[1])
    assert fit.predict(twelve_row_frame[3:]).fit.tolist() == approx(expected[3:])


def test_cr_has_full_rank_beside_other_splines_and_factors():
    fit = hm.ols("wage ~ C(female) * cr(exper, df=4) + cr(educ, df=3)", hm.load("wages"))
    assert (fit.aliased, fit.k) == ({}, 10)
