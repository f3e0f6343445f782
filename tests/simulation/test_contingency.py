import numpy as np
import pytest
from pytest import approx
from scipy import stats

from hatmatrix.simulation import contingency, expect


def test_compute_chi_squared_matches_scipy():
    counts = np.array([[100, 60, 70], [80, 90, 200]])
    statistic, critical_value = contingency.compute_chi_squared(counts, 0.01)
    assert statistic == approx(stats.chi2_contingency(counts).statistic)
    assert critical_value == approx(stats.chi2.isf(0.01, 2))


def test_bin_by_quantile_leaves_no_bin_empty_with_ties():
    assert np.bincount(contingency.bin_by_quantile(np.arange(60))).tolist() == [10] * 6
    assert np.bincount(contingency.bin_by_quantile(np.arange(60) > 2)).tolist() == [3, 57]
    assert np.bincount(contingency.bin_by_quantile(np.arange(60) // 29)).tolist() == [29, 29, 2]


def test_independence_requires_an_expected_count_of_fifty():
    first, second = np.divmod(np.arange(36 * 50) % 36, 6)
    assert expect.independence("Apart", first, second).agrees
    with pytest.raises(ValueError, match="expected count of at least 50"):
        expect.independence("Apart", first[36:], second[36:])
