"""Diagnostics of rows (leverage and influence) and of columns (scale and collinearity)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hatmatrix.regression import inference
from hatmatrix.regression.estimates import Estimates, Vector
from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.linalg.solver import solve_least_squares

_INFLUENCE_COLUMNS = pd.Index(
    ["leverage", "studentized", "cooks_distance", "studentized_internal", "dffits"]
)
_HIGH_LEVERAGE_RATIO = 3  # to the mean leverage k/n


def compute_influence(estimates: Estimates) -> pd.DataFrame:
    """The leverage, studentized residuals, Cook's distance and DFFITS of each row."""
    e, h = estimates.solution.residuals, _mask_undefined_leverage(estimates)
    studentized = _compute_studentized_residuals(estimates, h)
    cooks_distance = inference.compute_cooks_distance(e, h, estimates.s2, estimates.k)
    internal = inference.compute_internally_studentized(e, h, estimates.s2)
    with np.errstate(invalid="ignore"):  # an infinite studentized residual at hi = 0
        dffits = inference.compute_dffits(studentized, h)
    values = np.array([estimates.leverage, studentized, cooks_distance, internal, dffits]).T
    labels = estimates.design.get_row_labels()
    return pd.DataFrame(values, labels, _INFLUENCE_COLUMNS.copy(), copy=False)


def compute_dfbetas(estimates: Estimates) -> pd.DataFrame:
    """(bj − bj(i))/(s(i)√Cjj), where b − b(i) = Cxi·ei/(1 − hi)."""
    solution, h = estimates.solution, _mask_undefined_leverage(estimates)
    sensitivity = solution.compute_q() @ (solution.basis.W.T / np.sqrt(estimates.c_diagonal))
    with np.errstate(invalid="ignore"):
        sensitivity *= (_compute_studentized_residuals(estimates, h) / np.sqrt(1 - h))[:, None]
    names = estimates.design.names
    columns = [names[j] for j in solution.independent_columns]
    table = pd.DataFrame(sensitivity, estimates.design.get_row_labels(), columns, copy=False)
    return table.reindex(columns=names)


def compute_press(estimates: Estimates) -> float:
    """PRESS, or NaN if a row has leverage 1 and so cannot be predicted from the others."""
    h = np.where(estimates.has_unit_leverage, np.nan, estimates.leverage)
    return float(inference.compute_press(estimates.solution.residuals, h))


def _mask_undefined_leverage(estimates: Estimates) -> Array:
    """The leverage, with NaN in the rows whose deletion statistics are undefined."""
    return np.where(estimates.has_unit_leverage | estimates.exact, np.nan, estimates.leverage)


def _compute_studentized_residuals(estimates: Estimates, h: Array) -> Array:
    X, y, e = estimates.design.X, estimates.design.y, estimates.solution.residuals
    ss_without_row = inference.compute_ss_residual_without_row(e, h, estimates.ss_residual)
    if estimates.df_residual > 1:
        # A gross outlier is nearly all of SSE, so the subtraction loses every digit. Refit.
        for i in np.flatnonzero(ss_without_row < 1e-5 * estimates.ss_residual):
            rows, root_weights = np.arange(len(y)) != i, estimates.solution.root_weights
            if root_weights is not None:
                root_weights = root_weights[rows]
            refit = solve_least_squares(X[rows], y[rows], root_weights=root_weights)
            ss = sum_squares(refit.residuals)
            is_exact = ss <= 1e-30 * sum_squares(estimates.apply_weights(y)[rows])
            ss_without_row[i] = 0.0 if is_exact else ss
    with np.errstate(divide="ignore"):  # infinite if the other rows fit exactly
        return inference.compute_studentized(e, h, ss_without_row, max(estimates.df_residual, 1))


def flag_extrapolation(estimates: Estimates, rows: Array, coordinates: Array) -> Array:
    """Whether each new row x0 has x0'Cx0 above the largest xi'Cxi of comparable fitted rows.

    A row with leverage 1, or in a rare level of a factor, has a large xi'Cxi whatever its other
    values. Such rows raise the threshold only for the new rows that resemble them.
    """
    X, h, weights = estimates.design.X, estimates.leverage, estimates.weights
    distances = h if weights is None else h / weights  # xi'Cxi
    is_isolated, thresholds = estimates.has_unit_leverage, np.zeros(len(rows))
    for columns, members in _find_rare_levels(estimates):
        in_level = (rows[:, columns] == X[members[0], columns]).all(axis=1)
        thresholds[in_level] = np.maximum(thresholds[in_level], distances[members].max())
        is_isolated[members] = True
    thresholds = np.maximum(thresholds, distances.max(initial=0, where=~is_isolated))
    if len(unit_rows := np.flatnonzero(estimates.has_unit_leverage)):
        # x0'Cx0 = Σ(x0'Cxi)². The terms of the rows with leverage 1 do not count.
        directions = estimates.solution.compute_q(unit_rows)
        thresholds += sum_squares(coordinates @ directions.T)
    # The tolerance keeps a fitted row from being flagged.
    return sum_squares(coordinates) > np.minimum(thresholds, distances.max()) * (1 + 1e-9)


def _find_rare_levels(estimates: Estimates) -> Iterator[tuple[list[int], Array]]:
    """Yield a factor's columns and a level's rows, for each level whose leverages are all high."""
    X = estimates.design.X
    is_high = estimates.leverage > _HIGH_LEVERAGE_RATIO * estimates.k / estimates.n
    if estimates.leverage.sum(where=is_high) < 1 - 1e-9:  # a level's leverages sum to 1 or more
        return
    for columns in estimates.design.terms.values():
        # Under any coding, p columns that take at most p + 1 distinct rows are a factor.
        if (
            not columns
            or len(set(X[: 4 * len(columns) + 8, columns[0]].tolist())) > len(columns) + 1
        ):
            continue
        keys = np.einsum("ij,j->i", X[:, columns], np.cos(np.arange(len(columns))))
        codes, levels = pd.factorize(keys)
        if len(levels) <= len(columns) + 1:
            ordinary_counts = np.bincount(codes[~is_high], minlength=len(levels))
            for code in np.flatnonzero(ordinary_counts == 0):
                yield columns, np.flatnonzero(codes == code)


def standardize_coefficients(estimates: Estimates) -> Vector:
    """gj = bj√(Sjj/SST)."""
    S = _sum_squared_deviations(estimates, "standardized()")
    if estimates.has_constant_response:
        raise ValueError(
            f"standardized() requires a response that varies, but {estimates.design.response!r} "
            "is constant."
        )
    g = estimates.solution.coef * np.sqrt(S) / np.sqrt(estimates.ss_total)
    return estimates.label_coefficients(g, "standardized")[_get_slope_mask(estimates)].copy()


def compute_vif(estimates: Estimates) -> Vector:
    """SjjCjj, which is infinite for every column of a linear dependence."""
    S = _sum_squared_deviations(estimates, "vif()")
    vif = estimates.label_coefficients(S * estimates.c_diagonal, "vif")
    dependent = [name for column, others in estimates.aliased.items() for name in (column, *others)]
    vif[np.isin(estimates.design.names, dependent)] = np.inf
    return vif[_get_slope_mask(estimates)].copy()


def _sum_squared_deviations(estimates: Estimates, operation: str) -> Array:
    """Sjj = Σ(xij − x̄j)² for each column that is not aliased."""
    columns = estimates.solution.independent_columns
    if estimates.constant_column not in columns:
        raise ValueError(
            f"{operation} uses deviations from the means, so it requires a model with an intercept."
        )
    return sum_squares(estimates.compute_deviations(estimates.design.X).T)[columns]


def _get_slope_mask(estimates: Estimates) -> Array:
    return np.arange(len(estimates.design.names)) != estimates.constant_column
