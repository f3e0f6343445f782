"""Specification tests: heteroskedasticity, autocorrelation, functional form and lack of fit.

Each asks whether the residuals e are explained by further columns. Q is an orthonormal basis of
the fit's column space. Q and e may have leading axes, for replications. In a weighted fit both are
multiplied by `root_weights`, so the tests apply to the weighted errors.
"""

from typing import Any, Literal

import numpy as np

from hatmatrix._validation import validate_choice, validate_integer
from hatmatrix.regression import inference
from hatmatrix.regression.design.matrices import validate_design_size
from hatmatrix.regression.design.time_order import validate_time_order
from hatmatrix.regression.estimates import Estimates, FactorizedDesign
from hatmatrix.regression.hypotheses import HypothesisTest, compute_robust_wald_test, make_f_test
from hatmatrix.regression.inference import Numbers
from hatmatrix.regression.linalg.arrays import Array, extend_basis, sum_squares
from hatmatrix.regression.linalg.groups import encode_distinct_rows, sum_by_group

HeteroskedasticityMethod = Literal["breusch-pagan", "white"]


def compute_heteroskedasticity_lm(
    model: FactorizedDesign, Q: Array, e: Array, method: HeteroskedasticityMethod
) -> tuple[Numbers, int]:
    """LM = nR² from the regression of e² on the regressors (and their products), and its df."""
    validate_choice("method", method, HeteroskedasticityMethod)
    model.require_covariance("test_heteroskedasticity()", "independent errors", allow="HC")
    n, root_weights = model.n, model.factorization.root_weights
    constant = np.full((n, 1), n**-0.5)
    Z = extend_basis(constant, Q if root_weights is None else Q / root_weights[:, None])
    if method == "white":
        i, j = np.triu_indices(Z.shape[-1])
        validate_design_size(n, Z.shape[-1] + len(i), "Use method='breusch-pagan'.")
        Z = extend_basis(constant, np.concatenate([Z, Z[..., i] * Z[..., j]], axis=-1))
    df = Z.shape[-1]
    if not 0 < df < n - 1:
        raise ValueError(
            f"test_heteroskedasticity() requires from 1 to n − 2 = {n - 2} slopes in its "
            f"auxiliary regression, but method={method!r} gives {df}."
        )
    squares = e**2
    deviations = squares / squares.mean(axis=-1, keepdims=True) - 1
    ss_total = np.maximum(sum_squares(deviations), 1e-12)  # if e² is constant, LM is 0
    return n * sum_squares(_project(deviations, Z)) / ss_total, df


def compute_autocorrelation_lm(
    model: FactorizedDesign, Q: Array, e: Array, max_lag: int
) -> tuple[Numbers, int]:
    """LM = nR² from the regression of e on X and lags of e, with 0 before row 1, and its df."""
    model.require_covariance("test_autocorrelation()", "errors of equal variance", allow="HAC")
    validate_time_order("test_autocorrelation()", model.design)
    n, max_lag = model.n, validate_integer("max_lag", max_lag, 1, model.df_residual - 1)
    validate_design_size(n, max_lag, "Use a smaller max_lag.")
    lags = np.zeros((*e.shape, max_lag))
    for lag in range(1, max_lag + 1):
        lags[..., lag:, lag - 1] = e[..., :-lag]
    return n * sum_squares(_project(e, extend_basis(Q, lags))) / sum_squares(e), max_lag


def compute_durbin_watson(model: FactorizedDesign, e: Array) -> Numbers:
    """d = Σ(et − et−1)²/Σet²."""
    validate_time_order("durbin_watson", model.design)
    return sum_squares(np.diff(e)) / sum_squares(e)


def build_reset_basis(model: FactorizedDesign, Q: Array, fitted: Array) -> Array:
    """An orthonormal basis of what ŷ² and ŷ³ add to the column space."""
    if model.centred:  # the span is the same, and an offset costs no digits
        fitted = fitted - fitted.mean(axis=-1, keepdims=True)
    fitted = fitted / np.maximum(np.abs(fitted).max(axis=-1, keepdims=True), 1e-300)
    powers = fitted[..., None] ** np.array([2, 3])
    if (root_weights := model.factorization.root_weights) is not None:
        powers *= root_weights[:, None]
    Z = extend_basis(Q, powers)
    if model.k == model.centred or not Z.shape[-1]:
        raise ValueError(
            "test_functional_form() requires powers of the fitted values that are outside the "
            "column space of X, but the model already fits a mean to each distinct fitted value."
        )
    if model.df_residual <= Z.shape[-1]:
        raise ValueError(
            f"test_functional_form() requires more than {Z.shape[-1]} residual degrees of freedom, "
            f"but n − k = {model.df_residual}. Add rows or drop terms."
        )
    return Z


def compute_added_columns_f(
    model: FactorizedDesign, Z: Array, e: Array
) -> tuple[Numbers, int, int]:
    """F for adding the orthonormal columns Z, which are orthogonal to X, and its two df."""
    effects, J = _project(e, Z), Z.shape[-1]
    df = model.df_residual - J
    s2 = inference.compute_mean_square(sum_squares(e - _project(effects, Z.mT)), df)
    return inference.compute_f_statistic(sum_squares(effects), J, s2), J, df


def compute_lack_of_fit_f(model: FactorizedDesign, e: Array) -> tuple[Numbers, int, int]:
    """F = (SSLF/(c − k))/(SSPE/(n − c)) for c distinct rows of X, and its two df."""
    model.require_classical_covariance("test_lack_of_fit()")
    n, codes = model.n, encode_distinct_rows(model.design.X)
    c = int(codes.max()) + 1
    if c == n:
        raise ValueError(
            f"test_lack_of_fit() requires replicates, but all {n:,} rows of X are distinct. Use "
            "test_functional_form()."
        )
    if c == model.k:
        raise ValueError(
            f"test_lack_of_fit() requires more distinct rows of X than coefficients, but there are "
            f"{c} of each, so the model fits every group's mean."
        )
    root_weights = model.apply_weights(np.ones(n))
    group_weights = np.bincount(codes, root_weights**2)
    means = sum_by_group(e[..., None], codes, c, root_weights)[..., 0] / group_weights
    ss_lack_of_fit = means**2 @ group_weights
    ss_pure_error = sum_squares(e - root_weights * means[..., codes])
    if np.any(ss_pure_error <= 1e-24 * ss_lack_of_fit):
        raise ValueError(
            "test_lack_of_fit() requires a nonzero pure error, but replicates have equal "
            "responses. Check the data for duplicated rows."
        )
    s2 = inference.compute_mean_square(ss_pure_error, n - c)
    return inference.compute_f_statistic(ss_lack_of_fit, c - model.k, s2), c - model.k, n - c


def _project(vectors: Array, basis: Array) -> Array:
    return (vectors[..., None, :] @ basis)[..., 0, :]


# The tests of one fit


def run_heteroskedasticity_test(
    estimates: Estimates, method: HeteroskedasticityMethod, alpha: float
) -> HypothesisTest:
    estimates.require_residual_variance("test_heteroskedasticity()")
    Q, e = estimates.solution.compute_q(), estimates.solution.residuals
    LM, df = compute_heteroskedasticity_lm(estimates, Q, e, method)
    errors = "errors" if estimates.weights is None else "weighted errors"
    name = "White's test" if method == "white" else "Breusch-Pagan test, Koenker's form"
    return _make_lm_test(f"the {errors} have equal variances", LM, df, alpha, name)


def run_autocorrelation_test(estimates: Estimates, max_lag: int, alpha: float) -> HypothesisTest:
    estimates.require_residual_variance("test_autocorrelation()")
    Q, e = estimates.solution.compute_q(), estimates.solution.residuals
    LM, df = compute_autocorrelation_lm(estimates, Q, e, max_lag)
    hypothesis = f"the errors have no autocorrelation up to lag {df}"
    return _make_lm_test(hypothesis, LM, df, alpha, "Breusch-Godfrey test")


def run_reset_test(estimates: Estimates, alpha: float) -> HypothesisTest:
    estimates.require_residual_variance("test_functional_form()")
    Q, e = estimates.solution.compute_q(), estimates.solution.residuals
    Z = build_reset_basis(estimates, Q, estimates.remove_weights(estimates.y_deviations - e))
    hypothesis = "the functional form is correct: powers of the fitted values add nothing"
    if estimates.sandwich is None:
        F, J, df = compute_added_columns_f(estimates, Z, e)
        return make_f_test(hypothesis, F, J, df, alpha, "RESET")
    # The Wald test in the augmented regression, with the same robust estimator.
    effects, Q = e @ Z, np.hstack([Q, Z])
    sandwich = estimates.sandwich.for_basis(Q, estimates.design)
    factor = sandwich.compute_factor(Q, e - Z @ effects)
    coordinates = np.eye(Q.shape[1])[estimates.k :]
    F, wald_df = compute_robust_wald_test(sandwich, factor, estimates.s, effects, coordinates)
    note = f"RESET, {sandwich.kind} errors"
    return make_f_test(hypothesis, F, len(effects), wald_df, alpha, note)


def run_lack_of_fit_test(estimates: Estimates, alpha: float) -> HypothesisTest:
    estimates.require_residual_variance("test_lack_of_fit()")
    F, J, df = compute_lack_of_fit_f(estimates, estimates.solution.residuals)
    hypothesis = "the model gives the true mean at every distinct row of X"
    return make_f_test(hypothesis, F, J, df, alpha, "lack of fit against pure error")


def _make_lm_test(hypothesis: str, LM: Any, df: int, alpha: float, name: str) -> HypothesisTest:
    pvalue = float(inference.compute_chi_squared_pvalue(LM, df))
    return HypothesisTest(hypothesis, float(LM), df, pvalue, alpha, note=name, distribution="χ²")
