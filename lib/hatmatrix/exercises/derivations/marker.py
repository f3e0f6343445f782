"""Marking a derivation: any proof of the goal passes, if its steps are true and small."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

from hatmatrix._formatting import escape_markdown
from hatmatrix.exercises.derivations.circularity import CircularityCheck
from hatmatrix.exercises.derivations.goals import Goal, are_algebraically_equal
from hatmatrix.exercises.derivations.invalid_rules import describe_invalid_rule
from hatmatrix.exercises.derivations.leaps import find_leap
from hatmatrix.exercises.derivations.step_sizes import StepSizes
from hatmatrix.exercises.feedback import Feedback, Spec, Status
from hatmatrix.proof import (
    LEMMAS,
    Derivation,
    Fact,
    Facts,
    Judgement,
    Model,
    NotationError,
    Step,
    from_json,
)
from hatmatrix.proof.checking.chains import GAP_PATTERN, Chain, Side, read_chains
from hatmatrix.proof.checking.fragments import REASON_WORDS
from hatmatrix.proof.checking.justification import is_routine
from hatmatrix.proof.checking.review import Review, quote_code, quote_step
from hatmatrix.proof.checking.written_proofs import WrittenProof, parse_written_proof, rebind_facts
from hatmatrix.proof.syntax import declarations, parser

_MAX_PAIRED_RESULTS = 8
_VERDICTS_BY_STATUS = {"ok": "proved", "false": "refuted"}
_SPLIT_ADVICE = " Add a line in between, so that a reader can see each fact act."
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(show|prove|claim|goal|want|need|derive|verify|establish|check|must|required|aim"
    r"|target|task|wts|rtp)\b"
)
# Words that can only refer to the whole of the last side, since they mention no part of it.
_WHOLE_EXPRESSION = re.compile(
    r"(?i)(?!.*\b(?:term|part|piece|factor|bracket|numerator|denominator|inner|middle))"
    r".*\bthis (?:is|equals|becomes|reduces to|simplifies to)"
)


def mark_derivation(spec: Spec, answer: Any) -> Feedback:
    if not isinstance(answer, str):
        return Feedback("unreadable", "Write the derivation as text, between triple quotes.")
    if answer.split() == spec["starter"].split():
        return Feedback("unanswered")
    model = from_json(spec["model"])
    for chain in read_chains(answer, model.scope):
        for side in chain.sides:
            if len(chain.sides) > 1 and GAP_PATTERN.search(side.text):
                return Feedback("wrong", f"Line {side.line} still has a gap to fill.", side.line)
    goal = Goal.parse(spec["goal"], model.scope)
    try:
        proof = parse_written_proof(answer, model.scope, goal.step)
    except NotationError as error:
        return _describe_notation_error(error)
    given = declarations.get_definitions(model.scope)
    own = tuple(fact for fact in declarations.get_definitions(proof.scope) if fact not in given)
    goal = replace(goal, scope=proof.scope, abbreviations=own)
    return _DerivationMarker(spec, model, goal, proof).mark_proof()


def _describe_notation_error(error: NotationError) -> Feedback:
    problem, _, caret_lines = str(error).partition("\n")
    message = f"{escape_markdown(problem)}\n\n{caret_lines}".rstrip()
    return Feedback("unreadable", message, error.line)


def _select_usable_facts(facts: Facts, listed: Sequence[Fact], goal: Goal) -> Facts:
    """Return the listed facts, then the definitions and the setup, which need no listing.

    A named assumption such as A5 is usable only if it is listed, or a listed result rests on it.
    """
    scope = facts.scope
    premises = {given.text for fact in listed for given in fact.assumptions}
    for lemma in LEMMAS:
        if any(fact.text == lemma.name for fact in listed):
            premises.update(lemma.hypotheses.split())
    setup = [fact for fact in scope.givens if fact.text in premises or not fact.aliases]
    unlisted = [f for f in (*declarations.get_definitions(scope), *setup) if not goal.matches(f)]
    return replace(facts, allowed=tuple(dict.fromkeys([*listed, *unlisted])))


class _DerivationMarker:
    def __init__(self, spec: Spec, model: Model, goal: Goal, proof: WrittenProof) -> None:
        self._spec, self._goal, self._proof = spec, goal, proof
        all_facts = rebind_facts(model.facts, proof.scope)
        listed = [fact for name in spec["facts"] for fact in all_facts.match(name)]
        facts = _select_usable_facts(all_facts, listed, goal)
        results: dict[Fact, tuple[Judgement, ...]] = {}
        self._sizes = StepSizes(goal, int(spec["most_facts"]), results)
        self._review = Review(facts, self._sizes.is_small, results=results)

    def _find_invalid_rule(self) -> Feedback | None:
        """Return feedback on the first accepted step that applies an invalid rule."""
        for index, judgement in enumerate(self._review.judgements):
            if judgement.status == "ok" and (problem := describe_invalid_rule(self._review, index)):
                message = f"{quote_step(judgement.step)} is true here, but {problem}"
                return self._make_feedback("unsupported", judgement, message)
        return None

    # The conclusion

    def _collect_support(self, judgements: Iterable[Judgement]) -> list[Judgement]:
        """Return `judgements`, and the steps of each earlier result that they use."""
        support = list(judgements)
        for judgement in support:
            runs = (self._review.results.get(fact, ()) for fact in judgement.facts)
            support += [other for run in runs for other in run if other not in support]
        return [judgement for judgement in self._review.judgements if judgement in support]

    def _iter_concluding_runs(self) -> Iterator[Sequence[Judgement]]:
        """Yield each run of accepted steps, or pair of runs, that establishes the goal."""
        goal, results = self._goal, self._review.results
        runs = [*results.values(), *((j,) for j in self._review.judgements if j.status == "ok")]
        for run in runs:
            for end in range(len(run), 0, -1):
                if goal.is_reached_by([judgement.step for judgement in run[:end]]):
                    yield run[:end]
        last = self._review.judgements[-1:]
        if last and last[0].status == "ok" and last[0].step.right == goal.step.right:
            results = {**results, Derivation((last[0].step,)).fact: (last[0],)}  # even if quoted
        needs_no_facts = goal.is_implied_by()
        sufficient = {fact for fact in results if not needs_no_facts and goal.is_implied_by(fact)}
        if needs_no_facts:  # any pair would imply it
            if goal.step.relation != "=":
                return
            results = {f: run for f, run in results.items() if goal.shares_side(f.claims[0])}
        else:  # a result with something left to cancel gains nothing from a second one
            results = {
                fact: run
                for fact, run in results.items()
                if fact not in sufficient or goal.is_reached_by([j.step for j in run])
            }
        for pair in combinations(list(results)[-_MAX_PAIRED_RESULTS:], 2):
            is_padded = any(  # algebra alone adds nothing to a result that gives the goal
                one in sufficient and not any(j.facts for j in results[other])
                for one, other in (pair, pair[::-1])
            )
            if not is_padded and goal.is_implied_by(*pair):
                yield (*results[pair[0]], *results[pair[1]])

    def _is_announcement(self, chain: Chain, step: Step) -> bool:
        is_announced = len(chain.sides) == 2 and _ANNOUNCEMENT.search(step.prose)
        return bool(is_announced) and self._goal.is_restated_by(step.claim)

    def _judge_continuation(self, side: Side) -> None:
        goal, review = self._goal, self._review
        with suppress(NotationError):
            term = parser.parse_expression(side.text, goal.scope)
            step = Step(side.line, term, term, typed_sides=("", side.text), prose=side.prose)
            # A chain about the goal's left side stands alone, although "this gives" introduces it.
            is_linked = goal.step.left in term.walk() or review.add_continuation(step)
            if not is_linked and _WHOLE_EXPRESSION.fullmatch(side.prose):
                review.add_required_continuation(step, goal.step.left)

    def mark_proof(self) -> Feedback:
        review, goal = self._review, self._goal
        for chain, derivation in self._proof.chains:
            if not self._is_announcement(chain, derivation.steps[0]):
                review.add_chain(chain, derivation)
            for side in chain.continuations:
                self._judge_continuation(side)
        faults = [judgement for judgement in review.judgements if judgement.status != "ok"]
        if false_step := next((j for j in faults if j.status == "false"), None):
            message = self._get_mistake_message(false_step.step) + false_step.message
            return self._make_feedback("wrong", false_step, message)
        circularity = CircularityCheck(goal, self._spec.get("prompt", ""), self._proof, review)
        if circular := circularity.find_circular_step(self._iter_concluding_runs):
            message = f"{quote_step(circular.step)} assumes the goal, so the proof is circular."
            return self._make_feedback("wrong", circular, message)
        # A proof that begins with its goal must derive it anew.
        begins_with_goal = any(goal.is_restated_by(fault.step.claim) for fault in faults)
        if begins_with_goal and circularity.works_from_goal():
            return self._mark_incomplete_proof(faults)
        if feedback := self._find_invalid_rule():
            return feedback
        leaps = []
        for run in self._iter_concluding_runs():
            if begins_with_goal and not goal.appears_in(judgement.step for judgement in run):
                continue
            support = self._collect_support(run)
            if not (leap := find_leap(review, self._sizes, support)):
                return self._mark_complete_proof(support, faults)
            leaps.append(leap)
            # What is inferred from a leap to the goal cannot prove it.
            if circularity.has_consequence(run):
                break
        return self._mark_incomplete_proof([*leaps, *faults, *review.rejected_asides])

    def _mark_complete_proof(
        self, support: Sequence[Judgement], faults: Sequence[Judgement]
    ) -> Feedback:
        asides = {chain.line for chain, _ in self._proof.chains if chain.is_inline}
        for fault in faults:
            if fault.status == "undecided" and fault.line not in asides:
                return self._make_feedback("undecided", fault, fault.message)
        for judgement in support if self._spec.get("require_reasons") else ():
            if self._lacks_reason(judgement):
                message = f"{quote_step(judgement.step)} is true, but needs a reason: give one "
                return self._make_feedback("unsupported", judgement, message + "after `|`.")
        unchecked = {error.line for error in self._proof.skipped if error.line}
        unchecked |= {fault.line for fault in faults if fault.status == "undecided"}
        paragraphs = ["Every step holds, for all sizes.", self._review.format_reasons()]
        if unchecked:
            lines = ", ".join(map(str, sorted(unchecked)))
            paragraphs.append(f"Not checked, and not needed: the formula in line {lines}.")
        verdicts = {j.line: "proved" for j in self._review.judgements if j.line not in unchecked}
        return Feedback("correct", "\n\n".join(filter(None, paragraphs)), None, verdicts)

    def _lacks_reason(self, judgement: Judgement) -> bool:
        step = judgement.step
        if all(is_routine(fact) or fact in self._review.results for fact in judgement.facts):
            return False
        return not (step.reason or re.search(rf"(?i)\b({REASON_WORDS})\b", step.prose))

    def _mark_incomplete_proof(self, faults: Sequence[Judgement]) -> Feedback:
        if fault := min(faults, key=lambda judgement: judgement.line, default=None):
            if fault.status == "unsupported":
                return self._make_feedback("unsupported", fault, fault.message + _SPLIT_ADVICE)
            status: Status = "wrong" if fault.status == "false" else "undecided"
            return self._make_feedback(status, fault, fault.message)
        if self._proof.skipped:
            return _describe_notation_error(self._proof.skipped[0])
        goal = self._goal
        for _, derivation in reversed(self._proof.chains):
            if target := goal.get_opposite_side(derivation.first):
                last = derivation.conclusion
                if goal.is_opposed_by(last.claim) or are_algebraically_equal(
                    goal.scope, last.right, goal.parse_side(target)
                ):
                    advice = f"They show {quote_step(last)}, and the goal is {goal.quoted}."
                else:
                    advice = f"Now get from {quote_code(last.typed_sides[1])} to `{target}`."
                message = f"Every step holds so far. {advice}"
                return Feedback("wrong", message, last.line, self._get_verdicts())
        message = f"Every step holds, but none reaches the goal {goal.quoted}. Start from one side."
        return Feedback("wrong", message, self._proof.chains[-1][0].line, self._get_verdicts())

    # Feedback

    def _get_verdicts(self) -> dict[int, str]:
        """Return the verdict on each line: that of its first step that is not accepted."""
        verdicts: dict[int, str] = {}
        for judgement in self._review.judgements:
            if verdicts.get(judgement.line, "proved") == "proved":
                status = judgement.status
                verdicts[judgement.line] = _VERDICTS_BY_STATUS.get(status, status)
        return verdicts

    def _make_feedback(self, status: Status, judgement: Judgement, message: str) -> Feedback:
        line = judgement.line
        verdicts = self._get_verdicts() | {line: status}
        return Feedback(status, f"Line {line}: {message}", line, verdicts)

    def _get_mistake_message(self, step: Step) -> str:
        for expression, message in self._spec["mistakes"]:
            if are_algebraically_equal(
                self._goal.scope, step.right, self._goal.parse_side(expression)
            ):
                return f"{message} "
        return ""
