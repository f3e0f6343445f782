"""A fit's summary, as text and as HTML."""

import html

import numpy as np

from hatmatrix._formatting import (
    format_count,
    format_list,
    format_number,
    format_pvalue,
    format_row_labels,
)
from hatmatrix.regression import inference
from hatmatrix.regression.estimates import Estimates
from hatmatrix.regression.hypotheses import run_overall_f_test

_HEADER = ["", "estimate", "std. error", "t", "p", "95% lower", "95% upper"]
_INTERCEPT_NAMES = {"intercept", "(intercept)", "const", "constant", "one", "ones", "iota", "x1"}
_CENTRING_HINT = "Centre the variable before taking powers or products, as in I((year - 2000)^2)."


def collect_notes(estimates: Estimates) -> list[str]:
    """Sentences on dropped rows, aliasing, undefined values and the covariance estimate."""
    notes = []
    if estimates.n < len(estimates.design.complete_mask):
        dropped = estimates.design.get_row_labels(used=False)
        count, labels = format_count(len(dropped), "row"), format_row_labels(dropped)
        cause = "missing values" if estimates.weights is None else "missing values or zero weights"
        notes.append(f"{count} dropped for {cause} ({labels}).")
    notes += _describe_implicit_intercept(estimates)
    notes += _describe_aliased_columns(estimates)
    if warning := format_precision_warning(estimates):
        notes.append(warning)
    if not estimates.df_residual:
        notes.append("There are no residual degrees of freedom (n = k), so there is no inference.")
    elif estimates.exact:
        notes.append("The fit is exact: standard errors are 0, and there are no tests or p-values.")
    if estimates.has_constant_response:
        notes.append("The response is constant, so R² and F are undefined: nothing varies.")
    if not estimates.centred:
        notes.append("There is no intercept, so R² is uncentred: not comparable with the usual R².")
    if estimates.weights is not None:
        notes.append(
            "Sums of squares and R² are weighted, and s is the standard deviation at weight 1."
        )
    return notes + _describe_sandwich(estimates)


def _describe_sandwich(estimates: Estimates) -> list[str]:
    if (sandwich := estimates.sandwich) is None:
        return []
    note = f"Standard errors and tests are robust ({sandwich.description})"
    if sandwich.kind == "CR1":
        note += f", on {format_count(sandwich.df, 'degree')} of freedom"
    elif sandwich.kind == "CR2":
        note += ", on Satterthwaite's degrees of freedom"
    notes = [f"{note}. Forecast limits need equal variances, and are not given."]
    if sandwich.kind == "HAC":
        notes.append(
            "HAC treats the rows as consecutive periods of one series, in the order of the data. "
            "For a panel, cluster by unit."
        )
    if not sandwich.kind.startswith("HC") and estimates.has_singular_covariance:
        unit = "row" if sandwich.clusters is None else "cluster"
        notes.append(
            "The robust covariance is singular, so some joint tests are undefined. If a term "
            f"singles out a {unit}, as its dummy does, ignore its standard error and the "
            "intercept's: they are too small."
        )
    return notes


def _describe_implicit_intercept(estimates: Estimates) -> list[str]:
    j = estimates.constant_column
    if j is None or j not in estimates.solution.independent_columns:
        return []
    name, value = estimates.design.names[j], estimates.design.X[0, j]
    if value == 1 and name.lower() in _INTERCEPT_NAMES:
        return []
    return [
        f"{name!r} is {value:.12g} in every row, so it serves as the intercept: its estimate is "
        f"the intercept divided by {value:.12g}, and its t test says nothing about {name!r}."
    ]


def _describe_aliased_columns(estimates: Estimates) -> list[str]:
    notes, dependences = [], estimates.solution.dependences
    for (name, others), dependence in zip(estimates.aliased.items(), dependences, strict=True):
        cause = f"a linear combination of {format_list(others)}" if others else "zero in every row"
        note = f"{name!r} is aliased, and has no estimate: it is {cause}."
        if not dependence.exact:
            note += f" That holds only to rounding. If it should not hold at all: {_CENTRING_HINT}"
        notes.append(note)
    return notes


def format_precision_warning(estimates: Estimates) -> str | None:
    """A warning if rounding of the data may determine the coefficients, or else None."""
    if not (columns := estimates.solution.ill_conditioned_columns):
        return None
    names = format_list(estimates.design.names[j] for j in columns)
    return (
        f"{names} is nearly collinear with the earlier columns, so rounding in the data may "
        f"determine the coefficients, or what is aliased. Drop it if it is redundant. "
        f"{_CENTRING_HINT}"
    )


def _format_heading(estimates: Estimates) -> tuple[str, str]:
    sizes = f"n = {estimates.n:,}, k = {estimates.k}, residual df = {estimates.df_residual:,}"
    if estimates.weights is not None:
        column = estimates.weights_column
        sizes += f", weighted by {column!r}" if column else ", weighted"
    return estimates.design.formula or "Least squares on arrays", sizes


def _format_coefficient_rows(estimates: Estimates) -> list[list[str]]:
    b, se, df = estimates.solution.coef, estimates.se, estimates.t_df
    # Rounding error is shown as 0, so that a summary is the same on every machine.
    if estimates.exact:
        se = se * 0  # NaN stays NaN
        b = np.where(estimates.term_norms < 1e-14 * estimates.term_norms.max(), 0.0, b)
    else:
        b = np.where(np.abs(b) < 1e-12 * se, 0.0, b)
    t = np.where(np.abs(estimates.t) < 1e-12, 0.0, estimates.t)
    p, limits = inference.compute_t_pvalue(t, df), inference.compute_interval(b, se, df, 0.95)
    columns = map(estimates.insert_aliased, [b, se, t, p, *limits])
    return [
        [
            name,
            format_number(b),
            format_number(se),
            format_number(t, 4),
            format_pvalue(p),
            format_number(lower),
            format_number(upper),
        ]
        for name, b, se, t, p, lower, upper in zip(estimates.design.names, *columns, strict=True)
    ]


def _format_fit_statistics(estimates: Estimates) -> list[str]:
    def format_proportion(value: float) -> str:
        return "—" if np.isnan(value) else f"{round(value, 4) + 0:.4f}"

    s = 0.0 if estimates.exact and estimates.df_residual else estimates.s
    aic = inference.compute_aic(estimates.log_likelihood, estimates.k)
    label = "R²" if estimates.centred else "uncentred R²"
    lines = [
        f"s = {format_number(s, 4)}, {label} = {format_proportion(estimates.r_squared)}, "
        f"adjusted = {format_proportion(estimates.adj_r_squared)}, AIC = {format_number(aic)}"
    ]
    overall = run_overall_f_test(estimates)
    if not np.isnan(overall.statistic):
        lines.append(f"H0: {overall.hypothesis}. {overall.result}")
    return lines


def render_text(estimates: Estimates) -> str:
    rows = [_HEADER, *_format_coefficient_rows(estimates)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
        for name, *cells in rows
    ]
    notes = [f"Note: {note}" for note in collect_notes(estimates)]
    statistics = _format_fit_statistics(estimates)
    return "\n".join([*_format_heading(estimates), "", *table, "", *statistics, *notes])


def escape_html(text: str) -> str:
    """Escape HTML, and keep MathJax from typesetting the text."""
    # MathJax matches $ and \( within one text node, so each gets a node of its own.
    return html.escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def render_html(estimates: Estimates) -> str:
    formula, sizes = map(escape_html, _format_heading(estimates))
    header = "".join(f'<th scope="col">{name or "term"}</th>' for name in _HEADER)
    body = "".join(
        f'<tr><th scope="row">{escape_html(name)}</th>'
        + "".join(f"<td>{escape_html(cell)}</td>" for cell in cells)
        + "</tr>\n"
        for name, *cells in _format_coefficient_rows(estimates)
    )
    notes = [f"<b>Note:</b> {escape_html(note)}" for note in collect_notes(estimates)]
    footer = "<br>".join([*map(escape_html, _format_fit_statistics(estimates)), *notes])
    return (
        f'<div class="hatmatrix-fit">\n<p><code>{formula}</code><br>{sizes}</p>\n'
        f'<table class="dataframe">\n<thead><tr>{header}</tr></thead>\n<tbody>\n{body}</tbody>\n'
        f"</table>\n<p>{footer}</p>\n</div>"
    )
