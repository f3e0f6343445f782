import numpy as np
import pandas as pd
import pytest

import hatmatrix as hm
from hatmatrix.regression.design import matrices


def test_validate_design_size_accepts_exactly_the_limit():
    matrices.validate_design_size(125_000, 2000)
    with pytest.raises(ValueError, match="limit"):
        matrices.validate_design_size(125_001, 2000)


def test_formula_column_count_is_exact_at_the_limit(monkeypatch, six_row_frame):
    monkeypatch.setattr(matrices, "MAX_COLUMNS", 6)
    data = pd.concat(
        [six_row_frame, six_row_frame.assign(z=six_row_frame.z**2)], ignore_index=True
    ).assign(y2=range(12))
    for rhs in (
        "C(x)",
        "g * z",
        "g:z + g",
        "poly(z, 3) + g",
        "0 + g + g:poly(z, 1)",
        "x:z + x:y2 + z:y2 + g",
    ):
        assert len(hm.ols(f"y ~ {rhs}", data).names) == 6
    for rhs in "C(x) + z", "g * z + x", "poly(z, 4) + g", "g + g:z + x":
        with pytest.raises(ValueError, match="at least 7 columns"):
            hm.ols(f"y ~ {rhs}", data)


def test_non_finite_error_counts_the_omitted_rows():
    costs = pd.DataFrame({"cost": [0] * 97 + [1, 2, 3], "speed": range(100)})
    with pytest.raises(ValueError, match="rows 0, 1, 2, 3, 4, 5 and 91 more"):
        hm.ols("log(cost) ~ speed", costs)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_design_rejects_columns_whose_squares_overflow_or_underflow(six_row_frame, unit):
    for name in "xy":
        with pytest.raises(ValueError, match=f"'{name}' is too large or small.*Rescale"):
            hm.ols("y ~ x", six_row_frame.assign(**{name: six_row_frame[name] * unit}))


def test_non_finite_error_names_the_term_and_rows(six_row_frame):
    with pytest.raises(ValueError, match=r"'log\(x - 2\)' is infinite.* rows 0, 1\."):
        hm.ols("y ~ log(x - 2)", six_row_frame)
    six_row_frame["x"] = six_row_frame.x.astype(float).mask(six_row_frame.index == 3, np.inf)
    with pytest.raises(ValueError, match="'x' is infinite.* row 'd'"):
        hm.ols("y ~ x", six_row_frame.set_axis(list("abcdef")))
    with pytest.raises(ValueError, match="'x1' is infinite.* row 3"):
        hm.ols_arrays(six_row_frame.x.to_numpy(), six_row_frame.y.to_numpy())


def test_identifier_column_is_rejected_before_allocation():
    n = 300_000
    data = pd.DataFrame({"y": np.arange(n) % 7.0, "id": [f"p{i}" for i in range(n)]})
    with pytest.raises(ValueError, match="'id' has 300,000 levels"):
        hm.ols("y ~ id", data)


def test_array_column_count_is_limited():
    with pytest.raises(ValueError, match="limit is 2,000 columns"):
        hm.ols_arrays(np.zeros((3, 5000)), np.zeros(3))
