"""Refusal of input that parses as a product or a transpose, but has another textbook meaning."""

from hatmatrix.proof.syntax.building.blocks import convert_to_size
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.lexer import tokenize
from hatmatrix.proof.syntax.parsing.tree import Node
from hatmatrix.proof.syntax.printer import is_scalar_formula, text
from hatmatrix.proof.syntax.quantifiers import uses_design
from hatmatrix.proof.syntax.scope import Scope, Symbol
from hatmatrix.proof.syntax.terms import ONE, Term, make_identity


def _get_spelling(node: Node) -> str:
    """Return the name that `node` is, or is a power of, or else ""."""
    node = node.args[0] if node.op == "power" else node
    return node.value.value.spelling if node.op == "name" else ""


def _has_differential(node: Node) -> bool:
    """Return whether `node` is d, or a product that starts with d."""
    while node.op in ("brackets", "product", "neg"):
        node = node.args[0]
    return _get_spelling(node) == "d"


def validate_no_differential(node: Node) -> None:
    r"""Raise if the quotient `node` reads as \frac{d f}{d t} or d(f)/(d t)."""
    operators = ["/"] if node.op == "fraction" else [link.operator for link in node.value]
    for index, divisor in enumerate(node.args[1:], 1):
        divisor = divisor.args[0] if divisor.op == "brackets" else divisor
        is_product = divisor.op == "product" or operators[index : index + 1] == [""]
        is_differential = operators[index - 1] == "/" and is_product and _has_differential(divisor)
        if is_differential and any(map(_has_differential, node.args[:index])):
            raise NotationError("d is a symbol here: write diff(f, t) for a derivative.")


def _is_transposable(node: Node, term: Term) -> bool:
    """Return whether ^T must transpose `node`: it is a matrix, or a product such as (x^T A x)."""
    factors = node.args[0].args if node.op == "brackets" and node.args[0].op == "product" else ()
    return not term.is_scalar or any(x.op == "transpose" and "T" in x.value for x in factors)


def validate_operation(node: Node, operands: list[Term], scope: Scope) -> None:
    r"""Raise for c^T where T is a scalar, (t^2)', \frac{d}{d t}, and I - 1/n."""
    if node.op == "transpose" and "T" in node.value and (symbol := scope.symbols.get("T")):
        is_exponent = symbol.term.is_scalar and not symbol.parameters
        if is_exponent and not _is_transposable(node.args[0], operands[0]):
            is_size = convert_to_size(symbol.term, scope) is not None
            kind, forms = ("size", "c^(1 T) or c'") if is_size else ("scalar", "c' to transpose")
            raise NotationError(
                f"T is a {kind}, so c^T may be a power or a transpose: write {forms}."
            )
    elif node.op == "transpose" and {"T", "⊤", "ᵀ"}.isdisjoint(node.value):
        if is_scalar_formula(operands[0]):
            raise NotationError("A prime on a scalar may be a derivative: write diff(f, t).")
    elif node.op == "fraction":
        validate_no_differential(node)
    elif node.op in ("add", "sub") and make_identity() in operands:
        is_constant = scope.collect_names(*operands) <= set(scope.get_names_of_kind("size"))
        if is_constant and any(operand.is_scalar for operand in operands):
            raise NotationError("This I would be 1×1: write 1, or a matrix as in I - J/n.")


def validate_no_primed_index(node: Node, operands: list[Term]) -> None:
    """Raise for mu_i - mu_i' and Cov(u_i, u_i'), in which i' may be a second index."""
    for arg, operand in zip(node.args, operands, strict=True):
        is_primed = arg.op == "transpose" and {"T", "⊤", "ᵀ"}.isdisjoint(arg.value)
        if is_primed and arg.args[0].op == "name" and arg.letters and operand.is_scalar:
            raise NotationError("This prime may mark a second index: write a_j, or delete it.")


def validate_mean_operand(operand: Term, scope: Scope) -> None:
    """Raise for E A with a fixed `operand`, in which E may be a matrix."""
    if not scope.is_random(operand) and not uses_design(scope, operand):
        name = text(operand)
        raise NotationError(f"{name} is fixed, so E {name} may be a product: write E[{name}].")


def validate_omitted_arguments(
    call: Term, variables: list[Term], scope: Scope, source: str
) -> None:
    """Raise unless the bare name in ∂f/∂t must stand for `call`, f at its own parameters.

    Beside sigma^2 and without v, the name of ell(beta, v) may stand for ell(beta, sigma^2).
    """
    parameters = {parameter.value for parameter in call.args}
    written = {token.value.text for token in tokenize(source, scope) if token.kind == "NAME"}
    positive = set(scope.get_names_of_kind("positive")) - {"pi"}
    substitutes = (positive & written) - scope.collect_names(call)
    may_be_substituted = substitutes and (positive & parameters) - written
    if may_be_substituted or not scope.collect_names(*variables) <= parameters:
        raise NotationError(f"Write the arguments of {call.value}: {text(call)}.")


def may_repeat_index(symbol: Symbol, scope: Scope) -> bool:
    """Return whether a_ii may stand for the indexed `symbol` a_i, as h_ii does for h_i."""
    assert symbol.body
    matrix_index_count = sum(
        part.args.count(symbol.parameters[0])
        for part in symbol.body.walk()
        if part.op == "entry" and part.args[0].shape[1] != ONE
    )
    matrix = scope.symbols.get(symbol.name.partition("_")[0].capitalize())
    has_other_reading = symbol.body.op == "entry" or bool(matrix and matrix.shape[1] != ONE)
    is_diagonal = symbol.is_diagonal or symbol.name == "h"
    is_unambiguous = matrix_index_count > 1 or (is_diagonal and not has_other_reading)
    return symbol.body.is_scalar and is_unambiguous
