"""The entries of an exact matrix: rationals, polynomials in unknowns, or SymPy expressions.

SymPy's arithmetic is tens of times slower than Python's, so it holds only what the others cannot.
Never divide two entries with `/`, which turns two `int` into a float: use `make_ratio`.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import groupby
from math import gcd, lcm
from typing import Any, Self

import sympy

Entry = Any  # an int, a Fraction, a Polynomial or a SymPy expression


class Unknown(int):
    """A `sympy.Dummy`, which sorts and hashes at the speed of its `dummy_index`."""

    symbol: Any

    def __new__(cls, symbol: Any) -> Self:
        unknown = super().__new__(cls, symbol.dummy_index)
        unknown.symbol = symbol
        return unknown


Monomial = tuple[Unknown, ...]  # sorted, with each unknown repeated to its power


class Polynomial:
    """Integer `terms` over a positive `denominator`. It is in lowest terms, and not constant."""

    __slots__ = ("denominator", "terms")

    def __init__(self, terms: dict[Monomial, int], denominator: int = 1) -> None:
        self.terms, self.denominator = terms, denominator

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and _get_terms(self) == _get_terms(other)

    def __neg__(self) -> Polynomial:
        terms = {monomial: -value for monomial, value in self.terms.items()}
        return Polynomial(terms, self.denominator)

    @property
    def degree(self) -> int:
        return max(map(len, self.terms))


def is_rational(entry: Entry) -> bool:
    return type(entry) is int or type(entry) is Fraction


def is_expression(entry: Entry) -> bool:
    return isinstance(entry, sympy.Basic)


def make_ratio(numerator: int, denominator: int) -> int | Fraction:
    return Fraction(numerator, denominator) if numerator % denominator else numerator // denominator


def make_polynomial(terms: Mapping[Monomial, int], denominator: int) -> Entry:
    """Return `terms` over `denominator`, as a rational if it is constant."""
    divisor = gcd(denominator, *terms.values())
    reduced = {monomial: value // divisor for monomial, value in terms.items() if value}
    if any(reduced):
        return Polynomial(reduced, denominator // divisor)
    return make_ratio(terms.get((), 0), denominator)


def to_entry(value: Any) -> Entry:
    """Return an entry or a SymPy expression in its fastest representation."""
    if not is_expression(value):
        return value
    if value.is_Rational:
        return make_ratio(value.p, value.q)
    return Polynomial({(Unknown(value),): 1}) if value.is_Dummy else value


def to_expression(entry: Entry) -> Any:
    if is_rational(entry):
        return sympy.Rational(entry.numerator, entry.denominator)
    if is_expression(entry):
        return entry
    terms = []
    for monomial, value in entry.terms.items():
        powers = (unknown.symbol ** len(list(run)) for unknown, run in groupby(monomial))
        terms.append(sympy.Mul(sympy.Rational(value, entry.denominator), *powers))
    return sympy.Add(*terms)


def _get_terms(entry: Entry) -> tuple[dict[Monomial, int], int]:
    return entry.terms if type(entry) is Polynomial else {(): entry.numerator}, entry.denominator


def sum_products(pairs: Iterable[tuple[Entry, Entry]]) -> Entry:
    """Return the sum of the products of `pairs`. A SymPy product is not multiplied out."""
    terms: dict[Monomial, int] = {}
    factors, expressions = [], []
    for left, right in pairs:
        if is_expression(left) or is_expression(right):
            expressions.append(to_expression(left) * to_expression(right))
        elif left and right:
            factors.append((*_get_terms(left), *_get_terms(right)))
    denominator = lcm(*(first * second for _, first, _, second in factors))
    for left_terms, left_denominator, right_terms, right_denominator in factors:
        multiplier = denominator // (left_denominator * right_denominator)
        for first, first_value in left_terms.items():
            scaled = multiplier * first_value
            for second, second_value in right_terms.items():
                monomial = tuple(sorted(first + second)) if first and second else first + second
                terms[monomial] = terms.get(monomial, 0) + scaled * second_value
    total = make_polynomial(terms, denominator)
    return to_entry(sympy.Add(to_expression(total), *expressions)) if expressions else total


def multiply_out(entry: Entry) -> Entry:
    """Return `entry` with its products distributed over sums."""
    return to_entry(sympy.expand_mul(entry)) if is_expression(entry) else entry
