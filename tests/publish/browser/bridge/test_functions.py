"""Marking a function's source against a recorded case, in CPython."""

import json

import numpy as np
import pandas as pd
import pytest

from publish.browser.bridge.functions import decode_value, encode_value, mark_function

CASE = {
    "parameters": ["x"],
    "inputs": encode_value([(np.array([1.0, 2.0]),)]),
    "results": encode_value([[np.float64(3)], [1.5]]),
    "messages": ["That is the mean."],
}


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("def total(x):\n    print(x)\n    return np.sum(x)", "correct", "agrees"),
        ("def total(x):\n    return x.mean()", "wrong", "That is the mean. With `x`"),
        ("def total(x):\n    ...", "unanswered", "returns nothing"),
        ("\ndef total(x):\nreturn 3", "unreadable", "Line 2: expected an indented block"),
        ("def other(x):\n    return 3", "unreadable", "named `total`"),
        ("raise SystemExit", "unreadable", "SystemExit"),
        ("#" * 20_001, "unreadable", "at most 20,000"),
    ],
    ids=lambda value: value[:20],
)
def test_mark_function_reports_status(source, status, message):
    feedback = mark_function("total", CASE, source)
    assert feedback.status == status
    assert message in feedback.message


def test_encoding_keeps_types_and_rejects_data_frame():
    value = (np.eye(2), np.arange(2), np.array(["a", "bc"]), [2.0, 2], np.float64(1), None)
    assert repr(decode_value(json.loads(json.dumps(encode_value(value))))) == repr(value)
    with pytest.raises(TypeError, match="DataFrame"):
        encode_value(pd.DataFrame())
