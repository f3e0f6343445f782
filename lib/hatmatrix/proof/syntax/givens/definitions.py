"""Definitions of a name, an indexed name or a function."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from itertools import product

import sympy

from hatmatrix.proof.syntax import parser, terms
from hatmatrix.proof.syntax.building.indices import collect_entries
from hatmatrix.proof.syntax.building.products import multiply
from hatmatrix.proof.syntax.dependencies import find_hidden_dependency
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import partitions, symbols
from hatmatrix.proof.syntax.givens.fingerprints import are_identical
from hatmatrix.proof.syntax.names import (
    Name,
    find_symbol,
    iter_index_splits,
    normalize_name,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.spellings import get_aliases, is_simple_regression
from hatmatrix.proof.syntax.statements import parse_statement
from hatmatrix.proof.syntax.terms import ONE, Term, make_term

_SQUARE = r"\^2|²|\^\{2\}|\*\*2"
_HEAD = re.compile(
    rf"\s*(?P<word>(?>{WORD})(?:(?<=\w)\*)?)(?:(?P<square>{_SQUARE})(?P<subscript>_\S+?)?)?"
    r"\s*(?:\((?P<parameters>.+)\))?\s*"
)


def read_head(head: str) -> tuple[str, list[str]] | None:
    """Return the name that `head` spells, and its parameters."""
    head = re.sub(r"^\s*(hat|bar|tilde)\((\w+)\)", r"\2_\1", head)
    if not (match := _HEAD.fullmatch(head)):
        return None
    word = re.sub(r"(?<!\^)\*$", "^*", match["word"]) + (match["subscript"] or "")
    if match["square"]:
        if not (name := split_name(word)):
            return None
        word = str(name.add_modifier("sq"))
    raw_parameters = match["parameters"].split(",") if match["parameters"] else []
    return word, [normalize_name(parameter.strip()) for parameter in raw_parameters]


def try_parse(source: str, scope: Scope) -> Term | None:
    with suppress(NotationError):
        return parser.parse_expression(source, scope)
    return None


def _parse_function_body(scope: Scope, parameters: list[str], body: str) -> tuple[Scope, Term]:
    """Parse `body`. An undeclared parameter gets the only shape for which it parses."""
    undeclared = [name for name in parameters if name not in scope.symbols]
    if not undeclared:
        return scope, parser.parse_expression(body, scope)
    row_counts = [ONE, *map(sympy.Symbol, scope.get_names_of_kind("size"))]
    valid_parses = []
    for choice in product(row_counts, repeat=len(undeclared)) if len(undeclared) < 3 else ():
        candidate_scope = scope
        for name, rows in zip(undeclared, choice, strict=True):
            candidate_scope = symbols.add_symbol(candidate_scope, Symbol(name, (rows, ONE)))
        with suppress(NotationError):
            valid_parses.append((candidate_scope, parser.parse_expression(body, candidate_scope)))
    if len(valid_parses) != 1:
        raise NotationError(
            f'Declare the shape of {undeclared[0]} first, as in "{undeclared[0]}: k x 1".'
        )
    return valid_parses[0]


def _add_function(scope: Scope, word: str, parameters: list[str], body: str, source: str) -> Scope:
    parameters = [p if p in scope.symbols else symbols.read_name(p) for p in parameters]
    scope, term = _parse_function_body(scope, parameters, body)
    if len(set(parameters)) < len(parameters) or any(
        scope.symbols[p].kind not in ("fixed", "positive") for p in parameters
    ):
        raise NotationError("The parameters of a function are distinct fixed symbols.", source)
    if any(part.op == "diff" for part in term.walk()):
        raise NotationError("A function cannot be defined by diff: write the derivative out.")
    name = symbols.read_name(word)
    _validate_no_free_index(name, term)
    if dependency := find_hidden_dependency(scope, term, parameters):
        raise NotationError(
            f"It is unclear what changes with the argument of {name}, because {dependency}. "
            "Use a new letter for the parameter, and write it wherever it should act.",
            source,
        )
    arguments = tuple(scope.symbols[parameter].term for parameter in parameters)
    symbol = Symbol(name, term.shape, "defined", term, arguments, scope.has_moments(term))
    return _add_defined_symbol(scope, symbol)


def _validate_no_free_index(name: str, body: Term) -> None:
    if body.free_indices:
        letters = [index.value.name for index in body.free_indices]
        letter = next((c for c in letters if c not in name.partition("_")[2]), letters[0])
        raise NotationError(
            f"The definition of {name} leaves the index {letter} free: sum over it, or define "
            f"{name.partition('_')[0]}_{''.join(sorted(letters))}."
        )


def _mark_renumbered_estimators_stale(scope: Scope, response: Term) -> Scope:
    """Mark b_0 and b_1 as stale if beta_1 is the intercept of `response`, and not its slope."""
    if not is_simple_regression(scope) or "beta_1" not in scope.symbols:
        return scope
    intercept = multiply(scope.symbols["beta_1"].term, terms.make_ones(response.shape[0]))
    if intercept not in response.walk():
        return scope
    return replace(scope, stale_names={**scope.stale_names, "b_0": "y", "b_1": "y"})


def _add_defined_symbol(scope: Scope, symbol: Symbol) -> Scope:
    """Add `symbol`. If its name is taken, it restates, replaces or supersedes that symbol."""
    assert symbol.body
    existing = scope.symbols.get(symbol.name)
    if not existing:
        is_block = symbol.body.op == "block" and not symbol.parameters
        scope = partitions.register_block_sizes(scope, symbol.body) if is_block else scope
        conventional = None if symbol.parameters else try_parse(symbol.name, scope)
        is_restated = conventional and are_identical(scope, conventional, symbol.body)
        is_function = symbol.parameters and not symbol.is_indexed  # beta_hat(lam) leaves beta_hat
        add = symbols.add_symbol if is_restated or is_function else symbols.claim_name
        return add(scope, symbol)
    if not existing.body:
        raise NotationError(f"{symbol.name} is already declared.")
    has_same_form = (existing.shape, existing.parameters) == (symbol.shape, symbol.parameters)
    if has_same_form and are_identical(scope, existing.body, symbol.body):
        stale_names = {k: v for k, v in scope.stale_names.items() if k != symbol.name}
        return replace(scope, stale_names=stale_names)
    if symbol.name in scope.collect_names(symbol.body):
        raise NotationError(f"{symbol.name} cannot be defined in terms of itself.")
    if has_same_form and symbols.is_response(existing, scope):
        scope = symbols.add_symbol(scope, symbol)  # the estimators follow the new model equation
        return _mark_renumbered_estimators_stale(scope, symbol.body)
    return symbols.claim_name(scope, symbol)


def vectorize(entry: Term, index: Term) -> Term:
    """Return the column whose entry `index` is the scalar `entry`."""
    group = index.args[0] if index.args and index.args[0].op == "group" else None

    def convert(term: Term) -> Term | None:
        if not term.free_indices:
            return multiply(term, terms.make_ones(index.shape[0]))
        first, last = term.args[0], term.args[-1]
        if term.op == "entry" and len(term.args) == 2 and not first.free_indices:
            if last == index:
                return first
            return multiply(group.args[0], first) if group and last == group.args[1] else None
        if term.op in ("add", "sub", "neg"):
            columns = [convert(arg) for arg in term.args]
            return make_term(term.op, *filter(None, columns)) if all(columns) else None
        if term.op == "mul" and first.op == "transpose" and not last.free_indices:
            is_row = first.args[0].op == "entry" and first.args[0].args[1:] == (index,)
            matrix = convert(first.args[0]) if is_row else None  # x_i'beta
            return multiply(matrix, last) if matrix and last.shape[1] == ONE else None
        if term.op in ("mul", "div") and first.is_scalar and last.is_scalar:
            if not last.free_indices and (column := convert(first)):
                return make_term(term.op, column, last)
            if term.op == "mul" and not first.free_indices and (column := convert(last)):
                return multiply(first, column)
        return None

    if column := convert(entry):
        return column
    column = collect_entries(entry, index)
    return make_term("sum", column, group.args[1]) if group else column


def _split_indexed_head(name: Name, body: Term) -> tuple[Name, tuple[Term, ...]] | None:
    """Return the name without its index letters, and the indices of `body` that they name."""
    by_letter = {index.value.name: index for index in body.free_indices}
    name = replace(name, subscripts=tuple(s.rstrip(".") for s in name.subscripts))
    for base, letters in iter_index_splits(name):
        if set(letters) == set(by_letter):
            return base, tuple(by_letter[letter] for letter in dict.fromkeys(letters))
    return None


def _has_repeated_index(name: Name) -> bool:
    return any(len(set(letters)) < len(letters) for _, letters in iter_index_splits(name))


def is_matrix_diagonal(word: str, scope: Scope) -> bool:
    """Return whether `word`, as D_ii does, selects the diagonal of a matrix with no definition."""
    if not (name := split_name(word)) or not _has_repeated_index(name):
        return False
    matrix = find_symbol(Name(name.stem.capitalize(), name.modifiers, name.subscripts[:-1]), scope)
    if matrix:
        return not matrix.body and matrix.shape[1] != ONE
    return name.stem[0].isupper() and name.stem != "H"  # H_ii is a leverage


def _add_indexed(scope: Scope, word: str, body: Term, replaceable: Container[str]) -> Scope:
    name = split_name(word)
    if not scope.group_indicators:
        symbols.validate_no_dot(word)
    if not (head := name and _split_indexed_head(name, body)):
        _validate_no_free_index(word, body)
    assert name
    assert head
    if is_matrix_diagonal(word, scope):
        raise NotationError(f'{word} is an entry of a matrix: write "{word} = …" as a hypothesis.')
    base, indices = head
    reference = resolve_name(base, scope)
    is_alias = reference and reference.kind == "symbol" and base == Name("Y")
    existing = scope.symbols["y"] if is_alias and "y" in scope.symbols else find_symbol(base, scope)
    declared = existing.name if existing else symbols.read_name(str(base))
    is_member = len(indices) == 2 and bool(indices[1].args) and indices[1].args[0].op == "group"
    if any(index.args for index in indices) and not (is_member and body.is_scalar):
        raise NotationError(f"The definition of {word} must hold for all values of its indices.")
    is_column = existing and existing.shape == (indices[-1].shape[0], ONE) and len(indices) == 1
    if body.is_scalar and (is_member or is_column or declared == "y"):
        column = vectorize(body, indices[-1])
        _validate_no_free_index(word, column)
        return _define(scope, Symbol(declared, column.shape, "defined", column), replaceable)
    if existing and not existing.is_indexed:  # k_i beside the size k
        declared = symbols.read_name(f"{base}_{'ij'[: len(indices)]}")
    symbol = Symbol(declared, body.shape, "defined", body, indices)
    return _add_defined_symbol(scope, replace(symbol, is_diagonal=_has_repeated_index(name)))


def _define(scope: Scope, symbol: Symbol, replaceable: Container[str]) -> Scope:
    assert symbol.body
    existing = scope.symbols.get(symbol.name)
    if existing and not existing.body and symbol.name in replaceable:
        if existing.shape != symbol.shape:
            raise symbols.make_redeclaration_error(existing, symbol.shape)
        if symbol.name not in scope.collect_names(symbol.body):
            scope = symbols.add_symbol(scope, symbol)
            if existing.kind == "positive":  # its sign remains, as a hypothesis
                return symbols.add_fact(scope, parse_statement(scope, f"{symbol.name} > 0"))
            return scope
    return _add_defined_symbol(scope, symbol)


def add_definition(scope: Scope, head: str, body: str, replaceable: Container[str] = ()) -> Scope:
    """Add `head := body`. A `replaceable` name has a shape so far, and may now get a definition."""
    source = f"{head}:={body}"
    if not (parsed := read_head(head)):
        raise NotationError("Expected a name, or a function such as S(t), before :=.", source)
    word, parameters = parsed
    if parameters:
        return _add_function(scope, word, parameters, body, source)
    if re.search(_SQUARE, head) and (power := try_parse(head, scope)) and power.op == "power":
        raise NotationError(
            f"{head.strip()} is the square of a declared symbol. Define another name, or write "
            "= in place of := for a hypothesis."
        )
    existing = find_symbol(word, scope)
    term = parser.parse_unsized_expression(body, scope)
    if None in term.shape and existing:
        term = parser.unify_sides([existing.term, term], body)[1]
    term = parser.unify_sides([term], body)[0]
    if term.free_indices:
        return _add_indexed(scope, word, term, replaceable)
    response = scope.symbols.get("y") if word == "Y" and "Y" in get_aliases(scope) else None
    is_model_equation = scope.is_random(term) and "y" not in scope.collect_names(term)
    if response and response.shape == term.shape and is_model_equation:
        existing = response
    is_respelled = existing and (existing.body or existing.name in replaceable)
    name = existing.name if existing and is_respelled else symbols.read_name(word)
    return _define(scope, Symbol(name, term.shape, "defined", term), replaceable)
