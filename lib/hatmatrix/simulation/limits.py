"""Size limits, checked before any memory is allocated."""

MAX_RESULT_BYTES = 2 * 10**9
# A verdict keeps about a kilobyte of Python objects for each pair of columns.
MAX_COLUMN_PAIRS = 10**6


def validate_result_size(name: str, reps: int, bytes_per_replication: int, remedy: str) -> None:
    """Raise if the result `name` would exceed MAX_RESULT_BYTES."""
    byte_count = reps * bytes_per_replication
    if byte_count > MAX_RESULT_BYTES:
        raise ValueError(
            f"{name} would take {byte_count / 1e9:,.1f} GB for {reps:,} replications, and the "
            f"limit is {MAX_RESULT_BYTES / 1e9:g} GB. Reduce reps, or {remedy}."
        )


def validate_pair_count(name: str, pair_count: int) -> None:
    """Raise if the verdict `name` would test more than MAX_COLUMN_PAIRS pairs of columns."""
    if pair_count > MAX_COLUMN_PAIRS:
        raise ValueError(
            f"{name} would test {pair_count:,} pairs of columns, and the limit is "
            f"{MAX_COLUMN_PAIRS:,}. Pass fewer columns, with replications along the first axis."
        )
