"""`tabulate_models`: several fits side by side, as text, LaTeX, HTML or Markdown."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
lazy from tabulate import tabulate

from hatmatrix._formatting import escape_markdown, format_list, suggest_name
from hatmatrix._validation import validate_boolean, validate_integer
from hatmatrix.regression.fit import Fit
from hatmatrix.regression.summary import escape_html

_STAR_THRESHOLDS = (0.1, 0.05, 0.01)
_MAX_LISTED_COEFFICIENTS = 12  # of one term, by default: enough for the months
# pdfLaTeX has these characters only as mathematics.
_LATEX_MATH_COMMANDS = (
    {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
    | {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
    | {"λ": "lambda", "Λ": "Lambda", "∆": "Delta"}
    | {"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty"}
)
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line break, LaTeX would read a leading [ or * as an argument. Hyphens form ligatures.
    | {character: f"{{{character}}}" for character in "[]*-"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''"}
    | {"²": "$^2$", "−": "$-$", "—": "---", "`": "{`}"}
    | {character: rf"$\{command}$" for character, command in _LATEX_MATH_COMMANDS.items()}
    | {character: f"$_{digit}$" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)


@dataclass(frozen=True, repr=False)
class _Number:
    """A formatted number and its significance stars, which LaTeX sets as mathematics."""

    text: str
    stars: str = ""

    def __str__(self) -> str:
        return self.text + self.stars


type _Cell = str | _Number


@dataclass(frozen=True, repr=False)
class ModelTable:
    """A regression table with a column for each model. It displays as text or HTML."""

    _header: list[str]
    _coefficient_rows: list[list[_Cell]]
    _statistic_rows: list[list[_Cell]]
    _note: str
    _caption: str
    _label: str

    def to_latex(self) -> str:
        """A `tabular` and its note, in a `table` if there is a caption. It needs no package."""

        def format_cell(cell: _Cell) -> str:
            if isinstance(cell, str):
                return " ".join(cell.split()).translate(_LATEX_ESCAPES)
            mantissa, _, exponent = cell.text.strip("()").partition("e")
            number = mantissa + (rf"\times 10^{{{int(exponent)}}}" if exponent else "")
            number = f"({number})" if cell.text.startswith("(") else number
            return f"${number}{f'{{}}^{{{cell.stars}}}' if cell.stars else ''}$"

        lines = self._render("latex_raw", format_cell).splitlines()
        lines.insert(-len(self._statistic_rows) - 2, r"\hline")
        lines += ["", r"\smallskip", rf"{{\footnotesize {format_cell(self._note)}\par}}"]
        if self._caption:
            label = rf"\label{{{self._label}}}" if self._label else ""
            caption = rf"\caption{{{format_cell(self._caption)}}}{label}"
            opening = [r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip"]
            lines = [*opening, *lines, r"\end{table}"]
        return "\n".join([*lines, ""])

    def to_html(self) -> str:
        """An HTML table and its note."""
        table = self._render("unsafehtml", lambda cell: escape_html(str(cell)))
        if self._caption:
            identifier = f' id="{self._label}"' if self._label else ""
            caption = f"<caption>{escape_html(self._caption)}</caption>"
            table = table.replace("<table>", f"<table{identifier}>\n{caption}", 1)
        return f"{table}\n<p>{escape_html(self._note)}</p>\n"

    def to_markdown(self) -> str:
        """A pipe table and its note."""
        table = self._render("pipe", lambda cell: escape_markdown(str(cell)))
        caption = f"Table: {escape_markdown(self._caption)}\n\n" if self._caption else ""
        return f"{caption}{table}\n\n{escape_markdown(self._note)}\n"

    def _render(self, table_format: str, format_cell: Callable[[_Cell], str]) -> str:
        rows = [*self._coefficient_rows, *self._statistic_rows]
        return tabulate(
            [list(map(format_cell, row)) for row in rows],
            list(map(format_cell, self._header)),
            table_format,
            disable_numparse=True,
            colalign=["left"] + ["center"] * (len(self._header) - 1),
        )

    def __repr__(self) -> str:
        table = self._render("simple", lambda cell: " ".join(str(cell).split()))
        return "\n".join(filter(None, [self._caption, table, self._note]))

    def _repr_html_(self) -> str:
        return self.to_html()


def tabulate_models(
    fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    *,
    digits: int = 3,
    stars: bool = True,
    omit: str | Sequence[str] | None = None,
    row_labels: Mapping[str, str] | None = None,
    caption: str = "",
    label: str = "",
) -> ModelTable:
    """Tabulate the estimates and standard errors of several fits, side by side.

    A dictionary's keys head the columns, and a list's fits are numbered. Numbers have `digits`
    decimals, or more if a standard error needs them. `omit` names terms, such as fixed effects,
    whose coefficients are replaced by one row of "Yes" and "No". By default they are the terms
    with more than 12 coefficients. `row_labels` maps a coefficient, an omitted term, a statistic
    or a response to the text to show for it. `label` is the key for LaTeX's cross-references.

    >>> import hatmatrix as hm
    >>> data = hm.load("grunfeld")
    >>> pooled, within = hm.ols("invest ~ value", data), hm.ols("invest ~ value + firm", data)
    >>> hm.tabulate_models({"Pooled": pooled, "Within": within}, omit=["Intercept", "firm"])
                      Pooled     Within
    ---------------  ---------  ---------
    value            0.141***   0.190***
                      (0.006)    (0.017)
    Intercept           Yes        Yes
    firm                No         Yes
    Response          invest     invest
    ...
    """
    models = _name_models(fits)
    digits = validate_integer("digits", digits, 0, 15)
    validate_boolean("stars", stars)
    _validate_caption(caption, label)
    if omit is None:
        omitted = _find_large_terms(list(models.values()))
    else:
        omitted = _validate_omitted_terms(omit, list(models.values()))
    columns = [_format_coefficients(fit, digits, stars, omitted) for fit in models.values()]
    coefficient_rows: list[list[_Cell]] = []
    for name in dict.fromkeys(name for column in columns for name in column):
        estimates, errors = zip(*(column.get(name, ("", "")) for column in columns), strict=True)
        coefficient_rows += [[name, *estimates], ["", *errors]]
    statistic_rows: list[list[_Cell]] = [
        [term, *("Yes" if term in fit.estimates.design.terms else "No" for fit in models.values())]
        for term in omitted
    ]
    statistics = [_format_statistics(fit, digits) for fit in models.values()]
    for name in statistics[0]:
        if any(cells := [column[name] for column in statistics]):
            statistic_rows.append([name, *cells])
    if row_labels is not None:
        _relabel_rows([*coefficient_rows, *statistic_rows], row_labels)
    note = "Standard errors are in parentheses."
    if stars:
        note += " * p < 0.1, ** p < 0.05, *** p < 0.01."
    return ModelTable(["", *models], coefficient_rows, statistic_rows, note, caption, label)


def _validate_caption(caption: str, label: str) -> None:
    if not isinstance(caption, str):
        raise ValueError(f"caption must be a string, not {caption!r}.")
    if not isinstance(label, str) or not re.fullmatch(r"[\w:.-]*", label, re.ASCII):
        raise ValueError(
            f"label must consist of letters, digits and _:.-, as 'tab:wages' does, not {label!r}."
        )
    if label and not caption:
        raise ValueError("label requires a caption, which gives the table its number.")


def _relabel_rows(rows: list[list[_Cell]], row_labels: Mapping[str, str]) -> None:
    """Replace row headings and response names in place. Spaces and ^ for ** do not matter."""

    def normalize_name(name: object) -> str:
        return "".join(str(name).split()).replace("^", "**")

    if not isinstance(row_labels, Mapping):
        raise ValueError(
            f"row_labels must be a dictionary, as {{'educ': 'Education'}} is, not {row_labels!r}."
        )
    positions = [(row, 0) for row in rows if row[0]]
    response_row = next(row for row in reversed(rows) if row[0] == "Response")
    positions += [(response_row, j) for j in range(1, len(response_row))]
    names = [str(row[j]) for row, j in positions]
    for key, text in row_labels.items():
        matches = [name == key for name in names]
        if not any(matches):
            matches = [normalize_name(name) == normalize_name(key) for name in names]
        if not any(matches):
            raise ValueError(
                f"row_labels names {key!r}, which is not in the table."
                f"{suggest_name(str(key), names)} It has {format_list(dict.fromkeys(names), 20)}."
            )
        for row, j in compress(positions, matches):
            row[j] = str(text)


def _find_large_terms(fits: list[Fit]) -> list[str]:
    """The terms with too many coefficients to list, such as fixed effects."""
    terms = (item for fit in fits for item in fit.estimates.design.terms.items())
    return list({term: 0 for term, columns in terms if len(columns) > _MAX_LISTED_COEFFICIENTS})


def _find_absorbed_columns(fit: Fit) -> set[int]:
    """The columns of a term with a dummy for each cluster, and the intercept beside such a term.

    Residuals sum to 0 within each cluster, so their clustered standard errors are too small.
    """
    estimates, absorbed = fit.estimates, set()
    if not estimates.sandwich or (clusters := estimates.sandwich.clusters) is None:
        return set()
    X, first_rows = estimates.design.X, np.unique(clusters, return_index=True)[1]
    for columns in estimates.design.terms.values():
        if len(columns) >= len(first_rows) - 1 and all(
            np.array_equal(X[:, j], X[first_rows, j][clusters]) for j in columns
        ):
            absorbed.update(columns)
    if absorbed and estimates.constant_column is not None:
        absorbed.add(estimates.constant_column)
    return absorbed


def _name_models(fits: Fit | Sequence[Fit] | Mapping[str, Fit]) -> dict[str, Fit]:
    if isinstance(fits, Mapping):
        models = {str(name): fit for name, fit in fits.items()}
    else:
        items: Sequence[Any] = fits if isinstance(fits, list | tuple) else [fits]
        models = {f"({number})": fit for number, fit in enumerate(items, start=1)}
    if not models or not all(isinstance(fit, Fit) for fit in models.values()):
        types = format_list(type(fit).__name__ for fit in models.values())
        raise ValueError(f"fits must be a nonempty list or dictionary of Fit, but holds [{types}].")
    return models


def _validate_omitted_terms(omit: str | Sequence[str], fits: list[Fit]) -> list[str]:
    terms = list(dict.fromkeys(term for fit in fits for term in fit.estimates.design.terms))
    omitted = []
    for name in omit if isinstance(omit, list | tuple) else [omit]:
        matches = [term for term in terms if term in (str(name), f"C({name})")]
        if not matches:
            raise ValueError(
                f"omit names {name!r}, which is not a term of any fit."
                f"{suggest_name(str(name), terms)} The terms are {format_list(terms, 20)}."
            )
        omitted += matches
    return list(dict.fromkeys(omitted))


def _format_coefficients(
    fit: Fit, digits: int, stars: bool, omitted: list[str]
) -> dict[str, tuple[_Cell, _Cell]]:
    """The estimate and the standard error of each coefficient that is not in an omitted term."""
    hidden = {j for term in omitted for j in fit.estimates.design.terms.get(term, [])}
    # A coefficient that shares a dependence with an aliased column depends on the terms' order.
    unidentified = {name for names in fit.aliased.values() for name in names}
    absorbed = _find_absorbed_columns(fit)
    cells: dict[str, tuple[_Cell, _Cell]] = {}
    for j, (name, b, se, p) in enumerate(zip(fit.names, fit.coef, fit.se, fit.p, strict=True)):
        if j in hidden:
            continue
        if np.isnan(b):
            cells[name] = "aliased", ""
        elif name in unidentified:
            cells[name] = "not estimable", ""
        elif np.isnan(p) or j in absorbed:  # the standard error is undefined or invalid
            cells[name] = _Number(f"{b:z.{digits}f}" if abs(b) >= 1 else f"{b:.3g}"), "(—)"
        else:
            # Two significant digits of the standard error, or of a smaller estimate, must show.
            decimals = max(digits, 1 - math.floor(math.log10(max(se, abs(b) / 10))))
            decimals = max(decimals, -math.floor(math.log10(se)))
            spec = f"z.{decimals}f" if decimals <= max(digits, 7) else f".{max(digits, 1)}e"
            count = sum(p < threshold for threshold in _STAR_THRESHOLDS) if stars else 0
            cells[name] = _Number(f"{b:{spec}}", "*" * count), _Number(f"({se:{spec}})")
    return cells


def _format_statistics(fit: Fit, digits: int) -> dict[str, _Cell]:
    def format_proportion(value: float) -> _Cell:
        if np.isnan(value):
            return "—"
        text = f"{value:z.{max(digits, 2)}f}"
        return _Number(text) if fit.centred else f"{text} (uncentred)"

    estimates = fit.estimates
    return {
        "Response": estimates.design.response,
        "Weights": "" if estimates.weights is None else estimates.weights_column or "Yes",
        "Standard errors": estimates.sandwich.description if estimates.sandwich else "classical",
        "Observations": f"{fit.n:,}",
        "R²": format_proportion(fit.r_squared),
        "Adjusted R²": format_proportion(fit.adj_r_squared),
    }
