import numpy as np
import pytest
from pytest import approx
from scipy import stats

import hatmatrix as hm


def test_influence_is_undefined_at_unit_leverage(six_row_frame):
    fit = hm.ols("y ~ x + d", six_row_frame.assign(d=[0, 0, 0, 0, 0, 1]))
    table = fit.influence()
    assert table.leverage[5] == approx(1)
    assert table.cooks_distance.isna().tolist() == [False] * 5 + [True]
    with pytest.raises(ValueError, match="leverage is 1 in row 5"):
        fit.robust("HC3")


def test_studentized_residual_of_a_gross_outlier_is_accurate(six_row_frame):
    six_row_frame["y"] = six_row_frame.y.astype(float).mask(six_row_frame.index == 2, 1e12)
    with_dummy = hm.ols("y ~ x + d", six_row_frame.assign(d=six_row_frame.index == 2))
    assert hm.ols("y ~ x", six_row_frame).influence().studentized[2] == approx(
        with_dummy.t["d"], rel=1e-9
    )


def test_studentized_residual_is_finite_when_other_rows_are_small(six_row_frame):
    six_row_frame["y"] = (six_row_frame.y / 1e3).mask(six_row_frame.index == 2, 1e3)
    with_dummy = hm.ols("y ~ x + d", six_row_frame.assign(d=six_row_frame.index == 2))
    assert hm.ols("y ~ x", six_row_frame).influence().studentized[2] == approx(
        with_dummy.t["d"], rel=1e-9
    )


def test_vif_is_infinite_for_dependent_columns(six_row_frame):
    inflation = hm.ols("y ~ x + w + z", six_row_frame.assign(w=2 * six_row_frame.x)).vif()
    assert np.isinf(inflation).tolist() == [True, True, False]


def test_studentized_residuals_require_two_residual_df(six_row_frame):
    assert hm.ols("y ~ x", six_row_frame[:3]).influence().studentized.isna().all()
    assert hm.ols("y ~ x", six_row_frame[:4]).influence().studentized.notna().all()


def load_penguins(**island_sizes):
    """The complete rows, with the first few moved to new islands of the given sizes."""
    data = hm.load("penguins").dropna().reset_index(drop=True)
    islands = [name for name, size in island_sizes.items() for _ in range(size)]
    data.loc[: len(islands) - 1, "island"] = islands
    return data


@pytest.mark.parametrize(
    "terms",
    [
        "flipper_length_mm + island",
        "flipper_length_mm * island",
        "flipper_length_mm + C(island, contr.sum)",
        "0 + island + flipper_length_mm",
    ],
)
@pytest.mark.parametrize(
    "island_sizes", [{"Solo": 1}, {"Anvers": 1}, {"Pair": 2}, {"Few": 5}, {"Solo": 1, "Trio": 3}]
)
def test_extrapolating_is_not_masked_by_a_rare_level(terms, island_sizes):
    data = load_penguins(**island_sizes)
    fit = hm.ols(f"body_mass_g ~ {terms}", data)
    # With a slope for each island, ordinary rows have larger leverages.
    new = {"flipper_length_mm": [0, 200, 300 if "*" in terms else 260], "island": "Biscoe"}
    assert fit.predict(new).extrapolating.tolist() == [True, False, True]
    assert not fit.predict(data).extrapolating.any()


@pytest.mark.parametrize("size", [1, 2])
def test_extrapolating_is_not_masked_by_a_rare_dummy_in_an_array(size):
    data = load_penguins()
    X = np.column_stack([data.flipper_length_mm, data.index < size])
    table = hm.ols_arrays(X, data.body_mass_g).predict([[0, 0], [200, 0], [260, 0], X[0], [260, 1]])
    assert table.extrapolating.tolist() == [True, False, True, False, True]


def test_extrapolating_uses_the_largest_leverage_without_rare_levels():
    fit = hm.ols("body_mass_g ~ flipper_length_mm + island + sex", load_penguins())
    new = {"flipper_length_mm": np.arange(150, 260), "island": "Dream", "sex": "male"}
    table = fit.predict(new)
    h = ((table.mean_upper - table.fit) / stats.t.isf(0.025, fit.df_residual) / fit.s) ** 2
    assert table.extrapolating.tolist() == (h > fit.leverage.max()).tolist()


def test_extrapolating_is_false_between_the_rows_of_a_saturated_fit():
    table = hm.ols_arrays([0, 2], [1, 5]).predict([0, 1, 2, 2.1])
    assert table.extrapolating.tolist() == [False, False, False, True]
