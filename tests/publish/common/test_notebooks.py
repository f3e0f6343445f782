"""The notebook reader."""

import base64

import nbformat
import pytest
from nbformat.v4 import new_output

from publish import BuildError
from publish.common.notebooks import list_notebooks
from tests.publish.cells import make_code_cell


def test_read_cells_rejects_figure_without_description(add_lesson):
    with pytest.raises(BuildError, match="01-one.ipynb, cell 2 has a figure without a description"):
        add_lesson(make_code_cell(output_data=[{"image/png": base64.b64encode(b"png").decode()}]))


def test_read_cells_rejects_error_output(add_lesson):
    cell = make_code_cell()
    cell.outputs = [new_output("error", ename="KeyError", evalue="'x'", traceback=[])]
    with pytest.raises(BuildError, match="01-one.ipynb, cell 2 raised KeyError"):
        add_lesson(cell)


def test_read_cells_keeps_stream_name_and_index_after_raw_cell(add_lesson):
    cell = make_code_cell()
    cell.outputs = [new_output("stream", name="stderr", text="Warning")]
    (code_cell,) = add_lesson(nbformat.v4.new_raw_cell(), cell)["1"].code_cells
    assert (code_cell.index, code_cell.outputs[0].stream_name) == (2, "stderr")


def test_list_notebooks_selects_by_label():
    assert [path.name[:2] for path in list_notebooks(["A", "5", "00"])] == ["00", "05", "A-"]
