"""Assembles the fragments of a written proof into chains `a = b <= c`, still as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hatmatrix.proof.checking.fragments import (
    CONSEQUENCE_WORDS,
    CONTINUATION_WORDS,
    OPERATOR,
    REASON_WORDS,
    RELATION,
    Fragment,
    iter_fragments,
    match_brackets,
)
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.scope import Scope

GAP_PATTERN = re.compile(r"\?|\.\.\.|…|\\[lc]?dots")

_MAX_CONTINUATION_WORDS = 4
_CONNECTIVES = re.compile(
    rf"(?i)(?:(?:{CONSEQUENCE_WORDS}|and|now|next|finally|have|get|proof)\b[ ,.:]*)*"
)
_RELATIONS_BY_PATTERN = {
    r"<=|[≤⩽≼⪯]|\\le.*|\\preceq": "<=",
    r">=|[≥⩾≽⪰]|\\ge.*|\\succeq": ">=",
    r"<|\\lt|\\prec": "<",
    r">|\\gt|\\succ": ">",
}


@dataclass
class Side:
    """One expression of a chain. `relation` precedes it, and is "" for the first."""

    relation: str
    text: str
    line: int
    last_line: int
    reason: str = ""
    prose: str = ""  # the sentences between the previous step and this one


@dataclass
class Chain:
    """`introduction` is the prose before the chain in its sentence, as in "Since" or "Let"."""

    sides: list[Side] = field(default_factory=list)
    indent: int | None = None  # None if the chain begins within a line
    introduction: str = ""
    is_closed: bool = False  # its sentence went on, so a later `= c` continues another chain
    typed_line: str = ""  # its first line, exactly as written
    has_list_marker: bool = False  # "- " was removed from its first side
    # The expressions that the sentences after it may equate to an earlier side.
    continuations: list[Side] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.sides[0].line

    @property
    def text(self) -> str:
        return " ".join(f"{side.relation} {side.text}".strip() for side in self.sides)

    @property
    def is_inline(self) -> bool:
        """Whether this is a single equation within a sentence."""
        return self.indent is None and bool(self.introduction) and len(self.sides) == 2

    @property
    def is_supposition(self) -> bool:
        return self.is_inline and bool(re.search(r"(?i)\b(?:if|when|unless)\b", self.introduction))

    @property
    def is_aside(self) -> bool:
        """Whether this is a reason or a supposition, as in "Since X'a = c"."""
        clause = re.split(rf"(?i)\b(?:{CONSEQUENCE_WORDS})\b", self.introduction)[-1]
        is_reason = re.search(rf"(?i)\b(?:{REASON_WORDS})(?: that)?(?: and)*$", clause)
        return self.is_supposition or (self.is_inline and bool(is_reason))


def _normalize_relation(spelling: str) -> str:
    matches = (r for pattern, r in _RELATIONS_BY_PATTERN.items() if re.fullmatch(pattern, spelling))
    return next(matches, "=")


def _split_at_relations(math: str) -> list[tuple[str, str]]:
    """Return (relation, expression) pairs. The first relation is "". Brackets are not entered."""
    group_ends = match_brackets(math)
    pairs, relation, start, position = [], "", 0, 0
    pattern = re.compile(rf"(?P<relation>{RELATION})|[(\[{{]|\\[A-Za-z]+")
    while match := pattern.search(math, position):
        position = group_ends.get(match.start(), match.end())
        if match["relation"]:
            pairs.append((relation, math[start : match.start()].strip()))
            relation, start = _normalize_relation(match[0]), match.end()
    return [*pairs, (relation, math[start:].strip())]


def _is_incomplete(expression: str) -> bool:
    depth = sum(map(expression.count, "([{")) - sum(map(expression.count, ")]}"))
    return not expression or depth > 0 or bool(re.search(rf"{OPERATOR}$", expression))


class _ChainBuilder:
    def __init__(self) -> None:
        self.chains: list[Chain] = []
        self.unread: list[Fragment] = []  # in no side and in no reason; neighbors are joined
        self._prose: list[str] = []  # since the last step
        self._sentence: list[str] = []
        self._can_run_on = False
        self._row_sides: list[Side] = []  # those that the next reason belongs to
        self._line = 0

    def add_fragment(self, fragment: Fragment, following: Fragment | None) -> None:
        if fragment.line != self._line:
            self._line, self._sentence = fragment.line, []
        if fragment.kind == "math":
            self._add_math(fragment, following)
        elif fragment.kind == "reason":
            self._add_reason(fragment)
        elif fragment.kind != "row end":
            self._add_prose(fragment)

    def _skip(self, fragment: Fragment) -> None:
        if self._prose[:-1] and self._sentence[:-1] and self.unread[-1].line == fragment.line:
            previous = self.unread.pop()
            fragment = replace(previous, kind="prose", text=f"{previous.text} {fragment.text}")
        self.unread.append(fragment)

    def _add_reason(self, fragment: Fragment) -> None:
        if GAP_PATTERN.fullmatch(fragment.text):
            return
        if self._prose or not self._row_sides:
            self._prose.append(fragment.text)
            self._skip(fragment)
            return
        unexplained = [side for side in self._row_sides if not side.reason]
        for side in unexplained or self._row_sides:
            side.reason = ", ".join(filter(None, [side.reason, fragment.text]))

    def _add_prose(self, fragment: Fragment) -> None:
        if self.chains and (chain := self.chains[-1]).sides[-1].last_line == fragment.line:
            chain.is_closed |= chain.indent is None
        if fragment.kind == "sentence end":
            self._sentence = []
        else:
            self._sentence.append(fragment.text)
            self._prose.append(fragment.text)
            self._skip(fragment)
        self._can_run_on = False

    def _continues_side(self, fragment: Fragment, has_relation: bool, is_head: bool) -> bool:
        """Return whether `fragment` begins with the rest of the previous side."""
        if not self._can_run_on:
            return False
        chain = self.chains[-1]
        is_indented = (fragment.indent or 0) > (chain.indent or 0)
        if _is_incomplete(chain.sides[-1].text):
            return True
        if re.match(OPERATOR, fragment.text):
            return is_indented or not has_relation or fragment.text[0] == "+"
        if has_relation or fragment.indent is None:
            return False
        return is_indented or ("\\" in fragment.text and not is_head)

    def _add_math(self, fragment: Fragment, following: Fragment | None) -> None:
        (_, head), *rest = _split_at_relations(fragment.text)
        is_head = bool(
            following and following.kind == "math" and re.match(RELATION, following.text)
        )
        is_whole_line = fragment.indent is not None and not (
            following and following.line == fragment.line and following.kind != "reason"
        )
        sentence = " ".join((self._sentence or self._prose)[-_MAX_CONTINUATION_WORDS:])
        if head and self.chains and re.search(rf"(?i)\b(?:{CONTINUATION_WORDS})$", sentence):
            side = Side("=", head, fragment.line, fragment.line, prose=" ".join(self._prose))
            self.chains[-1].continuations.append(side)
        is_prose = not rest and following and following.line == fragment.line
        is_prose = is_prose and following and following.kind == "prose"
        if head and not is_prose and self._continues_side(fragment, bool(rest), is_head):
            side = self.chains[-1].sides[-1]
            side.text, side.last_line = f"{side.text} {head}".strip(), fragment.line
        elif head and not (rest or is_head or is_whole_line or ":=" in head):
            self._prose.append(head)
            self._sentence.append(head)
            self._skip(fragment)
            self._can_run_on = False
            return
        elif head or not self.chains:
            first = Side("", re.sub(r"^[-*] (?=.)", "", head), fragment.line, fragment.line)
            is_closed = "where" in self._sentence
            self.chains.append(Chain([first], fragment.indent, " ".join(self._sentence), is_closed))
            self.chains[-1].has_list_marker = head.startswith("- ")
            self._row_sides = [first]
        elif open_chains := [chain for chain in self.chains if not chain.is_closed]:
            # The lemmas in between are judged first.
            self.chains = [c for c in self.chains if c is not open_chains[-1]] + open_chains[-1:]
        sides = [Side(relation, text, fragment.line, fragment.line) for relation, text in rest]
        if sides:
            sides[0].prose, self._prose = " ".join(self._prose), []
            if len(self.chains[-1].sides) == 1:
                sides[0].reason = self.chains[-1].sides[0].reason
            self.chains[-1].sides += sides
            self._row_sides = sides
            self._sentence.append(",")
        self._can_run_on = True


def _run_builder(source: str, scope: Scope) -> _ChainBuilder:
    builder = _ChainBuilder()
    fragments = [f for f in iter_fragments(source, scope) if f.kind != "row end"]
    for fragment, following in zip(fragments, [*fragments[1:], None], strict=False):
        builder.add_fragment(fragment, following)
    return builder


def collect_remarks(source: str, scope: Scope) -> list[Fragment]:
    """Return each run of text, other than connectives, that is in no side and in no reason."""
    unread = _run_builder(source, scope).unread
    return [fragment for fragment in unread if not _CONNECTIVES.fullmatch(fragment.text)]


def validate_no_unread_text(source: str, scope: Scope) -> None:
    for remark in collect_remarks(source, scope):
        raise NotationError(
            f'Could not read "{remark.text[:80]}". Each line of a derivation is '
            '"= expression | reasons".'
        ).with_line(remark.line)


def validate_no_list_marker(chains: Iterable[Chain]) -> None:
    if marked := next((chain for chain in chains if chain.has_list_marker), None):
        message = '"- " may be a list marker or a minus sign: delete it, or the space after it.'
        raise NotationError(message, marked.typed_line).with_line(marked.line)


def read_chains(source: str, scope: Scope) -> list[Chain]:
    """Return the chains of `source`, in the order in which they end."""
    builder = _run_builder(source, scope)
    lines = source.lstrip().split("\n")
    for chain in builder.chains:
        chain.typed_line = "".join(lines[chain.line - 1 : chain.line]).strip()
    return builder.chains
