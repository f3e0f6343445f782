"""What a step's facts visibly do to the text of its sides."""

from dataclasses import replace

from hatmatrix.exercises.derivations.goals import (
    are_algebraically_equal,
    contains_product,
    is_beside_operand,
)
from hatmatrix.proof import Fact, Step, Term
from hatmatrix.proof.checking.justification import (
    Justification,
    collect_written_names,
    count_leaves,
    defines_inverse,
    is_condition,
)
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import MOMENTS


def gives_name(fact: Fact) -> bool:
    """Return whether `fact` is a definition, or an equation for a name, as e = M y is."""
    return fact.kind == "definition" or (
        [(claim.relation, claim.left.op) for claim in fact.claims] == [("=", "name")]
    )


def substitute_names(scope: Scope, step: Step, facts: Justification) -> tuple[Term, Term]:
    """Return the sides of `step`, after writing out each name that `facts` give."""
    claims = [fact.claims[0] for fact in facts if gives_name(fact)]
    bodies = {claim.left.value: claim.right for claim in claims}

    def substitute(term: Term) -> Term:
        if term.op == "call" and term.value in bodies:
            return scope.get_body(term) or term
        if term.op == "name":
            return bodies.get(term.value, term)
        return replace(term, args=tuple(map(substitute, term.args)))

    left, right = step.left, step.right
    for _ in bodies:  # one body may contain another name
        left, right = substitute(left), substitute(right)
    return left, right


def is_substitution(
    scope: Scope, step: Step, facts: Justification, may_repeat_factors: bool = False
) -> bool:
    """Return whether `step` only writes out names, or reorders what is written."""
    if not all(gives_name(fact) or is_condition(fact) for fact in facts):
        return False
    sides = substitute_names(scope, step, facts)
    left, right = map(count_leaves, sides)
    is_repeated = may_repeat_factors and left.keys() == right.keys() and left <= right
    # (y - H y)'(y - H y) and y'y - (H y)'(H y) have the same leaves.
    return (left == right or is_repeated) and (
        step.relation != "=" or are_algebraically_equal(scope, *sides)
    )


def is_applied_directly(fact: Fact, step: Step, facts: Justification) -> bool:
    """Return whether `step` writes what `fact` replaces. `facts` are all that the step uses."""
    sides = step.left, step.right
    if defines_inverse(fact):
        name, body = fact.claims[0].left, fact.claims[0].right
        if any(is_beside_operand(side, name, body.args[0]) for side in sides):
            return True
    if gives_name(fact):
        name, body = fact.claims[0].left, fact.claims[0].right
        if name.op == "call" and name.value not in collect_written_names(*sides):
            return True  # it is in the body of a function that the step writes out
        leaves = sorted(map(count_leaves, sides), key=lambda counts: counts[name.value])
        replaced = {other.claims[0].left.value for other in facts if gives_name(other)}
        body_names = collect_written_names(body) - collect_written_names(*name.args) - replaced
        is_replaced = leaves[0][name.value] < leaves[1][name.value]
        return is_replaced and bool(body_names) and body_names <= leaves[0].keys()
    moments = [part for side in sides for part in side.walk() if part.op in MOMENTS]
    return any(
        any(collect_written_names(m) <= collect_written_names(claim.left) for m in moments)
        if claim.left.op in MOMENTS
        else any(contains_product(side, claim.left) for side in sides)
        for claim in fact.claims
    )
