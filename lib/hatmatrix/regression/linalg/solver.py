"""The least-squares solver: the rank of X, an orthonormal basis, b and the residuals.

With weights w, the basis and the residuals are those of the regression of √w·y on √w·X.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from hatmatrix.regression.linalg.arrays import (
    Array,
    compute_qr_r_factor,
    compute_upper_gram,
    get_row_blocks,
    is_filled_with,
    scale_rows,
    stack_columns,
    subtract_mean,
    sum_squares,
)
from hatmatrix.regression.linalg.basis import Basis, ExtendedPrecisionBasis, invert_cholesky_factor
from hatmatrix.regression.linalg.extended_precision import (
    DoubleDoubleMatrix,
    TriangularMultiplier,
    add_exactly,
    add_product,
)
from hatmatrix.regression.linalg.rank import Dependence, find_independent_columns

# The normal equations are used while they amplify rounding error (1e-16) by less than this.
_MAX_AMPLIFICATION = 300
_MAX_STEP_AMPLIFICATION = 3000  # of a correction's rounding error, in Xb
_ILL_CONDITIONING_THRESHOLD = 1e-12

LowParts = Callable[[], Array | None]


@dataclass
class Factorization:
    """The linearly independent columns of X, and an orthonormal basis Q of their span."""

    X: DoubleDoubleMatrix  # all columns, unweighted
    root_weights: Array | None
    independent_columns: list[int]
    basis: Basis
    dependences: list[Dependence]
    ill_conditioned_columns: list[int]  # rounding of the data may determine their estimates

    def compute_coordinates(self, rows: Array | DoubleDoubleMatrix) -> Array:
        """For each row x', the row a' = x'W, so that x'Cx = a'a."""
        return self.basis.compute_coordinates(self._select_independent(rows))

    def compute_q(self, block: slice | Array = slice(None)) -> Array:
        """A block of rows of Q, where H = QQ'."""
        Q = self.compute_coordinates(self.X[block])
        if self.root_weights is not None:
            Q *= self.root_weights[block, None]
        return Q

    def find_violated_dependence(self, rows: Array) -> tuple[Array, Dependence] | None:
        """A mask of the rows x' that violate a dependence, so that x'β is not estimable, and it."""
        if not self.dependences:
            return None
        independent = rows[:, self.independent_columns]
        sensitivity = np.sqrt(sum_squares(self.compute_coordinates(rows)))
        for dependence in self.dependences:
            discrepancy = np.abs(rows[:, dependence.column] - independent @ dependence.coef)
            rounding_error = 1e-14 * (np.abs(independent) @ np.abs(dependence.coef))
            violates = discrepancy > sensitivity * dependence.tolerance + rounding_error
            if violates.any():
                return violates, dependence
        return None

    def _select_independent(self, rows: Array | DoubleDoubleMatrix) -> DoubleDoubleMatrix:
        rows = rows if isinstance(rows, DoubleDoubleMatrix) else DoubleDoubleMatrix(rows)
        return rows[:, self.independent_columns] if self.dependences else rows


@dataclass
class Solution(Factorization):
    """A least-squares solution. `coef` has an entry for each of the `independent_columns`."""

    coef: Array
    coef_low: Array
    residuals: Array  # times `root_weights`, if there are any

    def apply_coefficients(self, rows: Array | DoubleDoubleMatrix) -> Array:
        """x'b for each row x'."""
        independent = self._select_independent(rows)
        return self.basis.apply_coefficients(independent, self.coef, self.coef_low)


def factorize_design(X: Array) -> Factorization:
    """Find the rank of X and an orthonormal basis of its column space, with no response.

    >>> factorize_design(np.array([[1.0, 2, 0], [1, 2, 1], [1, 2, 2]])).independent_columns
    [0, 2]
    """
    matrix, (shift, _) = DoubleDoubleMatrix(X), _choose_shift(X)
    gram: Any = sum(Z.T.dot(Z) for _, Z in _iterate_shifted_blocks(X, shift, None))
    W = _factorize_gram(gram, shift)
    if W is not None:
        W[0] -= shift.dot(W)
        return Factorization(matrix, None, list(range(len(W))), Basis(W), [], [])
    scale, T = _factorize_by_qr(X, np.empty((len(X), 0)))
    columns, basis, dependences, _ = find_independent_columns(matrix, scale, T)
    ill_conditioned = _find_ill_conditioned_columns(X, None, T, columns, basis, dependences)
    return Factorization(matrix, None, columns, basis, dependences, ill_conditioned)


def solve_least_squares(
    X: Array, y: Array, low_parts: LowParts | None = None, root_weights: Array | None = None
) -> Solution:
    """Minimise ‖√w(y − Xb)‖, by the normal equations if they are accurate and otherwise by QR.

    `low_parts` returns the rounding errors of the entries of X. Only the QR solver calls it.

    >>> solve_least_squares(np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([1.0, 2, 6])).coef
    array([0.5, 2.5])
    """
    if solution := _solve_normal_equations(X, y, root_weights):
        return solution
    return _solve_by_qr(DoubleDoubleMatrix(X, low_parts() if low_parts else None), y, root_weights)


def _solve_normal_equations(
    X: Array, y: Array, root_weights: Array | None = None
) -> Solution | None:
    """Solve Z'Zb = Z'y for the nearly centred Z = X − shift. Return None if digits are lost."""
    n, k = X.shape
    if n <= k:
        return None
    shift, starts_with_ones = _choose_shift(X)
    y_shift = np.add.reduce(y) / n if starts_with_ones else 0.0
    e = scale_rows(y - y_shift, root_weights)

    gram: Any = None
    moments: Any = None
    for block, Z in _iterate_shifted_blocks(X, shift, root_weights):
        gram, moments = _accumulate(gram, Z.T.dot(Z)), _accumulate(moments, e[block].dot(Z))
    if (W := _factorize_gram(gram, shift)) is None:
        return None

    b = W.dot(moments.dot(W))
    gradient: Any = None
    blocks = [(block, Z)] if len(Z) == n else _iterate_shifted_blocks(X, shift, root_weights)
    for block, Z in blocks:
        residuals = e[block]
        residuals -= Z.dot(b)
        gradient = _accumulate(gradient, residuals.dot(Z))
    # Residuals are differences of the terms bj·zj, and lose digits if they are far smaller.
    ss_residual = e.dot(e)
    if (b * gram.diagonal()).dot(b) >= _MAX_AMPLIFICATION**2 * ss_residual:
        return None
    step = gradient.dot(W)
    update = W.dot(step)
    b += update
    if step.dot(step) > 1e-28 * ss_residual:  # the refinement changes the residuals too
        e -= scale_rows(X.dot(update) - shift.dot(update), root_weights)

    b[0] += y_shift - shift.dot(b)
    W[0] -= shift.dot(W)
    matrix = DoubleDoubleMatrix(X)
    return Solution(matrix, root_weights, list(range(k)), Basis(W), [], [], b, np.zeros(k), e)


def _accumulate(total: Array | None, term: Array) -> Array:
    """Add `term` in place. Starting from None, and not 0, saves a one-block fit an operation."""
    return term if total is None else np.add(total, term, total)


def _choose_shift(X: Array) -> tuple[Array, bool]:
    """Approximate column means and True if X starts with a column of ones, else zeros and False."""
    if not is_filled_with(X[:, 0], 1.0):
        return np.zeros(X.shape[1]), False
    sample = X[:: len(X) // 64 + 1]
    shift = np.add.reduce(sample) / len(sample)
    shift[0] = 0
    return shift, True


def _iterate_shifted_blocks(
    X: Array, shift: Array, root_weights: Array | None
) -> Iterator[tuple[slice, Array]]:
    # NumPy copies columns of under about 2,700 rows to a buffer, which doubles the time.
    for block in get_row_blocks(X, max_width=11):
        Z = X[block] - shift
        if root_weights is not None:
            Z *= root_weights[block, None]
        yield block, Z


def _factorize_gram(gram: Array, shift: Array) -> Array | None:
    """W with WW' = gram⁻¹, or None if collinearity or an offset would cost too many digits."""
    if (W := invert_cholesky_factor(gram)) is None:
        return None
    c_diagonal = sum_squares(W)
    if max((gram.diagonal() * c_diagonal).tolist()) > _MAX_AMPLIFICATION:  # variance inflation
        return None
    if gram[0, 0] * (shift * shift).dot(c_diagonal) > 100 * _MAX_AMPLIFICATION**2:  # offset
        return None
    return W


def _solve_by_qr(X: DoubleDoubleMatrix, y: Array, root_weights: Array | None = None) -> Solution:
    """Solve approximately by QR, and correct the solution in extended precision."""
    weighted_X = X.scale_rows(root_weights)
    weighted_y = DoubleDoubleMatrix(y[:, None]).scale_rows(root_weights)
    scales, T = _factorize_by_qr(weighted_X.high, weighted_y.high)
    scale = scales[:-1]
    dependences: list[Dependence]
    if result := _solve_full_rank(weighted_X, weighted_y, scales, T):
        (basis, coef, coef_low, e), columns, dependences = result, list(range(len(scale))), []
    else:
        columns, basis, dependences, effects = find_independent_columns(weighted_X, scale, T)
        X_independent = weighted_X[:, columns] if dependences else weighted_X
        coef, coef_low, e = basis.refine_solution(
            X_independent, weighted_y, basis.preconditioner.dot(effects / scales[-1])
        )
    ill_conditioned = _find_ill_conditioned_columns(
        X.high, root_weights, T, columns, basis, dependences
    )
    factorization = X, root_weights, columns, basis, dependences, ill_conditioned
    return Solution(*factorization, coef.ravel(), coef_low.ravel(), e.ravel())


def _factorize_by_qr(X: Array, Y: Array) -> tuple[Array, Array]:
    """Powers of two that scale the columns of [X Y] to about unit norm, and its T after that."""
    T = compute_qr_r_factor(stack_columns(X[rows], Y[rows]) for rows in get_row_blocks(X))
    scales = np.ldexp(1.0, -np.frexp(np.sqrt(sum_squares(T.T)))[1])
    T *= scales
    return scales, T


def _solve_full_rank(
    X: DoubleDoubleMatrix, y: DoubleDoubleMatrix, scales: Array, T: Array
) -> tuple[ExtendedPrecisionBasis, Array, Array, Array] | None:
    """The basis, b, its low part and e, or None unless [X y] clearly has full rank.

    One extended-precision product [X y]T⁻¹ gives a nearly orthonormal Z, and the residuals of QR's
    solution. Regressing those on Z is well conditioned, and seldom leaves anything to refine.
    """
    n, k = X.high.shape
    scale, T = scales[:k], T.copy("F")
    # As a power of two, the last pivot scales the residuals without rounding them.
    is_exact = not T.item(k, k)
    T[k, k] = pivot = math.ldexp(1.0, math.frexp(T.item(k, k))[1])
    inverse, is_singular = lapack.dtrtri(T)
    max_norm = math.sqrt(max(sum_squares(inverse.T).tolist()))
    if is_singular or is_exact or n <= k or not max_norm < 0.1 / _ILL_CONDITIONING_THRESHOLD:
        return None

    multiplier, e = TriangularMultiplier(inverse, max_norm), np.empty(n)
    inverse = multiplier.matrix
    gram: Any = None
    for block in get_row_blocks(X.high):
        A, low = stack_columns(X.high[block], y.high[block]), None
        A *= scales
        if X.low is not None:
            y_low = np.zeros((len(A), 1)) if y.low is None else y.low[block]
            low = stack_columns(X.low[block], y_low) * scales
        Z = multiplier.multiply(A, low)
        gram = _accumulate(gram, compute_upper_gram(Z))
        e[block] = Z[:, k]
    basis = ExtendedPrecisionBasis.from_gram(gram[:k, :k], scale, inverse[:k, :k])
    step = basis.correction.dot(gram[:k, k].dot(basis.correction))
    step_norm, update = math.sqrt(step.dot(step)), basis.preconditioner.dot(step)
    is_small_step = step_norm * max_norm < _MAX_STEP_AMPLIFICATION
    if is_small_step:
        coef, coef_low = add_exactly(-inverse[:k, k], update)
    else:
        coef, coef_low = add_product(-inverse[:k, k], basis.preconditioner, step)
    # Rounding Z changes each bj by about 1e-16·se(bj). Here ‖e‖ is about 1.
    ratios = np.abs(coef) / np.sqrt(sum_squares(basis.preconditioner))
    is_accurate = _MAX_AMPLIFICATION * min(ratios.tolist()) >= n**-0.5 + step_norm
    unit = pivot / scales.item(k)
    if is_accurate and len(Z) == n and step_norm < 1e-4:
        e -= Z[:, :k].dot(step)
    elif is_accurate and is_small_step:
        e -= X.high.dot(update * scale)
    else:
        return basis, *basis.refine_solution(X, y, unit * coef[:, None], unit * coef_low[:, None])
    units = scale * unit
    return basis, coef * units, coef_low * units, e * unit


def _find_ill_conditioned_columns(
    X: Array,
    root_weights: Array | None,
    T: Array,
    columns: list[int],
    basis: ExtendedPrecisionBasis,
    dependences: list[Dependence],
) -> list[int]:
    threshold = _ILL_CONDITIONING_THRESHOLD
    if basis.min_separation >= threshold**0.5:
        return []
    # Data that were once single precision, or had an offset removed, have larger rounding errors.
    if is_filled_with(X[:, 0], 1.0):  # the first row of T holds the means
        ss_centred, pivots = sum_squares(T[1:].T), basis.W.diagonal() / basis.scale
    else:
        weights = None if root_weights is None else root_weights**2
        ss_centred = sum_squares(scale_rows(subtract_mean(X, weights), root_weights).T)
        pivots = basis.W.diagonal()
    flagged = [
        j
        for j, separation, pivot in zip(
            columns, basis.separation.tolist(), pivots.tolist(), strict=True
        )
        if separation < threshold or ss_centred.item(j) * pivot * pivot > 1 / threshold
    ]
    # At so small a separation, an independent higher power would be classified as dependent.
    inexact = [dependence.column for dependence in dependences if not dependence.exact]
    return sorted([*flagged, *inexact])
