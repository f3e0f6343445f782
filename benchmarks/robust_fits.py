"""Time weighted, clustered and HAC fits, from the call to the coefficient table.

    uv run --with pyfixest python -m benchmarks.robust_fits [ROW_COUNT ...]

Every library runs with its default thread count. pyfixest has no array interface, so it takes a
formula in both tables.
"""

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.api as sm

import hatmatrix as hm
from benchmarks.timing import print_comparison, print_header

REGRESSORS = [f"x{j}" for j in range(1, 8)]
FORMULA = f"y ~ {' + '.join(REGRESSORS)}"
MAX_LAG = 6
ROWS_PER_CLUSTER = 20


def generate_data(row_count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(row_count, len(REGRESSORS))), columns=REGRESSORS)
    return data.assign(
        y=data.sum(axis=1) + rng.normal(size=row_count),
        w=rng.uniform(0.5, 2, row_count),
        firm=rng.integers(row_count // ROWS_PER_CLUSTER, size=row_count),
        time=np.arange(row_count),
    )


def compare_fits(data: pd.DataFrame, interface: str) -> None:
    X = sm.add_constant(data[REGRESSORS].to_numpy())
    y, w, firm = (data[name].to_numpy() for name in ("y", "w", "firm"))

    def fit(weights: Any = None) -> hm.Fit:
        if interface == "formula":
            return hm.ols(FORMULA, data, weights=weights)
        return hm.ols_arrays(X, y, weights=weights)

    def fit_statsmodels(model: Any, options: dict[str, Any], **model_options: Any) -> Any:
        if interface == "formula":
            return model.from_formula(FORMULA, data, **model_options).fit(**options)
        return model(y, X, **model_options).fit(**options)

    def read_table(result: hm.Fit) -> tuple[Any, ...]:
        return result.coef, result.se, result.t, result.p

    def read_statsmodels_table(result: Any) -> tuple[Any, ...]:
        return result.params, result.bse, result.tvalues, result.pvalues

    def read_pyfixest_table(**options: Any) -> tuple[Any, ...]:
        result = pyfixest.feols(FORMULA, data, **options)
        return result.coef(), result.se(), result.tstat(), result.pvalue()

    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": firm}, "use_t": True}
    hac_options = {"maxlags": MAX_LAG, "use_correction": True}
    hac = {"cov_type": "HAC", "cov_kwds": hac_options, "use_t": True}
    for label, jobs in {
        "Weighted": (
            lambda: read_table(fit(w)),
            lambda: read_statsmodels_table(fit_statsmodels(sm.WLS, {}, weights=w)),
            lambda: read_pyfixest_table(vcov="iid", weights="w"),
        ),
        "Clustered (CR1)": (
            lambda: read_table(fit().robust("CR1", cluster=firm)),
            lambda: read_statsmodels_table(fit_statsmodels(sm.OLS, clustered)),
            lambda: read_pyfixest_table(vcov={"CRV1": "firm"}),
        ),
        "HAC": (
            lambda: read_table(fit().robust("HAC", max_lag=MAX_LAG)),
            lambda: read_statsmodels_table(fit_statsmodels(sm.OLS, hac)),
            lambda: read_pyfixest_table(vcov="NW", vcov_kwargs={"lag": MAX_LAG, "time_id": "time"}),
        ),
    }.items():
        se, *peer_ses = (job()[1] for job in jobs)
        for peer_se in peer_ses:  # all three must be computing the same thing
            np.testing.assert_allclose(peer_se, se, rtol=1e-2)
        print_comparison(f"{label}, {interface}, {len(data):,} rows", *jobs, blas_threads=None)


def main(row_counts: list[int]) -> None:
    warnings.simplefilter("ignore")  # printing warnings would be timed too
    for interface in "arrays", "formula":
        print_header("statsmodels", "pyfixest")
        for row_count in row_counts or [500, 10_000, 100_000, 1_000_000]:
            compare_fits(generate_data(row_count), interface)


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]])
