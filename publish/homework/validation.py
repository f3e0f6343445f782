"""Checking a set's data and solutions before any student sees it."""

from importlib.metadata import PackageNotFoundError, distribution
from typing import Any

from nbformat import NotebookNode

from hatmatrix import homework
from publish.homework import HomeworkError
from publish.homework.answer_key import AnswerKey
from publish.homework.datasets import draw_sample_data
from publish.homework.notebooks import format_solution, get_cell_id
from publish.homework.problem_sets import Problem, ProblemSet, add_error_context


def collect_call_results(problem: Problem, function: Any) -> Any:
    """Return what the check cell would report if a student had written `function`."""
    reps = homework.REPS if problem.kind == "simulation" else 0
    return homework.calls({"function": function}, "function", problem.inputs, reps).answer


def get_reference_answer(key: AnswerKey, problem: Problem) -> Any:
    match problem.kind:
        case "number":
            return {name: key.evaluate(problem, name) for name in problem.answers}
        case "choice":
            return key.get_letter(problem)
        case "derivation":
            return problem.solution
        case _:
            return collect_call_results(problem, key.build_function(problem))


def fill_in_solutions(handout: NotebookNode, problem_set: ProblemSet) -> NotebookNode:
    """Put the set's solutions in the answer cells of `handout`."""
    solutions = {
        problem.answer_cell_id: format_solution(problem) for problem in problem_set.problems
    }
    for cell in handout.cells:
        cell.source = solutions.get(get_cell_id(cell) or "", cell.source)
    return handout


def validate_problem_set(problem_set: ProblemSet) -> None:
    """Raise unless the seed alone determines the data, and the solutions earn full marks."""
    for package in problem_set.packages:
        try:
            distribution(package)
        except PackageNotFoundError:
            raise HomeworkError(
                f"{problem_set.path}: `packages` lists {package!r}, which is not installed. "
                f"Run: python3 run.py uv add --group homework {package}"
            ) from None
    dataset = draw_sample_data(problem_set)
    if dataset != draw_sample_data(problem_set):
        raise HomeworkError(f"{problem_set.path}: data: draw every random number from `rng`.")
    key, second_key = AnswerKey(problem_set, dataset), AnswerKey(problem_set, dataset)
    for problem in problem_set.problems:
        if problem.kind == "written" or not problem.points:
            continue
        location = problem_set.locate(problem)
        with add_error_context(location):
            answer = get_reference_answer(second_key, problem)
        mark = key.mark_answer(problem, answer)
        if mark.score != problem.points:
            raise HomeworkError(
                f"{location}: the solution does not earn full marks. {mark.message}"
            )
