"""Monte Carlo error: standard errors and confidence limits for a simulated mean or rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from hatmatrix.regression.linalg.arrays import Array

MIN_REPLICATIONS = 200


@dataclass(frozen=True)
class Estimate:
    """A simulated value, its standard error, and its confidence limits."""

    value: float
    se: float
    lower: float
    upper: float


def to_replication_matrix(name: str, values: Any) -> Array:
    """Validate the argument `name`, and reshape it to one row for each replication."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be numeric or boolean, but has dtype {array.dtype}.")
    if not array.ndim or len(array) < MIN_REPLICATIONS or not array.size:
        raise ValueError(
            f"{name} must have at least {MIN_REPLICATIONS} replications along its first "
            f"axis, but has shape {array.shape}."
        )
    if not np.isfinite(array).all():
        raise ValueError(
            f"{name} must be finite, but {np.sum(~np.isfinite(array)):,} of its {array.size:,} "
            "entries are NaN or infinite."
        )
    return array.reshape(len(array), -1)


def estimate_mean(values: Array, level: float) -> Estimate:
    """Estimate the mean of one column, with limits that miss it with probability `level`.

    A column of zeros and ones is a rate, and gets exact limits.
    """
    if values.dtype == bool or (values[0] in (0, 1) and np.isin(values, (0, 1)).all()):
        return _estimate_rate(values, level)
    return _estimate_continuous_mean(values.astype(float), level)


def _estimate_rate(events: Array, level: float) -> Estimate:
    """Clopper-Pearson limits."""
    reps, successes = len(events), int(events.sum())
    failures = reps - successes
    lower = special.betaincinv(successes, failures + 1, level / 2) if successes else 0.0
    upper = 1 - special.betaincinv(failures, successes + 1, level / 2) if failures else 1.0
    rate = successes / reps
    return Estimate(rate, float(np.sqrt(rate * (1 - rate) / reps)), float(lower), float(upper))


def _estimate_continuous_mean(values: Array, level: float) -> Estimate:
    """Limits from the central limit theorem, with Hall's (1992) correction for skewness.

    Squares and sums of squares are skewed, which matters at very small significance levels.
    """
    reps, mean, sd = len(values), float(values.mean()), float(values.std(ddof=1))
    if sd <= 1e-13 * abs(mean):  # constant, up to rounding error
        return Estimate(mean, 0.0, mean - 1e-12 * abs(mean), mean + 1e-12 * abs(mean))
    # Catastrophic cancellation leaves tiny values with few significant bits.
    if abs(mean) + sd < 1e-9 and np.mean(np.frexp(values[:500])[0] * 2.0**30 % 1 == 0) > 0.9:
        raise ValueError(
            "The simulated values are only rounding error: they are below 1e-9 and have few "
            "significant digits. Check an identity with `agree`."
        )
    standardized = (values - mean) / sd
    _validate_finite_variance(standardized)
    a = float((standardized * standardized) @ standardized) / reps / (3 * np.sqrt(reps))
    z = special.stdtrit(reps - 1, level / 2) * np.array([-1, 1]) - a / 2
    cube_root = np.cbrt(1 + 3 * a * z)
    lower, upper = mean - 3 * z / (cube_root**2 + cube_root + 1) * sd / np.sqrt(reps)
    return Estimate(mean, sd / float(np.sqrt(reps)), float(lower), float(upper))


def _validate_finite_variance(standardized: Array) -> None:
    """Apply Hill's estimator of α, for tails that decay like x^(−α). A variance needs α > 2."""
    tail_count = int(np.sqrt(len(standardized)))
    deviations = np.abs(standardized - np.median(standardized[:2001]))
    threshold, *_ = tail = np.partition(deviations, -tail_count - 1)[-tail_count - 1 :]
    if tail_count < 40 or not threshold or tail.max() ** 2 < 0.05 * len(standardized):
        return  # too few draws to estimate α, or no draw dominates the variance
    inverse_alpha = np.log(tail[1:] / threshold).mean()
    if inverse_alpha > (1 + 6 / np.sqrt(tail_count)) / 2:
        raise ValueError(
            "The simulated statistic seems to have no finite variance (estimated tail index "
            f"{1 / inverse_alpha:.1f}, below 2), so its mean has no Monte Carlo error. Test its "
            "distribution or a rate."
        )
