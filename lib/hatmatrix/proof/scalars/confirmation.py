"""Checks of scalar results that were derived in plain SymPy: limits, sums, maxima, signs.

A claim is confirmed only if SymPy derives it and an independent numerical evaluation agrees.
"""

import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sympy
from sympy.core.function import PoleError
from sympy.polys.polyerrors import BasePolynomialError

from hatmatrix.proof.checking.results import ProofFailed, Result
from hatmatrix.proof.scalars.analysis import (
    find_difference,
    has_property,
    holds_for_all_parameters,
    is_evaluated,
    is_global_maximum,
    iter_closed_forms,
)
from hatmatrix.proof.scalars.conditions import SIGNS, DomainError
from hatmatrix.proof.scalars.display import TEX_RELATIONS, format_domain, format_tex
from hatmatrix.proof.scalars.domain import Domain, satisfies_assumptions
from hatmatrix.proof.scalars.numerical_checks import DisagreementError, NumericalChecker
from hatmatrix.proof.scalars.numerical_methods import NumericalError
from hatmatrix.proof.scalars.operations import APPROXIMATED

_SYMPY_ERRORS = (
    *(ArithmeticError, NotImplementedError, RecursionError, TypeError, ValueError),
    *(BasePolynomialError, PoleError),
)


def _to_exact(value: Any) -> Any:
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    if not isinstance(value, sympy.Expr | sympy.MatrixBase) or value.has(sympy.Float):
        raise ValueError(f"Expected an exact SymPy expression, not {value!r}: use sympy.Rational.")
    if isinstance(value, sympy.Lambda) or (value.is_Matrix and 0 in value.shape):
        raise ValueError(f"Expected a scalar or a nonempty matrix, not {value!r}.")
    return value.as_immutable() if isinstance(value, sympy.MatrixBase) else value


def _to_scalar(value: Any, parameter: str) -> Any:
    value = _to_exact(value)
    if value.is_Matrix:
        raise ValueError(f"{parameter} must be a scalar, not the matrix {value}.")
    return value


def _validate_symbol_names(*expressions: Any) -> None:
    """Raise if two different symbols would be displayed alike."""
    symbols_by_tex: dict[str, Any] = {}
    symbols = {symbol for expression in expressions for symbol in expression.atoms(sympy.Symbol)}
    for symbol in sorted(symbols, key=sympy.srepr):
        other = symbols_by_tex.setdefault(format_tex(symbol), symbol)
        if other != symbol:
            raise ValueError(
                f"{sympy.srepr(other)} and {sympy.srepr(symbol)} are different symbols that are "
                "displayed alike. Declare the symbol once, or rename one of them."
            )


@contextmanager
def _convert_errors(failure: str) -> Iterator[None]:
    """Raise `ProofFailed`, starting with `failure`, if either check cannot be completed."""
    try:
        yield
    except DomainError as error:
        raise ProofFailed(f"{failure}: {error}.") from None
    except DisagreementError as error:
        raise ProofFailed(f"{failure}: the numerical check disagrees: {error}.") from None
    except NumericalError as error:
        raise ProofFailed(f"{failure}: it cannot be checked numerically: {error}.") from None
    except _SYMPY_ERRORS as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise ProofFailed(f"{failure}: it cannot be evaluated: {reason}.") from error


def _make_domain(*expressions: Any) -> Domain:
    """Return the domain of a claim, once each operator's value is known to hold on all of it."""
    domain = Domain(*expressions)
    for node in sorted({x for e in expressions for x in e.atoms(*APPROXIMATED)}, key=str):
        if not holds_for_all_parameters(node, domain.nonzero):
            raise DomainError(f"{node} is not established for all values of its parameters")
    return domain


def _make_checker(domain: Domain, closed_forms: dict[Any, Any], failure: str) -> NumericalChecker:
    for node, closed_form in closed_forms.items():
        if not is_evaluated(node, closed_form):
            raise ProofFailed(f"{failure}: SymPy cannot evaluate {node}.")
    return NumericalChecker(domain, closed_forms)


def _show_result(markdown: str, text: str, domain: Domain, *expressions: Any) -> Result:
    markdown += format_domain(domain, expressions, markdown=True)
    summary = f"{text}: confirmed{format_domain(domain, expressions, markdown=False)}."
    return Result(
        "proved", text, f"✓ {markdown}. Confirmed by SymPy.", summary, markdown, kind="scalar"
    ).show()


def confirm(left: Any, right: Any) -> Result:
    """Raise unless two SymPy expressions, or two matrices, are equal.

    An unevaluated `Limit`, `Sum`, `Integral` or `Derivative` is displayed as such, and evaluated.

    >>> i = sympy.Symbol("i")
    >>> confirm(sympy.Sum(1 / i**2, (i, 1, sympy.oo)), sympy.pi**2 / 6)
    Sum(i**(-2), (i, 1, oo)) = pi**2/6: confirmed.
    """
    left, right = _to_exact(left), _to_exact(right)
    shapes = [side.shape if side.is_Matrix else "scalar" for side in (left, right)]
    if shapes[0] != shapes[1]:
        raise ValueError("The two sides have different shapes: {} and {}.".format(*shapes))
    _validate_symbol_names(left, right)
    failure = f"{left} = {right} was not confirmed"
    with _convert_errors(failure):
        domain = _make_domain(left, right)
        for closed_forms in iter_closed_forms(left, right, nonzero=domain.nonzero):
            difference = find_difference(left.xreplace(closed_forms), right.xreplace(closed_forms))
            if difference is None:
                break
        else:
            raise ProofFailed(f"{failure}: the difference is {difference}.")
        _make_checker(domain, closed_forms, failure).check_equal(left, right)
    markdown = f"${format_tex(left)} = {format_tex(right)}$"
    return _show_result(markdown, f"{left} = {right}", domain, left, right)


def confirm_sign(value: Any, relation: str) -> Result:
    """Raise unless `value > 0` (or `>=`, `<`, `<=`) follows from its symbols' assumptions."""
    value = _to_scalar(value, "value")
    if not isinstance(relation, str) or relation not in SIGNS:
        raise ValueError(f"The relation is one of {', '.join(SIGNS)}, not {relation!r}.")
    _validate_symbol_names(value)
    failure = f"{value} {relation} 0 was not confirmed"
    with _convert_errors(failure):
        domain = _make_domain(value)
        for closed_forms in iter_closed_forms(value):
            if has_property(value.xreplace(closed_forms).doit(), SIGNS[relation]):
                break
        else:
            raise ProofFailed(f"{failure}.")
        _make_checker(domain, closed_forms, failure).check_sign(
            value, sign=1 if ">" in relation else -1, strict="=" not in relation
        )
    markdown = f"${format_tex(value)} {TEX_RELATIONS.get(relation, relation)} 0$"
    return _show_result(markdown, f"{value} {relation} 0", domain, value)


def confirm_maximum(function: Any, variable: Any, at: Any) -> Result:
    """Raise unless `function` increases up to `at` and decreases after it.

    `at` must satisfy every assumption on `variable`, for all values of the other symbols.
    """
    function, at = _to_scalar(function, "function"), _to_scalar(at, "at")
    if not isinstance(variable, sympy.Symbol) or not variable.is_real:
        raise ValueError(f"variable must be a Symbol declared real or positive, not {variable!r}.")
    _validate_symbol_names(function, variable, at)
    if at.has(variable) or not satisfies_assumptions(at, variable):
        assumed = format_domain(Domain(variable), (), markdown=False).removeprefix(" for ")
        raise ValueError(
            f"at={at} must be free of {variable}, and known to lie in its domain ({assumed}). "
            "Declare its symbols so that it does."
        )
    failure = f"{function} was not confirmed to be largest at {variable} = {at}"
    with _convert_errors(failure):
        domain = _make_domain(function, variable, at)
        closed_forms = next(iter_closed_forms(function, at))
        if not is_global_maximum(
            function.xreplace(closed_forms), variable, at.xreplace(closed_forms)
        ):
            raise ProofFailed(f"{failure}.")
        _make_checker(domain, closed_forms, failure).check_maximum(function, variable, at)
    markdown = f"${format_tex(function)}$ is largest at ${format_tex(variable)} = {format_tex(at)}$"
    return _show_result(
        markdown, f"{function} is largest at {variable} = {at}", domain, function, at
    )
