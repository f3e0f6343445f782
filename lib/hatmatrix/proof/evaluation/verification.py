"""The second check: each conclusion of the prover, evaluated on concrete instances."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import sympy

from hatmatrix.proof.evaluation.arithmetic import (
    UndefinedValueError,
    are_equal,
    compute_sign,
    estimate_product_cost,
    is_zero,
)
from hatmatrix.proof.evaluation.evaluator import Evaluator, Values
from hatmatrix.proof.evaluation.instances import get_instances
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.evaluation.replication import make_evaluator
from hatmatrix.proof.syntax.scope import Claim, Scope, StepBudget, StepLimitError, UndecidedError
from hatmatrix.proof.syntax.terms import Term, make_term

_STEP_LIMIT = 120_000
DISAGREEMENT_MESSAGE = (
    "A proof was found, but a numerical example disagrees with it. "
    "That is a fault in the checker: please report it."
)


class DisagreementError(UndecidedError):
    """A claim is false on one of the instances."""


def _verify(scope: Scope, is_true: Callable[[Evaluator], bool], *terms: Term) -> None:
    """Raise `UndecidedError` unless `is_true` holds on the verification instances of `scope`.

    It must hold for each choice of the indices that are free in `terms`.
    """

    def list_outcomes(values: Values) -> list[bool]:
        evaluate = make_evaluator(scope, values, StepBudget(_STEP_LIMIT), terms)
        return list(map(is_true, evaluate.iter_index_cases(*terms)))

    search, agreement_count = get_instances(scope, *terms), 0
    for values in search.verification_instances:
        try:
            outcomes = list_outcomes(values)
        except UndefinedValueError:
            outcomes = [False]
        except StepLimitError:
            continue
        if not all(outcomes):
            raise DisagreementError(DISAGREEMENT_MESSAGE)
        agreement_count += len(outcomes)
    if not agreement_count:
        raise UndecidedError("It is too large to be checked on a numerical example.")
    if smallest := search.smallest_instance:
        with suppress(UndefinedValueError, StepLimitError):  # x_2 needs a second entry
            if not all(list_outcomes(smallest)):
                raise DisagreementError(DISAGREEMENT_MESSAGE)


@lru_cache(maxsize=1024)
def verify_claim(scope: Scope, claim: Claim) -> None:
    """Raise `UndecidedError` unless `claim` passes the second check."""
    _verify(scope, lambda evaluate: evaluate.compare(claim, is_zero), claim.left, claim.right)


def passes_second_check(scope: Scope, claim: Claim) -> bool:
    """Return whether no instance of the second check disagrees. Raise if none can be used."""
    try:
        verify_claim(scope, claim)
    except DisagreementError:
        return False
    return True


def _has_moments(evaluate: Evaluator, term: Term, mean: ExactMatrix, variance: ExactMatrix) -> bool:
    return are_equal(evaluate(make_term("E", term)), mean) and are_equal(
        evaluate(make_term("V", term)), variance
    )


def verify_normal(scope: Scope, term: Term, mean: Term, variance: Term) -> None:
    """Verify the mean and variance, and the kurtosis of one combination of the entries."""

    def is_true(evaluate: Evaluator) -> bool:
        if not _has_moments(evaluate, term, evaluate(mean), evaluate(variance)):
            return False
        deviation = evaluate.symbolic_evaluator(term) - evaluate(mean)
        powers = [ExactMatrix(1, deviation.rows, range(1, deviation.rows + 1)) @ deviation]
        for _ in range(2):
            evaluate.budget.consume(estimate_product_cost(powers[-1], powers[-1]))
            powers.append(powers[-1] @ powers[-1])
        second, fourth = (x.map_entries(evaluate.distribution.compute_mean)[0] for x in powers[1:])
        return not compute_sign(fourth - 3 * second**2)

    _verify(scope, is_true, term, mean, variance)


def verify_chi_squared(scope: Scope, form: Term, df: Term, noncentrality: Term | None) -> None:
    def is_true(evaluate: Evaluator) -> bool:
        degrees = evaluate(df)
        shift = evaluate(noncentrality) if noncentrality else ExactMatrix.column(0)
        nearest_integer = round(degrees[0].evalf())
        return (
            nearest_integer >= 1
            and are_equal(degrees, ExactMatrix.column(nearest_integer))
            and _has_moments(evaluate, form, degrees + shift, degrees * 2 + shift * 4)
        )

    _verify(scope, is_true, form, df, *filter(None, [noncentrality]))


def _compute_jacobian(evaluate: Evaluator, term: Term, prime_offset: int) -> ExactMatrix:
    """Return the derivatives of the entries of `term` by the random entries, at one outcome."""
    deviations = evaluate.distribution.deviations
    lower, variances = evaluate.distribution.covariance_factors
    # Signed primes avoid the zeros of a denominator that small integers would hit.
    components = [
        (-1) ** index * sympy.prime(prime_offset + 2 * index) if variance else 0
        for index, variance in enumerate(variances)
    ]
    outcome, value = lower @ ExactMatrix.column(*components), evaluate.symbolic_evaluator(term)
    entries = sympy.Matrix(list(value))
    evaluate.budget.consume(sum(map(sympy.count_ops, entries)) * deviations.rows)
    jacobian = entries.jacobian(deviations.to_sympy())
    jacobian = jacobian.xreplace(dict(zip(deviations, outcome, strict=True)))
    if not all(entry.is_real for entry in jacobian):
        raise UndecidedError("A statistic is not defined at every outcome.")
    return ExactMatrix.from_sympy(jacobian)


def verify_independent(scope: Scope, first: Term, second: Term) -> None:
    """Verify that the gradients are uncorrelated, as for functions of uncorrelated vectors."""

    def is_true(evaluate: Evaluator) -> bool:
        left, right = _compute_jacobian(evaluate, first, 5), _compute_jacobian(evaluate, second, 12)
        return not any(map(compute_sign, left @ evaluate.distribution.covariance @ right.T))

    _verify(scope, is_true, first, second)
