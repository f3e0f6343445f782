"""How a term depends on a symbol: its degree, and dependence that is not written in the term.

docs/semantics.md states the rules.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.terms import MOMENTS, SCALAR, Term, make_term


def compute_random_degree(scope: Scope, term: Term) -> float:
    """Return an upper bound on the degree of `term` in the random symbols.

    It is infinite unless `term` is a polynomial in them with fixed coefficients.
    """

    @cache
    def compute_degree(term: Term) -> float:
        if not scope.is_random(term):
            return 0
        if body := scope.get_body(term):
            return compute_degree(body)
        degrees = [compute_degree(arg) for arg in term.args]
        match term.op:
            case "name" if term.value in scope.random_names:
                return 1
            case "mul":
                return sum(degrees)
            case "power" if term.args[0].op == "norm" and term.value > 0 and term.value % 2 == 0:
                return term.value * compute_degree(term.args[0].args[0])
            case "power" if term.value > 0:
                return term.value * degrees[0]
            case "div" | "diff" if not degrees[1]:
                return degrees[0]
            case "add" | "sub" | "neg" | "transpose" | "tr":
                return max(degrees)
            case "entry" | "sum" | "mean" | "diag" | "block" | "part":
                return max(degrees)
        return math.inf

    return compute_degree(term)


def compute_moment_order(scope: Scope, *terms: Term) -> float:
    """Return the highest order of any moment in `terms`, or 0 if they contain none."""
    orders = [0.0]
    for part in scope.iter_reachable(*terms):
        if part.op in MOMENTS:
            operands = part.args * 2 if part.op == "V" else part.args
            orders.append(sum(compute_random_degree(scope, operand) for operand in operands))
    return max(orders)


def _collect_moment_keys(scope: Scope, claim: Claim) -> set[Hashable]:
    """Return (name, is_mean) for each random symbol inside a moment of `claim`."""
    return {
        (name, compute_moment_order(scope, part) == 1)
        for part in scope.iter_reachable(claim.left, claim.right)
        if part.op in MOMENTS
        for name in scope.collect_names(part).intersection(scope.random_names)
    }


def _find_ties(
    scope: Scope, variable: str, claims: Iterable[Claim]
) -> tuple[set[Hashable], list[Claim]]:
    """Return what the equations in `claims` tie to `variable`, and the equations that do so."""
    moment_keys = {c: _collect_moment_keys(scope, c) for c in claims if c.relation == "="}
    key_counts = Counter(key for keys in moment_keys.values() for key in keys)
    # The only equation on a moment is solved for that moment, and restricts no symbol.
    pending = [
        claim
        for claim, keys in moment_keys.items()
        if not (keys and (claim.left.op in MOMENTS or claim.right.op in MOMENTS))
        or any(key_counts[key] > 1 for key in keys)
    ]
    tied: set[Hashable] = {variable}
    tying_claims: list[Claim] = []
    while reached := [
        c for c in pending if tied & (scope.collect_names(c.left, c.right) | moment_keys[c])
    ]:
        for claim in reached:
            pending.remove(claim)
            tying_claims.append(claim)
            solvable_shapes = [SCALAR, claim.left.shape, claim.left.shape[::-1]]
            solvable_shapes += [  # x_i = t z_i is an equation between whole columns
                part.args[0].shape
                for side in (claim.left, claim.right)
                for part in side.walk()
                if part.op == "entry" and part.is_scalar
                if part.free_indices and set(part.free_indices) <= set(side.free_indices)
            ]
            tied |= moment_keys[claim] | {
                name
                for name in scope.collect_free_names(claim.left, claim.right)
                if scope.symbols[name].shape in solvable_shapes
            }
    return tied - {variable}, tying_claims


def find_tied_term(scope: Scope, term: Term, variable: str, claims: Iterable[Claim]) -> Term | None:
    """Return a part of `term` that an equation in `claims` could define in terms of `variable`."""
    tied, tying_claims = _find_ties(scope, variable, claims)
    tied |= {  # after "A is a function of B", A varies with B
        name
        for name, arguments in scope.function_arguments.items()
        if not {variable, *tied}.isdisjoint(
            scope.collect_names(*(scope.symbols[argument].term for argument in arguments))
        )
    }
    if not tied and not tying_claims:
        return None
    side_pairs = [pair for c in tying_claims for pair in ((c.left, c.right), (c.right, c.left))]
    tied_sides = {
        side
        for side, _ in side_pairs
        if (names := scope.collect_free_names(side)) and variable not in names
    }
    # The constraint R beta - r of a Lagrangian would be constant under the other reading.
    is_scalar = scope.symbols[variable].shape == SCALAR
    constraints = set() if is_scalar else {make_term("sub", *pair) for pair in side_pairs}
    for part in scope.iter_reachable(term, excluded=constraints):
        if part in tied_sides or (part.op == "name" and part.value in tied):
            return part
    return None


def find_hidden_dependency(scope: Scope, body: Term, parameters: Sequence[str]) -> str | None:
    """Describe how a function's `body` could depend on a parameter where it is not written."""
    for parameter in parameters:
        for part in body.walk():
            symbol = scope.symbols.get(part.value) if part.op in ("name", "call") else None
            if symbol and symbol.body:
                bound_names = {own.value for own in symbol.parameters}
                if parameter in scope.collect_names(symbol.body) - bound_names:
                    return f"{symbol.name} is defined in terms of {parameter}"
        # Each other parameter is bound by the call, whatever the equations say of its symbol.
        placeholders = {
            name: scope.make_placeholder("", scope.symbols[name].term)
            for name in parameters
            if name != parameter
        }
        if tied := find_tied_term(scope, body.substitute(placeholders), parameter, scope.claims):
            return f"an equation ties {text(tied)} to {parameter}"
        if scope.has_moments(body):
            names = _find_ties(scope, parameter, scope.claims)[0] | {parameter}
            for claim in scope.claims:
                sides = claim.left, claim.right
                if scope.has_moments(*sides) and names & scope.collect_names(*sides):
                    return f"the model's moments depend on {parameter}"
    return None
