import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from scipy.linalg import hadamard

import hatmatrix as hm
from hatmatrix.regression import PrecisionWarning
from hatmatrix.regression.linalg import rank

SIMPLE_COEF = approx([-0.8, 2.228571], abs=1e-6)
MULTIPLE_COEF = approx([-1.086433, 1.667396, 0.613786], abs=1e-6)
SEEDS = st.integers(0, 2**32 - 1)
ONES, U, V, W, *_ = hadamard(16).astype(float)  # orthogonal, each of length 4


def test_redundant_dummy_is_aliased(six_row_frame):
    six_row_frame["d"] = [1, 1, 1, 0, 0, 0]
    fit = hm.ols("y ~ d + e", six_row_frame.assign(e=1 - six_row_frame.d))
    assert fit.coef.tolist() == approx([10, -6, np.nan], nan_ok=True)
    assert fit.aliased == {"e": ["Intercept", "d"]}
    assert (fit.k, fit.df_residual) == (2, 4)
    assert "'e' is aliased" in repr(fit)
    assert fit.cov["e"].isna().all()
    assert fit.conf_int().loc["e"].isna().all()


def test_multiple_of_a_column_is_aliased_and_not_estimable(six_row_frame):
    fit = hm.ols("y ~ x + w + z", six_row_frame.assign(w=2 * six_row_frame.x))
    table = fit.anova(by_term=True)
    assert fit.aliased == {"w": ["x"]}
    assert table.df["w"] == 0
    assert table.ss["z"] == approx(3.279368, abs=1e-6)
    for hypothesis in "w = 0", "x = 0", "x = z":
        with pytest.raises(ValueError, match="not estimable.*'w' is aliased with 'x'"):
            fit.test(hypothesis)
    reference = hm.ols("y ~ x + z", six_row_frame)
    assert fit.test("x + 2 w = 0").statistic == approx(14.305687)
    assert fit.test("z = 0").statistic == approx(reference.t["z"] ** 2)
    assert fit.predict({"x": 10, "w": 20, "z": 1}).fit[0] == approx(16.201313)
    with pytest.raises(ValueError, match="not estimable in row 1"):
        fit.predict({"x": [10, 10], "w": [20, 20.001], "z": [1, 1]})


@pytest.mark.parametrize("unit", [1e15, 1e-17, 1e7, 1e100, 1e-100])
def test_rank_is_invariant_to_units(six_row_frame, unit):
    fit, reference = (
        hm.ols("y ~ x + z", six_row_frame.assign(x=six_row_frame.x * unit)),
        hm.ols("y ~ x + z", six_row_frame),
    )
    assert (fit.coef * [1, unit, 1]).tolist() == MULTIPLE_COEF
    assert fit.t.tolist() == approx(reference.t.tolist(), rel=1e-12)
    assert fit.r_squared == approx(reference.r_squared, rel=1e-13)


@pytest.mark.parametrize(("offset", "step"), [(1.7e9, 1), (1.7e12, 1000)])
def test_column_with_a_large_offset_is_independent(six_row_frame, offset, step):
    fit, reference = (
        hm.ols("y ~ x", six_row_frame.assign(x=six_row_frame.x * step + offset)),
        hm.ols("y ~ x", six_row_frame),
    )
    assert fit.coef["x"] * step == approx(reference.coef["x"], rel=1e-14)
    assert fit.leverage.tolist() == approx(reference.leverage.tolist(), rel=1e-13)
    assert fit.robust().t["x"] == approx(reference.robust().t["x"], rel=1e-13)
    actual, expected = fit.predict({"x": offset + 10 * step}), reference.predict({"x": 10})
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-13)


def test_dependence_within_rounding_error_is_aliased():
    rng = np.random.default_rng(0)
    celsius, y, duration = rng.normal(15, 8, 50), rng.normal(size=50), rng.uniform(1, 99, 50)
    fit = hm.ols("y ~ c + f", {"y": y, "c": celsius, "f": celsius * 1.8 + 32})
    assert fit.aliased == {"f": ["Intercept", "c"]}
    assert fit.predict({"c": 100, "f": 212}).fit.notna().all()
    start = 1.7e9 + rng.uniform(0, 1e5, 50)
    times = {"y": y, "start": start, "end": start + duration, "duration": duration}
    with pytest.warns(PrecisionWarning):
        assert hm.ols("y ~ start + end + duration", times).aliased == {"duration": ["start", "end"]}


@pytest.mark.parametrize("value", [0.0, 0.1, 7.0])
def test_constant_regressor_is_aliased_with_the_intercept(six_row_frame, value):
    fit = hm.ols("y ~ c + x", six_row_frame.assign(c=value))
    assert list(fit.aliased) == ["c"]
    assert fit.coef.dropna().tolist() == SIMPLE_COEF


def test_sixth_power_of_year_warns_to_centre():
    year = np.arange(1990, 2021)
    data = pd.DataFrame({"year": year, "y": np.sin(year / 3)})
    with pytest.warns(PrecisionWarning, match="Centre"):
        fit = hm.ols("y ~ " + " + ".join(f"I(year^{p})" for p in range(1, 7)), data)
    assert "Centre" in repr(fit)
    centred = hm.ols("y ~ " + " + ".join(f"I((year - 2005)^{p})" for p in range(1, 7)), data)
    assert (centred.k, centred.notes) == (7, [])


def test_empty_cells_of_an_interaction_are_aliased():
    rng = np.random.default_rng(1)
    a = rng.integers(0, 12, 20_000)
    data = pd.DataFrame({"a": a, "b": (a + rng.integers(0, 3, len(a))) % 12})
    data["y"] = rng.normal(size=len(a))
    fit = hm.ols("y ~ C(a) * C(b)", data)
    assert (fit.k, len(fit.aliased)) == (36, 144 - 36)
    assert fit.fitted.to_numpy() == approx(data.groupby(["a", "b"]).y.transform("mean"))


def test_float32_dependence_raises_a_precision_warning(six_row_frame):
    single = (six_row_frame[["x", "z"]] / 10).astype("float32")
    with pytest.warns(PrecisionWarning, match="'v'"):
        hm.ols("y ~ x + z + v", single.assign(y=six_row_frame.y, v=single.x + single.z))


@pytest.mark.filterwarnings("ignore::hatmatrix.regression.PrecisionWarning")
def test_refinement_detects_a_dependence_that_screening_misses(make_problem, monkeypatch):
    monkeypatch.setattr(rank, "_SCREENING_THRESHOLD", 1e-30)
    _, Z, y = make_problem(0)
    assert list(hm.ols_arrays(np.column_stack([Z[:, :2], Z[:, 0] / 3]), y).aliased) == ["x3"]


@pytest.mark.filterwarnings("ignore::hatmatrix.regression.PrecisionWarning")
@given(SEEDS)
@settings(max_examples=40)
def test_linear_combination_is_aliased_in_any_units(make_problem, seed):
    rng, Z, y = make_problem(seed)
    last = rng.normal(size=len(y))
    X = np.column_stack([Z, Z @ rng.uniform(0.5, 2, Z.shape[1]), last])
    fit = hm.ols_arrays(X * 10.0 ** rng.uniform(-30, 30, X.shape[1]), y)
    assert fit.aliased == {fit.names[-2]: fit.names[1:-2]}
    expected = hm.ols_arrays(np.column_stack([Z, last]), y)
    assert_allclose(np.delete(fit.t, -2), expected.t, rtol=1e-6, atol=1e-8)


def fit_with_separation(separation, unit=1.0):
    """The last column is `separation` from the span of the others, relative to terms of norm √2."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        X = np.column_stack([U / unit, (U + separation * V) * unit])
        fit = hm.ols_arrays(X, W + V, intercept=False)
    return fit, [warning.category for warning in caught]


@pytest.mark.parametrize("unit", [1, 2.0**-100, 2.0**100])
def test_aliasing_threshold_is_1e_minus_14(unit):
    for separation in 2.0**-45, 2.0**-43, 2.0**-30:
        fit, _ = fit_with_separation(separation, unit)
        assert fit.coef * [1 / unit, unit] == approx([-1 / separation, 1 / separation], rel=1e-14)
    fit, warning_categories = fit_with_separation(2.0**-47, unit)
    assert (fit.aliased, warning_categories) == ({"x2": ["x1"]}, [])


def test_precision_warning_threshold_is_an_inflation_of_1e12():
    assert fit_with_separation(1.1e-6)[1] == []
    fit, warning_categories = fit_with_separation(0.9e-6)
    assert warning_categories == [PrecisionWarning]
    assert fit.notes[0] == (
        "'x2' is nearly collinear with the earlier columns, so rounding in the data may "
        "determine the "
        "coefficients, or what is aliased. Drop it if it is redundant. Centre the variable before "
        "taking powers or products, as in I((year - 2000)^2)."
    )


def test_offset_warns_only_below_a_separation_of_1e_minus_12():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        hm.ols_arrays(U + 2.0**37, W)
    with pytest.warns(PrecisionWarning, match="^'x1' is nearly collinear") as caught:
        hm.ols_arrays(U + 2.0**40, W)
    assert caught[0].filename == __file__


def test_inexact_dependence_warns_in_an_ill_conditioned_design():
    shifted = U + 2.0**30
    exact, inexact = (np.column_stack([shifted, V, third]) for third in (2 * V, V + 2.0**-50 * W))
    assert hm.ols_arrays(exact, W).notes == [
        "'x3' is aliased, and has no estimate: it is a linear combination of 'x2'."
    ]
    with pytest.warns(PrecisionWarning, match="^'x3' is nearly collinear"):
        fit = hm.ols_arrays(inexact, W)
    assert fit.notes[0] == (
        "'x3' is aliased, and has no estimate: it is a linear combination of 'x2'. That holds only "
        "to rounding. If it should not hold at all: Centre the variable before taking powers or "
        "products, as in I((year - 2000)^2)."
    )


def test_each_candidate_is_regressed_on_earlier_columns_only():
    X = np.column_stack([U, 2 * U, U + 2.0**-43 * V, 3 * V, W, U - W])
    with pytest.warns(PrecisionWarning):
        fit = hm.ols_arrays(X, np.arange(16.0) ** 2, intercept=False)
    assert fit.aliased == {"x2": ["x1"], "x4": ["x1", "x3"], "x6": ["x1", "x5"]}


@pytest.mark.parametrize("overrides", [{}, {3: True}])
def test_screening_returns_an_orthonormal_basis_and_coordinates(overrides):
    rng = np.random.default_rng(0)
    a, b, c, y = rng.normal(size=(4, 9))
    X = np.column_stack([a, b, a - b, c])
    columns, candidates, preconditioner, effects = rank._screen_columns(
        np.linalg.qr(np.c_[X, y], mode="r"), 4, overrides
    )
    Q = X[:, columns] @ preconditioner
    assert (columns, candidates) == ([0, 1, 3], [2])
    assert_allclose(Q.T @ Q, np.eye(3), atol=1e-14)
    assert_allclose(effects, Q.T @ np.c_[a - b, y], atol=1e-14)


def test_prediction_may_violate_a_dependence_only_by_rounding_error():
    fit = hm.ols_arrays(np.column_stack([U, U / 3]), W + U)
    shifted = 1e9
    assert fit.predict([shifted, shifted / 3 * (1 + 2e-15)]).fit[0] == approx(shifted)
    for row in [shifted, shifted / 3 * (1 + 1e-12)], [0, 1e-12]:
        with pytest.raises(ValueError, match="not estimable"):
            fit.predict(row)


def test_dependence_lists_nearly_collinear_columns():
    collinear = [U, *(U + 2.0**-44 * other for other in hadamard(16)[2:9])]
    with pytest.warns(PrecisionWarning):
        fit = hm.ols_arrays(
            np.column_stack([*collinear, np.mean(collinear, axis=0)]), ONES, intercept=False
        )
    assert fit.aliased == {"x9": [f"x{j}" for j in range(1, 9)]}


def test_dependence_with_unrepresentable_coefficients_is_exact():
    fit = hm.ols_arrays(np.column_stack([3 * U + V, 7 * W, 3 * U + V + W]), np.arange(16.0) ** 2)
    assert fit.notes == [
        "'x3' is aliased, and has no estimate: it is a linear combination of 'x1', 'x2'."
    ]


def test_dependence_between_rounded_powers_is_exact():
    data = {"x": np.linspace(1, 2, 16), "y": np.arange(16.0) ** 0.5}
    (note,) = hm.ols("y ~ I(x^2) + I(3 * x^2)", data).notes
    assert note.endswith("it is a linear combination of 'I(x ** 2)'.")
