"""Rank detection: which columns of X are linear combinations of earlier columns."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.linalg.basis import ExtendedPrecisionBasis
from hatmatrix.regression.linalg.extended_precision import DoubleDoubleMatrix

# Both are thresholds on `ExtendedPrecisionBasis.separation`.
_ALIASING_THRESHOLD = 1e-14  # rounding of the data explains a smaller separation
# QR's own rounding error, up to 1e-14, could hide aliasing, so smaller ones are recomputed.
_SCREENING_THRESHOLD = 1e-12


@dataclass(frozen=True)
class Dependence:
    """X[:, column] = X[:, independent_columns] @ coef, with an error of norm under `tolerance`."""

    column: int
    coef: Array
    tolerance: float
    exact: bool


def find_independent_columns(
    X: DoubleDoubleMatrix, scale: Array, T: Array
) -> tuple[list[int], ExtendedPrecisionBasis, list[Dependence], Array]:
    """The independent columns, their basis, the other columns' dependences, and an approximate Q'Y.

    T is the triangular factor of [X·scale, Y] = QT, where Y may have no columns. T screens the
    columns, and extended-precision products decide.
    """
    overrides: dict[int, bool] = {}
    while True:
        columns, candidates, preconditioner, effects = _screen_columns(T, len(scale), overrides)
        X_independent = X[:, columns] if candidates else X
        basis = ExtendedPrecisionBasis.from_preconditioner(
            X_independent, scale[columns], preconditioner
        )
        if basis.min_separation < _ALIASING_THRESHOLD:
            undetected = [
                j
                for j, separation in zip(columns, basis.separation, strict=True)
                if separation < _ALIASING_THRESHOLD and j not in overrides
            ]
            if undetected:
                overrides[undetected[0]] = False
                continue
        if not candidates:
            return columns, basis, [], effects

        # Regress each candidate on the columns before it.
        targets, is_earlier = X[:, candidates], np.less.outer(columns, candidates)
        initial = preconditioner.dot(effects[:, : len(candidates)] / scale[candidates] * is_earlier)
        coef, _, residuals = basis.refine_solution(
            X_independent, targets, initial, None, is_earlier
        )
        norm = np.sqrt(sum_squares(targets.high.T) + sum_squares(coef.T / basis.scale))
        distance, tolerance = np.sqrt(sum_squares(residuals.T)), _ALIASING_THRESHOLD * norm
        is_independent = distance > tolerance
        if not is_independent.any():
            is_exact = distance <= _ALIASING_THRESHOLD**1.5 * norm
            dependences = map(Dependence, candidates, coef.T, tolerance, is_exact, strict=True)
            return columns, basis, list(dependences), effects[:, len(candidates) :]
        overrides[candidates[is_independent.argmax()]] = True


def _screen_columns(
    T: Array, k: int, overrides: dict[int, bool]
) -> tuple[list[int], list[int], Array, Array]:
    """Find candidates for aliasing among the k columns of X, given T of [X Y] = QT.

    Returns the other columns, the candidates, an approximate W for the other columns, and the
    coordinates of the candidates and of Y in that basis. `overrides` maps a column to whether it
    is known to be independent.

    >>> T = np.array([[1.0, 2, 1, 5], [0, 0, 1, 5], [0, 0, 1, 5], [0, 0, 0, 1]])
    >>> _screen_columns(T, 3, {})[:2]
    ([0, 2], [1])
    """
    W, is_singular = lapack.dtrtri(T[:k, :k])
    if not (is_singular or overrides) and sum_squares(W.T).max() < _SCREENING_THRESHOLD**-2:
        return list(range(k)), [], W, T[:k, k:]

    # Gram-Schmidt, which can skip a column without affecting the others.
    Q, W = np.zeros((len(T), len(T))), np.zeros((len(T), len(T)))
    columns: list[int] = []
    candidates: list[int] = []
    for j, column in enumerate(T.T[:k]):
        rank = len(columns)
        projection = Q[:rank] @ column
        residual = column - projection @ Q[:rank]
        residual -= (Q[:rank] @ residual) @ Q[:rank]
        combination = np.append(-W[:rank, :rank] @ projection, 1.0)
        distance = max(float(np.sqrt(residual @ residual)), 1e-16)
        if overrides.get(j, distance > _SCREENING_THRESHOLD * np.sqrt(combination @ combination)):
            Q[rank], W[: rank + 1, rank] = residual / distance, combination / distance
            columns.append(j)
        else:
            candidates.append(j)
    rank = len(columns)
    return columns, candidates, W[:rank, :rank], Q[:rank] @ T[:, [*candidates, *range(k, len(T))]]
