"""The toolbox is complete, and the theorems that the checker cites are the ones that it states."""

import re
from dataclasses import dataclass, field

import pytest

from hatmatrix.proof.checking.citations import RULES
from hatmatrix.proof.checking.cited_theorems import CitedTheorem

# Lessons link to these.
HEADINGS = [
    "Transposes and products",
    "Rank and inverses",
    "Traces",
    "Definiteness",
    "Projections",
    "Eigenvalues and singular values",
    "QR and square roots",
    "Generalized inverses",
    "The Sherman-Morrison formula",
    "Matrix derivatives",
    "Means and covariances",
    "The normal family",
    "Inequalities",
    "Limits",
    "Cited theorems",
]
# What the course promises to supply, with words from the title of the theorem that does.
TOPICS = [
    *("Transposing", "Inverses", "Rank", "trace", "Positive definite", "projection", "Gradients"),
    *("Moments of a linear function", "mean of a quadratic form", "normal vector", "χ²"),
    *("t ratio", "F ratio", "spectral", "Singular values", "Square roots", "QR"),
    *("Generalized inverses", "Sherman-Morrison", "Uncorrelated normal", "lognormal"),
    *("Cauchy-Schwarz", "Chebyshev", "law of large numbers", "Slutsky"),
    *("Lehmann-Scheffé", "Lindeberg-Feller"),
]
# What the checker applies without citing a number, with words from the statement that allows it.
BUILT_IN = {
    "transpose": ("A.1", "$(PQ)' = Q'P'$"),
    "inverse": ("A.4", "$(PQ)^{-1} = Q^{-1}P^{-1}$"),
    "cyclic trace": ("A.5", r"$\operatorname{tr}(PQ) = \operatorname{tr}(QP)$"),
    "a scalar is its trace": ("A.5", "A number is its own trace"),
    "differentiate": ("A.16", "$(P + P')z$"),
    "linearity": ("A.18", r"$\operatorname{E}[a + Wz] = a + W\mu$"),
    "cancelling a transpose": ("A.2", "If $D'D = 0$, then $D = 0$"),
    "positive definite, so invertible": ("A.7", "an inverse"),
    "pairing normal factors": ("A.27", "Isserlis"),
}


@dataclass
class Entry:
    """A theorem, and all that follows it up to the next theorem or heading."""

    title: str
    statement: str
    text: str = ""
    cells: list = field(default_factory=list)


@pytest.fixture(scope="module")
def toolbox(lessons_by_filename):
    return lessons_by_filename["A-toolbox.ipynb"]


@pytest.fixture(scope="module")
def entries(toolbox):
    entries_by_number, entry = {}, None
    for cell in toolbox.cells:
        if cell.kind == "code":
            if entry and "exercise" not in cell.tags:
                entry.cells.append(cell)
            continue
        for line in cell.source.splitlines():
            if theorem := re.fullmatch(r"> \*\*Theorem (A\.\d+) \((.+?)\)\.\*\* (.+)", line):
                assert theorem[1] not in entries_by_number
                entry = entries_by_number[theorem[1]] = Entry(theorem[2], theorem[3])
            elif line.startswith("#"):
                entry = None
            elif entry:
                entry.text += line
    return entries_by_number


def list_citations(cells):
    """Return the theorem numbers shown in the output of each record of a cited theorem."""
    return [
        re.findall(r"\(Theorem (A\.\d+)\)", output.markdown)
        for cell in cells
        for output in cell.outputs
        if output.record and output.record.kind == "theorem"
    ]


def test_toolbox_headings_are_stable_and_listed_in_contents(toolbox):
    text = toolbox.markdown
    assert re.findall(r"^## (.*)", text, flags=re.M) == HEADINGS
    assert re.findall(r"^\|.*\| \[(.*)\]\(#", text, flags=re.M) == HEADINGS


def test_toolbox_theorems_are_numbered_in_order(entries):
    assert list(entries) == [f"A.{number}" for number in range(1, len(entries) + 1)]


def test_each_topic_has_its_theorem(entries):
    titles = [entry.title for entry in entries.values()]
    assert [topic for topic in TOPICS if not any(topic in title for title in titles)] == []


def test_each_theorem_has_a_use_an_example_and_a_check_or_a_source(entries):
    assert entries
    for number, entry in entries.items():
        assert re.search(r"\]\(\d\d-[\w-]+\.ipynb", entry.text), number
        assert "*Example.*" in entry.text, number
        assert any(cell.records for cell in entry.cells) or "*Source:*" in entry.text, number


@pytest.mark.parametrize("theorem", CitedTheorem, ids=lambda theorem: theorem.name)
def test_a_cited_theorem_is_stated_and_applied_under_its_number(entries, theorem):
    entry = entries[theorem.number]
    assert entry.title == theorem.title
    assert [theorem.number] in list_citations(entry.cells)


def test_every_theorem_cited_in_a_lesson_is_known_to_checker(lesson):
    known = [[theorem.number] for theorem in CitedTheorem]
    assert [cited for cited in list_citations(lesson.code_cells) if cited not in known] == []


def test_each_built_in_rule_is_stated(entries):
    assert {rule.text for rule in RULES} - set(BUILT_IN) == {"algebra"}
    for rule, (number, phrase) in BUILT_IN.items():
        assert phrase in entries[number].statement, rule


def test_rule_aliases_name_only_its_own_theorem():
    for rule in RULES:
        numbers = re.findall(r"Theorem (A\.\d+)", " ".join(rule.aliases))
        assert [number for number in numbers if number != BUILT_IN[rule.text][0]] == []


def test_theorem_link_targets_its_section(toolbox, lesson):
    sections, heading = {}, None
    for cell in toolbox.cells:
        for title, number in re.findall(r"^## (.*)|^> \*\*Theorem (A\.\d+)", cell.source, re.M):
            heading = title.replace(" ", "-") or heading
            sections[number] = heading
    text = "\n".join(cell.source for cell in lesson.cells)
    links = re.findall(r"\[Theorem (A\.\d+)\]\((?:A-toolbox\.ipynb)?#([^)]*)\)", text)
    assert [
        (number, fragment) for number, fragment in links if sections.get(number) != fragment
    ] == []
