"""The command line: its options here, and each group of commands in a module."""

import argparse
import math
import os
from collections.abc import Callable
from pathlib import Path

from hatmatrix.homework import CELL_TIMEOUT
from publish import BUILD
from publish.homework.commands import grading, lateness, preparation, reporting
from publish.homework.deadlines import PERIODS
from publish.homework.execution.sandbox import NO_SANDBOX
from publish.homework.lms.export import TABLE_BUILDERS
from publish.homework.marking import DEFAULT_JOB_COUNT
from publish.homework.problem_sets import BUILTIN_SETS

DEFAULT_COURSE = BUILD / "assignments"

type Parser = argparse.ArgumentParser


def parse_path(text: str) -> Path:
    """Expand ~ and variables, which a shell leaves alone in quotes, and cmd.exe always for ~."""
    path = Path(os.path.expanduser(os.path.expandvars(text)))
    if path.parts and path.parts[0].startswith(("~", "$", "%")) and not path.exists():
        raise argparse.ArgumentTypeError(f"{path.parts[0]} is not a home directory or a variable")
    return path


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _parse_amount(text: str) -> float:
    try:
        amount = float(text.removesuffix("%"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number of 0 or more, not {text!r}")
    return amount


def _parse_pair(text: str, split_at_last: bool = False) -> tuple[str, str]:
    key, _, value = text.rpartition("=") if split_at_last else text.partition("=")
    if not key or not value:
        raise argparse.ArgumentTypeError(f"expected two values joined by =, not {text!r}")
    return key, value


def _parse_weight(text: str) -> tuple[str, float]:
    name, weight = _parse_pair(text)
    return name, _parse_amount(weight)


def _add_mark_options(mark: Parser) -> None:
    mark.add_argument(
        "download", type=parse_path, nargs="?", help="a zip or a directory; if none, mark all again"
    )
    mark.add_argument(
        "--assign",
        metavar="FILE=ID",
        type=lambda text: _parse_pair(text, split_at_last=True),
        action="append",
        default=[],
        help="mark a held file as this student's",
    )
    mark.add_argument("--ignore", metavar="FILE", action="append", default=[], help="skip a file")
    mark.add_argument("--times", metavar="TABLE", type=parse_path, help="times of submission")
    mark.add_argument(
        "--time-limit", type=_parse_positive_integer, help=f"seconds for a cell ({CELL_TIMEOUT})"
    )
    sandbox = mark.add_mutually_exclusive_group()
    sandbox.add_argument("--sandbox", help="bubblewrap, podman, docker, or your own command")
    sandbox.add_argument(
        "--no-sandbox",
        action="store_const",
        dest="sandbox",
        const=NO_SANDBOX,
        help="run students' code as you, with access to all your files",
    )
    mark.add_argument(
        "--jobs", type=_parse_positive_integer, default=DEFAULT_JOB_COUNT, help="notebooks at once"
    )


def _build_parser() -> Parser:
    parser = argparse.ArgumentParser(prog="python -m publish assignments")
    commands = parser.add_subparsers(required=True)

    def add(name: str, run: Callable[[argparse.Namespace], None], *positionals: str) -> Parser:
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        for positional in positionals:
            is_path = positional in ("course", "roster")
            command.add_argument(positional, type=parse_path if is_path else str)
        return command

    build = add("build", preparation.run_build)
    build.add_argument("course", type=parse_path, nargs="?", default=DEFAULT_COURSE)
    build.add_argument("--problems", type=parse_path, default=BUILTIN_SETS, help="your own sets")

    handouts = add("handouts", preparation.run_handouts, "course", "roster")
    handouts.add_argument("sets", nargs="*", help="all of them, if none is named")
    handouts.add_argument("--secret-file", type=parse_path, help="read the secret from this file")
    handouts.add_argument("--add", action="store_true", help="keep students who are not listed")
    handouts.add_argument("--new-class-file", action="store_true", help="replace an unposted one")

    due = add("due", lateness.run_due, "course", "set")
    due.add_argument("time", nargs="?", help='such as "2027-02-01 23:59"')
    due.add_argument("--penalty", metavar="PERCENT", type=_parse_amount, help="of the set's marks")
    due.add_argument("--per", choices=PERIODS, help="deduct it for each day or hour begun")
    extend = add("extend", lateness.run_extend, "course", "set", "student")
    extension = extend.add_mutually_exclusive_group(required=True)
    extension.add_argument("time", nargs="?", help="the student's own due date")
    extension.add_argument("--waive", action="store_true", help="apply no penalty")
    extension.add_argument("--cancel", action="store_true", help="remove the extension")
    received = add("received", lateness.run_received, "course", "set", "student", "time")
    for command in due, extend, received:
        command.add_argument("--timezone", help="the LMS's, such as America/Chicago")

    _add_mark_options(add("mark", grading.run_mark, "course", "set"))
    add("by-hand", grading.run_by_hand, "course")
    add("feedback", grading.run_feedback, "course", "set")

    gradebook = add("gradebook", reporting.run_gradebook, "course")
    gradebook.add_argument(
        "--weight", metavar="SET=W", type=_parse_weight, nargs="+", action="extend", default=[]
    )
    gradebook.add_argument("--best", metavar="N", type=_parse_positive_integer, help="count N sets")

    export = add("export", reporting.run_export, "course")
    export.add_argument("sets", nargs="*", help="all that have been marked, if none is named")
    export.add_argument("--lms", choices=TABLE_BUILDERS, type=str.lower, required=True)
    export.add_argument(
        "--column",
        metavar="SET=TITLE",
        type=_parse_pair,
        action="append",
        default=[],
        help="the set's title in the LMS",
    )
    export.add_argument("--total", action="store_true", help="add the gradebook's total")
    return parser


def run_command(arguments: list[str]) -> None:
    if not arguments or arguments[0].startswith("--problems"):
        arguments = ["build", *arguments]
    options = _build_parser().parse_args(arguments)
    options.run(options)
