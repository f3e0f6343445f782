"""The constructors of the six kinds of exercise.

Each takes a permanent `id`, a `title`, and a `prompt`, `hint` and `solution` in Markdown.
"""

import inspect
import textwrap
from collections.abc import Mapping, Sequence
from string import ascii_lowercase
from typing import Any

from hatmatrix.exercises.derivations.goals import Goal
from hatmatrix.exercises.exercise import Exercise, join_paragraphs, register_exercise
from hatmatrix.exercises.functions import Function, make_function_marker
from hatmatrix.proof import Derivation, Fact, Model, aligned
from hatmatrix.proof.checking.justification import is_condition


def derivation(
    id: str,
    title: str,
    *,
    prompt: str,
    model: Model,
    goal: str,
    proof: str,
    hint: str,
    solution: str,
    facts: Sequence[str] | None = None,
    most_facts: int = 1,
    require_reasons: bool = False,
    starter: str = "",
    mistakes: Mapping[str, str] | None = None,
) -> Exercise:
    """Derive `goal`, or complete a `starter` whose gaps are marked `?`.

    Steps may use the `facts`, which default to all of the model's but the goal. A step that is
    the whole goal may use `most_facts` of them. `require_reasons` makes reasons mandatory.
    `proof` is the reference derivation. `mistakes` maps wrong expressions to messages.
    """
    parsed_goal = Goal.parse(goal, model.scope)
    for mistake in mistakes or ():  # an authoring error must raise now, not during marking
        parsed_goal.parse_side(mistake)
    citable = model.facts if facts is None else model.facts.only(facts)
    # A3 and A4 are harmless to cite, so they are always allowed.
    conditions = [fact for fact in model.scope.givens if is_condition(fact) and fact.text]
    names = [*dict.fromkeys(f.text for f in (*citable, *conditions) if not parsed_goal.matches(f))]
    # No step depends on how the sizes compare, so n > k is allowed but not shown.
    displayed_names = [
        fact.text for fact in model.facts.only(names) if not _is_size_condition(model, fact)
    ]
    reference = model.parse_derivation(proof)
    reasons = "Give each step's reason" if require_reasons else "If you like, give a step's reason"
    task = (
        f"Derive ${parsed_goal.step.tex}$ in small steps, in plain text or LaTeX. "
        f"{reasons} after a `|`, in your own words."
    )
    texts = {
        "prompt": join_paragraphs(prompt, task),
        "hint": hint,
        "solution": join_paragraphs(
            aligned(reference, model.judge(reference, only=names)), solution
        ),
    }
    details: dict[str, Any] = {
        "model": model.to_json(),
        "goal": goal,
        "facts": names,
        "facts_table": model.facts.only(displayed_names).to_mime_bundle()["text/markdown"],
        "most_facts": most_facts,
        "starter": join_paragraphs(starter) or f"{parsed_goal.step.typed_sides[0]} = ?    | ?",
        "answer": join_paragraphs(proof),
        "mistakes": [list(pair) for pair in (mistakes or {}).items()],
    }
    if require_reasons:
        details["require_reasons"] = True
    return register_exercise("derivation", id, title, texts, details)


def _is_size_condition(model: Model, fact: Fact) -> bool:
    sides = [side for claim in fact.claims for side in (claim.left, claim.right)]
    return is_condition(fact) and model.scope.collect_names(*sides) <= set(
        model.scope.get_names_of_kind("size")
    )


def flaw(
    id: str,
    title: str,
    *,
    prompt: str,
    lines: str | Mapping[str, str],
    hint: str,
    solution: str,
    model: Model | None = None,
    answer: int | None = None,
) -> Exercise:
    """Find the flawed line.

    With a `model`, `lines` is a derivation, and the checker finds its one false step. Otherwise
    `lines` maps each sentence of an argument to a comment on it, and `answer` numbers the flaw.
    """
    if isinstance(lines, str):
        if model is None:
            raise ValueError(f"Exercise {id!r}: model is required when lines is a derivation.")
        commented_lines, answer = _judge_lines(model, model.parse_derivation(lines))
    else:
        commented_lines = [list(pair) for pair in lines.items()]
    if answer not in range(1, len(commented_lines) + 1):
        raise ValueError(f"The answer must be the number of a line, not {answer!r}.")
    list_markdown = "\n".join(
        f"{number}. {line}" for number, (line, _) in enumerate(commented_lines, 1)
    )
    texts = {
        "prompt": join_paragraphs(prompt, list_markdown),
        "hint": hint,
        "solution": f"**Line {answer}.** {join_paragraphs(solution)}",
    }
    return register_exercise("flaw", id, title, texts, {"lines": commented_lines, "answer": answer})


def _judge_lines(model: Model, chain: Derivation) -> tuple[list[list[str]], int]:
    lines, false_lines = [], []
    for number, step in enumerate(chain.steps, 1):
        judgement = model.judge(Derivation((step,)))[0]
        if judgement.status == "false":
            false_lines.append(number)
        elif judgement.status != "ok":
            raise ValueError(f"A true line needs its citations. {judgement.text}")
        reasons = ", ".join(fact.label for fact in judgement.facts) or "plain algebra"
        comment = judgement.message or f"Line {number} holds, by {reasons}."
        lines.append([f"${step.tex}$", comment])
    if len(false_lines) != 1:
        raise ValueError(f"Exactly one line must be false, not {len(false_lines)}.")
    return lines, false_lines[0]


def number(
    id: str,
    title: str,
    *,
    prompt: str,
    answer: float,
    hint: str,
    solution: str,
    tolerance: float = 0.0,
    mistakes: Mapping[float, str] | None = None,
    remark: str = "",
) -> Exercise:
    """Give a number, right to within `tolerance`. `remark` follows a right answer."""

    def round_for_storage(value: float) -> float:
        return float(f"{float(value):.10g}")  # the same on every machine

    texts = {"prompt": join_paragraphs(prompt), "hint": hint, "solution": solution}
    if tolerance:
        texts["prompt"] += f" (Answer to within {tolerance:g}.)"
    details = {
        "answer": round_for_storage(answer),
        "tolerance": tolerance,
        "mistakes": [
            [round_for_storage(value), message] for value, message in (mistakes or {}).items()
        ],
        "remark": remark,
    }
    return register_exercise("number", id, title, texts, details)


def choice(
    id: str,
    title: str,
    *,
    prompt: str,
    options: Mapping[str, str],
    answer: str,
    hint: str,
    solution: str,
) -> Exercise:
    """Choose one. `options` maps each to why it is right or wrong; `answer` is a letter."""
    options_by_letter = dict(zip(ascii_lowercase, options, strict=False))
    if answer not in options_by_letter or not all(options.values()):
        raise ValueError(
            f"answer must be an option's letter, and each option needs a reason: got {answer!r} "
            f"with options={dict(options)}."
        )
    list_markdown = "\n".join(
        f"- **{letter}.** {option}" for letter, option in options_by_letter.items()
    )
    texts = {
        "prompt": join_paragraphs(prompt, list_markdown),
        "hint": hint,
        "solution": f"**{answer}.** {join_paragraphs(solution)}",
    }
    details = {"options": [list(pair) for pair in options.items()], "answer": answer}
    return register_exercise("choice", id, title, texts, details)


def function(
    id: str,
    title: str,
    *,
    prompt: str,
    answer: Function,
    inputs: Sequence[tuple[Any, ...]],
    hint: str,
    solution: str,
    mistakes: Mapping[Function, str] | None = None,
) -> Exercise:
    """Write a function that agrees with `answer` on each tuple of `inputs`.

    The starter is `answer`'s signature and docstring. `mistakes` maps wrong functions to messages.
    """
    if not inputs:
        raise ValueError(f"Exercise {id!r}: inputs must hold at least one tuple of arguments.")
    source, name = textwrap.dedent(inspect.getsource(answer)).strip(), answer.__name__
    texts = {
        "prompt": prompt,
        "hint": hint,
        "solution": join_paragraphs(f"```python\n{source}\n```", solution),
    }
    docstring = f'    """{answer.__doc__}"""\n' if answer.__doc__ else ""
    details = {
        "name": name,
        "starter": f"def {name}{inspect.signature(answer)}:\n{docstring}    ...",
    }
    marker = make_function_marker(answer, inputs, mistakes or {})
    return register_exercise(
        "function", id, title, texts, details, marker, (answer, *(mistakes or ()))
    )


def explanation(
    id: str, title: str, *, prompt: str, hint: str, solution: str, points: Sequence[str]
) -> Exercise:
    """Explain in words, then compare with the model `solution` and its key `points`."""
    texts = {"prompt": prompt, "hint": hint, "solution": solution}
    return register_exercise("explanation", id, title, texts, {"points": list(points)})
