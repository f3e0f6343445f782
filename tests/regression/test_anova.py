import pytest
from pytest import approx

import hatmatrix as hm


def test_sequential_sums_of_squares_follow_the_formula_order(six_row_frame):
    table = hm.ols("y ~ x + g", six_row_frame).anova(by_term=True)
    assert table.ss[["x", "g"]].tolist() == approx([86.914, 4.752], abs=5e-4)
    assert table.index.tolist() == ["x", "g", "Residual", "Total"]


def test_type_2_counts_the_df_that_an_empty_cell_leaves():
    data = hm.load("penguins").dropna()
    data = data[(data.species != "Gentoo") | (data.sex != "male")]
    fit, additive = (hm.ols(f"body_mass_g ~ species {op} sex", data) for op in "*+")
    table = fit.anova(type=2)
    assert table.df.to_dict() == {"species": 2, "sex": 1, "species:sex": 1, "Residual": fit.n - 5}
    without_sex = hm.ols("body_mass_g ~ species", data)
    assert table.ss["sex"] == approx(without_sex.ss_residual - additive.ss_residual)
    assert table.p["species:sex"] == approx(hm.compare(additive, fit).pvalue)
    for call in lambda: fit.anova(type=3), lambda: fit.compare_levels("species"):
        with pytest.raises(ValueError, match="no row has species = 'Gentoo' and sex = 'male'"):
            call()


@pytest.mark.parametrize("sum_type", [2, 3])
def test_types_2_and_3_without_interactions_are_the_t_tests(six_row_frame, sum_type):
    for fit in (
        hm.ols_arrays(six_row_frame[["x", "z"]], six_row_frame.y),
        hm.ols("y ~ 0 + x + z", six_row_frame),
    ):
        assert fit.anova(type=sum_type).p[["x", "z"]].tolist() == approx(list(fit.p)[-2:])


def test_type_2_gives_no_df_to_mutually_aliased_terms(six_row_frame):
    assert hm.ols("y ~ x + z + I(2 * x)", six_row_frame).anova(type=2).df.tolist() == [0, 1, 0, 3]
    assert hm.ols("y ~ 0 + x + I(0 * x)", six_row_frame).anova(type=2).df.tolist() == [1, 0, 5]


def test_type_3_and_compare_levels_name_the_empty_cell():
    fit = hm.ols("body_mass_g ~ species * island", hm.load("penguins"))
    for call in lambda: fit.anova(type=3), lambda: fit.compare_levels("species"):
        with pytest.raises(ValueError, match="empty cell: no row has species = .* and island = "):
            call()
