"""Reads stored notebooks into typed cells and outputs, without executing them.

The tests, the audits and the benchmarks use this reader too, so it needs no optional dependency.
"""

import base64
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat

from publish import ROOT, BuildError

# Lazy, so that an audit can list the notebooks in a process that has not imported hatmatrix.
lazy from hatmatrix.exercises import EXERCISE_MIME
lazy from hatmatrix.records import RECORD_MIME
lazy from hatmatrix.teaching.figures import FIGURE_MIME, PLOTLY_MIME

type Json = dict[str, Any]

NOTEBOOK_DIRECTORY = ROOT / "notebooks"
STATEMENT_PATTERN = re.compile(
    r"^> \*\*(Theorem|Result) (\w+\.\d+)(?: \((.*?)\))?\.\*\* *(.*(?:\n>.*)*)", flags=re.M
)


@dataclass(frozen=True)
class Record:
    """The JSON record that a check adds to its output. Text fields are Markdown with TeX."""

    kind: str
    statement: str
    assumptions: list[str]
    outcome: str
    derivation: Json | None = None  # from `derive`: its source, givens, lesson and known results


@dataclass(frozen=True)
class Figure:
    caption: str  # Markdown, beginning "**Figure 8.1.**"
    description: str
    png: bytes
    width: int  # in CSS pixels
    plotly: Json | None

    @property
    def height(self) -> int:
        pixel_width, pixel_height = struct.unpack(">II", self.png[16:24])  # the IHDR chunk
        return round(self.width * pixel_height / pixel_width)


@dataclass(frozen=True)
class Statement:
    """A numbered theorem or result."""

    kind: str  # "Theorem" or "Result"
    number: str  # "8.2"
    name: str
    body: str  # Markdown, without the blockquote markers


@dataclass(frozen=True)
class Output:
    """One output of a cell. A stream's text is `data["text/plain"]`."""

    data: Json
    figure: Figure | None = None
    record: Record | None = None
    exercise: Json | None = None  # the spec that `hatmatrix.exercises.mark` takes
    stream_name: str | None = None  # "stdout" or "stderr"

    @property
    def markdown(self) -> str | None:
        """The output as Markdown with TeX, or None if it has no such representation."""
        if latex := self.data.get("text/latex"):
            return "$$" + latex.strip("$").removeprefix(r"\displaystyle").strip() + "$$"
        return self.data.get("text/markdown")


@dataclass(frozen=True)
class Cell:
    kind: str  # "markdown" or "code"
    source: str
    outputs: tuple[Output, ...] = ()
    metadata: Json = field(default_factory=dict)
    id: str = ""
    index: int = 0  # in the notebook, counting raw cells
    execution_count: int | None = None

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.metadata.get("tags", ()))

    @property
    def slide(self) -> Json | None:
        return self.metadata.get("slide")

    @property
    def is_input_hidden(self) -> bool:
        return "hide-input" in self.tags

    @property
    def figures(self) -> list[Figure]:
        return [output.figure for output in self.outputs if output.figure]

    @property
    def records(self) -> list[Record]:
        return [output.record for output in self.outputs if output.record]

    @property
    def exercises(self) -> list[Json]:
        return [output.exercise for output in self.outputs if output.exercise]

    @property
    def statements(self) -> list[Statement]:
        matches = STATEMENT_PATTERN.findall(self.source) if self.kind == "markdown" else []
        return [
            Statement(kind, number, name, re.sub(r"\n> ?", "\n", body).strip())
            for kind, number, name, body in matches
        ]

    def get_tag_ids(self, prefix: str) -> list[str]:
        """Return the ids in this cell's tags of the form `prefix:id`."""
        return [tag.partition(":")[2] for tag in self.tags if tag.startswith(f"{prefix}:")]


def list_notebooks(labels: Iterable[str] = (), directory: Path = NOTEBOOK_DIRECTORY) -> list[Path]:
    """Return the paths of the lessons with these `labels`, such as "5" or "A", or of all."""
    selected = {label.lstrip("0") for label in labels}
    paths = sorted(directory.glob("*.ipynb"))
    return [p for p in paths if not selected or p.name.partition("-")[0].lstrip("0") in selected]


def read_notebook(path: Path) -> nbformat.NotebookNode:
    """Return the notebook in nbformat's own representation, without schema validation."""
    try:
        return nbformat.reader.reads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise BuildError(f"{path.name} is not a readable notebook: {error}") from error


def read_cells(path: Path) -> tuple[Cell, ...]:
    """Return a notebook's Markdown and code cells.

    Raises `BuildError` for an error output, or a figure without a description.
    """
    return tuple(
        Cell(
            kind=cell.cell_type,
            source=cell.source,
            outputs=_parse_outputs(cell.get("outputs", []), f"{path.name}, cell {index + 1}"),
            metadata=cell.metadata,
            id=cell.get("id", str(index)),
            index=index,
            execution_count=cell.get("execution_count"),
        )
        for index, cell in enumerate(read_notebook(path).cells)
        if cell.cell_type != "raw"
    )


def _parse_outputs(stored_outputs: list[Any], location: str) -> tuple[Output, ...]:
    outputs: list[Output] = []
    for stored in stored_outputs:
        if stored.output_type == "error":
            raise BuildError(f"{location} raised {stored.ename}. Fix it and execute the lesson.")
        data = {"text/plain": stored.text} if stored.output_type == "stream" else stored.data
        previous_figure = outputs[-1].figure if outputs else None
        if previous_figure and data.get("text/markdown") == previous_figure.caption:
            continue  # a notebook stores the caption again, as a second output
        record = Record(**data[RECORD_MIME]) if RECORD_MIME in data else None
        figure = _parse_figure(stored, data, location)
        outputs.append(Output(data, figure, record, data.get(EXERCISE_MIME), stored.get("name")))
    return tuple(outputs)


def _parse_figure(stored: Any, data: Json, location: str) -> Figure | None:
    if not any(mime.startswith("image/") or mime == PLOTLY_MIME for mime in data):
        return None
    labels = data.get(FIGURE_MIME, {})
    if not labels.get("description", "").strip():
        raise BuildError(
            f"{location} has a figure without a description. "
            "Show it with hatmatrix.teaching.show(caption, description=...)."
        )
    png, width = base64.b64decode(data["image/png"]), stored.metadata["image/png"]["width"]
    return Figure(labels["caption"], labels["description"], png, width, data.get(PLOTLY_MIME))
