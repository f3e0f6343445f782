"""Sanitizing a student's Markdown."""

import pytest

from publish.homework.submissions.reading import sanitize_markdown

URI = "data:image/png;base64,iVBORw0KGgo="


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (f"![photo]({URI})", f"![photo]({URI})"),
        (f'<img width=300 src="{URI}" onerror="alert(1)">', f"![image]({URI})"),
        (f"![][image1]\n\n[image1]: <{URI}>", f"![][image1]\n\n[image1]: {URI}"),
        ("![a](attachment:a.png)", "![a](attachment:a.png)"),
        ("[a](data:text/html;base64,AAAA)", "[a] (data:text/html;base64,AAAA)"),
        ("![a](data:image/svg+xml;base64,AAAA)", "![a] (data:image/svg+xml;base64,AAAA)"),
        ("[a](javascript:alert(1)) <b>", "[a] (javascript:alert(1)) < b>"),
    ],
)
def test_sanitize_markdown_keeps_pasted_images_and_disables_scripts(markdown, expected):
    assert sanitize_markdown(markdown) == expected
