"""Run lessons as nbval does, with no outputs compared, so that only their checks can fail."""

import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from publish.common.notebooks import NOTEBOOK_DIRECTORY, list_notebooks, read_notebook

_PRELOADED_MODULES = ["IPython", "formulaic", "matplotlib.figure", "pandas", "scipy.stats", "sympy"]
_EXERCISE_TAGS = frozenset({"exercise", "answer"})


@dataclass(frozen=True)
class LessonResult:
    """Text and base64 PNG outputs by cell index, and the error that stopped the run, if any."""

    texts: dict[int, str]
    figures: dict[int, str]
    error: str = ""
    check_failed: bool = False


def select_lessons(labels: list[str], directory: Path = NOTEBOOK_DIRECTORY) -> list[Path]:
    """The lessons with `labels`, or all. An unknown label exits: an empty audit would pass."""
    for label in labels:
        if not list_notebooks([label], directory):
            sys.exit(f"No lesson has the label {label!r}. Use a number or letter, such as 5 or A.")
    return list_notebooks(labels, directory)


def read_code_cells(path: Path, *, include_exercises: bool = True) -> dict[int, str]:
    """The source of each code cell, by cell index."""
    # `read_cells` would import hatmatrix, which must wait until a fault has been injected.
    return {
        index: cell.source
        for index, cell in enumerate(read_notebook(path).cells)
        if cell.cell_type == "code"
        if include_exercises or _EXERCISE_TAGS.isdisjoint(cell.metadata.get("tags", []))
    }


def run_lesson(
    path: Path, seed: int | None = None, *, include_exercises: bool = True
) -> LessonResult:
    """Run a lesson in this process, which should be a new one. `seed` replaces its SEED."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from traitlets.config import Config

    # Progress messages are not part of a lesson's output.
    patch("hatmatrix.simulation.progress.INITIAL_DELAY_SECONDS", float("inf")).start()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.enable_gui = lambda gui=None: None  # type: ignore[method-assign]
    texts: dict[int, str] = {}
    figures: dict[int, str] = {}
    for index, source in read_code_cells(path, include_exercises=include_exercises).items():
        if seed is not None:
            source = re.sub(r"^SEED = \d+", f"SEED = {seed}", source, flags=re.M)
        with capture_output() as captured:
            result = shell.run_cell(source, store_history=True)
        location = f"{path.stem}, cell {index}"
        if error := result.error_before_exec or result.error_in_exec:
            message = f"{location}: {type(error).__name__}: {error}"
            return LessonResult(texts, figures, message, isinstance(error, AssertionError))
        if captured.stderr:
            return LessonResult(texts, figures, f"{location}: {captured.stderr}")
        bundles = [output.data for output in captured.outputs]
        texts[index] = captured.stdout + "\n".join(
            bundle.get("text/markdown", bundle.get("text/plain", "")) for bundle in bundles
        )
        figures[index] = next((data["image/png"] for data in bundles if "image/png" in data), "")
    return LessonResult(texts, figures)


def map_in_subprocesses[T](function: Callable[[Any], T], arguments: Iterable[Any]) -> Iterator[T]:
    """Like `map`, but each call runs in a new process that has not imported hatmatrix."""
    os.environ.update(
        OPENBLAS_NUM_THREADS="1", MPLBACKEND="module://matplotlib_inline.backend_inline"
    )
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(_PRELOADED_MODULES)
    with context.Pool(maxtasksperchild=1) as pool:
        yield from pool.imap(function, arguments)
