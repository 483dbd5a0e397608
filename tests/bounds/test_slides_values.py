"""The slides' results against values that were worked out apart from the service."""

import pytest
from pytest import approx

from tests.support.bounds import answer, renamed, value, worked

NAMES = {
    "G": "lipschitz",
    "L": "smoothness",
    "alpha": "holder_exponent",
    "mu": "strong_convexity",
    "M": "loss_bound",
    "eps": "model_stability",
    "eps1": "mean_model_stability",
    "R": "training_risk",
    "risks": "training_risk",
    "p": "young_parameter",
    "T": "steps",
    "eta": "step_size",
    "etas": "step_size",
    "D": "comparator_distance",
    "Fw": "comparator_risk",
    "b0": "initial_loss",
    "opt0": "initial_loss",
    "sub": "suboptimality",
    "beta": "gradient_dominance",
    "m": "minimum_training_risk",
    "opt": "expected_optimization_error",
    "batch": "batch_size",
}


def inputs_of(case):
    inputs = renamed(case["inputs"], NAMES)
    if isinstance(risks := inputs.get("training_risk"), dict):
        inputs["training_risk"] = [risks["scale"] * t ** -risks["power"] for t in range(1, risks["T"] + 1)]
    if isinstance(sizes := inputs.get("step_size"), dict):
        inputs["steps"] = sizes["T"]
        inputs["step_size"] = (
            {"scale": sizes["scale"], "power": sizes["power"]} if sizes["power"] else sizes["scale"]
        )
    if not inputs.pop("replace", True):
        inputs["sampling"] = "mini_batch"
    if inputs.get("batch_size") == "full":
        inputs |= {"sampling": "full_batch", "batch_size": None}
    return inputs


def cases(*functions):
    chosen = [case for case in worked("slides")["examples"] if case["function"] in functions]
    return pytest.mark.parametrize(("inputs", "out"), [(inputs_of(case), case["outputs"]) for case in chosen])


def close(expected):
    return approx(expected, rel=1e-9)


@cases("uniform_convex")
@pytest.mark.parametrize(("iterate", "suffix"), [("last", "last"), ("averaged", "avg")])
@pytest.mark.parametrize("listed", [False, True])
def test_uniform_stability_convex(inputs, out, iterate, suffix, listed):
    sizes = {"step_size": [inputs["step_size"]] * inputs["steps"]} if listed else {}
    found = answer("uniform-stability-convex", **inputs | sizes, iterate=iterate)
    assert (found.value, found.details["distance"]) == close(
        (out[f"uniform_{suffix}"], out[f"argument_{suffix}"])
    )


@cases("uniform_strongly_convex")
def test_uniform_stability_strongly_convex(inputs, out):
    inputs = renamed(inputs, {"lipschitz": "objective_lipschitz", "smoothness": "objective_smoothness"})
    assert value("uniform-stability-strongly-convex", **inputs) == close(out["uniform_last"])


@cases("uniform_nonconvex")
def test_uniform_stability_nonconvex(inputs, out):
    found = answer("uniform-stability-nonconvex", **inputs)
    assert (found.value, found.details["burn_in"]) == close((out["uniform_last"], out["k"]))


@pytest.mark.parametrize("size", [1e-4, 0.003, 0.02, 3])
def test_a_constant_step_has_the_burn_in_of_the_same_steps_listed(size):
    inputs = {"n": 5000, "lipschitz": 1, "smoothness": 2, "loss_bound": 1}
    listed = value("uniform-stability-nonconvex", **inputs, step_size=[size] * 900)
    assert value("uniform-stability-nonconvex", **inputs, step_size=size, steps=900) == close(listed)


@cases("gap_l2", "gap_l1")
def test_gap_from_model_stability(inputs, out):
    bound_id = "on-average-gap" if "model_stability" in inputs else "on-average-lipschitz-gap"
    assert value(bound_id, **inputs) == close(out["gap"])


@cases("model_stability")
def test_on_average_stability(inputs, out):
    last, averaged = (answer("on-average-stability", **inputs, iterate=name) for name in ("last", "averaged"))
    assert (last.value, averaged.value) == close((out["eps_last"], out["eps_avg"]))
    means = [found.details["mean_model_stability"] for found in (last, averaged)]
    assert means == close([out["eps1_last"], out["eps1_avg"]])
    assert value("on-average-stability-closed-form", **inputs) == close(out["eps_closed"])


@cases("model_stability_fixed_p")
def test_lei_ying_form(inputs, out):
    found = answer("on-average-stability-lei-ying", **inputs)
    assert found.value == close(out["eps_last"])
    assert found.details["young_parameter"] == approx(out["p"], rel=1e-4)


@cases("model_stability_eq5")
def test_printed_form(inputs, out):
    assert value("on-average-stability-holder", **inputs) == close(out["eps_last"])


@pytest.mark.parametrize("form", ["", "-closed-form", "-lei-ying", "-holder"])
def test_an_observed_curve_gives_the_same_number_as_an_estimate(form):
    inputs = {"n": 50, "steps": 40, "step_size": 0.1, "smoothness": 1.5, "holder_exponent": 0.5}
    bound = answer(f"on-average-stability{form}", **inputs, training_risk=0.3)
    estimate = answer(f"on-average-stability{form}", **inputs, training_curve=[0.3] * 40)
    assert (bound.guarantee, estimate.guarantee) == ("expectation", "estimate")
    assert "not a guarantee" in estimate.statement
    assert estimate.value == close(bound.value)


@cases("risk_holder")
def test_holder_risk(inputs, out):
    found = answer("sgd-risk", **inputs)
    assert (found.value, found.terms["generalization"]) == close((out["excess"], out["gap"]))
    assert found.details == close({"risk": out["risk"], "effective_ridge": out["lam"]})


@cases("risk_smooth")
@pytest.mark.parametrize("bound_id", ["sgd-smooth-risk", "sgd-risk"])
def test_smooth_risk(inputs, out, bound_id):
    assert value(bound_id, **inputs) == close(out["excess"])


@cases("risk_smooth_noiseless")
def test_noiseless_risk(inputs, out):
    found = answer("sgd-noiseless-risk", **inputs)
    assert (found.value, found.details["step_size"]) == close((out["risk"], out["eta"]))


@cases("risk_lipschitz")
def test_lipschitz_risk(inputs, out):
    assert value("sgd-lipschitz-risk", **inputs | {"step_size": out["eta"]}) == close(out["excess"])
    if "step_size" not in inputs:
        assert answer("sgd-lipschitz-risk", **inputs, step_size=1).details["best_step_size"] == close(
            out["eta"]
        )


@cases("recipe")
def test_recipe(inputs, out):
    found = answer("step-size-recipe", **inputs)
    assert (found.value, found.guarantee) == (None, "rate_only")
    assert list(found.details.values()) == close(
        [out[name] for name in ("T", "eta_shape", "T_exp", "eta_exp", "rate_exp")]
    )


@cases("norm_sure")
def test_certain_norm(inputs, out):
    assert value("sgd-norm", **inputs) == close(out["B"])


@cases("high_probability")
def test_complexity_bounds(inputs, out):
    found = [value(f"complexity-{name}", **inputs) for name in ("norm", "gap", "excess-risk")]
    assert found == close([out["norm"], out["gap"], out["excess_avg"]])


@cases("pl_bound")
def test_gradient_dominance(inputs, out):
    found = [value(f"gradient-dominance-{name}", **inputs) for name in ("excess-risk", "gap")]
    assert found == close([out["excess"], out["gap"]])


@cases("pl_stop")
def test_stopping_rule(inputs, out):
    found = answer("gradient-dominance-stopping", **inputs)
    assert found.value == close(out["excess"])
    assert list(found.details.values()) == close([out["opt_target"], out["grad_sq_target"], out["gd_steps"]])


@cases("risk_gd_last")
def test_last_iterate_of_gd(inputs, out):
    assert value("gd-last-iterate-risk", **inputs) == close(out["excess"])
