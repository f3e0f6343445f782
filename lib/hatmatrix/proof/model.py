"""A model: declarations, and the checks that are made under them."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hatmatrix._formatting import escape_markdown
from hatmatrix.proof.algebra.definiteness import NO_ASSUMPTIONS, Assumptions
from hatmatrix.proof.checking import citations, cited_theorems, derivations, distributions, verdicts
from hatmatrix.proof.checking.chains import validate_no_unread_text
from hatmatrix.proof.checking.citations import Facts
from hatmatrix.proof.checking.cited_theorems import ChiSquared, PremiseChecker
from hatmatrix.proof.checking.derivations import Derivation, Judgement
from hatmatrix.proof.checking.results import (
    ProofFailed,
    Result,
    describe_generality,
    format_assumption_note,
    markdown_to_text,
    select_reported_assumptions,
)
from hatmatrix.proof.evaluation import conversion
from hatmatrix.proof.syntax import declarations, parser, revisions, statements
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.printer import tex, text
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope
from hatmatrix.proof.syntax.statements import Distribution
from hatmatrix.proof.syntax.terms import Term, make_term
from hatmatrix.records import CheckKind

_PARAMETER = (str, int)  # of a distribution


def _validate_types(types: tuple[type, ...], /, **arguments: object) -> None:
    for parameter, value in arguments.items():
        if not isinstance(value, types):
            expected = " or ".join(option.__name__ for option in types)
            raise ValueError(f"{parameter} must be of type {expected}, not {value!r}.")


def _validate_strings(**arguments: object) -> None:
    _validate_types((str,), **arguments)


def _validate_each_string(parameter: str, values: Iterable[object]) -> None:
    for value in values:
        _validate_strings(**{f"Each of {parameter}": value})


def _get_chain_sides(fact: Fact) -> list[Term]:
    """Return the sides of `fact` if it was written as a = b = …, and otherwise nothing."""
    sides = [*(claim.left for claim in fact.claims), fact.claims[-1].right]
    return sides if declarations.make_equation_fact(sides, fact.kind) == fact else []


def validate_step_shapes(scope: Scope, judgements: Iterable[Judgement]) -> None:
    """Raise if the accepted steps of one chain depend on a default shape that they can omit."""
    accepted = [judgement for judgement in judgements if judgement.status == "ok"]
    used = select_reported_assumptions(scope, (x for j in accepted for x in j.assumptions))
    verdicts.validate_default_shapes(
        scope, [Derivation((j.step,)).fact.text for j in accepted], used
    )


class Model:
    """Symbols, definitions and hypotheses. `Model()` has none; see `given`.

    With `lesson`, only the lemmas of earlier lessons can be cited. What `prove` and `derive`
    establish can be cited from then on, here and in the models that `given` makes from this one.

    >>> Model().given("P: n x n", "P idempotent").prove("(I - P)(I - P) = I - P")
    (I - P) (I - P) = I - P: proved, using P idempotent.
    """

    def __init__(self, *declared: str, lesson: int | None = None) -> None:
        for line in declared:
            if not isinstance(line, str):
                raise ValueError(
                    f"Each declaration is one string, such as 'R: J x k', not {line!r}."
                )
        if not isinstance(lesson, int | None):
            raise ValueError(f"lesson must be a lesson's number or None, not {lesson!r}.")
        self._declarations, self.lesson = declared, lesson
        self._results: dict[str, Fact] = {}  # by the text of their equations
        self._names: dict[str, str] = {}
        for count in range(len(declared) + 1):
            self.scope = declarations.build_scope(declared[:count])

    def __repr__(self) -> str:
        return "\n".join(self._declarations) or "Model()"

    # Deriving new models

    def given(self, *declared: str) -> Model:
        """A new model with further shapes, definitions and hypotheses."""
        model = Model(*self._declarations, *declared, lesson=self.lesson)
        for name in self._names.values():
            declarations.validate_fact_name(name, model.scope, model.scope.givens)
        if model.scope.extends(self.scope):  # `X not fixed` admits instances, and so voids results
            # A new symbol can shadow an alias, such as P for H, in the text of a result.
            has_new_symbols = model.scope.symbols.keys() != self.scope.symbols.keys()
            model._results = {
                text: fact
                for text, fact in self._results.items()
                if not has_new_symbols or model._parse_claims(text) == self._parse_claims(text)
            }
            model._names = {t: name for t, name in self._names.items() if t in model._results}
        return model

    def _parse_claims(self, statement: str) -> tuple[Claim, ...] | None:
        with suppress(NotationError):
            return declarations.parse_statement(self.scope, statement).claims
        return None

    def without(self, *hypotheses: str) -> Model:
        """A new model that lacks these hypotheses, each named as it would be cited."""
        _validate_each_string("hypotheses", hypotheses)
        facts = Facts(self.scope, allowed=self.scope.givens)
        dropped = {fact.text for name in hypotheses for fact in facts.find(name)}
        if dropped & {"A1", "A2"}:  # normality restates both, so it is dropped with either
            normality = (f.text for f in self.scope.givens if f.claims[-1].relation == "normal")
            dropped |= {"A5"}.intersection(normality)
        return Model(*revisions.drop_hypotheses(self._declarations, dropped), lesson=self.lesson)

    def instead(self, *declared: str) -> Model:
        """A new model in which the last declaration, a definition, replaces that of its name.

        Any declarations before it introduce the symbols that it needs.
        """
        _validate_each_string("declared", declared)
        lines = revisions.replace_definition(self._declarations, declared)
        return Model(*lines, lesson=self.lesson)

    def to_json(self) -> dict[str, Any]:
        """Return plain data from which `from_json` rebuilds this model."""
        known = {equation: self._names.get(equation) for equation in self._results}
        return {"givens": list(self._declarations), "lesson": self.lesson, "known": known}

    @property
    def facts(self) -> Facts:
        """The facts that a step can cite."""
        return Facts(self.scope, self.lesson, tuple(self._results.values()))

    # Checking statements

    def check(self, statement: str) -> Result:
        """Show and return the verdict on a statement: proved, refuted or undecided."""
        return self._decide_statement(statement, None)[0].show()

    def prove(self, statement: str, name: str | None = None) -> Result:
        """Raise unless the statement holds for all sizes. `name` is a further way to cite it."""
        return self.learn(statement, name).show()

    def learn(self, statement: str, name: str | None = None) -> Result:
        """`prove`, without showing anything."""
        _validate_strings(name="" if name is None else name)
        result, fact, assumptions = self._decide_statement(statement, "proof")
        if result.verdict != "proved":
            raise ProofFailed(result.text, result.markdown)
        if fact is None:
            return result
        sides = _get_chain_sides(fact)
        parts = [declarations.make_equation_fact([sides[0], x], "result") for x in sides[1:]]
        for part in parts[:-1]:
            self._store_result(part, assumptions, None)
        self._store_result(parts[-1] if parts else fact, assumptions, name)
        return result

    def refute(self, statement: str) -> Result:
        """Raise unless a small counterexample is found, and show it."""
        result = self._decide_statement(statement, "counterexample")[0]
        if result.verdict != "refuted":
            raise ProofFailed(f"No counterexample. {result.text}", result.markdown)
        return result.show()

    def _decide_statement(
        self, statement: str, kind: CheckKind | None
    ) -> tuple[Result, Fact | None, Assumptions]:
        """Return the verdict, the statement if it can be cited, and its assumptions."""
        _validate_strings(statement=statement)
        if distribution := statements.parse_distribution(self.scope, statement):
            return self._decide_distribution(statement, distribution, kind), None, NO_ASSUMPTIONS
        if pair := statements.parse_independence(self.scope, statement):
            return self._decide_independence(*pair, kind), None, NO_ASSUMPTIONS
        fact = declarations.parse_statement(self.scope, statement)
        if len(fact.claims) >= derivations.MAX_STEPS:
            raise NotationError(f"A chain may have at most {derivations.MAX_STEPS} sides.")
        result, assumptions = self._decide_fact(fact, kind)
        if result.verdict == "refuted":
            statements.validate_rank_reading(self.scope, fact)
        elif result.verdict == "proved":
            verdicts.validate_default_shapes(self.scope, [statement], result.used_facts)
        return result.add_inference_note(self.scope, fact.sides), fact, assumptions

    def _decide_distribution(
        self, source: str, distribution: Distribution, kind: CheckKind | None
    ) -> Result:
        def prove(checker: PremiseChecker) -> Result:
            parsed = statements.parse_distribution(checker.scope, source)
            return distributions.prove_distribution(checker, parsed or distribution)

        return self._apply_theorem(
            lambda: self._prove_theorem(prove, [distribution.term]),
            distributions.format_distribution(distribution),
            lambda: distributions.get_moment_claims(distribution),
            kind,
        ).add_inference_note(
            self.scope, [make_term("E", distribution.term), *distribution.parameters]
        )

    def _decide_independence(self, first: str, second: str, kind: CheckKind | None) -> Result:
        covariance = declarations.parse_statement(self.scope, f"Cov[{first}, {second}] = 0")
        left, right = covariance.claims[0].left.args
        return self._apply_theorem(
            lambda: self._prove_theorem(
                cited_theorems.prove_independent, [left, right], first, second
            ),
            (
                f"{text(left)} and {text(right)} independent",
                f"“${tex(left)}$ and ${tex(right)}$ are independent”",
            ),
            lambda: covariance.claims,
            kind,
        ).add_inference_note(self.scope, covariance.sides)

    def _apply_theorem(
        self,
        prove: Callable[[], Result],
        wordings: tuple[str, str],
        get_consequences: Callable[[], Iterable[Claim]],
        kind: CheckKind | None,
    ) -> Result:
        """Prove a conclusion, or refute a consequence. `wordings` are its text and Markdown."""
        try:
            result = prove()
            return replace(result, kind=kind and result.kind)
        except ProofFailed as error:
            reason = str(error)
        statement, markdown = wordings
        for claim in get_consequences():
            fact = declarations.make_equation_fact([claim.left, claim.right], "result")
            if (result := self._decide_fact(fact, kind)[0]).verdict == "refuted":
                return replace(
                    result,
                    statement=statement,
                    statement_markdown=markdown,
                    markdown=f"{result.markdown}\n\nSo {markdown} is false too.",
                )
        summary = f"{statement}: undecided. {reason}"
        details = (
            f"{markdown} is undecided, which does not make it false. {escape_markdown(reason)}"
        )
        return Result("undecided", statement, details, summary, markdown, (), None, kind)

    def decide(self, sides: list[Term]) -> tuple[Result, Assumptions]:
        """Return the verdict on parsed `sides` and its assumptions, without displaying it."""
        return self._decide_fact(declarations.make_equation_fact(sides, "result"), None)

    def _decide_claim(self, claim: Claim, results: tuple[Fact, ...]) -> verdicts.Decision:
        decision = verdicts.decide_claim(self.scope, claim, results)
        if decision.verdict == "refuted" and claim.stated:
            return self._decide_claim(claim.stated, results)
        return decision

    def _decide_fact(self, claim: Fact, kind: CheckKind | None) -> tuple[Result, Assumptions]:
        sides = _get_chain_sides(claim)
        claims = [Claim("=", sides[0], side) for side in sides[1:]] or claim.claims
        sides = [side for part in claims for side in (part.left, part.right)]
        results = tuple(self._results.values())
        decisions = [self._decide_claim(part, results) for part in claims]
        worst = max(decisions, key=lambda d: ("proved", "undecided", "refuted").index(d.verdict))
        assumptions = frozenset().union(*(decision.assumptions for decision in decisions))
        used = (
            select_reported_assumptions(self.scope, assumptions)
            if worst.verdict == "proved"
            else ()
        )
        if counterexample := worst.counterexample:
            markdown = f"✗ {claim.statement} is false in general. {counterexample.markdown}"
            summary = f"refuted. {counterexample.text}"
        elif worst.verdict == "proved":
            note = format_assumption_note(describe_generality(self.scope, sides), used)
            markdown = f"✓ {claim.statement}. {note}"
            summary = markdown_to_text(format_assumption_note("proved", used))
        else:
            markdown = (
                f"{claim.statement} is undecided, which does not make it false. {worst.reason}"
            )
            summary = f"undecided. {markdown_to_text(worst.reason)}"
        summary = f"{claim.text}: {summary}"
        result = Result(
            worst.verdict,
            claim.text,
            markdown,
            summary,
            claim.statement,
            used,
            counterexample,
            kind,
        )
        return result, assumptions

    def _store_result(self, fact: Fact, assumptions: Assumptions, name: str | None) -> None:
        equation = fact.text
        fact = replace(
            self._results.get(equation) or self.facts.find_lemma(fact) or fact,
            kind="result",
            assumptions=assumptions,
        )
        if name and name.lower() != fact.text.lower():
            others = (f for f in self.facts.candidates if f.claims != fact.claims)
            declarations.validate_fact_name(name, self.scope, others)
            fact = citations.rename_fact(fact, name, self.scope, fact.text, *fact.aliases)
            self._names[equation] = name
        self._results[equation] = fact

    # Derivations

    def parse(self, source: str) -> Term:
        """Parse an expression. Two are `==` if written alike, ignoring brackets and spacing."""
        _validate_strings(source=source)
        return parser.parse_expression(source, self.scope)

    def parse_equation(self, source: str) -> list[Term]:
        """Parse the sides of an equation, inferring the sizes of `I` and `0` across them."""
        _validate_strings(source=source)
        return parser.parse_equation(source, self.scope)

    def parse_derivation(self, source: str) -> Derivation:
        _validate_strings(source=source)
        return derivations.parse_derivation(source, self.scope)

    def judge(
        self, derivation: str | Derivation, only: Iterable[str] | None = None
    ) -> list[Judgement]:
        """Judge every step, without displaying anything. `only` lists what may be cited."""
        _validate_types((str, Derivation), derivation=derivation)
        if only is not None:
            if isinstance(only, str) or not isinstance(only, Iterable):
                raise ValueError(f"only must be a list of citations, not {only!r}.")
            _validate_each_string("only", only := list(only))
        parsed = self.parse_derivation(derivation) if isinstance(derivation, str) else derivation
        if isinstance(derivation, str):
            validate_no_unread_text(derivation, self.scope)
        facts = self.facts if only is None else self.facts.only(only)
        judgements = [derivations.judge_step(step, facts) for step in parsed.steps]
        validate_step_shapes(self.scope, judgements)
        return judgements

    def derive(self, source: str, name: str | None = None) -> Result:
        """Show a chain of steps. Raise unless each step follows from just what it cites."""
        _validate_strings(name="" if name is None else name)
        derivation, facts = self.parse_derivation(source), self.facts
        validate_no_unread_text(source, self.scope)
        judgements = []
        for step in derivation.steps:
            judgement = derivations.judge_step(step, facts)
            judgements.append(judgement)
            if judgement.status != "ok":
                hint = derivations.suggest_missing_citation(judgement, facts)
                raise ProofFailed(judgement.text + hint, f"Line {step.line}: {judgement.message}")
        validate_step_shapes(self.scope, judgements)
        sides = [derivation.first, derivation.last]
        assumptions = frozenset().union(*(judgement.assumptions for judgement in judgements))
        # The website reopens the derivation from this state, which must not include its result.
        saved_state = self.to_json() | {"givens": "\n".join(self._declarations)}
        saved_state["source"] = inspect.cleandoc(source).strip()
        claim = derivation.fact
        self._store_result(claim, assumptions, name)
        used = select_reported_assumptions(self.scope, assumptions)
        derivation_tex = derivations.aligned(derivation, judgements)
        restrictions = statements.describe_restrictions(sides)[1]
        note = format_assumption_note(describe_generality(self.scope, sides) + restrictions, used)
        markdown = f"{derivation_tex}\n\n✓ {note}"
        summary = f"{claim.text}: {markdown_to_text(format_assumption_note('derived', used))}"
        result = Result(
            "proved",
            claim.text,
            markdown,
            summary,
            claim.statement,
            used,
            None,
            "proof",
            saved_state,
        )
        terms = [side for step in derivation.steps for side in (step.left, step.right)]
        return result.add_inference_note(self.scope, terms).show()

    # Cited theorems

    def _make_premise_checker(self) -> PremiseChecker:
        return PremiseChecker(self.scope, tuple(self._results.values()))

    def _prove_theorem[R: Result](
        self, prove: Callable[..., R], terms: list[Term], *arguments: object
    ) -> R:
        return distributions.prove_theorem(self._make_premise_checker(), prove, terms, *arguments)

    def _show_theorem[R: Result](self, prove: Callable[..., R], *arguments: object) -> R:
        terms = [x.form for x in arguments if isinstance(x, ChiSquared)]
        for source in (x for x in arguments if isinstance(x, str)):
            with suppress(NotationError):  # an argument that the theorem does not use
                terms.append(parser.parse_unsized_expression(source, self.scope))
        result = self._prove_theorem(prove, terms, *arguments)
        moments = [make_term("E", term) for term in terms]  # a distribution involves fixedness
        return result.add_inference_note(self.scope, moments).show()

    def normal(self, vector: str, mean: str, variance: str) -> Result:
        """The vector is linear in normal symbols, and has this mean and variance."""
        _validate_strings(vector=vector)
        _validate_types(_PARAMETER, mean=mean, variance=variance)
        return self._show_theorem(cited_theorems.prove_normal, vector, mean, variance)

    def chi_squared(
        self, form: str, df: str, matrix: str, vector: str = "eps", noncentrality: str | None = None
    ) -> ChiSquared:
        """The form is z'Bz/σ², with z normal of variance σ²I and B a projection of trace `df`."""
        _validate_strings(form=form, matrix=matrix, vector=vector)
        _validate_types(_PARAMETER, df=df, noncentrality=noncentrality or 0)
        return self._show_theorem(
            cited_theorems.prove_chi_squared, form, df, matrix, vector, noncentrality
        )

    def independent(self, first: str | ChiSquared, second: str | ChiSquared) -> Result:
        """The two statistics are functions of uncorrelated, jointly normal vectors."""
        _validate_types((str, ChiSquared), first=first, second=second)
        return self._show_theorem(cited_theorems.prove_independent, first, second)

    def t_ratio(self, numerator: str, variance: str, chi_squared: ChiSquared) -> Result:
        """numerator/√variance is t: `variance` estimates the numerator's by an independent χ²."""
        _validate_strings(numerator=numerator, variance=variance)
        _validate_types((ChiSquared,), chi_squared=chi_squared)
        return self._show_theorem(cited_theorems.prove_t_ratio, numerator, variance, chi_squared)

    def f_ratio(self, statistic: str, top: ChiSquared, bottom: ChiSquared) -> Result:
        """The statistic is a ratio of independent χ², each over its degrees of freedom."""
        _validate_strings(statistic=statistic)
        _validate_types((ChiSquared,), top=top, bottom=bottom)
        return self._show_theorem(cited_theorems.prove_f_ratio, statistic, top, bottom)

    def nonnegative(self, statement: str) -> Result:
        """`a = b` holds and b is written as a sum of squares: a ≥ 0, or a is semidefinite."""
        _validate_strings(statement=statement)
        result = cited_theorems.prove_nonnegative(self._make_premise_checker(), statement)
        verdicts.validate_default_shapes(self.scope, [f"{statement} >= 0"], result.used_facts)
        sides = parser.parse_sides(statement, self.scope)
        return result.add_inference_note(self.scope, sides).show()

    # Conversion to NumPy and SymPy

    def _convert_sides(self, source: str | Result, convert: Any, values: dict[str, Any]) -> Any:
        _validate_types((str, Result), source=source)
        source_text = source if isinstance(source, str) else source.statement
        sides = parser.unify_sides(parser.parse_sides(source_text, self.scope), source_text)
        values = conversion.resolve_value_names(self.scope, values)
        results = tuple(convert(self.scope, side, values) for side in sides)
        return results if len(results) > 1 else results[0]

    def evaluate(self, source: str | Result, /, **values: Any) -> Any:
        """A formula on numbers: a float, or a NumPy array. An equation gives one for each side.

        A value for a defined name, such as y, takes the place of its definition.
        """
        return self._convert_sides(source, conversion.evaluate, values)

    def to_sympy(self, source: str | Result, /, **values: Any) -> Any:
        """A formula in SymPy, given its sizes. A symbol without a value gets symbolic entries."""
        return self._convert_sides(source, conversion.to_sympy, values)
