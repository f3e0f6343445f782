"""A chain of equalities or inequalities, in which each step may use only what it cites."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, cast

from hatmatrix.proof.algebra import prover
from hatmatrix.proof.algebra.definiteness import NO_ASSUMPTIONS, Assumptions, collect_assumptions
from hatmatrix.proof.checking import citations, verdicts
from hatmatrix.proof.checking.chains import Chain, Side, read_chains
from hatmatrix.proof.checking.citations import RULES, CitationError, Facts
from hatmatrix.proof.checking.results import join_with_and, markdown_to_text
from hatmatrix.proof.evaluation.refuter import Counterexample
from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.printer import tex, text
from hatmatrix.proof.syntax.quantifiers import find_unsupported_entry
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope, UndecidedError
from hatmatrix.proof.syntax.statements import describe_restrictions
from hatmatrix.proof.syntax.terms import Term

MAX_STEPS = 60
MAX_REASON_LENGTH = 1000
_MAX_LINE_WIDTH = 74  # approximate characters per line of display math

Status = Literal["ok", "false", "unsupported", "undecided", "bad citation"]


RELATION_TEX = {"=": "=", "<": "<", ">": ">", "<=": r"\leq", ">=": r"\geq"}


def make_claim(left: Term, relation: str, right: Term) -> Claim:
    """Return the claim `left relation right`. One with < or <= has its sides swapped."""
    if relation.startswith("<"):
        left, right = right, left
    return Claim(cast(Any, relation.replace("<", ">")), left, right)


def combine_relations(relations: Iterable[str]) -> str | None:
    """Return the relation between the ends of a chain, or None if it has both directions."""
    inequalities = set(relations) - {"="}
    if len({relation[0] for relation in inequalities}) > 1:
        return None
    return min(inequalities, key=len, default="=")


@dataclass(frozen=True)
class Step:
    """`typed_sides` and `reason` are as the author wrote them, and `prose` precedes the step."""

    line: int
    left: Term
    right: Term
    citations: tuple[str, ...] = ()
    relation: str = "="
    typed_sides: tuple[str, str] = ("", "")
    reason: str = ""
    prose: str = ""

    @property
    def claim(self) -> Claim:
        return make_claim(self.left, self.relation, self.right)

    @property
    def tex(self) -> str:
        return f"{tex(self.left)} {RELATION_TEX[self.relation]} {tex(self.right)}"

    @property
    def text(self) -> str:
        return f"{text(self.left)} {self.relation} {text(self.right)}"


@dataclass(frozen=True)
class Judgement:
    """`message` is Markdown. "unsupported" is a true step that its citations do not imply."""

    step: Step
    status: Status
    facts: tuple[Fact, ...] = ()
    message: str = ""
    counterexample: Counterexample | None = None
    assumptions: Assumptions = NO_ASSUMPTIONS

    @property
    def line(self) -> int:
        return self.step.line

    @property
    def text(self) -> str:
        """The message without TeX."""
        found = self.counterexample
        detail = f"This is false. {found.text}" if found else self.message
        return f"Line {self.line}: {self.step.text}\n{markdown_to_text(detail)}"


@dataclass(frozen=True)
class Derivation:
    steps: tuple[Step, ...]

    @property
    def first(self) -> Term:
        return self.steps[0].left

    @property
    def last(self) -> Term:
        return self.steps[-1].right

    @property
    def conclusion(self) -> Step:
        """The single step from the first side to the last."""
        relation = combine_relations(step.relation for step in self.steps)
        assert relation
        typed_sides = self.steps[0].typed_sides[0], self.steps[-1].typed_sides[1]
        return Step(self.steps[-1].line, self.first, self.last, (), relation, typed_sides)

    @property
    def claim(self) -> Claim:
        return self.conclusion.claim

    @property
    def fact(self) -> Fact:
        """The conclusion, as a result that later steps can cite."""
        conclusion = self.conclusion
        suffix, markdown_suffix = describe_restrictions([self.first, self.last])
        markdown = f"${conclusion.tex}${markdown_suffix}"
        return Fact(conclusion.text + suffix, markdown, markdown, "result", (conclusion.claim,))


def _parse_sides(sides: list[Side], scope: Scope) -> list[Term]:
    """Parse `sides` together, so that they share indices, or else one by one to locate a fault."""
    if len(sides) <= MAX_STEPS + 1 and combine_relations(side.relation for side in sides[1:]):
        with suppress(NotationError):
            joint_terms = parser.parse_chain(Chain(sides).text, scope)[0]
            if len(joint_terms) == len(sides):
                return parser.unify_sides(joint_terms, "")
    terms: list[Term] = []
    for index, side in enumerate(sides):
        try:
            if index > MAX_STEPS:
                raise NotationError(f"A derivation may have at most {MAX_STEPS} steps.")
            source = f"{side.relation} {side.text}".strip()
            if not combine_relations(earlier.relation for earlier in sides[1 : index + 1]):
                raise NotationError(
                    "This chain has both < and >, so it does not compare its two ends.", source
                )
            try:
                terms.append(parser.parse_unsized_expression(side.text, scope))
            except NotationError as error:
                offset = len(source) - len(side.text)
                raise NotationError(error.problem, source, error.position + offset) from None
            if any(None not in term.shape for term in terms):
                terms = parser.unify_sides(terms, source)
        except NotationError as error:
            raise error.with_line(side.line) from None
    return parser.unify_sides(terms, "")


def parse_chain(chain: Chain, scope: Scope) -> Derivation:
    """Parse the sides of `chain`. A `NotationError` has the line of the side at fault."""
    sides = chain.sides
    if sides and not sides[0].text:
        error = NotationError("Expected a first step, such as: a = b.", chain.typed_line)
        raise error.with_line(sides[0].line)
    terms = _parse_sides(sides, scope)
    if len(terms) < 2:
        error = NotationError("Expected = at the start of this line.", chain.text)
        raise error.with_line(chain.line)
    if index := find_unsupported_entry(scope, terms, (terms[0], terms[-1])):
        error = NotationError(
            f"A step uses entry {index.value.name}, which need not exist for the chain's two ends.",
            chain.text,
        )
        raise error.with_line(chain.line)
    return Derivation(
        tuple(
            Step(
                side.line,
                left,
                right,
                tuple(citations.split_citations(side.reason[:MAX_REASON_LENGTH])),
                side.relation,
                (previous.text, side.text),
                side.reason,
                side.prose,
            )
            for (previous, side), (left, right) in zip(
                pairwise(sides), pairwise(terms), strict=True
            )
        )
    )


def parse_derivation(source: str, scope: Scope) -> Derivation:
    """Parse a single chain. A line may restate the side before it, or an equal first side."""
    chains = read_chains(source, scope)
    if all(len(chain.sides) < 2 for chain in chains):
        raise NotationError("A derivation needs at least one step, such as: a = b | reason.")
    if marked := next((chain for chain in chains if chain.has_list_marker), None):
        message = '"- " may be a list marker or a minus sign: delete it, or the space after it.'
        raise NotationError(message, marked.typed_line).with_line(marked.line)
    sides = list(chains[0].sides)
    for chain in chains[1:]:
        ends = _parse_sides(sides, scope)
        is_equation = all(side.relation == "=" for side in sides[1:])
        starts = (ends[0], ends[-1]) if is_equation else (ends[-1],)
        if len(sides) < 2 or parse_chain(chain, scope).first not in starts:
            error = NotationError("Expected = at the start of this line.", chain.text)
            raise error.with_line(chain.line)
        sides += chain.sides[1:]
    derivation = parse_chain(replace(chains[0], sides=sides), scope)
    for step in derivation.steps:
        if len(step.citations) > citations.MAX_CITATIONS or len(step.reason) > MAX_REASON_LENGTH:
            error = NotationError(f"A step may cite at most {citations.MAX_CITATIONS} facts.")
            raise error.with_line(step.line)
    return derivation


def _resolve_citations(step: Step, facts: Facts) -> tuple[Fact, ...]:
    found = tuple(fact for citation in step.citations for fact in facts.find(citation))
    operations = {part.op for side in (step.left, step.right) for part in side.walk()}
    for fact in found:
        if RULES.get(fact) and operations.isdisjoint(RULES[fact]):
            raise CitationError(f"“{fact.label}” does not apply to this step.")
    return tuple(dict.fromkeys(found))


def _iter_symmetry_facts(facts: Facts) -> Iterator[Fact]:
    for fact in facts.candidates:
        if fact.text.endswith(" symmetric"):
            with suppress(CitationError):
                yield from facts.find(fact.text)


def judge_step(step: Step, facts: Facts) -> Judgement:
    scope, left, right = facts.scope, step.left, step.right
    try:
        cited = _resolve_citations(step, facts)
    except CitationError as error:
        return Judgement(step, "bad citation", message=str(error))

    def follows_from(premises: tuple[Fact, ...], steps: int = prover.QUICK_STEP_LIMIT) -> bool:
        return verdicts.is_implied(scope, step.claim, premises, steps)

    def accept(conditions: Assumptions) -> Judgement:
        try:
            verdicts.verify_claim(scope, step.claim)
        except UndecidedError as error:
            message = f"${step.tex}$ could not be decided. {error}"
            return Judgement(step, "undecided", cited, message)
        used = cited
        if len(cited) > len(step.citations):  # an id names several facts: show those used
            for fact in reversed(cited):
                reduced = tuple(other for other in used if other is not fact)
                if fact.kind == "result" and reduced and follows_from(reduced):
                    used = reduced
        return Judgement(step, "ok", used, assumptions=conditions | collect_assumptions(used))

    try:
        conditions = verdicts.check_well_defined(scope, left, right)
    except UndecidedError:
        conditions = None
    if conditions is not None and follows_from(cited):
        return accept(conditions)
    decision = verdicts.decide_claim(scope, step.claim, facts.results)
    claim = f"${step.tex}$"
    if counterexample := decision.counterexample:
        return Judgement(
            step,
            "false",
            cited,
            f"{claim} is false. {counterexample.markdown}",
            counterexample,
        )
    if conditions is not None and follows_from(cited, prover.THOROUGH_STEP_LIMIT):
        return accept(conditions)
    judgement = Judgement(step, "unsupported", cited)
    if decision.verdict == "undecided":
        advice = "" if conditions is None else " Try smaller steps."
        message = f"{claim} could not be decided, so it may well be true. {decision.reason}{advice}"
        return replace(judgement, status="undecided", message=message)
    # The most common omitted citation is the symmetry that justifies dropping a transpose.
    for symmetry in _iter_symmetry_facts(facts):
        if follows_from((*cited, symmetry), prover.QUICK_STEP_LIMIT // 10):
            message = f"{claim} is true, but uses `{symmetry.text}` without saying so."
            return replace(judgement, message=message)
    if all(fact.kind == "rule" for fact in cited):
        return replace(
            judgement, message=f"{claim} is true, but needs a reason: cite one after `|`."
        )
    reasons = format_reasons(cited)
    return replace(judgement, message=f"{claim} is true, but does not follow from {reasons} alone.")


def suggest_missing_citation(judgement: Judgement, facts: Facts) -> str:
    """Return a hint that names one more citation that would justify the step, or ""."""
    step = judgement.step
    for fact in facts if judgement.status == "unsupported" else ():
        cited = [*judgement.facts, fact]
        if verdicts.is_implied(facts.scope, step.claim, cited, prover.QUICK_STEP_LIMIT // 10):
            return f" Citing {fact.text!r} as well would do."
    return ""


def format_reasons(facts: tuple[Fact, ...]) -> str:
    defined = [fact for fact in facts if fact.kind == "definition"]
    if len(defined) < 2:
        return "; ".join(fact.label for fact in facts)
    names = join_with_and([fact.label.removeprefix("definition of ") for fact in defined])
    return "; ".join([f"definitions of {names}", *(f.label for f in facts if f not in defined)])


def _format_reason_tex(label: str) -> str:
    """Convert a Markdown label to TeX for display math."""
    pieces = label.split("$")
    return "".join(
        p if i % 2 else rf"\text{{{_remove_underscores(p)}}}" for i, p in enumerate(pieces) if p
    )


def _remove_underscores(words: str) -> str:
    # A name may hold an underscore, which TeX engines do not agree on how to escape.
    return words.replace(r"\_", " ")


def _estimate_width(tex_source: str) -> int:
    """Estimate the rendered width of TeX, in characters."""
    tex_source = re.sub(
        r"\\(operatorname|mathrm|text|left|right|frac|hat|bar|tilde)", "", tex_source
    )
    return len(re.sub(r"[{}^_']|(?<=\w) (?=\w\b)", "", re.sub(r"\\[A-Za-z]+ ?", "x", tex_source)))


def aligned(derivation: Derivation, judgements: list[Judgement] | None = None) -> str:
    """Format `derivation` as display math, with each step's reasons beside it."""
    reasons = [format_reasons(judgement.facts) for judgement in judgements or []]
    reasons = [_format_reason_tex(reason) for reason in reasons] or [""] * len(derivation.steps)
    first, sides = tex(derivation.first), [tex(step.right) for step in derivation.steps]
    max_side_width = max(map(_estimate_width, sides))
    width = max_side_width + max(map(_estimate_width, reasons))
    rows = []
    if _estimate_width(first) > 12 and _estimate_width(first) + width > _MAX_LINE_WIDTH:
        rows, first = [f"&{first}"], ""
    for step, side, reason in zip(derivation.steps, sides, reasons, strict=True):
        row = f"{first} &{RELATION_TEX[step.relation]} {side}".strip()
        first = ""
        if reason and max_side_width + _estimate_width(reason) > _MAX_LINE_WIDTH:
            rows += [row, rf"&\qquad {reason}"]
        else:
            rows.append(rf"{row} && \quad {reason}" if reason else row)
    return "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"
