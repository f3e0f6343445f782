"""The HTML passes that the site and the slides share."""

from publish.common import html_passes, markup


def test_attach_punctuation_wraps_only_punctuated_formulas_within_length_limit():
    page = markup.render_inline_markdown("($a<b$), $c$ and $x + y + z$.")
    for max_tex_length, expected in [(3, ["(a<b),"]), (None, ["(a<b),", "x + y + z."])]:
        soup = html_passes.parse_html(html_passes.attach_punctuation(page, max_tex_length))
        assert [span.get_text() for span in soup.select(".nowrap")] == expected
