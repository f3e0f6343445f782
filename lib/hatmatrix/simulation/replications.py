"""A stack of least-squares fits, with the attribute names and the formulas of `Fit`."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hatmatrix._validation import align_by_label
from hatmatrix.regression import inference
from hatmatrix.regression.covariance import Sandwich
from hatmatrix.regression.estimates import FactorizedDesign
from hatmatrix.regression.hypotheses import build_null_hypothesis, compute_robust_wald_test
from hatmatrix.regression.inference import Alternative
from hatmatrix.regression.linalg.arrays import Array, sum_squares
from hatmatrix.regression.restrictions import build_combinations
from hatmatrix.simulation.limits import validate_result_size


class Tests(NamedTuple):
    """One test for each replication."""

    statistic: Array
    df: Any
    pvalue: Array
    rejected: Array


class Intervals(NamedTuple):
    """One interval for each replication."""

    lower: Array
    upper: Array

    def covers(self, truth: Any) -> Array:
        """Whether each interval contains `truth`."""
        return (self.lower <= truth) & (truth <= self.upper)


class Predictions(NamedTuple):
    """ŷ0 in each replication, with intervals for the mean response and for a new response."""

    fit: Array
    mean_interval: Intervals
    forecast_interval: Intervals | None  # None with robust errors


class Contrasts(NamedTuple):
    """Linear combinations of the coefficients in each replication."""

    estimate: Array
    se: Array
    t: Array
    p: Array
    interval: Intervals


def make_f_tests(F: Array, J: int, df: float, alpha: float) -> Tests:
    """The tests for statistics that are F(J, df) under the null hypothesis."""
    pvalue = inference.compute_f_pvalue(F, J, df)
    return Tests(F, (J, df), pvalue, pvalue < alpha)


def _sum_squared_products(rows: Array, *factors: Array) -> Array:
    """The squared norm of each row times the `factors`, of which the last may be reps × k × k."""
    # In blocks of k rows, no intermediate array is larger than that factor.
    block_size = rows.shape[1] if factors[-1].ndim == 3 else len(rows)
    blocks = np.split(rows, range(block_size, len(rows), block_size))
    return np.concatenate([sum_squares(reduce(np.matmul, factors, block)) for block in blocks], -1)


@dataclass(frozen=True, eq=False, repr=False)
class Replications:
    """Fits to many samples. Attributes are those of `Fit`, with replications on the first axis."""

    model: FactorizedDesign  # of one X, for its dimensions and column names
    coef: Array
    ss_residual: Array
    ss_regression: Array
    W: Array  # C = WW'; one for each replication if X is redrawn
    robust_factor: Array | None  # for robust errors, L with LL' = V(Q'y)

    @property
    def reps(self) -> int:
        return len(self.coef)

    @property
    def n(self) -> int:
        return self.model.n

    @property
    def k(self) -> int:
        return self.model.k

    @property
    def df_residual(self) -> int:
        return self.model.df_residual

    @property
    def ss_total(self) -> Array:
        return self.ss_regression + self.ss_residual

    @property
    def s2(self) -> Array:
        return inference.compute_mean_square(self.ss_residual, self.df_residual)

    @property
    def s(self) -> Array:
        return np.sqrt(self.s2)

    @property
    def se(self) -> Array:
        return self._compute_standard_errors(np.eye(self.k))

    @property
    def t(self) -> Array:
        return self.coef / self.se

    @property
    def p(self) -> Array:
        return inference.compute_t_pvalue(self.t, self.model.t_df)

    @property
    def cov(self) -> Array:
        validate_result_size("cov", self.reps, 8 * self.k**2, "use se for the variances alone")
        factor = (
            self.W * self.s[:, None, None]
            if self.robust_factor is None
            else self.W @ self.robust_factor
        )
        return factor @ factor.mT

    @property
    def r_squared(self) -> Array:
        return inference.compute_r_squared(self.ss_regression, self.ss_residual)

    @property
    def adj_r_squared(self) -> Array:
        return inference.compute_adjusted_r_squared(
            self.s2, self.ss_total, self.n - self.model.centred
        )

    @property
    def multiple_r(self) -> Array:
        return np.sqrt(self.r_squared)

    @property
    def log_likelihood(self) -> Array:
        return inference.compute_log_likelihood(self.ss_residual, self.n)

    @property
    def aic(self) -> Array:
        return inference.compute_aic(self.log_likelihood, self.k)

    @property
    def bic(self) -> Array:
        return inference.compute_bic(self.log_likelihood, self.k, self.n)

    @property
    def overall_f(self) -> Tests:
        J = self.k - self.model.centred
        if self.robust_factor is not None:
            raise ValueError(
                "overall_f assumes equal variances, but these standard errors are robust. "
                "Use test(...)."
            )
        if not J:
            raise ValueError("overall_f requires a slope, but X is only a constant. Use test(...).")
        F = inference.compute_f_statistic(self.ss_regression, J, self.s2)
        return make_f_tests(F, J, self.df_residual, 0.05)

    def test(
        self,
        hypothesis: str | list[str] | None = None,
        *,
        R: Any = None,
        r: Any = None,
        alternative: Alternative = "two-sided",
        alpha: float = 0.05,
    ) -> Tests:
        """`Fit.test` in every replication. An array's columns are named x1, x2, …"""
        null = build_null_hypothesis(self.model, hypothesis, R, r, alternative, alpha)
        discrepancy, coordinates, J = self.coef @ null.R.T - null.r, null.R @ self.W, len(null.R)
        if alternative != "two-sided":
            t, df = (
                (discrepancy / self._compute_standard_errors(null.R))[:, 0],
                self._compute_t_df(null.R),
            )
            pvalue = inference.compute_t_pvalue(t, df, alternative)
            return Tests(t, np.asarray(df).item(), pvalue, pvalue < alpha)
        if self.model.sandwich and self.robust_factor is not None:
            F, df = compute_robust_wald_test(
                self.model.sandwich, self.robust_factor, self.s, discrepancy, coordinates
            )
            return make_f_tests(F, J, df, alpha)
        q = inference.compute_quadratic_form(discrepancy, coordinates)
        return make_f_tests(
            inference.compute_f_statistic(q, J, self.s2), J, self.df_residual, alpha
        )

    def estimate_contrast(
        self, contrast: str | list[str] | None = None, level: float = 0.95, *, R: Any = None
    ) -> Contrasts:
        """`Fit.estimate_contrast` in every replication, with a column for each combination."""
        combinations = build_combinations(self.model, contrast, R)
        R = combinations.R
        validate_result_size("estimate_contrast()", self.reps, 6 * 8 * len(R), "pass fewer rows")
        estimate = self.coef @ R.T - combinations.r
        se, df = self._compute_standard_errors(R), self._compute_t_df(R)
        interval = Intervals(*inference.compute_interval(estimate, se, df, level))
        t = estimate / se
        return Contrasts(estimate, se, t, inference.compute_t_pvalue(t, df), interval)

    def conf_int(self, level: float = 0.95) -> Intervals:
        """Intervals for the coefficients."""
        validate_result_size("conf_int()", self.reps, 2 * 8 * self.k, "use statistic(function)")
        return Intervals(*inference.compute_interval(self.coef, self.se, self.model.t_df, level))

    def predict(self, x0: Any, level: float = 0.95) -> Predictions:
        """Predictions at one row x0 of a design, or at each of several."""
        rows, shape = self.validate_x0(x0)
        bytes_per_row = 5 * 8  # a fitted value and two intervals
        validate_result_size("predict()", self.reps, bytes_per_row * len(rows), "pass fewer rows")
        estimate, df = (self.coef @ rows.T).reshape(shape), self._compute_t_df(rows)

        def make_intervals(se: Array) -> Intervals:
            return Intervals(*inference.compute_interval(estimate, se.reshape(shape), df, level))

        mean = make_intervals(self._compute_standard_errors(rows))
        if self.robust_factor is not None:
            return Predictions(estimate, mean, None)
        h = _sum_squared_products(rows, self.W)
        forecast = make_intervals(inference.compute_forecast_standard_error(self.s2[:, None], h))
        return Predictions(estimate, mean, forecast)

    def validate_x0(self, x0: Any) -> tuple[Array, tuple[int, ...]]:
        """Return x0 as a matrix, and the shape of a result with a value for each of its rows."""
        # As in Fit.predict, a data frame may have columns that the model does not use.
        array = align_by_label(
            "x0", x0, self.model.design.names, allow_extra=isinstance(x0, pd.DataFrame)
        )
        rows = np.atleast_2d(array)
        if rows.shape[1:] != (self.k,) or not len(rows):
            raise ValueError(
                f"x0 must have a number for each of the {self.k} columns of X, but has shape "
                f"{array.shape}."
            )
        if not np.isfinite(rows).all():
            raise ValueError(f"x0 must be finite, but contains {rows[~np.isfinite(rows)][0]}.")
        return rows, (self.reps, *array.shape[:-1])

    def _compute_standard_errors(self, rows: Array) -> Array:
        if self.robust_factor is None:
            h = _sum_squared_products(rows, self.W)
            return inference.compute_standard_error(self.s2[:, None], h)
        return np.sqrt(_sum_squared_products(rows, self.W, self.robust_factor))

    def _compute_t_df(self, rows: Array) -> Any:
        # Only CR2's df depend on X, and CR2 requires a fixed X.
        return self.model.compute_t_df(self.model.factorization.compute_coordinates(rows))

    def __repr__(self) -> str:
        return f"<{self.reps:,} replications of a fit with n = {self.n}, k = {self.k}>"


@dataclass(frozen=True, eq=False, repr=False)
class Batch(Replications):
    """A subset of a simulation's replications, with their data, for a custom statistic.

    `y`, `errors`, `fitted` and `residuals` have a row for each replication. `X` is n × k if it
    is fixed, and has replications first if it is redrawn. `rng` is for any further draws.
    """

    X: Array
    y: Array
    errors: Array
    fitted: Array
    residuals: Array
    rng: np.random.Generator
    Q: Array  # H = QQ'

    @property
    def leverage(self) -> Array:
        return sum_squares(self.Q)

    @property
    def studentized(self) -> Array:
        e, h = self.residuals, self._validate_leverage()
        ss_without = inference.compute_ss_residual_without_row(e, h, self.ss_residual[:, None])
        return inference.compute_studentized(e, h, ss_without, self.df_residual)

    def _validate_leverage(self) -> Array:
        h = self.leverage
        if h.max() > inference.UNIT_LEVERAGE_THRESHOLD:
            raise ValueError(
                f"Row {h.argmax() % self.n} of X has leverage 1, so its residual is always 0 and "
                "cannot estimate its error variance."
            )
        return h

    @property
    def press(self) -> Array:
        return inference.compute_press(self.residuals, self._validate_leverage())

    def compute_robust_factor(self, sandwich: Sandwich) -> Array:
        if sandwich.kind.startswith("HC"):
            self._validate_leverage()
        return sandwich.compute_factor(self.Q, self.residuals)
