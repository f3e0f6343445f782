"""Evaluation of typed arithmetic, such as 3/4, 10⁻³ or sqrt(28/118). It is never executed."""

import ast
import math
import operator
import re
from collections.abc import Callable

_MAX_LENGTH = 200
_OPERATIONS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "ln": math.log,
}
_OPERATOR_SPELLINGS = str.maketrans({"−": "-", "×": "*", "·": "*", "⋅": "*", "^": "**"})
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻¯⁽⁾"
_FROM_SUPERSCRIPTS = str.maketrans(_SUPERSCRIPTS, "0123456789+--()")
# One match spans spaces, so that the ambiguous "2³ ²" is a syntax error.
_EXPONENT = re.compile(rf"\^?([{_SUPERSCRIPTS}][{_SUPERSCRIPTS}\s]*)")
_LEADING_ZEROS = re.compile(r"(?<![\w.])0+(?=\d)")  # 007 is a syntax error in Python


def evaluate_arithmetic(source_text: str) -> float:
    """Return the value of `source_text`, or NaN if it is undefined.

    >>> evaluate_arithmetic("−2^2 + sqrt(1/4)")
    -3.5
    """
    if "," in source_text:
        raise ValueError("A comma can mean two things. Write 0.75 or 1200, with none.")
    if "%" in source_text:
        raise ValueError("Leave out the % sign, and use the scale that the question asks for.")
    try:
        if len(source_text) > _MAX_LENGTH:
            raise SyntaxError
        source = _EXPONENT.sub(
            lambda match: f"^({match[1].translate(_FROM_SUPERSCRIPTS)})", source_text
        )
        source = _LEADING_ZEROS.sub("", source.translate(_OPERATOR_SPELLINGS).strip())
        return _evaluate_node(ast.parse(source, mode="eval").body)
    except SyntaxError:
        raise ValueError("Give a number, or arithmetic such as 3/4 or 2 * sqrt(5).") from None
    except ArithmeticError, ValueError:
        return math.nan


def _evaluate_node(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return float(value)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_evaluate_node(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_evaluate_node(left), _evaluate_node(right))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_evaluate_node(argument))
    raise SyntaxError
