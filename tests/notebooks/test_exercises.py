"""Every exercise in the course: its solution passes, and its starter and known mistakes do not."""

import re
from itertools import combinations
from pathlib import Path
from string import ascii_lowercase

from hatmatrix import exercises as ex
from hatmatrix.proof import from_json
from hatmatrix.proof.algebra.prover import QUICK_STEP_LIMIT, is_provable
from tests.notebooks.execution import pose_function_exercise

# Rows of ("correct", "incorrect" or "terse", exercise id, answer).
STUDENT_ANSWERS = re.findall(
    r"(?ms)^@ (\w+) (\S+)\n(.*?)(?=^@ |\Z)",
    Path(__file__).with_name("derivation_answers.txt").read_text(encoding="utf-8"),
)


def find_exercise_cells(lesson):
    return [cell for cell in lesson.cells if "exercise" in cell.tags]


def list_wrong_answers(spec):
    """Return each known wrong answer, with the text that its feedback must contain."""
    match spec["kind"]:
        case "number":
            return spec["mistakes"]
        case "derivation":
            start = spec["goal"].partition("=")[0]
            return [(f"{start} = {wrong}", message) for wrong, message in spec["mistakes"]]
    key, names = ("options", ascii_lowercase) if "options" in spec else ("lines", range(1, 99))
    pairs = zip(names, spec[key], strict=False)
    return [(name, reason) for name, (_, reason) in pairs if name != spec["answer"]]


def check_function_exercise(exercise):
    solution, *mistakes = exercise.known_answers
    assert exercise.mark(solution).status == "correct"
    assert mistakes
    assert {exercise.mark(mistake).status for mistake in mistakes} == {"wrong"}


def test_solution_passes_and_known_mistakes_fail(lesson):
    for number, cell in enumerate(find_exercise_cells(lesson), 1):
        (spec,) = cell.exercises
        assert spec["title"].split()[0] == f"{lesson.label}.{number}"
        assert "hide-input" in cell.tags

        answer_cell = lesson.cells[lesson.cells.index(cell) + 1]
        assert (answer_cell.source, list(answer_cell.tags)) == (ex.answer_cell(spec), ["answer"])
        assert answer_cell.outputs[0].data["text/plain"].startswith("unanswered")

        if spec["kind"] == "function":
            check_function_exercise(pose_function_exercise(lesson, cell))
        elif spec["kind"] == "explanation":
            assert spec["points"]
            assert ex.mark(spec, spec["solution"]).status == "compare"
        else:
            assert ex.mark(spec, spec["answer"]).status == "correct", spec["id"]
            if spec["kind"] == "derivation":
                without_reasons = re.sub(r" +\| .*", "", spec["answer"])
                assert ex.mark(spec, without_reasons).status == "correct", spec["id"]
            for answer, message in list_wrong_answers(spec):
                feedback = ex.mark(spec, answer)
                assert (feedback.status, message in feedback.message) == ("wrong", True), answer


def test_derivation_goal_does_not_follow_in_one_step(lesson):
    for spec in lesson.exercises:
        if spec["kind"] == "derivation":
            model = from_json(spec["model"])
            left, right = model.parse_equation(spec["goal"])
            facts = list(model.facts.only(spec["facts"]))
            assert ex.mark(spec, spec["goal"]).status == "unsupported", spec["id"]
            for cited in combinations(facts, min(spec["most_facts"], len(facts))):
                is_implied = is_provable(model.scope, left, right, cited, QUICK_STEP_LIMIT)
                assert not is_implied, (spec["id"], [fact.text for fact in cited])


def test_student_answer_passes_only_if_correct(lesson):
    specs = {spec["id"]: spec for spec in lesson.exercises}
    for label, exercise_id, answer in STUDENT_ANSWERS:
        if exercise_id in specs:
            feedback = ex.mark(specs[exercise_id], answer)
            assert (feedback.status == "correct") == (label == "correct"), (answer, feedback)
            assert label != "terse" or feedback.status == "unsupported", (answer, feedback)


def test_student_answers_name_existing_exercises(lessons_by_filename):
    ids = {spec["id"] for lesson in lessons_by_filename.values() for spec in lesson.exercises}
    assert STUDENT_ANSWERS
    assert {exercise_id for _, exercise_id, _ in STUDENT_ANSWERS} <= ids


def test_exercise_ids_are_unique(lessons_by_filename):
    ids = [spec["id"] for lesson in lessons_by_filename.values() for spec in lesson.exercises]
    assert (
        len(ids)
        == len(set(ids))
        == sum(len(find_exercise_cells(lesson)) for lesson in lessons_by_filename.values())
    )
