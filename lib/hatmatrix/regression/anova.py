"""Analysis-of-variance tables."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list
from hatmatrix.regression import inference
from hatmatrix.regression.estimates import Estimates
from hatmatrix.regression.linalg.arrays import get_row_blocks, sum_squares
from hatmatrix.regression.linalg.extended_precision import DoubleDoubleMatrix
from hatmatrix.regression.linalg.solver import Solution, solve_least_squares
lazy from hatmatrix.regression.design.formula_encoding import FormulaEncoder


class _Source(NamedTuple):
    name: str
    df: int
    ss: float


def build_anova_table(estimates: Estimates, sum_type: int | None) -> pd.DataFrame:
    """SSR whole if `sum_type` is None, and otherwise each term's sum of squares of that type."""
    estimates.require_classical_covariance("anova()")
    if sum_type is None:
        sources = [_Source("Regression", estimates.k - estimates.centred, estimates.ss_regression)]
    elif sum_type == 1:
        sources = _compute_sequential_sums(estimates)
    elif sum_type == 2:
        sources = _compute_type_2_sums(estimates)
    else:
        sources = _compute_type_3_sums(estimates)
    rows = []
    for _, df, ss in sources:
        F = np.nan if estimates.exact else inference.compute_f_statistic(ss, df, estimates.s2)
        p = inference.compute_f_pvalue(F, df, estimates.df_residual)
        rows.append((df, ss, inference.compute_mean_square(ss, df), F, p))
    rows.append((estimates.df_residual, estimates.ss_residual, estimates.s2, np.nan, np.nan))
    labels = [source.name for source in sources] + ["Residual"]
    if sum_type in (None, 1):  # the other types do not add up to SST
        rows.append((estimates.n - estimates.centred, estimates.ss_total, np.nan, np.nan, np.nan))
        labels.append("Total" if estimates.centred else "Total (uncentred)")
    return pd.DataFrame(rows, labels, ["df", "ss", "ms", "f", "p"])


def _compute_sequential_sums(estimates: Estimates) -> list[_Source]:
    """Column j of Q is column j of X orthogonalized against those before: it explains (qj'y)²."""
    design, solution, offset = estimates.design, estimates.solution, 0
    if estimates.centred and estimates.constant_column != 0:  # the mean must be removed first
        X, offset = np.column_stack([np.ones(estimates.n), design.X]), 1
        solution = solve_least_squares(X, design.y, root_weights=solution.root_weights)
    blocks, y = get_row_blocks(design.X), estimates.y_deviations
    effects = np.sum([y[block] @ solution.compute_q(block) for block in blocks], axis=0)
    explained = dict(zip(solution.independent_columns, effects**2, strict=True))
    sources = []
    for name, columns in _get_slope_terms(estimates).items():
        squares = [explained[j + offset] for j in columns if j + offset in explained]
        sources.append(_Source(name, len(squares), float(sum(squares))))
    return sources


def _compute_type_2_sums(estimates: Estimates) -> list[_Source]:
    """What each term adds to all the terms that do not contain it, as a:b contains a."""
    terms, encoder = _get_slope_terms(estimates), estimates.design.encoder
    factors = encoder.get_term_factors() if isinstance(encoder, FormulaEncoder) else {}
    sources = []
    for name, columns in terms.items():
        containing = [other for other in factors if factors[other] > factors[name]]
        excluded = [j for other in containing for j in terms[other]]
        sources.append(_Source(name, *_compute_extra_sum(estimates, columns, excluded)))
    return sources


def _compute_type_3_sums(estimates: Estimates) -> list[_Source]:
    """What each term adds to all the others, when every factor's effects sum to 0."""
    design = estimates.design
    encoder = design.encoder if isinstance(design.encoder, FormulaEncoder) else None
    if estimates.aliased:
        cause = encoder.describe_empty_cell() if encoder else None
        raise ValueError(
            "anova(type=3) requires every coefficient to be estimable, but "
            f"{cause or f'{format_list(estimates.aliased)} is aliased'}. Use type=2, or drop the "
            "term."
        )
    if encoder and (recoded := encoder.build_sum_coded_design(design)):
        solution = solve_least_squares(recoded.X, design.y, None, estimates.solution.root_weights)
        estimates = Estimates(recoded, solution, estimates.weights)
    terms = _get_slope_terms(estimates)
    return [_Source(name, *_compute_extra_sum(estimates, terms[name], [])) for name in terms]


def _get_slope_terms(estimates: Estimates) -> dict[str, list[int]]:
    terms = estimates.design.terms.items()
    return {name: columns for name, columns in terms if columns != [estimates.constant_column]}


def _compute_extra_sum(
    estimates: Estimates, columns: list[int], excluded: list[int]
) -> tuple[int, float]:
    """The df and sum of squares that `columns` add to the others, apart from the `excluded`."""
    solution = estimates.solution
    has_implicit_intercept = estimates.centred and estimates.constant_column is None
    included = [j for j in range(len(estimates.design.names)) if j not in excluded]

    def refit(subset: list[int]) -> Solution:
        X = solution.X[:, subset]
        if has_implicit_intercept:
            X = DoubleDoubleMatrix(np.column_stack([np.ones(estimates.n), X.high]))
        return solve_least_squares(X.high, estimates.design.y, lambda: X.low, solution.root_weights)

    if not columns:
        return 0, 0.0
    big = refit(included) if excluded else solution
    if not (big.dependences or has_implicit_intercept):  # the Wald form needs no second fit
        indices = [included.index(j) for j in columns]
        return len(columns), inference.compute_quadratic_form(
            big.coef[indices], big.basis.W[indices]
        )
    others = [j for j in included if j not in columns]
    if has_implicit_intercept or solution.X.high[:, others].any():
        small = refit(others)
        rank, residuals = len(small.independent_columns), small.residuals
    else:
        rank, residuals = 0, estimates.apply_weights(estimates.design.y)
    df = len(big.independent_columns) - rank
    return df, float(sum_squares(residuals - big.residuals)) if df else 0.0
