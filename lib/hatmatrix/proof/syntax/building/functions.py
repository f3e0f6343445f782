"""Calls of the built-in functions and of those that a model defines."""

from dataclasses import replace

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.building.blocks import find_part, make_block
from hatmatrix.proof.syntax.building.indices import collect_entries
from hatmatrix.proof.syntax.building.products import multiply
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import DIAG_IN_SUM, MAX_DEPTH
from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.spellings import format_stale_message
from hatmatrix.proof.syntax.terms import ONE, Size, Term, make_term

MAX_NODES = 100_000
_ARGUMENT_COUNTS = {"diff": 2, "Cov": 2, "Corr": 2, "block": 3}


def validate_term_size(term: Term, scope: Scope) -> None:
    """Raise if `term`, with definitions expanded, exceeds `MAX_DEPTH` or `MAX_NODES`."""
    stack = [(term, 0)]
    for _ in range(MAX_NODES):
        if not stack:
            return
        subterm, depth = stack.pop()
        if depth > MAX_DEPTH:
            break
        body = scope.get_body(subterm)
        stack.extend((inner, depth + 1) for inner in (*subterm.args, *([body] if body else [])))
    raise NotationError("With its definitions written out, this is too large or too deep.")


def make_size_term(size: Size) -> Term:
    """Return the scalar term whose value is `size`."""
    result = None
    for part in sorted(size.as_ordered_terms(), key=lambda part: part.could_extract_minus_sign()):
        count, symbol = part.as_coeff_Mul()
        factors = [] if abs(count) == 1 and symbol != ONE else [terms.make_number(int(abs(count)))]
        factors += [] if symbol == ONE else [Term("name", value=str(symbol))]
        term = multiply(*factors)
        if result:
            result = make_term("add" if count > 0 else "sub", result, term)
        else:
            result = term if count > 0 else make_term("neg", term)
    assert result
    return result


def make_mean(term: Term) -> Term:
    """Return the mean of a column, or the column of means of a matrix."""
    rows, columns = terms.finalize_shape(term).shape
    if rows == ONE:
        raise NotationError(f"{text(term)} has one row, but a mean is over the rows of a column.")
    if columns == ONE:
        return make_term("mean", term)
    total = multiply(terms.transpose_term(term), terms.make_ones(rows))
    return make_term("div", total, make_size_term(rows))


def _validate_argument_count(name: str, count: int, args: list[Term]) -> None:
    if len(args) != count:
        raise NotationError(f"{name} takes {count} argument{'s' if count > 1 else ''}.")


def call_symbol(symbol: Symbol, args: list[Term], scope: Scope) -> Term:
    if symbol.name in scope.stale_names:
        raise NotationError(format_stale_message(symbol.name, scope))
    _validate_argument_count(symbol.name, len(symbol.parameters), args)
    pairs = zip(symbol.parameters, args, strict=True)
    unified_args = tuple(terms.unify_shapes(*pair, op="argument")[1] for pair in pairs)
    return Term("call", unified_args, symbol.shape, symbol.name)


def call_function(name: str, args: list[Term], conditions: list[Term], scope: Scope) -> Term:
    if name == "diag" and len(args) > 1:
        zero = terms.make_zero()
        rows = [[arg if i == j else zero for j in range(len(args))] for i, arg in enumerate(args)]
        return make_block(rows, scope)
    is_in_sum = name == DIAG_IN_SUM
    name = "diag" if is_in_sum else name
    name = "V" if name == "Cov" and len(args) == 1 else name
    _validate_argument_count(name, _ARGUMENT_COUNTS.get(name, 1), args)
    first, condition = args[0], _resolve_condition(conditions, scope)
    match name:
        case "diff":
            validate_derivative(first, args[1], scope)
        case "inv":
            return make_term("power", first, value=-1)
        case "abs" | "bars":
            if first.shape[1] == ONE and not first.is_scalar:
                raise NotationError(f"The length of a column is written norm({text(first)}).")
            if name == "abs" and not first.is_scalar:
                raise NotationError(f"abs takes a scalar. A determinant is det({text(first)}).")
            name = "norm" if first.is_scalar else "det"
        case "mean":
            return make_mean(first)
        case "diag" if first.is_scalar:
            if is_in_sum or any(index.args for index in first.free_indices):
                raise NotationError(
                    f"The index of {text(first)} is bound or restricted: give diag a column."
                )
            if len(first.free_indices) != 1:
                raise NotationError(
                    f"diag takes a column or an entry such as w_i, but {text(first)} is a scalar."
                )
            args = [collect_entries(first, first.free_indices[0])]
        case "Corr":
            variances = [make_term("V", arg, value=condition) for arg in args]
            if not all(variance.is_scalar for variance in variances):
                raise NotationError("Corr takes two scalars.")
            covariance = make_term("Cov", *args, value=condition)
            ratio = make_term("div", covariance, make_term("sqrt", multiply(*variances)))
            return replace(ratio, display=replace(covariance, op="Corr"))
        case "block":
            is_numbered = all(arg.op in ("number", "all") for arg in args[1:])
            matrix = terms.finalize_shape(first)
            if not is_numbered or not (
                part := find_part(matrix, args[1].value, args[2].value, scope)
            ):
                raise NotationError("Expected a block of a partitioned matrix: block(X, :, 1).")
            return part
    return make_term(name, *args, value=condition)


def list_conditioned_names(conditions: list[Term], scope: Scope) -> set[str]:
    """Return the declared symbols that `conditions` stand for. All its blocks stand for X."""
    names: set[str] = set()
    blocks: dict[tuple[Term, object], set[tuple[int, int]]] = {}
    pending = list(conditions)
    while pending:
        term = pending.pop()
        if term.op == "name" and not scope.symbols[term.value].body:
            names.add(term.value)
        elif term.op == "name":
            pending.append(scope.symbols[term.value].body)  # type: ignore[arg-type]
        elif term.op == "block":
            pending += term.args
        elif term.op == "part":
            rows, columns, *position = term.value
            found = blocks.setdefault((term.args[0], (rows, columns)), set())
            found.add((position[0], position[1]))
            if len(found) == len(rows) * len(columns):
                pending.append(term.args[0])
        elif term.op != "ones":
            raise NotationError(f"Condition on whole declared symbols, not on {text(term)}.")
    for (matrix, (rows, columns)), found in blocks.items():  # type: ignore[misc]
        if len(found) < len(rows) * len(columns) and matrix.value not in names:
            raise NotationError(f"Condition on all of {text(matrix)}, not on some of its blocks.")
    return names


def _resolve_condition(conditions: list[Term], scope: Scope) -> tuple[str, ...] | None:
    if not conditions:
        return None
    names = list_conditioned_names(conditions, scope)
    varying = {*scope.design_names, *scope.random_names, *scope.unfixed_names} & names
    if not varying:
        return None
    if not scope.condition_names:
        raise NotationError(
            f"No hypothesis is conditional on {', '.join(sorted(varying))}. Give one, such as "
            '"E[eps | X] = 0", or use linear_model(random_design=True).'
        )
    if not scope.condition_names <= varying <= scope.design_names:
        raise NotationError(
            f"Every conditional moment in this model is given "
            f"{', '.join(sorted(scope.condition_names))}, not {', '.join(sorted(names))}."
        )
    return tuple(sorted(scope.condition_names))


def differentiate(function: Term, variable: Term, scope: Scope) -> Term:
    """Return ∂`function`/∂`variable`, where a transposed variable runs along the columns."""
    is_transposed = variable.op == "transpose"
    variable = replace(variable.args[0] if is_transposed else variable, bracketed=False)
    function = replace(terms.finalize_shape(function), bracketed=False)
    validate_derivative(function, variable, scope)
    if not (function.is_scalar or variable.is_scalar or is_transposed):
        raise NotationError(
            "Books disagree on the layout of a column's derivative by a column: write "
            f"diff({text(function)}, {text(variable)}) for the Jacobian."
        )
    derivative = make_term("diff", function, variable)
    is_row = is_transposed and function.is_scalar
    return make_term("transpose", derivative) if is_row else derivative


def validate_derivative(function: Term, variable: Term, scope: Scope) -> None:
    squared = variable.op == "power" and variable.value == 2
    base = variable.args[0] if squared else variable
    kind = scope.symbols[base.value].kind if base.op == "name" else None
    if base.value == "pi" or kind not in (("positive",) if squared else ("fixed", "positive")):
        raise NotationError("Differentiate by a fixed symbol, or by the square of a positive one.")
    validate_term_size(function, scope)
    for subterm in scope.iter_reachable(function, into_moments=False):
        body = scope.get_body(subterm) if subterm.op == "name" else None
        # y := X beta + eps depends on beta, although a reader treats y as data.
        has_random_symbol = body and any(
            t.op == "name" and t.value in scope.random_names for t in body.walk()
        )
        if has_random_symbol and base.value in scope.collect_names(subterm):
            raise NotationError(
                f"{subterm.value} is defined by way of {base.value}, so it is unclear what is held "
                "fixed. To hold y fixed, use data_model() or likelihood_model()."
            )
