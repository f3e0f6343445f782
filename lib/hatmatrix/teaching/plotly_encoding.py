"""Colours, text and coordinates in Plotly's JSON, identical on every machine."""

import base64
import html
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba

type Json = dict[str, Any]

# A notebook stores a list with one item on each line, and a typed array in four lines.
_MAX_PLAIN_LIST_LENGTH = 2


def format_color(color: Any, alpha: float | None = None) -> str:
    *rgb, opacity = to_rgba(color, alpha)
    return f"rgba({','.join(str(round(255 * channel)) for channel in rgb)},{opacity:.2g})"


def escape_text(text: str) -> str:
    """Convert plain text to the HTML subset that Plotly parses."""
    if text.count("$") > 1:
        raise ValueError(f"An interactive figure needs labels in Unicode, not TeX: {text!r}.")
    return html.escape(text.replace(r"\$", "$"), quote=False).replace("\n", "<br>")


def round_coordinates(values: Any, limits: Any) -> list[float | None]:
    """Round to a thousandth of the axis `limits` or finer. None is a gap in a line.

    That hides differences between machines in the last bits.
    """
    digits = 3 - int(np.floor(np.log10(abs(limits[1] - limits[0]))))
    # The offset keeps round inputs such as 0.0625 off the boundary between two roundings.
    shifted = np.asarray(values, dtype=float) + 1e-3 * 10.0**-digits
    return [round(float(value), digits) + 0 if np.isfinite(value) else None for value in shifted]


def encode_coordinates(values: list[float | None]) -> Json | list[float | None]:
    """Encode rounded `values` as a base64 typed array, unless the list is shorter.

    Single precision is used if its shortest decimal forms are the same values.

    >>> encode_coordinates([0.1, None, 2]), encode_coordinates([1e9, 1e9 + 1, 0])["dtype"]
    ({'dtype': 'f4', 'bdata': 'zczMPQAAwH8AAABA'}, 'f8')
    """
    if len(values) <= _MAX_PLAIN_LIST_LENGTH:
        return values
    doubles = np.array(values, dtype="<f8")
    with np.errstate(over="ignore"):
        singles = doubles.astype("<f4")
    is_lossless = np.array_equal(singles.astype(str).astype(float), doubles, equal_nan=True)
    array = singles if is_lossless else doubles
    return {"dtype": f"f{array.itemsize}", "bdata": base64.b64encode(array.tobytes()).decode()}
