"""Run the lessons of a released commit on the current library, with no outputs compared.

Learners keep the copies that they were given, so those must still run after an update.
"""

import argparse
import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from audit.lessons import map_in_subprocesses, run_lesson, select_lessons
from publish import ROOT

RELEASED_COMMIT = "c28f7dd"


def extract_notebooks(commit: str, output_directory: Path) -> None:
    command = ["git", "archive", f"{commit}:notebooks"]
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if result.returncode:
        sys.exit(f"Could not read commit {commit!r}. In a shallow clone: git fetch --unshallow")
    with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
        archive.extractall(output_directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="labels such as 5 or A (default: all)")
    parser.add_argument("--commit", default=RELEASED_COMMIT, help="default: %(default)s")
    options = parser.parse_args()
    failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        extract_notebooks(options.commit, Path(directory))
        paths = select_lessons(options.lessons, Path(directory))
        for path, result in zip(paths, map_in_subprocesses(run_lesson, paths), strict=True):
            failure_count += bool(result.error)
            print(f"FAILED {result.error}" if result.error else f"{path.stem}: passed", flush=True)
    print(f"{len(paths) - failure_count} of {len(paths)} lessons of {options.commit} pass")
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main()
