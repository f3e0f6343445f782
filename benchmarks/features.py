"""Time formula fits and the methods of a `Fit`, against statsmodels.

python -m benchmarks.features [ROW_COUNT ...]
"""

import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.regression.linear_model import OLSResults, RegressionResultsWrapper
from statsmodels.stats.outliers_influence import variance_inflation_factor

import hatmatrix as hm
from benchmarks.timing import print_comparison, print_header

FORMULA = "y ~ a + b + I(a**2) + g"
DATA_LITERAL = "{'y': [2, 3, 7, 6, 11], 'x': [1, 2, 3, 4, 5]}"
REPEATED_CALLS = ("`test`", "`compare`", "`conf_int`", "Summary")  # caching matters most to these
rng = np.random.default_rng(0)


def read_statistics(fit: hm.Fit) -> tuple[Any, ...]:
    return fit.coef, fit.se, fit.t, fit.p, fit.r_squared, fit.overall_f.statistic


def read_statsmodels_statistics(fit: Any) -> tuple[Any, ...]:
    return fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.rsquared, fit.fvalue


def read_statsmodels_influence(fit: Any) -> tuple[Any, ...]:
    """Its externally studentized residuals take n refits, so this reads the internal ones."""
    influence = fit.get_influence()
    return influence.hat_matrix_diag, influence.resid_studentized_internal, influence.cooks_distance


def copy_uncached(fit: hm.Fit) -> hm.Fit:
    """The same fit, with none of its cached properties computed."""
    return hm.Fit(replace(fit.estimates))


def copy_peer_uncached(fit: Any) -> Any:
    """The same for a statsmodels fit, built as its `fit()` builds it."""
    params, covariance = np.asarray(fit.params), np.asarray(fit.normalized_cov_params)
    return RegressionResultsWrapper(OLSResults(fit.model, params, covariance))


def compare_features(row_count: int, *, first_call: bool) -> None:
    """With `first_call`, both sides start without caches. Otherwise both keep theirs."""
    data = pd.DataFrame(rng.normal(size=(row_count, 3)), columns=["y", "a", "b"])
    data["g"] = np.resize(["north", "south", "east"], row_count)

    def fit_peer(formula: str) -> Any:
        return sm.OLS.from_formula(formula, data).fit()

    def get_fit(index: int = 0) -> hm.Fit:
        return copy_uncached(fits[index]) if first_call else fits[index]

    def get_peer(index: int = 0) -> Any:
        return copy_peer_uncached(peer_fits[index]) if first_call else peer_fits[index]

    fits = [hm.ols(formula, data) for formula in (FORMULA, "y ~ a")]
    peer_fits = [fit_peer(formula) for formula in (FORMULA, "y ~ a")]
    X = peer_fits[0].model.exog
    for label, jobs in {
        "Formula fit": (
            lambda: read_statistics(hm.ols(FORMULA, data)),
            lambda: read_statsmodels_statistics(fit_peer(FORMULA)),
        ),
        "`predict`": (
            lambda: get_fit().predict(data),
            lambda: get_peer().get_prediction(data).summary_frame(),
        ),
        "`test`": (
            lambda: get_fit().test("a = b, b = 0"),
            lambda: get_peer().f_test("a = b, b = 0"),
        ),
        "`compare`": (
            lambda: hm.compare(get_fit(1), get_fit()),
            lambda: sm.stats.anova_lm(get_peer(1), get_peer()),
        ),
        "`anova` by term": (
            lambda: get_fit().anova(by_term=True),
            lambda: sm.stats.anova_lm(get_peer()),
        ),
        "`conf_int`": (lambda: get_fit().conf_int(), lambda: get_peer().conf_int()),
        "`influence`": (
            lambda: get_fit().influence(),
            lambda: read_statsmodels_influence(get_peer()),
        ),
        "`robust`": (
            lambda: get_fit().robust().se,
            lambda: peer_fits[0].model.fit(cov_type="HC3").bse,
        ),
        "`vif`": (
            lambda: get_fit().vif(),
            lambda: [variance_inflation_factor(X, j) for j in range(1, X.shape[1])],
        ),
        "Summary": (lambda: repr(get_fit()), lambda: str(get_peer().summary())),
    }.items():
        if first_call or label in REPEATED_CALLS:
            call = "" if first_call else ", repeated"
            print_comparison(f"{label}{call}, {row_count:,} rows", *jobs)


def run_in_subprocess(code: str) -> None:
    subprocess.run([sys.executable, "-c", code], check=True)


def main(row_counts: list[int]) -> None:
    print_header("statsmodels")
    for row_count in row_counts or [25, 3_000, 100_000, 1_000_000]:
        for first_call in True, False:
            compare_features(row_count, first_call=first_call)
    print_comparison(
        "Start Python, import, and fit a formula",
        lambda: run_in_subprocess(f"import hatmatrix as hm; hm.ols('y ~ x', {DATA_LITERAL}).p"),
        lambda: run_in_subprocess(
            f"from statsmodels.formula.api import ols; ols('y ~ x', {DATA_LITERAL}).fit().pvalues"
        ),
    )


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]])
