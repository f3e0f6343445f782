import numpy as np
import pandas as pd
import pytest

import hatmatrix as hm
from hatmatrix.proof import linear_model
from hatmatrix.records import RECORD_MIME, CheckFailed
from hatmatrix.teaching import agree, differ, on_data


@pytest.fixture
def fit():
    return hm.ols("profit_margin ~ revenue + offices", hm.load("savings_and_loan"))


def test_on_data_displays_formula_and_library_values(fit):
    bundle = on_data(linear_model(), "C X'y", fit, fit.coef).to_mime_bundle()
    assert "| offices | -0.000249079 | -0.000249079 |" in bundle["text/markdown"]
    assert bundle[RECORD_MIME]["kind"] == "data"
    assert (
        on_data(linear_model(), "s2 C", fit, fit.cov).outcome == "All 9 entries agree to 8 digits"
    )


@pytest.mark.parametrize("formula", ["e'e/n", "s2 = e'e/(n - 1)", "e'e/n = s2", "b"])
def test_on_data_raises_if_any_side_differs(fit, formula):
    with pytest.raises(CheckFailed):
        on_data(linear_model(), formula, fit, fit.s2)


def test_on_data_displays_a_column_for_each_side():
    fit = hm.ols("y  ~  x", {"y": [1, 2, 6], "x": [0, 1, 2]})
    bundle = on_data(linear_model(), "e'e = y'M y", fit, fit.ss_residual, name="S").to_mime_bundle()
    assert bundle["text/markdown"].splitlines() == [
        "✓ **On the data:** $S = e' e = y' M y$ (`y ~ x`). The values agree to 8 digits.",
        "",
        "| $e' e$ | $y' M y$ | library |",
        "| --: | --: | --: |",
        "| 1.5 | 1.5 | 1.5 |",
    ]


def test_on_data_accepts_extra_symbols_and_escapes_the_formula():
    data = {"y": [1, 2, 6], "x_0 *": [0, 1, 2]}
    fit, model = hm.ols("y ~ `x_0 *`", data), linear_model().given("a: k x 1")
    bundle = on_data(model, "a'b", fit, 3, a=[1, 1]).to_mime_bundle()
    assert bundle["text/plain"] == (
        r"On the data: $a' b$ (y \~ \`x\_0 \*\`). The values agree to 8 digits: formula 3; "
        "library 3."
    )
    array_result = on_data(model, "X'e", hm.ols_arrays([0, 1, 2], [1, 2, 6]), [0, 0], scale=1)
    assert (array_result.under, array_result.tolerance) == ("", 1e-10)


def test_agree_compares_each_entry_at_its_own_magnitude(fit):
    with pytest.raises(CheckFailed, match="entry offices"):
        agree("b", lesson=fit.coef * [1, 1, 1.000001], library=fit.coef)


def test_agree_requires_a_scale_to_compare_with_zero():
    assert "are 0, to within rounding error (< 1e-10)" in repr(
        agree("0", lesson=3e-16, library=0, scale=1)
    )
    for scale, value in (None, 3e-16), (1, 1e-9):
        with pytest.raises(CheckFailed):
            agree("0", lesson=value, library=0, scale=scale)


def test_agree_raises_on_nan_empty_or_mismatched_values(fit):
    relabelled = fit.coef.set_axis(["a", "b", "c"])
    for lesson, library in (np.nan, np.nan), ([], []), (1, [1, 1]), (relabelled, fit.coef):
        with pytest.raises(CheckFailed):
            agree("claim", lesson=lesson, library=library)


def test_agree_tabulates_the_first_labelled_rows():
    values = pd.Series([1 / 3, 0, 2, 3, 4], ["a_1", *"bcde"])
    bundle = agree("Same.", under="A3", by_hand=values.to_numpy(), library=values).to_mime_bundle()
    assert bundle["text/markdown"].splitlines() == [
        "✓ **On the data:** Same (A3). All 5 entries agree to 8 digits. The first 4:",
        "",
        "| Entry | by hand | library |",
        "| --- | --: | --: |",
        r"| a\_1 | 0.333333 | 0.333333 |",
        r"| b | \< 1e-12 | \< 1e-12 |",
        "| c | 2 | 2 |",
        "| d | 3 | 3 |",
    ]
    assert bundle[RECORD_MIME] == {
        "kind": "data",
        "statement": "Same.",
        "assumptions": ["A3"],
        "outcome": "All 5 entries agree to 8 digits.",
    }


def test_agree_outcome_depends_on_entry_count_and_scale():
    def get_outcome(values, **options):
        return repr(agree("Same", lesson=values, library=values, **options)).partition(". ")[2]

    assert get_outcome([1, 2]) == "The values agree to 8 digits: lesson 1, 2; library 1, 2."
    assert get_outcome([1, 2, 3]).startswith("All 3 entries agree to 8 digits: ")
    assert get_outcome(0).startswith("The values are 0")
    assert get_outcome(0).endswith("lesson 0; library 0.")
    assert get_outcome([99_999.4, -1e5, 3033805.2, 1e8]).endswith(
        "99999.4, -100,000, 3,033,805, 1e+08."
    )
    assert get_outcome([1e4, 1e-9]).endswith("library 10000, < 1e-08.")
    assert get_outcome([99.9, 1e-11]).endswith("library 99.9, < 1e-11.")
    assert get_outcome(1e-8, scale=500).startswith(
        "The values are 0, to within rounding error (< 1e-08)"
    )
    assert agree("Near", lesson=1 + 0.9e-8, library=1).outcome == "The values agree to 8 digits"


def test_agree_omits_the_table_for_zeros_and_the_note_for_four_rows():
    zeros = agree("Gone", lesson=[1e-15, 0], library=[0, 0], scale=1).to_mime_bundle()
    assert zeros["text/markdown"] == (
        "✓ **On the data:** Gone. The values are 0, to within rounding error (< 1e-10)."
    )
    values = pd.Series(range(1, 5), pd.MultiIndex.from_product([["a", "b"], [1, 2]]))
    four_rows = (
        agree("Same", lesson=values, library=values).to_mime_bundle()["text/markdown"].splitlines()
    )
    assert (four_rows[0][-12:], four_rows[-1]) == ("to 8 digits.", "| b 2 | 4 | 4 |")
    pair = (
        agree("Same", lesson=[1, 2], library=[1, 2]).to_mime_bundle()["text/markdown"].splitlines()
    )
    assert pair[-1] == "| 2 | 2 | 2 |"


def test_differ_raises_if_the_difference_is_too_small():
    assert (
        differ("claim", {"a": 1, "b": 2}, by=0.5).to_mime_bundle()[RECORD_MIME]["kind"]
        == "counterexample"
    )
    with pytest.raises(CheckFailed, match="difference 1 is not above by=1.5"):
        differ("claim", {"a": 1, "b": 2}, by=1.5)


def test_differ_reports_the_largest_difference_and_labels_matrix_entries():
    bundle = differ("Not alike", {"P": np.eye(2), "Q": 1.5 * np.eye(2)}, by=0.1, under="n = 2")
    assert repr(bundle) == (
        "Counterexample: Not alike (n = 2). They differ by up to 0.5: "
        "P 1, < 1e-12, < 1e-12, 1; Q 1.5, < 1e-12, < 1e-12, 1.5."
    )
    assert bundle.labels == ["1, 1", "1, 2", "2, 1", "2, 2"]
    assert bundle.to_mime_bundle()["text/markdown"].startswith(
        "✓ **Counterexample:** Not alike (n = 2)."
    )


def test_agree_raises_on_mismatched_column_labels(fit):
    with pytest.raises(CheckFailed, match="different labels"):
        agree("claim", lesson=fit.cov.set_axis(fit.names[::-1], axis=1), library=fit.cov)
    assert agree("claim", lesson=fit.coef.to_frame("b"), library=fit.coef.to_frame("coef"))
