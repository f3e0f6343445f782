"""Associates each stated result with its checks, from the cells' tags and the checks' records."""

from collections import Counter
from dataclasses import dataclass, field

from publish import BuildError
from publish.common.clauses import STATUSES, Outline, read_outlines
from publish.common.course import Course, Lesson
from publish.common.notebooks import Cell, Output, Record, Statement

# Each kind of check, with its display name and what it establishes.
CHECK_KINDS = {
    "proof": ("Proof for all sizes", "A matrix identity, machine-checked for every n and k."),
    "scalar": ("Scalar identity", "Derived by SymPy and checked numerically, for the case shown."),
    "theorem": ("Cited theorem", "A standard theorem, applied once its premises are proved."),
    "simulation": ("Simulation", "Agrees within a stated Monte Carlo error, on one design."),
    "data": ("Agreement on data", "The lesson's formula and the library give the same numbers."),
    "counterexample": (
        "Counterexample",
        "A nearby claim is false, such as one with an assumption dropped.",
    ),
}
_RECORD_KINDS_BY_TAG = {
    "proof": {"proof", "scalar", "theorem"},
    "simulation": {"simulation"},
    "data": {"data"},
    "counterexample": {"counterexample", "simulation"},
}
_CITED_THEOREMS_HEADING = "## Cited theorems"


def classify_record(record: Record) -> str:
    """Return the kind of check. A simulation that rejects a claim is a counterexample."""
    return "counterexample" if record.outcome.startswith("disagrees") else record.kind


@dataclass(frozen=True, eq=False)
class Check:
    lesson: Lesson
    cell: Cell
    output: Output
    record: Record

    @property
    def kind(self) -> str:
        return classify_record(self.record)

    @property
    def url(self) -> str:
        return f"{self.lesson.name}.html#cell-{self.cell.id}"

    @property
    def details(self) -> str:
        """The record's outcome without its one-word verdict."""
        verdict, _, rest = self.record.outcome.partition(". ")
        is_verdict = verdict in ("proved", "refuted", "agrees", "disagrees")
        return rest if is_verdict else self.record.outcome


@dataclass
class Entry:
    lesson: Lesson
    statement: Statement
    id: str | None  # from the tag `result:<id>`; without one, the checks are those that follow
    checks: list[Check] = field(default_factory=list)
    outline: Outline | None = None  # None for a statement that is new, or edited since its check

    @property
    def clause_counts(self) -> dict[str, int]:
        counts = Counter(clause.status for clause in self.outline.clauses) if self.outline else {}
        return {status: counts[status] for status in STATUSES if status in counts}

    @property
    def anchor(self) -> str:
        return f"{self.statement.kind}-{self.statement.number}"

    @property
    def url(self) -> str:
        return f"{Ledger.get_url(self.lesson)}#{self.anchor}"

    @property
    def kinds(self) -> list[str]:
        """The values of the ledger's filter that match this entry."""
        return [*(f"clause-{status}" for status in self.clause_counts), *self.counts]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(check.kind for check in self.checks)
        return {kind: counts[kind] for kind in CHECK_KINDS if counts[kind]}


@dataclass(frozen=True)
class Ledger:
    entries: list[Entry]
    checks: list[Check]
    lessons: list[Lesson]  # those with a result or a check

    @staticmethod
    def get_url(lesson: Lesson) -> str:
        return f"ledger-{lesson.label}.html"

    @property
    def counts(self) -> Counter[str]:
        return Counter(check.kind for check in self.checks)

    def count_theorem_clauses(self, *, in_toolbox: bool) -> Counter[str]:
        """Count the clauses by status, for the toolbox's theorems or for all the others."""
        counts = Counter[str]()
        for entry in self.entries:
            if entry.statement.kind == "Theorem" and (entry.lesson.label == "A") == in_toolbox:
                counts.update(entry.clause_counts)
        return counts

    def get_entries(self, lesson: Lesson) -> list[Entry]:
        return [entry for entry in self.entries if entry.lesson is lesson]

    def get_unassigned_checks(self, lesson: Lesson) -> list[Check]:
        """Return the lesson's checks that belong to no numbered result."""
        assigned = {check for entry in self.entries for check in entry.checks}
        return [check for check in self.checks if check.lesson is lesson and check not in assigned]


def read_ledger(course: Course) -> Ledger:
    """Raises `BuildError` if a result has no check, or a tagged check has no record or result."""
    entries: list[Entry] = []
    checks: list[Check] = []
    tagged_checks: list[tuple[Lesson, str, str, list[Check]]] = []
    errors, cited_anchors = [], set()
    for lesson in course.lessons:
        untagged_entry, in_cited_section = None, False
        outlines = {
            n: outline for n, outline in read_outlines(lesson).items() if outline.is_current
        }
        for number, cell in enumerate(lesson.cells, 1):
            location = f"{lesson.path.name}, cell {number}"
            if len(cell.get_tag_ids("result")) not in (0, len(cell.statements)):
                errors.append(f"{location} needs one numbered statement for each result: tag.")
            if headings := _find_section_headings(cell):
                untagged_entry, in_cited_section = (
                    None,
                    lesson.is_appendix and headings[-1] == _CITED_THEOREMS_HEADING,
                )
            ids = iter(cell.get_tag_ids("result"))
            for statement in cell.statements:
                entry = Entry(
                    lesson, statement, next(ids, None), [], outlines.get(statement.number)
                )
                entries.append(entry)
                untagged_entry = None if entry.id else entry
                if in_cited_section:
                    cited_anchors.add(entry.anchor)
            cell_checks = [
                Check(lesson, cell, output, output.record)
                for output in cell.outputs
                if output.record
            ]
            checks += cell_checks
            if untagged_entry:
                untagged_entry.checks += cell_checks
            for tag, kinds in _RECORD_KINDS_BY_TAG.items():
                matching_checks = [check for check in cell_checks if check.record.kind in kinds]
                tagged_checks += [
                    (lesson, f"{location}: {tag}:{id}", id, matching_checks)
                    for id in cell.get_tag_ids(tag)
                ]

    excluded_cells = [cell for lesson in course.excluded_lessons for cell in lesson.cells]
    excluded_ids = {id for cell in excluded_cells for id in cell.get_tag_ids("result")}
    for lesson, location, id, matching_checks in tagged_checks:
        # A copied lesson repeats its original's ids, so a lesson's own result takes precedence.
        candidates = [entry for entry in entries if entry.id == id]
        candidates.sort(key=lambda entry: entry.lesson is not lesson)
        if not matching_checks:
            errors.append(f"{location} left no record of such a check. Execute the lesson.")
        elif candidates:
            entry = candidates[0]
            entry.checks += [check for check in matching_checks if check not in entry.checks]
        elif id not in excluded_ids:
            errors.append(f"{location} checks a result that no cell is tagged as stating.")
    errors += [
        f"{entry.lesson.path.name}: {entry.anchor.replace('-', ' ')} is stated but has no check."
        for entry in entries
        if not entry.checks and entry.anchor not in cited_anchors
    ]
    if errors:
        raise BuildError("\n".join(errors))
    lessons = [
        lesson
        for lesson in course.lessons
        if lesson.records or any(cell.statements for cell in lesson.cells)
    ]
    return Ledger(entries, checks, lessons)


def _find_section_headings(cell: Cell) -> list[str]:
    lines = cell.source.splitlines() if cell.kind == "markdown" else []
    return [line.strip() for line in lines if line.startswith("## ")]
