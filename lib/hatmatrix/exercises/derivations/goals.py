"""The goal of a derivation exercise, and the forms that are equivalent to it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from hatmatrix.proof import Derivation, Fact, Step, Term
from hatmatrix.proof.checking import verdicts
from hatmatrix.proof.checking.derivations import parse_derivation
from hatmatrix.proof.checking.justification import (
    count_leaves,
    defines_inverse,
    is_implied_by,
    is_routine,
)
from hatmatrix.proof.checking.review import quote_step
from hatmatrix.proof.syntax import declarations, parser
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.terms import ShapeError, get_factors, make_term


def are_algebraically_equal(scope: Scope, one: Term, other: Term) -> bool:
    """Return whether two expressions are equal without citing any fact."""
    return one == other or (
        one.shape == other.shape and is_implied_by(scope, Claim("=", one, other), ())
    )


def is_refuted(scope: Scope, left: Term, right: Term) -> bool:
    return verdicts.decide_claim(scope, Claim("=", left, right)).verdict == "refuted"


def contains_product(term: Term, product: Term) -> bool:
    """Return whether the factors of `product` are written side by side somewhere in `term`."""
    expected = get_factors(product)
    return any(
        factors[start : start + len(expected)] == expected
        for factors in map(get_factors, term.walk())
        for start in range(len(factors))
    )


def is_matrix_inverse(term: Term) -> bool:
    return term.op == "power" and term.value == -1 and not term.is_scalar


def count_matrix_inverses(*terms: Term) -> int:
    return sum(is_matrix_inverse(part) for term in terms for part in term.walk())


def is_beside_operand(term: Term, inverse: Term, operand: Term) -> bool:
    """Return whether `term` multiplies `inverse` by `operand`, in either order."""
    operand = replace(operand, bracketed=False)
    products = make_term("mul", inverse, operand), make_term("mul", operand, inverse)
    return any(contains_product(term, product) for product in products)


def has_cancellation(term: Term) -> bool:
    inverses = filter(is_matrix_inverse, term.walk())
    return any(is_beside_operand(term, inverse, inverse.args[0]) for inverse in inverses)


def find_cancelled_factor(scope: Scope, premise: Claim, conclusion: Claim) -> Term | None:
    """Return a nonsquare F if `premise` is P F = Q F or F P = F Q, and `conclusion` is P = Q."""
    sides = premise.left, premise.right
    difference = make_term("sub", conclusion.left, conclusion.right)
    if count_leaves(difference).total() >= count_leaves(*sides).total():
        return None  # the factor was multiplied in, and the reverse holds as well
    for factors in map(get_factors, sides):
        for factor, order in ((factors[0], 1), (factors[-1], -1)):
            with suppress(ShapeError):
                multiple = make_term("mul", *(factor, difference)[::order])
                if factor.shape[0] != factor.shape[1] and any(
                    are_algebraically_equal(scope, multiple, make_term("sub", *pair))
                    for pair in (sides, sides[::-1])
                ):
                    return factor
    return None


@dataclass(frozen=True)
class Goal:
    """`abbreviations` are the definitions that the student has added to the exercise's."""

    scope: Scope
    step: Step
    abbreviations: tuple[Fact, ...] = ()

    @classmethod
    def parse(cls, source: str, scope: Scope) -> Goal:
        return cls(scope, parse_derivation(" ".join(source.split()), scope).conclusion)

    @property
    def quoted(self) -> str:
        return quote_step(self.step)

    def parse_side(self, source: str) -> Term:
        """Parse an expression of the goal's shape, which sizes an `I` or a `0`."""
        side = parser.parse_unsized_expression(source, self.scope)
        return parser.unify_sides([self.step.left, side], source)[1]

    def _expand_names(self, term: Term) -> Term:
        """Write out each inverse's name and each abbreviation."""
        inverses = filter(defines_inverse, declarations.get_definitions(self.scope))
        for fact in (*reversed(self.abbreviations), *inverses):
            term = term.substitute({fact.claims[0].left.value: fact.claims[0].right})
        return term

    def _expand_difference(self, claim: Claim) -> Term:
        return self._expand_names(make_term("sub", claim.left, claim.right))

    def matches(self, fact: Fact) -> bool:
        """Return whether `fact` has the goal's two sides, in either order."""
        goal = self.step.claim
        return any(
            claim.relation == goal.relation
            and are_algebraically_equal(self.scope, claim.left, left)
            and are_algebraically_equal(self.scope, claim.right, right)
            for claim in fact.claims
            for left, right in [(goal.left, goal.right), (goal.right, goal.left)]
        )

    def is_implied_by(self, *facts: Fact) -> bool:
        abbreviations = self.abbreviations if facts else ()
        return is_implied_by(self.scope, self.step.claim, (*facts, *abbreviations))

    def is_restated_by(self, claim: Claim) -> bool:
        """Return whether `claim` is the goal with its terms reordered, moved or transposed."""
        goal = self.step.claim
        own, other = map(self._expand_difference, (goal, claim))
        if count_leaves(own) != count_leaves(other) or (claim.relation == "=") != (
            goal.relation == "="
        ):
            return False
        forms = [other, make_term("transpose", other)]
        if goal.relation == "=":
            forms += [make_term("neg", form) for form in forms]
        return any(are_algebraically_equal(self.scope, own, form) for form in forms)

    def is_reached_by(self, steps: Sequence[Step]) -> bool:
        """Return whether the chain `steps` gives the goal, with nothing left to cancel."""
        derivation, goal = Derivation(tuple(steps)), self.step.claim
        claim = derivation.claim
        own, other = map(self._expand_difference, (goal, claim))
        if (count_matrix_inverses(other) and not count_matrix_inverses(own)) or (
            has_cancellation(other) and not has_cancellation(own)
        ):
            return False
        needs_no_facts = self.is_implied_by()  # then any true chain implies it
        if needs_no_facts and goal.relation == "=":
            return self.shares_side(claim) or self.is_restated_by(claim)
        if goal.relation in (claim.relation, claim.relation + "="):
            differences = (make_term("sub", c.left, c.right) for c in (goal, claim))
            if are_algebraically_equal(self.scope, *differences) or self.is_restated_by(claim):
                return True
        facts: tuple[Fact, ...] = (derivation.fact,)
        if count_leaves(other) < count_leaves(own):  # it has I where the goal has S S'
            facts += tuple(filter(is_routine, self.scope.givens))
        if self.abbreviations:
            claim = Claim(claim.relation, *map(self._expand_names, (claim.left, claim.right)))
        return (
            not needs_no_facts
            and self.is_implied_by(*facts)
            and not find_cancelled_factor(self.scope, claim, goal)
        )

    def is_substituted_in(self, claim: Claim) -> bool:
        """Return whether `claim` replaces one side of the goal by the other, in any context."""
        goal = self.step
        return (
            goal.relation == "="
            and any(
                contains_product(one, goal.left)
                and (goal.right.op == "zero" or contains_product(other, goal.right))
                for one, other in ((claim.left, claim.right), (claim.right, claim.left))
            )
            and is_implied_by(self.scope, claim, (Derivation((goal,)).fact,))
        )

    def is_opposed_by(self, claim: Claim) -> bool:
        """Return whether `claim` bounds a side of the goal in the opposite direction."""
        goal = self.step.claim
        return "=" not in (goal.relation, claim.relation) and (
            are_algebraically_equal(self.scope, claim.left, goal.right)
            or are_algebraically_equal(self.scope, claim.right, goal.left)
        )

    def get_opposite_side(self, term: Term) -> str | None:
        """If `term` is one side of the goal, return the text of the other."""
        sides = zip((self.step.left, self.step.right), self.step.typed_sides[::-1], strict=True)
        matches = (text for side, text in sides if are_algebraically_equal(self.scope, term, side))
        return next(matches, None)

    def shares_side(self, claim: Claim) -> bool:
        return any(map(self.get_opposite_side, (claim.left, claim.right)))

    def appears_in(self, steps: Iterable[Step]) -> bool:
        """Return whether the goal's left side is written in one of `steps`."""
        sides = (side for step in steps for side in (step.left, step.right))
        return any(self.step.left in side.walk() for side in sides)
