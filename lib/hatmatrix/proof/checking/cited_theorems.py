"""Theorems on distributions and signs. Each is cited without proof; its premises are proved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import count
from typing import Any

from hatmatrix.proof.algebra import definiteness, prover
from hatmatrix.proof.algebra.definiteness import Assumptions
from hatmatrix.proof.checking import verdicts
from hatmatrix.proof.checking.results import (
    ProofFailed,
    Result,
    format_assumption_note,
    markdown_to_text,
    select_reported_assumptions,
)
from hatmatrix.proof.evaluation import verification
from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.dependencies import compute_random_degree
from hatmatrix.proof.syntax.printer import (
    format_equation_tex,
    format_equation_text,
    format_shape,
    tex,
    text,
)
from hatmatrix.proof.syntax.quantifiers import has_operation
from hatmatrix.proof.syntax.scope import Claim, Fact, Scope, UndecidedError
from hatmatrix.proof.syntax.statements import describe_restrictions
from hatmatrix.proof.syntax.terms import (
    SCALAR,
    Shape,
    Term,
    make_identity,
    make_number,
    make_term,
    make_zero,
    transpose_term,
)

_INDEX_COPIES = count(1000)
Source = str | Term


class CitedTheorem(Enum):
    """The theorems that the checker cites, by their number and name in the course's toolbox."""

    SUM_OF_SQUARES = "A.6", "Sums of squares"
    NORMAL = "A.21", "Linear functions of a normal vector"
    INDEPENDENT = "A.22", "Uncorrelated normal vectors are independent"
    CHI_SQUARED = "A.24", "Projected normal vectors"
    T_RATIO = "A.25", "The t ratio"
    F_RATIO = "A.26", "The F ratio"

    def __init__(self, number: str, title: str) -> None:
        self.number, self.title = number, title


@dataclass(frozen=True, repr=False, kw_only=True)
class ChiSquared(Result):
    """`form` is distributed as χ²(df; noncentrality), and is a function of `normal_vector`."""

    form: Term
    df: Term
    noncentrality: Term | None
    normal_vector: Term
    scope: Scope


@dataclass
class PremiseChecker:
    """Proves a theorem's premises one by one, and accumulates their assumptions."""

    scope: Scope
    results: tuple[Fact, ...]
    assumptions: set[Fact] = field(default_factory=set)
    reported_premises: list[str] = field(default_factory=list)
    subjects: list[Term] = field(default_factory=list)  # whose index restrictions are reported

    def parse(self, source: Source) -> Term:
        term = source if isinstance(source, Term) else parser.parse_expression(source, self.scope)
        self.subjects.append(term)
        return term

    def require_equal(self, left: Term, right: Source, report: bool = True) -> Term:
        """Prove an equation, and return its right side."""
        other = (
            right
            if isinstance(right, Term)
            else parser.parse_unsized_expression(str(right), self.scope)
        )
        left, other = parser.unify_sides([left, other], "")
        self.subjects.append(other)
        decision = verdicts.decide_claim(self.scope, Claim("=", left, other), self.results)
        if decision.verdict != "proved":
            found = decision.counterexample
            detail = (
                f"false. {found.text}"
                if found
                else f"undecided. {markdown_to_text(decision.reason)}"
            )
            raise ProofFailed(f"The premise {format_equation_text(left, other)} is {detail}")
        self.assumptions |= decision.assumptions
        if report and left != other:
            self.reported_premises.append(f"${format_equation_tex(left, other)}$")
        return other

    def is_zero(self, term: Term) -> bool:
        zero = make_zero(term.shape)
        assumptions = self.run(verdicts.find_proof, term, zero, prover.QUICK_STEP_LIMIT)
        self.assumptions |= assumptions or set()
        return assumptions is not None

    def run[T](self, check: Callable[..., T], *arguments: Any) -> T:
        """Return `check(scope, *arguments)`. An undecided outcome fails the theorem."""
        try:
            return check(self.scope, *arguments)
        except UndecidedError as error:
            raise ProofFailed(markdown_to_text(str(error))) from None

    def require_defined(self, term: Term) -> None:
        self.assumptions |= self.run(verdicts.check_well_defined, term)

    def require(self, assumptions: Assumptions | None, message: str) -> None:
        if assumptions is None:
            raise ProofFailed(message)
        self.assumptions |= assumptions

    def require_fixed(self, term: Term) -> Term:
        if self.scope.is_random(term):
            raise ProofFailed(f"{text(term)} is random, and the theorem needs it fixed.")
        self.require_defined(make_term("E", term))
        return term

    def require_normal(self, term: Term) -> None:
        """Raise unless `term` is a fixed linear function of normal symbols."""
        if self.scope.design_names or has_operation(self.scope, ("plim",), term):
            raise ProofFailed(
                f"The distribution of {text(term)} is found only with fixed regressors and a "
                "fixed sample size. For a result that is conditional on X, let X be fixed."
            )
        self.require_defined(make_term("E", term))
        if compute_random_degree(self.scope, term) != 1:
            raise ProofFailed(f"{text(term)} is not a linear function of the random symbols.")
        for name in sorted(self.scope.collect_names(term) & set(self.scope.random_names)):
            normality_facts = [f for f in self.scope.givens if f.claims[-1].relation == "normal"]
            found = [fact for fact in normality_facts if fact.claims[-1].left.value == name]
            if not found:
                advice = f"give `{name} ~ N(…, …)`, or use linear_model(normal=True)"
                raise ProofFailed(f"{name} is not assumed normal: {advice}.")
            self.assumptions.add(found[0])

    def use_chi_squared(self, chi_squared: ChiSquared) -> ChiSquared:
        if not isinstance(chi_squared, ChiSquared) or not self.scope.extends(chi_squared.scope):
            found = (
                repr(chi_squared.statement)
                if isinstance(chi_squared, Result)
                else repr(chi_squared)
            )
            raise ValueError(f"Expected the result of chi_squared in this model, not {found}.")
        self.assumptions |= set(chi_squared.used_facts)
        self.subjects.append(chi_squared.form)
        self.reported_premises.append(chi_squared.statement_markdown)
        # A χ² variable is positive with probability 1, so it is a valid denominator.
        nonzero_claims = (
            Claim("invertible", chi_squared.form, chi_squared.form),
            Claim("invertible", chi_squared.df, chi_squared.df),
        )
        self.scope = replace(
            self.scope, givens=(*self.scope.givens, Fact("", "", "", "given", nonzero_claims))
        )
        return chi_squared

    def get_normal_vectors(self, subject: Source | ChiSquared) -> tuple[Term, list[Term]]:
        """Return a statistic and the normal vectors that it is a function of."""
        if isinstance(subject, ChiSquared):
            self.use_chi_squared(subject)
            self.reported_premises.pop()
            return subject.form, [subject.normal_vector]
        term = self.parse(subject)
        self.require_defined(term)
        self.assumptions |= self.scope.get_fixed_hypotheses(term)
        return term, list(dict.fromkeys(_find_linear_parts(self.scope, term)))

    def require_uncorrelated(self, first_vectors: list[Term], second_vectors: list[Term]) -> None:
        for one in first_vectors:
            for other in second_vectors:
                self.require_normal(one)
                self.require_normal(other)
                self.require_equal(make_term("Cov", one, other), make_zero())

    def conclude(
        self, statement: str, statement_text: str, theorem: CitedTheorem, reason: str
    ) -> Result:
        suffix, markdown_suffix = describe_restrictions(self.subjects)
        statement, statement_text = statement + markdown_suffix, statement_text + suffix
        # The course's A5 restates A1 and A2, but a user's hypotheses may have the same names.
        normality = [fact for fact in self.assumptions if fact.text == "A5"]
        self.assumptions -= {
            fact
            for fact in self.assumptions
            if normality and fact.text in ("A1", "A2")
            if all(
                c.relation == "="
                and prover.is_provable(
                    self.scope, c.left, c.right, normality, prover.QUICK_STEP_LIMIT
                )
                for c in fact.claims
            )
        }
        used = tuple(
            fact for fact in select_reported_assumptions(self.scope, self.assumptions) if fact.text
        )
        checked = (
            f"Checked: {', '.join(self.reported_premises)}" if self.reported_premises else "Proved"
        )
        note = format_assumption_note(checked, used)
        markdown = f"✓ {statement}, since {reason} (Theorem {theorem.number}). {note}"
        summary = (
            f"{statement_text}: {markdown_to_text(format_assumption_note('premises proved', used))}"
        )
        return Result("proved", statement_text, markdown, summary, statement, used, kind="theorem")


class ShapeMismatchError(ProofFailed, ValueError):
    """An argument of a theorem has the wrong shape."""


def _require_shape(parameter: str, term: Term, shape: Shape) -> None:
    if term.shape != shape:
        raise ShapeMismatchError(
            f"{parameter} must be {format_shape(shape)} here, but {text(term)} is "
            f"{format_shape(term.shape)}."
        )


def _find_linear_parts(scope: Scope, term: Term) -> list[Term]:
    """Return the maximal linear columns in `term`: e, for s² = e'e/(n − k)."""
    degree = compute_random_degree(scope, term)
    if degree == 1 and term.shape[1] == 1:
        return [term]
    if degree == 1 and term.shape[0] == 1:
        return [transpose_term(term)]
    if degree and term.op == "diff":
        raise ProofFailed(
            f"Write {text(term)} out: a derivative can depend on more than its parts."
        )
    if degree and term.op == "name" and term.value in scope.unfixed_names:
        raise ProofFailed(f"{term.value} is not assumed fixed, so it may depend on anything.")
    body, deferred_arguments = scope.split_definition(term)
    if body and deferred_arguments and scope.is_random(body):
        raise ProofFailed(f"Write {text(term)} out: it is random through more than its arguments.")
    inner = [body] if body and not deferred_arguments else term.args
    if term.op == "sum":  # its index runs independently of any other, in either statistic
        index = term.args[1]
        fresh = Term("index", (), index.shape, replace(index.value, copy=next(_INDEX_COPIES)))
        inner = [term.args[0].substitute({index.value: fresh})]
    return [part for arg in inner if degree for part in _find_linear_parts(scope, arg)]


def prove_normal(
    premises: PremiseChecker, vector: Source, mean: Source, variance: Source
) -> Result:
    term = premises.parse(vector)
    _require_shape("vector", term, (term.shape[0], SCALAR[1]))
    premises.require_normal(term)
    moments = [
        premises.require_equal(make_term("E", term), mean),
        premises.require_equal(make_term("V", term), variance),
    ]
    for moment in moments:
        premises.require_fixed(moment)
    premises.run(verification.verify_normal, term, *moments)
    return premises.conclude(
        rf"${tex(term)} \sim N({', '.join(map(tex, moments))})$",
        f"{text(term)} ~ N({', '.join(map(text, moments))})",
        CitedTheorem.NORMAL,
        "a linear function of a normal vector is normal",
    )


def _format_distribution(
    name: str, printer: Callable[[Term], str], *dfs: Term, noncentrality: Term | None = None
) -> str:
    suffix = f"; {printer(noncentrality)}" if noncentrality else ""
    return f"{name}({', '.join(map(printer, dfs))}{suffix})"


def get_error_variance(scope: Scope) -> Term:
    """Return σ² if `scope` declares a scalar sigma, and otherwise 1."""
    sigma = scope.symbols.get("sigma")
    if sigma and sigma.term.is_scalar and not sigma.parameters:
        return make_term("power", sigma.term, value=2)
    return make_number(1)


def prove_chi_squared(
    premises: PremiseChecker,
    form: Source,
    df: Source,
    matrix: Source,
    vector: Source,
    noncentrality: str | None,
) -> ChiSquared:
    term = premises.parse(form)
    projection = premises.require_fixed(premises.parse(matrix))
    z = premises.parse(vector)
    _require_shape("form", term, SCALAR)
    _require_shape("vector", z, (z.shape[0], SCALAR[1]))
    _require_shape("matrix", projection, (z.shape[0], z.shape[0]))
    premises.require_normal(z)
    variance = get_error_variance(premises.scope)
    try:
        premises.require_equal(
            make_term("V", z), make_term("mul", variance, make_identity()), report=False
        )
    except ProofFailed:
        premises.require_equal(make_term("V", z), make_identity(), report=False)
        variance = make_number(1)

    def make_quadratic_form(column: Term) -> Term:
        product = make_term(
            "mul", make_term("mul", make_term("transpose", column), projection), column
        )
        return product if variance == make_number(1) else make_term("div", product, variance)

    premises.require_equal(term, make_quadratic_form(z))
    premises.require_equal(make_term("transpose", projection), projection)
    premises.require_equal(make_term("mul", projection, projection), projection)
    degrees = premises.require_fixed(premises.require_equal(make_term("tr", projection), df))
    noncentrality_term = premises.require_equal(
        make_quadratic_form(make_term("E", z)), noncentrality or "0", report=bool(noncentrality)
    )
    premises.require(
        definiteness.prove_invertible(premises.scope, degrees),
        f"The degrees of freedom, {text(degrees)}, may be zero.",
    )
    reported_noncentrality = (
        None if premises.is_zero(noncentrality_term) else premises.require_fixed(noncentrality_term)
    )
    premises.run(verification.verify_chi_squared, term, degrees, reported_noncentrality)
    vector_kind = (
        "normal vector with unit variances" if reported_noncentrality else "standard normal vector"
    )
    distribution_tex, distribution_text = (
        _format_distribution(name, printer, degrees, noncentrality=reported_noncentrality)
        for name, printer in ((r"\chi^{2}", tex), ("chi2", text))
    )
    result = premises.conclude(
        rf"${tex(term)} \sim {distribution_tex}$",
        f"{text(term)} ~ {distribution_text}",
        CitedTheorem.CHI_SQUARED,
        f"it is the squared length of a projected {vector_kind}",
    )
    normal_vector = make_term("mul", projection, z)
    return ChiSquared(
        **vars(result),
        form=term,
        df=degrees,
        noncentrality=reported_noncentrality,
        normal_vector=normal_vector,
        scope=premises.scope,
    )


def prove_independent(
    premises: PremiseChecker, first: str | ChiSquared, second: str | ChiSquared
) -> Result:
    subjects: Sequence[Source | ChiSquared] = (first, second)
    if premises.scope.distinct_indices and isinstance(first, str) and isinstance(second, str):
        for source in first, second:
            parser.parse_expression(source, premises.scope)  # raises for an equation
        # One chain, so that `i != j` applies across the two statistics.
        subjects = parser.parse_sides(f"{first} = {second}", premises.scope)
    (one, first_vectors), (other, second_vectors) = map(premises.get_normal_vectors, subjects)
    if not first_vectors or not second_vectors:
        raise ProofFailed("Both statistics must be random.")
    premises.require_uncorrelated(first_vectors, second_vectors)
    premises.run(verification.verify_independent, one, other)
    subject_phrase = (
        "they are"
        if [one, other] == first_vectors + second_vectors
        else "they are functions of vectors that are"
    )
    return premises.conclude(
        f"${tex(one)}$ and ${tex(other)}$ are independent",
        f"{text(one)} and {text(other)} are independent",
        CitedTheorem.INDEPENDENT,
        f"{subject_phrase} jointly normal and uncorrelated",
    )


def _make_mean_square(premises: PremiseChecker, chi_squared: ChiSquared, central: bool) -> Term:
    premises.use_chi_squared(chi_squared)
    if central and chi_squared.noncentrality:
        raise ProofFailed("The denominator's χ² must be central.")
    return make_term("div", chi_squared.form, chi_squared.df)


def prove_t_ratio(
    premises: PremiseChecker, numerator: Source, variance: Source, chi_squared: ChiSquared
) -> Result:
    numerator_term, estimate = premises.parse(numerator), premises.parse(variance)
    if not numerator_term.is_scalar:
        raise ValueError(
            f"The numerator of a t ratio is a scalar, and {text(numerator_term)} is not."
        )
    premises.require_normal(numerator_term)
    premises.require_equal(make_term("E", numerator_term), make_zero())
    mean_square = _make_mean_square(premises, chi_squared, central=True)
    premises.require_equal(
        estimate, make_term("mul", make_term("V", numerator_term), mean_square), report=False
    )
    premises.require(
        definiteness.prove_invertible(premises.scope, estimate),
        f"{text(estimate)} is not known to be positive: give that each of its fixed factors is.",
    )
    premises.require_uncorrelated([numerator_term], [chi_squared.normal_vector])
    true_variance = make_term("V", numerator_term)
    scaled_estimate = make_term("div", make_term("mul", chi_squared.df, estimate), true_variance)
    premises.run(verification.verify_normal, numerator_term, make_zero(SCALAR), true_variance)
    premises.run(verification.verify_chi_squared, scaled_estimate, chi_squared.df, None)
    premises.run(verification.verify_independent, numerator_term, estimate)
    distribution_tex = _format_distribution("t", tex, chi_squared.df)
    distribution_text = _format_distribution("t", text, chi_squared.df)
    return premises.conclude(
        rf"$\dfrac{{{tex(numerator_term)}}}{{\sqrt{{{tex(estimate)}}}}} \sim {distribution_tex}$",
        f"({text(numerator_term)})/sqrt({text(estimate)}) ~ {distribution_text}",
        CitedTheorem.T_RATIO,
        r"it is a standard normal over the root of an independent $\chi^{2}$ per degree of freedom",
    )


def prove_f_ratio(
    premises: PremiseChecker, statistic: Source, top: ChiSquared, bottom: ChiSquared
) -> Result:
    term = premises.parse(statistic)
    squares = (
        _make_mean_square(premises, top, central=False),
        _make_mean_square(premises, bottom, central=True),
    )
    premises.require_equal(term, make_term("div", *squares), report=False)
    premises.require_uncorrelated([top.normal_vector], [bottom.normal_vector])
    premises.run(verification.verify_chi_squared, top.form, top.df, top.noncentrality)
    premises.run(verification.verify_chi_squared, bottom.form, bottom.df, None)
    premises.run(verification.verify_independent, top.form, bottom.form)
    distribution_tex, distribution_text = (
        _format_distribution("F", printer, top.df, bottom.df, noncentrality=top.noncentrality)
        for printer in (tex, text)
    )
    return premises.conclude(
        rf"${tex(term)} \sim {distribution_tex}$",
        f"{text(term)} ~ {distribution_text}",
        CitedTheorem.F_RATIO,
        r"it is a ratio of independent $\chi^{2}$ variables, each over its degrees of freedom",
    )


def prove_nonnegative(premises: PremiseChecker, statement: str) -> Result:
    sides = parser.unify_sides(parser.parse_sides(statement, premises.scope), statement)
    premises.subjects += sides
    _require_shape("The last side", sides[-1], (sides[-1].shape[0], sides[-1].shape[0]))
    for side in sides[:-1]:
        premises.require_equal(side, sides[-1], report=False)
    premises.require_defined(sides[-1])
    premises.require(
        definiteness.prove_positive(premises.scope, sides[-1], strictly=False),
        f"{text(sides[-1])} is not written as a sum of squares, such as sigma^2 (M a)'(M a).",
    )
    premises.run(verdicts.verify_claim, Claim(">=", sides[0], make_zero(sides[0].shape)))
    chain, scalar = format_equation_tex(*sides), sides[0].is_scalar
    return premises.conclude(
        rf"${chain} \geq 0$" if scalar else f"${chain}$ is positive semidefinite",
        format_equation_text(*sides) + (" >= 0" if scalar else " is positive semidefinite"),
        CitedTheorem.SUM_OF_SQUARES,
        "it is a sum of squares" if scalar else "each of its quadratic forms is a sum of squares",
    )
