import numpy as np
import pytest
from pytest import approx

import hatmatrix as hm


def test_cumulative_maximum_is_rejected_in_predict():
    data = {"y": [1, 3, 2, 5], "x": [1, 2, 4, 0]}
    with pytest.raises(ValueError, match="depends on the other rows"):
        hm.ols("y ~ x.cummax()", data).predict({"x": 1})


def test_new_data_must_match_fitted_column_types(six_row_frame):
    fit = hm.ols("y ~ x + C(n)", six_row_frame.assign(n=[1, 1, 2, 2, 3, 3]))
    assert fit.predict({"x": 3, "n": 2.0}).fit[0] == approx(fit.fitted[2])
    with pytest.raises(ValueError, match="'2'.*levels are 1, 2, 3"):
        fit.predict({"x": 3, "n": "2"})
    for text in "3", "three":
        with pytest.raises(ValueError, match="'x'"):
            fit.predict({"x": text, "n": 2})
    with pytest.raises(ValueError, match="'g' held text"):
        hm.ols("y ~ I(g == '1')", six_row_frame.assign(g=[*"111222"])).predict({"g": 1})
    with pytest.raises(ValueError, match="'g' held no text"):
        hm.ols("y ~ I(g == 1)", six_row_frame.assign(g=[1, 1, 1, 2, 2, 2])).predict({"g": "a"})


@pytest.mark.parametrize("term", ["I(x.cumsum())", "I(z.rank())", "np.sort(z)"])
def test_row_dependent_term_is_rejected_in_predict(six_row_frame, term):
    with pytest.raises(ValueError, match="depends on the other rows"):
        hm.ols(f"y ~ {term}", six_row_frame).predict({"x": 10, "z": 1})


@pytest.mark.parametrize("dtype", [object, "category"])
def test_category_codes_are_rejected_in_predict(six_row_frame, dtype):
    fit = hm.ols("y ~ I(g.astype('category').cat.codes)", six_row_frame.astype({"g": dtype}))
    with pytest.raises(ValueError, match="depends on the other rows"):
        fit.predict({"g": "c"})


@pytest.mark.parametrize(
    "response",
    ["y.cumsum()", "np.cumsum(y)", "I(y.rank())", "np.sort(y)", "I(y - y.shift(fill_value=0))"],
)
def test_row_dependent_response_is_rejected_only_if_rows_are_dropped(six_row_frame, response):
    fit = hm.ols(f"{response} ~ x", six_row_frame)
    expected = np.polyfit(
        six_row_frame.x, eval(response, {"y": six_row_frame.y, "np": np, "I": np.array}), 1
    )
    assert fit.predict({"x": 9}).fit[0] == approx(np.polyval(expected, 9))
    with pytest.raises(ValueError, match="depends on the other rows.*missing"):
        hm.ols(
            f"{response} ~ x",
            six_row_frame.assign(x=six_row_frame.x.mask(six_row_frame.index == 2)),
        )


@pytest.mark.parametrize("term", ["z.sort_values()", "I(z.groupby(h).rolling(2, 1).mean())"])
def test_term_that_reorders_rows_is_rejected(six_row_frame, term):
    with pytest.raises(ValueError, match="another order"):
        hm.ols(f"y ~ {term}", six_row_frame.assign(h=[*"ababab"]))


def test_row_lookup_reads_the_same_row_as_pandas_or_is_rejected(six_row_frame):
    incomplete = six_row_frame.assign(y=six_row_frame.y.mask(six_row_frame.index == 2))
    assert hm.ols("y ~ I(x - x.iloc[1])", incomplete).X.iloc[:, 1].tolist() == [-1, 0, 2, 3, 4]
    assert hm.ols("y ~ I(x - x[3])", incomplete).X.iloc[:, 1].tolist() == [-3, -2, 0, 1, 2]
    for lookup, data in (
        ("x.iloc[3]", incomplete),
        ("x[0]", six_row_frame[::-1]),
        ("x.loc[1]", six_row_frame[1:]),
    ):
        with pytest.raises(ValueError, match="would read another row"):
            hm.ols(f"y ~ I(x - {lookup})", data)
