import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import hatmatrix as hm


def test_marginal_effect_is_the_slope_of_the_recentred_fit():
    data = hm.load("wages")
    table = hm.ols("wage ~ educ * tenure", data).estimate_contrast("educ + 6 educ:tenure", 0.9)
    assert table.index.tolist() == ["educ + 6 educ:tenure"]
    assert table.columns.tolist() == ["estimate", "se", "t", "p", "lower", "upper"]
    expected = hm.ols("wage ~ educ * I(tenure - 6)", data).to_frame(0.9).loc[["educ"]]
    assert_allclose(table, expected)


def test_estimate_contrast_keeps_redundant_rows_and_constants(six_row_frame):
    fit = hm.ols("y ~ x + g", six_row_frame)
    table = fit.estimate_contrast(["x, 2x", "x - 1", "g"])
    assert table.index.tolist() == ["x", "2 x", "x − 1", "g[T.b]", "g[T.c]"]
    b = fit.coef
    assert_allclose(table.estimate, [b.x, 2 * b.x, b.x - 1, *b[2:]])
    assert_allclose(table.p.iloc[2], fit.test("x = 1").pvalue)


def test_compare_levels_matches_scipys_tukey_hsd():
    data = hm.load("penguins").dropna()
    table = hm.ols("bill_depth_mm ~ C(year)", data).compare_levels("year", level=0.9)
    expected = stats.tukey_hsd(*(group for _, group in data.groupby("year").bill_depth_mm))
    pairs, interval = ([1, 2, 2], [0, 0, 1]), expected.confidence_interval(0.9)
    assert table.index.tolist() == ["2008 - 2007", "2009 - 2007", "2009 - 2008"]
    columns = expected.statistic, expected.pvalue, interval.low, interval.high
    assert_allclose(table[["estimate", "p", "lower", "upper"]].T, [c[pairs] for c in columns])


@pytest.mark.parametrize("method", ["tukey", "bonferroni", "holm", "scheffe"])
@pytest.mark.parametrize("kind", [None, "HC3", "CR2"])
def test_compare_levels_of_two_levels_is_the_t_test(method, kind):
    data = hm.load("wages")
    fit = hm.ols("wage ~ C(female) + educ", data)
    if kind:
        fit = fit.robust(kind, cluster=data.exper if kind == "CR2" else None)
    assert_allclose(fit.compare_levels("C(female)", method), fit.to_frame().iloc[[1]])


def test_adjusted_means_weight_a_binary_column_like_a_factor():
    data = hm.load("wages").assign(g=lambda rows: np.minimum(rows.numdep, 2))
    tables = [
        hm.ols(f"wage ~ C(g) * {term}", data).compare_levels("g")
        for term in ("female", "C(female)", "I(female == 1)")
    ]
    assert_allclose(tables[0], tables[1])
    assert_allclose(tables[0], tables[2])
