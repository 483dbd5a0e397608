import numpy as np
import pytest

from stability_bounds.core.errors import PreconditionFailed


def test_every_recipe_runs_the_slides_settings_and_keeps_its_promise(bench):
    outcome = bench.run("rates", n=[64, 128, 256], repeats=30)
    # The steps at n = 256, the step size's exponent in T, and the promised exponent, from the slides.
    expected = {
        "averaged, logistic": (256, -1 / 2, -1 / 2),
        "averaged, q hinge (q = 1.5)": (256, -1 / 2, -1 / 2),
        "averaged, q hinge (q = 1.25)": (2353, -9 / 14, -1 / 2),
        "averaged, hinge": (65536, -3 / 4, -1 / 2),
        "low noise, q hinge (q = 2)": (256, 0, -1),
        "low noise, q hinge (q = 1.5)": (1626, -7 / 16, -3 / 4),
        "low noise, hinge": (65536, -3 / 4, -1 / 2),
        "last iterate, logistic": (256, 0, -1 / 2),
    }
    assert [fit.label for fit in outcome.fits] == [*expected, "gradient dominance, warped squared"]
    for fit in outcome.fits:
        rows = [row for row in outcome.rows if row.label == fit.label]
        if fit.label in expected:
            steps, power, promised = expected[fit.label]
            assert (rows[-1].steps, fit.promised_exponent) == (steps, promised)
            assert rows[-1].step_size == pytest.approx(fit.step_scale * steps**power)
        slope = np.polyfit(np.log([row.n for row in rows]), np.log([row.excess_risk for row in rows]), 1)[0]
        assert fit.fitted_exponent == pytest.approx(slope)
        assert slope < fit.promised_exponent + 3 * fit.fitted_exponent_standard_error
        assert all(row.excess_risk < (row.expected_excess_risk_bound or np.inf) for row in rows)


@pytest.mark.slow
def test_the_exponent_s_standard_error_is_its_spread_over_seeds(bench):
    request = {
        "data": bench.upload(constant=[1] * 4, y=[0, 0, 1, 1]),
        "loss": {"name": "squared"},
        "recipes": ["last_iterate"],
        "n": [8, 64],
        "repeats": 100,
    }
    fits = [bench.run("rates", seed=seed, **request).fits[0] for seed in range(120)]
    spread = np.std([fit.fitted_exponent for fit in fits])
    assert np.mean([fit.fitted_exponent_standard_error for fit in fits]) == pytest.approx(spread, rel=0.3)


def test_small_samples_leave_out_only_the_recipe_that_needs_larger_ones(bench):
    fits = bench.run("rates", n=[4, 8], repeats=2, data={"synthetic": {"features": 1, "population": 50}}).fits
    assert {fit.recipe for fit in fits} == {"averaged", "last_iterate"}


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({"recipes": ["low_noise"], "data": {"synthetic": {"noise": 0.1}}}, "zero risk"),
        ({"recipes": ["low_noise"], "loss": {"name": "logistic"}}, "zero risk"),
        (
            {"recipes": ["gradient_dominance"], "data": {"synthetic": {"features": 2}}},
            "one synthetic feature",
        ),
        ({"recipes": ["averaged"], "loss": {"name": "warped_squared"}}, "convex"),
        ({"loss": {"name": "hinge", "ridge": 1}}, "without a `ridge`"),
        ({"recipes": ["gradient_dominance"], "n": [10, 100]}, "n = 10 does not exceed"),
    ],
)
def test_a_failed_assumption_is_refused_by_name(bench, request_, reason):
    with pytest.raises(PreconditionFailed, match=reason):
        bench.cost("rates", **request_)
