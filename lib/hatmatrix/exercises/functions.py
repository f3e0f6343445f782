"""Marking a function, by comparing it with the solution on hidden inputs."""

import copy
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from hatmatrix._formatting import escape_markdown
from hatmatrix.exercises.feedback import Feedback, describe_type

Function = Callable[..., Any]


def _to_nested_lists(value: Any) -> Any:
    """Convert an array, table or tuple to nested lists of floats. A column becomes a flat list."""
    value = value.to_numpy() if hasattr(value, "to_numpy") else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple | range):
        return float(value)
    items = [_to_nested_lists(item) for item in value]
    return items[0] if len(items) == 1 else items


def _flatten(value: Any) -> list[float]:
    return [x for item in value for x in _flatten(item)] if isinstance(value, list) else [value]


def _describe_shape(value: Any) -> str:
    if not isinstance(value, list):
        return "one number"
    if value and isinstance(value[0], list):
        return f"{len(value)} rows of {len(value[0])}"
    return f"{len(value)} numbers"


def _describe_difference(actual: Any, expected: Any) -> str:
    """Describe how `actual` differs from `expected`, or return "" if they agree."""
    expected_values, actual_values = _flatten(expected), _flatten(actual)
    if _describe_shape(actual) != _describe_shape(expected):
        return (
            f"it returns {_describe_shape(actual)}, where the answer is {_describe_shape(expected)}"
        )
    expected_count, actual_count = len(expected_values), len(actual_values)
    if expected_count != actual_count:
        return f"it returns {actual_count} numbers in all, where the answer has {expected_count}"
    absolute_tolerance = 1e-10 * max(map(abs, expected_values), default=0)
    for index, (actual_value, expected_value) in enumerate(
        zip(actual_values, expected_values, strict=True), 1
    ):
        if not math.isclose(actual_value, expected_value, rel_tol=1e-6, abs_tol=absolute_tolerance):
            subject = f"entry {index} of its result is" if expected_count > 1 else "it returns"
            return f"{subject} {actual_value:.7g}, where the answer is {expected_value:.7g}"
    return ""


def _describe_argument(name: str, argument: Any) -> str:
    if shape := getattr(argument, "shape", ()):
        return f"`{name}` of size {'×'.join(map(str, shape))}"
    return f"`{name}` = {escape_markdown(str(argument)[:40])}"


def _call_with_copies(function: Function, arguments: tuple[Any, ...]) -> Any:
    return function(*copy.deepcopy(arguments))  # `function` may mutate its arguments


def make_function_marker(
    solution: Function, inputs: Sequence[tuple[Any, ...]], mistakes: Mapping[Function, str]
) -> Callable[[Any], Feedback]:
    """Call `solution` and `mistakes` now, before the learner can rebind a name that they use."""
    names, inputs = list(inspect.signature(solution).parameters), copy.deepcopy(inputs)
    expected_outputs, *mistake_outputs = (
        [_to_nested_lists(_call_with_copies(f, arguments)) for arguments in inputs]
        for f in (solution, *mistakes)
    )
    cases = [
        (
            arguments,
            f"With {', '.join(map(_describe_argument, names, arguments, strict=False))},",
            expected,
        )
        for arguments, expected in zip(inputs, expected_outputs, strict=True)
    ]
    return partial(
        _mark_function, cases, list(zip(mistake_outputs, mistakes.values(), strict=True))
    )


def _mark_function(
    cases: Sequence[Any], mistakes: Sequence[tuple[Any, str]], answer: Any
) -> Feedback:
    if not callable(answer):
        return Feedback("unreadable", "Pass the function itself, without brackets after its name.")

    results, first_difference = [], ""
    for arguments, prefix, expected in cases:
        try:
            result = _call_with_copies(answer, arguments)
        except (Exception, SystemExit) as error:
            failure = escape_markdown(f"{type(error).__name__}: {error}"[:300])
            return Feedback("wrong", first_difference or f"{prefix} your function raises {failure}")
        if result is None or result is ...:
            return Feedback("unanswered", "The function returns nothing.")
        try:
            results.append(_to_nested_lists(result))
        except TypeError, ValueError, OverflowError:
            return Feedback("wrong", f"It should return numbers, not {describe_type(result)}.")
        if difference := _describe_difference(results[-1], expected):
            first_difference = first_difference or f"{prefix} {difference}."
    if not first_difference:
        inputs = f"{len(cases)} unseen input{'s' if len(cases) > 1 else ''}"
        return Feedback("correct", f"It agrees with ours on {inputs}.")
    for mistake_results, message in mistakes:
        if not any(map(_describe_difference, results, mistake_results, strict=False)):
            return Feedback("wrong", f"{message} {first_difference}")
    return Feedback("wrong", first_difference)
