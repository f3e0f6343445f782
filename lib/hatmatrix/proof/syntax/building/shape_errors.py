"""The message for operands whose shapes are incompatible."""

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.printer import format_shape, text
from hatmatrix.proof.syntax.terms import ONE, ShapeError, Size, Term, make_term


def convert_shape_error(error: ShapeError, source: str, position: int) -> NotationError:
    converted = NotationError(_describe_shape_error(error), source, position)
    converted.size_conflicts = _list_size_conflicts(error)
    return converted


def _list_size_conflicts(error: ShapeError) -> tuple[tuple[Size, Size], ...]:
    """Return the pairs of sizes that would have to be equal."""
    first, last = error.terms[0].shape, error.terms[-1].shape
    if error.op == "mul":
        pairs = [(first[1], last[0])]
    elif error.op in ("add", "sub", "equal", "argument", "block"):
        pairs = list(zip(first, last, strict=True))
    elif error.op in ("power", "tr", "det", "sqrt"):
        pairs = [first]
    else:
        pairs = [(last[1], ONE), (last[0], ONE)] if error.op in ("div", "log") else []
    return tuple((a, b) for a, b in pairs if a is not None and b is not None and a != b)


def _describe_shape_error(error: ShapeError) -> str:
    first, last = error.terms[0], error.terms[-1]
    shapes = " and ".join(
        dict.fromkeys(f"{text(term)} is {format_shape(term.shape)}" for term in error.terms)
    )
    if error.op == "identity":
        return "Nothing here gives I a size: write I_n or I_k."
    if error.op == "mul":
        transposed_pairs = [
            (terms.transpose_term(first), last),
            (first, terms.transpose_term(last)),
        ]
        suggestions = [
            text(make_term("mul", a, b)) for a, b in transposed_pairs if a.shape[1] == b.shape[0]
        ]
        hint = f": did you mean {suggestions[0]}?" if suggestions else "."
        return f"{shapes}, so {text(Term('mul', error.terms))} has no meaning{hint}"
    rule = {
        "equal": "so they cannot be equal",
        "add": "so they cannot be added",
        "sub": "so one cannot be subtracted from the other",
        "argument": "so one cannot stand for the other",
        "div": "but only a scalar can divide: put the whole divisor in brackets, or write ^-1",
        "log": "but log takes a scalar",
        "power": "but only a square matrix has powers or an inverse",
        "tr": "but only a square matrix has a trace",
        "det": "but only a square matrix has a determinant",
        "sqrt": "but only a square matrix has a square root",
        "size_power": "but only a scalar has a size as its exponent",
        "diag": "but diag takes a column",
        "block": "so they cannot be blocks of one row or column",
    }.get(error.op, f"but {error.op} takes scalars and columns")
    scalars = [term for term in error.terms if term.is_scalar]
    square = any(term.shape[0] == term.shape[1] and not term.is_scalar for term in error.terms)
    if error.op in ("add", "sub") and scalars and square:
        rule += f": multiply {text(scalars[0])} by I"
    return f"{shapes}, {rule}."
