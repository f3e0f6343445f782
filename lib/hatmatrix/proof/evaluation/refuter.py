"""The search for a counterexample, and its formatting."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy

from hatmatrix.proof.evaluation.arithmetic import (
    UndefinedValueError,
    are_equal,
    is_exactly_zero,
    is_zero,
)
from hatmatrix.proof.evaluation.distribution import SUPPORT_POINT_KEY
from hatmatrix.proof.evaluation.evaluator import Evaluator, Values
from hatmatrix.proof.evaluation.instances import get_instances
from hatmatrix.proof.evaluation.matrices import ExactMatrix
from hatmatrix.proof.evaluation.replication import make_evaluator
from hatmatrix.proof.syntax.printer import format_name_tex, tex, text
from hatmatrix.proof.syntax.quantifiers import averages_over_design
from hatmatrix.proof.syntax.scope import (
    Claim,
    Scope,
    StepBudget,
    StepLimitError,
    UndecidedError,
    is_placeholder,
)
from hatmatrix.proof.syntax.terms import MOMENTS, make_term, make_zero

_STEP_LIMIT = 120_000
_MAX_LINE_WIDTH = 62  # approximate characters per line of display math


@dataclass(frozen=True)
class Counterexample:
    """`values` holds the sizes and the symbols that the statement uses, as SymPy matrices.

    `left` and `right` are the values of the two sides.
    """

    values: dict[str, Any]
    left: Any
    right: Any
    text: str
    markdown: str


def find_counterexample(scope: Scope, claim: Claim) -> Counterexample | None:
    """Return an instance on which both sides are defined and `claim` is false, if one is found."""
    budget, sides = StepBudget(_STEP_LIMIT), (claim.left, claim.right)
    # A strict inequality fails at 0, so a value that is only close to 0 must not refute it.
    zero_test = is_zero if claim.relation in ("=", ">=") else is_exactly_zero
    with suppress(UndecidedError):
        for values in get_instances(scope, *sides):
            with suppress(UndefinedValueError, StepLimitError):
                evaluate = Evaluator(scope, values, budget)
                for case in evaluate.iter_index_cases(*sides):
                    if (
                        not case.compare(claim, zero_test)
                        and _fails_with_positive_probability(case, claim)
                        and _has_limits_at_their_means(evaluate)
                    ):
                        return _make_counterexample(case, claim)
            budget.consume(0)
    return None


def _fails_with_positive_probability(evaluate: Evaluator, claim: Claim) -> bool:
    """`claim` fails at this outcome, which alone has probability 0 if it is normal."""
    scope, sides = evaluate.scope, (claim.left, claim.right)
    if not any(map(scope.uses_random_symbol, sides)):
        return True
    if all(evaluate.distribution.component_supports):
        # Any outcome is possible under the first two moments, but not under the higher ones.
        return not evaluate.used_higher_moments or _is_in_support(evaluate)
    for part in scope.iter_reachable(*sides):
        # Near a singular operand, a rank may jump and a root may be undefined.
        if part.op not in ("rank", "sqrt"):
            continue
        if any(map(is_placeholder, part.walk())):  # it stands for a random argument
            return False
        if scope.uses_random_symbol(part) and (
            part.op == "rank" or not evaluate.satisfies(Claim("invertible", *part.args * 2))
        ):
            return False
    if claim.relation in ("=", ">="):
        return True  # it fails nearby too
    subject = claim.left if claim.relation != ">" else make_term("sub", *sides)
    weak = Claim(">=", subject, make_zero(subject.shape))
    if claim.relation != "invertible" and not evaluate.compare(weak, is_zero):
        return True
    return not evaluate.symbolic_evaluator.compare(Claim("invertible", subject, subject), is_zero)


def _is_in_support(evaluate: Evaluator) -> bool:
    distribution = evaluate.distribution
    outcome = ExactMatrix.from_blocks([evaluate.values[name]] for name in distribution.names)
    lower = distribution.covariance_factors[0].to_sympy()
    components = lower.solve((outcome - distribution.mean).to_sympy())
    pairs = zip(components, distribution.component_supports, strict=True)
    return all(any(is_zero(value - point) for point in support) for value, support in pairs)


def _has_limits_at_their_means(evaluate: Evaluator) -> bool:
    """Where moments are assumed, a law of large numbers may rule out any other limit."""
    scope = evaluate.scope
    sides = [side for claim in scope.claims for side in (claim.left, claim.right)]
    parts = list(scope.iter_reachable(*sides))
    restricted = scope.collect_names(*(x for x in parts if x.op in MOMENTS)) & {*scope.random_names}
    limits = [x for x in parts if x.op == "plim" and restricted & scope.collect_names(x)]
    with_limits = make_evaluator(scope, evaluate.values, evaluate.budget, limits)
    conditions = tuple(scope.design_names) or None
    return all(
        are_equal(with_limits(limit), evaluate(make_term("E", *limit.args, value=conditions)))
        for limit in limits
    )


def _format_value_tex(matrix: Any) -> str:
    def format_entry(value: Any) -> str:
        return str(value if value.is_Rational else sympy.latex(value))

    if matrix.shape == (1, 1):
        return format_entry(matrix[0])
    if matrix.cols == 1:
        return f"({', '.join(map(format_entry, matrix))})'"
    rows = (" & ".join(map(format_entry, row)) for row in matrix.tolist())
    return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"


def _format_value_text(matrix: Any) -> str:
    return str(matrix[0] if matrix.shape == (1, 1) else matrix.tolist())


def _format_display_math(items: list[tuple[str, str, Any]]) -> str:
    """Format equations side by side, wrapped at `_MAX_LINE_WIDTH`."""
    lines: list[list[str]] = [[]]
    line_width = 0
    for name_text, name_tex, matrix in items:
        columns = zip(*matrix.tolist(), strict=True)
        width = len(name_text) + 7 + sum(max(len(str(x)) for x in column) + 2 for column in columns)
        line_width += width
        if line_width > _MAX_LINE_WIDTH and lines[-1]:
            lines.append([])
            line_width = width
        lines[-1].append(f"{name_tex} = {_format_value_tex(matrix)}")
    return "\n\n".join("$$" + r",\quad ".join(line) + "$$" for line in lines)


def _get_unstated_moments(evaluate: Evaluator, names: list[str]) -> list[tuple[str, str, Any]]:
    """Return the means and covariances that no hypothesis states explicitly."""
    scope, items = evaluate.scope, []
    equations = (claim.left for claim in scope.claims if claim.relation == "=")
    stated = {replace(side, value=None) if side.op in MOMENTS else side for side in equations}
    for key, value in evaluate.values.items():
        if isinstance(key, tuple) and set(key) <= set(names):
            u, v = (scope.symbols[name].term for name in (key[0], key[-1]))
            term = (
                make_term("E", u)
                if len(key) == 1
                else make_term("V", u)
                if u == v
                else make_term("Cov", u, v)
            )
            if not stated & {term, make_term("E", make_term("mul", u, make_term("transpose", v)))}:
                items.append((text(term), tex(term), value.to_sympy()))
    return items


def _describe_distribution(evaluate: Evaluator, names: list[str]) -> str:
    """Describe the distribution used for higher moments, if the model does not specify it."""
    non_normal_names = [name for name in names if name not in evaluate.scope.normal_names]
    if not (non_normal_names and evaluate.used_higher_moments):
        return ""
    lower, variances = evaluate.distribution.covariance_factors
    point = evaluate.values[SUPPORT_POINT_KEY]
    subject = f"The entries of ${', '.join(map(format_name_tex, non_normal_names))}$"
    if point == 0:
        return f"{subject} are jointly normal."
    otherwise = f"and {str(-point).replace('-', '−')} otherwise."
    if lower.is_diagonal() and len(set(variances)) == 1 and not any(evaluate.distribution.mean):
        value, probability = variances[0] / point, point**2 / (point**2 + variances[0])
        return f"{subject} are independent: {value} with probability {probability}, {otherwise}"
    value_tex, odds_tex = (
        "d_j" if factor == 1 else f"{factor} d_j" for factor in (1 / point, point**-2)
    )
    return (
        f"{subject} are their means plus $L z$, where $L D L'$ is their covariance and the $z_j$ "
        f"are independent: ${value_tex}$ with probability $1/(1 + {odds_tex})$, {otherwise}"
    )


def _make_counterexample(evaluate: Evaluator, claim: Claim) -> Counterexample:
    scope, left, right = evaluate.scope, claim.left, claim.right
    values: Values = evaluate.values
    parts = list(scope.iter_reachable(left, right))
    names_in_moments = scope.collect_names(*(part for part in parts if part.op in MOMENTS))
    random_names = [name for name in scope.random_names if name in names_in_moments]
    used_names = {
        p.value for p in scope.iter_reachable(left, right, into_moments=False) if p.op == "name"
    }
    relevant_claims = [
        c for c in scope.claims if scope.collect_names(c.left, c.right) & set(random_names)
    ]
    used_names |= names_in_moments.union(
        *(scope.collect_names(c.left, c.right) for c in relevant_claims)
    ) - set(scope.random_names)
    shapes = [(part.value,) if part.op == "size_power" else part.shape for part in parts]
    used_names |= {s.name for shape in shapes for size in shape for s in size.free_symbols}
    reported_values = {
        name: values[name].to_sympy()
        for name in scope.symbols
        if name in used_names and name in values
    }
    reported_values.pop("pi", None)
    sizes = [name for name in scope.get_names_of_kind("size") if name in reported_values]
    items = [
        (name, format_name_tex(name), reported_values[name])
        for name in dict.fromkeys([*sizes, *reported_values])
    ]
    for index in dict.fromkeys((*left.free_indices, *right.free_indices)):
        position = sympy.ImmutableMatrix([list(evaluate(index)).index(1) + 1])
        items.append((index.value.name, index.value.name, position))
    is_averaged = any(averages_over_design(scope, part) for part in parts)
    for name in sorted(scope.design_names & set(reported_values)) if is_averaged else ():
        label = rf"\text{{or, as likely, }} {format_name_tex(name)}"
        items.append((f"or, as likely, {name}", label, evaluate.alternate.values[name].to_sympy()))
    items += _get_unstated_moments(evaluate, random_names)
    values_text = ", ".join(f"{name} = {_format_value_text(value)}" for name, _, value in items)
    sides = [evaluate(left).to_sympy(), evaluate(right).to_sympy()]
    # A claim keeps the larger side first, whichever way it was written.
    labels = ("left side", "right side") if claim.relation == "=" else ("upper side", "lower side")
    outcome_text = " and ".join(
        f"the {label} is {_format_value_text(value)}"
        for label, value in zip(labels, sides, strict=True)
    )
    side_items = [
        (text(term), tex(term), value)
        if len(text(term)) < 30
        else (side, rf"\text{{{side}}}", value)
        for term, side, value in zip((left, right), labels, sides, strict=True)
        if term.op not in ("zero", "number")
    ]
    outcome_markdown = _format_sentence("Then", side_items, " but ") if side_items else ""
    if claim.relation in ("invertible", "positive definite"):
        is_zero_scalar = left.is_scalar and claim.relation == "invertible"
        failure = "" if is_zero_scalar else f", which is not {claim.relation}"
        outcome_text = f"{text(left)} is {_format_value_text(sides[0])}{failure}"
        outcome_markdown = f"Then ${tex(left)} = {_format_value_tex(sides[0])}${failure}."
    distribution_note = _describe_distribution(evaluate, random_names)
    summary = f"With {values_text}: {outcome_text}." if values_text else f"Here {outcome_text}."
    markdown = " ".join(
        filter(
            None,
            [
                _format_sentence("Take", items, ", ") if items else "",
                distribution_note,
                outcome_markdown,
            ],
        )
    )
    return Counterexample(
        reported_values,
        sides[0],
        sides[1],
        f"{summary} {distribution_note.replace('$', '')}".strip(),
        markdown.replace("\n ", "\n").strip(),
    )


def _format_sentence(prefix: str, items: list[tuple[str, str, Any]], separator: str) -> str:
    """Format scalars and columns inline, and wider matrices as display math."""
    inline = separator.join(
        f"${name} = {_format_value_tex(v)}$" for _, name, v in items if v.cols == 1
    )
    if not (wide := [item for item in items if item[2].cols > 1]):
        return f"{prefix} {inline}."
    return f"{prefix}{f' {inline} and' if inline else ''}\n\n{_format_display_math(wide)}\n\n"
