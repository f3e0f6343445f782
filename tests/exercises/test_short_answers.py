"""Marking of numbers, choices, flawed lines and explanations."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

from hatmatrix import exercises as ex
from hatmatrix.proof import linear_model
from tests.exercises.helpers import TEXTS, make_json_marker


@pytest.mark.parametrize(
    "answer",
    [
        0.7505,
        "3/4",
        " .75 ",
        "75e-2",
        Fraction(3, 4),
        sympy.Rational(3, 4),
        np.array([[0.75]]),
        pd.Series([0.75]),
    ],
    ids=repr,
)
def test_number_accepts_each_numeric_type_and_text(number, answer):
    assert number(answer).status == "correct"


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        (0.6, "wrong", "By n."),
        (0.7515, "wrong", "That is close. If you rounded on the way, keep more digits."),
        (0.7599, "wrong", "That is close. If you rounded on the way, keep more digits."),
        (0.7605, "wrong", "It is not 0.7605. The hint shows a way in."),
        ("−0.75", "wrong", "The size is right. Look at the sign."),
        (22 / 3, "wrong", "It is not 7.33333. The hint shows a way in."),
        ("0,75", "unreadable", "A comma can mean two things. Write 0.75 or 1200, with none."),
        (
            "75%",
            "unreadable",
            "Leave out the % sign, and use the scale that the question asks for.",
        ),
        ("three", "unreadable", "Give a number, or arithmetic such as 3/4 or 2 * sqrt(5)."),
        *[(x, "unreadable", "That is not a finite number.") for x in ("1/0", np.nan, 10**400)],
        (np.ones(3), "unreadable", "Give one number, not an array."),
        (sympy.Symbol("n"), "unreadable", "Give one number, not a Symbol."),
        (None, "unanswered", ""),
    ],
    ids=lambda value: str(value)[:20],
)
def test_number_feedback_explains_the_error(number, answer, status, message):
    assert (number(answer).status, number(answer).message) == (status, message)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"), [(0, 0, 1e-12), (1e6 / 3, "1E6 / 3", 333333.33)]
)
def test_zero_tolerance_accepts_only_rounding_error(answer, right, wrong):
    mark = make_json_marker(ex.number("exact", "2", answer=answer, **TEXTS))
    assert (mark(right), mark(wrong).status) == (ex.Feedback("correct"), "wrong")


def test_wide_tolerance_does_not_report_a_distant_answer_as_close():
    mark = make_json_marker(ex.number("years", "2", answer=3.6, tolerance=0.1, **TEXTS))
    assert ["close" in mark(answer).message for answer in (3.8, 2.7)] == [True, False]


def test_choice_feedback_gives_each_options_reason():
    options = {"One.": "Too few.", "Two.": "Just so."}
    mark = make_json_marker(ex.choice("pick", "3", options=options, answer="b", **TEXTS))
    assert [repr(mark(answer)) for answer in ("a", "(B)")] == [
        "wrong. Too few.",
        "correct. Just so.",
    ]
    for answer in ("c", "ab", 2, "()", "Xa"):
        assert mark(answer) == ex.Feedback("unreadable", 'Give one letter, from "a" to "b".')


def test_flaw_answer_is_the_false_line():
    chain = "e'e = y'M'M y | e = M y\n= y'y\n= y'(H + M) y | M"
    model = linear_model(lesson=7)
    mark = make_json_marker(ex.flaw("slip", "4", model=model, lines=chain, **TEXTS))
    assert [mark(line).status for line in (1, "Line 2", 3, 4, 1.5)] == [
        *["wrong", "correct", "wrong", "unreadable", "unreadable"]
    ]
    assert mark("(1)").message == "Line 1 holds, by $e = M y$."
    assert mark(2).message == model.judge(chain)[1].message
    assert mark(0).message == "Give the number of a line, from 1 to 3."


def test_explanation_is_escaped_and_shown_with_the_model_answer():
    ex.explanation("why", "6", points=["First.", "Second."], **TEXTS)
    feedback = ex.check("why", "<b>$x$</b>")
    assert (feedback.status, feedback.message) == (
        "compare",
        "**You wrote:** \\<b\\>\\$x\\$\\</b\\>\n\n"
        "**A model answer:** Explain.\n\n"
        "No machine marks this one. Does yours make these points?\n\n"
        "- First.\n"
        "- Second.",
    )
    assert ex.check("why", "\n...\n") == ex.check("why") == ex.Feedback("unanswered")
    assert (
        repr(ex.check("why", 1))
        == "unreadable. Write your explanation as text, between the quotes."
    )
    assert repr(ex.check("never_posed", 1)) == (
        r"unreadable. No exercise “never\_posed” is posed. Run the folded cell above, "
        "which poses it, then this one."
    )
