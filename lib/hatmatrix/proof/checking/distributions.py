"""Applying a cited theorem, and finding its premises for a claim such as `q ~ chi2(n - k)`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from hatmatrix.proof.algebra import prover
from hatmatrix.proof.algebra.definiteness import multiply_factors, prove_positive, split_product
from hatmatrix.proof.algebra.normal_form.expansion import Expander
from hatmatrix.proof.algebra.normal_form.readback import read_back
from hatmatrix.proof.algebra.normal_form.segments import split_quadratic
from hatmatrix.proof.checking import cited_theorems, verdicts
from hatmatrix.proof.checking.cited_theorems import ChiSquared, PremiseChecker
from hatmatrix.proof.checking.results import ProofFailed, Result
from hatmatrix.proof.syntax.declarations import get_definitions
from hatmatrix.proof.syntax.printer import tex, text
from hatmatrix.proof.syntax.scope import Claim, Scope
from hatmatrix.proof.syntax.statements import Distribution
from hatmatrix.proof.syntax.terms import Term, make_number, make_term, transpose_term


def prove_theorem[R: Result](
    premises: PremiseChecker, prove: Callable[..., R], terms: list[Term], *arguments: object
) -> R:
    """Call `prove`, and again without each default shape that `terms` do not require."""
    scope, result = premises.scope, prove(premises, *arguments)

    def is_proved(general: Scope) -> bool | None:
        def is_unchanged(parts: Iterable[Term]) -> bool:
            names = scope.collect_names(*parts)
            return all(scope.symbols[name] == general.symbols.get(name) for name in names)

        results = tuple(fact for fact in premises.results if is_unchanged(fact.sides))
        rescoped = (
            replace(x, scope=general) if isinstance(x, ChiSquared) and is_unchanged([x.form]) else x
            for x in arguments
        )
        try:
            prove(PremiseChecker(general, results), *rescoped)
        except ValueError:  # the arguments require the default shape
            return None
        except ProofFailed:
            return False
        return True

    equations = tuple(f"{text(x)} = {text(x)}" for x in terms if None not in x.shape)
    verdicts.validate_without_defaults(scope, equations, is_proved)
    return result


def format_distribution(distribution: Distribution) -> tuple[str, str]:
    """Return the statement as plain text and as Markdown."""
    names = {"normal": ("N", "N"), "chi-squared": ("chi2", r"\chi^{2}")}
    term, parameters = distribution.term, distribution.parameters
    name, name_tex = names.get(distribution.family, (distribution.family,) * 2)
    return (
        f"{text(term)} ~ {name}({', '.join(map(text, parameters))})",
        rf"${tex(term)} \sim {name_tex}({', '.join(map(tex, parameters))})$",
    )


def get_moment_claims(distribution: Distribution) -> list[Claim]:
    """Return what the distribution implies of the first two moments, where those exist."""
    term, family, parameters = distribution.term, distribution.family, distribution.parameters
    if family == "chi-squared" and len(parameters) == 1:
        parameters = (parameters[0], make_term("mul", make_number(2), parameters[0]))
    elif family != "normal":
        return []
    return [Claim("=", make_term(op, term), x) for op, x in zip("EV", parameters, strict=True)]


def prove_distribution(premises: PremiseChecker, distribution: Distribution) -> Result:
    """Return the result of the theorem that gives `distribution`, or raise `ProofFailed`."""
    term = distribution.term
    match distribution.family, distribution.parameters:
        case "normal", [mean, variance]:
            return cited_theorems.prove_normal(premises, term, mean, variance)
        case "chi-squared", [df]:
            return _prove_chi_squared(premises, term, df)
        case "t", [df]:
            return _prove_t_ratio(premises, term, df)
        case "F", [top_df, bottom_df]:
            return _prove_f_ratio(premises, term, top_df, bottom_df)
    raise ProofFailed("For a non-central distribution, call chi_squared or f_ratio.")


def _make_expander(scope: Scope, term: Term) -> Expander:
    facts = [*get_definitions(scope), *scope.givens]
    expander = prover.make_expander(scope, facts, prover.THOROUGH_STEP_LIMIT)
    expander.expand(term)
    expander.complete_rules()
    return expander


def _work_out(scope: Scope, moment: Term) -> Term:
    expander = _make_expander(scope, moment)
    return read_back(expander, expander.expand(moment), moment.shape)


def _find_kernel(scope: Scope, form: Term) -> tuple[Term, Term]:
    """Return B and z, where `form` has the quadratic part z'B z/σ²."""
    if (variance := cited_theorems.get_error_variance(scope)) != make_number(1):
        form = make_term("mul", variance, form)
    expander = _make_expander(scope, form)
    poly = expander.expand(form)
    for name in scope.normal_names:
        letter, vector = expander.algebra.by_key[name], scope.symbols[name].term
        parts = split_quadratic(expander.algebra, poly, letter)
        if parts and parts[0]:
            return read_back(expander, parts[0], (vector.shape[0], vector.shape[0])), vector
    raise ProofFailed(f"{text(form)} was not found to be a quadratic form in a normal vector.")


def _prove_chi_squared(premises: PremiseChecker, form: Term, df: Term) -> ChiSquared:
    kernel, vector = premises.run(_find_kernel, form)
    own_premises = PremiseChecker(premises.scope, premises.results)
    return cited_theorems.prove_chi_squared(own_premises, form, df, kernel, vector, None)


def _split_ratio(scope: Scope, term: Term) -> tuple[list[Term], list[Term]]:
    """Return the factors of the scalar `term`: those that it multiplies by, and divides by."""
    factors = split_product(scope, term)[0] if term.is_scalar else ()
    divisors = [x for x in factors if (x.op, x.value) == ("power", -1)]
    if not 0 < len(divisors) < len(factors):
        raise ProofFailed(f"Write {text(term)} as a ratio of two scalars.")
    return [x for x in factors if x not in divisors], [x.args[0] for x in divisors]


def _square(scope: Scope, term: Term) -> Term:
    if body := scope.get_body(term):
        return _square(scope, body)
    if term.op in ("mul", "div") and term.args[0].is_scalar:
        return make_term(term.op, *(_square(scope, arg) for arg in term.args))
    if term.op == "norm":
        return make_term("mul", transpose_term(term.args[0]), term.args[0])
    return term.args[0] if term.op == "sqrt" else make_term("power", term, value=2)


def _scale_to_chi_squared(premises: PremiseChecker, form: Term, df: Term, mean: Term) -> ChiSquared:
    return _prove_chi_squared(premises, make_term("div", make_term("mul", df, form), mean), df)


def _prove_t_ratio(premises: PremiseChecker, term: Term, df: Term) -> Result:
    scope = premises.scope
    factors, divisors = _split_ratio(scope, term)
    numerator, denominator = map(multiply_factors, (factors, divisors))
    premises.require(
        prove_positive(scope, denominator, strictly=False),
        f"{text(denominator)} is not known to be positive.",
    )
    premises.require_normal(numerator)
    estimate, variance = _square(scope, denominator), make_term("V", numerator)
    chi_squared = _scale_to_chi_squared(premises, estimate, df, premises.run(_work_out, variance))
    result = cited_theorems.prove_t_ratio(premises, numerator, estimate, chi_squared)
    premises.require_defined(term)
    return result


def _prove_f_ratio(premises: PremiseChecker, term: Term, top_df: Term, bottom_df: Term) -> Result:
    factors, divisors = _split_ratio(premises.scope, term)
    numerator, denominator = map(multiply_factors, (factors, divisors))
    mean = premises.run(_work_out, make_term("E", denominator))
    top = _scale_to_chi_squared(premises, numerator, top_df, mean)
    bottom = _scale_to_chi_squared(premises, denominator, bottom_df, mean)
    return cited_theorems.prove_f_ratio(premises, term, top, bottom)
