"""The table of lemmas is true, ordered, and consistent with the lessons that derive it."""

import re

import pytest

from hatmatrix.proof import LEMMAS, linear_model, tex
from hatmatrix.proof.checking.lemmas import THEOREMS
from hatmatrix.records import RECORD_MIME
from publish.common.notebooks import Cell, Output, Record, list_notebooks, read_cells


def make_lemma_model(lemma, lesson=None):
    return linear_model(normal=True, intercept=True, lesson=lesson).given(*lemma.givens)


def read_lesson_cells(lesson):
    """A missing notebook raises, so that its lemmas cannot be skipped silently."""
    (path,) = list_notebooks([str(lesson)])
    return read_cells(path)


def is_derived(lemma, cells):
    """Whether a cell tagged `proof:<id>` proved both sides equal, assuming no more than it may."""
    sides = set(map(tex, make_lemma_model(lemma).parse_equation(lemma.statement)))
    allowed = {*lemma.hypotheses.split(), "$n > k$"}
    return any(
        record.kind == "proof"
        and sides <= set(record.statement.strip("$").split(" = "))
        and set(record.assumptions) <= allowed
        for cell in cells
        if f"proof:{lemma.result}" in cell.tags
        for record in cell.records
    )


def test_lemma_table_is_ordered_with_distinct_names():
    lessons = [lemma.lesson for lemma in LEMMAS]
    assert lessons == sorted(lessons)
    assert len({lemma.name for lemma in LEMMAS}) == len(LEMMAS)


@pytest.mark.parametrize("lemma", LEMMAS, ids=lambda lemma: lemma.name)
def test_lemma_requires_its_hypotheses_and_is_citable_only_after_its_lesson(lemma):
    step = f"{lemma.statement} | {lemma.name}"
    assert make_lemma_model(lemma, lemma.lesson).judge(step)[0].status == "bad citation"
    used = make_lemma_model(lemma, lemma.lesson + 1).derive(step).assumptions
    assert [name for name in used if name != "n > k"] == lemma.hypotheses.split()


@pytest.mark.parametrize("lemma", LEMMAS, ids=lambda lemma: f"{lemma.lesson}: {lemma.name}")
def test_lemma_is_stated_and_derived_in_its_lesson(lemma):
    cells = read_lesson_cells(lemma.lesson)
    (stated,) = (c for c in cells if f"result:{lemma.result}" in c.tags)
    assert f"**{THEOREMS[lemma.result]} (" in stated.source
    assert is_derived(lemma, cells), f"No cell tagged proof:{lemma.result} has {lemma.statement}"


@pytest.mark.parametrize("lesson", sorted({lemma.lesson for lemma in LEMMAS}))
def test_lesson_cannot_derive_a_lemma_by_citing_it(lesson):
    code = "\n".join(cell.source for cell in read_lesson_cells(lesson) if cell.kind == "code")
    models = re.findall(r"\b(?:linear|data|likelihood)_model\([^)]*\)", code)
    assert models
    assert [model for model in models if not re.search(rf"\blesson={lesson}\b", model)] == []


def test_is_derived_requires_the_right_tag_and_hypotheses():
    (variance,) = (lemma for lemma in LEMMAS if lemma.name == "variance of y")
    m = linear_model(lesson=2)

    def counts(result, tag="proof:model-moments"):
        data = result.to_mime_bundle()
        record = Record(**data[RECORD_MIME]) if RECORD_MIME in data else None
        return is_derived(
            variance, [Cell("code", "", (Output(data, record=record),), {"tags": [tag]})]
        )

    chain = m.prove("V[y] = V[eps] = sigma^2 I")
    assert counts(chain)
    assert not counts(chain, tag="proof:other")
    assert not counts(m.check(variance.statement))
    assert not counts(m.prove("V[y] = V[eps]"))
    special = m.without("A2").given("V[eps] = sigma^2 I | another assumption")
    assert not counts(special.prove(variance.statement))
