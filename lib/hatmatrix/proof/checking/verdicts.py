"""The verdict on one claim, from the prover and the refuter, with the assumptions used."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from hatmatrix.proof.algebra import prover
from hatmatrix.proof.algebra.ambiguity import check_unambiguous
from hatmatrix.proof.algebra.claims import prove_claim
from hatmatrix.proof.algebra.definiteness import (
    NO_ASSUMPTIONS,
    Assumptions,
    collect_assumptions,
    prove_injective,
)
from hatmatrix.proof.algebra.side_conditions import check_side_conditions
from hatmatrix.proof.algebra.simplification import Simplifier
from hatmatrix.proof.checking.limits import add_implied_limits, make_limit_resolver
from hatmatrix.proof.evaluation import verification
from hatmatrix.proof.evaluation.instances import get_instances
from hatmatrix.proof.evaluation.refuter import Counterexample, find_counterexample
from hatmatrix.proof.syntax.declarations import get_definitions, parse_statement
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.givens.inference import generalize_shape
from hatmatrix.proof.syntax.givens.shapes import format_declaration
from hatmatrix.proof.syntax.printer import format_name_tex
from hatmatrix.proof.syntax.quantifiers import find_weakened_word, is_limit_claim
from hatmatrix.proof.syntax.scope import (
    AmbiguousTermError,
    Claim,
    Fact,
    Relation,
    Scope,
    UndecidedError,
)
from hatmatrix.proof.syntax.terms import MOMENTS, Term, transpose_term

NO_INSTANCE_MESSAGE = (
    "No example with $n > k > 1$ was found that satisfies all the givens, "
    "so they may contradict each other."
)


class DefaultShapeError(NotationError):
    """A statement was parsed, but its proof depends on a shape that no given states."""


@dataclass(frozen=True)
class Decision:
    verdict: Literal["proved", "refuted", "undecided"]
    assumptions: Assumptions = NO_ASSUMPTIONS
    counterexample: Counterexample | None = None
    reason: str = "Neither a proof nor a small counterexample was found."


def _resolve_limits(scope: Scope, *terms: Term) -> tuple[Scope, list[Term], Assumptions]:
    """Return the scope to work in, `terms` without limits, and the givens that this used."""
    check_unambiguous(scope, *terms)
    scope = add_implied_limits(scope, *terms)
    if not get_instances(scope).is_satisfiable():
        raise UndecidedError(NO_INSTANCE_MESSAGE)
    assumptions: set[Fact] = set()
    resolved = list(map(make_limit_resolver(scope, assumptions), terms))
    return scope, resolved, frozenset(assumptions)


def _resolve_claim(scope: Scope, claim: Claim) -> tuple[Scope, Claim, Assumptions]:
    scope, (left, right), assumptions = _resolve_limits(scope, claim.left, claim.right)
    return scope, replace(claim, left=left, right=right), assumptions


def check_well_defined(scope: Scope, *terms: Term) -> Assumptions:
    """Return the assumptions under which `terms` are defined, or raise `UndecidedError`.

    They include those that give a limit, a rank or a determinant its value.
    """
    scope, resolved, assumptions = _resolve_limits(scope, *terms)
    assumptions |= check_side_conditions(scope, *resolved)
    simplifier = Simplifier(scope, scope.symbols)
    for term in resolved:
        simplifier.simplify(term)
    return assumptions | simplifier.assumptions


def is_implied(scope: Scope, claim: Claim, facts: Sequence[Fact], step_limit: int) -> bool:
    """Return True only if `facts` imply `claim`, with what `check_well_defined` assumes."""
    with suppress(UndecidedError):
        if claim.relation == "=" and not is_limit_claim(scope, claim):
            # `check_well_defined` is slow, and most equations are settled without it.
            if not (assumptions := prove_claim(scope, claim, facts, step_limit)):
                return assumptions is not None
            conditions = check_well_defined(scope, claim.left, claim.right)
        else:
            conditions = check_well_defined(scope, claim.left, claim.right)
            scope, claim, _ = _resolve_claim(scope, claim)
            signs = [fact for fact in scope.givens if fact in conditions and claim.relation != "="]
            assumptions = prove_claim(scope, claim, [*facts, *signs], step_limit)
        return assumptions is not None and assumptions <= conditions | collect_assumptions(facts)
    return False


def verify_claim(scope: Scope, claim: Claim) -> None:
    """Raise `UndecidedError` unless `claim` passes the second check."""
    verification.verify_claim(*_resolve_claim(scope, claim)[:2])


@lru_cache(maxsize=4096)
def find_proof(
    scope: Scope,
    left: Term,
    right: Term,
    step_limit: int,
    results: tuple[Fact, ...] = (),
    relation: Relation = "=",
) -> Assumptions | None:
    """Return a minimal set of givens that proves the relation, or None without a proof.

    Raises `UndecidedError` if a side may be undefined, or the proof fails its second check.
    """
    scope, claim, assumptions = _resolve_claim(scope, Claim(relation, left, right))
    assumptions |= check_side_conditions(scope, claim.left, claim.right)
    search, candidates = _FactSearch(scope, claim), (*scope.givens, *results)
    if relation == "=":
        facts = search.prove_equation(candidates, assumptions, step_limit)
    else:
        facts = search.prove_inequality(candidates, step_limit)
    if facts is None:
        return None
    verification.verify_claim(scope, claim)
    return assumptions | search.further_assumptions | collect_assumptions(facts)


class _FactSearch:
    """The search for a minimal list of facts from which `claim` follows."""

    def __init__(self, scope: Scope, claim: Claim) -> None:
        self.scope, self.claim = scope, claim
        self.further_assumptions = NO_ASSUMPTIONS  # those that the last proof needed as well

    def prove_inequality(self, candidates: Sequence[Fact], step_limit: int) -> list[Fact] | None:
        """Properties, such as being invertible, are proved in the same way."""
        facts = self._select_facts(candidates, "=", ">", ">=", "positive definite")
        # The second check is far cheaper than a search that is bound to fail.
        is_plausible = verification.passes_second_check(self.scope, self.claim)
        if is_plausible and self._follows_from(facts, step_limit):
            return self._minimize_facts(facts, min_count=0)
        return None

    def prove_equation(
        self, candidates: Sequence[Fact], assumptions: Assumptions, step_limit: int
    ) -> list[Fact] | None:
        """`assumptions` are the givens that make the sides well defined."""
        facts = self._select_facts(candidates, "=")
        subset_limit = min(step_limit // 2, prover.QUICK_STEP_LIMIT)
        for attempt in self._iter_equation_attempts(facts, assumptions):
            limit = subset_limit if len(attempt) < len(facts) else step_limit
            if self._follows_from(attempt, limit):
                return self._minimize_facts(attempt, min_count=1)  # no facts were tried first
        return None

    def _iter_equation_attempts(
        self, facts: list[Fact], assumptions: Assumptions
    ) -> Iterator[list[Fact]]:
        scope = self.scope
        names = scope.collect_names(self.claim.left, self.claim.right)
        relevant_facts = [
            f for f in facts if all(scope.collect_names(c.left, c.right) <= names for c in f.claims)
        ]
        # An extra hypothesis can make rewriting diverge, so prefixes of `facts` are tried too.
        prefixes = [facts[:end] for end in range(len(facts))[::-1][:3]]
        inverses = [
            fact
            for fact in scope.givens
            if fact not in assumptions and fact.claims[0].relation == "invertible"
            if not fact.claims[0].left.is_scalar
        ]
        attempts = ([], relevant_facts, facts, *prefixes, facts + inverses)
        yield from map(list, dict.fromkeys(map(tuple, attempts)))
        if inferred := _infer_invertible_symbols(scope, names):
            yield inferred + facts

    def _select_facts(self, candidates: Sequence[Fact], *relations: str) -> list[Fact]:
        scope = self.scope
        facts = [
            fact
            for fact in candidates
            if any(c.relation in relations and not is_limit_claim(scope, c) for c in fact.claims)
        ]
        if scope.has_moments(self.claim.left, self.claim.right):
            return facts
        return [f for f in facts if not all(scope.has_moments(c.left) for c in f.claims[:2])]

    def _follows_from(self, facts: Sequence[Fact], step_limit: int) -> bool:
        assumed = [*get_definitions(self.scope), *facts]
        if (found := prove_claim(self.scope, self.claim, assumed, step_limit)) is not None:
            self.further_assumptions = found
        return found is not None

    def _minimize_facts(self, facts: list[Fact], min_count: int) -> list[Fact]:
        for fact in facts[::-1]:  # in reverse, so that A5 is dropped before A1 and A2
            rest = [other for other in facts if other is not fact]
            if len(rest) >= min_count and self._follows_from(rest, prover.QUICK_STEP_LIMIT // 2):
                facts = rest
        return facts


def _infer_invertible_symbols(scope: Scope, names: set[str]) -> list[Fact]:
    """Return that each square symbol in `names` is invertible, if it is a factor of what is."""
    facts = []
    for name in scope.get_names_of_kind("fixed"):
        term = scope.symbols[name].term
        if name in names and term.shape[0] == term.shape[1] and not term.is_scalar:
            attempts = (prove_injective(scope, (x,)) for x in (term, transpose_term(term)))
            if assumptions := next(filter(None, attempts), None):
                claims = (Claim("invertible", term, term),)
                facts.append(Fact.from_claims(*claims, assumptions=assumptions))
    return facts


def decide_claim(scope: Scope, claim: Claim, results: tuple[Fact, ...] = ()) -> Decision:
    """Decide `claim`. Earlier `results` are tried only if the givens do not suffice."""
    reason, sides = Decision.reason, (claim.left, claim.right)

    def try_proof(step_limit: int, facts: tuple[Fact, ...] = ()) -> Assumptions | None:
        return find_proof(scope, *sides, step_limit, facts, claim.relation)

    try:
        if (assumptions := try_proof(prover.QUICK_STEP_LIMIT)) is not None:
            return Decision("proved", assumptions)
        may_be_provable = True
    except AmbiguousTermError as error:
        return Decision("undecided", reason=str(error))
    except UndecidedError as error:
        reason, may_be_provable = str(error), False
    with suppress(UndecidedError):
        extended = add_implied_limits(scope, *sides)
        resolve = make_limit_resolver(extended, set())
        resolved = replace(claim, left=resolve(claim.left), right=resolve(claim.right))
        if counterexample := find_counterexample(extended, resolved):
            if not (word := find_weakened_word(scope, *sides)):
                return Decision("refuted", counterexample=counterexample)
            reason = (
                f'"{word.capitalize()}" says more than the hypothesis that it adds, and the claim '
                "fails under that hypothesis alone. State the consequence that it needs as a given."
            )
            return Decision("undecided", reason=reason)
    attempts = [(prover.QUICK_STEP_LIMIT * 2, results)] if results else []
    # A step of the search for squares is slower than one of rewriting.
    attempts.append((prover.THOROUGH_STEP_LIMIT // (1 if claim.relation == "=" else 2), ()))
    try:
        for step_limit, facts in attempts if may_be_provable else ():
            if (assumptions := try_proof(step_limit, facts)) is not None:
                return Decision("proved", assumptions)
    except UndecidedError as error:
        reason = str(error)
    return Decision("undecided", reason=_describe_unfixed_symbol(scope, *sides) or reason)


def _is_proof_unaffected(scope: Scope, general: Scope, fact: Fact, used: Collection[Fact]) -> bool:
    """Return whether `fact` and the givens `used` to prove it are the same in both scopes."""
    sizes = set(scope.get_names_of_kind("size"))
    used = [*used, *(x for x in scope.givens if scope.collect_names(*x.sides) <= sizes)]
    if not {claim for x in used for claim in x.claims} <= set(general.claims):
        return False
    names = general.collect_names(*(side for x in (fact, *used) for side in x.sides))
    return all(general.symbols[name] == scope.symbols.get(name) for name in names)


def validate_without_defaults(
    scope: Scope, statements: tuple[str, ...], is_proved: Callable[[Scope], bool | None]
) -> None:
    """Raise unless `is_proved` holds without each default shape that `statements` can omit.

    `is_proved` returns None for a scope in which its claim has no meaning.
    """
    general, visited = scope, set[str]()
    while names := general.default_shaped_names.intersection(scope.symbols) - visited:
        visited.add(name := min(names))
        candidate = generalize_shape(general, name, statements)
        if not candidate or candidate.symbols == general.symbols:
            continue
        if (outcome := is_proved(candidate)) is False:
            raise DefaultShapeError(
                f"The proof depends on the shape of {name}, which no given states. If it is "
                f'meant, add the given "{format_declaration(scope.symbols[name], scope)}".'
            )
        general = candidate if outcome else general


def validate_default_shapes(
    scope: Scope, statements: Sequence[str], used: Collection[Fact]
) -> None:
    """Raise unless the proved `statements` hold without each default shape that they can omit."""

    def is_proved(general: Scope) -> bool:
        facts = (parse_statement(general, statement) for statement in statements)
        affected = (x for x in facts if not _is_proof_unaffected(scope, general, x, used))
        return all(decide_claim(general, c).verdict == "proved" for x in affected for c in x.claims)

    validate_without_defaults(scope, tuple(statements), is_proved)


def _describe_unfixed_symbol(scope: Scope, *terms: Term) -> str | None:
    moments = (part for part in scope.iter_reachable(*terms) if part.op in MOMENTS)
    if not (names := scope.collect_names(*moments) & scope.unfixed_names):
        return None
    name = min(names)
    return (
        f"${format_name_tex(name)}$ is not assumed fixed, so it may be random and correlated with "
        f"the other random symbols. If it is fixed, give `{name} fixed`."
    )
