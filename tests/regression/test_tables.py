from xml.etree import ElementTree

import pytest

import hatmatrix as hm


@pytest.fixture
def table():
    data = hm.load("grunfeld")
    pooled = hm.ols("invest ~ value", data)
    within = hm.ols("invest ~ value + capital + firm", data, weights=1 / data.value)
    fits = {"Pooled": pooled, "Within": within.robust("CR1", cluster=data.firm)}
    return hm.tabulate_models(fits, omit="firm")


def parse_html_rows(table):
    root = ElementTree.fromstring(f"<div>{table.to_html()}</div>")
    return [["".join(cell.itertext()).strip() for cell in row] for row in root.iter("tr")]


def test_table_aligns_coefficients_and_states_each_models_errors(table):
    rows = parse_html_rows(table)
    assert [row[0] for row in rows] == [
        *["", "Intercept", "", "value", "", "capital", "", "firm", "Response", "Weights"],
        *["Standard errors", "Observations", "R²", "Adjusted R²"],
    ]
    assert [row[1] for row in rows[3:8]] == ["0.141***", "(0.006)", "", "", "No"]
    assert rows[10] == ["Standard errors", "classical", "CR1, 11 clusters"]
    markdown = [line.split("|")[1:-1] for line in table.to_markdown().splitlines()[2:-2]]
    assert [[cell.strip().replace("\\", "") for cell in row] for row in markdown] == rows[1:]
    assert "$0.141{}^{***}$" in table.to_latex()


def test_small_coefficients_keep_their_significant_digits(savings_fit):
    rows = parse_html_rows(hm.tabulate_models([savings_fit], stars=False))
    assert [row[1] for row in rows[:7]] == [
        *["(1)", "1.564", "(0.079)", "0.237", "(0.056)", "-0.000249", "(0.000032)"]
    ]
    tiny = hm.ols("profit_margin ~ revenue + I(offices * 1e9)", hm.load("savings_and_loan"))
    assert r"$-2.491\times 10^{-13}{}^{***}$" in hm.tabulate_models(tiny).to_latex()


def test_coefficient_absorbed_by_omitted_fixed_effects_is_not_reported():
    data = hm.load("grunfeld")
    data["size"] = data.groupby("firm").capital.transform("mean")
    table = hm.tabulate_models(hm.ols("invest ~ size + value + firm", data), omit="firm")
    cells = {row[0]: row[1] for row in parse_html_rows(table)}
    assert (cells["size"], cells["Intercept"]) == ("not estimable", "not estimable")
    assert cells["value"] == "0.190***"


def test_aliased_and_exact_fits_are_marked(six_row_frame):
    fits = hm.ols("y ~ 0 + x + I(2 * x)", six_row_frame), hm.ols("I(2 * x) ~ 0 + x", six_row_frame)
    rows = parse_html_rows(hm.tabulate_models(fits))
    assert [rows[1][2], rows[2][2], rows[3][1]] == ["2.000", "(—)", "aliased"]
    assert rows[-2][1] == "0.980 (uncentred)"


def test_names_stay_text_in_every_format(six_row_frame):
    name = r"[a]_<b>|$\input{x}$&50%#"
    fit = hm.ols(f"y ~ `{name}`", six_row_frame.rename(columns={"x": name}))
    table = hm.tabulate_models({"*1e3*\nnew": fit, "007": fit})
    rows = parse_html_rows(table)
    assert (rows[0][2], rows[3][0]) == ("007", name)
    assert r"\[a\]\_\<b\>\|\$\\input\{x\}\$\&50%\#" in table.to_markdown()
    assert r"\*1e3\* new" in table.to_markdown()
    assert (
        r"{[}a{]}\_\textless{}b\textgreater{}\textbar{}\$\textbackslash{}input\{x\}\$\&50\%\#"
        in table.to_latex()
    )


def test_latex_sets_greek_letters_and_signs_as_mathematics(savings_fit):
    assert r"$\Delta$CO$_2$ $\geq$ 5" in hm.tabulate_models({"ΔCO₂ ≥ 5": savings_fit}).to_latex()


def test_caption_label_and_row_labels_appear_in_every_format():
    fit = hm.ols("log(wage) ~ educ + I(educ^2)", hm.load("wages"))
    row_labels = {"educ": "Years & more", "I(educ^2)": "Squared", "log(wage)": "Log wage"}
    table = hm.tabulate_models(fit, row_labels=row_labels, caption="50% <b>", label="tab:w")
    rows = parse_html_rows(table)
    assert [rows[3][0], rows[5][0], rows[7][1]] == list(row_labels.values())
    assert '<table id="tab:w">\n<caption>50% &lt;b&gt;</caption>' in table.to_html()
    assert r"\caption{50\% \textless{}b\textgreater{}}\label{tab:w}" in table.to_latex()
    assert table.to_latex().endswith("\\end{table}\n")
    assert table.to_markdown().startswith("Table: 50% \\<b\\>\n\n|")
    assert repr(table).startswith("50% <b>\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row_labels": {"revenu": "R"}}, "row_labels names 'revenu'"),
        ({"row_labels": ["R"]}, "must be a dictionary"),
        ({"label": "tab:a"}, "requires a caption"),
        ({"caption": "A", "label": "a}b"}, "label must consist"),
        ({"caption": 3}, "caption must be a string"),
    ],
)
def test_invalid_labels_are_refused(savings_fit, options, message):
    with pytest.raises(ValueError, match=message):
        hm.tabulate_models(savings_fit, **options)


def test_many_fixed_effects_take_one_row_by_default():
    data = hm.load("grunfeld")
    fits = [hm.ols(formula, data) for formula in ("invest ~ value", "invest ~ value + C(year)")]
    assert parse_html_rows(hm.tabulate_models(fits))[5] == ["C(year)", "No", "Yes"]
    assert "C(year)[T.1954]" in repr(hm.tabulate_models(fits, omit=[]))


def test_cluster_dummies_and_their_intercept_show_no_standard_error(table):
    rows = parse_html_rows(table)
    assert [rows[2][2] == "(—)", rows[2][1] == "(—)", rows[4][2] == "(—)"] == [True, False, False]
    assert "*" not in rows[1][2]
