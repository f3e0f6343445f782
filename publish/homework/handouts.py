"""Building a course directory from problem sets, and handouts from a roster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import nbformat

from hatmatrix._formatting import format_list
from publish.homework import HomeworkError
from publish.homework.answer_key import AnswerKey
from publish.homework.class_file import (
    MAX_POOL_LENGTH,
    convert_to_class_file,
    create_pool,
    load_pool,
)
from publish.homework.course import Course, write_file, write_state
from publish.homework.datasets import (
    Dataset,
    draw_sample_data,
    draw_student_data,
    load_dataset,
    save_dataset,
)
from publish.homework.lms.roster import Student
from publish.homework.nbgrader_adapter.checksums import update_checksums
from publish.homework.nbgrader_adapter.config import create_course, generate_release
from publish.homework.nbgrader_adapter.gradebook import open_gradebook
from publish.homework.notebooks import build_source_notebook, get_cell_id, personalize_notebook
from publish.homework.problem_sets import BUILTIN_SETS, ProblemSet
from publish.homework.validation import validate_problem_set


def build_course(root: Path, problem_sets: Sequence[ProblemSet]) -> list[str]:
    """Write source/ and release/, and return warnings. Marks and students' data are kept."""
    course = Course(root.resolve())
    sources, warnings = [], []
    for problem_set in problem_sets:
        is_private = problem_set.directory != BUILTIN_SETS.resolve()
        if is_private and (BUILTIN_SETS / problem_set.path.name).exists():
            raise HomeworkError(f"{problem_set.path} has the name of a built-in set. Rename it.")
        validate_problem_set(problem_set)
        sources.append(build_source_notebook(problem_set, draw_sample_data(problem_set)))
        _validate_cells_unchanged(course, problem_set.name, sources[-1])
        warnings += [
            f"{problem_set.name}: the image {link} is not in {problem_set.directory}, so students "
            "will not see it. Put it there, and run `build` again."
            for link, data_uri in problem_set.images.items()
            if not data_uri
        ]
    create_course(course)
    for problem_set, source in zip(problem_sets, sources, strict=True):
        _install_set(course, problem_set, source)
    return warnings


def _install_set(course: Course, problem_set: ProblemSet, source: nbformat.NotebookNode) -> None:
    name = problem_set.name
    with open_gradebook(course) as gradebook:
        gradebook.flag_rescaled_marks(problem_set)
    write_file(course.get_notebook_path("source", name), nbformat.writes(source))
    generate_release(course, name)
    assets = {"directory": str(problem_set.directory), "images": problem_set.images}
    write_state(course.get_state_path("assets", name), assets)
    write_file(course.get_set_path(name), problem_set.path.read_bytes())


def _validate_cells_unchanged(course: Course, set_name: str, source: nbformat.NotebookNode) -> None:
    if not course.has_handouts(set_name):
        return
    previous = nbformat.read(course.get_notebook_path("source", set_name), 4)
    if set(map(get_cell_id, previous.cells)) != set(map(get_cell_id, source.cells)):
        raise HomeworkError(
            f"{set_name} has handouts, so its problems cannot be added, removed or renamed. Void "
            "one with `points = 0`, or give the new version another name. If no student has a "
            f"copy yet, delete {course.get_data_directory(set_name)} instead."
        )


def _write_notebook(path: Path, notebook: nbformat.NotebookNode) -> None:
    update_checksums(notebook)
    write_file(path, nbformat.writes(notebook))


def write_handouts(
    course: Course, problem_set: ProblemSet, students: Sequence[Student], secret: str
) -> list[str]:
    """Write each student's handout and the class file, and return warnings.

    Data that were handed out are never redrawn. Marking reads them, so it needs no secret.
    """
    name = problem_set.name
    release_text = course.get_notebook_path("release", name).read_text(encoding="utf-8")
    dataset_by_student, outdated_count = {}, 0
    for student in students:
        drawn = draw_student_data(problem_set, student.id, secret)
        stored = load_dataset(course, name, student.id)
        dataset = dataset_by_student[student] = stored or drawn
        AnswerKey(problem_set, dataset)  # raises if the solutions fail on these data
        if stored is None:
            save_dataset(course, name, student.id, dataset)
        elif stored != drawn and (stored.schema or not drawn.schema):
            outdated_count += 1
        handout = nbformat.reads(release_text, 4)
        personalize_notebook(handout, student.id, student.name, dataset)
        _write_notebook(course.get_handout_path(name, student.id), handout)
    warnings = _write_class_file(course, problem_set, dataset_by_student, secret)
    if outdated_count:
        warnings.append(
            f"the secret or the data's code has changed, and {outdated_count} of the students "
            f"keep the data that they had. To draw again, delete {course.get_data_directory(name)}."
        )
    return [f"{name}: {warning}" for warning in warnings]


def _write_class_file(
    course: Course, problem_set: ProblemSet, dataset_by_student: dict[Student, Dataset], secret: str
) -> list[str]:
    def draw_spare(slot: int) -> Dataset:
        dataset = draw_student_data(problem_set, f"spare/{slot}", secret)  # no id has a slash
        AnswerKey(problem_set, dataset)
        return dataset

    name = problem_set.name
    # A pool never changes: a posted file must stay valid, and two pools would reveal the roster.
    pool = load_pool(course, name)
    if pool is None:
        pool = create_pool(dataset_by_student, draw_spare)
        if pool is None or len(pool.content) > MAX_POOL_LENGTH:
            reason = f"it would be over {MAX_POOL_LENGTH // 10**6} MB"
            if pool is None:
                reason = "two ids differ only in their leading zeros"
            return [f"there is no class file, since {reason}. Use the personal handouts."]
        write_state(course.get_pool_path(name), asdict(pool))
    notebook = nbformat.read(course.get_notebook_path("release", name), 4)
    convert_to_class_file(notebook, pool)
    _write_notebook(course.get_class_file_path(name), notebook)
    students_by_slot = defaultdict(list)
    for student in dataset_by_student:
        students_by_slot[pool.find_slot(getattr(student, pool.field))].append(student)
    sharing_ids = [
        student.id
        for students in students_by_slot.values()
        for student in students
        if len(students) > 1
        and pool.select_dataset(getattr(student, pool.field)) != dataset_by_student[student]
    ]
    if not sharing_ids:
        return []
    return [
        f"{format_list(sharing_ids, 50)} enrolled after the class file was made, and would share "
        "data in it. If you have not posted it yet, add --new-class-file. Otherwise send them "
        "their personal handouts."
    ]


def discard_pool(course: Course, set_name: str) -> None:
    """Let the next handouts make a new class file. Submissions may depend on the old one."""
    if course.list_student_ids("submitted", set_name):
        raise HomeworkError(
            f"{set_name} has submissions, so its class file cannot be replaced. Name the other "
            "sets after the roster."
        )
    course.get_pool_path(set_name).unlink(missing_ok=True)
    course.get_class_file_path(set_name).unlink(missing_ok=True)
