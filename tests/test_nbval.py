"""Which of the lessons' stored outputs nbval compares: every MIME type except PNG."""

from copy import deepcopy

import pytest
from nbformat.v4 import new_output
from nbval.plugin import IPyNbFile

from publish.common.notebooks import list_notebooks, read_notebook


@pytest.fixture
def outputs_match(request):
    """nbval's own comparison of a cell's outputs, under this run's options."""
    cell = next(iter(IPyNbFile.from_parent(request.session, path=list_notebooks()[0]).collect()))
    cell.format_output_compare = lambda *_: None
    return lambda expected, actual: cell.compare_outputs(actual, expected)


def test_nbval_detects_a_change_to_any_output_except_png(outputs_match):
    cells = [cell for path in list_notebooks() for cell in read_notebook(path).cells]
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    output_by_mime_type = {mime: output for output in outputs for mime in output.get("data", ())}
    ignored_mime_types = set()
    for mime_type, expected in output_by_mime_type.items():
        actual = deepcopy(expected)
        assert outputs_match([expected], [actual])
        actual.data[mime_type] = "changed"
        if outputs_match([expected], [actual]):
            ignored_mime_types.add(mime_type)
    assert ignored_mime_types == {"image/png"}
    stream = next(output for output in outputs if output.output_type == "stream")
    assert not outputs_match([stream], [new_output("stream", text="changed")])


def test_nbval_detects_a_warning_and_ignores_a_cleared_progress_message(outputs_match):
    assert not outputs_match([], [new_output("stream", name="stderr", text="Warning")])
    assert outputs_match([], [new_output("display_data")])
