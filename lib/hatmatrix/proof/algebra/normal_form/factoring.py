"""Factoring and division of scalar polynomials, whose atoms commute."""

from collections.abc import Iterable
from functools import lru_cache
from math import gcd, lcm
from typing import Any

import sympy
from sympy.polys import polyconfig

from hatmatrix.proof.algebra.normal_form.polynomials import (
    Atom,
    Coefficient,
    Poly,
    divide,
    make_monomial,
    merge_scalars,
)
from hatmatrix.proof.syntax.scope import StepBudget

_MAX_TERMS = 60
_MAX_DEGREE = 16
# SymPy factors at the best of this many random points. If all of them show a spurious factor, it
# can run for minutes, which is not rare with its default of 3.
_EVALUATION_POINT_COUNT = 12

Exponents = tuple[int, ...]
Terms = tuple[tuple[Exponents, Coefficient], ...]


def _convert_to_terms(budget: StepBudget, *polys: Poly) -> tuple[list[Terms], list[Atom]] | None:
    """Return `polys` by exponents of their atoms, or None if one is too large or has a 1/atom."""
    all_scalars = [dict(scalars) for poly in polys for scalars, _ in poly]
    if any(not 0 < len(poly) <= _MAX_TERMS for poly in polys) or any(
        sum(powers.values()) > _MAX_DEGREE or min(powers.values(), default=0) < 0
        for powers in all_scalars
    ):
        return None
    atoms = sorted({atom for powers in all_scalars for atom in powers})
    budget.consume(len(all_scalars) * (10 + len(atoms) ** 2))

    def get_exponents(powers: dict[Atom, int]) -> Exponents:
        return tuple(powers.get(atom, 0) for atom in atoms) or (0,)

    return [tuple((get_exponents(dict(s)), x) for (s, _), x in p.items()) for p in polys], atoms


@lru_cache
def _get_ring(atom_count: int) -> Any:
    return sympy.ring([f"x{index}" for index in range(atom_count)], sympy.QQ)[0]


def _convert_to_ring(terms: Terms) -> Any:
    ring = _get_ring(len(terms[0][0]))
    return ring({exponents: sympy.QQ(*value.as_integer_ratio()) for exponents, value in terms})


def _convert_to_poly(terms: Iterable[tuple[Exponents, Any]], atoms: list[Atom]) -> Poly:
    return {
        (merge_scalars(zip(atoms, exponents, strict=False)), ()): divide(
            int(value.numerator), int(value.denominator)
        )
        for exponents, value in terms
    }


def _is_plainly_irreducible(terms: Terms) -> bool:
    """a x + c, with no monomial factor, is irreducible if a or c has one term."""
    return any(
        max(exponents) == 1 and sum(exponents) in (1, len(terms) - 1)
        for exponents in zip(*(exponents for exponents, _ in terms), strict=True)
    )


@lru_cache(maxsize=4096)
def _factor_primitive(terms: Terms) -> list[tuple[Terms, int]]:
    """`terms` have no common factor, and the last of them is positive."""
    if len(terms) == 1:
        return []
    if _is_plainly_irreducible(terms):
        return [(terms[::-1], 1)]
    with polyconfig.using(EEZ_NUMBER_OF_CONFIGS=_EVALUATION_POINT_COUNT):
        factors = _convert_to_ring(terms).factor_list()[1]
    return [(tuple(x.items()), power) for x, power in factors]


def factor_poly(poly: Poly, budget: StepBudget) -> tuple[int, list[tuple[Poly, int]]] | None:
    """Return the sign of the constant factor, and the irreducible factors with their powers."""
    if not (converted := _convert_to_terms(budget, poly)):
        return None
    (terms,), atoms = converted
    sign = 1 if max(terms)[1] > 0 else -1
    content = divide(
        sign * gcd(*(value.numerator for _, value in terms)),
        lcm(*(value.denominator for _, value in terms)),
    )
    lowest = [min(column) for column in zip(*(exponents for exponents, _ in terms), strict=True)]
    primitive = tuple(
        (tuple(x - y for x, y in zip(exponents, lowest, strict=True)), divide(value, content))
        for exponents, value in sorted(terms)
    )
    common = [pair for pair in zip(atoms, lowest, strict=False) if pair[1]]
    factors = [(make_monomial(((atom, 1),)), power) for atom, power in reversed(common)]
    factors += [(_convert_to_poly(x, atoms), power) for x, power in _factor_primitive(primitive)]
    return sign, factors


def divide_exactly(dividend: Poly, divisor: Poly, budget: StepBudget) -> Poly | None:
    if not (converted := _convert_to_terms(budget, dividend, divisor)):
        return None
    (top, bottom), atoms = converted
    quotient, remainder = _convert_to_ring(top).div(_convert_to_ring(bottom))
    return None if remainder else _convert_to_poly(quotient.items(), atoms)
