"""The link checker."""

import pytest

from publish import BuildError
from publish.site import link_checker


@pytest.mark.parametrize(
    ("html", "message"),
    [
        ('<a href="c.html">', "dead link to c.html"),
        ('<a href="b.html#gone">', "dead link to b.html#gone"),
        ('<a href="#here">', "dead link to #here"),
        ('<a href="/b.html">', "dead link to /b.html"),
        ('<img src="a.png">', "a.png has no description"),
        ('<script src="https://example.invalid/a.js"></script>', "from another host"),
        ('<link href="//example.invalid/a.css">', "from another host"),
        ('<p id="x"><p id="x">', "x is used twice"),
    ],
)
def test_check_links_reports_error(tmp_path, html, message):
    (tmp_path / "a.png").touch()
    valid_page = '<a id="σ" href="b.html#%CF%83"></a><a id="here" href="a.png"></a>'
    link_checker.check_links({"b.html": valid_page}, tmp_path)
    with pytest.raises(BuildError, match=f"a.html: .*{message}"):
        link_checker.check_links({"a.html": html, "b.html": valid_page}, tmp_path)
