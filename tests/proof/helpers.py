"""Models and assertions that several test modules share."""

import pytest

from hatmatrix.proof import NotationError, linear_model
from hatmatrix.records import RECORD_MIME

EXTENDED_MODEL = linear_model().given(
    *("b_r, x0: k x 1", "y_hat := X b", "lam: positive", "Z: n x (k - 1)", "Xb: scalar"),
    *("b_1, beta_hat_1, ell: scalar", "g := X beta + eps"),
    "S(t) := (y - X t)'(y - X t)",
)


def get_error_message(error, call, *arguments, **options):
    with pytest.raises(error) as failure:
        call(*arguments, **options)
    return str(failure.value)


def get_notation_error(parse, marked):
    """Return the error message, asserting that the caret is at the ‸, or absent without one."""
    source = marked.replace("‸", "")
    with pytest.raises(NotationError) as failure:
        parse(source)
    error = failure.value
    assert (error.position if error.source else -1) == marked.find("‸")
    assert error.source.strip() in source
    assert error.line is None
    return error.problem


def assert_displayed_as(result, kind, plain_text, statement, suffix):
    bundle = result.to_mime_bundle()
    assert bundle["text/plain"] == plain_text
    assert bundle["text/markdown"] == f"✓ {statement}{suffix}"
    record = bundle[RECORD_MIME]
    assert (record["kind"], record["statement"], record["outcome"]) == (kind, statement, "proved")
    assert plain_text.startswith(f"{result.statement}: ")
