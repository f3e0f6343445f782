import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from hatmatrix.simulation.monte_carlo_error import estimate_mean
from tests.simulation.samples import SIGNS, UNIFORM_GRID


def test_estimate_mean_gives_students_interval_for_symmetric_values():
    values = stats.norm.ppf(UNIFORM_GRID[25::50], loc=3)
    values = np.concatenate([values, 6 - values])
    actual = estimate_mean(values, 0.01)
    assert (actual.value, actual.se) == approx((3, stats.sem(values)), rel=1e-12)
    assert (actual.lower, actual.upper) == approx(
        stats.ttest_1samp(values, 0).confidence_interval(0.99), rel=1e-12
    )


def test_estimate_mean_gives_halls_interval_for_skewed_values():
    values = stats.chi2.ppf(UNIFORM_GRID[25::50], 1)
    reps, mean, sd = len(values), values.mean(), values.std(ddof=1)
    skew = np.mean((values - mean) ** 3) / sd**3

    def hall_transform(truth):
        u = (mean - truth) / sd
        return np.sqrt(reps) * (u + skew * u**2 / 3 + skew**2 * u**3 / 27 + skew / (6 * reps))

    limits = [
        optimize.brentq(lambda truth, z=z: hall_transform(truth) - z, 0, 3)
        for z in stats.t.ppf([0.995, 0.005], reps - 1)
    ]
    actual = estimate_mean(values, 0.01)
    assert [actual.lower, actual.upper] == approx(limits, rel=1e-10)


@pytest.mark.parametrize("successes", [0, 1, 199, 200])
@pytest.mark.parametrize("kind", [bool, int, float])
def test_estimate_mean_gives_exact_limits_for_binary_values(successes, kind):
    actual = estimate_mean((np.arange(200) < successes).astype(kind), 0.01)
    assert (actual.lower, actual.upper) == approx(
        stats.binomtest(successes, 200).proportion_ci(0.99)
    )
    assert actual.value == successes / 200


@pytest.mark.parametrize("size", [-1e-20, 3, 1e20])
def test_estimate_mean_gives_a_constant_twelve_digits_of_tolerance(size):
    actual = estimate_mean(size * (1 + 1e-15 * SIGNS), 0.01)
    assert actual.se == 0
    assert sorted([actual.lower / size - 1, actual.upper / size - 1]) == approx(
        [-1e-12, 1e-12], rel=1e-2, abs=0
    )
    assert estimate_mean(size * (1 + 1e-12 * SIGNS), 0.01).se > 0


def test_estimate_mean_detects_rounding_error_only_in_tiny_low_precision_values():
    with pytest.raises(ValueError, match="rounding error"):
        estimate_mean(SIGNS * 2.0**-31, 0.01)
    for values in SIGNS * 2.0**-29, 1 + SIGNS * 2.0**-31, (UNIFORM_GRID - 0.5) * 1e-15:
        assert estimate_mean(values, 0.01).se > 0


@pytest.mark.parametrize(("alpha", "is_refused"), [(1.2, True), (1.3, False), (3, False)])
def test_estimate_mean_rejects_only_clearly_infinite_variance(alpha, is_refused):
    """With 100 draws in the tail, α must be estimated below 2/1.6."""
    values = np.concatenate([UNIFORM_GRID[::2], -UNIFORM_GRID[::2]])
    values = np.sign(values) * np.abs(values) ** (-1 / alpha)
    values = np.random.default_rng(0).permutation(values)
    try:
        estimate_mean(values, 0.01)
    except ValueError:
        assert is_refused
    else:
        assert not is_refused


def test_estimate_mean_skips_the_tail_check_on_small_samples():
    def make_cauchy_sample(reps):
        return np.random.default_rng(0).permutation(
            stats.cauchy.ppf((np.arange(reps) + 0.5) / reps)
        )

    assert estimate_mean(make_cauchy_sample(1599) ** 3, 0.01).se > 0
    with pytest.raises(ValueError, match="no finite variance"):
        estimate_mean(make_cauchy_sample(1600) ** 3, 0.01)
