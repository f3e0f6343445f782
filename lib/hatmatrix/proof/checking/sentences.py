"""Finds the sentences of a written proof that state something, or that change a formula."""

import re
from collections.abc import Iterator, Sequence

from hatmatrix.proof.checking.chains import Chain, validate_no_list_marker
from hatmatrix.proof.checking.fragments import CONSEQUENCE_WORDS, RELATION
from hatmatrix.proof.syntax.errors import NotationError

_RESTRICTION = r"\b[Ff]or\b.{0,40}?(?:!=|≠|\\neq?\b)"
CONDITION = re.compile(
    r"(?i)\b(?:iff?|when|whenever|unless|provided|suppos(?:e|ing)|assum(?:e|ing)|as long as"
    rf"|there (?:exists?|is an?)|for (?:some|distinct))\b|<=+>|[⇔⟺]|leftrightarrow|{_RESTRICTION}"
    # "For i = 1, ..., n" is the whole range of an index, and restricts nothing.
    rf"|\b(?:for|given|under|with|case)\s[\s$\\]*\w+\s*{RELATION}(?!\s*1,\s*[2.…\\])"
)

_ARITHMETIC_WORDS = "plus|minus|times|over|divided by|multiplied by"
_WORDS_BEFORE = re.compile(
    rf"(?i)\b(?:(?:\w+ )?of|twice|half|double|negative|{_ARITHMETIC_WORDS}"
    r"|exp|ln|sin|cos|tan|max|min|sup|inf|lim|abs|vec|(?:not|never|cannot|false)(?: \w+){0,3})$"
)
_WORDS_AFTER = rf"squared|cubed|transposed|inverted|{_ARITHMETIC_WORDS}|or|is (?:not|false|wrong)"
_APPLIES_TO_BOTH_SIDES = re.compile(r"(?i)\b(?:tak(?:e|ing)|because|sides|view|definition)\b")
_LINKING_WORD = (
    rf"(?:{CONSEQUENCE_WORDS}|and|now|next|finally|first|also|have|get|proof|since|because|let"
    r"|define|where|note|recall|that)"
)
_OUTER_LINKING_WORDS = re.compile(rf"(?i)^(?:{_LINKING_WORD}\b[ ,:]*)+|(?:[ ,]+{_LINKING_WORD})+$")
_SENTENCE = re.compile(r"(?:[^.]|\.(?!\s|$))+")
_OTHER_RELATION = re.compile(r"!=|-+>")


def strip_linking_words(text: str) -> str:
    return _OUTER_LINKING_WORDS.sub("", " ".join(text.split()))


def iter_statement_candidates(source: str) -> Iterator[tuple[int, re.Match[str], str]]:
    """Yield the line, match and text of each sentence that a chain of steps cannot express."""
    for number, line in enumerate(re.finditer(r"(?m)^.*$", source), 1):
        for sentence in _SENTENCE.finditer(source, *line.span()):
            text = strip_linking_words(sentence[0])
            is_chain = re.search(RELATION, _OTHER_RELATION.sub("", text))
            if text and (not is_chain or re.search(_RESTRICTION, text)):
                yield number, sentence, text


def validate_adjacent_words(source: str, chains: Sequence[Chain]) -> None:
    """Raise if a word beside a formula would change its meaning, as in "the trace of H = k"."""
    validate_no_list_marker(chains)
    for chain in chains:
        before = _WORDS_BEFORE.search(chain.introduction)
        if before and not _APPLIES_TO_BOTH_SIDES.search(chain.introduction):
            raise _make_error(before[0], chain.line)
        for side in chain.sides[1:]:
            pattern = rf"{re.escape(side.text)}[ $]*(?:\\text\{{ *)?({_WORDS_AFTER})\b"
            if after := re.search(pattern, source):
                raise _make_error(after[1], side.last_line)


def _make_error(words: str, line: int) -> NotationError:
    message = f'"{words}" would change the formula beside it. Write the whole statement in symbols.'
    return NotationError(message).with_line(line)
