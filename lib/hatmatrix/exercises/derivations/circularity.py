"""Finds the step of a proof that relies on the goal."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from hatmatrix.exercises.derivations.goals import Goal
from hatmatrix.exercises.derivations.restatements import asserts_goal
from hatmatrix.proof import Derivation, Judgement, Step, Term
from hatmatrix.proof.checking.fragments import CONSEQUENCE_WORDS
from hatmatrix.proof.checking.justification import is_routine
from hatmatrix.proof.checking.review import Review
from hatmatrix.proof.checking.written_proofs import WrittenProof

_SUPPOSITION = re.compile(r"(?i)\b(assum(e|ing)|suppose)( that)?$")
_KNOWN = re.compile(r"(?i)\b(?:known?|told)\b(?!.*\b(?:so|hence|thus|therefore)\b)")
_CONSEQUENCE = re.compile(rf"(?i)(?:which )?(?:{CONSEQUENCE_WORDS})\b")
_INFERENCE = re.compile(rf"(?i)\b(?:{CONSEQUENCE_WORDS}|since|because|as|by)\b")
# After a step, these words comment on its result and are no premise of it.
_COMMENT = re.compile(r"(?i)(which|that|this|i\.?e|as|so|hence|thus|showing|proving)\b")


def _iter_aligned_parts(left: Term, right: Term) -> Iterator[tuple[Term, Term]]:
    """Yield each pair of subterms that have the same position in `left` and `right`."""
    yield left, right
    if (left.op, len(left.args)) == (right.op, len(right.args)):
        for pair in zip(left.args, right.args, strict=True):
            yield from _iter_aligned_parts(*pair)


def _find_written_step(steps: Sequence[Step], judgement: Judgement) -> Step | None:
    """Return the step of `judgement` as written: the review may have replaced its left side."""
    key = judgement.line, judgement.step.right
    return next((step for step in steps if (step.line, step.right) == key), None)


@dataclass(frozen=True)
class CircularityCheck:
    goal: Goal
    prompt: str
    proof: WrittenProof
    review: Review

    def works_from_goal(self) -> bool:
        """Return whether the proof reaches a = a, or rewrites one side of the stated goal."""
        goal = self.goal
        derivations = [derivation for _, derivation in self.proof.chains]
        return any(
            step.left == step.right and step.typed_sides[0] == step.typed_sides[1]
            for derivation in derivations
            for step in derivation.steps
        ) or any(
            first.claim == goal.step.claim
            and len(second.steps) == 1
            and second.last == goal.step.right
            and second.first != goal.step.left
            and not (second.steps[0].reason or second.steps[0].prose)
            for first, second in pairwise(derivations)
        )

    def has_consequence(self, run: Sequence[Judgement]) -> bool:
        """Return whether `run` is one chain that states the goal, and is followed by "so"."""
        steps = tuple(judgement.step for judgement in run)
        following = (b for a, b in pairwise(self.review.judgements) if a is run[-1])
        return (
            all(first.right == second.left for first, second in pairwise(steps))
            and any(_CONSEQUENCE.match(judgement.step.prose) for judgement in following)
            and self.goal.is_restated_by(Derivation(steps).claim)
        )

    def _get_chain(self, judgement: Judgement) -> tuple[Step, ...]:
        chains = (derivation.steps for _, derivation in self.proof.chains)
        return next(
            (steps for steps in chains if _find_written_step(steps, judgement)), (judgement.step,)
        )

    def _is_derived_again(self, judgement: Judgement) -> bool:
        """Return whether other chains follow `judgement`, and then one that states the goal."""
        derivations = (derivation for _, derivation in self.proof.chains)
        later = [*dropwhile(lambda d: not _find_written_step(d.steps, judgement), derivations)][1:]
        states_goal = [self.goal.is_restated_by(derivation.claim) for derivation in later]
        is_known = bool(_KNOWN.search(judgement.step.prose)) and any(states_goal)
        return is_known or (False, True) in pairwise(states_goal)

    def _is_goal_as_premise(self, judgement: Judgement) -> bool:
        """In a sentence that does not announce it, the goal is a premise of what follows."""
        inline_lines = {chain.line for chain, _ in self.proof.chains if chain.is_inline}
        others = (j for j in self.review.judgements if j is not judgement)
        is_inline, is_accepted = judgement.line in inline_lines, judgement.status == "ok"
        steps = self._get_chain(judgement)
        written_step = _find_written_step(steps, judgement) or judgement.step
        is_assertion = is_accepted and not judgement.step.reason and len(steps) == 1
        return (
            (is_inline or is_assertion)
            and any(other.line >= judgement.line for other in others)
            and self.goal.is_restated_by(written_step.claim)
            and (not is_accepted or self._is_derived_again(judgement))
        )

    def _cites_goal(self, judgement: Judgement) -> bool:
        step, goal = judgement.step, self.goal
        claims = [c for equation in self.review.parse_cited_claims(step).values() for c in equation]
        if _SUPPOSITION.search(step.prose):
            claims.append(step.claim)
        return any(goal.is_restated_by(c) or goal.is_substituted_in(c) for c in claims)

    def _substitutes_goal(self, judgement: Judgement) -> bool:
        """Return whether a step with no reason replaces the goal's left side by its right."""
        step, goal = judgement.step, self.goal.step
        is_part = step.left != goal.left and not step.reason
        return is_part and (goal.left, goal.right) in _iter_aligned_parts(step.left, step.right)

    def _follows_from_words(self, judgement: Judgement) -> bool:
        """Return whether a step needs a fact, and its only premise is the goal in words."""
        step, review = judgement.step, self.review
        needs_fact = any(not is_routine(f) and f not in review.results for f in judgement.facts)
        if not needs_fact or any(review.match_reason(step).values()):
            return False
        if step.reason and not _COMMENT.match(step.reason):
            premise = step.reason
        else:
            # A premise introduces a short chain, or the first step of a long one if that is large.
            steps = self._get_chain(judgement)
            is_large = sum(not is_routine(fact) for fact in judgement.facts) > 1
            prose = steps[0].prose if len(steps) <= 2 else step.prose if is_large else ""
            premise = prose if _INFERENCE.search(prose) else ""
        return bool(premise) and asserts_goal(premise, self.goal, self.prompt)

    def find_circular_step(
        self, iter_concluding_runs: Callable[[], Iterator[Sequence[Judgement]]]
    ) -> Judgement | None:
        """Return a step that assumes the goal, or cites it, before it has been derived."""
        judgements = self.review.judgements
        for judgement in (*self.review.rejected_asides, *judgements):
            if self._is_goal_as_premise(judgement):
                return judgement
        tests = self._cites_goal, self._substitutes_goal, self._follows_from_words
        for index, judgement in enumerate(judgements):
            if any(test(judgement) for test in tests) and not any(
                all(j in judgements[:index] for j in run) for run in iter_concluding_runs()
            ):
                return judgement
        return None
