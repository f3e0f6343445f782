import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import hatmatrix as hm
from hatmatrix.simulation import expect
from tests.simulation.samples import BETA, X, draw_designs


@pytest.mark.parametrize("design", [X, draw_designs])
def test_results_are_independent_of_the_thread_count(design):
    single, batched = (hm.simulate(design, BETA, 1, reps=50_000, threads=t) for t in (1, 5))
    assert_array_equal(single.coef, batched.coef)
    assert_array_equal(single.se, batched.se)


def test_working_memory_is_constant_in_reps():
    def measure_working_memory(reps):
        tracemalloc.start()
        hm.simulate(X, BETA, 1, reps=reps, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - reps * 5 * 8

    assert measure_working_memory(1_000_000) < 1.2 * measure_working_memory(100_000)


def test_new_responses_at_different_rows_are_independent():
    sim = hm.simulate(X, BETA, 1, reps=20_000)
    assert expect.independence("y0", sim.new_response(X[0]), sim.new_response(X[1])).agrees
    with pytest.raises(ValueError, match="positive"):
        sim.new_response(X[0], sigma=-1)


def test_simulate_handles_one_replication_and_many_batches():
    assert hm.simulate(X, BETA, 1, reps=1).coef.shape == (1, 3)
    sim = hm.simulate(np.ones(2**15 + 1), 0, 1, reps=131, errors="uniform")
    assert_allclose(sim.coef[:, 0], sim.statistic(lambda batch: batch.y.mean(axis=1)))
    assert_array_equal(
        sim.statistic(lambda batch: np.full(batch.reps, batch.reps)), [2] * 130 + [1]
    )


def test_results_and_design_are_read_only():
    sim = hm.simulate(X, BETA, 1, reps=10)
    for edit in lambda: sim.coef.fill(0), lambda: sim.statistic(lambda batch: batch.X.fill(0)):
        with pytest.raises(ValueError, match="read-only"):
            edit()


def test_new_response_accepts_numbers_or_functions():
    sim = hm.simulate(X, BETA, 2, reps=10, extra_mean=7)
    errors = (sim.new_response(X[:2]) - X[:2] @ BETA - 7) / 2
    actual = sim.new_response(X[:2], sigma=lambda rows: 1 + rows[:, 1], extra_mean=[3, 4])
    assert_allclose(actual, X[:2] @ BETA + [3, 4] + errors * [1, 2])
    assert_allclose(
        hm.simulate(X, BETA, lambda X: 1 + X[:, 1], reps=10).errors, sim.errors * (1 + X[:, 1]) / 2
    )


@pytest.mark.parametrize("design", [X, draw_designs])
def test_regenerated_batches_have_exactly_the_stored_fits(design):
    sim = hm.simulate(design, BETA, 2, reps=20_000, correlation=0.3, extra_mean=np.arange(8) % 2)
    assert_array_equal(sim.statistic(lambda batch: batch.coef), sim.coef)
    assert_array_equal(sim.statistic(lambda batch: batch.r_squared), sim.r_squared)


def test_blas_is_single_threaded_only_during_a_run():
    def get_thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def record_thread_counts(batch):
        observed.append(get_thread_counts())
        return batch.s2

    observed = []
    with threadpool_limits(2):
        before = get_thread_counts()
        hm.simulate(X, BETA, 1, reps=10).statistic(record_thread_counts)
        assert observed[-1] <= {1}
        assert get_thread_counts() == before
