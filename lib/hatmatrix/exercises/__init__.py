"""Exercises with automatic feedback. Lessons import this as `ex`.

>>> _ = number("halve", "1", prompt="Halve 3.", answer=1.5, hint="Divide.", solution="3/2.",
...            mistakes={6: "You doubled it."})
>>> check("halve", 6)
wrong. You doubled it.
"""

from hatmatrix.exercises.exercise import EXERCISE_MIME, Exercise, answer_cell, check
from hatmatrix.exercises.feedback import Feedback
from hatmatrix.exercises.kinds import choice, derivation, explanation, flaw, function, number
from hatmatrix.exercises.marking import mark

__all__ = [
    "EXERCISE_MIME",
    "Exercise",
    "Feedback",
    "answer_cell",
    "check",
    "choice",
    "derivation",
    "explanation",
    "flaw",
    "function",
    "mark",
    "number",
]
