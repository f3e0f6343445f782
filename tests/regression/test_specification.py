import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.diagnostic import het_white

import hatmatrix as hm


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_white_test_counts_redundant_products_once():
    fit = hm.ols("log(wage) ~ educ + exper + I(exper^2) + female", hm.load("wages"))
    result = fit.test_heteroskedasticity("white")
    assert result.df == 12  # 14, less female² and exper × exper
    assert (result.statistic, result.pvalue) == approx(het_white(fit.residuals, fit.X)[:2])


def test_specification_tests_are_invariant_to_offsets_units_and_aliased_columns():
    data = hm.load("wages")
    fit = hm.ols("wage ~ educ + female", data)
    shifted = hm.ols("I(1e3 * wage + 1e10) ~ I(educ + 1e9) + female + I(1 - female)", data)
    for run_test in (
        lambda fit: fit.test_heteroskedasticity(),
        lambda fit: fit.test_heteroskedasticity("white"),
        lambda fit: fit.test_autocorrelation(2),
        lambda fit: fit.test_functional_form(),
        lambda fit: fit.test_lack_of_fit(),
    ):
        actual, expected = run_test(shifted), run_test(fit)
        assert (actual.statistic, actual.df) == (approx(expected.statistic), expected.df)


def test_reset_drops_a_power_that_is_in_the_column_space():
    data = hm.load("wages").assign(x=lambda rows: np.minimum(rows.numdep, 2))
    fit = hm.ols("wage ~ x", data)
    result, expected = fit.test_functional_form(), fit.test_lack_of_fit()
    assert (result.statistic, result.df) == (approx(expected.statistic), (1, 523))


@pytest.mark.parametrize("kind", ["CR1", "CR2"])
@pytest.mark.parametrize("formula", ["invest ~ value + capital", "invest ~ 0 + value + capital"])
def test_reset_on_a_clustered_fit_is_the_clustered_wald_test(kind, formula):
    data = hm.load("grunfeld")
    fit = hm.ols(formula, data)
    augmented = hm.ols(f"{formula} + I(f^2) + I(f^3)", data.assign(f=fit.fitted))
    expected = augmented.robust(kind, cluster=data.firm).test("I(f^2) = I(f^3) = 0")
    result = fit.robust(kind, cluster=data.firm).test_functional_form()
    assert (result.statistic, *result.df) == approx((expected.statistic, *expected.df))


def test_specification_test_states_its_conclusion():
    fit = hm.ols("foodexp ~ income", hm.load("engel"))
    assert repr(fit.robust("HC1").test_heteroskedasticity(alpha=0.01)).splitlines() == [
        "H0: the errors have equal variances",
        "χ²(1) = 109.3, p = 1.42e-25 (Breusch-Pagan test, Koenker's form)",
        "Reject H0 at the 1% level: data like these would be unlikely if it held.",
    ]


def test_breusch_pagan_is_zero_when_squared_residuals_are_constant():
    fit = hm.ols_arrays([1, 1, 2, 2, 4, 4], [0.1, 0.3, 0.2, 0.4, 0.4, 0.6])
    assert fit.test_heteroskedasticity().pvalue == approx(1)
