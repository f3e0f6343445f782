import json
import pickle
import re
from decimal import Decimal
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm

SIMPLE_COEF = approx([-0.8, 2.228571], abs=1e-6)
MULTIPLE_COEF = approx([-1.086433, 1.667396, 0.613786], abs=1e-6)


def test_fit_matches_the_published_table_to_its_last_digit(savings_fit):
    fit = savings_fit
    table = json.loads((files("hatmatrix.data") / "savings_and_loan.expected.json").read_bytes())
    pairs = [
        (table["observations"], fit.n),
        (table["multiple_r"], fit.multiple_r),
        (table["r_squared"], fit.r_squared),
        (table["adjusted_r_squared"], fit.adj_r_squared),
        (table["standard_error"], fit.s),
    ]
    for source, row in table["anova"].items():
        pairs += [(text, fit.anova().loc[source.title(), name]) for name, text in row.items()]
    for j, row in enumerate(table["coefficients"].values()):
        actual = {"estimate": fit.coef, "se": fit.se, "t": fit.t, "p": fit.p}
        pairs += [(text, actual[name].iloc[j]) for name, text in row.items()]
    assert len(pairs) == 27
    for text, value in pairs:
        printed = Decimal(text)
        assert Decimal(float(value)).quantize(printed) == printed


def test_ols_arrays_adds_an_intercept(six_row_frame):
    assert hm.ols_arrays(six_row_frame.x, six_row_frame.y).coef == SIMPLE_COEF
    assert hm.ols_arrays(six_row_frame[["x", "z"]], six_row_frame.y).coef == MULTIPLE_COEF


def test_ols_arrays_uses_a_constant_column_as_the_intercept(six_row_frame):
    fit = hm.ols_arrays(np.column_stack([six_row_frame.x, np.full(6, 2)]), six_row_frame.y)
    assert fit.coef == approx([2.228571, -0.4], abs=1e-6)
    assert fit.r_squared == approx(0.924620, abs=1e-6)
    assert fit.anova(by_term=True).df.tolist() == [1, 4, 5]


def test_intercept_only_fit_estimates_the_mean(six_row_frame):
    fit = hm.ols("y ~ 1", six_row_frame)
    assert (fit.coef.tolist(), fit.r_squared) == ([7.0], 0.0)
    assert fit.se.tolist() == approx([six_row_frame.y.sem()])
    assert "no slopes" in fit.overall_f.conclusion
    assert fit.predict(six_row_frame).fit.tolist() == [7.0] * 6


def test_aic_counts_the_error_variance(six_row_frame):
    assert hm.ols("y ~ x", six_row_frame).aic == approx(24.02519, abs=5e-6)


def test_unpickled_fit_gives_the_same_predictions(six_row_frame):
    fit = hm.ols("log(y) ~ center(x) + C(g, contr.sum) + I(z - z.mean())", six_row_frame)
    loaded = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(loaded.predict(six_row_frame[:2]), fit.predict(six_row_frame[:2]))
    assert loaded.predict(six_row_frame[:2]).fit.tolist() == approx(fit.fitted[:2].tolist())


def test_fit_is_unaffected_by_mutating_its_input(six_row_frame):
    X, y, frame = (
        np.array(six_row_frame[["x"]], float),
        np.array(six_row_frame.y, float),
        six_row_frame.astype({"y": float}),
    )
    fits = hm.ols_arrays(X, y, intercept=False), hm.ols("y ~ 0 + x", frame)
    X[0], y[0], frame.loc[0, ["x", "y"]] = 99, 99, 99
    for fit in fits:
        assert np.asarray(fit.leverage)[0] == approx(1 / 91)
        assert np.asarray(fit.fitted)[0] == approx(2.043956)


def test_fit_is_unaffected_by_mutating_its_results(six_row_frame):
    for fit in hm.ols_arrays(six_row_frame.x, six_row_frame.y), hm.ols("y ~ x", six_row_frame):
        before = repr(fit), list(fit.residuals), list(fit.leverage)
        for name in "coef", "se", "t", "residuals", "leverage", "X", "y":
            result = getattr(fit, name)
            result[:] = 0
        assert (repr(fit), list(fit.residuals), list(fit.leverage)) == before
        with pytest.raises(AttributeError):
            fit.ss_residual = 0


def test_fit_of_a_million_rows_builds_no_n_by_n_matrix():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 3))
    fit = hm.ols_arrays(X, X[:, 0] + rng.normal(size=len(X)))
    assert fit.leverage.sum() == approx(4)
    assert fit.influence().studentized.std() == approx(1, abs=1e-3)
    assert fit.robust().se == approx(fit.se, rel=0.01)


def test_labelled_arguments_are_aligned_by_name(six_row_frame):
    unlabelled, fit = (
        hm.ols_arrays(six_row_frame[["x", "z"]].to_numpy(), six_row_frame.y),
        hm.ols("y ~ x + z", six_row_frame),
    )
    row = {"x2": 1, "x1": 10}
    for new in row, pd.Series(row), pd.DataFrame([row]):
        assert unlabelled.predict(new).fit[0] == approx(16.201313)
    one = hm.ols_arrays(six_row_frame[["x"]], six_row_frame.y)
    assert one.predict(pd.Series({"z": 1, "x": 10})).fit.tolist() == approx([21.485714])
    assert hm.ols("y ~ x", six_row_frame).predict(six_row_frame.x).fit.tolist() == approx(
        one.fitted
    )
    assert fit.test(R=pd.Series({"z": 1, "x": 0, "Intercept": 0})).hypothesis == "z = 0"
    with pytest.raises(ValueError, match="no column 'Intercept'"):
        fit.test(R=pd.DataFrame([{"z": 1, "x": 0, "const": 0}]))
    assert hm.ols("y ~ I(x^2)", six_row_frame).conf_region("I(x^2)").contains({"I(x^2)": 0.3})


def test_results_have_names_and_row_labels(six_row_frame):
    fit = hm.ols("log(y) ~ x + z", six_row_frame.set_axis([*"pqrstu"]))
    restricted = fit.restrict("x = z")
    for result, names in (fit, ["t", "p", "leverage"]), (restricted, []):
        for name in "coef", "se", "fitted", "residuals", *names:
            series = getattr(result, name)
            by_row = name in ("fitted", "residuals", "leverage")
            assert (series.name, [*series.index]) == (
                name,
                [*"pqrstu"] if by_row else fit.names,
            )
    assert (fit.y.name, fit.vif().name) == ("log(y)", "vif")
    assert fit.standardized().name == "standardized"
    assert [*fit.X.index] == [*fit.influence().index] == [*"pqrstu"]
    assert [*fit.cov.index] == [*fit.cov.columns] == fit.names


def test_defaults_are_95_percent_and_hc3(six_row_frame):
    fit = hm.ols("log(y) ~ x", six_row_frame)
    assert fit.conf_region().level == 0.95
    assert fit.robust().robust_kind == "HC3"
    assert len(fit.conf_region().boundary()) == 200
    ellipse = fit.conf_region().boundary(points=5).to_numpy()
    assert ellipse[:2] + ellipse[2:4] == approx(np.tile(2 * fit.coef, (2, 1)))
    assert ellipse[4] == approx(ellipse[0])


@pytest.mark.parametrize(
    ("name", "equivalent"),
    [
        ("summary", "print(fit)"),
        ("params", "fit.coef"),
        ("resid", "fit.residuals"),
        ("HC1_se", "HC1"),
    ],
)
def test_statsmodels_attribute_raises_an_error_that_names_the_equivalent(
    six_row_frame, name, equivalent
):
    with pytest.raises(AttributeError, match=re.escape(equivalent)):
        getattr(hm.ols("y ~ x", six_row_frame), name)


def test_unknown_attribute_raises_the_usual_error(six_row_frame):
    with pytest.raises(AttributeError, match="'Fit' object has no attribute 'coefs'"):
        _ = hm.ols("y ~ x", six_row_frame).coefs
