"""Writing CSV files in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# A spreadsheet set to another delimiter starts a cell after each of these, and ignores our quotes.
_FORMULA_START = re.compile(r"""(^|[;,\t\r\n|])([\s"]*+)(?=[=+\-@＝＋－＠])""")


def escape_cell(text: str) -> str:
    """Put an apostrophe before anything in `text` that a spreadsheet could run as a formula."""
    return _FORMULA_START.sub(r"\1\2'", text)


def format_score(score: float | None) -> str:
    return "" if score is None else f"{round(score, 2):g}"


def format_csv(rows: Iterable[Sequence[str]], quote_all: bool = False) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    return text.getvalue()
