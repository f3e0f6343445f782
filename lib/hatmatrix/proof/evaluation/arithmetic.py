"""Exact arithmetic on numbers and matrices: signs, LDL factors, and the cost of an operation."""

import math
from functools import lru_cache
from itertools import batched, chain
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext

from hatmatrix.proof.evaluation.entries import Entry, Polynomial, is_rational
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.syntax.scope import StepLimitError, UndecidedError
from hatmatrix.proof.syntax.terms import Term

_MAX_NUMBER_BITS = 20_000
_MAX_EXPANDED_TERMS = 10**9
_MAX_SIMPLIFIED_TERMS = 1000
_MONOMIAL_PRODUCTS_PER_STEP = 4
_STEPS_PER_NODE = 3
_EXPANDED_TERMS_PER_STEP = 20  # most terms of the upper bound are collected
_INTERVALS = MPIntervalContext()
_INTERVALS.dps = 300


class UndefinedValueError(Exception):
    """`term` has no value on this instance."""

    def __init__(self, term: Term | None) -> None:
        self.term = term


def compute_sign(number: Any) -> int:
    """Return −1, 0 or 1. An irrational expression counts as 0 if 300 digits show no sign."""
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    interval = _enclose(number)
    return (interval.a > 0) - (interval.b < 0)


@lru_cache(maxsize=4096)
def _enclose(number: Any) -> Any:
    """Return an interval that contains `number`. `evalf` is exponential in the nesting depth."""
    if number.is_Rational:
        return _INTERVALS.mpf(number.p) / number.q
    if number is sympy.pi:
        return +_INTERVALS.pi
    operands = list(map(_enclose, number.args))
    if number.is_Add or number.is_Mul:
        return sum(operands) if number.is_Add else math.prod(operands)
    if number.is_Pow and number.exp.is_Integer:
        return operands[0] ** int(number.exp)
    if number.func is sympy.Abs:
        return abs(operands[0])
    if not (number.is_Pow or number.func is sympy.log) or operands[0].b < 0:
        raise UndecidedError("The sign of a number could not be computed.")
    operand = abs(operands[0])  # the interval of an exact 0 has negative points
    return operand ** operands[1] if number.is_Pow else _INTERVALS.log(operand)


def is_zero(number: Any) -> bool:
    return not compute_sign(number)


def is_exactly_zero(number: Any) -> bool:
    """Return whether `number` is 0. Raise if neither its digits nor its expansion settle that."""
    if compute_sign(number):
        return False
    numerator = number.as_numer_denom()[0]
    if count_expanded_terms(numerator) > _MAX_SIMPLIFIED_TERMS or numerator.expand() != 0:
        raise UndecidedError("A number is too close to 0 for its sign to be found.")
    return True


def are_equal(left: ExactMatrix, right: ExactMatrix) -> bool:
    """Return whether two matrices of numbers have the same shape and entries."""
    return left.shape == right.shape and (left == right or not any(map(compute_sign, left - right)))


def decompose_ldl(matrix: ExactMatrix) -> tuple[ExactMatrix, list[Any]]:
    """Return L and the diagonal of D in `matrix` = L D L'. Raise unless it is semidefinite."""

    def simplify(entry: Any) -> Any:
        if entry.is_Rational:
            return entry
        if entry.is_number and is_exactly_zero(entry):
            return sympy.S.Zero
        return entry if entry.is_number else sympy.cancel(entry)

    size, diagonal = matrix.rows, []
    if matrix != matrix.T and any(map(simplify, matrix - matrix.T)):
        raise UndefinedValueError(None)
    rest = [list(map(simplify, row)) for row in batched(matrix, size, strict=True)]
    lower = [[int(i == j) for j in range(size)] for i in range(size)]
    for j in range(size):
        diagonal.append(pivot := rest[j][j])
        is_negative = compute_sign(pivot) < 0 if pivot.is_number else pivot.is_negative
        nonzero_rows = [i for i in range(j + 1, size) if rest[i][j] != 0]
        if is_negative or (pivot == 0 and nonzero_rows):
            raise UndefinedValueError(None)
        for i in nonzero_rows:
            lower[i][j] = multiplier = rest[i][j] / pivot
            for column in range(j + 1, size):
                rest[i][column] = simplify(rest[i][column] - multiplier * rest[j][column])
    return ExactMatrix(size, size, chain(*lower)), diagonal


def count_expanded_terms(expression: Any) -> int:
    """Return an upper bound on the term count of `expression` once it is multiplied out."""
    if expression.is_Add:
        count = sum(map(count_expanded_terms, expression.args))
    elif expression.is_Mul:
        count = math.prod(map(count_expanded_terms, expression.args))
    elif expression.is_Pow and expression.exp.is_Integer:
        base_count, exponent = count_expanded_terms(expression.base), abs(int(expression.exp))
        count = math.comb(base_count + min(exponent, 1000) - 1, min(exponent, 1000))
    else:
        count = max(map(count_expanded_terms, expression.args), default=1)
    return min(count, _MAX_EXPANDED_TERMS)


@lru_cache(maxsize=4096)
def _count_nodes(expression: Any) -> int:
    """Return the size of the tree of `expression`, in which a repeated part counts each time."""
    return 1 + sum(map(_count_nodes, expression.args))


def estimate_expansion_cost(expression: Any) -> int:
    """Estimate the steps of multiplying out the SymPy `expression`."""
    term_count = count_expanded_terms(expression)
    return _STEPS_PER_NODE * _count_nodes(expression) + term_count // _EXPANDED_TERMS_PER_STEP


def _estimate_number_cost(bit_count: int) -> int:
    if bit_count > _MAX_NUMBER_BITS:
        raise StepLimitError("The numbers grew too large.")
    return 1 + bit_count // 256


def _estimate_entry_cost(entry: Entry) -> int:
    if is_rational(entry):
        return _estimate_number_cost(entry.numerator.bit_length() + entry.denominator.bit_length())
    if isinstance(entry, Polynomial):
        bit_count = max(map(int.bit_length, entry.terms.values())) + entry.denominator.bit_length()
        return len(entry.terms) * (_estimate_number_cost(bit_count) + entry.degree // 16)
    total = 0
    for part in sympy.Add.make_args(entry):
        coefficient = part.as_coeff_Mul(rational=True)[0]
        total += _estimate_number_cost(coefficient.p.bit_length() + coefficient.q.bit_length())
        total += 0 if part.is_Rational else len(part.args) // 2
    return total


def estimate_cost(matrix: ExactMatrix) -> int:
    """Estimate the cost of `matrix` in steps, from its term count and its numbers' bit lengths."""
    if matrix.is_rational:
        bit_counts = [x.numerator.bit_length() + x.denominator.bit_length() for x in matrix.entries]
        if max(bit_counts, default=0) < 256:
            return len(bit_counts)
    return sum(map(_estimate_entry_cost, matrix.entries))


def estimate_product_cost(left: ExactMatrix, right: ExactMatrix) -> int:
    """Estimate the steps of multiplying matrices that are not both rational."""
    cost = estimate_cost(left) * estimate_cost(right)
    if left.cols == right.rows:
        cost //= left.cols
    if left.has_expressions or right.has_expressions:
        return cost
    return cost // _MONOMIAL_PRODUCTS_PER_STEP
