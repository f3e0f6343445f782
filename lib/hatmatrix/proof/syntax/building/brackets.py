"""The reading of brackets as a group or as a block matrix."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from hatmatrix.proof.syntax.building import blocks
from hatmatrix.proof.syntax.building import rows as spaced_rows
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import Node
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ShapeError, Term

_SPACED_BLOCKS_MESSAGE = (
    "[A B] is ambiguous here: write [A, B] for blocks, or (A * B) for a product."
)


def is_number(node: Node, *spellings: str) -> bool:
    return node.op == "number" and node.value.text in spellings


@dataclass(frozen=True)
class BracketBuilder:
    source: str
    scope: Scope
    build_operand: Callable[[Node], Term]
    build_factors: Callable[[Node], list[Term]]

    def build(self, node: Node) -> Term:
        bracket, lengths = node.value if node.op == "block" else (node.value, (1,))
        cells = list(node.args)
        if bracket == "{" and len(cells) > 1:
            raise NotationError("{a, c} may be a set: write [a, c] for a row.")
        if bracket == "[" and len(lengths) == 1 < len(cells):
            inner = [c.value if c.op == "block" else (c.value, (1,)) for c in cells]
            is_nested = all(cell.op in ("block", "brackets") for cell in cells)
            if is_nested and all(value[0] == "[" and len(value[1]) == 1 for value in inner):
                lengths = tuple(len(cell.args) for cell in cells)  # [[A, B], [C, D]]
                cells = [arg for cell in cells for arg in cell.args]
        if max(lengths) == 1 and bracket in "[(":
            return self._build_rows(cells, bracket)
        return self._build_cells(cells, lengths, bracket)

    def _build_cells(self, cells: list[Node], lengths: Iterable[int], bracket: str) -> Term:
        built = [self.build_operand(cell) for cell in cells]
        if len(built) == 1:
            return built[0] if bracket == "{" else replace(built[0], bracketed=True)
        is_nested = all(
            cell.op in ("block", "brackets") and term.op == "block" and len(term.value[0]) == 1
            for cell, term in zip(cells, built, strict=True)
        )
        rows = [[built.pop(0) for _ in range(length)] for length in lengths]
        if is_nested and len(rows) == 1:  # ((1, 2), (3, 4)) and [[1 2] [3 4]] list the rows
            rows = [list(row.args) for row in rows[0]]
        return blocks.make_block(rows, self.scope)

    def _find_spaced_blocks(self, rows: list[Node]) -> Term | None:
        """Return `rows` read with spaces between their blocks, or None if that has no meaning."""
        unwrapped = (r.args[0] if (r.op, r.value) == ("brackets", "[") else r for r in rows)
        split_rows = [spaced_rows.split_cells(row, self.source) for row in unwrapped]
        if min(map(len, split_rows)) > 1:
            cells = [cell for row in split_rows for cell in row]
            with suppress(NotationError, ShapeError):
                return self._build_cells(cells, map(len, split_rows), "[")
        return None

    def _build_rows(self, rows: list[Node], bracket: str) -> Term:
        """Build `[X b]` as a product, and `[X1 X2]` as blocks, whichever has a meaning."""
        for row in rows:
            spaced_rows.validate_signs(row, bracket, self.source)
        factors: list[tuple[Node, Term]] = []
        if bracket == "[" and all(map(spaced_rows.is_spaced_product, rows)):
            for product in (row.args[0] if row.op == "neg" else row for row in rows):
                factors += zip(product.args, self.build_factors(product), strict=True)
        spaced_blocks = self._find_spaced_blocks(rows) if factors else None
        # The kinds of the factors that a product would not need, as in [A 0] and [A I].
        literals = {t.op for node, t in factors if is_number(node, "0", "1") or t.op == "identity"}
        if spaced_blocks and literals & {"zero", "number"}:
            return spaced_blocks
        try:
            column = self._build_cells(rows, [1] * len(rows), bracket)
        except NotationError, ShapeError:
            if spaced_blocks:
                return spaced_blocks
            raise
        has_scalar = any(term.is_scalar for _, term in factors)
        if (
            "zero" in literals
            or ("identity" in literals and not has_scalar)
            or ("ones" in literals and spaced_blocks)  # [1 x']
            or (len(rows) > 1 and self._find_spaced_blocks(rows))
        ):
            raise NotationError(_SPACED_BLOCKS_MESSAGE)
        if not factors:
            self._validate_no_literal_cell(rows[0], bracket, column)
        return column

    def _validate_no_literal_cell(self, row: Node, bracket: str, product: Term) -> None:
        """Raise if `row` starts or ends with a redundant factor, as in (0 I) and [A+B I]."""
        cells = spaced_rows.split_cells(row, self.source)
        if len(cells) < 2 or (bracket == "(" and not spaced_rows.is_spaced_product(row)):
            return
        ends = (cells[0], cells[-1])
        if any(is_number(cell, "0") for cell in ends):
            raise NotationError(
                "(A 0) is ambiguous: write (A * 0) for a product, or [A, 0] for blocks. If nothing "
                "gives 0 a size there, write 0_{n×k}."
            )
        has_ones = any(part.op == "ones" for part in product.walk())
        has_unit = any(
            (is_number(cell, "1") and not has_ones)
            or (bracket == "[" and cell.op == "name" and cell.value.value.kind == "identity")
            for cell in ends
        )
        is_size = blocks.convert_to_size(product, self.scope) is not None  # c^(1 T)
        if has_unit and not is_size and self._find_spaced_blocks([row]):
            raise NotationError(_SPACED_BLOCKS_MESSAGE)

    def validate_no_row_reading(self, node: Node, term: Term) -> None:
        """Raise for [c d]' and rank([A B]), whose brackets would be redundant around a product."""
        is_product = (node.op, node.value) == ("brackets", "[") and term.op in ("mul", "div", "neg")
        if is_product and self._find_spaced_blocks([node]):
            raise NotationError(_SPACED_BLOCKS_MESSAGE)
