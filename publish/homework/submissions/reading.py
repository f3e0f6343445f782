"""Parsing a submitted notebook, which may be anything."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from publish.homework import HomeworkError
from publish.homework.lms.downloads import read_file
from publish.homework.nbgrader_adapter.checksums import has_valid_checksum
from publish.homework.problem_sets import IMAGE_TYPES

MAX_CELL_COUNT = 1_000

# A raw cell would go into the feedback page as HTML, so it is read as Markdown.
_CELL_FACTORIES = {
    "code": v4.new_code_cell,
    "markdown": v4.new_markdown_cell,
    "raw": v4.new_markdown_cell,
}
_IMAGE_DATA = r"data:image/(?:png|jpe?g|gif|webp);base64,"
_IMAGE_TAG = re.compile(
    rf"""<img\s[^<>]*?src=["']((?:{_IMAGE_DATA}|attachment:)[^"'<>()]*+)["'][^<>]*+>""", flags=re.I
)
_UNSAFE_LINK = re.compile(rf"\](?=[(:](?! ?(?:https?://|attachment:|{_IMAGE_DATA})))")


def sanitize_markdown(markdown: str) -> str:
    """Disable HTML tags and script links, and keep pasted images. A space is harmless in maths."""
    markdown = _IMAGE_TAG.sub(lambda match: f"![image]({''.join(match[1].split())})", markdown)
    markdown = re.sub(rf"<({_IMAGE_DATA}[\w+/=]*+)>", r"\1", markdown)
    return _UNSAFE_LINK.sub("] ", re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown))


def _get_nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _parse_cell(raw: Any) -> NotebookNode:
    """The metadata "was" is the cell's id in the handout, and "unedited" is set if it is intact."""
    source = "".join(raw["source"]).encode(errors="replace").decode()
    cell = _CELL_FACTORIES[raw["cell_type"]](source)
    cell_id = (
        _get_nested(raw, "metadata", "was")
        or _get_nested(raw, "metadata", "nbgrader", "grade_id")
        or raw.get("id")  # some editors drop a cell's metadata, but keep its id
    )
    if isinstance(cell_id, str):
        cell.metadata.was = cell_id
    if _get_nested(raw, "metadata", "unedited") or has_valid_checksum(raw | {"source": source}):
        cell.metadata.unedited = True
    if cell.cell_type == "markdown":
        for name, bundle in dict(raw.get("attachments") or {}).items():
            for media_type in set(IMAGE_TYPES) & set(bundle):
                data = "".join(bundle[media_type])
                if re.fullmatch(r"[A-Za-z0-9+/=\s]*", data):
                    cell.setdefault("attachments", {})[name] = {media_type: data}
    return cell


def parse_submission(content: bytes) -> NotebookNode:
    """Keep the cells' sources, ids and pasted images, and drop outputs and other metadata.

    The message of a HomeworkError continues a sentence that starts with the file's name.
    """
    if not content.strip():
        raise HomeworkError("is empty")
    try:
        raw = json.loads(content)
        if len(raw["cells"]) > MAX_CELL_COUNT:
            raise HomeworkError(f"has over {MAX_CELL_COUNT:,} cells")
        notebook = v4.new_notebook(cells=[_parse_cell(cell) for cell in raw["cells"]])
    except HomeworkError:
        raise
    except ValueError, LookupError, TypeError, RecursionError, nbformat.ValidationError:
        raise HomeworkError("is corrupt, or is not a notebook") from None
    if not notebook.cells:
        raise HomeworkError("has no cells")
    metadata = {key: _get_nested(raw, "metadata", "hatmatrix", key) for key in ("set", "student")}
    notebook.metadata.hatmatrix = {
        key: value[:100] for key, value in metadata.items() if isinstance(value, str)
    }
    return notebook


def read_submission(path: Path) -> NotebookNode:
    try:
        return parse_submission(read_file(path))
    except HomeworkError as error:
        raise HomeworkError(f"{path.name} {error}.") from None


def compute_digest(submission: NotebookNode) -> str:
    """Hash the work. Attachments count, since a new photograph may keep the old one's name."""
    work = [(cell.source, cell.get("attachments")) for cell in submission.cells]
    return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()
