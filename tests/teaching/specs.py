"""Reading Plotly specs in tests."""

import base64

import numpy as np
import plotly.graph_objects as go


def to_plotly_figure(spec):
    """Plotly raises on any unknown property or invalid value."""
    assert spec["config"] == {"displayModeBar": False, "responsive": False, "scrollZoom": False}
    return go.Figure(spec["data"], spec["layout"])


def decode_coordinates(values):
    """Convert a typed array to the list that it encodes."""
    if isinstance(values, dict):
        array = np.frombuffer(base64.b64decode(values["bdata"]), f"<{values['dtype']}")
        return [None if np.isnan(value) else float(str(value)) for value in array]
    return values
