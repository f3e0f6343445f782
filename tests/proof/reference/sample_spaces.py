"""Explicit finite sample spaces, and a rational quadrature rule for normal symbols."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

from tests.proof.reference import arithmetic


@dataclass(eq=False)
class Outcome:
    """The values of the random symbols. In a quadrature rule, `weight` may be negative."""

    weight: Fraction
    values: dict


@dataclass
class SampleSpace:
    """A finite list of outcomes, and normal symbols `mean + loading z` for a standard normal z.

    `tilts` makes the two parts dependent. Given outcome i, z has the moments of the density
    `(1 + tilts[i] g(z)) φ(z)`, where g is the Hermite polynomial of degree `tilt_degree` in the
    first coordinate. The tilts have mean 0, so z stays normal. They are small, because a small
    change to finitely many moments of φ is also produced by some bounded g, for which the
    density is positive.
    """

    outcomes: list[Outcome]
    normals: dict = field(default_factory=dict)
    tilts: tuple = ()
    tilt_degree: int = 0
    _rules: dict = field(default_factory=dict)

    @property
    def normal_dimension(self):
        return max((len(loading[0]) for _, loading in self.normals.values()), default=0)

    def get_quadrature(self, degree):
        """Return outcomes whose weighted sum is exact up to `degree` in the normal symbols."""
        if degree not in self._rules:
            tilt_degree = self.tilt_degree if degree else 0
            rule = make_normal_rule(self.normal_dimension, (degree + tilt_degree) // 2)
            self._rules[degree] = []
            for z, weight in rule.items():
                normal_values = self._compute_normal_values(z)
                for index, outcome in enumerate(self.outcomes):
                    density = 1
                    if tilt_degree:
                        hermite = z[0] if tilt_degree == 1 else z[0] ** 2 - 1
                        density += self.tilts[index] * hermite
                    self._rules[degree].append(
                        Outcome(outcome.weight * weight * density, outcome.values | normal_values)
                    )
        return self._rules[degree]

    def list_support_points(self, outcome):
        """Return `outcome`, extended with each of a few generic values of the normal symbols."""
        if not self.normals:
            return [outcome]
        if outcome not in self._rules:
            points = [
                [Fraction(pow(base, i + 2, 101) - 50, 13) for i in range(self.normal_dimension)]
                for base in (7, 29, 53)
            ]
            self._rules[outcome] = [
                Outcome(outcome.weight, outcome.values | self._compute_normal_values(z))
                for z in points
            ]
        return self._rules[outcome]

    def _compute_normal_values(self, z):
        column = tuple((Fraction(entry),) for entry in z)
        return {
            name: arithmetic.add_matrices(mean, arithmetic.multiply_matrices(loading, column))
            for name, (mean, loading) in self.normals.items()
        }


@cache
def _make_univariate_rule(level):
    """Return weights on -level, …, level that match the moments of N(0, 1) to 2 level + 1."""
    if level < 0:
        return {}
    points = range(-level, level + 1)
    powers = range(2 * level + 1)
    vandermonde = arithmetic.to_matrix([[point**power for point in points] for power in powers])
    moments = [[0 if power % 2 else math.prod(range(1, power, 2))] for power in powers]
    weights = arithmetic.multiply_matrices(
        arithmetic.invert_matrix(vandermonde), arithmetic.to_matrix(moments)
    )
    return {point: weight for point, (weight,) in zip(points, weights, strict=True)}


@cache
def make_normal_rule(dimension, level):
    """Return Smolyak's sparse grid for N(0, I), exact to total degree 2 level + 1."""
    if dimension == 0:
        return {(): Fraction(1)}
    rule = defaultdict(Fraction)
    for first_level in range(level + 1):
        previous = _make_univariate_rule(first_level - 1)
        for point, weight in _make_univariate_rule(first_level).items():
            for rest, rest_weight in make_normal_rule(dimension - 1, level - first_level).items():
                rule[point, *rest] += (weight - previous.get(point, 0)) * rest_weight
    return {point: weight for point, weight in rule.items() if weight}


def make_reflection(vector):
    """Return the Householder reflection along `vector`: a rational orthogonal matrix."""
    squared_norm = sum(entry**2 for entry in vector) or 1
    return tuple(
        tuple((i == j) - Fraction(2 * a * c, squared_norm) for j, c in enumerate(vector))
        for i, a in enumerate(vector)
    )


def draw_orthonormal_basis(rng, outcome_count):
    """Return unequal probabilities, and one row of values for each of `outcome_count` variables.

    The first variable is 1. The others have mean 0 and covariance I, and are skewed and
    dependent. Probabilities are squares of rationals, so that no square root is needed.
    """
    while True:
        integers = [rng.randint(1, 5) for _ in range(outcome_count)]
        squared_norm = sum(entry**2 for entry in integers)
        if math.isqrt(squared_norm) ** 2 == squared_norm:
            break
    roots = [Fraction(entry, math.isqrt(squared_norm)) for entry in integers]
    reflection = make_reflection([roots[0] - 1, *roots[1:]])
    basis = tuple(tuple(a / root for a, root in zip(row, roots, strict=True)) for row in reflection)
    return [root**2 for root in roots], basis
