"""Storing a student's submission. Every step can be interrupted, and repeated."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from enum import Enum, auto
from itertools import count
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from publish.homework import HomeworkError
from publish.homework.course import Course, write_file
from publish.homework.deadlines import localize_time
from publish.homework.nbgrader_adapter.gradebook import Gradebook
from publish.homework.submissions.origins import Origin, load_origins, save_origin
from publish.homework.submissions.reading import compute_digest, read_submission


class Outcome(Enum):
    FIRST = auto()
    UNCHANGED = auto()
    REPLACED = auto()
    OLDER = auto()


def read_digest(path: Path) -> str | None:
    with suppress(HomeworkError):  # nbgrader's own `collect` takes in anything
        return compute_digest(read_submission(path))
    return None


def _list_replaced(course: Course, set_name: str, student_id: str) -> list[Path]:
    """Return the replaced notebooks, followed by the path for the next one."""
    paths = []
    for number in count(1):
        paths.append(course.root / "replaced" / student_id / f"{set_name}-{number}.ipynb")
        if not paths[-1].exists():
            break
    return paths


def record_origin(
    course: Course, set_name: str, student_id: str, digest: str, origin: Origin
) -> None:
    """Save `origin`, and the timestamp.txt that nbgrader reads if the time zone is known."""
    save_origin(course, set_name, student_id, digest, origin)
    path = course.get_notebook_path("submitted", set_name, student_id).with_name("timestamp.txt")
    time = localize_time(course, datetime.fromisoformat(origin.time)) if origin.time else None
    if time and time.tzinfo:
        write_file(path, f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC")


def _merge_origins(stored: Origin | None, incoming: Origin) -> Origin:
    """The same work twice counts from its first submission, under its latest name in the LMS."""
    if stored is None:
        return incoming
    first, last = (incoming, stored) if incoming.is_older_than(stored) else (stored, incoming)
    is_late = last.is_late if first.is_late is None else first.is_late
    if first.sequence == last.sequence and incoming.is_late is not None:
        is_late = incoming.is_late  # Canvas drops the flag when it grants an extension
    return replace(last, time=first.time or last.time, is_late=is_late)


def store_submission(
    course: Course,
    gradebook: Gradebook,
    set_name: str,
    student_id: str,
    submission: NotebookNode,
    origin: Origin,
    force: bool = False,
) -> Outcome:
    """Store `submission` unless newer work is stored. With `force`, store it anyway.

    Work that is replaced goes to replaced/, and its marks given by hand await confirmation.
    """
    target = course.get_notebook_path("submitted", set_name, student_id)
    digest, origins = compute_digest(submission), load_origins(course, set_name, student_id)
    stored_digest = read_digest(target)
    outcome = Outcome.FIRST
    if target.exists() and stored_digest != digest:
        *replaced, backup = _list_replaced(course, set_name, student_id)
        replaced_digests = set(map(read_digest, replaced))
        is_older = origin.is_older_than(origins.get(stored_digest or "", Origin()))
        if is_older is None:
            is_older = digest in replaced_digests
        if is_older and not force:
            if digest not in replaced_digests:
                write_file(backup, nbformat.writes(submission))
            return Outcome.OLDER
        if stored_digest is None or stored_digest not in replaced_digests:
            write_file(backup, target.read_bytes())
        # Before the new notebook is written, so that old marks can never pass for its marks.
        course.get_notebook_path("autograded", set_name, student_id).unlink(missing_ok=True)
        course.get_feedback_path(set_name, student_id).unlink(missing_ok=True)
        target.with_name("timestamp.txt").unlink(missing_ok=True)
        gradebook.flag_manual_marks(set_name, student_id)
        outcome = Outcome.REPLACED
    elif stored_digest == digest:
        origin, outcome = _merge_origins(origins.get(digest), origin), Outcome.UNCHANGED
    record_origin(course, set_name, student_id, digest, origin)
    write_file(target, nbformat.writes(submission))
    return outcome
