import pytest
from pytest import approx

import hatmatrix as hm


def test_redundant_equations_are_dropped(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    for words in "x = 0, 2*x = 0", "0.1 x = 0, x/3 = 0":
        assert (fit.test(words).statistic, fit.test(words).df) == (approx(14.305687), (1, 3))
    assert fit.test("x = z = 0").statistic == approx(35.543403)


def test_array_columns_are_numbered_from_one(six_row_frame):
    fit = hm.ols_arrays(six_row_frame[["x", "z"]].to_numpy(), six_row_frame.y)
    assert fit.test("x1 = x2 = 0").statistic == approx(35.543403)


def test_zero_row_of_r_is_rejected(six_row_frame):
    with pytest.raises(ValueError, match="involves no coefficient"):
        hm.ols("y ~ x", six_row_frame).test(R=[[0, 1], [0, 0]], r=[0, 0])
