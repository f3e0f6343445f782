"""Correct work that the marker cannot run, or finds in an unexpected cell, never gets a final 0."""

import pytest
from nbformat import v4

from publish.homework.notebooks import get_cell_id
from tests.publish.homework.support import PNG

pytestmark = pytest.mark.published

FUNCTION_PROBLEM = '''
[[problem]]
id = "double"
kind = "function"
title = "Double"
points = 1
prompt = "Double it."
inputs = "inputs = [(1,), (2,)]"
solution = """
def double(x):
    return 2 * x
"""

[[problem]]
id = "meaning"'''


def test_failure_of_the_environment_goes_to_marking_by_hand_with_its_cause(quiz):
    quiz.rebuild('\n[[problem]]\nid = "meaning"', FUNCTION_PROBLEM)
    solution = quiz.problem_set.problems[0].solution
    wrong_proof = "proof_weights = \"a'e = a'eps\""
    cases = {
        "module": ({"slope_answer": f"import no_such_plots\n{solution}"}, "No module named"),
        "file": ({"slope_answer": f"open('mine.csv')\n{solution}"}, "FileNotFoundError"),
        "attribute": ({"slope_answer": f"np.old_name\n{solution}"}, "AttributeError"),
        "slow": ({"slope_answer": f"import time\ntime.sleep(60)\n{solution}"}, "over 4 s"),
        "inner": ({"double_answer": "def double(x):\n import numba_x\n return 2 * x"}, "numba_x"),
        "slowcall": ({"double_answer": "def double(x):\n while True: pass"}, "3 ran for over 4 s"),
        "harmless": ({"slope_answer": f"{solution}\nimport no_such_plots"}, "No module named"),
        "wrong": ({"slope_answer": "import no_such_plots", "weights_answer": wrong_proof}, ""),
        "typo": ({"slope_answer": "stretch = noise = 99\nprint(strech)"}, "raised an error"),
    }
    quiz.enrol(*cases)
    for student_id, (changes, _) in cases.items():
        quiz.submit(f"{student_id}.ipynb", quiz.solve(student_id, meaning_answer="", **changes))
    quiz.mark("--time-limit", 4, "--jobs", 1)
    assert quiz.read_scores() == {
        **{student_id: [None, 3, 1, 0] for student_id in ["module", "file", "attribute", "slow"]},
        **{student_id: [2, 3, None, 0] for student_id in ["inner", "slowcall"]},
        "harmless": [2, 3, 1, 0],
        "wrong": [None, 0, 1, 0],
        "typo": [0, 3, 1, 0],
    }
    for student_id, (_, cause) in cases.items():
        assert cause in quiz.read_column("notes")[student_id]
    assert "Not answered" not in quiz.read_feedback("module").partition("2. Residuals")[0]


def test_work_in_an_unexpected_cell_is_run_or_passed_to_the_instructor(quiz):
    quiz.enrol("ana", "copier", "later", "prompt", "text", "photo")
    solution = quiz.problem_set.problems[0].solution
    renamed = 'fit = ols("length ~ x", data)\nstretch, noise = fit.coef["x"], fit.s'
    edited = quiz.solve("ana", slope_answer=renamed)
    suffixes = {"setup": "\nfrom hatmatrix import ols", "data": "\ndata['x'] = data.load"}
    for cell in edited.cells:
        cell.source += suffixes.get(get_cell_id(cell), "")
    quiz.submit("ana.ipynb", edited)
    quiz.submit("copier.ipynb", edited)  # the code runs on the copier's data, not on Ana's
    for student_id, create_cell in ("later", v4.new_code_cell), ("text", v4.new_markdown_cell):
        notebook = quiz.solve(student_id, slope_answer="stretch = ...")
        notebook.cells.append(create_cell(solution))
        quiz.submit(f"{student_id}.ipynb", notebook)
    in_prompt = quiz.read_handout("prompt")
    in_prompt.cells[-2].source += "\n\nIt is the typical miss."
    quiz.submit("prompt.ipynb", in_prompt)
    image = f"data:image/png;base64,{PNG}"
    quiz.submit("photo.ipynb", quiz.solve("photo", meaning_answer=f"![photo.png]({image})"))
    assert "ana: Some of our cells differed" in quiz.mark("--assign", "copier=copier")
    assert quiz.read_scores() == {
        **{student_id: [2, 3, None] for student_id in ["ana", "copier", "photo"]},
        **{student_id: [None, 3, None] for student_id in ["later", "text"]},
        "prompt": [0, 0, None],
    }
    assert "It is the typical miss." in quiz.read_feedback("prompt")
    assert f'src="{image}"' in quiz.read_feedback("photo")
