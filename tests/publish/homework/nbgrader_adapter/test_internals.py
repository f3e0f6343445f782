"""The undocumented parts of nbgrader that the adapter relies on."""

from pathlib import Path

import nbgrader
import pytest
from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties

FORMGRADER = Path(nbgrader.__file__).parent / "server_extensions" / "formgrader"


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("Student", "id first_name last_name email"),
        ("Assignment", "id name duedate"),
        ("Notebook", "id name"),
        ("BaseCell", "id name notebook_id"),
        ("GradeCell", "id max_score"),
        ("SubmittedAssignment", "id assignment_id student_id timestamp extension"),
        ("SubmittedNotebook", "id assignment_id late_submission_penalty"),
        ("Grade", "id cell_id notebook_id auto_score manual_score extra_credit needs_manual_grade"),
        ("Comment", "cell_id notebook_id manual_comment"),
    ],
)
def test_gradebook_table_has_the_queried_columns(table, columns):
    assert set(columns.split()) <= set(getattr(api, table).__table__.columns.keys())


def test_late_penalty_preprocessor_exposes_its_plugin():
    preprocessor = AssignLatePenalties()
    preprocessor.init_plugin()
    assert type(preprocessor.plugin_inst) is LateSubmissionPlugin


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("templates/feedback/index.html.j2", "{{ mathjax() }}"),
        ("templates/feedback/index.html.j2", "resources.nbgrader.late_penalty"),
        ("templates/feedback/index.html.j2", "cell.metadata.nbgrader.comment"),
        ("templates/feedback/index.html.j2", 'id="toc"'),
        ("templates/formgrade/index.html.j2", "mathjax()"),
        ("static/js/formgrade.js", "MathJax.Hub.Startup.signal.Interest"),
        ("static/js/formgrade_models.js", '"change .score": "save"'),
    ],
)
def test_formgrader_page_has_the_hook_that_our_template_uses(path, text):
    assert text in (FORMGRADER / path).read_text("utf-8")
