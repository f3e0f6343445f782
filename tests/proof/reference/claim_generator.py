"""Draw calls of the checker for a generated model: true claims, and near misses of them."""

from tests.proof.reference import claims
from tests.proof.reference.expression_generator import ExpressionGenerator
from tests.proof.reference.presets import A, H, I_n, M, iota, k, n, sigma
from tests.proof.reference.rewrites import (
    insert_cancelling_terms,
    perturb_expression,
    rewrite_expression,
)
from tests.proof.reference.syntax import (
    SCALAR,
    iterate_nodes,
    make_derivative,
    make_identity,
    make_mean,
    make_trace,
    make_variance,
    make_zero,
    to_node,
)

MAX_CITATIONS = 12
ONE = to_node(1)


class ClaimGenerator:
    """Draws one claim, about one group of the names that `model_generator` recorded."""

    def __init__(self, model_generator, rng):
        self.rng = rng
        self.model_generator = model_generator
        self.model = model_generator.model
        self.preferred = rng.choice(model_generator.name_groups or [[]])
        self.expressions = ExpressionGenerator(self.model, rng, self.preferred)
        self.fixed_expressions = ExpressionGenerator(
            self.model, rng, is_fixed=True, excluded=("divide", "inverse", "log", "call")
        )
        self.random_symbols = [s.node for s in self.model.symbols.values() if s.domain == "random"]
        self.normals = [h.operands for h in self.model.hypotheses if h.relation == "normal"]

    def draw_claim(self):
        # Without a normal symbol a law is always a mistake, so it is drawn less often.
        distribution_weight = 2 if self.normals else 0.1 if self.random_symbols else 0
        kinds = {
            self._draw_equation: 10,
            self._draw_derivation: 1.5,
            self._draw_nonnegative: 1.5,
            self._draw_normal: distribution_weight,
            self._draw_chi_squared: 2 * distribution_weight,
            self._draw_independent: distribution_weight,
            self._draw_t_ratio: distribution_weight,
            self._draw_f_ratio: distribution_weight,
        }
        return self.rng.choices(list(kinds), list(kinds.values()))[0]()

    def _perturb_sometimes(self, node, probability=0.12):
        if self.rng.random() < probability:
            return perturb_expression(self.expressions, node)
        return node

    def _draw_context(self, shape):
        """Return a function that embeds an expression of `shape` in a larger one."""
        term = self.expressions.draw_expression(shape, 1)
        row = self.expressions.draw_atom(("1", shape[0]))
        contexts = [lambda node: node] * 5 + [
            make_mean,
            lambda node: node + term,
            lambda node: row * node,
            lambda node: node.T * term,
            lambda node: make_mean(node.T * term),
        ]
        return self.rng.choice(contexts)

    def _draw_derivative(self):
        variables = [
            symbol.node
            for symbol in self.model.symbols.values()
            if symbol.domain in ("real", "positive") and symbol.node.shape[1] == "1"
        ]
        variable = self.rng.choice([v for v in variables if v in self.preferred] * 4 + variables)
        generator = ExpressionGenerator(self.model, self.rng, [*self.preferred, variable])
        node = generator.draw_derivative(variable, self.rng.randint(0, 2))
        if node.shape[1] == "1" and self.rng.random() < 0.15:
            return make_derivative(node, variable)
        return node

    def _draw_chain(self):
        """Return expressions that are each rewritten from the last, and whether all are equal."""
        generator, rng = self.expressions, self.rng
        depth = rng.randint(1, 3)
        (schema,) = rng.choices(
            ["algebra", "moment", "derivative", "call", "identity"],
            [2, 3, 2.5, 4 * bool(generator.functions), 4 * bool(self.model.identities)],
        )
        is_true = True
        match schema:
            case "algebra":
                chain = [generator.draw_expression(generator.draw_shape(), depth)]
            case "moment":
                generator.preferred += self.random_symbols
                operand = generator.draw_expression(generator.draw_column_shape(), depth)
                chain = [rng.choice([make_mean, make_mean, make_variance])(operand)]
            case "derivative":
                chain = [self._draw_derivative()]
            case "call":
                function = rng.choice(generator.functions + generator.functions[-1:] * 2)
                generator.preferred += self.random_symbols
                chain = [generator.draw_call(function, rng.randint(0, 2))]
            case "identity":
                identities = self.model.identities
                affected = [i for i in identities if i.premises & self.model.removed]
                identity = rng.choice(identities + identities[-2:] * 3 + affected)
                chain = [identity.left, identity.right]
                is_true = not identity.premises & self.model.removed
        chain = list(map(self._draw_context(chain[0].shape), chain))
        for _ in range(rng.randint(1, 4) if len(chain) == 1 else rng.choice([0, 0, 1])):
            node, is_valid = rewrite_expression(self.model, rng, chain[-1])
            chain.append(node)
            is_true &= is_valid
        if rng.random() < 0.08:
            chain.append(insert_cancelling_terms(generator, chain[-1]))
        if rng.random() < 0.2:
            chain[-1] = perturb_expression(generator, chain[-1])
            is_true = False
        return chain, is_true

    def _draw_equation(self):
        chain, is_true = self._draw_chain()
        return claims.Equation(chain[0], chain[-1], is_true)

    def _draw_derivation(self):
        chain, _ = self._draw_chain()
        citations = []
        for index in range(1, len(chain)):
            parts = [p for node in chain[index - 1 : index + 1] for p in iterate_nodes(node)]
            names = [p.value for p in parts if p.operator in ("name", "call")]
            names = [name for name in dict.fromkeys(names) if name in self.model.definitions]
            names += [h.label for h in self.model.hypotheses if h.label]
            names = [name for name in names if self.rng.random() < 0.9][:MAX_CITATIONS]
            citations.append(", ".join(names) or "algebra")
        return claims.Derivation(tuple(chain), tuple(citations))

    def _draw_nonnegative(self):
        generator = self.expressions
        vector = generator.draw_expression(generator.draw_column_shape(), self.rng.randint(0, 2))
        weight = generator.draw_atom((vector.shape[0], vector.shape[0]))
        scalar = generator.draw_atom(SCALAR)
        right = self.rng.choice(
            [
                vector.T * vector,
                vector * vector.T,
                scalar * (vector.T * vector),
                vector.T * vector + scalar,
                vector.T * weight * vector,
                make_variance(vector),
                make_mean(vector.T * vector),
                make_mean(scalar),
                vector.T * vector / scalar,
                scalar,
            ]
        )
        right = left = self._perturb_sometimes(right)
        for _ in range(self.rng.randint(0, 2)):
            left, _ = rewrite_expression(self.model, self.rng, left)
        return claims.Nonnegative(left, right)

    def _draw_random_vector(self, size=None):
        """Return a random symbol, usually a normal one, with its supposed mean and variance."""
        options = self.normals * 8 + [
            (u, make_zero(u.shape), sigma**2 * make_identity(u.shape[0]))
            for u in self.random_symbols
        ]
        vector, mean, variance = self.rng.choice(
            [option for option in options if option[0].shape[0] == size] or options
        )
        if vector.value == "eps" and "y" in self.model.definitions and self.rng.random() < 0.3:
            y = self.model.definitions["y"]()
            return y, make_mean(y), variance
        return vector, mean, variance

    def _draw_normal(self):
        vector, mean, variance = self._draw_random_vector()
        rows = self.expressions.draw_column_shape()[0]
        generator = self.fixed_expressions if self.rng.random() < 0.85 else self.expressions
        factor = generator.draw_expression((rows, vector.shape[0]), self.rng.randint(0, 1))
        shift = generator.draw_atom((rows, "1"))
        statistic = factor * vector + shift
        mean, variance = factor * mean + shift, factor * variance * factor.T
        if self.rng.random() < 0.4:
            statistic = self.expressions.draw_expression((rows, "1"), 1) + statistic
            mean, variance = make_mean(statistic), make_variance(statistic)
        if self.rng.random() < 0.1:
            statistic, variance = self.rng.choice(
                [(statistic.T, variance), (statistic, make_trace(variance)), (vector, sigma**2)]
            )
        return claims.Normal(statistic, *map(self._perturb_sometimes, (mean, variance)))

    def _draw_projection(self, size):
        """Return a candidate for the matrix of a quadratic form, and its supposed trace."""
        options = [(make_identity(size), make_trace(make_identity(size)))]
        if size == "n":
            options += self.model_generator.projections
            if "H" in self.model.definitions:
                options += [(M, n - k)] * 4 + [(H, k)] * 2 + [(I_n - M, k)]
            if "A" in self.model.definitions:
                options += [(A, n - 1), (iota * iota.T / n, ONE), (H - iota * iota.T / n, k - 1)]
        if self.rng.random() < 0.8:
            return self.rng.choice(options)
        shape = self.rng.choice([SCALAR, (size, size)])
        matrix = self.rng.choice(
            [
                self.expressions.draw_expression(shape, 1),
                make_identity(shape[0]),
                make_identity(shape[0]) - make_identity(shape[0]),
                self.rng.choice(options)[0] + self.rng.choice(options)[0],
            ]
        )
        return matrix, make_trace(matrix)

    def _draw_projection_pair(self, size):
        """Return two results of `_draw_projection`, which are often orthogonal to each other."""
        first, second = self._draw_projection(size), self._draw_projection(size)
        if size == "n" and "H" in self.model.definitions and self.rng.random() < 0.6:
            return (first if first[0] not in (M, I_n) else (H, k)), (M, n - k)
        if self.rng.random() < 0.5:
            complement = make_identity(first[0].shape[0]) - first[0]
            second = complement, make_trace(complement)
        return first, second

    def _draw_chi_squared(self, random_vector=None, projection=None):
        vector, mean, _ = random_vector or self._draw_random_vector("n")
        matrix, df = projection or self._draw_projection(vector.shape[0])
        noncentrality = None
        if mean.operator != "zero" and self.rng.random() < 0.5:
            noncentrality = self._perturb_sometimes(mean.T * matrix * mean / sigma**2)
        elif mean.operator != "zero" and self.rng.random() < 0.8:
            vector = vector - mean
        form = vector.T * matrix * vector / sigma**2
        has_parent = random_vector and self.model_generator.has_parent
        receiver = "parent" if has_parent and self.rng.random() < 0.4 else "m"
        form, df = (self._perturb_sometimes(node, 0.06) for node in (form, df))
        return claims.ChiSquared(form, df, matrix, vector, noncentrality, receiver)

    def _draw_statistic(self, random_vector, projection):
        if self.rng.random() < 0.25:
            return self._draw_chi_squared(random_vector, projection)
        if self.rng.random() < 0.3:
            return self.expressions.draw_expression(self.expressions.draw_column_shape(), 1)
        vector = random_vector[0]
        linear = projection[0] * vector
        row = self.fixed_expressions.draw_atom(linear.T.shape)
        return self.rng.choice([linear, linear, row * linear, linear.T * linear])

    def _draw_independent(self):
        random_vector = self._draw_random_vector("n")
        projections = self._draw_projection_pair(random_vector[0].shape[0])
        first, second = (self._draw_statistic(random_vector, p) for p in projections)
        if self.rng.random() < 0.25:
            first = self._draw_random_vector()[0]
        return claims.Independent(first, second)

    def _draw_t_ratio(self):
        random_vector = self._draw_random_vector("n")
        _, projection = self._draw_projection_pair(random_vector[0].shape[0])
        chi_squared = self._draw_chi_squared(random_vector, projection)
        vector, mean, _ = self.rng.choice([random_vector] * 3 + [self._draw_random_vector()])
        size = vector.shape[0]
        row = self.fixed_expressions.draw_atom(("1", size))
        if size == "n" and "H" in self.model.definitions:
            row = row * H
        options = [(row, row * row.T)]
        if size == "n":
            options += self.model_generator.contrasts * 8
        row, square = self.rng.choice(options)
        numerator = row * (vector if mean.operator == "zero" else vector - mean)
        variance = sigma**2 * square * chi_squared.form / chi_squared.df
        return claims.TRatio(*map(self._perturb_sometimes, (numerator, variance)), chi_squared)

    def _draw_f_ratio(self):
        random_vector = self._draw_random_vector("n")
        projections = self._draw_projection_pair(random_vector[0].shape[0])
        top, bottom = (self._draw_chi_squared(random_vector, p) for p in projections)
        statistic = (top.form / top.df) / (bottom.form / bottom.df)
        return claims.FRatio(self._perturb_sometimes(statistic), top, bottom)
