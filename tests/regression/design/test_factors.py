import numpy as np
import pandas as pd
import patsy
import pytest
from pytest import approx

import hatmatrix as hm


def fit_coefficients(formula, data):
    return hm.ols(formula, data).coef.tolist()


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I(g != '1')", [0, 0, 1, 1, 1, 1]),
        ("I('2' == g)", [0, 0, 1, 1, 0, 0]),
        ("g.isin(['1', '5'])", [1, 1, 0, 0, 1, 1]),
        ("g.astype(float)", [1, 1, 2, 2, 5, 5]),
        ("g.str.count('5')", [0, 0, 0, 0, 1, 1]),
        ("I(g.map({'1': 0, '2': 3, '5': 4}))", [0, 0, 3, 3, 4, 4]),
        ("C(Q('g'), contr.helmert)", [-1, -1, 1, 1, 0, 0]),
        ("I(-(x > 3))", [0, 0, 0, -1, -1, -1]),
        ("I((x < 2) | (x > 5))", [1, 0, 0, 0, 0, 1]),
        ("np.where(x > 3, TRUE, FALSE)", [0, 0, 0, 1, 1, 1]),
        ("np.where(x > 3, 'big', 'small')", [1, 1, 1, 0, 0, 0]),
        ("np.column_stack([z, x])", [2, 1, 4, 3, 7, 5]),
        ("round(x / 4, ndigits=1)", [0.2, 0.5, 0.8, 1, 1.2, 1.5]),
        ("C(g, Sum)", [1, 1, 0, 0, -1, -1]),
        ("I(x - x.mean() + z.max() + z.iloc[0])", [6.5, 7.5, 8.5, 9.5, 10.5, 11.5]),
    ],
)
def test_factor_accepts_numeric_strings_used_as_labels(six_row_frame, term, values):
    data = six_row_frame.assign(g=[*"112255"])
    fit = hm.ols(f"y ~ {term}", data)
    assert fit.X.iloc[:, 1].tolist() == approx(values)
    assert fit.predict(data[2:4]).fit.tolist() == approx(fit.fitted[2:4].tolist())


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I(x^2/100)", lambda x: x**2 / 100),
        ("I(2*x^2 + 1)", lambda x: 2 * x**2 + 1),
        ("I(-x^2)", lambda x: -(x**2)),
        ("I(x^-1)", lambda x: 1 / x),
        ("{x^2}", lambda x: x**2),
        ("sqrt(x)", np.sqrt),
        ("ln(x)", np.log),
        ("log(x)", np.log),
        ("np.log(x)", np.log),
        ("exp(x)", np.exp),
        ("exp10(x)", lambda x: 10.0**x),
        ("abs(x - 3)", lambda x: abs(x - 3)),
        ("I(x * 1e-3)", lambda x: x / 1000),
    ],
)
def test_factor_evaluates_arithmetic_and_functions(six_row_frame, term, values):
    assert hm.ols(f"y ~ {term}", six_row_frame).X.iloc[:, 1].tolist() == approx(
        values(six_row_frame.x).tolist()
    )


def test_factor_ignores_caller_variables(six_row_frame):
    w = six_row_frame.z
    for term in "w", "center(w)", "I(x + w)":
        with pytest.raises(ValueError, match="no column 'w'"):
            hm.ols(f"y ~ {term}", six_row_frame)
    assert hm.ols("y ~ center(w)", six_row_frame.assign(w=w)).k == 2


def test_booleans_add_as_numbers(six_row_frame):
    count = six_row_frame.assign(
        c=(six_row_frame.x > 3).astype(int) + (six_row_frame.z > 3),
        t=six_row_frame.x > 3,
        u=six_row_frame.z > 3,
    )
    for term in "I((x>3) + (z>3))", "I(t + u)":
        assert fit_coefficients(f"y ~ {term}", count) == fit_coefficients("y ~ c", count)
    assert fit_coefficients("y ~ I(t & ~u)", count) == approx([7.2, -1.2])


@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.mean())",
        "I((x - np.mean(x)) / x.std())",
        "I(x / max(x))",
        "I(x - x.iloc[0])",
        "center(x)",
        "scale(x)",
        "poly(x, 1)",
        "I(center(x) + center(x))",
    ],
)
def test_stateful_term_reuses_fitted_state_in_predict(six_row_frame, term):
    assert hm.ols(f"y ~ {term}", six_row_frame).predict({"x": 10}).fit[0] == approx(21.485714)


@pytest.mark.parametrize(
    ("rhs", "message"),
    [
        ("log(x, z)", "takes 1 argument"),
        ("np.maximum(x, 0, z)", "takes 2 argument"),
        ("(x + z - 1)", "outside the parentheses"),
        ("z + (0 + x)", "outside the parentheses"),
        ("x + (-z)", "not in the model"),
        ("I(x > 2 & z > 2)", "Add parentheses"),
        ("I(n > '5')", "stored as text"),
        ("x.fillna(0)", "dropped before"),
        ("np.cumsum(x) + incomplete", "skip the rows"),
        ("C(g, 'b')", "Treatment"),
    ],
)
def test_invalid_term_is_rejected_without_mutating_data(six_row_frame, rhs, message):
    six_row_frame = six_row_frame.assign(
        z=six_row_frame.z * 1.0,
        n=[*"127823"],
        incomplete=six_row_frame.z.mask(six_row_frame.index == 2),
    )
    original = six_row_frame.copy()
    with pytest.raises(ValueError, match=message):
        hm.ols(f"y ~ {rhs}", six_row_frame)
    pd.testing.assert_frame_equal(six_row_frame, original)


def test_ufunc_arguments_are_cast_to_float(six_row_frame):
    six_row_frame["t"] = pd.date_range("2000", periods=6, freq="YS")
    assert hm.ols("y ~ np.power(t.dt.year, 5)", six_row_frame).X.iloc[0, 1] == 2000.0**5


@pytest.mark.parametrize("contrast", ["Helmert", "Helmert()", "Diff", "Poly", "Treatment", "Sum"])
def test_named_contrasts_match_patsy(six_row_frame, contrast):
    expected = np.asarray(patsy.dmatrix(f"C(g, {contrast})", six_row_frame))
    assert hm.ols(f"y ~ C(g, {contrast})", six_row_frame).X.to_numpy() == approx(expected)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x.shift(1)",
        "y ~ lag(x)",
        "y.diff() ~ x",
        "y ~ I(x.pct_change())",
        "y ~ I(z > z.shift(1))",
        "y ~ I(z.rolling(2).mean() > 3)",
        "y ~ I(x.groupby(g).shift(-1))",
    ],
)
def test_lag_error_advises_a_column(six_row_frame, formula):
    with pytest.raises(ValueError, match=r"as a column.*\.shift\(1\).*then dropped"):
        hm.ols(formula, six_row_frame)
    six_row_frame["x_lag"] = six_row_frame["x"].shift(1)
    assert hm.ols("y ~ x_lag", six_row_frame).dropped == [0]


def test_arithmetic_methods_add_booleans_as_numbers(six_row_frame):
    fit = hm.ols("y ~ a.add(b)", six_row_frame.assign(a=six_row_frame.x > 3, b=six_row_frame.z > 3))
    assert fit.X.iloc[:, 1].tolist() == [0, 0, 1, 1, 2, 2]


def test_large_integer_comparison_is_exact(six_row_frame):
    fit = hm.ols(f"y ~ I(x == {2**60 + 2})", six_row_frame.assign(x=six_row_frame.x + 2**60))
    assert fit.X.iloc[:, 1].tolist() == [0, 1, 0, 0, 0, 0]
