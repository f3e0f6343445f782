"""Parsing of expressions and chains of relations, in the plain notation or in LaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import sympy

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.building.blocks import read_size
from hatmatrix.proof.syntax.building.builder import Builder
from hatmatrix.proof.syntax.building.functions import validate_term_size
from hatmatrix.proof.syntax.building.indices import is_member_index
from hatmatrix.proof.syntax.building.products import DELETED_ROW, expand_scaled_one, is_literal_one
from hatmatrix.proof.syntax.building.shape_errors import convert_shape_error
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import find_symbol
from hatmatrix.proof.syntax.parsing.grammar import parse_tokens
from hatmatrix.proof.syntax.parsing.latex import translate
from hatmatrix.proof.syntax.parsing.lexer import tokenize
from hatmatrix.proof.syntax.parsing.tokens import MAX_LENGTH
from hatmatrix.proof.syntax.parsing.tree import Chain
from hatmatrix.proof.syntax.printer import format_size
from hatmatrix.proof.syntax.quantifiers import get_sample_size, validate_quantified_symbol
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.sizes import validate_no_size_penalty
from hatmatrix.proof.syntax.terms import ONE, ShapeError, Size, Term, make_term

RELATION = re.compile(r"[=<>≤≥⩽⩾≠⪯⪰≼≽≺≻≡→]")
ELLIPSIS = r"(?:…|\.{2,3})"
_TRAILING_ELLIPSIS = re.compile(r"(?<![_.])(?<!_[a-z])\.(?: ?\.)++[\s,;]*$")  # not in y_..
_RANGE_LIMIT = r"(?:n_\{i\}|\w+(?: ?[-−+] ?\w+)?)"
FOR_ALL = r"(?:[Ff]or (?:all |each |every |any )?|∀ ?)"
RANGE = re.compile(
    rf"{FOR_ALL}?(?P<letters>[h-t](?:, ?[h-t])?) ?(?:=|in) ?\(?1 ?,? ?(?:2 ?, ?)?"
    rf"(?:{ELLIPSIS}|to) ?,? ?(?P<limit>{_RANGE_LIMIT})\)?"
)
_UNIVERSAL = rf"{FOR_ALL}([h-t])(?:(?:, ?| and )([h-t]))?"
DISTINCT = r"([h-t]) ?(?:≠|!=) ?([h-t])"
_QUANTIFIER = re.compile(
    rf"(?:[,;(]|\s|(?=∀))\s*(?:(?:{FOR_ALL}|(?:when|whenever|if|where|with) )?{DISTINCT}"
    rf"|{RANGE.pattern}|{_UNIVERSAL}|as [nN] ?(?:→|->) ?(?:∞|inf\w*))\)?$"
)
# x_1, …, x_n, where x is one letter or a Greek name.
ENUMERATION = re.compile(
    r"(?<![\w}])([^\W\d_]+)(?:_1|_\{1\}|₁|1)(\^2|²)? ?, ?(?:\1(?:_2|_\{2\}|₂|2)\2? ?, ?)?"
    rf"{ELLIPSIS} ?,? ?\1(?:_?(\w)|_\{{(\w)\}})\2?(?!\w)"
)


@dataclass(frozen=True)
class Relations:
    """The sides of a chain, and its relations: =, !=, <=, >=, < or >."""

    sides: list[Term]
    relations: list[str]
    positions: list[int]  # of the relations in the source


@contextmanager
def translate_source(source: str) -> Iterator[str]:
    """Yield `source` in the plain notation, and make errors in that text point into `source`."""
    if len(source) > MAX_LENGTH:
        raise NotationError(f"A statement may have at most {MAX_LENGTH} characters.")
    translation = translate(source)
    try:
        if match := _TRAILING_ELLIPSIS.search(translation.text):
            message = "An ellipsis omits terms or digits: write all of them, or use a sum."
            raise NotationError(message, translation.text, match.start())
        yield translation.text
    except NotationError as error:
        if not error.source or error.source == source:
            raise
        position = translation.locate(_find_position(error, translation.text))
        raise error.with_source(source, position) from None


def _find_position(error: NotationError, text: str) -> int:
    """Return where in `text` an error in a part of it lies, whatever the spacing."""
    positions = [position for position, character in enumerate(text) if not character.isspace()]
    start = "".join(text.split()).find("".join(error.source.split()))
    if start < 0:
        return error.position if len(error.source) == len(text) else 0
    offset = start + len("".join(error.source[: error.position].split()))
    return positions[offset] if offset < len(positions) else len(text.rstrip())


def split_top_level(source: str, separator: str) -> list[str]:
    """Split `source` at each match of the pattern `separator` that is outside all brackets."""
    parts, start, depth = [], 0, 0
    for match in re.finditer(rf"([(\[{{⟦])|([)\]}}⟧])|{separator}", source):
        depth += bool(match[1]) - bool(match[2])
        if not (match[1] or match[2] or depth > 0):
            parts.append(source[start : match.start()])
            start = match.end()
    return [*parts, source[start:]]


def is_redundant_limit(statement: str, quantifier: str) -> bool:
    """Return whether `quantifier` is "as n → ∞", and `statement` is about a limit already."""
    return "as " in quantifier and bool(re.search("→|->|lim", statement))


def split_quantifiers(source: str) -> tuple[str, list[tuple[str, str]]]:
    """Return `source` without a trailing "for all i" or "for i ≠ j", and the distinct pairs."""
    distinct: list[tuple[str, str]] = []
    source = source.rstrip() if re.search(r"_\w?\.\.?\s*$", source) else source.rstrip(" \t\n.,;")
    while True:
        tail_start = max(0, len(source) - 60)
        match = _QUANTIFIER.search(re.sub(r"\s+", " ", source[tail_start:]))
        if not match:
            return source, distinct
        length = len(re.sub(r"\s", "", match[0]))
        head = re.sub(rf"(?:\s*\S){{{length}}}$", "", source[tail_start:])
        head = (source[:tail_start] + head).rstrip(" ,;")
        is_comparison = match[1] and not re.search(r"[=<>≤≥≠~]| is | are ", head)
        is_comparison = is_comparison and "for" not in match[0]
        if re.search(r"\bas ", match[0]) and not is_redundant_limit(head, match[0]):
            return source, distinct
        if not head or is_comparison or match[0].count("(") != match[0].count(")"):
            return source, distinct
        source = head
        distinct += [(match[1], match[2])] if match[1] else []


def validate_distinct_pairs(
    pairs: Iterable[tuple[str, str]], free_letters: Sequence[Set[str]], source: str
) -> None:
    """Raise unless each pair is of two letters that are free together in one of `free_letters`."""
    for first, second in pairs:
        if first == second or not any({first, second} <= letters for letters in free_letters):
            raise NotationError(
                f'"{first} != {second}" needs two free indices, {first} and {second}, in the '
                f"relation that it follows. To restrict a sum, write sum_{{{second} != {first}}}.",
                source,
                max(source.rfind("!="), source.rfind("≠"), 0),
            )


def list_ranges(quantifiers: str) -> list[tuple[str, str]]:
    """Return each letter and its limit in `quantifiers`. "For all t" has an empty limit."""
    source = " ".join(quantifiers.split())
    ranges = [(x, limit) for xs, limit in RANGE.findall(source) for x in re.findall(r"\w", xs)]
    return ranges + [(x, "") for xs in re.findall(rf"{_UNIVERSAL}\b", source) for x in xs if x]


def validate_ranges(ranges: Iterable[tuple[str, str]], sides: list[Term], scope: Scope) -> None:
    """Raise if an index of `sides` is given another limit than its size.

    A range is about the sums over its letter if that letter is not free.
    """
    free = [index for side in sides for index in side.free_indices]
    bound = [part.args[1] for side in sides for part in side.walk() if part.op == "sum"]
    for letter, limit in ranges:
        for index in free if any(index.value.name == letter for index in free) else bound:
            is_member = is_member_index(index)
            is_group_size = is_member and re.fullmatch(r"n(_\{?i\}?|ᵢ)", limit)
            if index.value.name != letter or not limit or is_group_size:
                continue
            name = str(index.shape[0]).lower()
            is_alias = limit.lower() == name or (limit, name) == ("T", "n")
            if is_alias and not find_symbol(limit, scope):
                continue
            size = scope.group_size if is_member else index.shape[0]
            typed = read_size(limit.replace(" ", "").replace("−", "-"), scope)
            if typed != size:
                error = NotationError(
                    f"{letter} runs to {format_size(size) if size else 'n_i'} here, "
                    f"not to {limit}. "
                    'For some of the entries, name a block with a given such as "x = [x1; x2]".'
                )
                error.size_conflicts = ((typed, size),) if size else ()
                raise error


def validate_unused_ranges(
    ranges: Sequence[tuple[str, str]], sides: list[Term], scope: Scope
) -> None:
    """Raise if a range on a letter that is no index of `sides` may restrict something else.

    It restricts nothing if its limit is a size, and that of each free index without a range.
    """
    used = {part.value.name for side in sides for part in side.walk() if part.op == "index"}
    ranged = {letter for letter, _ in ranges}
    free = [index for side in sides for index in side.free_indices]
    free_sizes = {str(index.shape[0]) for index in free if index.value.name not in ranged}
    for letter, limit in ranges:
        if not limit and letter not in used and (symbol := find_symbol(letter, scope)):
            validate_quantified_symbol(scope, symbol)
        is_size = limit in ("n_i", "n_{i}", *scope.get_names_of_kind("size"))
        is_vacuous = is_size and free_sizes <= {limit} and letter not in scope.symbols
        if limit and letter not in used and not is_vacuous:
            raise NotationError(
                f"The range {letter} = 1, …, {limit} is on no index of the statement: delete it, "
                "or use the letter of that index. Restrict a symbol with a given."
            )


def validate_limit_variables(source: str, scope: Scope) -> None:
    """Raise if `source` has "N → ∞" for another variable than the sample size."""
    size = get_sample_size(scope).name
    for match in re.finditer(r"\b([nN])\s*(?:→|->)\s*(?:∞|inf)", source):
        is_alias = match[1] not in scope.symbols and size in ("n", "N")
        if match[1] != size and not is_alias:
            message = f"A limit in this model is taken as {size} grows, not {match[1]}."
            raise NotationError(message, source, match.start())


def _validate_enumerations(source: str, scope: Scope) -> None:
    """Raise unless each x_1, …, x_n in `source` ends at the last entry of x."""
    for match in ENUMERATION.finditer(source):
        entry = parse_expression(f"{match[1]}_i", scope)
        if source[: match.start()].rstrip().endswith("diag(") and not entry.is_scalar:
            message = f"diag takes a list of scalars, but {match[1]}_i is not one."
            raise NotationError(message, source, match.start())
        validate_ranges([("i", match[3] or match[4])], [entry], scope)


def _expand_enumerations(source: str) -> str:
    """Read diag(w_1, …, w_n) as diag(w_i), and a condition on x_1, …, x_n as one on x."""

    def replace_enumeration(match: re.Match[str]) -> str:
        before = source[: match.start()].rstrip()
        if before.endswith("diag(") and source[match.end() :].lstrip().startswith(")"):
            return f"{match[1]}_i{match[2] or ''}".ljust(len(match[0]))
        return match[1].ljust(len(match[0])) if before.endswith("|") and not match[2] else match[0]

    return ENUMERATION.sub(replace_enumeration, source) if re.search(ELLIPSIS, source) else source


def _list_ones_sizes(scope: Scope) -> list[Size]:
    """Return the sizes that a column of ones may have, the number of observations first."""
    sizes, sample_size = map(sympy.Symbol, scope.get_names_of_kind("size")), get_sample_size(scope)
    return sorted(sizes, key=lambda size: size != sample_size)


def _build_sides(chain: Chain, builder: Builder) -> list[Term]:
    sides = [builder.build(side) for side in chain.sides]
    builder.indices.validate_default_sizes()
    for relation in chain.relations:
        if relation.kind == "ARROW":
            if len(chain.relations) > 1:
                message = "An arrow cannot be part of this chain: write plim(a) = c."
                raise NotationError(message, builder.source, relation.position)
            try:
                sides[0] = make_term("plim", sides[0])
            except ShapeError as error:
                raise convert_shape_error(error, builder.source, relation.position) from None
    column = next((s for s in sides if s.shape[1] == ONE and s.shape[0] not in (ONE, None)), None)
    if column:  # H 1 = 1
        has_ones = any(part.op == "ones" for part in column.walk())
        sides = [
            terms.make_ones(column.shape[0])
            if has_ones and is_literal_one(side)
            else expand_scaled_one(side, column)
            for side in sides
        ]
    elif all(relation.kind != "ARROW" for relation in chain.relations):
        sides = [builder.build_operand(side) for side in chain.sides]
    return sides


def _list_competing_sizes(sides: list[Term], default: Size, sizes: list[Size]) -> list[Size]:
    """Return the `sizes` that `sides` suggest for a column of ones, other than `default`."""
    parts = [part for side in sides for part in side.walk()]
    suggested = {str(part.shape[0]) for part in parts if part.op == "ones"}
    names = {part.value for part in parts if part.op == "name"}
    suggested |= set() if str(default) in names else names
    return [size for size in sizes if size != default and str(size) in suggested]


def _build_chain(
    chain: Chain, source: str, scope: Scope, distinct: list[tuple[str, str]]
) -> list[Term]:
    """Build the sides. A column of ones has n entries, unless only another size has a meaning."""

    def list_readings(ones_sizes: list[Size]) -> list[list[Term]]:
        readings = []
        for size in ones_sizes[:5] if builder.has_unsized_ones else ():
            with suppress(NotationError):
                other = Builder(source, scope, chain.letters, distinct, size)
                readings.append(_build_sides(chain, other))
        return readings

    sizes = _list_ones_sizes(scope)
    builder = Builder(source, scope, chain.letters, distinct, sizes[0] if sizes else None)
    try:
        sides = _build_sides(chain, builder)
    except NotationError:
        if len(readings := list_readings(sizes[1:])) != 1:
            raise
        return readings[0]
    competing = _list_competing_sizes(sides, sizes[0], sizes) if builder.has_unsized_ones else []
    for reading in list_readings(competing):
        try:
            unify_sides(reading, source)
        except NotationError:
            continue
        message = f"The ones here may have {sizes[0]} rows or another size: write 1_n or J_n."
        raise NotationError(message, source)
    return sides


def parse_relations(
    source: str, scope: Scope, distinct: Iterable[tuple[str, str]] = ()
) -> Relations:
    """Parse a chain. `distinct` holds pairs of index letters that differ."""
    with translate_source(source) as translated:
        plain, pairs = split_quantifiers(translated)
        ranges = list_ranges(translated[len(plain) :])
        plain = _expand_enumerations(plain).ljust(len(translated))
        chain = parse_tokens(tokenize(plain, scope), plain)
        sides = _build_chain(chain, plain, scope, [*scope.distinct_indices, *distinct, *pairs])
        validate_distinct_pairs(pairs, [chain.letters], translated)
        validate_ranges(ranges, sides, scope)
        validate_unused_ranges(ranges, sides, scope)
        validate_limit_variables(translated, scope)
        _validate_enumerations(translated, scope)
        for side in sides:
            validate_term_size(side, scope)
            validate_no_size_penalty(side, scope, plain)
            if "_" in plain and any(part.op == DELETED_ROW for part in side.walk()):
                message = "X_(i) has a meaning only in X_(i)'X_(i) and X_(i)'y_(i)."
                raise NotationError(message, plain)
    relations = ["=" if token.kind == "ARROW" else token.text for token in chain.relations]
    positions = [translate(source).locate(token.position) for token in chain.relations]
    return Relations(sides, relations, positions)


def _parse_restricted_chain(
    source: str, scope: Scope, allowed: tuple[str, ...], message: str
) -> Relations:
    parsed = parse_relations(source, scope)
    for relation, position in zip(parsed.relations, parsed.positions, strict=True):
        if relation not in allowed:
            raise NotationError(message, source, position)
    return parsed


def parse_chain(source: str, scope: Scope) -> tuple[list[Term], list[str]]:
    """Parse `a = b <= c …` into its sides and relations. An `I` or `0` may remain unsized."""
    allowed = ("=", "<=", ">=", "<", ">")
    parsed = _parse_restricted_chain(source, scope, allowed, "Expected =, <=, >=, < or > here.")
    return parsed.sides, parsed.relations


def parse_sides(source: str, scope: Scope) -> list[Term]:
    """Parse the sides of `a = b = …`. An `I` or `0` may remain unsized."""
    return _parse_restricted_chain(source, scope, ("=",), "Expected = here.").sides


def parse_unsized_expression(source: str, scope: Scope) -> Term:
    """Parse one expression, in which an `I` or `0` may remain unsized."""
    message = "Expected an expression, not an equation."
    return _parse_restricted_chain(source, scope, (), message).sides[0]


def parse_expression(source: str, scope: Scope) -> Term:
    return unify_sides([parse_unsized_expression(source, scope)], source)[0]


def parse_equation(source: str, scope: Scope) -> list[Term]:
    sides = parse_sides(source, scope)
    if len(sides) < 2:
        raise NotationError("Expected = and a right-hand side.", source, len(source))
    return unify_sides(sides, source)


def unify_sides(sides: list[Term], source: str) -> list[Term]:
    """Return the sides of a chain with a common shape."""
    try:
        reference = sides[0]
        for side in sides:
            reference = terms.unify_shapes(reference, side)[0]
        reference = terms.finalize_shape(reference)
        sides = [terms.unify_shapes(reference, side)[1] for side in sides]
    except ShapeError as error:
        raise convert_shape_error(error, source, max(0, source.find("="))) from None
    if any(None in part.shape for side in sides for part in side.walk()):
        raise NotationError("Nothing here gives 0 a size: leave that product out.", source)
    return sides
