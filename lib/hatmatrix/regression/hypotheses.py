"""Tests of Rβ = r, comparisons of nested fits, and the power of a test."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hatmatrix._formatting import format_list, format_number, format_pvalue, format_row_labels
from hatmatrix._validation import (
    is_real_number,
    to_float_array,
    validate_choice,
    validate_probability,
)
from hatmatrix.regression import inference
from hatmatrix.regression.covariance import SINGULARITY_THRESHOLD, Sandwich
from hatmatrix.regression.design.hypothesis_parser import align_by_coefficient
from hatmatrix.regression.design.matrices import Design
from hatmatrix.regression.estimates import Estimates, FactorizedDesign
from hatmatrix.regression.inference import Alternative, Numbers
from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.linalg.basis import Basis
from hatmatrix.regression.restricted import RestrictedFit
from hatmatrix.regression.restrictions import Hypothesis, Restrictions, build_restrictions


@dataclass(frozen=True, repr=False)
class HypothesisTest:
    """A test's result. `df` is a pair for an F test, and a number for a t or χ² test."""

    hypothesis: str
    statistic: float
    df: Any
    pvalue: float
    alpha: float = 0.05
    alternative: str = ""
    note: str = ""
    distribution: Literal["F", "t", "χ²"] = "F"

    @property
    def rejected(self) -> bool:
        """Whether the p-value is below `alpha`."""
        return self.pvalue < self.alpha

    @property
    def conclusion(self) -> str:
        """What the test shows, in words."""
        if np.isnan(self.statistic):
            return f"There is no test: {self.note}."
        level = f"at the {100 * self.alpha:g}% level"
        if self.rejected:
            return f"Reject H0 {level}: data like these would be unlikely if it held."
        return f"Do not reject H0 {level}. That does not show it to be true."

    @property
    def result(self) -> str:
        """The statistic and p-value, as a report would quote them."""
        dfs = self.df if isinstance(self.df, tuple) else [self.df]
        distribution = f"{self.distribution}({', '.join(f'{round(df, 2):.12g}' for df in dfs)})"
        pvalue = f"p = {format_pvalue(self.pvalue)}".replace("= <", "<")
        note = f" ({self.note})" if self.note else ""
        return f"{distribution} = {format_number(round(self.statistic, 10), 4)}, {pvalue}{note}"

    def __repr__(self) -> str:
        alternative = f"   H1: {self.alternative}" if self.alternative else ""
        result = [] if np.isnan(self.statistic) else [self.result]
        return "\n".join([f"H0: {self.hypothesis}{alternative}", *result, self.conclusion])


def build_null_hypothesis(
    model: FactorizedDesign,
    hypothesis: Hypothesis,
    R: ArrayLike | None,
    r: ArrayLike | None,
    alternative: Alternative,
    alpha: float,
) -> Restrictions:
    """Validate a test's arguments, and return its restrictions."""
    validate_choice("alternative", alternative, Alternative)
    validate_probability("alpha", alpha)
    null = build_restrictions(model, hypothesis, R, r)
    if alternative != "two-sided" and len(null.R) > 1:
        raise ValueError(
            f"alternative={alternative!r} requires one restriction, not {null.format_equations()}."
        )
    return null


def run_wald_test(
    estimates: Estimates, null: Restrictions, alternative: Alternative, alpha: float
) -> HypothesisTest:
    """Test Rβ = r by F, or by t = (Rb − r)/se(Rb) against a one-sided alternative."""
    estimates.require_residual_variance("test()")
    discrepancy = estimates.solution.apply_coefficients(null.R) - null.r
    coordinates = estimates.solution.compute_coordinates(null.R)
    F, df = compute_wald_test(estimates, discrepancy, coordinates)
    hypothesis, note = null.format_equations(), _describe_covariance(estimates)
    if alternative == "two-sided":
        return make_f_test(hypothesis, F, len(null.R), df, alpha, note)
    t = float(np.sign(discrepancy[0]) * np.sqrt(F))
    pvalue = float(inference.compute_t_pvalue(t, df, alternative))
    inequality = null.format_equations(">" if alternative == "greater" else "<")
    return HypothesisTest(hypothesis, t, df, pvalue, alpha, inequality, note, distribution="t")


def compute_wald_test(
    estimates: Estimates, discrepancy: Array, coordinates: Array
) -> tuple[float, float]:
    """F = d'V⁻¹d/J and its denominator df, where V estimates the covariance of d = Rb − r."""
    sandwich, factor = estimates.sandwich, estimates.robust_factor
    if sandwich and factor is not None:
        return compute_robust_wald_test(sandwich, factor, estimates.s, discrepancy, coordinates)
    q = inference.compute_quadratic_form(discrepancy, coordinates * estimates.s)
    return float(inference.compute_f_statistic(q, len(discrepancy), 1.0)), estimates.df_residual


def compute_robust_wald_test(
    sandwich: Sandwich, factor: Array, s: Numbers, discrepancy: Array, coordinates: Array
) -> tuple[Numbers, float]:
    """The same for V = (coordinates factor)(coordinates factor)', in one fit or a stack of them."""
    J = coordinates.shape[-2]
    scale, df = sandwich.compute_f_approximation(
        coordinates.reshape(-1, *coordinates.shape[-2:])[0]
    )
    directions = np.linalg.qr(coordinates.mT).Q
    if np.any(np.linalg.svdvals(directions.mT @ factor)[..., -1] < SINGULARITY_THRESHOLD * s):
        cause = (
            "the residuals that determine it are all 0"
            if sandwich.clusters is None
            else "it depends on a term that singles out a cluster, such as a cluster's dummy"
        )
        raise ValueError(
            f"The robust covariance of Rb is singular: {cause}. Use the ordinary fit, or test "
            "fewer restrictions."
        )
    q = inference.compute_quadratic_form(discrepancy, coordinates @ factor)
    return scale * inference.compute_f_statistic(q, J, 1.0), df


def make_f_test(
    hypothesis: str, F: float, J: int, df: float, alpha: float = 0.05, note: str = ""
) -> HypothesisTest:
    """The result for a statistic that is F(J, df) under `hypothesis`."""
    pvalue = float(inference.compute_f_pvalue(F, J, df))
    return HypothesisTest(hypothesis, float(F), (J, df), pvalue, alpha, note=note)


def _describe_covariance(estimates: Estimates) -> str:
    return f"Wald test, {estimates.sandwich.kind} errors" if estimates.sandwich else ""


def run_overall_f_test(estimates: Estimates) -> HypothesisTest:
    """F = (SSR/(k − 1))/s², or its Wald form. If it is undefined, the result's `note` says why."""
    J, df = estimates.k - estimates.centred, estimates.df_residual
    hypothesis = "all slopes are 0" if estimates.centred else "all coefficients are 0"

    def make_undefined_test(reason: str) -> HypothesisTest:
        return make_f_test(hypothesis, np.nan, J, df, note=reason)

    if not J:
        return make_undefined_test("the model has no slopes")
    if estimates.exact:
        return make_undefined_test("the fit is exact" if df else "no residual df are left")
    if estimates.sandwich is None:
        F = inference.compute_f_statistic(estimates.ss_regression, J, estimates.s2)
        return make_f_test(hypothesis, F, J, df)
    # Under H0 the mean has no component in the column space that is orthogonal to ι.
    Q, iota = estimates.solution.compute_q(), estimates.apply_weights(np.ones(estimates.n))
    directions = np.linalg.qr((iota @ Q)[:, None], mode="complete").Q.T[int(estimates.centred) :]
    try:
        effects = directions @ (estimates.y_deviations @ Q)
        F, wald_df = compute_wald_test(estimates, effects, directions)
    except ValueError:
        if estimates.sandwich.clusters is None:
            return make_undefined_test("the robust covariance of the slopes is singular")
        return make_undefined_test("the clusters cannot support a joint test of all the slopes")
    return make_f_test(hypothesis, F, J, wald_df, note=_describe_covariance(estimates))


def compare_nested_fits(
    small: Estimates | RestrictedFit, big: Estimates, alpha: float
) -> HypothesisTest:
    """F = (SSE0 − SSE)/(Js²), after checking that `small` is nested in `big`."""
    unrestricted = small.unrestricted if isinstance(small, RestrictedFit) else small
    for estimates in unrestricted, big:
        estimates.require_classical_covariance("compare()")
    _validate_same_data(unrestricted.design, big.design)
    if not np.array_equal(np.asarray(unrestricted.weights), np.asarray(big.weights)):
        raise ValueError(
            "The fits have different weights, so their sums of squares cannot be compared. Pass "
            "the same weights to both."
        )
    unmatched = _find_unmatched_columns(unrestricted, big)
    if unnested := _find_columns_outside_span(unmatched, big):
        reverse = _find_unmatched_columns(big, unrestricted)
        if small.k > big.k and not _find_columns_outside_span(reverse, unrestricted):
            raise ValueError("The first fit is the larger one. Write compare(small, big).")
        raise ValueError(
            f"The fits are not nested: the second cannot reproduce {format_list(unnested)} of the "
            "first. Compare each with a fit that has the terms of both, or compare their aic."
        )
    if small.k >= big.k:
        raise ValueError("The two fits are the same model, so there is nothing to test.")
    big.require_residual_variance("compare()")

    J, excluded = big.k - small.k, {*unrestricted.design.names, *big.aliased}
    added = [name for name in big.design.names if name not in excluded]
    if isinstance(small, RestrictedFit):
        hypothesis = ", ".join([small.hypothesis, *(f"{name} = 0" for name in added)])
        q = _compute_ss_increase(big.apply_weights(np.asarray(small.residuals)), big)
    else:
        hypothesis = "the smaller model holds"
        if len(added) == J and big.design.formula and small.design.formula:
            hypothesis = " = ".join([*added, "0"])
        if unmatched or type(big.solution.basis) is not Basis:
            q = _compute_ss_increase(small.solution.residuals, big)
        else:  # `small` only omits columns of a well-conditioned X, so no pass over rows is needed
            columns = [big.design.names.index(name) for name in added]
            b, W = big.solution.coef[columns], big.solution.basis.W[columns]
            q = inference.compute_quadratic_form(b, W)
    F = inference.compute_f_statistic(q, J, big.s2)
    return make_f_test(hypothesis, F, J, big.df_residual, alpha)


def _compute_ss_increase(residuals: Array, big: Estimates) -> Numbers:
    """‖e0 − e‖², which by Pythagoras is SSE0 − SSE without the cancellation."""
    return sum_squares(residuals - big.solution.residuals)


def _validate_same_data(small: Design, big: Design) -> None:
    if len(small.y) != len(big.y):
        raise ValueError(
            f"The fits use different rows ({len(small.y)} and {len(big.y)}), perhaps because of "
            "missing values. Fit both to the same rows in the same order, as in "
            "data.dropna(subset=[...])."
        )
    if small.index is not None and big.index is not None:
        small_labels, big_labels = small.get_row_labels(), big.get_row_labels()
        if not small_labels.equals(big_labels):
            index = [int(np.argmax(small_labels.to_numpy() != big_labels.to_numpy()))]
            raise ValueError(
                f"Both fits have {len(big.y)} rows, but one has "
                f"{format_row_labels(small_labels[index])} where the other has "
                f"{format_row_labels(big_labels[index])}. Fit both to one frame, with the same "
                "complete rows, as in data.dropna(subset=[...])."
            )
    if not np.array_equal(small.y, big.y):
        raise ValueError(
            f"The fits have different responses ({small.response!r} and {big.response!r}), so "
            "their sums of squares cannot be compared. Fit both to the same response and rows."
        )


def _find_unmatched_columns(fit: Estimates, other: Estimates) -> dict[str, Array]:
    """The columns of `fit` for which `other` has no column of the same name and values."""
    X, indices = other.design.X, {name: j for j, name in enumerate(other.design.names)}

    def has_match(i: int, name: str) -> bool:
        if (j := indices.get(name)) is None:
            return False
        rows = slice(1 if (i, j) == (fit.constant_column, other.constant_column) else None)
        return np.array_equal(fit.design.X[rows, i], X[rows, j])

    names = enumerate(fit.design.names)
    return {name: fit.design.X[:, i] for i, name in names if not has_match(i, name)}


def _find_columns_outside_span(unmatched: dict[str, Array], other: Estimates) -> list[str]:
    """The names of the `unmatched` columns that are not in the column space of `other`."""
    if not unmatched:
        return []
    columns = np.column_stack(list(unmatched.values()))
    deviations, Q = other.compute_deviations(columns), other.solution.compute_q()
    residuals = deviations - Q @ (Q.T @ deviations)
    # The second term allows for rounding of the column's values.
    tolerance = 1e-20 * sum_squares(deviations.T)
    tolerance += 1e-30 * sum_squares(other.apply_weights(columns).T)
    return list(compress(unmatched, sum_squares(residuals.T) > tolerance))


def compute_power(
    estimates: Estimates,
    null: Restrictions,
    beta: ArrayLike | Mapping[str, float],
    sigma: float | None,
    alternative: Alternative,
    alpha: float,
) -> float:
    """The rejection probability, with non-centrality λ = (Rβ − r)'(RCR')⁻¹(Rβ − r)/σ²."""
    estimates.require_classical_covariance("power()")
    estimates.require_residual_df("power()")
    if sigma is None:
        estimates.require_residual_variance("power() without sigma=")
        sigma = estimates.s
    if not is_real_number(sigma) or not 0 < sigma < np.inf:
        raise ValueError(f"sigma must be a positive number, not {sigma!r}.")
    discrepancy = null.R @ _convert_beta(beta, estimates.design, null.R.any(axis=0)) - null.r
    coordinates, df = estimates.solution.compute_coordinates(null.R), estimates.df_residual
    noncentrality = inference.compute_quadratic_form(discrepancy / sigma, coordinates)
    if alternative == "two-sided":
        return float(inference.compute_f_power(noncentrality, len(null.R), df, alpha))
    sign = np.sign(discrepancy[0]) * (1 if alternative == "greater" else -1)
    return float(inference.compute_t_power(sign * np.sqrt(noncentrality), df, alpha))


def _convert_beta(beta: Any, design: Design, is_required: Array) -> Array:
    if isinstance(beta, Mapping | pd.Series):
        values = align_by_coefficient("beta", beta, design)
    else:
        values = to_float_array("beta", beta)
    if values.shape != is_required.shape or not np.isfinite(values[is_required]).all():
        raise ValueError(
            f"beta must give a value for {format_list(compress(design.names, is_required))}: by "
            f"name in a dictionary, or in a list of all {len(is_required)} coefficients."
        )
    return np.where(is_required, values, 0.0)
