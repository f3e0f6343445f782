"""Block matrices: the sizes of their rows and columns, and the parts of a partitioned matrix."""

import re
from collections.abc import Iterator
from dataclasses import replace

import sympy

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import find_symbol, split_name
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ONE, ShapeError, Size, Term

_SIZE_TERM = r"(\d{0,2})(?:(?<=\d)\*(?=\w))?([^\W\d][\w{}]*)?"


def convert_to_size(term: Term, scope: Scope) -> Size | None:
    """Return `term` as a SymPy expression, or None unless it is made of sizes and numbers."""
    if term.op in ("number", "zero"):
        return sympy.Integer(term.value or 0)
    if term.op == "name":
        symbol = scope.symbols[term.value]
        if symbol.kind == "size":
            return sympy.Symbol(symbol.name)
        return convert_to_size(symbol.body, scope) if symbol.body else None
    if term.op not in ("add", "sub", "neg", "mul", "div"):
        return None
    first, last = convert_to_size(term.args[0], scope), None
    if first is not None:
        last = convert_to_size(term.args[1], scope) if term.op != "neg" else first
    if first is None or last is None or (term.op == "div" and not (last.is_Integer and last)):
        return None
    if term.op in ("mul", "div"):
        return first * last if term.op == "mul" else first / last
    return first + last if term.op == "add" else first - last if term.op == "sub" else -first


def read_size(source: str, scope: Scope) -> Size:
    """Return the size that a script such as `n-k` or `k_1` spells."""
    size = sympy.S.Zero
    for sign, part in re.findall(r"([-+]?)([^-+]*)", source)[:-1]:
        match = re.fullmatch(_SIZE_TERM, part) if part else None
        symbol = find_symbol(match[2], scope) if match and match[2] else None
        value = convert_to_size(symbol.term, scope) if symbol else None
        if not match or (match[2] and value is None):
            error = NotationError(f"{part or source} is not a declared size.")
            error.undeclared_size = match[2] if match and not symbol else ""
            raise error
        size += (-1 if sign == "-" else 1) * int(match[1] or 1) * (ONE if value is None else value)
    if not all(count.is_Integer for count in sympy.expand(size).as_coefficients_dict().values()):
        raise NotationError(f"A size is a whole number, but {source} is {size}.")
    if size.is_number and size < 1:
        raise NotationError(f"A size is at least 1, not {source}.")
    return get_total_size((size,), scope)


def get_total_size(sizes: tuple[Size, ...], scope: Scope) -> Size:
    """Return the sum of `sizes`: k for k1 + k2, if the model partitions k so."""
    total = sum(sizes)
    return next((whole for whole, parts in scope.partitions.items() if sum(parts) == total), total)


def _complete_sizes(sizes: list[Size], scope: Scope) -> tuple[Size, ...]:
    """Fill in the sizes that only `I` and `0` have, from the one partition that fits."""
    if None not in sizes:
        return tuple(sizes)
    fitting = {
        parts
        for parts in scope.partitions.values()
        if len(parts) == len(sizes)
        if all(size in (None, part) for size, part in zip(sizes, parts, strict=True))
    }
    return fitting.pop() if len(fitting) == 1 else tuple(sizes)


def _find_shared_size(cells: list[Term], axis: int) -> Size:
    sized = [cell for cell in cells if cell.shape[axis] is not None]
    for cell in sized:
        if cell.shape[axis] != sized[0].shape[axis]:
            raise ShapeError("block", sized[0], cell)
    return sized[0].shape[axis] if sized else None


def _expand_ones(row: list[Term]) -> list[Term]:
    """Read the 1 of [1, x] as a column of ones."""
    height = next((cell.shape[0] for cell in row if cell.shape[0] not in (ONE, None)), None)
    one = terms.make_number(1)
    return [terms.make_ones(height) if cell == one and height else cell for cell in row]


def make_block(rows: list[list[Term]], scope: Scope) -> Term:
    """Return the block matrix of `rows`, inferring the sizes of `I` and `0`."""
    if len({len(row) for row in rows}) > 1:
        raise NotationError("Each row of a block matrix needs the same number of blocks.")
    rows = [_expand_ones(row) for row in rows]
    for row in rows:
        for cell, column in zip(row, zip(*rows, strict=True), strict=True):
            sizes_by_axis = (_find_shared_size(row, 0), _find_shared_size(list(column), 1))
            if cell == terms.make_identity() and ONE in sizes_by_axis:
                raise NotationError("The I in this block matrix would be 1×1: write I_n or 1.")
    for attempt in range(4):  # an I passes its size on from its row to its column
        heights = [_find_shared_size(row, 0) for row in rows]
        widths = [_find_shared_size(list(column), 1) for column in zip(*rows, strict=True)]
        if attempt == 2:
            heights, widths = (
                list(_complete_sizes(sizes, scope)) if len(sizes) > 1 else sizes
                for sizes in (heights, widths)
            )
        rows = [
            [
                terms.unify_shapes(cell, terms.make_zero((height, width)), "block")[0]
                for cell, width in zip(row, widths, strict=True)
            ]
            for row, height in zip(rows, heights, strict=True)
        ]
    if None in heights or None in widths:
        raise NotationError("Nothing here gives each block a size: write I_k or 0_{n×k}.")
    sizes = (tuple(heights), tuple(widths))
    shape = (get_total_size(sizes[0], scope), get_total_size(sizes[1], scope))
    return Term("block", tuple(cell for row in rows for cell in row), shape, sizes)


def _collect_partitions(matrix: Term, size: Size, scope: Scope) -> set[tuple[Size, ...]]:
    """Return how the block matrices in `matrix` split `size`, other than into single entries."""
    return {
        sizes
        for part in scope.iter_reachable(matrix)
        if part.op == "block"
        for total, sizes in zip(part.shape, part.value, strict=True)
        if total == size and len(sizes) > 1 and set(sizes) != {ONE}
    }


def has_block_structure(matrix: Term, scope: Scope) -> bool:
    """Return whether a size of `matrix` is that of a block matrix in it, of blocks above 1×1."""
    return (matrix.op == "block" and not all(cell.is_scalar for cell in matrix.args)) or any(
        _collect_partitions(matrix, size, scope) for size in matrix.shape
    )


def _iter_block_names(parts: tuple[Size, ...], scope: Scope) -> Iterator[tuple[str, int]]:
    """Yield each name of a block in a row or column split into `parts`, and its index from 1."""
    for name, symbol in scope.symbols.items():
        body = symbol.body
        if body and body.op in ("part", "block") and sorted(map(len, body.value[:2]))[0] == 1:
            if parts in body.value[:2] and body.op == "part":
                yield name, sum(body.value[2:]) + 1
            elif parts in body.value[:2]:
                yield from ((x.value, i) for i, x in enumerate(body.args, 1) if x.op == "name")


def validate_block_numbers(matrix: Term, numbers: list[int | None], scope: Scope) -> None:
    """Raise if one of `numbers` is the subscript of another block, as in [beta_0; beta_1]."""
    for size, number in zip(matrix.shape, numbers, strict=False):
        for word, index in _iter_block_names(scope.partitions.get(size, ()), scope):
            if index != number and (name := split_name(word)) and name.subscripts == (str(number),):
                raise NotationError(
                    f"The subscript {number} is ambiguous, because {word} is block {index}. Name "
                    'the blocks with a given such as "b = [b_0; b_1]", or write block(b, 1, :).'
                )


def find_part(matrix: Term, row: int | None, column: int | None, scope: Scope) -> Term | None:
    """Return the block of `matrix` in the model's partitions, counted from 1. None is all."""
    axes = []
    for size, number in zip(matrix.shape, (row, column), strict=True):
        parts = (size,) if number is None else scope.partitions.get(size)
        if parts is None:
            return None
        if number is not None and not 1 <= number <= len(parts):
            raise NotationError(f"The blocks are numbered from 1 to {len(parts)}, not {number}.")
        if number is not None and _collect_partitions(matrix, size, scope) - {parts}:
            raise NotationError("These blocks differ from the model's partition: write the block.")
        axes.append((parts, (number or 1) - 1))
    (rows, row_index), (columns, column_index) = axes
    return terms.make_part(replace(matrix, bracketed=False), rows, columns, row_index, column_index)
