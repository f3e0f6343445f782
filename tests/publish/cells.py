"""Builders of stored notebook cells."""

from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from hatmatrix.records import make_record

THEOREM = "> **Theorem 1.1 (Symmetry).** $H' = H$."


def make_markdown_cell(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def make_code_cell(*tags, source="", output_data=()):
    outputs = [new_output("display_data", data) for data in output_data]
    return new_code_cell(source, metadata={"tags": list(tags)}, outputs=outputs)


def make_check_output(kind, outcome="proved"):
    return make_record(kind, "$H' = H$", ["A3"], outcome) | {"text/markdown": "✓"}
