"""`Estimates`: the numbers of one least-squares fit, which the analysis modules take as input."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hatmatrix.regression import inference
from hatmatrix.regression.covariance import SINGULARITY_THRESHOLD, Sandwich
from hatmatrix.regression.design.matrices import Design, find_constant_column
from hatmatrix.regression.inference import Numbers
from hatmatrix.regression.linalg.arrays import (
    Array,
    get_row_blocks,
    scale_rows,
    subtract_mean,
    sum_squares,
)
from hatmatrix.regression.linalg.solver import Factorization, Solution

# A formula fit labels its results, and an array fit does not.
type Vector = pd.Series | Array
type Matrix = pd.DataFrame | Array

_EPSILON = 2.0**-52


@dataclass(eq=False, repr=False)
class FactorizedDesign:
    """What depends on X and not on y. All replications of a simulation share one."""

    design: Design
    factorization: Factorization
    sandwich: Sandwich | None = field(default=None, kw_only=True)  # None for the classical s²C

    @property
    def n(self) -> int:
        return len(self.design.y)

    @property
    def k(self) -> int:
        return len(self.factorization.independent_columns)

    @property
    def df_residual(self) -> int:
        return self.n - self.k

    @property
    def aliased(self) -> dict[str, list[str]]:
        """The name of each dependent column, with the names of those that it depends on."""
        names, columns = self.design.names, np.array(self.factorization.independent_columns)
        aliased = {}
        for dependence in self.factorization.dependences:
            involved = np.abs(dependence.coef) > dependence.tolerance * np.sqrt(self.c_diagonal)
            if not involved.any():
                involved = dependence.coef != 0
            aliased[names[dependence.column]] = [names[j] for j in columns[involved]]
        return aliased

    @cached_property
    def constant_column(self) -> int | None:
        return find_constant_column(self.design.X)

    @cached_property
    def centred(self) -> bool:
        """Whether ι is in the column space."""
        if self.constant_column is not None:
            return True
        Q, iota = self.factorization.compute_q(), self.apply_weights(np.ones(self.n))
        residuals = iota - Q @ (iota @ Q)
        residuals -= Q @ (residuals @ Q)
        return bool(residuals @ residuals < 1e-26 * (iota @ iota))

    @cached_property
    def c_diagonal(self) -> Array:
        return sum_squares(self.factorization.basis.W)

    def apply_weights(self, values: Array) -> Array:
        """Multiply row i by √wi. Without weights, return `values` itself."""
        return scale_rows(values, self.factorization.root_weights)

    def compute_t_df(self, coordinates: Array) -> Numbers:
        """The df of the t statistics of linear combinations x'b, given as the rows x'W."""
        return self.sandwich.compute_t_df(coordinates) if self.sandwich else self.df_residual

    def compute_f_approximation(self, coordinates: Array) -> tuple[float, float]:
        """c and df such that c times the F statistic of those J combinations is F(J, df)."""
        if self.sandwich is None:
            return 1.0, self.df_residual
        return self.sandwich.compute_f_approximation(coordinates)

    @cached_property
    def t_df(self) -> Numbers:
        """The df of the coefficients' t statistics: one number, or under CR2 one for each."""
        return self.compute_t_df(self.factorization.basis.W)

    def require_classical_covariance(self, operation: str) -> None:
        self.require_covariance(operation, "independent errors of equal variance")

    def require_covariance(self, operation: str, assumption: str, allow: str = "") -> None:
        """Raise if the covariance is robust, unless its kind starts with `allow`."""
        if self.sandwich and not (allow and self.sandwich.kind.startswith(allow)):
            raise ValueError(
                f"{operation} requires {assumption}, which a robust ({self.sandwich.kind}) fit "
                "does not assume. Use the ordinary fit, or this fit's test() for a robust test."
            )


class ResidualVariance(ABC):
    """s² and s, for a fit with or without restrictions."""

    @property
    @abstractmethod
    def ss_residual(self) -> float: ...

    @property
    @abstractmethod
    def df_residual(self) -> int: ...

    @cached_property
    def s2(self) -> float:
        return float(inference.compute_mean_square(self.ss_residual, self.df_residual))

    @property
    def s(self) -> float:
        return self.s2**0.5


@dataclass(eq=False, repr=False)
class Estimates(FactorizedDesign, ResidualVariance):
    """A design, its least-squares solution and what follows directly, as unlabelled arrays.

    Vectors over coefficients omit the aliased columns. With weights, the sums of squares, the
    leverage and `solution.residuals` are those of the regression of √w·y on √w·X.
    """

    factorization: Solution
    weights: Array | None = None
    weights_column: str | None = None  # its name, if the weights were a column of the data
    robust_factor: Array | None = None  # with a sandwich, L such that LL' estimates V(Q'y)

    @property
    def solution(self) -> Solution:
        return self.factorization

    def with_sandwich(self, sandwich: Sandwich, factor: Array) -> Estimates:
        """The same estimates, with a robust covariance."""
        weights = self.weights, self.weights_column
        return Estimates(self.design, self.solution, *weights, factor, sandwich=sandwich)

    # Rows

    def remove_weights(self, values: Array) -> Array:
        """Divide entry i by √wi. Without weights, return `values` itself."""
        root_weights = self.solution.root_weights
        return values if root_weights is None else values / root_weights

    def compute_deviations(self, values: Array) -> Array:
        """√w(values − mean), where the mean is subtracted only if the fit is `centred`."""
        return self.apply_weights(subtract_mean(values, self.weights) if self.centred else values)

    @cached_property
    def leverage(self) -> Array:
        blocks = get_row_blocks(self.design.X)
        h = np.concatenate([sum_squares(self.solution.compute_q(block)) for block in blocks])
        return np.minimum(h, 1.0)

    @property
    def has_unit_leverage(self) -> Array:
        """A mask of the rows with hi = 1, whose residuals are 0 for any y."""
        return self.leverage > inference.UNIT_LEVERAGE_THRESHOLD

    # Sums of squares

    @cached_property
    def y_deviations(self) -> Array:
        return self.compute_deviations(self.design.y)

    @cached_property
    def ss_total(self) -> float:
        return float(self.y_deviations.dot(self.y_deviations))

    @cached_property
    def ss_regression(self) -> float:
        explained = self.y_deviations - self.solution.residuals
        return float(explained.dot(explained)) if self.k > self.centred else 0.0

    @cached_property
    def ss_residual(self) -> float:
        return float(self.solution.residuals.dot(self.solution.residuals))

    @property
    def r_squared(self) -> float:
        if self.has_constant_response:
            return np.nan
        return float(inference.compute_r_squared(self.ss_regression, self.ss_residual))

    @property
    def adj_r_squared(self) -> float:
        if self.has_constant_response:
            return np.nan
        df_total = self.n - self.centred
        return float(inference.compute_adjusted_r_squared(self.s2, self.ss_total, df_total))

    @property
    def log_likelihood(self) -> float:
        if self.exact:
            return np.nan
        log_jacobian = 0.0 if self.weights is None else np.log(self.weights).sum() / 2
        return float(inference.compute_log_likelihood(self.ss_residual, self.n) + log_jacobian)

    @cached_property
    def has_constant_response(self) -> bool:
        y = self.apply_weights(self.design.y)
        return bool(self.ss_total <= _EPSILON**2 * y.dot(y))

    @cached_property
    def term_norms(self) -> Array:
        """‖bj·xj‖ for each column, which sets the scale of the rounding error in Xb."""
        X, norms = self.design.X, self.design.column_norms
        if self.weights is not None:
            norms = np.sqrt(np.einsum("i,ij,ij->j", self.weights, X, X))
        if self.solution.dependences:
            norms = norms[self.solution.independent_columns]
        return np.abs(self.solution.coef) * norms

    @cached_property
    def exact(self) -> bool:
        """Whether the residuals are only rounding error."""
        y, residual_norm = self.design.y, self.ss_residual**0.5
        if self.weights is not None and not self.solution.dependences:
            # A bound on the next test's sum, which needs no pass over X.
            bound = np.abs(self.solution.coef).dot(self.design.column_norms)
            if residual_norm > 1e-14 * bound * self.weights[self.weights.argmax()] ** 0.5:
                return False
        if residual_norm > 1e-14 * sum(self.term_norms.tolist()):
            return False
        # Terms that cancel can be huge relative to y, so compare with y and its deviations too.
        deviations = self.apply_weights(subtract_mean(y, self.weights))
        return bool(
            not self.df_residual
            or residual_norm <= _EPSILON * np.linalg.norm(self.apply_weights(y))
            or residual_norm <= 1e-8 * np.linalg.norm(deviations)
        )

    # Covariances. The `coordinates` of a linear combination x'b are the row x'W, where C = WW'.

    @cached_property
    def se(self) -> Array:
        return self.compute_standard_errors(self.solution.basis.W)

    @cached_property
    def t(self) -> Array:
        return self.compute_t_statistics(self.solution.coef, self.se, self.solution.basis.W)

    @property
    def p(self) -> Array:
        return inference.compute_t_pvalue(self.t, self.t_df)

    @cached_property
    def has_singular_covariance(self) -> bool:
        """Whether a robust covariance is singular, as it is with a dummy for each cluster."""
        if self.robust_factor is None or self.exact:
            return False
        return bool(np.linalg.svdvals(self.robust_factor)[-1] < SINGULARITY_THRESHOLD * self.s)

    def compute_covariance_factor(self, coordinates: Array) -> Array:
        """L such that LL' estimates the covariance matrix of the linear combinations."""
        return (
            coordinates * self.s if self.robust_factor is None else coordinates @ self.robust_factor
        )

    def compute_standard_errors(self, coordinates: Array) -> Array:
        if self.robust_factor is None:
            return inference.compute_standard_error(self.s2, sum_squares(coordinates))
        # Factoring out s keeps the squares from overflowing.
        s = self.s
        return s * np.sqrt(sum_squares(coordinates.dot(self.robust_factor / (s or 1))))

    def compute_t_statistics(self, estimate: Array, se: Array, coordinates: Array) -> Array:
        """estimate/se, or NaN where the standard error is only rounding error."""
        if self.exact:
            return np.full(len(estimate), np.nan)
        if self.robust_factor is None:
            return estimate / se
        # A robust standard error is 0 for a group whose residuals are all 0.
        is_zero = se <= SINGULARITY_THRESHOLD * self.s * np.sqrt(sum_squares(coordinates))
        return estimate / (np.where(is_zero, np.nan, se) if np.count_nonzero(is_zero) else se)

    # Labels. Each method returns a copy.

    def insert_aliased(self, values: Array) -> Array:
        """Expand a vector over the independent columns to all columns, with NaN for the aliased."""
        if not self.solution.dependences:
            return values.copy()
        expanded = np.full(len(self.design.names), np.nan)
        expanded[self.solution.independent_columns] = values
        return expanded

    def label_coefficients(self, values: Array, name: str) -> Vector:
        values = self.insert_aliased(values)
        if self.design.index is None:
            return values
        return pd.Series(values, self.column_index.copy(), name=name, copy=False)

    def label_covariance(self, factor: Array) -> Matrix:
        """The covariance matrix factor factor', with NaN for the aliased columns."""
        names, columns = self.design.names, self.solution.independent_columns
        covariance = np.full((len(names), len(names)), np.nan)
        covariance[np.ix_(columns, columns)] = factor @ factor.T
        return covariance if self.design.index is None else pd.DataFrame(covariance, names, names)

    def label_rows(self, values: Array, name: str) -> Vector:
        if self.design.index is None:
            return values.copy()
        return pd.Series(values, self.design.get_row_labels().copy(), name=name, copy=True)

    @cached_property
    def column_index(self) -> Any:
        return pd.Index(self.design.names)

    # Preconditions. `operation` names the public call, such as "test()".

    def require_residual_df(self, operation: str) -> None:
        if not self.df_residual:
            raise ValueError(
                f"{operation} requires n > k, but there are no residual degrees of freedom "
                f"(n = k = {self.k}). Add rows or drop terms."
            )

    def require_residual_variance(self, operation: str) -> None:
        self.require_residual_df(operation)
        if self.exact:
            raise ValueError(
                f"{operation} requires a nonzero residual variance, but the fit is exact. Check "
                f"whether {self.design.response!r} is computed from the regressors."
            )
