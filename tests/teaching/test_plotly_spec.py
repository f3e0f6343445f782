import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import ticker

from hatmatrix.teaching.plotly_spec import add_slider, convert_figure
from tests.teaching.specs import to_plotly_figure


def test_panels_keep_their_order_limits_titles_and_aspect():
    figure, (left, right) = plt.subplots(1, 2, figsize=(6, 3))
    left.set(xlim=(0, 2), ylim=(-1, 1), xlabel="across", ylabel="up", title="first")
    right.set_title("second", loc="left")
    right.set_aspect("equal")
    right.plot([0, 1], [0, 1])
    plotly_figure = to_plotly_figure(convert_figure(figure))
    layout = plotly_figure.layout
    assert (plotly_figure.data[0].xaxis, plotly_figure.data[0].yaxis, layout.height) == (
        "x2",
        "y2",
        3 * 96 + 40,
    )
    assert (layout.xaxis.range, layout.yaxis.range) == ((0, 2), (-1, 1))
    assert (layout.xaxis.title.text, layout.yaxis.title.text) == ("across", "up")
    assert (layout.xaxis.domain, layout.xaxis2.domain) == ((0, 0.45), (0.55, 1))
    assert (layout.xaxis2.anchor, layout.yaxis2.anchor) == ("y2", "x2")
    assert (layout.yaxis.scaleanchor, layout.yaxis2.scaleanchor) == (None, "x2")
    assert layout.xaxis2.constrain == layout.yaxis2.constrain == "domain"
    assert [(a.text, a.x, a.y, a.showarrow) for a in layout.annotations] == [
        ("first", 0, 1, False),
        ("second", 0.55, 1, False),
    ]
    for axis in layout.xaxis, layout.yaxis2:  # as the still has them, and no zoom on a touch
        assert (axis.showgrid, axis.zeroline, axis.showline) == (False, False, True)
        assert axis.fixedrange


def test_panels_share_a_legend_and_keep_fixed_ticks():
    figure, panels = plt.subplots(1, 2)
    for ax in panels:
        ax.plot([0, 1], [0, 1], "--", color="red", label="theory")
    panels[1].set_xticks([0, 1], ["men", "<women>"])
    spec = convert_figure(figure)
    plt.close(figure)
    assert [trace["showlegend"] for trace in spec["data"]] == [True, False]
    assert "tickvals" not in spec["layout"]["xaxis"]
    assert spec["layout"]["xaxis2"]["tickvals"] == [0, 1]
    assert spec["layout"]["xaxis2"]["ticktext"] == ["men", "&lt;women&gt;"]


def test_shared_legend_keeps_entries_with_different_styles():
    figure, panels = plt.subplots(1, 3)
    for ax, color in zip(panels, ["red", "blue", "red"], strict=True):
        ax.fill([0, 1, 1], [0, 0, 1], color=color, label="area")
        ax.plot([0, 1], [0, 1], color=color, label="$5 line")
    spec = convert_figure(figure)
    assert [trace["showlegend"] for trace in spec["data"]] == [True] * 4 + [False] * 2
    assert spec["layout"]["xaxis2"]["domain"] == [0.367, 0.633]


@pytest.mark.parametrize(
    ("has_axes", "distance"), [(True, 2.0), (False, 1.2 * np.linalg.norm([0.25, 0.5, 1]))]
)
def test_scene_camera_matches_azimuth_and_elevation(has_axes, distance):
    figure = plt.figure()
    ax = figure.add_subplot(projection="3d", azim=60, elev=30, zlim=(0, 5), zlabel="up")
    ax.set_box_aspect((1, 2, 4))
    ax.plot([0, 1], [0, 1], [0, 5])
    ax.axis(has_axes)
    plotly_figure = to_plotly_figure(convert_figure(figure))
    scene, eye = plotly_figure.layout.scene, plotly_figure.layout.scene.camera.eye
    direction = np.array([0.433, 0.75, 0.5])
    assert [eye.x, eye.y, eye.z] == pytest.approx(distance * direction, abs=0.006)
    assert scene.aspectratio.to_plotly_json() == {"x": 0.25, "y": 0.5, "z": 1}
    assert (scene.zaxis.range, scene.zaxis.title.text) == ((0, 5), "up")
    assert (scene.xaxis.visible, plotly_figure.data[0].type) == (has_axes, "scatter3d")


def test_scene_expands_to_contain_its_labels_at_the_same_scale():
    ax = plt.figure().add_subplot(projection="3d")
    ax.text(0, 0, 2, "above the box")
    ax.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1), box_aspect=(1, 1, 1))
    ax.set_axis_off()
    scene = convert_figure(ax.figure)["layout"]["scene"]
    plt.close("all")
    assert scene["zaxis"]["range"] == [0, 2]
    assert scene["aspectratio"] == {"x": 0.5, "y": 0.5, "z": 1}


def test_add_slider_sets_the_active_step_and_labels():
    def make_frame(height):
        figure, ax = plt.subplots()
        ax.set(xlim=(0, 1), ylim=(0, 3))
        ax.plot([0, 1], [0, height])
        return convert_figure(figure)

    frames = [make_frame(1), make_frame(2)]
    plotly_figure = to_plotly_figure(add_slider(frames, "h < 3", ["one", "two"], start_index=1))
    (slider_spec,) = plotly_figure.layout.sliders
    assert (slider_spec.active, slider_spec.currentvalue.prefix) == (1, "h &lt; 3 = ")
    assert [(s.label, s.method) for s in slider_spec.steps] == [
        ("one", "update"),
        ("two", "update"),
    ]
    assert plotly_figure.data[0].y == (0, 2)
    assert plotly_figure.layout.height > frames[0]["layout"]["height"]


def test_layout_reserves_space_for_legend_labels_and_slider():
    """The site and the slides resize these figures from this layout."""
    page_style = {
        "font": {"size": 13, "color": "#222"},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
    }
    legend = {"orientation": "h", "x": 0}

    def make_frame(height):
        figure, ax = plt.subplots(figsize=(6, 3))
        ax.set(xlim=(0, 1), ylim=(0, 2), xlabel="across")
        ax.plot([0, 1], [0, height])
        return convert_figure(figure)

    layout = add_slider([make_frame(1), make_frame(2)], "h", ["1", "2"], 0)["layout"]
    assert layout.items() >= page_style.items()
    assert (layout["height"], layout["margin"]) == (418, {"l": 55, "r": 15, "t": 60, "b": 45})
    assert layout["legend"] == legend | {"y": 1.1, "yanchor": "bottom"}
    assert layout["sliders"][0]["pad"] == {"t": 58, "b": 5}
    assert layout["xaxis"]["title"] == {"text": "across", "font": {"size": 13}, "standoff": 6}
    assert (layout["xaxis"]["ticks"], layout["yaxis"]["anchor"]) == ("outside", "x")
    (title,) = layout["annotations"]
    assert [title[key] for key in ("xref", "yref", "xanchor", "yanchor")] == [
        *["paper", "paper", "left", "bottom"]
    ]

    ax = plt.figure().add_subplot(projection="3d")
    ax.plot([0, 1], [0, 1], [0, 1], "o-", linewidth=1.5, markersize=6)
    spec = convert_figure(ax.figure)
    assert spec["layout"].items() >= page_style.items()
    assert spec["layout"]["margin"] == {"l": 0, "r": 0, "t": 0, "b": 0}
    assert spec["layout"]["legend"] == legend | {"y": 1, "yanchor": "top"}
    assert (spec["data"][0]["line"]["width"], spec["data"][0]["marker"]["size"]) == (3.3, 4.8)


def test_axes_keep_their_grid_ticks_aspect_and_label_color(ax):
    ax.grid(axis="y")
    ax.set_aspect(2)
    ax.xaxis.set_major_locator(ticker.MultipleLocator(5))
    ax.xaxis.set_major_formatter(ticker.PercentFormatter(10, decimals=0))
    ax.tick_params(labelleft=False)
    ax.set_title("right", loc="right", color="red")
    layout = to_plotly_figure(convert_figure(ax.figure)).layout
    assert (layout.xaxis.showgrid, layout.yaxis.showgrid) == (False, True)
    assert (layout.yaxis.scaleratio, layout.yaxis.showticklabels) == (2, False)
    assert dict(zip(layout.xaxis.tickvals, layout.xaxis.ticktext, strict=True))[5] == "50%"
    assert layout.annotations[0].text == '<span style="color:rgba(255,0,0,1)">right</span>'
    ax.set_axis_off()
    assert convert_figure(ax.figure)["layout"]["xaxis"]["visible"] is False


def test_categorical_ticks_are_kept_and_scaled_tick_labels_are_left_to_plotly():
    figure, ax = plt.subplots()
    ax.bar(["a", "b"], [1e9, 2e9])
    ax.set_yticks([0, 1e9, 2e9])
    layout = to_plotly_figure(convert_figure(figure)).layout
    assert (layout.xaxis.ticktext, layout.yaxis.ticktext) == (("a", "b"), None)


def test_scene_keeps_its_projection_and_an_inverted_axis(ax3d):
    ax3d.set_proj_type("ortho")
    ax3d.invert_xaxis()
    ax3d.plot([0, 12], [0, 1], [0, 1])
    scene = to_plotly_figure(convert_figure(ax3d.figure)).layout.scene
    assert (scene.camera.projection.type, scene.xaxis.range) == ("orthographic", (12, 0))
