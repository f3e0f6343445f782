"""The facts that a step may cite, and the resolution of citations."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from hatmatrix._display import Displayable, MimeBundle
from hatmatrix._formatting import escape_markdown
from hatmatrix.proof.algebra import prover
from hatmatrix.proof.checking import verdicts
from hatmatrix.proof.checking.lemmas import LEMMAS, THEOREMS, Lemma
from hatmatrix.proof.syntax import declarations
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.names import normalize_name
from hatmatrix.proof.syntax.printer import format_name_tex
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope, UndecidedError
from hatmatrix.proof.syntax.terms import MOMENTS, make_term

MAX_CITATIONS = 12


def _make_rule(name: str, statement: str, *aliases: str) -> Fact:
    return Fact(name, name, statement, "rule", aliases=aliases)


# Every step may use these. Citing one is documentation only, and is allowed on a step that
# contains one of its operations.
RULES = {
    _make_rule(
        "algebra",
        "multiply out and collect terms",
        *("multiply out", "multiplying out", "expand", "expanding", "collect terms"),
        *("simplify", "simplifying", "regroup", "rearrange", "factor", "factorize", "factorise"),
    ): (),
    _make_rule(
        "transpose",
        "$(PQ)' = Q'P'$",
        *("transpose of a product", "(AB)' = B'A'", "Theorem A.1"),
    ): ("transpose",),
    _make_rule("inverse", "$P^{-1}P = I$", "cancel", "Theorem A.4"): ("power", "div"),
    _make_rule(
        "cyclic trace",
        r"$\operatorname{tr}(PQ) = \operatorname{tr}(QP)$",
        *("cyclic", "trace is cyclic", "cyclic property", "tr(AB) = tr(BA)", "Theorem A.5"),
    ): ("tr",),
    _make_rule("a scalar is its trace", "for a $1 \\times 1$ product", "trace trick", "trace"): (
        "tr",
    ),
    _make_rule(
        "linearity",
        "of the expectation and the trace",
        *("linearity of expectation", "Theorem A.18"),
    ): (*MOMENTS, "tr"),
    _make_rule("differentiate", "by the product and chain rules", "product rule", "Theorem A.16"): (
        "diff",
    ),
}


class CitationError(ValueError):
    """A citation cannot be resolved. The message is in Markdown."""


def split_citations(reasons: str) -> list[str]:
    """Split `reasons` at commas, semicolons and "and", except inside brackets."""
    parts = re.split(r"(?:[,;]|\band\b)(?![^(\[]*[)\]])", reasons)
    citations: list[str] = []
    for part in filter(None, (" ".join(part.split()) for part in parts)):
        # "M symmetric and idempotent" names M twice.
        if citations and part in ("symmetric", "idempotent"):
            part = f"{citations[-1].removesuffix(' is').rsplit(' ', 1)[0]} {part}"
        citations.append(part)
    return citations


@lru_cache(maxsize=4096)
def _normalize_citation(citation: str) -> str:
    citation = re.sub(r"^(by |the )*", "", citation.replace("’", "'").replace("²", "^2"))
    citation = re.sub(r"^def(inition|n?\.?)( of)? | is(?= )", "", citation)
    citation = re.sub(r"^[Tt]hm\.?", "theorem", citation)
    if re.search("[=<>≠]", citation):  # in an equation or an inequality, case and signs matter
        return "".join(citation.split())
    normalized = re.sub(r"_(?=\d)", "", normalize_name(citation))  # H_0 is H0, as in the notation
    # A hyphen joins words, as in "hat-trace". Elsewhere it is a minus sign.
    words = re.sub(r"(?<=\w)-(?=\w\w)", " ", normalized.replace("^", "")).split()
    return " ".join(
        w.lower() if len(w) > 3 or re.fullmatch(r"a\d", w.lower()) else w for w in words
    )


def _format_label(name: str, scope: Scope) -> str:
    """Format `name` as Markdown, with its symbols as math."""
    if "=" in name or "'" in name:
        return ""
    words = (
        f"${format_name_tex(w)}$" if w in scope.symbols else escape_markdown(w)
        for w in name.split()
    )
    return " ".join(words).replace("$ $", " ")


def rename_fact(fact: Fact, name: str, scope: Scope, *aliases: str) -> Fact:
    return replace(fact, text=name, label=_format_label(name, scope) or fact.label, aliases=aliases)


@lru_cache(maxsize=4096)
def _parse_lemma(scope: Scope, lemma: Lemma) -> Fact | None:
    with suppress(NotationError):
        fact = replace(declarations.parse_statement(scope, lemma.statement), kind="lemma")
        if any(part.op == "ones" for part in fact.claims[0].left.walk()):
            return None  # iota is not declared, so the model has no intercept
        return rename_fact(fact, lemma.name, scope, lemma.result, THEOREMS[lemma.result])
    return None


def prove_lemma(scope: Scope, fact: Fact) -> Fact | None:
    """Return the lemma `fact` as a result, or None if it cannot be proved in `scope`."""
    with suppress(UndecidedError):
        assumptions = verdicts.find_proof(
            scope, fact.claims[0].left, fact.claims[0].right, prover.QUICK_STEP_LIMIT
        )
        return (
            None if assumptions is None else replace(fact, kind="result", assumptions=assumptions)
        )
    return None


@lru_cache(maxsize=4096)
def _are_equivalent(scope: Scope, one: Claim, other: Claim) -> bool:
    """Return whether two claims differ only by algebra, swapped sides or transposition."""
    if one == other or one.relation != "=" or other.relation != "=":
        return (one.relation, one.left, one.right) == (other.relation, other.left, other.right)
    difference, target = (
        make_term("sub", one.left, one.right),
        make_term("sub", other.left, other.right),
    )
    if {t.value for t in difference.walk() if t.op == "name"} != {
        t.value for t in target.walk() if t.op == "name"
    }:
        return False
    forms = [
        difference,
        make_term("neg", difference),
        make_term("transpose", difference),
        make_term("neg", make_term("transpose", difference)),
    ]
    return any(
        form.shape == target.shape
        and verdicts.is_implied(scope, Claim("=", form, target), [], prover.QUICK_STEP_LIMIT // 10)
        for form in forms
    )


@dataclass(frozen=True, repr=False)
class Facts(Displayable):
    """The citable facts of a model. Iteration yields each `Fact`; it displays as a table."""

    scope: Scope
    lesson: int | None = None
    results: tuple[Fact, ...] = ()
    allowed: tuple[Fact, ...] | None = None

    def _get_lemmas(self, earlier: bool) -> list[Fact]:
        lesson = self.lesson
        selected = (x for x in LEMMAS if (lesson is None or x.lesson < lesson) == earlier)
        return [fact for lemma in selected if (fact := _parse_lemma(self.scope, lemma))]

    @cached_property
    def candidates(self) -> list[Fact]:
        """Every named fact, including lemmas that are not yet proved in this model."""
        if self.allowed is not None:
            return list(self.allowed)
        result_claims = {fact.claims for fact in self.results}
        lemmas = [
            fact for fact in self._get_lemmas(earlier=True) if fact.claims not in result_claims
        ]
        return [
            *self.scope.givens,
            *declarations.get_definitions(self.scope),
            *lemmas,
            *self.results,
        ]

    def _filter_valid(self, facts: Iterable[Fact]) -> list[Fact]:
        checked = (prove_lemma(self.scope, f) if f.kind == "lemma" else f for f in facts)
        return [fact for fact in checked if fact]

    def __iter__(self) -> Iterator[Fact]:
        return iter(self._filter_valid(self.candidates))

    def only(self, citations: Iterable[str]) -> Facts:
        """Restrict the facts to `citations` and the rules of algebra."""
        found = (fact for citation in citations for fact in self.find(citation))
        return replace(self, allowed=tuple(dict.fromkeys(f for f in found if f.kind != "rule")))

    def find_lemma(self, fact: Fact) -> Fact | None:
        """Return the entry of `LEMMAS` with the claims of `fact`, from any lesson."""
        lemmas = [*self._get_lemmas(earlier=True), *self._get_lemmas(earlier=False)]
        return next((lemma for lemma in lemmas if lemma.claims == fact.claims), None)

    def _match(self, citation: str, facts: Sequence[Fact]) -> list[Fact]:
        # Exact spellings go first, since "gamma symmetric" and "Gamma symmetric" normalize alike.
        spellings = (lambda f: [f.text], lambda f: f.aliases)
        givens = [fact for fact in facts if fact.kind == "given"]
        for names, candidates in zip(spellings, (facts, givens), strict=True):
            if found := [fact for fact in candidates if citation in names(fact)]:
                return found
        key = _normalize_citation(citation)
        for names in spellings:
            if found := [fact for fact in facts if key in map(_normalize_citation, names(fact))]:
                return found
        try:
            parsed = declarations.parse_statement(self.scope, citation)
        except NotationError:
            return []
        found = []
        for claim in parsed.claims:
            exact = (fact for fact in facts if claim in fact.claims)
            equivalent = (
                f for f in facts if any(_are_equivalent(self.scope, claim, c) for c in f.claims)
            )
            if not (fact := next(exact, None) or next(equivalent, None)):
                return []
            found.append(fact if len(parsed.claims) > 1 else replace(fact, label=parsed.label))
        return found

    def match(self, citation: str) -> list[Fact]:
        """Return the candidates that `citation` names, if any. Lemmas are not proved."""
        return self._match(citation, self.candidates)

    def find(self, citation: str) -> list[Fact]:
        """Return the facts that `citation` names: one, or all under a theorem's id or number."""
        quoted = f"“{escape_markdown(citation[:80])}”"
        if found := self._match(citation, [*self.candidates, *RULES]):
            if valid_facts := self._filter_valid(found):
                return valid_facts
            raise CitationError(f"{quoted} is not known to hold in this model.")
        if self.allowed is not None and self._match(
            citation, replace(self, allowed=None).candidates
        ):
            raise CitationError(f"{quoted} may not be cited here.")
        if self._match(citation, self._get_lemmas(earlier=False)):
            raise CitationError(f"{quoted} has not been derived yet.")
        if re.match(r"(theorem|result|lemma) \w+\.\d", _normalize_citation(citation)):
            raise CitationError(
                f"{quoted} cannot be cited by its number. In its place, write the equation that "
                "you use, as in `| M X = 0`."
            )
        names = {
            _normalize_citation(n): fact.text
            for fact in [*self.candidates, *RULES]
            for n in (fact.text, *fact.aliases)
        }
        close_matches = difflib.get_close_matches(
            _normalize_citation(citation[:80]), names, cutoff=0.6
        )
        hints = " or ".join(
            f"`{name}`" for name in dict.fromkeys(names[key] for key in close_matches)
        )
        suggestion = f" Did you mean {hints}?" if close_matches else ""
        raise CitationError(f"{quoted} is not a known fact.{suggestion}")

    def to_mime_bundle(self) -> MimeBundle:
        facts = list(self)
        rows = [f"| `{fact.text}` | {fact.statement} |" for fact in facts]
        return {
            "text/plain": "\n".join(fact.text for fact in facts),
            "text/markdown": "\n".join(["| Cite as | It says |", "|:--|:--|", *rows]),
        }
