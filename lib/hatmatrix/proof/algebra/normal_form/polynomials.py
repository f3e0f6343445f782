"""Noncommutative polynomials in matrices: the prover's normal form.

A monomial is a product of scalars times a word of letters; the empty word is the identity.
A scalar is a 1×1 word, which equals its transpose, or the trace of a cyclic word.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

from hatmatrix.proof.syntax.scope import StepBudget
from hatmatrix.proof.syntax.terms import ONE, SCALAR, Shape, Size

Word = tuple[int, ...]
Atom = tuple[bool, Word]  # whether it is a trace, and its word
Scalars = tuple[tuple[Atom, int], ...]  # atoms with their exponents
Monomial = tuple[Scalars, Word]
# Whole numbers stay `int`, which is far faster. So divide with `divide`: `/` could give a float.
Coefficient = int | Fraction
Poly = dict[Monomial, Coefficient]

UNIT: Poly = {((), ()): 1}
# Rewriting removes letters of a higher tier first. Coefficients (sizes, σ) have no weight.
COEFFICIENT, LIMIT, SYMBOL, INVERSE, DEFINED, OPAQUE, MEAN, COVARIANCE = range(8)
# What a letter varies with, besides the random symbols: the letters of indices, and this.
DESIGN = "design"
Dependencies = frozenset[Hashable]


@dataclass(frozen=True)
class Letter:
    shape: Shape
    rank: tuple[int, int]
    random: bool
    transpose: int
    has_one_row: bool
    has_one_column: bool
    dependencies: Dependencies


def divide(dividend: Coefficient, divisor: Coefficient) -> Coefficient:
    return Fraction(dividend, divisor) if dividend % divisor else dividend // divisor


def collect_terms(terms: Iterable[tuple[Monomial, Coefficient]]) -> Poly:
    total: Poly = {}
    for monomial, coefficient in terms:
        previous = total.get(monomial)
        total[monomial] = coefficient if previous is None else previous + coefficient
    if all(total.values()):
        return total
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def add(*polys: Poly) -> Poly:
    return collect_terms(chain.from_iterable(map(dict.items, polys)))


def scale(poly: Poly, factor: Coefficient) -> Poly:
    return {monomial: coefficient * factor for monomial, coefficient in poly.items() if factor}


def subtract(left: Poly, right: Poly) -> Poly:
    return add(left, scale(right, -1))


def merge_scalars(scalars: Iterable[tuple[Atom, int]]) -> Scalars:
    powers: dict[Atom, int] = {}
    for atom, power in scalars:
        powers[atom] = powers.get(atom, 0) + power
    return tuple(sorted([item for item in powers.items() if item[1]]))


def invert_scalars(scalars: Scalars) -> Scalars:
    return tuple([(atom, -power) for atom, power in scalars])


def get_letters(poly: Poly) -> Word:
    """Return each letter that occurs in `poly`, once."""
    words = (w for scalars, word in poly for w in (word, *(atom[1] for atom, _ in scalars)))
    return tuple(dict.fromkeys(letter for word in words for letter in word))


def make_monomial(scalars: Scalars = (), word: Word = ()) -> Poly:
    return {(scalars, word): 1}


class Algebra:
    """An alphabet of letters, and the arithmetic of polynomials in them."""

    def __init__(self, budget: StepBudget) -> None:
        self.budget = budget
        self.letters: list[Letter] = []
        self.by_key: dict[Hashable, int] = {}
        self.positive: set[Atom] = set()  # the only atoms that may have negative exponents
        self._normalized: dict[Monomial, Monomial] = {}
        # Set once a diagonal letter exists. It takes a word, and whether it is cyclic.
        self.normalize_word: Callable[[Word, bool], tuple[Word, list[Word]]] | None = None

    def intern_letter(
        self,
        key: Hashable,
        shape: Shape,
        tier: int,
        random: bool = False,
        symmetric: bool = False,
        dependencies: Dependencies = frozenset(),
    ) -> int:
        if key not in self.by_key:
            index = self.by_key[key] = len(self.letters)
            transpose_index = index if symmetric or shape == SCALAR else index + 1
            pairs = [(shape, transpose_index), (shape[::-1], index)]
            self.letters += [
                Letter(s, (tier, index), random, other, s[0] == ONE, s[1] == ONE, dependencies)
                for s, other in pairs[: 1 + transpose_index - index]
            ]
        return self.by_key[key]

    def make_constant(self, name: str, dependencies: Dependencies = frozenset()) -> Poly:
        """Return the polynomial of a positive scalar, such as n or σ."""
        atom = (False, (self.intern_letter(name, SCALAR, COEFFICIENT, dependencies=dependencies),))
        self.positive.add(atom)
        return make_monomial(((atom, 1),))

    def transpose_word(self, word: Word) -> Word:
        return tuple([self.letters[letter].transpose for letter in reversed(word)])

    def get_column_prefix_length(self, word: Word) -> int:
        """Return the length of the column that `word` starts with, or 0."""
        return next(
            (i + 1 for i, letter in enumerate(word) if self.letters[letter].has_one_column), 0
        )

    def is_random(self, word: Word) -> bool:
        return any(self.letters[letter].random for letter in word)

    def get_dependencies(self, word: Word) -> Dependencies:
        return frozenset().union(*(self.letters[letter].dependencies for letter in word))

    def normalize_monomial(self, scalars: Scalars, word: Word) -> Monomial:
        """Move every 1×1 subword of `word` into `scalars`."""
        self.budget.consume(1 + (len(word) + len(scalars)) // 8)
        if self.normalize_word:
            word, scalar_words = self.normalize_word(word, False)
            for scalar_word in scalar_words:
                scalars += self.normalize_monomial((), scalar_word)[0]
        if (monomial := self._normalized.get((scalars, word))) is None:
            monomial = self._normalized[scalars, word] = self._extract_scalars(scalars, word)
        return monomial

    def _extract_scalars(self, scalars: Scalars, word: Word) -> Monomial:
        remaining_letters: list[int] = []
        scalar_factors = list(scalars)
        start = None
        for letter in word:
            if self.letters[letter].has_one_row:
                start = len(remaining_letters)
            remaining_letters.append(letter)
            if self.letters[letter].has_one_column and start is not None:
                subword = tuple(remaining_letters[start:])
                scalar_factors.append(((False, min(subword, self.transpose_word(subword))), 1))
                del remaining_letters[start:]
                start = None
        return merge_scalars(scalar_factors), tuple(remaining_letters)

    def from_letters(self, *word: int) -> Poly:
        return make_monomial(*self.normalize_monomial((), word))

    def multiply(self, *polys: Poly) -> Poly:
        result = polys[0]
        for poly in polys[1:]:
            bit_count = 0
            for value in result.values():
                bit_count = max(bit_count, (abs(value.numerator) | value.denominator).bit_length())
            self.budget.consume(bit_count // 64)
            result = collect_terms(
                [
                    (self.normalize_monomial(scalars + others, word + other_word), value * factor)
                    for (scalars, word), value in result.items()
                    for (others, other_word), factor in poly.items()
                ]
            )
        return result

    def transpose(self, poly: Poly) -> Poly:
        transposed = {
            (scalars, self.transpose_word(word)): value for (scalars, word), value in poly.items()
        }
        return self.multiply(transposed, UNIT) if self.normalize_word else transposed

    def substitute(self, poly: Poly, replacements: Mapping[int, Poly]) -> Poly:
        """Replace letters, and their transposes, by polynomials of the same shape."""
        values = {
            self.letters[old].transpose: self.transpose(new) for old, new in replacements.items()
        }
        values |= replacements

        def substitute_word(word: Word) -> Poly:
            return self.multiply(UNIT, *(values.get(x, self.from_letters(x)) for x in word))

        parts = []
        for (scalars, word), coefficient in poly.items():
            factors = [scale(substitute_word(word), coefficient)]
            for (is_trace, inner), power in scalars:
                if values.keys().isdisjoint(inner):
                    factors.append(make_monomial((((is_trace, inner), power),)))
                    continue
                value = substitute_word(inner)
                size = self.letters[inner[0]].shape[0]
                factors += [self.trace(value, size) if is_trace else value] * power
            parts.append(self.multiply(*factors))
        return add(*parts)

    def trace(self, poly: Poly, size: Size) -> Poly:
        return add(
            *(
                self.multiply({(scalars, ()): value}, self._trace_word(word, size))
                for (scalars, word), value in poly.items()
            )
        )

    def _trace_word(self, word: Word, size: Size) -> Poly:
        if not word:
            parts = sorted(size.as_coefficients_dict().items(), key=str)
            return add(
                *(scale(UNIT if s == 1 else self.make_constant(s.name), int(c)) for s, c in parts)
            )
        self.budget.consume(len(word))
        rotations = [
            w[i:] + w[:i] for w in (word, self.transpose_word(word)) for i in range(len(word))
        ]
        for rotation in rotations:
            if self.letters[rotation[0]].has_one_row:
                return self.from_letters(*rotation)
        if self.normalize_word:
            orientations = [self.normalize_word(w, True) for w in (word, rotations[len(word)])]
            if scalar_words := orientations[0][1]:
                return self.from_letters(*scalar_words[0])
            rotations = [w[i:] + w[:i] for w, _ in orientations for i in range(len(w))]
        return make_monomial((((True, min(rotations)), 1),))
