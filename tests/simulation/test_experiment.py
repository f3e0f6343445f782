import zlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import hatmatrix as hm
from hatmatrix.simulation import expect
from tests.simulation.samples import BETA, X, draw_designs


def test_different_seeds_and_batches_share_no_draws():
    seeds = 0, 1, 2, (0, 0), (0, 1), (1, 0), 2**32, 2**70
    sims = [hm.simulate(X, BETA, 1, reps=20_000, seed=seed) for seed in seeds]
    draws = [sim.errors.ravel() for sim in sims] + [sims[0].new_response([0, 0, 0])]
    draws.append(sims[0].statistic(lambda batch: batch.rng.standard_normal(batch.reps)))
    assert len(np.unique(np.concatenate(draws))) == sum(map(len, draws))


def test_errors_have_the_given_sigma_and_correlation():
    sd, lags = np.linspace(1, 3, 8), np.abs(np.subtract.outer(range(8), range(8)))
    for correlation in -0.6, (-0.6) ** lags:
        errors = hm.simulate(X, BETA, sd, correlation=correlation).errors
        assert expect.covariance("V", errors, np.outer(sd, sd) * (-0.6) ** lags).agrees


def test_sigma_and_extra_mean_may_depend_on_a_random_design():
    def square(designs):
        return designs[..., 1] ** 2

    sim = hm.simulate(draw_designs, BETA, lambda X: 1 + square(X), extra_mean=square, reps=20_000)
    scaled = sim.statistic(lambda b: (b.y - b.X @ BETA - square(b.X)) / (1 + square(b.X)))
    assert expect.distribution("N(0, 1)", scaled.ravel(), stats.norm()).agrees
    with pytest.raises(ValueError, match="sigma varies by row"):
        sim.new_response([1, 2, 3])
    y0 = sim.new_response([1, 2, 3], sigma=5, extra_mean=4)
    assert expect.distribution("y0", y0, stats.norm(0, 5)).agrees


def test_dataframe_design_supplies_coefficient_names():
    frame = pd.DataFrame(X, columns=["one", "a", "b"])
    sim = hm.simulate(frame, {"b": -2, "a": 0.5, "one": 1}, 1, reps=10)
    assert_array_equal(sim.coef, hm.simulate(X, BETA, 1, reps=10).coef)
    assert_allclose(sim.test("a = 0").pvalue, sim.p[:, 1])


def test_simulate_copies_its_arguments():
    design, beta, sigma = X.copy(), BETA.copy(), np.ones(8)
    sim = hm.simulate(design, beta, sigma, reps=10)
    before = sim.y
    design[0], beta[0], sigma[0] = 9, 9, 9
    assert_array_equal(sim.y, before)


def test_random_streams_of_a_seed_are_stable():
    """Lessons store their outputs, and learners quote them. Each purpose has its own stream."""

    def make_rng(seed, *key):
        sequence = np.random.SeedSequence(seed, spawn_key=(len(seed), *key))
        return np.random.Generator(np.random.SFC64(sequence))

    sim, size = hm.simulate(X, BETA, 1), 2**16 // 8
    assert repr(sim) == "<100,000 replications of a fit with n = 8, k = 3>"
    for batch in 0, 1:
        assert_array_equal(sim.errors[batch * size], make_rng([0], 1, batch).standard_normal(8))
    assert sim.statistic(lambda b: b.rng.random(b.reps))[size] == make_rng([0], 2, 1).random()
    key = zlib.crc32(np.array([0, 0, 0], "<f4").tobytes())
    assert sim.new_response([0, 0, 0])[0] == make_rng([0], 3, key).standard_normal()
    size = 4 * size // 3
    sim = hm.simulate(draw_designs, BETA, 1, reps=size + 1, seed=(5, 6))
    assert_array_equal(
        sim.statistic(lambda b: b.X)[size], draw_designs(make_rng([5, 6], 0, 1), 1)[0]
    )


def test_array_returned_by_the_error_sampler_is_not_modified():
    shared_buffer = np.ones((100, 8))
    hm.simulate(
        X, BETA, 1, reps=10, errors=lambda rng, shape: shared_buffer[: shape[0]], correlation=0.5
    )
    assert (shared_buffer == 1).all()
    cache = {}
    hm.simulate(
        X, BETA, 3, reps=10, errors=lambda _, shape: cache.setdefault(shape, np.ones(shape))
    )
    assert all((draws == 1).all() for draws in cache.values())


@pytest.mark.parametrize(
    ("formula", "columns", "extra"),
    [
        ("y ~ x + z", ["x", "z"], "'Intercept'"),
        ("y ~ 0 + x + z", ["x"], "'z'"),
        ("y ~ x * z", ["z", "x"], "'Intercept', 'x:z'"),
    ],
)
@pytest.mark.parametrize("convert", [pd.Series, dict])
def test_beta_with_a_label_that_x_lacks_is_refused(six_row_frame, formula, columns, extra, convert):
    fit = hm.ols(formula, six_row_frame)
    with pytest.raises(ValueError, match=f"^beta has values for {extra}, but"):
        hm.simulate(six_row_frame[columns], convert(fit.coef), fit.s)
    sim = hm.simulate(fit.X, convert(fit.coef[::-1]), 1e-9, reps=1)
    assert_allclose(sim.coef[0], fit.coef, rtol=1e-6)


@pytest.mark.parametrize("name", ["sigma", "extra_mean", "correlation"])
def test_row_labels_must_match_those_of_x(six_row_frame, name):
    lags = np.abs(np.subtract.outer(range(6), range(6)))
    argument = pd.DataFrame(0.5**lags) if name == "correlation" else six_row_frame.z
    design = six_row_frame[["x"]].assign(one=1)

    def simulate(design, argument):
        return hm.simulate(design, [1, 2], **{"sigma": 1, name: argument}, reps=5).y

    assert_array_equal(simulate(design, argument), simulate(design, argument.to_numpy()))
    for mismatched in design[::-1], design.set_axis(range(1, 7)):
        with pytest.raises(ValueError, match=f"^X and {name} have different labels"):
            simulate(mismatched, argument)
