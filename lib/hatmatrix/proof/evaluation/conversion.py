"""Conversion of a term to a NumPy value, or to a SymPy matrix of a given size."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, reduce
from itertools import batched
from numbers import Real
from typing import Any

import sympy

from hatmatrix.proof.evaluation.arithmetic import UndefinedValueError
from hatmatrix.proof.evaluation.evaluator import (
    Evaluator,
    Key,
    evaluate_shape,
)
from hatmatrix.proof.evaluation.instance_attempt import get_moment_shapes
from hatmatrix.proof.evaluation.matrices import ExactMatrix, make_symbolic_matrix
from hatmatrix.proof.evaluation.operations import OPERATIONS, evaluate_size, get_part_slices
from hatmatrix.proof.syntax.dependencies import compute_moment_order
from hatmatrix.proof.syntax.names import find_symbol, resolve_name
from hatmatrix.proof.syntax.printer import format_shape, text
from hatmatrix.proof.syntax.scope import PI, Scope, StepBudget, StepLimitError, UndecidedError
from hatmatrix.proof.syntax.terms import MOMENTS, ONE, Term, make_index, make_term

_STEP_LIMIT = 3_000_000


def resolve_value_names(scope: Scope, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return `given` keyed by declared names. A key may be any spelling that a formula accepts."""
    values: dict[str, Any] = {}
    for spelling, value in given.items():
        symbol, reference = find_symbol(spelling, scope), resolve_name(spelling, scope)
        if not symbol and reference and reference.kind == "symbol":
            symbol = scope.symbols[reference.text]
        if not symbol:
            raise ValueError(f"{spelling} is not declared in this model.")
        if symbol == PI or symbol.parameters:
            kind = "a constant" if symbol == PI else "a function or an indexed definition"
            raise ValueError(f"{spelling} is {kind} in this model, and takes no value.")
        if symbol.name in values:
            raise ValueError(f"{symbol.name} is given twice, the second time as {spelling}.")
        values[symbol.name] = value
    return values


def _infer_sizes(scope: Scope, shapes: Mapping[str, tuple[int, ...]], given: Any) -> dict[Key, Any]:
    """Return the sizes in `given`, and those that `shapes` imply."""
    stated = {name: given[name] for name in scope.get_names_of_kind("size") if name in given}
    for name, size in stated.items():
        if not isinstance(size, Real) or size < 1 or size % 1:
            raise ValueError(f"The size {name} must be a whole number, 1 or more, not {size}.")
    equations = [sympy.Symbol(name) - int(size) for name, size in stated.items()]
    solution: dict[Any, Any] = {}
    for name, shape in shapes.items():
        declared = scope.symbols[name].shape
        equations += [size - actual for size, actual in zip(declared, shape, strict=True)]
        if not any(equations):
            continue
        if any(e.is_number and e for e in equations) or not (solution := sympy.solve(equations)):
            actual_shape = "×".join(map(str, shape))
            raise ValueError(
                f"{name} is {format_shape(declared)}, which {actual_shape} does not fit here."
            )
    return {
        size.name: ExactMatrix.column(value) for size, value in solution.items() if value.is_number
    }


@contextmanager
def _report_missing_size() -> Iterator[None]:
    try:
        yield
    except KeyError as missing:
        raise ValueError(f"Give the size {missing.args[0]}.") from None


@_report_missing_size()
def _require_shape(term: Term, sizes: Any) -> tuple[int, int]:
    return evaluate_shape(term.shape, sizes)


def _make_value_error(name: str) -> ValueError:
    return ValueError(f"{name} must be a number, column or matrix with no missing value.")


def evaluate(scope: Scope, term: Term, given: Mapping[str, Any]) -> Any:
    import numpy as np  # only here, so that the checker itself runs without it

    values = {}
    for name, raw_value in given.items():
        try:
            value = np.asarray(raw_value, dtype=float)
        except TypeError:
            raise _make_value_error(name) from None
        if value.ndim > 2 or not np.isfinite(value).all():
            raise _make_value_error(name)
        is_row = scope.symbols[name].shape[0] == ONE
        values[name] = value if value.ndim == 2 else value.reshape((1, -1) if is_row else (-1, 1))
    sizes = _infer_sizes(scope, {name: value.shape for name, value in values.items()}, given)
    values |= {str(name): np.array([[float(size[0])]]) for name, size in sizes.items()}
    values["pi"] = np.array([[np.pi]])

    def invert(subterm: Term) -> Any:
        matrix = evaluate_subterm(subterm)
        # Scaled to a unit diagonal, so that the units of the data are not mistaken for singularity.
        scale = np.sqrt(np.where(np.diag(matrix) == 0, 1, abs(np.diag(matrix))))
        if np.linalg.matrix_rank(matrix / np.outer(scale, scale)) < len(matrix):
            raise ValueError(f"{text(subterm)} has no inverse for these numbers.")
        return np.linalg.inv(matrix)

    def iter_index_cases(subterm: Term, indices: Sequence[Term]) -> Iterator[Term]:
        """Yield `subterm` with each allowed choice of constants in place of `indices`."""
        if not indices:
            yield subterm
            return
        index, *others = indices
        is_allowed = np.ones((_require_shape(index, sizes)[0], 1))
        for restriction in index.args:
            column = reduce(np.matmul, map(evaluate_subterm, restriction.args))
            is_allowed *= column if restriction.op == "group" else 1 - column
        for position in np.flatnonzero(is_allowed):
            constant = {index.value: make_index(str(position + 1), index.shape[0])}
            remaining = [other.substitute(constant) for other in others]
            yield from iter_index_cases(subterm.substitute(constant), remaining)

    @cache
    def evaluate_subterm(subterm: Term) -> Any:
        if subterm.op == "name" and subterm.value in values:
            return values[subterm.value]
        if body := scope.get_body(subterm):
            return evaluate_subterm(body)
        match subterm.op:
            case "name" if scope.symbols[subterm.value].kind == "ones":
                return np.ones(_require_shape(subterm, sizes))
            case "name":
                raise ValueError(f"Give a value for {subterm.value}, or for what is defined by it.")
            case "number" | "zero":
                return np.full(_require_shape(subterm, sizes), float(subterm.value or 0))
            case "identity":
                return np.eye(_require_shape(subterm, sizes)[0])
            case "ones":
                return np.ones(_require_shape(subterm, sizes))
            case "index":
                if int(subterm.value.name) > (count := _require_shape(subterm, sizes)[0]):
                    raise ValueError(f"The index {text(subterm)} is past the size {count}.")
                return np.eye(count, 1, 1 - int(subterm.value.name))
            case "sum":
                cases = iter_index_cases(subterm.args[0], subterm.args[1:])
                return sum(map(evaluate_subterm, cases), np.zeros(_require_shape(subterm, sizes)))
            case op if op in OPERATIONS:
                operands = [evaluate_subterm(arg) for arg in subterm.args]
                return np.atleast_2d(_apply_to_arrays(np, subterm, operands, sizes))
            case "E" | "V" | "Cov" | "diff" | "call" | "plim":
                raise ValueError(
                    f"{text(subterm)} is not a formula in the data: give what it equals."
                )
            case "power":
                base = (
                    invert(subterm.args[0])
                    if subterm.value < 0
                    else evaluate_subterm(subterm.args[0])
                )
                return np.linalg.matrix_power(base, abs(subterm.value))
            case "div":
                return evaluate_subterm(subterm.args[0]) * invert(subterm.args[1])
            case "log" if evaluate_subterm(subterm.args[0]) <= 0:
                raise ValueError(f"{text(subterm)} does not exist for these numbers.")
            case "mul" if not any(arg.is_scalar for arg in subterm.args):
                return evaluate_subterm(subterm.args[0]) @ evaluate_subterm(subterm.args[1])
        operations: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
        operations |= {"neg": np.negative, "transpose": np.transpose, "log": np.log, "tr": np.trace}
        return np.atleast_2d(operations[subterm.op](*map(evaluate_subterm, subterm.args)))

    def to_output(subterm: Term) -> Any:
        result = evaluate_subterm(subterm)
        return result.item() if term.is_scalar else result[:, 0] if term.shape[1] == ONE else result

    outputs = list(map(to_output, iter_index_cases(term, term.free_indices)))
    return np.array(outputs) if term.free_indices else outputs[0]


@_report_missing_size()
def _apply_to_arrays(np: Any, term: Term, operands: list[Any], sizes: Any) -> Any:
    first = operands[0]
    match term.op:
        case "entry":
            row = first[operands[1].argmax()]
            return row[operands[2].argmax()] if len(operands) == 3 else row[:, None]
        case "diag":
            return np.diag(first[:, 0])
        case "block":
            return np.block(
                [list(row) for row in batched(operands, len(term.value[1]), strict=True)]
            )
        case "part":
            return first[get_part_slices(term, sizes)]
        case "sqrt":
            eigenvalues, vectors = np.linalg.eigh(first)
            is_symmetric = np.allclose(first, first.T, atol=1e-8 * abs(first).max())
            if not is_symmetric or eigenvalues[0] < -1e-12 * abs(eigenvalues[-1]):
                raise ValueError(f"{text(term)} does not exist for these numbers.")
            return vectors * np.sqrt(eigenvalues.clip(0)) @ vectors.T
        case "size_power":
            return first ** evaluate_size(term.value, sizes)
    linalg = np.linalg
    functions = {
        "mean": np.mean,
        "norm": linalg.norm,
        "det": linalg.det,
        "rank": linalg.matrix_rank,
    }
    return float(functions[term.op](first))


def _to_exact_matrix(name: str, value: Any) -> ExactMatrix:
    if value is not None:
        with suppress(TypeError):
            matrix = sympy.Matrix(value if hasattr(value, "__len__") else [value])
            is_finite = not matrix.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)
            if len(matrix) and is_finite and all(isinstance(x, sympy.Expr) for x in matrix):
                return ExactMatrix.from_sympy(matrix)
    raise _make_value_error(name)


def _validate_moment_operands(scope: Scope, term: Term, given: Mapping[str, Any]) -> None:
    """Raise if a moment in `term` would treat a random quantity as a constant."""
    moments = (part for part in scope.iter_reachable(term) if part.op in MOMENTS)
    for name in sorted(scope.collect_names(*moments)):
        symbol = scope.symbols[name]
        if name in scope.unfixed_names:
            raise ValueError(f"{name} is not assumed fixed, so {text(term)} is not determined.")
        if name in given and symbol.body and scope.is_random(symbol.body):
            raise ValueError(f"{name} takes no value, since {text(term)} averages over it.")


def to_sympy(scope: Scope, term: Term, given: Mapping[str, Any]) -> Any:
    if term.free_indices or (scope.design_names and scope.has_moments(term)):
        raise ValueError(f"{text(term)} has a free index, or a moment over a random design.")
    _validate_moment_operands(scope, term, given)
    values: dict[Key, Any] = {name: _to_exact_matrix(name, value) for name, value in given.items()}
    values |= _infer_sizes(scope, {str(name): value.shape for name, value in values.items()}, given)
    values["pi"] = ExactMatrix.column(sympy.pi)
    # A value for a defined name replaces its definition.
    overridden = {name: replace(scope.symbols[name], body=None) for name in given}
    scope = replace(scope, symbols={**scope.symbols, **overridden})
    has_moments = scope.has_moments(term)
    # A higher moment would be computed from a distribution that the model does not state.
    moment_claims = [
        c
        for c in scope.claims
        if has_moments and c.relation == "=" and scope.has_moments(c.left)
        if compute_moment_order(scope, c.left, c.right) <= 2
        if scope.unfixed_names.isdisjoint(scope.collect_names(c.left, c.right))
    ]
    required_names = scope.collect_names(
        term, *(side for claim in moment_claims for side in (claim.left, claim.right))
    )
    for name, symbol in scope.symbols.items():
        if name in required_names and name not in values and not symbol.body:
            if symbol.kind == "size":
                raise ValueError(f"Give the size {name}.")
            if symbol.kind == "groups":
                raise ValueError(f"Give a value for {name}, the matrix of the groups' indicators.")
            shape = _require_shape(symbol.term, values)
            values[name] = {
                "ones": ExactMatrix.full(*shape, 1),
                "positive": ExactMatrix.column(sympy.Symbol(name, positive=True)),
            }.get(symbol.kind, make_symbolic_matrix(name, *shape, sympy.Symbol))
    try:
        for subterm in scope.iter_reachable(term):
            _require_shape(subterm, values)
        if has_moments:
            values |= _solve_moments(
                scope, values, [make_term("sub", c.left, c.right) for c in moment_claims]
            )
        evaluate = Evaluator(scope, values, StepBudget(_STEP_LIMIT))
        with _report_missing_size():
            result = evaluate(term).to_sympy().applyfunc(sympy.factor)
    except UndefinedValueError as error:
        raise ValueError(f"{text(error.term or term)} does not exist for these values.") from None
    except StepLimitError as error:
        raise ValueError(f"{error} Try smaller sizes, or numbers for some symbols.") from None
    except UndecidedError as error:
        raise ValueError(str(error)) from None
    not_normal = set(scope.random_names) - set(scope.normal_names)
    if result.atoms(sympy.Dummy) or (evaluate.used_higher_moments and not_normal):
        raise ValueError(f"The model does not state the moments that {text(term)} needs.")
    return result[0] if term.is_scalar else result


def _solve_moments(scope: Scope, values: dict[Key, Any], differences: list[Term]) -> dict[Key, Any]:
    """Solve the hypotheses for means and covariances. An undetermined entry stays a Dummy."""
    variables = {
        key: make_symbolic_matrix("m", *evaluate_shape(s, values))
        for key, s in get_moment_shapes(scope).items()
    }
    evaluate = Evaluator(scope, values | variables, StepBudget(_STEP_LIMIT))
    equations = [
        entry
        for difference in differences
        for case in evaluate.iter_index_cases(difference)
        for entry in case(difference)
    ]
    equations += [
        entry for u in scope.random_names for entry in variables[u, u] - variables[u, u].T
    ]
    entries = [entry for matrix in reversed(variables.values()) for entry in matrix]
    solutions = sympy.solve(equations, entries, dict=True) if any(equations) else []
    solution = solutions[0] if len(solutions) == 1 else {}
    return {
        key: ExactMatrix.from_sympy(matrix.to_sympy().xreplace(solution))
        for key, matrix in variables.items()
    }
