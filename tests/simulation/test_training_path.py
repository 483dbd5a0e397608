import numpy as np
import pytest


def test_mean_estimation_follows_its_closed_form(bench):
    n, eta = 20, 0.01
    outcome = bench.run(
        "training-path",
        data=bench.upload(constant=[1] * 4, y=[0, 1, 1, 1]) | {"n": n},
        loss={"name": "squared"},
        algorithm={"name": "gd", "steps": 1000, "step_size": eta},
        checkpoints=4,
        repeats=600,
    )
    mean, variance = 0.5, 0.75 / n  # of the sample's mean sign

    def excess(share):
        return ((1 - share) ** 2 * mean**2 + share**2 * variance) / 2

    assert outcome.reference.norm == pytest.approx(mean)
    assert [row.step for row in outcome.rows] == [1, 10, 100, 1000]
    for row in outcome.rows:
        share, of_ridge = 1 - (1 - eta) ** row.step, 1 / (1 + 1 / (eta * row.step))
        expected = {
            "gap": share * variance,
            "excess_risk": excess(share),
            "optimization_error": excess(share) - share * variance,
            "true_risk": 0.375 + excess(share),
            "ridge_excess_risk": excess(of_ridge),
            "ridge_distance": abs(share - of_ridge) * mean,
        }
        for name, value in expected.items():
            assert abs(getattr(row, name) - value) < 4 * getattr(row, f"{name}_standard_error") < 0.03
        assert row.implicit_ridge == pytest.approx(1 / (eta * row.step))


def test_the_default_run_overfits_within_its_bounds(bench):
    outcome = bench.run("training-path", repeats=5, checkpoints=8)
    first, *_, last = outcome.rows
    assert first.step < outcome.best_step < last.step
    assert first.step < outcome.best_step_by_bound < last.step
    assert last.optimization_error < 0 < first.optimization_error
    for row in outcome.rows:
        assert row.gap < row.expected_gap_bound
        assert row.excess_risk < row.expected_excess_risk_bound


@pytest.mark.parametrize("ridge", [0, 0.05])
def test_the_reference_is_the_best_model_in_the_ball(bench, ridge):
    outcome = bench.run(
        "training-path",
        data=bench.upload(constant=[1] * 4, y=[0, 1, 1, 1]),
        loss={"name": "logistic", "ridge": ridge},
        algorithm={"name": "sgd", "step_size": [0.1, 0.2], "projection_radius": 0.4},
        ridge_solutions=False,
    )
    risk = 0.75 * np.log1p(np.exp(-0.4)) + 0.25 * np.log1p(np.exp(0.4)) + ridge * 0.4**2 / 2
    assert outcome.reference.risk == pytest.approx(risk, abs=1e-6)
    assert outcome.rows[-1].ridge_excess_risk is None


def test_the_trivial_bound_grows_with_the_steps_and_the_untrained_level_does_not(bench):
    rows = bench.run("training-path", algorithm={"name": "gd", "step_size": [0.01, 0.01]}, repeats=2).rows
    # The logistic loss has slope 1/2 at 0, so each step moves the score by at most 0.005.
    assert [row.trivial_gap for row in rows] == pytest.approx(np.log1p(np.exp([0.005, 0.01])))
    assert [row.untrained_risk for row in rows] == pytest.approx([np.log(2)] * 2)
