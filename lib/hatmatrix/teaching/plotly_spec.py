"""Conversion of a matplotlib figure to a Plotly spec, so that a lesson draws each figure once.

A spec is plain JSON with every frame precomputed: it needs no kernel, server or network.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import same_color
from matplotlib.ticker import AutoLocator, ScalarFormatter

from hatmatrix.teaching.plotly_encoding import (
    Json,
    encode_coordinates,
    escape_text,
    format_color,
    round_coordinates,
)
from hatmatrix.teaching.plotly_traces import convert_artists
from hatmatrix.teaching.plotly_validation import list_titles, raise_unsupported, validate_figure

_COORDINATE_KEYS = ("x", "y", "z")
_ANIMATED_KEYS = ("x", "y", "text", "name")
_PANEL_GAP = 0.1  # as a fraction of the figure's width


def convert_figure(figure: Any) -> Json:
    """Convert one row of 2D panels, or one 3D panel. Coordinates are plain lists."""
    validate_figure(figure)
    layout: Json = {
        "height": round(figure.get_figheight() * 96) + 40,
        "margin": {"l": 55, "r": 15, "t": 60, "b": 45},
        "font": {"size": 13, "color": "#222"},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "legend": {"orientation": "h", "x": 0, "y": 1.1, "yanchor": "bottom"},
    }
    if figure.axes[0].name == "3d":
        traces = convert_artists(figure.axes[0])
        layout["scene"] = _convert_scene(figure.axes[0], traces)
        layout["margin"] = dict.fromkeys("lrtb", 0)
        layout["legend"] |= {"y": 1, "yanchor": "top"}
    else:
        traces, layout["annotations"] = [], []
        for index, ax in enumerate(figure.axes):
            traces += _add_panel(layout, ax, index, len(figure.axes))
    _merge_legends(figure, traces)
    # JupyterLab resizes a plot by deleting layout.height. A responsive plot then takes 100% of a
    # parent that has no height of its own, and collapses at its next update.
    config = {"displayModeBar": False, "responsive": False, "scrollZoom": False}
    return {"data": traces, "layout": layout, "config": config}


def _add_panel(layout: Json, ax: Any, index: int, panel_count: int) -> list[Json]:
    """Add the axes and the title of one 2D panel to `layout`, and return its traces."""
    suffix = str(index + 1) if index else ""
    stride = (1 + _PANEL_GAP) / panel_count
    domain = [round(index * stride, 3), round((index + 1) * stride - _PANEL_GAP, 3)]
    x_axis = layout[f"xaxis{suffix}"] = _convert_axis(ax, "x")
    y_axis = layout[f"yaxis{suffix}"] = _convert_axis(ax, "y")
    x_axis |= {"domain": domain, "anchor": f"y{suffix}"}
    y_axis |= {"anchor": f"x{suffix}"}
    for axis, source in (x_axis, ax.xaxis), (y_axis, ax.yaxis):
        has_grid = any(tick.gridline.get_visible() for tick in source.majorTicks)
        axis |= {"showgrid": has_grid, "showline": True, "ticks": "outside", "fixedrange": True}
        axis["title"]["standoff"] = 6
        if not (ax.axison and source.get_visible()):
            axis["visible"] = False
    if ax.get_aspect() != "auto":
        x_axis["constrain"] = y_axis["constrain"] = "domain"
        y_axis["scaleanchor"] = f"x{suffix}"
        if ax.get_aspect() != 1:
            y_axis["scaleratio"] = ax.get_aspect()
    title = "".join(map(_convert_label, list_titles(ax)))
    position = {"xref": "paper", "yref": "paper", "x": domain[0], "y": 1, "showarrow": False}
    layout["annotations"].append({"text": title, "xanchor": "left", "yanchor": "bottom"} | position)
    return [trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in convert_artists(ax)]


def _convert_label(label: Any) -> str:
    """Convert a title or an axis label. It takes the page's font, and keeps a chosen colour."""
    text = escape_text(label.get_text()) if label.get_visible() else ""
    if not text or same_color(label.get_color(), rcParams["text.color"]):
        return text
    return f'<span style="color:{format_color(label.get_color())}">{text}</span>'


def _convert_axis(ax: Any, name: str) -> Json:
    source, limits = getattr(ax, f"{name}axis"), getattr(ax, f"get_{name}lim")()
    if source.get_scale() != "linear":
        raise_unsupported(f"{name}scale={source.get_scale()!r}", "Plot the transformed values")
    if any(source.get_minor_formatter().format_ticks(source.get_minorticklocs())):
        raise_unsupported(f"labels on the minor ticks of {name}", "Use major ticks")
    axis: Json = {
        "range": round_coordinates(limits, limits),
        "title": {"text": _convert_label(source.label), "font": {"size": 13}},
        "zeroline": False,
    }
    formatter = source.get_major_formatter()
    has_default_format = type(formatter) is ScalarFormatter
    if type(source.get_major_locator()) is not AutoLocator or not has_default_format:
        locations = source.get_majorticklocs()
        labels = formatter.format_ticks(locations)
        axis["tickvals"] = round_coordinates(locations, limits)
        # With a common offset or factor, the labels are incomplete; Plotly then writes its own.
        if not formatter.get_offset():
            axis["ticktext"] = list(map(escape_text, labels))
        elif not has_default_format:
            raise_unsupported(f"the tick offset {formatter.get_offset()!r}", "Set the tick labels")
    first_tick = source.majorTicks[0]
    if not (first_tick.label1.get_visible() or first_tick.label2.get_visible()):
        axis["showticklabels"] = False
    return axis


def _convert_scene(ax: Any, traces: list[Json]) -> Json:
    """Return the axes and the camera of a 3D panel."""
    has_axes, box_aspect = bool(ax._axis3don), ax.get_box_aspect().copy()
    scene: Json = {}
    for index, name in enumerate("xyz"):
        axis = scene[f"{name}axis"] = _convert_axis(ax, name) | {"visible": has_axes}
        # Plotly drops what lies outside the axes, even labels, so they grow at the same scale.
        limits = axis["range"]
        values = [*limits, *(v for trace in traces for v in trace[name] if v is not None)]
        axis["range"] = sorted([min(values), max(values)], reverse=limits[0] > limits[1])
        box_aspect[index] *= np.ptp(values) / np.ptp(limits)
    box_aspect /= box_aspect.max()
    azimuth, elevation = np.radians([ax.azim, ax.elev])
    direction = [
        *np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)]),
        np.sin(elevation),
    ]
    eye = np.multiply(direction, 2.0 if has_axes else 1.2 * np.linalg.norm(box_aspect))
    scene["camera"] = {"eye": dict(zip("xyz", round_coordinates(eye, (0, 10)), strict=True))}
    # These two have no public getter.
    if ax._focal_length == np.inf:
        scene["camera"]["projection"] = {"type": "orthographic"}
    if ax._vertical_axis != 2:
        raise_unsupported("a vertical_axis other than 'z'", "Swap the coordinates")
    scene["aspectratio"] = dict(zip("xyz", round_coordinates(box_aspect, (0, 10)), strict=True))
    return scene


def _merge_legends(figure: Any, traces: list[Json]) -> None:
    """The panels share one legend, which lists each combination of label and style once."""
    entries: list[list[Any]] = []
    for trace in traces:
        entry = [trace.get(key) for key in ("name", "line", "marker", "fillcolor")]
        trace["showlegend"] = trace["showlegend"] and entry not in entries
        entries.append(entry)
    names = {trace["name"] for trace in traces}
    for legend in filter(None, (ax.get_legend() for ax in figure.axes)):
        for text in legend.get_texts():
            if escape_text(text.get_text()) not in names:
                raise_unsupported(
                    f"the legend entry {text.get_text()!r}, which is no artist's label",
                    "Pass it as label= when drawing",
                )


def add_slider(
    frames: list[Json], label: str, step_labels: Sequence[str], start_index: int
) -> Json:
    """Merge specs into one, whose slider updates the traces and titles that differ."""
    spec = frames[start_index]
    for step_label, frame in zip(step_labels, frames, strict=True):
        if difference := _find_static_difference(frame, spec):
            raise ValueError(
                f"draw must use the same artists, styles and axis limits for every value, but "
                f"{step_label} and {step_labels[start_index]} differ in {difference}."
            )
    changes = [
        (index, key)
        for index, trace in enumerate(spec["data"])
        for key in _ANIMATED_KEYS
        if any(frame["data"][index].get(key) != trace.get(key) for frame in frames)
    ]
    if not changes:
        raise ValueError(
            "draw must depend on its first argument, but every value gave the same data."
        )
    trace_indices = sorted({index for index, _ in changes})
    keys = sorted({key for _, key in changes})
    steps = []
    for step_label, frame in zip(step_labels, frames, strict=True):
        data_update = {key: [frame["data"][i].get(key) for i in trace_indices] for key in keys}
        titles = enumerate(frame["layout"]["annotations"])
        layout_update = {f"annotations[{index}].text": title["text"] for index, title in titles}
        arguments = [data_update, layout_update, trace_indices]
        steps.append({"label": step_label, "method": "update", "args": arguments})
    slider = {"active": start_index, "steps": steps, "pad": {"t": 58, "b": 5}}
    slider["currentvalue"] = {"prefix": f"{escape_text(label)} = "}
    layout = spec["layout"] | {"sliders": [slider], "height": spec["layout"]["height"] + 90}
    return spec | {"layout": layout}


def _find_static_difference(frame: Json, reference: Json) -> str | None:
    """Describe a difference that a slider step would not apply, if there is one."""
    if len(frame["data"]) != len(reference["data"]):
        return "the number of artists"
    for trace, other in zip(frame["data"], reference["data"], strict=True):
        for key in trace | other:
            if key not in _ANIMATED_KEYS and trace.get(key) != other.get(key):
                return f"an artist's {key!r}"
    for key, value in frame["layout"].items():
        if key != "annotations" and value != reference["layout"].get(key):
            return f"the {key}"
    return None


def encode_typed_arrays(spec: Json) -> Json:
    """Return `spec` with its coordinates as typed arrays, which keeps notebooks small."""

    def encode_trace(trace: Json) -> Json:
        return trace | {
            key: encode_coordinates(trace[key]) for key in _COORDINATE_KEYS if key in trace
        }

    def encode_step(step: Json) -> Json:
        update, *other_arguments = step["args"]
        arrays = {key: list(map(encode_coordinates, update[key])) for key in "xy" if key in update}
        return step | {"args": [update | arrays, *other_arguments]}

    layout = dict(spec["layout"])
    if "sliders" in layout:
        (slider,) = layout["sliders"]
        layout["sliders"] = [slider | {"steps": list(map(encode_step, slider["steps"]))}]
    return spec | {"data": list(map(encode_trace, spec["data"])), "layout": layout}
