"""Least squares subject to Rβ = r."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_number
from hatmatrix.regression import inference
from hatmatrix.regression.estimates import Estimates, Matrix, ResidualVariance, Vector
from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.restrictions import Restrictions


@dataclass(frozen=True, eq=False, repr=False)
class RestrictedFit(ResidualVariance):
    """The least-squares fit that satisfies `hypothesis`. Attributes are as on a `Fit`.

    `k` counts the free coefficients, and the standard errors are valid if the hypothesis holds.
    """

    hypothesis: str
    unrestricted: Estimates
    _coef: Array
    _residuals: Array  # times √w
    _factor: Array  # V(b_r) = σ² factor factor'

    @property
    def n(self) -> int:
        return self.unrestricted.n

    @property
    def k(self) -> int:
        return self._factor.shape[1]

    @property
    def df_residual(self) -> int:
        return self.n - self.k

    @property
    def coef(self) -> Vector:
        return self.unrestricted.label_coefficients(self._coef, "coef")

    @property
    def se(self) -> Vector:
        se = inference.compute_standard_error(self.s2, sum_squares(self._factor))
        return self.unrestricted.label_coefficients(se, "se")

    @property
    def cov(self) -> Matrix:
        return self.unrestricted.label_covariance(self.s * self._factor)

    @property
    def fitted(self) -> Vector:
        e = self.unrestricted.remove_weights(self._residuals)
        return self.unrestricted.label_rows(self.unrestricted.design.y - e, "fitted")

    @property
    def residuals(self) -> Vector:
        e = self.unrestricted.remove_weights(self._residuals)
        return self.unrestricted.label_rows(e, "residuals")

    @property
    def ss_residual(self) -> float:
        return float(self._residuals @ self._residuals)

    def __repr__(self) -> str:
        names = self.unrestricted.design.names
        table = pd.DataFrame({"estimate": self.coef, "std. error": self.se}, names)
        return (
            f"Least squares subject to {self.hypothesis}\n{table.map(format_number)}\n"
            f"SSE = {format_number(self.ss_residual)} on {self.df_residual} degrees of freedom"
        )


def fit_restricted(estimates: Estimates, restrictions: Restrictions) -> RestrictedFit:
    """b_r = b − CR'(RCR')⁻¹(Rb − r)."""
    R, r, solution = restrictions.R, restrictions.r, estimates.solution
    J, W = len(R), solution.basis.W
    # In orthonormal coordinates, b_r is the nearest point that satisfies the restrictions.
    directions, T = np.linalg.qr(solution.compute_coordinates(R).T, mode="complete")
    step = directions[:, :J] @ np.linalg.solve(T[:J].T, solution.apply_coefficients(R) - r)
    coef, factor = solution.coef - W @ step, W @ directions[:, J:]
    # Remove rounding error from variances and coefficients that the hypothesis sets to 0.
    factor[sum_squares(factor) < 1e-26 * estimates.c_diagonal] = 0.0
    coef[np.abs(coef) < 1e-14 * (np.abs(W) @ np.abs(step))] = 0.0
    residuals = solution.residuals + solution.compute_q() @ step
    return RestrictedFit(restrictions.format_equations(), estimates, coef, residuals, factor)
