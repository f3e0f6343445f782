"""An orthonormal basis Q = XW of the column space, and iterative refinement in that basis.

With W upper triangular and Q'Q = I, C = (X'X)⁻¹ is WW' and the hat matrix H is QQ'.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from hatmatrix.regression.linalg.arrays import (
    Array,
    compute_upper_gram,
    get_row_blocks,
    sum_squares,
)
from hatmatrix.regression.linalg.extended_precision import (
    DoubleDoubleMatrix,
    TriangularMultiplier,
    add_exactly,
)

_MAX_REFINEMENTS = 12


@dataclass
class Basis:
    """The basis of a well-conditioned X, for which double-precision products are accurate."""

    W: Array

    def compute_coordinates(self, rows: DoubleDoubleMatrix) -> Array:
        """rows @ W. For a row x', the squared norm of the result is x'Cx."""
        return rows.high @ self.W

    def apply_coefficients(self, rows: DoubleDoubleMatrix, coef: Array, coef_low: Array) -> Array:
        """rows @ (coef + coef_low)."""
        return rows.high @ coef


@dataclass
class ExtendedPrecisionBasis(Basis):
    """The basis of any X, with the factors of W = diag(scale) @ preconditioner @ correction.

    A column's `separation` is its distance from the span of the earlier columns, relative to
    the norm of the terms of its projection on them. It does not depend on units.
    """

    scale: Array
    preconditioner: Array
    correction: Array
    separation: Array

    @property
    def min_separation(self) -> float:
        return min(self.separation.tolist())

    @classmethod
    def from_preconditioner(
        cls, X: DoubleDoubleMatrix, scale: Array, preconditioner: Array
    ) -> ExtendedPrecisionBasis:
        """Z = X @ preconditioner is nearly orthonormal, so Z'Z gives an accurate correction."""
        max_norm = sum_squares(preconditioner.T).max() ** 0.5
        multiplier = TriangularMultiplier(preconditioner, max_norm)
        gram: Any = 0.0
        for block in get_row_blocks(X.high):
            low = None if X.low is None else X.low[block] * scale
            Z = multiplier.multiply(X.high[block] * scale, low)
            gram += compute_upper_gram(Z)
        return cls.from_gram(gram, scale, multiplier.matrix)

    @classmethod
    def from_gram(cls, gram: Any, scale: Array, preconditioner: Array) -> ExtendedPrecisionBasis:
        """The same, given the upper triangle of Z'Z."""
        if (correction := invert_cholesky_factor(gram)) is None:
            raise ValueError(
                "The columns of X are too nearly dependent to fit. Centre them, or drop some."
            )
        W = preconditioner.dot(correction)
        return cls(scale[:, None] * W, scale, preconditioner, correction, sum_squares(W.T) ** -0.5)

    def compute_coordinates(self, rows: DoubleDoubleMatrix) -> Array:
        products = self._multiply_blocks(rows, self.preconditioner)
        return np.vstack([product @ self.correction for product in products])

    def apply_coefficients(self, rows: DoubleDoubleMatrix, coef: Array, coef_low: Array) -> Array:
        products = self._multiply_blocks(rows, (coef / self.scale)[:, None])
        return np.vstack(list(products))[:, 0] + rows.high @ coef_low

    def _multiply_blocks(self, rows: DoubleDoubleMatrix, B: Array) -> Iterator[Array]:
        for block in get_row_blocks(rows.high):
            # Each row is scaled below 1 separately, so that a huge or NaN row affects no other.
            bounds = np.ldexp(1.0, np.frexp(np.abs(rows.high[block]) @ self.scale)[1])[:, None]
            yield rows[block].split(self.scale / bounds).multiply(B) * bounds

    def refine_solution(
        self,
        X: DoubleDoubleMatrix,
        Y: DoubleDoubleMatrix,
        coef: Array,
        coef_low: Array | None = None,
        column_mask: Array | bool = True,
    ) -> tuple[Array, Array, Array]:
        """Least squares for each column of Y: coefficients, their low parts, and residuals.

        `coef` + `coef_low` is an approximate solution for the columns X·scale. Each iteration
        solves for the remaining error, from extended-precision residuals. `column_mask` selects,
        for each column of Y, the leading columns of X to regress it on.
        """
        scale = self.scale[:, None]
        W, previous_norm = self.W / scale, np.full(coef.shape[1], np.inf)
        coef_low = np.zeros(coef.shape) if coef_low is None else coef_low
        sensitivity = np.sqrt(sum_squares(W))
        for _ in range(_MAX_REFINEMENTS):
            residuals, gradient = self._compute_residuals(X, Y, coef, coef_low)
            step = W.T.dot(gradient) * column_mask
            update = W.dot(step)
            coef, coef_low = add_exactly(coef, coef_low + update)
            # A step's own error is about its norm × epsilon/separation. That must be negligible
            # in the residuals and in every coefficient, unless they are 0 to 28 digits.
            step_norm, magnitudes = np.sqrt(sum_squares(step.T)), np.abs(coef.T)
            residual_norm = np.sqrt(sum_squares(residuals.T))
            smallest = np.minimum(residual_norm, (magnitudes / sensitivity).min(1))
            tolerance = (smallest + 1e-13 * magnitudes.max(1)) * (10 * self.min_separation)
            if not np.count_nonzero((step_norm > tolerance) & (step_norm < previous_norm / 2)):
                break
            previous_norm = np.minimum(step_norm, previous_norm)
        residuals -= X.high.dot(update * scale)
        return coef * scale, coef_low * scale, residuals

    def _compute_residuals(
        self, X: DoubleDoubleMatrix, Y: DoubleDoubleMatrix, coef: Array, coef_low: Array
    ) -> tuple[Array, Array]:
        """e = y − Xb and X'e, with the cancellation in each done exactly."""
        residuals, gradient, gradient_low = np.empty(Y.high.shape), np.zeros(coef.shape), 0.0
        for block in get_row_blocks(X.high):
            Z = X[block].split(self.scale)
            large, middle, small = Z.compute_partial_products(coef, coef_low)
            if Y.low is not None:
                small -= Y.low[block]
            e, first_error = add_exactly(Y.high[block], -large)
            e, second_error = add_exactly(e, -middle)
            residuals[block], e_low = add_exactly(e, first_error + second_error - small)
            large, middle, small = Z.T.compute_partial_products(residuals[block], e_low)
            gradient, first_error = add_exactly(gradient, large)
            gradient, second_error = add_exactly(gradient, middle)
            gradient_low += first_error + second_error + small
        return residuals, gradient + gradient_low


def invert_cholesky_factor(gram: Array) -> Array | None:
    """Upper triangular W with WW' = gram⁻¹, or None if `gram` is not positive definite."""
    factor, error_code = lapack.dpotrf(gram)
    return None if error_code else lapack.dtrtri(factor)[0]
