"""Settings for every test run, the doctests included."""

import os
from collections import Counter

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

# For the workers and their kernels, which start after this. Each already has a core of its own.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
DEFAULT_PRINT_OPTIONS = np.get_printoptions()
# The slow sweeps, by test name. The default run keeps one case in this many, starting
# with the first. The others are marked `exhaustive`.
SAMPLE_INTERVALS = {
    "test_statements_pass_their_steps": 10,
    "test_derivation_goal_does_not_follow_in_one_step": 10,
    "test_student_answer_passes_only_if_correct": 10,
    "test_solution_passes_and_known_mistakes_fail": 10,
    "test_statement_has_its_verdict": 10,
    "test_a_false_or_undefined_hypothesis_has_no_instance": 5,
    "test_nothing_is_proved_from_hypotheses_that_no_distribution_satisfies": 4,
    "test_inequality_goal_is_marked": 4,
    "test_oversized_expression_gets_a_short_value_error": 4,
    "test_true_identity_is_confirmed": 4,
    "test_typed_numbers_earn_marks_only_on_their_own_data": 5,
    "test_checker_proof_of_each_call_agrees_with_the_reference": 4,
    "test_checker_verdict_on_each_scenario_agrees_with_the_reference": 3,
    "test_derive_fails_if_any_line_or_citation_is_mutated": 3,
    "test_series_that_sympy_sums_wrongly_has_its_true_value": 3,
    "test_check_terminates_on_expensive_input": 3,
    "test_a_large_power_of_an_irrational_sum_terminates": 3,
    "test_solver_uses_unrounded_powers_from_a_formula": 5,
    "test_false_positive_rate_matches_the_level": 4,
    "test_known_mistake_earns_nothing_and_is_named": 5,
    "test_solution_earns_full_marks_and_the_starter_none": 5,
}


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    case_counts: Counter[str] = Counter()
    for item in items:
        name = item.name.partition("[")[0]
        if case_counts[name] % SAMPLE_INTERVALS.get(name, 1):
            item.add_marker(pytest.mark.exhaustive)
        case_counts[name] += 1


@pytest.fixture(autouse=True)
def reset_style() -> None:
    """Lessons and handouts call `use_style`, which must not affect later tests."""
    matplotlib.rcdefaults()
    np.set_printoptions(**DEFAULT_PRINT_OPTIONS)
    pd.reset_option("display.float_format")
