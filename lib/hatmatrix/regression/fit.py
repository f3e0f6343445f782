"""The public interface: `ols`, `ols_arrays`, `compare`, and `Fit`, whose methods delegate."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# Array fits do not load formulaic, and only plots load Matplotlib.
lazy from matplotlib.figure import Figure

from hatmatrix._validation import validate_boolean, validate_integer, validate_probability
from hatmatrix.regression import (
    anova,
    contrasts,
    diagnostics,
    hypotheses,
    inference,
    intervals,
    plots,
    specification,
    summary,
)
from hatmatrix.regression.contrasts import ComparisonMethod
from hatmatrix.regression.covariance import RobustKind, build_sandwich
from hatmatrix.regression.design.array_encoding import build_array_design
from hatmatrix.regression.design.columns import to_data_frame
from hatmatrix.regression.design.matrices import Design
from hatmatrix.regression.design.row_alignment import align_weights, get_named_column
from hatmatrix.regression.estimates import Estimates, Matrix, Vector
from hatmatrix.regression.hypotheses import HypothesisTest
from hatmatrix.regression.inference import Alternative
from hatmatrix.regression.intervals import Region
from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.regression.linalg.solver import LowParts, solve_least_squares
from hatmatrix.regression.restricted import RestrictedFit, fit_restricted
from hatmatrix.regression.restrictions import Hypothesis, build_combinations, build_restrictions
from hatmatrix.regression.specification import HeteroskedasticityMethod
lazy from hatmatrix.regression.design.formula_encoding import build_formula_design

# Attributes of statsmodels' results, and what to write instead.
_STATSMODELS_EQUIVALENTS = {
    "summary": "print(fit) or fit.to_frame()",
    "summary2": "print(fit) or fit.to_frame()",
    "fit": "the result itself, which is already fitted",
    "params": "fit.coef",
    "bse": "fit.se",
    "tvalues": "fit.t",
    "pvalues": "fit.p",
    "cov_params": "fit.cov",
    "resid": "fit.residuals",
    "resid_pearson": "fit.residuals / fit.s",
    "wresid": "fit.residuals * fit.weights**0.5",
    "fittedvalues": "fit.fitted",
    "nobs": "fit.n",
    "df_resid": "fit.df_residual",
    "df_model": "fit.k - fit.centred",
    "rsquared": "fit.r_squared",
    "rsquared_adj": "fit.adj_r_squared",
    "ssr": "fit.ss_residual",
    "ess": "fit.ss_regression",
    "centered_tss": "fit.ss_total",
    "scale": "fit.s2",
    "mse_resid": "fit.s2",
    "mse_model": "fit.anova()",
    "llf": "fit.log_likelihood",
    "fvalue": "fit.overall_f.statistic",
    "f_pvalue": "fit.overall_f.pvalue",
    "f_test": "fit.test('x = z = 0')",
    "wald_test": "fit.test('x = z = 0')",
    "wald_test_terms": "fit.anova(type=3)",
    "t_test": "fit.estimate_contrast('x - z')",
    "t_test_pairwise": "fit.compare_levels('g')",
    "compare_f_test": "hm.compare(small, big)",
    "get_prediction": "fit.predict(new)",
    "get_influence": "fit.influence()",
    "outlier_test": "fit.influence()",
    "get_robustcov_results": "fit.robust('HC3')",
    "cov_type": "fit.robust_kind",
    "model": "fit.X, fit.y and fit.names",
    **{f"HC{i}_se": f"fit.robust('HC{i}').se" for i in range(4)},
    **{f"cov_HC{i}": f"fit.robust('HC{i}').cov" for i in range(4)},
}


class PrecisionWarning(UserWarning):
    """Columns are so nearly dependent that rounding of the data affects the fit."""


def ols(formula: str, data: Any, *, weights: str | ArrayLike | None = None) -> Fit:
    """Fit y = Xβ + ε by least squares, b = (X'X)⁻¹X'y, with X built from a formula.

    Results are labelled. Rows with a missing value in a used column are dropped. `weights` is a
    column name, Series or array, with Var(εi) = σ²/wi. A zero or missing weight drops its row.

    >>> import hatmatrix as hm
    >>> fit = hm.ols("log(wage) ~ educ + exper + I(exper^2)", hm.load("wages"))
    >>> print(fit.coef["educ"].round(4))
    0.0904
    """
    weights_column = weights if isinstance(weights, str) else None
    if weights_column is not None:
        weights = get_named_column(to_data_frame(data), "weights", weights_column)
    return _fit_design(
        lambda row_mask: build_formula_design(formula, data, row_mask), weights, weights_column
    )


def ols_arrays(
    X: ArrayLike, y: ArrayLike, *, intercept: bool = True, weights: ArrayLike | None = None
) -> Fit:
    """Fit y = Xβ + ε by least squares, with X given as an array. Results are arrays.

    A column of ones is prepended, unless X has a constant column or `intercept` is False.
    `weights` are as in `ols`.

    >>> ols_arrays([0, 1, 2], [1, 2, 6]).coef
    array([0.5, 2.5])
    """
    validate_boolean("intercept", intercept)
    return _fit_design(
        lambda row_mask: (build_array_design(X, y, intercept, row_mask), None), weights
    )


def _fit_design(
    build_design: Callable[[Array | None], tuple[Design, LowParts | None]],
    weights: Any,
    weights_column: str | None = None,
) -> Fit:
    """Fit the result of `build_design(row_mask)`, where the mask selects the rows to consider."""
    design, low_parts = build_design(None)
    if weights is not None:
        weights = align_weights(weights, design.input_index, design.complete_mask)
        if not weights[weights.argmin()] > 0:  # argmin finds a NaN first
            is_positive = weights > 0
            if not is_positive.any():
                raise ValueError("weights are 0 or missing in every complete row.")
            # Levels, knots and means must come from the remaining rows alone.
            row_mask = design.complete_mask.copy()
            row_mask[design.complete_mask] = is_positive
            (design, low_parts), weights = build_design(row_mask), weights[is_positive]
    root_weights = None if weights is None else np.sqrt(weights)
    solution = solve_least_squares(design.X, design.y, low_parts, root_weights)
    estimates = Estimates(design, solution, weights, weights_column)
    if warning := summary.format_precision_warning(estimates):
        warnings.warn(warning, PrecisionWarning, stacklevel=3)
    return Fit(estimates)


def compare(small: Fit | RestrictedFit, big: Fit, *, alpha: float = 0.05) -> HypothesisTest:
    """Test a fit against a larger one that contains it: F = (SSE0 − SSE)/(Js²).

    >>> import hatmatrix as hm
    >>> penguins = hm.load("penguins")
    >>> parallel = hm.ols("body_mass_g ~ flipper_length_mm + species", penguins)
    >>> crossing = hm.ols("body_mass_g ~ flipper_length_mm * species", penguins)
    >>> result = hm.compare(parallel, crossing)
    >>> round(result.statistic, 3), result.df
    (5.532, (2, 336))
    """
    validate_probability("alpha", alpha)
    if not (isinstance(small, Fit | RestrictedFit) and isinstance(big, Fit)):
        raise ValueError(
            "compare(small, big) takes a Fit or RestrictedFit and then a larger Fit, not "
            f"{type(small).__name__} and {type(big).__name__}."
        )
    nested = small.estimates if isinstance(small, Fit) else small
    return hypotheses.compare_nested_fits(nested, big.estimates, alpha)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A least-squares fit, and all that follows from it. Create one with `ols` or `ols_arrays`.

    In the course's notation, C = (X'X)⁻¹, b = CX'y, H = XCX' and e = y − Xb. A quantity that
    the data leave undefined is NaN, and `notes` says why. In a weighted fit, X'X is X'WX and sums
    of squares are weighted; `fitted` and `residuals` stay on the scale of y.

    >>> fit = ols_arrays([1, 2, 3, 4, 5, 6], [2, 3, 7, 6, 11, 13])
    >>> fit.n, fit.k, round(fit.r_squared, 4), fit.se.round(3)
    (6, 2, 0.9246, array([1.239, 0.318]))
    """

    estimates: Estimates

    # The design

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self.estimates.n

    @property
    def k(self) -> int:
        """The rank of X: the number of columns that are not aliased, the intercept included."""
        return self.estimates.k

    @property
    def df_residual(self) -> int:
        """n − k."""
        return self.estimates.df_residual

    @property
    def names(self) -> list[str]:
        """The names of the columns of X."""
        return list(self.estimates.design.names)

    @property
    def X(self) -> Matrix:
        """The design matrix, on the rows used."""
        design = self.estimates.design
        if design.index is None:
            return design.X.copy()
        return pd.DataFrame(design.X.copy(), design.get_row_labels(), self.names, copy=False)

    @property
    def y(self) -> Vector:
        """The response as written, on the rows used."""
        return self.estimates.label_rows(self.estimates.design.y, self.estimates.design.response)

    @property
    def weights(self) -> Vector | None:
        """The weights of the rows used, or None for an unweighted fit."""
        weights = self.estimates.weights
        return None if weights is None else self.estimates.label_rows(weights, "weights")

    @property
    def dropped(self) -> list[Any]:
        """The labels of the rows dropped for a missing value or a zero weight."""
        return self.estimates.design.get_row_labels(used=False).tolist()

    @property
    def aliased(self) -> dict[str, list[str]]:
        """Each column that is a linear combination of earlier ones, with those columns."""
        return self.estimates.aliased

    @property
    def centred(self) -> bool:
        """Whether ι is in the column space, so that sums of squares are about the mean."""
        return self.estimates.centred

    @property
    def exact(self) -> bool:
        """Whether the residuals are only rounding error."""
        return self.estimates.exact

    @property
    def robust_kind(self) -> str | None:
        """The `kind` that was passed to `robust`, or None for classical standard errors."""
        return self.estimates.sandwich.kind if self.estimates.sandwich else None

    @property
    def notes(self) -> list[str]:
        """Why any quantity is NaN, and what else a reader should know. The summary prints them."""
        return summary.collect_notes(self.estimates)

    # Coefficients

    @property
    def coef(self) -> Vector:
        """b = CX'y."""
        return self.estimates.label_coefficients(self.estimates.solution.coef, "coef")

    @property
    def se(self) -> Vector:
        """se(bj) = s√Cjj."""
        return self.estimates.label_coefficients(self.estimates.se, "se")

    @property
    def t(self) -> Vector:
        """bj/se(bj), the statistic for βj = 0."""
        return self.estimates.label_coefficients(self.estimates.t, "t")

    @property
    def p(self) -> Vector:
        """The two-sided p-value of each t, from t(n − k), or on a clustered fit's own df."""
        return self.estimates.label_coefficients(self.estimates.p, "p")

    @property
    def cov(self) -> Matrix:
        """s²C, the estimate of V(b)."""
        factor = self.estimates.compute_covariance_factor(self.estimates.solution.basis.W)
        return self.estimates.label_covariance(factor)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """The coefficient table, with the columns `coef`, `se`, `t`, `p`, `lower` and `upper`."""
        return intervals.build_coefficient_table(self.estimates, level)

    # Rows

    @property
    def fitted(self) -> Vector:
        """ŷ = Xb = Hy."""
        e = self.estimates.remove_weights(self.estimates.solution.residuals)
        return self.estimates.label_rows(self.estimates.design.y - e, "fitted")

    @property
    def residuals(self) -> Vector:
        """e = y − ŷ."""
        e = self.estimates.remove_weights(self.estimates.solution.residuals)
        return self.estimates.label_rows(e, "residuals")

    @property
    def leverage(self) -> Vector:
        """hi = xi'Cxi, the diagonal of H."""
        return self.estimates.label_rows(self.estimates.leverage, "leverage")

    # Sums of squares and goodness of fit

    @property
    def ss_total(self) -> float:
        """SST = Σ(yi − ȳ)², or Σyi² if the fit is not `centred`."""
        return self.estimates.ss_total

    @property
    def ss_regression(self) -> float:
        """SSR = Σ(ŷi − ȳ)², or Σŷi² if the fit is not `centred`."""
        return self.estimates.ss_regression

    @property
    def ss_residual(self) -> float:
        """SSE = e'e."""
        return self.estimates.ss_residual

    @property
    def s2(self) -> float:
        """s² = SSE/(n − k), the unbiased estimate of σ²."""
        return self.estimates.s2

    @property
    def s(self) -> float:
        """√s², the standard error of the estimate."""
        return self.estimates.s

    @property
    def r_squared(self) -> float:
        """R² = SSR/SST."""
        return self.estimates.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R̄² = 1 − s²/(SST/(n − 1)), with n for n − 1 if the fit is not `centred`."""
        return self.estimates.adj_r_squared

    @property
    def multiple_r(self) -> float:
        """√R², which for a `centred` fit is the correlation of y with ŷ."""
        return self.estimates.r_squared**0.5

    @property
    def log_likelihood(self) -> float:
        """ℓ(b, σ̃²), the maximum log-likelihood under normal errors. It is NaN for an exact fit."""
        return self.estimates.log_likelihood

    @property
    def aic(self) -> float:
        """AIC = −2ℓ(b, σ̃²) + 2(k + 1). It counts σ² as a parameter, as R does."""
        return float(inference.compute_aic(self.estimates.log_likelihood, self.estimates.k))

    @property
    def bic(self) -> float:
        """BIC = −2ℓ(b, σ̃²) + (k + 1)ln n. It counts σ² as a parameter, as R does."""
        return float(inference.compute_bic(self.estimates.log_likelihood, self.k, self.n))

    @property
    def press(self) -> float:
        """PRESS = Σ(ei/(1 − hi))², the sum of squared leave-one-out prediction errors."""
        return diagnostics.compute_press(self.estimates)

    # Hypothesis tests

    @property
    def overall_f(self) -> HypothesisTest:
        """The test that all slopes are 0: F = (SSR/(k − 1))/s². An uncentred fit tests all of β."""
        return hypotheses.run_overall_f_test(self.estimates)

    def test(
        self,
        hypothesis: Hypothesis = None,
        *,
        R: ArrayLike | None = None,
        r: ArrayLike | None = None,
        alternative: Alternative = "two-sided",
        alpha: float = 0.05,
    ) -> HypothesisTest:
        """Test Rβ = r by F = (Rb − r)'(RCR')⁻¹(Rb − r)/(Js²), which is F(J, n − k) under H0.

        Write the hypothesis as text, or pass `R` and `r`. A term with several columns, such as a
        factor, stands for all of them. With `alternative` "greater" or "less", one restriction is
        tested by t = (Rb − r)/se(Rb); it is the left side that is greater or less than the right.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("log(cgdpo) ~ log(cn) + log(emp)", hm.load("penn_world_table"))
        >>> fit.test("log(cn) + log(emp) = 1")
        H0: log(cn) + log(emp) = 1
        F(1, 168) = 3.990, p = 0.0474
        Reject H0 at the 5% level: data like these would be unlikely if it held.
        """
        estimates = self.estimates
        null = hypotheses.build_null_hypothesis(estimates, hypothesis, R, r, alternative, alpha)
        return hypotheses.run_wald_test(estimates, null, alternative, alpha)

    def power(
        self,
        hypothesis: Hypothesis = None,
        *,
        beta: ArrayLike | Mapping[str, float],
        sigma: float | None = None,
        R: ArrayLike | None = None,
        r: ArrayLike | None = None,
        alternative: Alternative = "two-sided",
        alpha: float = 0.05,
    ) -> float:
        """The probability that `test` rejects, on this X, if the true coefficients are `beta`.

        F is then F(J, n − k; λ) with λ = (Rβ − r)'(RCR')⁻¹(Rβ − r)/σ². `beta` is a whole vector,
        or a dictionary of the coefficients that the hypothesis names. `sigma` defaults to s.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> round(fit.power("revenue = 0", beta={"revenue": 0.1}), 2)
        0.41
        """
        estimates = self.estimates
        null = hypotheses.build_null_hypothesis(estimates, hypothesis, R, r, alternative, alpha)
        return hypotheses.compute_power(estimates, null, beta, sigma, alternative, alpha)

    def restrict(
        self,
        hypothesis: Hypothesis = None,
        *,
        R: ArrayLike | None = None,
        r: ArrayLike | None = None,
    ) -> RestrictedFit:
        """Least squares subject to Rβ = r: b_r = b − CR'(RCR')⁻¹(Rb − r).

        >>> import hatmatrix as hm
        >>> fit = hm.ols("log(cgdpo) ~ log(cn) + log(emp)", hm.load("penn_world_table"))
        >>> constant_returns = fit.restrict("log(cn) + log(emp) = 1")
        >>> print(constant_returns.coef.iloc[1:].sum().round(12))
        1.0
        """
        self.estimates.require_classical_covariance("restrict()")
        return fit_restricted(self.estimates, build_restrictions(self.estimates, hypothesis, R, r))

    def anova(self, *, by_term: bool = False, type: Literal[1, 2, 3] | None = None) -> pd.DataFrame:
        """Split SST into SSR and SSE, with the columns `df`, `ss`, `ms`, `f` and `p`.

        With `type`, each term has a row for what it adds to:

        - 1 (or `by_term=True`): the terms before it;
        - 2: all terms that do not contain it, as a:b contains a;
        - 3: all other terms, with each factor's effects summing to 0, whatever the fit's coding.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> fit.anova()[["df", "ss", "f"]].round(4)
                    df      ss        f
        Regression   2  0.4015  70.6606
        Residual    22  0.0625      NaN
        Total       24  0.4640      NaN
        """
        validate_boolean("by_term", by_term)
        if type is None:
            return anova.build_anova_table(self.estimates, 1 if by_term else None)
        return anova.build_anova_table(self.estimates, validate_integer("type", type, 1, 3))

    # Contrasts

    def estimate_contrast(
        self, contrast: Hypothesis = None, level: float = 0.95, *, R: ArrayLike | None = None
    ) -> pd.DataFrame:
        """c'b with the standard error s√(c'Cc), for each linear combination in `contrast` or `R`.

        The columns are `estimate`, `se`, `t`, `p` (for c'β = 0), `lower` and `upper`.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("log(wage) ~ exper + I(exper^2)", hm.load("wages"))
        >>> fit.estimate_contrast("exper + 20 I(exper^2)")[["estimate", "lower", "upper"]].round(3)
                                  estimate  lower  upper
        exper + 20 I(exper ** 2)     0.027   0.02  0.033
        """
        combinations = build_combinations(self.estimates, contrast, R)
        return contrasts.estimate_combinations(self.estimates, combinations, level)

    def compare_levels(
        self, factor: str, method: ComparisonMethod = "tukey", level: float = 0.95
    ) -> pd.DataFrame:
        """The differences between all pairs of adjusted means, as in `estimate_contrast`.

        An adjusted mean holds covariates at their means, and weights the levels of other factors
        equally. `p`, `lower` and `upper` hold for all pairs together, by the `method` "tukey",
        "bonferroni", "holm" or "scheffe".

        >>> import hatmatrix as hm
        >>> fit = hm.ols("body_mass_g ~ species + sex", hm.load("penguins"))
        >>> fit.compare_levels("species")[["estimate", "p"]].round(2)
                            estimate     p
        Chinstrap - Adelie     26.92  0.83
        Gentoo - Adelie      1377.86  0.00
        Gentoo - Chinstrap   1350.93  0.00
        """
        return contrasts.compare_adjusted_means(self.estimates, factor, method, level)

    # Intervals and predictions

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """bj ± t(α/2; n − k)·se(bj) for each coefficient, as the columns `lower` and `upper`.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> fit.conf_int().loc["revenue"].round(4).tolist()
        [0.122, 0.3524]
        """
        return intervals.compute_confidence_intervals(self.estimates, level)

    def conf_region(self, names: str | list[str] | None = None, level: float = 0.95) -> Region:
        """The region (b − β)'X'X(b − β) ≤ ks²F(α; k, n − k), or that of the named coefficients.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> region = fit.conf_region(["revenue", "offices"])
        >>> region.contains([0.3, -0.00028]), region.contains([0.3, -0.00022])
        (True, False)
        """
        return intervals.build_confidence_region(self.estimates, names, level)

    def predict(
        self, new: Any, level: float = 0.95, *, weights: str | ArrayLike | None = None
    ) -> pd.DataFrame:
        """ŷ0 = x0'b for each new row, on the scale of the response as written. With h = x0'Cx0:

        - `fit` is ŷ0;
        - `mean_lower`, `mean_upper` are ŷ0 ± t(α/2; n − k)·s√h, for the mean response;
        - `lower`, `upper` are ŷ0 ± t(α/2; n − k)·s√(1 + h), for one new response;
        - `extrapolating` says that h is above the largest leverage in the data. Rows with leverage
          1 or in a rare level of a factor count only for the new rows that resemble them.

        A row with a missing value gives NaN. A robust fit has no `lower` and `upper`, since the
        variance of a new error is then unknown. A weighted fit has them, with 1/w for the 1, if
        `weights` is passed or `new` has the fit's column of weights.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> fit.predict({"revenue": [4.0, 3.1], "offices": [7300, 9000]}).round(2)
            fit  mean_lower  mean_upper  lower  upper  extrapolating
        0  0.70        0.67        0.72   0.58   0.81          False
        1  0.06       -0.14        0.26  -0.17   0.29           True
        """
        return intervals.compute_predictions(self.estimates, new, level, weights)

    def back_transform(
        self, new: Any, level: float = 0.95, *, weights: str | ArrayLike | None = None
    ) -> pd.DataFrame:
        """Predictions of y from a fit to log(y), assuming normal errors on the log scale.

        `median` is exp(x0'b) and `mean` is exp(x0'b + s²/2). `lower` and `upper` are the limits
        for one new y, and `extrapolating` is as in `predict`. log2 and log10 work too. The column
        axis is named for what is predicted, which for log(y + 1) is y + 1. A weighted fit needs the
        new rows' weights, as in `predict`.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("log(wage) ~ educ", hm.load("wages"))
        >>> fit.back_transform({"educ": 12}).round(2)
        wage  median  mean  lower  upper  extrapolating
        0    4.84  5.43   1.88  12.44          False
        """
        return intervals.back_transform_predictions(self.estimates, new, level, weights)

    # Robust covariance

    def robust(
        self,
        kind: RobustKind = "HC3",
        *,
        cluster: str | ArrayLike | None = None,
        max_lag: int | None = None,
    ) -> Fit:
        """This fit with V(b) estimated by a sandwich CX'ΩXC, for its tests and intervals.

        - "HC3" allows unequal variances, with Ω = diag(ei²/(1 − hi)²). "HC2" divides by 1 − hi
          instead, "HC1" by (n − k)/n, and "HC0" by nothing.
        - "CR1" also allows any correlation within a `cluster`, a column's name or a label for each
          row of the data. It has Stata's factor and G − 1 degrees of freedom. "CR2" corrects for
          leverage and has Satterthwaite's degrees of freedom, which is safer with few clusters.
        - "HAC" (Newey-West) allows autocorrelation up to `max_lag`, by default ⌊4(n/100)^(2/9)⌋.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("foodexp ~ income", hm.load("engel"))
        >>> print(fit.se["income"].round(4), fit.robust("HC3").se["income"].round(4))
        0.0144 0.0664
        """
        estimates = self.estimates
        estimates.require_residual_df("robust()")
        Q = estimates.solution.compute_q()
        sandwich = build_sandwich(kind, estimates.design, Q, cluster, max_lag)
        factor = sandwich.compute_factor(Q, estimates.solution.residuals)
        return Fit(estimates.with_sandwich(sandwich, factor))

    # Specification tests

    def test_heteroskedasticity(
        self, method: HeteroskedasticityMethod = "breusch-pagan", *, alpha: float = 0.05
    ) -> HypothesisTest:
        """Koenker's Breusch-Pagan test: LM = nR² from regressing e² on the regressors.

        `method="white"` adds their squares and products. LM is χ² on the number of slopes.

        >>> import hatmatrix as hm
        >>> print(hm.ols("foodexp ~ income", hm.load("engel")).test_heteroskedasticity().result)
        χ²(1) = 109.3, p = 1.42e-25 (Breusch-Pagan test, Koenker's form)
        """
        alpha = validate_probability("alpha", alpha)
        return specification.run_heteroskedasticity_test(self.estimates, method, alpha)

    def test_autocorrelation(self, max_lag: int = 1, *, alpha: float = 0.05) -> HypothesisTest:
        """The Breusch-Godfrey test: LM = nR² from regressing e on X and `max_lag` lags of e.

        Rows must be in time order. Lags before the first row are 0, and LM is χ²(max_lag).
        """
        alpha = validate_probability("alpha", alpha)
        return specification.run_autocorrelation_test(self.estimates, max_lag, alpha)

    @property
    def durbin_watson(self) -> float:
        """d = Σ(et − et−1)²/Σet², which is near 2 without first-order autocorrelation."""
        if self.exact:
            return np.nan
        e = self.estimates.solution.residuals
        return float(specification.compute_durbin_watson(self.estimates, e))

    def test_functional_form(self, *, alpha: float = 0.05) -> HypothesisTest:
        """Ramsey's RESET: the F test for adding ŷ² and ŷ³. A robust fit gives the Wald test."""
        return specification.run_reset_test(self.estimates, validate_probability("alpha", alpha))

    def test_lack_of_fit(self, *, alpha: float = 0.05) -> HypothesisTest:
        """The F test of the model against a separate mean for each distinct row of X.

        Its denominator is the pure error, the variation among replicates.
        """
        alpha = validate_probability("alpha", alpha)
        return specification.run_lack_of_fit_test(self.estimates, alpha)

    # Diagnostics

    def influence(self) -> pd.DataFrame:
        """For each row, its `leverage` hi and these statistics, where s(i) omits row i:

        - `studentized`, ti = ei/(s(i)√(1 − hi));
        - `cooks_distance`, Di = ei²hi/(ks²(1 − hi)²);
        - `studentized_internal`, ei/(s√(1 − hi));
        - `dffits`, ti√(hi/(1 − hi)).

        They are NaN where hi = 1, and throughout an exact fit.

        >>> import hatmatrix as hm
        >>> crime = hm.load("state_crime").set_index("state")
        >>> table = hm.ols("murder ~ poverty + hs_grad + single", crime).influence()
        >>> table.nlargest(2, "cooks_distance").iloc[:, :3].round(2)
                              leverage  studentized  cooks_distance
        state
        District of Columbia      0.74         3.25            6.12
        Mississippi               0.16        -2.96            0.35
        """
        return diagnostics.compute_influence(self.estimates)

    def dfbetas(self) -> pd.DataFrame:
        """(bj − bj(i))/(s(i)√Cjj): the change in each coefficient from deleting each row."""
        return diagnostics.compute_dfbetas(self.estimates)

    def standardized(self) -> Vector:
        """gj = bj√(Sjj/SST): the slopes when y and each column of X have standard deviation 1.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> fit.standardized().round(3).to_dict()
        {'revenue': 0.987, 'offices': -1.797}
        """
        return diagnostics.standardize_coefficients(self.estimates)

    def vif(self) -> Vector:
        """The variance inflation factors SjjCjj = 1/(1 − Rj²), Rj² being that of xj on the rest.

        >>> import hatmatrix as hm
        >>> fit = hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))
        >>> fit.vif().round(2).to_dict()
        {'revenue': 8.73, 'offices': 8.73}
        """
        return diagnostics.compute_vif(self.estimates)

    # Plots and display

    def plot_residuals(self) -> Figure:
        """Four residual plots. Follow the call with `plt.show()`.

        Look for a curve or a fan against the fitted values, runs in row order, a departure from
        the line in the Q-Q plot, and rows with both high leverage and a large residual. The rows
        of largest Cook's distance are labelled.

        >>> import hatmatrix as hm
        >>> figure = hm.ols("foodexp ~ income", hm.load("engel")).plot_residuals()
        >>> [ax.get_xlabel() for ax in figure.axes]
        ['fitted foodexp', 'row, in order', 'quantile of t(232)', 'leverage']
        """
        return plots.plot_residuals(self)

    def plot_added_variable(self, name: str) -> Figure:
        """The residuals of y against those of one column, each regressed on the other columns.

        The slope of that scatter is the column's coefficient (lesson 25). The rows whose removal
        would change it most are labelled. Follow the call with `plt.show()`.

        >>> import hatmatrix as hm
        >>> crime = hm.load("state_crime").set_index("state")
        >>> fit = hm.ols("murder ~ poverty + hs_grad + single", crime)
        >>> (ax,) = fit.plot_added_variable("hs_grad").axes
        >>> ax.get_title(), ax.texts[0].get_text()
        ('slope 0.275', 'District of Columbia')
        """
        return plots.plot_added_variable(self, name)

    def __repr__(self) -> str:
        return summary.render_text(self.estimates)

    def _repr_html_(self) -> str:
        return summary.render_html(self.estimates)

    if not TYPE_CHECKING:  # otherwise type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            equivalent = _STATSMODELS_EQUIVALENTS.get(name)
            if equivalent is None:
                return object.__getattribute__(self, name)  # raises, with Python's own message
            raise AttributeError(
                f"A Fit has no {name!r}, which is statsmodels' name. Use {equivalent}."
            )
