"""The display of check results, and their JSON records."""

import sys
from types import SimpleNamespace

from hatmatrix._display import Displayable
from hatmatrix._formatting import escape_markdown
from hatmatrix.records import RECORD_MIME, make_record


class StubResult(Displayable):
    def to_mime_bundle(self):
        return {"text/plain": "note"}


def test_displayable_is_displayed_once_per_cell_execution(monkeypatch):
    published = []
    shell = SimpleNamespace(
        execution_count=1, display_pub=SimpleNamespace(publish=published.append)
    )
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    result = StubResult().show()
    result._ipython_display_()
    assert published == [{"text/plain": "note"}]
    shell.execution_count = 2
    result._ipython_display_()
    assert published == [{"text/plain": "note"}] * 2


def test_displayable_repr_is_its_plain_text_without_ipython(monkeypatch):
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    assert repr(StubResult().show()) == "note"


def test_make_record_returns_json_data_with_extra_fields():
    expected = {"kind": "data", "statement": "s", "assumptions": ["A1"], "outcome": "o", "more": 1}
    assert make_record("data", "s", iter(["A1"]), "o", more=1) == {RECORD_MIME: expected}


def test_escape_markdown_escapes_markup_and_collapses_whitespace():
    assert escape_markdown(" $5 *a*\n <b> ") == r"\$5 \*a\* \<b\>"
