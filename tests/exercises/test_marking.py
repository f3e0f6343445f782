"""Guarantees of the marking entry point."""

import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st


@given(
    st.one_of(st.text(), st.text("ey'MH=|()^-1 \n", max_size=20), st.floats(), st.lists(st.none()))
)
@settings(max_examples=150)
def test_marking_never_raises(derive, number, answer):
    assert derive(answer).status != "correct"
    assert number(answer).to_mime_bundle()["text/markdown"]


def test_marking_does_not_import_numpy():
    code = "import sys, hatmatrix.exercises; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
