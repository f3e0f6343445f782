"""A student's feedback: the marked notebook, with a table of marks and the marker's comments."""

import nbformat
from nbformat import NotebookNode, v4

from hatmatrix._formatting import escape_markdown, format_markdown_table
from publish.homework.course import Course
from publish.homework.lms.spreadsheets import format_score
from publish.homework.notebooks import get_cell_id
from publish.homework.problem_sets import ProblemSet
from publish.homework.results import Result


def _format_summary(problem_set: ProblemSet, result: Result, notes: list[str]) -> str:
    rows = [["Problem", "Mark", "Out of"], [":--", "--:", "--:"]]
    for problem, score in zip(problem_set.problems, result.scores, strict=True):
        link = f"[{problem.number}. {problem.title}](#{problem.graded_cell_id})"
        rows.append([link, format_score(score) or "to come", f"{problem.points:g}"])
    if result.penalty:
        rows.append(["Late", f"−{format_score(result.penalty)}", ""])
    label = "So far" if result.total is None else "Total"
    totals = label, format_score(result.subtotal), f"{problem_set.total_points:g}"
    rows.append([f"**{text}**" for text in totals])
    return (
        f"{format_markdown_table(rows)}\n\n{escape_markdown(' '.join([*notes, result.late_note]))}"
    )


def add_summary(notebook: NotebookNode, problem_set: ProblemSet, result: Result) -> None:
    """Insert the table of marks, and drop the collapsed code, which has the hidden tests."""
    summary = _format_summary(problem_set, result, notebook.metadata.hatmatrix.notes)
    index = [*map(get_cell_id, notebook.cells)].index("student") + 1
    notebook.cells.insert(index, v4.new_markdown_cell(summary))
    for cell in notebook.cells:
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            cell.source = cell.source.partition("\n")[0]


def read_marked_notebook(course: Course, set_name: str, student_id: str) -> NotebookNode:
    return nbformat.read(course.get_notebook_path("autograded", set_name, student_id), 4)


def build_feedback_notebook(
    course: Course, problem_set: ProblemSet, result: Result
) -> NotebookNode:
    """Return the feedback as a plain notebook, in which each comment is a cell."""
    notebook = read_marked_notebook(course, problem_set.name, result.student.id)
    add_summary(notebook, problem_set, result)
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if comment := result.comments.get(get_cell_id(cell) or ""):
            text = "  \n".join(map(escape_markdown, comment.splitlines()))
            cells.append(v4.new_markdown_cell(f"**Comment.** {text}"))
        cell.metadata.pop("nbgrader", None)
    return v4.new_notebook(cells=cells, metadata={"kernelspec": notebook.metadata.kernelspec})
