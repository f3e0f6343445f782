"""A mock course, driven through the commands that an instructor types."""

import contextlib
import csv
import io
import json
import re
import shutil
import subprocess
import zipfile
from functools import cache

import nbformat

from publish import ROOT
from publish.homework import main
from publish.homework.answer_key import AnswerKey
from publish.homework.course import Course
from publish.homework.datasets import load_dataset
from publish.homework.notebooks import get_cell_id
from publish.homework.validation import fill_in_solutions

PNG = (  # one pixel, in base64
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SECRET = "six plovers on a wet fence"


def run_command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main([str(argument) for argument in arguments])
    return output.getvalue()


def read_example_set():
    manual = (ROOT / "docs" / "homework-sets.md").read_text(encoding="utf-8")
    return re.search(r"```toml\n(.*?)```", manual, flags=re.S)[1]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def serialize(content):
    return content if isinstance(content, str | bytes) else json.dumps(content)


def write_zip(path, content_by_name, date_time=(2027, 1, 1, 0, 0, 0)):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in content_by_name.items():
            archive.writestr(zipfile.ZipInfo(name, date_time), serialize(content))
    return path


@cache
def has_bubblewrap():
    command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return (
        bool(shutil.which("bwrap")) and not subprocess.run(command, capture_output=True).returncode
    )


class MockCourse:
    """The methods act on the set `set_name`."""

    def __init__(self, directory, set_name):
        self.directory, self.set_name = directory, set_name
        self.root, self.download = directory / "my course", directory / set_name
        self.layout = Course(self.root)
        self.secret_path = directory / "secret.txt"
        self.secret_path.write_text(SECRET + "\n")

    @property
    def problem_set(self):
        return self.layout.load_problem_set(self.set_name)

    def run(self, command, *arguments):
        return run_command(command, self.root, *arguments)

    def build(self, *options):
        output = self.run("build", *options)
        if not has_bubblewrap():  # so that marking is still tested on macOS, or in a container
            self.configure('c.RunAndMark.sandbox = "none"')
        return output

    def rebuild(self, old, new):
        path = self.directory / "sets" / f"{self.set_name}.toml"
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        return self.build("--problems", path.parent)

    def configure(self, line):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.write(f"{line}\n")

    def import_roster(self, text, *options):
        path = self.directory / "roster.csv"
        path.write_text(text, encoding="utf-8")
        return self.run("handouts", path, *options, "--secret-file", self.secret_path)

    def enrol(self, *student_ids, names=frozendict()):
        text = io.StringIO()
        rows = [(student_id, names.get(student_id, student_id)) for student_id in student_ids]
        csv.writer(text, lineterminator="\n").writerows([("id", "name"), *rows])
        return self.import_roster(text.getvalue(), self.set_name)

    def read_handout(self, student_id):
        return nbformat.read(self.layout.get_handout_path(self.set_name, student_id), 4)

    def read_class_file(self, identifier):
        notebook = nbformat.read(self.layout.get_class_file_path(self.set_name), 4)
        (cell,) = [cell for cell in notebook.cells if cell.id == "student-id"]
        cell.source = cell.source.replace('""', f'"{identifier}"')
        return notebook

    def build_key(self, student_id):
        return AnswerKey(self.problem_set, load_dataset(self.layout, self.set_name, student_id))

    def solve(self, handout, **source_by_cell_id):
        """Fill in the solutions, except in the given cells. `handout` may be a student's id."""
        if isinstance(handout, str):
            handout = self.read_handout(handout)
        for cell in fill_in_solutions(handout, self.problem_set).cells:
            name = (get_cell_id(cell) or "").replace("-", "_")
            cell.source = source_by_cell_id.get(name, cell.source)
        return handout

    def type_numbers(self, student_id):
        """Return answer cells that hold `student_id`'s numbers as constants."""
        key = self.build_key(student_id)
        return {
            problem.answer_cell_id.replace("-", "_"): "\n".join(
                f"{name} = {key.evaluate(problem, name):.6g}" for name in problem.answers
            )
            for problem in key.problem_set.problems
            if problem.kind == "number"
        }

    def submit(self, name, content):
        path = self.download / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(serialize(content), encoding="utf-8")

    def mark(self, *options):
        return self.run("mark", self.set_name, self.download, *options)

    def mark_zip(self, content_by_name, *options):
        path = write_zip(self.directory / "download.zip", content_by_name)
        return self.run("mark", self.set_name, path, *options)

    def read_marks(self):
        return {row["id"]: row for row in read_csv(self.root / "marks" / f"{self.set_name}.csv")}

    def read_column(self, header):
        return {student_id: row[header] for student_id, row in self.read_marks().items()}

    def read_scores(self):
        return {
            student_id: [
                float(value) if value else None
                for header, value in row.items()
                if header.startswith("problem_")
            ]
            for student_id, row in self.read_marks().items()
        }

    def read_feedback(self, student_id):
        return self.layout.get_feedback_path(self.set_name, student_id).read_text("utf-8")

    @contextlib.contextmanager
    def open_nbgrader_gradebook(self):
        from nbgrader.api import Gradebook

        with Gradebook(f"sqlite:///{self.root / 'gradebook.db'}", "hatmatrix") as gradebook:
            yield gradebook
            gradebook.db.commit()

    def mark_by_hand(self, student_id, cell_id, score, comment=None):
        """Do what Formgrader does."""
        key = cell_id, self.set_name, self.set_name, student_id
        with self.open_nbgrader_gradebook() as gradebook:
            grade = gradebook.find_grade(*key)
            grade.manual_score, grade.needs_manual_grade = score, False
            if comment:
                gradebook.find_comment(*key).manual_comment = comment
