import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import hatmatrix as hm


def test_conf_region_matches_the_ellipsoid_formula(six_row_frame):
    fit = hm.ols("y ~ x", six_row_frame)
    region, X = fit.conf_region(level=0.9), fit.X.to_numpy()
    differences = (region.boundary() - fit.coef).to_numpy()
    radius = 2 * fit.s2 * stats.f.ppf(0.9, 2, 4)
    assert ((differences @ X.T) ** 2).sum(axis=1) == approx(radius)
    assert all(region.contains(fit.coef + 0.999 * difference) for difference in differences[::20])
    assert not any(
        region.contains(fit.coef + 1.001 * difference) for difference in differences[::20]
    )
    margin = np.sqrt(radius / fit.s2) * fit.se
    assert region.shadows().upper.tolist() == approx((fit.coef + margin).tolist())
    assert region.shadows().lower.tolist() == approx((fit.coef - margin).tolist())
    pd.testing.assert_frame_equal(fit.conf_region("x").shadows(), fit.conf_int().loc[["x"]])
    assert "90% joint confidence region" in repr(region)
    for call in lambda: region.contains([1]), fit.conf_region("x").boundary:
        with pytest.raises(ValueError, match="each of|two coefficients"):
            call()


@pytest.mark.parametrize("offset", [0, 1e9])
def test_predict_returns_nan_for_a_missing_value(six_row_frame, offset):
    x = np.array([1, np.nan, 3]) + offset
    six_row_frame["x"] += offset
    for table in (
        hm.ols("y ~ x", six_row_frame).predict({"x": x}),
        hm.ols_arrays(six_row_frame.x, six_row_frame.y).predict(x),
    ):
        assert table.fit.tolist() == approx([1.428571, np.nan, 5.885714], nan_ok=True)


def test_predict_accepts_no_rows_and_rejects_infinity(six_row_frame):
    assert hm.ols("y ~ x + g", six_row_frame).predict(six_row_frame.head(0)).empty
    with pytest.raises(ValueError, match="infinite.* row 1"):
        hm.ols_arrays(six_row_frame.x, six_row_frame.y).predict([1, np.inf])


def test_extrapolating_is_true_within_each_columns_range():
    data = hm.load("savings_and_loan")
    fit = hm.ols("profit_margin ~ revenue + offices", data)
    assert not fit.predict(data).extrapolating.any()
    assert fit.predict({"revenue": 3.1, "offices": 9000}).extrapolating.all()


def test_back_transform_names_the_predicted_quantity(six_row_frame):
    assert hm.ols("log(y + 1) ~ x", six_row_frame).back_transform({"x": 3}).columns.name == "y + 1"


def test_predict_keeps_the_new_row_labels(six_row_frame):
    new = six_row_frame.set_axis([*"pqrstu"])[["x", "z"]]
    for fit in (
        hm.ols("y ~ x + z", six_row_frame),
        hm.ols_arrays(six_row_frame[["x", "z"]], six_row_frame.y),
    ):
        assert [*fit.predict(new).index] == [*"pqrstu"]
    assert [*fit.predict(new.to_numpy()).index] == [*range(6)]
    assert [*hm.ols("y ~ x", six_row_frame).predict({"x": 1}).index] == [0]


@pytest.mark.parametrize(
    ("response", "base"),
    [("log(y)", np.e), ("ln(y)", np.e), ("np.log2(y)", 2), ("I(I(log10(y)))", 10)],
)
def test_back_transform_inverts_any_base(six_row_frame, response, base):
    natural = hm.ols("log(y) ~ x", six_row_frame)
    table = hm.ols(f"{response} ~ x", six_row_frame).back_transform({"x": [3, 9]}, level=0.8)
    logs = natural.predict({"x": [3, 9]}, level=0.8)
    expected = np.exp([logs.fit, logs.fit + natural.s2 / 2, logs.lower, logs.upper]).T
    assert table.iloc[:, :4].to_numpy() == approx(expected)
    assert (table.columns.name, [*table.extrapolating]) == ("y", [False, True])


def test_extrapolating_starts_at_the_largest_leverage(six_row_frame):
    table = hm.ols("y ~ x", six_row_frame).predict({"x": [1, 6, 6 + 1e-7, 1 - 1e-7]})
    assert [*table.extrapolating] == [False, False, True, True]


@pytest.mark.parametrize("response", ["wage", "I(log(wage) * 2)", "sqrt(wage)"])
def test_back_transform_rejects_a_response_that_is_not_a_log(response):
    with pytest.raises(ValueError, match="not a log"):
        hm.ols(f"{response} ~ educ", hm.load("wages")).back_transform({"educ": 12})
