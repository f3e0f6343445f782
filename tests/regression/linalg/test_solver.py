import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import hadamard

import hatmatrix as hm
from hatmatrix.regression.linalg import arrays, basis, extended_precision, solver

pytestmark = pytest.mark.filterwarnings("ignore::hatmatrix.regression.PrecisionWarning")
SEEDS = st.integers(0, 2**32 - 1)
POWERS = " + ".join(f"I(x^{p})" for p in range(2, 10))
ONES, U, V, W, *_ = hadamard(16).astype(float)  # orthogonal, each of length 4


def assert_agrees(fit, expected, digits):
    tolerance = 10.0**-digits
    difference = np.abs(fit.coef - expected["coef"]) / np.maximum(
        np.abs(expected["coef"]), expected["se"]
    )
    assert difference.max() < tolerance
    assert_allclose(fit.se, expected["se"], rtol=tolerance)
    assert_allclose(fit.leverage, expected["leverage"], rtol=10 * tolerance)
    assert_allclose(fit.residuals, expected["residuals"], rtol=0, atol=tolerance * fit.s)


@pytest.mark.parametrize("condition", [1, 30, 1e3, 1e6, 1e10, 1e12])
@pytest.mark.parametrize("seed", range(8))
def test_solver_keeps_13_digits_at_any_condition_number(
    make_problem, solve_exactly, seed, condition
):
    _, Z, y = make_problem(seed, condition)
    fit = hm.ols_arrays(Z, y)
    expected = solve_exactly(fit.X, y)
    assert_agrees(fit, expected, digits=13)
    assert_allclose(fit.predict(Z).fit, expected["fitted"], rtol=0, atol=1e-12 * np.abs(y).max())


@pytest.mark.parametrize("noise", [1e-9, 1, 1e6])
def test_solver_keeps_14_digits_on_a_tenth_degree_polynomial(solve_exactly, noise):
    x = np.linspace(3, 9, 40)
    X = np.vander(x, 11, increasing=True)
    y = np.sin(x) + noise * np.random.default_rng(0).normal(size=40)
    assert_agrees(hm.ols_arrays(X, y), solve_exactly(X, y), digits=14)


@pytest.mark.parametrize(
    ("formula", "row"),
    [
        (f"x + {POWERS}", lambda x, d: [x**p for p in range(1, 10)]),
        ("poly(x, 9, raw=True)", lambda x, d: [x**p for p in range(1, 10)]),
        (
            f"x + {POWERS} + I(-x*np.power(x, 9)/100)",
            lambda x, d: [*(x**p for p in range(1, 10)), -(x**10) / 100],
        ),
        (
            f"x + {POWERS} + x:I(x^9)",
            lambda x, d: [x**p for p in range(1, 11)],
        ),
        (
            f"g * (x + {POWERS})",
            lambda x, d: [d, *(x**p for p in range(1, 10)), *(d * x**p for p in range(1, 10))],
        ),
    ],
)
def test_solver_uses_unrounded_powers_from_a_formula(solve_exactly, formula, row):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(3, 9, 50), "y": rng.normal(size=50), "g": [*"ab"] * 25})
    rows = [[1, *row(Fraction(x), int(g == "b"))] for x, g in zip(data.x, data.g, strict=True)]
    fit, expected = hm.ols(f"y ~ {formula}", data), solve_exactly(np.array(rows), data.y)
    assert_agrees(fit, expected, digits=14)
    new = pd.concat([data, pd.DataFrame({"x": [np.nan, 1e9], "g": "a"})])
    assert_allclose(fit.predict(new).fit[:50], expected["fitted"], rtol=0, atol=1e-14)


@pytest.mark.parametrize("seed", range(40))
def test_normal_equations_accept_only_full_rank_designs(make_problem, seed):
    rng, Z, y = make_problem(seed, condition=10.0 ** (seed % 4))
    offset = 10.0 ** rng.integers(0, 18) * (seed % 2)
    X = np.column_stack([np.ones(len(y)), Z + offset])
    fast, accurate = (
        solver._solve_normal_equations(X, y),
        solver._solve_by_qr(extended_precision.DoubleDoubleMatrix(X), y),
    )
    chosen = solver.solve_least_squares(X, y)
    assert chosen.independent_columns == accurate.independent_columns
    assert not (fast and accurate.dependences)
    assert_allclose(chosen.residuals, accurate.residuals, rtol=0, atol=1e-12 * np.abs(y).max())


@pytest.mark.parametrize("condition", [1, 1e8])
def test_solver_is_accurate_across_row_blocks(solve_exactly, monkeypatch, condition):
    monkeypatch.setattr(arrays, "_CELLS_PER_BLOCK", 1)
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(50, 1)) + rng.normal(size=(50, 2)) / condition
    fit = hm.ols_arrays(Z, y := rng.normal(size=50))
    assert len(arrays.get_row_blocks(fit.X)) == 5
    assert_agrees(fit, solve_exactly(fit.X, y), digits=13)


def collect_invariants(fit):
    return np.concatenate(
        [
            [fit.k, fit.r_squared, fit.adj_r_squared, fit.overall_f.statistic],
            [fit.robust().overall_f.statistic],
            np.sort(fit.influence().to_numpy(), axis=0).ravel(),
        ]
    )


@given(SEEDS)
@settings(max_examples=40)
def test_fit_is_equivariant_to_units(make_problem, seed):
    rng, Z, y = make_problem(seed)
    units, y_unit = 10.0 ** rng.uniform(-40, 40, Z.shape[1]), 10.0 ** rng.uniform(-40, 40)
    before, after = hm.ols_arrays(Z, y), hm.ols_arrays(Z * units, y * y_unit)
    assert_allclose(collect_invariants(after), collect_invariants(before), rtol=1e-6, atol=1e-8)
    assert_allclose(after.coef[1:] * units / y_unit, before.coef[1:], rtol=1e-9)
    assert_allclose(after.t, before.t, rtol=1e-6, atol=1e-8)
    assert_allclose(after.standardized(), before.standardized(), rtol=1e-9)
    assert_allclose(after.vif(), before.vif(), rtol=1e-9)


@given(SEEDS)
@settings(max_examples=40)
def test_fit_is_invariant_to_row_order(make_problem, seed):
    rng, Z, y = make_problem(seed, condition=1e4)
    order = rng.permutation(len(y))
    before, after = hm.ols_arrays(Z, y), hm.ols_arrays(Z[order], y[order])
    assert_allclose(collect_invariants(after), collect_invariants(before), rtol=1e-10)
    assert_allclose(after.coef, before.coef, rtol=1e-12)
    assert_allclose(after.residuals, before.residuals[order], rtol=1e-10)


@given(SEEDS)
@settings(max_examples=40)
def test_fit_depends_only_on_the_column_space(make_problem, seed):
    rng, Z, y = make_problem(seed)
    before = hm.ols_arrays(Z, y)
    mixing = np.linalg.qr(rng.normal(size=(before.k,) * 2)).Q * rng.uniform(0.1, 10, before.k)
    after = hm.ols_arrays(before.X @ mixing, y, intercept=False)
    assert after.centred
    assert_allclose(collect_invariants(after), collect_invariants(before), rtol=1e-6, atol=1e-8)
    assert_allclose(mixing @ after.coef, before.coef, rtol=1e-9, atol=1e-12)


def uses_normal_equations(columns, y):
    return not isinstance(
        solver.solve_least_squares(np.column_stack(columns), y).basis, basis.ExtendedPrecisionBasis
    )


@pytest.mark.parametrize("unit", [1, 1e-30, 1e30])
def test_normal_equations_are_used_up_to_a_vif_of_300(unit):
    for inflation, fast in (299, True), (301, False):
        collinear = U + V / np.sqrt(inflation - 1)
        assert uses_normal_equations([ONES, U * unit, collinear], W) == fast
        assert uses_normal_equations([U * unit, collinear], W) == fast


@pytest.mark.parametrize("unit", [1, 1e-30, 1e30])
def test_normal_equations_are_used_up_to_an_offset_of_3000_sd(unit):
    assert uses_normal_equations([ONES, (U + 2999) * unit], W + 1e9)
    assert not uses_normal_equations([ONES, (U + 3001) * unit], W)


@pytest.mark.parametrize("unit", [1, 1e-30, 1e30])
def test_normal_equations_are_used_up_to_a_signal_to_noise_ratio_of_300(unit):
    assert uses_normal_equations([ONES, U / unit], (299.5 * U + W) * unit)
    assert not uses_normal_equations([ONES, U / unit], (300.5 * U + W) * unit)


def test_normal_equations_require_one_residual_df():
    assert uses_normal_equations([ONES[:3], U[:3]], V[:3])
    assert not uses_normal_equations([ONES[:2], U[:2]], V[:2])


@pytest.mark.parametrize("cells", [1, 2**15])
@pytest.mark.parametrize("intercept", [True, False])
def test_normal_equations_keep_14_digits_near_their_thresholds(
    solve_exactly, monkeypatch, cells, intercept
):
    monkeypatch.setattr(arrays, "_CELLS_PER_BLOCK", cells)
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(200, 1)) + rng.normal(size=(200, 3)) / 16 + 50 * intercept
    y = Z.sum(axis=1) + rng.normal(size=200) / 100
    fit = hm.ols_arrays(Z, y, intercept=intercept)
    assert uses_normal_equations(fit.X.T, y)
    expected = solve_exactly(fit.X, y)
    assert_allclose(fit.coef[-3:], expected["coef"][-3:], rtol=1e-14)
    assert_allclose(fit.residuals, expected["residuals"], rtol=0, atol=2e-13 * fit.s)


@pytest.mark.parametrize("n", [63, 64, 65, 127, 128, 129])
def test_shift_centres_columns_at_any_row_count(n):
    x = np.cos(np.arange(n))
    assert uses_normal_equations([np.ones(n), x + 1000], np.sin(np.arange(n)))


def test_solver_keeps_14_digits_with_large_residuals_and_collinearity(solve_exactly):
    """The error of least squares has a term in the residuals times the condition squared."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 1)) + rng.normal(size=(30, 2)) / 1e5
    noise = rng.normal(size=30)
    y = X.sum(axis=1) + noise - X @ np.linalg.lstsq(X, noise)[0]
    assert_allclose(
        hm.ols_arrays(X, y, intercept=False).coef, solve_exactly(X, y)["coef"], rtol=1e-14
    )


@pytest.mark.parametrize("condition", [1e8, 1e10])
def test_solver_keeps_13_digits_with_a_rounded_preconditioner(solve_exactly, condition):
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(10, 10))).Q
    X = rng.normal(size=(16, 10)) * np.geomspace(1, 1 / condition, 10) @ rotation
    y = rng.normal(size=16)
    with warnings.catch_warnings(action="ignore"):
        fit, expected = hm.ols_arrays(X, y, intercept=False), solve_exactly(X, y)
    for name in "coef", "se", "leverage":
        np.testing.assert_allclose(getattr(fit, name), expected[name], rtol=1e-13)
