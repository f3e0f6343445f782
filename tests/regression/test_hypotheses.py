import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

import hatmatrix as hm


def test_one_sided_test_uses_the_t_distribution(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    t = (fit.coef["x"] - 3) / fit.se["x"]
    greater, less = (fit.test("x = 3", alternative=side) for side in ("greater", "less"))
    assert (greater.statistic, greater.df) == (approx(t), 3)
    assert (greater.pvalue, less.pvalue) == approx((stats.t.sf(t, 3), stats.t.cdf(t, 3)))
    assert fit.test("3 = x", alternative="greater").pvalue == approx(less.pvalue)
    assert "H0: x = 3   H1: x < 3" in repr(less)
    assert less.conclusion.startswith("Reject H0 at the 5% level")
    assert fit.test("x = 3", alternative="less", alpha=0.01).conclusion.startswith("Do not reject")


def test_power_matches_numerical_integration(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    shift = 1.5 / (2 * fit.se["x"] / fit.s)

    def integrate_tail(critical, shift):
        def given(chi2):
            return stats.norm.sf(critical * np.sqrt(chi2 / 3) - shift) * stats.chi2.pdf(chi2, 3)

        return integrate.quad(given, 0, np.inf)[0]

    def power(**options):
        return fit.power("x = 1", beta={"x": 2.5}, sigma=2, **options)

    one, two = stats.t.isf([0.05, 0.025], 3)
    assert power() == approx(integrate_tail(two, shift) + integrate_tail(two, -shift))
    assert power(alternative="greater") == approx(integrate_tail(one, shift))
    assert power(alternative="less") == approx(integrate_tail(one, -shift))


def test_power_ranges_from_alpha_to_one(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    assert fit.power("x = z = 0", beta=[5, 0, 0], alpha=0.1) == approx(0.1)
    assert fit.power("x = z = 0", beta=[5, 1e9, 0]) == approx(1)
    assert fit.power("x = 0", beta={"x": -1e9}, alternative="greater") == approx(0)
    noncentrality = fit.overall_f.statistic * 2
    expected = stats.ncf.sf(stats.f.isf(0.05, 2, 3), 2, 3, noncentrality)
    assert fit.power("x = z = 0", beta=fit.coef) == approx(expected)
    with pytest.raises(ValueError, match="value for 'x', 'z'"):
        fit.power("x = z", beta={"x": 1})
    with pytest.raises(ValueError, match="positive"):
        fit.power("x = 0", beta={"x": 1}, sigma=0)


def test_compare_matches_the_wald_test(six_row_frame):
    small, big = hm.ols("y ~ x", six_row_frame), hm.ols("y ~ x + z", six_row_frame)
    result = hm.compare(small, big)
    assert (result.hypothesis, result.df) == ("z = 0", (1, 3))
    assert result.pvalue == approx(big.p["z"])
    summed = hm.compare(hm.ols("y ~ I(x + z)", six_row_frame), big)
    assert summed.statistic == approx(big.test("x = z").statistic)


def test_compare_rejects_fits_to_different_rows(six_row_frame):
    six_row_frame["z"] = six_row_frame.z.mask(six_row_frame.index == 2)
    with pytest.raises(ValueError, match=r"different rows \(6 and 5\).*dropna"):
        hm.compare(hm.ols("y ~ x", six_row_frame), hm.ols("y ~ x + z", six_row_frame))
    result = hm.compare(hm.ols("y ~ x", six_row_frame.dropna()), hm.ols("y ~ x + z", six_row_frame))
    assert (result.statistic, result.df) == (approx(1.399599, abs=1e-6), (1, 2))


@pytest.mark.parametrize(
    ("small", "big", "message"),
    [
        ("y ~ x", "y ~ z + g", "not nested"),
        ("y ~ x", "y ~ z", "not nested"),
        ("y ~ I(x + 1e11)", "y ~ z + g", "not nested"),
        ("y ~ x", "y ~ 0 + x + z + I(x * z)", "not nested"),
        ("log(y) ~ x", "y ~ x + z", "different responses"),
        ("y ~ x + z", "y ~ x", "larger one"),
        ("y ~ x", "y ~ I(2 * x)", "same model"),
    ],
)
def test_compare_rejects_fits_that_are_not_nested(six_row_frame, small, big, message):
    with pytest.raises(ValueError, match=message):
        hm.compare(hm.ols(small, six_row_frame), hm.ols(big, six_row_frame))


def test_result_states_its_hypothesis_and_alpha(six_row_frame):
    small, big = hm.ols("y ~ x", six_row_frame), hm.ols("y ~ x + z + I(z^2)", six_row_frame)
    assert hm.compare(small, big).hypothesis == "z = I(z ** 2) = 0"
    assert hm.compare(small.restrict("x = 1"), big).hypothesis == "x = 1, z = 0, I(z ** 2) = 0"
    assert hm.compare(small, hm.ols("y ~ x + I(2*x) + z", six_row_frame)).hypothesis == "z = 0"
    arrays = (
        hm.ols_arrays(six_row_frame.x, six_row_frame.y),
        hm.ols_arrays(six_row_frame[["z", "x"]].to_numpy(), six_row_frame.y),
    )
    for pair in (
        (hm.ols("y ~ I(x + z)", six_row_frame), big),
        arrays,
        (small, hm.ols_arrays(six_row_frame[["x", "z"]], six_row_frame.y)),
    ):
        assert hm.compare(*pair).hypothesis == "the smaller model holds"
    assert hm.ols("y ~ 0 + x", six_row_frame).overall_f.hypothesis == "all coefficients are 0"
    robust = small.robust("HC2")
    for test in hm.compare(small, big), small.overall_f, robust.overall_f, small.test("x = 0"):
        assert test.alpha == 0.05
    assert hm.compare(small, big, alpha=0.5).alpha == small.test("x = 0", alpha=0.5).alpha == 0.5
    for test in robust.overall_f, robust.test("x = 0", alternative="less"):
        assert test.result.endswith(" (Wald test, HC2 errors)")
    assert robust.overall_f.hypothesis == "all slopes are 0"
    assert big.test("-x + z/3 - 2 Intercept = 1/3").hypothesis == (
        "−2 Intercept − x + 0.333333333333 z = 0.333333333333"
    )


def test_undefined_overall_f_gives_the_reason(six_row_frame):
    fits = {
        "the model has no slopes": hm.ols("y ~ 1", six_row_frame),
        "the fit is exact": hm.ols("I(2 * x) ~ x", six_row_frame),
        "no residual df are left": hm.ols("y ~ C(x)", six_row_frame),
        "the robust covariance of the slopes is singular": hm.ols(
            "y ~ g", six_row_frame.assign(y=[2, 2, 7, 7, 11, 13])
        ).robust(),
    }
    for reason, fit in fits.items():
        test = fit.overall_f
        assert (test.conclusion, test.df) == (
            f"There is no test: {reason}.",
            (fit.k - 1, fit.df_residual),
        )
        assert np.isnan([test.statistic, test.pvalue]).all()


def test_power_accepts_a_matrix_and_a_partial_beta(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    critical, shift = stats.t.isf(0.1, 3), 0.5 / (0.25 * fit.se["x"] / fit.s)
    options = {"beta": {"x": 2.5}, "sigma": 0.25, "alternative": "greater", "alpha": 0.1}
    assert fit.power(R=[0, 0.5, 0], r=1, **options) == approx(stats.nct.sf(critical, 3, shift))
    assert fit.power("x = 0", beta=[np.nan, 0, np.nan], sigma=1) == approx(0.05)


def test_compare_treats_a_rounded_column_as_nested(six_row_frame):
    big = hm.ols("y ~ x + z", six_row_frame)
    for term in "I(x / 3 + 1e9)", "I(x + 1e-12 * x^2)":
        assert hm.compare(hm.ols(f"y ~ {term}", six_row_frame), big).pvalue == approx(
            big.p["z"], 1e-5
        )
    origin = hm.ols("y ~ 0 + x + z", six_row_frame)
    assert hm.compare(hm.ols("y ~ 0 + I(x / 3)", six_row_frame), origin).pvalue == approx(
        origin.p["z"]
    )


@pytest.mark.parametrize(("column", "message"), [("x", "not nested"), ("y", "different responses")])
def test_compare_detects_one_changed_value_in_a_shared_column(six_row_frame, column, message):
    changed = six_row_frame.astype({column: float})
    changed.loc[4, column] += 1e-6
    with pytest.raises(ValueError, match=message):
        hm.compare(hm.ols("y ~ x", changed), hm.ols("y ~ x + z", six_row_frame))
