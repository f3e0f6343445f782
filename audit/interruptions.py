"""Kill `mark` at random moments, and check that nothing is lost: `python -m audit.interruptions`.

Each trial starts from a marked class with marks given by hand, and takes in a second download of
new, changed and unchanged work. After SIGKILL, the stored work must be intact and no total wrong.
A second run must then give the same marks file as a run that was never killed.
"""

import argparse
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from publish import ROOT
from tests.publish.homework.support import MockCourse, read_example_set, write_zip

STUDENT_IDS = [str(number) for number in range(101, 111)]
EARLY_IDS, CHANGED_IDS = STUDENT_IDS[:7], STUDENT_IDS[:4]


def prepare_course(directory: Path) -> tuple[MockCourse, Path]:
    """Return the marked course, and the second download."""
    (directory / "sets").mkdir()
    (directory / "sets" / "spring.toml").write_text(read_example_set(), encoding="utf-8")
    mock = MockCourse(directory, "spring")
    mock.build("--problems", directory / "sets")
    mock.enrol(*STUDENT_IDS)
    first = {
        f"s_{key}_1{key}_spring.ipynb": mock.solve(key, meaning_answer=f"First of {key}")
        for key in EARLY_IDS
    }
    mock.mark_zip(first)
    for student_id in EARLY_IDS:
        mock.mark_by_hand(student_id, "meaning_answer", 1.5, f"Comment for {student_id}")
    mock.run("due", "spring", "--penalty", 10)
    second = {name: work for name, work in first.items() if name.split("_")[1] not in CHANGED_IDS}
    for key in (*CHANGED_IDS, *STUDENT_IDS[len(EARLY_IDS) :]):
        second[f"s_LATE_{key}_2{key}_spring.ipynb"] = mock.solve(key, meaning_answer="")
    return mock, write_zip(directory / "second.zip", second)


def find_losses(mock: MockCourse) -> list[str]:
    losses = []
    for student_id in EARLY_IDS:
        paths = [
            *mock.root.glob(f"submitted/{student_id}/spring/*.ipynb"),
            *mock.root.glob(f"replaced/{student_id}/*.ipynb"),
        ]
        if not any(f"First of {student_id}" in path.read_text("utf-8") for path in paths):
            losses.append(f"the first submission of {student_id}")
    with closing(sqlite3.connect(mock.root / "gradebook.db")) as database:
        for table, column in ("grade", "manual_score"), ("comment", "manual_comment"):
            (count,) = database.execute(f"SELECT count({column}) FROM {table}").fetchone()
            if count != len(EARLY_IDS):
                losses.append(f"{len(EARLY_IDS) - count} of {column}")
    return losses


def start_marking(mock: MockCourse, download: Path) -> tuple[subprocess.Popen[bytes], float]:
    """Start `mark`, and return it at its first write, since a kill before that tests nothing."""
    command = [
        sys.executable,
        "-m",
        "publish",
        "assignments",
        "mark",
        mock.root,
        "spring",
        download,
    ]
    path = mock.layout.get_state_path("held", "spring")
    inode = path.stat().st_ino
    process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    while process.poll() is None and path.stat().st_ino == inode:
        time.sleep(0.005)
    return process, time.monotonic()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m audit.interruptions")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as directory:
        mock, download = prepare_course(Path(directory))
        snapshot = shutil.copytree(mock.root, Path(directory, "snapshot"))
        old_totals = mock.read_column("total")
        process, start_time = start_marking(mock, download)
        if process.wait():
            raise SystemExit("The uninterrupted run failed.")
        duration = time.monotonic() - start_time
        expected = mock.read_scores(), mock.read_column("total"), mock.read_column("status")
        trial_count = failure_count = 0
        while trial_count < options.trials:
            shutil.rmtree(mock.root)
            shutil.copytree(snapshot, mock.root)
            delay = duration * rng.random() ** 2  # most of the writes come early
            process, _ = start_marking(mock, download)
            time.sleep(delay)
            process.kill()
            if process.wait() == 0:
                continue  # it had finished
            trial_count += 1
            faults = find_losses(mock)
            mock.run("feedback", "spring")
            interim = mock.read_column("total")
            for key, total in interim.items():
                if total not in ("", old_totals[key], expected[1][key]):
                    faults.append(f"{key} had the total {total}")
            mock.run("mark", "spring", download)
            faults += find_losses(mock)
            actual = mock.read_scores(), mock.read_column("total"), mock.read_column("status")
            if actual != expected:
                faults.append(f"the second run gave {actual}")
            failure_count += bool(faults)
            final_count = sum(map(bool, interim.values()))
            outcome = "; ".join(faults) or "nothing lost"
            print(f"Killed after {delay:.2f} s, with {final_count} totals: {outcome}", flush=True)
    print(f"{failure_count} of {trial_count} trials failed.")
    sys.exit(bool(failure_count))


if __name__ == "__main__":
    main()
