"""The front page's example."""

from publish.site import front_page
from publish.site.ledger import read_ledger


def test_find_example_returns_stored_outputs_of_one_result(course):
    example = front_page.find_example(read_ledger(course))
    checks = [example.derived, example.simulated, example.computed]
    assert [check.kind for check in checks] == ["proof", "simulation", "data"]
    assert all(check.output in check.cell.outputs for check in checks)
    assert "aligned" in example.derived.output.markdown
