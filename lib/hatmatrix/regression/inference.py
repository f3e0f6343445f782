"""The course's inference formulas, each written once.

They take numbers or arrays, so the same line serves one fit or 100,000 replications.
"""

from typing import Any, Literal

import numpy as np
from scipy import special
lazy from scipy import stats

from hatmatrix._validation import validate_choice, validate_probability
from hatmatrix.regression.linalg.arrays import Array, sum_squares

Alternative = Literal["two-sided", "greater", "less"]
Numbers = Any  # a float, or an array of them

UNIT_LEVERAGE_THRESHOLD = 1 - 1e-12  # a larger leverage is 1 to within rounding error


def compute_mean_square(ss: Numbers, df: int) -> Numbers:
    """A sum of squares per degree of freedom: s² = SSE/(n − k).

    >>> compute_mean_square(6.0, df=3)
    2.0
    """
    return ss / df if df else ss * np.nan


def compute_standard_error(s2: Numbers, h: Numbers) -> Numbers:
    """s√h, the standard error of x'b when h = x'Cx. For bj, h is Cjj."""
    return s2**0.5 * np.sqrt(h)


def compute_forecast_standard_error(s2: Numbers, h: Numbers, weight: Numbers = 1) -> Numbers:
    """s√(1/w + h): the variance σ²/w of a new response adds to that of x'b."""
    return compute_standard_error(s2, 1 / weight + h)


def compute_t_pvalue(t: Numbers, df: Numbers, alternative: Alternative = "two-sided") -> Numbers:
    """The probability under t(df) of a statistic at least as extreme as t.

    >>> print(round(compute_t_pvalue(2.228, df=10), 3))
    0.05
    """
    if alternative == "two-sided":
        return 2 * special.stdtr(df, -np.abs(t))
    validate_choice("alternative", alternative, Alternative)
    return special.stdtr(df, -t if alternative == "greater" else t)


def compute_t_critical(alpha: float, df: Numbers) -> Numbers:
    """t(α; df), the quantile with upper-tail probability α."""
    return -special.stdtrit(df, alpha)


def compute_interval(
    estimate: Numbers, se: Numbers, df: Numbers, level: float
) -> tuple[Numbers, Numbers]:
    """estimate ± t(α/2; df)·se, where level = 1 − α."""
    margin = compute_t_critical((1 - validate_probability("level", level)) / 2, df) * se
    return estimate - margin, estimate + margin


def compute_quadratic_form(d: Array, factor: Array) -> Numbers:
    """d'(factor factor')⁻¹d. With d = Rb − r and factor factor' = RCR', this is q."""
    # QR of factor' avoids forming factor factor', which would square its condition number.
    T = np.linalg.qr(factor.mT, mode="r")
    return sum_squares(np.einsum("...i,...ij->...j", d, np.linalg.inv(T)))


def compute_f_statistic(q: Numbers, J: int, s2: Numbers) -> Numbers:
    """F = q/(Js²), where q = SSE0 − SSE is the increase in SSE under J restrictions."""
    return compute_mean_square(q, J) / s2


def compute_f_pvalue(F: Numbers, J: Numbers, df: Numbers) -> Numbers:
    """The probability that F(J, df) exceeds F."""
    return special.fdtrc(J, df, F)


def compute_f_critical(alpha: float, J: int, df: Numbers) -> Numbers:
    """F(α; J, df), the quantile with upper-tail probability α."""
    # 1/F is F(df, J), whose lower tail is accurate for a small α.
    return 1 / special.fdtri(df, J, alpha)


def compute_chi_squared_pvalue(statistic: Numbers, df: int) -> Numbers:
    """The probability that χ²(df) exceeds `statistic`."""
    return special.chdtrc(df, statistic)


def compute_f_power(noncentrality: Numbers, J: int, df: int, alpha: float) -> Numbers:
    """The probability that the non-central F(J, df; λ) exceeds F(α; J, df)."""
    # SciPy's survival function is wrong at λ = 0, where the distribution is central.
    clipped = np.clip(noncentrality, 1e-100, 1e8)
    return stats.ncf.sf(compute_f_critical(alpha, J, df), J, df, clipped)


def compute_t_power(noncentrality: Numbers, df: int, alpha: float) -> Numbers:
    """The probability that the non-central t(df; δ) exceeds t(α; df)."""
    return stats.nct.sf(compute_t_critical(alpha, df), df, np.clip(noncentrality, -1e4, 1e4))


def compute_r_squared(ss_regression: Numbers, ss_residual: Numbers) -> Numbers:
    """R² = SSR/SST, where SST = SSR + SSE."""
    return ss_regression / (ss_regression + ss_residual)


def compute_adjusted_r_squared(s2: Numbers, ss_total: Numbers, df_total: int) -> Numbers:
    """R̄² = 1 − s²/(SST/(n − 1))."""
    return 1 - s2 / compute_mean_square(ss_total, df_total)


def compute_log_likelihood(ss_residual: Numbers, n: int) -> Numbers:
    """ℓ(b, σ̃²) = −(n/2)(ln(2πσ̃²) + 1), where σ̃² = SSE/n."""
    return -n / 2 * (np.log(2 * np.pi * ss_residual / n) + 1)


def compute_aic(log_likelihood: Numbers, k: int) -> Numbers:
    """AIC = −2ℓ(b, σ̃²) + 2(k + 1): σ² counts as a parameter."""
    return -2 * log_likelihood + 2 * (k + 1)


def compute_bic(log_likelihood: Numbers, k: int, n: int) -> Numbers:
    """BIC = −2ℓ(b, σ̃²) + (k + 1)ln n: σ² counts as a parameter."""
    return -2 * log_likelihood + (k + 1) * np.log(n)


def compute_press(e: Array, h: Array) -> Numbers:
    """PRESS = Σ(ei/(1 − hi))², the sum of squared leave-one-out prediction errors."""
    return sum_squares(e / (1 - h))


def compute_ss_residual_without_row(e: Numbers, h: Numbers, ss_residual: Numbers) -> Numbers:
    """SSE(i) = SSE − ei²/(1 − hi), without refitting."""
    return ss_residual - e**2 / (1 - h)


def compute_studentized(e: Numbers, h: Numbers, ss_without_row: Numbers, df: int) -> Numbers:
    """ei/(s(i)√(1 − hi)), where s(i) comes from the fit without row i."""
    return e / compute_standard_error(compute_mean_square(ss_without_row, df - 1), 1 - h)


def compute_internally_studentized(e: Numbers, h: Numbers, s2: Numbers) -> Numbers:
    """ei/(s√(1 − hi))."""
    return e / compute_standard_error(s2, 1 - h)


def compute_dffits(studentized: Numbers, h: Numbers) -> Numbers:
    """ti√(hi/(1 − hi)): the change in ŷi from deleting row i, in standard errors."""
    return studentized * np.sqrt(h / (1 - h))


def compute_cooks_distance(e: Numbers, h: Numbers, s2: Numbers, k: int) -> Numbers:
    """Di = ei²hi/(ks²(1 − hi)²)."""
    return e**2 * h / (k * s2 * (1 - h) ** 2)
