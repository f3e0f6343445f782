"""The subject of a clause in words: declaring it, or checking its shape."""

from dataclasses import replace
from typing import Any

from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.english.descriptions import (
    Description,
)
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import (
    symbols,
)
from hatmatrix.proof.syntax.givens.context import Context
from hatmatrix.proof.syntax.givens.definitions import try_parse
from hatmatrix.proof.syntax.names import (
    Name,
    find_symbol,
    iter_index_splits,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parsing.words import make_undeclared_error
from hatmatrix.proof.syntax.printer import format_shape
from hatmatrix.proof.syntax.quantifiers import uses_design
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.terms import ONE, SCALAR, Shape, Term


def split_indexed_name(name: Name) -> tuple[Name, int]:
    """Return x and 1 for x_i, and `name` and 0 if it has no index letters."""
    for base, letters in iter_index_splits(name):
        if set(letters) <= set("ijt") and "()" not in base.subscripts:
            return base, len(letters)
    return name, 0


def get_kind(name: str, description: Description, shape: Shape, context: Context) -> Any:
    if "positive" in description.properties and shape == SCALAR and not description.is_random:
        return "positive"
    is_random = description.is_random or name in context.random_names
    return (
        "random" if is_random and shape[1] == ONE and "fixed" not in description.flags else "fixed"
    )


def declare_described(
    scope: Scope, symbol: Symbol, description: Description, context: Context
) -> Scope:
    """Declare `symbol`. A random matrix is `not fixed`, as is the new b of "b is k x 1"."""
    previous = try_parse(symbol.name, scope)
    is_statistic = previous and (scope.is_random(previous) or uses_design(scope, previous))
    is_random = description.is_random or symbol.name in context.random_names
    if previous and is_statistic and symbols.may_have_same_shape(previous.shape, symbol.shape):
        is_random = True
    scope = symbols.declare_symbol(scope, symbol)
    context.open_names.add(symbol.name)
    if is_random and symbol.kind in ("fixed", "positive") and "fixed" not in description.flags:
        return replace(scope, declared_not_fixed=scope.declared_not_fixed | {symbol.name})
    return scope


def restate_shape(scope: Scope, word: str, shape: Shape, sources: tuple[str, str]) -> Scope:
    """Check that `shape` has the sizes `sources`, of which an empty one is not stated."""
    sources = (sources[0] or str(shape[0]), sources[1] or str(shape[1]))
    for source, size in zip(sources, shape, strict=True):
        if source == str(size):
            continue
        unified = symbols.unify_size(scope, source, size)
        # "Y is n x p" describes a matrix, and does not define p as 1.
        if not unified or (size == ONE == shape[1] and unified is not scope):
            typed = tuple(symbols.parse_size(scope, source)[1] for source in sources)
            raise symbols.make_redeclaration_error(Symbol(word, shape), (typed[0], typed[1]))
        scope = unified
    return scope


def get_row_count(scope: Scope, index_count: int, context: Context) -> str:
    """Return the length of the column whose entries have `index_count` indices."""
    if scope.group_indicators:
        return str(scope.group_indicators.shape[0 if index_count == 2 else 1])
    return context.limits.get("i", context.limits.get("t", "n"))


def declare_subject(scope: Scope, word: str, description: Description, context: Context) -> Scope:
    """Declare the name `word`, or check that `description` restates its shape."""
    name, symbol, flags = split_name(word), find_symbol(word, scope), description.flags
    assert name
    sizes = (description.rows, description.columns)
    sizes = sizes if all(sizes) else ("", "")
    base, index_count = (name, 0) if symbol else split_indexed_name(name)
    if index_count and not (index_count == 2 and not scope.group_indicators):
        # The x_i are the entries of a column x, or the rows of a matrix X.
        is_row = bool(sizes[0]) and sizes != ("1", "1")
        base = replace(base, stem=base.stem.upper()) if is_row else base
        if not is_row and resolve_name(name, scope):
            return scope
        is_matrix = description.has_matrix_property or (is_row and "1" not in sizes)
        if is_matrix or (base.stem.isupper() and "invertible" in description.properties):
            raise NotationError(
                f"{word} is not declared, and a matrix cannot have an index. Name each one, as in "
                '"A1 and A2 are symmetric".'
            )
        width = next((size for size in sizes if size != "1"), "1") if is_row else "1"
        word, sizes = str(base), (get_row_count(scope, index_count, context), width)
        symbol = find_symbol(word, scope)
    elif (
        not sizes[0]
        and not flags & {"vector", "matrix", "row"}
        and (
            "scalar" in flags
            or ("default scalar" in flags and ("indefinite" in flags or not symbol))
        )
    ):
        sizes = ("1", "1")
    is_new = ("indefinite" in flags and bool(flags & {"matrix", "vector"})) or bool(sizes[0])
    if symbol and (symbols.is_restatable(symbol, scope) or symbol.name in context.open_names):
        return restate_shape(scope, symbol.name, symbol.shape, sizes) if sizes[0] else scope
    reference = resolve_name(word, scope)
    # A scalar h_ii or beta_1 is that entry, but x_h may be a new value of x.
    is_entry = reference and reference.kind == "entry" and sizes == ("1", "1")
    is_entry = is_entry and reference and reference.index_letters <= set("ij")
    is_conventional = reference and not symbol and (name.modifiers or word == "Y" or is_entry)
    if is_conventional or (reference and not is_new and (symbol or word not in ("P", "J"))):
        term = parser.parse_expression(word, scope)
        return restate_shape(scope, word, term.shape, sizes) if sizes[0] else scope
    if not sizes[0]:
        error = make_undeclared_error(word, scope, word, 0)
        error.undeclared_name = name
        raise error
    scope, rows = symbols.parse_size(scope, sizes[0])
    scope, columns = symbols.parse_size(scope, sizes[1])
    declared = symbol.name if symbol else symbols.read_name(word)
    kind = get_kind(declared, description, (rows, columns), context)
    return declare_described(scope, Symbol(declared, (rows, columns), kind), description, context)


def apply_shape(scope: Scope, subject: str, term: Term, description: Description) -> Scope:
    """Check that `term` has the shape that `description` states or implies."""
    flags, (rows, columns) = description.flags, term.shape
    scope = restate_shape(scope, subject, term.shape, (description.rows, description.columns))
    is_sized = bool(description.rows and description.columns)
    required = {
        "square": [(rows, columns)],
        "scalar": [(rows, ONE), (columns, ONE)],
        "row": [(rows, ONE)],
        "vector": [] if ONE in term.shape else [(columns, ONE)],
    }
    for flag, pairs in required.items():
        conflicts = tuple(pair for pair in pairs if pair[0] != pair[1])
        if flag in flags and conflicts:
            error = NotationError(f'{subject} is {format_shape(term.shape)}, so not "{flag}".')
            error.size_conflicts = conflicts
            raise error
    if {"vector", "matrix"} <= flags:
        raise NotationError(f'Give both sizes of {subject}, as in "{subject} is n x n".')
    if term.is_scalar and flags & {"vector", "matrix", "row"} and not is_sized:
        raise NotationError(f"{subject} is used as a scalar. State its shape, such as n x 1.")
    return scope
