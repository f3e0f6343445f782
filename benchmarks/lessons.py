"""CPU time to run a lesson, and to mark a derivation: `python -m benchmarks.lessons`."""

import statistics
import time
from pathlib import Path

from audit.lessons import map_in_subprocesses, run_lesson
from publish.common.notebooks import list_notebooks, read_cells


def time_lesson(path: Path) -> float:
    """CPU seconds for all cells, excluding the imports of NumPy, pandas and SymPy."""
    start = time.process_time()
    if error := run_lesson(path).error:
        raise RuntimeError(error)
    return time.process_time() - start


def time_derivations(path: Path) -> list[float]:
    """CPU seconds to mark the solution of each derivation exercise in the lesson."""
    from hatmatrix.exercises import mark  # imported here, so that `time_lesson` includes it

    times = []
    for spec in (spec for cell in read_cells(path) for spec in cell.exercises):
        if spec["kind"] == "derivation":
            start = time.process_time()
            mark(spec, spec["answer"])
            times.append(time.process_time() - start)
    return times


def main() -> None:
    paths = list_notebooks()
    lesson_times = list(map_in_subprocesses(time_lesson, paths))
    marking_times = [
        seconds for times in map_in_subprocesses(time_derivations, paths) for seconds in times
    ]
    print("| Work | Count | Median | Worst |\n|---|--:|--:|--:|")
    for label, times in [("Run a lesson", lesson_times), ("Mark a derivation", marking_times)]:
        print(f"| {label} | {len(times)} | {statistics.median(times):.2f} s | {max(times):.2f} s |")
    slowest = sorted(zip(lesson_times, paths, strict=True), reverse=True)[:3]
    print("\nSlowest:", *(path.stem for _, path in slowest))


if __name__ == "__main__":
    main()
