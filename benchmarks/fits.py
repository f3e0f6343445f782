"""Time array fits against the peers that give inference, from the call to the last statistic.

    uv run --with polars-ols --with pyfixest python -m benchmarks.fits

Each peer receives its own type of data frame, built before the timer starts.
"""

import os
import tracemalloc
import warnings
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm

import hatmatrix as hm
from benchmarks.features import read_statistics, read_statsmodels_statistics
from benchmarks.timing import Job, print_comparison, print_header

WELL_CONDITIONED_SHAPES = [
    (25, 3),
    (300, 6),
    (1_000, 10),
    (4_000, 35),
    (100_000, 20),
    (400_000, 8),
    (5_000, 500),
    (1_000_000, 50),
]
ILL_CONDITIONED_SHAPES = [(25, 3), (1_000, 10), (100_000, 20), (5_000, 500)]
rng = np.random.default_rng(0)


def generate_problem(n: int, k: int, condition: float = 1) -> tuple[Any, Any]:
    Z = rng.normal(size=(n, k - 1))
    if condition > 1:
        rotation = np.linalg.qr(rng.normal(size=(k - 1, k - 1))).Q
        Z = Z * np.geomspace(1, 1 / condition, k - 1) @ rotation
    X = np.column_stack([np.ones(n), Z + rng.normal(size=k - 1)])
    return X, X @ rng.normal(size=k) + rng.normal(size=n)


def make_polars_and_pyfixest_jobs(X: Any, y: Any) -> list[Job]:
    os.environ["POLARS_MAX_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"  # read on import
    import polars as pl
    import polars_ols
    import pyfixest

    names = [f"x{j}" for j in range(X.shape[1])]
    columns = dict(zip(names, X.T.copy(), strict=True)) | {"y": y}
    polars_frame, pandas_frame = pl.DataFrame(columns), pd.DataFrame(columns)
    query = polars_ols.compute_least_squares("y", *names, mode="statistics")
    formula = "y ~ " + " + ".join(names[1:])
    return [
        lambda: polars_frame.select(query).item(),
        lambda: pyfixest.feols(formula, pandas_frame, vcov="iid").tidy(),
    ]


def compare_fits(n: int, k: int, condition: float = 1) -> None:
    X, y = generate_problem(n, k, condition)
    label = f"{n:,} × {k}"
    peer_jobs: list[Job] = [lambda: read_statsmodels_statistics(sm.OLS(y, X).fit())]
    if condition > 1:
        label += f", condition {condition:.0e}"
    else:
        peer_jobs += make_polars_and_pyfixest_jobs(X, y)
    print_comparison(label, lambda: read_statistics(hm.ols_arrays(X, y)), *peer_jobs)


def measure_working_megabytes(X: Any, y: Any) -> float:
    """Peak memory, excluding the fit's copy of X and y and its residuals."""
    tracemalloc.start()
    read_statistics(hm.ols_arrays(X, y))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak_bytes - X.nbytes - 2 * y.nbytes) / 1e6


def main() -> None:
    warnings.simplefilter("ignore")  # printing warnings would be timed too
    print_header("statsmodels", "polars-ols", "pyfixest")
    for n, k in WELL_CONDITIONED_SHAPES:
        compare_fits(n, k)
    print_header("statsmodels")
    for n, k in ILL_CONDITIONED_SHAPES:
        for condition in 1e5, 1e10:
            compare_fits(n, k, condition)
    for condition in 1, 1e5:
        megabytes = measure_working_megabytes(*generate_problem(1_000_000, 50, condition))
        print(f"\n1,000,000 × 50, condition {condition:.0e}: {megabytes:.0f} MB of working memory")


if __name__ == "__main__":
    main()
