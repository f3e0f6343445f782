"""Estimates of linear combinations of the coefficients, and multiple comparisons of levels."""

from typing import Literal

import numpy as np
import pandas as pd

from hatmatrix._validation import validate_choice, validate_probability
from hatmatrix.regression import inference
from hatmatrix.regression.design.matrices import validate_design_size
from hatmatrix.regression.estimates import Estimates
from hatmatrix.regression.inference import Numbers
from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.regression.linalg.studentized_range import compute_range_quantile, compute_range_sf
from hatmatrix.regression.restrictions import Restrictions
lazy from hatmatrix.regression.design.formula_encoding import FormulaEncoder

ComparisonMethod = Literal["tukey", "bonferroni", "holm", "scheffe"]


def estimate_combinations(
    estimates: Estimates, combinations: Restrictions, level: float
) -> pd.DataFrame:
    """Rb − r, with its standard error, t test and confidence interval, for each row of R."""
    estimates.require_residual_df("estimate_contrast()")
    estimate, se, t, df = _compute_t_tests(estimates, combinations.R, combinations.r)
    lower, upper = inference.compute_interval(estimate, se, df, level)
    p = inference.compute_t_pvalue(t, df)
    table = {"estimate": estimate, "se": se, "t": t, "p": p, "lower": lower, "upper": upper}
    return pd.DataFrame(table, combinations.format_expressions())


def compare_adjusted_means(
    estimates: Estimates, factor: str, method: ComparisonMethod, level: float
) -> pd.DataFrame:
    """The difference of each pair of adjusted means, with simultaneous tests and intervals."""
    validate_choice("method", method, ComparisonMethod)
    alpha, encoder = 1 - validate_probability("level", level), estimates.design.encoder
    if not isinstance(encoder, FormulaEncoder):
        raise ValueError(
            "compare_levels() requires a formula fit with a factor, such as ols('y ~ x + g', data)."
        )
    estimates.require_residual_variance("compare_levels()")
    levels, rows = encoder.build_adjusted_mean_rows(factor)
    first, second = np.triu_indices(len(levels), 1)
    validate_design_size(len(first), rows.shape[1], f"{factor!r} has too many pairs of levels.")
    R = rows[second] - rows[first]
    labels = [f"{levels[j]} - {levels[i]}" for i, j in zip(first, second, strict=True)]
    if violation := estimates.solution.find_violated_dependence(R):
        mask, dependence = violation
        cause = encoder.describe_empty_cell() or (
            f"{estimates.design.names[dependence.column]!r} is aliased"
        )
        raise ValueError(
            f"The difference {labels[mask.argmax()]} is not estimable: {cause}. Drop that term, or "
            "merge or drop levels."
        )
    estimate, se, t, df = _compute_t_tests(estimates, R, 0.0)
    p, critical_value = adjust_for_multiplicity(t, df, len(levels), method, alpha)
    lower, upper = estimate - critical_value * se, estimate + critical_value * se
    table = {"estimate": estimate, "se": se, "t": t, "p": p, "lower": lower, "upper": upper}
    return pd.DataFrame(table, labels)


def adjust_for_multiplicity(
    t: Array, df: Numbers, level_count: int, method: ComparisonMethod, alpha: float
) -> tuple[Array, Numbers]:
    """Adjusted p-values and the critical |t|, for all pairs of levels along the last axis of t."""
    pair_count, J = t.shape[-1], level_count - 1
    if method == "tukey":
        p = compute_range_sf(np.sqrt(2) * np.abs(t), level_count, df)
        return p, compute_range_quantile(alpha, level_count, df) / np.sqrt(2)
    if method == "scheffe":
        p = inference.compute_f_pvalue(t**2 / J, J, df)
        return p, np.sqrt(J * inference.compute_f_critical(alpha, J, df))
    p = inference.compute_t_pvalue(t, df)
    if method == "holm":  # it has no intervals of its own, so it takes Bonferroni's
        order = np.argsort(p)
        stepped = np.take_along_axis(p, order, -1) * np.arange(pair_count, 0, -1)
        np.put_along_axis(p, order, np.maximum.accumulate(stepped, axis=-1), -1)
    else:
        p = pair_count * p
    return np.minimum(p, 1), inference.compute_t_critical(alpha / (2 * pair_count), df)


def _compute_t_tests(
    estimates: Estimates, R: Array, r: Numbers
) -> tuple[Array, Array, Array, Numbers]:
    estimate = estimates.solution.apply_coefficients(R) - r
    coordinates = estimates.solution.compute_coordinates(R)
    se = estimates.compute_standard_errors(coordinates)
    t = estimates.compute_t_statistics(estimate, se, coordinates)
    return estimate, se, t, estimates.compute_t_df(coordinates)
