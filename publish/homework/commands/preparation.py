"""The commands that come before a set is handed out."""

import getpass
from argparse import Namespace
from pathlib import Path

from hatmatrix._formatting import format_count, format_list
from publish.homework import HomeworkError
from publish.homework.commands.common import lock_course, print_lines, read_results
from publish.homework.datasets import validate_secret
from publish.homework.handouts import build_course, discard_pool, write_handouts
from publish.homework.lms.enrolment import load_enrolment, save_roster
from publish.homework.lms.roster import read_roster
from publish.homework.problem_sets import read_problem_sets
from publish.homework.results import write_marks


def run_build(options: Namespace) -> None:
    """Create or update a course directory. This is the default command."""
    problem_sets = read_problem_sets(options.problems)
    print_lines(build_course(options.course, problem_sets))
    names = ", ".join(problem_set.name for problem_set in problem_sets)
    print(f"Built {names} in {options.course}")


def _read_secret(path: Path | None) -> str:
    """Never an argument or an environment variable, where other programs could read it."""
    try:
        secret = path.read_text(encoding="utf-8-sig") if path else getpass.getpass("Secret: ")
    except UnicodeDecodeError:
        raise HomeworkError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except EOFError:
        raise HomeworkError("No secret was typed. In a script, use --secret-file.") from None
    validate_secret(secret.strip())
    return secret.strip()


def run_handouts(options: Namespace) -> None:
    """Read the roster, and write the class file and each student's handout."""
    with lock_course(options.course) as course:
        roster = read_roster(options.roster, load_enrolment(course).all_students)
        names = options.sets or course.list_set_names()
        problem_sets = [course.load_problem_set(name) for name in names]
        secret = _read_secret(options.secret_file)
        if dropped := save_roster(course, roster, keep_others=options.add):
            print(
                f"No longer on the roster: {format_list(student.id for student in dropped)}. Their "
                "work is kept. If this file is one section of the class, use --add for each file."
            )
        students = load_enrolment(course).roster.students
        for problem_set in problem_sets:
            if options.new_class_file:
                discard_pool(course, problem_set.name)
            print_lines(write_handouts(course, problem_set, students, secret))
        for name in course.list_set_names():
            if course.list_student_ids("submitted", name):
                problem_set = course.load_problem_set(name)
                write_marks(course, problem_set, read_results(course, problem_set))
        count = format_count(len(students) * len(problem_sets), "handout")
        print(f"Wrote {count} in {course.root / 'handouts'}")
        paths = [course.get_class_file_path(problem_set.name) for problem_set in problem_sets]
        print_lines(f"Class file: {path}" for path in paths if path.exists())
