"""`python -m publish COMMAND`."""

import argparse
import importlib
import sys

from publish import BuildError

# Imported on demand, since each needs its own dependency group.
COMMANDS = {"site": "site", "book": "book", "slides": "slides", "assignments": "homework"}


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m publish", description="Publish the course.")
    parser.add_argument("command", choices=COMMANDS, help="what to build; add -h for its options")
    command = parser.parse_args(arguments[:1]).command
    try:
        importlib.import_module(f"publish.{COMMANDS[command]}").main(arguments[1:])
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Run: python3 run.py uv run --all-groups python -m publish {command}")
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
