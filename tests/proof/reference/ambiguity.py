"""The definitions and derivatives to which docs/semantics.md gives no meaning."""

from tests.proof.reference.syntax import MOMENTS, iterate_nodes


def find_ambiguity(model, node):
    """Return the reason why `node` is ambiguous in `model`, or None."""
    for part in iterate_nodes(node):
        reason = None
        if part.operator == "diff":
            reason = _find_derivative_ambiguity(model, part)
        elif part.operator in ("name", "call") and part.value in model.definitions:
            definition = model.definitions[part.value]
            reason = _find_function_ambiguity(model, definition)
            reason = reason or find_ambiguity(model, definition.body)
        if reason:
            return reason
    return None


def _iterate_used_definitions(model, node):
    for part in iterate_nodes(node):
        if part.operator in ("name", "call") and part.value in model.definitions:
            yield model.definitions[part.value]
            yield from _iterate_used_definitions(model, model.definitions[part.value].body)


def _collect_free_symbols(model, definition):
    return model.collect_symbols(definition.body) - {p.value for p in definition.parameters}


def _is_moment_hypothesis(model, hypothesis):
    return hypothesis.relation == "normal" or any(
        model.contains_operator(operand, MOMENTS) for operand in hypothesis.operands
    )


def find_tied_symbols(model, name, hypotheses):
    # The generator states each mean and covariance once, and such a statement ties nothing.
    equations = [
        h.operands for h in hypotheses if h.relation == "=" and not _is_moment_hypothesis(model, h)
    ]
    tied = {name}
    for _ in equations:
        for sides in equations:
            mentioned = model.collect_symbols(*sides)
            if not mentioned & tied:
                continue
            for candidate in mentioned & model.symbols.keys():
                node = model.symbols[candidate].node
                has_solvable_shape = node.is_scalar or sides[0].shape in (node.shape, node.T.shape)
                if has_solvable_shape or node in sides:
                    tied.add(candidate)
    return tied - {name}


def _find_function_ambiguity(model, function):
    earlier = [h for h in model.earlier_hypotheses[function.name] if h in model.hypotheses]
    for parameter in function.parameters:
        prefix = f"{function.name} depends on its parameter {parameter} through"
        for used in _iterate_used_definitions(model, function.body):
            if parameter.value in _collect_free_symbols(model, used):
                return f"{prefix} {used.name}"
        tied = find_tied_symbols(model, parameter.value, earlier)
        if tied & _collect_free_symbols(model, function):
            return f"{prefix} an equation"
        if model.contains_operator(function.body, MOMENTS) and any(
            _is_moment_hypothesis(model, h)
            and parameter.value in model.collect_symbols(*h.operands)
            for h in earlier
        ):
            return f"{prefix} a moment"
    return None


def _find_derivative_ambiguity(model, node):
    (operand,) = node.operands
    name = node.value[0].value
    if model.contains_operator(operand, MOMENTS):
        return f"{node} differentiates a moment"
    other_random_names = model.random_names - model.unfixed_names - {name}
    for used in _iterate_used_definitions(model, operand):
        symbols = _collect_free_symbols(model, used)
        shown_names = {part.value for part in iterate_nodes(used.body) if part.operator == "name"}
        if not used.parameters and name in symbols and shown_names & other_random_names:
            return f"{node} uses {used.name}, which shows a random symbol and depends on {name}"
    parts = set(iterate_nodes(model.expand_node(operand)))
    hypotheses = [h for h in model.hypotheses if not _is_written_constraint(model, h, parts)]
    if find_tied_symbols(model, name, hypotheses) & model.collect_symbols(operand):
        return f"{node} uses a symbol that an equation ties to {name}"
    return None


def _is_written_constraint(model, hypothesis, parts):
    if hypothesis.relation != "=":
        return False
    left, right = map(model.expand_node, hypothesis.operands)
    return not left.is_scalar and bool({left - right, right - left} & parts)
