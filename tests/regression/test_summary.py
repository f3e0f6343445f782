import re
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

import hatmatrix as hm
from hatmatrix import _formatting


def test_text_summary_matches_the_expected_layout(savings_fit):
    fit = savings_fit
    assert repr(fit).splitlines() == [
        "profit_margin ~ revenue + offices",
        "n = 25, k = 3, residual df = 22",
        "",
        "              estimate  std. error       t         p    95% lower    95% upper",
        "Intercept       1.5645    0.079396   19.70  1.82e-15       1.3998       1.7292",
        "revenue        0.23720    0.055559   4.269  0.000313      0.12197      0.35242",
        "offices    -0.00024908  3.2048e-05  -7.772  9.51e-08  -0.00031554  -0.00018261",
        "",
        "s = 0.05330, R² = 0.8653, adjusted = 0.8531, AIC = -70.838",
        "H0: all slopes are 0. F(2, 22) = 70.66, p = 2.65e-10",
    ]
    assert all(cell in fit._repr_html_() for cell in repr(fit).splitlines()[5].split())


def test_summary_shows_rounding_error_as_zero(six_row_frame):
    assert "e-" not in repr(hm.ols("y ~ x + z", six_row_frame.assign(y=1 + 0.1 * six_row_frame.x)))
    assert "e-" not in repr(hm.ols("y ~ x", six_row_frame.assign(y=[0.1, 0.7, 0.3, 0.3, 0.7, 0.1])))


def test_names_are_escaped_in_html_and_figures(six_row_frame):
    name, label = "<b>$a^{$</b>", "<i>$\\row$</i>"
    data = six_row_frame.assign(
        g=["<u>"] * 3 + ["<v>"] * 3, x=six_row_frame.x.mask(six_row_frame.index == 0)
    )
    fit = hm.ols(f"`{name}` ~ x + g", data.rename(columns={"y": name}).set_axis([label] * 6))
    html = fit._repr_html_()
    assert "g[T.&lt;v&gt;]" in html
    assert not any(markup in html for markup in ("<v>", "<i>", "<b>$", "$a"))
    figure = fit.plot_residuals()
    figure.canvas.draw()  # mathtext would fail here
    assert figure.axes[0].get_xlabel() == f"fitted {name}"
    assert [text.get_text() for text in figure.axes[3].texts] == [label] * 3
    plt.close(figure)


def test_notes_report_dropped_rows_and_undefined_values(six_row_frame):
    data = six_row_frame.assign(
        w=2 * six_row_frame.x, zero=0, z=six_row_frame.z.mask(six_row_frame.index == 4)
    )
    assert hm.ols("y ~ 0 + x + z + w + zero", data).robust("HC1").notes == [
        "1 row dropped for missing values (row 4).",
        "'w' is aliased, and has no estimate: it is a linear combination of 'x'.",
        "'zero' is aliased, and has no estimate: it is zero in every row.",
        "There is no intercept, so R² is uncentred: not comparable with the usual R².",
        "Standard errors and tests are robust (HC1). Forecast limits need equal variances, and "
        "are not given.",
    ]
    assert hm.ols("y ~ x", six_row_frame.assign(y=3)).notes == [
        "The fit is exact: standard errors are 0, and there are no tests or p-values.",
        "The response is constant, so R² and F are undefined: nothing varies.",
    ]
    assert repr(hm.ols_arrays([0, 1], [1, 3])).splitlines()[-2:] == [
        "s = —, R² = 1.0000, adjusted = —, AIC = —",
        "Note: There are no residual degrees of freedom (n = k), so there is no inference.",
    ]


def test_html_summary_is_well_formed_and_matches_the_text(six_row_frame):
    fit = hm.ols("y ~ 0 + x + z", six_row_frame)
    html, lines = ElementTree.fromstring(fit._repr_html_().replace("<br>", "\n")), repr(fit)
    heading, _, measures = ("".join(part.itertext()) for part in html)
    top, rows, bottom = lines.split("\n\n")
    assert (heading, measures) == (top, bottom)
    header, *body = html.iter("tr")
    assert [cell.text for cell in header] == ["term", *re.split(r"\s\s+", rows.split("\n")[0])[1:]]
    assert [[cell.text for cell in row] for row in body] == [
        row.split() for row in rows.splitlines()[1:]
    ]
    assert [cell.get("scope") for cell in html.iter("th")] == ["col"] * 7 + ["row"] * 2


def test_repr_of_tests_regions_and_restricted_fits():
    fit = hm.ols("y ~ 1", {"y": [1, 2, 6]})  # mean 3, standard error √(7/3)
    assert repr(fit.test("Intercept = 1", alternative="greater", alpha=0.1)).splitlines() == [
        "H0: Intercept = 1   H1: Intercept > 1",
        "t(2) = 1.309, p = 0.160",
        "Do not reject H0 at the 10% level. That does not show it to be true.",
    ]
    assert repr(fit.overall_f) == "H0: all slopes are 0\nThere is no test: the model has no slopes."
    region, restricted = fit.conf_region(level=0.5), fit.restrict("2 Intercept = 4")
    assert " ".join(repr(region).split()) == (
        "50% joint confidence region, with these shadows on the axes: "
        "lower upper Intercept 1.7528 4.2472"
    )
    assert " ".join(repr(restricted).split()) == (
        "Least squares subject to 2 Intercept = 4 estimate std. error Intercept 2.0000 0 "
        "SSE = 17.000 on 3 degrees of freedom"
    )


def test_tables_have_row_labels(six_row_frame):
    assert [*hm.ols("y ~ 0 + x", six_row_frame).anova().index] == [
        *["Regression", "Residual", "Total (uncentred)"]
    ]
    assert repr(hm.ols_arrays(six_row_frame.x, six_row_frame.y)).startswith(
        "Least squares on arrays\nn = 6, k = 2"
    )
    restricted = hm.ols_arrays(six_row_frame.x, six_row_frame.y).restrict("x1 = 2")
    assert repr(restricted).split()[-14:-7] == [
        "Intercept",
        *["0", "0.51640"],
        "x1",
        "2.0000",
        "0",
        "SSE",
    ]


def test_numbers_and_pvalues_are_formatted():
    assert [_formatting.format_number(value) for value in (0, -0.0, 1e-7, 100_000)] == [
        *["0", "0", "1.0000e-07", "1.0000e+05"]
    ]
    assert [_formatting.format_pvalue(p) for p in (0, 9e-301, 1e-300, 0.04567)] == [
        *["< 1e-300", "< 1e-300", "1.00e-300", "0.0457"]
    ]
    assert _formatting.format_list(["x" * 61]) == repr("x" * 60)
    assert _formatting.format_row_labels(range(6)) == "rows 0, 1, 2, 3, 4, 5"
    x = np.arange(400.0)
    assert hm.ols_arrays(x, x + np.cos(x)).overall_f.result.endswith(", p < 1e-300")


def test_summary_hides_rounding_error_but_not_small_estimates(six_row_frame):
    def row(formula, data, index):
        return repr(hm.ols(formula, data)).splitlines()[4 + index].split()[1:]

    exact = six_row_frame.assign(
        y=1 + 0.1 * six_row_frame.x + 1e-10 * six_row_frame.z, w=six_row_frame.z**2 * 1e-20
    )
    assert row("y ~ x + z + w", exact, 2)[:4] == ["1.0000e-10", "0", "—", "—"]
    assert row("y ~ x + z + w", exact, 3)[:2] == ["0", "0"]
    level = six_row_frame.assign(y=[0.1, 0.7, 0.3, 0.3, 0.7, 0.1])
    assert row("y ~ x", level, 1)[:3:2] == ["0", "0"]
    assert row("y ~ x", level.assign(y=level.y + 1e-10 * six_row_frame.x), 1)[:3:2] == [
        *["1.0000e-10", "1.369e-09"]
    ]


@pytest.mark.parametrize(("name", "value"), [("year", 2020), ("female", 1), ("dose", -0.25)])
def test_summary_says_that_a_constant_column_serves_as_the_intercept(six_row_frame, name, value):
    data = six_row_frame.assign(**{name: value})
    for fit in (
        hm.ols_arrays(data[["x", name]], six_row_frame.y),
        hm.ols(f"y ~ 0 + x + {name}", data),
    ):
        assert f"Note: '{name}' is {value} in every row, so it serves as the intercept" in repr(fit)
        assert np.asarray(fit.coef)[1] * value == pytest.approx(-0.8)
    assert hm.ols(f"y ~ x + {name}", data).aliased == {name: ["Intercept"]}


def test_summary_has_no_note_for_an_explicit_column_of_ones(six_row_frame):
    assert (
        hm.ols_arrays(np.column_stack([np.ones(6), six_row_frame.x]), six_row_frame.y).notes == []
    )
    assert hm.ols_arrays(six_row_frame[["x"]].assign(const=1), six_row_frame.y).notes == []
