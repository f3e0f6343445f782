"""The symbol table of a model: its symbols, definitions and hypotheses."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal

from hatmatrix.proof.syntax.terms import MOMENTS, SCALAR, Shape, Size, Term

Relation = Literal["=", ">", ">=", "invertible", "positive definite", "normal", "fixed"]


@dataclass(frozen=True)
class Symbol:
    name: str
    shape: Shape = SCALAR
    kind: Literal["fixed", "random", "positive", "size", "ones", "groups", "defined"] = "fixed"
    body: Term | None = None
    parameters: tuple[Term, ...] = ()
    averages: bool = False  # whether it is a function whose body contains a moment
    is_diagonal: bool = field(default=False, compare=False)  # defined as h_ii, not as h_i

    @cached_property
    def term(self) -> Term:
        return Term("name", shape=self.shape, value=self.name)

    @property
    def is_indexed(self) -> bool:
        return bool(self.parameters) and self.parameters[0].op == "index"


@dataclass(frozen=True)
class Claim:
    """A relation between two sides, or a property of `left` (whose `right` is `left` again).

    It holds for every value of its free indices. Matrices are ordered by definiteness.
    """

    relation: Relation
    left: Term
    right: Term
    # The equivalent claim that was typed, which a counterexample should show.
    stated: Claim | None = field(default=None, compare=False, kw_only=True)


@dataclass(frozen=True)
class Fact:
    """A statement that a step can cite.

    `text` is how to cite it, `label` how it is shown as a reason (in Markdown), and
    `statement` what it says (in Markdown).
    """

    text: str
    label: str
    statement: str
    # A lemma becomes a result once it is proved.
    kind: Literal["definition", "given", "lemma", "result", "rule"]
    claims: tuple[Claim, ...] = ()
    aliases: tuple[str, ...] = ()
    assumptions: frozenset[Fact] = frozenset()  # the givens that a result depends on

    @property
    def sides(self) -> list[Term]:
        return [side for claim in self.claims for side in (claim.left, claim.right)]

    @classmethod
    def from_claims(cls, *claims: Claim, assumptions: frozenset[Fact] = frozenset()) -> Fact:
        """Return an intermediate result, which has no name and is never shown."""
        return cls("", "", "", "result", claims, assumptions=assumptions)


class UndecidedError(Exception):
    """The checker cannot reach a verdict. The message, in Markdown, gives the reason."""


class StepLimitError(UndecidedError):
    """The step budget is exhausted. A smaller problem might be decidable."""


class AmbiguousTermError(UndecidedError):
    """A term has two plausible readings, so it can be neither proved nor refuted."""


class StepBudget:
    """A limit on computation, counted in steps so that no verdict depends on machine speed."""

    def __init__(self, steps: int) -> None:
        self.remaining_steps = steps

    def consume(self, steps: int = 1) -> None:
        self.remaining_steps -= steps
        if self.remaining_steps < 0:
            raise StepLimitError("The step limit was reached.")


PI = Symbol("pi", kind="positive")


def is_placeholder(term: Term) -> bool:
    """Return whether `term` was made by `Scope.make_placeholder`."""
    return term.op == "name" and "." in str(term.value)


@dataclass(frozen=True, eq=False)
class Scope:
    symbols: Mapping[str, Symbol] = field(default_factory=lambda: {"pi": PI})
    givens: tuple[Fact, ...] = ()
    declared_not_fixed: frozenset[str] = frozenset()
    # Symbols of kind "fixed" that are random, and are constant within a conditional moment.
    design_names: frozenset[str] = frozenset()
    # Words of the givens that say more than their hypotheses: "independent" or "unbiased".
    weakened_words: frozenset[str] = frozenset()
    inferred_names: frozenset[str] = frozenset()  # whose shapes no given states
    default_fixed_names: frozenset[str] = frozenset()  # which no given calls fixed
    default_shaped_names: frozenset[str] = frozenset()  # whose shapes follow a convention
    # Names that are exempt from it. Blocks that map to the same key conform to each other.
    generalized_names: Mapping[str, str] = field(default_factory=dict)
    # The rest affects only how later text is parsed.
    condition_names: frozenset[str] = frozenset()  # the design names that a moment must name
    partitions: Mapping[Size, tuple[Size, ...]] = field(default_factory=dict)  # k: (k1, k2)
    distinct_indices: frozenset[tuple[str, str]] = frozenset()
    group_size: Size = None  # the size of every group, if they are balanced
    stale_names: Mapping[str, str] = field(default_factory=dict)  # to the redefined name they use
    # Of each symbol that is "a function of X": the names in X.
    function_arguments: Mapping[str, frozenset[str]] = field(default_factory=dict)
    draft: Any = None  # the `inference.Draft` of the givens that a later line may complete

    @cached_property
    def group_indicators(self) -> Term | None:
        """The indicator matrix of the groups, if the model has any."""
        return next((self.symbols[name].term for name in self.get_names_of_kind("groups")), None)

    @staticmethod
    def make_placeholder(function: str, parameter: Term) -> Term:
        """Return a fixed symbol that no declaration or hypothesis can mention."""
        return Term("name", shape=parameter.shape, value=f"{function}.{parameter.value}")

    def split_definition(self, term: Term) -> tuple[Term | None, dict[Term, Term]]:
        """Return the body of a defined name or call, and the argument of each placeholder in it.

        A moment in the body would average over a random argument that was substituted into it,
        so such an argument is replaced by a placeholder.
        """
        symbol = self.symbols.get(term.value) if term.op in ("name", "call") else None
        if symbol is None or symbol.body is None:
            return None, {}
        if not term.args:
            return symbol.body, {}
        substitution, deferred_arguments = {}, {}
        for parameter, argument in zip(symbol.parameters, term.args, strict=True):
            substitution[parameter.value] = argument
            if symbol.averages and self.is_random(argument):
                placeholder = self.make_placeholder(symbol.name, parameter)
                substitution[parameter.value] = placeholder
                deferred_arguments[placeholder] = argument
        return symbol.body.substitute(substitution), deferred_arguments

    def get_body(self, term: Term) -> Term | None:
        """Return the term that can replace a defined name or call, or None if there is none."""
        body, deferred_arguments = self.split_definition(term)
        return None if deferred_arguments else body

    def iter_reachable(
        self, *terms: Term, into_moments: bool = True, excluded: Container[Term] = ()
    ) -> Iterator[Term]:
        """Yield each distinct subterm of `terms` and of the definitions that they reference."""
        seen: set[Term] = set()
        stack = list(reversed(terms))
        while stack:
            if (term := stack.pop()) in seen or term in excluded:
                continue
            seen.add(term)
            yield term
            if term.op in ("name", "call") and (body := self.split_definition(term)[0]):
                stack.append(body)
            if into_moments or term.op not in MOMENTS:
                stack.extend(reversed(term.args))

    def collect_names(self, *terms: Term) -> set[str]:
        return {part.value for part in self.iter_reachable(*terms) if part.op in ("name", "call")}

    def collect_free_names(self, *terms: Term) -> set[str]:
        """Return the fixed and positive symbols in `terms`, whose values the model leaves open."""
        free_names = self.get_names_of_kind("fixed", "positive")
        return self.collect_names(*terms).intersection(free_names) - {"pi"}

    def get_fixed_hypotheses(self, *terms: Term) -> frozenset[Fact]:
        """Return the hypotheses such as `X fixed` on any name in `terms`."""
        names = self.collect_names(*terms)
        return frozenset(
            fact
            for fact in self.givens
            for claim in fact.claims
            if claim.relation == "fixed" and not names.isdisjoint(self.collect_names(claim.left))
        )

    def has_moments(self, *terms: Term) -> bool:
        return any(part.op in MOMENTS for part in self.iter_reachable(*terms))

    def _uses_outside_moments(self, term: Term, names: Container[str]) -> bool:
        parts = self.iter_reachable(term, into_moments=False)
        return any(part.op == "name" and part.value in names for part in parts)

    def uses_random_symbol(self, term: Term) -> bool:
        """Return whether `term` uses a symbol that was declared random, outside any moment."""
        return self._uses_outside_moments(term, self.random_names)

    @lru_cache(maxsize=4096)  # noqa: B019, since the prover's caches retain scopes too
    def is_random(self, term: Term) -> bool:
        """Return whether `term` may vary: it uses a random symbol, or one that is not fixed."""
        return self._uses_outside_moments(term, {*self.random_names, *self.unfixed_names})

    def extends(self, other: Scope) -> bool:
        """Return whether every instance of this scope is an instance of `other`."""
        return (
            all(self.symbols.get(name) == symbol for name, symbol in other.symbols.items())
            and set(other.claims) <= set(self.claims)
            and self.unfixed_names.intersection(other.symbols) <= other.unfixed_names
            and self.design_names.intersection(other.symbols) <= other.design_names
        )

    def get_names_of_kind(self, *kinds: str) -> list[str]:
        return [name for name, symbol in self.symbols.items() if symbol.kind in kinds]

    @cached_property
    def random_names(self) -> list[str]:
        return self.get_names_of_kind("random")

    @cached_property
    def unfixed_names(self) -> frozenset[str]:
        """The symbols that may be random, with any dependence, though not declared random."""
        fixed = (claim.left for claim in self.claims if claim.relation == "fixed")
        return self.declared_not_fixed - {term.value for term in fixed if term.op == "name"}

    @cached_property
    def claims(self) -> list[Claim]:
        return list(dict.fromkeys(claim for fact in self.givens for claim in fact.claims))

    @cached_property
    def normal_names(self) -> list[str]:
        return [claim.left.value for claim in self.claims if claim.relation == "normal"]
