"""Error messages are part of the interface, so the text files here store each one in full.

An example is a call after `>>>`, followed by its error message. `...` matches another library's
text.
"""

import doctest
import io
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hatmatrix as hm
from hatmatrix import simulation, teaching
from hatmatrix.proof import linear_model
from hatmatrix.records import CheckFailed

EXAMPLES = [
    pytest.param(example, id=f"{path.stem}:{example.lineno + 1}")
    for path in sorted(Path(__file__).parent.glob("*.txt"))
    for example in doctest.DocTestParser().get_examples(path.read_text(encoding="utf-8"))
]


def build_namespace(six_row_frame):
    X = np.column_stack([np.ones(6), six_row_frame.x])

    def ols(formula="y ~ x + z", **replacements):
        return hm.ols(formula, six_row_frame.assign(**replacements))

    def from_file(text, formula="y ~ x", **options):
        return hm.ols(formula, pd.read_csv(io.StringIO(text), **options))

    def simulate(X=X, beta=(1, 2), sigma=1, reps=300, **options):
        return hm.simulate(X, beta, sigma, reps=reps, **options)

    def slide(draw):
        teaching.slider(draw, "value", [1, 2], start=1, caption="Message.", description="Lines.")

    helpers = {
        helper.__name__: helper for helper in (ols, from_file, simulate, slide, linear_model)
    }
    exported = {
        name: getattr(module, name) for module in (simulation, teaching) for name in module.__all__
    }
    data = {"six_row_frame": six_row_frame, "X": X, "signs": np.resize([-1.0, 1.0], 400)}
    return exported | helpers | data | {"hm": hm, "np": np, "pd": pd, "stats": stats}


def get_error_message(call, six_row_frame):
    with pytest.raises((ValueError, CheckFailed)) as error:
        eval(call, build_namespace(six_row_frame))
    plt.close("all")
    return " ".join(str(error.value).split())


@pytest.mark.parametrize("example", EXAMPLES)
def test_error_message_matches_the_stored_text(example, six_row_frame):
    expected, actual = (
        " ".join(example.want.split()),
        get_error_message(example.source, six_row_frame),
    )
    assert doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS), actual
