"""Conversion of matplotlib's lines, areas and texts to Plotly traces."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.colors import to_rgba
from matplotlib.font_manager import weight_dict
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D

from hatmatrix.teaching.plotly_encoding import Json, escape_text, format_color, round_coordinates
from hatmatrix.teaching.plotly_validation import list_artists, raise_unsupported

_PIXELS_PER_POINT = 4 / 3
# WebGL draws lines thinner, and markers larger, than SVG does at the same nominal size.
_LINE_SCALE_3D, _MARKER_SCALE_3D = 2.2, 0.8
_GAP = (np.nan, np.nan)
_LINE_SHAPES = {"steps": "vh", "steps-pre": "vh", "steps-post": "hv", "steps-mid": "hvh"}
_NO_MARKER = ("None", "none", "", " ")
_SYMBOLS_3D = {"o": "circle", ".": "circle", "s": "square", "D": "diamond", "x": "x", "+": "cross"}
_SYMBOLS_2D = _SYMBOLS_3D | {
    "x": "x-thin",
    "+": "cross-thin",
    "X": "x",
    "P": "cross",
    "d": "diamond-tall",
    "^": "triangle-up",
    "v": "triangle-down",
    "<": "triangle-left",
    ">": "triangle-right",
    "*": "star",
    "p": "pentagon",
    "h": "hexagon",
    "H": "hexagon2",
    "8": "octagon",
    "|": "line-ns",
    "_": "line-ew",
}


def convert_artists(ax: Any) -> list[Json]:
    """Return one trace for each artist of `ax`, which must have passed `validate_figure`."""
    axis_names = "xyz" if ax.name == "3d" else "xy"
    # Reading the limits also updates the data transform after autoscaling.
    limits = [getattr(ax, f"get_{name}lim")() for name in axis_names]
    # A set of bars has one label, which goes to its first bar.
    bar_labels = {bars[0]: bars.get_label() for bars in ax.containers if bars}
    traces = []
    for artist in list_artists(ax):
        if isinstance(artist, Line2D):
            points, style = _convert_line(artist, ax)
        elif isinstance(artist, Text):
            points, style = _convert_text(artist, ax)
        else:
            points, style = _convert_area(artist, ax)
        trace: Json = {
            name: round_coordinates(values, axis_limits)
            for name, values, axis_limits in zip(axis_names, points.T, limits, strict=True)
        }
        is_clipped = artist.get_clip_on() and artist.get_clip_box() is not None
        if ax.name != "3d" and not is_clipped:
            _validate_unclipped(artist, trace, limits)
            style["cliponaxis"] = False
        label = artist.get_label() or "_"
        if label.startswith("_"):
            label = bar_labels.get(artist) or "_"
        is_in_legend = not label.startswith("_")
        trace |= {
            "type": "scatter3d" if ax.name == "3d" else "scatter",
            "name": escape_text(label) if is_in_legend else "",
            "showlegend": is_in_legend,
            "hoverinfo": "skip",
        }
        traces.append(trace | style)
    return traces


def _validate_unclipped(artist: Any, trace: Json, limits: list[Any]) -> None:
    """Plotly hides whatever is positioned outside the axes, even with cliponaxis off."""
    for name, axis_limits in zip("xy", limits, strict=True):
        lower, upper = sorted(np.array(round_coordinates(axis_limits, axis_limits)))
        for value in trace[name]:
            if value is not None and not lower <= value <= upper:
                raise_unsupported(
                    f"an unclipped {type(artist).__name__} outside the axes, at {name}={value:g}",
                    f"Widen {name}lim",
                )


def _to_data_coordinates(artist: Any, points: Any, ax: Any) -> Any:
    # axhline and similar functions give one coordinate as a fraction of the axes.
    return (artist.get_transform() - ax.transData).transform(points)


def _convert_dash(artist: Any, ax: Any) -> str:
    """Return the name of a standard dash pattern, or the lengths in pixels of a custom one."""
    # No public getter tells a custom pattern from "--".
    if isinstance(artist, Line2D | Patch):
        _, pattern = artist._unscaled_dash_pattern  # type: ignore[union-attr]
    else:
        _, pattern = artist._us_linestyles[0]
    if not pattern:
        return "solid"
    named_patterns = {
        "dash": rcParams["lines.dashed_pattern"],
        "dot": rcParams["lines.dotted_pattern"],
        "dashdot": rcParams["lines.dashdot_pattern"],
    }
    for name, named_pattern in named_patterns.items():
        if np.array_equal(pattern, named_pattern):
            return name
    if ax.name == "3d":
        raise_unsupported(f"dashes={pattern} on 3D axes", "Use '--', ':' or '-.'")
    scale = np.ravel(artist.get_linewidth())[0] * _PIXELS_PER_POINT
    return ",".join(f"{length * scale:.1f}px" for length in pattern)


def _convert_line(line: Any, ax: Any) -> tuple[Any, Json]:
    is_3d = ax.name == "3d"
    modes = {
        "lines": line.get_linestyle() != "None",
        "markers": line.get_marker() not in _NO_MARKER,
    }
    style: Json = {
        "mode": "+".join(mode for mode, is_drawn in modes.items() if is_drawn) or "none",
        "line": {
            "color": format_color(line.get_color(), line.get_alpha()),
            "width": round(
                line.get_linewidth() * (_LINE_SCALE_3D if is_3d else _PIXELS_PER_POINT), 1
            ),
            "dash": _convert_dash(line, ax),
        },
    }
    if line.get_drawstyle() != "default":
        if is_3d:
            raise_unsupported(f"drawstyle={line.get_drawstyle()!r} on 3D axes")
        style["line"]["shape"] = _LINE_SHAPES[line.get_drawstyle()]
    if modes["markers"]:
        style["marker"] = _convert_marker(line, is_3d)
    if is_3d:
        return np.transpose(line.get_data_3d()), style
    return _to_data_coordinates(line, line.get_xydata(), ax), style


def _convert_marker(line: Any, is_3d: bool) -> Json:
    symbols, marker = _SYMBOLS_3D if is_3d else _SYMBOLS_2D, line.get_marker()
    if not isinstance(marker, str) or marker not in symbols:
        raise_unsupported(f"marker={marker!r}", f"Use one of {' '.join(symbols)}")
    if line.get_fillstyle() not in ("full", "none"):
        raise_unsupported(f"fillstyle={line.get_fillstyle()!r}")
    face_color = format_color(line.get_markerfacecolor(), line.get_alpha())
    edge_color = format_color(line.get_markeredgecolor(), line.get_alpha())
    scale = _MARKER_SCALE_3D if is_3d else _PIXELS_PER_POINT
    size, edge_width = line.get_markersize(), line.get_markeredgewidth()
    is_stroke = marker in "x+|_"
    is_hollow = not is_stroke and to_rgba(line.get_markerfacecolor())[3] == 0
    has_outline = is_stroke or (edge_color != face_color and not is_hollow) or edge_width > 1
    if marker == ".":  # a circle of half the size, of which the edge is a large part
        size = size / 2 + (0 if has_outline else edge_width)
    elif is_stroke and not is_3d:  # Plotly's strokes are longer than their nominal size
        size *= 1 if marker == "x" else 1 / 1.4
    style: Json = {
        "color": edge_color if is_hollow or is_stroke else face_color,
        "size": round(size * scale, 1),
        "symbol": f"{symbols[marker]}-open" if is_hollow else symbols[marker],
    }
    if has_outline:
        style["line"] = {"color": edge_color, "width": round(edge_width * scale, 1)}
    return style


def _convert_area(area: Any, ax: Any) -> tuple[Any, Json]:
    """Convert a patch or a PolyCollection. Gaps separate its subpaths."""
    face_color = _get_single_color(area.get_facecolor(), "facecolor")
    edge_color = _get_single_color(area.get_edgecolor(), "edgecolor")
    if isinstance(area, Patch):
        paths, has_line = [area.get_path()], area.get_linestyle() not in _NO_MARKER
    else:
        paths, has_line = area.get_paths(), True
        if len(area.get_linewidth()) > 1 or len(area.get_linestyle()) > 1:
            raise_unsupported("several line styles in one PolyCollection", "Draw each separately")
    style: Json = {"mode": "none"}
    if face_color[3]:
        style |= {"fill": "toself", "fillcolor": format_color(face_color)}
    width = round(float(np.ravel(area.get_linewidth())[0]) * _PIXELS_PER_POINT, 1)
    if has_line and width and edge_color[3]:
        line = {"color": format_color(edge_color), "width": width, "dash": _convert_dash(area, ax)}
        style |= {"mode": "lines", "line": line}
    points = [point for path in paths for point in _flatten_path(path, area, ax)]
    return np.reshape(points[1:], (-1, 2)), style


def _get_single_color(colors: Any, name: str) -> tuple[float, ...]:
    distinct_colors = np.unique(np.reshape(colors, (-1, 4)), axis=0)
    if len(distinct_colors) > 1:
        raise_unsupported(f"several values of {name} in one PolyCollection", "Draw each separately")
    return tuple(distinct_colors[0].tolist()) if len(distinct_colors) else (0, 0, 0, 0)


def _flatten_path(path: Path, artist: Any, ax: Any) -> list[Any]:
    """Return the path's vertices in data coordinates, with a gap before each subpath."""
    path = path.transformed(artist.get_transform() - ax.transData)
    if path.codes is not None and np.isin(path.codes, [Path.CURVE3, Path.CURVE4]).any():
        # Curves are subdivided to about one unit, so each axis is scaled to 1,000 units.
        scale = Affine2D().scale(*1000 / np.abs(ax.viewLim.size))
        path = path.cleaned(transform=scale, curves=False).transformed(scale.inverted())
    points: list[Any] = []
    for vertex, code in path.iter_segments(simplify=False):
        if code == Path.MOVETO:
            first_vertex = vertex
            points.append(_GAP)
        points.append(first_vertex if code == Path.CLOSEPOLY else vertex)
    return points


def _convert_text(text: Any, ax: Any) -> tuple[Any, Json]:
    # matplotlib names the side of the text that is anchored, and Plotly the side of the anchor.
    horizontal = {"left": "right", "right": "left"}.get(text.get_horizontalalignment(), "center")
    vertical = {"top": "bottom", "center": "middle", "center_baseline": "middle"}.get(
        text.get_verticalalignment(), "top"
    )
    font: Json = {
        "color": format_color(text.get_color(), text.get_alpha()),
        "size": round(text.get_fontsize() * 1.3),
    }
    if weight_dict.get(text.get_fontweight(), text.get_fontweight()) >= weight_dict["semibold"]:
        font["weight"] = "bold"
    if text.get_fontstyle() != "normal":
        font["style"] = "italic"
    style = {
        "mode": "text",
        "text": [escape_text(text.get_text())],
        "textposition": f"{vertical} {horizontal}",
        "textfont": font,
    }
    if ax.name == "3d":
        if np.any(text._dir_vec):  # it has no public getter
            raise_unsupported("text with a zdir")
        return np.array([text.get_position_3d()]), style
    points = np.array([text.get_unitless_position()])
    return points if isinstance(text, Annotation) else _to_data_coordinates(text, points, ax), style
