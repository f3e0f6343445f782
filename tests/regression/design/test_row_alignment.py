import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hatmatrix as hm

FORMULA = "invest ~ value + capital"


@pytest.fixture
def panel():
    data = hm.load("grunfeld")
    data.loc[[3, 50, 219], "value"] = np.nan
    return data


def test_cluster_labels_are_aligned_with_the_rows_used(panel):
    complete = panel.dropna().reset_index(drop=True)
    expected = hm.ols(FORMULA, complete).robust("CR1", cluster=complete.firm).se
    shuffled = panel.sample(frac=1, random_state=0)
    fits = hm.ols(FORMULA, shuffled), hm.ols_arrays(shuffled[["value", "capital"]], shuffled.invest)
    for labels in (
        panel.firm,
        panel.dropna().firm,
        panel.firm.mask(panel.value.isna()),
        shuffled.firm.to_numpy(),
        shuffled.firm.tolist(),
        shuffled.firm.astype("category").array,
        shuffled.firm.factorize()[0] + 0.5,
        pd.Index(shuffled.firm),
    ):
        for fit in fits:
            assert_allclose(fit.robust("CR1", cluster=labels).se, expected)


def test_cluster_labels_of_the_full_data_serve_a_subset_until_its_index_is_reset(panel):
    subset = panel[panel.year > 1940]
    fit = hm.ols(FORMULA, subset)
    assert fit.robust("CR1", cluster=panel.firm).se.equals(
        fit.robust("CR1", cluster=subset.firm).se
    )
    with pytest.raises(ValueError, match="cluster has 220 values for 154 rows"):
        hm.ols(FORMULA, subset.reset_index(drop=True)).robust("CR1", cluster=panel.firm)


def test_unused_categories_are_not_counted_as_clusters(panel):
    subset = panel.astype({"firm": "category"}).iloc[:60]
    assert hm.ols(FORMULA, subset).robust("CR1", cluster=subset.firm).test("value = 0").df == (1, 2)


TIME_SERIES_CALLS = [
    lambda fit: fit.robust("HAC").se.iloc[1],
    lambda fit: fit.test_autocorrelation().pvalue,
    lambda fit: fit.durbin_watson,
]


@pytest.mark.parametrize("call", TIME_SERIES_CALLS)
def test_time_series_methods_allow_dropped_rows_only_at_the_ends(call):
    data = hm.load("longley")
    ends = data.assign(GNP=data.GNP.mask(data.index.isin([0, 1, 15])))
    assert call(hm.ols("TOTEMP ~ GNP", ends)) == call(hm.ols("TOTEMP ~ GNP", data[2:15]))
    with pytest.raises(ValueError, match="dropped row 7 from the middle"):
        call(hm.ols("TOTEMP ~ GNP", ends.assign(GNP=ends.GNP.mask(data.index == 7))))


@pytest.mark.parametrize("call", TIME_SERIES_CALLS)
@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2000", periods=16, freq="Q"),
        pd.date_range("2000", periods=16, freq="MS"),
        pd.date_range("2000", periods=16, freq="QE"),
    ],
)
def test_time_series_methods_check_a_date_index(call, index):
    data = hm.load("longley")
    expected, dated = call(hm.ols("TOTEMP ~ GNP", data)), data.set_axis(index)
    assert call(hm.ols("TOTEMP ~ GNP", dated)) == expected
    assert (
        call(hm.ols("TOTEMP ~ GNP", data.set_axis(pd.bdate_range("2000", periods=16)))) == expected
    )
    with pytest.raises(ValueError, match="a gap after"):
        call(hm.ols("TOTEMP ~ GNP", dated.drop(index[5])))
    with pytest.raises(ValueError, match="repeated or unsorted dates"):
        call(hm.ols("TOTEMP ~ GNP", dated[::-1]))
