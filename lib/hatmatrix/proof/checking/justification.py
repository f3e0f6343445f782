"""The search for a small set of facts that implies a step."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from hatmatrix.proof.algebra.prover import QUICK_STEP_LIMIT
from hatmatrix.proof.checking import citations, verdicts
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.terms import Term, make_term

type Justification = tuple[Fact, ...]

_SINGLE_FACT_STEP_LIMIT = QUICK_STEP_LIMIT // 10
_SEARCH_STEP_LIMIT = QUICK_STEP_LIMIT // 4


def is_condition(fact: Fact) -> bool:
    """Return whether `fact`, like A3, is a given that contains no equation."""
    return fact.kind == "given" and all(claim.relation != "=" for claim in fact.claims)


def defines_inverse(fact: Fact) -> bool:
    """Return whether `fact` only names an inverse, like C := (X'X)^-1."""
    body = fact.claims[0].right
    return fact.kind == "definition" and body.op == "power" and body.value == -1


def is_routine(fact: Fact) -> bool:
    """Return whether `fact` is a condition, a symmetry or a cancellation, which go unsaid."""

    def is_routine_claim(claim: Claim) -> bool:
        return claim.relation != "=" or any(
            one == make_term("transpose", other) or (one.op, other.op) == ("mul", "identity")
            for one, other in ((claim.left, claim.right), (claim.right, claim.left))
        )

    return defines_inverse(fact) or all(map(is_routine_claim, fact.claims))


@lru_cache(maxsize=8192)
def is_implied_by(
    scope: Scope, claim: Claim, facts: Justification, step_limit: int = QUICK_STEP_LIMIT
) -> bool:
    return verdicts.is_implied(scope, claim, facts, step_limit)


@lru_cache(maxsize=8192)
def collect_written_names(*terms: Term) -> frozenset[str]:
    """Return the names in `terms`, without looking into definitions."""
    parts = (part for term in terms for part in term.walk())
    return frozenset(part.value for part in parts if part.op in ("name", "call"))


def count_leaves(*terms: Term) -> Counter[Any]:
    """Count each name in `terms`, and each number other than 1."""
    parts = (part for term in terms for part in term.walk())
    leaves = (part.value for part in parts if part.op in ("name", "call", "number"))
    return Counter(leaf for leaf in leaves if leaf != 1)


def _iter_relevant_layers(scope: Scope, claim: Claim, pool: Sequence[Fact]) -> Iterator[list[Fact]]:
    """Yield the facts that could rewrite `claim`, then those that could rewrite theirs, etc."""
    sizes = frozenset(scope.get_names_of_kind("size"))
    names = collect_written_names(claim.left, claim.right)
    remaining = list(pool)
    if not scope.has_moments(claim.left, claim.right):
        remaining = [f for f in remaining if not all(scope.has_moments(c.left) for c in f.claims)]

    def list_side_names(fact: Fact) -> list[frozenset[str]]:
        return [collect_written_names(s) - sizes for c in fact.claims for s in (c.left, c.right)]

    def is_relevant(fact: Fact) -> bool:
        if fact.kind == "definition":
            return fact.claims[0].left.value in names
        side_names = list(filter(None, list_side_names(fact)))
        return not side_names or any(side <= names for side in side_names)

    while layer := [fact for fact in remaining if is_relevant(fact)]:
        yield layer
        remaining = [fact for fact in remaining if fact not in layer]
        names = names.union(*(side for fact in layer for side in list_side_names(fact)))
    if remaining:
        yield remaining


def _minimize_facts(scope: Scope, claim: Claim, facts: Justification, limit: int) -> Justification:
    """Drop each of `facts` that `claim` does not need, trying the last ones first."""
    pending = [facts[: len(facts) // 2], facts[len(facts) // 2 :]]
    while pending:
        chunk = pending.pop()
        reduced = tuple(fact for fact in facts if fact not in chunk)
        if chunk and is_implied_by(scope, claim, reduced, limit):
            facts = reduced
        elif len(chunk) > 1:
            pending += [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
    return facts


def _iter_justifications(
    scope: Scope, claim: Claim, cited: Justification, pool: Sequence[Fact]
) -> Iterator[Justification]:
    """Yield minimal sets of facts that imply `claim`, the cheapest to find first."""
    if is_implied_by(scope, claim, ()):
        yield ()
        return
    if cited and is_implied_by(scope, claim, cited):
        yield _minimize_facts(scope, claim, cited, QUICK_STEP_LIMIT)
    layers = list(_iter_relevant_layers(scope, claim, pool))
    for fact in layers[0] if layers else ():
        if is_implied_by(scope, claim, (fact,), _SINGLE_FACT_STEP_LIMIT):
            yield (fact,)
    attempts, candidates = [], cited
    for layer in layers:
        relevant = {*candidates, *layer}
        candidates = tuple(dict.fromkeys((*cited, *(fact for fact in pool if fact in relevant))))
        attempts.append((candidates, _SEARCH_STEP_LIMIT))
    # Redundant lemmas can make rewriting diverge, so the axioms are also tried alone.
    axioms = tuple(fact for fact in candidates if fact.kind in ("definition", "given"))
    for facts, limit in [*attempts, (axioms, QUICK_STEP_LIMIT), (candidates, QUICK_STEP_LIMIT)]:
        if is_implied_by(scope, claim, facts, limit):
            found = _minimize_facts(scope, claim, facts, limit)
            yield found
            for excluded in (fact for fact in found if not is_routine(fact)):
                others = tuple(fact for fact in facts if fact != excluded)
                if is_implied_by(scope, claim, others, limit):
                    yield _minimize_facts(scope, claim, others, limit)
            if limit == QUICK_STEP_LIMIT:
                return


def find_justification(
    scope: Scope,
    claim: Claim,
    cited: Justification,
    pool: Sequence[Fact],
    is_acceptable: Callable[[Justification], bool],
) -> Justification | None:
    """Return the first acceptable justification of `claim`, or else the smallest, or None.

    `cited` facts are preferred, then the earlier ones in `pool`. A lemma is proved only if used.
    """
    smallest = None
    for facts in _iter_justifications(scope, claim, cited, pool):
        proved = {f: citations.prove_lemma(scope, f) if f.kind == "lemma" else f for f in facts}
        if invalid := {fact for fact, result in proved.items() if result is None}:
            cited = tuple(fact for fact in cited if fact not in invalid)
            pool = [fact for fact in pool if fact not in invalid]
            return find_justification(scope, claim, cited, pool, is_acceptable)
        justification = tuple(filter(None, proved.values()))
        if is_acceptable(justification):
            return justification
        smallest = min(smallest or justification, justification, key=len)
    return smallest
