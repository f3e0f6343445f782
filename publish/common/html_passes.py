"""HTML transformations that the site and the slides share. They run before typesetting."""

import html
import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, NavigableString, Tag

from publish.common import markup

_VERBATIM_ELEMENTS = ("math", "code", "pre", "script", "style")
_PUNCTUATED_FORMULA_PATTERN = re.compile(r'\(?<span class="math">([^<]*)</span>[,.;:?)]+')


def parse_html(source: str) -> BeautifulSoup:
    return BeautifulSoup(source, "html.parser")


def parse_element(source: str) -> Tag:
    """Return the first top-level element of `source`."""
    return parse_html(source).select(":root")[0]


def has_ancestor(node: NavigableString, *names: str) -> bool:
    """Return whether an ancestor of `node` has one of `names` as its tag name or a class."""
    return any(
        name in names
        for tag in node.parents
        for name in (tag.name, *tag.get_attribute_list("class"))
    )


def find_prose_nodes(soup: Tag, pattern: str | re.Pattern[str]) -> Iterator[NavigableString]:
    """Yield the text nodes that match `pattern`, outside formulas, code and scripts."""
    for node in soup.find_all(string=re.compile(pattern)):
        if not has_ancestor(node, *_VERBATIM_ELEMENTS):
            yield node


def smarten_quotes(soup: Tag) -> None:
    for node in find_prose_nodes(soup, "['\"]"):
        node.replace_with(markup.smarten_quotes(node, is_continuation=bool(node.previous_sibling)))


def remove_styles(soup: Tag) -> None:
    """Remove the style sheets that outputs such as data frames embed."""
    for style in soup.find_all("style"):
        style.decompose()


def wrap_breakable_formula(tex: str) -> str:
    """Return the placeholder of an inline formula at display size, which may break across lines."""
    return markup.wrap_formula(rf"\displaystyle {tex}")


def attach_punctuation(page: str, max_tex_length: int | None = None) -> str:
    """Prevent line breaks between an inline formula and its adjacent punctuation.

    A formula of more than `max_tex_length` characters is skipped, so that it can still wrap.
    """

    def wrap_match(match: re.Match[str]) -> str:
        if max_tex_length is not None and len(html.unescape(match[1])) > max_tex_length:
            return match[0]
        return f'<span class="nowrap">{match[0]}</span>'

    return _PUNCTUATED_FORMULA_PATTERN.sub(wrap_match, page)
