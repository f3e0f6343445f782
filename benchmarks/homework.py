"""Time the marking of one problem set: `python -m benchmarks.homework [CLASS_SIZE …]`."""

import csv
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import nbformat

from publish import ROOT
from publish.homework.problem_sets import ProblemSet, read_problem_sets
from publish.homework.validation import fill_in_solutions

DEFAULT_CLASS_SIZES = (30, 300)


def time_command(*arguments: object) -> float:
    """Return the elapsed seconds of a command, with the start of its Python."""
    command = [sys.executable, "-m", "publish", "assignments", *map(str, arguments)]
    start_time = time.perf_counter()
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start_time


def time_class(directory: Path, problem_set: ProblemSet, size: int) -> list[tuple[str, float]]:
    """Every submission is complete, so that every proof, simulation and figure is run."""
    name, course = problem_set.name, directory / "course"
    roster, secret, download = (directory / n for n in ("roster.csv", "secret", "download.zip"))
    student_ids = [str(40_000 + number) for number in range(size)]
    roster.write_text("\n".join(["id", *student_ids]))
    secret.write_text("a secret for the benchmark")
    rows = [
        ("Build all sets", time_command("build", course)),
        (
            "Write handouts",
            time_command("handouts", course, roster, name, "--secret-file", secret),
        ),
    ]
    with zipfile.ZipFile(download, "w") as archive:
        for student_id in student_ids:
            handout = nbformat.read(course / "handouts" / name / student_id / f"{name}.ipynb", 4)
            text = nbformat.writes(fill_in_solutions(handout, problem_set))
            archive.writestr(f"student_{student_id}_9{student_id}_{name}.ipynb", text)
    rows.append(("Mark, with feedback", time_command("mark", course, name, download)))
    with (course / "marks" / f"{name}.csv").open(encoding="utf-8-sig") as file:
        marks = [float(row["so_far"]) for row in csv.DictReader(file)]
    expected = sum(problem.points for problem in problem_set.problems if problem.kind != "written")
    if marks != [expected] * size:
        raise SystemExit(f"Expected {expected} marks for every student, but got {marks}.")
    return rows


def main(arguments: list[str]) -> None:
    problem_set = read_problem_sets()[3]
    print(f"| Work, on {problem_set.name} | Students | Seconds | For each |")
    print("|---|--:|--:|--:|")
    for size in map(int, arguments or DEFAULT_CLASS_SIZES):
        with tempfile.TemporaryDirectory() as directory:
            for label, seconds in time_class(Path(directory), problem_set, size):
                figures = f"{size} | {seconds:.1f} | {seconds / size:.2f}"
                print(f"| {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
