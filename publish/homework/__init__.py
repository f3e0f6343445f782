"""Marked homework, on nbgrader. docs/homework.md describes the commands."""

import sys


class HomeworkError(ValueError):
    """Invalid input. The message names it and gives the remedy."""


def main(arguments: list[str]) -> None:
    """Run `python -m publish assignments` with `arguments`."""
    # Imported here, so that problem sets can be read and marked without nbgrader.
    from publish.homework.commands import run_command

    try:
        run_command(arguments)
    except (HomeworkError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to finish.")
