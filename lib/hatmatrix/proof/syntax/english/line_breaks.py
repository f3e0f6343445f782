"""Line breaks and labels: which of them separate two clauses, and which are ambiguous."""

import re

from hatmatrix.proof.syntax.english.descriptions import (
    VERB,
    is_english_word,
)
from hatmatrix.proof.syntax.english.fragments import SIGN
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parser import (
    split_top_level,
)

_NUMBER = r"(?:A\.?)?\d+(?:\.\d+)*"
_CLAUSE_END = r"(?= *(?:[\n,;.]|$))"
_LABEL = re.compile(
    rf"[^\s=<>≤≥≠~+*/,-](?:[\n\t]|\s{{2,}})([(\[](?:{_NUMBER}[a-z]?|[a-z])[)\]]){_CLAUSE_END}"
    rf"|=[^=,;\n]*[\w)\]}}'²ᵀ] +(\((?:A\.?\d+|\w+ ?× ?\w+|\w x \w)\)){_CLAUSE_END}"
    rf"|(?:^|;)\s*(\((?:{_NUMBER}|[a-h])\))\s+(?=[\w(\[\\‖|])"
)
# A line ends with an operand unless it ends with an operator, and likewise for its start.
_OPERATOR = rf"[-−–+/·⋅×@∗,;:^_∈⊂⊆]|{SIGN.pattern}"
_OPERATOR_END = re.compile(rf"(?:{_OPERATOR}|(?<!\^)\*|[.∑√∂]|^)$")
_OPERATOR_START = re.compile(rf"{_OPERATOR}|[*!'′]|\.(?!\d)|$")


def _find_opening_word(segment: str) -> str:
    """Return the first word of `segment`, if it is prose between formulas, as in $a$ and $c$."""
    match = re.match(r"[-,;.]? ?([A-Za-z]+)\b(?![(\['^])", segment)
    is_prose = match and (
        is_english_word(match[1]) or re.fullmatch("i[fns]|o[fnr]|be|as", match[1])
    )
    return match[1].lower() if match and is_prose and not SIGN.search(segment) else ""


def _validate_no_label(source: str) -> None:
    """Raise for the (2) of "a = c   (2)", and likewise for "(b) a = c" or "Q = X'X (k × k)"."""
    if match := _LABEL.search(source):
        group = match.lastindex or 0
        message = f"{match[group]} may be an equation number or a factor: delete it, or write *."
        raise NotationError(message, source, match.start(group))


def _validate_no_row_break(source: str) -> None:
    """Raise if a line break between two operands in brackets may end a row of a matrix."""
    openings: list[int] = []
    for match in re.finditer(r"([(\[{⟦])|([)\]}⟧])|\s*\n\s*", source):
        if match[1] or match[2]:
            openings = [*openings, match.start()] if match[1] else openings[:-1]
        elif openings:
            start = openings[-1]
            before, after = source[start + 1 : match.start()], source[match.end() :]
            is_square = source[start] == "[" and not source[start - 1 : start].isalpha()
            is_list = source[start] in "([" and len(split_top_level(before, ",")) > 1
            is_wrapped = _OPERATOR_END.search(before) or re.match(r"[-−] |[^-−\w(\[\\]", after)
            is_prose = SIGN.search(before) or re.search(r"\b(?:for|and|all|is|are)\b", before)
            if (is_square or is_list) and not is_wrapped and not is_prose:
                message = "This line break may end a row or be a product: write ; or *."
                raise NotationError(message, source, match.start())


def join_lines(source: str) -> str:
    """Return `source` on one line. A line break between two statements separates them."""
    _validate_no_label(source)
    _validate_no_row_break(source)
    joined, *lines = split_top_level(source, r"\s*\n\s*")
    previous_word = _find_opening_word(joined)
    for index, line in enumerate(lines):
        following = "".join(lines[index + 1 : index + 2])
        is_operand = re.match(rf"[+*/]|- |{SIGN.pattern}", following)
        word = "" if is_operand else _find_opening_word(line)  # Sxx is spelled like prose
        is_continuation = previous_word or word not in ("", "the", "let", "assume", "suppose")
        previous_word = "" if word == "the" and re.search(VERB, line) else word
        is_complete = SIGN.search(joined) and not (is_continuation or _OPERATOR_END.search(joined))
        # In an aligned "a &= b \\ &- c \\ &= d", two breaks precede the second sign.
        is_left_side = re.search(rf"\n *{re.escape(line)} *\n *(?:{SIGN.pattern})", source)
        if is_complete and re.match("[-−–]", line) and (SIGN.search(line) or is_left_side):
            message = (
                f'"{line[:80]}" may continue the line before it, or start another relation: '
                'remove the line break, or write "and" before it.'
            )
            raise NotationError(message, source, source.rfind(line))
        has_verb = re.search(rf" {VERB}|∈", f"{line} {following}")
        is_statement = has_verb or SIGN.search("".join(lines[index:]))
        is_separated = is_complete and is_statement and not _OPERATOR_START.match(line)
        joined += f", {line}" if is_separated else f" {line}"
    return " ".join(joined.split())
