"""Error distributions. Each has mean 0 and variance 1, so that σ is the standard deviation."""

from collections.abc import Callable

import numpy as np

from hatmatrix.regression.linalg.arrays import Array

type ErrorSampler = Callable[[np.random.Generator, tuple[int, ...]], Array]

ERROR_SAMPLERS: dict[str, ErrorSampler] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.uniform(-np.sqrt(3), np.sqrt(3), shape),
    "laplace": lambda rng, shape: rng.laplace(0, np.sqrt(0.5), shape),
    "skewed": lambda rng, shape: rng.standard_exponential(shape) - 1,
}


def student_t(df: float) -> ErrorSampler:
    """Student's t errors, scaled to variance 1: `errors=student_t(5)`."""
    if not 2 < df < np.inf:
        raise ValueError(
            f"df must be finite, and above 2 for the errors to have a variance, not {df}."
        )
    return lambda rng, shape: rng.standard_t(df, shape) * np.sqrt((df - 2) / df)


def get_error_sampler(errors: str | ErrorSampler) -> ErrorSampler:
    """Look up a distribution by name. A function of (rng, shape) is returned unchanged."""
    if callable(errors):
        return errors
    if not isinstance(errors, str) or errors not in ERROR_SAMPLERS:
        raise ValueError(
            f"errors must be one of {', '.join(map(repr, ERROR_SAMPLERS))}, student_t(df) or a "
            f"function of (rng, shape), not {errors!r}."
        )
    return ERROR_SAMPLERS[errors]


def apply_ar1_filter(draws: Array, phi: float) -> Array:
    """Give uncorrelated draws the correlations φ^|i − j| along each row, keeping variance 1.

    `draws` is modified.

    >>> apply_ar1_filter(np.array([[1.0, 0, 0]]), phi=0.5)
    array([[1.  , 0.5 , 0.25]])
    """
    from scipy.signal import lfilter

    draws[:, 1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], draws, axis=1)
