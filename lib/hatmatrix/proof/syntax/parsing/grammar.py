"""A recursive descent parser from tokens to a parse tree.

The meaning of a bar or a space depends on the enclosing brackets, and a sum with no subscript
binds the index that its summand leaves free, so the grammar is not context-free.
"""

import re
from dataclasses import replace

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.binders import BinderReader
from hatmatrix.proof.syntax.parsing.cursor import OPERAND_STARTS, TokenCursor
from hatmatrix.proof.syntax.parsing.tokens import Token, read_script
from hatmatrix.proof.syntax.parsing.tree import (
    DIAG_IN_SUM,
    Binder,
    Chain,
    Link,
    Node,
    is_additive,
    make_node,
)
from hatmatrix.proof.syntax.terms import MOMENTS

_PREFIX_FUNCTIONS = ("tr", "log", "det", "rank", "plim")


def _is_power_of_name(node: Node) -> bool:
    while node.op == "transpose":
        node = node.args[0]
    return node.op == "power" and node.args[0].op == "name"


class _Parser(TokenCursor):
    def __init__(self, tokens: list[Token], sums: BinderReader) -> None:
        super().__init__(sums.source, tokens)
        self.sums = sums

    def parse_chain(self) -> Chain:
        sides, relations = [self.parse_sum()], []
        while relation := self.accept("RELATION", "ARROW"):
            relations.append(relation)
            sides.append(self.parse_sum())
        if self.peek().kind != "END":
            raise self.make_error("an operator or the end")
        return Chain(tuple(sides), tuple(relations))

    def parse_sum(self) -> Node:
        node = self.parse_product()
        while sign := self.accept("PLUS", "MINUS"):
            self.validate_no_flattened_inverse(sign)
            op = "add" if sign.kind == "PLUS" else "sub"
            node = make_node(op, sign.position, node, self.parse_product())
        return node

    def parse_product(self, first: Node | None = None, juxtaposed_only: bool = False) -> Node:
        signs = []
        while not first and (sign := self.accept("MINUS")):
            signs.append(sign)
        factors, links, starts = [first or self.parse_factor()], [], []
        while True:
            token = self.peek()
            if token.kind in ("STAR", "SLASH") and not juxtaposed_only:
                self.advance()
                operator = "/" if token.kind == "SLASH" else "*"
            elif self.is_at_operand() and not (juxtaposed_only and token.kind == "SUM"):
                operator = ""
            else:
                break
            links.append(Link(operator, token.position, token.spaced))
            is_divisor = operator == "/" and self.peek().kind == "SUM"
            factors.append(self.parse_summation(is_divisor) if is_divisor else self.parse_factor())
            starts.append(token)
        self.validate_factors(factors, starts)
        node = factors[0]
        if links:
            node = make_node("product", node.position, *factors, value=tuple(links))
        for sign in reversed(signs):
            node = make_node("neg", sign.position, node)
        return node

    def parse_factor(self) -> Node:
        if self.peek().kind == "SUM":
            return self.parse_summation(is_divisor=False)
        return self.parse_postfix(self.parse_atom())

    def parse_postfix(self, node: Node) -> Node:
        while token := self.accept("PRIME", "POWER", "CARET", "SUBSCRIPT"):
            if token.kind == "PRIME":
                node = make_node("transpose", token.position, node, value=token.text)
            elif token.kind == "SUBSCRIPT":
                if _is_power_of_name(node):
                    message = "The power may apply to the matrix or to its entry: write [H^2]_ij."
                    raise NotationError(message, self.source, token.position)
                letters = node.letters | set(re.findall("[a-z]", read_script(token.text)))
                node = Node("entry", token.position, (node,), token.text, letters)
            elif token.kind == "POWER":
                node = make_node("power", token.position, node, value=token.text)
            else:
                node = make_node("power", token.position, node, self.parse_exponent(token))
        return node

    def parse_exponent(self, caret: Token) -> Node:
        sign = self.accept("MINUS")
        if self.peek().kind not in ("NAME", "OPEN", "DECIMAL"):
            message = "Expected a number, a size or T after ^."
            raise NotationError(message, self.source, caret.position)
        exponent = self.parse_atom()
        return make_node("neg", sign.position, exponent) if sign else exponent

    def parse_atom(self) -> Node:
        token = self.peek()
        if token.kind == "BAR":
            return self.parse_bars()
        if token.kind == "PARTIAL":
            return self.parse_derivative(token)
        if token.kind not in OPERAND_STARTS or token.kind == "SUM":
            raise self.make_error("a name, a number or an opening bracket")
        self.advance()
        match token.kind:
            case "NAME":
                return Node("name", token.position, (), token, token.value.index_letters)
            case "NUMBER" | "DECIMAL":
                return Node("number", token.position, value=token)
            case "OPEN":
                return self.parse_brackets(token)
            case "FUNCTION":
                return self.parse_call(token)
            case "ROOT":
                self.enter("operand")
                root = replace(token, text="sqrt")
                node = make_node("call", token.position, self.parse_factor(), value=(root, (), ""))
                self.contexts.pop()
                return node
        if self.peek(1).kind == "PARTIAL":
            return self.parse_derivative(token)
        return make_node("fraction", token.position, self.parse_group(), self.parse_group())

    def parse_group(self) -> Node:
        if self.peek().text != "{":
            raise self.make_error("an opening {")
        opening = self.advance()
        self.enter("{")
        node = self.parse_sum()
        self.close(opening)
        return node

    def parse_brackets(self, opening: Token) -> Node:
        self.enter(opening.text)
        rows = [[self.parse_sum()]]
        separators = ["COMMA", "SEMICOLON", "COLON"] + ["BAR"] * (opening.text == "[")
        while separator := self.accept(*separators):
            if separator.kind == "COLON" and rows[-1][-1].op == "number":
                message = "1:3 may be a range: write the entries with commas."
                raise NotationError(message, self.source, separator.position)
            if separator.kind != "SEMICOLON":
                rows[-1].append(self.parse_sum())
            elif self.peek().kind != "CLOSE":
                rows.append([self.parse_sum()])
        self.close(opening)
        cells = [cell for row in rows for cell in row]
        if len(cells) == 1:
            return make_node("brackets", opening.position, *cells, value=opening.text)
        layout = (opening.text, tuple(map(len, rows)))
        return make_node("block", opening.position, *cells, value=layout)

    def parse_bars(self) -> Node:
        count, position, start = 1 + self.is_at_double_bar(), self.peek().position, self.cursor
        self.cursor += count
        self.enter("|")
        content = self.parse_sum()
        for _ in range(count):
            if not self.accept("BAR"):
                raise self.make_error(f"a closing {'|' * count}")
        self.contexts.pop()
        is_bracketed = self.contexts[-1:] in (["("], ["["])
        if is_bracketed and all(map(self.may_separate_blocks, (start, self.cursor - 1))):
            message = "[A|B|C] is ambiguous: write [A, B, C] for blocks, or A det(B) C."
            raise NotationError(message, self.source, position)
        if self.may_open_nested_bars(count):
            message = "|a|c|d| is ambiguous: write abs(a) c abs(d) or abs(a abs(c) d)."
            raise NotationError(message, self.source, self.peek(-1).position)
        function = Token("FUNCTION", "norm" if count == 2 else "bars", position)
        return make_node("call", position, content, value=(function, (), ""))

    def parse_call(self, function: Token) -> Node:
        """Parse a call. Its value is the function, the conditions and the opening bracket."""
        name, opening = function.text, self.peek()
        if opening.kind != "OPEN" or opening.text == "⟦":
            return self.parse_prefix_call(function)
        self.advance()
        is_moment = name in (*MOMENTS, "Corr") and not function.value
        self.enter("moment" if is_moment else "(")
        args, conditions = [self.parse_sum()], []
        while self.accept("COMMA"):
            colon = self.accept("COLON")
            args.append(Node("all", colon.position) if colon else self.parse_sum())
        if is_moment and self.accept("BAR"):
            conditions.append(self.parse_sum())
            while self.accept("COMMA"):
                conditions.append(self.parse_sum())
        self.close(opening)
        following = self.peek()
        is_continued = following.text == opening.text or (
            opening.text == "{" and self.is_at_operand()
        )
        if name == "Cov" and len(args) == 1 and (is_continued or len(conditions) > 1):
            message = "Cov{u}{v} is ambiguous: write Cov(u, v) or Var(u) v."
            raise NotationError(message, self.source, function.position)
        inner_name = args[0].value[0].text if len(args) == 1 and args[0].op == "call" else ""
        if name == inner_name == "bars":  # a norm, typed with two single bars on each side
            function, args = replace(function, text="norm"), list(args[0].args)
        is_summed = "" in self.sums.bound_letters or not args[0].letters.isdisjoint(
            self.sums.bound_letters
        )
        if name == "diag" and len(args) == 1 and is_summed and not function.value:
            function = replace(function, text=DIAG_IN_SUM)
        is_inverted = following.kind == "POWER" and following.text == "-1"
        if name in ("tr", "rank") and len(args) == 1 and not function.value and is_inverted:
            # Books write tr (X'X)^-1 for the trace of the inverse.
            raise NotationError(
                f"{name}(A)^-1 is ambiguous: write {name}(A^-1) or 1/{name}(A).",
                self.source,
                following.position,
            )
        value = (function, tuple(conditions), opening.text)
        node = make_node("call", function.position, *args, value=value)
        return replace(node, letters=node.letters.union(*(c.letters for c in conditions)))

    def parse_prefix_call(self, function: Token) -> Node:
        """Parse `tr H` or `plim X'X/n`. The operand ends before the next such function."""
        takes_norm = function.text == "E" and (
            self.peek().kind == "BAR" or self.peek().text in ("norm", "bars")
        )
        is_prefix = function.text in _PREFIX_FUNCTIONS and not function.value
        if function.text == "E" and self.peek().kind == "NAME":
            return self.parse_unbracketed_mean(function)
        if not takes_norm and not (is_prefix and self.is_at_operand()):
            raise self.make_error(f"an opening bracket after {function.text}")
        self.enter("operand")
        factors, links = [self.parse_factor()], []
        while is_prefix:
            token = self.peek()
            divides = token.kind == "SLASH" and function.text == "plim"
            if self.peek(divides).text in _PREFIX_FUNCTIONS or not (
                divides or self.is_at_operand()
            ):
                break
            self.cursor += divides
            links.append(Link("/" * divides, token.position, token.spaced))
            factors.append(self.parse_factor())
        self.contexts.pop()
        operand = factors[0]
        if links:
            operand = make_node("product", operand.position, *factors, value=tuple(links))
        return make_node("call", function.position, operand, value=(function, (), ""))

    def parse_unbracketed_mean(self, function: Token) -> Node:
        """Parse `E y`, whose operand is one name with no power, prime, factor or condition."""
        operand, following = self.parse_atom(), self.peek()
        is_squared = re.search(r"²|[\^*]\{?2", self.source[operand.position : following.position])
        is_conditioned = following.kind == "BAR" and "|" not in self.contexts
        is_continued = following.kind in ("PRIME", "POWER", "CARET", "SUBSCRIPT", "STAR", "SLASH")
        if is_squared or is_conditioned or is_continued or self.is_at_operand():
            message = "It is unclear where this expectation ends: write E[a c] or E[a] c."
            raise NotationError(message, self.source, function.position)
        return make_node("call", function.position, operand, value=(function, (), ""))

    def parse_derivative(self, first: Token) -> Node:
        r"""Parse ∂f/∂t or \frac{∂f}{∂t}. Without f, the operand follows."""
        is_fraction = first.kind == "FRACTION"
        self.enter("{")
        self.cursor += 1 + is_fraction
        order = int(power.text) if (power := self.accept("POWER")) and power.text == "2" else 1
        function = None
        ends_numerator = self.peek(1).kind == "SLASH" or self.peek(1).text == "}"
        if self.peek().kind == "FUNCTION" and self.peek().value and ends_numerator:
            function = Node("function", self.peek().position, value=self.advance().value)
        elif self.peek().kind not in ("CLOSE", "SLASH"):
            function = self.parse_product(juxtaposed_only=True)
        for expected in "}{" if is_fraction else "/":
            if self.peek().text != expected:
                raise self.make_error(expected)
            self.advance()
        variables: list[Node] = []
        while len(variables) < order and self.accept("PARTIAL"):
            variables.append(self.parse_factor())
        if len(variables) < order or (power and order == 1):
            raise self.make_error("∂ and a variable")
        if is_fraction:
            self.close(Token("OPEN", "{", first.position))
            self.enter("operand")
        if not function:
            function = self.parse_atom() if self.peek().text == "[" else self.parse_product()
            if self.peek().text == "[":
                message = "It is unclear where this derivative ends: write diff(a c, t)."
                raise NotationError(message, self.source, self.peek().position)
            if self.peek().kind in ("PRIME", "POWER"):
                function = self.parse_product(self.parse_postfix(function))
        self.contexts.pop()
        return make_node("derivative", first.position, function, *variables)

    def parse_summation(self, is_divisor: bool) -> Node:
        signs = []
        while sign := self.accept("SUM"):
            signs.append(sign)
            self.enter("operand")
        binders: list[Binder] = []
        for sign in signs:
            sign_binders = self.sums.read_binders(sign, {binder.letter for binder in binders})
            binders += sign_binders
            self.sums.bound_letters += [binder.letter for binder in sign_binders]
        is_call = signs[-1].text != "∑" and self.peek().text == "(" and not self.peek().spaced
        body, is_closed = self.parse_summand(is_call, is_divisor)
        del self.sums.bound_letters[-len(binders) :]
        del self.contexts[-len(signs) :]
        for binder in reversed(self.sums.name_binders(binders, body, signs[0])):
            letters = body.letters - {binder.letter} | set(filter(str.isalpha, binder.excluded))
            letters |= set(re.findall(r"^n_\{?([a-z])", binder.upper))
            body = Node("sum", signs[0].position, (body,), binder, letters)
        if is_closed:
            return self.parse_postfix(body)
        if is_divisor and (self.is_at_operand() or self.peek().kind in ("STAR", "SLASH")):
            message = "It is unclear where the divisor ends: put its sum in brackets."
            raise NotationError(message, self.source, self.peek().position)
        return body

    def parse_summand(self, is_call: bool, is_divisor: bool) -> tuple[Node, bool]:
        """Return the summand, and whether it was the whole argument of `sum(…)`."""
        if not is_call:
            return self.parse_product(juxtaposed_only=is_divisor), False
        argument, following = self.parse_atom(), self.peek()
        if argument.op == "block":
            message = "sum takes one argument. Its limits are written sum_{i=1}^n."
            raise NotationError(message, self.source, argument.position)
        is_squared = following.kind == "POWER" and following.text[0] != "-"
        is_whole_power = following.kind == "POWER" and following.text.isdecimal()
        # sum(x_i - x_bar)^2 is a sum of squares: its brackets are those of the summand.
        if following.kind in ("CARET", "POWER") and not is_whole_power and is_additive(argument):
            message = "sum(a - c)^p is ambiguous: write sum((a - c)^p) or (sum(a - c))^p."
            raise NotationError(message, self.source, following.position)
        if is_squared and argument.args[0].op != "name":
            if not is_additive(argument) or re.search(r"um\(\(", self.source):
                message = "sum(a)^2 is ambiguous: write sum((a)^2) or (sum(a))^2."
                raise NotationError(message, self.source, following.position)
        elif following.kind == "POWER" or not (
            self.is_at_operand()
            or following.kind == "PRIME"
            or (is_additive(argument) and following.kind in ("STAR", "SLASH") and not is_divisor)
        ):
            return argument if is_additive(argument) else argument.args[0], True
        return self.parse_product(self.parse_postfix(argument), is_divisor), False


def parse_tokens(tokens: list[Token], source: str) -> Chain:
    parser = _Parser(tokens, BinderReader(source))
    chain = parser.parse_chain()
    if parser.sums.needs_outer_letters:
        return _Parser(tokens, BinderReader(source, chain.letters)).parse_chain()
    return chain
