"""The declarations that `Model.given` takes: shapes, definitions and hypotheses."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from hatmatrix._formatting import escape_markdown
from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.inference import add_line
from hatmatrix.proof.syntax.parser import split_top_level
from hatmatrix.proof.syntax.parsing.tokens import MAX_LENGTH
from hatmatrix.proof.syntax.printer import format_equation_tex, tex, text
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope, Symbol
from hatmatrix.proof.syntax.statements import (
    Distribution,
    make_equation_fact,
    parse_distribution,
    parse_statement,
)

__all__ = [
    "Distribution",
    "add_declaration",
    "build_scope",
    "get_definitions",
    "make_equation_fact",
    "parse_distribution",
    "parse_statement",
    "split_fact_name",
    "validate_fact_name",
]

MAX_DECLARATIONS = 150


def split_fact_name(line: str) -> tuple[str, str]:
    """Split `statement | name`. Other bars are conditions, or come in pairs around a term."""
    *parts, name = split_top_level(line, r"(?<!\\)\|")
    if (len(parts) % 2 == 0 and "~" not in line) or not parts or re.search(r"~|\\sim|\]", name):
        return line, ""
    return "|".join(parts), " ".join(name.split())


def add_declaration(scope: Scope, line: str) -> Scope:
    """Return `scope` extended by the declaration `line`. `… | name` names a hypothesis."""
    if len(line) > MAX_LENGTH or len(scope.symbols) + len(scope.givens) > MAX_DECLARATIONS:
        raise NotationError(
            f"A model takes {MAX_DECLARATIONS} declarations of {MAX_LENGTH} characters at most."
        )
    source, name = split_fact_name(line)
    with parser.translate_source(source) as plain:
        return add_line(scope, plain, name, _name_fact)


@lru_cache(maxsize=1024)
def build_scope(lines: tuple[str, ...]) -> Scope:
    """Build the scope of `lines`. Equal declarations share it, and so its cached proofs."""
    return add_declaration(build_scope(lines[:-1]), lines[-1]) if lines else Scope()


def _name_fact(name: str, fact: Fact, scope: Scope) -> Fact:
    validate_fact_name(name, scope, scope.givens)
    return replace(fact, text=name, label=escape_markdown(name), aliases=(fact.text,))


def validate_fact_name(name: str, scope: Scope, facts: Iterable[Fact]) -> None:
    if not re.fullmatch(r"[^\W_][\w '’.-]{0,39}", name) or " and " in name:
        raise ValueError(f"Name a fact with up to 40 letters, digits and spaces, not {name!r}.")
    if name in scope.symbols or any(name.lower() == fact.text.lower() for fact in facts):
        raise ValueError(f"{name!r} already names something else.")


@lru_cache(maxsize=256)
def get_definitions(scope: Scope) -> tuple[Fact, ...]:
    return tuple(_make_definition_fact(symbol) for symbol in scope.symbols.values() if symbol.body)


def _make_definition_fact(symbol: Symbol) -> Fact:
    assert symbol.body
    head = replace(symbol.term, op="call", args=symbol.parameters)
    head = head if symbol.parameters else symbol.term
    shown = head if symbol.is_indexed else symbol.term
    return Fact(
        f"definition of {text(shown)}",
        f"definition of ${tex(shown)}$",
        f"${format_equation_tex(head, symbol.body)}$",
        "definition",
        (Claim("=", head, symbol.body),),
        (symbol.name,),
    )
