"""Judges a written proof, in which reasons are optional free text.

The facts that justify each step are searched for. A reason only guides the search.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby

from hatmatrix._formatting import escape_markdown
from hatmatrix.proof.algebra.definiteness import collect_assumptions
from hatmatrix.proof.checking import verdicts
from hatmatrix.proof.checking.chains import Chain
from hatmatrix.proof.checking.citations import Facts, prove_lemma, split_citations
from hatmatrix.proof.checking.derivations import (
    MAX_REASON_LENGTH,
    Derivation,
    Judgement,
    Step,
    combine_relations,
    format_reasons,
)
from hatmatrix.proof.checking.fragments import CONSEQUENCE_WORDS, REASON_WORDS
from hatmatrix.proof.checking.justification import (
    Justification,
    count_leaves,
    defines_inverse,
    find_justification,
    is_condition,
    is_implied_by,
    is_routine,
)
from hatmatrix.proof.syntax import declarations
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.scope import Claim, Fact, UndecidedError
from hatmatrix.proof.syntax.terms import Term

_MAX_PHRASES = 8
_MAX_RUNS = 4
_FILLER = re.compile(
    rf"^(?:(?:{REASON_WORDS}|{CONSEQUENCE_WORDS}|use|the|assumptions?|substitute|substituting"
    r"|plug in|apply) )+",
    re.IGNORECASE,
)
_ALGEBRA_REASON = re.compile(
    r"(?i)\b(algebra|arithmetic|expan[ds]|multipl|distribut(e|ing|iv)|simplif|collect|rearrang"
    r"|regroup|factor|foil|binomial|difference of (two )?squares|term by term"
    r"|terms? (vanish|cancel|drop))"
)
_WORDED_MOMENT = re.compile(r"(?i)^(?:mean|expectation|(variance)) of (.+?) (?:is|equals) ")


def _format_moment(match: re.Match[str]) -> str:
    return f"{'V' if match[1] else 'E'}[{match[2]}] = "


def quote_code(source: str) -> str:
    """Format what the student typed as a Markdown code span."""
    source = " ".join(source.replace("`", "'").split())
    return f"`{source if len(source) <= 200 else source[:200] + '…'}`"


def quote_step(step: Step) -> str:
    return quote_code(f" {step.relation} ".join(step.typed_sides))


def _normalize_phrase(phrase: str) -> str:
    phrase = _FILLER.sub("", phrase).strip(" .")
    return re.sub(r"(?i)^def(inition|n?\.?)( of)? ", "definition of ", phrase)


def _split_reason(reason: str) -> list[str]:
    return split_citations(re.sub(r" (?=(?:as|since|because) )", ", ", reason))


def _iter_phrases(reason: str) -> Iterator[str]:
    """Yield the first `_MAX_PHRASES` parts of `reason`, each of which might name a fact."""
    return map(_normalize_phrase, _split_reason(reason[:MAX_REASON_LENGTH])[:_MAX_PHRASES])


def _contains_inverse(claim: Claim) -> bool:
    parts = (*claim.left.walk(), *claim.right.walk())
    return any(part.op == "power" and part.value == -1 for part in parts)


def _is_recombined(claim: Claim, other: Claim) -> bool:
    """Return whether `other` repeats the symbols of `claim` a different number of times."""
    own_leaves, other_leaves = (count_leaves(c.left, c.right) for c in (claim, other))
    return own_leaves.keys() == other_leaves.keys() and own_leaves != other_leaves


def clears_inverse(judgement: Judgement) -> bool:
    """Return whether a step only multiplies definitions through, to clear an inverse."""
    facts = [fact for fact in judgement.facts if not is_condition(fact)]
    return (
        all(fact.kind == "definition" for fact in facts)
        and any(_contains_inverse(fact.claims[0]) for fact in facts)
        and not _contains_inverse(judgement.step.claim)
    )


def _claims_only_algebra(judgements: Sequence[Judgement]) -> bool:
    """Return whether the shared reason names only algebra, while a step needs a model's facts."""
    step = judgements[0].step
    phrases = list(_iter_phrases(step.reason))
    facts = (fact for judgement in judgements for fact in judgement.facts)
    return (
        bool(phrases)
        and all(map(_ALGEBRA_REASON.search, phrases))
        and not re.search(rf"(?i)=|\b({REASON_WORDS})\b", " ".join(phrases).replace("by term", ""))
        and any(
            not is_condition(fact) if fact.kind == "given" else not is_routine(fact)
            for fact in facts
            if fact.kind != "definition"
        )
    )


def _attach_step(run: Sequence[Judgement], step: Step) -> Step:
    """Return the step from the end of `run` to the right side of `step`."""
    last = run[-1].step
    return replace(step, left=last.right, typed_sides=(last.typed_sides[1], step.typed_sides[1]))


@dataclass
class Review:
    """The judgements of a proof's steps, added chain by chain.

    `facts` are those that may be used, in order of preference. Without `is_small_step`, every
    true step is accepted. With it, a true step whose facts it rejects is "unsupported".
    """

    facts: Facts
    is_small_step: Callable[[Step, Justification], bool] | None = None
    judgements: list[Judgement] = field(default_factory=list)
    # What the proof has established so far, and the steps that establish each.
    results: dict[Fact, tuple[Judgement, ...]] = field(default_factory=dict)
    # The asides, such as "since H = I", that are not established.
    rejected_asides: list[Judgement] = field(default_factory=list)
    # The facts that a step has only quoted.
    restated_facts: list[Fact] = field(default_factory=list)
    _previous_run: tuple[Judgement, ...] = ()

    def _list_recent_runs(self) -> list[tuple[Judgement, ...]]:
        """Return the latest runs of accepted steps, apart from those that a later run extends."""
        runs = [run for run in (self._previous_run, *reversed(self.results.values())) if run]
        by_first_step = {run[0]: run for run in reversed(runs)}
        return [run for run in dict.fromkeys(runs) if by_first_step[run[0]] is run][:_MAX_RUNS]

    def _judge_extension(self, run: tuple[Judgement, ...], step: Step) -> Judgement | None:
        """Return the judgement of `step` as the next one of `run`, if it is accepted."""
        if run[-1].step.right.shape != step.right.shape:
            return None
        judgement = self.judge_step(_attach_step(run, step))
        return judgement if judgement.status == "ok" else None

    def add_continuation(self, step: Step) -> bool:
        """Add the right side of `step` to a recent run, and return whether it continues one."""
        for run in self._list_recent_runs():
            if run[-1].step.right == step.right:
                return True
            if judgement := self._judge_extension(run, step):
                self.judgements.append(judgement)
                self._previous_run = (*run, judgement)
                self._add_result(self._previous_run)
                return True
        return False

    def add_required_continuation(self, step: Step, first: Term) -> None:
        """Record why `step` does not continue the last run, if that run begins with `first`."""
        run = self._previous_run
        if run and run[0].step.left == first and first.shape == step.right.shape:
            self.judgements.append(self.judge_step(_attach_step(run, step)))
            self._previous_run = ()

    def add_chain(self, chain: Chain, derivation: Derivation) -> None:
        steps, run = list(derivation.steps), self._previous_run
        relations = [step.relation for step in (*(j.step for j in run), *steps)]
        if chain.is_aside:
            run = ()
        elif not run or derivation.first != run[-1].step.right or not combine_relations(relations):
            # In "a = b" and then "a = c", the second step is from b to c.
            runs = self._list_recent_runs() if self.is_small_step else []
            equations = (run for run in runs if all(j.step.relation == "=" for j in run))
            run = next((run for run in equations if run[0].step.left == derivation.first), ())
            if run and (shortcut := self._judge_extension(run, steps[0])):
                steps[0] = shortcut.step
            else:
                run = ()
        judgements = [self.judge_step(step) for step in steps]
        if chain.is_aside and judgements[0].status != "ok":
            if not (chain.is_supposition and self.is_small_step):
                self.rejected_asides += judgements
            return
        self.judgements += judgements
        for is_ok, group in groupby((*run, *judgements), lambda j: j.status == "ok"):
            run = tuple(group) if is_ok else ()
            if run:
                self._add_result(run)
        if not chain.is_aside:
            self._previous_run = run

    def _add_result(self, run: tuple[Judgement, ...]) -> None:
        derivation = Derivation(tuple(judgement.step for judgement in run))
        assumptions = frozenset().union(*(judgement.assumptions for judgement in run))
        result = replace(
            derivation.fact, label=f"result of line {run[-1].line}", assumptions=assumptions
        )
        if len(run) == 1 and self._restates_fact(result, run[0].facts):
            self.restated_facts += run[0].facts
        else:
            self.results.setdefault(result, run)

    def _restates_fact(self, result: Fact, used: Justification) -> bool:
        """Return whether `result` only quotes a fact, and so still counts as that fact."""
        notation = [fact for fact in used if is_condition(fact) or defines_inverse(fact)]
        others = [fact for fact in used if fact not in notation]
        # Multiplying through to clear an inverse is a derivation, although it is reversible.
        is_inverse_free = not any(map(_contains_inverse, result.claims))
        is_inverse_free &= not any(map(defines_inverse, notation))
        return len(others) == 1 and any(
            not (is_inverse_free and _contains_inverse(claim))
            and not _is_recombined(claim, result.claims[0])
            and is_implied_by(self.facts.scope, claim, (result, *notation))
            for claim in others[0].claims
        )

    def parse_cited_claims(self, step: Step) -> dict[str, tuple[Claim, ...]]:
        """Return the claims of each equation in the reason of `step`, by their text."""
        claims = {}
        for phrase in _iter_phrases(step.reason):
            source = _WORDED_MOMENT.sub(_format_moment, phrase)
            if "=" in source:
                with suppress(NotationError):
                    fact = declarations.parse_statement(self.facts.scope, source)
                    claims[phrase] = fact.claims
        return claims

    def _find_facts(
        self, claim: Claim, cited: Justification, is_acceptable: Callable[[Justification], bool]
    ) -> Justification | None:
        pool = [*reversed(self.results), *self.restated_facts, *self.facts.candidates]
        return find_justification(
            self.facts.scope, claim, cited, list(dict.fromkeys(pool)), is_acceptable
        )

    def find_false_reasons(self, step: Step) -> dict[str, Claim]:
        """Return the equations in the reason of `step` that are refuted, by their text."""
        matches = self.match_reason(step)
        return {
            phrase: claim
            for phrase, claims in self.parse_cited_claims(step).items()
            for claim in claims
            if not matches[phrase] and verdicts.decide_claim(self.facts.scope, claim).counterexample
        }

    def match_reason(self, step: Step) -> dict[str, Sequence[Fact]]:
        """Return the facts that each phrase of the reason names. A true equation names its own."""
        scope = self.facts.scope
        facts = replace(self.facts, allowed=(*self.facts.candidates, *self.results))
        matches: dict[str, Sequence[Fact]] = {
            phrase: [f for f in facts.match(phrase) if f.kind != "lemma" or prove_lemma(scope, f)]
            for phrase in _iter_phrases(step.reason)
        }
        for phrase, claims in self.parse_cited_claims(step).items():
            if not matches[phrase]:
                found = [self._find_facts(claim, (), lambda _: True) for claim in claims]
                matches[phrase] = [] if None in found else [f for x in found for f in x or ()]
        return matches

    def judge_step(
        self, step: Step, is_small_step: Callable[[Step, Justification], bool] | None = None
    ) -> Judgement:
        """Judge `step`, by `is_small_step` if that is given and otherwise by this review's."""
        scope, quoted = self.facts.scope, quote_step(step)
        is_small_step = is_small_step or self.is_small_step

        def is_acceptable(facts: Justification) -> bool:
            return is_small_step is None or is_small_step(step, facts)

        with suppress(UndecidedError):
            conditions = verdicts.check_well_defined(scope, step.left, step.right)
            cited = (fact for facts in self.match_reason(step).values() for fact in facts)
            facts = self._find_facts(step.claim, tuple(dict.fromkeys(cited)), is_acceptable)
            if facts is not None:
                verdicts.verify_claim(scope, step.claim)
                if is_acceptable(facts):
                    assumptions = conditions | collect_assumptions(facts)
                    return Judgement(step, "ok", facts, assumptions=assumptions)
                combined = f"{len(facts)} facts" if len(facts) > 1 else "a fact and a cancellation"
                message = f"{quoted} is true, but too large a step: it combines {combined}."
                return Judgement(step, "unsupported", facts, message)
        decision = verdicts.decide_claim(scope, step.claim, (*self.facts.results, *self.results))
        if found := decision.counterexample:
            return Judgement(step, "false", (), f"{quoted} is false. {found.markdown}", found)
        if decision.verdict == "undecided":
            message = f"{quoted} is undecided, which does not make it false. {decision.reason}"
            return Judgement(step, "undecided", message=message)
        if is_small_step is None:
            return Judgement(step, "ok", assumptions=decision.assumptions)
        message = f"{quoted} is true, but was not found to follow from the facts in the table."
        return Judgement(step, "unsupported", message=message)

    def iter_unmatched_reasons(self) -> Iterator[tuple[int, str]]:
        """Yield the line and text of each part of a reason that names no fact or rule."""
        for judgement in self.judgements:
            false_reasons = self.find_false_reasons(judgement.step)
            matches = self.match_reason(judgement.step)
            for phrase in map(_normalize_phrase, _split_reason(judgement.step.reason)):
                if not matches.get(phrase) and phrase not in false_reasons:
                    yield judgement.line, phrase

    def _iter_remarks(self, judgements: Sequence[Judgement]) -> Iterator[str]:
        """Yield remarks on the reason that `judgements` share, if it clearly does not apply."""
        step = judgements[0].step
        used = {fact.claims for judgement in judgements for fact in judgement.facts}
        matches = self.match_reason(step)
        for phrase in self.find_false_reasons(step):
            yield f"The step holds, but its reason {quote_code(phrase)} is false."
        all_facts = replace(self.facts, allowed=None)
        named = {phrase: facts or all_facts.match(phrase) for phrase, facts in matches.items()}
        if _claims_only_algebra(judgements) and not any(named.values()):
            quoted = f"“{escape_markdown(step.reason)}”"
            yield f"{quoted} is not enough: the step holds only because of the facts listed."
        if any(fact.claims in used for facts in named.values() for fact in facts):
            return
        for phrase, facts in named.items():
            # A fact that is not in the table may still be a sound reason.
            is_listed = bool(matches[phrase])
            if facts and is_listed and not all(map(is_routine, facts)):
                yield f"“{escape_markdown(phrase)}” is not what this step uses."

    def format_reasons(self) -> str:
        """Return a Markdown list of the facts that each line uses, with any remarks."""
        items = []
        accepted = sorted((j for j in self.judgements if j.status == "ok"), key=lambda j: j.line)
        for line, group in groupby(accepted, lambda judgement: judgement.line):
            judgements = list(group)
            facts = tuple({fact.label: fact for j in judgements for fact in j.facts}.values())
            remarks = [
                remark
                for _, sharing in groupby(judgements, lambda judgement: judgement.step.reason)
                for remark in self._iter_remarks(list(sharing))
            ]
            if facts or remarks:
                reasons = format_reasons(facts) or "algebra alone"
                items.append((line, " ".join([f"{reasons}.", *remarks])))
        items += [(j.line, j.message) for j in self.rejected_asides if j.status == "false"]
        return "\n".join(f"- Line {line}: {text}" for line, text in sorted(items))
