"""Every public quantity compared with statsmodels' on the course's own data."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from statsmodels.stats.outliers_influence import variance_inflation_factor

import hatmatrix as hm

MODELS = {
    "savings_and_loan": "profit_margin ~ revenue + offices",
    "wages": "np.log(wage) ~ educ + exper + I(exper**2) + female:married",
    "penn_world_table": "np.log(cgdpo) ~ np.log(cn) + np.log(emp)",
    "penguins": "body_mass_g ~ species + sex + flipper_length_mm + species:flipper_length_mm",
    "longley": "TOTEMP ~ GNPDEFL + GNP + UNEMP + ARMED + POP + YEAR",
    "engel": "foodexp ~ income",
    "state_crime": "murder ~ poverty + hs_grad + single",
    "grunfeld": "invest ~ firm + value + capital",
    "anscombe": "y ~ x",
}


def assert_close(actual, expected, atol=0):
    # statsmodels keeps about seven digits of Longley's covariances.
    np.testing.assert_allclose(np.asarray(actual, float), np.asarray(expected, float), 2e-7, atol)


@pytest.fixture(params=MODELS)
def fits(request):
    data, formula = hm.load(request.param), MODELS[request.param]
    return hm.ols(formula, data), sm.OLS.from_formula(formula, data).fit(), data.dropna()


def test_attributes_match_statsmodels(fits):
    fit, reference, _ = fits
    assert fit.names == reference.params.index.tolist()
    assert fit.residuals.index.equals(reference.resid.index)
    for name, expected in {
        "n": reference.nobs,
        "k": reference.df_model + 1,
        "df_residual": reference.df_resid,
        "X": reference.model.exog,
        "y": reference.model.endog,
        "coef": reference.params,
        "se": reference.bse,
        "t": reference.tvalues,
        "p": reference.pvalues,
        "fitted": reference.fittedvalues,
        "ss_total": reference.centered_tss,
        "ss_regression": reference.ess,
        "ss_residual": reference.ssr,
        "s2": reference.scale,
        "s": reference.scale**0.5,
        "r_squared": reference.rsquared,
        "adj_r_squared": reference.rsquared_adj,
        "multiple_r": np.corrcoef(reference.fittedvalues, reference.model.endog)[0, 1],
        "log_likelihood": reference.llf,
        "aic": reference.aic + 2,
    }.items():
        assert_close(getattr(fit, name), expected)
    assert_close(fit.residuals, reference.resid, atol=1e-14)  # one of Anscombe's is exactly 0
    scale = np.outer(reference.bse, reference.bse)
    assert fit.cov.to_numpy() / scale == approx(reference.cov_params().to_numpy() / scale, abs=1e-9)


@pytest.mark.parametrize("kind", [None, "HC0", "HC1", "HC2", "HC3"])
def test_tests_and_intervals_match_statsmodels(fits, kind):
    fit, reference, data = fits
    if kind:
        fit, reference = fit.robust(kind), reference.model.fit(cov_type=kind, use_t=True)
    assert_close(fit.se, reference.bse)
    assert_close(np.diag(fit.cov), reference.bse**2)
    assert_close(fit.conf_int(0.9), reference.conf_int(0.1))
    assert_close(fit.overall_f.statistic, reference.fvalue)
    assert_close(np.log(fit.overall_f.pvalue), np.log(reference.f_pvalue))
    R, r = np.eye(fit.k)[-2:], 0.9 * reference.params.to_numpy()[-2:]
    assert_close(fit.test(R=R, r=r).statistic, reference.f_test((R, r)).fvalue)
    assert_close(
        fit.test(R=R[1], r=r[1], alternative="less").statistic,
        reference.t_test((R[1], r[1])).tvalue,
    )
    frame = reference.get_prediction(data).summary_frame(0.2).drop(columns="mean_se")
    table = fit.predict(data, level=0.8).drop(columns="extrapolating")
    assert_close(table, frame.iloc[:, : 3 if kind else 5])


def test_influence_matches_statsmodels(fits):
    fit, reference, _ = fits
    table, expected = fit.influence(), reference.get_influence()
    assert_close(fit.leverage, expected.hat_matrix_diag)
    assert_close(table.leverage, expected.hat_matrix_diag)
    assert_close(table.studentized, expected.resid_studentized_external, atol=1e-14)
    assert_close(table.cooks_distance, expected.cooks_distance[0], atol=1e-28)


def test_anova_matches_statsmodels(fits):
    fit, reference, _ = fits
    assert_close(fit.anova(by_term=True).iloc[:-1], sm.stats.anova_lm(reference))
    regression = [
        reference.df_model,
        reference.ess,
        reference.mse_model,
        reference.fvalue,
        reference.f_pvalue,
    ]
    assert_close(fit.anova().loc["Regression"], regression)
    assert_close(fit.anova().loc["Total"][:2], [reference.nobs - 1, reference.centered_tss])


def test_standardized_and_vif_match_statsmodels(fits):
    fit, reference, _ = fits
    X, y = reference.model.exog, reference.model.endog
    U = (X[:, 1:] - X[:, 1:].mean(axis=0)) / X[:, 1:].std(axis=0)
    assert_close(fit.standardized(), sm.OLS((y - y.mean()) / y.std(), U).fit().params)
    assert_close(fit.vif(), [variance_inflation_factor(X, j) for j in range(1, fit.k)])


def test_compare_matches_statsmodels(fits):
    fit, reference, _ = fits
    X, y = reference.model.exog, reference.model.endog
    result = hm.compare(hm.ols_arrays(X[:, :-1], y), fit)
    expected = reference.compare_f_test(sm.OLS(y, X[:, :-1]).fit())
    assert_close([result.statistic, result.pvalue, result.df[0]], expected)


def test_fit_without_intercept_matches_statsmodels():
    data = hm.load("engel")
    fit = hm.ols("foodexp ~ 0 + income", data)
    reference = sm.OLS(data.foodexp, data.income).fit()
    assert_close(
        [fit.ss_total, fit.adj_r_squared], [reference.uncentered_tss, reference.rsquared_adj]
    )
    assert_close(fit.overall_f.statistic, reference.fvalue)
    assert_close(fit.robust().overall_f.statistic, (reference.params / reference.HC3_se) ** 2)
    for call in fit.vif, fit.standardized:
        with pytest.raises(ValueError, match="intercept"):
            call()


@pytest.mark.parametrize("log", ["log", "np.log", "log10", "log2"])
def test_back_transform_matches_statsmodels(log):
    data = hm.load("wages")
    reference = sm.OLS.from_formula("np.log(wage) ~ educ", data).fit()
    frame = np.exp(reference.get_prediction(data).summary_frame())
    table = hm.ols(f"{log}(wage) ~ educ", data).back_transform(data)
    assert_close(
        table[["median", "lower", "upper"]], frame[["mean", "obs_ci_lower", "obs_ci_upper"]]
    )
    assert_close(table["mean"], frame["mean"] * np.exp(reference.scale / 2))
