"""The rounding errors of the powers and products in a formula.

Each power of x is rounded separately, so the stored columns are not exactly the powers of any one
number. In a polynomial of high degree, that costs half of the significant digits.
"""

import ast
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from hatmatrix.regression.linalg.arrays import Array
from hatmatrix.regression.linalg.extended_precision import multiply_exactly

_MAX_DEGREE = 50
# Expanding a longer factor could exceed the recursion limit.
_MAX_FACTOR_LENGTH = 500


@lru_cache(maxsize=4096)
def get_multiplicands(factor: str, column_index: int = 0) -> tuple[str, ...]:
    """Expand `factor` into a product. `column_index` selects a column of a raw polynomial.

    >>> get_multiplicands("I(log(x) ** 2 * z / 100)")
    ('log(x)', 'log(x)', 'z', '1 / 100')
    """

    def expand(node: ast.expr) -> tuple[str, ...]:
        return get_multiplicands(ast.unparse(node))

    if len(factor) > _MAX_FACTOR_LENGTH:
        return (factor,)
    match ast.parse(factor, mode="eval").body:
        case ast.Call(ast.Name("I"), [operand]) | ast.UnaryOp(ast.USub(), operand):
            return expand(operand)
        case ast.BinOp(left, ast.Mult(), right):
            return expand(left) + expand(right)
        case ast.BinOp(left, ast.Div(), right):
            return (*expand(left), ast.unparse(ast.BinOp(ast.Constant(1), ast.Div(), right)))
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(power) | float(power))) | ast.Call(
            ast.Attribute(ast.Name("np"), "power"), [base, ast.Constant(int(power))]
        ) if power % 1 == 0 and 1 <= power <= _MAX_DEGREE / len(expand(base)):
            return expand(base) * int(power)
        case ast.Call(ast.Name("poly"), [base, *_], keywords) if any(
            ast.unparse(keyword) == "raw=True" for keyword in keywords
        ):
            return expand(base) * (column_index + 1)
    return (factor,)


def compute_rounding_error(
    column: Array, multiplicands: list[str], evaluate: Callable[[str], Array]
) -> Array:
    """Return the exact product of `multiplicands` minus `column`.

    The result is 0 in the rows where `column` is not that product, up to sign.
    """
    high, low = evaluate(multiplicands[0]), np.zeros(len(column))
    with np.errstate(all="ignore"):
        for values in map(evaluate, multiplicands[1:]):
            high, product_error = multiply_exactly(high, values)
            low = low * values + product_error
        multiplier = np.rint(column / high)  # A dummy's 0 or ±1, or a unary minus.
        error = (multiplier * high - column) + multiplier * low
        return np.where(np.abs(error) <= 1e-14 * np.abs(column), error, 0.0)
