"""Adding a symbol to a scope: its name, its sizes, and what happens if the name is taken."""

import re
from dataclasses import replace

import sympy

from hatmatrix.proof.syntax.building.blocks import convert_to_size, get_total_size
from hatmatrix.proof.syntax.building.functions import make_size_term
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import (
    DELETED,
    find_symbol,
    normalize_name,
    resolve_name,
    split_name,
)
from hatmatrix.proof.syntax.parsing.tokens import RESERVED
from hatmatrix.proof.syntax.printer import format_shape
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope, Symbol
from hatmatrix.proof.syntax.spellings import REPLACED_SUFFIX, mark_dependents_stale
from hatmatrix.proof.syntax.statements import make_equation_fact
from hatmatrix.proof.syntax.terms import Shape, Size, Term

MAX_FIXED_SIZE = 12
UNKNOWN_SIZE = "dim"  # the prefix of a size that inference has not determined
DECLARED_PI = "π"  # the evaluators bind the name "pi" to the constant
_SIZE_NAME = r"[^\W×]+(?:\{\w+\})?"
_SIZE_SUM = rf"{_SIZE_NAME}(?:\s*[-+−]\s*{_SIZE_NAME}){{0,5}}"
SIZE_PATTERN = rf"(?:\(\s*{_SIZE_SUM}\s*\)|{_SIZE_SUM})"
_VALID_NAME = re.compile(r"[A-Za-z]{1,20}[0-9]{0,4}(_[A-Za-z0-9]{1,12}){0,3}")


def validate_no_dot(word: str) -> None:
    """Raise if a subscript of the new name `word` has a dot, as in A_{i.}."""
    if (name := split_name(word)) and "." in "".join(name.subscripts):
        raise NotationError(
            f'The dot in {word} may mark a row, a column or a sum. Write entries, as in "A_ij = 0" '
            'or "sum_j A_ij = 0", or use a name without a dot.'
        )


def read_name(raw_name: str) -> str:
    """Return the name under which `raw_name` is declared."""
    name = normalize_name(raw_name.strip())
    parts = split_name(name)
    validate_no_dot(raw_name.strip())
    if parts and not _VALID_NAME.fullmatch(name):
        name = re.sub(r"_\((\w+)\)", r"_\1", str(parts)).rstrip("_")
    if not _VALID_NAME.fullmatch(name.removesuffix("_" + DELETED)):
        raise NotationError(
            f"{raw_name.strip()!r} cannot be a name. Names look like x, b_r or SSE0."
        )
    if name in RESERVED or name.startswith("I_"):
        raise NotationError(f"{name} is reserved.")
    return DECLARED_PI if name == "pi" else name


def read_new_name(raw_name: str, scope: Scope) -> str:
    if (name := read_name(raw_name)) in scope.symbols:
        raise NotationError(f"{name} is already declared.")
    return name


def add_symbol(scope: Scope, symbol: Symbol) -> Scope:
    return replace(scope, symbols={**scope.symbols, symbol.name: symbol})


def add_fact(scope: Scope, fact: Fact) -> Scope:
    return replace(scope, givens=(*scope.givens, fact))


def parse_size(scope: Scope, source: str) -> tuple[Scope, Size]:
    """Parse a size such as `k - 1`, and declare any new name in it."""
    size = sympy.S.Zero
    for sign, word in re.findall(rf"([-−]?)\s*({_SIZE_NAME})", source):
        if word.isdecimal():
            value: Size = int(word[:10])
        elif not (symbol := find_symbol(word, scope)):
            symbol = Symbol(read_new_name(word, scope), kind="size")
            scope, value = add_symbol(scope, symbol), sympy.Symbol(symbol.name)
        elif (value := convert_to_size(symbol.term, scope)) is None:
            raise NotationError(f"{symbol.name} is already declared.")
        size += -value if sign else value
    is_linear = all(
        c.is_Integer and (part.is_Symbol or part == 1)
        for part, c in size.as_coefficients_dict().items()
    )
    is_small = abs(size.as_coeff_Add()[0]) <= MAX_FIXED_SIZE
    if not is_linear or not is_small or (size.is_number and size < 1):
        raise NotationError(f"A size is a name, or a number from 1 to {MAX_FIXED_SIZE}.")
    return scope, get_total_size((size,), scope)


def unify_size(scope: Scope, source: str, known: Size) -> Scope | None:
    """Make the size `source` equal `known`, by defining a new name in it. None if it differs."""
    extended, size = parse_size(scope, source)
    if size == known:
        return scope
    new_names = [name for name in extended.symbols if name not in scope.symbols]
    if len(new_names) != 1 or size.coeff(unknown := sympy.Symbol(new_names[0])) != 1:
        return None
    body = make_size_term(known - (size - unknown))
    return add_symbol(scope, Symbol(new_names[0], kind="defined", body=body))


def _rename_in_term(term: Term, old: str, new: str) -> Term:
    args = tuple(_rename_in_term(arg, old, new) for arg in term.args)
    if term.op in ("name", "call") and term.value == old:
        return replace(term, args=args, value=new, display=None)
    return term if args == term.args else replace(term, args=args, display=None)


def _rename_in_fact(fact: Fact, old: str, new: str) -> Fact:
    claims = tuple(
        Claim(c.relation, _rename_in_term(c.left, old, new), _rename_in_term(c.right, old, new))
        for c in fact.claims
    )
    if claims != fact.claims and len(claims) == 1 and claims[0].relation == "=":
        renamed = make_equation_fact([claims[0].left, claims[0].right], fact.kind)
        is_named = fact.label != fact.statement
        return replace(fact, claims=claims, statement=renamed.statement) if is_named else renamed
    return replace(fact, claims=claims)


def _release_name(scope: Scope, name: str) -> Scope:
    """Rename the defined symbol `name`, so that earlier lines keep their meaning without it."""
    new = name + REPLACED_SUFFIX
    if not scope.symbols[name].body or new in scope.symbols or not _VALID_NAME.fullmatch(new):
        raise NotationError(f"{name} is already declared.")
    symbols = {}
    for symbol in scope.symbols.values():
        body = symbol.body and _rename_in_term(symbol.body, name, new)
        symbol = replace(symbol, name=new if symbol.name == name else symbol.name, body=body)
        symbols[symbol.name] = symbol
    givens = tuple(_rename_in_fact(fact, name, new) for fact in scope.givens)
    stale_names = {key: cause for key, cause in scope.stale_names.items() if key != name}
    return replace(scope, symbols=symbols, givens=givens, stale_names=stale_names)


def may_have_same_shape(first: Shape, second: Shape) -> bool:
    """Return whether two shapes are equal, apart from sizes that inference has not determined."""
    pairs = (set(map(str, pair)) for pair in zip(first, second, strict=True))
    return all(len(pair) == 1 or any(x.startswith(UNKNOWN_SIZE) for x in pair) for pair in pairs)


def claim_name(scope: Scope, symbol: Symbol) -> Scope:
    """Add `symbol`, whose name may have had another meaning, and mark what used that as stale.

    A symbol that is only declared, with another shape, is unrelated to the earlier one.
    """
    existing = scope.symbols.get(symbol.name)
    if existing and (symbol.body or may_have_same_shape(existing.shape, symbol.shape)):
        scope = mark_dependents_stale(scope, symbol.name)
    elif not existing and resolve_name(symbol.name, scope):
        scope = mark_dependents_stale(scope, str(split_name(symbol.name)))
    return add_symbol(_release_name(scope, symbol.name) if existing else scope, symbol)


def is_response(symbol: Symbol, scope: Scope) -> bool:
    """Return whether `symbol` is a y that is defined by a model equation."""
    return symbol.name == "y" and bool(symbol.body) and scope.uses_random_symbol(symbol.term)


def is_restatable(symbol: Symbol, scope: Scope) -> bool:
    """Return whether a shape that is given for `symbol` describes it, and not a new symbol."""
    return not symbol.body or symbol.body.op in ("part", "block") or symbol.name == "y"


def declare_symbol(scope: Scope, symbol: Symbol) -> Scope:
    """Add `symbol`. It replaces an abbreviation of its name, and may restate any other symbol."""
    existing = scope.symbols.get(symbol.name)
    if existing and is_restatable(existing, scope):
        is_random = scope.uses_random_symbol(existing.term)
        kinds = ("fixed", existing.kind, "random" if is_random else "fixed")
        if existing.shape != symbol.shape or existing.kind == "size" or symbol.kind not in kinds:
            raise make_redeclaration_error(existing, symbol.shape)
        return scope
    return claim_name(scope, symbol)


def make_redeclaration_error(existing: Symbol, shape: Shape) -> NotationError:
    detail = "" if existing.shape == shape else f" as {format_shape(existing.shape)}"
    error = NotationError(f"{existing.name} is already declared{detail}.")
    error.size_conflicts = tuple(zip(existing.shape, shape, strict=True))
    return error
