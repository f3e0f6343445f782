"""Merging everything that a student wrote into a fresh copy of the released notebook."""

from collections import defaultdict
from collections.abc import Sequence

from nbformat import NotebookNode

from publish.homework.notebooks import get_cell_id, strip_dataset
from publish.homework.problem_sets import Problem, ProblemSet
from publish.homework.submissions.reading import sanitize_markdown

# Added cells are moved below the data cell, so that no student code runs before it.
_HEADER_CELL_IDS = ("title", "student", "introduction", "setup")


def _format_problem_numbers(problems: Sequence[Problem]) -> str:
    noun = "problem" if len(problems) == 1 else "problems"
    return f"{noun} {', '.join(str(problem.number) for problem in problems)}"


def merge_submission(
    release: NotebookNode,
    submission: NotebookNode,
    problem_set: ProblemSet,
    handout_cells: Sequence[NotebookNode],
) -> list[str]:
    """Merge `submission` into `release`, and return notes.

    `handout_cells` are the cells as they were handed out, which a later build may have changed.
    """
    original_sources = {strip_dataset(cell.source) for cell in (*release.cells, *handout_cells)}
    release_by_id = {get_cell_id(cell): cell for cell in release.cells}
    id_by_locked_source = {
        cell.source: cell_id
        for cell_id, cell in release_by_id.items()
        if cell.metadata.nbgrader.locked
    }
    added_after: dict[str | None, list[NotebookNode]] = defaultdict(list)
    seen_ids: set[str | None] = set()
    previous_id: str | None = "data"
    has_edited_cell = False
    for cell in submission.cells:
        cell_id = cell.metadata.pop("was", None)
        if cell_id not in release_by_id:
            cell_id = id_by_locked_source.get(cell.source)
        is_unedited = cell.metadata.pop("unedited", False)
        is_unedited = is_unedited or strip_dataset(cell.source) in original_sources
        if cell.cell_type == "markdown":
            cell.source = sanitize_markdown(cell.source)
        else:
            cell.source = strip_dataset(cell.source) if cell_id in (None, "data") else cell.source
        if cell_id is None or cell_id in seen_ids:  # a copy of a cell keeps its metadata
            added_after[previous_id].append(cell)
            continue
        seen_ids.add(cell_id)
        previous_id = "data" if cell_id in _HEADER_CELL_IDS else cell_id
        target = release_by_id[cell_id]
        if target.metadata.nbgrader.solution and target.cell_type == cell.cell_type:
            target.update({key: cell[key] for key in ("source", "attachments") if key in cell})
        elif target.metadata.nbgrader.solution:
            target.source = ""
            added_after[previous_id].append(cell)
        elif not is_unedited and cell_id not in ("title", "student"):
            # Not every editor locks a cell, and an import or an answer may have been put there.
            cell.source, has_edited_cell = strip_dataset(cell.source), True
            added_after[previous_id].append(cell)
    missing = [
        problem for problem in problem_set.problems if problem.answer_cell_id not in seen_ids
    ]
    for problem in missing:
        release_by_id[problem.answer_cell_id].source = ""  # the starter would undo an added cell
    release.cells = [
        cell for cell_id, first in release_by_id.items() for cell in (first, *added_after[cell_id])
    ]
    notes = []
    if has_edited_cell:
        notes.append("Some of our cells differed. Ours were put back, and the others kept.")
    if missing:
        numbers = _format_problem_numbers(missing)
        notes.append(f"The answer cell was deleted in {numbers}. Added cells were still read.")
    elif len(seen_ids) < len(release_by_id):
        notes.append("Some of our cells were deleted, and have been put back.")
    return notes
