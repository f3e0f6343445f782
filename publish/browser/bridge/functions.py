"""Runs a learner's function, and marks it against the cases that the build recorded.

NumPy is imported inside functions, since the page fetches it only for these exercises.
"""

import contextlib
import inspect
import json
import sys
from collections.abc import Callable
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from hatmatrix._formatting import escape_markdown
from hatmatrix.exercises import Feedback
from hatmatrix.exercises.functions import make_function_marker
from hatmatrix.exercises.marking import MAX_ANSWER_LENGTH

from . import distributions

_SEQUENCE_TYPES = {"list": list, "tuple": tuple}


def encode_value(value: Any) -> Any:
    """Convert `value` to JSON that keeps its types, or raise `TypeError`."""
    import numpy as np

    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return {"array": value.tolist(), "dtype": value.dtype.name.rstrip("0123456789")}
    if type(value) in _SEQUENCE_TYPES.values():
        return {type(value).__name__: [encode_value(item) for item in value]}
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(f"value must be a number, string, array, list or tuple, not {type(value)}.")


def decode_value(encoded: Any) -> Any:
    import numpy as np

    match encoded:
        case {"array": items, "dtype": dtype}:
            return np.array(items, dtype)[()]  # a NumPy scalar, if it has no dimensions
        case dict():
            ((type_name, items),) = encoded.items()
            return _SEQUENCE_TYPES[type_name](map(decode_value, items))
    return encoded


def _create_replay(case: dict[str, Any], results: list[Any]) -> Callable[..., Any]:
    """Return a function that looks up its recorded result."""
    keys = [json.dumps(arguments) for arguments in case["inputs"]["list"]]
    results_by_key = dict(zip(keys, results, strict=True))

    def replay(*arguments: Any) -> Any:
        return results_by_key[json.dumps(encode_value(arguments))]

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in case["parameters"]])
    vars(replay)["__signature__"] = signature
    return replay


def create_namespace() -> dict[str, Any]:
    """Return the names that a lesson's first cell would have imported."""
    import numpy as np
    import sympy as sp

    if "scipy" not in sys.modules and not find_spec("scipy"):
        scipy = ModuleType("scipy")
        vars(scipy)["stats"] = distributions
        sys.modules.update({"scipy": scipy, "scipy.stats": distributions})
    return {"__name__": "__main__", "np": np, "sp": sp, "stats": distributions}


def mark_function(name: str, case: dict[str, Any], source: str) -> Feedback:
    """Execute `source`, and mark the function `name` that it defines."""
    if len(source) > MAX_ANSWER_LENGTH:
        return Feedback("unreadable", f"An answer has at most {MAX_ANSWER_LENGTH:,} characters.")
    solution, *mistakes = (_create_replay(case, one) for one in decode_value(case["results"]))
    messages = dict(zip(mistakes, case["messages"], strict=True))
    mark = make_function_marker(solution, decode_value(case["inputs"]), messages)
    namespace = create_namespace()
    with contextlib.redirect_stdout(None):
        try:
            # The editor does not number leading blank lines.
            exec(compile(source.lstrip("\n"), "<answer>", "exec"), namespace)
        except SyntaxError as error:
            message = f"Line {error.lineno}: {escape_markdown(error.msg)}."
            return Feedback("unreadable", message, line=error.lineno)
        except (Exception, SystemExit) as error:
            message = escape_markdown(f"{type(error).__name__}: {error}"[:300])
            return Feedback("unreadable", f"Your code raises {message}")
        if name not in namespace:
            return Feedback("unreadable", f"Define a function named `{name}`.")
        return mark(namespace[name])
