"""The studentized range distribution, for Tukey's method.

SciPy's takes about 20 ms for each value, and returns 0 below 1e-13. A factor with 50 levels has
1,225 pairs. The trapezoidal rule converges exponentially for these integrands, so fixed grids do.
"""

from typing import Any

import numpy as np
from scipy import special
lazy from scipy import optimize

from hatmatrix.regression.linalg.arrays import Array

_NORMAL_GRID, _NORMAL_STEP = np.linspace(-8.5, 8.5, 103, retstep=True)


def compute_range_sf(q: Any, count: int, df: Any) -> Array:
    """P(R/s > q), for the range R of `count` standard normals and an independent s² ~ χ²(df)/df.

    >>> print(compute_range_sf(3.877, count=3, df=10).round(4))
    0.05
    """
    pairs = np.broadcast(q, df)
    return np.reshape([_integrate_over_s(value, count, df) for value, df in pairs], pairs.shape)


def compute_range_quantile(alpha: float, count: int, df: Any) -> Array:
    """The q at which `compute_range_sf` is `alpha`, for each of `df`."""

    def find_quantile(df: float) -> float:
        if np.isnan(df):
            return np.nan
        # It lies between the quantile for one pair and Bonferroni's bound.
        tails = np.array([alpha / 2, alpha / (count * (count - 1))])
        bounds = -np.sqrt(2) * special.stdtrit(df, tails) * [0.99, 1.01]
        return optimize.brentq(lambda q: _integrate_over_s(q, count, df) - alpha, *bounds)

    distinct, inverse = np.unique(df, return_inverse=True)
    return np.array(list(map(find_quantile, distinct)))[inverse]


def _integrate_over_s(q: Any, count: int, df: Any) -> float:
    def compute_density(log_s: Array) -> Array:  # up to a constant
        return np.exp(df * (log_s - np.expm1(2 * log_s) / 2))

    # A large q is likeliest with a small s, so the grid of log s follows the integrand's mode.
    mode, half_width = -np.log1p(q * q / (2 * df)) / 2, 9 / np.sqrt(2 * df)
    grid = np.linspace(-half_width - 30 / df, min(half_width, 3), 96 if df > 20 else 512)
    log_s = mode + grid + np.linspace(0, min(-mode, 2), len(grid))
    total = compute_density(log_s) @ _compute_normal_range_sf(q * np.exp(log_s), count)
    step_ratio = (log_s[1] - log_s[0]) / (grid[1] - grid[0])
    return np.minimum(total * step_ratio / compute_density(grid).sum(), 1)


def _compute_normal_range_sf(w: Array, count: int) -> Array:
    """P(R > w): the maximum is z, and not all of the others are within w of it."""
    z = w[:, None] / 2 + _NORMAL_GRID
    below_maximum = special.ndtr(z)
    outside = np.minimum(special.ndtr(z - w[:, None]) / below_maximum, 1 - 1e-16)
    any_outside = -np.expm1((count - 1) * np.log1p(-outside))
    density = count * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * below_maximum ** (count - 1)
    return (density * any_outside).sum(axis=1) * _NORMAL_STEP
