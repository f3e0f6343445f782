import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import hatmatrix as hm


def test_unlabelled_total_requires_several_columns_and_many_rows():
    def count_fitted_rows(y, x):
        return hm.ols("y ~ x" if x else "y ~ 1", {"y": y, "x": x or 0}).n

    values = [1, 2] * 4
    assert count_fitted_rows([*values, 12], None) == 9
    assert count_fitted_rows([*values, 12], [*values[::-1], 12.0001]) == 9
    assert count_fitted_rows([*values[1:], 11], [*values[:-1], 10]) == 8
    assert (
        count_fitted_rows([4, *[1, 0] * 4, 8], [4, *[0, 1] * 4, 8]) == 10
    )  # as in a doubling series
    with pytest.raises(ValueError, match="totals"):
        count_fitted_rows([3, *[1, 0] * 4, 7.000001], [3, *[0, 1] * 4, 7])


FORMULA = "profit_margin ~ revenue + offices"
BANKS = hm.load("savings_and_loan").rename(columns={"year": "label"}).astype({"label": str})
NUMBERS = BANKS.drop(columns="label")
NAMED_BANKS = BANKS.assign(label="Bank " + BANKS.label)


def make_row(label, values):
    return pd.DataFrame([{"label": label, **values}])


def build_summary_layouts(table):
    total, count = make_row("Total", NUMBERS.sum()), make_row("Count", NUMBERS.count())
    mean, sd = make_row("Mean", NUMBERS.mean()), make_row("SD", NUMBERS.std())
    top, bottom = table[:12], table[12:]
    subtotals = [make_row("Subtotal", part.sum()) for part in (NUMBERS[:12], NUMBERS[12:])]
    group_means = [
        make_row("Early avg.", NUMBERS[:12].mean()),
        make_row("Late avg.", NUMBERS[12:].mean()),
    ]
    return {
        "total first": [total, table],
        "total in the middle": [top, total, bottom],
        "total and count": [table, total, count],
        "mean and SD": [table, mean, sd],
        "rounded mean and SD first": [mean.round(2), sd.round(2), table],
        "subtotals below": [top, subtotals[0], bottom, subtotals[1]],
        "subtotals above": [subtotals[0], top, subtotals[1], bottom],
        "subtotals at the end": [table, *subtotals],
        "subtotals and grand total": [
            top,
            subtotals[0],
            bottom,
            subtotals[1],
            total.assign(label="GRAND TOTAL:"),
        ],
        "group means": [top, group_means[0], bottom, group_means[1]],
        "describe": [table, NUMBERS.describe().reset_index(names="label")],
        "count": [table, count.assign(label="N")],
        "standard deviation": [table, sd.assign(label="Std. Dev.")],
        "median": [make_row("Median", NUMBERS.median()), table],
        "minimum and maximum": [
            table,
            make_row("Min", NUMBERS.min()),
            make_row("Max", NUMBERS.max()),
        ],
        "sums and means in one row": [table, mean.assign(label="All banks", offices=total.offices)],
        "total of more rows": [total, table[:15]],
        "German": [table, total.assign(label="Summe"), mean.assign(label="Mittelwert")],
        "no label": [total.assign(label=None), table],
        "unknown label": [top, total.assign(label="Yhteensä"), bottom],
    }


@pytest.mark.parametrize("layout", build_summary_layouts(BANKS))
@pytest.mark.parametrize("labels", ["numbers", "names", "index"])
def test_summary_rows_are_rejected_with_a_working_remedy(layout, labels):
    table = BANKS if labels == "numbers" else NAMED_BANKS
    data = pd.concat(build_summary_layouts(table)[layout], ignore_index=True)
    observations = data[data.label.isin(table.label)]
    data = data.set_index("label") if labels == "index" else data
    with pytest.raises(ValueError, match="summary statistics in row") as error:
        hm.ols(FORMULA, data)
    remaining = eval(re.search(r"data\.drop\(.*\]\)", str(error.value))[0], {"data": data})
    X = np.column_stack([np.ones(len(observations)), observations[["revenue", "offices"]]])
    expected = np.linalg.lstsq(X, observations.profit_margin)[0]
    assert hm.ols(FORMULA, remaining).coef.tolist() == approx(expected)


@pytest.mark.parametrize("label", ["Total", "Mean", "Average", "SD", "Count", "Max", "Subtotal"])
def test_observation_with_a_summary_label_is_accepted(label):
    for row in 0, 7, 12, 24:
        data = NAMED_BANKS.assign(label=NAMED_BANKS.label.mask(NAMED_BANKS.index == row, label))
        assert hm.ols(FORMULA, data).coef["revenue"] == approx(0.237197475)


def test_observation_labelled_total_does_not_hide_a_total():
    data = pd.concat(
        [NAMED_BANKS.replace("Bank 8", "Total"), make_row("Total", NUMBERS.sum())],
        ignore_index=True,
    )
    with pytest.raises(ValueError, match="in row 25, labelled 'Total'"):
        hm.ols(FORMULA, data)


def test_total_below_a_column_of_numbers_need_not_match():
    weighted_means = make_row("Total", {"revenue": 4.1, "offices": 7600, "profit_margin": 0.6})
    with pytest.raises(ValueError, match="in row 25"):
        hm.ols(FORMULA, pd.concat([BANKS, weighted_means], ignore_index=True))


def test_incomplete_summary_row_is_dropped():
    data = pd.concat([BANKS, make_row("Total", NUMBERS[["offices"]].sum())], ignore_index=True)
    assert hm.ols(FORMULA, data).dropped == [25]


@pytest.mark.parametrize("group_size", [3, 40, 5000])
def test_subtotals_are_found_in_a_long_frame(group_size):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.uniform(1, 9, (15_000, 2)), columns=["y", "x"])
    groups = data.groupby(data.index // group_size)
    subtotals = groups.sum().assign(label="Subtotal")
    subtotals.index = (subtotals.index + 1) * group_size - 0.5
    with pytest.raises(ValueError, match="labelled 'Subtotal'"):
        hm.ols("y ~ x", pd.concat([data.assign(label="item"), subtotals]).sort_index())


@pytest.mark.parametrize("row_count", [15, 60, 3000])
def test_categories_named_like_statistics_are_accepted(row_count):
    rng = np.random.default_rng(0)
    levels = ["Average", "Above average", "Poor", "Total loss", "SD", "N", "Max", "All"]
    for _ in range(10):
        data = pd.DataFrame(rng.integers(1, 8, (row_count, 3)), columns=["y", "x", "z"])
        assert hm.ols("y ~ x", data.assign(g=rng.choice(levels, row_count))).n == row_count


def test_group_means_below_the_table_are_rejected():
    penguins = hm.load("penguins")
    means = penguins.groupby("species").mean(numeric_only=True).add_suffix(" mean", axis="index")
    data = pd.concat([penguins, means.reset_index()], ignore_index=True)
    with pytest.raises(ValueError, match="rows 344, 345, 346, labelled 'Adelie mean'"):
        hm.ols("body_mass_g ~ bill_length_mm", data)


def test_pivot_table_margin_is_rejected():
    values = ["body_mass_g", "bill_length_mm"]
    pivot = hm.load("penguins").pivot_table(values, ["species", "island"], margins=True)
    with pytest.raises(ValueError, match="labelled 'All'"):
        hm.ols("body_mass_g ~ bill_length_mm", pivot)
