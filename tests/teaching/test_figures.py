import base64
import io
import json
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from PIL import Image

from hatmatrix.teaching import figures, show, slider, use_style
from tests.teaching.specs import decode_coordinates, to_plotly_figure

FIGURE_TEXT = {"caption": "The message.", "description": "What is drawn."}


@pytest.fixture
def outputs(monkeypatch):
    published = []
    publisher = SimpleNamespace(publish=lambda content, metadata=None: published.append(content))
    monkeypatch.setattr(
        figures, "get_ipython_shell", lambda: SimpleNamespace(display_pub=publisher)
    )
    return published


def draw_panels(height, left, right):
    for ax in left, right:
        ax.set(xlim=(0, 4), ylim=(0, 10))
    left.plot([1, 2], [0, height], "o--", label="<moving>")
    left.axhline(5)
    left.set_title(f"height {height}")
    right.bar([1], [height])
    right.fill_between([0, 1], 0, 1)
    right.text(1, height, "top")


def test_slider_outputs_every_frame_a_png_and_the_caption(outputs):
    slider(draw_panels, "height", [1, 2, 3], start=2, panels=2, **FIGURE_TEXT)
    bundle, caption = outputs
    assert bundle[figures.FIGURE_MIME] == FIGURE_TEXT
    assert (bundle["image/png"][:5], caption["text/markdown"]) == ("iVBOR", "The message.")
    spec = json.loads(json.dumps(bundle[figures.PLOTLY_MIME], allow_nan=False))
    figure = go.Figure(spec["data"], spec["layout"])  # Plotly checks every property
    line, horizontal_line = figure.data[:2]
    assert (line.y, line.name, horizontal_line.x, horizontal_line.y) == (
        (0, 2),
        "&lt;moving&gt;",
        (0, 4),
        (5, 5),
    )
    traces, titles, trace_indices = figure.layout.sliders[0].steps[2].args
    assert (traces["y"][0], titles["annotations[0].text"], trace_indices) == (
        [0, 3],
        "height 3",
        (0, 2, 4),
    )


def test_show_rotatable_outputs_a_3d_spec(outputs):
    ax = plt.figure().add_subplot(projection="3d")
    ax.plot([0, 1], [0, 2], [0, 3])
    ax.text(1, 2, 3, "y")
    show(**FIGURE_TEXT, rotatable=True)
    spec = outputs[0][figures.PLOTLY_MIME]
    assert [trace.z for trace in go.Figure(spec["data"], spec["layout"]).data] == [(0, 3), (3,)]


def test_show_outputs_a_high_resolution_png_and_closes_the_figure(monkeypatch):
    calls = []
    shell = SimpleNamespace(
        display_pub=SimpleNamespace(publish=lambda *arguments: calls.append(arguments))
    )
    monkeypatch.setattr(figures, "get_ipython_shell", lambda: shell)
    plt.close("all")
    plt.subplots(figsize=(5, 2))
    show("The\n message.", description=" What is\ndrawn. ")
    (bundle, metadata), (caption,) = calls
    image = Image.open(io.BytesIO(base64.b64decode(bundle.pop("image/png"))))
    assert (image.size, "Software" in image.info) == ((720, 288), False)
    assert bundle == {"text/plain": "<Figure: What is drawn.>", figures.FIGURE_MIME: FIGURE_TEXT}
    assert metadata == {"image/png": {"width": 480, "alt": "What is drawn."}}
    assert caption == {"text/plain": "The message.", "text/markdown": "The message."}
    assert not plt.get_fignums()


def test_slider_png_shows_the_value_nearest_to_start(outputs):
    calls = []

    def draw_line(value, ax):
        calls.append((value, *ax.figure.get_size_inches()))
        ax.plot([0, 1], [0, value])
        ax.set_ylim(-1, 1)

    slider(draw_line, "h", [-0.0, 1 / 3, 1], start=0.3, **FIGURE_TEXT)
    (slider_spec,) = outputs[0][figures.PLOTLY_MIME]["layout"]["sliders"]
    assert (calls[-1], slider_spec["active"]) == ((1 / 3, 7.2, 3.7), 1)
    assert [step["label"] for step in slider_spec["steps"]] == ["0", "0.3333", "1"]
    assert slider_spec["currentvalue"] == {"prefix": "h = "}


def test_use_style_sets_colors_and_print_precision():
    use_style()
    assert plt.rcParams["axes.prop_cycle"].by_key() == {"color": list(figures.COLORS)}
    assert not plt.rcParams["axes.spines.top"]
    assert repr([np.array([1 / 3, 1e-9]), np.float64(2)]) == "[array([0.3333, 0.    ]), 2.0]"
    assert pd.Series([1 / 3]).to_string() == "0   0.33333"


def test_png_palette_keeps_every_pixel_close_to_true_color(outputs, ax):
    for offset, color in enumerate(figures.COLORS):
        ax.fill_between([0, 10], [offset, 9 - offset], color=color, alpha=0.3)
        ax.plot([0, 10], [offset, 9 - offset], "o-", color=color, label=color)
    ax.legend()
    true_color = io.BytesIO()
    ax.figure.savefig(true_color, dpi=144)
    show(**FIGURE_TEXT)
    image = Image.open(io.BytesIO(base64.b64decode(outputs[0]["image/png"])))
    expected = np.asarray(Image.open(true_color).convert("RGB"), int)
    error = np.abs(np.asarray(image.convert("RGB"), int) - expected)
    assert (image.mode, error[0, 0].max()) == ("P", 0)
    assert error.max() <= 16


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem
)
def test_stored_specs_are_valid_at_every_slider_step(path):
    cells = json.loads(path.read_bytes())["cells"]
    bundles = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    for spec in filter(None, (bundle.get(figures.PLOTLY_MIME) for bundle in bundles)):
        figure = to_plotly_figure(spec)
        for step in spec["layout"].get("sliders", [{"steps": []}])[0]["steps"]:
            update, titles, trace_indices = step["args"]
            figure.plotly_relayout(titles)
            for position, trace_index in enumerate(trace_indices):
                trace = figure.data[trace_index]
                for key, values in update.items():
                    trace[key] = values[position]
                assert np.shape(decode_coordinates(trace.x)) == np.shape(
                    decode_coordinates(trace.y)
                )
