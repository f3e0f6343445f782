import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm


def test_column_vector_y_and_empty_x_are_accepted(six_row_frame):
    assert hm.ols_arrays(np.empty((6, 0)), six_row_frame[["y"]].to_numpy()).coef == approx([7])


def test_series_is_one_column_or_one_labelled_row(six_row_frame):
    assert (
        hm.ols_arrays(six_row_frame[["x"]], six_row_frame.y)
        .predict(six_row_frame.g.map(ord).set_axis([*"pqrstu"]))
        .shape[0]
        == 6
    )
    with pytest.raises(ValueError, match="no column 'z'"):
        hm.ols_arrays(six_row_frame[["x", "z"]], six_row_frame.y).predict(
            pd.Series({"x": 1, "w": 2})
        )


def test_masked_values_are_missing(six_row_frame):
    x = np.ma.masked_equal(six_row_frame.x.to_numpy(), 3)
    assert hm.ols_arrays(x, six_row_frame.y.to_numpy()).dropped == [2]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (list("abcdef"), "real numbers"),
        (np.arange(6) * 1j, "real numbers"),
        (pd.date_range("2020", periods=6).to_numpy(), "real numbers"),
        ([[1, 2], [3]], "rectangular"),
        (np.ones((2, 6)), "shape"),
        (np.ones((6, 2, 2)), "shape"),
        (pd.Series(range(6), index=range(5, -1, -1)), "different row labels"),
        (pd.DataFrame(np.eye(6)[:, :2], columns=["a", "a"]), "distinct names"),
    ],
)
def test_invalid_arrays_are_rejected(six_row_frame, X, message):
    with pytest.raises(ValueError, match=message):
        hm.ols_arrays(X, six_row_frame.y)


def test_new_data_columns_are_matched_by_name(six_row_frame):
    swapped = pd.DataFrame({"z": [1], "x": [10]})
    for fit in (
        hm.ols("y ~ x + z", six_row_frame),
        hm.ols_arrays(six_row_frame[["x", "z"]], six_row_frame.y),
    ):
        assert fit.predict(swapped).fit[0] == approx(16.201313)
        assert fit.predict(swapped.iloc[0]).fit[0] == approx(16.201313)
        assert fit.predict({"z": 1, "x": 10}).fit[0] == approx(16.201313)
        with pytest.raises(ValueError, match="no column 'z'"):
            fit.predict(swapped[["x"]])


def test_new_data_has_the_columns_passed_to_ols_arrays(six_row_frame):
    X = six_row_frame[["x", "z"]].to_numpy()
    assert hm.ols_arrays(X, six_row_frame.y).predict([10, 1]).fit[0] == approx(16.201313)
    with_ones = hm.ols_arrays(np.column_stack([np.ones(6), X]), six_row_frame.y)
    assert with_ones.predict([[1, 10, 1]]).fit[0] == approx(16.201313)
    with pytest.raises(ValueError, match="3 columns"):
        with_ones.predict([[10, 1]])


def test_new_data_must_repeat_the_constant_column(six_row_frame):
    with pytest.raises(ValueError, match="'year' was 2020"):
        hm.ols_arrays(six_row_frame[["x"]].assign(year=2020), six_row_frame.y).predict([3, 2021])
