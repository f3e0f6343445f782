"""nbgrader's cell checksums, by which `nbgrader validate` finds edits to locked cells."""

from contextlib import suppress
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum


def update_checksums(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if "checksum" in cell.metadata.get("nbgrader", {}):
            cell.metadata.nbgrader.checksum = compute_checksum(cell)


def has_valid_checksum(raw_cell: dict[str, Any]) -> bool:
    """Whether a submitted cell is as it was handed out, by this or any earlier build."""
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        grading = NotebookNode(raw_cell["metadata"]["nbgrader"])
        cell = NotebookNode(raw_cell | {"metadata": NotebookNode(nbgrader=grading)})
        return bool(compute_checksum(cell) == grading["checksum"])
    return False
