"""A mock class on the built-in sets, from roster to marks."""

import json
import re

import nbformat
import pytest
from nbformat import v4

from publish.homework.notebooks import (
    format_mark_scheme,
    format_solution,
    format_starter,
    get_cell_id,
)
from publish.homework.problem_sets import read_problem_sets
from tests.publish.homework.support import SECRET, MockCourse

pytestmark = pytest.mark.published

SETS = read_problem_sets()
SET_1 = SETS[0]
NAMES = {"ana": "Núñez, Ana", "blank": '=HYPERLINK("x")', "part": "<b>Zoë</b> $5 *"}
STUDENT_IDS = [
    *(*NAMES, "other", "copier", "empty", "corrupt"),
    *("renamed", "cut", "loop", "twice", "absent"),
]
ALTERNATIVE_PROOF = '''proof_overcharge = """
    f = M y + d M u        | f
      = e + d M u          | e = M y
    M e = M M y            | e = M y
        = e                | M idempotent, e = M y
    e'e + 2 d u'e + d^2 u'M u = e'e + 2 d u'M e + d^2 u'M M u    | M e = e, M idempotent
        = (e + d M u)'(e + d M u)                                | M symmetric
        = f'f                                                    | f = e + d M u
"""'''
ALTERNATIVE_SIMULATION = """
def audited_residual(X, beta, sigma, row, extra, reps, rng):
    seen = []
    for _ in range(reps):
        y = X @ beta + sigma * rng.standard_normal(len(X)) + extra * (np.arange(len(X)) == row)
        seen.append(y[row] - X[row] @ np.linalg.lstsq(X, y)[0])
    return seen
"""
UNINTERRUPTIBLE_LOOP = """
while True:
    try:
        print("still going")
    except BaseException:
        pass
"""
PRINT_ENVIRONMENT = """
import os
from IPython.display import HTML, display
display(HTML("<script>alert('out' + 'put')</script>"))
print(sorted(os.environ.values()), os.listdir())
"""


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    mock = MockCourse(tmp_path_factory.mktemp("course"), SET_1.name)
    mock.build()
    mock.import_roster("id\nana\n", *(problem_set.name for problem_set in SETS[1:]))
    mock.enrol(*STUDENT_IDS, names=NAMES)
    return mock


@pytest.fixture(scope="module")
def output(mock):
    def submit(student_id, **changes):
        mock.submit(f"{student_id}/{SET_1.name}.ipynb", mock.solve(student_id, **changes))

    submit("ana")
    mock.submit("blank.ipynb", mock.read_handout("blank"))
    submit(
        "part",
        tariff_answer=SET_1.problems[0].solution + "\nper_km_alone = per_km",
        new_columns_answer="proof_new_columns = \"Z'Z t = Z'y\"",
        audit_answer=SET_1.problems[5].solution.replace("Y[:, row] += extra", ""),
        memo_answer="<script>alert('memo')</script> [see](javascript:alert(1))",
    )
    submit(
        "other",
        overcharge_answer=ALTERNATIVE_PROOF,
        audit_answer=ALTERNATIVE_SIMULATION,
        memo_answer=r"From \$5 to \$6, since $e = My$ and $x^{$.",
    )
    # Ana's own file, with her id, her data and her numbers.
    mock.submit("copier.ipynb", mock.solve("ana", **mock.type_numbers("ana")))
    mock.submit("empty.ipynb", "")
    mock.submit("corrupt.ipynb", json.dumps(mock.solve("corrupt"))[:3000])
    renamed = mock.solve("renamed")
    renamed.cells.append(v4.new_code_cell(PRINT_ENVIRONMENT))
    renamed.cells.append(v4.new_raw_cell("<script>alert('raw')</script>"))
    renamed.cells.insert(7, v4.new_code_cell("exit()"))
    mock.submit("Lee_RENAMED_final (2).ipynb.txt", renamed)
    cut = mock.solve("cut")
    kept_ids = {"tariff_answer", "delay_answer", "new-columns_answer"}
    cut.cells = [cell for cell in cut.cells if get_cell_id(cell) in kept_ids]
    cut.cells.append(v4.new_code_cell(SET_1.problems[4].solution))
    mock.submit("cut.ipynb", cut)
    submit("loop", delay_answer=UNINTERRUPTIBLE_LOOP, overcharge_answer="import os\nos._exit(1)")
    submit("twice")
    mock.submit("twice/draft.ipynb", mock.read_handout("twice"))
    mock.submit("stranger.ipynb", mock.solve("ana"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_SECRET", SECRET)
        return mock.mark("--time-limit", 10, "--assign", "copier.ipynb=copier", "--jobs", 2)


@pytest.mark.parametrize(
    ("student_id", "scores", "status", "note"),
    [
        ("ana", [3, 3, 3, 4, 3, 4, None], "to mark by hand", "^$"),
        ("blank", [0] * 7, "marked", "^$"),
        ("part", [2, 0, 3, 4, 3, 0, None], "to mark by hand", "^$"),
        ("other", [3, 3, 3, 4, 3, 4, None], "to mark by hand", "^$"),
        ("copier", [0, 3, 0, 4, 0, 4, None], "to mark by hand", "handed out to ana"),
        ("empty", [None] * 7, "not marked", "is empty"),
        ("corrupt", [None] * 7, "not marked", "is corrupt"),
        ("renamed", [3, 3, 3, 4, 3, 4, None], "to mark by hand", "another name.*raised an error"),
        ("cut", [3, 3, 3, 0, 3, 0, 0], "marked", "deleted in problems 4, 5, 6, 7"),
        ("loop", [3, 3, None, None, 3, 4, None], "to mark by hand", "3 ran for over 10.*4 stopped"),
        ("twice", [None] * 7, "held", "several notebooks that differ"),
        ("absent", [None] * 7, "no submission", "^$"),
    ],
)
def test_mark_scores_each_kind_of_submission(mock, output, student_id, scores, status, note):
    row = mock.read_marks()[student_id]
    assert (mock.read_scores()[student_id], row["status"]) == (scores, status), row["notes"]
    assert re.search(note, row["notes"])
    assert row["notes"] in output
    assert row["total"] == (f"{sum(scores):g}" if status == "marked" else "")


def test_reports_keep_names_and_answers_as_text(mock, output):
    assert "stranger.ipynb names nobody" in output
    names = mock.read_column("name")
    assert [names[student_id] for student_id in NAMES] == [
        *("Núñez, Ana", "'" + NAMES["blank"], NAMES["part"])
    ]
    assert "Núñez, Ana" in mock.read_feedback("ana")
    page = mock.read_feedback("part") + mock.read_feedback("renamed")
    assert "&lt;b&gt;Zoë" in page
    assert "<script>alert" not in page
    assert 'href="javascript' not in page
    assert "Dropping a column changes" in page


def test_secret_is_in_no_file_and_not_in_the_students_environment(mock, output):
    assert "backend_inline" in mock.read_feedback("renamed")  # so the environment was printed
    for path in mock.root.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path
    assert "homework.calls" not in mock.read_feedback("blank")


@pytest.mark.parametrize("problem_set", SETS, ids=lambda problem_set: problem_set.name)
def test_student_copies_hold_no_solution_or_seed(mock, problem_set):
    name, layout = problem_set.name, mock.layout
    key = MockCourse(mock.directory, name).build_key("ana")
    (release,) = (mock.root / "release" / name).iterdir()
    (handout,) = (mock.root / "handouts" / name / "ana").iterdir()
    for path in release, handout, layout.get_class_file_path(name):
        notebook = nbformat.read(path, 4)
        text = "\n".join(cell.source for cell in notebook.cells)
        assert set(notebook.metadata) == {"kernelspec", "hatmatrix"}
        assert set(notebook.metadata.hatmatrix) <= {"version", "set", "student"}
        for cell in notebook.cells:
            assert not cell.get("outputs")
            assert set(cell.metadata) <= {"nbgrader", "deletable", "editable", "jupyter"}
        assert not re.search(r"(?<![.\d])\d{12}|HIDDEN|SOLUTION|homework\.calls", text)
        hidden = [problem_set.data]
        for problem in problem_set.problems:
            hidden += [problem.inputs, problem.comment, *(m[-1] for m in problem.mistakes)]
            hidden += [criterion for *_, criterion in problem.rubric]
            starter = "" if problem.kind == "written" else format_starter(problem)
            hidden += [
                line for line in format_solution(problem).splitlines() if line not in starter
            ]
            for answer in problem.answers:
                assert f"{key.evaluate(problem, answer):.7g}" not in text
        lines = [line.strip() for part in hidden for line in part.splitlines()]
        assert [line for line in lines if len(line) > 15 and line in text] == []
    source = nbformat.read(layout.get_notebook_path("source", name), 4)
    text = "\n".join(cell.source for cell in source.cells)
    assert all(format_solution(problem) in text for problem in problem_set.problems)
    assert format_mark_scheme(problem_set.problems[-1]) in text


@pytest.mark.parametrize("problem_set", SETS[1:], ids=lambda problem_set: problem_set.name)
def test_solutions_run_cleanly_and_earn_full_marks(mock, problem_set):
    mock = MockCourse(mock.directory, problem_set.name)
    mock.submit("ana.ipynb", mock.solve("ana"))
    mock.mark()
    expected = [None if p.kind == "written" else p.points for p in problem_set.problems]
    assert mock.read_scores()["ana"] == expected
    assert mock.read_marks()["ana"]["notes"] == ""


def test_feedback_is_typeset_with_no_network(mock, output, open_page):
    page = open_page(mock.layout.get_feedback_path(SET_1.name, "other").as_uri())
    assert page.locator(".math").count() == page.locator(".math .katex").count() + 1 > 20
    assert page.locator(".katex-error").all_inner_texts() == ["x^{"]
    assert page.get_by_text("From $5 to $6, since").is_visible()
    assert page.locator(".output_png img").count() == 1
    loaded = page.evaluate("[...document.fonts].flatMap(f => f.status == 'loaded' ? f.family : [])")
    assert "KaTeX_Math" in loaded
