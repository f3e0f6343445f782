"""Markdown and TeX to HTML."""

import pytest

from publish import BuildError
from publish.common import assets, markup


def test_missing_node_or_chromium_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CHROMIUM", raising=False)
    with pytest.raises(BuildError, match="Install Node.js 26"):
        markup.typeset_pages({"page": markup.render_markdown("$x$")})
    with pytest.raises(BuildError, match="apt install chromium"):
        assets.find_chromium()


@pytest.mark.published
def test_typeset_pages_names_page_with_tex_error():
    pages = {
        "good.html": markup.render_markdown("$a < b$"),
        "bad.html": markup.render_markdown(r"$\betta$"),
    }
    with pytest.raises(BuildError, match=r"^bad.html: .*Undefined control sequence"):
        markup.typeset_pages(pages)
