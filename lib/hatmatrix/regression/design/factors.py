"""Compilation and evaluation of one factor of a formula, such as `x`, `log(x)` or `C(g)`."""

import ast
import re
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from hatmatrix._formatting import format_count
from hatmatrix.regression.design import splines
from hatmatrix.regression.design.categories import CategoricalValues
from hatmatrix.regression.design.formula_parser import DEEP_EXPRESSION_MESSAGE, PLACEHOLDER

# Node id -> what that node computed from the fitted data, such as a mean or a spline's knots.
type FactorState = dict[int, Any]


def _identity(values: Any) -> Any:
    return values


_FROM_NUMPY = ("log", "log2", "log10", "log1p", "exp", "exp2", "sqrt", "sin", "cos")
_CONTRASTS = {name: TRANSFORMS[name] for name in ("Treatment", "Sum", "Helmert", "Diff", "Poly")}
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in _FROM_NUMPY},
    **{name: TRANSFORMS[name] for name in ("center", "scale", "standardize")},
    "poly": splines.build_polynomial,
    "bs": splines.build_b_spline,
    "cr": splines.build_natural_spline,
    "cc": splines.build_cyclic_spline,
    **_CONTRASTS,
    **{function.__name__: function for function in (abs, len, max, min, round)},
    "ln": np.log,
    "exp10": lambda x: 10.0**x,  # formulaic's computes x**10.
    "I": _identity,
    "Q": _identity,
    "C": CategoricalValues,
}
_CONSTANTS = {
    "TRUE": True,
    "FALSE": False,
    "np": np,
    "contr": TRANSFORMS["contr"],
    **_CONTRASTS,
    "float": float,
    "int": int,
    "str": str,
}
LAG_ADVICE = (
    "Compute a lag, difference or moving average as a column, as in data['x_lag'] = "
    "data['x'].shift(1), within groups for a panel. Rows where it is missing are then dropped"
)
_LAG_METHODS = frozenset(("shift", "diff", "pct_change"))
_ORDER_DEPENDENT_NAMES = _LAG_METHODS | {
    *("cumsum", "cumprod", "cummax", "cummin", "cumcount", "accumulate", "rolling", "expanding"),
    *("ewm", "rank", "duplicated", "roll", "gradient"),
}
# Functions and methods whose result can jump when a value changes in its last bit.
_DISCONTINUOUS_NAMES = {
    *("C", "eq", "ne", "lt", "le", "gt", "ge", "between", "isin", "map", "replace", "astype"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "heaviside", "sign"),
    *("round", "floor", "ceil", "trunc", "rint", "mod", "floordiv", "floor_divide", "digitize"),
}
_ARITHMETIC_METHODS = frozenset(("add", "sub", "mul", "pow", "radd", "rsub", "rmul", "rpow"))
_MISSING_VALUE_METHODS = frozenset(
    ("fillna", "ffill", "bfill", "isna", "isnull", "notna", "notnull", "isnan")
)
_LOG_BASES = {"log": np.e, "ln": np.e, "log2": 2.0, "log10": 10.0}


class CompiledFactor(ast.NodeTransformer):
    """A factor's code, rewritten to treat booleans as numbers and to reuse fitted statistics."""

    code: CodeType

    def __init__(self, source: str) -> None:
        # Placeholder indices of the columns. Labels may be numeric strings such as "12".
        self.value_columns: set[int] = set()
        self.label_columns: set[int] = set()
        self.unknown_columns: list[str] = []
        self.unknown_functions: list[str] = []
        self.may_depend_on_other_rows = False
        # (placeholder index, whether the key is a position, key) of each x.iloc[0] or x[0].
        self.row_lookups: list[tuple[int, bool, int]] = []
        self.is_order_dependent = self.is_discontinuous = False
        self.compared_strings: set[str] = set()
        self.logarithm: tuple[float, str] | None = None  # (base, argument), if it is a logarithm
        self._label_nodes: set[ast.AST] = set()
        self._node_count = 0
        if not PLACEHOLDER.match(source) and re.fullmatch(r"[\w.]+", source):
            self.unknown_columns.append(source)
            return
        tree = ast.parse(source, mode="eval")
        self.logarithm = _match_logarithm(tree.body)
        self._analyze(list(ast.walk(tree)))
        try:
            self.code = compile(ast.fix_missing_locations(self.visit(tree)), "<formula>", "eval")
        except RecursionError:
            raise ValueError(DEEP_EXPRESSION_MESSAGE) from None

    def _analyze(self, nodes: list[ast.AST]) -> None:
        names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        self.may_depend_on_other_rows = bool(names) or ast.Subscript in map(type, nodes)
        names |= {node.id for node in nodes if isinstance(node, ast.Name)}
        self.is_order_dependent = bool(names & _ORDER_DEPENDENT_NAMES)
        self.is_discontinuous = bool(names & _DISCONTINUOUS_NAMES) or any(
            isinstance(node, ast.Compare | ast.FloorDiv | ast.Mod) for node in nodes
        )
        if "count" not in names:  # g.str.count('A') is meant to distinguish 'AA' from 'Aa'.
            constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
            self.compared_strings = {value for value in constants if isinstance(value, str)}

    @property
    def columns(self) -> set[int]:
        """The placeholder indices of all columns that the factor reads."""
        return self.value_columns | self.label_columns

    def evaluate(self, columns: dict[str, Any], state: FactorState) -> Any:
        """Evaluate the factor. A fit fills `state`, and predictions reuse it."""

        def cache_scalar(node_id: int, compute: Callable[[], Any]) -> Any:
            if node_id in state:
                return state[node_id]
            value = compute()
            return state.setdefault(node_id, value) if pd.api.types.is_scalar(value) else value

        def call_function(node_id: int, function: Any, /, *args: Any, **kwargs: Any) -> Any:
            if isinstance(function, np.ufunc):
                if len(args) > function.nin:  # NumPy would use the extra argument as `out`.
                    raise ValueError(
                        f"{function.__name__} takes {format_count(function.nin, 'argument')}"
                    )
                args = tuple(map(_cast_to_float, args))
            if getattr(function, "__is_stateful_transform__", False):
                transform_state = state.setdefault(node_id, {})
                return function(*map(_cast_to_float, args), _state=transform_state, **kwargs)
            result = cache_scalar(node_id, lambda: function(*args, **kwargs))
            if self.is_order_dependent:
                _reject_undefined_lag(function, result)
            return result

        runtime = {
            "_call_function": call_function,
            "_cache_scalar": cache_scalar,
            "_cast_to_float": _cast_to_float,
        }
        with np.errstate(all="ignore"):  # The caller reports the rows that are not finite.
            return eval(self.code, _CONSTANTS | FUNCTIONS | runtime | columns)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if placeholder := PLACEHOLDER.fullmatch(node.id):
            columns = self.label_columns if node in self._label_nodes else self.value_columns
            columns.add(int(placeholder[1]))
        elif node.id not in _CONSTANTS:
            self.unknown_columns.append(node.id)
        elif node.id == "Treatment":  # Unlike the other contrasts, it is a function, not a class.
            return _make_call("Treatment")
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = node.func
        if not isinstance(function, ast.Name):
            function = self.visit(function)
        elif function.id not in FUNCTIONS:
            self.unknown_functions.append(function.id)
        elif function.id == "C" or (function.id == "Q" and node in self._label_nodes):
            self._label_nodes.update(node.args[:1])
        args, keywords = map(self.visit, node.args), list(map(self.visit, node.keywords))
        node_id = self._allocate_node_id()
        return _make_call("_call_function", node_id, function, *args, keywords=keywords)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        target, accessor = node.value, "loc"
        if isinstance(node.value, ast.Attribute):
            target, accessor = node.value.value, node.value.attr
        placeholder = PLACEHOLDER.fullmatch(getattr(target, "id", ""))
        key = ast.unparse(node.slice)
        if placeholder and accessor != "str" and re.fullmatch(r"-?\d+", key):
            self.row_lookups.append((int(placeholder[1]), accessor not in ("loc", "at"), int(key)))
        self.generic_visit(node)
        deferred = ast.Lambda(ast.arguments(), node)
        return _make_call("_cache_scalar", self._allocate_node_id(), deferred)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr in _MISSING_VALUE_METHODS:
            raise ValueError(
                f"Rows with a missing value are dropped before a term is computed, so {node.attr} "
                "would see none. Compute it as a column of the data."
            )
        if node.attr in ("str", "isin", "map", "astype"):
            self._label_nodes.add(node.value)
        is_method = getattr(node.value, "id", None) != "np"
        self.generic_visit(node)
        if is_method and node.attr in _ARITHMETIC_METHODS:
            node.value = _make_call("_cast_to_float", node.value)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        operands = [node.left, *node.comparators]
        if any(isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr) for side in operands):
            raise ValueError(
                "& and | have higher precedence than > and <. Add parentheses: "
                "I((x > 2) & (z > 2))."
            )
        # An integer beyond 2**53 is an identifier, which a cast to float would change.
        constants = [side.value for side in operands if isinstance(side, ast.Constant)]
        has_label = any(
            isinstance(c, str) or (isinstance(c, int) and c >= 2**53) for c in constants
        )
        if has_label and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            self._label_nodes.update(operands)
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.BitAnd | ast.BitOr):
            node.left = _make_call("_cast_to_float", node.left)
            node.right = _make_call("_cast_to_float", node.right)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.USub):
            node.operand = _make_call("_cast_to_float", node.operand)
        return node

    def _allocate_node_id(self) -> ast.Constant:
        self._node_count += 1
        return ast.Constant(self._node_count)


compile_factor = lru_cache(maxsize=4096)(CompiledFactor)


def _match_logarithm(node: ast.expr) -> tuple[float, str] | None:
    """Return the base and the argument if `node`, apart from any I(), is a logarithm."""
    while isinstance(node, ast.Call) and node.args:
        function_name = ast.unparse(node.func).removeprefix("np.")
        if function_name in _LOG_BASES:
            return _LOG_BASES[function_name], ast.unparse(node.args[0])
        if function_name != "I":
            break
        node = node.args[0]
    return None


def _reject_undefined_lag(function: Any, result: Any) -> None:
    """Raise ValueError for the NaN at the start of a lag, which a comparison would count as 0."""
    is_window = hasattr(getattr(function, "__self__", None), "min_periods")
    is_lag = is_window or getattr(function, "__name__", "") in _LAG_METHODS
    if is_lag and np.any(pd.isna(result)):
        raise ValueError(f"it has no value in the first or last rows. {LAG_ADVICE}")


def _make_call(name: str, *args: Any, keywords: Any = ()) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(args), list(keywords))


def _cast_to_float(values: Any) -> Any:
    """Cast booleans and integers, since NumPy adds the first as OR and overflows the second."""
    kind = getattr(getattr(values, "dtype", None), "kind", "f")
    return values.astype(float) if kind in "biu" else values
