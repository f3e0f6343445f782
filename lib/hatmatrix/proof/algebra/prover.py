"""The proof search: whether an equation follows, for all sizes, from a list of facts."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice, product

from hatmatrix.proof.algebra.normal_form.expansion import Expander
from hatmatrix.proof.algebra.normal_form.polynomials import Poly
from hatmatrix.proof.syntax.dependencies import compute_moment_order
from hatmatrix.proof.syntax.quantifiers import has_distinct_indices, has_operation, is_limit_claim
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope, StepBudget, UndecidedError
from hatmatrix.proof.syntax.terms import MOMENTS, Term, make_part, make_term, transpose_term

QUICK_STEP_LIMIT, THOROUGH_STEP_LIMIT = 25_000, 100_000
_NEW_RULES_PER_ROUND = (0, 6, 20, 100)  # rules that completion may add in each round
# Their arguments are opaque once expanded, so new rules require re-expansion.
_OPAQUE_OPERATIONS = (*MOMENTS, "call", "log", "rank", "det", "sqrt", "norm", "sum")


def make_expander(
    scope: Scope, facts: Sequence[Fact], step_limit: int, shortest_first: bool = True
) -> Expander:
    """Return an expander whose rewrite system assumes `facts`."""
    return _make_expander(scope, facts, StepBudget(step_limit), shortest_first)


def _make_expander(
    scope: Scope, facts: Sequence[Fact], budget: StepBudget, shortest_first: bool
) -> Expander:
    expandable_names = {fact.claims[0].left.value for fact in facts if fact.kind == "definition"}
    claims = get_assumed_claims(scope, facts)
    # A step that cites "X'X invertible" may use that C is its inverse.
    inverses = [make_term("power", c.left, value=-1) for c in claims if c.relation == "invertible"]
    expandable_names |= {
        symbol.name for symbol in scope.symbols.values() if symbol.body in inverses
    }
    result = Expander(scope, expandable_names, claims, budget, shortest_first)
    _assume_facts(result, facts)
    return result


@dataclass
class _SearchRecord:
    """A search takes at least `step_count` steps. It has ended if `result` is not None."""

    step_count: int = 0
    result: bool | None = None


@lru_cache(maxsize=4096)
def _get_search_record(*key: Hashable) -> _SearchRecord:
    return _SearchRecord()


def run_search(
    search: Callable[..., bool],
    arguments: tuple[Hashable, ...],
    scope: Scope,
    facts: Sequence[Fact],
    step_limit: int,
    shortest_first: bool,
) -> bool:
    """Return whether `search(expander, facts, *arguments)` succeeds within `step_limit` steps.

    It is run again only if it reached a lower limit before, so its result is that of a first run.
    """
    record = _get_search_record(search, arguments, scope, tuple(facts), shortest_first)
    if record.result is None and record.step_count <= step_limit:
        budget, result = StepBudget(step_limit), False
        with suppress(UndecidedError, RecursionError):  # derivatives can exceed the recursion limit
            result = search(_make_expander(scope, facts, budget, shortest_first), facts, *arguments)
        record.step_count = step_limit - budget.remaining_steps
        record.result = result if budget.remaining_steps >= 0 else None
    return bool(record.result) and record.step_count <= step_limit


def get_assumed_claims(scope: Scope, facts: Sequence[Fact]) -> list[Claim]:
    """Return the claims of `facts` that hold at each sample size, apart from definitions."""
    claims = (claim for fact in facts if fact.kind != "definition" for claim in fact.claims)
    return [c for c in claims if not (is_limit_claim(scope, c) or _inverts_pairwise(scope, c))]


def _inverts_pairwise(scope: Scope, claim: Claim) -> bool:
    """An inverse for each i ≠ j would invert its factors even where no such pair exists."""
    parts = scope.iter_reachable(claim.left, claim.right)
    operands = [part.args[0] for part in parts if part.op == "power" and part.value < 0]
    if claim.relation in ("invertible", "positive definite"):
        operands.append(claim.left)
    return any(not operand.is_scalar and has_distinct_indices(operand) for operand in operands)


def _iter_blocks(term: Term, block: Term) -> Iterator[Term]:
    """Yield the blocks of `term`, partitioned like `block`."""
    rows, columns = block.value
    for row, column in product(range(len(rows)), range(len(columns))):
        yield make_part(term, rows, columns, row, column)


def _iter_differences(claim: Claim) -> Iterator[Term]:
    """Yield terms that are 0 by the equation `claim`, in the forms that make useful rules."""
    difference = make_term("sub", claim.left, claim.right)
    block = next((side for side in (claim.left, claim.right) if side.op == "block"), None)
    yield from _iter_blocks(difference, block) if block else [difference]
    indices = difference.free_indices
    if not indices or len(indices) > 2:
        return
    # It holds for each index, so it holds for the column, diagonal or matrix of its values.
    first, last = indices[0], indices[-1]
    if len(indices) == 2:
        weights = [make_term("mul", first, transpose_term(last))] if difference.is_scalar else []
        weights += [last] if any(arg.op == "group" for arg in last.args) else []
    else:
        # The column's rule would cancel the summand before the diagonal could be formed.
        weights = [make_term("mul", first, transpose_term(first)), first]
    for weight in weights if difference.is_scalar else ():
        total = make_term("mul", difference, weight)
        for index in reversed(indices):
            total = make_term("sum", total, index)
        yield total


def _get_priority(scope: Scope, claim: Claim) -> tuple[bool, bool]:
    """Equations without moments come first, so that they apply inside the others' expectations.

    The variance of each entry comes last, once the covariance is known to be diagonal.
    """
    sides = claim.left, claim.right
    is_entry_variance = (
        len(claim.left.free_indices) == 1 and compute_moment_order(scope, *sides) > 1
    )
    return scope.has_moments(*sides), is_entry_variance


def _assume_facts(expander: Expander, facts: Sequence[Fact], in_expectation: bool = False) -> None:
    claims = get_assumed_claims(expander.scope, facts)
    for claim in claims:
        if claim.relation in ("invertible", "positive definite") and not claim.left.is_scalar:
            expander.expand(make_term("power", claim.left, value=-1))
    equations = sorted(
        (claim for claim in claims if claim.relation == "="),
        key=partial(_get_priority, expander.scope),
    )
    for difference in chain.from_iterable(map(_iter_differences, equations)):
        if in_expectation and expander.scope.is_random(difference):
            difference = make_term("E", difference)
        poly = expander.expand(difference)
        # There may be no pair i ≠ j, so such a hypothesis is used only through its sum.
        if has_distinct_indices(difference):
            expander.indexer.recognize_diagonal(poly, difference)
            continue
        expander.rules.assume(poly)
        if in_expectation or difference.is_scalar:
            expander.rules.assume(expander.clear_denominators(poly))


def is_provable(
    scope: Scope, left: Term, right: Term, facts: Sequence[Fact], step_limit: int
) -> bool:
    """Return True only if `facts` imply `left = right` wherever both sides are defined."""
    difference = make_term("sub", left, right)
    block = next((side for side in (left, right) if side.op == "block"), None)
    return _is_zero(scope, difference, facts, step_limit) or bool(
        block
        and all(_is_zero(scope, x, facts, step_limit) for x in _iter_blocks(difference, block))
    )


def _is_zero(scope: Scope, difference: Term, facts: Sequence[Fact], step_limit: int) -> bool:
    return any(
        run_search(_reduces_to_zero, (difference,), scope, facts, step_limit, shortest_first)
        for shortest_first in (True, False)
    )


def _reduces_to_zero(expander: Expander, facts: Sequence[Fact], difference: Term) -> bool:
    rules = expander.rules
    has_opaque_arguments = has_operation(expander.scope, _OPAQUE_OPERATIONS, difference)
    remainder = expander.expand(difference)
    for max_new_rules in _NEW_RULES_PER_ROUND:
        added_count = 0
        for _ in islice(rules.complete(), max_new_rules):
            added_count += 1
            if not (remainder := rules.reduce(remainder)):
                return True
        if not remainder or not expander.clear_denominators(remainder):
            return True
        if has_opaque_arguments:
            expander.expanded.clear()
            _assume_facts(expander, facts, in_expectation=True)
            if not expander.clear_denominators(remainder := expander.expand(difference)):
                return True
        if max_new_rules and _is_zero_by_cancellation(expander, remainder, difference):
            return True
        if added_count < max_new_rules:
            break
    rules.equate_transposed_scalars(remainder)
    return not rules.reduce(remainder)


def _is_zero_by_cancellation(expander: Expander, remainder: Poly, difference: Term) -> bool:
    """A real matrix D is zero if D'D is, or if an invertible matrix times D is."""
    algebra = expander.algebra
    if difference.is_scalar or len(remainder) > 12:
        return False
    transposed = algebra.transpose(remainder)
    products = [(transposed, remainder), (remainder, transposed)]
    for term, poly in expander.inverted:
        products += [(poly, remainder)] if term.shape[0] == difference.shape[0] else []
        products += [(remainder, poly)] if term.shape[0] == difference.shape[1] else []
    return any(
        not expander.clear_denominators(expander.rules.reduce(algebra.multiply(*pair)))
        for pair in products
    )
