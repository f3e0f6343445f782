"""Extracts the front page's example and the notation page from the lessons."""

import re
from dataclasses import dataclass

from publish import BuildError
from publish.common.course import Course
from publish.site.ledger import Check, Entry, Ledger

EXAMPLE_RESULT_ID = "ols-covariance"


@dataclass(frozen=True)
class Example:
    entry: Entry
    derived: Check
    simulated: Check
    computed: Check


def find_example(ledger: Ledger) -> Example | None:
    """Return a result, with the stored outputs that derive, simulate and compute it.

    It is `EXAMPLE_RESULT_ID` if the course has that, else the first with all three checks.
    """
    kinds = ("proof", "simulation", "data")
    entries = [entry for entry in ledger.entries if set(kinds) <= set(entry.counts)]
    if not entries:
        return None
    entry = min(entries, key=lambda entry: entry.id != EXAMPLE_RESULT_ID)
    proofs, simulations, data = (
        [check for check in entry.checks if check.kind == kind] for kind in kinds
    )

    def normalize_statement(check: Check) -> str:
        return re.sub(r"[\s{}]", "", check.record.statement)

    matching = [
        check
        for check in simulations
        if normalize_statement(check) == normalize_statement(proofs[0])
    ]
    return Example(entry, proofs[0], (matching or simulations)[0], data[0])


def extract_notation(course: Course) -> str:
    """Return the first lesson's section on notation, as Markdown for a standalone page."""
    first_lesson = course.all_lessons[0]
    section = re.search(r"^## Notation\n(.*?)(?=^## |\Z)", first_lesson.markdown, flags=re.M | re.S)
    if not section:
        raise BuildError(f"{first_lesson.path.name} needs a section '## Notation'.")
    return re.sub(r"^#(?=##)", "", section[1], flags=re.M).replace(
        "](#", f"]({first_lesson.name}.html#"
    )
