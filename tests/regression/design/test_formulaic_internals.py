"""The private and undocumented parts of formulaic that `regression.design` depends on.

If an upgrade of formulaic changes one, the failing test names it.
"""

import numpy as np
import pandas as pd
import pytest
from formulaic import Formula, ModelSpec
from formulaic.materializers import FactorValues, PandasMaterializer
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Factor, Term
from formulaic.transforms import TRANSFORMS
from pytest import approx

X_VALUES = pd.Series([1.0, 2.0, 4.0, 5.0, 7.0, 11.0])


def materialize(values):
    formula = Formula([Term([Factor("a b", eval_method="lookup")])])
    materializer = PandasMaterializer(pd.DataFrame(index=range(6)), {"a b": values})
    return materializer.get_model_matrix(ModelSpec(formula, na_action="ignore", output="numpy"))


def test_tokenize_keeps_a_call_as_one_token():
    tokens = [token.token for token in tokenize("y ~ log(x + 1) + (z - 1)")]
    assert tokens == ["y", "~", "log(x + 1)", "+", "(", "z", "-", "1", ")"]


def test_parser_keyword_uses_replaced_to_terms():
    calls = []

    class Resolver(DefaultOperatorResolver):
        @property
        def operators(self):
            operators = super().operators
            for operator in operators:
                if (operator.symbol, operator.arity) == (":", 2):
                    operator.to_terms = lambda *sides, **_: calls.append(sides) or sides[0]
            return operators

    formula = Formula("y ~ 2:z + x - 2", _parser=DefaultFormulaParser(operator_resolver=Resolver()))
    [([left], [right])] = calls
    assert [term.factors[0].eval_method.value for term in (left, right)] == ["literal", "lookup"]
    assert [factor.expr for term in formula.rhs for factor in term.factors] == ["1", "x"]


def test_ordering_keyword_preserves_term_order():
    terms = [Term([Factor("a"), Factor("b")]), Term([Factor("a")])]
    assert [str(term) for term in Formula(terms, _ordering="none")] == ["a:b", "a"]


@pytest.mark.parametrize("name", ["center", "scale", "standardize", "poly", "bs", "cr", "cc"])
def test_is_stateful_transform_attribute_is_set(name):
    assert TRANSFORMS[name].__is_stateful_transform__


def test_state_keyword_is_filled_and_then_reused():
    state = {}
    TRANSFORMS["center"](X_VALUES, _state=state)
    assert list(TRANSFORMS["center"](np.array([5.0]), _state=state)) == approx([0])


def test_spline_state_has_padded_knots_and_constraints():
    b_spline_state, cubic_state = {}, {}
    TRANSFORMS["bs"](X_VALUES, None, [4], 2, _state=b_spline_state)
    assert b_spline_state["knots"] == [1, 1, 1, 4, 11, 11, 11]
    assert list(TRANSFORMS["cr"](X_VALUES, 3, _state=cubic_state)) == [1, 2, 3]
    assert cubic_state["constraints"] is None


def test_formulaic_metadata_and_wrapped_attributes_describe_a_basis():
    basis = TRANSFORMS["bs"](X_VALUES, df=4, include_intercept=True)
    assert basis.__formulaic_metadata__.spans_intercept
    assert type(basis.__wrapped__) is dict
    assert FactorValues({}, basis.__formulaic_metadata__).__formulaic_metadata__.spans_intercept
    assert TRANSFORMS["poly"](X_VALUES, 2).__formulaic_metadata__.column_names == ("1", "2")


def test_materializer_looks_factors_up_in_the_context():
    matrix = materialize(X_VALUES.to_numpy())
    assert matrix.model_spec.column_names == ("a b",)
    assert list(matrix.model_spec.term_indices.values()) == [[0]]


def test_materializer_omits_double_underscore_keys():
    matrix = materialize({"kept": X_VALUES.to_numpy(), "__omitted": X_VALUES.to_numpy()})
    assert matrix.model_spec.column_names == ("a b[kept]",)
