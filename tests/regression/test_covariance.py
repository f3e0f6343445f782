import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

import hatmatrix as hm
from hatmatrix.regression.linalg import arrays


def test_robust_fit_rejects_methods_that_assume_equal_variances(six_row_frame):
    small, robust = (
        hm.ols("log(y) ~ x", six_row_frame),
        hm.ols("log(y) ~ x + z", six_row_frame).robust(),
    )
    for call in (
        robust.anova,
        lambda: hm.compare(small, robust),
        lambda: robust.restrict("x = 0"),
        lambda: robust.power("x = 0", beta={"x": 1}),
        lambda: robust.back_transform(six_row_frame),
    ):
        with pytest.raises(ValueError, match="requires independent errors of equal variance"):
            call()
    assert robust.predict(six_row_frame).columns.tolist() == [
        *["fit", "mean_lower", "mean_upper", "extrapolating"]
    ]
    assert "robust (HC3)" in repr(robust)


def test_robust_test_is_undefined_for_a_group_with_zero_residuals(six_row_frame):
    fit = hm.ols("y ~ g", six_row_frame.assign(y=[2, 2, 7, 6, 11, 13])).robust()
    assert fit.p.isna().tolist() == [True, False, False]
    with pytest.raises(ValueError, match="singular"):
        fit.test("Intercept = 0")


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_robust_thresholds_are_invariant_to_the_units_of_y(six_row_frame, unit):
    reference, fit = (
        hm.ols("y ~ x + z", six_row_frame.assign(y=six_row_frame.y * u)) for u in (1, unit)
    )
    assert fit.robust().t.tolist() == approx(reference.robust().t.tolist())
    assert fit.robust().test("x = z").pvalue == approx(reference.robust().test("x = z").pvalue)
    groups = hm.ols("y ~ g", six_row_frame.assign(y=np.array([2, 2, 7, 6, 11, 13]) * unit)).robust()
    assert groups.p.isna().tolist() == [True, False, False]
    line = six_row_frame.assign(y=(0.1 * six_row_frame.x).mask(six_row_frame.index == 2, 1) * unit)
    assert hm.ols("y ~ x", line).influence().studentized[2] == np.inf


def compute_cr2_by_definition(X, y, clusters):
    """Standard errors and Satterthwaite's df from n × n matrices."""
    Q, T = np.linalg.qr(X)
    M, A = np.eye(len(y)) - Q @ Q.T, np.zeros((len(y), len(y)))
    masks = [clusters == label for label in np.unique(clusters)]
    for mask in masks:
        values, vectors = np.linalg.eigh(M[np.ix_(mask, mask)])
        vectors, values = vectors[:, values > 1e-10], values[values > 1e-10]
        A[np.ix_(mask, mask)] = vectors / np.sqrt(values) @ vectors.T
    P = np.linalg.solve(T, Q.T)[:, None, :] * np.array(masks) @ A @ M
    gram = P @ P.mT
    df = np.einsum("jgg->j", gram) ** 2 / (gram**2).sum(axis=(1, 2))
    return np.linalg.norm(P @ y, axis=1), df


@pytest.mark.parametrize(
    "formula", ["value + capital", "0 + firm + value + capital", "value + spike"]
)
def test_cr2_matches_its_definition(formula):
    data = hm.load("grunfeld")
    data = data[data.year - 1935 < 2 * data.firm.factorize()[0] + 1]
    # All but about 1e-7 of this column is in one cluster.
    data["spike"] = (data.firm == "IBM") + 1e-4 * np.cos(np.arange(len(data)))
    fit = hm.ols(f"invest ~ {formula}", data).robust("CR2", cluster=data.firm)
    se, df = compute_cr2_by_definition(fit.X.to_numpy(), fit.y.to_numpy(), data.firm.to_numpy())
    rtol = 1e-7 if "spike" in formula else 1e-11
    assert_allclose(fit.se, se, rtol)
    assert_allclose(fit.p, 2 * stats.t.sf(np.abs(fit.coef / se), df), rtol)


@pytest.mark.parametrize("kind", ["CR1", "CR2"])
def test_clustered_methods_share_one_reference_distribution(kind):
    data = hm.load("grunfeld")
    fit = hm.ols("invest ~ value + capital", data).robust(kind, cluster=data.firm)
    table, result = fit.to_frame(), fit.test("value = 0")
    assert result.pvalue == approx(table.p["value"])
    assert (result.df[1] == 10) == (kind == "CR1")
    assert fit.test("value = 0", alternative="greater").pvalue == approx(result.pvalue / 2)
    assert_allclose(fit.conf_int(), table[["lower", "upper"]])
    assert_allclose(fit.conf_region("value").shadows(), fit.conf_int().loc[["value"]])
    assert_allclose(fit.estimate_contrast(R=np.eye(3)), table)
    origin = fit.predict({"value": [0, np.nan], "capital": 0})
    assert_allclose(origin.iloc[0, :3].astype(float), table.iloc[0][["coef", "lower", "upper"]])
    assert origin.iloc[1, :3].isna().all()
    assert fit.overall_f.pvalue == approx(fit.test("value = capital = 0").pvalue)
    region = fit.conf_region(["value", "capital"])
    for value, capital in region.boundary(5).to_numpy():
        assert fit.test(R=np.eye(3)[1:], r=[value, capital]).pvalue == approx(0.05)
    assert f"{table.p['value']:#.3g}" in repr(fit)
    assert f"({kind}, 11 clusters)" in repr(fit)


def test_clusters_of_one_row_give_hc1_and_hc2(six_row_frame):
    fit = hm.ols("y ~ x + z", six_row_frame)
    assert_allclose(fit.robust("CR1", cluster=range(6)).cov, fit.robust("HC1").cov)
    assert_allclose(fit.robust("CR2", cluster=range(6)).cov, fit.robust("HC2").cov)


@pytest.mark.parametrize("kind", ["CR1", "CR2"])
def test_cluster_dummies_get_a_note_and_no_joint_test(kind):
    data = hm.load("grunfeld")
    fit = hm.ols("invest ~ firm + value + capital", data).robust(kind, cluster=data.firm)
    assert "singles out a cluster, as its dummy does, ignore its standard error" in repr(fit)
    assert np.isnan(fit.overall_f.pvalue)
    assert 0 < fit.test("value = capital = 0").pvalue < 1
    with pytest.raises(ValueError, match="singular|effective degrees of freedom"):
        fit.test("firm = 0")
    with pytest.raises(ValueError, match="13 restrictions requires more than 13 clusters"):
        fit.conf_region()


@pytest.mark.parametrize("max_lag", [0, 1, 5, 49])
def test_hac_matches_the_bartlett_sum_across_row_blocks(monkeypatch, max_lag):
    monkeypatch.setattr(arrays, "_CELLS_PER_BLOCK", 1)
    rng = np.random.default_rng(0)
    fit = hm.ols_arrays(rng.normal(size=(50, 2)), rng.normal(size=50))
    kernel = np.maximum(1 - np.abs(np.subtract.outer(range(50), range(50))) / (max_lag + 1), 0)
    scores = np.linalg.pinv(fit.X) * fit.residuals
    expected = 50 / 47 * scores @ kernel @ scores.T
    assert_allclose(fit.robust("HAC", max_lag=max_lag).cov, expected, rtol=1e-10)


@pytest.mark.parametrize(("n", "max_lag"), [(3, 1), (99, 3), (100, 4), (500, 5), (10_000, 11)])
def test_hac_default_lag_follows_the_stated_rule(n, max_lag):
    fit = hm.ols_arrays(np.arange(n), np.cos(np.arange(n))).robust("HAC")
    assert f"(HAC, max_lag={max_lag})" in fit.notes[0]


def test_robust_errors_of_large_clusters_build_no_n_by_n_matrix():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 300_000))
    fit = hm.ols_arrays(x, y)
    assert fit.robust("CR2", cluster=np.arange(fit.n) % 3).test("x1 = 0").df[1] == approx(2, 1e-3)
    assert fit.robust("CR2", cluster=np.arange(fit.n) // 3).se == approx(fit.se, rel=0.02)
    assert fit.robust("HAC", max_lag=fit.n - 1).se.min() > 0


def test_cluster_may_name_a_column_or_index_level_as_it_was_when_fitted():
    data = hm.load("grunfeld")
    data.loc[3, "value"] = np.nan
    fit, indexed = (hm.ols("invest ~ value", frame) for frame in (data, data.set_index("firm")))
    expected = fit.robust("CR1", cluster=data.firm).se
    data.loc[:50, "firm"] = "IBM"
    assert_allclose(fit.robust("CR1", cluster="firm").se, expected)
    assert_allclose(indexed.robust("CR1", cluster="firm").se, expected)
    with pytest.raises(ValueError, match="cluster='frim' is not a column"):
        fit.robust("CR1", cluster="frim")


@pytest.mark.parametrize("labels", [[0, 5, 2], [-1, 0, 1], [1, 2, 10**12]])
def test_integer_clusters_match_text_clusters(six_row_frame, labels):
    fit = hm.ols("y ~ x", six_row_frame)
    actual, expected = (fit.robust("CR1", cluster=np.tile(c, 2)) for c in (labels, [*"abc"]))
    assert_allclose(actual.to_frame(), expected.to_frame())
