"""Running one submission and scoring each problem.

Student code only reports answers, so its process holds nothing to copy. A problem gets a final
automatic mark only if its code ran as the student would have seen it run.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from hatmatrix._formatting import escape_markdown
from hatmatrix._handout_data import normalize_identifier
from publish.homework import HomeworkError
from publish.homework.answer_key import UNANSWERED, AnswerKey, Mark
from publish.homework.class_file import Pool, parse_typed_identifier
from publish.homework.course import Course
from publish.homework.datasets import Dataset, load_dataset
from publish.homework.execution.runner import SETUP_CELL_IDS, Runner, RunResult, get_errors
from publish.homework.lms.roster import Student
from publish.homework.notebooks import (
    format_mark_scheme,
    format_marks,
    get_cell_id,
    personalize_notebook,
    replace_sources,
)
from publish.homework.problem_sets import Problem, ProblemSet
from publish.homework.submissions.matching import RosterIndex
from publish.homework.submissions.merging import merge_submission
from publish.homework.submissions.reading import compute_digest, read_submission, sanitize_markdown

# Errors that come from the marker's environment: a package, a file, the network or a limit.
_ENVIRONMENT_ERRORS = {
    *("ModuleNotFoundError", "ImportError", "UsageError", "MemoryError", "EOFError"),
    *("OSError", "FileNotFoundError", "PermissionError", "BlockingIOError"),
    *("URLError", "ConnectionError", "gaierror"),
}


def select_dataset(
    course: Course,
    set_name: str,
    student: Student,
    typed: str | None,
    pool: Pool | None,
    index: RosterIndex,
) -> Dataset:
    """Return the data that `student` worked on, but never those of a classmate whom they named."""
    own = load_dataset(course, set_name, student.id)
    if own is None:
        raise HomeworkError(f"{student.id} has no handout for {set_name}.")
    if pool is None or not typed:
        return own
    is_own = normalize_identifier(typed) in map(normalize_identifier, student.identifiers)
    return pool.select_dataset(typed) if is_own or not index.find_by_identifier(typed) else own


@dataclass
class ExecutedNotebook:
    """A merged notebook after its run. `starters` are the released sources, by cell id."""

    cells: list[NotebookNode]
    problem_set: ProblemSet
    run: RunResult
    starters: dict[str | None, str]

    def __post_init__(self) -> None:
        self._index_by_id = {get_cell_id(cell): index for index, cell in enumerate(self.cells)}

    def get_index(self, cell_id: str) -> int:
        return self._index_by_id[cell_id]

    def _describe_location(self, index: int) -> str:
        problems = self.problem_set.problems
        begun = [p.number for p in problems if self.get_index(f"{p.id}_prompt") <= index]
        return f"in problem {begun[-1]}" if begun else "before problem 1"

    def _describe_failure(self, index: int, any_error: bool = False) -> str | None:
        """Say how the environment stopped the cell at `index`, or with `any_error` what did."""
        if index in self.run.reason_by_skipped_index:
            return self.run.reason_by_skipped_index[index]
        for error in get_errors(self.cells[index]):
            if any_error or error.ename in _ENVIRONMENT_ERRORS:
                return f"raised {error.ename}: {error.evalue[:200].rstrip('.')}"
        return None

    def validate_setup(self) -> None:
        for cell_id in SETUP_CELL_IDS:
            index = self.get_index(cell_id)
            failure = self._describe_failure(index, any_error=True)
            if failure or index == self.run.abandoned_index:
                raise HomeworkError(
                    f"Our own {cell_id} cell {failure or 'did not finish'}, so nothing was marked."
                )

    def collect_notes(self) -> list[str]:
        notes, error_locations = [], []
        for index, cell in enumerate(self.cells):
            if failure := self._describe_failure(index):
                notes.append(f"A cell {self._describe_location(index)} {failure}.")
            elif get_errors(cell):
                error_locations.append(self._describe_location(index))
        notes = list(dict.fromkeys(notes))
        if self.run.abandoned_index is not None:
            location = self._describe_location(self.run.abandoned_index)
            notes.append(f"The run was abandoned {location}. Mark the rest by hand.")
        if error_locations:
            notes.append(f"A cell raised an error {' and '.join(dict.fromkeys(error_locations))}.")
        return notes

    def _find_assignments(self, problem: Problem) -> dict[int, str]:
        """Find the other cells of the student's that set one of the answers, by index."""
        names = "|".join(problem.variable_names)
        pattern = re.compile(
            rf"^[ \t]*+(?:def ({names})\b|(?:\w++, *+)*({names})(?:, *+\w++)*+ *=(?!=))", flags=re.M
        )
        return {
            index: match[1] or match[2]
            for index, cell in enumerate(self.cells)
            if get_cell_id(cell) != problem.answer_cell_id
            and (get_cell_id(cell) is None or cell.metadata.nbgrader.solution)
            and (match := pattern.search(cell.source))
        }

    def _is_edited(self, problem: Problem) -> bool:
        source = self.cells[self.get_index(problem.answer_cell_id)].source.strip()
        return source not in ("", self.starters[problem.answer_cell_id].strip())

    def _mark_written(self, problem: Problem) -> Mark:
        """Give 0 only if the student wrote nothing that could be the answer, in any cell."""
        answer_index = self.get_index(problem.answer_cell_id)
        has_other_text = any(
            get_cell_id(cell) is None
            and cell.source.strip()
            and (cell.cell_type != "code" or index > answer_index)
            for index, cell in enumerate(self.cells)
        )
        return Mark(None, "") if has_other_text or self._is_edited(problem) else UNANSWERED

    def _find_doubt(self, problem: Problem, answer: Any) -> str | None:
        """Return why a mark below full marks may not be the one that the work deserves."""
        check_index = self.get_index(problem.graded_cell_id)
        assignments = self._find_assignments(problem)
        for index, name in assignments.items():
            cell = self.cells[index]
            if get_cell_id(cell) is None and cell.cell_type != "code":
                return f"{name} is set in a text cell."
            if get_cell_id(cell) is None and index > check_index:
                return f"{name} is set below, after this check."
        if not assignments and not self._is_edited(problem):
            return None
        own_indexes = {*range(self.get_index(f"{problem.id}_prompt"), check_index), *assignments}
        # A proof is text, so other problems' cells cannot change it.
        indexes = sorted(own_indexes) if problem.kind == "derivation" else range(check_index)
        suspects = [(index, False) for index in reversed(indexes)]
        if _is_incomplete(problem, answer):  # then any error in the problem's own cells counts
            suspects += [(index, True) for index in sorted(own_indexes)]
        for index, any_error in suspects:
            if failure := self._describe_failure(index, any_error):
                return f"A cell {self._describe_location(index)} {failure}."
        for result in answer if problem.inputs and isinstance(answer, list) else []:
            if isinstance(result, dict) and str(result.get("error")) in _ENVIRONMENT_ERRORS:
                return f"The function raised {result['error']}: {str(result.get('message'))[:200]}."
        return None

    def mark_problem(self, key: AnswerKey, problem: Problem) -> tuple[Mark, str | None]:
        """Return the mark, and the cause if it was passed to the instructor for a doubt."""
        if not problem.points:
            return Mark(0, "This problem does not count."), None
        if problem.kind == "written":
            return self._mark_written(problem), None
        index = self.get_index(problem.graded_cell_id)
        if failure := self._describe_failure(index, any_error=True):
            return Mark(None, escape_markdown(f"On the marker's inputs your code {failure}.")), None
        with suppress(json.JSONDecodeError, KeyError, RecursionError):
            answer = json.loads(self.run.answer_by_index[index])
            mark = key.mark_answer(problem, answer)
            if mark.score in (None, problem.points):
                return mark, None
            if doubt := self._find_doubt(problem, answer):
                details = "" if mark == UNANSWERED else f"\n\n{mark.message}"
                return Mark(None, escape_markdown(doubt) + details), doubt
            return mark, None
        return Mark(None, "The check cell did not run to its end."), None


def _is_incomplete(problem: Problem, answer: Any) -> bool:
    if problem.kind == "number" and isinstance(answer, dict):
        return len(answer) < len(problem.answers)
    return not answer


def _create_mark_output(problem_set: ProblemSet, problem: Problem, mark: Mark) -> NotebookNode:
    if mark.score is None:
        verdict = "**For marking by hand.**"
    else:
        verdict = f"**Automatic mark: {round(mark.score, 2):g} of {format_marks(problem.points)}.**"
    comment = "" if mark == UNANSWERED else problem_set.embed_images(problem.comment)
    text = "\n\n".join(filter(None, [verdict, sanitize_markdown(mark.message), comment]))
    return v4.new_output("display_data", {"text/markdown": text, "text/plain": text})


@dataclass(frozen=True)
class Scorer:
    """Scores the stored submissions to one set. `timeout` is in seconds for each cell."""

    course: Course
    problem_set: ProblemSet
    index: RosterIndex
    pool: Pool | None
    runner: Runner
    timeout: int

    def _read_notebook(self, step: str) -> NotebookNode:
        return nbformat.read(self.course.get_notebook_path(step, self.problem_set.name), 4)

    def score_submission(self, student: Student) -> NotebookNode:
        """Return the marked notebook. Its metadata has the scores, notes and the work's digest."""
        course, problem_set, name = self.course, self.problem_set, self.problem_set.name
        submission = read_submission(course.get_notebook_path("submitted", name, student.id))
        digest, typed = compute_digest(submission), parse_typed_identifier(submission)
        dataset = select_dataset(course, name, student, typed, self.pool, self.index)
        notebook = self._read_notebook("release")
        starters = {get_cell_id(cell): cell.source for cell in notebook.cells}
        handout = course.get_handout_path(name, student.id)
        handout_cells = nbformat.read(handout, 4).cells if handout.exists() else []
        notes = merge_submission(notebook, submission, problem_set, handout_cells)
        if (owner := submission.metadata.hatmatrix.get("student", student.id)) != student.id:
            notes.append(f"This was handed out to {owner}, and marked on its sender's data.")
        # The source notebook's check cells have the hidden tests.
        checks = {
            cell_id: cell.source
            for cell in self._read_notebook("source").cells
            if (cell_id := get_cell_id(cell) or "").endswith("_check")
        }
        replace_sources(notebook, **checks)
        personalize_notebook(notebook, student.id, student.name, dataset)

        key = AnswerKey(problem_set, dataset)
        run = self.runner.run_notebook(notebook, self.timeout)
        executed = ExecutedNotebook(notebook.cells, problem_set, run, starters)
        executed.validate_setup()
        notes += executed.collect_notes()
        marks = [executed.mark_problem(key, problem) for problem in problem_set.problems]
        scores = {}
        for problem, (mark, doubt) in zip(problem_set.problems, marks, strict=True):
            scores[problem.graded_cell_id] = mark.score
            if doubt and doubt not in notes:
                notes.append(doubt)
        # In reverse, so that an insertion moves no cell that is still to be looked up.
        for problem, (mark, _) in reversed([*zip(problem_set.problems, marks, strict=True)]):
            index = executed.get_index(problem.graded_cell_id)
            if problem.kind != "written":
                notebook.cells[index].outputs = [_create_mark_output(problem_set, problem, mark)]
            elif problem.points:
                scheme = problem_set.embed_images(format_mark_scheme(problem))
                notebook.cells.insert(
                    index + 1, v4.new_markdown_cell(f"**Mark scheme.**\n\n{scheme}")
                )
        notebook.metadata.hatmatrix.update(notes=notes, scores=scores, digest=digest)
        return notebook
