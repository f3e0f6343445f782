"""Marking a number, a choice, a flawed line, and an explanation in words."""

import math
from string import ascii_lowercase
from typing import Any

from hatmatrix._formatting import escape_markdown
from hatmatrix.exercises.arithmetic import evaluate_arithmetic
from hatmatrix.exercises.feedback import Feedback, Spec, describe_type


def _parse_number(answer: Any) -> float:
    """Convert a numeric value or typed arithmetic to a finite float."""
    if isinstance(answer, str):
        value = evaluate_arithmetic(answer)
    else:
        try:
            value = float(answer.item() if hasattr(answer, "item") else answer)
        except OverflowError:
            value = math.inf
        except TypeError, ValueError:
            raise ValueError(f"Give one number, not {describe_type(answer)}.") from None
    if not math.isfinite(value):
        raise ValueError("That is not a finite number.")
    return value


def mark_number(spec: Spec, answer: Any) -> Feedback:
    try:
        value = _parse_number(answer)
    except ValueError as error:
        return Feedback("unreadable", str(error))

    def is_near(target: float, tolerance_factor: float = 1) -> bool:
        return bool(
            abs(value - target) <= tolerance_factor * spec["tolerance"] + 1e-9 * abs(target)
        )

    if is_near(spec["answer"]):
        return Feedback("correct", spec["remark"])
    for mistake, message in spec["mistakes"]:
        if is_near(mistake):
            return Feedback("wrong", message)
    if is_near(spec["answer"], tolerance_factor=10) and math.isclose(
        value, spec["answer"], rel_tol=0.15
    ):
        return Feedback("wrong", "That is close. If you rounded on the way, keep more digits.")
    if is_near(-spec["answer"]):
        return Feedback("wrong", "The size is right. Look at the sign.")
    return Feedback("wrong", f"It is not {value:.6g}. The hint shows a way in.")


def mark_choice(spec: Spec, answer: Any) -> Feedback:
    letters = ascii_lowercase[: len(spec["options"])]
    letter = answer.strip(" ().").lower() if isinstance(answer, str) else ""
    if letter not in list(letters):
        return Feedback("unreadable", f'Give one letter, from "a" to "{letters[-1]}".')
    _, reason = spec["options"][letters.index(letter)]
    return Feedback("correct" if letter == spec["answer"] else "wrong", reason)


def mark_flaw(spec: Spec, answer: Any) -> Feedback:
    line_count = len(spec["lines"])
    try:
        stripped = (
            answer.lower().replace("line", "").strip(" ()") if isinstance(answer, str) else answer
        )
        line = [float(number) for number in range(1, line_count + 1)].index(
            _parse_number(stripped)
        ) + 1
    except ValueError:
        return Feedback("unreadable", f"Give the number of a line, from 1 to {line_count}.")
    _, reason = spec["lines"][line - 1]
    return Feedback("correct" if line == spec["answer"] else "wrong", reason)


def mark_explanation(spec: Spec, answer: Any) -> Feedback:
    if not isinstance(answer, str):
        return Feedback("unreadable", "Write your explanation as text, between the quotes.")
    points = "\n".join(f"- {point}" for point in spec["points"])
    return Feedback(
        "compare",
        f"**You wrote:** {escape_markdown(answer)}\n\n**A model answer:** {spec['solution']}\n\n"
        f"No machine marks this one. Does yours make these points?\n\n{points}",
    )
