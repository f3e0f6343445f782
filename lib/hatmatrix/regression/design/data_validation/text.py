"""Detection of text columns that contain numbers or dates, and of inconsistently typed levels."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

import numpy as np
import pandas as pd

from hatmatrix._formatting import format_list, format_row_labels

# Missing-value markers that are also plausible as categories.
MISSING_VALUE_WORDS = frozenset(("NA", "N/A", "n/a", "NULL", "null"))
_MAX_SAMPLED_VALUES = 5000

_FLOAT_LITERAL_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_DIGITS = r"[.,]?\d[\d.,'’\s]*+(?:[eE][-+]?\d+)?"
_FORMATTED_NUMBER = re.compile(rf"""[-+−–(<>=~≈≤≥'"\s]*+{_DIGITS}[-+)*"\s]*+""")
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_DATE = re.compile(
    r"(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|([a-z]+,? )?(\d+(st|nd|rd|th)?[- /]?{_MONTH}|{_MONTH}[- /]?\d+(st|nd|rd|th)?)"
    r"(,?[- /]?\d{1,4})?)(,?[ T].*)?",
    re.IGNORECASE,
)
_TIME = re.compile(r"\d+:[0-5]\d(:[0-5]\d)?([.,]\d+)?(\s?[ap]\.?m\.?)?", re.IGNORECASE)

# A number between a prefix and a suffix. The suffix may have an exponent, or be a second quantity.
_QUANTITY = re.compile(
    rf"(?P<prefix>\D*?)(?P<number>{_DIGITS})"
    r"(?P<suffix>\D*?(?:(?<=[m^])[23]|/\d+\D*|(?<=\D)\d[\d.,]*\D*)?)"
)
_CURRENCY_CODE = re.compile(
    r"AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|ETB|EUR|GBP|GHS|HKD|HUF|IDR|ILS|INR"
    r"|IRR|ISK|JPY|KES|KRW|KWD|KZT|LKR|MAD|MXN|MYR|NGN|NOK|NPR|NZD|PEN|PHP|PKR|PLN|QAR|RMB|RON|RUB"
    r"|SAR|SEK|SGD|THB|TRY|TWD|TZS|UAH|UGX|USD|VND|ZAR|Rs|Rp|RM|Tk|KSh|kr|Fr|zł|Kč|S/",
    re.IGNORECASE,
)
_APPROXIMATION = re.compile(r"about|approx|around|ca|circa", re.IGNORECASE)
# Suffixes of ordinals (1st), open-ended classes (5 or more), quarters (2020Q1) and ranges (18-24).
_LABEL_SUFFIX = re.compile(
    r"(st|nd|rd|th|er|ème|º|ª)\b.*|(or|and|&) .*|[-–—/_:].*|(?-i:[QHMWS])\d+"
    r"|\D*([-–—]|\bto\b)\D*\d.*",
    re.IGNORECASE,
)
_REGION_NAME = re.compile(
    r"region|continent|countr|nation|market|territor|zone|area|iso|code", re.I
)
_TYPOGRAPHIC_PUNCTUATION = str.maketrans("‘’ʼ“”‐‑‒–—−", "'''\"\"------")
# Invisible characters that are not in the Unicode categories Cc (control) and Cf (format).
_OTHER_INVISIBLE = re.compile("[\u034f\u115f\u1160\u180b-\u180d\u2800\u3164\ufe00-\ufe0f\uffa0]")


def quote_column_name(name: str) -> str:
    """Return `name` as it is written in a formula."""
    return name if name.isidentifier() or "`" in name else f"`{name}`"


def may_be_region_code(name: str, values: Collection[object]) -> bool:
    """Return whether 'NA' among the `values` of column `name` may be North America or Namibia."""
    others = {str(value) for value in values} - {"NA", "", "NO"}
    has_codes = all(value.isupper() for value in others) and any(
        len(value) == 2 or value in ("EMEA", "APAC") for value in others
    )
    return has_codes or bool(_REGION_NAME.search(name))


def validate_text_column(name: str, column: pd.Series) -> None:
    """Raise ValueError if the strings in `column` are numbers or dates, and not categories."""
    counts = column.value_counts(sort=False).iloc[:_MAX_SAMPLED_VALUES]
    values = [str(value).strip() for value in counts.index]
    hint = f"If the values are categories, write C({quote_column_name(name)})."

    def find_majority(predicate: Callable[[str], object]) -> list[str]:
        """Return the values that satisfy `predicate`, if they are half of the values or rows."""
        mask = np.array([bool(predicate(_remove_invisible(value)[:100])) for value in values])
        is_majority = mask.mean() >= 0.5 or counts.to_numpy() @ mask >= counts.sum() / 2
        return [values[index] for index in np.flatnonzero(mask)] if is_majority else []

    if re.search(r"\d", "".join(values)):
        if dates := find_majority(_DATE.fullmatch):
            raise ValueError(
                f"Column {name!r} contains dates as text, such as {dates[0]!r}. Convert them with "
                f"pd.to_datetime, then count a unit of time from a starting date. {hint}"
            )
        if times := find_majority(_TIME.fullmatch):
            raise ValueError(
                f"Column {name!r} contains times as text, such as {times[0]!r}. Convert them to "
                f"a number of hours, minutes or seconds. {hint}"
            )
        if find_majority(_FORMATTED_NUMBER.fullmatch):
            raise ValueError(f"Column {name!r} is text: {_diagnose_numbers(column, values)} {hint}")
        quantities = find_majority(lambda v: _FORMATTED_NUMBER.fullmatch(v) or _is_quantity(v))
        if not _are_codes(quantities):
            example = next(v for v in quantities if not _FORMATTED_NUMBER.fullmatch(v))
            unit = max(
                (part.strip("-+−( ") for part in re.split(_DIGITS, example, maxsplit=1)), key=len
            )
            raise ValueError(
                f"Column {name!r} contains numbers with units, percent signs or currency symbols, "
                f"such as {example!r}. Remove the unit, as in "
                f"pd.to_numeric(data[{name!r}].str.replace({unit!r}, '')). {hint}"
            )
    for marker in sorted({*MISSING_VALUE_WORDS, "nan", "NaN", "<NA>", "#N/A"}.intersection(values)):
        if marker != "NA" or not may_be_region_code(name, values):
            raise ValueError(
                f"Column {name!r} contains {marker!r}, which may mark missing values. If so, read "
                f"the file with na_values=[{marker!r}]. {hint}"
            )


def _is_quantity(value: str) -> bool:
    """Return whether `value` is a number with a unit or currency, and not a label like Plot 1."""
    match = _QUANTITY.fullmatch(value)
    if not match or _LABEL_SUFFIX.fullmatch(re.sub(r"^/(?!\d{4})", "per ", match["suffix"])):
        return False
    prefix = match["prefix"].strip("-+−–(~≈ .\u00a0")
    return (
        not prefix
        or any(unicodedata.category(char) == "Sc" or char == "%" for char in prefix)
        or bool(_CURRENCY_CODE.fullmatch(prefix) or _APPROXIMATION.fullmatch(prefix))
        or bool(re.fullmatch(r"\d[\d,]*\.\d\d", match["number"]) and len(prefix) <= 3)
    )


def _are_codes(quantities: list[str]) -> bool:
    """Return whether `quantities` are labels such as 1A and 2B, or 1 Poor and 2 Good."""
    matches = [match for value in quantities if (match := _QUANTITY.fullmatch(value))]
    if len({match["number"].strip() for match in matches}) < 2:
        return True
    if all(re.fullmatch(r"\d[A-Z]{1,3}", value) for value in quantities):  # 4G, 2WD
        return True
    if any(match["prefix"] or re.search(r"[.,]\d", match["number"]) for match in matches):
        return False
    # A unit repeats across numbers, apart from a plural ending. A label's text does not.
    suffixes = [re.sub(r"\d+|(?<=\w)s\b", "", match["suffix"]).casefold() for match in matches]
    if len(set(suffixes)) == len(suffixes):
        return True
    # Classes such as 10a and 10b, and terms such as 2020 Spring and 2020 Fall.
    is_subdivided = all(re.fullmatch(r"\d+[a-fA-F]|(19|20)\d\d [A-Z]\w+", v) for v in quantities)
    return is_subdivided and len(set(suffixes)) > 1


def _diagnose_numbers(column: pd.Series, values: list[str]) -> str:
    """Explain why a column that is mostly numbers has a text dtype, and how to convert it."""
    non_numbers = [v for v in values if not (_FORMATTED_NUMBER.fullmatch(v) and v[0] not in "<>")]
    if non_numbers:
        rows = column.index[column.astype(str).str.strip().isin(non_numbers)]
        return (
            f"among its numbers it has {format_list(non_numbers)} ({format_row_labels(rows)}). "
            "Correct or drop those rows, or mark missing values by reading the file with "
            f"na_values=[{non_numbers[0]!r}]."
        )
    formatted = [value for value in values if not _FLOAT_LITERAL_PATTERN.fullmatch(value)]
    if formatted:
        return (
            f"its numbers are formatted, as in {formatted[0]!r}. hm.read_table(file) parses "
            "decimal commas (decimal=',') and thousands separators. Remove other formatting with "
            ".str.replace, then use pd.to_numeric."
        )
    # Only the complete rows are in `column`, and the value that made it text may be in another.
    return (
        "it has numbers stored as text, as when they have leading zeros, or a row of units or a "
        "footnote shares the column. Convert it with pd.to_numeric(..., errors='coerce')."
    )


def validate_distinct_levels(name: str, levels: Iterable[object], *, case_sensitive: bool) -> None:
    """Raise ValueError if two of `levels` are spellings of the same category."""
    normalize = normalize_appearance if case_sensitive else normalize_spelling
    first_spellings: dict[str, object] = {}
    for level in levels:
        first = first_spellings.setdefault(normalize(level), level)
        if first != level:
            hint = ""
            if normalize_appearance(first) != normalize_appearance(level):
                term = name if "(" in name else quote_column_name(name)
                hint = f" If they really differ, write C({term})."
            raise ValueError(
                f"The levels {first!r} and {level!r} of {name!r} "
                f"{describe_spelling_difference(first, level)}{hint}"
            )


def find_spelling_variants(values: Iterable[object], literals: Collection[str]) -> dict[str, str]:
    """Map each of `values` that is a variant of a literal, or of an earlier value, to that one.

    A value that is itself in `literals` is deliberate, and is not mapped.
    """
    spellings = {normalize_spelling(literal): literal for literal in sorted(literals)}
    variants = {}
    for value in values:
        if isinstance(value, str) and value not in literals:
            spelling = spellings.setdefault(normalize_spelling(value), value)
            if spelling != value:
                variants[value] = spelling
    return variants


def normalize_appearance(value: object) -> str:
    """Remove the differences that are not visible: spacing, format characters, Unicode form."""
    return " ".join(unicodedata.normalize("NFC", _remove_invisible(str(value))).split())


def normalize_spelling(value: object) -> str:
    """Also remove the differences of case, character width, apostrophe, dash and final period."""
    text = str(value)
    if not (text.isascii() and text.isprintable()):
        text = normalize_appearance(unicodedata.normalize("NFKC", text))
        text = text.translate(_TYPOGRAPHIC_PUNCTUATION)
    return " ".join(text.casefold().split()).rstrip(". ")


def _remove_invisible(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char
        for char in _OTHER_INVISIBLE.sub("", text)
        if char.isspace() or unicodedata.category(char) not in ("Cc", "Cf")
    )


def describe_spelling_difference(first: object, second: object) -> str:
    """Return the end of a sentence that says how two spellings differ, and how to merge them."""
    first_words, second_words = str(first).split(), str(second).split()
    if first_words == second_words:
        cause, remedy = "case or spaces", ".str.split().str.join(' ')"
    elif list(map(str.lower, first_words)) == list(map(str.lower, second_words)):
        cause, remedy = "case or spaces", ".str.split().str.join(' ').str.lower()"
    else:
        cause = "punctuation, invisible characters or Unicode form"
        shorter, longer = sorted((first, second), key=lambda value: len(str(value)))
        remedy = f".replace({longer!a}, {shorter!a})"
    return f"differ only by {cause}. Normalize the column with {remedy}."
