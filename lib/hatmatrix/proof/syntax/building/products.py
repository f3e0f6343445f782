"""Products and quotients. Where two readings are possible, the shapes must rule one out."""

from contextlib import suppress
from dataclasses import replace
from functools import reduce

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.building.shape_errors import convert_shape_error
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import Link
from hatmatrix.proof.syntax.terms import ONE, ShapeError, Term, make_term

DELETED_ROW = "deleted"  # the op of X_(i), which has a meaning only in X_(i)'X_(i) or X_(i)'y_(i)


def multiply(*factors: Term) -> Term:
    return reduce(lambda left, right: make_term("mul", left, right), factors)


def is_literal_one(term: Term) -> bool:
    return term == terms.make_number(1) and not term.bracketed and not term.display


def _may_be_ones(product: Term, factor: Term) -> bool:
    return is_literal_one(factor) and product.shape[1] not in (ONE, None)


def has_trailing_one(term: Term) -> bool:
    """Return whether `term` is c 1 for a scalar c, which w'1 is not meant to be."""
    is_scaled = term.is_scalar and term.op == "mul" and term.args[0].op != "transpose"
    return is_scaled and is_literal_one(term.args[1])


def expand_scaled_one(term: Term, other: Term) -> Term:
    """Read the 1 of `y - y_bar 1` or `y - 1 y_bar` as the column of ones that `other` requires."""
    rows, columns = other.shape
    if columns == ONE and rows not in (ONE, None) and term.is_scalar and term.op == "mul":
        for coefficient, factor in (term.args, term.args[::-1]):
            if is_literal_one(factor):
                return multiply(coefficient, terms.make_ones(rows))
    return term


def _find_scalar_prefix(factors: list[Term]) -> tuple[Term, int] | None:
    """Return the shortest product of two or more leading `factors` that is a scalar."""
    product = factors[0]
    with suppress(ShapeError):
        for count, factor in enumerate(factors[1:], 2):
            if _may_be_ones(product, factor):
                break
            if (product := multiply(product, factor)).is_scalar:
                return product, count
    return None


def _choose_divisor(numerator: Term, run: list[Term]) -> tuple[Term, int] | None:
    """Return the divisor in `a/run`, and how many factors it has. None if that is ambiguous."""
    is_coefficient = numerator.op == "number" and run[0].is_scalar  # the 1/n of 1/n sum_i x_i
    if len(run) == 1 or (run[1].op == "sum" and is_coefficient):
        return run[0], 1
    prefix = _find_scalar_prefix(run)
    if run[0].is_scalar:
        return None if prefix else (run[0], 1)
    if not prefix:
        return run[0], 1  # a shape error
    return prefix if prefix[1] == len(run) else None


def _merge_deleted_rows(factors: list[Term], links: list[Link]) -> None:
    """Replace each X_(i)'y_(i) with X'y - x_i y_i."""
    for position in reversed(range(len(links))):
        left, right = factors[position : position + 2]
        if left.op == "transpose" and left.args[0].op == right.op == DELETED_ROW:
            (first, index), (second, other_index) = left.args[0].args, right.args
            if index == other_index and links[position].operator != "/":
                whole = multiply(terms.transpose_term(first), second)
                rows = [make_term("entry", matrix, index) for matrix in (first, second)]
                row = rows[1] if rows[1].is_scalar else terms.transpose_term(rows[1])
                outer = multiply(rows[0], row)
                shown = [t.display or t for t in (left.args[0], right)]
                display = Term("mul", (Term("transpose", (shown[0],)), shown[1]))
                merged = replace(make_term("sub", whole, outer), display=display)
                factors[position : position + 2] = [merged]
                del links[position]


def _is_ambiguous_one(product: Term, factors: list[Term], links: list[Link]) -> bool:
    """Return whether `factors` start with a 1 that may be a number or the ones after `product`.

    It is a number in A * 1/c, and the ones in A 1 and in the means x'A 1/n and X'1/n.
    """
    if links[0].operator == "/" or not _may_be_ones(product, factors[0]):
        return False
    is_numerator = len(links) > 1 and links[1].operator == "/"
    if links[0].operator or not is_numerator:
        return bool(links[0].operator) and not is_numerator
    rows, columns = product.shape
    is_transposed = terms.get_factors(product)[-1].op == "transpose"
    is_mean = rows == ONE or (is_transposed and (rows != columns or not links[0].spaced))
    return not is_mean or (len(factors) > 2 and factors[2].shape[0] == columns)


def _validate_ones_coefficient(left: Term, right: Term, source: str, position: int) -> None:
    """Raise for a column beside a 1, so that mu 1 and 1 mu infer a scalar mu."""
    coefficient, factor = (right, left) if is_literal_one(left) else (left, right)
    rows, columns = coefficient.shape
    if is_literal_one(factor) and columns == ONE and rows not in (ONE, None):
        message = "A column cannot multiply the ones: write x 1' for a product, [x, 1] for blocks."
        error = NotationError(message, source, position)
        error.size_conflicts = ((rows, ONE),)
        raise error


def build_product(factors: list[Term], links: list[Link], source: str) -> Term:
    """Multiply and divide `factors` from the left. `links[i]` precedes `factors[i + 1]`."""
    factors, links = list(factors), list(links)
    _merge_deleted_rows(factors, links)
    product, position = factors[0], 1
    while position < len(factors):
        link, end = links[position - 1], position + 1
        joining_operators = ("",) if link.operator == "/" else ("", "*")
        while end < len(factors) and links[end - 1].operator in joining_operators:
            end += 1
        run, count = factors[position:end], 1
        if _is_ambiguous_one(product, factors[position:], links[position - 1 :]):
            message = "This 1 is ambiguous: write A (1/c) for a number, or A 1_n/c for the ones."
            raise NotationError(message, source, link.position)
        if not link.operator and position + 1 == len(factors):
            _validate_ones_coefficient(product, run[0], source, link.position)
        try:
            if link.operator == "/":
                if not (divisor := _choose_divisor(factors[position - 1], run)):
                    message = "a/b c is ambiguous: write (a/b) c or a/(b c)."
                    raise NotationError(message, source, links[position].position)
                product, count = make_term("div", product, divisor[0]), divisor[1]
            else:
                product, count = _multiply_next(product, run, link, source)
        except ShapeError as error:
            raise convert_shape_error(error, source, link.position) from None
        position += count
    return product


def _multiply_next(product: Term, run: list[Term], link: Link, source: str) -> tuple[Term, int]:
    factor = run[0]
    if not link.operator:
        if all(t.op == "number" and not t.bracketed for t in (product, factor)):
            raise NotationError("Expected an operator between two numbers.", source, link.position)
        if _may_be_ones(product, factor):
            factor = terms.make_ones(product.shape[1])  # H 1
    if product.shape[1] is None and not factor.is_scalar and (prefix := _find_scalar_prefix(run)):
        return multiply(product, replace(prefix[0], bracketed=True)), prefix[1]  # I e'e
    try:
        return multiply(product, factor), 1
    except ShapeError:
        if not (prefix := _find_scalar_prefix(run)):  # the e'e of X e'e
            raise
        return multiply(product, replace(prefix[0], bracketed=True)), prefix[1]
