"""Systems of equations that are linear in the entries of a symbolic matrix."""

from collections.abc import Sequence
from fractions import Fraction

import sympy
from sympy.solvers.solveset import NonlinearError

from hatmatrix.proof.evaluation.arithmetic import compute_sign, count_expanded_terms
from hatmatrix.proof.evaluation.entries import Entry, Polynomial, is_expression, to_expression
from hatmatrix.proof.evaluation.matrices import ExactMatrix, get_unknowns, reduce_rows
from hatmatrix.proof.syntax.scope import StepBudget


def is_linear(equations: Sequence[Entry], variables: ExactMatrix, budget: StepBudget) -> bool:
    """Return whether `equations`, whose only unknowns are `variables`, are linear as written."""
    if expressions := list(filter(is_expression, equations)):
        budget.consume(sum(count_expanded_terms(x) ** 2 for x in expressions) // 64)
        try:
            sympy.linear_eq_to_matrix(expressions, *variables)
        except NonlinearError:
            return False
    return all(entry.degree == 1 for entry in equations if isinstance(entry, Polynomial))


def solve_linear_system(
    equations: Sequence[Entry], variables: ExactMatrix, defaults: ExactMatrix
) -> ExactMatrix | None:
    """Return `variables` that make all `equations` 0. A free one has its value in `defaults`."""
    if not equations:
        return None
    if not defaults.is_rational or any(map(is_expression, equations)):
        return _solve_with_sympy(equations, variables, defaults)
    if any(entry and not isinstance(entry, Polynomial) for entry in equations):
        return None
    monomials = [*((unknown,) for unknown in get_unknowns(variables)), ()]
    reduced = reduce_rows(
        [entry.terms.get(monomial, 0) for monomial in monomials] for entry in equations if entry
    )
    if len(monomials) - 1 in reduced:
        return None
    solution = [*defaults.entries, 1]
    for column, row in reduced.items():  # a row is 0 in the other pivots' columns
        rest = sum(value * solution[j] for j, value in enumerate(row) if value and j != column)
        solution[column] = Fraction(-rest, row[column])
    return ExactMatrix(*defaults.shape, solution[:-1])


def _solve_with_sympy(
    equations: Sequence[Entry], variables: ExactMatrix, defaults: ExactMatrix
) -> ExactMatrix | None:
    for solution in sympy.linsolve(list(map(to_expression, equations)), *variables):
        value = solution.xreplace(dict(zip(variables, defaults, strict=True)))
        # SymPy pivots on a zero that it does not recognize, such as log(6) − log(2) − log(3).
        divisors = (power.base for power in value.atoms(sympy.Pow) if power.exp.is_negative)
        if not value.has(sympy.nan, sympy.zoo) and all(map(compute_sign, divisors)):
            return ExactMatrix(*defaults.shape, value)
    return None
