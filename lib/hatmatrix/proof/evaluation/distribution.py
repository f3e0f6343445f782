"""The joint distribution of an instance's random symbols, and the moments of polynomials in them.

Stacked in one column, the random symbols are their mean plus L z, where z has independent
components.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import groupby
from typing import Any

import sympy

from hatmatrix.proof.evaluation.arithmetic import (
    count_expanded_terms,
    decompose_ldl,
    estimate_product_cost,
)
from hatmatrix.proof.evaluation.entries import (
    Entry,
    Monomial,
    Polynomial,
    is_rational,
    make_polynomial,
    multiply_out,
    sum_products,
    to_entry,
)
from hatmatrix.proof.evaluation.matrices import ExactMatrix, get_unknowns, make_symbolic_matrix
from hatmatrix.proof.syntax.scope import Scope, StepBudget, UndecidedError

# A component of variance v that need not be normal is −a or v/a. This key holds a, by default 1.
# With a = 0 the component is normal too.
SUPPORT_POINT_KEY = "support point"
NOT_POLYNOMIAL_MESSAGE = "Only a polynomial in the random symbols has a known expectation."
_STEPS_PER_EXPANDED_TERM = 3

Indices = tuple[int, ...]  # of the factors of a product, sorted and repeated to their powers


class JointDistribution:
    """Has the means and covariances in `values`. `used_higher_moments` is set by `compute_mean`."""

    def __init__(self, scope: Scope, values: Mapping[Any, Any], budget: StepBudget) -> None:
        self.scope, self.values, self.budget = scope, values, budget
        self.used_higher_moments = False
        self._higher_moments: dict[Indices, Entry] = {}
        self._component_moments: dict[tuple[int, int], Entry] = {}
        self._deviation_products: dict[Indices, ExactMatrix] = {(): ExactMatrix.column(1)}

    @cached_property
    def names(self) -> list[str]:
        """The random symbols, normal ones first so that they are built from normal parts only."""
        return sorted(self.scope.random_names, key=lambda name: name not in self.scope.normal_names)

    @cached_property
    def mean(self) -> ExactMatrix:
        return ExactMatrix.from_blocks([self.values[name,]] for name in self.names)

    @cached_property
    def covariance(self) -> ExactMatrix:
        def get_block(u: str, v: str) -> ExactMatrix:
            return self.values[u, v] if (u, v) in self.values else self.values[v, u].T

        return ExactMatrix.from_blocks([get_block(u, v) for v in self.names] for u in self.names)

    @cached_property
    def covariance_factors(self) -> tuple[ExactMatrix, list[Any]]:
        """L, and the variances of the components z."""
        return decompose_ldl(self.covariance)

    @cached_property
    def component_supports(self) -> list[tuple[Any, ...]]:
        """The values that each component of z takes. A normal component has none listed."""
        point = self.values.get(SUPPORT_POINT_KEY, sympy.S.One)
        normal_count = sum(self.values[name,].rows for name in set(self.scope.normal_names))
        supports: list[tuple[Any, ...]] = []
        for index, variance in enumerate(self.covariance_factors[1]):
            if variance == 0:
                supports.append((variance,))
            elif index < normal_count or point == 0:
                supports.append(())
            else:
                supports.append((-point, variance / point))
        return supports

    @cached_property
    def deviations(self) -> ExactMatrix:
        """One unknown for each random entry's deviation from its mean."""
        return make_symbolic_matrix("u", self.mean.rows, 1)

    def make_outcome(self, deviations: ExactMatrix) -> dict[Any, ExactMatrix]:
        """Return the value of each random symbol, given the stacked `deviations`."""
        column, outcome, start = self.mean + deviations, {}, 0
        for name in self.names:
            end = start + self.values[name,].rows
            outcome[name], start = column.get_block(slice(start, end)), end
        return outcome

    def compute_mean(self, entry: Entry) -> Entry:
        """Return the expectation of a polynomial in `deviations`."""
        terms = self._split_monomials(entry)
        return multiply_out(sum_products((value, self._get_moment(x)) for x, value in terms))

    @cached_property
    def _unknown_indices(self) -> dict[Any, int]:
        return {unknown: index for index, unknown in enumerate(get_unknowns(self.deviations))}

    def _split_monomials(self, entry: Entry) -> list[tuple[Indices, Entry]]:
        """Return each term's factors among `deviations`, and its coefficient."""
        if is_rational(entry):
            return [((), entry)]
        if not isinstance(entry, Polynomial):
            return self._split_expression(entry)
        indices = self._unknown_indices
        groups: dict[Indices, dict[Monomial, int]] = {}
        for monomial, value in entry.terms.items():
            factors = tuple([indices[unknown] for unknown in monomial if unknown in indices])
            others = tuple([unknown for unknown in monomial if unknown not in indices])
            groups.setdefault(factors, {})[others] = value
        return [(key, make_polynomial(terms, entry.denominator)) for key, terms in groups.items()]

    def _split_expression(self, expression: Any) -> list[tuple[Indices, Entry]]:
        """`sympy.Poly` is slower."""
        indices = {unknown.symbol: index for unknown, index in self._unknown_indices.items()}
        monomials: list[tuple[Indices, Entry]] = []
        for term in sympy.Add.make_args(expression):
            factors: list[int] = []
            coefficients = []
            for factor in sympy.Mul.make_args(term):
                base, exponent = factor.as_base_exp()
                if factor.free_symbols.isdisjoint(indices):
                    coefficients.append(factor)
                elif not factor.is_polynomial(*indices):
                    raise UndecidedError(NOT_POLYNOMIAL_MESSAGE)
                elif base in indices:
                    self.budget.consume(int(exponent) // 16)
                    factors += [indices[base]] * int(exponent)
                else:
                    self.budget.consume(_STEPS_PER_EXPANDED_TERM * count_expanded_terms(term))
                    expanded = term.expand(
                        basic=False, log=False, power_base=False, power_exp=False
                    )
                    monomials += self._split_expression(expanded)
                    break
            else:
                monomials.append((tuple(sorted(factors)), to_entry(sympy.Mul(*coefficients))))
        return monomials

    def _get_moment(self, indices: Indices) -> Entry:
        """Return the expectation of the product of the deviations at `indices`."""
        if len(indices) == 2:
            return self.covariance.entries[indices[0] * self.covariance.cols + indices[1]]
        if len(indices) < 2:
            return 1 - len(indices)
        self.used_higher_moments = True
        if indices not in self._higher_moments:
            terms = [(indices, 1)]
            if not self._is_uncorrelated:
                terms = self._split_monomials(self._multiply_deviations(indices).entries[0])
            self.budget.consume(len(terms))
            self._higher_moments[indices] = sum_products(
                (value, self._compute_component_product_mean(x)) for x, value in terms
            )
        return self._higher_moments[indices]

    @cached_property
    def _is_uncorrelated(self) -> bool:
        return self.covariance_factors[0].is_diagonal()

    @cached_property
    def _deviations_in_components(self) -> ExactMatrix:
        """L z, where `deviations` stands for z."""
        return self.covariance_factors[0] @ self.deviations

    def _multiply_deviations(self, indices: Indices) -> ExactMatrix:
        """Return the product of the entries of L z at `indices`."""
        products = self._deviation_products
        for length, index in enumerate(indices):
            if (prefix := indices[: length + 1]) not in products:
                factor = ExactMatrix.column(self._deviations_in_components.entries[index])
                self.budget.consume(estimate_product_cost(products[prefix[:-1]], factor))
                products[prefix] = products[prefix[:-1]] @ factor
        return products[indices]

    def _compute_component_product_mean(self, indices: Indices) -> Entry:
        moment: Entry = 1
        for index, run in groupby(indices):
            if (key := (index, len(list(run)))) not in self._component_moments:
                self._component_moments[key] = to_entry(self._compute_component_moment(*key))
            if not (factor := self._component_moments[key]):
                return 0
            moment = sum_products([(moment, factor)])
        return moment

    def _compute_component_moment(self, index: int, power: int) -> Any:
        self.budget.consume(power**2 // 16)
        if len(support := self.component_supports[index]) == 2:
            low, high = support  # (high low^p − low high^p)/(high − low), since the mean is 0
            return -low * high * sum(low**i * high ** (power - 2 - i) for i in range(power - 1))
        if power % 2:
            return 0
        return sympy.factorial2(power - 1) * self.covariance_factors[1][index] ** (power // 2)
