"""Whether a hypothesis on random quantities holds with probability 1 on an instance."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any

import sympy

from hatmatrix.proof.evaluation.arithmetic import (
    UndefinedValueError,
    count_expanded_terms,
    decompose_ldl,
)
from hatmatrix.proof.evaluation.evaluator import Evaluator
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.syntax.scope import Claim, Scope, is_placeholder
from hatmatrix.proof.syntax.terms import Term, make_term

_MAX_FACTORED_DEGREE = 8
_PRODUCT_OPERATIONS = ("mul", "div", "neg", "power", "sqrt", "norm")


def holds_almost_surely(
    claims: Sequence[Claim], evaluate: Evaluator, components: Sequence[Any]
) -> bool:
    """Return whether `claims` hold with probability 1.

    Two-point components are enumerated. A normal one keeps its value in `components`: a rational
    function that is positive there is positive almost everywhere, unless it changes sign.
    """
    signed_terms = [make_term("sub", c.left, c.right) for c in claims if c.relation in (">", ">=")]
    sides = [side for claim in claims for side in (claim.left, claim.right)]
    parts = list(evaluate.scope.iter_reachable(*sides))
    signed_terms += [part.args[0] for part in parts if part.op in ("log", "sqrt")]
    nonsmooth_terms = [part for part in parts if part.op in ("norm", "rank")]
    if any(is_placeholder(x) for term in signed_terms + nonsmooth_terms for x in term.walk()):
        return False
    supports = evaluate.distribution.component_supports
    if not all(supports) and any(_may_vanish_on_interval(evaluate.scope, x) for x in sides):
        return False
    choices = [support or [value] for support, value in zip(supports, components, strict=True)]
    for outcome in product(*choices):
        at_outcome = evaluate.with_components(outcome)
        if not all(map(at_outcome.satisfies, claims)):
            return False
        if not all(supports):
            pairs = zip(supports, outcome, strict=True)
            symbolic = evaluate.with_components(
                [value if support else sympy.Dummy(real=True) for support, value in pairs]
            )
            for term in signed_terms:
                for value in (case(term) for case in symbolic.iter_index_cases(term)):
                    evaluate.budget.consume(count_expanded_terms(value[0]))
                    if (value.free_symbols and not term.is_scalar) or not _has_constant_sign(
                        value[0]
                    ):
                        return False
    return True


@lru_cache(maxsize=4096)
def _may_vanish_on_interval(scope: Scope, term: Term, is_factor: bool = True) -> bool:
    """Return whether a random root, norm or rank is more than a scalar factor, as in |u| + u."""
    if not scope.uses_random_symbol(term):
        return False
    if body := scope.get_body(term):
        return _may_vanish_on_interval(scope, body, is_factor)
    if term.op == "power" and term.args[0].op == "norm" and term.value % 2 == 0:
        return _may_vanish_on_interval(scope, term.args[0].args[0], False)
    if term.op in ("sqrt", "norm", "rank") and not is_factor:
        return True
    is_factor &= term.op in _PRODUCT_OPERATIONS and all(arg.is_scalar for arg in term.args)
    return any(_may_vanish_on_interval(scope, arg, is_factor) for arg in term.args)


def _has_constant_sign(value: Any) -> bool:
    """Return True only if no factor of the rational function `value` changes sign."""
    variables = sorted(value.free_symbols, key=lambda symbol: symbol.dummy_index)
    if not variables:
        return True
    for part in value.as_numer_denom():
        if not part.is_polynomial(*variables):
            return False
        polynomial = sympy.Poly(part, *variables)
        if polynomial.total_degree() > _MAX_FACTORED_DEGREE:
            return False
        for factor, multiplicity in polynomial.factor_list()[1]:
            if multiplicity % 2 and not _is_semidefinite_quadratic(factor):
                return False
    return True


def _is_semidefinite_quadratic(polynomial: Any) -> bool:
    if polynomial.total_degree() != 2:
        return False
    form = polynomial.homogenize(sympy.Dummy())
    hessian = ExactMatrix.from_sympy(sympy.hessian(form.as_expr(), form.gens))
    for signed_hessian in hessian, -hessian:
        with suppress(UndefinedValueError):
            decompose_ldl(signed_hessian)
            return True
    return False
