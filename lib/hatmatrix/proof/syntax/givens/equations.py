"""What `name = …` means: a definition, a restatement or a hypothesis."""

import re
from collections.abc import Container
from dataclasses import replace

from hatmatrix.proof.syntax import parser, terms
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import partitions, symbols
from hatmatrix.proof.syntax.givens.definitions import (
    add_definition,
    is_matrix_diagonal,
    read_head,
    try_parse,
)
from hatmatrix.proof.syntax.givens.fingerprints import are_identical
from hatmatrix.proof.syntax.names import (
    Reference,
    find_symbol,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parsing.tokens import FUNCTIONS
from hatmatrix.proof.syntax.parsing.words import is_single_name, split_symbols
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.spellings import is_predefined
from hatmatrix.proof.syntax.terms import ONE, Term

_SQUARED_STATISTICS = ("s", "S", "r", "R", "t", "T")  # whose square is a name


def _make_taken_name_error(left: str, right: str) -> NotationError:
    left, right = left.strip(), right.strip()
    return NotationError(
        f'{left} already has a meaning. Write "let {left} = {right}" for a new one, or '
        f'"{left} - ({right}) = 0" for a hypothesis.'
    )


def _add_block_equation(scope: Scope, left: str, right: str) -> Scope | None:
    rows = partitions.read_block_names(right)
    if not rows or left.strip() == "I" or partitions.is_product(right, scope):
        return None
    matrix, block = try_parse(left, scope), try_parse(right, scope)
    if not matrix or matrix.free_indices or matrix.is_scalar:
        return None
    if any(word[0] == "I" and not find_symbol(word, scope) for row in rows for word in row):
        return None
    names = {symbol.name for row in rows for w in row if (symbol := find_symbol(w, scope))}
    if scope.get_body(matrix) and block and block.shape != matrix.shape and len(names) > 1:
        return None  # M = [X Z] defines a new M
    if not find_symbol(left.strip(), scope) and matrix.op != "name" and matrix.display:
        return None  # and P = [X Z] a new P
    if not find_symbol(left.strip(), scope) and block and block.shape != matrix.shape:
        return None  # and X = [1 x] a new X, where X stood for x
    return partitions.add_partition(scope, matrix, rows)


def add_naming_equation(
    scope: Scope, left: str, right: str, replaceable: Container[str], is_introduced: bool
) -> Scope | None:
    """Add `left = right` if it gives a name its meaning. Return None if it is a hypothesis.

    `is_introduced` says that it follows a word such as "let".
    """
    left = re.sub(r"^\s*M(\^0|\^\{0\}|⁰)\s*$", "M_0", left)  # the centring matrix
    if partitioned := _add_block_equation(scope, left, right):
        return partitioned
    if not (head := read_head(left)) or (head[0] in FUNCTIONS and head[1]) or head[0] == "I":
        return None
    word, parameters = head
    symbol, named = find_symbol(word, scope), try_parse(left, scope)
    if parameters:
        is_function = symbol.parameters if symbol else is_single_name(word, scope) and not named
        is_head = all(re.fullmatch(r"\w+", parameter) for parameter in parameters)
        if not is_function or not is_head:
            return None
        if named and are_identical(scope, named, parser.parse_expression(right, scope)):
            return scope
        if not symbol or is_introduced:
            return add_definition(scope, left, right)
        if set(map(split_name, parameters)) <= set(split_symbols(right)):
            raise _make_taken_name_error(left, right)
        return None
    reference = resolve_name(word, scope)
    if not reference and (word == "sigma2" or not is_single_name(word, scope)):
        return None
    if not symbol and _restricts_base_name(scope, word, right, is_introduced):
        return None
    if not named or not reference:
        return None if named else _add_new_name(scope, left, right, replaceable)
    conflict = None
    try:
        named, value = parser.parse_equation(f"{left} = {right}", scope)
    except NotationError as error:
        target = reference.base or reference
        declared = scope.symbols.get(target.text) if target.kind == "symbol" else None
        is_own_name = declared and declared.name[0] == reference.spelling[:1] and not declared.body
        if is_own_name or not error.size_conflicts:
            raise
        conflict, value = error, parser.parse_expression(right, scope)
        if not symbols.may_have_same_shape(named.shape, value.shape):
            return add_definition(scope, left, right, replaceable)
    if are_identical(scope, named, value):
        is_new = reference.kind in ("fallback", "ones matrix")
        return add_definition(scope, left, right) if is_new else scope
    # "let X_i = x_i - x_bar" defines a new name, where X was only an alias of x.
    is_alias = (reference.base or reference).text[:1] != reference.spelling[:1]
    if not (is_introduced and is_alias) and _is_reassignment(scope, named, value, is_introduced):
        raise NotationError(
            f"{left.strip()} is on both sides of its own equation. Use another name for the "
            f'new value, or write "{left.strip()} - ({right.strip()}) = 0" for a hypothesis.'
        )
    is_definition = _is_definition(scope, reference, named, value, replaceable, is_introduced)
    if is_definition is None:
        raise _make_taken_name_error(left, right)
    if conflict and not is_definition:
        raise conflict  # inference then gives both sides one shape
    if not is_definition:
        return None
    if named.is_scalar and reference.index_letters == {"i"} and not value.free_indices:
        raise NotationError(f'Define the whole column of {word}, as in "let w = c 1_n".')
    return add_definition(scope, "y" if word == "Y" and not symbol else left, right, replaceable)


def _is_reassignment(scope: Scope, named: Term, value: Term, is_introduced: bool) -> bool:
    """Return whether `named = value` transforms a declared symbol, as x_i = x_i - x_bar does."""
    whole = named.args[0] if named.op == "entry" else named
    parts = list(value.walk())
    if whole.op != "name" or scope.get_body(whole) or named not in parts:
        return False
    if value.op in ("add", "sub") and named in value.args:
        return True
    # A = A', A = A^2 and A = A G A are properties, even after "let".
    is_product = all(part.op in ("name", "transpose", "mul", "power", "neg") for part in parts)
    is_property = parts.count(named) > 1 or scope.collect_names(value) == {whole.value}
    return is_introduced and not (is_product and is_property)


def _restricts_base_name(scope: Scope, word: str, right: str, is_introduced: bool) -> bool:
    """Return whether `word = right` is a hypothesis on A, as for A_ii, A^2 or A_bar."""
    name, value = split_name(word), try_parse(right, scope)
    if value and value.free_indices and is_matrix_diagonal(word, scope):
        return True
    if not name or is_introduced or resolve_name(word, scope):
        return False
    if name.modifiers == ("bar",):
        return value is not None and not scope.collect_names(value)
    is_statistic = name.stem in _SQUARED_STATISTICS or (value and scope.is_random(value))
    return name.modifiers == ("sq",) and not is_statistic


def _validate_no_entry(word: str, scope: Scope) -> None:
    """Raise if the new name `word` reads as an entry of a symbol, as x_n, A_1n and beta_0 do."""
    if not (name := split_name(word)) or not name.subscripts:
        return
    base = find_symbol(replace(name, subscripts=name.subscripts[:-1]), scope)
    if base and base.name == "beta" and name.subscripts[-1] == "0":
        raise NotationError(
            f'The entries of beta are numbered from 1. For a new name, write "{word} := …".'
        )
    sizes = [str(size) for size in base.shape if size != ONE] if base else []
    pattern = ",?".join(rf"(?:\d|{re.escape(size)})" for size in sizes)
    if re.fullmatch(pattern, name.subscripts[-1]) and not name.subscripts[-1].isdecimal():
        raise NotationError(
            f"{word} may be an entry, but a size is not an index. Name a last entry with givens "
            f'such as "c: scalar" and "x = [x1; c]", or write "{word} := …" for a new name.'
        )


def _add_new_name(scope: Scope, left: str, right: str, replaceable: Container[str]) -> Scope:
    """Define a new name. `w_i = 1/n` defines all the w_i, although no i is on its right."""
    name = split_name(left.strip())
    value = parser.parse_expression(right, scope)
    if value.is_scalar:
        _validate_no_entry(left.strip(), scope)
    if name and re.fullmatch("[1-9j]", "".join(name.subscripts)) and value.shape[1] == ONE:
        matrix = find_symbol(replace(name, subscripts=()), scope)
        is_constant = scope.collect_names(value) <= set(scope.get_names_of_kind("size"))
        if matrix and not matrix.body and matrix.shape[1] != ONE and is_constant:
            raise NotationError(
                f"{name} may be a row, a column or a block of {matrix.name}. Write its entries, as "
                f'in "{matrix.name}_i1 = 1", or "{name} := …" for a new name.'
            )
    uses_subscripted = any(n.endswith(("_i", "_ii")) for n in scope.collect_names(value))
    is_indexed = name and name.subscripts[-1:] == ("i",) and "n" in scope.symbols
    if name and is_indexed and not value.free_indices and not uses_subscripted:
        base = symbols.read_new_name(str(replace(name, subscripts=name.subscripts[:-1])), scope)
        index = terms.make_index("i", symbols.parse_size(scope, "n")[1])
        return symbols.add_symbol(scope, Symbol(base, value.shape, "defined", value, (index,)))
    return add_definition(scope, left, right, replaceable)


def _is_formula_in_response(value: Term, scope: Scope) -> bool:
    """Return whether `value` is computed from y, and is more than a multiple of a statistic."""
    written = [part.value for part in value.walk() if part.op in ("name", "call")]
    return (len(written) > 1 or written == ["y"]) and "y" in scope.collect_names(value)


def _is_definition(
    scope: Scope,
    reference: Reference,
    named: Term,
    value: Term,
    replaceable: Container[str],
    is_introduced: bool,
) -> bool | None:
    """Return True if `named = value` is a definition, False if a hypothesis, None if unclear."""
    if reference.kind in ("identity", "ones", "ones matrix"):
        return True
    target = reference.base if reference.kind == "entry" and reference.base else reference
    symbol = scope.symbols[target.text] if target.kind == "symbol" else None
    is_own_name = symbol and symbol.name[0] == reference.spelling[0]
    names, sizes = scope.collect_names(value), set(scope.get_names_of_kind("size"))
    is_cyclic = symbol and is_own_name and symbol.name in names
    if symbol and is_own_name and not symbol.body:
        is_whole = named.op == "name" or len(named.free_indices) == len(named.args) - 1 == 1
        is_whole = is_whole or (bool(scope.group_indicators) and len(named.free_indices) == 2)
        is_whole = is_whole and set(named.free_indices) == set(value.free_indices)
        return symbol.name in replaceable and is_whole and bool(names) and not is_cyclic
    is_constant = names <= sizes and all(part.op != "ones" for part in value.walk())
    is_average = reference.kind == "mean" or reference.kind.startswith("group")
    if is_average and names.isdisjoint(scope.collect_names(named) - sizes):
        return False  # x_bar = c
    if is_introduced and not (is_constant and reference.kind == "entry"):
        return True
    if is_constant or (is_cyclic and (reference.kind == "symbol" or named.free_indices)):
        return False  # H = I, H = H W
    is_renaming = (value.display or value).op == "name"
    if symbol and symbols.is_response(symbol, scope) and not is_renaming:
        return scope.is_random(value)
    if symbol and symbol.body and not is_predefined(symbol.name, scope):
        return False  # two givens on one name both hold
    if symbol and not symbol.body and reference.kind == "entry" and named.args[0].shape[1] != ONE:
        return False  # a_ij or x_i, of a declared matrix
    if "y" in scope.collect_names(named) or scope.uses_random_symbol(named):
        is_formula = _is_formula_in_response(value, scope)
    else:  # a letter that the model does not declare, such as P
        has_new_symbol = scope.collect_free_names(value) - scope.collect_free_names(named)
        is_formula = bool(has_new_symbol) and not is_own_name and reference.kind != "entry"
    return True if is_formula and not is_renaming else None
