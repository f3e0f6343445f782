"""The parse tree, which has no shapes yet."""

from dataclasses import dataclass
from typing import Any

from hatmatrix.proof.syntax.parsing.tokens import Token

MAX_DEPTH = 100
DIAG_IN_SUM = "diag in a sum"  # a call of diag whose argument may use the index of a sum


@dataclass(frozen=True, slots=True)
class Node:
    """A parse tree node. `letters` are the index letters that are free in it."""

    op: str
    position: int
    args: tuple[Node, ...] = ()
    value: Any = None
    letters: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Link:
    """How a factor is joined to the one before it: by `*`, `/` or nothing."""

    operator: str
    position: int
    spaced: bool


@dataclass(frozen=True)
class Binder:
    """The scripts of one summation sign."""

    letter: str
    upper: str = ""
    excluded: str = ""  # the index, a letter or 1, that the sum skips
    is_implicit: bool = False  # whether the sign has no scripts


@dataclass(frozen=True)
class Chain:
    sides: tuple[Node, ...]
    relations: tuple[Token, ...]

    @property
    def letters(self) -> frozenset[str]:
        return frozenset().union(*(side.letters for side in self.sides))


def make_node(op: str, position: int, *args: Node, value: Any = None) -> Node:
    return Node(op, position, args, value, frozenset().union(*(arg.letters for arg in args)))


def is_additive(node: Node) -> bool:
    return node.op == "brackets" and node.args[0].op in ("add", "sub")


def strip_operations(node: Node, *operations: str) -> Node:
    while node.op in operations:
        node = node.args[0]
    return node
