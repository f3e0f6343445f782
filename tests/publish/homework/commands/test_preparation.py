"""`build` and `handouts`: paths, the roster, an instructor's own files, and the class file."""

import base64
import json

import nbformat
import pytest

from hatmatrix._handout_data import decode_pool
from publish.homework.class_file import load_pool
from publish.homework.datasets import load_dataset
from tests.publish.homework.support import PNG, MockCourse, run_command

pytestmark = pytest.mark.published

EXAM = """
version = 1
title = "Exam"
introduction = "Sales. ![map](figures/the%20map.png) ![absent](absent.png)"
data = '''
data = pd.read_csv("houses.csv", keep_default_na=False, dtype={"zip": str})
data["wage"] = hm.load("wages").select_dtypes("number").iloc[:, 0].head(3)
'''
[[problem]]
id = "count"
kind = "number"
title = "Count"
points = 2
answers = ["regions", "digits"]
prompt = "Count the regions, and the digits of a zip code."
solution = "regions, digits = data.region.nunique(), data.zip.str.len().min()"

[[problem]]
id = "sign"
kind = "choice"
title = "Sign"
points = 1
prompt = "Which?"
options = ["Negative", "Positive"]
answer = "b"
mistakes = [["a", "Prices are never negative."]]
"""


def test_private_set_uses_its_own_files_unchanged(tmp_path):
    sets = tmp_path / "sets"
    (sets / "figures").mkdir(parents=True)
    (sets / "exam.toml").write_text(EXAM)
    (sets / "houses.csv").write_text("region,zip\nNA,02102\nEU,02101\nAS,10001\n")
    (sets / "figures" / "the map.png").write_bytes(base64.b64decode(PNG))
    exam = MockCourse(tmp_path, "exam")
    assert "the image absent.png is not in" in exam.build("--problems", sets)
    exam.enrol("ana", "bo", "cy")
    assert f"![map](data:image/png;base64,{PNG})" in exam.read_handout("ana").cells[2].source
    exam.submit("ana.ipynb", exam.solve("ana", count_answer="regions, digits = 3, 5"))
    exam.submit("bo.ipynb", exam.solve("bo", sign_answer="choice_sign = 'A'"))
    exam.submit("cy.ipynb", exam.solve(exam.read_class_file("cy"), sign_answer="choice_sign = 2"))
    exam.mark()
    assert exam.read_scores() == {"ana": [2, 1], "bo": [2, 0], "cy": [2, None]}
    assert exam.read_column("notes") == dict.fromkeys(["ana", "bo", "cy"], "")
    assert "Prices are never negative." in exam.read_feedback("bo")


@pytest.mark.parametrize("path", ["~/course", "$HOME/course"])
def test_build_expands_a_quoted_home_directory(write_example, tmp_path, monkeypatch, path):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    write_example()
    run_command("build", path, "--problems", "~/sets")
    assert (tmp_path / "course" / "source" / "spring" / "spring.ipynb").exists()


def test_dropped_student_leaves_the_marks_file_and_keeps_their_work(quiz):
    quiz.enrol("ana", "bo")
    quiz.submit("bo.ipynb", quiz.solve("bo"))
    quiz.mark()
    assert "No longer on the roster: 'bo'" in quiz.enrol("ana")
    assert list(quiz.read_marks()) == ["ana"]
    quiz.import_roster("id\nbo\n", "--add")
    assert quiz.read_scores() == {"ana": [None] * 3, "bo": [2, 3, None]}


def test_class_file_gives_each_student_their_own_data_and_names_nobody(quiz):
    usernames = [f"pupil{number}x" for number in range(12)]
    rows = [f"70000{n},{name},Surname{n},{name}@uni.example" for n, name in enumerate(usernames)]
    quiz.import_roster("\n".join(["Student ID,Username,Last Name,Email", *rows]))
    pool = load_pool(quiz.layout, "spring")
    for number, username in enumerate(usernames):
        expected = load_dataset(quiz.layout, "spring", f"70000{number}")
        assert pool.select_dataset(f" {username.upper()}") == expected
    path = quiz.layout.get_class_file_path("spring")
    content = decode_pool(pool.content)
    readable = path.read_text("utf-8").replace(pool.content, "") + json.dumps(content["tables"])
    for secret in "pupil", "70000", "Surname", "uni.example", "rng.uniform", "fit.coef":
        assert secret not in readable
    assert len({table for table, _ in content["tables"]}) == len(content["seeds"]) == 40
    nbformat.validate(nbformat.read(path, 4))

    posted = path.read_bytes()
    output = quiz.import_roster("\n".join(["id", *(f"late{n}" for n in range(30))]), "--add")
    assert path.read_bytes() == posted
    assert "would share data in it" in output
    assert "share" not in quiz.import_roster("id\nlate0\n", "--add", "--new-class-file")
    pool = load_pool(quiz.layout, "spring")
    assert len({pool.find_slot(f"late{number}") for number in range(30)}) == 30


def test_class_file_is_marked_on_the_data_that_the_student_saw(quiz):
    quiz.import_roster("id,email\n" + "".join(f"{s},{s}@uni.example\n" for s in "abcde"))
    pool = load_pool(quiz.layout, "spring")

    def solve_as(identifier):
        namespace = {}
        notebook = quiz.solve(quiz.read_class_file(identifier))
        for cell in notebook.cells[3:8]:
            exec(cell.source if cell.cell_type == "code" else "", namespace)
        numbers = f"stretch, noise = {float(namespace['stretch'])}, {float(namespace['noise'])}"
        return quiz.solve(notebook, slope_answer=numbers)

    assert pool.field == "email"
    quiz.submit("a.ipynb", solve_as("A@uni.example"))
    quiz.submit("b.ipynb", solve_as("b"))  # their id, where the file asks for the email address
    quiz.submit("c.ipynb", solve_as("a@uni.example"))
    quiz.submit("d.ipynb", solve_as("d@uni.exampel"))
    quiz.submit("e.ipynb", quiz.read_class_file(""))
    assert "was sent by c, but its notebook has student_id = 'a@uni.example'" in quiz.mark()
    assert [quiz.read_column("status")[name] for name in "cd"] == ["held", "held"]
    quiz.mark("--assign", "c.ipynb=c", "--assign", "d.ipynb=d")
    scores = quiz.read_scores()
    assert [scores[name][0] for name in "abcde"] == [2, 2, 0, 2, 0]
    assert scores["e"] == [0, 0, 0]
