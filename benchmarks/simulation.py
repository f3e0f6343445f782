"""Time simulations, including their coefficients, standard errors and R², at default settings.

python -m benchmarks.simulation
"""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm

import hatmatrix as hm
from benchmarks.timing import measure_min_seconds
from hatmatrix.simulation import expect

# n, k, reps, and whether X is redrawn for each replication.
CASES = [
    (64, 5, 120_000, False),
    (10, 2, 500_000, False),
    (25, 3, 100_000, False),
    (200, 10, 40_000, False),
    (1_000, 50, 10_000, False),
    (20_000, 8, 500, False),
    (64, 5, 10_000, False),
    (64, 5, 1_000, False),
    (64, 5, 50_000, True),
    (200, 15, 5_000, True),
]
LOOP_REPS = 200  # the time of a statsmodels loop is scaled up from this many replications
SIGMA = 2
rng = np.random.default_rng(0)
measure_at_defaults = partial(measure_min_seconds, blas_threads=None)


def draw_designs(n: int, k: int, rng: np.random.Generator, reps: int) -> Any:
    X = np.ones((reps, n, k))
    X[:, :, 1:] = rng.standard_normal((reps, n, k - 1))
    return X


def simulate_with_hatmatrix(X: Any, beta: Any, reps: int, threads: int | None = None) -> Any:
    simulation = hm.simulate(X, beta, SIGMA, reps=reps, threads=threads)
    return simulation.coef, simulation.se, simulation.r_squared


def simulate_with_numpy(X: Any, beta: Any, reps: int) -> Any:
    """The vectorized code that a NumPy user would write."""
    X = X(rng, reps) if callable(X) else X
    n, k = X.shape[-2:]
    y = X @ beta + SIGMA * rng.standard_normal((reps, n))
    C = np.linalg.inv(X.mT @ X)
    if X.ndim == 2:
        b = y @ (X @ C)
        fitted = b @ X.T
    else:
        b = np.matvec(C, np.vecmat(y, X))
        fitted = np.matvec(X, b)
    sse = ((y - fitted) ** 2).sum(axis=1)
    se = np.sqrt(sse[:, None] / (n - k) * np.linalg.diagonal(C))
    return b, se, 1 - sse / (n * y.var(axis=1))


def simulate_with_statsmodels(X: Any, beta: Any) -> Any:
    results = []
    for design in X(rng, LOOP_REPS) if callable(X) else [X] * LOOP_REPS:
        fit = sm.OLS(design @ beta + SIGMA * rng.standard_normal(len(design)), design).fit()
        results.append((fit.params, fit.bse, fit.rsquared))
    return results


def measure_working_megabytes(X: Any, beta: Any, reps: int) -> float:
    """Peak memory, excluding the results."""
    tracemalloc.start()
    simulation = hm.simulate(X, beta, SIGMA, reps=reps)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak_bytes - simulation.coef.nbytes - 2 * simulation.ss_residual.nbytes) / 1e6


def print_case(n: int, k: int, reps: int, is_redrawn: bool) -> None:
    X = partial(draw_designs, n, k) if is_redrawn else draw_designs(n, k, rng, 1)[0]
    beta = np.arange(k)
    seconds, numpy_seconds = measure_at_defaults(
        lambda: simulate_with_hatmatrix(X, beta, reps), lambda: simulate_with_numpy(X, beta, reps)
    )
    one_thread_seconds, loop_seconds = measure_at_defaults(
        lambda: simulate_with_hatmatrix(X, beta, reps, threads=1),
        lambda: simulate_with_statsmodels(X, beta),
    )
    cells = [
        f"{'redrawn' if is_redrawn else 'fixed'}, {n:,} × {k}",
        f"{reps:,}",
        f"{1e3 * seconds:,.1f}",
        f"{1e3 * one_thread_seconds:,.1f}",
        f"{numpy_seconds / seconds:.1f}×",
        f"{loop_seconds * reps / LOOP_REPS / seconds:,.0f}×",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    print("| X | reps | hatmatrix, ms | With threads=1, ms | NumPy | statsmodels loop |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        print_case(*case)
    X, beta = draw_designs(64, 5, rng, 1)[0], np.arange(5)
    simulation = hm.simulate(X, beta, SIGMA)
    theory = SIGMA**2 * np.linalg.inv(X.T @ X)
    (seconds,) = measure_at_defaults(lambda: expect.covariance("", simulation.coef, theory))
    print(f"\nA verdict on the covariance of b, 100,000 replications: {1e3 * seconds:.0f} ms")
    for reps in 100_000, 10_000_000:
        megabytes = measure_working_megabytes(X, beta, reps)
        print(f"Memory beyond the results, {reps:,} replications: {megabytes:.1f} MB")


if __name__ == "__main__":
    main()
