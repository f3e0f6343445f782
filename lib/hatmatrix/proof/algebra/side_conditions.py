"""Side conditions: every inverse, logarithm, root, derivative and moment must exist."""

from functools import lru_cache

from hatmatrix.proof.algebra.definiteness import (
    NO_ASSUMPTIONS,
    Assumptions,
    prove_inequality,
    prove_invertible,
)
from hatmatrix.proof.algebra.normal_form.expansion import get_radicand, get_restricted_operand
from hatmatrix.proof.syntax.printer import tex, text
from hatmatrix.proof.syntax.scope import Scope, UndecidedError, is_placeholder
from hatmatrix.proof.syntax.terms import (
    MOMENTS,
    SCALAR,
    Size,
    Term,
    make_number,
    make_term,
    make_zero,
)


def check_side_conditions(scope: Scope, *terms: Term) -> Assumptions:
    """Return the givens that make `terms` well defined, or raise `UndecidedError`."""
    assumptions = NO_ASSUMPTIONS
    for part in scope.iter_reachable(*terms):
        assumptions |= check_operation(scope, part)
    return assumptions


def check_operation(scope: Scope, term: Term) -> Assumptions:
    """Return the givens that make `term` well defined, provided that its operands are."""
    if term.op in MOMENTS:
        return _check_moment(scope, term)
    if term.op in ("identity", "ones", "zero", "index"):
        sizes = filter(None, dict.fromkeys(term.shape))
        return NO_ASSUMPTIONS.union(*(_check_size(scope, size) for size in sizes))
    if term.op == "diff":
        if scope.has_moments(term.args[0]):
            raise UndecidedError("An expectation is not differentiated: work it out first.")
        return _check_differentiable(scope, term.args[0], *scope.collect_names(term.args[1]))
    if not (operand := get_restricted_operand(term)):
        return NO_ASSUMPTIONS
    if any(map(is_placeholder, operand.walk())):
        raise UndecidedError(
            "A function that contains a moment takes a random argument only if it is a "
            "polynomial in that parameter."
        )
    if term.op in ("log", "sqrt"):
        assumptions = prove_inequality(scope, operand, strictly=term.op == "log")
    else:
        assumptions = prove_invertible(scope, operand)
    if assumptions is None:
        raise UndecidedError(_describe_missing_condition(operand, term.op))
    return assumptions


@lru_cache(maxsize=4096)
def _check_differentiable(scope: Scope, term: Term, variable: str) -> Assumptions:
    """Only a rank, and a root or a norm of a singular operand, can be defined but not smooth."""
    if variable not in scope.collect_names(term):
        return NO_ASSUMPTIONS
    if term.op == "rank":
        raise UndecidedError("A rank is not differentiated: work it out first.")
    assumptions = NO_ASSUMPTIONS
    if term.op in ("sqrt", "norm"):
        if (found := prove_invertible(scope, radicand := get_radicand(term))) is None:
            condition = _describe_missing_condition(radicand, "div")
            raise UndecidedError(f"${tex(term)}$ may have no derivative. {condition}")
        assumptions = found
    operands = [body] if (body := scope.get_body(term)) else term.args
    if term.op == "power" and term.args[0].op == "norm" and term.value % 2 == 0:
        operands = term.args[0].args
    return assumptions.union(*(_check_differentiable(scope, x, variable) for x in operands))


def _check_size(scope: Scope, size: Size) -> Assumptions:
    """A size such as the n − k of `I_{n-k}` must be at least 1, as a declared one is."""
    coefficients = size.as_coefficients_dict()
    if min(coefficients.values()) > 0 or any(size in x.shape for x in scope.symbols.values()):
        return NO_ASSUMPTIONS
    total = make_zero(SCALAR)
    for symbol, count in coefficients.items():
        factor = make_number(1) if symbol == 1 else scope.symbols[symbol.name].term
        multiple = make_term("mul", make_number(abs(int(count))), factor)
        total = make_term("add" if count > 0 else "sub", total, multiple)
    if (assumptions := prove_inequality(scope, total, strictly=True)) is None:
        raise UndecidedError(f"The size ${size}$ may be 0. If it is not, give `{size} > 0`.")
    return assumptions


def _describe_missing_condition(operand: Term, operation: str) -> str:
    source = text(operand)
    if operation == "log":
        requirement, hypothesis = "positive", f"`{source} > 0`"
    elif operation == "sqrt":
        requirement = "nonnegative" if operand.is_scalar else "positive semidefinite"
        hypothesis = f"`{source} >= 0`"
    elif operand.is_scalar:
        requirement, hypothesis = "nonzero", f"`{source} > 0` or `{source} != 0`"
    else:
        requirement, hypothesis = "invertible", f"`{source} invertible`"
    return f"${tex(operand)}$ is not known to be {requirement}. If it is, give {hypothesis}."


def _check_moment(scope: Scope, moment: Term) -> Assumptions:
    for part in scope.iter_reachable(moment):
        if (operand := get_restricted_operand(part)) and scope.is_random(operand):
            raise UndecidedError(
                f"${tex(part)}$ is not a polynomial: its expectation may not exist."
            )
    return scope.get_fixed_hypotheses(moment)
