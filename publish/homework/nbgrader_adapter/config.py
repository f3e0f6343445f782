"""The course's nbgrader_config.py, which plugs our marker into nbgrader's own commands."""

import logging
from datetime import timedelta
from pathlib import Path
from typing import Any

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Config, PyFileConfigLoader

from publish import ROOT
from publish.homework import HomeworkError
from publish.homework.course import CONFIG_FILE, Course, write_file
from publish.homework.nbgrader_adapter import typesetting
from publish.homework.nbgrader_adapter.gradebook import COURSE_ID, get_database_url

_CONFIG_TEMPLATE = """\
# Makes nbgrader's own commands and buttons use the hatmatrix marker. Add your settings at the end.
import sys
from pathlib import Path

sys.path.append({checkout!r})
from {module} import configure

c = get_config()
configure(c, Path(__file__).parent)
"""
_VERSION_1_MODULE = "publish.homework.folder"


def configure(c: Config, root: Path) -> None:
    preprocessors = f"{__package__}.preprocessors"
    c.CourseDirectory.root = str(root)
    c.CourseDirectory.course_id = COURSE_ID
    c.CourseDirectory.db_url = get_database_url(root)
    c.Exchange.root = str(root / "exchange")  # unused, but Formgrader complains without one
    c.ClearSolutions.code_stub = {"python": ""}  # each answer cell has a starter of its own
    c.ClearSolutions.text_stub = "*Double-click here, and write your answer in place of this line.*"
    c.Autograde.create_student = False
    c.Autograde.permissions = 644  # Windows cannot delete a read-only file
    c.Autograde.sanitize_preprocessors = [f"{preprocessors}.ClearSubmission"]
    c.Autograde.autograde_preprocessors = [f"{preprocessors}.RunAndMark"]
    c.GenerateFeedback.preprocessors = [
        f"{preprocessors}.AddFeedback",
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]
    c.HTMLExporter.template_file = str(typesetting.TEMPLATE)
    c.HTMLExporter.filters = typesetting.FILTERS


def create_course(course: Course) -> None:
    for name in "marking", "exchange":
        (course.root / name).mkdir(parents=True, exist_ok=True)
    if course.root.is_relative_to(ROOT.resolve()) and course.root != ROOT.resolve():
        write_file(course.root / ".gitignore", "*\n")  # solutions and marks must not be committed
    if not (path := course.root / CONFIG_FILE).exists():
        write_file(path, _CONFIG_TEMPLATE.format(checkout=str(ROOT.resolve()), module=__name__))


def migrate_config(course: Course) -> None:
    """Update the import in a version 1 nbgrader_config.py, and keep every other byte."""
    path = course.root / CONFIG_FILE
    original = path.read_bytes()
    migrated = original.replace(_VERSION_1_MODULE.encode(), __name__.encode())
    if migrated != original:
        write_file(path, migrated)


def load_config(course: Course) -> Config:
    migrate_config(course)
    try:
        config = PyFileConfigLoader(CONFIG_FILE, path=str(course.root)).load_config()
    except Exception as error:
        raise HomeworkError(f"{course.root / CONFIG_FILE}: {error!r}") from None
    configure(config, course.root)
    return config


class _FailureHandler(logging.Handler):
    """Keeps the last line of the first traceback, since nbgrader only logs a failure's cause."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("Traceback") and not self.cause:
            self.cause = record.getMessage().strip().splitlines()[-1]


def generate_release(course: Course, set_name: str) -> None:
    """Write release/ from source/, and register the set's cells in the gradebook."""
    config, handler = load_config(course), _FailureHandler()
    log = logging.Logger("nbgrader", logging.ERROR)
    log.addHandler(handler)
    directory = CourseDirectory(config=config, assignment_id=set_name)
    try:
        GenerateAssignment(coursedir=directory, config=config, log=log, force=True).start()
    except NbGraderException as error:
        raise HomeworkError(handler.cause or str(error)) from None


class LatePlugin:
    """The late penalty that nbgrader_config.py sets, with nbgrader's plugin or the instructor's."""

    def __init__(self, course: Course) -> None:
        preprocessor = AssignLatePenalties(config=load_config(course))
        preprocessor.init_plugin()
        self._plugin: Any = preprocessor.plugin_inst
        self._plugin.log = logging.Logger("nbgrader", logging.CRITICAL)
        self._is_builtin = type(self._plugin) is LateSubmissionPlugin
        self.is_enabled = not self._is_builtin or self._plugin.penalty_method != "none"

    def compute_penalty(
        self, student_id: str, score: float, delay: timedelta | None
    ) -> float | None:
        """Return the penalty for late work, or None if it may depend on an unknown `delay`."""
        if delay is None and not self._is_builtin:
            return None
        seconds = delay.total_seconds() if delay else None  # the built-in methods ignore it
        return float(self._plugin.late_submission_penalty(student_id, score, seconds) or 0)
