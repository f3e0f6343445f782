"""The allow-list of what the Plotly converter draws. Anything else raises, so that none is lost."""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

import matplotlib
import numpy as np
from matplotlib import patches
from matplotlib.artist import Artist, ArtistInspector
from matplotlib.collections import FillBetweenPolyCollection, PolyCollection
from matplotlib.colors import same_color
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text
from mpl_toolkits.mplot3d.art3d import Line3D, Text3D

# Exact types, since a subclass may draw something else. The keys are projections.
_SUPPORTED_TYPES: dict[str, set[type]] = {
    "3d": {Line3D, Text3D},
    "rectilinear": {
        *(Line2D, Text, Annotation, PolyCollection, FillBetweenPolyCollection),
        *(patches.Rectangle, patches.Polygon, patches.StepPatch, patches.PathPatch),
        *(patches.Circle, patches.Ellipse, patches.Wedge, patches.Annulus),
        *(patches.RegularPolygon, patches.Arrow, patches.FancyArrow, patches.FancyBboxPatch),
    },
}

# Every property must be converted, be a rendering detail, or have matplotlib's default value.
_COMMON_PROPERTIES = "alpha clip_on clip_box clip_path label transform visible zorder"
_CONVERTED_PROPERTIES: dict[type, str] = {
    Line2D: """color data xdata ydata dashes drawstyle fillstyle linestyle linewidth marker
        markeredgecolor markeredgewidth markerfacecolor markersize""",
    patches.Patch: "color edgecolor facecolor fill linestyle linewidth",
    PolyCollection: "color edgecolor facecolor linestyle linewidth paths verts verts_and_codes",
    Text: """color fontproperties fontsize fontstyle fontweight horizontalalignment position text
        verticalalignment x y""",
}
_RENDERING_DETAILS = """animated antialiased capstyle dash_capstyle dash_joinstyle figure gid
    in_layout joinstyle language math_fontfamily mouseover multialignment parse_math picker
    pickradius rasterized rotation_mode snap solid_capstyle solid_joinstyle url urls"""
# These have an effect only through `bbox`, `hatch`, `array` or `offsets`, which are checked.
_DEPENDENT_PROPERTIES = "backgroundcolor hatch_linewidth hatchcolor clim cmap norm offset_transform"
_GETTER_NAMES = {
    "bbox": "get_bbox_patch",
    "fontstretch": "get_stretch",
}
_DEFAULT_FACTORIES: dict[type, Callable[[], Artist]] = {
    Line2D: lambda: Line2D([], []),
    patches.Patch: lambda: patches.Rectangle((0, 0), 1, 1),
    PolyCollection: lambda: PolyCollection([]),
    Text: Text,
}


def raise_unsupported(feature: str, remedy: str = "Remove it") -> NoReturn:
    raise ValueError(
        f"An interactive figure does not support {feature}. {remedy}, or use a static figure."
    )


def validate_figure(figure: Any) -> None:
    """Raise unless `figure` is one row of 2D axes or one 3D axes, with only supported artists."""
    for child in figure.get_children():
        if child is not figure.patch and child not in figure.axes:
            raise_unsupported(f"a figure-level {type(child).__name__}", "Add it to an axes")
    panel_count = len(figure.axes)
    if not panel_count:
        raise_unsupported("a figure without axes", "Draw something first")
    for index, ax in enumerate(figure.axes):
        if ax.name not in _SUPPORTED_TYPES or (ax.name == "3d" and panel_count > 1):
            raise_unsupported(f"projection={ax.name!r} here", "Use 2D axes or a single 3D axes")
        subplot = ax.get_subplotspec()
        if subplot is None or subplot.get_geometry() != (1, panel_count, index, index):
            raise_unsupported("twin, stacked or colorbar axes", "Use one row of panels")
        _validate_axes(ax)


def list_artists(ax: Any) -> list[Any]:
    """Return the visible artists that were added to `ax`, in drawing order."""
    axes_parts = {ax.patch, ax.get_legend(), *ax.spines.values(), *list_titles(ax)}
    axes_parts |= {ax.xaxis, ax.yaxis, getattr(ax, "zaxis", None)}
    artists = [child for child in ax.get_children() if child not in axes_parts]
    return sorted(filter(Artist.get_visible, artists), key=Artist.get_zorder)


def list_titles(ax: Any) -> list[Text]:
    """Return the centre, left and right titles. Only the first has a public attribute."""
    added_texts = set(ax.texts)
    return [
        child for child in ax.get_children() if type(child) is Text and child not in added_texts
    ]


def _validate_axes(ax: Any) -> None:
    titles = [title for title in list_titles(ax) if title.get_text()]
    if ax.name == "3d" and titles:
        raise_unsupported("a title on 3D axes", "Put it in the caption")
    if len(titles) > 1:
        raise_unsupported("several titles on one axes", "Join them")
    if ax.name == "3d" and ax.roll:
        raise_unsupported(f"roll={ax.roll}")
    if not ax.get_visible():
        raise_unsupported("visible=False on axes", "Call set_axis_off()")
    if ax.get_adjustable() != "box" and ax.get_aspect() != "auto":
        raise_unsupported("adjustable='datalim'", "Call set_aspect('equal')")
    if ax.name != "3d" and ax.get_box_aspect() is not None:
        raise_unsupported("box_aspect on 2D axes", "Call set_aspect")
    if not same_color(ax.get_facecolor(), matplotlib.rcParams["axes.facecolor"]):
        raise_unsupported("facecolor on axes", "Call axhspan")
    if (legend := ax.get_legend()) and legend.get_title().get_text():
        raise_unsupported("a legend title", "Put it in the labels")
    for artist in list_artists(ax):
        _validate_artist(artist, ax)


def _validate_artist(artist: Any, ax: Any) -> None:
    type_name = type(artist).__name__
    if type(artist) not in _SUPPORTED_TYPES[ax.name]:
        functions = "plot" if ax.name == "3d" else "plot, fill, fill_between, bar, stairs"
        raise_unsupported(f"artists of type {type_name}", f"Draw with {functions} and text")
    base_type = next(base for base in _CONVERTED_PROPERTIES if isinstance(artist, base))
    for name, (getter_name, default) in _get_required_defaults(base_type).items():
        value = getattr(artist, getter_name)()
        if value is not default and not np.array_equal(value, default):
            raise_unsupported(f"the property {name!r} of a {type_name}")
    if artist.get_clip_path() is not None:
        raise_unsupported(f"the property 'clip_path' of a {type_name}")
    if isinstance(artist, Annotation):
        if artist.arrow_patch or not artist.xycoords == artist.anncoords == "data":
            raise_unsupported("annotate with an arrow or an offset", "Draw with plot and text")
        return
    # Pixel and figure coordinates depend on the size of the page.
    is_patch = isinstance(artist, patches.Patch)
    transform = artist.get_data_transform() if is_patch else artist.get_transform()
    supported = [ax.transData]
    if ax.name != "3d":
        supported += [ax.transAxes, ax.get_xaxis_transform(), ax.get_yaxis_transform()]
    if not any(transform is base or transform.contains_branch(base) for base in supported):
        raise_unsupported(f"the transform of a {type_name}", "Use data coordinates")


@cache
def _get_required_defaults(base_type: type) -> dict[str, tuple[str, Any]]:
    """Map each property that is not converted to its getter's name and its default value."""
    allowed = f"""{_COMMON_PROPERTIES} {_CONVERTED_PROPERTIES[base_type]} {_RENDERING_DETAILS}
        {_DEPENDENT_PROPERTIES}""".split()
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        reference = _DEFAULT_FACTORIES[base_type]()
    names = [name for name in ArtistInspector(base_type).get_setters() if name not in allowed]
    getter_names = {name: _GETTER_NAMES.get(name, f"get_{name}") for name in names}
    return {
        name: (getter_name, getattr(reference, getter_name)())
        for name, getter_name in getter_names.items()
    }
