"""Finds the step of a complete proof that leaves out too much."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hatmatrix.exercises.derivations.concealment import conceals_facts
from hatmatrix.exercises.derivations.step_sizes import Context, StepSizes
from hatmatrix.proof import Fact, Judgement, Step
from hatmatrix.proof.checking.justification import Justification, is_routine
from hatmatrix.proof.checking.review import Review


def _find_large_step(
    review: Review, sizes: StepSizes, support: Sequence[Judgement]
) -> Judgement | None:
    """Return the largest step in `support`, if it is too large for what the others do."""
    main, context = sizes.find_main_step(support)
    is_small_step = partial(sizes.is_small, context=context)
    if context == Context.NOTHING and review.results.keys().isdisjoint(main.facts):
        # Restating the goal makes it no smaller.
        goal_step = replace(sizes.goal.step, line=main.line)
        if (leap := Review(review.facts, is_small_step).judge_step(goal_step)).facts:
            main = leap
    if is_small_step(main.step, main.facts):
        return None
    facts = review.facts
    other_facts = {fact for j in support if j is not main for fact in j.facts}
    needs_whole_proof = other_facts and other_facts <= set(main.facts)
    if needs_whole_proof and sizes.goal.get_opposite_side(main.step.left):
        # A shorter route counts only if the reason names it, and then it was found first.
        allowed = (fact for fact in facts.candidates if fact in main.facts or is_routine(fact))
        facts = replace(facts, allowed=tuple(allowed))
    # The proof's own results may follow from this very step, so they are not available.
    judgement = Review(facts, is_small_step).judge_step(main.step)
    if judgement.status == "ok":
        return None
    return main if main.status != "ok" and not judgement.facts else judgement


def _collect_cited_facts(review: Review, sizes: StepSizes, step: Step) -> list[Fact]:
    """Return the facts that the reason of `step` names, or that the proof quotes or labels."""
    words = {word for j in review.judgements for word in j.step.prose.split()}
    equations = review.parse_cited_claims(step)
    return [
        *(
            fact
            for phrase, facts in review.match_reason(step).items()
            # An equation that needs several facts is itself a claim to be derived.
            if phrase not in equations or len(sizes.select_counted(facts)) <= sizes.most_facts
            for fact in facts
        ),
        *(fact for fact in review.restated_facts if fact.kind != "definition"),
        *(fact for fact in review.facts.scope.givens if fact.text in words),
    ]


def _shows_facts(sizes: StepSizes, cited: list[Fact], step: Step, facts: Justification) -> bool:
    return not conceals_facts(sizes, step, facts, cited)


def _find_concealed_leap(
    review: Review, sizes: StepSizes, support: Sequence[Judgement]
) -> Judgement | None:
    """Return a step in `support` that needs several facts, and does not show them."""
    for index, judgement in enumerate(review.judgements):
        step = judgement.step
        if judgement not in support:
            continue
        is_small_step = partial(_shows_facts, sizes, _collect_cited_facts(review, sizes, step))
        if not is_small_step(step, judgement.facts):
            earlier = review.judgements[:index]
            results = {f: run for f, run in review.results.items() if run[-1] in earlier}
            retried = Review(review.facts, is_small_step, results=results).judge_step(step)
            if retried.status != "ok":
                return retried
    return None


def find_leap(review: Review, sizes: StepSizes, support: Sequence[Judgement]) -> Judgement | None:
    """Return a leap among `support`, which are the steps of `review` that give the goal."""
    return _find_large_step(review, sizes, support) or _find_concealed_leap(review, sizes, support)
