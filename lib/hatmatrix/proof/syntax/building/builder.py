"""The traversal of a parse tree that resolves its names and checks its shapes."""

import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import sympy

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.building import blocks, conventions, functions, operand_extent
from hatmatrix.proof.syntax.building import rows as spaced_rows
from hatmatrix.proof.syntax.building.adjacency import AdjacentPair, validate_juxtaposition
from hatmatrix.proof.syntax.building.brackets import BracketBuilder, is_number
from hatmatrix.proof.syntax.building.indices import (
    IndexTable,
    collect_entries,
    validate_no_generic_entry,
)
from hatmatrix.proof.syntax.building.products import (
    DELETED_ROW,
    build_product,
    expand_scaled_one,
    has_trailing_one,
    is_literal_one,
    multiply,
)
from hatmatrix.proof.syntax.building.shape_errors import convert_shape_error
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import Reference, find_symbol, split_name
from hatmatrix.proof.syntax.parsing.grammar import parse_tokens
from hatmatrix.proof.syntax.parsing.lexer import tokenize
from hatmatrix.proof.syntax.parsing.tokens import MAX_EXPONENT, Token, read_script
from hatmatrix.proof.syntax.parsing.tree import MAX_DEPTH, Node, strip_operations
from hatmatrix.proof.syntax.parsing.words import make_undeclared_error
from hatmatrix.proof.syntax.printer import format_shape, text
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.spellings import format_stale_message
from hatmatrix.proof.syntax.terms import ONE, ShapeError, Size, Term, make_term


@lru_cache(maxsize=1024)
def _build_fallback(expression: str, scope: Scope) -> Term:
    (node,) = parse_tokens(tokenize(expression, scope), expression).sides
    return Builder(expression, scope, node.letters).build(node)


def _show_as(term: Term, spelling: str, *indices: Term) -> Term:
    display = Term("call" if indices else "name", indices, term.shape, spelling)
    return term if display == term else replace(term, display=display, bracketed=False)


class Builder:
    """Builds the sides of one statement, which share their free indices."""

    def __init__(
        self,
        source: str,
        scope: Scope,
        free_letters: frozenset[str],
        distinct: Iterable[tuple[str, str]] = (),
        ones_size: Size = None,
    ) -> None:
        self.source, self.scope, self.ones_size = source, scope, ones_size
        self.indices = IndexTable(scope, free_letters, distinct)
        self.brackets = BracketBuilder(source, scope, self.build_operand, self._build_factors)
        self.has_unsized_ones = False
        self.depth = 0
        # By id(node). Each reading of [A B] builds the same operands, which may nest.
        self._built: dict[int, tuple[Node, Term]] = {}

    def build(self, node: Node) -> Term:
        if id(node) in self._built:
            return self._built[id(node)][1]
        step = len(node.args) - 1 if node.op == "product" else 1
        self.depth += step
        try:
            if self.depth > MAX_DEPTH + 1:
                raise NotationError(f"At most {MAX_DEPTH} operations may be nested.")
            return self._built.setdefault(id(node), (node, self._build_node(node)))[1]
        except ShapeError as error:
            raise convert_shape_error(error, self.source, node.position) from None
        except NotationError as error:
            if error.source == self.source:
                raise
            raise error.with_source(self.source, node.position) from None
        finally:
            self.depth -= step

    def _build_node(self, node: Node) -> Term:
        match node.op:
            case "name":
                return self._build_name(node.value)
            case "number":
                return self._build_number(node.value)
            case "all":
                return Term("all")
            case "sum":
                return self.indices.build_sum(node.value, lambda: self.build(node.args[0]))
            case "brackets" | "block":
                term = self.brackets.build(node)
                if node.value == "[" and self._is_free_entry(node.args[0]):  # [a_ij]
                    validate_no_generic_entry(term)
                return term
            case "product":
                return build_product(self._build_factors(node), node.value, self.source)
            case "transpose" if is_number(node.args[0], "1", "11"):
                ones = self._make_ones("")
                row = make_term("transpose", ones)
                return row if is_number(node.args[0], "1") else multiply(ones, row)
            case "power":
                return self._build_power(node)
            case "entry":
                operand_extent.validate_entry(node, self.source)
                return self._build_entry(self.build(node.args[0]), read_script(node.value))
            case "call":
                return self._build_call(node)
            case "derivative":
                return self._build_derivative(node)
        args = [self.build(arg) for arg in node.args]
        if node.op in ("add", "sub"):
            conventions.validate_no_primed_index(node, args)
            operand_extent.validate_addend(node, args[1], self.scope, self.source)
            args = [expand_scaled_one(args[0], args[1]), expand_scaled_one(args[1], args[0])]
        elif node.op == "transpose":
            operand_extent.validate_transpose(node, args[0], self.source)
            validate_no_generic_entry(args[0])
            factors = terms.get_factors(args[0])  # those of [a' c']' may be its blocks
            if args[0].is_scalar or all(t.is_scalar or t.op == "transpose" for t in factors):
                self.brackets.validate_no_row_reading(node.args[0], args[0])
        elif node.op == "fraction" and operand_extent.is_fractional_exponent(*node.args):
            args[0] = replace(args[0], bracketed=True)  # so that its text parses
        conventions.validate_operation(node, args, self.scope)
        return make_term("div" if node.op == "fraction" else node.op, *args)

    def _is_free_entry(self, node: Node) -> bool:
        """Return whether `node` is a name with two free indices, in any brackets."""
        is_free = len(node.letters) > 1 and not any(map(self.indices.is_bound, node.letters))
        return is_free and strip_operations(node, "brackets").op == "name"

    def _validate_no_matrix_product(self, *nodes: Node) -> None:
        """Raise for (a_ij)(b_ij) and (a_ij) x, which books write for a product of matrices."""
        entries = [x for x in nodes if x.op == "brackets" and self._is_free_entry(x)]
        if entries and all(x in entries or not self.build(x).is_scalar for x in nodes):
            validate_no_generic_entry(self.build(entries[0]))

    def _ends_with_one(self, node: Node) -> bool:
        """Return whether each addend of `node` is a scalar followed by a 1, as y_bar 1 is."""
        if node.op in ("add", "sub", "neg"):
            return all(map(self._ends_with_one, node.args))
        is_juxtaposed = node.op == "product" and not node.value[-1].operator
        return is_juxtaposed and has_trailing_one(self.build(node))

    def build_operand(self, node: Node) -> Term:
        """Build a whole side or the content of brackets, where the 1 of y_bar 1 is the ones."""
        term = self.build(node)
        if not self._ends_with_one(node):
            return term
        return multiply(term.args[0] if node.op == "product" else term, self._make_ones(""))

    def _build_factors(self, product: Node) -> list[Term]:
        factors = [self.build(arg) for arg in product.args]
        operand_extent.validate_product(product, factors, self.scope, self.source)
        conventions.validate_no_differential(product)
        for position, link in enumerate(product.value):
            node, following = product.args[position : position + 2]
            term, next_term = factors[position : position + 2]
            if not link.operator:
                inner = strip_operations(following, "transpose", "power", "entry")
                if inner.op in ("brackets", "block"):
                    pair = AdjacentPair(node, following, inner, term, self.build(inner), self.scope)
                    validate_juxtaposition(pair, link, self.source)
                self._validate_no_matrix_product(node, following)
                is_row = next_term.shape[0] == ONE and next_term.shape[1] not in (ONE, None)
                is_divisor = position and product.value[position - 1].operator == "/"
                if is_literal_one(term) and is_row and not is_divisor:
                    factors[position] = self._make_ones("")  # 1 x_bar'
            elif link.operator == "/" and operand_extent.is_fractional_exponent(node, following):
                message = "c^n/2 is ambiguous: write c^(n/2) or (c^n)/2."
                raise NotationError(message, self.source, link.position)
        return factors

    def _build_number(self, token: Token) -> Term:
        value = Fraction(token.text)
        if not value:
            sizes = re.split("[×x,]", token.value, maxsplit=1) if token.value else []
            shape = [self.indices.read_size(size) for size in sizes]
            if len(shape) < 2:  # 0_n has n rows
                return terms.make_zero((shape[0] if shape else None, None))
            spelling = f"0_{{{format_shape((shape[0], shape[1]))}}}"
            return replace(
                terms.make_zero((shape[0], shape[1])), display=Term("number", value=spelling)
            )
        term = terms.make_number(value.numerator)
        if value.denominator > 1:
            term = make_term("div", term, terms.make_number(value.denominator))
            spelling = "0" * token.text.startswith(".") + token.text
            return replace(term, display=Term("number", value=spelling))
        return term

    def _build_power(self, node: Node) -> Term:
        base = self.build(node.args[0])
        if node.args[0].op == "power":
            raise NotationError("a^b^c is ambiguous: write (a^b)^c.")
        operand_extent.validate_power(node, base, self.source)
        is_inverse = (node.value, node.args[0].op) == ("-1", "brackets")
        if is_inverse and self._is_free_entry(node.args[0]):  # (a_ij)^-1
            validate_no_generic_entry(base)
        if node.value and "/" not in node.value:
            return make_term("power", base, value=int(node.value))
        exponent = sympy.Rational(node.value) if node.value else None
        if not node.value:
            exponent = blocks.convert_to_size(self.build(node.args[1]), self.scope)
        doubled = None if exponent is None else sympy.expand(2 * exponent)
        coefficients = doubled.as_coefficients_dict() if doubled is not None else {}
        if not coefficients or not all(
            c.is_Integer and (part.is_Symbol or part == ONE) for part, c in coefficients.items()
        ):
            raise NotationError("An exponent is a whole number, a size, or half of either.")
        if any(abs(c) > 2 * MAX_EXPONENT for c in coefficients.values()):
            raise NotationError(f"An exponent may be at most {MAX_EXPONENT}.")
        assert doubled is not None
        is_root = any(c % 2 for c in coefficients.values())
        operand, count = (make_term("sqrt", base), doubled) if is_root else (base, doubled / 2)
        if count.is_Integer:
            term = (
                operand if is_root and count == 1 else make_term("power", operand, value=int(count))
            )
            display = Term("power", (base,), base.shape, f"{count}/2") if is_root else None
            return replace(term, display=display)
        if all(c < 0 for c in coefficients.values()):
            return make_term("power", make_term("size_power", operand, value=-count), value=-1)
        if any(c < 0 for c in coefficients.values()) and not self._is_size(count):
            raise NotationError(f"The exponent {count} may be negative: write a quotient.")
        return make_term("size_power", operand, value=count)

    def _is_size(self, size: Size) -> bool:
        """Return whether `size` is at least 0 in every instance."""
        constant, rest = size.as_coeff_Add()
        known = [size for symbol in self.scope.symbols.values() for size in symbol.shape]
        for claim in self.scope.claims:
            if claim.relation in (">", ">="):
                sides = [blocks.convert_to_size(s, self.scope) for s in (claim.left, claim.right)]
                known += [] if None in sides else [sides[0] - sides[1]]  # type: ignore[operator]
        return (rest.is_Symbol and constant == -1) or size in known

    def _build_call(self, node: Node) -> Term:
        function, conditions, bracket = node.value
        if (function.text, bracket, len(node.args)) == ("rank", "[", 1):
            row = replace(node, op="brackets", value="[")  # rank[A B] is rank([A B])
            if len(spaced_rows.split_cells(node.args[0], self.source)) > 1:
                node = replace(node, args=(row,))
        args = [self.build_operand(arg) for arg in node.args]
        if function.text == "norm" and is_number(node.args[0], "1"):
            args[0] = self._make_ones("")
        if function.text != "block" and any(arg.op == "all" for arg in args):
            raise NotationError("Expected an argument in place of the colon.")
        if function.value:
            return functions.call_symbol(function.value, args, self.scope)
        operand_extent.validate_unbracketed_operand(node, args[0], self.source)
        if (function.text, bracket, node.args[0].op) == ("E", "", "name"):
            conventions.validate_mean_operand(args[0], self.scope)
        if function.text == "Cov":
            conventions.validate_no_primed_index(node, args)
        is_entry = function.text in ("norm", "inv") and self._is_free_entry(node.args[0])
        if is_entry or function.text in ("rank", "det", "tr"):
            validate_no_generic_entry(args[0])
        if function.text in ("rank", "det"):
            self.brackets.validate_no_row_reading(node.args[0], args[0])
        condition_terms = [self.build(condition) for condition in conditions]
        if function.text == "norm" and args[0].shape[1] not in (ONE, None) and len(args) == 1:
            raise NotationError(f"{text(args[0])} is not a column: write sqrt(tr(A'A)).")
        return functions.call_function(function.text, args, condition_terms, self.scope)

    def _build_derivative(self, node: Node) -> Term:
        operand, *variables = node.args
        variable_terms = [self.build(variable) for variable in variables]
        if operand.op == "function":
            symbol = operand.value
            function = functions.call_symbol(symbol, list(symbol.parameters), self.scope)
            conventions.validate_omitted_arguments(
                function, variable_terms, self.scope, self.source
            )
        else:
            function = self.build(operand)
        for variable in variable_terms:
            operand_extent.validate_derivative_operand(operand, function, variable, self.scope)
        for variable in variable_terms:
            function = functions.differentiate(function, variable, self.scope)
        return function

    def _build_name(self, token: Token) -> Term:
        reference: Reference = token.value
        if not all(map(self.indices.is_index, reference.indices)):
            raise make_undeclared_error(token.text, self.scope, self.source, token.position)
        term = self._build_reference(reference)
        if reference.indices or reference.kind in ("identity", "ones"):
            return term
        if (
            reference.kind == "symbol"
            and reference.spelling == reference.text
            and term.op == "name"
        ):
            return term
        return _show_as(term, reference.spelling)

    def _make_ones(self, size: str) -> Term:
        if size:
            return terms.make_ones(self.indices.read_size(size))
        self.has_unsized_ones = True
        if self.ones_size is None:
            raise NotationError("Nothing here gives the column of ones a size: write 1_n.")
        return terms.make_ones(self.ones_size)

    def _build_symbol(self, symbol: Symbol) -> Term:
        if self.indices.is_bound(symbol.name):
            raise NotationError(
                f"{symbol.name} is both a declared symbol and the index of this sum. An index "
                "can only be a subscript: sum over another letter."
            )
        if symbol.name in self.scope.stale_names:
            raise NotationError(format_stale_message(symbol.name, self.scope))
        if symbol.is_indexed:
            if len(symbol.parameters) > 1 or symbol.shape[1] != ONE or symbol.parameters[0].args:
                raise NotationError(f"{symbol.name} needs its subscript.")
            call = Term("call", symbol.parameters, symbol.shape, symbol.name)
            if not call.is_scalar:
                raise NotationError(f"{symbol.name} needs its subscript: write {text(call)}.")
            return collect_entries(call, symbol.parameters[0])
        name = split_name(symbol.name)
        if name and any(map(self.indices.binds_any, name.subscripts)):
            raise NotationError(
                f"{symbol.name} is declared as one symbol: it cannot vary with a sum's index."
            )
        if name and "sq" in name.modifiers:
            root = replace(name, modifiers=tuple(m for m in name.modifiers if m != "sq"))
            base = find_symbol(root, self.scope)
            if base and base.shape[0] == base.shape[1]:  # s2 must not print as the square of s
                return replace(symbol.term, display=Term("verbatim", value=symbol.name))
        return symbol.term

    def _build_reference(self, reference: Reference) -> Term:
        match reference.kind:
            case "symbol":
                return self._build_symbol(self.scope.symbols[reference.text])
            case "fallback":
                return _build_fallback(reference.text, self.scope)
            case "question":
                raise NotationError(reference.text)
            case "identity" if reference.text:
                size = self.indices.read_size(reference.text)
                return replace(terms.make_identity(size), value=f"I_{size}")
            case "identity":
                return terms.make_identity()
            case "ones":
                return self._make_ones(reference.text)
            case "ones matrix":
                ones = self._make_ones(reference.text)
                return multiply(ones, make_term("transpose", ones))
            case "deleted":
                matrix = self.scope.symbols[reference.text].term
                index = self.indices.get_index(reference.indices[0], matrix.shape[0])
                term = Term(DELETED_ROW, (matrix, index), matrix.shape)
                return _show_as(term, reference.spelling, index)
            case "mean":
                assert reference.base
                return functions.make_mean(self._build_reference(reference.base))
            case "entry":
                return self._build_subscripted(reference)
        return self._build_group_statistic(reference)

    def _build_subscripted(self, reference: Reference) -> Term:
        assert reference.base
        base, letters = reference.base, reference.indices
        symbol = self.scope.symbols[base.text] if base.kind == "symbol" else None
        if symbol and symbol.name in self.scope.stale_names:
            raise NotationError(format_stale_message(symbol.name, self.scope))
        template = None if symbol and symbol.is_indexed else self._build_reference(base)
        parameters = template.free_indices if template else symbol.parameters if symbol else ()
        if not parameters:
            assert template
            term, indices = self._select_entry(template, letters)
            return _show_as(term, reference.spelling, *indices)
        if len(parameters) == len(set(letters)) == 1 < len(letters):
            if template or not (symbol and conventions.may_repeat_index(symbol, self.scope)):
                raise NotationError(
                    f"{reference.spelling} takes one index: write {reference.spelling}_i, or "
                    "[A]_ii for an entry of a matrix."
                )
            letters = letters[:1]
        if len(letters) != len(parameters):
            raise NotationError(f"{reference.spelling} takes {len(parameters)} of the indices.")
        pairs = zip(letters, parameters, strict=True)
        indices = tuple(self.indices.get_index(letter, p.shape[0]) for letter, p in pairs)
        if template:
            term = template.substitute(
                {p.value: i for p, i in zip(parameters, indices, strict=True)}
            )
        else:
            assert symbol
            term = Term("call", indices, symbol.shape, symbol.name)
        return _show_as(term, reference.spelling, *indices)

    def _select_entry(
        self, matrix: Term, letters: tuple[str, ...]
    ) -> tuple[Term, tuple[Term, ...]]:
        """Return the entry or block of `matrix` at `letters`, and the indices to show."""
        rows, columns = matrix.shape
        if matrix.is_scalar:
            raise NotationError(f"{text(matrix)} is a scalar, so it has no entries.")
        if columns != ONE and len(letters) == 1 and re.fullmatch(r"\d\d", letters[0]):
            letters = tuple(letters[0])
        if all(map(str.isdecimal, letters)) and len(letters) == (1 if columns == ONE else 2):
            numbers = [*map(int, letters), None]
            blocks.validate_block_numbers(matrix, numbers, self.scope)
            if part := blocks.find_part(matrix, numbers[0], numbers[1], self.scope):
                return part, tuple(terms.make_index(letter, rows) for letter in letters)
            if blocks.has_block_structure(matrix, self.scope):
                raise NotationError("These numbers may count blocks or entries: write the block.")
        elif len(letters) == 1 and letters[0].isdecimal() and matrix.op != "identity":
            if rows != ONE:
                raise NotationError(f"[{text(matrix)}]_1 may be a row, a column or a block.")
            if part := blocks.find_part(matrix, None, int(letters[0]), self.scope):
                return part, (terms.make_index(letters[0], columns),)
        indicators = self.scope.group_indicators
        if len(letters) == 2 and indicators and matrix.shape == (indicators.shape[0], ONE):
            member = self.indices.get_member_index(*letters)
            return make_term("entry", matrix, member), (member.args[0].args[1], member)
        if len(letters) > (1 if columns == ONE else 2):
            error = NotationError(
                f"{text(matrix)} is {format_shape(matrix.shape)}, so it takes fewer indices."
            )
            error.size_conflicts = ((rows, indicators.shape[0]),) if indicators else ()
            raise error
        if rows == ONE and len(letters) == 1:
            matrix, rows = terms.transpose_term(matrix), columns
        indices = tuple(map(self.indices.get_index, letters, (rows, columns), strict=False))
        return make_term("entry", matrix, *indices), indices

    def _build_entry(self, matrix: Term, script: str) -> Term:
        if matrix.op == "norm" and script == "2" and not matrix.bracketed:
            return matrix
        letters = tuple(script.split(",") if "," in script or script.isdecimal() else script)
        if not letters or not all(
            re.fullmatch(r"[a-z]|[0-9]{1,4}", letter) and self.indices.is_index(letter)
            for letter in letters
        ):
            raise NotationError(f"Expected indices such as i, jj or 1,2, not {script}.")
        matrix = replace(terms.finalize_shape(matrix), bracketed=False)
        return self._select_entry(matrix, letters)[0]

    def _build_group_statistic(self, reference: Reference) -> Term:
        indicators = self.scope.group_indicators
        assert indicators
        ones = terms.make_ones(indicators.shape[0])
        column = self._build_reference(reference.base) if reference.base else ones
        if column.shape != ones.shape:
            raise NotationError(f"{text(column)} does not have one entry for each group member.")
        if not reference.indices:
            return multiply(terms.transpose_term(ones), column)
        index = self.indices.get_index(reference.indices[0], indicators.shape[1])
        total, count = (
            make_term("entry", multiply(terms.transpose_term(indicators), summed), index)
            for summed in (column, ones)
        )
        term = make_term("div", total, count) if reference.kind == "group mean" else total
        return _show_as(term, reference.spelling, index)
