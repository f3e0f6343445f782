import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

from hatmatrix.regression import inference


def test_power_is_accurate_at_extreme_noncentrality():
    assert inference.compute_f_power(0, 2, 5, 0.05) == approx(0.05)
    assert inference.compute_f_power(1e30, 2, 5, 0.05) == 1
    assert inference.compute_t_power(np.array([-1e30, 0, 1e30]), 5, 0.05) == approx([0, 0.05, 1])
    assert inference.compute_f_critical(1e-20, 2, 50) == approx(
        25 * (1e20 ** (1 / 25) - 1), rel=1e-12
    )


@pytest.mark.parametrize("df", [1, 5, 1000])
@pytest.mark.parametrize("alpha", [1e-10, 0.05])
def test_critical_values_and_power_are_consistent_with_scipy(df, alpha):
    t, F = inference.compute_t_critical(alpha, df), inference.compute_f_critical(alpha, 3, df)
    assert_allclose([stats.t.sf(t, df), stats.f.sf(F, 3, df)], alpha, rtol=1e-9)
    delta = np.array([0, 1e-9, 0.5, 3, 38, 1e3])
    either_side = inference.compute_t_power(delta, df, alpha) + inference.compute_t_power(
        -delta, df, alpha
    )
    assert_allclose(inference.compute_f_power(delta**2, 1, df, 2 * alpha), either_side, rtol=1e-5)
    assert_allclose(either_side[0], 2 * alpha, rtol=1e-5)
