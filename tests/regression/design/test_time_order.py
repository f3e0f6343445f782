import numpy as np
import pandas as pd
import pytest

import hatmatrix as hm

PANEL_LAYOUTS = {
    "stacked": lambda data: data,
    "shuffled": lambda data: data.sample(frac=1, random_state=0),
    "indexed": lambda data: data.set_index(["firm", "year"]),
    "counter": lambda data: data.rename(columns={"year": "Period"}),
    "text dates": lambda data: data.assign(Date=data.pop("year").astype(str) + "-12-31"),
    "sorted by date": lambda data: data.assign(
        closing=pd.to_datetime(data.pop("year").astype(str), format="%Y")
    ).sort_values("closing"),
}


@pytest.mark.parametrize("layout", PANEL_LAYOUTS)
def test_time_series_methods_refuse_a_panel(layout):
    fit = hm.ols("invest ~ value", PANEL_LAYOUTS[layout](hm.load("grunfeld")))
    for call in lambda: fit.robust("HAC"), fit.test_autocorrelation, lambda: fit.durbin_watson:
        with pytest.raises(ValueError, match="requires one time series.*occurs again"):
            call()


@pytest.mark.parametrize(
    "columns",
    [
        {"year": np.arange(40) // 4, "quarter": np.arange(40) % 4},
        {"year": np.arange(40) // 12},
        {"year": np.arange(40) // 4, "period": np.arange(40) % 4},
        {"month": np.arange(40) % 12},
        {"time": np.random.default_rng(0).integers(20, size=40)},
    ],
)
def test_hac_accepts_one_series_with_repeated_values_and_states_the_order(columns):
    x, y = np.random.default_rng(1).normal(size=(2, 40))
    fit = hm.ols("y ~ x", {"x": x, "y": y} | columns).robust("HAC")
    assert fit.se.tolist() == hm.ols_arrays(x, y).robust("HAC").se.tolist()
    assert "one series, in the order of the data" in repr(fit)
