"""The paper's results against values that were worked out apart from the service."""

import pytest
from pytest import approx

from tests.support.bounds import answer, renamed, worked

WORKED = worked("paper")
NAMES = {
    "p": "order",
    "b": "beta",
    "b1": "beta_mean",
    "b2": "beta_rms",
    "V": "gradient_variance",
    "var": "variance",
    "lam": "strong_convexity",
    "alpha": "holder_exponent",
    "La": "smoothness",
    "L": "smoothness",
    "Lr": "penalty_smoothness",
    "eps": "expected_optimization_error",
    "R": "expected_risk",
    "Re": "minimiser_risk",
    "C": "bernstein_constant",
    "Ct": "excess_power",
    "G": "lipschitz",
    "g0": "initial_gradient",
    "f0": "initial_loss",
    "d1": "initial_distance",
    "eta": "step_size",
    "T": "steps",
    "M": "loss_bound",
}
BETAS = {"b1": "beta_mean", "b2": "beta_rms", "b_unif": "beta_max"}

# The worked result: its id, the inputs that it names otherwise, and where each worked output is in the answer.
RESULTS = {
    "theorem1": ("vector-moment", {"M": "conditional_bound"}, {}),
    "eq3_2": ("scalar-moment", {"M": "conditional_bound"}, {}),
    "theorem2": ("pointwise-gap", {}, {}),
    "theorem3": ("pointwise-gradient-gap", {"M": "gradient_bound"}, {}),
    "remark3": ("expected-gradient-gap", {}, {}),
    "theorem4": ("fast-gap", {"M": "excess_loss_bound"}, {}),
    "lemma5": (
        "expected-excess-risk",
        {},
        {
            "excess": "value",
            "variance": "variance",
            "gamma": "generalization",
            "excess_eq3_12": "printed_form",
        },
    ),
    "corollary6": (
        "strongly-convex-fast-gap",
        {"M": "excess_loss_bound"},
        {"M": "excess_loss_bound", "variance": "variance"},
    ),
    "theorem7": (
        "strongly-convex-excess-risk",
        {"eps": "optimization_error"},
        {"erm_bound": "generalization"},
    ),
    "eq3_13": ("lipschitz-excess-risk", {"G": "objective_lipschitz", "eps": "tolerance"}, {"b": "beta"}),
    "theorem8": ("sgd-smooth-stability", {}, BETAS | {"b2": "value"}),
    "theorem9": ("sgd-nonsmooth-stability", {}, BETAS | {"b2": "value"}),
    "theorem10": ("sgd-strongly-convex-stability", {}, BETAS | {"b2": "value"}),
    "remark9": ("sgd-strongly-convex-uniform-stability", {}, {"b_unif": "value"}),
    "corollary11": ("sgd-smooth-gap", {}, {}),
    "corollary12": ("sgd-nonsmooth-gap", {}, {}),
    "corollary13": ("sgd-strongly-convex-gap", {}, {"D": "distance"}),
    "lemma14": ("marcinkiewicz-zygmund", {}, {}),
    "lemma15": ("erm-stability", {}, {}),
    "lemmaA1": ("mcdiarmid-moment", {}, {}),
    "lemmaA2": ("vector-mean-deviation", {}, {}),
    "lemmaA3": ("vector-mcdiarmid-moment", {}, {}),
    "lemmaA4": ("bernstein", {"M": "absolute_bound"}, {}),
    "lemmaA5": (
        "moments-to-tail",
        {"a": "subgaussian", "b": "subexponential"},
        {"bound": "printed_form", "markov_bound": "markov_form"},
    ),
    "lemmaB1": ("gradient-from-excess-risk", {"x": "excess_risk"}, {}),
    "lemmaB2": ("gradient-from-risk", {"x": "risk"}, {}),
    "lemmaB3": ("self-bounding", {"x": "loss"}, {"c": "constant"}),
}


def inputs_of(case, names=None):
    inputs = renamed(case["input"], NAMES | (names or {}))
    if "indices" in inputs:
        inputs["indices"] = [index - 1 for index in inputs["indices"]]
    return inputs


@pytest.mark.parametrize(
    ("result", "case"), [(result, case) for result in RESULTS for case in WORKED[result]]
)
def test_worked_value(result, case):
    bound_id, names, outputs = RESULTS[result]
    found = answer(bound_id, **inputs_of(case, names))
    numbers = {"value": found.value, "rate": found.rate, **found.terms, **found.details}
    places = {"bound": "value", "rate": "rate"} | outputs
    expected = {name: number for name, number in case["output"].items() if name in places}
    assert expected
    assert {name: numbers[places[name]] for name in expected} == approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("bound_id", "case"),
    [("sgd-smooth-gradient-gap", case) for case in WORKED["corollary11"]]
    + [("sgd-strongly-convex-gradient-gap", case) for case in WORKED["corollary13"]],
)
def test_corollaries_in_gradients(bound_id, case):
    inputs = {name: x for name, x in inputs_of(case).items() if name not in ("loss_bound", "initial_loss")}
    assert answer(bound_id, **inputs).value == approx(case["output"]["gradient_bound"], rel=1e-12)


@pytest.mark.parametrize("case", WORKED["theorem10"])
def test_each_examples_stability(case):
    found = answer("sgd-strongly-convex-stability", **inputs_of(case), per_example=True)
    assert found.beta == approx(case["output"]["beta"], rel=1e-12)


@pytest.mark.parametrize("case", WORKED["remark6"])
def test_largest_count_before_the_indices_are_drawn(case):
    found = answer(
        "sgd-smooth-uniform-stability", **inputs_of(case), step_size=0.5, lipschitz=1, smoothness=1
    )
    expected = case["output"]
    assert (found.guarantee, found.value) == ("high_probability", expected["m"])
    assert found.details["expected_count_square"] == approx(expected["mean_point_sq"])
    assert expected["mean_point_sq"] ** 0.5 < found.details["count_rms"] <= expected["point_bound"]
    assert found.rate == approx(expected.get("rate"))


@pytest.mark.parametrize("case", WORKED["remark8"])
def test_nonsmooth_uniform_stability(case):
    found = answer("sgd-nonsmooth-uniform-stability", **inputs_of(case), step_size=0.5, lipschitz=1)
    assert (found.value, found.details["beta_rms"]) == approx(
        (case["output"]["unif"], case["output"]["point"])
    )


@pytest.mark.parametrize("problem", ["nonsmooth", "smooth", "nonconvex"])
@pytest.mark.parametrize("case", WORKED["remark10"])
def test_lower_bounds_are_rates_without_a_value(problem, case):
    found = answer("stability-lower-rate", **inputs_of(case), problem=problem)
    assert (found.value, found.guarantee) == (None, "rate_only")
    assert found.rate == approx(case["output"][f"rate_{problem}"])


@pytest.mark.parametrize("case", WORKED["lemma16"])
def test_step_expansion(case):
    inputs = inputs_of(case)
    inputs["smoothness"] -= inputs.get("strong_convexity", 0)  # the worked L includes the penalty
    assert answer("step-expansion", **inputs).value == approx(case["output"]["factor"])
