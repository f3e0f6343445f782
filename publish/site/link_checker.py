"""The last step of a build: every link resolves, and nothing is loaded from another host."""

from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from publish import BuildError
from publish.browser.bridge import scratchpad


class _PageParser(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.ids: Counter[str] = Counter()
        self.links: list[tuple[str, str]] = []
        self.images_without_alt: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if "id" in attributes:
            self.ids[attributes["id"]] += 1
        self.links += [(tag, attributes[n]) for n in ("href", "src", "action") if n in attributes]
        if tag == "img" and not attributes.get("alt", "").strip():
            self.images_without_alt.append(attributes.get("src", ""))


def check_links(pages: dict[str, str], output_directory: Path) -> None:
    """Raise `BuildError` with every error in `pages`, whose assets are in `output_directory`."""
    parsed = {name: _PageParser(html) for name, html in pages.items()}
    errors = []
    for name, page in parsed.items():
        errors += [
            f"{name}: the id {id} is used twice" for id, count in page.ids.items() if count > 1
        ]
        errors += [f"{name}: the image {src} has no description" for src in page.images_without_alt]
        for tag, link in dict.fromkeys(page.links):
            url = urlsplit(link)
            path = unquote(url.path) or name
            if url.scheme or url.netloc:
                if tag != "a":
                    errors.append(f"{name}: loads {link} from another host")
            elif path in parsed:
                if link.startswith(f"{scratchpad.PAGE_URL}#v="):
                    continue  # the fragment is the scratchpad's contents
                if url.fragment and unquote(url.fragment) not in parsed[path].ids:
                    errors.append(f"{name}: dead link to {link}")
            elif path.startswith(("/", "..")) or not (output_directory / path).is_file():
                errors.append(f"{name}: dead link to {link}")
    if errors:
        raise BuildError("\n".join(errors))
