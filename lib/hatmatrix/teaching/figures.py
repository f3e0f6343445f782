"""The course's plot style, and the display of a figure with its caption and description."""

import base64
import io
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image

from hatmatrix._display import MimeBundle, get_ipython_shell
from hatmatrix.teaching.plotly_spec import add_slider, convert_figure, encode_typed_arrays

FIGURE_MIME = "application/vnd.hatmatrix.figure+json"
PLOTLY_MIME = "application/vnd.plotly.v1+json"

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, ORANGE, GREEN, PINK, GOLD, SKY = COLORS
GREY = "#6B6B6B"
_DPI = 144


def use_style() -> None:
    """Set the course's matplotlib style, and round what NumPy and pandas print."""
    plt.style.use("hatmatrix.teaching.course")
    plt.rcParams["axes.prop_cycle"] = plt.cycler(color=COLORS)
    np.set_printoptions(precision=4, suppress=True, legacy="1.25")
    pd.set_option("display.float_format", "{:.5g}".format)


def _render_png(figure: Any) -> bytes:
    """Render with a 256-colour palette, which takes a third of the size of true colour."""
    true_color, indexed = io.BytesIO(), io.BytesIO()
    figure.savefig(true_color, format="png", dpi=_DPI, transparent=False)
    # Maximum coverage keeps rare colours, and k-means then restores the colours of large areas.
    image = (
        Image.open(true_color).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1000)
    )
    image.save(indexed, "png", optimize=True, dpi=(_DPI, _DPI))
    return indexed.getvalue()


def _display_figure(figure: Any, caption: str, description: str, extra_content: MimeBundle) -> None:
    caption, description = " ".join(caption.split()), " ".join(description.split())
    if not caption:
        raise ValueError("caption must not be empty. It states the figure's message.")
    if not description:
        raise ValueError("description must not be empty. It is the figure's alternative text.")
    png = _render_png(figure)
    image_metadata = {"width": round(figure.get_figwidth() * 96), "alt": description}
    plt.close(figure)
    bundle = {
        "text/plain": f"<Figure: {description}>",
        "image/png": base64.b64encode(png).decode("ascii"),
        FIGURE_MIME: {"caption": caption, "description": description},
    }
    if shell := get_ipython_shell():
        shell.display_pub.publish(bundle | extra_content, {"image/png": image_metadata})
        shell.display_pub.publish({"text/plain": caption, "text/markdown": caption})


def show(caption: str, *, description: str, rotatable: bool = False) -> None:
    """Show the current figure. `caption` states its message; `description` says what it shows.

    A `rotatable` figure has one 3D axes, drawn with `plot` and `text`, that the reader can rotate.
    """
    figure = plt.gcf()
    extra_content = {}
    if rotatable:
        if not any(ax.name == "3d" for ax in figure.axes):
            raise ValueError("rotatable=True requires 3D axes: add_subplot(projection='3d').")
        extra_content[PLOTLY_MIME] = encode_typed_arrays(convert_figure(figure))
        for line in figure.axes[0].lines:  # matplotlib would clip a zoomed scene to a square
            line.set(clip_on=False, in_layout=False)
    _display_figure(figure, caption, description, extra_content)


def slider(
    draw: Callable[..., None],
    label: str,
    values: Sequence[float],
    *,
    start: float,
    caption: str,
    description: str,
    panels: int = 1,
) -> None:
    """A figure with a slider, and a still of it at `start` for print.

    `draw(value, *axes)` draws one position with matplotlib. It sets the same limits each time,
    and draws the same number of lines, areas and texts, labelled in Unicode and not in TeX.
    An artist or a property that Plotly cannot reproduce raises ValueError. The fonts and positions
    of titles, ticks and the legend, and the grid of a 3D figure, follow the page instead.
    """
    figure, axes = plt.subplots(1, panels, squeeze=False, figsize=(7.2, 3.7))
    start_index = int(np.abs(np.subtract(values, start)).argmin())

    def draw_frame(value: float) -> Any:
        for ax in axes.flat:
            ax.clear()
        draw(value, *axes.flat)
        return figure

    frames = [convert_figure(draw_frame(value)) for value in values]
    spec = add_slider(frames, label, [f"{value + 0:.4g}" for value in values], start_index)
    _display_figure(
        draw_frame(values[start_index]),
        caption,
        description,
        {PLOTLY_MIME: encode_typed_arrays(spec)},
    )
