"""Weights, robust errors, contrasts and diagnostics, against reference/generate.R's values."""

import json
from pathlib import Path

import numpy as np
import pytest

import hatmatrix as hm

REFERENCE = json.loads((Path(__file__).parent / "reference" / "values.json").read_text())


def assert_close(actual, expected, rtol=1e-9, atol=0):
    np.testing.assert_allclose(np.asarray(actual, float), np.asarray(expected, float), rtol, atol)


def flatten_test(result):
    return np.hstack([result.statistic, result.df, result.pvalue])


@pytest.fixture(params=["unweighted", "weighted"])
def weighting(request):
    return request.param


@pytest.fixture
def fit_model(weighting):
    return lambda formula, data: hm.ols(
        formula, data, weights="w" if weighting == "weighted" else None
    )


@pytest.fixture
def series(fit_model, weighting):
    data = hm.load("grunfeld").query("firm == 'IBM'").assign(w=lambda rows: 100 / rows.value)
    return fit_model("invest ~ value + capital", data), REFERENCE["series"][weighting]


@pytest.fixture
def penguins():
    return hm.load("penguins").assign(w=lambda rows: 40 / rows.bill_length_mm)


def test_coefficient_table_and_statistics_match_lm(series):
    fit, expected = series
    assert fit.to_frame().columns.tolist() == ["coef", "se", "t", "p", "lower", "upper"]
    assert_close(fit.to_frame(level=0.9), expected["table"])
    assert_close(fit.residuals, expected["residuals"])
    assert_close(fit.fitted + fit.residuals, fit.y)
    statistics = [fit.s, fit.r_squared, fit.adj_r_squared, fit.overall_f.statistic]
    statistics += [fit.log_likelihood, fit.aic, fit.bic, fit.press]
    assert_close(statistics, expected["statistics"])


def test_influence_and_vif_match_lm_and_car(series):
    fit, expected = series
    assert_close(fit.influence(), expected["influence"])
    assert_close(fit.dfbetas(), expected["dfbetas"])
    assert_close(fit.vif(), expected["vif"])


def test_predictions_match_lm(series):
    fit, expected = series
    table = fit.predict({"value": [300, 900], "capital": [50, 240]}, weights=[0.5, 2])
    assert_close(table[["fit", "mean_lower", "mean_upper"]], expected["mean_interval"])
    assert_close(table[["fit", "lower", "upper"]], expected["forecast_interval"])


def test_hc_and_hac_covariances_match_sandwich(series):
    fit, expected = series
    for kind, covariance in expected["hc"].items():
        assert_close(fit.robust(kind).cov, covariance)
    for max_lag, covariance in expected["hac"].items():
        assert_close(fit.robust("HAC", max_lag=int(max_lag)).cov, covariance)
    assert_close(fit.robust("HAC").cov, expected["hac"]["2"])


def test_specification_tests_match_lmtest(series):
    fit, expected = series
    assert_close(flatten_test(fit.test_heteroskedasticity()), expected["breusch_pagan"])
    assert_close(flatten_test(fit.test_heteroskedasticity(method="white")), expected["white"])
    results = fit.test_autocorrelation(), fit.test_autocorrelation(max_lag=3)
    assert_close([flatten_test(result) for result in results], expected["breusch_godfrey"])
    assert_close(fit.durbin_watson, expected["durbin_watson"])
    assert_close(flatten_test(fit.test_functional_form()), expected["reset"])
    robust = fit.robust("HC3").test_functional_form()
    assert_close([robust.statistic, robust.pvalue], expected["robust_reset"], rtol=1e-7)


def test_lack_of_fit_matches_anova_of_cell_means(fit_model, weighting, penguins):
    result = fit_model("body_mass_g ~ flipper_length_mm + sex", penguins).test_lack_of_fit()
    assert_close(flatten_test(result), REFERENCE["lack_of_fit"][weighting])


@pytest.mark.parametrize("formula", REFERENCE["panel"])
def test_clustered_errors_match_sandwich_and_clubsandwich(fit_model, weighting, formula):
    data = hm.load("grunfeld").assign(w=lambda rows: 100 / rows.value)
    data = data[data.year - 1935 < 2 * data.firm.factorize()[0] + 1]
    fit, expected = fit_model(formula, data), REFERENCE["panel"][formula][weighting]
    cr1, cr2 = (fit.robust(kind, cluster=data.firm) for kind in ("CR1", "CR2"))
    # R sorts the firms in another order. With cluster dummies, clubSandwich's CR2 has about 8
    # digits; test_covariance.py holds it to its definition to 11.
    assert_close(np.sort(cr1.se), np.sort(expected["cr1_se"]))
    assert_close(np.sort(cr2.se), np.sort(expected["cr2_se"]), rtol=1e-7)
    assert_close([cr2.test(f"{name} = 0").df[1] for name in fit.names[-2:]], expected["cr2_df"])
    assert_close(cr2.p[-2:], expected["cr2_p"], rtol=1e-7)
    joint = cr2.test("value = capital = 0")
    assert_close([joint.statistic, joint.df[1], joint.pvalue], expected["cr2_joint"], rtol=1e-7)
    contrast = cr2.estimate_contrast("value + 6 capital").iloc[0]
    assert_close(
        contrast[["estimate", "se", "lower", "upper"]], expected["cr2_contrast"], rtol=1e-7
    )


@pytest.mark.parametrize("formula", REFERENCE["factorial"])
@pytest.mark.parametrize(
    "coding",
    ["species", "C(species, Treatment('Gentoo'))", "C(species, contr.helmert)", "0 + species"],
)
def test_anova_types_match_car_under_any_coding(fit_model, weighting, penguins, formula, coding):
    fit = fit_model(formula.replace("species", coding), penguins)
    expected = REFERENCE["factorial"][formula][weighting]
    for sum_type in 2, 3:
        table = fit.anova(type=sum_type)[["df", "ss", "f", "p"]]
        assert_close(table, expected[f"type_{sum_type}"], rtol=1e-7)


@pytest.mark.parametrize("formula", REFERENCE["factorial"])
@pytest.mark.parametrize("coding", ["species", "C(species, contr.sum)", "0 + species"])
def test_compare_levels_matches_emmeans(fit_model, weighting, penguins, formula, coding):
    fit = fit_model(formula.replace("species", coding), penguins)
    for method, expected in REFERENCE["factorial"][formula][weighting]["pairs"].items():
        # R's ptukey and qtukey have about 8 digits, and ptukey stops near 1e-12.
        tolerances = (1e-6, 1e-8) if method == "tukey" else (1e-8, 0)
        assert_close(fit.compare_levels("species", method=method), expected, *tolerances)
