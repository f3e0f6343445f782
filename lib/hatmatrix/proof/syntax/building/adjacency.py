"""The closed list of cases in which an operand multiplies the brackets after it.

In every other case the brackets may hold an argument, an index or a point of evaluation.
"""

import re
from dataclasses import dataclass

from hatmatrix.proof.syntax.building.blocks import convert_to_size
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tree import Link, Node, strip_operations
from hatmatrix.proof.syntax.quantifiers import get_degree
from hatmatrix.proof.syntax.scope import Scope
from hatmatrix.proof.syntax.terms import ONE, Term

_FUNCTION_NAME = re.compile(r"[fgh]|[Pp]hi|[A-Z]{3,}|[yY]_hat")
_ERROR_STATISTIC = re.compile(r"R?MSP?E|RSS|SS[ER]|[MS]S_(?:[Ee]|[Rr]es).*")
_ESTIMATOR_NAME = re.compile(r"(?:b|beta|[yY]|mu|theta)(?:[_\d].*)?")
_DISPERSION_NAMES = ("s", "s2", "sigma", "sigma2")


@dataclass(frozen=True)
class AdjacentPair:
    """Two juxtaposed factors. `right` is `brackets` with any prime, power or subscript."""

    left: Node
    right: Node
    brackets: Node
    left_term: Term
    term: Term  # of `brackets`
    scope: Scope

    @property
    def name(self) -> str:
        """The name that `left` is, without its prime or power, or else ""."""
        node = strip_operations(self.left, "transpose", "power")
        return node.value.value.spelling if node.op == "name" else ""

    @property
    def is_linear_statistic(self) -> bool:
        is_random_column = self.term.shape[1] == ONE and self.scope.uses_random_symbol(self.term)
        return is_random_column and get_degree(self.scope, self.term) == 1

    def may_be_evaluation(self) -> bool:
        """Return whether `left` is a derivative, and `brackets` fit its variable."""
        term = self.left_term
        while term.op in ("transpose", "power"):
            term = term.args[0]
        if term.op != "diff" or self.right is not self.brackets:
            return False
        return self.term.op in ("block", "zero") or self.term.shape == term.args[1].shape

    def may_be_index(self) -> bool:
        """Return whether the pair reads as x[2], x(2), A[1, 2] or (A x)[n - 1] in a program."""
        left, right = self.left, self.right
        is_literal = all(arg.op == "number" and arg.value.kind == "NUMBER" for arg in right.args)
        if (right.op, right.value) == ("brackets", "("):
            return is_literal and left.op == "name"
        is_square = (right.op, right.value) == ("brackets", "[")
        if is_square and not self.left_term.is_scalar:
            return convert_to_size(self.term, self.scope) is not None
        is_index = is_square or right.value == ("[", (2,))
        return is_index and is_literal and left.op in ("name", "brackets")

    def may_be_variance(self) -> bool:
        """Return whether the pair reads as V(b), sigma^2{a'b} or s(b_1 - b_2)."""
        if self.right.op != "brackets" or self.left.op == "transpose":
            return False
        is_argument = self.right.value == "{" or self.right.args[0].op == "name"
        if self.name in _DISPERSION_NAMES:
            return self.is_linear_statistic or (is_argument and self.scope.is_random(self.term))
        return (self.name, self.left.op) == ("V", "name") and self.scope.is_random(self.term)

    def has_estimator_argument(self) -> bool:
        """Return whether the pair reads as MSE(b - beta), or as s^2(b_1 - b_2) for fixed data."""
        parts = list(self.term.walk())
        is_linear = not any(x.op in ("transpose", "power") for x in parts)
        names = [x for x in parts if x.op == "name" and _ESTIMATOR_NAME.fullmatch(x.value)]
        if _ERROR_STATISTIC.fullmatch(self.name):
            return self.is_linear_statistic or (is_linear and bool(names))
        is_estimate = any("hat" in x.value or self.scope.get_body(x) for x in names)
        return self.name in _DISPERSION_NAMES and is_linear and is_estimate

    def has_parameter_argument(self) -> bool:
        """Return whether `left` is defined by a symbol in `brackets`, with the shape of both."""
        is_defined = self.left_term.op == "name" and self.scope.get_body(self.left_term)
        names = self.scope.collect_free_names(self.left_term) if is_defined else ()
        return any(
            part.op == "name" and part.value in names and part.shape == self.term.shape
            for part in self.term.walk()
        )

    def is_product(self) -> bool:
        """Return whether the name `left` must multiply `right`."""
        left, left_term, term = self.left, self.left_term, self.term
        if self.brackets.op == "block":  # r(x, y), unlike A(x, y) and c(x, y)'
            is_list = self.right is self.brackets and self.brackets.value[0] == "("
            return not (is_list and left_term.is_scalar and left.op == "name") or self.name == "n"
        if self.has_estimator_argument():
            return False
        content = strip_operations(self.brackets.args[0], "neg")
        links = content.value if content.op == "product" else ()
        if content.op in ("add", "sub", "fraction") or any(x.operator == "/" for x in links):
            return True  # c(a + d) and c(a/d)
        base = strip_operations(self.right, "transpose")
        if base.op == "entry" or (base.op == "power" and not (base.value or "").isdecimal()):
            return True  # c(X'X)^-1 and c[A]_ij
        if links and left.op == "name" and left_term in term.walk():
            return True  # g(g a), whose inner g is a value
        is_entry = left.op == "name" and left.value.value.indices and self.name != "y_hat"
        if _FUNCTION_NAME.fullmatch(self.name) and left.op == "name" and not is_entry:
            is_quadratic_form = links and content.args[0].op == "transpose" and term.is_scalar
            is_declared = left_term.op == "name" and not self.scope.get_body(left_term)
            return bool(is_quadratic_form) and not is_declared
        if left_term.shape[1] != ONE and not term.is_scalar:
            return True  # H(X)
        if self.has_parameter_argument():
            return False
        if strip_operations(content, "power").op not in ("name", "number"):
            return True  # c(A B)
        is_row = self.right.op == "transpose" and not term.is_scalar
        return is_row or base.op == "power" or self.is_product_with_atom(content)

    def is_product_with_atom(self, content: Node) -> bool:
        """Return whether `left` must multiply `content`, which is one name, number or power."""
        left, left_term, term = self.left, self.left_term, self.term
        if left.op == "power" or left_term.op == "ones" or term.op == "ones":
            return True
        if content.op == "power":
            return left_term.op != "identity"  # X'(sigma^2) X, not the information I(sigma^2)
        kinds = self.scope.get_names_of_kind("size", "positive")
        if left.op == "transpose" or (content.op == "name" and term.value in kinds):
            return left.op == "transpose" and not term.is_scalar  # not a'(t) or H(lam)
        if term.is_scalar:
            return left_term.is_scalar or left_term.op == "entry"  # c(a) and x_i(e_i), not x(t)
        is_declared = left_term.op == "name" and not self.scope.get_body(left_term)
        is_coefficient = (is_declared or term.shape[1] != ONE) and self.name != "t"
        return left_term.is_scalar and is_coefficient  # c(x) and s2(C), not b_1(y) or R's t(A)


def validate_juxtaposition(pair: AdjacentPair, link: Link, source: str) -> None:
    """Raise unless `pair`, which `link` joins, must be a product."""
    position = pair.brackets.position
    if pair.may_be_evaluation():
        message = "∂f/∂t (c) may be the derivative at c: substitute c, or write diff(f, t) * c."
    elif link.spaced:
        return
    elif pair.may_be_index():
        message = "x[2] is ambiguous: write x_2 for an entry, or x * 2."
    elif pair.may_be_variance():
        message = "This may be a variance or a product: write Var(…), or * before the bracket."
    elif not pair.name or pair.is_product():
        return
    else:
        position = pair.left.position
        message = (
            f'{pair.name} is not a function. Define it as in "f(t) := t\'t", or write * before the '
            "bracket for a product."
        )
    raise NotationError(message, source, position)
