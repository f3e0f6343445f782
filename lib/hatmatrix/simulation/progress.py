"""A progress counter that appears only in a slow run, and is cleared at the end."""

import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hatmatrix._display import get_ipython_shell

INITIAL_DELAY_SECONDS = 2.0
_UPDATE_INTERVAL_SECONDS = 0.25


@contextmanager
def track_progress(total: int) -> Iterator[Callable[[int], None]]:
    """Yield a callback that takes the number of completed replications."""
    shell = get_ipython_shell()
    next_update_time = time.monotonic() + INITIAL_DELAY_SECONDS
    transient = {"display_id": uuid.uuid4().hex}
    is_displayed = False

    def write_status(text: str) -> None:
        nonlocal is_displayed
        if shell:
            if not is_displayed:
                shell.display_pub.publish({}, transient=transient)
            bundle = {"text/plain": text} if text else {}
            shell.display_pub.publish(bundle, transient=transient, update=True)
        elif sys.stderr and sys.stderr.isatty():
            print(f"\r{text:60}\r", end="", file=sys.stderr, flush=True)
        is_displayed = True

    def report_progress(completed_count: int) -> None:
        nonlocal next_update_time
        if time.monotonic() >= next_update_time:
            write_status(f"Simulating: {completed_count:,} of {total:,}")
            next_update_time = time.monotonic() + _UPDATE_INTERVAL_SECONDS

    try:
        yield report_progress
    finally:
        if is_displayed:
            write_status("")
