"""Whether a sentence asserts an exercise's goal in words, which no equation would reveal."""

import re
from contextlib import suppress
from itertools import pairwise

from hatmatrix.exercises.derivations.goals import Goal, are_algebraically_equal
from hatmatrix.proof import NotationError
from hatmatrix.proof.checking.fragments import iter_fragments

_INTENTION = re.compile(
    r"(?i)\b(show|prove|derive|verify|establish|goal|target|aim|want|wts|rtp)\b"
)
_CITED_GOAL = re.compile(
    r"(?i)\b(?:by|from|using|assuming) (?:the |our )?(?:claim|goal|conclusion|desired \w+"
    r"|(?:what|result|statement|formula|identity)(?: \w+){1,4} (?:show|prov)\w+)"
    r"|\b(?:stated|claimed|required|desired|target) \w+ (?:has|says|tells|shows|implies|contains)"
)
_VERB = re.compile(r"\b(?:is|are|be|equal|to|\w{3,}s)$")
_LEFT_SIDE = re.compile(r"(?i)\b(?:left|lhs)\b")
_REQUESTED_STATEMENT = re.compile(r"(?i)\b(?:show|showing|prove) ([^.,:]*)")
_FORMULA = re.compile(r"\$[^$]*\$|`[^`]*`")
_CLAUSE_BOUNDARY = re.compile(r"(?i)[,.;]|\b(?:so|hence|thus|therefore|since|because|by)\b")
_FUNCTION_WORDS = re.compile(
    r"that|this|these|those|they|their|there|have|with|what|would|been|just|does|both|each|every"
    r"|theorem|version|directly|where|only"
)
_STEM_LENGTH = 5


def _collect_stems(text: str) -> set[str]:
    words = re.findall(r"(?<![\\\w])[a-z]{4,}", text.lower().replace("equal", "same"))
    return {word[:_STEM_LENGTH] for word in words if not _FUNCTION_WORDS.fullmatch(word)}


def _paraphrases_prompt(text: str, prompt: str) -> bool:
    """Return whether a clause has most words of what `prompt` asks to show, and few others."""
    statements = _REQUESTED_STATEMENT.findall(" ".join(_FORMULA.sub("", prompt).split()))
    # One word identifies a statement only if it is a name, such as Pythagoras.
    statements = [s for s in statements if len(_collect_stems(s)) > 1 or s[:1].isupper()]
    return any(
        3 * len(expected & stems) >= 2 * len(expected) and 2 * len(expected) >= len(stems)
        for expected in filter(None, map(_collect_stems, statements))
        for stems in map(_collect_stems, _CLAUSE_BOUNDARY.split(text))
    )


def _states_value(text: str, goal: Goal) -> bool:
    """Return whether `text` has the goal's right side, as "this must equal n - k" does."""
    value = goal.step.right
    # A name or a 0 is mentioned for many reasons, so it counts only as the left side's value.
    if not value.args and not _LEFT_SIDE.search(text):
        return False
    for verb, fragment in pairwise(iter_fragments(text, goal.scope)):
        with suppress(NotationError):
            if (
                fragment.kind == "math"
                and _VERB.search(verb.text)
                and are_algebraically_equal(goal.scope, goal.parse_side(fragment.text), value)
            ):
                return True
    return False


def asserts_goal(text: str, goal: Goal, prompt: str) -> bool:
    """Return whether `text` takes the goal as true. An intention to show it does not."""
    if _CITED_GOAL.search(text):
        return True
    return not _INTENTION.search(text) and (
        _paraphrases_prompt(text, prompt) or _states_value(text, goal)
    )
