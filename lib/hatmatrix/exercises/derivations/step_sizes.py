"""How many facts a step may use. The less the rest of the proof does, the fewer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from hatmatrix.exercises.derivations.goals import Goal, count_matrix_inverses
from hatmatrix.exercises.derivations.substitutions import (
    gives_name,
    is_applied_directly,
    is_substitution,
    substitute_names,
)
from hatmatrix.proof import Fact, Judgement, Step, Term
from hatmatrix.proof.checking.justification import (
    Justification,
    collect_written_names,
    is_condition,
    is_routine,
)
from hatmatrix.proof.checking.review import clears_inverse
from hatmatrix.proof.syntax.scope import Claim
from hatmatrix.proof.syntax.terms import MOMENTS, transpose_term

_SUMS = ("add", "sub")


class Context(IntEnum):
    """What the rest of a proof contributes to one step. docs/marking.md has each cap."""

    NOTHING = auto()
    RESTATEMENT = auto()
    ALGEBRA = auto()
    FACTS = auto()


def _count_bracketed_sums(term: Term) -> int:
    """Look no deeper than a moment's argument: distributing in it brings no fact closer."""
    own_count = 0 if term.op in _SUMS else sum(arg.op in _SUMS for arg in term.args)
    if term.op in MOMENTS:
        return own_count
    if term.op == "norm":  # its operand is both factors of a product
        own_count *= 2
    return own_count + sum(map(_count_bracketed_sums, term.args))


def _count_products_of_sums(term: Term) -> int:
    def has_sum_factor(factor: Term) -> bool:
        is_product = factor.op in ("mul", "transpose")
        return factor.op in _SUMS or (is_product and any(map(has_sum_factor, factor.args)))

    products = (part for part in term.walk() if part.op in ("mul", "norm"))
    return sum(all(map(has_sum_factor, product.args)) for product in products)


def _measure_largest_moment(term: Term) -> tuple[int, bool]:
    """Return the most names inside one moment, and whether that is the moment of a product."""
    return max(
        (
            (len(collect_written_names(part)), part.args[0].op == "mul")
            for part in term.walk()
            if part.op in MOMENTS
        ),
        default=(0, False),
    )


def _is_expansion(before: Term, after: Term, counts_single_bracket: bool = True) -> bool:
    """Return whether `after` has multiplied out brackets of `before`, or split a moment."""
    return (
        _measure_largest_moment(after) < _measure_largest_moment(before)
        or _count_products_of_sums(after) < _count_products_of_sums(before)
        or (counts_single_bracket and _count_bracketed_sums(after) < _count_bracketed_sums(before))
    )


def _collect_equations(judgement: Judgement) -> set[Claim]:
    """Return the equations that a step uses, other than symmetries."""
    claims = (claim for fact in judgement.facts if not is_condition(fact) for claim in fact.claims)
    return {claim for claim in claims if claim.left != transpose_term(claim.right)}


def _quotes_fact(judgement: Judgement) -> bool:
    """Return whether a step keeps one side of its only result, and writes out the other."""
    claims = [c for fact in judgement.facts if not gives_name(fact) for c in fact.claims]
    sides = {judgement.step.left, judgement.step.right}
    return len(claims) == 1 and bool(sides & {claims[0].left, claims[0].right})


@dataclass(frozen=True)
class StepSizes:
    """`results` are the proof's own, which are never counted."""

    goal: Goal
    most_facts: int
    results: Mapping[Fact, object]

    def select_counted(self, facts: Iterable[Fact]) -> list[Fact]:
        return [fact for fact in facts if fact not in self.results and not is_routine(fact)]

    def is_small(self, step: Step, facts: Justification, context: Context = Context.FACTS) -> bool:
        if sum(fact not in self.results for fact in facts) <= self.most_facts:
            return True
        if context == Context.NOTHING:
            return False
        counted = self.select_counted(facts)
        # A step that only replaces written parts by their given values has no cap.
        if counted and (
            all(is_applied_directly(fact, step, facts) for fact in counted)
            or is_substitution(self.goal.scope, step, facts)
        ):
            return True
        match context:
            case Context.RESTATEMENT:
                products = {_count_products_of_sums(side) for side in (step.left, step.right)}
                return len(counted) + len(products) - 1 <= self.most_facts
            case Context.ALGEBRA:
                return len(counted) <= self.most_facts + 1
        result_count = sum(fact.kind != "definition" for fact in counted)
        return result_count <= self.most_facts + 2 and not self.goal.is_restated_by(step.claim)

    def _measure_size(self, judgement: Judgement) -> int:
        """Return the count of a step's facts, or 0 if a reader can see each of them act."""
        is_setup = clears_inverse(judgement) or _quotes_fact(judgement)
        step = judgement.step
        if is_substitution(self.goal.scope, step, judgement.facts) or (
            is_setup and not (self.goal.appears_in([step]) or self.goal.shares_side(step.claim))
        ):
            return 0
        return len(self.select_counted(judgement.facts))

    def _uses_result(self, judgement: Judgement) -> bool:
        facts = self.select_counted(judgement.facts)
        return judgement.step.relation != "=" or any(fact.kind != "definition" for fact in facts)

    def _assess_contribution(self, other: Judgement, main: Judgement, precedes: bool) -> Context:
        """Return what the step `other` does for `main`, which it `precedes` or follows."""
        if other.step.relation != "=":
            return Context.FACTS
        scope, step, facts = self.goal.scope, other.step, other.facts
        is_within_moment = step.left.op == step.right.op in MOMENTS
        if self.select_counted(facts) and not is_substitution(scope, step, facts, is_within_moment):
            # A step whose facts `main` needs as well has not made it any easier.
            own_claims = {claim for fact in self.results for claim in fact.claims}
            is_new = _collect_equations(other) - _collect_equations(main) - own_claims
            return Context.FACTS if is_new else Context.RESTATEMENT
        if any(fact in self.results for fact in other.facts):
            return Context.RESTATEMENT
        left, right = substitute_names(scope, step, facts)
        if count_matrix_inverses(right) < count_matrix_inverses(left):
            is_helpful = True
        elif _is_expansion(left, right):  # after a step that gives the goal, this only tidies up
            # Opening one bracket does too little for a step that gives the goal with no reason.
            is_prepared = (
                main.step.reason
                or main.step.prose
                or _is_expansion(left, right, counts_single_bracket=False)
            )
            is_helpful = bool(precedes and is_prepared) or not self.goal.is_reached_by([main.step])
        else:  # a proof that runs backwards factors what the facts have introduced
            subjects = (collect_written_names(fact.claims[0].left) for fact in main.facts)
            is_backwards = any(map(collect_written_names(left).issuperset, filter(None, subjects)))
            is_helpful = not precedes and is_backwards and _is_expansion(right, left)
        return Context.ALGEBRA if is_helpful else Context.RESTATEMENT

    def find_main_step(self, support: Sequence[Judgement]) -> tuple[Judgement, Context]:
        """Return the largest step of a complete proof, and the most that another contributes.

        `support` is in the order written.
        """
        main = max(support, key=self._measure_size)
        if len(support) == 1:
            return main, Context.NOTHING
        if not self._measure_size(main):
            return main, Context.FACTS
        index = support.index(main)
        others = [other for other in support if other is not main]
        sides = {side for other in others for side in (other.step.left, other.step.right)}
        gives_goal = self.goal.is_reached_by([main.step])
        if sides.isdisjoint((main.step.left, main.step.right)) and not index:
            # `main` is only asserted, and the algebra and definitions that follow make use of it.
            others = [other for other in others if not gives_goal and self._uses_result(other)]
        contributions = (
            self._assess_contribution(other, main, other in support[:index]) for other in others
        )
        model_facts = (fact for fact in main.facts if fact not in self.results)
        if self.goal.step.relation == "=" and self.goal.is_implied_by(*model_facts):
            # `main` takes every fact that the goal needs, so the others' facts are redundant.
            contributions = (min(c, Context.ALGEBRA) for c in contributions)
        context = max(contributions, default=Context.RESTATEMENT)
        is_padded_goal = context == Context.RESTATEMENT and gives_goal
        return main, Context.NOTHING if is_padded_goal else context
