import formulaic
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hatmatrix as hm

SIZES = ["small", "medium", "large"]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": rng.normal(size=30),
            "x": rng.uniform(1, 5, 30),
            "g": np.tile(SIZES, 10),
            "c": np.tile([1, 2, 5, 9, 10], 6),
            "b": np.tile([True, False], 15),
        }
    )


@pytest.mark.parametrize(
    "terms",
    [
        "bs(x, df=5, include_intercept=True)",
        "0 + bs(x, df=5, include_intercept=True)",
        "bs(x, df=4):g",
        "cr(x, df=4, constraints='center')",
        "poly(center(x), 2)",
        "standardize(x) + scale(log(c))",
        "C(c, contr.poly)",
        "C(g, contr.helmert)",
        "0 + C(g, contr.sum)",
        "C(g, levels=['small', 'medium', 'large'])",
        "x %in% g",
        "{x + c}",
        "x*g - g + b",
    ],
)
def test_design_matches_formulaic_for_fitted_and_new_rows(data, terms):
    fit, reference = hm.ols(f"y ~ {terms}", data), formulaic.model_matrix(terms, data)
    assert fit.names == list(reference.columns)
    assert not fit.aliased
    assert_allclose(fit.X, reference, atol=1e-12)
    assert_allclose(fit.predict(data.iloc[[7]])["fit"], fit.fitted.iloc[[7]])


def test_exp10_is_a_power_of_ten(data):
    assert_allclose(hm.ols("y ~ 0 + exp10(x)", data).X.iloc[:, 0], 10**data.x)


def test_spline_extrapolates_and_sets_the_flag(data):
    new = {"x": [3.0, 9.0]}
    spline, cubic = (hm.ols(f"y ~ {t}", data).predict(new) for t in ["bs(x, df=3)", "poly(x, 3)"])
    pd.testing.assert_frame_equal(spline, cubic)
    assert spline["extrapolating"].tolist() == [False, True]
    with pytest.raises(ValueError, match=r"bounds.*[^.]\.$"):
        hm.ols("y ~ bs(x, df=3, extrapolation='raise')", data).predict(new)


@pytest.mark.parametrize("fitted_order", [SIZES, None])
@pytest.mark.parametrize("new_order", [SIZES, SIZES[::-1], None])
@pytest.mark.parametrize("term", ["I(g > 'medium')", "g"])
def test_new_rows_use_the_fitted_category_order(data, term, fitted_order, new_order):
    def in_order(order):
        return data.assign(g=pd.Categorical(data.g, order, ordered=True)) if order else data

    fit = hm.ols(f"y ~ {term}", in_order(fitted_order))
    assert_allclose(fit.predict(in_order(new_order))["fit"], fit.fitted)


def test_unknown_ordered_category_is_rejected(data):
    fit = hm.ols("y ~ I(g > 'small')", data.assign(g=pd.Categorical(data.g, SIZES, ordered=True)))
    with pytest.raises(ValueError, match="'huge', but its levels are 'small', 'medium', 'large'"):
        fit.predict({"g": ["large", "huge"]})


def convert_to_arrow(data):
    pytest.importorskip("pyarrow")
    return data.convert_dtypes(dtype_backend="pyarrow")


@pytest.mark.parametrize(
    "stored",
    [
        pd.DataFrame.convert_dtypes,
        convert_to_arrow,
        lambda data: data.astype(object),
        lambda data: data.astype({"c": pd.SparseDtype(int, 1)}),
        lambda data: data.set_index(["c", data.index], drop=False),
        lambda data: data.set_axis([0] * len(data)),
    ],
    ids=["nullable", "arrow", "objects", "sparse", "two-level index", "repeated labels"],
)
def test_fit_is_invariant_to_pandas_storage(data, stored):
    data.loc[3, "g"], data.loc[4, "x"] = " ", np.nan
    reference, other = (hm.ols("y ~ x + g + c + b", frame) for frame in (data, stored(data)))
    assert other.n == 28
    pd.testing.assert_series_equal(other.coef, reference.coef)
    assert_allclose(reference.predict(stored(data))["fit"].dropna(), reference.fitted)
