"""The laws of ranks, determinants, logarithms and roots.

Each law needs a condition on its operands, so it is applied to the syntax tree, before expansion.
"""

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import sympy

from hatmatrix.proof.algebra import definiteness
from hatmatrix.proof.algebra.definiteness import (
    NO_ASSUMPTIONS,
    Assumptions,
    Factors,
    multiply_factors,
    split_product,
    transpose_factors,
)
from hatmatrix.proof.syntax.quantifiers import has_operation
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.terms import (
    ONE,
    SCALAR,
    Size,
    Term,
    make_identity,
    make_number,
    make_part,
    make_term,
    make_zero,
)

SIMPLIFIED_OPERATIONS = ("rank", "det", "log", "sqrt", "size_power")
_MAX_PRIME = 1000


def _make_size(size: Size) -> Term:
    return make_term("tr", make_identity(size))


def _make_power(base: Term, exponent: int) -> Term:
    return make_term("power", base, value=exponent)


def _make_identity(size: Size) -> Term:
    return make_number(1) if size == ONE else make_identity(size)


def write_out(scope: Scope, term: Term, expandable_names: Container[str]) -> Term:
    """Return the definition of `term`, repeatedly, while its name is in `expandable_names`."""
    body = scope.get_body(term) if term.value in expandable_names else None
    return write_out(scope, body, expandable_names) if body else term


class Simplifier:
    """Rewrites well-defined terms to equal ones, and collects the givens that this needs."""

    def __init__(self, scope: Scope, expandable_names: Container[str]) -> None:
        self.scope, self.expandable_names = scope, expandable_names
        self.assumptions = NO_ASSUMPTIONS
        self.bounds: list[Claim] = []  # on the ranks that remain
        self.simplify = cache(self._simplify)

    def _require(self, assumptions: Assumptions | None) -> bool:
        self.assumptions |= assumptions or NO_ASSUMPTIONS
        return assumptions is not None

    def _is_invertible(self, term: Term) -> bool:
        return self._require(definiteness.prove_invertible(self.scope, term))

    def _are_equal(self, left: Term, right: Term) -> bool:
        return self._require(definiteness.prove_equal(self.scope, left, right))

    def _is_injective(self, factors: Factors) -> bool:
        return self._require(definiteness.prove_injective(self.scope, factors))

    def _is_positive(self, term: Term, strictly: bool = True) -> bool:
        return self._require(definiteness.prove_inequality(self.scope, term, strictly))

    def _simplify(self, term: Term) -> Term:
        if term.op == "diff" or not has_operation(self.scope, SIMPLIFIED_OPERATIONS, term):
            return term
        if term.op in ("name", "call"):
            body = self.scope.get_body(term) if term.value in self.expandable_names else None
            return self.simplify(body) if body else term
        term = replace(term, args=tuple(map(self.simplify, term.args)))
        match term.op:
            case "rank":
                return self._simplify_rank(term.args[0])
            case "det":
                return self._simplify_determinant(term.args[0])
            case "log":
                return self._simplify_logarithm(term.args[0])
            case "sqrt":
                return self._simplify_root(term.args[0])
            case "size_power":
                return self._simplify_size_power(term.args[0], term.value)
        return term

    def _split_scalar(self, term: Term) -> list[tuple[Term, int]]:
        """Return the factors of a scalar with their exponents."""
        term = write_out(self.scope, term, self.expandable_names)
        match term.op:
            case "number":
                factors = sympy.factorint(term.value, limit=_MAX_PRIME).items()
                return [(make_number(int(prime)), int(power)) for prime, power in factors]
            case "mul" | "div" if term.args[0].is_scalar:
                sign = 1 if term.op == "mul" else -1
                left, right = map(self._split_scalar, term.args)
                return left + [(base, sign * power) for base, power in right]
            case "power":
                return [(x, power * term.value) for x, power in self._split_scalar(term.args[0])]
        return [(term, 1)]

    def _simplify_logarithm(self, operand: Term) -> Term:
        factors = self._split_scalar(operand)
        if not all(self._is_positive(base) for base, _ in factors):
            return make_term("log", operand)
        total = make_zero(SCALAR)
        for base, power in factors:
            if base.op == "sqrt":
                logarithm = make_term("div", self._simplify_logarithm(base.args[0]), make_number(2))
            elif base.op == "size_power" and self._is_positive(base.args[0]):
                inner = self._simplify_logarithm(base.args[0])
                logarithm = make_term("mul", _make_size(base.value), inner)
            else:
                logarithm = make_term("log", base)
            multiple = make_term("mul", make_number(abs(power)), logarithm)
            total = make_term("add" if power > 0 else "sub", total, multiple)
        return total

    def _simplify_root(self, operand: Term) -> Term:
        if operand.is_scalar:
            factors = self._split_scalar(operand)
            if all(self._is_positive(base, strictly=False) for base, _ in factors):
                roots = (_make_power(make_term("sqrt", base), power) for base, power in factors)
                return multiply_factors([make_number(1), *roots])
        elif (
            written := write_out(self.scope, operand, self.expandable_names)
        ).op == "power" and self._is_positive(written.args[0], strictly=False):
            return _make_power(self._simplify_root(written.args[0]), written.value)
        return make_term("sqrt", operand)

    def _simplify_size_power(self, operand: Term, exponent: Size) -> Term:
        powers = [make_number(1)]
        sizes = exponent.as_coefficients_dict().items()
        for (base, power), (size, count) in product(self._split_scalar(operand), sizes):
            if count < 0 and not self._is_invertible(base):
                return make_term("size_power", operand, value=exponent)
            raised = base if size == ONE else make_term("size_power", base, value=size)
            powers.append(_make_power(raised, power * int(count)))
        return multiply_factors(powers)

    def _simplify_rank(self, operand: Term) -> Term:
        scalars, factors = split_product(self.scope, operand)
        if not factors or not all(map(self._is_invertible, scalars)):
            return make_term("rank", operand)
        matrix = multiply_factors(factors)
        for oriented in factors, transpose_factors(factors):
            if self._is_injective(oriented):
                return _make_size(oriented[-1].shape[1])
        if matrix.shape[0] == matrix.shape[1]:
            square = make_term("mul", matrix, matrix)
            if self._are_equal(square, matrix):
                return make_term("tr", matrix)
            for name in self.scope.get_names_of_kind("positive") if matrix.op == "V" else ():
                variance = _make_power(self.scope.symbols[name].term, 2)  # σ² times a projection
                if self._are_equal(square, make_term("mul", variance, matrix)):
                    return make_term("div", make_term("tr", matrix), variance)
            if self._is_invertible(matrix):
                return _make_size(matrix.shape[0])
        for oriented, cut in product((factors, transpose_factors(factors)), range(1, len(factors))):
            if self._is_injective(oriented[:cut]):
                return self._simplify_rank(multiply_factors(oriented[cut:]))
        for middle, outer in definiteness.split_quadratic_form(factors):
            if not middle or self._is_positive(multiply_factors(middle)):
                return self._simplify_rank(multiply_factors(outer))
        rank = make_term("rank", matrix)
        self.bounds.append(Claim(">=", rank, make_zero(SCALAR)))
        self.bounds += [Claim(">=", bound, rank) for bound in self._iter_rank_bounds(factors)]
        return rank

    def _iter_rank_bounds(self, factors: Factors) -> Iterator[Term]:
        matrix = multiply_factors(factors)
        yield from map(_make_size, matrix.shape)
        if len(factors) > 1:
            for part in factors[:-1], factors[1:]:
                yield self.simplify(make_term("rank", multiply_factors(part)))
        elif matrix.op in ("add", "sub"):
            yield make_term("add", *map(self._simplify_rank, matrix.args))

    def _factorize(self, factor: Term) -> Factors:
        """Return the factors that a given such as X = Q R has for a matrix that is not square."""
        if factor.op == "transpose":
            return transpose_factors(self._factorize(factor.args[0]))
        for claim in self.scope.claims if factor.shape[0] != factor.shape[1] else ():
            if claim.relation == "=" and claim.left == factor and factor not in claim.right.walk():
                scalars, factors = split_product(self.scope, claim.right)
                if len(factors) > 1 and not scalars and self._are_equal(factor, claim.right):
                    return factors
        return (factor,)

    def _simplify_determinant(self, operand: Term) -> Term:
        size = operand.shape[0]
        scalars, factors = split_product(self.scope, operand)
        if len(factors) > 1:
            factors = tuple(part for factor in factors for part in self._factorize(factor))
        parts = [self._simplify_size_power(scalar, size) for scalar in scalars]
        while factors:  # cut wherever the product so far is square
            cut = next(i + 1 for i, factor in enumerate(factors) if factor.shape[1] == size)
            parts.append(self._simplify_irreducible_determinant(factors[:cut]))
            factors = factors[cut:]
        return multiply_factors([make_number(1), *parts])

    def _simplify_irreducible_determinant(self, factors: Factors) -> Term:
        matrix = multiply_factors(factors)
        size, compute_determinant = matrix.shape[0], self._simplify_determinant
        match matrix.op:
            case "identity":
                return make_number(1)
            case "transpose":
                return compute_determinant(matrix.args[0])
            case "power":
                return _make_power(compute_determinant(matrix.args[0]), matrix.value)
            case "sqrt":
                return make_term("sqrt", compute_determinant(matrix.args[0]))
            case "block" if matrix.value[0] == matrix.value[1] and len(matrix.args) == 4:
                return self._expand_block_determinant(*matrix.args) or make_term("det", matrix)
        if len(factors) > 1 and self._are_equal(matrix, _make_identity(size)):
            return make_number(1)
        if matrix.op != "name":
            deficiency = make_term("sub", _make_size(size), self._simplify_rank(matrix))
            if self._is_positive(deficiency):
                return make_zero(SCALAR)
        if matrix.op in ("add", "sub") and (updated := self._expand_low_rank_update(matrix)):
            return updated
        for total, sizes in definiteness.get_partitions(self.scope):
            if total == size and len(sizes) == 2 and size not in sizes:
                blocks = (make_part(matrix, sizes, sizes, *at) for at in product((0, 1), repeat=2))
                if expanded := self._expand_block_determinant(*blocks):
                    return expanded
        return make_term("det", matrix)

    def _expand_block_determinant(self, a: Term, b: Term, c: Term, d: Term) -> Term | None:
        if a.is_scalar and d.is_scalar:
            return make_term("sub", make_term("mul", a, d), make_term("mul", b, c))
        if "zero" in (b.op, c.op):
            return make_term("mul", *map(self._simplify_determinant, (a, d)))
        for pivot, right, left, other in (a, b, c, d), (d, c, b, a):
            if self._is_invertible(pivot):
                correction = multiply_factors([left, _make_power(pivot, -1), right])
                complement = make_term("sub", other, correction)
                return make_term("mul", *map(self._simplify_determinant, (pivot, complement)))
        return None

    def _expand_low_rank_update(self, matrix: Term) -> Term | None:
        """det(A ± U V) = det(A) det(I ± V A⁻¹U), for rank one, or to fix an order if A is I."""
        size = matrix.shape[0]
        for base, update in (
            (matrix.args, matrix.args[::-1]) if matrix.op == "add" else [matrix.args]
        ):
            scalars, factors = split_product(self.scope, update)
            cuts = [(factor.shape[1], i + 1) for i, factor in enumerate(factors[:-1])]
            inner, cut = min(cuts, key=lambda item: str(item[0]), default=(size, 0))
            is_simpler = inner == ONE or (base.op == "identity" and str(inner) < str(size))
            if is_simpler and self._is_invertible(base):
                inverse = _make_power(base, -1)
                term = multiply_factors([*scalars, *factors[cut:], inverse, *factors[:cut]])
                reduced = make_term(matrix.op, _make_identity(inner), term)
                return make_term("mul", *map(self._simplify_determinant, (base, reduced)))
        return None
