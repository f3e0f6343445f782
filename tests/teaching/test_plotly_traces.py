import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import patches

from hatmatrix.teaching.plotly_spec import convert_figure
from tests.teaching.specs import to_plotly_figure

RED, FAINT_BLUE = "rgba(255,0,0,1)", "rgba(0,0,255,0.5)"


def test_lines_areas_and_text_keep_their_coordinates_and_styles():
    figure, ax = plt.subplots()
    ax.set(xlim=(1, 11), ylim=(0, 1))
    ax.fill([1, 2, 2], [0, 0, 1], color="red", lw=0, label="area")
    ax.fill_between([1, 2], 0, 1, color="blue", alpha=0.5)
    ax.plot([1.23456, 2], [0.123456, np.nan], "s:", color="blue", alpha=0.5, lw=3, ms=6, mfc="none")
    ax.plot([3], [1], "^", color="red", label="a 'point'")
    ax.plot([1, 2], [0, 1])
    ax.text(4, 0.5, "two\nlines", ha="right", va="top", color="red", size=10)
    ax.text(4, 0.5, "a", ha="left", va="center")
    ax.text(4, 0.5, "b", ha="center")
    area, band, line, point, solid_line, *texts = to_plotly_figure(convert_figure(figure)).data
    assert (area.x[:3], area.y[:3], area.name, area.showlegend) == (
        (1, 2, 2),
        (0, 0, 1),
        "area",
        True,
    )
    assert (area.mode, area.fill, area.fillcolor) == ("none", "toself", RED)
    assert (band.fillcolor, band.name, band.showlegend) == (FAINT_BLUE, "", False)
    assert set(zip(band.x, band.y, strict=True)) == {(1, 0), (1, 1), (2, 0), (2, 1)}
    assert (line.x, line.y, line.mode) == ((1.23, 2), (0.123, None), "lines+markers")
    assert line.line.to_plotly_json() == {"color": FAINT_BLUE, "width": 4, "dash": "dot"}
    assert line.marker.to_plotly_json() == {"color": FAINT_BLUE, "size": 8, "symbol": "square-open"}
    assert (point.mode, point.marker.symbol, point.name) == ("markers", "triangle-up", "a 'point'")
    assert (solid_line.mode, solid_line.line.dash, solid_line.hoverinfo) == (
        "lines",
        "solid",
        "skip",
    )
    assert [t.textposition for t in texts] == ["bottom left", "middle right", "top center"]
    text = texts[0]
    assert (text.x, text.y, text.mode, text.text) == ((4,), (0.5,), "text", ("two<br>lines",))
    assert (text.textfont.color, text.textfont.size) == (RED, 13)


def test_bar_container_has_one_legend_entry():
    figure, ax = plt.subplots()
    ax.bar([1, 2], [1, 2], label="simulated")
    ax.bar([3], [1])
    ax.bar([], [], label="none")
    traces = convert_figure(figure)["data"]
    assert [trace["name"] for trace in traces if trace["showlegend"]] == ["simulated"]


def get_traces(ax):
    return to_plotly_figure(convert_figure(ax.figure)).data


def get_points(trace):
    return list(zip(trace.x, trace.y, strict=True))


def test_unfilled_stairs_is_an_open_line(ax):
    ax.stairs([1, 3], [0, 2, 4], color="red", linewidth=3, linestyle=":")
    (trace,) = get_traces(ax)
    assert get_points(trace) == [(0, 0), (0, 1), (2, 1), (2, 3), (4, 3), (4, 0)]
    assert (trace.mode, trace.fill) == ("lines", None)
    assert trace.line.to_plotly_json() == {"color": RED, "width": 4, "dash": "dot"}


def test_areas_keep_their_outline_and_every_subpath(ax):
    ax.stairs([1, np.nan, 3], [0, 1, 2, 3], fill=True, facecolor="blue", edgecolor="red", lw=1)
    ax.fill_between(range(5), 1, where=[1, 1, 0, 1, 1], facecolor="none", ec="red", ls="--")
    stairs, band = get_traces(ax)
    assert (stairs.fill, stairs.line.color, stairs.x.count(None)) == ("toself", RED, 1)
    assert (band.fill, band.line.dash, band.x.count(None)) == (None, "dash", 1)


def test_long_polygon_keeps_small_details(ax):
    x = np.linspace(0, 0.1, 200)
    ax.set(xlim=(0, 0.1), ylim=(0, 0.1))
    ax.fill(x, np.arange(200) % 2 / 20)
    assert get_traces(ax)[0].y[:200] == (0, 0.05) * 100


def test_curved_patch_is_smooth(ax):
    ax.add_patch(patches.Circle((5, 5), 4))
    points = np.array(get_points(get_traces(ax)[0]))
    midpoints = (points[1:] + points[:-1]) / 2
    assert np.hypot(*(midpoints - 5).T) == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize(("where", "shape"), [("pre", "vh"), ("post", "hv"), ("mid", "hvh")])
def test_step_lines_keep_their_shape(ax, where, shape):
    ax.step([1, 2, 3], [1, 4, 2], where=where)
    assert get_traces(ax)[0].line.shape == shape


def test_custom_dashes_are_scaled_by_the_line_width(ax):
    ax.plot([0, 1], [0, 1], dashes=(3, 1), linewidth=3)
    assert get_traces(ax)[0].line.dash == "12.0px,4.0px"


def test_each_supported_marker_has_its_own_symbol(ax):
    markers = "osDdxX+P^v<>*phH8|_"
    for marker in markers:
        ax.plot(1, 1, marker=marker, linestyle="none")
    traces = get_traces(ax)
    assert {trace.mode for trace in traces} == {"markers"}
    assert len({trace.marker.symbol for trace in traces}) == len(markers)
    # These symbols have no area, so they need a line width to be visible.
    assert all(traces[markers.index(marker)].marker.line.width for marker in "x+|_")


def test_marker_face_and_edge_keep_their_colors(ax):
    ax.plot(1, 1, "o", color="green", mfc=(0, 0, 1, 0.5), mec="red", mew=3)
    ax.plot(1, 1, "o", color="green", fillstyle="none", mec="red")
    ax.plot(1, 1, ".", markersize=10)
    filled, hollow, point = (trace.marker for trace in get_traces(ax))
    assert (filled.color, filled.line.color, filled.line.width) == (FAINT_BLUE, RED, 4)
    assert (hollow.color, hollow.symbol, point.size) == (RED, "circle-open", 8)


def test_text_keeps_its_font_and_position(ax):
    ax.annotate("note", (2, 3), color="blue", alpha=0.5, weight="bold", style="italic")
    ax.text(0.5, 0.9, r"\$5", transform=ax.transAxes)
    note, price = get_traces(ax)
    assert (get_points(note), note.text, note.cliponaxis) == ([(2, 3)], ("note",), False)
    font = note.textfont
    assert (font.color, font.weight, font.style) == (FAINT_BLUE, "bold", "italic")
    assert (get_points(price), price.text) == ([(5, 9)], ("$5",))


def test_traces_follow_zorder_and_omit_hidden_artists(ax):
    ax.fill([0, 1, 1], [0, 0, 1], zorder=5, label="top")
    ax.plot([0, 1], label="hidden", visible=False)
    ax.plot([0, 1], label="middle")
    ax.bar([1], [1], label="bottom")
    assert [trace.name for trace in get_traces(ax)] == ["bottom", "middle", "top"]
