"""The parser's position in the tokens, and the lookahead that finds an operand."""

from dataclasses import dataclass, field
from itertools import pairwise

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tokens import Token
from hatmatrix.proof.syntax.parsing.tree import MAX_DEPTH, Node, strip_operations

_CLOSING = {"(": ")", "[": "]", "{": "}", "⟦": "⟧"}
OPERAND_STARTS = ("NAME", "NUMBER", "DECIMAL", "FUNCTION", "OPEN", "SUM", "FRACTION", "ROOT")
_OPERAND_ENDS = ("NAME", "NUMBER", "DECIMAL", "CLOSE", "POWER", "PRIME", "SUBSCRIPT")


def _is_numeric_constant(node: Node) -> bool:
    return node.op == "number" or (
        node.op in ("brackets", "fraction") and all(map(_is_numeric_constant, node.args))
    )


def _continues_number(first: Node, second: Node, token: Token, is_row: bool) -> bool:
    """Return whether two adjacent factors look like one number, as 1 234.5 or a mixed fraction."""
    if token.text.startswith(".") and not token.spaced:  # x_1.5
        return True
    if first.op != "number" or not _is_numeric_constant(second):
        return False
    has_decimal = second.op == "number" and "DECIMAL" in (first.value.kind, token.kind)
    is_fraction = second.op == "fraction" or token.text == "{"
    return is_fraction or (has_decimal and not (is_row and token.spaced))


def _is_coefficient(node: Node) -> bool:
    """Return whether `node` is a fraction, or a signed number or a 1/c in brackets."""
    node = strip_operations(node, "brackets", "neg")
    is_quotient = node.op == "product" and node.value[0].operator == "/"
    return node.op == "fraction" or (node.args[0] if is_quotient else node).op == "number"


@dataclass
class TokenCursor:
    source: str
    tokens: list[Token]
    cursor: int = 0
    contexts: list[str] = field(default_factory=list)

    def peek(self, offset: int = 0) -> Token:
        index = self.cursor + offset
        if index < len(self.tokens):
            return self.tokens[index]
        return Token("END", "", len(self.source.rstrip()))

    def advance(self) -> Token:
        self.cursor += 1
        return self.peek(-1)

    def accept(self, *kinds: str) -> Token | None:
        return self.advance() if self.peek().kind in kinds else None

    def make_error(self, expected: str) -> NotationError:
        return NotationError(f"Expected {expected} here.", self.source, self.peek().position)

    def enter(self, context: str) -> None:
        self.contexts.append(context)
        if len(self.contexts) > MAX_DEPTH:
            message = f"At most {MAX_DEPTH} operations may be nested."
            raise NotationError(message, self.source, self.peek().position)

    def close(self, opening: Token) -> None:
        if self.peek().text != _CLOSING[opening.text]:
            raise self.make_error(f"a closing {_CLOSING[opening.text]}")
        self.advance()
        self.contexts.pop()

    def validate_factors(self, factors: list[Node], starts: list[Token]) -> None:
        """Raise if juxtaposed `factors` may be one number or a power. `starts` join them."""
        numbers = {factor.value.text for factor in factors if factor.op == "number"}
        is_in_square_brackets = self.contexts[-1:] == ["["]
        is_row = is_in_square_brackets and not numbers.isdisjoint({"0", "1"})
        boundaries = pairwise([*starts, self.peek()])
        for (first, second), (token, following) in zip(pairwise(factors), boundaries, strict=True):
            if token.kind in ("STAR", "SLASH"):
                continue
            if _continues_number(first, second, token, is_row):
                message = "This is ambiguous: it may continue the number before it. Write , + or *."
                raise NotationError(message, self.source, token.position)
            if first.op == second.op == "number" and not is_in_square_brackets:
                message = "Expected an operator between two numbers."
                raise NotationError(message, self.source, token.position)
            is_cell = is_in_square_brackets and token.spaced
            if second.op == "number" and not (is_cell or self.is_factor(first, token, following)):
                message = "(a)2 is ambiguous: write (a)^2 for a power, or (a) * 2."
                raise NotationError(message, self.source, token.position)

    def is_factor(self, first: Node, number: Token, following: Token) -> bool:
        """Return whether `number` must multiply `first`, and is not an exponent without its ^."""
        if number.text in ("0", "1"):  # a zero matrix or the ones
            return number.spaced or not self.source.startswith("1/2", number.position)
        if first.op == "power" or (number.spaced and _is_numeric_constant(first)):
            return True
        is_transposed = first.op == "transpose" and number.spaced
        return following.kind in OPERAND_STARTS and (is_transposed or _is_coefficient(first))

    def validate_no_flattened_inverse(self, sign: Token) -> None:
        """Raise if the `sign` before the cursor starts the -1 of (n-1)-1 a or n-1 Σ, with no ^."""
        following = self.peek(1)
        is_attached = sign.kind == "MINUS" and not (sign.spaced or self.peek().spaced)
        is_factor = self.peek().text == "1" != following.text and following.kind in OPERAND_STARTS
        if is_attached and is_factor and (self.peek(-2).kind == "CLOSE" or following.kind == "SUM"):
            message = "(a)-1 c is ambiguous: write (a)^-1 c for an inverse, or (a) - 1 c."
            raise NotationError(message, self.source, sign.position)

    def is_at_double_bar(self) -> bool:
        return self.peek().kind == self.peek(1).kind == "BAR" and not self.peek(1).spaced

    def is_at_operand(self) -> bool:
        if self.peek().kind != "BAR":
            return self.peek().kind in OPERAND_STARTS
        context = next((c for c in reversed(self.contexts) if c != "operand"), "")
        if context == "[":  # the bar of [X1 | X2] has a space after it
            return self.is_at_double_bar() or not self.peek(1).spaced
        return context != "|" and (context != "moment" or self.is_at_double_bar())

    def may_open_nested_bars(self, count: int) -> bool:
        """Return whether the `count` bars before the cursor may open an operand, as in |a|c|d|."""
        if self.peek().kind not in OPERAND_STARTS:
            return False
        depth, bar_offsets = 0, []
        for offset, token in enumerate(self.tokens[self.cursor :]):
            depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
            if depth < 0 or token.kind in ("RELATION", "ARROW"):
                break
            if token.kind == "BAR" and not depth:
                bar_offsets.append(offset)
        return len(bar_offsets) >= 2 * count and self.peek(bar_offsets[0] - 1).kind in _OPERAND_ENDS

    def may_separate_blocks(self, index: int) -> bool:
        """Return whether the bar at `index` is evenly spaced between two operands, as in A|B."""
        if not 0 < index < len(self.tokens) - 1:
            return False
        previous, bar, following = self.tokens[index - 1 : index + 2]
        is_between_operands = previous.kind in _OPERAND_ENDS and following.kind in OPERAND_STARTS
        return is_between_operands and previous.kind != "NUMBER" and bar.spaced == following.spaced
