"""Hypotheses: statements that are assumed, distributions, and what the moments are given."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from hatmatrix.proof.syntax import parser, statements
from hatmatrix.proof.syntax.building.functions import list_conditioned_names
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.fingerprints import are_identical
from hatmatrix.proof.syntax.givens.symbols import add_fact
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.printer import tex
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.sizes import validate_size_hypothesis
from hatmatrix.proof.syntax.terms import Term, make_term

_CONDITION = re.compile(r"(?<!\|)\|(?!\|)([^|()\[\]]+)[)\]]")


def _remove_fixed_names(scope: Scope, names: set[str]) -> set[str]:
    """Return those of `names` that are not fixed. Raise if only a function of one is fixed."""
    subjects = [claim.left for claim in scope.claims if claim.relation == "fixed"]
    for subject in subjects:
        with suppress(NotationError):
            names = names - list_conditioned_names([subject], scope)
    if partly_fixed := names & scope.collect_names(*subjects):
        name = min(partly_fixed)
        raise NotationError(
            f'Only a block or a function of {name} is given as fixed. Give "{name} fixed", or '
            "declare its fixed and random parts as separate symbols."
        )
    return names


def add_design_names(scope: Scope, names: set[str]) -> Scope:
    """Make `names` random symbols that are constant within a conditional moment."""
    if scope.normal_names and not scope.design_names:
        raise NotationError('State the distribution conditionally too: "eps | X ~ N(0, V)".')
    symbols = dict(scope.symbols)
    for name in names:
        if symbols[name].kind not in ("fixed", "random", "positive") or name in scope.normal_names:
            raise NotationError(f"A moment cannot be conditional on {name}.")
        if symbols[name].kind == "random":
            symbols[name] = replace(symbols[name], kind="fixed")
    return replace(
        scope,
        symbols=symbols,
        design_names=scope.design_names | names,
        declared_not_fixed=scope.declared_not_fixed - names,
    )


def propagate_randomness(scope: Scope) -> Scope:
    """Make each symbol that is "a function of X" random, if a later given made X random."""
    for name, arguments in scope.function_arguments.items():
        if scope.symbols[name].body:
            continue
        extended = scope
        if any(scope.is_random(scope.symbols[argument].term) for argument in arguments):
            if name not in scope.declared_not_fixed:
                extended = replace(scope, declared_not_fixed=scope.declared_not_fixed | {name})
        elif arguments & scope.design_names and name not in scope.design_names:
            extended = add_design_names(scope, {name})
        if extended is not scope:
            return propagate_randomness(extended)
    return scope


def validate_no_restricted_hypothesis(scope: Scope, first: str, second: str) -> None:
    """Raise if the line `first != second` could restrict an earlier hypothesis."""
    for claim in scope.claims:
        indices = claim.left.free_indices + claim.right.free_indices
        if {first, second} <= {index.value.name for index in indices if not index.args}:
            raise NotationError(
                f'"{first} != {second}" may or may not restrict a hypothesis before it. Write '
                f'"for {first} != {second}" after each relation that it restricts.'
            )


def adopt_conditions(scope: Scope, source: str) -> Scope:
    """Make the symbols that `source` conditions on the design, unless the model has one."""
    if scope.condition_names or "|" not in source:
        return scope
    for match in _CONDITION.finditer(source):
        if source.count("|", source.rfind("=", 0, match.start()) + 1, match.start()) % 2:
            continue  # the closing bar of an absolute value
        listed = parser.ENUMERATION.sub(r"\1", match[1]).split(",")
        conditions = [parser.parse_expression(condition, scope) for condition in listed]
        names = _remove_fixed_names(scope, list_conditioned_names(conditions, scope))
        if names := names.difference(scope.get_names_of_kind("size", "ones", "groups")):
            return replace(add_design_names(scope, names), condition_names=frozenset(names))
    return scope


def _uses_random_symbol(scope: Scope, term: Term) -> bool:
    """Return whether `term` uses a random symbol outside every moment and plim."""
    limits = {part for part in scope.iter_reachable(term) if part.op == "plim"}
    parts = scope.iter_reachable(term, into_moments=False, excluded=limits)
    return any(part.op == "name" and part.value in scope.random_names for part in parts)


def _make_normal_fact(scope: Scope, source: str, conditions: str) -> Fact:
    distribution = statements.parse_distribution(scope, source)
    assert distribution
    term, name = replace(distribution.term, display=None), re.split("[~∼]", source)[0].strip()
    if term.op != "name" or term.value not in scope.random_names:
        raise NotationError(
            f'Only a symbol declared as in "u: n x 1 random" has a distribution, not {name}.'
        )
    if distribution.family != "normal":
        raise NotationError("The only distribution that can be assumed is N(mean, variance).")
    value = parser.parse_expression(f"E[{name}|{conditions}]", scope).value if conditions else None
    if scope.condition_names and not value:
        given = ", ".join(sorted(scope.condition_names))
        raise NotationError(f'State the distribution conditionally: "{name} | {given} ~ N(…)".')
    pairs = zip("EV", distribution.parameters, strict=True)
    claims = [Claim("=", make_term(op, term, value=value), parameter) for op, parameter in pairs]
    given = rf" \mid {', '.join(tex(scope.symbols[n].term) for n in value)}" if value else ""
    markdown = rf"${tex(term)}{given} \sim N({tex(claims[0].right)}, {tex(claims[1].right)})$"
    if others := [n for n in scope.normal_names if n != term.value]:
        markdown += f" jointly with ${', '.join(tex(scope.symbols[n].term) for n in others)}$"
    claims.append(Claim("normal", term, term))
    return Fact(f"{term.value} normal", markdown, markdown, "given", tuple(claims))


def make_fixed_fact(scope: Scope, name: str) -> Fact:
    term = parser.parse_expression(name, scope)
    if scope.uses_random_symbol(term) or scope.collect_names(term) & scope.design_names:
        raise NotationError(f"{name} is random.", name)
    markdown = f"${tex(term)}$ fixed"
    return Fact(f"{name} fixed", markdown, markdown, "given", (Claim("fixed", term, term),))


def _make_selector_fact(scope: Scope, names: list[str]) -> Fact:
    """Parse `I = [P Q]`: P and Q are column blocks of I, so X P and X Q partition X."""
    blocks = [parser.parse_expression(name, scope) for name in names]
    size = blocks[0].shape[0]
    if sum(block.shape[1] for block in blocks) != size or any(b.shape[0] != size for b in blocks):
        raise NotationError(f"Side by side, {' and '.join(names)} do not make a square matrix.")
    lines = [f"{a}'{b} = {'I' if a == b else 0}" for a in names for b in names]
    lines.append(" + ".join(f"{name} {name}'" for name in names) + " = I")
    claims = tuple(c for line in lines for c in statements.parse_statement(scope, line).claims)
    markdown = "$I = [" + r" \; ".join(map(tex, blocks)) + "]$"
    return Fact(f"I = [{' '.join(names)}]", markdown, markdown, "given", claims, ("blocks",))


def add_hypothesis(scope: Scope, source: str, distinct: Iterable[tuple[str, str]] = ()) -> Scope:
    if match := re.fullmatch(r"([^|~∼]+)(?:\|([^|~∼]+))?([~∼].+)", source):
        scope = adopt_conditions(scope, f"|{match[2]}]") if match[2] else scope
        fact = _make_normal_fact(scope, match[1] + match[3], match[2])
    elif match := re.fullmatch(rf"I ?= ?\[ ?({WORD}(?:,? {WORD})+) ?\]", source):
        fact = _make_selector_fact(scope, re.split(",? ", match[1]))
    else:
        scope = adopt_conditions(scope, source)
        fact = statements.parse_statement(scope, source, distinct)
    return add_hypothesis_fact(scope, fact, source)


def add_hypothesis_fact(scope: Scope, fact: Fact, source: str) -> Scope:
    for claim in fact.claims:
        validate_size_hypothesis(claim, scope, source)
        sides = claim.left, claim.right
        if claim.relation == "=" and any(_uses_random_symbol(scope, side) for side in sides):
            if all(
                c.relation == "=" and are_identical(scope, c.left, c.right) for c in fact.claims
            ):
                return scope
            raise NotationError(
                "An equation that is assumed may mention random symbols only inside E, V or Cov. "
                "Define the quantity with :=, or use data_model(), where y is fixed.",
                source,
            )
    claims = tuple(part for claim in fact.claims for part in _expand_definiteness(claim))
    return add_fact(scope, replace(fact, claims=claims))


def _expand_definiteness(claim: Claim) -> tuple[Claim, ...]:
    """Return `B > 0`, for a matrix B, as the claims of `B positive definite`."""
    matrix = claim.left
    if claim.relation != ">" or matrix.is_scalar or claim.right.op != "zero":
        return (claim,)
    symmetric = Claim("=", make_term("transpose", matrix), matrix)
    return symmetric, Claim("positive definite", matrix, matrix)
