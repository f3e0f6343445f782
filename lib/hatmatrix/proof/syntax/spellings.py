"""What common textbook names stand for, in a model that does not declare them."""

import re
from dataclasses import replace
from functools import lru_cache

from hatmatrix.proof.syntax.printer import text
from hatmatrix.proof.syntax.scope import Scope

REPLACED_SUFFIX = "_old"  # of a defined name, once a later line has declared that name again

_NAME = re.compile(r"(?<!\w)[A-Za-z]\w*")
_RESIDUAL_SUMS = "RSS SS_res SS_Res SS_E SS_e SS_err SS_error SS_resid SSRes SSres"
_TOTAL_SUMS = "TSS SSTO SSTot SS_tot SS_Tot SS_T SS_total"
_SHARED = {
    _RESIDUAL_SUMS: "SSE",
    _TOTAL_SUMS: "SST",
    "SS_reg SS_Reg SS_R SSReg SSreg RegSS": "SSR",
    "MSE MS_res MS_Res MS_E": "s2",
    "s": "sqrt(s2)",
    "R2": "1 - SSE/SST",
}
_CENTERED_SUM = "(y - mean(y) 1_n)'(y - mean(y) 1_n)"
_DELETED_FIT = "(X'X - [X]_i [X]_i')^-1 (X'y - [X]_i [y]_i)"
_MATRIX_FORM = {
    "y_hat": "X b",
    "P": "H",
    f"SST Syy S_yy {_TOTAL_SUMS}": _CENTERED_SUM,
    "MSR": "SSR/(k - 1)",
    "R2_bar R2_adj": "1 - s2/(SST/(n - 1))",
}
_LEAST_SQUARES_FORM = {
    "P_X H_X": "H",
    "M_X": "M",
    "b_()": _DELETED_FIT,
    "y_hat_()": f"[X]_i'({_DELETED_FIT})",
}
_LEAST_SQUARES_BODIES = {
    *("(X'X)^-1", "X C X'", "X G X'", "C X'y", "G X'y", "(X'X)^-1 X'y", "I - H", "y - X b"),
    *("Sxy/Sxx", "y_bar - b_1 x_bar", "y - y_hat"),
}
_SIMPLE_REGRESSION = {
    "S_XX SXX SSXX SS_xx SS_XX SS_x SS_X SSX": "Sxx",
    "S_XY SXY SSXY SS_xy SS_XY S_yx SS_yx SS_YX SP_xy": "Sxy",
    "S_YY SYY SSYY SS_yy SS_YY SS_y SS_Y SSY": "Syy",
    "MSR": "SSR",
    "r r_xy": "Sxy/sqrt(Sxx Syy)",
    "r_sq r_sq_xy": "Sxy^2/(Sxx Syy)",
}
_ONE_WAY_ANOVA = {
    "SSE SS_E SS_W SS_within SS_error": "SSW",
    "SSA SSTR SSTr SS_B SS_between SS_Tr SS_treat": "SSB",
    _TOTAL_SUMS: "SST",
    "MSE MSW": "SSW/(N - g)",
    "MSB MSTR MSTr": "SSB/(g - 1)",
}
QUESTIONS = {
    "ESS": "Books disagree on ESS: write SSE for the error sum of squares, or SSR for the "
    "explained one.",
    "SSR": "Books disagree on SSR: write SSE for the residual sum of squares. The regression sum "
    "of squares is SSR in a model with an intercept.",
    "sigma2_hat": "Books disagree on the divisor of sigma_hat^2: write s^2 or SSE/n, or define it "
    'with a given such as "sigma_hat^2 = SSE/n".',
}
# A stem with its accents, and the stem that it stands for under any subscript.
_ALIASES = {"beta_hat": "b", "eps_hat": "e", "u_hat": "e", "e_hat": "e", "u": "eps"}
# The names that the predefined models define.
_PREDEFINED_NAMES = {
    *("A", "C", "H", "M", "b", "b_0", "b_1", "e", "s2", "y", "y_hat"),
    *("SSB", "SSE", "SSR", "SST", "SSW", "Sxx", "Sxy", "Syy"),
}
# The names that books use in a definition, where the definition here does not.
_IMPLICIT_USES = {
    "e": {"y_hat"},
    "b_()": {"b"},
    "y_hat_()": {"b"},
    "R2_bar": {"R2"},
    "R2_adj": {"R2"},
    **{f"M_{number}": {f"H_{number}", f"P_{number}"} for number in (1, 2, 3)},
}
_GENERAL_PURPOSE_NAMES = ("A", "C", "G", "P")  # no reader takes b to change with a new C
OLS_LABELS = ("OLS", "ols", "LS", "ls")


def get_original_name(name: str, scope: Scope) -> str:
    """Return the current name of the symbol that was first declared as `name`."""
    return name + REPLACED_SUFFIX if name + REPLACED_SUFFIX in scope.symbols else name


def _is_defined(scope: Scope, *names: str) -> bool:
    found = (scope.symbols.get(get_original_name(name, scope)) for name in names)
    return all(symbol and symbol.body for symbol in found)


def _is_matrix_form(scope: Scope) -> bool:
    return _is_defined(scope, "b", "SSE", "s2") and "X" in scope.symbols


def is_simple_regression(scope: Scope) -> bool:
    return _is_defined(scope, "b_1", "Sxx", "SSE") and not _is_matrix_form(scope)


def is_predefined(name: str, scope: Scope) -> bool:
    """Return whether `name` has the definition that a predefined model gives it."""
    is_original = name in _PREDEFINED_NAMES and get_original_name(name, scope) == name
    return is_original and bool(get_aliases(scope))


def is_least_squares(scope: Scope) -> bool:
    """Return whether the estimator of `scope` is OLS, which `Model.instead` can change."""
    names = [get_original_name(name, scope) for name in ("C", "H", "M", "b", "e")]
    names = ["b_0", "b_1", "e"] if is_simple_regression(scope) else names
    symbols = map(scope.symbols.get, names)
    bodies = {text(x.body).replace(REPLACED_SUFFIX, "") for x in symbols if x and x.body}
    return bool(get_aliases(scope)) and bodies <= _LEAST_SQUARES_BODIES


def _list_block_spellings(scope: Scope) -> dict[str, str]:
    """Return the projections on the column blocks of X, such as M_1."""
    spellings: dict[str, str] = {}
    for number, _ in enumerate(scope.partitions.get(scope.symbols["X"].shape[1], ()), 1):
        name = next((n for n in (f"X{number}", f"X_{number}") if n in scope.symbols), None)
        if name:
            projection = f"{name} ({name}'{name})^-1 {name}'"
            spellings |= {f"P_{number} H_{number}": projection, f"M_{number}": f"I - {projection}"}
    return spellings


@lru_cache(maxsize=256)
def get_fallbacks(scope: Scope) -> dict[str, str]:
    """Map each name that `scope` gives a conventional meaning to its expression."""
    tables = []
    if _is_matrix_form(scope):
        tables = [_MATRIX_FORM, _SHARED, _LEAST_SQUARES_FORM if is_least_squares(scope) else {}]
    elif is_simple_regression(scope):
        tables = [_SIMPLE_REGRESSION, _SHARED]
    elif _is_defined(scope, "SSW", "SSB"):
        tables = [_ONE_WAY_ANOVA]
    if "X" in scope.symbols:
        tables.append(_list_block_spellings(scope))
    fallbacks: dict[str, str] = {}
    for table in tables:
        for names, expression in table.items():
            if set(_NAME.findall(expression)) - {"mean", "sqrt", "I"} <= scope.symbols.keys():
                original = _NAME.sub(lambda name: get_original_name(name[0], scope), expression)
                fallbacks |= dict.fromkeys(names.split(), original)
    has_intercept = "iota" in scope.symbols and _is_defined(scope, "A")
    if _MATRIX_FORM in tables and not has_intercept:  # a given may define SSR as the residual sum
        fallbacks = {name: body for name, body in fallbacks.items() if "SSR" not in body}
    return fallbacks


@lru_cache(maxsize=256)
def get_aliases(scope: Scope) -> dict[str, str]:
    """Map each stem that stands for another in `scope`, as beta_hat does for b."""
    if not _is_defined(scope, "SSE") and not _is_defined(scope, "SSW"):
        return {}
    aliases = dict(_ALIASES)
    if "Y" not in scope.symbols:
        aliases |= {"Y": "y", "Y_hat": "y_hat", "Y_bar": "y_bar"}
    if "X" not in scope.symbols:
        aliases |= {"X": "x", "X_bar": "x_bar"}
    return {
        stem: get_original_name(target, scope)
        for stem, target in aliases.items()
        if stem not in scope.symbols and (target != "e" or get_original_name("e", scope) == "e")
    }


def mark_dependents_stale(scope: Scope, name: str) -> Scope:
    """Return `scope` in which each name that depends on `name` must be defined again.

    A conventional `name` stands for its synonym too, as beta_hat does for b.
    """
    fallbacks, is_declared = get_fallbacks(scope), name in scope.symbols
    uses = {key: set(_NAME.findall(expression)) for key, expression in fallbacks.items()}
    for key, symbol in scope.symbols.items():
        parts = list(symbol.body.walk()) if symbol.body else []
        uses[key] = {str(x.display.value) for x in parts if x.display}  # conventional names
        if is_declared or is_predefined(key, scope):
            uses[key] |= {x.value for x in parts if x.op in ("name", "call")}
    for key in uses.keys() & _IMPLICIT_USES.keys():
        if key not in scope.symbols or is_predefined(key, scope):
            uses[key] |= _IMPLICIT_USES[key]
    synonym = re.sub("^(eps|u|e)_hat$", "e", re.sub("^beta_hat", "b", fallbacks.get(name, name)))
    changed = set() if name in _GENERAL_PURPOSE_NAMES else {name, name if is_declared else synonym}
    stale_names = {key: cause for key, cause in scope.stale_names.items() if key != name}
    while dependents := {key for key in uses.keys() - changed if uses[key] & changed}:
        changed |= dependents
        stale_names |= dict.fromkeys(dependents, name)
    return replace(scope, stale_names=stale_names)


def format_stale_message(name: str, scope: Scope) -> str:
    return f"{name} was defined with the earlier {scope.stale_names[name]}: define {name} again."
