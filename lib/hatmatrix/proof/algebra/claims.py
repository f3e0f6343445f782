"""Whether a list of facts implies an equation, an inequality or a property."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hatmatrix.proof.algebra import definiteness, prover
from hatmatrix.proof.algebra.definiteness import NO_ASSUMPTIONS, Assumptions, union_or_none
from hatmatrix.proof.algebra.simplification import SIMPLIFIED_OPERATIONS, Simplifier, write_out
from hatmatrix.proof.algebra.sum_of_squares import get_claim_subject, is_sum_of_squares
from hatmatrix.proof.syntax.quantifiers import find_unsupported_entry, has_operation
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.terms import Term, make_term, make_zero


def prove_claim(
    scope: Scope, claim: Claim, facts: Sequence[Fact], step_limit: int
) -> Assumptions | None:
    """Return None unless `facts` imply `claim` wherever its sides are defined.

    The givens that are returned are needed as well, for a rank, a sign or an inverse.
    """
    assumptions = NO_ASSUMPTIONS
    facts = [fact for fact in facts if not _needs_larger_size(scope, fact, claim)]
    if has_operation(scope, SIMPLIFIED_OPERATIONS, claim.left, claim.right):
        quick_limit = min(step_limit, prover.QUICK_STEP_LIMIT)
        if (unsimplified := _prove_relation(scope, claim, facts, quick_limit)) is not None:
            return unsimplified
        claim, facts, assumptions = _simplify(scope, claim, facts)
    return union_or_none([assumptions, _prove_relation(scope, claim, facts, step_limit)])


def _needs_larger_size(scope: Scope, fact: Fact, claim: Claim) -> bool:
    """A result about x_2 says nothing of the instances that have one entry."""
    if fact.kind != "result":
        return False
    return bool(find_unsupported_entry(scope, fact.sides, (claim.left, claim.right)))


def _simplify(
    scope: Scope, claim: Claim, facts: Sequence[Fact]
) -> tuple[Claim, list[Fact], Assumptions]:
    names = {fact.claims[0].left.value for fact in facts if fact.kind == "definition"}
    simplifier = Simplifier(scope, names)

    def simplify_sides(claim: Claim) -> Claim:
        return Claim(claim.relation, *map(simplifier.simplify, (claim.left, claim.right)))

    has_determinant = has_operation(scope, ("det",), claim.left, claim.right)
    consequences = []
    for assumed in prover.get_assumed_claims(scope, facts):
        rows, columns = assumed.left.shape
        sides = (assumed.left, assumed.right)
        if has_operation(scope, SIMPLIFIED_OPERATIONS, *sides):
            consequences.append(simplify_sides(assumed))
        elif has_determinant and assumed.relation == "=" and rows == columns != 1:
            consequences.append(simplify_sides(Claim("=", *(make_term("det", x) for x in sides))))
    claim = simplify_sides(claim)
    extra = Fact.from_claims(*consequences, *simplifier.bounds)
    return claim, [*facts, extra], simplifier.assumptions


def _prove_relation(
    scope: Scope, claim: Claim, facts: Sequence[Fact], step_limit: int
) -> Assumptions | None:
    if claim.relation == "=":
        is_proved = prover.is_provable(scope, claim.left, claim.right, facts, step_limit)
        return NO_ASSUMPTIONS if is_proved else None
    if claim.relation == "invertible":
        return definiteness.prove_invertible(scope, claim.left)
    if claim.relation not in (">", ">=", "positive definite"):
        return None
    return definiteness.find_first_proof(_iter_inequality_attempts(scope, claim, facts, step_limit))


def _iter_inequality_attempts(
    scope: Scope, claim: Claim, facts: Sequence[Fact], step_limit: int
) -> Iterator[Assumptions | None]:
    subject, strictly = get_claim_subject(claim), claim.relation != ">="
    if is_sum_of_squares(scope, subject, facts, step_limit, strictly):
        yield NO_ASSUMPTIONS
    yield definiteness.prove_positive(scope, subject, strictly)
    signs = {
        Claim(">" if is_strict else ">=", part, make_zero(part.shape)): assumptions
        for part in scope.iter_reachable(subject)
        if part.op in ("sum", "tr", "det", "diag", "entry", "V") and part.shape[0] == part.shape[1]
        for is_strict in (False, True)
        if (assumptions := definiteness.prove_positive(scope, part, is_strict)) is not None
    }
    sign_facts = [*facts, Fact.from_claims(*signs)]
    if signs and is_sum_of_squares(scope, subject, sign_facts, step_limit, strictly):
        yield union_or_none(signs.values())
    if subject.op == "sub":
        left, right = (write_out(scope, side, scope.symbols) for side in subject.args)
        relation = replace(claim, relation=">" if strictly else ">=")
        if (left.op, left.value) == (right.op, right.value) == ("power", -1):
            # Inversion reverses the order of positive definite matrices.
            inner = replace(relation, left=right.args[0], right=left.args[0])
            positive = definiteness.prove_inequality(scope, left.args[0], strictly=False)
            yield union_or_none([positive, _prove_relation(scope, inner, facts, step_limit)])
        elif _is_monotone(left, right):
            inner = replace(relation, left=left.args[0], right=right.args[0])
            yield _prove_relation(scope, inner, facts, step_limit)
    if strictly and (invertible := definiteness.prove_invertible(scope, subject)) is not None:
        weak = Claim(">=", subject, make_zero(subject.shape))
        yield union_or_none([invertible, _prove_relation(scope, weak, facts, step_limit)])


def _is_monotone(term: Term, other: Term) -> bool:
    """Return whether both apply one strictly increasing operation, in the definite order."""
    if (term.op, term.args[1:]) != (other.op, other.args[1:]):
        return False
    if not term.args or term.args[0].shape != other.args[0].shape:
        return False
    if term.op == "entry":
        return len(term.args) == 3 and term.args[1] == term.args[2]
    return term.op in ("tr", "log", "sqrt") or (term.op == "sum" and not term.args[1].args)
