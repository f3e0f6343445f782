"""Records the inputs and results of each function exercise, so that the page can mark it.

An exercise's spec has neither, and its cell may use SciPy or pandas, which have no wasm wheel.
So the build runs that cell, after the lesson's first code cell, in a subprocess.
"""

import contextlib
import copy
import inspect
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from unittest import mock

from publish import ROOT, BuildError
from publish.browser.bridge.functions import encode_value
from publish.common.course import Course
from publish.common.notebooks import Json


def record_cases(course: Course) -> dict[str, str]:
    """Return each exercise's case as JSON, by id. One that `encode_value` rejects is omitted."""
    jobs = [
        [f"{lesson.path.name}, cell {cell.index + 1}", lesson.code_cells[0].source, cell.source]
        for lesson in course.lessons
        for cell in lesson.cells
        if any(spec["kind"] == "function" for spec in cell.exercises)
    ]
    process = subprocess.run(
        [sys.executable, "-m", __name__],
        input=json.dumps(jobs),
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=os.environ | {"MPLBACKEND": "agg"},
    )
    if process.returncode:
        raise BuildError(process.stderr[-2000:])
    return {id: json.dumps(case) for id, case in json.loads(process.stdout).items()}


def _run_cells(jobs: list[list[str]]) -> dict[str, Json]:
    from IPython.core.inputtransformer2 import TransformerManager

    cases = {}

    def record_exercise(
        id: str,
        title: str,
        *,
        answer: Callable[..., Any],
        inputs: Sequence[tuple[Any, ...]],
        mistakes: Mapping[Callable[..., Any], str] | None = None,
        **_: str,
    ) -> None:
        mistakes = mistakes or {}
        results = [[f(*copy.deepcopy(given)) for given in inputs] for f in (answer, *mistakes)]
        with contextlib.suppress(TypeError):  # from encode_value
            cases[id] = {
                "parameters": list(inspect.signature(answer).parameters),
                "inputs": encode_value(list(inputs)),
                "results": encode_value(results),  # of the solution, then of each mistake
                "messages": list(mistakes.values()),
            }

    for location, *sources in jobs:
        namespace = {"get_ipython": mock.Mock()}  # a magic such as %matplotlib does nothing
        try:
            with mock.patch("hatmatrix.exercises.function", record_exercise):
                for source in sources:
                    exec(TransformerManager().transform_cell(source), namespace)
        except Exception as error:
            sys.exit(
                f"{location} raised {error!r}. A function exercise's cell may use only the names "
                "that it or the lesson's first code cell defines."
            )
    return cases


if __name__ == "__main__":
    with contextlib.redirect_stdout(None):
        recorded_cases = _run_cells(json.load(sys.stdin))
    json.dump(recorded_cases, sys.stdout)
