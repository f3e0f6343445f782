"""Formatting of lists, numbers and Markdown for error messages and reports."""

import math
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any

_MAX_LISTED_ITEMS = 6


def format_list(items: Iterable[Any], max_items: int = _MAX_LISTED_ITEMS) -> str:
    """Join the first `max_items` items. Strings are quoted, so that whitespace is visible.

    >>> format_list(["a ", 2]), format_list(range(100), max_items=2)
    ("'a ', 2", '0, 1, …')
    """
    head = list(islice(items, max_items + 1))
    parts = [repr(str(item)[:60]) if isinstance(item, str) else str(item) for item in head]
    if len(parts) > max_items:
        parts[max_items] = "…"
    return ", ".join(parts)


def format_row_labels(labels: Any) -> str:
    """List the first labels and count the rest, since "drop those rows" may mean nearly all.

    >>> format_row_labels([3]), format_row_labels(["a", "b"]), format_row_labels(range(9000))
    ('row 3', "rows 'a', 'b'", 'rows 0, 1, 2, 3, 4, 5 and 8,994 more')
    """
    noun = "row" if len(labels) == 1 else "rows"
    omitted_count = len(labels) - _MAX_LISTED_ITEMS
    suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return f"{noun} {format_list(islice(labels, _MAX_LISTED_ITEMS))}{suffix}"


def format_count(count: int, noun: str) -> str:
    """Return '1 row' or '1,200 rows'."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return " Did you mean …?" with the closest of `known_names`, or "" if none is close."""
    matches = get_close_matches(name, list(known_names), n=1)
    return f" Did you mean {matches[0]!r}?" if matches else ""


def format_number(value: float, digits: int = 5) -> str:
    """Format `value` to `digits` significant digits, and NaN as a dash.

    >>> [format_number(0.23719747), format_number(19.70498, 4), format_number(12345.6)]
    ['0.23720', '19.70', '12346']
    >>> format_number(math.nan)
    '—'
    """
    if math.isnan(value):
        return "—"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


def format_pvalue(pvalue: float) -> str:
    """Format a p-value to three significant digits."""
    return "< 1e-300" if pvalue < 1e-300 else format_number(pvalue, 3)


def escape_markdown(text: str) -> str:
    """Collapse whitespace and escape Markdown, HTML and TeX delimiters in user-supplied text."""
    return re.sub(r"([\\`*_{}\[\]<>$|&#!~^@])", r"\\\1", " ".join(text.split()))


def format_markdown_table(rows: Iterable[Sequence[str]]) -> str:
    """Join rows of Markdown cells, the header and alignment rows included, into a table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
