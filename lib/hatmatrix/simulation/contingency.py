"""Pearson's χ² test of independence for two simulated quantities, each binned by sextile."""

import numpy as np
from scipy import special

from hatmatrix.regression.linalg.arrays import Array

_BIN_COUNT = 6
_MIN_EXPECTED_COUNT = 50


def bin_by_quantile(values: Array) -> Array:
    """Return the bin index of each value. No bin is empty."""
    values = values.astype(float)
    if values.min() == values.max():
        raise ValueError(
            f"independence() requires varying values, but a column is always {values[0] + 0:g}. "
            "A constant is independent of everything."
        )
    edges = np.quantile(values, np.arange(1, _BIN_COUNT) / _BIN_COUNT, method="lower")
    # With ties, edges coincide or equal the maximum, and would leave a bin empty.
    second_largest = values[values < values.max()].max()
    return np.searchsorted(np.unique(np.minimum(edges, second_largest)), values)


def cross_tabulate(row_bins: Array, column_bins: Array) -> Array:
    """Count the replications in each pair of bins."""
    shape = row_bins.max() + 1, column_bins.max() + 1
    return np.bincount(row_bins * shape[1] + column_bins, minlength=np.prod(shape)).reshape(shape)


def compute_chi_squared(counts: Array, level: float) -> tuple[float, float]:
    """Return Pearson's statistic and its critical value at significance `level`."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if expected.min() < _MIN_EXPECTED_COUNT:
        raise ValueError(
            f"independence() requires an expected count of at least {_MIN_EXPECTED_COUNT} in every "
            f"cell, but the smallest is {expected.min():.3g}. Increase reps, or test a less rare "
            "event."
        )
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(((counts - expected) ** 2 / expected).sum()), float(special.chdtri(df, level))
