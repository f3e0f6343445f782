import matplotlib.pyplot as plt
import pytest
from pytest import approx
from scipy import stats

import hatmatrix as hm
from hatmatrix.regression.plots import coefficient_name, plot_added_variable


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("term", "others"), [("x", "z"), ("I(x^2)", "z + x"), ("x", "z + I(2 * z)"), ("x", "0 + z")]
)
def test_added_variable_plot_shows_the_residuals_of_two_regressions(six_row_frame, term, others):
    (ax,) = plot_added_variable(hm.ols(f"y ~ {others} + {term}", six_row_frame), term).axes
    points, line = (line_data.get_xydata().T for line_data in ax.lines)
    x_residuals, y_residuals = (
        hm.ols(f"{side} ~ {others}", six_row_frame).residuals for side in (term, "y")
    )
    assert points[0] == approx(x_residuals.to_numpy())
    assert points[1] == approx(y_residuals.to_numpy())
    assert line[1] == approx(line[0] * (x_residuals @ y_residuals) / (x_residuals @ x_residuals))


def test_added_variable_plot_of_a_single_column_shows_the_raw_data(six_row_frame):
    (ax,) = plot_added_variable(
        hm.ols_arrays(six_row_frame.x, six_row_frame.y, intercept=False), "x1"
    ).axes
    assert ax.lines[0].get_xydata() == approx(six_row_frame[["x", "y"]].to_numpy())


def test_added_variable_plot_labels_the_most_influential_rows():
    data, formula = hm.load("longley").set_index("YEAR"), "TOTEMP ~ GNP + UNEMP + ARMED"
    fit = hm.ols(formula, data)
    changes = {
        str(year): abs(hm.ols(formula, data.drop(year)).coef["ARMED"] - fit.coef["ARMED"])
        for year in data.index
    }
    labels = [text.get_text() for text in plot_added_variable(fit, "ARMED").axes[0].texts]
    assert labels == sorted(changes, key=changes.get, reverse=True)[:3]


def test_added_variable_plot_does_not_parse_names_as_math(six_row_frame):
    data = six_row_frame.rename(columns={"x": r"$\x$", "y": r"$\y$"}).set_axis([r"$\row$"] * 6)
    figure = plot_added_variable(hm.ols(r"`$\y$` ~ `$\x$` + z", data), r"$\x$")
    figure.canvas.draw()  # mathtext would fail here
    assert figure.axes[0].get_xlabel() == r"$\x$, given the rest"
    assert figure.axes[0].get_ylabel() == r"$\y$, given the rest"


@pytest.mark.parametrize(
    ("typed", "label"),
    [("I(x^2)", "I(x ** 2)"), ("`top speed`", "top speed"), ("d", "C(d)[T.1]"), ("x", "x")],
)
def test_coefficient_name_resolves_alternative_spellings(six_row_frame, typed, label):
    data = six_row_frame.assign(d=[0, 1, 1, 0, 0, 1]).rename(columns={"z": "top speed"})
    fit = hm.ols("y ~ x + I(x^2) + `top speed` + C(d)", data)
    assert coefficient_name(fit, typed) == label
    assert label in fit.coef


def test_plot_residuals_draws_the_fits_values(savings_fit):
    fit = savings_fit
    figure = fit.plot_residuals()
    against_fitted, _, quantiles, against_leverage = (ax.lines[0] for ax in figure.axes)
    assert list(against_fitted.get_xdata()) == fit.fitted.tolist()
    assert list(against_fitted.get_ydata()) == fit.residuals.tolist()
    assert list(quantiles.get_ydata()) == sorted(fit.influence().studentized)
    assert list(against_leverage.get_xdata()) == fit.leverage.tolist()
    plt.close(figure)


def test_plot_residuals_draws_reference_lines_and_labels_influential_rows(savings_fit):
    fit = savings_fit
    _, in_order, quantiles, against_leverage = axes = fit.plot_residuals().axes
    assert [(ax.get_title(), ax.get_ylabel()) for ax in axes] == [
        ("Curve or fan?", "residual"),
        ("Runs?", "residual"),
        ("Heavy tails?", "studentized residual"),
        ("Influential rows?", "studentized residual"),
    ]
    assert list(in_order.lines[0].get_xdata()) == list(range(1, 26))
    assert in_order.lines[1].get_xydata().tolist() == [[1, 0], [25, 0]]
    expected = stats.t.ppf([(i + 0.5) / 25 for i in range(25)], 21)
    for line_data in quantiles.lines[0].get_xdata(), *quantiles.lines[1].get_data():
        assert line_data == pytest.approx(expected)
    most_influential = fit.influence().nlargest(3, "cooks_distance")
    assert [(text.get_text(), text.xy) for text in against_leverage.texts] == [
        (str(label), (row.leverage, row.studentized)) for label, row in most_influential.iterrows()
    ]
    plt.close("all")


def test_plots_use_the_expected_marker_and_line_styles(savings_fit):
    fit = savings_fit
    figures = fit.plot_residuals(), fit.plot_added_variable("revenue")
    for ax in *figures[0].axes, *figures[1].axes:
        points, reference_line = ax.lines
        assert (points.get_marker(), points.get_linestyle()) == ("o", "None")
        assert (points.get_markersize(), points.get_alpha(), points.get_mew()) == (4, 0.75, 0)
        assert (reference_line.get_linestyle(), reference_line.get_color()) == ("--", "0.4")
    assert [figure.axes[0].lines[1].get_linewidth() for figure in figures] == [1, 1.5]
    assert [list(figure.get_size_inches()) for figure in figures] == [[7.5, 5.5], [6.4, 3.8]]
    assert all(figure.get_constrained_layout() for figure in figures)
    large_figure = hm.ols_arrays(range(1000), [1, 5] * 500).plot_added_variable("x1")
    assert large_figure.axes[0].lines[0].get_markersize() == 2.5
    plt.close("all")


def test_row_label_points_towards_the_centre():
    fit = hm.ols("y ~ x", {"x": [11, 12, 13, 14, 16], "y": [5, 0, 1, 4, -3]})
    texts = fit.plot_added_variable("x").axes[0].texts
    assert {text.get_text(): (text.xyann, text.get_ha()) for text in texts} == {
        "0": ((5, 0), "left"),
        "1": ((5, 0), "left"),
        "4": ((-5, 0), "right"),
    }
    assert {(text.anncoords, text.get_va()) for text in texts} == {("offset points", "center")}
    assert texts[0].get_fontsize() < plt.rcParams["font.size"]
    plt.close("all")


def test_high_leverage_row_is_labelled_on_its_left():
    fit = hm.ols("y ~ x", {"x": [1, 2, 3, 4, 20], "y": [5, 0, 1, 4, 30]})
    assert [text.get_ha() for text in fit.plot_residuals().axes[3].texts] == [
        "right",
        "left",
        "left",
    ]
    plt.close("all")
