"""Symbolic reasoning about SymPy scalars: closed forms, signs, limits and maxima."""

from collections.abc import Collection, Container, Iterator
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from hatmatrix.proof.scalars.asymptotics import LimitSolver, has_parameters, parametrize_approaches
from hatmatrix.proof.scalars.conditions import (
    MAX_ENUMERATED_TERMS,
    ConditionCollector,
    Context,
    DomainError,
    is_below_one,
)
from hatmatrix.proof.scalars.operations import OPERATIONS, OPERATORS, find_singularities

_MAX_CASE_DEPTH = 4


def _iter_outermost_operators(node: Any) -> Iterator[Any]:
    if isinstance(node, OPERATORS):
        yield node
    else:
        for child in node.flat() if isinstance(node, sympy.MatrixBase) else node.args:
            yield from _iter_outermost_operators(child)


def iter_closed_forms(*expressions: Any, nonzero: Container[Any] = ()) -> Iterator[dict[Any, Any]]:
    """Yield candidate values of the outermost sums, integrals, limits and derivatives.

    SymPy's own come first. It sums some rational series wrongly, so partial fractions come next.
    """
    nodes = [node for expression in expressions for node in _iter_outermost_operators(expression)]
    closed_forms = {node: node.doit() for node in dict.fromkeys(nodes)}
    for node, value in closed_forms.items():
        if value.has(sympy.exp_polar, sympy.hyper, sympy.meijerg):
            closed_forms[node] = value = sympy.simplify(value)
        if isinstance(node, sympy.Sum):
            closed_forms[node] = _sum_geometric_series(node, nonzero) or value
    yield closed_forms
    sums = {node: _sum_by_partial_fractions(node) for node in closed_forms}
    if sums := {node: value for node, value in sums.items() if value is not None}:
        yield closed_forms | sums


def is_evaluated(operator: Any, closed_form: Any) -> bool:
    """Return False if `closed_form` may diverge, or be on a wrong branch, for some parameter."""
    tangents = closed_form.atoms(sympy.tan, sympy.cot)
    if operator.has(sympy.Integral) and any(node.free_symbols for node in tangents):
        return False  # the antiderivative may jump within the range
    for node in closed_form.atoms(sympy.Sum, sympy.Product, sympy.Integral):
        is_unbounded = any(bound.is_infinite for limits in node.limits for bound in limits)
        is_singular = isinstance(node, sympy.Integral) and any(
            map(find_singularities, sympy.preorder_traversal(node.function))
        )
        if (node.free_symbols or node.has(AppliedUndef)) and (is_unbounded or is_singular):
            return False
    return not closed_form.has(sympy.Limit)


def _sum_geometric_series(node: Any, nonzero: Container[Any]) -> Any:
    """Sum a geometric series whose symbolic ratio is known to be valid, or return None."""
    index, lower, upper = node.limits[-1]
    if len(node.limits) > 1 or not node.free_symbols or lower.is_infinite:
        return None
    coefficient, power = sympy.powsimp(node.function).as_independent(index, as_Add=False)
    base, exponent = power.as_base_exp()
    polynomial = exponent.as_poly(index)
    if base.has(index) or polynomial is None or polynomial.degree() != 1:
        return None
    ratio, first = base ** polynomial.LC(), coefficient * power.subs(index, lower)
    if upper == sympy.oo:
        return first / (1 - ratio) if is_below_one(abs(ratio)) else None
    if ratio - 1 in nonzero or 1 - ratio in nonzero:
        return first * (1 - ratio ** (upper - lower + 1)) / (1 - ratio)
    return None


def _sum_by_partial_fractions(node: Any) -> Any:
    """Sum a convergent rational series with rational poles, or return None."""
    if not isinstance(node, sympy.Sum) or len(node.limits) > 1 or node.free_symbols:
        return None
    index, lower, upper = node.limits[0]
    if upper != sympy.oo or not lower.is_Integer or not node.function.is_rational_function(index):
        return None
    total = residue_sum = sympy.S.Zero
    for term in sympy.Add.make_args(sympy.apart(node.function, index)):
        coefficient, power = term.as_independent(index, as_Add=False)
        base, exponent = power.as_base_exp()
        if exponent >= 0 or sympy.degree(base, index) != 1:
            return None
        slope, intercept = base.as_poly(index).all_coeffs()
        coefficient, start = coefficient * slope**exponent, lower + intercept / slope
        if exponent == -1:
            residue_sum += coefficient
            total -= coefficient * sympy.polygamma(0, start)
        else:
            total += coefficient * sympy.zeta(-exponent, start)
    return total if residue_sum == 0 else None


def iter_coefficients(expression: Any, *variables: Any) -> Iterator[Any]:
    """Yield the coefficient of each distinct function of `variables` in a sum."""
    coefficients: dict[Any, Any] = {}
    for term in sympy.Add.make_args(expression):
        coefficient, factor = term.as_independent(*variables, as_Add=False)
        coefficients[factor] = coefficients.get(factor, 0) + coefficient
    yield from coefficients.values()


def holds_for_all_parameters(node: Any, nonzero: Collection[Any]) -> bool:
    """Return False if SymPy's value of the operator `node` may be only the generic one."""
    if not has_parameters(node):
        return True
    if isinstance(node, sympy.Integral):
        return all(
            _has_nonzero_frequency(node.function, x, nonzero)
            and _holds_at_zero_frequencies(node, x, nonzero)
            and ((upper - lower).is_extended_nonnegative or _count_breakpoints(node, x) < 2)
            for x, lower, upper in node.limits
        )
    if isinstance(node, sympy.Limit):
        body, variable, t = node.args[0].doit(), node.args[1], sympy.Dummy(positive=True)
        find_limit = LimitSolver(t, nonzero).find_limit
        limits = (find_limit(body.subs(variable, x)) for x in parametrize_approaches(node, t))
        return all(x is not None and find_difference(node, x) is None for x in limits)
    *inner_limits, (index, lower, upper) = node.limits
    term = node.function
    if inner_limits:
        term = node.func(term, *inner_limits)
        if not holds_for_all_parameters(term, nonzero):
            return False
    term = term.doit().as_independent(index, as_Add=False)[1]
    # SymPy solves a Kronecker delta for `index`, and assumes that the solution is an integer.
    differences = [x.args[0] - x.args[1] for x in term.atoms(sympy.KroneckerDelta) if x.has(index)]
    if node.func is sympy.Product and len(differences) > 1:
        return False  # it also assumes that one of the solutions is within the range
    if not all(_has_integer_root(difference, index) for difference in differences):
        return False
    if (upper - lower).is_Integer and upper - lower < MAX_ENUMERATED_TERMS:
        return True
    if node.func is sympy.Product:
        return _is_elementary_term(term, index) and _has_nonnegative_bases(term, index, lower)
    return _is_elementary_term(term, index) or _is_binomial_expansion(term, index, lower, upper)


def _count_breakpoints(integral: Any, variable: Any) -> int:
    """Return the number of jumps and kinks in the integrand, or 0 if none depends on `variable`.

    With two or more, SymPy can drop a branch where the upper bound is below the lower one.
    """
    breakpoints = {
        breakpoint
        for node in sympy.preorder_traversal(integral.function)
        if not node.is_Pow and (row := OPERATIONS.get(node.func))
        for breakpoint in (*row.jumps(*node.args), *row.kinks(*node.args))
    }
    return len(breakpoints) if any(x.has(variable) for x in breakpoints) else 0


def _has_integer_root(expression: Any, index: Any) -> bool:
    offset, part = expression.as_independent(index, as_Add=True)
    return part in (index, -index) and bool(offset.is_integer)


def _has_nonnegative_bases(term: Any, index: Any, lower: Any) -> bool:
    """SymPy takes a power out of a product, which needs an integer exponent or bases ≥ 0."""
    value = lower + sympy.Dummy(integer=True, nonnegative=True)
    return all(
        power.exp.is_integer or power.base.subs(index, value).is_nonnegative
        for power in term.atoms(sympy.Pow)
        if power.base.has(index) and not _has_unspecified_function(power.base, index)
    )


def _has_unspecified_function(node: Any, index: Any) -> bool:
    return any(x.has(index) for x in node.atoms(AppliedUndef, sympy.Indexed))


def _has_nonzero_frequency(integrand: Any, variable: Any, nonzero: Container[Any]) -> bool:
    """Return False if a complex exponential has an integer parameter, and may be constant.

    SymPy integrates exp(i (n − m) x) over a period as 0/(n − m), and returns 0 even for n = m.
    """
    exponents = (node.exp for node in integrand.atoms(sympy.exp) if node.has(variable))
    parts = (part for x in exponents if x.has(sympy.I) for part in sympy.preorder_traversal(x))
    if not any(part.is_integer and part.free_symbols for part in parts):
        return True
    factors = sympy.Mul.make_args(integrand)
    rate = sum((x.exp.diff(variable) for x in factors if x.func is sympy.exp), sympy.S.Zero)
    is_constant_rate = not rate.has(variable) and all(
        x.func is sympy.exp or x.is_polynomial(variable) for x in factors
    )
    return is_constant_rate and LimitSolver(variable, nonzero).is_nonzero(sympy.factor(rate))


def _iter_frequency_factors(integrand: Any, variable: Any) -> Iterator[Any]:
    """Yield the factors of each frequency, if a sine or a cosine has an integer parameter."""
    waves = [node for node in integrand.atoms(sympy.sin, sympy.cos) if node.has(variable)]
    if not any(symbol.is_integer for wave in waves for symbol in wave.free_symbols):
        return
    frequencies = {wave.args[0].diff(variable) for wave in waves}
    for term in sympy.Add.make_args(integrand.rewrite([sympy.sin, sympy.cos], sympy.exp).expand()):
        rates = (x.exp.diff(variable) for x in sympy.Mul.make_args(term) if x.func is sympy.exp)
        damping, frequency = sum(rates, sympy.S.Zero).as_independent(sympy.I, as_Add=True)
        if damping.is_zero is not False:
            frequencies.add(frequency / sympy.I)
    factors = (x for frequency in frequencies for x in sympy.Mul.make_args(sympy.factor(frequency)))
    yield from sympy.ordered({x.as_base_exp()[0] for x in factors if not x.has(variable)})


def _holds_at_zero_frequencies(integral: Any, variable: Any, nonzero: Collection[Any]) -> bool:
    """Return whether SymPy's value of `integral` is right wherever a frequency is 0.

    It integrates x cos((n − m) x) over a period as 0/(n − m)², and returns 0 even for n = m.
    """
    for factor in _iter_frequency_factors(integral.function, variable):
        if factor.is_zero is False or not factor.free_symbols:
            continue
        symbols = sympy.ordered(factor.free_symbols & integral.free_symbols)
        symbol = next((s for s in symbols if factor.diff(s).is_number), None)
        if symbol is None:
            return False
        root = sympy.expand(symbol - factor / factor.diff(symbol))
        remaining = [sympy.expand(x.subs(symbol, root)) for x in nonzero]
        if 0 in remaining:
            continue  # the claim excludes this case
        case = integral.subs(symbol, root)
        if find_difference(integral.doit().subs(symbol, root), case) is not None:
            return False
        if not _holds_at_zero_frequencies(case, variable, remaining):
            return False
    return True


def _is_elementary_term(node: Any, index: Any) -> bool:
    """Return True only if `index` and a parameter meet in rational or real exponential factors.

    Elsewhere SymPy can divide 0 by a factor that vanishes: it gives 0 for the sum of
    (-1)^i C(n, i) C(i, 20) from 0 to n, which is 1 at n = 20.
    """
    if not (node.has(index) and has_parameters(node, index)):
        return True
    if node.is_Add or node.is_Mul or node.func in (sympy.log, sympy.KroneckerDelta):
        return all(_is_elementary_term(argument, index) for argument in node.args)
    if _has_unspecified_function(node, index):
        return True  # SymPy leaves such a sum unevaluated
    if not (node.is_Pow or node.func is sympy.exp) or node.has(sympy.I):
        return False
    base, exponent = node.as_base_exp()
    is_real = base.is_positive or exponent.xreplace({index: sympy.Dummy(integer=True)}).is_integer
    return bool(is_real or base.has(index)) and all(
        _is_elementary_term(argument, index) for argument in node.args
    )


def _is_binomial_expansion(term: Any, index: Any, lower: Any, upper: Any) -> bool:
    """Match C(n, i) r^i, times a polynomial if r > 0. SymPy sums C(n, i) (−1)^i as 0 at n = 0."""
    factors = sympy.Mul.make_args(term / sympy.binomial(upper, index))
    powers = [factor.as_base_exp() for factor in factors if not factor.is_polynomial(index)]
    has_polynomial = any(factor.has(index) and factor.is_polynomial(index) for factor in factors)
    has_symbolic_ratio = len(powers) == 1 and powers[0][0].free_symbols
    allows_any_sign = not has_polynomial and (upper.is_positive or has_symbolic_ratio)
    return lower.is_number and all(
        not (base.has(index) or exponent.diff(index).has(index))
        and (base.is_positive or allows_any_sign)
        for base, exponent in powers
    )


def find_difference(left: Any, right: Any) -> Any:
    """Return the first entry of `left` − `right` that does not simplify to 0, or None."""
    sides = [side.doit() for side in (left, right)]
    entries = (sympy.Matrix(side if side.is_Matrix else [side]) for side in sides)
    for a, b in zip(*entries, strict=True):
        if not (a == b and a in (sympy.oo, -sympy.oo)):
            difference = sympy.simplify(sympy.expand_log(a - b).rewrite(sympy.erf))
            if difference != 0 and not _is_zero_by_cases(a - b):
                return difference
    return None


def _iter_cases(value: Any, variable: Any = None, depth: int = 0) -> Iterator[Any]:
    """Yield `value` for each sign of the linear arguments of its kinks and jumps.

    The cases cover all values of the symbols, except isolated values of `variable`.
    """
    arguments = [
        argument
        for node in sympy.postorder_traversal(value)
        if not node.is_Pow and (row := OPERATIONS.get(node.func))
        for argument in (*row.jumps(*node.args), *row.kinks(*node.args))
        if argument.is_real and depth < _MAX_CASE_DEPTH and not value.has(*OPERATORS)
    ]
    for argument in sorted(arguments, key=lambda x: len(x.free_symbols)):
        # A symbol with no sign comes first, as substitution discards its assumptions.
        symbols = sorted(argument.atoms(sympy.Symbol), key=lambda s: (len(s.assumptions0), s.name))
        slopes = {s: argument.coeff(s) for s in symbols if s.is_real}
        linear = [s for s, c in slopes.items() if c.is_Rational and not (argument - c * s).has(s)]
        if linear:
            symbol, t = linear[0], sympy.Dummy(positive=True)
            for target in (t, -t) if variable in linear else (t, -t, 0):
                case = value.subs(symbol, symbol + (target - argument) / slopes[symbol])
                yield from _iter_cases(case, variable, depth + 1)
            return
    yield value


def _is_zero_by_cases(value: Any) -> bool:
    return all(case != value and sympy.simplify(case) == 0 for case in _iter_cases(value))


def has_property(value: Any, name: str, variable: Any = None) -> bool:
    """Return whether SymPy deduces a property such as "positive" for some form of `value`.

    Isolated values of `variable` are ignored.
    """

    def is_deduced(case: Any) -> bool:
        transforms = (lambda form: form, sympy.factor, sympy.simplify)
        return any(getattr(transform(case), f"is_{name}") for transform in transforms)

    cases = _iter_cases(value, variable)
    return is_deduced(value) or all(case != value and is_deduced(case) for case in cases)


def is_global_maximum(function: Any, variable: Any, maximizer: Any) -> bool:
    """Return True only if `function` increases up to `maximizer` and decreases after it.

    The argument runs over the whole interval that contains the domain of `variable`, so that no
    pole or jump can lie in a gap of that domain, such as between two integers.
    """
    signs = ("positive", "negative", "nonnegative", "nonpositive", "real")
    sign = next(name for name in signs if getattr(variable, f"is_{name}"))
    interior_sign = {"nonnegative": "positive", "nonpositive": "negative"}.get(sign, sign)
    point, interior = (sympy.Dummy(**{name: True}) for name in (sign, interior_sign))
    collector, context = ConditionCollector(), Context(is_real=True)
    try:
        body = function.xreplace({variable: point})
        conditions = list(collector.collect(body, context.add_variable(point, sympy.Limit)))
    except DomainError:
        return False
    if conditions or collector.declarations:  # it may be undefined, non-real or discontinuous
        return False
    slope = function.xreplace({variable: interior}).diff(interior)
    return has_property(slope / (maximizer - interior), "positive", interior)
