"""Finds the positions at which a TeX display may break, for pages that cannot scroll."""

import re
from dataclasses import dataclass, replace

_TOKEN_PATTERN = re.compile(r"\\[A-Za-z]+|\\.|.", flags=re.S)
_OPENING_TOKENS, _CLOSING_TOKENS = ("{", r"\left", r"\begin"), ("}", r"\right", r"\end")


@dataclass(frozen=True)
class Step:
    """A line of a derivation, as TeX. `right` begins with its relation."""

    left: str
    right: str
    reason: str


def replace_minus_signs(text: str) -> str:
    """Replace the hyphen in Python's negative numbers with U+2212."""
    return re.sub(r"(?<![^\s(\[])-(?=\d)", "−", text)


def _split_top_level(tex: str, *separators: str) -> list[str]:
    """Split at separators that are outside every group, fence and environment."""
    parts, depth = [""], 0
    for token in _TOKEN_PATTERN.findall(tex):
        depth += (token in _OPENING_TOKENS) - (token in _CLOSING_TOKENS)
        if depth < 0:
            return [tex]
        if depth == 0 and token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def prevent_breaks_in_brackets(tex: str) -> str:
    """KaTeX may break a line after any operator outside braces, even between ( and )."""
    tokens: list[str] = []
    group_depth = bracket_depth = 0
    for token in _TOKEN_PATTERN.findall(tex):
        group_depth += (token in _OPENING_TOKENS) - (token in _CLOSING_TOKENS)
        bracket_depth += (token in ("(", "[")) - (token in (")", "]"))
        is_operator = token in ("+", "-") and tokens[-1:] not in (["^"], ["_"])
        is_protected = is_operator and bracket_depth > 0 and group_depth == 0
        tokens.append(rf"{token}\nobreak " if is_protected else token)
    return "".join(tokens)


def parse_steps(tex: str) -> list[Step]:
    """Return the steps of an `aligned` derivation, or [] for any other formula.

    The checker moves a long first side or reason to a row of its own. That is undone here, since
    each output format does its own line breaking.
    """
    match = re.fullmatch(r"\s*\\begin\{aligned\}(.*)\\end\{aligned\}\s*", tex, flags=re.S)
    rows = (
        [_split_top_level(row, "&") for row in _split_top_level(match[1], r"\\") if row]
        if match
        else []
    )
    if any(len(row) not in (2, 4) or any(row[2:3]) for row in rows):
        return []
    steps: list[Step] = []
    first_side = ""
    if len(rows) > 1 and not rows[0][0] and not rows[0][1].startswith("="):
        first_side = rows.pop(0)[1]
    for left, right, *rest in rows:
        if steps and right.startswith(r"\qquad"):
            steps[-1] = replace(steps[-1], reason=right.removeprefix(r"\qquad").strip())
        else:
            steps.append(
                Step(left or first_side, right, "".join(rest).removeprefix(r"\quad").strip())
            )
            first_side = ""
    return steps


def split_formulas(tex: str) -> list[str]:
    """Split a display at \\quad and \\qquad, or a SymPy tuple or list into its items."""
    sequence = re.fullmatch(r"\\left[(\[](.*)\\right[)\]]", tex.strip(), flags=re.S)
    items = _split_top_level(sequence[1], "\\ ") if sequence else []
    parts = items if len(items) > 1 else _split_top_level(tex, r"\quad", r"\qquad")
    return [part for part in parts if part]
