"""The cells of a matrix row that is written with spaces in place of commas, as in [A -B]."""

from dataclasses import replace

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import Node


def split_cells(node: Node, source: str) -> list[Node]:
    """Split `node` at each space between two factors, and before each sign like that of `a -c`."""
    if node.op == "product":
        ends = [i for i, link in enumerate(node.value, 1) if link.spaced and not link.operator]
        return [
            replace(node, args=node.args[start:end], value=node.value[start : end - 1])
            if end > start + 1
            else node.args[start]
            for start, end in zip([0, *ends], [*ends, len(node.args)], strict=True)
        ]
    if node.op not in ("add", "sub", "neg"):
        return [node]
    first, *others = split_cells(node.args[-1], source)
    if node.op == "neg":
        return [replace(node, args=(first,)), *others]
    *left, last = split_cells(node.args[0], source)
    if not _has_unary_sign(node, source):
        return [*left, replace(node, args=(last, first)), *others]
    signed = replace(node, op="neg", args=(first,)) if node.op == "sub" else first
    return [*left, last, signed, *others]


def _has_unary_sign(node: Node, source: str) -> bool:
    """Return whether the sign of the sum or difference `node` has a space before it only."""
    before, after = source[node.position - 1 : node.position], source[node.position + 1 :]
    return before.isspace() and not after[:1].isspace()


def validate_signs(node: Node, bracket: str, source: str) -> None:
    """Raise for [a -c] and (1 -1), each of which may be a difference or a row."""
    while node.op in ("add", "sub"):
        may_be_row = bracket == "[" or all(arg.op == "number" for arg in node.args)
        if may_be_row and _has_unary_sign(node, source):
            message = "[a -c] is ambiguous: write [a, -c] for a row, or [a - c] for a difference."
            raise NotationError(message, source, node.position)
        node = node.args[0]


def is_spaced_product(node: Node) -> bool:
    """Return whether `node` is a product with a space, and no operator but a leading sign."""
    node = node.args[0] if node.op == "neg" else node
    is_product = node.op == "product" and not any(link.operator for link in node.value)
    return is_product and any(link.spaced for link in node.value)
