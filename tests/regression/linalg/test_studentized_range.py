import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from hatmatrix.regression.linalg.studentized_range import compute_range_quantile, compute_range_sf


@pytest.mark.parametrize("df", [1, 2.5, 7, 21, 60, 5000])
@pytest.mark.parametrize("count", [3, 10, 200])
def test_range_distribution_matches_scipy(count, df):
    q = np.array([0, 1, 3.5, 6, 9])
    expected = stats.studentized_range.sf(q, count, df)
    assert_allclose(compute_range_sf(q, count, df), expected, rtol=1e-8, atol=1e-10)
    quantile = compute_range_quantile(0.05, count, df)
    assert_allclose(stats.studentized_range.sf(quantile, count, df), 0.05, rtol=1e-8)


@pytest.mark.parametrize("df", [1, 4, 21, 300, 1e6])
def test_range_of_two_is_a_t_statistic_far_into_the_tail(df):
    t = np.array([0.1, 2, 8, 25])
    assert_allclose(compute_range_sf(np.sqrt(2) * t, 2, df), 2 * stats.t.sf(t, df), rtol=1e-9)
