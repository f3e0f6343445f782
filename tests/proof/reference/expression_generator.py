"""Draw well-shaped expressions over the names of a model."""

from tests.proof.reference.syntax import (
    SCALAR,
    make_covariance,
    make_derivative,
    make_identity,
    make_log,
    make_mean,
    make_name,
    make_trace,
    make_variance,
    make_zero,
    to_node,
)

OPERATOR_WEIGHTS = frozendict(
    atom=5, add=3, subtract=2, multiply=7, scale=2, transpose=1, divide=0.6, power=1, inverse=0.2
) | frozendict(trace=0.7, log=0.2, mean=1.5, covariance=0.7, call=2)


class ExpressionGenerator:
    """Draws expressions in which the names in `preferred` are frequent.

    With `is_fixed` no atom is random; `excluded` lists keys of OPERATOR_WEIGHTS.
    """

    def __init__(self, model, rng, preferred=(), *, is_fixed=False, excluded=()):
        self.model = model
        self.rng = rng
        self.preferred = list(preferred)
        self.weights = {k: w for k, w in OPERATOR_WEIGHTS.items() if k not in excluded}
        names = [symbol.node for symbol in model.symbols.values()]
        names += [d() for d in model.definitions.values() if not d.parameters]
        self.names = [node for node in names if not is_fixed or model.is_fixed(node)]
        self.functions = [
            d
            for d in model.definitions.values()
            if d.parameters and (not is_fixed or model.is_fixed(d.body))
        ]

    def draw_size(self):
        sizes = [size for node in self.preferred for size in node.shape if size != "1"]
        return self.rng.choice(sizes if sizes and self.rng.random() < 0.7 else self.model.sizes)

    def draw_column_shape(self):
        return SCALAR if self.rng.random() < 0.5 else (self.draw_size(), "1")

    def draw_shape(self):
        if self.rng.random() < 0.75:
            return self.draw_column_shape()
        return self.draw_size(), self.draw_size()

    def draw_atom(self, shape):
        for names, probability in ((self.preferred, 0.65), (self.names, 0.85)):
            matches = [node for node in names if node.shape == shape]
            matches += [node.T for node in names if node.shape != shape == node.shape[::-1]]
            if matches and self.rng.random() < probability:
                return self.rng.choice(matches)
        if shape == SCALAR and self.rng.random() < 0.3:
            return make_name(self.rng.choice(self.model.sizes))
        if shape == SCALAR:
            return to_node(self.rng.randint(1, 3))
        if matches:
            return self.rng.choice(matches)
        if shape[0] == shape[1]:
            return make_identity(shape[0])
        if "1" in shape:
            return make_zero(shape)
        return self.draw_atom((shape[0], "1")) * self.draw_atom(("1", shape[1]))

    def draw_expression(self, shape, depth):
        while depth > 0:
            (operator,) = self.rng.choices(list(self.weights), list(self.weights.values()))
            if node := self._draw_operation(operator, shape, depth - 1):
                return node
        return self.draw_atom(shape)

    def draw_call(self, function, depth):
        return function(*(self.draw_expression(p.shape, depth) for p in function.parameters))

    def draw_derivative(self, variable, depth):
        is_positive = self.model.symbols[variable.value].domain == "positive"
        power = 2 if is_positive and self.rng.random() < 0.25 else 1
        operand = self.draw_expression(self.draw_column_shape(), depth)
        return make_derivative(operand, variable, power)

    def _draw_operation(self, operator, shape, depth):
        """Return None if `operator` cannot produce `shape`."""

        def draw_operand(*operand_shape):
            return self.draw_expression(operand_shape or shape, depth)

        rows, columns = shape
        match operator:
            case "atom":
                return self.draw_atom(shape)
            case "add":
                return draw_operand() + draw_operand()
            case "subtract":
                return draw_operand() - draw_operand()
            case "multiply":
                inner = self.draw_size() if self.rng.random() < 0.8 else "1"
                return draw_operand(rows, inner) * draw_operand(inner, columns)
            case "scale":
                return draw_operand(*SCALAR) * draw_operand()
            case "transpose":
                return draw_operand(columns, rows).T
            case "divide":
                return draw_operand() / draw_operand(*SCALAR)
            case "power" if rows == columns:
                return draw_operand() ** self.rng.choice([0, 2, 2, 2, 2, 3])
            case "inverse" if rows == columns:
                return draw_operand() ** -1
            case "trace" if shape == SCALAR:
                size = self.draw_size()
                return make_trace(draw_operand(size, size))
            case "log" if shape == SCALAR:
                return make_log(draw_operand())
            case "mean":
                return make_mean(draw_operand())
            case "covariance" if rows == columns and self.rng.random() < 0.6:
                return make_variance(draw_operand(rows, "1"))
            case "covariance":
                return make_covariance(draw_operand(rows, "1"), draw_operand(columns, "1"))
            case "call":
                functions = [f for f in self.functions if f.body.shape == shape]
                return self.draw_call(self.rng.choice(functions), depth) if functions else None
        return None
