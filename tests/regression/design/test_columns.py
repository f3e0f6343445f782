import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm

SIMPLE_COEFFICIENTS = approx([-0.8, 2.228571], abs=1e-6)


def fit_coefficients(formula, data):
    return hm.ols(formula, data).coef.tolist()


def test_object_dtype_booleans_are_boolean(six_row_frame):
    booleans = pd.Series([True, True, None, False, False, False], dtype=object)
    assert hm.ols("y ~ t", six_row_frame.assign(t=booleans)).coef.to_dict() == approx(
        {"Intercept": 10, "t": -7.5}
    )


def test_incomplete_rows_are_dropped_and_reported(six_row_frame):
    six_row_frame["y"] = six_row_frame.y.mask(six_row_frame.index == 2)
    for fit in (
        hm.ols("y ~ x", six_row_frame),
        hm.ols_arrays(six_row_frame.x.to_numpy(), six_row_frame.y.to_numpy()),
    ):
        assert (fit.n, fit.dropped) == (5, [2])
        assert list(fit.coef) == approx([-1.162791, 2.267442], abs=1e-6)
        assert "1 row dropped for missing values (row 2)" in repr(fit)


def test_missing_values_in_unused_columns_are_ignored(six_row_frame):
    assert fit_coefficients("y ~ x", six_row_frame.assign(z=np.nan)) == SIMPLE_COEFFICIENTS


def test_duplicate_row_labels_are_preserved(six_row_frame):
    six_row_frame["x"] = six_row_frame.x.mask(six_row_frame.index == 2)
    fit = hm.ols("y ~ x", six_row_frame.set_axis(list("aabbcc")))
    assert fit.residuals.index.tolist() == list("aabcc")
    assert fit.coef.tolist() == approx([-1.162791, 2.267442], abs=1e-6)


def test_blank_strings_are_missing(six_row_frame):
    assert hm.ols("y ~ g", six_row_frame.assign(g=["a", "a", " ", "b", "b", ""])).dropped == [2, 5]


@pytest.mark.parametrize("dtype", [object, "Int64", "Float32", "int8", "uint8", "float32"])
def test_numeric_dtypes_are_converted_to_float(six_row_frame, dtype):
    assert (
        fit_coefficients("y ~ x", six_row_frame.astype({"x": dtype, "y": dtype}))
        == SIMPLE_COEFFICIENTS
    )


@pytest.mark.parametrize("dtype", [object, "Int64"])
def test_pandas_na_is_missing(six_row_frame, dtype):
    six_row_frame["x"] = pd.array([1, 2, pd.NA, 4, 5, 6], dtype=dtype)
    assert (
        hm.ols("y ~ x", six_row_frame).n
        == hm.ols_arrays(six_row_frame[["x"]], six_row_frame.y).n
        == 5
    )


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2020", periods=6),
        pd.date_range("2020", periods=6, tz="UTC"),
        pd.date_range("2020", periods=6).date,
        pd.period_range("2020", periods=6, freq="M"),
        pd.to_timedelta(range(6), "D"),
        pd.date_range("2020", periods=6).strftime("%Y-%m-%d"),
        pd.date_range("2020", periods=6).strftime("%d.%m.%Y"),
    ],
)
def test_date_columns_are_rejected(six_row_frame, dates):
    with pytest.raises(ValueError, match="'x' (holds|contains) dates.*unit of time"):
        hm.ols("y ~ x", six_row_frame.assign(x=dates))


def test_date_components_are_numeric(six_row_frame):
    assert (
        fit_coefficients(
            "y ~ I(x.dt.day)", six_row_frame.assign(x=pd.date_range("2020", periods=6))
        )
        == SIMPLE_COEFFICIENTS
    )


def test_integer_powers_and_products_do_not_overflow(six_row_frame):
    big = six_row_frame.assign(x=six_row_frame.x * 20_000)
    for term in "I(x**4)", "np.power(x, 4)":
        assert fit_coefficients(f"y ~ {term}", big) == approx(
            [4.052254, 4.858922e-20], rel=1e-6, abs=0
        )
    assert fit_coefficients("y ~ poly(x, 4, raw=True)", big) == approx(
        fit_coefficients("y ~ x + I(x^2) + I(x^3) + I(x^4)", big), rel=1e-12, abs=0
    )
    huge = six_row_frame.assign(x=six_row_frame.x * 10**10, z=six_row_frame.z * 10**10)
    assert fit_coefficients("y ~ x:z", huge)[1] * 1e20 == approx(
        fit_coefficients("y ~ x:z", six_row_frame)[1]
    )


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float16"])
@pytest.mark.parametrize(
    ("term", "pattern"),
    [
        ("I(dose > 0.1)", [0, 0, 1]),
        ("I(dose <= 0.05)", [1, 0, 0]),
        ("I(dose == 0.2)", [0, 0, 1]),
        ("I(2 * dose > 0.2)", [0, 0, 1]),
        ("dose.isin([0.1])", [0, 1, 0]),
        ("dose.between(0.1, 0.2)", [0, 1, 1]),
        ("np.where(dose != 0.1, 1, 0)", [1, 0, 1]),
        ("np.ceil(dose * 10)", [1, 1, 2]),
    ],
)
def test_narrow_floats_compare_as_printed(twelve_row_frame, dtype, term, pattern):
    doses = [0.05, 0.1, 0.2]
    fit = hm.ols(f"y ~ {term}", twelve_row_frame.assign(dose=pd.Series(doses * 4, dtype=dtype)))
    assert fit.coef.iloc[1] == approx(np.polyfit(pattern * 4, twelve_row_frame.y, 1)[0])
    assert fit.predict({"dose": doses}).fit.tolist() == approx(fit.fitted[:3].tolist())


def test_float32_levels_are_decimals_and_regressors_are_exact(twelve_row_frame):
    data = twelve_row_frame.assign(
        dose=np.float32([0.05, 0.1, 0.2] * 4), x=np.float32(twelve_row_frame.x / 10)
    )
    fit = hm.ols("y ~ x + C(dose)", data)
    assert fit.names[2:] == ["C(dose)[T.0.1]", "C(dose)[T.0.2]"]
    assert fit.X.x.tolist() == data.x.tolist()


def test_new_dates_are_cast_to_the_fitted_unit(six_row_frame):
    days = pd.Series(pd.date_range("2020", periods=6)).dt.as_unit("s")
    fit = hm.ols("y ~ t.astype(int)", six_row_frame.assign(t=days))
    assert fit.predict({"t": days.dt.as_unit("ns")}).fit.tolist() == approx(fit.fitted.tolist())
