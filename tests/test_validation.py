import pandas as pd
import pytest

from hatmatrix._validation import align_by_label


@pytest.mark.parametrize(
    ("values", "names", "expected"),
    [
        ({"b": 2, "a": 1}, ["a", "b"], [1, 2]),
        (pd.DataFrame({"b": [2], "a": [1]}), ["a", "b"], [[1, 2]]),
        (pd.Series([1, 2]), ["a", "b"], [1, 2]),
        (pd.Series([1, 2], index=[1, 2]), ["a", "b"], [1, 2]),
        (pd.Series({2020: 2, 2021: 1}), ["2021", "2020"], [1, 2]),
        ({0: 2, 1.5: 1}, ["1.5", "0"], [1, 2]),
        (pd.Series({("g", 2): 2, ("g", 1): 1}), ["('g', 1)", "('g', 2)"], [1, 2]),
    ],
)
def test_align_by_label_orders_values_by_name(values, names, expected):
    assert align_by_label("beta", values, names).tolist() == expected


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": 1}, "no column 'b'"),
        (pd.Series([1, 2], index=[1, 0]), "no column 'a', 'b'"),
        ({"a": 1, "b": 2, "c": 3}, "values for 'c'"),
        (pd.DataFrame({"a": [1], "b": [2], 0: [3]}), "values for '0'"),
        (pd.Series([1, 2, 3], index=["a", "b", "a"]), "duplicate labels: 'a'"),
    ],
)
def test_align_by_label_refuses_missing_extra_and_duplicate_labels(values, message):
    with pytest.raises(ValueError, match=message):
        align_by_label("beta", values, ["a", "b"])


def test_align_by_label_ignores_extra_labels_if_allowed():
    assert align_by_label("new", {"a": 1, "b": "text"}, ["a"], allow_extra=True).tolist() == [1]
