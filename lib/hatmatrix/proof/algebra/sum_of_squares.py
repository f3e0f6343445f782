"""The search for a proof that a symmetric polynomial is positive semidefinite.

Each move replaces the polynomial by others whose nonnegativity implies its own: it removes a
square, a known nonnegative part or a common outer factor. A 1×1 polynomial is a scalar.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any

from hatmatrix.proof.algebra import prover
from hatmatrix.proof.algebra.normal_form.expansion import Expander
from hatmatrix.proof.algebra.normal_form.factoring import divide_exactly, factor_poly
from hatmatrix.proof.algebra.normal_form.polynomials import (
    UNIT,
    Coefficient,
    Monomial,
    Poly,
    Scalars,
    Word,
    add,
    divide,
    get_letters,
    invert_scalars,
    make_monomial,
    merge_scalars,
    scale,
    subtract,
)
from hatmatrix.proof.algebra.normal_form.segments import split_quadratic
from hatmatrix.proof.syntax.quantifiers import iter_index_renamings
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.terms import ONE, Size, Term, make_number, make_term

_MAX_DEPTH = 5
_STEPS_PER_NODE = 10


@dataclass(frozen=True)
class _Bound:
    """A polynomial that is known to be nonnegative, or positive if `is_strict`."""

    poly: Poly
    size: Size
    is_strict: bool = False


def get_claim_subject(claim: Claim) -> Term:
    """Return what an inequality says is positive, or what a property is of."""
    if claim.relation not in (">", ">=") or claim.right.op == "zero":
        return claim.left
    return make_term("sub", claim.left, claim.right)


def is_sum_of_squares(
    scope: Scope, term: Term, facts: Sequence[Fact], step_limit: int, strictly: bool = False
) -> bool:
    """Return True only if `facts` make `term` positive semidefinite, or definite if `strictly`."""
    attempts = [(facts, True), (facts, False)]
    # Most inequalities hold for any y, and y = X beta + eps would multiply their terms.
    shorter = [fact for fact in facts if not _defines_response(scope, fact)]
    if len(shorter) < len(facts) and not scope.has_moments(term):
        attempts.insert(0, (shorter, True))
    for index, (assumed, shortest_first) in enumerate(attempts):
        limit = step_limit // 5 if index else step_limit  # the first attempt usually decides
        if prover.run_search(
            _find_squares, (term, strictly), scope, assumed, limit, shortest_first
        ):
            return True
    return False


def _find_squares(expander: Expander, facts: Sequence[Fact], term: Term, strictly: bool) -> bool:
    return _Search(expander, facts, term).prove(term, strictly)


def _defines_response(scope: Scope, fact: Fact) -> bool:
    if fact.kind != "definition":
        return False
    names = (part.value for part in fact.claims[0].right.walk() if part.op == "name")
    return not set(scope.random_names).isdisjoint(names)


def _get_coefficient(poly: Poly, word: Word) -> Poly:
    return {(scalars, ()): value for (scalars, other), value in poly.items() if other == word}


class _Search:
    def __init__(self, expander: Expander, facts: Sequence[Fact], goal: Term) -> None:
        self.expander, self.algebra = expander, expander.algebra
        self._results: dict[tuple[Any, ...], bool] = {}
        self._inverse_signs: dict[tuple[Any, ...], int] = {}
        self._factorizations: dict[frozenset[Any], tuple[Any, list[tuple[Poly, int]]] | None] = {}
        self._conjugates: dict[tuple[Any, ...], Poly] = {}
        self._kernels: list[_Bound] = []
        scope = expander.scope
        subjects = [
            (subject, claim.relation != ">=")
            for claim in prover.get_assumed_claims(scope, facts)
            if claim.relation in (">", ">=", "positive definite")
            for subject in iter_index_renamings(get_claim_subject(claim), goal)
        ]
        sizes = set(scope.get_names_of_kind("size"))
        # Sizes are whole numbers, so n > k gives n − k − 1 ≥ 0.
        whole_numbers = [scope.symbols[name].term for name in sorted(sizes)] + [
            subject
            for subject, is_strict in subjects
            if is_strict
            and all(x.op in ("add", "sub", "number") or x.value in sizes for x in subject.walk())
        ]
        weak_subjects = [make_term("sub", term, make_number(1)) for term in whole_numbers]
        for term in (goal, *(subject for subject, _ in subjects)):
            expander.expand(term)
        expander.complete_rules()
        self.bounds = [
            _Bound(expander.expand(term), term.shape[0], is_strict) for term, is_strict in subjects
        ]
        # A bound on sizes that the goal does not mention would only widen the search.
        polys = [expander.expand(goal), *expander.inverse_polys.values()]
        used = {letter for poly in polys for letter in get_letters(poly)}
        weak_bounds = (_Bound(expander.expand(term), ONE) for term in weak_subjects)
        self.bounds += [bound for bound in weak_bounds if used >= set(get_letters(bound.poly))]

    def prove(self, term: Term, strictly: bool) -> bool:
        # Settled in the order of their creation, each sign needs only those before it.
        for letter, operand in list(self.expander.inverse_polys.items()):
            self._get_inverse_sign(operand, self.algebra.letters[letter].shape[0])
        self._kernels = list(self._iter_kernels())
        # A polynomial is searched with its denominators cleared too, and must then match these.
        for kernel in self._kernels[:]:
            if (cleared := self._clear_denominators(kernel.poly)) and cleared != kernel.poly:
                self._kernels.append(_Bound(cleared, kernel.size))
        self._results = {key: True for key, result in self._results.items() if result}
        poly = self.expander.expand(term)
        return self._is_zero(subtract(poly, self.algebra.transpose(poly))) and any(
            self._is_nonnegative(poly, term.shape[0], strictly, depth)
            for depth in range(_MAX_DEPTH + 1)
        )

    def _multiply(self, *polys: Poly) -> Poly:
        return self.expander.rules.reduce(self.algebra.multiply(*polys))

    def _conjugate(self, poly: Poly, factor: Poly) -> Poly:
        return self._multiply(self.algebra.transpose(factor), poly, factor)

    def _is_zero(self, poly: Poly) -> bool:
        return not self.expander.clear_denominators(self.expander.rules.reduce(poly))

    def _is_nonnegative(self, poly: Poly, size: Size, strictly: bool, depth: int) -> bool:
        """`poly` is symmetric and `size`×`size`. At most `depth` moves may be nested."""
        key = (frozenset(poly.items()), size, strictly, depth)
        if key not in self._results:
            self.algebra.budget.consume(_STEPS_PER_NODE + len(poly))
            self._results[key] = False  # ends a circular argument
            self._results[key] = self._is_nonnegative_by_terms(poly, size, strictly) or (
                depth > 0 and any(self._iter_move_outcomes(poly, size, strictly, depth - 1))
            )
        return self._results[key]

    # Signs of single terms

    def _is_nonnegative_by_terms(self, poly: Poly, size: Size, strictly: bool) -> bool:
        for bound in self.bounds:
            if bound.poly == poly and bound.size in (size, ONE) and bound.is_strict >= strictly:
                return True
        return all(self._get_sign(x, False) * value > 0 for x, value in poly.items()) and (
            not strictly or any(self._get_sign(monomial, True) for monomial in poly)
        )

    def _get_poly_sign(self, poly: Poly, size: Size, strictly: bool, depth: int) -> int:
        signs = (s for s in (1, -1) if self._is_nonnegative(scale(poly, s), size, strictly, depth))
        return next(signs, 0)

    def _get_inverse_sign(self, operand: Poly, size: Size) -> int:
        if (key := (frozenset(operand.items()), size)) not in self._inverse_signs:
            self._inverse_signs[key] = 0
            signs = (self._get_poly_sign(operand, size, False, depth) for depth in range(4))
            self._inverse_signs[key] = next(filter(None, signs), 0)
        return self._inverse_signs[key]

    def _get_sign(self, monomial: Monomial, strictly: bool) -> int:
        """Return 1 if `monomial` is nonnegative, −1 if it is nonpositive, and 0 if not known."""
        scalars, word = monomial
        sign = self._get_word_sign(word, strictly)
        for atom, power in scalars:
            if sign and atom not in self.algebra.positive and (strictly or power % 2):
                is_trace, inner = atom
                rotations = [inner[i:] + inner[:i] for i in range(len(inner) if is_trace else 1)]
                signs = (self._get_word_sign(rotation, strictly) for rotation in rotations)
                sign *= next(filter(None, signs), 0) ** power
        return sign

    def _get_word_sign(self, word: Word, strictly: bool) -> int:
        if not word:
            return 1
        letters, poly = self.algebra.letters, self.algebra.from_letters(*word)
        size = letters[word[0]].shape[0]
        for bound in self.bounds:
            if bound.poly == poly and bound.size == size and bound.is_strict >= strictly:
                return 1
        if len(word) > 1:
            is_congruence = letters[word[0]].transpose == word[-1] and not strictly
            return self._get_word_sign(word[1:-1], False) if is_congruence else 0
        (letter,) = word
        if letters[letter].transpose != letter:
            return 0
        if operand := self.expander.inverse_polys.get(letter):
            return self._get_inverse_sign(operand, size)
        if operand := self.expander.root_polys.get(letter):
            return int(not strictly or self._is_nonnegative(operand, size, True, 1))
        # A symmetric letter for a covariance is a variance.
        return int(not strictly and letter in self._get_variance_letters())

    def _get_variance_letters(self) -> list[int]:
        by_key = self.algebra.by_key
        keys = (("Cov", letter, letter) for letter in range(len(self.algebra.letters)))
        return [by_key[key] for key in keys if key in by_key]

    # Moves

    def _iter_move_outcomes(
        self, poly: Poly, size: Size, strictly: bool, depth: int
    ) -> Iterator[bool]:
        if size != ONE and not any(word for _, word in poly):
            yield self._is_nonnegative(poly, ONE, strictly, depth)
            return
        cleared = self._clear_denominators(poly)
        if cleared is not None and cleared != poly:
            yield self._is_nonnegative(cleared, size, strictly, depth + 1)
        elif size == ONE and (factors := self._factor(poly)):
            yield self._is_product_nonnegative(*factors, strictly, depth + 1)
        for remainder, is_strict in self._iter_remainders(poly, size, self.bounds):
            yield self._is_nonnegative(remainder, size, strictly and not is_strict, depth)
        if size == ONE and cleared == poly and self._factor(poly):
            return
        if not strictly and (inner := self._strip_outer_letter(poly)):
            yield self._is_nonnegative(*inner, False, depth)
        for remainder, _ in self._iter_remainders(poly, size, self._kernels):
            yield self._is_nonnegative(remainder, size, strictly, depth)
        if size == ONE and cleared == poly:
            for letter in get_letters(poly):
                yield self._complete_square(poly, letter, strictly, depth)
            yield not strictly and self._compare_squares(poly, depth)
        if size != ONE:
            yield not strictly and self._is_scaled_projection(poly, size, depth)
            for letter, operand in self._get_inverses(size):
                if letter in get_letters(poly):
                    congruent = self._conjugate(poly, operand)
                    yield self._is_nonnegative(congruent, size, strictly, depth)

    def _get_inverses(self, size: Size) -> list[tuple[int, Poly]]:
        inverses = self.expander.inverse_polys.items()
        return [item for item in inverses if self.algebra.letters[item[0]].shape[0] == size]

    def _clear_denominators(self, poly: Poly) -> Poly | None:
        """Multiply `poly` by a positive scalar that clears them. None if a sign is not known."""
        signs = []

        def record_sign(denominator: Poly, power: int) -> None:
            signs.append(self._get_inverse_sign(denominator, ONE) if power % 2 else 1)

        cleared = self.expander.clear_denominators(poly, record_sign)
        return scale(cleared, prod(signs)) if all(signs) else None

    def _factor(self, poly: Poly) -> tuple[Any, list[tuple[Poly, int]]] | None:
        """Return the constant and the factors with their powers, if there are two or more."""
        if (key := frozenset(poly.items())) not in self._factorizations:
            found = factor_poly(poly, self.algebra.budget)
            is_product = found and sum(power for _, power in found[1]) > 1
            self._factorizations[key] = found if is_product else None
        return self._factorizations[key]

    def _is_product_nonnegative(
        self, constant: Any, factors: list[tuple[Poly, int]], strictly: bool, depth: int
    ) -> bool:
        for factor, power in factors:
            if constant and (strictly or power % 2):
                constant *= self._get_poly_sign(factor, ONE, strictly, depth) ** power
        return bool(constant > 0)

    def _compare_squares(self, poly: Poly, depth: int) -> bool:
        """a ≥ c follows from a ≥ 0 and a² ≥ c², which removes roots."""
        roots = self.expander.root_polys.keys()
        with_roots = {m: v for m, v in poly.items() if roots & set(get_letters({m: v}))}
        with_plus = {monomial: value for monomial, value in poly.items() if value > 0}
        for left in (with_roots, subtract(poly, with_roots), with_plus) if with_roots else ():
            right = subtract(left, poly)
            squares = subtract(self._multiply(left, left), self._multiply(right, right))
            if all(self._is_nonnegative(part, ONE, False, depth) for part in (left, squares)):
                return True
        return False

    def _strip_outer_letter(self, poly: Poly) -> tuple[Poly, Size] | None:
        """Return K and its size, if `poly` is Z'K Z for a letter Z."""
        letters, ends = self.algebra.letters, {(word[:1], word[-1:]) for _, word in poly}
        if len(ends) != 1 or any(len(word) < 2 for _, word in poly):
            return None
        (first,), (last,) = ends.pop()
        if letters[first].transpose != last:
            return None
        inner = add(*({(scalars, word[1:-1]): value} for (scalars, word), value in poly.items()))
        return self._symmetrize(inner), letters[last].shape[0]

    def _symmetrize(self, poly: Poly) -> Poly:
        return scale(self._multiply(add(poly, self.algebra.transpose(poly)), UNIT), Fraction(1, 2))

    def _complete_square(self, poly: Poly, letter: int, strictly: bool, depth: int) -> bool:
        """If K P l = γ l with γ > 0, then v'K v + 2 v'l + c is a square plus c − l'P l/γ."""
        algebra = self.algebra
        column = (
            letter if algebra.letters[letter].has_one_column else algebra.letters[letter].transpose
        )
        size = algebra.letters[column].shape[0]
        if not algebra.letters[column].has_one_column:
            return False
        if not (parts := split_quadratic(self.algebra, poly, column)) or not parts[0]:
            return False
        kernel, linear, constant = parts
        if column in self.expander.indexer.diagonals.units and not strictly:
            # A unit column u has u'ι = 1, which makes every term quadratic.
            ones = self.expander.indexer.get_ones(size)
            extra = algebra.multiply(
                add(scale(linear, 2), algebra.multiply(constant, ones)), algebra.transpose(ones)
            )
            if self._is_nonnegative(self._symmetrize(add(kernel, extra)), size, False, depth):
                return True
        remainders = [] if linear else [constant]
        for weight in self._get_weights(size) if linear else ():
            ratio = self._find_ratio(self._multiply(kernel, weight, linear), linear)
            if ratio and self._is_nonnegative(ratio, ONE, True, depth):
                product = self._multiply(ratio, constant)
                remainders.append(subtract(product, self._conjugate(weight, linear)))
                break
        return any(
            self._is_nonnegative(remainder, ONE, strictly, depth) for remainder in remainders
        ) and self._is_nonnegative(kernel, size, False, depth)

    def _get_weights(self, size: Size) -> list[Poly]:
        if size == ONE:
            return [UNIT]
        inverses = self._get_inverses(size)
        return [
            UNIT,
            *(self.algebra.from_letters(letter) for letter, _ in inverses),
            *(operand for _, operand in inverses),
        ]

    def _find_ratio(self, multiple: Poly, poly: Poly) -> Poly | None:
        """Return the scalar γ with `multiple` = γ `poly`, if it is a polynomial."""
        word = max(word for _, word in poly)
        top, bottom = (_get_coefficient(part, word) for part in (multiple, poly))
        if len(bottom) == 1:
            ((scalars, _), value) = next(iter(bottom.items()))
            ratio = self.algebra.multiply(top, {(invert_scalars(scalars), ()): divide(1, value)})
        elif quotient := divide_exactly(top, bottom, self.algebra.budget):
            ratio = quotient
        else:
            return None
        is_polynomial = all(map(self._has_valid_powers, (scalars for scalars, _ in ratio)))
        if is_polynomial and self._is_zero(subtract(multiple, self._multiply(ratio, poly))):
            return ratio
        return None

    def _has_valid_powers(self, scalars: Scalars) -> bool:
        return all(power > 0 or atom in self.algebra.positive for atom, power in scalars)

    def _is_scaled_projection(self, poly: Poly, size: Size, depth: int) -> bool:
        """K ≥ 0 if K P K = γ K, with γ ≥ 0 and P positive definite."""
        for weight in self._get_weights(size) if poly else ():
            ratio = self._find_ratio(self._multiply(poly, weight, poly), poly)
            if ratio and self._is_nonnegative(ratio, ONE, False, depth + 1):
                is_symmetric = weight == self._multiply(self.algebra.transpose(weight), UNIT)
                if is_symmetric and self._is_nonnegative(weight, size, True, 1):
                    return True
        return False

    # Subtracting what is known to be nonnegative

    def _iter_remainders(
        self, poly: Poly, size: Size, bounds: Sequence[_Bound]
    ) -> Iterator[tuple[Poly, bool]]:
        """Yield each `poly` − s W'B W that is no longer, and whether s W'B W is positive."""
        letters = self.algebra.letters
        if size == ONE:
            inner_words = [
                word for scalars, _ in poly for (is_trace, word), _ in scalars if not is_trace
            ]
            words = [*inner_words, *map(self.algebra.transpose_word, inner_words)]
        else:
            words = [word for _, word in poly]
        suffixes = dict.fromkeys(word[i:] for word in words for i in range(len(word)))
        remainders: dict[frozenset[Any], tuple[Poly, bool]] = {}
        for bound in bounds:
            outer = [w for w in suffixes if letters[w[0]].shape[0] == bound.size != ONE]
            for word in [(), *outer] if bound.size == size else outer:
                if (key := (frozenset(bound.poly.items()), word)) not in self._conjugates:
                    self._conjugates[key] = self._conjugate(bound.poly, make_monomial((), word))
                part = self._conjugates[key]
                self.algebra.budget.consume(len(part))
                for multiplier in self._iter_multipliers(poly, part):
                    remainder = subtract(poly, self._multiply(multiplier, part))
                    if len(remainder) <= len(poly):
                        is_strict = bound.is_strict and not word
                        is_strict = is_strict and bool(self._get_sign(min(multiplier), True))
                        remainders.setdefault(frozenset(remainder.items()), (remainder, is_strict))
        yield from sorted(remainders.values(), key=lambda item: len(item[0]))

    def _iter_multipliers(self, poly: Poly, part: Poly) -> Iterator[Poly]:
        """Yield each nonnegative scalar that makes two terms of `part` cancel, or its only one."""
        candidates: dict[tuple[Scalars, Coefficient], int] = {}
        divisors = [(word, invert_scalars(scalars), x) for (scalars, word), x in part.items()]
        for (scalars, word), value in poly.items():
            for part_word, reciprocal, part_value in divisors:
                if word == part_word:
                    key = (merge_scalars(scalars + reciprocal), divide(value, part_value))
                    candidates[key] = candidates.get(key, 0) + 1
        self.algebra.budget.consume(len(candidates))
        for (scalars, value), match_count in candidates.items():
            if (
                2 * match_count >= len(part)
                and self._has_valid_powers(scalars)
                and self._get_sign((scalars, ()), False) * value > 0
            ):
                yield {(scalars, ()): value}

    def _iter_kernels(self) -> Iterator[_Bound]:
        """Yield the residual makers that the problem suggests, such as I − X(X'X)⁻¹X'."""
        algebra, letters = self.algebra, self.algebra.letters
        for size, ones in list(self.expander.indexer.diagonals.ones.items()):
            count = algebra.trace(UNIT, size)
            if size.is_Symbol:
                outer = algebra.from_letters(ones, letters[ones].transpose)
                yield _Bound(subtract(count, outer), size)
        for name in self.expander.scope.get_names_of_kind("fixed"):
            letter = algebra.by_key[name]
            if letters[letter].has_one_column and not letters[letter].has_one_row:
                pair = (letter, letters[letter].transpose)
                difference = subtract(
                    algebra.from_letters(*pair[::-1]), algebra.from_letters(*pair)
                )
                yield _Bound(difference, letters[letter].shape[0])
        for letter, operand in list(self.expander.inverse_polys.items()):
            for sign in (1, -1):
                inverse = scale(algebra.from_letters(letter), sign)
                for word, middle in self._iter_gram_factors(scale(operand, sign), letter):
                    size, design = letters[word[0]].shape[0], make_monomial((), word)
                    if self._is_nonnegative(middle, size, False, 2):
                        yield from self._iter_residual_makers(design, middle, inverse, size)

    def _iter_gram_factors(self, poly: Poly, inverse: int) -> Iterator[tuple[Word, Poly]]:
        """Yield each Z and symmetric P with `poly` = Z'P Z, where `inverse` is its inverse."""
        letters = self.algebra.letters
        if letters[inverse].has_one_column:
            for column in get_letters(poly):
                if letters[column].has_one_column and not letters[column].has_one_row:
                    parts = split_quadratic(self.algebra, poly, column)
                    if parts and not parts[1] and not parts[2]:
                        yield (column,), parts[0]
            return
        word: Word = ()
        while letters[inverse].transpose == inverse and (inner := self._strip_outer_letter(poly)):
            word, poly = (min(poly)[1][-1], *word), inner[0]
            yield word, poly

    def _iter_residual_makers(
        self, design: Poly, middle: Poly, inverse: Poly, size: Size
    ) -> Iterator[_Bound]:
        """Yield P − P Z (Z'P Z)⁻¹Z'P, and P⁻¹ − Z (Z'P Z)⁻¹Z' if the inverse of P is at hand."""
        projection = self._conjugate(inverse, self.algebra.transpose(design))
        yield _Bound(subtract(middle, self._conjugate(projection, middle)), size)
        for weight in self._get_weights(size)[1:]:
            if self._multiply(weight, middle) == UNIT:
                yield _Bound(subtract(weight, projection), size)
