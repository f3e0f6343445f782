"""An immutable matrix in exact arithmetic, and row reduction over the integers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from math import gcd, lcm, sumprod
from operator import add, sub
from typing import Any

import sympy

from hatmatrix.proof.evaluation.entries import (
    Entry,
    Polynomial,
    is_expression,
    make_ratio,
    multiply_out,
    sum_products,
    to_entry,
    to_expression,
)

_RATIONAL_TYPES = frozenset({int, Fraction})


class ExactMatrix:
    """`entries` are stored row by row. Indexing and iteration give them as SymPy expressions."""

    __slots__ = ("cols", "entries", "is_rational", "rows")

    def __init__(self, rows: int, cols: int, entries: Iterable[Any]) -> None:
        self.rows, self.cols, self.entries = rows, cols, tuple(entries)
        self.is_rational = _RATIONAL_TYPES.issuperset(map(type, self.entries))
        if not self.is_rational:
            self.entries = tuple(map(to_entry, self.entries))
            self.is_rational = _RATIONAL_TYPES.issuperset(map(type, self.entries))

    @staticmethod
    def from_function(rows: int, cols: int, get_entry: Callable[[int, int], Any]) -> ExactMatrix:
        return ExactMatrix(rows, cols, [get_entry(i, j) for i in range(rows) for j in range(cols)])

    @staticmethod
    def from_sympy(matrix: Any) -> ExactMatrix:
        return ExactMatrix(matrix.rows, matrix.cols, matrix.flat())

    @staticmethod
    def column(*entries: Any) -> ExactMatrix:
        return ExactMatrix(len(entries), 1, entries)

    @staticmethod
    def full(rows: int, cols: int, entry: int) -> ExactMatrix:
        return ExactMatrix(rows, cols, [entry] * (rows * cols))

    @staticmethod
    def diagonal(entries: Sequence[Any]) -> ExactMatrix:
        size = len(entries)
        return ExactMatrix.from_function(size, size, lambda i, j: entries[i] if i == j else 0)

    @staticmethod
    def identity(size: int) -> ExactMatrix:
        return ExactMatrix.diagonal([1] * size)

    @staticmethod
    def from_blocks(blocks: Iterable[Sequence[ExactMatrix]]) -> ExactMatrix:
        """Return the matrix that has these rows of blocks."""
        rows = [
            list(chain(*parts))
            for block_row in blocks
            for parts in zip(*(block.get_rows() for block in block_row), strict=True)
        ]
        return ExactMatrix(len(rows), len(rows[0]), chain(*rows))

    def to_sympy(self) -> Any:
        return sympy.ImmutableMatrix(self.rows, self.cols, list(self))

    def get_rows(self) -> list[tuple[Entry, ...]]:
        return [self.entries[i * self.cols : (i + 1) * self.cols] for i in range(self.rows)]

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def has_expressions(self) -> bool:
        return not self.is_rational and any(map(is_expression, self.entries))

    @property
    def free_symbols(self) -> set[Any]:
        symbols: set[Any] = set()
        for entry in () if self.is_rational else self.entries:
            if isinstance(entry, Polynomial):
                symbols.update(unknown.symbol for unknown in set(chain(*entry.terms)))
            elif is_expression(entry):
                symbols |= entry.free_symbols
        return symbols

    @property
    def T(self) -> ExactMatrix:
        return ExactMatrix(self.cols, self.rows, chain(*zip(*self.get_rows(), strict=True)))

    def is_diagonal(self) -> bool:
        return self == ExactMatrix.diagonal(self.entries[:: self.cols + 1])

    def __repr__(self) -> str:
        return repr(self.to_sympy())

    def __eq__(self, other: object) -> bool:
        """Equal values can compare unequal, where SymPy writes them differently."""
        return (
            isinstance(other, ExactMatrix)
            and self.shape == other.shape
            and self.entries == other.entries
        )

    def __iter__(self) -> Iterator[Any]:
        return map(to_expression, self.entries)

    def __getitem__(self, index: int) -> Any:
        return to_expression(self.entries[index])

    def get_block(self, rows: slice, cols: slice = slice(None)) -> ExactMatrix:
        block = [row[cols] for row in self.get_rows()[rows]]
        return ExactMatrix(len(block), len(range(self.cols)[cols]), chain(*block))

    def map_entries(self, function: Callable[[Entry], Any]) -> ExactMatrix:
        return ExactMatrix(self.rows, self.cols, map(function, self.entries))

    def _add_multiple(self, other: ExactMatrix, sign: int) -> ExactMatrix:
        if self.shape != other.shape:
            raise ValueError(f"Cannot add matrices of shapes {self.shape} and {other.shape}.")
        if self.is_rational and other.is_rational:
            sums = map(add if sign > 0 else sub, self.entries, other.entries, strict=True)
            return ExactMatrix(*self.shape, sums)
        pairs = zip(self.entries, other.entries, strict=True)
        return ExactMatrix(*self.shape, (sum_products([(1, x), (sign, y)]) for x, y in pairs))

    def __add__(self, other: ExactMatrix) -> ExactMatrix:
        return self._add_multiple(other, 1)

    def __sub__(self, other: ExactMatrix) -> ExactMatrix:
        return self._add_multiple(other, -1)

    def __neg__(self) -> ExactMatrix:
        return ExactMatrix(*self.shape, [-entry for entry in self.entries])

    def __mul__(self, factor: Any) -> ExactMatrix:
        """Multiply by the scalar `factor`."""
        factor = to_entry(factor)
        if self.is_rational and type(factor) in _RATIONAL_TYPES:
            return ExactMatrix(*self.shape, [entry * factor for entry in self.entries])
        return self.map_entries(lambda entry: sum_products([(entry, factor)]))

    def __matmul__(self, other: ExactMatrix) -> ExactMatrix:
        if self.cols != other.rows:
            raise ValueError(f"Cannot multiply matrices of shapes {self.shape} and {other.shape}.")
        if not (self.is_rational and other.is_rational):
            columns = other.T.get_rows()
            pairs = (zip(x, y, strict=True) for x in self.get_rows() for y in columns)
            return ExactMatrix(self.rows, other.cols, map(sum_products, pairs))
        left, left_denominator = clear_denominators(self.entries)
        right, right_denominator = clear_denominators(other.entries)
        right_columns = [right[j :: other.cols] for j in range(other.cols)]
        left_rows = [left[i * self.cols : (i + 1) * self.cols] for i in range(self.rows)]
        products: list[Entry] = [
            sumprod(row, column) for row in left_rows for column in right_columns
        ]
        if (denominator := left_denominator * right_denominator) != 1:
            products = [make_ratio(product, denominator) for product in products]
        return ExactMatrix(self.rows, other.cols, products)

    def multiply_out(self) -> ExactMatrix:
        return self.map_entries(multiply_out) if self.has_expressions else self

    def compute_trace(self) -> Entry:
        return sum_products((1, entry) for entry in self.entries[:: self.cols + 1])

    def compute_rank(self) -> int:
        """Return the rank of a rational matrix."""
        return len(reduce_rows(self.get_rows()))

    def invert(self) -> ExactMatrix | None:
        """Return the inverse of a square rational matrix, or None if it is singular."""
        size = self.rows
        augmented = ExactMatrix.from_blocks([(self, ExactMatrix.identity(size))])
        reduced = reduce_rows(augmented.get_rows())
        if max(reduced) >= size:
            return None
        return ExactMatrix.from_function(
            size, size, lambda i, j: make_ratio(reduced[i][size + j], reduced[i][i])
        )


def clear_denominators(rationals: Sequence[Entry]) -> tuple[list[int], int]:
    """Return the numerators of `rationals` over their least common denominator, and that."""
    denominator = lcm(*[value.denominator for value in rationals])
    return [x.numerator * (denominator // x.denominator) for x in rationals], denominator


def reduce_rows(rows: Iterable[Sequence[Entry]]) -> dict[int, list[int]]:
    """Return the reduced echelon form of rational `rows`, by pivot column. Pivots are not 1."""

    def eliminate(row: list[int], pivot_row: list[int], column: int) -> list[int]:
        if not (value := row[column]):
            return row
        pivot = pivot_row[column]
        row = [pivot * x - value * y for x, y in zip(row, pivot_row, strict=True)]
        divisor = gcd(*row)
        return [x // divisor for x in row] if divisor > 1 else row

    reduced: dict[int, list[int]] = {}
    for rationals in rows:
        row = clear_denominators(rationals)[0]
        for column, pivot_row in reduced.items():
            row = eliminate(row, pivot_row, column)
        if any(row):
            column = next(j for j, value in enumerate(row) if value)
            reduced = {j: eliminate(other, row, column) for j, other in reduced.items()}
            reduced[column] = row
    return reduced


def make_symbolic_matrix(
    name: str, rows: int, columns: int, make_symbol: Any = sympy.Dummy
) -> ExactMatrix:
    def make_entry(i: int, j: int) -> Any:
        index = [str(position + 1) for position, size in ((i, rows), (j, columns)) if size > 1]
        joined = ("," if max(rows, columns) > 9 else "").join(index)
        return make_symbol(f"{name}_{joined}" if index else name, real=True)

    return ExactMatrix.from_function(rows, columns, make_entry)


def get_unknowns(variables: ExactMatrix) -> list[Any]:
    """Return the `Unknown` in each entry of a result of `make_symbolic_matrix`."""
    return [unknown for entry in variables.entries for (unknown,) in entry.terms]
