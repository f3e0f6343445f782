"""Refusal of a size that is used as a real parameter, as the k of ridge regression often is."""

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.terms import Term


def make_size_parameter_error(name: str, source: str = "") -> NotationError:
    return NotationError(
        f"{name} is a size in this model, a whole number of rows or columns. If you mean a "
        f'parameter, such as a ridge penalty, use another letter: "lam > 0". If you mean the size, '
        f'{name} > 0 needs no given, and "c := {name}" lets you write c I.',
        source,
    )


def _is_size(term: Term, scope: Scope) -> bool:
    return term.op == "name" and term.value in scope.get_names_of_kind("size")


def _is_gram(term: Term) -> bool:
    return term.op == "mul" and any(factor.op == "transpose" for factor in term.walk())


def _find_penalty(term: Term, scope: Scope) -> str | None:
    """Return the size k if `term` is X'X + k I, (A + k I)^-1 or I + k A^-1."""
    is_inverse = term.op == "power" and term.value < 0
    total = term.args[0] if is_inverse else term
    for other, product in (total.args, total.args[::-1]) if total.op == "add" else ():
        for size, matrix in (product.args, product.args[::-1]) if product.op == "mul" else ():
            is_penalty = (
                is_inverse or _is_gram(other)
                if matrix.op == "identity"
                else other.op == "identity" and matrix.op == "power" and matrix.value < 0
            )
            if is_penalty and _is_size(size, scope):
                return str(size.value)
    return None


def validate_no_size_penalty(term: Term, scope: Scope, source: str) -> None:
    for part in term.walk():
        if name := _find_penalty(part, scope):
            raise make_size_parameter_error(name, source)


def validate_size_hypothesis(claim: Claim, scope: Scope, source: str) -> None:
    """Refuse `k > 0`, `k != 0` and `k = sigma^2/tau^2`, which no one assumes of a size."""
    for size, other in ((claim.left, claim.right), (claim.right, claim.left)):
        names = scope.collect_names(other)
        is_count = bool(names) and names <= set(scope.get_names_of_kind("size"))
        is_ratio = claim.relation == "=" and other.op == "div" and not is_count
        if _is_size(size, scope) and (
            other.op == "zero" or claim.relation == "invertible" or is_ratio
        ):
            raise make_size_parameter_error(size.value, source)
