"""The scratchpad's verdict on a text, which names whatever it does not cover."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from hatmatrix._formatting import escape_markdown
from hatmatrix.proof import Fact, Model, NotationError
from hatmatrix.proof.checking import sentences
from hatmatrix.proof.checking.chains import collect_remarks
from hatmatrix.proof.checking.fragments import iter_brace_labels
from hatmatrix.proof.checking.results import (
    describe_inference,
    format_assumption_note,
    select_reported_assumptions,
)
from hatmatrix.proof.checking.review import Review, quote_code
from hatmatrix.proof.checking.verdicts import DefaultShapeError
from hatmatrix.proof.checking.written_proofs import (
    WrittenProof,
    parse_written_proof,
    read_proof_chains,
    rebind_facts,
)
from hatmatrix.proof.model import validate_step_shapes
from hatmatrix.proof.syntax.terms import Term

# From the worst to the best: a verdict on several steps is that of the worst.
_VERDICT_HEADINGS = {
    "refuted": "✗ **Refuted.**",
    "undecided": "**Undecided.**",
    "proved": "✓ **Proved**",
}
_VERDICTS_BY_STATUS = {"ok": "proved", "false": "refuted", "undecided": "undecided"}
_CONDITION_NOTE = "A condition in the text is not assumed. To assume it, add it to the givens."
_MAX_STATEMENTS = 60
_MAX_REMARKS = 12


@dataclass(frozen=True)
class _LineVerdict:
    line: int
    verdict: str
    message: str
    assumptions: Iterable[Fact] = ()
    terms: Iterable[Term] = ()


class _StatementChecker:
    """Decides statements that no chain can express, such as "H is idempotent"."""

    def __init__(self, model: Model, source: str) -> None:
        self.verdicts: list[_LineVerdict] = []
        self._model = model
        # The model would misread a name that the text defines.
        self._scope = read_proof_chains(source, model.scope)[1]

    def _try_statement(self, line: int, text: str) -> bool:
        if len(self.verdicts) > _MAX_STATEMENTS:
            raise NotationError(f"A text may have at most {_MAX_STATEMENTS} such statements.")
        if self._scope != self._model.scope:
            return False
        try:
            result = self._model.check(text)
        except DefaultShapeError as error:
            raise error.with_line(line) from None
        except NotationError:
            return False
        message = result.markdown.removeprefix("✗ ")
        self.verdicts.append(
            _LineVerdict(line, result.verdict, message, result.used_facts, result.terms)
        )
        return True

    def decide_sentences(self, source: str) -> str:
        """Decide each sentence that is a statement, and return `source` without them."""
        for line, match, text in sentences.iter_statement_candidates(source):
            if self._try_statement(line, text):
                # A delimiter keeps a first line from being blank, which would renumber the rest.
                source = source[: match.start()] + "$".ljust(len(match[0])) + source[match.end() :]
        return source

    def decide_remarks(self, source: str) -> list[tuple[int, str]]:
        """Decide each remark that is a statement, and return the line and text of the others."""
        others = []
        for remark in collect_remarks(source, self._scope):
            text = sentences.strip_linking_words(remark.text)
            if text and not self._try_statement(remark.line, text):
                if not re.search(r"(?<![\\A-Za-z])[A-Za-z][a-z]", text):
                    raise NotationError(f'"{text}" is in no equation.').with_line(remark.line)
                others.append((remark.line, text))
        return others

    def decide_annotations(self, annotations: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
        """Decide each reason or label that is a statement, and return the others."""
        return [item for item in dict.fromkeys(annotations) if not self._try_statement(*item)]


def _has_condition(source: str, review: Review) -> bool:
    """Return whether `source` has a condition, such as a "Let n = k" that defines nothing."""
    false_steps = (judgement.step for judgement in review.judgements if judgement.status == "false")
    return bool(sentences.CONDITION.search(source)) or any(
        re.search(r"(?i)\b(?:let|set|put)$", step.prose) for step in false_steps
    )


def _iter_step_verdicts(review: Review) -> Iterator[_LineVerdict]:
    for judgement in (*review.judgements, *review.rejected_asides):
        line, verdict = judgement.line, _VERDICTS_BY_STATUS[judgement.status]
        sides = (judgement.step.left, judgement.step.right)
        yield _LineVerdict(line, verdict, judgement.message, judgement.assumptions, sides)
        for phrase in review.find_false_reasons(judgement.step) if verdict == "proved" else ():
            message = f"The step holds, but its reason {quote_code(phrase)} is false."
            yield _LineVerdict(line, "refuted", message)


def _format_remarks(remarks: Iterable[tuple[int, str]]) -> str:
    quotes = [f"“{escape_markdown(text[:120])}”" for _, text in sorted(set(remarks))]
    if len(quotes) > _MAX_REMARKS:
        quotes[_MAX_REMARKS:] = [f"and {len(quotes) - _MAX_REMARKS} more"]
    return f"**Not checked:** {', '.join(quotes)}." if quotes else ""


def judge_text(model: Model, typed: str) -> tuple[str, str, dict[str, str]]:
    """Return the verdict on `typed`, its message in Markdown, and the verdict on each line."""
    checker = _StatementChecker(model, typed)
    source = checker.decide_sentences(typed.lstrip())
    chains = read_proof_chains(source, model.scope)[0]
    sentences.validate_adjacent_words(source, chains)
    proof = WrittenProof(model.scope)
    if chains or not checker.verdicts:
        proof = parse_written_proof(source, model.scope)
    if proof.skipped:  # a verdict covers every formula
        raise proof.skipped[0]
    review = Review(rebind_facts(model.facts, proof.scope))
    for chain, derivation in proof.chains:
        review.add_chain(chain, derivation)
    remarks = checker.decide_remarks(source)
    remarks += checker.decide_annotations(
        [*review.iter_unmatched_reasons(), *iter_brace_labels(source)]
    )
    verdicts = [*checker.verdicts, *_iter_step_verdicts(review)]
    if _has_condition(source, review):  # a counterexample may violate it
        verdicts = [
            replace(v, verdict="undecided", message=f"{v.message}\n\n{_CONDITION_NOTE}")
            if v.verdict == "refuted"
            else v
            for v in verdicts
        ]
    verdicts.sort(key=lambda v: list(_VERDICT_HEADINGS).index(v.verdict))
    worst = verdicts[0]
    remark_note = _format_remarks(remarks)
    if worst.verdict == "proved":
        for _, derivation in proof.chains:
            claims = {step.claim for step in derivation.steps}
            judgements = (x for x in review.judgements if x.step.claim in claims)
            validate_step_shapes(proof.scope, judgements)
        assumptions = (fact for verdict in verdicts for fact in verdict.assumptions)
        used = select_reported_assumptions(model.scope, assumptions)
        terms = (term for verdict in verdicts for term in verdict.terms)
        heading = "✓ **The formulas are proved**" if remark_note else _VERDICT_HEADINGS["proved"]
        note = format_assumption_note(f"{heading} for all sizes", used)
        note += f" {describe_inference(proof.scope, terms, used, is_markdown=True)}"
        paragraphs = [note.rstrip(), remark_note, review.format_reasons()]
    else:
        prefix = f"Line {worst.line}: " if len(verdicts) > 1 else ""
        needs_note = worst.verdict == "refuted" and worst not in checker.verdicts
        note = describe_inference(
            proof.scope, worst.terms if needs_note else (), (), is_markdown=True
        )
        paragraphs = [
            f"{_VERDICT_HEADINGS[worst.verdict]} {prefix}{worst.message}",
            note,
            remark_note,
        ]
    lines = {str(verdict.line): verdict.verdict for verdict in reversed(verdicts)}
    return worst.verdict, "\n\n".join(filter(None, paragraphs)), lines
