"""The check cells of a homework notebook: each reads an answer, and reports what it found.

None of them knows a correct answer. They put the student's answers in the cell's output, where
the marker reads them from another process. Stored handouts call these functions by name.

>>> numbers({"slope": 0.25, "level": ...}, "slope", "level")
`slope` is 0.25. `level` is not answered yet.
"""

import copy
import dis
import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np

from hatmatrix._display import Displayable, MimeBundle, get_ipython_shell
from hatmatrix._handout_data import read_data as read_data
from hatmatrix._handout_data import select_data as select_data
from hatmatrix.exercises import mark

ANSWER_MIME = "application/vnd.hatmatrix.answer+json"
REPS = 10_000
MAX_RESULT_LENGTH = 500_000  # characters of JSON
CELL_TIMEOUT = 30  # seconds that the marker allows a cell by default
MARKER_VARIABLE = "HATMATRIX_MARKER"  # set in the environment when the marker runs a notebook

type Namespace = dict[str, Any]

_SLOW_SECONDS = CELL_TIMEOUT / 2  # the marker's computer may be slower than the student's
_TRIAL_SECONDS = 0.2
_ANY_NUMBER = {"kind": "number", "answer": 0, "tolerance": 0, "mistakes": [], "remark": ""}
# The opcodes of an empty body depend on the Python version, so they are read from an example.
_EMPTY_BODY_OPCODES = {"NOP", *(step.opname for step in dis.get_instructions(lambda: None))}


@dataclass(frozen=True, repr=False)
class AnswerReport(Displayable):
    """`message` is Markdown for the student, and `answer` is plain data for the marker."""

    message: str
    answer: Any

    def to_mime_bundle(self) -> MimeBundle:
        # Nested as text, since a notebook's own JSON cannot hold NaN.
        payload = {"version": 1, "answer": json.dumps(self.answer)}
        return {"text/plain": self.message, "text/markdown": self.message, ANSWER_MIME: payload}


class _CellTimer:
    """Records the longest run time of a cell since the last check cell."""

    start_time: float | None = None
    max_seconds = 0.0

    def start(self, _: object) -> None:
        self.start_time = time.perf_counter()

    def stop(self, _: object) -> None:
        if self.start_time is not None:
            self.max_seconds = max(self.max_seconds, time.perf_counter() - self.start_time)


_timer = _CellTimer()


def time_cells() -> None:
    """Time the cells that follow, so that a check cell can warn of a slow one."""
    shell = get_ipython_shell()
    if shell and _timer.start not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _timer.start)
        shell.events.register("post_run_cell", _timer.stop)


def _format_speed_warning(subject: str, seconds: float) -> str:
    if seconds <= _SLOW_SECONDS:
        return ""
    return (
        f"\n\n**Too slow.** {subject} about {seconds:.0f} s here. The marker may be slower, and "
        f"stops a cell after {CELL_TIMEOUT} s. Replace loops with array operations."
    )


def _report_answer(message: str, answer: Any) -> AnswerReport:
    # nbgrader's default autograder gives full marks to any cell that does not raise.
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise RuntimeError("Mark this with `python -m publish assignments mark`.")
    message += _format_speed_warning("A cell above took", _timer.max_seconds)
    _timer.max_seconds = 0
    return AnswerReport(message, answer).show()


def numbers(namespace: Namespace, *names: str) -> AnswerReport:
    """Report whether each of `names` holds one number. Its correctness is not known here."""
    sentences: list[str] = []
    answers: dict[str, Any] = {}
    for name in names:
        value: Any = namespace.get(name)
        feedback = mark(_ANY_NUMBER, value)
        if feedback.status == "unanswered":
            sentences.append(f"`{name}` is not answered yet.")
        elif feedback.status == "unreadable":
            sentences.append(f"`{name}` cannot be read. {feedback.message}")
            answers[name] = value if isinstance(value, str) else "not a number"
        elif isinstance(value, str):
            sentences.append(f"`{name}` is {value.strip()}.")
            answers[name] = value
        else:
            answers[name] = float(value.item() if hasattr(value, "item") else value)
            sentences.append(f"`{name}` is {answers[name]:.6g}.")
    return _report_answer(" ".join(sentences), answers)


def find_option_letter(value: object, options: Sequence[str]) -> str | None:
    """Return the letter of the option that `value` names by its letter or its text, if any."""
    if not isinstance(value, str):
        return None
    letters = list(ascii_lowercase[: len(options)])
    letter_by_text = {
        option.strip(" ().").casefold(): letter
        for letter, option in zip(letters, options, strict=True)
    }
    text = value.strip(" ().").casefold()
    return text if text in letters else letter_by_text.get(text)


def choice(namespace: Namespace, name: str, options: Sequence[str]) -> AnswerReport:
    """Report which of `options` the variable `name` selects."""
    value = namespace.get(name)
    if value is None or value is ...:
        return _report_answer(f"`{name}` is not answered yet.", None)
    if letter := find_option_letter(value, options):
        return _report_answer(f"`{name}` is {letter}.", letter)
    last_letter = ascii_lowercase[len(options) - 1]
    message = f'`{name}` cannot be read. Give one letter in quotes, from "a" to "{last_letter}".'
    return _report_answer(message, "not an option")


def derivation(namespace: Namespace, name: str, **spec: Any) -> AnswerReport:
    """Check the derivation in the variable `name` step by step, as the marker will."""
    proof = namespace.get(name)
    message = ""
    if MARKER_VARIABLE not in os.environ:  # the marker does its own check
        feedback = mark({"kind": "derivation", "mistakes": [], **spec}, proof)
        message = feedback.to_mime_bundle()["text/markdown"]
    return _report_answer(message, proof if isinstance(proof, str) else None)


def is_written(function: Any) -> bool:
    """Whether `function` has more than `...` for a body."""
    if not hasattr(function, "__code__"):
        return callable(function)
    return any(step.opname not in _EMPTY_BODY_OPCODES for step in dis.get_instructions(function))


def _estimate_seconds(simulation: Callable[..., Any], arguments: Sequence[Any]) -> float:
    """Extrapolate the run time for `REPS` replications from short runs."""
    for reps in 2, 10, 100, 1_000, REPS:
        start_time = time.perf_counter()
        try:
            simulation(*copy.deepcopy(arguments), reps, np.random.default_rng(0))
        except Exception:
            return 0  # the marker reports errors, on its own inputs
        seconds = time.perf_counter() - start_time
        if seconds > _TRIAL_SECONDS and reps > 2:  # the first call may import modules
            break
    return seconds * REPS / reps


def function(
    namespace: Namespace, name: str, trial: Sequence[Any] | None = None, call_count: int = 1
) -> AnswerReport:
    """Report whether the function `name` is written.

    A simulation is timed on the arguments `trial`, for the marker's `call_count` calls.
    """
    if not is_written(namespace.get(name)):
        return _report_answer(f"`{name}` is not written yet.", None)
    message = f"`{name}` is written. It will be tried on other inputs."
    if trial is not None and MARKER_VARIABLE not in os.environ:
        seconds = call_count * _estimate_seconds(namespace[name], trial)
        message += _format_speed_warning("The marker's calls would take", seconds)
    return _report_answer(message, None)


def build_inputs(
    code: str, reps: int = 0, seed: int = 1, input_seed: int = 0
) -> list[tuple[Any, ...]]:
    """Return the `inputs` that `code` sets. With `reps`, append it and a generator to each."""
    namespace: Namespace = {"np": np, "rng": np.random.default_rng(input_seed)}
    exec(code, namespace)
    return [
        (*arguments, reps, np.random.default_rng([seed, index])) if reps else tuple(arguments)
        for index, arguments in enumerate(namespace["inputs"])
    ]


def _convert_to_lists(value: Any) -> Any:
    return np.asarray(value, dtype=float).tolist()


def calls(namespace: Namespace, name: str, inputs: str, reps: int = 0) -> AnswerReport:
    """Call the function `name` on the hidden `inputs`, and report what it returns or raises."""
    if not is_written(namespace.get(name)):
        return _report_answer(f"`{name}` was not run.", None)
    results: list[dict[str, Any]] = []
    for arguments in build_inputs(inputs, reps):
        try:
            value = namespace[name](*copy.deepcopy(arguments))
            text = json.dumps(None if value is ... else value, default=_convert_to_lists)
            if len(text) > MAX_RESULT_LENGTH:
                raise ValueError(f"a result of shape {np.shape(value)} is far too large")
            results.append({"value": json.loads(text)})
        except (Exception, SystemExit) as error:
            results.append({"error": type(error).__name__, "message": str(error)[:300]})
    return _report_answer(f"`{name}` was run on {len(results)} inputs.", results)
