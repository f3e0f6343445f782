"""Side conditions of a scalar expression, derived from the table of operations.

A condition on free symbols is proved or returned. One on a bound symbol must hold on its range.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import sympy
from sympy.core.function import AppliedUndef

from hatmatrix.proof.scalars.asymptotics import LimitSolver, has_parameters, parametrize_approaches
from hatmatrix.proof.scalars.operations import (
    APPROXIMATED,
    CONSTANTS,
    OPERATIONS,
    Operation,
    get_operation,
)

SIGNS = {">": "positive", ">=": "nonnegative", "<": "negative", "<=": "nonpositive"}
MAX_ENUMERATED_TERMS = 100


class DomainError(Exception):
    """A side condition can be neither proved nor stated. The message is a clause."""


class Condition(NamedTuple):
    """The statement `expression relation 0`."""

    expression: Any
    relation: str
    is_jump: bool = False

    def __str__(self) -> str:
        return f"{self.expression} {self.relation} 0"

    def substitute(self, variable: Any, value: Any) -> Condition:
        return self._replace(expression=self.expression.subs(variable, value))


@dataclass(frozen=True)
class Context:
    """What the enclosing operators require of a subexpression."""

    # Each bound symbol, outermost first, with parametrizations that each cover its whole range.
    ranges: tuple[tuple[Any, list[Any]], ...] = ()
    # Each variable of calculus, with its operators: Derivative, Integral or Limit.
    variables: dict[Any, set[Any]] = field(default_factory=dict)
    is_real: bool = False

    def add_variable(self, variable: Any, *operators: Any) -> Context:
        merged = {*self.variables.get(variable, ()), *operators}
        return replace(self, variables=self.variables | {variable: merged})

    def add_range(self, variable: Any, parametrizations: list[Any]) -> Context:
        return replace(self, ranges=(*self.ranges, (variable, parametrizations)))

    def get_operators(self, node: Any) -> set[Any]:
        return {op for symbol in node.free_symbols for op in self.variables.get(symbol, ())}


def _is_true(value: Any, relation: str) -> bool:
    if relation == "!=":
        return value.is_zero is False
    return bool(getattr(value, f"is_extended_{SIGNS[relation]}"))


def _get_sign_conditions(variable: Any, is_integer: bool) -> list[Condition]:
    """Return the conditions under which a value satisfies the assumptions on a bound symbol."""
    relations = [relation for relation in (*SIGNS, "!=") if _is_true(variable, relation)][:1]
    assumptions = {SIGNS.get(relation, "nonzero"): True for relation in relations}
    implied = sympy.Dummy(**assumptions, **{"integer" if is_integer else "real": True})
    if not variable.assumptions0.items() <= implied.assumptions0.items():
        raise DomainError(f"the assumptions on {variable} may not hold on its whole range")
    return [Condition(variable, relation) for relation in relations]


class ConditionCollector:
    """`declarations` maps a symbol or an `f(x)` to one with the assumptions that were added."""

    def __init__(self) -> None:
        self.declarations: dict[Any, Any] = {}

    def _declare(self, node: Any, name: str) -> None:
        current = self.declarations.get(node, node)
        if getattr(current, f"is_{name}") is False:
            raise DomainError(f"{node} must be {name}")
        if not getattr(current, f"is_{name}"):
            self.declarations[node] = sympy.Dummy(**current.assumptions0 | {name: True})

    def _iter_forms(self, expression: Any, context: Context) -> Iterator[Any]:
        """Yield expressions that each take every value that `expression` takes."""
        for choice in product(*(values for _, values in context.ranges)):
            form = expression
            for (variable, _), value in reversed([*zip(context.ranges, choice, strict=True)]):
                form = form.subs(variable, value)
            yield (
                form := form.xreplace({s: self.declarations.get(s, s) for s in _get_symbols(form)})
            )
            if form.is_finite is not False:
                yield sympy.factor(form, deep=True)

    def _iter_unproved(self, conditions: Any, context: Context) -> Iterator[Condition]:
        """Yield those of `conditions` that are not proved."""
        for condition in conditions:
            expression, relation, _ = condition
            if any(_is_true(form, relation) for form in self._iter_forms(expression, context)):
                continue
            if relation == "!=" and (expression.is_Mul or expression.is_Pow):
                factors = expression.args if expression.is_Mul else [expression.base]
                yield from self._iter_unproved(
                    (condition._replace(expression=x) for x in factors), context
                )
            elif expression.free_symbols:
                yield condition
            else:
                raise DomainError(f"it requires {condition}")

    def collect(self, node: Any, context: Context) -> Iterator[Condition]:
        """Yield the unproved conditions for `node` to be defined, and as regular as required."""
        if isinstance(node, sympy.MatrixBase):
            children = node.flat()
        elif node.is_Rational or node in CONSTANTS or node is sympy.true:
            if context.is_real and node is sympy.I:
                raise DomainError("I occurs in an argument that must be real")
            return
        elif isinstance(node, sympy.Symbol | sympy.Indexed | AppliedUndef):
            if context.is_real:
                self._declare(node, "real")
            if node.args and sympy.Limit in context.get_operators(node):
                raise DomainError(f"the limit of the unspecified {node} is unknown")
            children = node.indices if isinstance(node, sympy.Indexed) else node.args
        elif isinstance(node, sympy.Piecewise):
            if node.args[-1].cond is not sympy.true:
                raise DomainError(f"the last condition of {node} must be True")
            children = [part for branch in node.args for part in branch.args]
        elif isinstance(node, sympy.Derivative):
            for variable, order in node.variable_count:
                yield from self._iter_unproved([Condition(order, ">=")], context)
                context = context.add_variable(variable, sympy.Derivative)
            children = [node.expr]
        elif isinstance(node, sympy.Subs):
            yield from self._collect_substitution(node, context)
            return
        elif isinstance(node, APPROXIMATED):
            yield from self._collect_operator(node, context)
            return
        else:
            yield from self._collect_operation(node, context)
            return
        for child in children:
            yield from self.collect(child, context)

    def _get_power_operation(self, node: Any, context: Context) -> Operation:
        """Return the row for `Pow`, without the singularities that its exponent rules out."""
        row, entire = OPERATIONS[sympy.Pow], OPERATIONS[sympy.exp]
        exponents = list(self._iter_forms(node.exp, context))
        varying = [context.get_operators(argument) for argument in node.args]
        if any(x.is_integer for x in exponents) and varying[1] <= {sympy.Limit} - varying[0]:
            row = entire._replace(poles=row.poles)
        if not varying[1] and any(x.is_nonnegative for x in exponents):
            row = row._replace(poles=entire.poles)
        return row if varying[0] else row._replace(is_meromorphic=True)

    def _collect_operation(self, node: Any, context: Context) -> Iterator[Condition]:
        row = self._get_power_operation(node, context) if node.is_Pow else get_operation(node)
        # In a limit, a complex argument would hide an oscillation.
        argument = node.exp if node.is_Pow else node if node.is_Function else sympy.S.One
        may_oscillate = sympy.Limit in context.get_operators(argument)
        is_restricted = context.get_operators(node) and not row.is_meromorphic
        if row.is_real_only or is_restricted or may_oscillate:
            context = replace(context, is_real=True)
        for argument in node.args:
            yield from self.collect(argument, context)
        conditions = [Condition(x, "!=") for x in row.poles(*node.args)]
        conditions += [Condition(x, ">") for x in row.domain(*node.args)]
        if context.is_real:
            conditions += [Condition(x, ">=") for x in row.real_domain(*node.args)]
        for is_jump, get_expressions in ((True, row.jumps), (False, row.kinks)):
            for x in get_expressions(*node.args):
                operators = context.get_operators(x) - (set() if is_jump else {sympy.Limit})
                # An integrand may have a jump or a kink at the one zero of a linear expression.
                if operators and not (
                    operators == {sympy.Integral} and _is_linear(x, *context.variables)
                ):
                    conditions.append(Condition(x, "!=", is_jump))
        yield from self._iter_unproved(conditions, context)

    def _collect_substitution(self, node: Any, context: Context) -> Iterator[Condition]:
        variable, point = node.variables[-1], node.point[-1]
        body = node.expr
        if len(node.variables) > 1:
            body = sympy.Subs(body, node.variables[:-1], node.point[:-1])
        inner = context.add_variable(variable, *context.get_operators(point))
        conditions = list(self.collect(body, inner.add_range(variable, [point])))
        conditions += _get_sign_conditions(variable, bool(point.is_integer))
        if self.declarations.get(variable, variable).is_integer and not point.is_integer:
            raise DomainError(f"{point} must be an integer")
        is_real = context.is_real or bool(self.declarations.get(variable, variable).is_real)
        yield from self.collect(point, replace(context, is_real=is_real))
        yield from self._iter_unproved((c.substitute(variable, point) for c in conditions), context)

    def _collect_operator(self, node: Any, context: Context) -> Iterator[Condition]:
        if isinstance(node, sympy.Limit):
            body, variable, *bounds = node.args[:3]
        else:
            *inner_limits, (variable, *bounds) = node.limits
            body = node.func(node.function, *inner_limits) if inner_limits else node.function
            if len(bounds) != 2:
                raise DomainError("an indefinite integral has no value (confirm its derivative)")
        is_series = isinstance(node, sympy.Sum | sympy.Product)
        is_finite = len(bounds) == 2 and not any(bound.is_infinite for bound in bounds)
        is_termwise = is_series and is_finite and not any(map(context.get_operators, bounds))
        if context.get_operators(node) and not is_termwise:
            # A limit of smooth functions need not be smooth, so the closed form is examined.
            if not (closed_form := node.doit()).has(*APPROXIMATED):
                yield from self.collect(closed_form, context)
                context = replace(context, variables={})
            elif not is_finite:
                raise DomainError(f"SymPy cannot evaluate {node}")
        for bound in bounds:
            for symbol in _get_symbols(bound) if is_series else ():
                self._declare(symbol, "integer")
            yield from self.collect(bound, replace(context, is_real=True))
        if isinstance(node, sympy.Limit):
            yield from self._collect_limit(node, context)
        else:
            yield from self._collect_range(body, variable, bounds, is_series, context)
            # Without parameters, the numerical check decides whether it converges.
            part = body.as_independent(variable, as_Add=False)[1]
            if has_parameters(part, variable) or (
                not is_series and any(map(has_parameters, bounds))
            ):
                reject = _reject_divergent_series if is_series else _reject_divergent_integral
                declared = {s: real for s, real in self.declarations.items() if s != variable}
                part, *bounds = (x.doit().xreplace(declared) for x in (part, *bounds))
                reject(part - 1 if node.func is sympy.Product else part, variable, *bounds)

    def _collect_range(
        self, body: Any, variable: Any, bounds: list[Any], is_series: bool, context: Context
    ) -> Iterator[Condition]:
        """Eliminate `variable`, which ranges over integers or else over an open interval."""
        lower, upper = bounds
        if is_series:
            for bound in bounds:
                forms = (bound.xreplace(self.declarations), *self._iter_forms(bound, context))
                if not (bound.is_infinite or any(form.is_integer for form in forms)):
                    raise DomainError(f"the bound {bound} must be an integer")
            yield from self._iter_unproved([Condition(upper - lower + 1, ">=")], context)
            t = sympy.Dummy(integer=True, nonnegative=True)
            values = [end for end in (lower + t, upper - t) if not end.has(sympy.oo, -sympy.oo)]
            inner = context.add_range(variable, values or [sympy.Dummy(integer=True)])
        else:
            t = sympy.Dummy(positive=True)
            values = [(lower + upper * t) / (1 + t)]
            if lower.is_infinite or upper.is_infinite:
                pairs = ((lower, upper), (upper, lower))
                values = [a + sympy.sign(b) * t for a, b in pairs if not a.is_infinite]
            inner = context.add_variable(variable, sympy.Integral)
            inner = inner.add_range(variable, values or [sympy.Dummy(real=True)])
        signs = self._iter_unproved(_get_sign_conditions(variable, is_series), inner)
        for condition in (*signs, *self.collect(body, inner)):
            if variable not in condition.expression.free_symbols:
                yield condition
                continue
            if condition.relation != "!=" and _is_linear(condition.expression, variable):
                points = bounds  # a linear inequality holds between two points where it holds
                if not is_series and condition.expression == variable:
                    condition = Condition(variable, condition.relation[0] + "=")
            elif is_series and (upper - lower).is_Integer and upper - lower < MAX_ENUMERATED_TERMS:
                points = [lower + offset for offset in range(upper - lower + 1)]
            else:
                points = []
            cases = [condition.substitute(variable, point) for point in points]
            if not cases or any(c.expression.has(sympy.oo, -sympy.oo, sympy.nan) for c in cases):
                raise DomainError(f"it requires {condition} for {variable} from {lower} to {upper}")
            yield from self._iter_unproved(cases, context)

    def _collect_limit(self, node: Any, context: Context) -> Iterator[Condition]:
        body, variable, target, _ = node.args
        t = sympy.Dummy(positive=True)
        for value in parametrize_approaches(node, t):
            inner = context.add_variable(variable, sympy.Limit)
            whole = sympy.sign(target) * sympy.Dummy(integer=True, positive=True)
            is_sequence = variable.is_integer and target.is_infinite
            inner = inner.add_range(variable, [whole if is_sequence else value])
            signs = self._iter_unproved(_get_sign_conditions(variable, bool(is_sequence)), inner)
            conditions = [*signs, *self.collect(body, inner)]
            _reject_oscillation(body.doit(), variable, value, t)
            for condition in conditions:
                if variable not in condition.expression.free_symbols:
                    yield condition
                    continue
                nearby = condition.expression.doit().subs(variable, value)
                if not _holds_near_zero(nearby.xreplace(self.declarations), condition, t):
                    raise DomainError(f"it requires {condition} as {variable} tends to {target}")


def _get_symbols(expression: Any) -> list[Any]:
    return [symbol for symbol in expression.free_symbols if isinstance(symbol, sympy.Symbol)]


def _is_linear(expression: Any, *variables: Any) -> bool:
    polynomial = expression.as_poly(*variables)
    return polynomial is not None and polynomial.total_degree() <= 1


def _holds_near_zero(expression: Any, condition: Condition, t: Any) -> bool:
    """Return True only if `expression` satisfies the relation for all small enough `t` > 0."""
    if condition.relation == "!=" and not condition.is_jump:
        polynomial = expression.as_numer_denom()[0].as_poly(t)
        if polynomial is not None:  # it has finitely many zeros, unless it vanishes identically
            return any(coefficient.is_zero is False for coefficient in polynomial.coeffs())
    strict = "!=" if condition.relation == "!=" else condition.relation[0]
    solver = LimitSolver(t)
    values = (find(expression) for find in (solver.find_leading_coefficient, solver.find_limit))
    return any(value is not None and _is_true(value, strict) for value in values)


def _is_integrable_near_zero(integrand: Any, t: Any) -> bool:
    """Return True only if, for all parameters, each term is o(1/(t log² t)) as `t` → 0+."""
    find_limit, weight = LimitSolver(t).find_limit, t * sympy.log(t) ** 2
    return find_limit(weight * integrand) == 0 or all(
        find_limit(weight * term) == 0 for term in sympy.Add.make_args(sympy.expand_mul(integrand))
    )


def _reject_divergent_integral(body: Any, variable: Any, lower: Any, upper: Any) -> None:
    """Raise unless `body` is integrable at each end where it may be improper.

    SymPy integrates x^(50 - a) from 0 to 1 as 1/(51 - a), even for a > 51.
    """
    is_singular = any(
        [*row.poles(*node.args), *row.domain(*node.args)]
        for node in sympy.preorder_traversal(body)
        if node.has(variable) and (row := OPERATIONS.get(node.func))
        if not (node.is_Pow and node.exp.is_nonnegative)
    )
    t = sympy.Dummy(positive=True)
    for end, other in ((lower, upper), (upper, lower)):
        if not (has_parameters(body, variable) or has_parameters(end)):
            continue
        if end.is_infinite:
            integrand = body.subs(variable, sympy.sign(end) / t) / t**2
        else:
            step = sympy.sign(other) if other.is_infinite else other - end
            integrand = body.subs(variable, end + step * t)
        if (end.is_infinite or is_singular) and not _is_integrable_near_zero(integrand, t):
            raise DomainError(f"the integral of {body} may diverge at {variable} = {end}")


def _reject_divergent_series(term: Any, index: Any, lower: Any, upper: Any) -> None:
    """Raise unless, for all parameters, `term` passes the ratio test or the integral test.

    SymPy sums r^i - r^(i + 1) from 0 to ∞ as 1, even for r > 1.
    """
    count, t = sympy.Dummy(positive=True, integer=True), sympy.Dummy(positive=True)
    for end in filter(lambda bound: bound.is_infinite, (lower, upper)):
        tail = term.subs(index, sympy.sign(end) * count)
        ratio = abs(sympy.simplify(tail.subs(count, count + 1) / tail))
        limit = LimitSolver(t).find_limit(ratio.subs(count, 1 / t))
        if limit is not None and is_below_one(limit):
            continue
        if not _is_integrable_near_zero(abs(tail).subs(count, 1 / t) / t**2, t):
            raise DomainError(f"the series of {term} may diverge")


def is_below_one(size: Any) -> bool:
    """Return True only if the nonnegative `size` is less than 1."""
    return bool(sympy.factor(1 - size).is_positive or sympy.log(size).expand().is_negative)


def _reject_oscillation(body: Any, variable: Any, value: Any, t: Any) -> None:
    """Raise unless each part that oscillates is a bounded factor of terms that tend to 0.

    SymPy and a sample give 0 for 1/(1 + v sin(v)^2) as v → ∞, which is 1 at each multiple of π.
    """

    def find_limit(expression: Any) -> Any:
        return LimitSolver(t).find_limit(expression.subs(variable, value))

    for node in sympy.preorder_traversal(body):
        is_periodic = node.func in OPERATIONS and OPERATIONS[node.func].is_periodic
        is_alternating = node.is_Pow and not (node.base.has(variable) or node.base.is_positive)
        if not (is_alternating or is_periodic) or variable not in node.free_symbols:
            continue
        if (phase := find_limit(node.args[-1])) is None or phase.is_infinite:
            factor = sympy.Dummy()
            amplitude = abs(node.base) ** node.exp if is_alternating else 1
            terms = body.xreplace({node: factor * amplitude}).as_poly(factor)
            if terms is None or any(find_limit(c) != 0 for c in terms.all_coeffs()[:-1]):
                raise DomainError(f"the limit is not established, as {node} oscillates")
