"""The site's HTML passes."""

from publish.common import html_passes, markup
from publish.site import postprocess


def test_link_references_skips_code_and_other_books():
    text = "Theorem 8.2, Figures 5.1 and A.2. Not `Theorem 1.1`, nor a book's Theorem 7.3.7."
    soup = html_passes.parse_html(markup.render_markdown(text))
    before = soup.get_text()
    postprocess.link_references(soup, lambda kind, number: f"#{kind}-{number}", {})
    assert [a["href"] for a in soup("a")] == ["#Theorem-8.2", "#Figure-5.1", "#Figure-A.2"]
    assert soup.get_text() == before


def test_apply_typography_smartens_quotes_but_not_primes():
    soup = html_passes.parse_html(
        markup.render_markdown("""Engel's "law": X'X, a'y, $XX's$ and `it's`""")
    )
    postprocess.apply_typography(soup)
    assert soup.get_text().strip() == "Engel’s “law”: X'X, a'y, XX's and it's"


def test_smarten_quotes_curls_plural_possessive_before_punctuation():
    text = "the Adelies'. (Gentoos'), X'X, X'. The workers'"
    assert markup.smarten_quotes(text) == "the Adelies’. (Gentoos’), X'X, X'. The workers’"


def test_apply_typography_pairs_quotes_around_formula():
    soup = html_passes.parse_html(
        markup.render_markdown(""""$a$ is" or ("so $b$"), $c$'s and Gauss's X'X""")
    )
    postprocess.apply_typography(soup)
    assert soup.get_text().strip() == "“a is” or (“so b”), c’s and Gauss’s X'X"


def test_apply_typography_keeps_every_symbol_of_each_derivation(course):
    def extract_symbols(text):
        for layout in (r"\begin{aligned}", r"\end{aligned}", r"\displaystyle", r"\text", r"\qquad"):
            text = text.replace(layout, "")
        return [letter for letter in text.replace(r"\quad", "") if letter not in "\\&{} \n"]

    derivation_count = 0
    for output in (
        output for lesson in course.lessons for cell in lesson.cells for output in cell.outputs
    ):
        if output.record and output.markdown.startswith("$$"):
            soup = html_passes.parse_html(markup.render_markdown(output.markdown))
            before = soup.get_text()
            postprocess.apply_typography(soup)
            derivation_count += len(soup.select(".derivation"))
            assert extract_symbols(soup.get_text()) == extract_symbols(before)
    assert derivation_count > 50
