"""The marking entry point, shared by notebooks, web pages and homework."""

from typing import Any

from hatmatrix.exercises.derivations.marker import mark_derivation
from hatmatrix.exercises.feedback import Feedback, Spec
from hatmatrix.exercises.short_answers import mark_choice, mark_explanation, mark_flaw, mark_number

_MARKERS = {
    "derivation": mark_derivation,
    "flaw": mark_flaw,
    "number": mark_number,
    "choice": mark_choice,
    "explanation": mark_explanation,
}
MAX_ANSWER_LENGTH = 20_000


def mark(spec: Spec, answer: Any) -> Feedback:
    """Mark an answer from an exercise's JSON spec. No answer, however bad, raises.

    >>> spec = {"kind": "number", "answer": 0.75, "tolerance": 0, "mistakes": [], "remark": ""}
    >>> mark(spec, "3/4").status, mark(spec, 0.7).status, mark(spec, ...).status
    ('correct', 'wrong', 'unanswered')
    """
    if spec["kind"] not in _MARKERS:
        raise ValueError(f"A {spec['kind']} exercise is marked in its notebook, by check().")
    if answer is ... or answer is None or (isinstance(answer, str) and not answer.strip(" \n\t.…")):
        return Feedback("unanswered")
    if isinstance(answer, str) and len(answer) > MAX_ANSWER_LENGTH:
        return Feedback("unreadable", f"An answer has at most {MAX_ANSWER_LENGTH:,} characters.")
    return _MARKERS[spec["kind"]](spec, answer)
