"""Models and assertions for the tests of the notation."""

from hatmatrix.proof import Model, anova_model, linear_model, simple_model, text
from hatmatrix.proof.syntax.printer import format_shape

MATRIX_MODEL = linear_model(intercept=True).given(
    *("W: n x n", "w: n x 1", "t: k x 1", "c: positive", "S(t) := (y - X t)'(y - X t)")
)
GENERAL_MODEL = Model(
    "x, y: n x 1", "A, B: n x n", "a, c, t: scalar", "p, q: positive", "u: n x 1 random"
)
BLOCK_MODEL = linear_model().given("X = [X1 X2]")
SIMPLE_MODEL = simple_model()
ANOVA_MODEL = anova_model()
RANDOM_MODEL = linear_model(random_design=True)


def describe_additions(base: Model, *givens: str) -> str:
    """Return the symbols and hypotheses that `givens` add to `base`, other than sizes."""
    scope, parts = base.given(*givens).scope, []
    for name, symbol in scope.symbols.items():
        is_renamed = name.endswith("_old") or (symbol.body and "_old" in text(symbol.body))
        if base.scope.symbols.get(name) == symbol or is_renamed or symbol.kind == "size":
            continue
        kind = "" if symbol.kind == "fixed" else f" {symbol.kind}"
        shape = f"{name}: {format_shape(symbol.shape)}{kind}"
        parts.append(f"{name} := {text(symbol.body)}" if symbol.body else shape)
    known = {fact.text for fact in base.scope.givens}
    return "; ".join([*sorted(parts), *sorted({fact.text for fact in scope.givens} - known)])


def list_cases(sources_by_message: dict[str, list[str]]) -> list[tuple[str, str]]:
    """Return each (source, message) pair, for `pytest.mark.parametrize`."""
    return [(source, key) for key, sources in sources_by_message.items() for source in sources]
