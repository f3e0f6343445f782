"""Limits, evaluated on the sequence of samples that repeats an instance's rows m times.

A matrix with n rows keeps one copy of them, so every sum over the rows is multiplied by m.
"""

from collections.abc import Iterable
from typing import Any

import sympy

from hatmatrix.proof.evaluation.arithmetic import decompose_ldl, estimate_expansion_cost
from hatmatrix.proof.evaluation.evaluator import Evaluator, Key, Values, Variant
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.syntax.quantifiers import get_sample_size
from hatmatrix.proof.syntax.scope import Claim, Scope, StepBudget, UndecidedError
from hatmatrix.proof.syntax.terms import ONE, SCALAR, Term, make_term

_COPY_COUNT = sympy.Dummy("m", positive=True)
_LARGE_COPY_COUNT = sympy.Integer(10**9)
_HOMOGENEOUS_OPS = ("name", "number", "mul", "div", "transpose", "power")
_UNSUPPORTED_MESSAGE = "This limit cannot be checked on a numerical example."


class ReplicatedEvaluator(Evaluator):
    """Evaluates on `copy_count` copies of the rows."""

    copy_count: Any = _COPY_COUNT

    def _with_values(self, values: Values) -> Evaluator:
        evaluator = super()._with_values(values)
        assert isinstance(evaluator, ReplicatedEvaluator)
        evaluator.copy_count = self.copy_count
        return evaluator

    def _evaluate(self, term: Term) -> ExactMatrix:
        size, count = get_sample_size(self.scope), self.copy_count
        if any(size in x.free_symbols and x != size for x in term.shape):
            raise UndecidedError(_UNSUPPORTED_MESSAGE)
        operand_shape = term.args[0].shape if term.args else SCALAR
        value, is_square = super()._evaluate(term), term.shape == (size, size)
        match term.op:
            case "name" if term.value == size.name:
                return value * count
            case "identity" | "diag" if is_square:
                return value * (1 / count)
            case "power" if is_square:
                return value * count ** (term.value - 1)
            case "mul" if operand_shape[1] == term.args[1].shape[0] == size:
                return value * count
            case "sum" if term.args[1].shape[0] == size and not term.args[1].args:
                return value * count
            case "norm" if size in operand_shape:
                return value * sympy.sqrt(count)
            case "tr" if term.args[0].op == "identity" and size in operand_shape:
                return value * count**2
            case "sum" if term.args[1].args:
                raise UndecidedError(_UNSUPPORTED_MESSAGE)
            case "tr" | "det" | "sqrt" | "rank" | "entry" if operand_shape == (size, size):
                raise UndecidedError(_UNSUPPORTED_MESSAGE)
            case "size_power" if size in term.value.free_symbols:
                raise UndecidedError(_UNSUPPORTED_MESSAGE)
        return value


def replicate(
    scope: Scope, values: Values, budget: StepBudget, copy_count: Any = _COPY_COUNT
) -> Evaluator:
    """Return an evaluator on `copy_count` copies of the instance `values`."""
    size, replicated = get_sample_size(scope), dict(values)
    for key, value in values.items():
        if isinstance(key, Variant) and key.label == "limit":
            replicated[key.key] = value
        elif isinstance(key, tuple) and len(key) == 2:  # the copies' errors are uncorrelated
            is_square = all(scope.symbols[name].shape[0] == size for name in key)
            replicated[key] = value * (1 / copy_count) if is_square else value
    evaluator = ReplicatedEvaluator(scope, replicated, budget)
    evaluator.copy_count = copy_count
    return evaluator


def holds_for_large_samples(scope: Scope, values: Values, budget: StepBudget, claim: Claim) -> bool:
    """Return whether `claim` survives replication, as X'X = I, c = 1/n and V[b] = Q do not."""
    size, margin = get_sample_size(scope), make_term("sub", claim.left, claim.right)
    is_pairwise = margin.shape == (size, size) or len(margin.free_indices) > 1
    if scope.has_moments(margin):
        if is_pairwise and size.name not in scope.collect_names(margin):
            return True  # it determines the covariances between the copies
        return _survives_doubling(scope, values, budget, claim)
    if not replicate(scope, values, budget, _LARGE_COPY_COUNT).satisfies(claim):
        return False
    parts = list(scope.iter_reachable(margin))
    # One copy of the rows cannot show that X X' is singular, or that two rows are equal.
    squares = (x for x in parts if x.op == "name" and x.shape == (size, size))
    is_doubled = claim.relation == "invertible" or all(map(scope.get_body, squares))
    if is_pairwise and is_doubled and not _survives_doubling(scope, values, budget, claim):
        return False
    margins = [part.args[0] for part in parts if part.op in ("log", "sqrt")]
    if claim.relation in (">", ">="):
        margins.append(make_term("sub", claim.left, claim.right))
    elif claim.relation == "positive definite":
        margins.append(claim.left)
    evaluate = replicate(scope, values, budget)
    matrices = (case(margin) for margin in margins for case in evaluate.iter_index_cases(margin))
    return all(map(_is_eventually_semidefinite, matrices))


def _is_eventually_semidefinite(matrix: ExactMatrix) -> bool:
    """Return False if a pivot of `matrix` is negative for every large number of copies."""
    pivots = [matrix[0]] if matrix.shape == (1, 1) else decompose_ldl(matrix)[1]
    entries = (pivot.subs(_COPY_COUNT, 1 / _COPY_COUNT) for pivot in pivots)
    leading_terms = (entry.as_leading_term(_COPY_COUNT) for entry in entries)
    near_zero = sympy.exp(-_LARGE_COPY_COUNT)  # so that a logarithm is large too
    return not any(x.subs(_COPY_COUNT, near_zero).is_negative for x in leading_terms)


def _survives_doubling(scope: Scope, values: Values, budget: StepBudget, claim: Claim) -> bool:
    """Return whether `claim` holds for two uncorrelated copies of the rows."""
    size, margin = get_sample_size(scope), make_term("sub", claim.left, claim.right)
    shapes = (part.shape for part in scope.iter_reachable(margin))
    if any(size in x.free_symbols and x != size for shape in shapes for x in shape):
        return False
    doubled = {key: _double_rows(scope, key, value) for key, value in values.items()}
    before, after = (Evaluator(scope, x, budget) for x in (values, doubled))
    if claim.relation in (">", ">=") and not margin.free_indices and size not in margin.shape:
        decompose_ldl(after(margin) - before(margin))  # raises if the margin shrinks with n
    return after.satisfies(claim)


def _double_rows(scope: Scope, key: Key, value: Any) -> Any:
    """Return `value` for two copies of the sample. An n×n matrix becomes block diagonal."""
    size, base = get_sample_size(scope), key.key if isinstance(key, Variant) else key
    if base == size.name:
        return value * 2
    if isinstance(base, tuple):
        shape = [*(scope.symbols[name].shape[0] for name in base), ONE][:2]
    elif isinstance(base, str) and base in scope.symbols:
        shape = list(scope.symbols[base].shape)
    else:
        return value
    row_count, column_count = (1 + (dimension == size) for dimension in shape)
    if row_count == column_count == 2:
        return ExactMatrix.from_blocks([[value, value * 0], [value * 0, value]])
    return ExactMatrix.from_blocks([[value] * column_count] * row_count)


def make_evaluator(
    scope: Scope, values: Values, budget: StepBudget, terms: Iterable[Term], linear: bool = False
) -> Evaluator:
    """Return an evaluator that knows the value of each limit in `terms`."""
    limits: Values = {
        part: _evaluate_limit(scope, values, budget, part.args[0])
        for part in scope.iter_reachable(*terms)
        if part.op == "plim"
    }
    return Evaluator(scope, {**values, **limits}, budget, linear)


def _evaluate_limit(scope: Scope, values: Values, budget: StepBudget, term: Term) -> ExactMatrix:
    def take_limit(entry: Any) -> Any:
        budget.consume(estimate_expansion_cost(entry))
        reciprocal = entry.xreplace({_COPY_COUNT: 1 / _COPY_COUNT})
        try:  # `cancel` would multiply out every nested fraction first
            field = sympy.QQ.frac_field(*sympy.ordered({_COPY_COUNT, *entry.free_symbols}))
            reduced = field.from_sympy(reciprocal).as_expr()
        except ValueError:  # it has a root or a logarithm
            budget.consume(sum(map(estimate_expansion_cost, reciprocal.as_numer_denom())))
            reduced = sympy.cancel(reciprocal)
        limit = reduced.subs(_COPY_COUNT, 0)
        if limit.has(sympy.nan, sympy.zoo) and not entry.is_rational_function(_COPY_COUNT):
            limit = sympy.limit(entry, _COPY_COUNT, sympy.oo)
        if limit.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
            raise UndecidedError(_UNSUPPORTED_MESSAGE)
        return limit

    if term.free_indices:
        raise UndecidedError(_UNSUPPORTED_MESSAGE)
    if all(part.op in _HOMOGENEOUS_OPS for part in scope.iter_reachable(term)):
        # The value is a constant times a power of m, which two counts determine far faster.
        once, twice = (replicate(scope, values, budget, sympy.S(m))(term) for m in (1, 2))
        if once == twice:
            return once
    value = replicate(scope, values, budget)(term)
    return ExactMatrix(*value.shape, map(take_limit, value))
