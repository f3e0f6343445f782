"""The commands that report across the sets: the gradebook, and the export to an LMS."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace

from hatmatrix._formatting import format_list
from publish.homework import HomeworkError
from publish.homework.commands.common import lock_course, print_lines, read_results, write_pages
from publish.homework.course import Course, read_state, write_state
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.lms.export import (
    ExportColumn,
    build_set_column,
    build_total_column,
    write_feedback_archive,
    write_upload_table,
)
from publish.homework.lms.roster import Roster
from publish.homework.results import write_marks
from publish.homework.totals import Weighting, compute_totals, write_totals


def run_gradebook(options: Namespace) -> None:
    """Write one gradebook across the sets. The course keeps the weights and --best."""
    with lock_course(options.course) as course:
        weighting = Weighting.load(course)
        for name, weight in options.weight:
            weighting.weights[course.load_problem_set(name).name] = weight
        weighting.best = options.best or weighting.best
        totals = compute_totals(course, load_enrolment(course).roster.students, weighting)
        weighting.save(course)
        names = list(totals[0].percent_by_set)
        weights = ", ".join(f"{name}={weighting.get_weight(name):g}" for name in names)
        best = min(weighting.best or len(names), len(names))
        print(f"Best {best} of {len(names)}, with the weights {weights}")
        print(f"Final totals: {sum(total.total is not None for total in totals)} of {len(totals)}")
        print(f"Gradebook: {write_totals(course, totals)}")


def _export_set(
    course: Course, lms: str, roster: Roster, name: str, title: str | None
) -> ExportColumn:
    problem_set = course.load_problem_set(name)
    results = read_results(course, problem_set)
    write_marks(course, problem_set, results)
    column = build_set_column(problem_set, results, roster, title)
    target = repr(column.header) if column.header else f"a new column, {column.title!r}"
    lines = [f"{problem_set.name} goes to {target}, out of {column.points:g}."]
    if column.points != problem_set.total_points:
        lines.append(f"  Its marks are scaled from {problem_set.total_points:g}.")
    if roster.columns and not column.header:
        titles = format_list(existing.title for existing in roster.columns)
        lines.append(f'  To fill one of {titles}, add --column "{problem_set.name}=TITLE".')
    counts = Counter(result.status for result in results if result.total is None)
    lines += [f"  Not exported, {status}: {count}" for status, count in sorted(counts.items())]
    if lms == "moodle":  # the archive has the pages, which must show the latest marks by hand
        write_pages(course, problem_set, results)
    if description := write_feedback_archive(course, lms, problem_set, results):
        lines.append(f"  {description}")
    print_lines(lines)
    return column


def run_export(options: Namespace) -> None:
    """Write the finished marks and feedback as an LMS imports them."""
    with lock_course(options.course) as course:
        names = [course.load_problem_set(name).name for name in options.sets] or [
            name for name in course.list_set_names() if course.list_student_ids("submitted", name)
        ]
        if not names:
            raise HomeworkError("No set has been marked. Run `mark` first.")
        settings = read_state(course.lms_path)
        titles = settings.setdefault("columns", {})
        titles |= {course.load_problem_set(name).name: title for name, title in options.column}
        write_state(course.lms_path, settings)
        roster = load_enrolment(course).roster
        if roster.lms != options.lms:
            print(
                f"The roster is not a {options.lms.title()} export, so check that its ids are the "
                "LMS's. To be sure, run `handouts` with the LMS's gradebook."
            )
            roster = replace(roster, columns=[])
        columns = [
            _export_set(course, options.lms, roster, name, titles.get(name))
            for name in dict.fromkeys(names)
        ]
        if options.total:
            totals = compute_totals(course, roster.students, Weighting.load(course))
            columns.append(build_total_column(totals, roster))
        headers = Counter(column.header or column.title for column in columns)
        if duplicates := [header for header, count in headers.items() if count > 1]:
            raise HomeworkError(f"Two sets would go to {duplicates[0]!r}. Name each with --column.")
        print(f"Marks: {write_upload_table(course, options.lms, roster.students, columns)}")
