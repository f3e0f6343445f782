"""The layout of a course directory, and atomic writes to it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hatmatrix._files import write_atomically
from publish.homework import HomeworkError
from publish.homework.problem_sets import ProblemSet, read_problem_set

CONFIG_FILE = "nbgrader_config.py"
STATE_VERSION = 1


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` atomically, so that an interrupted command leaves no partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    write_atomically(path, data)


def read_state(path: Path) -> dict[str, Any]:
    """Read one of the course's JSON files. A file that does not exist is empty."""
    if not path.exists():
        return {}
    try:
        state = json.loads(path.read_bytes())
    except ValueError as error:
        raise HomeworkError(f"{path} is not valid JSON ({error}). Restore a backup.") from None
    if (version := state.pop("version", None)) != STATE_VERSION:
        raise HomeworkError(f"{path} has version {version}. Update hatmatrix to read it.")
    return dict(state)


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_file(path, json.dumps({"version": STATE_VERSION, **state}, indent=1))


@dataclass(frozen=True)
class Course:
    """Marking state is under marking/, since nbgrader copies all of source/ to the students."""

    root: Path

    @classmethod
    def open(cls, root: Path) -> Self:
        if not (root / CONFIG_FILE).is_file():
            raise HomeworkError(
                f"{root} is not a course directory. "
                f"Create it with: python -m publish assignments build {root}"
            )
        return cls(root.resolve())

    @property
    def roster_path(self) -> Path:
        return self.root / "marking" / "roster.json"

    @property
    def weights_path(self) -> Path:
        return self.root / "marking" / "weights.json"

    @property
    def lms_path(self) -> Path:
        """The LMS's time zone, and the gradebook column of each set."""
        return self.root / "marking" / "lms.json"

    def get_notebook_path(self, step: str, set_name: str, student_id: str = ".") -> Path:
        """`step` is nbgrader's "source", "release", "submitted" or "autograded"."""
        return self.root / step / student_id / set_name / f"{set_name}.ipynb"

    def get_feedback_path(self, set_name: str, student_id: str) -> Path:
        return self.get_notebook_path("feedback", set_name, student_id).with_suffix(".html")

    def get_handout_path(self, set_name: str, student_id: str) -> Path:
        return self.root / "handouts" / set_name / student_id / f"{set_name}.ipynb"

    def get_class_file_path(self, set_name: str) -> Path:
        return self.root / "handouts" / f"{set_name}.ipynb"

    def get_set_path(self, set_name: str) -> Path:
        return self.root / "marking" / f"{set_name}.toml"

    def get_state_path(self, kind: str, set_name: str) -> Path:
        """`kind` is "assets", "deadline" or "held"."""
        return self.root / "marking" / f"{set_name}.{kind}.json"

    def get_data_directory(self, set_name: str) -> Path:
        return self.root / "marking" / set_name

    def get_data_path(self, set_name: str, student_id: str) -> Path:
        return self.get_data_directory(set_name) / f"{student_id}.csv"

    def get_pool_path(self, set_name: str) -> Path:
        return self.get_data_directory(set_name) / "_pool.json"  # no id starts with "_"

    def get_origins_path(self, set_name: str, student_id: str) -> Path:
        return self.root / "marking" / f"{set_name}.origins" / f"{student_id}.json"

    def read_notes(self, set_name: str, student_id: str) -> list[str]:
        path = self.get_data_path(set_name, student_id).with_suffix(".txt")
        return path.read_text(encoding="utf-8").splitlines() if path.exists() else []

    def write_notes(self, set_name: str, student_id: str, notes: list[str]) -> None:
        write_file(self.get_data_path(set_name, student_id).with_suffix(".txt"), "\n".join(notes))

    def list_student_ids(self, step: str, set_name: str) -> list[str]:
        """The students who have a notebook at `step`."""
        paths = self.root.glob(f"{step}/*/{set_name}/{set_name}.ipynb")
        return sorted(path.parents[1].name for path in paths)

    def list_set_names(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob("marking/*.toml"))

    def has_handouts(self, set_name: str) -> bool:
        return any(self.get_data_directory(set_name).glob("*.csv"))

    def load_problem_set(self, name: str) -> ProblemSet:
        """Load the set called `name`, or the only one whose name starts with `name` and "-"."""
        names = self.list_set_names()
        matches = [name] if name in names else [n for n in names if n.startswith(f"{name}-")]
        if len(matches) != 1:
            raise HomeworkError(f"{name} does not name one set. Choose from {', '.join(names)}.")
        assets = read_state(self.get_state_path("assets", matches[0]))
        return read_problem_set(self.get_set_path(matches[0]), **assets)
