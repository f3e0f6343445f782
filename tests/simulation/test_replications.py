import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hatmatrix as hm
from hatmatrix.simulation import expect
from tests.simulation.samples import BETA, X, draw_designs

ATTRIBUTES = "coef se t p cov s2 s ss_total ss_regression ss_residual r_squared adj_r_squared"


@pytest.mark.parametrize("design", [X, X[:, ::-1] * [1, 1, 2], X + np.eye(8, 3), draw_designs])
@pytest.mark.parametrize("kind", [None, "HC1", "HC3"])
def test_each_replication_equals_the_fit_to_its_sample(design, kind):
    sim = hm.simulate(design, BETA, 2, reps=20_000, errors="skewed")
    designs = sim.statistic(lambda batch: np.broadcast_to(batch.X, (batch.reps, 8, 3)))
    y, studentized = sim.y, sim.statistic(lambda batch: batch.studentized)
    sim = sim.robust(kind) if kind else sim
    for index in 0, 19_999:
        fit = hm.ols_arrays(designs[index], y[index], intercept=False)
        fit = fit.robust(kind) if kind else fit
        for name in [
            *ATTRIBUTES.split(),
            "multiple_r",
            "log_likelihood",
            "aic",
            "fitted",
            "residuals",
        ]:
            assert_allclose(getattr(sim, name)[index], getattr(fit, name), rtol=1e-9, err_msg=name)
        assert_allclose(studentized[index], fit.influence().studentized)
        for hypothesis, alternative in ("x2 = 1, x3 = 0", "two-sided"), ("x2 - x3 = 1", "less"):
            batched, single = (
                sim.test(hypothesis, alternative=alternative),
                fit.test(hypothesis, alternative=alternative),
            )
            assert_allclose(
                [batched.statistic[index], batched.pvalue[index]], [single.statistic, single.pvalue]
            )
            assert (batched.df, batched.rejected[index]) == (single.df, single.rejected)
        assert_allclose(np.transpose(sim.conf_int(0.9))[:, index], fit.conf_int(0.9))
        batched, single = sim.predict([1, 9, 2], level=0.8), fit.predict([1, 9, 2], level=0.8)
        limits = [batched.fit, *batched.mean_interval, *(batched.forecast_interval or ())]
        assert_allclose([column[index] for column in limits], single.iloc[0, :-1].astype(float))
        if not kind:
            assert_allclose(sim.overall_f.pvalue[index], fit.overall_f.pvalue)


def test_forecast_intervals_cover_new_responses():
    sim, rows = hm.simulate(X, BETA, 2), [[1, 9, 2], [1, 3, 3]]
    covered = sim.predict(rows).forecast_interval.covers(sim.new_response(rows))
    assert expect.rate("95%", covered, 0.95).agrees


def test_predict_aligns_x0_by_label():
    sim = hm.simulate(pd.DataFrame(X, columns=["one", "a", "b"]), BETA, 1, reps=10)
    assert_array_equal(sim.predict({"b": 2, "a": 9, "one": 1}).fit, sim.predict([1, 9, 2]).fit)


def test_default_arguments_match_those_of_fit():
    sim = hm.simulate(X, BETA * [1, 0.2, 0.1], 1, reps=200.0)
    assert_array_equal(sim.robust().se, sim.robust("HC3").se)
    assert_array_equal(sim.predict(X[0]).mean_interval, sim.predict(X[0], 0.95).mean_interval)
    for tests, alpha in [
        (sim.overall_f, 0.05),
        (sim.test(R=[0, 1, 0], r=0.3, alpha=0.5), 0.5),
        (sim.test("x2 = 0", alternative="greater", alpha=0.3), 0.3),
    ]:
        assert_array_equal(tests.rejected, tests.pvalue < alpha)
    assert_allclose(sim.test(R=[0, 1, 0], r=0.3).statistic, sim.test("x2 = 0.3").statistic)
    assert sim.overall_f.df == (2, 5)
    limits = sim.conf_int()
    assert limits.covers(limits.lower).all()
    assert limits.covers(limits.upper).all()


def test_x0_may_have_unused_labels_only_in_a_data_frame(six_row_frame):
    sim = hm.simulate(six_row_frame[["x", "z"]], [1, 2], 1, reps=10)
    assert_array_equal(
        sim.predict(six_row_frame).fit, sim.predict(six_row_frame[["x", "z"]].to_numpy()).fit
    )
    for method in sim.predict, sim.new_response:
        with pytest.raises(ValueError, match="x0 has values for 'Intercept'"):
            method({"Intercept": 1, "x": 2, "z": 3})
    with pytest.raises(ValueError, match="x0 and sigma have different labels"):
        sim.new_response(six_row_frame[["x", "z"]], sigma=six_row_frame.z.sort_values())


@pytest.mark.parametrize("design", [X, draw_designs])
def test_predict_on_many_rows_equals_predict_on_each(design):
    sim = hm.simulate(design, BETA, 1, reps=10)
    for variant in sim, sim.robust():
        expected = [variant.predict(row).mean_interval for row in X]
        assert_allclose(variant.predict(X).mean_interval, np.moveaxis(expected, 0, -1))
