"""Givens that partition a size: `X = [X1 X2]` into blocks, and observations into groups."""

import itertools
import re
from dataclasses import replace

import sympy

from hatmatrix.proof.syntax import parser, terms
from hatmatrix.proof.syntax.building.blocks import get_total_size
from hatmatrix.proof.syntax.building.functions import make_size_term
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import symbols
from hatmatrix.proof.syntax.names import find_symbol, resolve_name, split_name
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.printer import format_size, text
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.statements import make_equation_fact, parse_statement
from hatmatrix.proof.syntax.terms import ONE, Size, Term

_PRIME = r"(?:['′’ᵀ]|\^\{?[T⊤′]\}?)"
_CELL = rf"(?:{WORD}|1(?:_\{{?\w\}}?)?){_PRIME}?"
_BLOCKS = re.compile(rf"[(\[⟦]((?:(?>{_CELL})|[\s,;:|⋮\[\]])+)[)\]⟧]({_PRIME})?")
_MAX_BLOCKS = 16


def read_block_names(source: str) -> list[list[str]] | None:
    """Return the rows of `source`, if it is a block matrix whose every block is one name."""
    if not (match := _BLOCKS.fullmatch(source.strip())):
        return None
    if source.strip()[0] == "(" and not re.search("[,;:|⋮]", source):
        return None
    rows = [re.findall(_CELL, row) for row in re.split(r";|\]\s*,?\s*\[", match[1])]
    rows = [row for row in rows if row]
    cells = [cell for row in rows for cell in row]
    if not 2 <= len(cells) <= _MAX_BLOCKS or len(set(map(len, rows))) > 1:
        return None
    if match[2]:  # (b1', b2')' is a column, and so is (b1, b2)'
        rows = [[re.sub(f"{_PRIME}$", "", c) for c in column] for column in zip(*rows, strict=True)]
    return None if any(re.search(f"{_PRIME}$", cell) for row in rows for cell in row) else rows


def _find_cell(word: str, matrix: Term, scope: Scope) -> Term | None:
    """Return the term of a block that is declared already."""
    if symbol := find_symbol(word, scope):
        return None if symbol.parameters else symbol.term
    reference = resolve_name(word, scope)
    is_ones = word[0] == "1" or (reference and reference.kind == "ones")
    return terms.make_ones(matrix.shape[0]) if is_ones else None


def _validate_no_numbered_entry(scope: Scope, whole: Size, parts: tuple[Size, ...]) -> None:
    """Raise if `scope` has an entry such as beta_2, whose name `parts` would give to a block."""
    used = [side for claim in scope.claims for side in (claim.left, claim.right)]
    used += [symbol.body for symbol in scope.symbols.values() if symbol.body]
    for index in scope.iter_reachable(*used):
        is_numbered = index.op == "index" and not index.free_indices and index.shape[0] == whole
        if is_numbered and set(parts[: int(index.value.name)]) != {ONE}:
            raise NotationError(
                f"An earlier given reads the subscript {index.value.name} as an entry, and not "
                "as a block. Give the partition first."
            )


def add_size_partition(scope: Scope, whole: Size, parts: tuple[Size, ...]) -> Scope:
    if len(parts) == 1 or scope.partitions.get(whole) == parts:
        return scope
    _validate_no_numbered_entry(scope, whole, parts)
    if whole != sum(parts):
        if whole.is_number or not (whole - sum(parts)).free_symbols:
            raise NotationError(f"The sizes of the blocks do not add up to {format_size(whole)}.")
        sides = [make_size_term(whole), make_size_term(sum(parts))]
        scope = symbols.add_fact(scope, make_equation_fact(sides, "given"))
    return replace(scope, partitions={**scope.partitions, whole: parts})


def _find_conforming_sizes(scope: Scope, name: str, whole: Size) -> tuple[Size, ...]:
    """Return the partition of `whole` in a block that is generalized together with `name`."""
    keys = scope.generalized_names
    for other in keys.keys() & scope.symbols.keys():
        part = scope.symbols[other].body
        if keys[other] == keys.get(name) and part and part.op == "part":
            for size, sizes in zip(part.args[0].shape, part.value[:2], strict=True):
                if size == whole and len(sizes) > 1:
                    return tuple(sizes)
    return ()


def _choose_sizes(
    scope: Scope, matrix: Term, axis: int, known: list[Size], words: list[str]
) -> tuple[Scope, tuple[Size, ...]]:
    """Return the sizes on `axis` of the blocks `words` of `matrix`, of which some are `known`."""
    whole = matrix.shape[axis]
    if len(known) == 1:
        return scope, (whole,)
    existing = scope.partitions.get(whole, ())
    conforms = len(existing) == len(known) and all(
        k in (None, s) for k, s in zip(known, existing, strict=True)
    )
    unavailable = {str(x) for parts in scope.partitions.values() for x in parts}
    numbered = {f"{whole}{number}" for number, size in enumerate(known, 1) if size is None}
    is_generalized = False
    if len(numbered) > 1 and (conforms or numbered & scope.symbols.keys()):
        # Only a convention makes these the sizes that are declared already.
        name = symbols.read_name(words[known.index(None)])
        parts = (x.body for x in scope.symbols.values() if x.body and x.body.op == "part")
        is_split_again = any(x.args[0] == matrix and len(x.value[axis]) > 1 for x in parts)
        if is_generalized := is_split_again or name in scope.generalized_names:
            if len(shared := _find_conforming_sizes(scope, name, whole)) == len(known):
                return scope, shared
            conforms, unavailable = False, {*scope.symbols}
        else:
            scope = replace(scope, default_shaped_names=scope.default_shaped_names | {name})
    if conforms:
        return scope, existing
    if known.count(None) == 1:
        rest = whole - sum(size for size in known if size is not None)
        if rest.is_number and rest < 1:
            raise NotationError(f"The sizes of the blocks do not add up to {format_size(whole)}.")
        known = [rest if size is None else size for size in known]
    elif whole.is_number and None in known:
        known = [ONE] * len(known) if whole == len(known) else known
    sizes = []
    for number, size in enumerate(known, 1):
        if size is None:
            name = f"{whole}{number}"
            if not whole.is_Symbol or name in unavailable:  # reusing a name would equate sizes
                candidates = map("m{}".format, itertools.count(number))
                name = next(x for x in candidates if x not in scope.symbols)
            scope, size = symbols.parse_size(scope, name)
        sizes.append(size)
    scope = add_size_partition(scope, whole, tuple(sizes))
    if existing and is_generalized:
        scope = replace(scope, partitions={**scope.partitions, whole: existing})  # for b_1
    return scope, tuple(sizes)


def _get_shared_size(cells: list[Term | None], axis: int, whole: Size, count: int) -> Size:
    sizes = {cell.shape[axis] for cell in cells if cell} | ({whole} if count == 1 else set())
    if len(sizes) > 1:
        first, second, *_ = sorted(sizes, key=str)
        error = NotationError(
            f"Blocks of sizes {format_size(first)} and {format_size(second)} do not conform."
        )
        error.size_conflicts = ((first, second),)
        raise error
    return sizes.pop() if sizes else None


def _is_vector_name(word: str) -> bool:
    name = split_name(word)
    return bool(name and name.stem.islower())


def add_partition(scope: Scope, matrix: Term, rows: list[list[str]]) -> Scope:
    """Define each name in `rows` as its block of `matrix`."""
    if matrix.shape[1] == ONE and len(rows) == 1:  # beta = (beta1, beta2)
        rows = [[word] for word in rows[0]]
    cells = [[_find_cell(word, matrix, scope) for word in row] for row in rows]
    columns = [list(column) for column in zip(*cells, strict=True)]
    heights = [_get_shared_size(row, 0, matrix.shape[0], len(rows)) for row in cells]
    widths = [_get_shared_size(column, 1, matrix.shape[1], len(columns)) for column in columns]
    if len(rows) == 1:  # the z of [X1 z] is a column
        pairs = zip(widths, rows[0], strict=True)
        widths = [ONE if size is None and _is_vector_name(word) else size for size, word in pairs]
    if matrix.shape[0] == matrix.shape[1] and len(heights) == len(widths):
        heights = [w if h is None else h for h, w in zip(heights, widths, strict=True)]
    scope, row_sizes = _choose_sizes(scope, matrix, 0, heights, [r[0] for r in rows])
    scope, column_sizes = _choose_sizes(scope, matrix, 1, widths, rows[0])
    matrix = replace(matrix, bracketed=False)
    for row, words in enumerate(rows):
        for column, word in enumerate(words):
            part = terms.make_part(matrix, row_sizes, column_sizes, row, column)
            scope = _name_part(scope, word, _find_cell(word, matrix, scope), part)
    return scope


def _name_part(scope: Scope, word: str, cell: Term | None, part: Term) -> Scope:
    if not cell:
        name = symbols.read_new_name(word, scope)
        return symbols.add_symbol(scope, Symbol(name, part.shape, "defined", part))
    if scope.get_body(cell) == part:
        return scope
    if cell.shape != part.shape:
        raise NotationError(f"{word} does not have the shape of its block.")
    symbol = scope.symbols.get(cell.value)
    parameters = {p.value for other in scope.symbols.values() for p in other.parameters}
    special = {*parameters, *scope.design_names, *scope.declared_not_fixed}
    is_free = symbol and symbol.kind == "fixed" and symbol.name not in special
    if symbol and is_free and symbol.name not in scope.collect_names(part):
        return symbols.add_symbol(scope, replace(symbol, kind="defined", body=part))
    if scope.uses_random_symbol(cell) or scope.uses_random_symbol(part):
        raise NotationError(f"{word} is already declared, so it cannot name {text(part)}.")
    return symbols.add_fact(scope, make_equation_fact([part, cell], "given"))


def register_block_sizes(scope: Scope, block: Term) -> Scope:
    """Record the partitions of a defined block matrix, so that b_1 can conform to them."""
    partitions = dict(scope.partitions)
    for sizes in block.value:
        if len(sizes) > 1:
            partitions.setdefault(get_total_size(sizes, scope), sizes)
    return replace(scope, partitions=partitions)


def add_groups(scope: Scope, count: str, group_size: str | None) -> Scope:
    """Declare `count` groups. They have `group_size` members each, or else n_i."""
    if indicators := scope.group_indicators:
        if not (unified := symbols.unify_size(scope, count, indicators.shape[1])):
            raise NotationError(f"The model has {format_size(indicators.shape[1])} groups.")
        scope = unified
    else:
        scope, size = symbols.parse_size(scope, count)
        total, name = (
            next(n for n in choices if n not in scope.symbols and n != group_size)
            for choices in (("N", "N_all", "N_all_1"), ("Z", "Z_groups", "Z_groups_1"))
        )
        scope = symbols.add_symbol(scope, Symbol(total, kind="size"))
        scope = symbols.add_symbol(scope, Symbol(name, (sympy.Symbol(total), size), "groups"))
    return add_group_size(scope, group_size) if group_size else scope


def add_group_size(scope: Scope, source: str) -> Scope:
    """Add the hypothesis that every group has the size `source`."""
    scope, size = symbols.parse_size(scope, source)
    if scope.group_size == size:
        return scope
    fact = parse_statement(scope, f"n_i = {source}")
    return replace(symbols.add_fact(scope, fact), group_size=scope.group_size or size)


def is_product(source: str, scope: Scope) -> bool:
    """Return whether the brackets of `source` hold a product, as in [X b]."""
    try:
        return parser.parse_expression(source, scope).op != "block" and source.strip()[-1] == "]"
    except NotationError:
        return False
