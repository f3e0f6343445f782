"""Scalar formulas in LaTeX, for what the matrix checker lacks: exp, real powers and limits."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

import sympy

from hatmatrix.proof import confirm, confirm_maximum, confirm_sign
from hatmatrix.proof.syntax.parsing.latex import translate

FUNCTIONS = {
    "log": sympy.log,
    "exp": sympy.exp,
    "sqrt": sympy.sqrt,
    "abs": sympy.Abs,
    "diff": sympy.Derivative,
    "limit": sympy.Limit,
    "subs": lambda value, symbol, point: value.doit().subs(symbol, point),
    "sum": lambda term, *bounds: sympy.Sum(term, bounds),
    "integral": lambda integrand, *bounds: sympy.Integral(integrand, bounds),
}
DOMAINS = {
    "real": {"real": True},
    "positive": {"positive": True},
    "nonnegative": {"nonnegative": True},
    "count": {"positive": True, "integer": True},
}
_RELATIONS = {"=": "=", "<": "<", ">": ">", "≤": "<=", "≥": ">=", "<=": "<=", ">=": ">="}
_CLOSING = {"(": ")", "{": "}", "[": "]"}


def normalize_name(name):
    return re.sub(r"[\s{}]", "", name)


class _Parser:
    """Recursive descent. A run of letters splits into single letters and declared names."""

    def __init__(self, source, values):
        stems = {name.partition("_")[0] for name in [*values, *FUNCTIONS]}
        words = "|".join(map(re.escape, sorted(stems, key=len, reverse=True)))
        pattern = rf"\\frac|[<>]=|(?:{words}|[^\W\d_][\u0300-\u036f]*)(?:_(?:\{{.*?\}}|\w))?|\d+|\S"
        self.source, self.values = source, values
        plain = translate(source).text.replace(r"\exp", " exp")
        self.tokens = ["", *re.findall(pattern, plain)[::-1]]

    def accept(self, *tokens):
        return self.tokens.pop() if self.tokens[-1] in tokens else None

    def expect(self, token):
        if self.accept(token) is None:
            raise ValueError(f"Expected {token!r}, not {self.tokens[-1]!r}, in {self.source}")

    def parse_chain(self):
        sides, relations = [self.parse_sum()], []
        while relation := self.accept(*_RELATIONS):
            relations.append(_RELATIONS[relation])
            sides.append(self.parse_sum())
        self.expect("")
        return sides, relations

    def parse_sum(self):
        value = -self.parse_product() if self.accept("-") else self.parse_product()
        while sign := self.accept("+", "-"):
            value += self.parse_product() * (1 if sign == "+" else -1)
        return value

    def parse_product(self):
        value = self.parse_power()
        while self.tokens[-1] not in ("", "+", "-", ",", *_CLOSING.values(), *_RELATIONS):
            is_divisor = self.accept("/", "·") == "/"
            value *= self.parse_power() ** (-1 if is_divisor else 1)
        return value

    def parse_power(self):
        value = self.parse_atom()
        return value ** self.parse_atom() if self.accept("^") else value

    def parse_arguments(self):
        if not (opening := self.accept(*_CLOSING)):
            return [self.parse_power()]
        arguments = [self.parse_sum()]
        while self.accept(","):
            arguments.append(self.parse_sum())
        self.expect(_CLOSING[opening])
        return arguments

    def parse_atom(self):
        if self.tokens[-1] in _CLOSING:
            (value,) = self.parse_arguments()
            return value
        token = self.tokens.pop()
        if token == r"\frac":
            return self.parse_atom() / self.parse_atom()
        if token in FUNCTIONS:
            return FUNCTIONS[token](*self.parse_arguments())
        if token.isdecimal():
            return sympy.Integer(token)
        if normalize_name(token) not in self.values:
            raise ValueError(f"{token!r} is not declared, in {self.source}")
        return self.values[normalize_name(token)]


@dataclass(frozen=True)
class ScalarModel:
    values: dict = field(default_factory=lambda: {"π": sympy.pi, "∞": sympy.oo})

    def parse(self, source):
        (value,), _ = _Parser(source, self.values).parse_chain()
        return value

    def given(self, declaration):
        """Add `x, y: positive` or `name = expression`."""
        if "=" in declaration:
            name, _, body = declaration.partition("=")
            added = {normalize_name(translate(name).text): self.parse(body)}
        else:
            names, _, domain = translate(declaration).text.partition(":")
            names = map(normalize_name, names.split(","))
            added = {name: sympy.Symbol(name, **DOMAINS[domain.strip()]) for name in names}
        return replace(self, values=self.values | added)

    def learn(self, claim):
        """Raise unless each relation of the chain `claim` is confirmed."""
        sides, relations = _Parser(claim, self.values).parse_chain()
        if not relations:
            raise ValueError(f"Expected a relation in {claim}")
        for (left, right), relation in zip(pairwise(sides), relations, strict=True):
            if relation == "=":
                confirm(left, right)
            else:
                confirm_sign(left - right, relation)

    def prove_maximum(self, function, variable, point):
        confirm_maximum(self.parse(function), self.parse(variable), at=self.parse(point))
