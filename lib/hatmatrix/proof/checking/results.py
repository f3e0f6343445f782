"""The result of a check: its display and its ledger record."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from hatmatrix._display import Displayable, MimeBundle
from hatmatrix.proof.evaluation.refuter import Counterexample
from hatmatrix.proof.syntax.printer import format_name_tex, format_shape
from hatmatrix.proof.syntax.quantifiers import has_operation
from hatmatrix.proof.syntax.scope import Fact, Scope
from hatmatrix.proof.syntax.terms import MOMENTS, SCALAR, Shape, Term
from hatmatrix.records import CheckFailed, CheckKind, make_record


def select_reported_assumptions(scope: Scope, assumptions: Iterable[Fact]) -> tuple[Fact, ...]:
    """Return the givens to report: A1…A5 in order, then the others in declaration order."""
    assumptions = set(assumptions)
    # Using a hypothesis such as E[X'eps] = 0 takes X out of its moment.
    sides = [side for fact in assumptions for side in fact.sides]
    moments = [part for part in scope.iter_reachable(*sides) if part.op in MOMENTS]
    if not scope.unfixed_names.isdisjoint(scope.collect_names(*sides)):
        moments = sides  # Z = X makes Z constant only because X is
    claims = {fact.claims for fact in assumptions | scope.get_fixed_hypotheses(*moments)}
    # ι'ι = n defines ι, so it is not reported as an assumption.
    # A χ² result may come from a model that groups the same claims into other hypotheses.
    regrouped = {c for group in claims - {fact.claims for fact in scope.givens} for c in group}
    used_facts = [
        fact
        for fact in scope.givens
        if fact.claims in claims or not regrouped.isdisjoint(fact.claims)
        if not _defines_ones(fact, scope)
    ]
    return tuple(sorted(used_facts, key=lambda f: f.text if re.fullmatch(r"A\d", f.text) else "B"))


def _defines_ones(fact: Fact, scope: Scope) -> bool:
    return any(
        fact.text.replace(" ", "")
        == f"{name}'{name}={scope.symbols[name].shape[0]}".replace(" ", "")
        for name in scope.get_names_of_kind("ones")
    )


def join_with_and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_assumption_note(prefix: str, used_facts: Sequence[Fact]) -> str:
    labels = [
        f"the {fact.label}" if fact.text == "intercept" else fact.label for fact in used_facts
    ]
    return f"{prefix}, using {join_with_and(labels)}." if used_facts else f"{prefix}."


def describe_generality(scope: Scope, sides: Iterable[Term]) -> str:
    """Return "Proved for all n and k", with the sizes that `sides` involve."""
    terms = scope.iter_reachable(*sides)
    sizes = {str(symbol) for term in terms for size in term.shape for symbol in size.free_symbols}
    names = [f"${format_name_tex(x)}$" for x in scope.get_names_of_kind("size") if x in sizes]
    return f"Proved for all {join_with_and(names)}" if names else "Proved"


def _format_name(name: str, is_markdown: bool) -> str:
    return f"${format_name_tex(name)}$" if is_markdown else name


def _format_predicate(names: list[str], predicate: str, is_markdown: bool) -> str:
    subject = join_with_and([_format_name(name, is_markdown) for name in names])
    return f"{subject} {'is' if len(names) == 1 else 'are'} {predicate}"


def _describe_shape(shape: Shape, count: int, is_markdown: bool) -> str:
    if shape == SCALAR:
        return "a scalar" if count == 1 else "scalars"
    if not is_markdown:
        return format_shape(shape)
    sizes = re.sub(r"[^\W\d]\w*", lambda match: format_name_tex(match[0]), format_shape(shape))
    return "$" + sizes.replace("×", r" \times ").replace("*", " ") + "$"


def describe_inference(
    scope: Scope, terms: Iterable[Term], used_facts: Iterable[Fact], is_markdown: bool
) -> str:
    """Return a sentence on the shapes and fixedness inferred for `terms` and `used_facts`."""
    if not scope.inferred_names | scope.default_fixed_names:
        return ""
    terms = [*terms, *(side for fact in used_facts for side in fact.sides)]
    reached = scope.collect_names(*terms)
    symbols = [x for name, x in scope.symbols.items() if name in reached and not x.body]
    names_by_shape: dict[Shape, list[str]] = {}
    for symbol in symbols:
        if symbol.name in scope.inferred_names:
            names_by_shape.setdefault(symbol.shape, []).append(symbol.name)
    shapes = [
        _format_predicate(names, _describe_shape(shape, len(names), is_markdown), is_markdown)
        for shape, names in names_by_shape.items()
    ]
    clauses = [join_with_and(shapes)] if shapes else []
    fixed_names = scope.default_fixed_names - scope.unfixed_names - scope.design_names
    fixed = [symbol.name for symbol in symbols if symbol.name in fixed_names]
    if fixed and has_operation(scope, (*MOMENTS, "plim"), *terms):
        clauses.append(_format_predicate(fixed, "fixed", is_markdown))
    return f"Here {'; '.join(clauses)}." if clauses else ""


def markdown_to_text(markdown: str) -> str:
    """Convert Markdown with TeX to plain text, for tracebacks. Code spans stay as they are."""
    parts = re.split(r"(`[^`]*`)", markdown)
    return "".join(part if index % 2 else _convert_tex(part) for index, part in enumerate(parts))


def _convert_tex(markdown: str) -> str:
    text = re.sub(r"\\(?:operatorname|mathrm|text)\{([^{}]*)\}", r"\1", markdown)
    text = re.sub(r"\\(bar|hat|tilde)\{([^{}]*)\}", r"\2_\1", text)
    text = text.replace(r"\partial", "∂")
    replacement_count = 1
    while (
        replacement_count
    ):  # from the inside out, since a fraction's parts have braces of their own
        text, fractions = re.subn(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1)/(\2)", text)
        text, groups = re.subn(r"(?<!\\frac)(?<!\})\{([^{}]*)\}", r"\1", text)
        replacement_count = fractions + groups
    text = text.replace(r"\varepsilon", "eps").replace(r"\neq", "!=").replace(r"\sim", "~")
    text = re.sub(r"' (?!invertible)", "'", re.sub(r"\\[,;]", " ", text))
    return re.sub(r"\\left|\\right|[$\\{}]", "", text)


@dataclass(frozen=True, repr=False)
class Result(Displayable):
    """A verdict. `statement` is plain text, and `assumptions` names the givens that it used."""

    verdict: Literal["proved", "refuted", "undecided"]
    statement: str
    markdown: str
    text: str
    statement_markdown: str
    used_facts: tuple[Fact, ...] = ()
    counterexample: Counterexample | None = None
    kind: CheckKind | None = None  # None emits no record
    derivation: dict[str, Any] | None = field(default=None, compare=False)
    terms: Sequence[Term] = field(default=(), compare=False)  # that the statement is about

    @property
    def assumptions(self) -> tuple[str, ...]:
        return tuple(fact.text for fact in self.used_facts)

    def __bool__(self) -> bool:
        return self.kind is not None or self.verdict == "proved"

    def add_inference_note(self, scope: Scope, terms: Sequence[Term]) -> Self:
        """Return this result on `terms`, ending with what `scope` inferred of their names."""
        plain, markdown = (
            describe_inference(scope, terms, self.used_facts, flag) for flag in (False, True)
        )
        if not plain or self.verdict == "undecided":
            return replace(self, terms=terms)
        separator = " " if self.verdict == "proved" else "\n\n"
        markdown = self.markdown + separator + markdown
        return replace(self, text=self.text + separator[0] + plain, markdown=markdown, terms=terms)

    def to_mime_bundle(self) -> MimeBundle:
        bundle = {"text/plain": self.text, "text/markdown": self.markdown}
        if self.kind is None:
            return bundle
        labels = [fact.label for fact in self.used_facts]
        extra_fields = {"derivation": self.derivation} if self.derivation else {}
        return bundle | make_record(
            self.kind, self.statement_markdown, labels, self.verdict, **extra_fields
        )


class ProofFailed(CheckFailed):
    """A check did not give the claimed verdict. `markdown` is the typeset message."""

    def __init__(self, message: str, markdown: str = "") -> None:
        super().__init__(message)
        self.markdown = markdown or message
