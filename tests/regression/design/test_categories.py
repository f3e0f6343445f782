import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm


def fit_coefficients(formula, data):
    return hm.ols(formula, data).coef.tolist()


def test_ordered_categorical_compares_in_fitted_order(six_row_frame):
    sizes = ["small", "medium", "large"]
    ordered = pd.Categorical(np.repeat(sizes, 2), sizes, ordered=True)
    fit = hm.ols("y ~ I(g > 'small')", six_row_frame.assign(g=ordered))
    assert fit.predict({"g": sizes}).fit.tolist() == approx([2.5, 9.25, 9.25])
    alphabetical = hm.ols("y ~ I(g.str.len() > 5)", six_row_frame.assign(g=np.repeat(sizes, 2)))
    assert alphabetical.predict({"g": ordered[::2]}).fit.tolist() == approx([7.25, 6.5, 7.25])


def test_non_integer_levels_keep_their_decimals(six_row_frame):
    assert hm.ols("y ~ C(x)", six_row_frame.assign(x=[1, 1.5] * 3)).names[1] == "C(x)[T.1.5]"
    assert hm.ols("y ~ C(x)", six_row_frame.assign(x=[1, 1e20] * 3)).names[1] == "C(x)[T.1e+20]"


def test_levels_are_sorted_unless_an_order_is_declared(six_row_frame):
    assert hm.ols("y ~ g", six_row_frame.assign(g=[*"aaZZcc"])).names[1:] == ["g[T.a]", "g[T.c]"]
    ordered = six_row_frame.assign(g=pd.Categorical(six_row_frame.g, [*"cab"], ordered=True))
    assert hm.ols("y ~ g", ordered).names[1:] == ["g[T.a]", "g[T.b]"]


def test_unused_level_is_not_the_baseline(six_row_frame):
    fit = hm.ols("y ~ g", six_row_frame.astype({"g": "category"}).iloc[2:])
    assert fit.coef.to_dict() == approx({"Intercept": 6.5, "g[T.c]": 5.5})


def test_single_level_factor_is_rejected(six_row_frame):
    with pytest.raises(ValueError, match="'g' needs at least two levels.*'a'"):
        hm.ols("y ~ x + g", six_row_frame.assign(g="a"))


def test_integer_valued_levels_are_named_without_decimals(six_row_frame):
    for codes in [1, 1, 2, 2, 3, 3], [1.0, 1, 2, 2, 3, np.nan]:
        assert hm.ols("y ~ C(g)", six_row_frame.assign(g=codes)).names[1:] == [
            "C(g)[T.2]",
            "C(g)[T.3]",
        ]
    ids = six_row_frame.assign(g=[2**60 + i // 3 for i in range(6)])
    assert fit_coefficients("y ~ C(g)", ids) == approx([4, 6])


@pytest.mark.parametrize("value", ["q", 2, "A"])
def test_unseen_level_error_lists_fitted_levels(six_row_frame, value):
    with pytest.raises(ValueError, match="its levels are 'a', 'b', 'c'"):
        hm.ols("y ~ g", six_row_frame).predict({"g": value})
