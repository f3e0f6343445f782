"""The operations of the notation on exact matrices that depend on nothing but their operands."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import batched
from typing import Any

import mpmath
import sympy

from hatmatrix.proof.evaluation.arithmetic import (
    UndefinedValueError,
    compute_sign,
    decompose_ldl,
    is_exactly_zero,
)
from hatmatrix.proof.evaluation.entries import sum_products
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.syntax.scope import StepLimitError, UndecidedError
from hatmatrix.proof.syntax.terms import Size, Term

OPERATIONS = ("entry", "mean", "diag", "block", "part", "norm", "sqrt", "det", "rank", "size_power")
_ROOT_DIGITS = 50
_MAX_ROOT_DENOMINATOR = 10**12


def evaluate_size(size: Size, values: Mapping[Any, Any]) -> int:
    if size.is_Integer:
        return int(size)
    if size.is_Symbol:
        return int(values[size.name].entries[0])
    return int(size.xreplace({symbol: values[symbol.name][0] for symbol in size.free_symbols}))


def get_part_slices(part: Term, values: Mapping[Any, Any]) -> tuple[slice, ...]:
    slices = []
    for sizes, position in zip(part.value[:2], part.value[2:], strict=True):
        lengths = [evaluate_size(size, values) for size in sizes]
        slices.append(slice(sum(lengths[:position]), sum(lengths[: position + 1])))
    return tuple(slices)


def apply_operation(
    term: Term, operands: Sequence[ExactMatrix], values: Mapping[Any, Any]
) -> ExactMatrix:
    """Return the value of `term`, given those of its arguments. `values` has the sizes."""
    first = operands[0]
    match term.op:
        case "entry":
            row, *columns = (unit.entries.index(1) for unit in operands[1:])
            entries = first.get_rows()[row]
            return (
                ExactMatrix.column(entries[columns[0]]) if columns else ExactMatrix.column(*entries)
            )
        case "mean":
            weight = Fraction(1, first.rows)
            return ExactMatrix.column(sum_products((weight, entry) for entry in first.entries))
        case "diag":
            return ExactMatrix.diagonal(first.entries)
        case "block":
            return ExactMatrix.from_blocks(batched(operands, len(term.value[1]), strict=True))
        case "part":
            return first.get_block(*get_part_slices(term, values))
        case "norm":
            return ExactMatrix.column(sympy.sqrt(sympy.expand((first.T @ first)[0])))
        case "sqrt":
            return _compute_root(first, term)
        case "det":
            method = "domain-ge" if first.is_rational else "berkowitz"
            return ExactMatrix.column(first.to_sympy().det(method=method))
        case "rank" if first.is_rational:
            return ExactMatrix.column(first.compute_rank())
        case "rank" if first.free_symbols:
            raise UndecidedError("A rank is found only for a matrix of numbers.")
        case "rank":
            return ExactMatrix.column(first.to_sympy().rank(iszerofunc=is_exactly_zero))
    exponent = evaluate_size(term.value, values)
    if exponent < 0 and first[0].is_number and not compute_sign(first[0]):
        raise UndefinedValueError(term)
    return ExactMatrix.column(first[0] ** exponent)


def _compute_root(matrix: ExactMatrix, term: Term) -> ExactMatrix:
    """Return the positive semidefinite root, if it can be written with square roots of numbers."""
    try:
        decompose_ldl(matrix)
    except UndefinedValueError:
        raise UndefinedValueError(term) from None
    if matrix.is_diagonal():
        return ExactMatrix(*matrix.shape, map(sympy.sqrt, matrix))
    if matrix.is_rational:
        with mpmath.workdps(_ROOT_DIGITS):
            eigenvalues, vectors = mpmath.eigsy(
                mpmath.matrix(matrix.to_sympy().evalf(_ROOT_DIGITS))
            )
            roots = mpmath.diag([mpmath.sqrt(abs(value)) for value in eigenvalues])
            digits = [mpmath.nstr(x, _ROOT_DIGITS) for x in vectors * roots * vectors.T]
        entries = [sympy.Rational(x).limit_denominator(_MAX_ROOT_DENOMINATOR) for x in digits]
        root = ExactMatrix(*matrix.shape, entries)
        if root @ root == matrix:
            return root
    if matrix.rows == 2:
        square = matrix.to_sympy()
        shift = sympy.sqrt(square.det())
        return ExactMatrix.from_sympy(
            (square + shift * sympy.eye(2)) / sympy.sqrt(square.trace() + 2 * shift)
        )
    raise StepLimitError("The root of this matrix has no short exact form.")
