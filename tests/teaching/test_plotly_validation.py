import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import patches, patheffects, transforms
from matplotlib.collections import PolyCollection

from hatmatrix.teaching.plotly_spec import convert_figure

UNSUPPORTED_2D = {
    "PathCollection": lambda ax: ax.scatter([1], [1]),
    "LineCollection": lambda ax: ax.errorbar([1], [1], [1]),
    "AxesImage": lambda ax: ax.imshow([[1]]),
    "AxLine": lambda ax: ax.axline((0, 0), slope=1),
    "Table": lambda ax: ax.table([["a"]]),
    "Quiver": lambda ax: ax.quiver([1], [1], [1], [1]),
    "type Axes": lambda ax: ax.inset_axes((0, 0, 0.5, 0.5)),
    "SecondaryAxis": lambda ax: ax.secondary_xaxis("top"),
    "FancyArrowPatch": lambda ax: ax.add_patch(patches.FancyArrowPatch((0, 0), (1, 1))),
    "annotate with an arrow": lambda ax: ax.annotate("a", (1, 1), (2, 2), arrowprops={}),
    "an offset": lambda ax: ax.annotate("a", (1, 1), (2, 2), textcoords="offset points"),
    "marker='1'": lambda ax: ax.plot(1, 1, marker="1"),
    "marker=.5, 1.": lambda ax: ax.plot(1, 1, marker=(5, 1)),
    "fillstyle='left'": lambda ax: ax.plot(1, 1, "o", fillstyle="left"),
    "'markevery'": lambda ax: ax.plot([1, 2, 3], "o", markevery=2),
    "'gapcolor'": lambda ax: ax.plot([1, 2], "--", gapcolor="red"),
    "'path_effects'": lambda ax: ax.plot([1, 2], path_effects=[patheffects.Stroke()]),
    "'clip_path'": lambda ax: ax.plot([1, 2], clip_path=patches.Circle((1, 1), 1)),
    "'hatch' of a Rectangle": lambda ax: ax.bar([1], [1], hatch="/"),
    "'hatch' of a FillBetween": lambda ax: ax.fill_between([1, 2], 1, hatch="/"),
    "'array'": lambda ax: ax.add_collection(PolyCollection([np.eye(3, 2)], array=[1])),
    "several values of facecolor": lambda ax: ax.broken_barh(
        [(0, 1), (2, 1)], (0, 1), facecolors=["red", "blue"]
    ),
    "'rotation'": lambda ax: ax.text(1, 1, "a", rotation=90),
    "'bbox'": lambda ax: ax.text(1, 1, "a", bbox={"color": "red"}),
    "'fontfamily'": lambda ax: ax.text(1, 1, "a", family="monospace"),
    "outside the axes, at x=11": lambda ax: ax.text(11, 1, "a"),
    "transform of a Text": lambda ax: ax.text(
        1, 1, "a", transform=transforms.offset_copy(ax.transData, ax.figure, x=0.1)
    ),
    "transform of a Line2D": lambda ax: ax.plot([0, 1], transform=ax.figure.transFigure),
    "twin": lambda ax: ax.twinx(),
    "figure-level Text": lambda ax: ax.figure.suptitle("a"),
    "several titles": lambda ax: (ax.set_title("a", loc="left"), ax.set_title("b", loc="right")),
    "legend title": lambda ax: (ax.plot([1], label="a"), ax.legend(title="b")),
    "legend entry 'b'": lambda ax: (ax.plot([1], label="a"), ax.legend(["b"])),
    "facecolor on axes": lambda ax: ax.set_facecolor("black"),
    "adjustable='datalim'": lambda ax: ax.axis("equal"),
    "box_aspect": lambda ax: ax.set_box_aspect(1),
    "yscale='symlog'": lambda ax: ax.set_yscale("symlog"),
    "minor ticks": lambda ax: ax.set_xticks([1.5], ["a"], minor=True),
}
UNSUPPORTED_3D = {
    "Poly3DCollection": lambda ax: ax.plot_surface(*np.indices((2, 2)), np.eye(2)),
    "type Text": lambda ax: ax.text2D(0, 0, "a"),
    "zdir": lambda ax: ax.text(0, 0, 0, "a", zdir="x"),
    "marker='v'": lambda ax: ax.plot([1], [1], [1], "v"),
    "drawstyle": lambda ax: ax.plot([1, 2], [1, 2], [1, 2], drawstyle="steps"),
    "dashes": lambda ax: ax.plot([1, 2], [1, 2], [1, 2], dashes=(3, 1)),
    "title": lambda ax: ax.set_title("a"),
    "roll=10": lambda ax: ax.view_init(roll=10),
    "vertical_axis": lambda ax: ax.view_init(vertical_axis="x"),
}


@pytest.mark.parametrize("feature", UNSUPPORTED_2D)
def test_unsupported_2d_feature_is_refused(ax, feature):
    UNSUPPORTED_2D[feature](ax)
    with pytest.raises(ValueError, match=f"does not support .*{feature}"):
        convert_figure(ax.figure)


@pytest.mark.parametrize("feature", UNSUPPORTED_3D)
def test_unsupported_3d_feature_is_refused(ax3d, feature):
    UNSUPPORTED_3D[feature](ax3d)
    with pytest.raises(ValueError, match=f"does not support .*{feature}"):
        convert_figure(ax3d.figure)


def test_stacked_panels_and_polar_axes_are_refused():
    with pytest.raises(ValueError, match="stacked"):
        convert_figure(plt.subplots(2, 1)[0])
    with pytest.raises(ValueError, match="projection='polar'"):
        convert_figure(plt.figure().add_subplot(projection="polar").figure)
