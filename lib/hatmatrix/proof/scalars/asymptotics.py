"""Limits as t → 0+ that hold for every value of the parameters, which are the other symbols.

SymPy's limits are generic: it assumes that no coefficient vanishes, and that n^a grows more slowly
than n^50. So it is given only uniform expressions, in which no order of growth depends on a
parameter. Other limits follow from those by the limit laws, or are not found.
"""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.core.function import AppliedUndef, PoleError

from hatmatrix.proof.scalars.operations import OPERATIONS, OPERATORS, find_singularities

_INFINITIES = (sympy.oo, -sympy.oo)
_SYMPY_ERRORS = (PoleError, NotImplementedError, ValueError)


def has_parameters(expression: Any, *variables: Any) -> bool:
    return bool(expression.free_symbols - {*variables}) or expression.has(AppliedUndef)


def parametrize_approaches(limit: Any, t: Any) -> list[Any]:
    """Return the variable of `limit` in terms of `t` → 0+, for each side of its target."""
    target, direction = limit.args[2:]
    if target.is_infinite:
        return [sympy.sign(target) / t]
    return [target + t if side == "+" else target - t for side in str(direction)]


def _is_finite(value: Any) -> bool:
    undefined = (sympy.zoo, sympy.nan, sympy.AccumBounds, sympy.Limit)
    return value is not None and not value.has(*_INFINITIES, *undefined)


def _rewrite_power(node: Any) -> Any:
    """Return a power with a symbolic exponent as an unevaluated exponential."""
    if node.is_Pow and has_parameters(node.exp):
        return sympy.exp(node.exp * sympy.log(node.base), evaluate=False)
    return node


@dataclass(frozen=True)
class LimitSolver:
    """`t` is a positive symbol. The expressions in `nonzero` are assumed not to be 0."""

    t: Any
    nonzero: Container[Any] = ()

    def find_limit(self, expression: Any) -> Any:
        """Return the limit, which is finite, ∞ or −∞, or None if it is not established."""
        if not expression.has(self.t):
            return expression
        with suppress(*_SYMPY_ERRORS):
            if self._is_uniform(expression):
                value = sympy.limit(expression, self.t, 0)
            else:
                value = self._apply_limit_law(expression)
            if value in _INFINITIES or _is_finite(value):
                return value
        return sympy.S.Zero if self._is_vanishing_product(expression) else None

    def find_leading_coefficient(self, expression: Any) -> Any:
        """Return c ≠ 0, if `expression` is c g(t) (1 + o(1)), and g > 0 has no parameter."""
        with suppress(*_SYMPY_ERRORS):
            if self._is_uniform(expression):
                term = sympy.factor_terms(expression.as_leading_term(self.t))
                coefficient, scale = term.as_independent(self.t, as_Add=False)
                if self.is_nonzero(coefficient) and not has_parameters(scale, self.t):
                    sign = 1 if scale.is_positive else sympy.limit(sympy.sign(scale), self.t, 0)
                    return sign * coefficient if sign in (1, -1) else None
        return None

    def is_nonzero(self, value: Any) -> bool:
        bases = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(value))
        return _is_finite(value) and all(
            x.is_zero is False or x in self.nonzero or -x in self.nonzero for x in bases
        )

    def _is_uniform(self, node: Any) -> bool:
        """Return True only if parameters enter the expansion of `node` as coefficients alone."""
        if not (node.has(self.t) and has_parameters(node, self.t)):
            return True
        node = _rewrite_power(node)
        if not isinstance(node, sympy.Expr) or node.func not in OPERATIONS:
            return False
        if node.is_Add or node.is_Mul or (node.is_Pow and not find_singularities(node)):
            return all(map(self._is_uniform, node.args))
        if node.is_Pow or node.func in (sympy.log, sympy.Abs):
            return self.find_leading_coefficient(node.args[0]) is not None
        # Any other function has a Taylor series, if it is not singular at its arguments' limits.
        is_convergent = (self._is_uniform(x) and _is_finite(self.find_limit(x)) for x in node.args)
        return all(is_convergent) and all(map(self._has_nonzero_limit, find_singularities(node)))

    def _has_nonzero_limit(self, expression: Any) -> bool:
        limit = self.find_limit(expression)
        return limit is not None and (limit in _INFINITIES or self.is_nonzero(limit))

    def _apply_limit_law(self, node: Any) -> Any:
        """Return an operation's value at its arguments' limits, if it is continuous there."""
        if node.is_Pow and node.exp.has(self.t):
            node = _rewrite_power(node)
        if not isinstance(node, sympy.Expr) or node.func not in OPERATIONS or node.has(*OPERATORS):
            return None
        limits = list(map(self.find_limit, node.args))
        is_arithmetic = node.is_Add or node.is_Mul or node.is_Pow
        if None in limits or not (
            is_arithmetic or len(limits) == 1 or all(map(_is_finite, limits))
        ):
            return None
        row = OPERATIONS[node.func]
        discontinuities = [x for f in (row.poles, row.domain, row.jumps) for x in f(*node.args)]
        if node.is_Pow and node.exp.is_positive:
            discontinuities = []
        return node.func(*limits) if all(map(self._has_nonzero_limit, discontinuities)) else None

    def _is_vanishing_product(self, expression: Any) -> bool:
        """Return True only if the logarithm of the unbounded factors' magnitude tends to −∞."""
        logarithm = sympy.S.Zero
        for factor in sympy.Mul.make_args(expression):
            base, exponent = factor.as_base_exp()
            is_wave = base.func in (sympy.sin, sympy.cos) and base.args[0].is_real
            if not factor.has(self.t) or (is_wave and exponent.is_positive):
                continue
            if base.is_positive:
                term = sympy.re(exponent) * sympy.log(base)
            elif exponent.is_real and (base.has(self.t) or self.is_nonzero(base)):
                term = exponent * sympy.log(abs(base))
            else:
                return False
            if self._is_uniform(term):
                logarithm += term
            elif factor == expression or not _is_finite(self.find_limit(factor)):
                return False
        with suppress(*_SYMPY_ERRORS):
            return bool(sympy.limit(logarithm, self.t, 0) == -sympy.oo)
        return False
