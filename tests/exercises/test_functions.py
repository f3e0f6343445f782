"""Marking of functions."""

import sys

import numpy as np
import pandas as pd
import pytest
import sympy

from hatmatrix import exercises as ex
from tests.exercises.helpers import TEXTS


def compute_variance(values, ddof):
    """Return the variance, with divisor n − `ddof`."""
    return ((values - values.mean()) ** 2).sum() / (len(values) - ddof)


def compute_variance_in_place(values, ddof):
    values -= values.mean()
    return np.array([[values @ values / (len(values) - ddof)]])


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        (compute_variance_in_place, "correct", "It agrees with ours on 2 unseen inputs."),
        (
            lambda v, ddof: compute_variance(v, ddof) * 1.0000005,
            "correct",
            "It agrees with ours on 2 unseen inputs.",
        ),
        (
            lambda v, ddof: np.mean((v - v.mean()) ** 2),
            "wrong",
            "You divided by n. With `values` of size 4, `ddof` = 2, it returns 10.25, where "
            "the answer is 20.5.",
        ),
        (
            lambda v, ddof: compute_variance(v, ddof) * 1.00001,
            "wrong",
            "With `values` of size 3, `ddof` = 0, it returns 4.666713, where the answer is "
            "4.666667.",
        ),
        (
            lambda v, ddof: v,
            "wrong",
            "With `values` of size 3, `ddof` = 0, it returns 3 numbers, where the answer is "
            "one number.",
        ),
        (
            lambda v, ddof: np.nan,
            "wrong",
            "With `values` of size 3, `ddof` = 0, it returns nan, where the answer is 4.666667.",
        ),
        (lambda v, ddof: {}, "wrong", "It should return numbers, not a dict."),
        (
            lambda v, ddof: {2: 1}[ddof],
            "wrong",
            "With `values` of size 3, `ddof` = 0, your function raises KeyError: 0",
        ),
        (
            lambda v, ddof: {0: -1}[ddof],
            "wrong",
            "With `values` of size 3, `ddof` = 0, it returns -1, where the answer is 4.666667.",
        ),
        (
            lambda v, ddof: sys.exit("*"),
            "wrong",
            r"With `values` of size 3, `ddof` = 0, your function raises SystemExit: \*",
        ),
        (lambda v, ddof: None, "unanswered", "The function returns nothing."),
        (lambda v, ddof: ..., "unanswered", "The function returns nothing."),
        (4.67, "unreadable", "Pass the function itself, without brackets after its name."),
    ],
)
def test_function_feedback_describes_the_difference(answer, status, message):
    inputs = [(np.array([1.0, 2, 6]), 0), (np.array([1.0, 2, 6, 9]), 2)]
    mistakes = {lambda values, ddof: values.var(): "You divided by n."}
    exercise = ex.function(
        "variance", "5", answer=compute_variance, inputs=inputs, mistakes=mistakes, **TEXTS
    )
    assert exercise.known_answers == (compute_variance, *mistakes)
    mistakes.clear()  # marking must not call our functions again
    inputs[1][0][:] = 0  # nor see what becomes of their inputs
    feedback = exercise.mark(answer)
    assert (feedback.status, feedback.message) == (status, message)
    assert inputs[0][0].tolist() == [1, 2, 6]


@pytest.mark.parametrize(
    ("result", "difference"),
    [
        (pd.DataFrame([[1000, 0, 2], [3, 4, 5]]), None),
        (((1000, 1e-8, 2), range(3, 6)), None),
        (sympy.Matrix([[1000, 0, 2], [3, 4, 5]]), None),
        ([[1000, 1e-6, 2], [3, 4, 5]], "entry 2 of its result is 1e-06, where the answer is 0."),
        (
            [[1000, 0, 2], [1 / 3, 4, 5]],
            "entry 4 of its result is 0.3333333, where the answer is 3.",
        ),
        (np.ones((3, 2)), "it returns 3 rows of 2, where the answer is 2 rows of 3."),
        ([[1000, 0, 2], [3, 4]], "it returns 5 numbers in all, where the answer has 6."),
        ([], "it returns 0 numbers, where the answer is 2 rows of 3."),
    ],
)
def test_matrix_result_is_compared_by_shape_then_entries(result, difference):
    def table(X):
        return [[1000, 0, 2], [3, 4, 5]]

    exercise = ex.function("table", "5", answer=table, inputs=[(np.eye(2, 3),)], **TEXTS)
    feedback = exercise.mark(lambda X: result)
    remainder = feedback.message.partition("With `X` of size 2×3, ")[2]
    assert (feedback.status, remainder or None) == (
        "wrong" if difference else "correct",
        difference,
    )


def test_long_argument_or_error_is_truncated():
    def length(words):
        return len(words)

    exercise = ex.function("length", "5", answer=length, inputs=[("a" * 50,)], **TEXTS)
    assert exercise.mark(lambda words: sys.exit(words * 9)).message == (
        f"With `words` = {'a' * 40}, your function raises SystemExit: {'a' * 288}"
    )
    assert exercise.mark(len).message == "It agrees with ours on 1 unseen input."
