"""Parses a proof as a student writes it: several chains, with prose and notation of its own."""

import re
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace

from hatmatrix.proof.checking.chains import Chain, read_chains
from hatmatrix.proof.checking.citations import Facts
from hatmatrix.proof.checking.derivations import MAX_STEPS, Derivation, Step, parse_chain
from hatmatrix.proof.syntax import declarations, parser
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.printer import format_size
from hatmatrix.proof.syntax.scope import Fact, Scope
from hatmatrix.proof.syntax.terms import Size, Term

_DEFINING_WORDS = re.compile(r"(?i)\b(let|define|set|put|denote)\b")
_AMBIGUOUS_WORDS = re.compile(r"(?i)\b(write|writing|where|with)\b")
_SIDE_NAME = re.compile(r"\\(?:text|mathrm)\{([LR])HS\}|\b([LR])HS\b")
_BARE_IDENTITY = re.compile(r"(?:\\[a-z]+\{I\}|(?<![A-Za-z\\_])I)(?!\w|\}_)")


@dataclass
class WrittenProof:
    """`scope` includes the proof's own definitions. `skipped` is unreadable math within prose."""

    scope: Scope
    chains: list[tuple[Chain, Derivation]] = field(default_factory=list)
    skipped: list[NotationError] = field(default_factory=list)


def _is_definition(chain: Chain, scope: Scope) -> bool:
    """Return whether the prose makes `chain` a definition. In "where MX = 0" it does not."""
    if _AMBIGUOUS_WORDS.search(chain.introduction):
        try:
            parser.parse_unsized_expression(chain.sides[0].text, scope)
        except NotationError:
            return True
    return bool(_DEFINING_WORDS.search(chain.introduction))


def _find_redefined_names(old_scope: Scope, new_scope: Scope) -> set[str]:
    return {name for name, old in old_scope.symbols.items() if new_scope.symbols.get(name) != old}


def _validate_unused(names: Set[str], earlier: list[Chain], chain: Chain, scope: Scope) -> None:
    """Raise if `chain`, by redefining `names`, would change the meaning of an `earlier` chain."""
    if _AMBIGUOUS_WORDS.search(chain.introduction):
        earlier = earlier[:-1]  # "where" defines a name of the chain before it
    for side in (side for other in earlier for side in other.sides) if names else ():
        try:
            term = parser.parse_unsized_expression(side.text, scope)
        except NotationError:
            continue
        if not names.isdisjoint(scope.collect_names(term)):
            raise NotationError(
                f"Line {side.line} depends on the earlier meaning of {chain.sides[0].text}. "
                "Use another name, or move this definition above that line."
            ).with_line(chain.line)


def _extract_definitions(
    chains: list[Chain], scope: Scope, reserved_names: Set[str]
) -> tuple[list[Chain], Scope]:
    others: list[Chain] = []
    for chain in chains:
        first, *rest = chain.sides
        name, is_explicit, body = first.text.partition(":=")
        if is_explicit:
            rest.insert(0, replace(first, relation="=", text=body.strip()))
            chain = replace(chain, sides=[replace(first, text=name.strip()), *rest])
        if rest and rest[0].relation == "=" and (is_explicit or _is_definition(chain, scope)):
            try:
                extended = declarations.add_declaration(scope, f"{name} := {rest[0].text}")
            except NotationError as error:
                if is_explicit:
                    raise error.with_line(chain.line) from None
            else:
                if reserved_names.isdisjoint(redefined := _find_redefined_names(scope, extended)):
                    _validate_unused(redefined, others, chain, scope)
                    scope = extended
                    if is_explicit:
                        del chain.sides[1]
        if len(chain.sides) > 1 or not is_explicit:
            others.append(chain)
    return others, scope


def read_proof_chains(
    source: str, scope: Scope, goal: Step | None = None
) -> tuple[list[Chain], Scope]:
    """Declare each new name, as in "Let v = R b - r". Return the other chains, and the scope."""
    # To define a name in the goal or in a hypothesis would change the problem, so such a
    # definition is an ordinary equation.
    claims = (goal.claim, *scope.claims) if goal else ()
    reserved_names = scope.collect_names(*(side for c in claims for side in (c.left, c.right)))
    chains, extended = _extract_definitions(read_chains(source, scope), scope, reserved_names)
    if extended == scope:
        return chains, scope
    # Until it is declared, a name such as theta is read as an English word.
    return _extract_definitions(read_chains(source, extended), scope, reserved_names)


def rebind_facts(facts: Facts, scope: Scope) -> Facts:
    """Return `facts` in a proof's `scope`, without the results on a name that it redefines."""
    redefined = _find_redefined_names(facts.scope, scope)

    def is_unchanged(fact: Fact) -> bool:
        return redefined.isdisjoint(facts.scope.collect_names(*fact.sides))

    return replace(facts, scope=scope, results=tuple(filter(is_unchanged, facts.results)))


def substitute_side_names(chain: Chain, goal_sides: tuple[str, str]) -> None:
    """Replace LHS and RHS in `chain` by the sides of the goal."""
    for side in chain.sides:
        template = "{}" if _SIDE_NAME.fullmatch(side.text) else "({})"
        side.text = _SIDE_NAME.sub(
            lambda match, template=template: template.format(  # type: ignore[misc]
                goal_sides["LR".index(match[1] or match[2])]
            ),
            side.text,
        )


def _collect_identity_sizes(terms: Iterable[Term]) -> set[Size]:
    parts = (part for term in terms for part in term.walk())
    return {part.shape[0] for part in parts if part.op == "identity"} - {None}


def _infer_identity_sizes(chain: Chain, proof: WrittenProof) -> None:
    """Give an unsized `I` in `chain`, as in tr(I), the size that every earlier `I` has."""
    if not any(_BARE_IDENTITY.search(side.text) for side in chain.sides):
        return
    steps = [step for _, derivation in proof.chains for step in derivation.steps]
    sizes = _collect_identity_sizes(side for step in steps for side in (step.left, step.right))
    for side in chain.sides:
        try:
            term = parser.parse_unsized_expression(side.text, proof.scope)
        except NotationError as error:
            if len(sizes) != 1 or not error.problem.startswith("Nothing here gives I a size"):
                continue
            size = format_size(next(iter(sizes)))
            subscript = size if len(size) == 1 else f"{{{size}}}"
            sized_text = _BARE_IDENTITY.sub(rf"\g<0>_{subscript}", side.text)
            with suppress(NotationError):  # parse_chain reports the error in the typed text
                term = parser.parse_unsized_expression(sized_text, proof.scope)
                if _collect_identity_sizes([term]) == sizes:
                    side.text = sized_text
        else:
            sizes |= _collect_identity_sizes([term])


def parse_written_proof(source: str, scope: Scope, goal: Step | None = None) -> WrittenProof:
    """Parse `source`, or raise a `NotationError` that has the line at fault."""
    chains, scope = read_proof_chains(source, scope, goal)
    if sum(len(chain.sides) - 1 + len(chain.continuations) for chain in chains) > 2 * MAX_STEPS:
        raise NotationError(f"A proof may have at most {2 * MAX_STEPS} steps.")
    proof = WrittenProof(scope)
    for chain in chains:
        if goal:
            substitute_side_names(chain, goal.typed_sides)
        _infer_identity_sizes(chain, proof)
        try:
            proof.chains.append((chain, parse_chain(chain, scope)))
        except NotationError as error:
            # A sentence may quote a general rule in its own letters, and a heading has no step.
            is_heading = len(chain.sides) == 1 and not error.problem.startswith("Expected = ")
            if not (chain.is_inline or is_heading):
                raise
            proof.skipped.append(error.with_line(error.line or chain.line))
    if not proof.chains:
        raise next(iter(proof.skipped), NotationError("Type an equation or an inequality."))
    return proof
