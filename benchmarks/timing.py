"""Time competing implementations, and print the results as Markdown table rows."""

import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits

type Job = Callable[[], object]

MIN_ROUNDS = 3
SHORT_JOB_SECONDS = 0.01
SHORT_JOB_REPEATS = 5


def measure_min_seconds(
    *jobs: Job, duration: float = 1.5, blas_threads: int | None = 1
) -> list[float]:
    """Each job's minimum time over at least `duration` seconds. `blas_threads=None` sets no limit.

    The jobs are interleaved, so that a change in system load affects all of them. A short job is
    repeated within each round, so that its caches are warm, as they would be in a loop.
    """
    min_seconds, round_count = [float("inf")] * len(jobs), 0
    with threadpool_limits(blas_threads):
        deadline = time.perf_counter() + duration
        while round_count < MIN_ROUNDS or time.perf_counter() < deadline:
            round_count += 1
            for index, job in enumerate(jobs):
                for _ in range(SHORT_JOB_REPEATS if min_seconds[index] < SHORT_JOB_SECONDS else 1):
                    start = time.perf_counter()
                    job()
                    min_seconds[index] = min(min_seconds[index], time.perf_counter() - start)
    return min_seconds


def print_header(*peer_names: str) -> None:
    """Begin a table. A peer's column holds its time as a multiple of hatmatrix's."""
    print(f"\n| Work | hatmatrix, ms | {' | '.join(peer_names)} |")
    print(f"|---|--:|{'--:|' * len(peer_names)}")


def print_comparison(
    label: str, hatmatrix_job: Job, *peer_jobs: Job, blas_threads: int | None = 1
) -> None:
    """Time the jobs, and print one row of the table."""
    seconds, *peer_seconds = measure_min_seconds(
        hatmatrix_job, *peer_jobs, blas_threads=blas_threads
    )
    ratios = [peer / seconds for peer in peer_seconds]
    cells = [
        label,
        f"{seconds * 1e3:.2f}" if seconds < SHORT_JOB_SECONDS else f"{seconds * 1e3:,.0f}",
        *(f"{ratio:.1f}×" if ratio < 20 else f"{ratio:,.0f}×" for ratio in ratios),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
