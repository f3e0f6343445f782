"""Refusal of a function or an operator whose operand may end in more than one position.

Books write E(y - m)'A(y - m), tr(I - H)^2 and plim (1/n) X'X for the operator applied to all
that follows it.
"""

from dataclasses import replace

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import Link, Node, strip_operations
from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.quantifiers import varies_with_sample
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ONE, Term, make_number

_EXPECTATION_MESSAGE = (
    "It is unclear where this expectation ends: write E[(a - c)^2] or (E[a - c])^2."
)
_LIMIT_MESSAGE = "It is unclear where this limit ends: write plim(a c) or (plim(a)) c."
_ENTRY_MESSAGE = (
    "The superscript is ambiguous: write [A^-1]_ij for an entry of the power, or ([A]_ij)^-1."
)
_SCALAR_FUNCTIONS = ("tr", "rank", "det", "log", "mean")


def _get_function_name(node: Node) -> str:
    """Return the built-in function that `node` calls, or "" if it is no such call."""
    if node.op != "call" or node.value[0].value:
        return ""
    name = node.value[0].text
    return "V" if name == "Cov" and len(node.args) == 1 else name


def _make_extent_error(name: str, source: str, position: int) -> NotationError:
    message = f"It is unclear where this {name} ends: write {name}(a c) or ({name}(a)) c."
    return NotationError(message, source, position)


def _has_unbracketed_limit(node: Node) -> bool:
    if node.op in ("add", "sub", "neg", "product"):
        return any(map(_has_unbracketed_limit, node.args))
    return _get_function_name(strip_operations(node, "transpose", "power", "entry")) == "plim"


def _remove_limits(term: Term, scope: Scope) -> Term:
    """Return `term` with its definitions expanded, and a constant in place of each limit."""
    if term.op == "plim":
        return make_number(1)
    if body := scope.get_body(term):
        return _remove_limits(body, scope)
    return replace(term, args=tuple(_remove_limits(arg, scope) for arg in term.args))


def _varies_outside_limits(term: Term, scope: Scope) -> bool:
    return varies_with_sample(scope, _remove_limits(term, scope))


def _is_random(term: Term, scope: Scope) -> bool:
    parts = scope.iter_reachable(term, into_moments=False)
    return scope.is_random(term) or any(
        part.op == "name" and part.value in scope.design_names for part in parts
    )


def _has_name(node: Node) -> bool:
    return node.op == "name" or any(map(_has_name, node.args))


def validate_addend(total: Node, addend: Term, scope: Scope, source: str) -> None:
    """Raise if `addend`, the last operand of `total`, may belong to a limit before it."""
    if _has_unbracketed_limit(total.args[0]) and _varies_outside_limits(addend, scope):
        raise NotationError(_LIMIT_MESSAGE, source, total.position)


def _is_parenthesized(node: Node) -> bool:
    return (node.op, node.value) == ("brackets", "(")


def validate_entry(entry: Node, source: str) -> None:
    """Raise for (A)^p_ij, which is typeset like the power of an entry, unless p is -1."""
    operand = strip_operations(entry.args[0], "transpose")
    if operand.op == "power" and operand.value != "-1":
        raise NotationError(_ENTRY_MESSAGE, source, entry.position)


def validate_transpose(transpose: Node, operand: Term, source: str) -> None:
    """Raise for (A B)_ij^T, which is typeset like an entry of the transpose."""
    has_two_indices = operand.op == "entry" and len(set(operand.args[1:])) == 2
    if has_two_indices and transpose.args[0].op in ("entry", "name"):
        message = "The transpose is ambiguous: write [A']_ij for an entry of it, or A_ij."
        raise NotationError(message, source, transpose.position)


def validate_power(power: Node, base_term: Term, source: str) -> None:
    """Raise if the exponent of `power` may belong to the operand of the function before it."""
    base, *exponents = power.args
    if _has_unbracketed_limit(base) and any(map(_has_name, exponents)):
        raise NotationError(_LIMIT_MESSAGE, source, base.position)
    is_inverse = (power.value or "").startswith("-") or any(
        strip_operations(exponent, "brackets").op == "neg" for exponent in exponents
    )
    if base.op == "sum" and not base.value.is_implicit and (base_term.is_scalar or not is_inverse):
        message = "sum_i(a)^2 is ambiguous: write sum_i a^2 or (sum_i a)^2."
        raise NotationError(message, source, base.position)
    is_matrix_entry = base_term.op == "part" or len(base_term.args) == 3
    if base.op == "entry" and _is_parenthesized(base.args[0]) and is_matrix_entry and is_inverse:
        raise NotationError(_ENTRY_MESSAGE, source, base.position)
    call = strip_operations(base, "transpose", "entry")
    name = _get_function_name(call)
    if (
        name not in ("E", "V", "mean", "tr", "rank", "log") or call.value[1]
    ):  # a condition ends the operand
        return
    is_compound = call.args[0].op not in ("name", "number", "power", "call")
    if name == "V" and call.value[2] != "[":  # Var(u)^2, like E(u)^2
        is_compound |= (power.value or "").isdecimal()
    if name == "E":
        may_extend = is_compound and base_term.is_scalar and power.value != "-1"
        if may_extend or call.value[2] != "[":
            raise NotationError(_EXPECTATION_MESSAGE, source, base.position)
    elif is_compound and (name != "V" or (base_term.is_scalar and not is_inverse)):
        message = f"{name}(a c)^2 is ambiguous: write {name}((a c)^2) or ({name}(a c))^2."
        raise NotationError(message, source, base.position)


def is_fractional_exponent(node: Node, divisor: Node) -> bool:
    """Return whether `node`/`divisor` may be one power, as c^1/n, W^-1/2 and c^n/2 may."""
    if node.op != "power":
        return False
    number = divisor.value.text if divisor.op == "number" else ""
    if node.value:
        return node.value == "1" or (node.value == "-1" and bool(number))
    return number == "2" and strip_operations(node.args[1], "neg").op == "name"


def validate_unbracketed_operand(call: Node, operand: Term, source: str) -> None:
    """Raise unless all of `operand` must belong to the nonlinear function `call`, as in det X'X."""
    name, node = _get_function_name(call), call.args[0]
    if name not in ("rank", "det", "log", "sqrt") or call.value[2]:
        return
    if node.op == "sum":
        summand = strip_operations(node, "sum")
        later_nodes = summand.args[1:] if summand.op == "product" else ()
        is_certain = all(factor.letters for factor in later_nodes)
    elif node.op != "product":
        return
    elif name == "log":
        later_nodes = tuple(strip_operations(x, "power", "transpose") for x in node.args[1:])
        is_certain = all(factor.op == "name" for factor in later_nodes)
    else:
        is_certain = operand.op != "mul" or not operand.args[1].is_scalar
    if not is_certain:
        raise _make_extent_error(name, source, call.position)


def validate_derivative_operand(
    operand: Node, function: Term, variable: Term, scope: Scope
) -> None:
    """Raise for ∂/∂t f ∂/∂t g, and for ∂S(b)/∂beta, which books write for the value at b."""
    if operand.op == "product" and any(x.op == "derivative" for x in operand.args[1:]):
        raise NotationError("It is unclear where this derivative ends: write diff(a c, t).")
    names = scope.collect_names(variable)
    if not names.isdisjoint(scope.collect_names(function)):
        return
    for call in (part for part in function.walk() if part.op == "call"):
        if any(parameter.value in names for parameter in scope.symbols[call.value].parameters):
            raise NotationError(
                f"{text(call)} does not depend on {text(variable)}, so this is either 0 or a "
                f"derivative evaluated at a point. Differentiate {call.value} at its parameters."
            )


def _may_extend_expectation(call: Node, following: Node) -> bool:
    """Return whether the brackets of E may be those of a factor. A condition closes E[…]."""
    following = strip_operations(following, "transpose", "power")
    return (
        call.value[2] != "["
        or (following.op, following.value) == ("brackets", "[")
        or (call.args[0].op in ("add", "sub") and not call.value[1])
    )


def _may_extend_function(node: Node, term: Term, link: Link, following: Node, factor: Term) -> bool:
    """Return whether the next `factor` may belong to the scalar function or the root `node`."""
    name, operand = _get_function_name(node), node.args[0]
    following_name = _get_function_name(strip_operations(following, "power"))
    if name == "sqrt":  # √2π
        is_attached = not (node.value[2] or link.operator or link.spaced or following_name)
        is_plain = "brackets" not in (operand.op, following.op)
        is_redundant = not node.value[2] and (  # √1/n and √σ² c
            term.args[0] == make_number(1) or (operand.op, operand.value) == ("power", "2")
        )
        is_same_kind = factor.is_scalar or not term.is_scalar  # √A'A
        return (is_redundant or (is_attached and is_plain)) and is_same_kind
    if not node.value[2]:  # log c/d, tr A * B
        is_delimited = following_name or _get_function_name(operand) in ("abs", "bars")
        return not (is_delimited or (name == "tr" and factor.is_scalar))
    has_attached_brackets = following.op == "brackets" and not (link.operator or link.spaced)
    if name == "log":  # log(c)(d)
        return has_attached_brackets
    is_conformable = factor.shape[0] == term.args[0].shape[1] != ONE  # tr(I - H) H, det(A)(B)
    is_sum = name in ("tr", "rank") and operand.op in ("add", "sub")
    return is_conformable and (is_sum or has_attached_brackets)


def validate_product(product: Node, factors: list[Term], scope: Scope, source: str) -> None:
    """Raise if a later one of `factors` may belong to a function or an operator before it."""
    for index, node in enumerate(product.args[:-1]):
        following, later_factors = product.args[index + 1], factors[index + 1 :]
        call = strip_operations(node, "transpose", "entry", "power")
        name = _get_function_name(call)
        is_divisor = index > 0 and product.value[index - 1].operator == "/"
        if call.op == "sum" and call.value.letter in following.letters and not is_divisor:
            raise _make_extent_error("sum", source, node.position)  # sum(x_i) * y_i
        link = product.value[index]
        if name == "E" and node.op != "power":
            is_open = _may_extend_expectation(call, following)
            if is_open and any(_is_random(factor, scope) for factor in later_factors):
                raise NotationError(_EXPECTATION_MESSAGE, source, node.position)
        elif name == "V" and call.value[2] != "[":
            operand = next(part for part in factors[index].walk() if part.op == "V").args[0]
            if not _is_random(operand, scope) and any(_is_random(x, scope) for x in later_factors):
                message = "It is unclear where this variance ends: write V[c a] or V[c] a."
                raise NotationError(message, source, node.position)
        elif name in (*_SCALAR_FUNCTIONS, "sqrt") and call is node:
            if _may_extend_function(node, factors[index], link, following, later_factors[0]):
                raise _make_extent_error(name, source, node.position)
        elif name in _SCALAR_FUNCTIONS and node.op == "transpose" and factors[index].is_scalar:
            raise _make_extent_error(name, source, node.position)  # mean (e)'(e)
        elif _has_unbracketed_limit(node) and any(
            _varies_outside_limits(factor, scope) for factor in later_factors
        ):
            raise NotationError(_LIMIT_MESSAGE, source, node.position)
