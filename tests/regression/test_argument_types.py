"""Every argument of the public interface rejects a value of the wrong type with ValueError."""

import inspect

import numpy as np
import pytest

import hatmatrix as hm

INVALID_VALUES = ["2", object(), 2j, [["a"], "b"], {"unknown": "a"}, np.array(["a", "b"]), len]


def list_calls(data):
    """Each public callable, with valid values of its required arguments."""
    data = data.assign(h=[*"aaabbb"])
    fit = hm.ols("log(y) ~ x + h", data)
    region = fit.conf_region(["x", "h"])
    required = {
        "test": {"hypothesis": "x = 0"},
        "restrict": {"hypothesis": "x = 0"},
        "power": {"hypothesis": "x = 0", "beta": {"x": 1}},
        "estimate_contrast": {"contrast": "x"},
        "compare_levels": {"factor": "h"},
        "predict": {"new": data},
        "back_transform": {"new": data},
        "plot_added_variable": {"name": "x"},
    }
    methods = [name for name, value in vars(hm.Fit).items() if inspect.isfunction(value)]
    methods = [name for name in methods if name[0] != "_"]
    return [
        *((getattr(fit, name), required.get(name, {})) for name in methods),
        (fit.robust, {"kind": "CR1", "cluster": data.g}),
        (fit.robust, {"kind": "HAC"}),
        (hm.tabulate_models, {"fits": [fit]}),
        (fit.test, {"R": [0, 1, 0]}),
        (region.contains, {"point": [0, 0]}),
        (region.boundary, {}),
        (hm.ols, {"formula": "y ~ x", "data": data}),
        (hm.ols_arrays, {"X": data.x, "y": data.y}),
        (hm.compare, {"small": hm.ols("log(y) ~ x", data), "big": fit}),
    ]


@pytest.mark.parametrize("value", INVALID_VALUES, ids=lambda value: type(value).__name__)
def test_wrongly_typed_argument_raises_value_error(six_row_frame, value):
    failures = []
    for function, arguments in list_calls(six_row_frame):
        for parameter in inspect.signature(function).parameters:
            if parameter == "caption" and isinstance(value, str):
                continue  # any text is a valid caption
            try:
                function(**arguments | {parameter: value})
            except ValueError:
                continue
            except Exception as error:
                failures.append((function.__name__, parameter, repr(error)))
            else:
                failures.append((function.__name__, parameter, "accepted"))
    assert failures == []
