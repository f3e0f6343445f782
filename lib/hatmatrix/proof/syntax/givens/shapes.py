"""The shapes of undeclared names.

A name starts with the most general shape of its case: a capital is a matrix, and another letter a
column. Only a size conflict equates two sizes, and none may give a matrix a dimension of 1.

A convention that is more specific than that is recorded in `Scope.default_shaped_names`, so that
a proof can be repeated without it.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import sympy

from hatmatrix.proof.syntax.english.clauses import Clause
from hatmatrix.proof.syntax.english.descriptions import Description
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens import symbols, usage
from hatmatrix.proof.syntax.givens.context import Context
from hatmatrix.proof.syntax.givens.fixedness import ERROR_STEMS
from hatmatrix.proof.syntax.givens.subjects import (
    declare_described,
    get_kind,
    get_row_count,
    split_indexed_name,
)
from hatmatrix.proof.syntax.names import Name, find_symbol, resolve_name, split_name
from hatmatrix.proof.syntax.printer import format_shape
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.terms import ONE, SCALAR, Shape, Size, make_index, make_term

_SCALAR_NAMES = ("sigma", "lam", "rho", "tau", "kappa", "pi")
_SCALAR_PROPERTIES = {"positive", "negative", "nonnegative", "nonzero"}
_MATRIX_STEMS = (*"ABCGHMPQ", "Sigma", "Omega")
_DATA_STEMS = (*"xXyYzZ", *ERROR_STEMS)
_N, _K = sympy.symbols("n k")


@dataclass
class ShapeSolver:
    """The shapes inferred so far, which persist from one reading of `clauses` to the next."""

    base: Scope
    clauses: tuple[Clause, ...]
    context: Context = field(default_factory=Context)  # of the current reading
    shapes: dict[str, Shape] = field(default_factory=dict)
    matrix_names: set[str] = field(default_factory=set)
    default_shaped_names: set[str] = field(default_factory=set)
    unknown_sizes: list[Size] = field(default_factory=list)
    is_k_inferred: bool = False  # as a size, which it remains only if a shape uses it

    def make_unknown_size(self) -> Size:
        used = [*self.base.symbols, *map(str, self.unknown_sizes), *(c.text for c in self.clauses)]
        names = (f"{symbols.UNKNOWN_SIZE}{number}" for number in count(1))
        self.unknown_sizes.append(sympy.Symbol(next(x for x in names if x not in " ".join(used))))
        return self.unknown_sizes[-1]

    def list_unknown_sizes(self) -> list[Size]:
        sizes = (size for shape in self.shapes.values() for size in shape)
        return list(dict.fromkeys(size for size in sizes if size in self.unknown_sizes))

    def substitute(self, unknown: Size, size: Size) -> None:
        for name, (rows, columns) in self.shapes.items():
            self.shapes[name] = (rows.xreplace({unknown: size}), columns.xreplace({unknown: size}))

    def apply_default(self, name: str) -> bool:
        """Record that `name` gets a conventional shape. False if this reading must omit it."""
        self.default_shaped_names.add(name)
        return name not in self.base.generalized_names

    def declare_name(self, scope: Scope, name: Name) -> Scope | None:
        if name.stem == "sigma" or name.modifiers == ("bar",):
            name = replace(name, modifiers=tuple(set(name.modifiers) - {"sq", "bar"}))
        if set(name.modifiers) - {"star"}:
            return None
        if re.fullmatch(r"[1-9]\d*", "".join(name.subscripts[-1:])):  # a_1 is one of the a_i
            general = replace(name, subscripts=(*name.subscripts[:-1], "i"))
            is_used = any(general in usage.list_names(clause) for clause in self.clauses)
            name = general if is_used and not resolve_name(general, scope) else name
        base, index_count = split_indexed_name(name)
        is_row = index_count == 1 and usage.is_indexed_vector(base, self.clauses)
        if is_row and not base.stem.islower():
            return None  # X_i'X_i is a product of blocks, or of rows
        if self.may_be_matrix(scope, name):
            return None
        if is_row or (index_count == 2 and not scope.group_indicators):
            base = replace(base, stem=base.stem.capitalize())
        declared = symbols.read_name(str(base))
        is_positive = usage.is_standard_deviation(base, self.clauses) or any(
            (match := re.fullmatch(r"(\S+) ?> ?0", clause.text)) and split_name(match[1]) == base
            for clause in self.clauses
        )
        is_penalty = any(re.search(r"\bk ?[*·]? ?I(?![a-z])", c.text) for c in self.clauses)
        is_parameter = is_positive or is_penalty or declared in self.shapes
        if declared == "k" and is_parameter and declared not in scope.symbols:
            self.shapes[declared] = SCALAR  # a ridge parameter, or an eigenvalue
        elif declared in ("n", "k") and not index_count:
            self.is_k_inferred |= declared == "k" and declared not in scope.symbols
            return None if declared in scope.symbols else symbols.parse_size(scope, declared)[0]
        existing = find_symbol(base, scope)
        if existing and index_count == 1 and existing.shape == SCALAR:
            return self.declare_entries(scope, existing.name)
        if declared in self.context.inferred_names or (
            existing and (index_count or not existing.body)
        ):
            return None
        description = usage.merge_descriptions(self.clauses, name, base)
        if is_row and usage.get_stem(name) in self.context.random_names:
            description = replace(description, flags=description.flags | {"random"})
        if declared not in self.shapes and is_row:
            rows = symbols.parse_size(scope, get_row_count(scope, 1, self.context))[1]
            self.shapes[declared] = (rows, self.make_unknown_size())
            self.matrix_names.add(declared)
        elif declared not in self.shapes:
            self.shapes[declared] = self.choose_shape(scope, declared, name, description)
        shape = self.shapes[declared]
        for size in [symbol for axis in shape for symbol in sorted(axis.free_symbols, key=str)]:
            scope = symbols.parse_size(scope, str(size))[0]
        kind: Any = get_kind(declared, description, shape, self.context)
        kind = "positive" if is_positive and shape == SCALAR and kind == "fixed" else kind
        self.context.inferred_names.add(declared)
        self.context.is_informal = True
        symbol = Symbol(declared, shape, kind)
        return declare_described(scope, symbol, description, self.context)

    def may_be_matrix(self, scope: Scope, name: Name) -> bool:
        """Return whether `name` may be one of the matrices A_i, or the x of the rows x_i of X."""
        clauses, (base, index_count) = self.clauses, split_indexed_name(name)
        if not index_count:
            has_rows = name.stem.islower() and name.stem.upper() in self.context.inferred_names
            return has_rows and usage.is_indexed_vector(name, clauses)
        if index_count > 1 or base.stem not in _MATRIX_STEMS or "Sxx" in scope.symbols:
            return False
        names = (other for clause in clauses for other in usage.list_names(clause))
        has_data = any(x.stem in _DATA_STEMS and split_indexed_name(x)[1] for x in names)
        is_random = str(base) in self.context.random_names
        return not (has_data or is_random or scope.group_indicators)

    def declare_entries(self, scope: Scope, stem: str) -> Scope:
        """Declare sigma_i beside the scalar sigma, as the entries of a column of another name."""
        scope, rows = symbols.parse_size(scope, get_row_count(scope, 1, self.context))
        column = Symbol(symbols.read_new_name(f"{stem}_all", scope), (rows, ONE))
        index = make_index("i", rows)
        entry = make_term("entry", column.term, index)
        scope = symbols.add_symbol(scope, column)
        self.context.open_names.add(column.name)
        self.context.is_informal = True
        name = symbols.read_new_name(f"{stem}_i", scope)
        return symbols.add_symbol(scope, Symbol(name, SCALAR, "defined", entry, (index,)))

    def choose_shape(
        self, scope: Scope, declared: str, typed: Name, description: Description
    ) -> Shape:
        name, index_count = split_indexed_name(typed)
        flags, sizes = description.flags, scope.get_names_of_kind("size")
        has_observations = self.context.limits or ("n" in sizes and typed.subscripts[-1:] == ("i",))
        if index_count and (scope.group_indicators or (index_count == 1 and has_observations)):
            rows = get_row_count(scope, index_count, self.context)
            return symbols.parse_size(scope, rows)[1], ONE
        if "row" in flags:
            return ONE, self.make_unknown_size()
        if flags & {"vector", "scalar"}:
            return self.make_unknown_size(), ONE
        is_matrix = index_count == 2 or description.has_matrix_property
        is_matrix |= bool(flags & {"matrix", "square"})
        is_matrix |= any(x.endswith(("rank", "columns")) for x in description.properties)
        if not is_matrix and name.stem[0].isupper() and not index_count:
            is_response = name.stem == "Y" and set(description.properties) <= _SCALAR_PROPERTIES
            is_matrix = not (is_response and self.apply_default(declared))
        if is_matrix:
            self.matrix_names.add(declared)
            return self.choose_matrix_shape(scope, name)
        is_scalar = name.stem in _SCALAR_NAMES or "Sxx" in scope.symbols  # a model in sums
        is_scalar = is_scalar and not usage.is_coefficient_vector(name, self.clauses)
        is_scalar = is_scalar or usage.is_multiplier(name, self.clauses)
        if name.stem not in (*_DATA_STEMS, "w"):  # the a of a u, unless u is a known scalar
            factors = set(usage.list_next_factors(name, self.clauses)) - {"n", "k"}
            declared_factors = (find_symbol(factor, scope) for factor in factors)
            is_scalar |= any(not x or x.shape != SCALAR for x in declared_factors)
        is_scalar = is_scalar and not (index_count or usage.is_transposed(name, self.clauses))
        if is_scalar and (name.stem == "sigma" or self.apply_default(declared)):
            return SCALAR
        return self.make_unknown_size(), ONE

    def choose_matrix_shape(self, scope: Scope, name: Name) -> Shape:
        """Return two unknown sizes, except that X is n×k where these letters are available."""
        is_design = name == Name("X") and all(
            symbol.shape[0] in (ONE, _N) or symbol.name in self.context.inferred_names
            for symbol in scope.symbols.values()
            if not symbol.body
        )
        if not is_design or ("n" in scope.symbols and scope.symbols["n"].kind != "size"):
            return self.make_unknown_size(), self.make_unknown_size()
        is_k_used = "k" in scope.symbols or usage.is_stated_rank("k", self.clauses, excluded="X")
        return _N, self.make_unknown_size() if is_k_used else _K

    def repair(self, error: NotationError, clause: Clause | None) -> bool:
        """Make an inferred shape more specific, to resolve `error`. False if none can be."""
        unknown = self.list_unknown_sizes()
        for pair in error.size_conflicts:
            for first, second in (pair, pair[::-1]):
                if first in unknown and first not in second.free_symbols:
                    self.substitute(first, second)
                    return True
        used = set(map(usage.get_stem, usage.list_names(clause) if clause else ()))
        for name, (rows, columns) in reversed(self.shapes.items()):
            if (
                error.size_conflicts
                and name in used
                and name[0].islower()
                and rows != ONE == columns
            ):
                self.shapes[name] = SCALAR
                return True
        return False

    def demote_unused_k(self, scope: Scope) -> bool:
        """Make an inferred size k a scalar if no shape uses it. False if nothing changes."""
        is_used = any(size.has(_K) for symbol in scope.symbols.values() for size in symbol.shape)
        if is_used or not self.is_k_inferred or "k" in self.shapes:
            return False
        self.shapes["k"] = SCALAR
        return True

    def name_observation_count(self, scope: Scope) -> bool:
        """Make an unknown size n: any if no shape uses n, else a square's. False if none can be."""
        unknown, shapes = self.list_unknown_sizes(), self.shapes.values()
        if any(_N in symbol.shape for symbol in scope.symbols.values()):
            # An n x p matrix must not become square.
            unknown = [s for s in unknown if (s, s) in shapes and (_N, s) not in shapes]
        elif usage.is_stated_rank("n", self.clauses):
            return False
        existing = scope.symbols.get("n")
        if scope.group_indicators or (existing and existing.kind != "size"):
            return False
        for size in unknown:
            name = next(name for name, shape in self.shapes.items() if size in shape)
            entry = Name(name, subscripts=("i",))  # i runs over the observations
            is_data = any(entry in usage.list_names(clause) for clause in self.clauses)
            if not existing or is_data or self.apply_default(name):
                self.substitute(size, _N)
                return True
        return False

    def validate_dimensions(self, scope: Scope) -> None:
        """Raise if inference gave a matrix a dimension of 1, or made the w of w'x a scalar."""
        new_sizes = set(scope.get_names_of_kind("size")) - self.base.symbols.keys()
        for word in sorted(self.context.open_names | new_sizes):
            symbol, name = scope.symbols.get(word), split_name(word)
            if not symbol or not name or symbol.body or ONE not in symbol.shape:
                continue
            description = usage.merge_descriptions(self.clauses, name)
            stated = (c.description for c in self.clauses if c.subject == word)
            if "scalar" in description.flags or any("1" in (d.rows, d.columns) for d in stated):
                continue
            is_value = symbol.shape == SCALAR and usage.is_whole_side(name, self.clauses)
            is_value &= not description.has_matrix_property  # the Q of plim(x'x/n) = Q
            if word in self.matrix_names and not is_value:
                shape = format_shape(symbol.shape)
                raise NotationError(
                    f"{word} is read as a matrix, but its uses make it {shape}. If that is meant, "
                    f'first give "{format_declaration(symbol, scope)}". The identity is I, not 1.'
                )
            if symbol.shape == SCALAR and usage.is_transposed(Name(word), self.clauses):
                raise NotationError(
                    f"{word} is transposed, but is also used as a scalar. State its shape, as in "
                    f'"{word} is p x 1", and write "{word}_i > 0" for the signs of its entries.'
                )


def format_declaration(symbol: Symbol, scope: Scope) -> str:
    """Return a given that states the shape of `symbol`, and leaves its fixedness to inference."""
    letter = next((x for x in "pqmrsdl" if x not in scope.symbols), "p9")
    shape = re.sub(rf"{symbols.UNKNOWN_SIZE}\d+", letter, format_shape(symbol.shape))
    return f"{symbol.name} is {'a scalar' if shape == '1×1' else shape.replace('×', ' x ')}"
