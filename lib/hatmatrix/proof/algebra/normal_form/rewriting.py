"""Equations as rewrite rules, with bounded Knuth-Bendix completion."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from hatmatrix.proof.algebra.normal_form.polynomials import (
    COEFFICIENT,
    OPAQUE,
    Algebra,
    Coefficient,
    Monomial,
    Poly,
    Scalars,
    Word,
    collect_terms,
    divide,
    invert_scalars,
    make_monomial,
    merge_scalars,
    scale,
    subtract,
)

MAX_OVERLAP_LENGTH = 16


@dataclass(frozen=True, eq=False)
class Rule:
    scalars: Scalars
    word: Word
    result: Poly

    @cached_property
    def pattern(self) -> str:
        return _encode_word(self.word)


def _encode_word(word: Word) -> str:
    """Return `word` as a string, in which a subword is found far faster."""
    return "".join(map(chr, word))


def _find_subword(subword: Word, word: Word) -> int | None:
    if subword[0] in word:
        for start in range(len(word) - len(subword) + 1):
            if word[start : start + len(subword)] == subword:
                return start
    return None


class RewriteSystem:
    """True equations, each oriented from its leading monomial to the remainder.

    The only divisors are numbers and positive symbols, so no rule has a side condition.
    """

    def __init__(self, algebra: Algebra, shortest_first: bool) -> None:
        self.algebra, self.shortest_first = algebra, shortest_first
        self.rules: list[Rule] = []
        self._overlaps: list[tuple[int, int, Rule, Rule, int]] = []
        self._serial = count()
        self._reduced: dict[Monomial, Poly] = {}

    def _get_sort_key(self, monomial: Monomial) -> tuple[Any, ...]:
        scalars, word = monomial
        letters = self.algebra.letters
        weighted_scalars = [(a, p) for a, p in scalars if letters[a[1][0]].rank[0] != COEFFICIENT]
        self.algebra.budget.consume(sum(power for _, power in weighted_scalars) // 16)
        all_letters = [
            *word,
            *(letter for (_, inner), power in weighted_scalars for letter in inner * power),
        ]
        ranks = sorted((letters[letter].rank for letter in all_letters), reverse=True)
        length = sum(50 if tier >= OPAQUE else 1 for tier, _ in ranks) if self.shortest_first else 0
        degree = sum(power for _, power in scalars)
        return length, ranks, len(word), word, weighted_scalars[::-1], degree, scalars[::-1]

    def reduce(self, poly: Poly) -> Poly:
        if not self.rules:
            return poly
        irreducible: list[tuple[Monomial, Coefficient]] = []
        while poly:
            pending = []
            for monomial, value in poly.items():
                if (step := self._reduced.get(monomial)) is None:
                    step = self._reduced[monomial] = self._rewrite_once(monomial)
                is_kept = monomial in step
                self.algebra.budget.consume(len(step) // 2 + (not is_kept))
                if is_kept and len(step) == 1:
                    irreducible.append((monomial, value))
                else:
                    pending += [(other, value * factor) for other, factor in step.items()]
            poly = collect_terms(pending)
        return collect_terms(irreducible)

    def _rewrite_once(self, monomial: Monomial) -> Poly:
        self.algebra.budget.consume(1 + len(self.rules) // 4)
        scalars, word = monomial
        letters = self.algebra.letters
        # Unless scalars can be rejoined, a rule that applies is a substring of this.
        source = "".join([_encode_word(word), *(_encode_word(x) * 2 for (_, x), _ in scalars)])
        may_rejoin = any(len(inner) > 1 and not is_trace for (is_trace, inner), _ in scalars)
        for rule in self.rules:
            is_candidate = rule.pattern in source or (
                may_rejoin and any(letters[letter].has_one_column for letter in rule.word[:-1])
            )
            if is_candidate and (result := self._apply_rule(rule, scalars, word)) is not None:
                return result
        return make_monomial(*monomial)

    def _apply_rule(self, rule: Rule, scalars: Scalars, word: Word) -> Poly | None:
        algebra = self.algebra
        if rule.scalars:
            powers = dict(scalars)
            if any(powers.get(atom, 0) < power for atom, power in rule.scalars):
                return None
            scalars = merge_scalars(scalars + invert_scalars(rule.scalars))
        if not rule.word:
            return algebra.multiply(rule.result, make_monomial(scalars, word))
        size = len(rule.word)
        if (index := _find_subword(rule.word, word)) is not None:
            return self._splice(scalars, word[:index], rule.result, word[index + size :])
        for atom, _ in scalars:
            is_trace, inner = atom
            index = _find_subword(rule.word, inner + inner[: size - 1] if is_trace else inner)
            if index is None or size > len(inner):
                continue
            if is_trace:
                rest = self._splice((), (), rule.result, (inner[index:] + inner[:index])[size:])
                value = algebra.trace(rest, algebra.letters[rule.word[0]].shape[0])
            else:
                value = self._splice((), inner[:index], rule.result, inner[index + size :])
            return algebra.multiply(
                value, make_monomial(merge_scalars((*scalars, (atom, -1))), word)
            )
        if any(algebra.letters[letter].has_one_column for letter in rule.word[:-1]):
            for others, joined, remaining_word in self._iter_rejoined_words(scalars, word):
                if (index := _find_subword(rule.word, joined)) is not None:
                    value = self._splice(
                        others, joined[:index], rule.result, joined[index + size :]
                    )
                    return algebra.multiply(value, make_monomial((), remaining_word))
        return None

    def _iter_rejoined_words(
        self, scalars: Scalars, word: Word
    ) -> Iterator[tuple[Scalars, Word, Word]]:
        """Yield each reinsertion of a scalar into `word`, for a rule such as u u' that spans it."""
        algebra = self.algebra

        def iter_extracted_scalars(scalars: Scalars) -> Iterator[tuple[Scalars, Word]]:
            for atom, _ in scalars:
                if len(atom[1]) > 1 and not atom[0]:
                    algebra.budget.consume()
                    rest = merge_scalars((*scalars, (atom, -1)))
                    yield from ((rest, atom[1]), (rest, algebra.transpose_word(atom[1])))

        prefix_length = algebra.get_column_prefix_length(word)
        for rest, inner in iter_extracted_scalars(scalars):
            if prefix_length or (word and algebra.letters[word[0]].has_one_row):
                yield rest, word[:prefix_length] + inner + word[prefix_length:], ()
            for others, second in iter_extracted_scalars(rest):
                yield others, inner + second, word

    def _splice(self, scalars: Scalars, before: Word, middle: Poly, after: Word) -> Poly:
        return collect_terms(
            (self.algebra.normalize_monomial(scalars + others, before + word + after), value)
            for (others, word), value in middle.items()
        )

    def assume(self, difference: Poly) -> bool:
        """Add `difference = 0` and its transpose as rules. Return whether any rule was added."""
        queue, rule_added = [difference, self.algebra.transpose(difference)], False
        while queue:
            poly = self.reduce(queue.pop(0))
            if not (rule := self._orient_rule(poly)):
                continue
            queue += self._cancel_gram_prefix(poly)
            rule_added = True
            stale = [r for r in self.rules if self._apply_rule(rule, r.scalars, r.word) is not None]
            queue += [subtract(make_monomial(old.scalars, old.word), old.result) for old in stale]
            self.rules = [*(old for old in self.rules if old not in stale), rule]
            self._reduced.clear()
            for other in self.rules:
                self._queue_overlaps(rule, other)
                if other is not rule:
                    self._queue_overlaps(other, rule)
        return rule_added

    def equate_transposed_scalars(self, poly: Poly) -> None:
        """Apply the rules to the transpose of each scalar in `poly`: B' = −B gives tr(B) = 0."""
        for is_trace, word in dict.fromkeys(atom for scalars, _ in poly for atom, _ in scalars):
            transposed: Monomial = ((((is_trace, self.algebra.transpose_word(word)), 1),), ())
            if transposed not in (value := self._rewrite_once(transposed)):
                self.assume(subtract(make_monomial((((is_trace, word), 1),)), value))

    def define(self, word: Word, value: Poly) -> None:
        """Add `word` → `value` and its transpose, where `value` lacks a letter of `word`."""
        transposed = Rule((), self.algebra.transpose_word(word), self.algebra.transpose(value))
        self.rules = [*self.rules, Rule((), word, value), transposed]
        self._reduced.clear()

    def _cancel_gram_prefix(self, poly: Poly) -> list[Poly]:
        """For real matrices, X'X D = 0 gives X D = 0."""
        starts = {word[:2] for _, word in poly}
        start = starts.pop()
        if starts or len(start) < 2 or start != self.algebra.transpose_word(start):
            return []
        shorter = self._splice((), (), {(s, w[1:]): value for (s, w), value in poly.items()}, ())
        return [shorter, self.algebra.transpose(shorter)]

    def _orient_rule(self, poly: Poly) -> Rule | None:
        if not poly:
            return None
        positive = self.algebra.positive
        leading = max(poly, key=self._get_sort_key)
        if not leading[1] and any(word for _, word in poly):
            return None  # the leading monomial is I, which a rule would treat as a scalar
        leading_key = self._get_sort_key(leading)[:5]
        tied_scalars = [
            dict(scalars)
            for scalars, word in poly
            if self._get_sort_key((scalars, word))[:5] == leading_key
        ]
        common = merge_scalars(
            (a, -min(rival.get(a, 0) for rival in tied_scalars)) for a in positive
        )
        poly = self._splice(common, (), scale(poly, divide(1, poly[leading])), ())
        scalars, word = merge_scalars(leading[0] + common), leading[1]
        return Rule(scalars, word, subtract(make_monomial(scalars, word), poly))

    def _queue_overlaps(self, first: Rule, second: Rule) -> None:
        for overlap_length in range(1, min(len(first.word), len(second.word))):
            length = len(first.word) + len(second.word) - overlap_length
            if (
                length <= MAX_OVERLAP_LENGTH
                and first.word[-overlap_length:] == second.word[:overlap_length]
            ):
                heapq.heappush(
                    self._overlaps, (length, next(self._serial), first, second, overlap_length)
                )

    def complete(self) -> Iterator[None]:
        """Resolve each critical pair of rules, and yield whenever that adds a rule."""
        while self._overlaps:
            _, _, first, second, overlap_length = heapq.heappop(self._overlaps)
            if first in self.rules and second in self.rules:
                one = self._splice(second.scalars, (), first.result, second.word[overlap_length:])
                other = self._splice(first.scalars, first.word[:-overlap_length], second.result, ())
                if self.assume(subtract(one, other)):
                    yield
