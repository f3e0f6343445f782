import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from pytest import approx

import hatmatrix as hm


def fit_coefficients(formula, data):
    return hm.ols(formula, data).coef.tolist()


@pytest.mark.parametrize(
    "rhs",
    [
        "x:g + x",
        "g * x",
        "g:h",
        "0 + g * h",
        "x + z - 1",
        "(x + z + g)**2",
        "x * z - x:z",
        "C(g, contr.sum) + poly(x, 2)",
        "poly(x, 3, raw=True)",
        "bs(x, df=4) + x:z + poly(z, 2)",
        "C(g, Treatment('b')) + center(x)",
        "C(g, levels=['c', 'b', 'a'])",
        "bs(x, df=4) + cr(z, df=3, constraints='center')",
        "`a b` + log(`a b`):x + Q('a b')",
    ],
)
def test_design_matrix_matches_formulaic(rhs):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.uniform(1, 2, (40, 4)), columns=["y", "x", "z", "a b"])
    data = data.assign(g=rng.choice([*"abc"], 40), h=rng.choice(["U", "t"], 40))
    fit = hm.ols(f"y ~ {rhs}", data)
    pd.testing.assert_frame_equal(fit.X, pd.DataFrame(model_matrix(rhs, data)).astype(float))
    assert fit.predict(data[3:6]).fit.tolist() == approx(fit.fitted[3:6].tolist())


@pytest.mark.parametrize("term", ["center(x)", "scale(x)", "I(x > 3)", "I(x - x.mean())"])
@pytest.mark.parametrize("column", ["x", "y"])
def test_incomplete_rows_are_dropped_before_terms_are_evaluated(six_row_frame, term, column):
    incomplete = six_row_frame.assign(
        **{column: six_row_frame[column].mask(six_row_frame.index == 4)}
    )
    assert fit_coefficients(f"y ~ {term}", incomplete) == fit_coefficients(
        f"y ~ {term}", six_row_frame.drop(4)
    )


def test_data_without_complete_rows_is_rejected(six_row_frame):
    with pytest.raises(ValueError, match="Every row has a missing value"):
        hm.ols("y ~ x", six_row_frame.assign(x=np.nan))
    with pytest.raises(ValueError, match="empty"):
        hm.ols("y ~ x", six_row_frame.head(0))
    with pytest.raises(ValueError, match="no complete row"):
        hm.ols_arrays([], [])
