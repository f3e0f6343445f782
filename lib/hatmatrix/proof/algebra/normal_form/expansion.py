"""Expansion of a term into the normal form, using only the facts supplied."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from hatmatrix.proof.algebra.normal_form import calculus, polynomials
from hatmatrix.proof.algebra.normal_form.indexing import Indexer
from hatmatrix.proof.algebra.normal_form.moments import (
    average_over_design,
    compute_expectation,
    has_unexpanded_moment,
)
from hatmatrix.proof.algebra.normal_form.polynomials import (
    UNIT,
    Algebra,
    Atom,
    Poly,
    add,
    divide,
    make_monomial,
    merge_scalars,
    scale,
    subtract,
)
from hatmatrix.proof.algebra.normal_form.rewriting import RewriteSystem
from hatmatrix.proof.syntax.quantifiers import averages_over_design, uses_design
from hatmatrix.proof.syntax.scope import Claim, Scope, StepBudget, UndecidedError, is_placeholder
from hatmatrix.proof.syntax.terms import (
    ONE,
    SCALAR,
    Index,
    Size,
    Term,
    make_identity,
    make_term,
    transpose_term,
)


def _require_no_placeholder(term: Term) -> None:
    """Raise if `term`, which is about to become one letter, would hide a placeholder."""
    if any(map(is_placeholder, term.walk())):
        raise UndecidedError("A placeholder cannot be replaced inside a letter.")


def get_radicand(root: Term) -> Term:
    """Return the square of a root or a norm."""
    (operand,) = root.args
    return operand if root.op == "sqrt" else make_term("mul", transpose_term(operand), operand)


def get_restricted_operand(term: Term) -> Term | None:
    """Return the operand whose domain is restricted: of a division, inverse, log or root."""
    is_inverse = (term.op == "power" and term.value < 0) or (
        term.op == "size_power" and min(term.value.as_coefficients_dict().values()) < 0
    )
    return term.args[-1] if is_inverse or term.op in ("div", "log", "sqrt") else None


def split_border(matrix: Term) -> tuple[Term, Term, Term, Term] | None:
    """For [X z] or [z X] with a column z, return X, (X'X)⁻¹, (X'X)⁻¹X'z and z'M z."""
    if matrix.op != "block" or tuple(map(len, matrix.value)) != (1, 2):
        return None
    if ONE not in matrix.value[1] or matrix.shape[0] == ONE:
        return None
    others, column = matrix.args if matrix.value[1][1] == ONE else matrix.args[::-1]
    inverse = make_term("power", make_term("mul", transpose_term(others), others), value=-1)
    slopes = make_term("mul", inverse, make_term("mul", transpose_term(others), column))
    residual = make_term("sub", column, make_term("mul", others, slopes))
    return others, inverse, slopes, make_term("mul", transpose_term(column), residual)


def _make_bound_index(size: Size, *terms: Term) -> Term:
    """Return an index that cannot be typed, and that is not free in `terms`."""
    free = (index.value for term in terms for index in term.free_indices)
    depth = max((index.copy + 1 for index in free if not index.name), default=0)
    return Term("index", (), (size, ONE), Index("", size, depth))


class Expander:
    """Expands terms. A definition that is not in `expandable_names` stays a single letter.

    Every inverse is assumed to exist: call `check_side_conditions` first.
    """

    def __init__(
        self,
        scope: Scope,
        expandable_names: Container[str],
        claims: Sequence[Claim],
        budget: StepBudget,
        shortest_first: bool = True,
    ) -> None:
        self.scope, self.expandable_names = scope, expandable_names
        self.algebra = Algebra(budget)
        self.rules = RewriteSystem(self.algebra, shortest_first)
        self.denominators: dict[Atom, Poly] = {}
        self.indexer = Indexer(self.rules, self.denominators)
        self.inverse_polys: dict[int, Poly] = {}  # what each letter is the inverse of
        self.root_polys: dict[int, Poly] = {}  # what each letter is the square root of
        self.letter_terms: dict[int, Term] = {}  # for names and opaque letters
        self.inverted: list[tuple[Term, Poly]] = []
        self.expanded: dict[Term, Poly] = {}
        self._inverses: dict[Term, Poly] = {}
        self._direction_count = 0
        self._uses_bordering = not shortest_first  # the other search keeps the shorter letter
        self._group_names = scope.get_names_of_kind("groups")
        equations = [(claim.left, claim.right) for claim in claims if claim.relation == "="]
        solved = [(a, b) for pair in equations for a, b in (pair, pair[::-1]) if a.op == "name"]
        symmetric = {a.value for a, b in solved if b == make_term("transpose", a)}
        eliminated = {a.value for a, b in solved if a not in b.walk()}
        for symbol in scope.symbols.values():  # in order of declaration, which fixes their ranks
            dependencies = self._get_dependencies(symbol.term)
            if symbol.kind in ("size", "positive") and symbol.name not in scope.unfixed_names:
                self.algebra.make_constant(symbol.name, dependencies)
            elif not symbol.parameters and not (symbol.body and symbol.name in expandable_names):
                tier = (
                    polynomials.DEFINED
                    if symbol.body or symbol.name in eliminated
                    else polynomials.SYMBOL
                )
                random = scope.is_random(symbol.term)
                letter = self.algebra.intern_letter(
                    symbol.name, symbol.shape, tier, random, symbol.name in symmetric, dependencies
                )
                if symbol.kind == "ones" and not symbol.term.is_scalar:
                    self.indexer.diagonals.ones.setdefault(symbol.shape[0], letter)
                elif symbol.shape[1] == 1 and not (random or symbol.term.is_scalar):
                    self.indexer.diagonals.plain_columns.add(letter)
            if symbol.name in self.algebra.by_key:
                self.letter_terms[self.algebra.by_key[symbol.name]] = symbol.term
        self._normal_letters = {
            self.algebra.by_key[c.left.value] for c in claims if c.relation == "normal"
        }

    def _get_dependencies(self, term: Term) -> polynomials.Dependencies:
        indices = frozenset(map(self.indexer.get_unit_letter, term.free_indices))
        return indices | {polynomials.DESIGN} if uses_design(self.scope, term) else indices

    def expand(self, term: Term) -> Poly:
        if term not in self.expanded:
            self.algebra.budget.consume()
            self.expanded[term] = self._expand(term)
        return self.rules.reduce(self.expanded[term])

    def complete_rules(self, max_new_rules: int = 30) -> None:
        """Add rules by completion, and discard the expansions that they make stale."""
        for _ in islice(self.rules.complete(), max_new_rules):
            self.expanded.clear()

    def _expand(self, term: Term) -> Poly:
        algebra = self.algebra
        if term.op in ("name", "call") and term.value in self.expandable_names:
            body, deferred_arguments = self.scope.split_definition(term)
            if body:
                return self._substitute_arguments(self.expand(body), deferred_arguments)
        match term.op:
            case "zero":
                return {}
            case "identity":
                return UNIT
            case "number":
                return scale(UNIT, term.value)
            case "name" if is_placeholder(term):
                return algebra.from_letters(self._intern_placeholder(term))
            case "name" if term.value in self._group_names:
                return self.indexer.get_indicators(term)
            case "name":
                return algebra.from_letters(algebra.by_key[term.value])
            case "call" | "log" | "size_power":
                args = tuple(frozenset(self.expand(arg).items()) for arg in term.args)
                return self._make_opaque_letter((term.op, term.value, args), term)
            case "rank" | "det":
                forms = (self.expand(term.args[0]), self.expand(transpose_term(term.args[0])))
                key = frozenset(frozenset(form.items()) for form in forms)
                return self._make_opaque_letter((term.op, frozenset(term.args[0].shape), key), term)
            case "sqrt" | "norm":
                return self._expand_root(term)
            case "ones" | "mean" | "index" | "entry" | "sum" | "diag" | "block" | "part":
                return self._expand_indexed(term)
            case "plim":
                raise UndecidedError("A limit is not expanded.")
            case "diff":
                return self._differentiate(term)
            case "V" | "Cov":
                left, right = term.args[0], make_term("transpose", term.args[-1])
                product, *means = (
                    make_term("E", operand, value=term.value)
                    for operand in (make_term("mul", left, right), left, right)
                )
                return self.expand(make_term("sub", product, make_term("mul", *means)))
            case "div":
                return algebra.multiply(self.expand(term.args[0]), self._get_inverse(term.args[1]))
            case "power":
                base = (self._get_inverse if term.value < 0 else self.expand)(term.args[0])
                result = UNIT
                for _ in range(abs(term.value)):
                    result = self.rules.reduce(algebra.multiply(result, base))
                return result
        polys = [self.expand(arg) for arg in term.args]
        match term.op:
            case "add":
                return add(*polys)
            case "sub":
                return subtract(*polys)
            case "neg":
                return scale(polys[0], -1)
            case "mul":
                return algebra.multiply(*polys)
            case "transpose":
                return algebra.transpose(polys[0])
            case "tr":
                return algebra.trace(polys[0], term.args[0].shape[0])
        assert term.op == "E"
        mean = compute_expectation(algebra, polys[0], term.shape, self._normal_letters)
        if averages_over_design(self.scope, term):
            return average_over_design(algebra, self.rules.reduce(mean))
        return mean

    def _expand_indexed(self, term: Term) -> Poly:
        algebra, indexer, (rows, columns) = self.algebra, self.indexer, term.shape
        match term.op:
            case "ones":
                return indexer.get_ones(rows)
            case "index":
                return algebra.from_letters(indexer.get_unit_letter(term))
            case "sum":
                return self._expand_sum(*term.args)
            case "diag":
                index = _make_bound_index(rows, term)
                entry = make_term("mul", make_term("entry", term.args[0], index), index)
                return self._expand_sum(make_term("mul", entry, transpose_term(index)), index)
        polys = [self.expand(arg) for arg in term.args]
        shape = term.args[0].shape
        match term.op:
            case "mean":
                count = self._get_inverse(make_term("tr", make_identity(shape[0])))
                return algebra.multiply(
                    count, algebra.transpose(indexer.get_ones(shape[0])), polys[0]
                )
            case "entry" if len(polys) == 2:
                return algebra.multiply(algebra.transpose(polys[0]), polys[1])
            case "entry":
                return algebra.multiply(algebra.transpose(polys[1]), polys[0], polys[2])
            case "part":
                row_sizes, column_sizes, row, column = term.value
                left = indexer.get_selectors(shape[0], row_sizes)[row]
                right = indexer.get_selectors(shape[1], column_sizes)[column]
                return algebra.multiply(algebra.transpose(left), polys[0], right)
        blocks = iter(polys)
        return add(
            *(
                algebra.multiply(left, next(blocks), algebra.transpose(right))
                for left in indexer.get_selectors(rows, term.value[0])
                for right in indexer.get_selectors(columns, term.value[1])
            )
        )

    def _expand_sum(self, body: Term, index: Term) -> Poly:
        """The bound index gets a letter of its own, to which no rule on a free index applies."""
        groups = tuple(arg for arg in index.args if arg.op == "group")
        bound = replace(_make_bound_index(index.shape[0], body, index), args=groups)
        summand = self.expand(body.substitute({index.value: bound}))
        total = self.indexer.sum_over(summand, bound, body.shape)
        if len(index.args) == len(groups):
            return total
        has_restricted_operand = any(
            get_restricted_operand(part) and index in part.args[-1].free_indices
            for part in self.scope.iter_reachable(body)
        )
        if len(index.args) > 1 or has_restricted_operand:
            raise UndecidedError("The omitted term of this sum may be undefined.")
        return subtract(total, self.expand(body.substitute({index.value: index.args[0].args[0]})))

    def _expand_root(self, term: Term) -> Poly:
        algebra, poly = self.algebra, self.expand(get_radicand(term))
        if not poly:
            return {}
        # √(4σ² A) = 2σ √A
        halves = merge_scalars(
            (atom, min(dict(scalars).get(atom, 0) for scalars, _ in poly) // 2)
            for atom in algebra.positive
        )
        value = poly[min(poly)]
        value = max(value, -value)
        root = divide(math.isqrt(value.numerator), math.isqrt(value.denominator))
        root = root if root**2 == value else 1
        reciprocal: Poly = {(polynomials.invert_scalars(halves), ()): divide(1, root)}
        factor: Poly = {(halves, ()): root}
        poly = algebra.multiply(poly, reciprocal, reciprocal)
        if poly == UNIT:
            return factor
        key = ("sqrt", term.shape, frozenset(poly.items()))
        result = self._make_opaque_letter(key, term, symmetric=True)
        if (letter := algebra.by_key[key]) not in self.root_polys:
            del self.letter_terms[letter]
            self.root_polys[letter] = poly
            self.rules.assume(subtract(algebra.multiply(result, result), poly))
            self._assume_commuting(result, poly)
        return algebra.multiply(factor, result)

    def _assume_commuting(self, left: Poly, right: Poly) -> None:
        multiply = self.algebra.multiply
        self.rules.assume(subtract(multiply(left, right), multiply(right, left)))

    def _intern_placeholder(self, placeholder: Term) -> int:
        return self.algebra.intern_letter(placeholder.value, placeholder.shape, polynomials.SYMBOL)

    def _substitute_arguments(self, body: Poly, arguments: Mapping[Term, Term]) -> Poly:
        """Replace each placeholder by its argument, now that the moments in `body` are expanded."""
        if not arguments:
            return body
        if has_unexpanded_moment(self.algebra, body):
            raise UndecidedError("A moment that is not known may contain a placeholder.")
        replacements = {
            self._intern_placeholder(placeholder): self.expand(argument)
            for placeholder, argument in arguments.items()
        }
        return self.algebra.substitute(body, replacements)

    def _make_opaque_letter(self, key: object, term: Term, symmetric: bool = False) -> Poly:
        _require_no_placeholder(term)
        random, dependencies = self.scope.is_random(term), self._get_dependencies(term)
        letter = self.algebra.intern_letter(
            key, term.shape, polynomials.OPAQUE, random, symmetric, dependencies
        )
        self.letter_terms[letter] = term
        return self.algebra.from_letters(letter)

    def _get_inverse(self, term: Term) -> Poly:
        if term not in self._inverses:
            _require_no_placeholder(term)
            self._inverses[term] = self._invert(term)
        return self._inverses[term]

    def _invert(self, term: Term) -> Poly:
        algebra = self.algebra
        if term.value in self.expandable_names and (body := self.scope.get_body(term)):
            return self._get_inverse(body)
        if term.op == "div":
            return algebra.multiply(self._get_inverse(term.args[0]), self.expand(term.args[1]))
        if term.op == "mul" and all(arg.shape[0] == arg.shape[1] for arg in term.args):
            return algebra.multiply(*map(self._get_inverse, reversed(term.args)))
        if term.op == "power":
            return self.expand(make_term("power", term.args[0], value=-term.value))
        if term.op == "transpose":
            return algebra.transpose(self._get_inverse(term.args[0]))
        if term.op in ("sqrt", "norm"):
            root, inverse = self.expand(term), self._get_inverse(get_radicand(term))
            self._assume_commuting(root, inverse)
            return algebra.multiply(root, inverse)
        if self._uses_bordering and (bordered := self._invert_by_bordering(term)):
            return bordered
        poly = self.expand(term)
        if not poly:
            return self._make_opaque_letter(("inverse", term), make_term("power", term, value=-1))
        (scalars, _), value = min(poly.items())
        units = polynomials.invert_scalars(
            tuple(item for item in scalars if item[0] in algebra.positive)
        )
        factor: Poly = {(units, ()): divide(1, value)}
        poly = algebra.multiply(poly, factor)
        if poly == UNIT:
            return factor
        key, random = ("inverse", term.shape, frozenset(poly.items())), self.scope.is_random(term)
        dependencies = self._get_dependencies(term)
        diagonals, (scalars, word) = self.indexer.diagonals, min(poly)
        if term.is_scalar:
            letter = algebra.intern_letter(
                key, SCALAR, polynomials.COEFFICIENT, random, dependencies=dependencies
            )
            self.denominators[False, (letter,)] = poly
            if term.free_indices:  # a sum hides its denominators, so they are cancelled before it
                product = algebra.multiply(poly, algebra.from_letters(letter))
                self.rules.assume(subtract(product, UNIT))
        elif len(poly) == 1 and not scalars and len(word) == 1 and word[0] in diagonals.entries:
            letter = diagonals.get_inverse_letter(word[0])
        else:
            symmetric = not self.rules.reduce(subtract(poly, algebra.transpose(poly)))
            letter = algebra.intern_letter(
                key, term.shape, polynomials.INVERSE, random, symmetric, dependencies
            )
            self.inverted.append((term, poly))
            for pair in (
                (poly, algebra.from_letters(letter)),
                (algebra.from_letters(letter), poly),
            ):
                self.rules.assume(subtract(algebra.multiply(*pair), UNIT))
        self.inverse_polys[letter] = poly
        return algebra.multiply(factor, algebra.from_letters(letter))

    def _invert_by_bordering(self, term: Term) -> Poly | None:
        """Invert W'W for W = [X z] with a column z, whose scalars completion cannot look into.

        W'W is positive definite, so X'X and the Schur complement are invertible too.
        """
        if term.op != "mul" or term.args[0] != transpose_term(matrix := term.args[1]):
            return None
        while matrix.op == "name" and matrix.value in self.expandable_names:
            matrix = self.scope.get_body(matrix) or make_identity()
        if not (border := split_border(matrix)):
            return None
        _, inverse, slopes, complement = border
        algebra, selectors = (
            self.algebra,
            self.indexer.get_selectors(matrix.shape[1], matrix.value[1]),
        )
        selector, unit = selectors if matrix.value[1][1] == ONE else selectors[::-1]
        direction = subtract(unit, algebra.multiply(selector, self.expand(slopes)))
        return add(
            algebra.multiply(selector, self.expand(inverse), algebra.transpose(selector)),
            algebra.multiply(
                self._get_inverse(complement), direction, algebra.transpose(direction)
            ),
        )

    def _differentiate(self, term: Term) -> Poly:
        function, variable = term.args
        algebra, scope = self.algebra, self.scope
        if variable.is_scalar:
            name, step = calculus.get_chain_factor(variable)
        else:
            self._direction_count += 1
            name, step = variable.value, Term("name", (), variable.shape, self._direction_count)
            direction = algebra.intern_letter(step.value, step.shape, polynomials.SYMBOL)
        try:
            differential = self.expand(
                calculus.compute_differential(
                    function, name, step, scope, self.expandable_names, algebra.budget
                )
            )
            if variable.is_scalar:
                return differential
            jacobian = add(
                *(self._extract_jacobian(direction, *item) for item in differential.items())
            )
        except calculus.UnexpandedDefinitionError:
            return self._make_opaque_letter(term, term)
        return algebra.transpose(jacobian) if function.is_scalar else jacobian

    def _extract_jacobian(
        self, direction: int, monomial: polynomials.Monomial, value: polynomials.Coefficient
    ) -> Poly:
        """Return J for a monomial of the form J × `direction`."""
        scalars, word = monomial
        if word[-1:] == (direction,):
            return {(scalars, word[:-1]): value}
        for atom, _ in scalars:
            for row in (atom[1], self.algebra.transpose_word(atom[1])):
                if row[-1] == direction:
                    return {
                        self.algebra.normalize_monomial(
                            (*scalars, (atom, -1)), word + row[:-1]
                        ): value
                    }
        raise calculus.UnexpandedDefinitionError

    def clear_denominators(
        self, poly: Poly, on_multiply: Callable[[Poly, int], None] | None = None
    ) -> Poly:
        """Multiply `poly` by its denominators. The result is zero exactly when `poly` is.

        `on_multiply` is told each denominator that need not be positive, and its power.
        """
        multiply = self.algebra.multiply
        for atom, denominator in reversed(self.denominators.items()):
            by_power: dict[int, Poly] = {}
            for (scalars, word), value in poly.items():
                power = dict(scalars).get(atom, 0)
                by_power.setdefault(power, {})[merge_scalars((*scalars, (atom, -power))), word] = (
                    value
                )
            poly = {}
            if on_multiply:
                on_multiply(denominator, max(by_power, default=0))
            for power in range(max(by_power, default=0) + 1):
                poly = add(multiply(poly, denominator), by_power.get(power, {}))
            poly = self.rules.reduce(poly)
        lowest_powers = [
            (a, -min(dict(s).get(a, 0) for s, _ in poly)) for a in self.algebra.positive if poly
        ]
        return self.rules.reduce(
            multiply(poly, make_monomial(merge_scalars(x for x in lowest_powers if x[1] > 0)))
        )
