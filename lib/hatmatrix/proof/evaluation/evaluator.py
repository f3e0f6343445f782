"""The value of a term for given sizes and entries, in exact arithmetic.

It is independent of the prover. Matrices are multiplied entry by entry, a call binds its parameters
to the values of its arguments, and an expectation is taken from the instance's distribution.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import sympy

from hatmatrix.proof.evaluation.arithmetic import (
    UndefinedValueError,
    compute_sign,
    count_expanded_terms,
    decompose_ldl,
    estimate_cost,
    estimate_expansion_cost,
    estimate_product_cost,
    is_exactly_zero,
)
from hatmatrix.proof.evaluation.distribution import NOT_POLYNOMIAL_MESSAGE, JointDistribution
from hatmatrix.proof.evaluation.matrices import ExactMatrix, make_symbolic_matrix
from hatmatrix.proof.evaluation.operations import OPERATIONS, apply_operation, evaluate_size
from hatmatrix.proof.syntax.quantifiers import averages_over_design
from hatmatrix.proof.syntax.scope import Claim, Scope, StepBudget, StepLimitError, UndecidedError
from hatmatrix.proof.syntax.terms import Index, Shape, Term, make_term


@dataclass(frozen=True)
class Variant:
    """A second value for `key`: at a random design's other outcome, or in a limit."""

    label: Literal["alternate", "limit"]
    key: str | tuple[str, ...]


# A tuple is (u,) for the mean of u, or (u, v) for a covariance. A term is a limit.
Key = str | tuple[str, ...] | Index | Variant | Term
Values = Mapping[Key, Any]
_STEPS_PER_OUTCOME = 200


class NotLinearError(Exception):
    """An unknown occurs inside an inverse."""


class MissingEntryError(StepLimitError):
    """A constant index is past the size that the instance has, so it is no example."""


def evaluate_shape(shape: Shape, values: Values) -> tuple[int, int]:
    return evaluate_size(shape[0], values), evaluate_size(shape[1], values)


def _make_unit_column(size: int, position: int) -> ExactMatrix:
    return ExactMatrix(size, 1, [int(i == position) for i in range(size)])


def _is_nonpositive(value: Any) -> bool:
    return compute_sign(value) <= 0 if value.is_number else value.is_positive is False


class Evaluator:
    def __init__(
        self, scope: Scope, values: Values, budget: StepBudget, linear: bool = False
    ) -> None:
        self.scope, self.values, self.budget, self.linear = scope, values, budget, linear
        self.used_higher_moments = False  # set on the root, by any evaluator derived from it
        self._root = self
        self._averaged_symbols: frozenset[Any] = frozenset()  # those of the enclosing moments
        self._cache: dict[Term, ExactMatrix] = {}
        self._unindexed: Evaluator | None = None  # the same values, without those of indices

    def __call__(self, term: Term) -> ExactMatrix:
        if self._unindexed and not term.free_indices:
            return self._unindexed(term)
        if term not in self._cache:
            value = self._evaluate(term)
            self.budget.consume(estimate_cost(value))
            self._cache[term] = value
        return self._cache[term]

    def satisfies(self, claim: Claim) -> bool:
        """Return whether `claim` is defined and true, at this outcome of the random symbols."""
        if claim.relation in ("normal", "fixed"):
            return True
        try:
            cases = self.iter_index_cases(claim.left, claim.right)
            return all(case.compare(claim, is_exactly_zero) for case in cases)
        except UndefinedValueError:
            return False

    def compare(self, claim: Claim, is_zero: Callable[[Any], bool]) -> bool:
        """Return whether `claim` is true at these indices. Raise if a side is undefined."""
        left, right = self(claim.left), self(claim.right)
        if claim.relation == "=":
            return left == right or all(map(is_zero, left - right))
        if claim.relation == "invertible":
            return not self._is_singular(left)
        subject = left if claim.relation == "positive definite" else left - right
        is_strict = claim.relation != ">="
        if subject.shape == (1, 1):
            return compute_sign(subject[0]) > 0 or (is_zero(subject[0]) and not is_strict)
        if subject.has_expressions:
            self.budget.consume(subject.rows * sum(map(estimate_expansion_cost, subject)))
        try:
            pivots = decompose_ldl(subject)[1]
        except UndefinedValueError:
            return False
        return not is_strict or all(pivots)

    def _with_values(self, values: Values) -> Evaluator:
        evaluator = type(self)(self.scope, {**self.values, **values}, self.budget, self.linear)
        evaluator._root, evaluator._averaged_symbols = self._root, self._averaged_symbols
        if values and all(isinstance(key, Index) for key in values):
            evaluator._unindexed = self._unindexed or self
        return evaluator

    def iter_index_cases(self, *terms: Term) -> Iterator[Evaluator]:
        """Yield an evaluator for each choice of the indices that are free in `terms`."""
        indices = dict.fromkeys(index for term in terms for index in term.free_indices)
        return self._iter_bindings(list(indices))

    def _iter_bindings(self, indices: Sequence[Term]) -> Iterator[Evaluator]:
        if not indices:
            yield self
            return
        index, *others = indices
        size = evaluate_size(index.shape[0], self.values)
        for position in range(size):
            self.budget.consume(size)
            if all(self._is_allowed(position, restriction) for restriction in index.args):
                bound = self._with_values({index.value: _make_unit_column(size, position)})
                yield from bound._iter_bindings(others)

    def _is_allowed(self, position: int, restriction: Term) -> bool:
        other = self(restriction.args[-1]).entries.index(1)
        if restriction.op == "distinct":
            return position != other
        return bool(self(restriction.args[0]).get_rows()[position][other])

    @cached_property
    def alternate(self) -> Evaluator:
        """An evaluator for the other of a random design's two equally likely outcomes."""
        swapped: dict[Key, Any] = {}
        for key, value in self.values.items():
            if isinstance(key, Variant) and key.label == "alternate":
                swapped |= {key.key: value, key: self.values[key.key]}
        return self._with_values(swapped)

    def with_components(self, components: Sequence[Any]) -> Evaluator:
        """Return an evaluator for the outcome mean + L z, where z is `components`."""
        self.budget.consume(_STEPS_PER_OUTCOME)
        deviations = self.distribution.covariance_factors[0] @ ExactMatrix.column(*components)
        return self._with_values(self.distribution.make_outcome(deviations))

    def _evaluate(self, term: Term) -> ExactMatrix:
        if term.op == "name" and term.value in self.values:
            return self.values[term.value]
        if term.op in ("name", "call"):
            symbol = self.scope.symbols[term.value]
            assert symbol.body
            pairs = zip(symbol.parameters, term.args, strict=True)
            arguments: Values = {parameter.value: self(argument) for parameter, argument in pairs}
            return (self._with_values(arguments) if arguments else self)(symbol.body)
        if term.op in ("identity", "ones") and min(evaluate_shape(term.shape, self.values)) < 1:
            raise UndefinedValueError(term)
        match term.op:
            case "number":
                return ExactMatrix.column(term.value)
            case "zero":
                return ExactMatrix.full(*evaluate_shape(term.shape, self.values), 0)
            case "identity":
                return ExactMatrix.identity(evaluate_shape(term.shape, self.values)[0])
            case "ones":
                return ExactMatrix.full(*evaluate_shape(term.shape, self.values), 1)
            case "index" if term.free_indices:
                return self.values[term.value]
            case "index":
                size = evaluate_size(term.shape[0], self.values)
                if not 1 <= int(term.value.name) <= size:
                    raise MissingEntryError("No small example has an entry at that index.")
                return _make_unit_column(size, int(term.value.name) - 1)
            case "sum":
                summands = (case(term.args[0]) for case in self._iter_bindings(term.args[1:]))
                return sum(summands, ExactMatrix.full(*evaluate_shape(term.shape, self.values), 0))
            case "alternate":
                return self.alternate(term.args[0])
            case "plim" if term in self.values:
                return self.values[term]
            case "plim":
                raise UndecidedError("This limit cannot be checked on a numerical example.")
            case "E" if averages_over_design(self.scope, term):
                means = (x._compute_expectation(term.args[0]) for x in (self, self.alternate))
                return (next(means) + next(means)) * Fraction(1, 2)
            case "E":
                return self._compute_expectation(term.args[0])
            case "V" | "Cov":
                left, right = term.args[0], make_term("transpose", term.args[-1])
                product, left, right = (
                    make_term("E", operand, value=term.value)
                    for operand in (make_term("mul", left, right), left, right)
                )
                return self(make_term("sub", product, make_term("mul", left, right)))
            case "diff":
                return self._differentiate(*term.args)
        if term.op in OPERATIONS:
            operands = [self(arg) for arg in term.args]
            if term.op in ("rank", "sqrt") and self.linear and operands[0].free_symbols:
                raise NotLinearError
            if term.op in ("rank", "det", "sqrt"):
                self.budget.consume(estimate_cost(operands[0]) ** 2 // 4)
            return apply_operation(term, operands, self.values)
        first, last = self(term.args[0]), self(term.args[-1])
        # Checked here, since SymPy would cancel u/u without asking whether u can be 0.
        is_polynomial = term.op not in ("div", "log") and (term.op != "power" or term.value >= 0)
        if not (is_polynomial or self._averaged_symbols.isdisjoint(last.free_symbols)):
            raise UndecidedError(NOT_POLYNOMIAL_MESSAGE)
        match term.op:
            case "add":
                return first + last
            case "sub":
                return first - last
            case "neg":
                return -first
            case "transpose":
                return first.T
            case "tr":
                return ExactMatrix.column(first.compute_trace())
            case "mul":
                return self._multiply(first, last)
            case "div":
                return self._multiply(first, self._invert(last, term))
            case "log" if _is_nonpositive(first[0]):
                raise UndefinedValueError(term)
            case "log":
                return ExactMatrix.column(sympy.log(first[0]))
        base = self._invert(first, term) if term.value < 0 else first
        result = ExactMatrix.identity(base.rows)
        for _ in range(abs(term.value)):
            result = self._multiply(result, base)
        return result

    def _multiply(self, left: ExactMatrix, right: ExactMatrix) -> ExactMatrix:
        is_rational = left.is_rational and right.is_rational
        if not is_rational:
            self.budget.consume(estimate_product_cost(left, right))
        if left.shape == (1, 1):
            product = right * left.entries[0]
        else:
            product = left * right.entries[0] if right.shape == (1, 1) else left @ right
        if is_rational:
            self.budget.consume(estimate_cost(product))
        elif product.has_expressions:
            self.budget.consume(sum(map(estimate_expansion_cost, product)))
        return product.multiply_out()

    def _is_singular(self, matrix: ExactMatrix) -> bool:
        if matrix.is_rational:
            return matrix.compute_rank() < matrix.rows
        if matrix.shape == (1, 1) and matrix[0].is_number:
            return is_exactly_zero(matrix[0])
        # Converting to a domain multiplies out.
        term_count = max(estimate_cost(matrix), sum(map(count_expanded_terms, matrix)))
        self.budget.consume(term_count ** min(matrix.rows, 2) * matrix.rows)
        entries = matrix.to_sympy().to_DM(field=True)
        determinant = entries.domain.to_sympy(entries.det())
        return determinant.is_number and is_exactly_zero(determinant)

    def _invert(self, matrix: ExactMatrix, term: Term) -> ExactMatrix:
        if matrix.is_rational:
            if (inverse := matrix.invert()) is None:
                raise UndefinedValueError(term)
            return inverse
        if self.linear and matrix.free_symbols:
            raise NotLinearError
        if self._is_singular(matrix):
            raise UndefinedValueError(term)
        if matrix.shape == (1, 1) and matrix[0].is_number:
            return ExactMatrix.column(1 / matrix[0])
        return ExactMatrix.from_sympy(matrix.to_sympy().to_DM(field=True).inv().to_Matrix())

    def _differentiate(self, function: Term, variable: Term) -> ExactMatrix:
        if self.scope.has_moments(function):
            raise UndecidedError("An expectation is not differentiated: work it out first.")
        name = (variable.args[0] if variable.args else variable).value
        point = self.values[name]
        self(function)  # raises where it is undefined, which cancellation below would hide
        unknowns = make_symbolic_matrix(name, *point.shape)
        value = self._with_values({name: unknowns})(function).to_sympy()
        variables = unknowns.to_sympy()
        self.budget.consume(10 * sum(map(sympy.count_ops, value)) * len(variables))
        jacobian = value.jacobian(variables) / (2 * variables[0] if variable.args else 1)
        entries = dict(zip(variables, point, strict=True))
        result = jacobian.xreplace(entries)
        is_at_corner = any(x.xreplace(entries) == 0 for x in value.atoms(sympy.Abs))
        if is_at_corner or result.has(sympy.nan, sympy.zoo):
            raise UndefinedValueError(function)
        return ExactMatrix.from_sympy(result.T if function.is_scalar else result)

    @cached_property
    def distribution(self) -> JointDistribution:
        return JointDistribution(self.scope, self.values, self.budget)

    @cached_property
    def symbolic_evaluator(self) -> Evaluator:
        """An evaluator whose values are expressions in the `deviations` of `distribution`."""
        return self._with_values(self.distribution.make_outcome(self.distribution.deviations))

    def _compute_expectation(self, term: Term) -> ExactMatrix:
        if not self.scope.random_names:
            return self(term)
        u = term.args[0] if term.op == "mul" else term
        if u.op == "name" and u.value in self.scope.random_names:
            mean = self.values[u.value,]
            if term == u:
                return mean
            if term.args[1] == make_term("transpose", u):
                return self.values[u.value, u.value] + mean @ mean.T
        shared = self._unindexed or self
        indices: Values = {
            key: value for key, value in self.values.items() if isinstance(key, Index)
        }
        operand_evaluator = shared._operand_evaluator
        if self._unindexed:
            operand_evaluator = operand_evaluator._with_values(indices)
        mean = operand_evaluator(term).map_entries(shared.distribution.compute_mean)
        self._root.used_higher_moments |= shared.distribution.used_higher_moments
        return mean

    @cached_property
    def _operand_evaluator(self) -> Evaluator:
        evaluator = self._with_values(self.symbolic_evaluator.values)
        evaluator._averaged_symbols |= self.distribution.deviations.free_symbols
        return evaluator
