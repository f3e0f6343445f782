"""Rewrite rules that turn an expression into an equal one, or into a plausible mistake.

Each rule yields `(replacement, is_valid)`. A valid replacement equals the original wherever both
are defined. Rules also yield their replacement when its side condition fails.
"""

from dataclasses import replace

from tests.proof.reference.syntax import (
    MOMENTS,
    SCALAR,
    Node,
    iterate_paths,
    make_covariance,
    make_derivative,
    make_identity,
    make_log,
    make_mean,
    make_trace,
    make_variance,
    make_zero,
    replace_at_path,
    substitute_names,
    to_node,
)

SUMS = ("add", "subtract")


def _map_sum(node, function):
    left, right = map(function, node.operands)
    return left + right if node.operator == "add" else left - right


def _is_matrix_product(node):
    return node.operator == "multiply" and node.operands[0].shape[1] == node.operands[1].shape[0]


def _rewrite_algebra(model, node):
    match node.operator, node.operands:
        case "add", (a, c):
            yield c + a, True
        case "subtract", (a, c):
            yield -c + a, True
        case "multiply", (a, c):
            if a.operator in SUMS:
                yield _map_sum(a, lambda term: term * c), True
            if c.operator in SUMS:
                yield _map_sum(c, lambda term: a * term), True
            if a.is_scalar or c.is_scalar or a.shape == c.shape:
                yield c * a, a.is_scalar or c.is_scalar
            if _is_matrix_product(node) and _is_matrix_product(a):
                yield a.operands[0] * (a.operands[1] * c), True
            yield (c.T * a.T).T, True
        case "transpose", (a,) if a.operator in SUMS:
            yield _map_sum(a, lambda term: term.T), True
        case "transpose", (a,) if a.operator == "multiply":
            yield a.operands[1].T * a.operands[0].T, True
        case "transpose", (a,) if a.is_square:
            yield a, a.is_scalar
        case "divide", (a, c):
            yield c**-1 * a, True
        case "power", (a,) if node.value > 1:
            yield a * (a if node.value == 2 else a ** (node.value - 1)), True
        case "power", (a,) if node.value == 0:
            yield make_identity(a.shape[0]), True
        case "power", (a,):
            yield (a.T**node.value).T, True
        case "tr", (a,) if a.operator in SUMS:
            yield _map_sum(a, make_trace), True
        case "tr", (a,) if _is_matrix_product(a):
            yield make_trace(a.operands[1] * a.operands[0]), True
        case "log", (a,) if a.operator == "multiply" and a.operands[0].is_scalar:
            yield make_log(a.operands[0]) + make_log(a.operands[1]), True
        case "log", (a,):
            yield make_log(a**2) / 2, True
    if node.is_scalar and _is_matrix_product(node):
        yield make_trace(node.operands[1] * node.operands[0]), True


def _rewrite_moment(model, node):
    if node.operator not in MOMENTS:
        return
    a, c = node.operands[0], node.operands[-1]
    if node.operator == "V":
        yield make_covariance(a, a), True
    if node.operator != "E":
        yield make_mean(a * c.T) - make_mean(a) * make_mean(c).T, True
        yield make_mean((a - make_mean(a)) * (c - make_mean(c)).T), True
        yield make_zero(node.shape), model.is_fixed(a) or model.is_fixed(c)
        if a.operator in SUMS:
            yield _map_sum(a, lambda term: make_covariance(term, c)), True
        if node.operator == "V" and a.operator in SUMS:
            yield make_variance(a.operands[0]) + make_variance(a.operands[1]), False
        if node.operator == "V" and _is_matrix_product(a):
            factor, vector = a.operands
            yield factor * make_variance(vector) * factor.T, model.is_fixed(factor)
        return
    yield a, model.is_fixed(a)
    match a.operator, a.operands:
        case "add" | "subtract", _:
            yield _map_sum(a, make_mean), True
        case "multiply", (left, right):
            yield left * make_mean(right), model.is_fixed(left)
            yield make_mean(left) * right, model.is_fixed(right)
            yield make_mean(left) * make_mean(right), model.is_fixed(left) or model.is_fixed(right)
        case "divide", (left, right):
            yield make_mean(left) / right, model.is_fixed(right)
        case "transpose" | "tr" | "negate" | "power" | "log", (operand,):
            yield replace(a, operands=(make_mean(operand),)), a.operator not in ("power", "log")


def _rewrite_derivative(model, node):
    if node.operator != "diff":
        return
    (f,), (t, power) = node.operands, node.value

    def differentiate(operand):
        return make_derivative(operand, t)

    if power == 2:
        yield differentiate(f) / (2 * t), True
        return
    # Only written-out occurrences of t make this invalid, so it is a mistake where t is hidden.
    yield make_zero(node.shape), t.value not in model.collect_symbols(f)
    match f.operator, f.operands:
        case "name", _ if f == t:
            yield make_identity(t.shape[0]), True
        case "add" | "subtract", _:
            yield _map_sum(f, differentiate), True
        case "multiply", (a, c) if a.is_scalar and (c.is_scalar or t.is_scalar):
            yield differentiate(a) * c + a * differentiate(c), True
        case "multiply", (a, c) if f.is_scalar:
            yield differentiate(a.T).T * c + differentiate(c).T * a.T, True
        case "multiply", (a, c) if not c.is_scalar:
            yield a * differentiate(c), t.value not in model.collect_symbols(a)
        case "divide", (a, c) if f.is_scalar:
            yield differentiate(a) / c - a * differentiate(c) / c**2, True
        case "power", (a,):
            yield to_node(f.value) * a ** (f.value - 1) * differentiate(a), True
        case "log", (a,):
            yield differentiate(a) / a, True


def _rewrite_definition(model, node):
    if node.operator not in ("name", "call") or node.value not in model.definitions:
        return
    definition = model.definitions[node.value]
    if not definition.parameters:
        yield definition.body, True
        return
    bindings = definition.bind_arguments(node.operands)
    # Textual substitution lets a moment in the body capture a random argument.
    is_valid = all(map(model.is_fixed, node.operands)) or not model.contains_operator(
        definition.body, MOMENTS
    )
    yield substitute_names(definition.body, bindings), is_valid
    yield substitute_names(model.expand_node(definition.body), bindings), False
    yield (
        definition(
            *(
                p if p.value in model.symbols else a
                for p, a in zip(definition.parameters, node.operands, strict=True)
            )
        ),
        False,
    )


def _rewrite_with_identity(model, node):
    for identity in model.identities:
        if node == identity.left:
            yield identity.right, not identity.premises & model.removed


RULE_WEIGHTS = frozendict(
    {
        _rewrite_algebra: 1,
        _rewrite_moment: 3,
        _rewrite_derivative: 4,
        _rewrite_definition: 3,
        _rewrite_with_identity: 5,
    }
)


def rewrite_expression(model, rng, node):
    """Apply one rule at one position. Return the result and whether it equals `node`."""
    candidates, weights = [], []
    derivative_paths = []
    for path, part in iterate_paths(node):
        is_differentiated = any(path[: len(prefix)] == prefix for prefix in derivative_paths)
        if part.operator == "diff":
            derivative_paths.append(path)
        for rule, weight in RULE_WEIGHTS.items():
            for replacement, is_valid in rule(model, part):
                # Equal values need not have equal derivatives.
                if is_differentiated and rule is _rewrite_with_identity:
                    is_valid = False
                candidates.append((path, replacement, is_valid))
                weights.append(weight if is_valid else weight / 3)
    if not candidates:
        return node, True
    ((path, replacement, is_valid),) = rng.choices(candidates, weights)
    return replace_at_path(node, path, replacement), is_valid


def insert_cancelling_terms(generator, node):
    """Return an expression that equals `node` where it is defined."""
    scalar = generator.draw_expression(SCALAR, 1)
    term = generator.draw_expression(node.shape, 1)
    size = node.shape[0]
    square = generator.draw_expression((size, size), 1)
    return generator.rng.choice(
        [
            node + term - term,
            scalar * node / scalar,
            square * square**-1 * node,
            (make_log(scalar) - make_log(scalar) + 1) * node,
            (to_node(1) / scalar) ** 0 * node,
        ]
    )


def perturb_expression(generator, node):
    """Change one subexpression of `node`, which usually changes its value."""
    path, part = generator.rng.choice(list(iterate_paths(node)))
    options = [2 * part, -part, generator.draw_atom(part.shape)]
    if part.is_square:
        options += [part.T, part + make_identity(part.shape[0])]
    if part.operator in SUMS:
        options += part.operands
    if part.operator != "E":
        options.append(Node("E", part.shape, (part,)))
    return replace_at_path(node, path, generator.rng.choice(options))
