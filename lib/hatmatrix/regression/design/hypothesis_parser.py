"""Parsing of a linear hypothesis such as "x = z = 0", and lookup of coefficients by name."""

import ast
import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import pairwise, permutations
from typing import Any

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list, suggest_name
from hatmatrix._validation import to_float_array
from hatmatrix.regression.design.matrices import Design
from hatmatrix.regression.linalg.arrays import Array

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|\w[\w.]*|==|\S")
_EQUIVALENT_CHARACTERS = str.maketrans({"^": "**", '"': "'", "`": None, "−": "-"})
_PYTHON_OPERATORS = {"=": "==", "−": "-", ";": ","}
_MAX_HYPOTHESIS_LENGTH = 100_000


def _normalize_name(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).translate(_EQUIVALENT_CHARACTERS).split())


class CoefficientIndex:
    """Maps the name of a coefficient or term, as printed or as typed, to column indices of X."""

    def __init__(self, design: Design) -> None:
        self._by_name = design.terms | {name: [j] for j, name in enumerate(design.names)}
        self._by_normalized_name: dict[str, list[int]] = {}
        for name, columns in self._by_name.items():
            factors = re.split(r":(?![^\[(]*[\])])", _normalize_name(name))
            for ordering in permutations(factors) if len(factors) < 5 else [tuple(factors)]:
                key = ":".join(ordering)
                is_ambiguous = self._by_normalized_name.get(key, columns) != columns
                self._by_normalized_name[key] = [] if is_ambiguous else columns
        self.max_token_count = 3 * max(map(len, self._by_name)) + 10

    def find_columns(self, name: str) -> list[int]:
        """Return the column indices for `name`, or [] if it is unknown or ambiguous."""
        columns = self._by_name.get(name) or self._by_normalized_name.get(_normalize_name(name))
        if not columns and "(" in name and name.endswith(")"):
            try:  # formulaic reformats code, so that I((x)**2.) is named I(x ** 2.0).
                reformatted = ast.unparse(ast.parse(name.replace("^", "**")))
            except SyntaxError, ValueError:
                return []
            columns = self._by_normalized_name.get(_normalize_name(reformatted))
        return columns or []

    def get_columns(self, name: str) -> list[int]:
        """Return the column indices for `name`, or raise ValueError."""
        columns = self.find_columns(str(name))
        if not columns:
            raise ValueError(
                f"The fit has no coefficient {name!r}.{suggest_name(str(name), self._by_name)} "
                f"It has {format_list(self._by_name, 20)}."
            )
        return columns


def align_by_coefficient(
    parameter: str, values: Mapping[str, Any] | pd.Series, design: Design
) -> Array:
    """Order `values`, keyed by coefficient name, as the columns of X. Absent ones are NaN."""
    coefficient_index = CoefficientIndex(design)
    aligned = np.full(len(design.names), np.nan)
    for name, value in values.items():
        aligned[coefficient_index.get_columns(name)] = to_float_array(parameter, value)
    return aligned


def parse_hypothesis(
    hypothesis: str | Iterable[str], design: Design, *, allow_expressions: bool = False
) -> tuple[Array, Array]:
    """Return R and r of the hypothesis Rβ = r, with a row for each equation.

    If `allow_expressions` is true, an expression with no "=" is read as equal to 0.
    """
    parts = list(hypothesis) if isinstance(hypothesis, list | tuple) else [hypothesis]
    if not all(isinstance(part, str) for part in parts):
        raise ValueError("Write the hypothesis as text, such as 'x = z = 0', or pass it as R=.")
    lines = (line.strip(" ,;\t") for part in parts for line in str(part).splitlines())
    text = ", ".join(filter(None, lines))
    if len(text) > _MAX_HYPOTHESIS_LENGTH:
        raise ValueError(
            f"The hypothesis is over {_MAX_HYPOTHESIS_LENGTH:,} characters long. Use R=."
        )
    source, variables = _translate_to_python(text, CoefficientIndex(design))
    column_count = len(design.names)

    def evaluate_linear(node: ast.expr) -> Array:
        """Return weights on the coefficients, with the constant last: a row per term column."""
        match node:
            case ast.Name(id=name):
                columns = np.array(variables[int(name[1:])])
                return (columns[:, None] == np.arange(column_count + 1)).astype(float)
            case ast.Constant(value=int() | float() as value):
                return np.append(np.zeros(column_count), float(value))[None]
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return evaluate_linear(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -evaluate_linear(operand)
            case ast.BinOp(left=left, op=operator, right=right):
                a, b = evaluate_linear(left), evaluate_linear(right)
                if isinstance(operator, ast.Add | ast.Sub):
                    return add_forms(a, b if isinstance(operator, ast.Add) else -b)
                if isinstance(operator, ast.Mult) and _is_constant(b):
                    return a * b[0, -1]
                if isinstance(operator, ast.Mult) and _is_constant(a):
                    return b * a[0, -1]
                if isinstance(operator, ast.Div) and _is_constant(b) and b[0, -1]:
                    return a / b[0, -1]
        raise ValueError(
            f"{text!r} is not linear in the coefficients. They may be added, and multiplied or "
            "divided by nonzero numbers. An interaction is named with a colon, as in x:z."
        )

    def add_forms(a: Array, b: Array) -> Array:
        if (len(a) > 1 and not _is_constant(b)) or (len(b) > 1 and not _is_constant(a)):
            raise ValueError(
                f"In {text!r}, a term with several columns can only be compared with a number. "
                f"Name its coefficients one by one: {format_list(design.names, 20)}."
            )
        return a + b

    rows = []
    try:
        equations: Any = ast.parse(f"[{source}]", mode="eval").body
        for equation in equations.elts:
            if allow_expressions and not isinstance(equation, ast.Compare):
                rows.append(evaluate_linear(equation))
                continue
            if not isinstance(equation, ast.Compare):
                raise SyntaxError
            sides = [evaluate_linear(side) for side in (equation.left, *equation.comparators)]
            if _is_constant(sides[-1]):  # x = z = 0 is reported as x = 0, z = 0.
                rows += [add_forms(side, -sides[-1]) for side in sides[:-1]]
            else:
                rows += [add_forms(a, -b) for a, b in pairwise(sides)]
        if not rows:
            raise SyntaxError
        augmented = np.vstack(rows)
        return augmented[:, :-1], -augmented[:, -1]
    except SyntaxError, AttributeError, RecursionError, OverflowError:
        if allow_expressions:
            raise ValueError(
                f"Cannot read the contrast {text[:200]!r}. Write linear combinations of the "
                "coefficients, separated by commas: 'x - z' or 'x + 2 x:z, x + 6 x:z'."
            ) from None
        raise ValueError(
            f"Cannot read the hypothesis {text[:200]!r}. Write equations, separated by commas: "
            "'x = 0', 'x = z = 0' or 'x + 2 z = 1.5, w = 0'."
        ) from None


def _is_constant(linear_form: Array) -> bool:
    return not linear_form[:, :-1].any()


def _translate_to_python(
    text: str, coefficient_index: CoefficientIndex
) -> tuple[str, list[list[int]]]:
    """Return `text` as Python source in the variables _0, _1, …, and each variable's columns.

    The source is parsed, and never executed.
    """
    tokens = list(_TOKEN.finditer(text))
    output: list[str] = []
    variables: list[list[int]] = []
    index = 0
    while index < len(tokens):
        token, start = tokens[index][0], tokens[index].start()
        is_number = bool(re.fullmatch(_NUMBER, token))
        lookahead = tokens[index : index + coefficient_index.max_token_count]
        # Take the longest match, so that x:z is not parsed as x.
        for length in range(len(lookahead), 1 if is_number else 0, -1):
            columns = coefficient_index.find_columns(text[start : lookahead[length - 1].end()])
            if columns:
                token = f"_{len(variables)}"
                variables.append(columns)
                index += length - 1
                break
        else:
            if token in ("<", ">", "≤", "≥", "≠", "!"):
                raise ValueError(
                    "Write the hypothesis as an equation. For one side, add the alternative: "
                    "test('x = 1', alternative='greater')."
                )
            if not is_number and token not in "+-−*/(),;==":  # An unknown name: this raises.
                coefficient_index.get_columns(re.split(r"[=,+]", text[start:])[0].strip())
        if output and token[0] in "_(" and (output[-1] == ")" or re.fullmatch(_NUMBER, output[-1])):
            output.append("*")  # Implicit multiplication, as in "2 z".
        output.append(_PYTHON_OPERATORS.get(token, token))
        index += 1
    return " ".join(output), variables
