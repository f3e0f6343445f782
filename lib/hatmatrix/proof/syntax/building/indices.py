"""The index letters of one statement, and the size and restriction that each gets from its use."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import sympy

from hatmatrix.proof.syntax import terms
from hatmatrix.proof.syntax.building.blocks import read_size
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import Binder
from hatmatrix.proof.syntax.printer import format_size, text
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ONE, Size, Term, make_term


@dataclass
class _Variable:
    letter: str
    excluded: str = ""
    term: Term | None = None  # set by its first use


class IndexTable:
    def __init__(
        self, scope: Scope, free_letters: frozenset[str], distinct: Iterable[tuple[str, str]]
    ) -> None:
        self.scope = scope
        self.variables = [_Variable(letter) for letter in sorted(free_letters)]
        self.free_count = len(self.variables)
        self.used_indices: list[Term] = []  # the first use of each variable
        self.default_indices: list[Term] = []  # those of sums that nothing gives a size
        for first, second in sorted({*map(tuple, map(sorted, distinct))}):
            if first != second and {first, second} <= free_letters:
                variable = self._find_variable(second)
                if variable.excluded:
                    raise NotationError(f"{second} can be made to differ from one index only.")
                variable.excluded = first

    def _find_variable(self, letter: str) -> _Variable:
        for variable in reversed(self.variables):
            if variable.letter == letter:
                return variable
        raise NotationError(f"{letter} is not an index here: write one subscript, as in y_ij.")

    def is_index(self, letter: str) -> bool:
        """Return whether the subscript `letter` is an index, and not a label as in b_r."""
        letters = [variable.letter for variable in self.variables]
        if letter.isdecimal() or letter in ("i", "j", *letters[self.free_count :]):
            return True
        if letter == "k" and "j" in letters:
            return True
        return letter in "klmst" and letter not in self.scope.symbols

    def is_bound(self, letter: str) -> bool:
        """Return whether an enclosing sum is over `letter`."""
        return any(variable.letter == letter for variable in self.variables[self.free_count :])

    def read_size(self, source: str) -> Size:
        """Return the size that `source` spells, which must not be an enclosing sum's index."""
        for name in re.findall(r"[^\W\d]\w*", source):
            if name in self.scope.symbols and self.is_bound(name):
                raise NotationError(
                    f"{name} is both a declared symbol and the index of an enclosing sum: sum "
                    "over another letter."
                )
        return read_size(source, self.scope)

    def binds_any(self, subscript: str) -> bool:
        """Return whether an enclosing sum is over a letter of a `subscript` such as i, it or i1."""
        bound = {variable.letter for variable in self.variables[self.free_count :]}
        letters = set(filter(str.isalpha, subscript))
        return letters <= {*"ijklmst", *bound} and not bound.isdisjoint(letters)

    def get_index(self, letter: str, size: Size, group: Term | None = None) -> Term:
        """Return the index `letter`, which runs to `size`, within `group` if there is one."""
        if letter.isdecimal():
            if int(letter) < 1 or (size.is_number and int(letter) > size):
                limit = format_size(size)
                raise NotationError(f"Entries are numbered from 1 to {limit}, not {letter}.")
            return terms.make_index(str(int(letter)), size)
        variable = self._find_variable(letter)
        if variable.term is None:
            variable.term = self._make_index(variable, size, group)
            self.used_indices.append(variable.term)
        if variable.term.shape[0] != size:
            raise _make_size_error(letter, variable.term.shape[0], size)
        groups = [r.args[-1] for r in variable.term.args if r.op == "group"]
        if groups != ([group] if group else []):
            raise NotationError(f"{letter} counts the members of one group only, as in y_ij.")
        return variable.term

    def _make_index(self, variable: _Variable, size: Size, group: Term | None) -> Term:
        if group:
            if variable.excluded:
                raise NotationError("An index within a group cannot exclude another index.")
            assert self.scope.group_indicators
            return terms.make_group_index(variable.letter, self.scope.group_indicators, group)
        if not variable.excluded:
            return terms.make_index(variable.letter, size)
        # The excluded letter is the one in scope where the variable was bound.
        variables = self.variables
        position = next(index for index, other in enumerate(variables) if other is variable)
        self.variables = variables[:position]
        try:
            other = self.get_index(variable.excluded, size)
        finally:
            self.variables = variables
        return terms.make_index(variable.letter, size, Term("distinct", (other,)))

    def get_member_index(self, group_letter: str, letter: str) -> Term:
        """Return the j of y_ij."""
        assert self.scope.group_indicators
        if not (group_letter + letter).isalpha() or group_letter == letter:
            raise NotationError("A member of a group takes two different letters, as in y_ij.")
        total, count = self.scope.group_indicators.shape
        return self.get_index(letter, total, self.get_index(group_letter, count))

    def build_sum(self, binder: Binder, build_summand: Callable[[], Term]) -> Term:
        if binder.letter == binder.excluded:
            raise NotationError(f"{binder.letter} cannot differ from itself.")
        variable = _Variable(binder.letter, binder.excluded)
        group = self.scope.group_indicators and re.fullmatch(r"n_\{?([a-z])\}?", binder.upper)
        limit = self.read_size(binder.upper) if binder.upper and not group else None
        self.variables.append(variable)
        if group:
            self.get_member_index(group[1], binder.letter)
        summand = build_summand()
        is_unused = variable.term is None
        has_default_size = is_unused and limit is None
        if is_unused:
            self._validate_constant_summand(binder, summand, limit)
        index = variable.term or self._get_unused_index(binder.letter, limit)
        self.variables.pop()
        is_member = is_member_index(index)
        if has_default_size:
            self.default_indices.append(index)
            lengths = {part.args[0].shape[0] for part in summand.walk() if part.op == "mean"}
            if lengths and index.shape[0] not in lengths:
                raise _make_no_size_error(binder.letter)
        if limit is not None and limit != (self.scope.group_size if is_member else index.shape[0]):
            if is_member:
                raise NotationError(f"{binder.letter} runs to n_i, not to {binder.upper}.")
            raise _make_size_error(binder.letter, index.shape[0], limit)
        for free in summand.free_indices:
            if free.value != index.value and any(t.value == index.value for t in free.walk()):
                raise NotationError(
                    f"{free.value.name} depends on {binder.letter}: sum over it first."
                )
        return make_term("sum", summand, index)

    def _validate_constant_summand(self, binder: Binder, summand: Term, limit: Size) -> None:
        """Raise unless a sum whose `summand` does not use its index must be one of copies."""
        is_vector = {*summand.shape} == {limit or sympy.Symbol("n"), ONE} and not summand.is_scalar
        may_be_entries = is_vector and not summand.free_indices
        if may_be_entries or (binder.is_implicit and _has_matrix_operand(summand)):
            raise NotationError(
                "This sum may add the entries of its operand, or copies of it: write sum_i x_i "
                "for the entries of x, or n x for the copies."
            )
        if binder.letter in self.scope.symbols and summand.op != "number":
            raise NotationError(
                f"{binder.letter} is both a declared symbol and the index of this sum: sum over "
                "another letter."
            )

    def _get_unused_index(self, letter: str, limit: Size) -> Term:
        """Return the index of a sum whose summand does not mention it."""
        if indicators := self.scope.group_indicators:
            has_group = letter == "j" and any(v.letter == "i" for v in self.variables)
            if has_group and limit in (None, self.scope.group_size):
                return self.get_member_index("i", letter)
            if limit is None and all(variable.letter == "i" for variable in self.variables):
                limit = indicators.shape[1]
        elif limit is None and letter == "i" and "n" in self.scope.get_names_of_kind("size"):
            limit = sympy.Symbol("n")
        if limit is None:
            raise _make_no_size_error(letter)
        return self.get_index(letter, limit)

    def validate_default_sizes(self) -> None:
        """Raise if a sum took its size by default, and its letter has another size elsewhere."""
        for default, used in product(self.default_indices, self.used_indices):
            ranges = {(index.shape, is_member_index(index)) for index in (default, used)}
            if default.value.name == used.value.name and len(ranges) > 1:
                error = _make_no_size_error(default.value.name)
                if default.shape != used.shape:
                    error.size_conflicts = ((default.shape[0], used.shape[0]),)
                raise error


def _has_matrix_operand(term: Term) -> bool:
    """Return whether `term` shows a column or a matrix, other than in an entry or a mean."""
    if term.is_scalar and (term.display or term.op in ("entry", "mean", "sum", "call")):
        return False
    return not term.is_scalar or any(map(_has_matrix_operand, term.args))


def validate_no_generic_entry(term: Term) -> None:
    """Raise if the scalar `term` may stand for the matrix of its values, as a_ij does in (a_ij)."""
    if len(term.free_indices) > 1 and not _has_matrix_operand(term):
        raise NotationError(
            f"{text(term)} may be an entry or its matrix: write the matrix by name, or "
            "the entry without a matrix operation."
        )


def is_member_index(index: Term) -> bool:
    return any(restriction.op == "group" for restriction in index.args)


def _make_no_size_error(letter: str) -> NotationError:
    return NotationError(f"Nothing here gives {letter} a size: write sum_{{{letter}=1}}^n.")


def _make_size_error(letter: str, first: Size, second: Size) -> NotationError:
    error = NotationError(
        f"{letter} runs to {format_size(first)} in one place and to {format_size(second)} in "
        "another."
    )
    error.size_conflicts = ((first, second),)
    return error


def collect_entries(entry: Term, index: Term) -> Term:
    """Return the column whose entry `index` is the scalar `entry`."""
    return make_term("sum", make_term("mul", index, entry), index)
