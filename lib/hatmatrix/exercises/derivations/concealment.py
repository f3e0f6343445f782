"""Recognizes a step whose text does not show the facts that it needs."""

from collections.abc import Collection
from dataclasses import replace

from hatmatrix.exercises.derivations.goals import (
    Goal,
    are_algebraically_equal,
    contains_product,
    count_matrix_inverses,
    is_matrix_inverse,
    is_refuted,
)
from hatmatrix.exercises.derivations.step_sizes import StepSizes
from hatmatrix.exercises.derivations.substitutions import (
    gives_name,
    is_applied_directly,
    is_substitution,
    substitute_names,
)
from hatmatrix.proof import Derivation, Fact, Step, Term
from hatmatrix.proof.checking.justification import (
    Justification,
    count_leaves,
    defines_inverse,
)
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import make_identity

_MAX_EXTRA_HIDDEN_FACTS = 2


def _drop_inverses(term: Term) -> Term:
    if is_matrix_inverse(term):
        return make_identity(term.shape[0])
    return replace(term, args=tuple(map(_drop_inverses, term.args)))


def _needs_written_inverse(scope: Scope, step: Step, left: Term, right: Term) -> bool:
    """Return whether `left = right` cancels an inverse of `step` with a product that it lacks."""
    sides = step.left, step.right
    is_unwritten = any(
        not any(contains_product(_drop_inverses(side), part.args[0]) for side in sides)
        for side in sides
        for part in filter(is_matrix_inverse, side.walk())
        if part.args[0].op == "mul"
    )
    return is_unwritten and not are_algebraically_equal(scope, *map(_drop_inverses, (left, right)))


def _hides_cancellation(scope: Scope, step: Step, facts: Justification) -> bool:
    """Return whether a step cancels an inverse against a product that it never writes."""
    sides = step.left, step.right
    left, right = substitute_names(scope, step, facts)
    is_renaming = count_leaves(left) == count_leaves(right)
    if is_renaming or any(side.op == "identity" for side in sides):
        return False
    if all(map(gives_name, facts)) and _needs_written_inverse(scope, step, left, right):
        return True
    return any(
        not any(contains_product(side, part.args[0]) for side in sides)
        for fact in facts
        if fact.kind == "definition"
        and (defines_inverse(fact) or not count_matrix_inverses(*sides))
        for part in filter(is_matrix_inverse, fact.claims[0].right.walk())
    )


def _find_replaced_parts(left: Term, right: Term) -> tuple[Term, Term]:
    """Return the smallest subterms outside of which `left` and `right` are written alike."""
    if (left.op, left.value, len(left.args)) == (right.op, right.value, len(right.args)):
        pairs = [pair for pair in zip(left.args, right.args, strict=True) if pair[0] != pair[1]]
        if len(pairs) == 1 and pairs[0][0].shape == pairs[0][1].shape:
            return _find_replaced_parts(*pairs[0])
    return left, right


def _copies_goal(goal: Goal, step: Step) -> bool:
    """Return whether the result of `step` could be copied from the goal, and not computed."""
    value = goal.step.right
    is_copied = count_leaves(step.right) == count_leaves(value) and are_algebraically_equal(
        goal.scope, step.right, value
    )
    is_quoted = bool(value.args) and value in step.right.walk() and value not in step.left.walk()
    return is_copied or is_quoted or goal.is_restated_by(step.claim)


def _substitutes_solved_goal(goal: Goal, step: Step, facts: Justification) -> bool:
    """Return whether `step` replaces a name by the value that the goal gives it."""
    old, new = _find_replaced_parts(step.left, step.right)
    return (
        old.op == "name"
        and old != step.left
        and not is_substitution(goal.scope, step, facts)
        and not goal.is_implied_by()
        and goal.is_implied_by(Derivation((replace(step, left=old, right=new),)).fact)
    )


def _is_false_replacement(scope: Scope, step: Step) -> bool:
    """Return whether `step` substitutes an equation that is false alone, as M y = M eps does."""
    old, new = _find_replaced_parts(step.left, step.right)
    return old != step.left and is_refuted(scope, old, new)


def _is_hidden(fact: Fact, step: Step, facts: Justification, sizes: StepSizes) -> bool:
    """Return whether what `fact` replaces is neither in `step` nor in a result that it uses."""
    claims = (other.claims[0] for other in facts if other in sizes.results)
    steps = (step, *(replace(step, left=claim.left, right=claim.right) for claim in claims))
    return not any(is_applied_directly(fact, other, facts) for other in steps)


def _omits_operations(
    sizes: StepSizes, step: Step, facts: Justification, uncited: Collection[Fact]
) -> bool:
    """Return whether `step` hides many facts, or any on the way to a result known beforehand."""
    goal = sizes.goal
    counted = [fact for fact in sizes.select_counted(facts) if fact not in goal.abbreviations]
    inverses = [fact for fact in uncited if defines_inverse(fact)]
    hidden = [
        f for f in (*counted, *inverses) if f in uncited and _is_hidden(f, step, facts, sizes)
    ]
    if not hidden or is_substitution(goal.scope, step, facts):
        return False
    are_names = all(map(gives_name, hidden))
    if len(hidden) > sizes.most_facts + _MAX_EXTRA_HIDDEN_FACTS and not are_names:
        return True
    uses_result = any(f in sizes.results for f in facts) and not are_names
    has_further_operation = inverses or uses_result or _hides_cancellation(goal.scope, step, facts)
    return len(counted) + bool(has_further_operation) > sizes.most_facts and (
        _copies_goal(goal, step) or (step.right.op == "zero" and len(hidden) > 1)
    )


def conceals_facts(
    sizes: StepSizes, step: Step, facts: Justification, cited: Collection[Fact]
) -> bool:
    """Return whether `step` exceeds the smallest cap with facts that it does not show or cite."""
    goal, counted = sizes.goal, sizes.select_counted(facts)
    cited_claims = {fact.claims for fact in cited}
    uncited = [fact for fact in facts if fact.claims not in cited_claims]
    unnamed = sizes.select_counted(uncited)
    if not unnamed or step.relation != "=":
        return False
    if _omits_operations(sizes, step, facts, uncited):
        return True
    hides_cancellation = _hides_cancellation(goal.scope, step, facts)
    if len(counted) + hides_cancellation <= sizes.most_facts:
        return False
    if _substitutes_solved_goal(goal, step, facts):
        return True
    # A reason that names all but one definition is complete enough.
    if unnamed != counted and [fact.kind for fact in unnamed] == ["definition"]:
        return False
    return (
        hides_cancellation
        or _is_false_replacement(goal.scope, step)
        or (step.left != goal.step.left and goal.is_substituted_in(step.claim))
    )
