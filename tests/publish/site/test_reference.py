"""The library reference."""

from publish.site.reference import read_reference, render_docstring
from tests.publish.cells import make_code_cell


def test_read_reference_follows_imports_and_return_types(add_lesson):
    source = """
import hatmatrix as hm
from hatmatrix.simulation import expect
fit = hm.ols("y ~ x", data)
%timeit data.sum()
fit.robust("HC3").conf_int()
expect.mean("claim", data.mean(), 0), data.predict()
"""
    items = [
        item
        for module in read_reference(add_lesson(make_code_cell(source=source)))
        for item in module.items
    ]
    used = {
        member.name for item in items for member in (item, *item.members.values()) if member.uses
    }
    assert used == {"ols", "Fit.robust", "Fit.conf_int", "expect.mean"}


def test_reference_shows_call_signature_and_docstring(add_lesson):
    items = {item.name: item for module in read_reference(add_lesson()) for item in module.items}
    assert items["Fit"].members["predict"].signature == "(new, level=0.95, *, weights=None)"
    assert (
        render_docstring("- `a` < b\n- c") == "<ul><li><code>a</code> &lt; b\n</li><li>c</li></ul>"
    )
