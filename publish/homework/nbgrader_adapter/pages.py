"""Feedback pages, in nbgrader's template."""

from typing import Any

from nbconvert.exporters import HTMLExporter
from nbconvert.preprocessors import CSSHTMLHeaderPreprocessor
from nbformat import NotebookNode, v4
from nbgrader.converters import GenerateFeedback
from nbgrader.coursedir import CourseDirectory

from publish.homework.course import Course, write_file
from publish.homework.feedback import add_summary, read_marked_notebook
from publish.homework.nbgrader_adapter.config import load_config
from publish.homework.notebooks import get_cell_id
from publish.homework.problem_sets import ProblemSet
from publish.homework.results import Result

# nbgrader's own list calls every problem "Test cell", and shows 0 where a mark is still to come.
_STYLE = """<style>
#toc, .panel-heading h4, .panel-heading .pull-right, .anchor-link, .prompt { display: none }
th, td { padding: 0.2em 1.5em 0.2em 0 }
table, details { margin-bottom: 1em }
summary { display: list-item; cursor: pointer }
</style>"""


def prepare_page(notebook: NotebookNode, problem_set: ProblemSet, result: Result) -> dict[str, Any]:
    """Add the marks and comments to `notebook`, and return the template's resources."""
    add_summary(notebook, problem_set, result)
    notebook.cells.append(v4.new_markdown_cell(_STYLE))
    cell_ids = [problem.graded_cell_id for problem in problem_set.problems]
    score_by_cell_id = dict(zip(cell_ids, result.scores, strict=True))
    for cell in notebook.cells:
        if cell_id := get_cell_id(cell):
            cell.metadata.nbgrader.score = score_by_cell_id.get(cell_id) or 0
            cell.metadata.nbgrader.comment = result.comments.get(cell_id)
    return {
        "notebook": problem_set.name,
        "score": result.subtotal,
        "max_score": problem_set.total_points,
        "late_penalty": result.penalty,
    }


class PageWriter:
    """Writes the pages of one set with one exporter, since compiling the template is slow."""

    def __init__(self, course: Course, problem_set: ProblemSet) -> None:
        self._course, self._problem_set = course, problem_set
        config = load_config(course)
        # The converter adds the paths of nbgrader's templates to its configuration.
        converter = GenerateFeedback(coursedir=CourseDirectory(config=config), config=config)
        exporter: Any = HTMLExporter
        self._exporter = exporter(config=converter.config, optimistic_validation=True)
        self._exporter.register_preprocessor(CSSHTMLHeaderPreprocessor, enabled=True)

    def write_page(self, result: Result) -> None:
        """Write the student's page, or remove it if they have no current marks."""
        name, student_id = self._problem_set.name, result.student.id
        path = self._course.get_feedback_path(name, student_id)
        if not result.scores:
            path.unlink(missing_ok=True)
            return
        notebook = read_marked_notebook(self._course, name, student_id)
        resources = {"nbgrader": prepare_page(notebook, self._problem_set, result)}
        page, _ = self._exporter.from_notebook_node(notebook, resources)
        write_file(path, page)
