import copy
import math

import numpy as np
import pytest
from pytest import approx
from sklearn import linear_model, svm

import stability_bounds as sb
from stability_bounds.advice.setup import EXAMPLE
from stability_bounds.catalogue.entries import BOUNDS
from stability_bounds.core.losses import Loss

LOGISTIC = {"name": "logistic", "feature_norm": 1}
SGD = EXAMPLE["algorithm"]


def assess(client, **changes):
    response = client.post("/v1/assess", json=EXAMPLE | changes)
    assert response.status_code == 200, response.text
    return response.json()


def reasons(found):
    return {skipped["id"]: skipped["reason"] for skipped in found["skipped"]}


def test_the_example_gives_its_best_bound_and_accounts_for_every_result(client):
    found = assess(client)
    gap = found["best"]["gap"]
    assert (round(gap["value"], 4), gap["id"], gap["via"]) == (
        0.0687,
        "second-moment-gap",
        ["model-stability-convex"],
    )
    assert (found["best"]["expected_gap"]["value"], found["best"]["expected_gap"]["guarantee"]) == (
        approx(0.02),
        "expectation",
    )
    assert sorted(entry["id"] for entry in found["bounds"] + found["skipped"]) == sorted(BOUNDS)
    assert gap["value"] == min(bound["value"] for bound in found["bounds"] if bound["quantity"] == "gap")


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"loss": LOGISTIC, "algorithm": SGD | {"iterate": "averaged"}, "comparator": {"distance": 2}},
        {"loss": LOGISTIC | {"ridge": 0.1}, "algorithm": SGD | {"sampling": "reshuffled"}},
        {"loss": LOGISTIC | {"ridge": 0.1}, "algorithm": {"name": "erm"}, "comparator": {"distance": 2}},
    ],
)
def test_each_bound_is_what_its_own_endpoint_gives_for_its_inputs(client, changes):
    for bound in assess(client, **changes)["bounds"]:
        assert client.post(f"/v1/bounds/{bound['id']}", json=bound["inputs"]).json()["value"] == approx(
            bound["value"]
        )


def test_a_stability_that_may_fail_takes_half_of_delta(client):
    def theorem_2(sampling):
        return next(
            b
            for b in assess(client, algorithm=SGD | {"sampling": sampling})["bounds"]
            if b["id"] == "pointwise-gap"
        )

    random, certain = theorem_2("with_replacement"), theorem_2("reshuffled")
    assert (random["inputs"]["delta"], certain["inputs"]["delta"]) == (0.025, 0.05)
    assert "95% over the sample and the indices" in random["statement"]
    assert random["inputs"]["beta_rms"] > 0.02 * math.sqrt(2)


def test_no_result_that_supplies_a_fact_needs_another_ones():
    supplied = {fact for bound in BOUNDS.values() for fact in bound.supplies}
    assert not supplied & {
        fact for bound in BOUNDS.values() if bound.supplies for fact in bound.reads.values()
    }


def test_two_sided_leaves_out_the_one_sided_results(client):
    found = assess(client, two_sided=True, loss=LOGISTIC)
    assert "absolute" in found["best"]["gap"]["statement"]
    assert reasons(found)["rademacher-gap"] == "it bounds one side only"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"momentum": 0.9, "step_size": 0.1}, "momentum"),
        ({"name": "adam"}, "adaptive"),
        ({"sample_weights": True}, "sample weights"),
        ({"early_stopping": True}, "data-dependent stopping"),
    ],
)
def test_what_no_stability_result_covers_is_never_ignored(client, changes, words):
    found = assess(client, algorithm=SGD | changes)
    assert (found["best"], found["bounds"]) == ({}, [])
    assert words in reasons(found)["model-stability-convex"]
    projected = assess(client, loss=LOGISTIC, algorithm=SGD | changes | {"projection_radius": 2})
    assert [bound["id"] for bound in projected["bounds"]] == ["rademacher-expected-gap", "rademacher-gap"]


def test_an_unpenalised_intercept_voids_strong_convexity(client):
    found = assess(client, loss=LOGISTIC | {"ridge": 0.1, "fit_intercept": True}, algorithm={"name": "erm"})
    assert found["best"] == {}
    assert "intercept" in reasons(found)["model-stability-minimiser"]


def test_a_named_loss_has_its_constants_derived(client):
    loss = {"name": "squared", "feature_norm": 2, "label_bound": 3, "ridge": 0.5}
    assert assess(client, loss=loss, algorithm={"name": "erm"})["constants"] == approx(
        {
            "radius": 3,
            "lipschitz": 18,
            "loss_bound": 40.5,
            "smoothness": 4,
            "holder_exponent": 1,
            "ridge": 0.5,
        }
    )


def test_logistic_regressions_c_is_converted_and_its_default_intercept_is_not_overlooked(client):
    loss = LOGISTIC | {"estimator": "LogisticRegression", "C": 1}
    found = assess(client, n=100, loss=loss, algorithm={"name": "erm"})
    assert (found["constants"]["ridge"], found["best"]) == (approx(0.01), {})
    assert "fit_intercept=False" in found["notes"][0]
    measured = {"name": "erm", "gradient_norm": 1e-4}
    by_c = assess(client, n=100, loss=loss | {"fit_intercept": False}, algorithm=measured)
    assert (
        by_c["bounds"] == assess(client, n=100, loss=LOGISTIC | {"ridge": 0.01}, algorithm=measured)["bounds"]
    )


def test_a_penalised_intercept_counts_as_a_feature(client):
    loss = {"name": "hinge", "feature_norm": 1, "estimator": "LinearSVC", "C": 0.01}
    assert assess(client, loss=loss, algorithm={"name": "erm"})["constants"]["lipschitz"] == approx(
        math.sqrt(2)
    )


def test_a_measured_error_is_never_taken_to_hold_for_other_samples(client):
    found = assess(client, loss=LOGISTIC | {"ridge": 0.1}, algorithm={"name": "erm", "gradient_norm": 0})
    assert {bound["guarantee"] for bound in found["bounds"]} == {"high_probability"}


def test_a_measured_error_that_can_choose_between_bounds_halves_delta(client):
    found = assess(client, loss=LOGISTIC | {"ridge": 0.1}, algorithm=SGD | {"optimization_error": 1e-4})
    deltas = {bound["id"]: bound["inputs"].get("delta") for bound in found["bounds"]}
    assert deltas["approximate-minimiser-gap"] == deltas["rademacher-gap"] == 0.025


def test_the_loss_range_follows_from_the_initial_loss(client):
    loss = {"convex": True, "lipschitz": 1, "smoothness": 1, "initial_loss": 1}
    assert assess(client, loss=loss, algorithm=SGD | {"steps": 100})["constants"]["loss_bound"] == approx(2)


def test_a_long_schedule_is_bounded_in_closed_form(client):
    def expected_gap(steps):
        algorithm = SGD | {
            "steps": steps,
            "step_size": {"scale": 0.01, "power": 0.5},
            "sampling": "reshuffled",
        }
        return assess(client, loss=EXAMPLE["loss"] | {"strong_convexity": 0.05}, algorithm=algorithm)["best"][
            "expected_gap"
        ]["value"]

    assert expected_gap(10**6) < expected_gap(10**6 + 1) < 1.0001 * expected_gap(10**6)
    assert expected_gap(10**12) == approx(2 / (10000 * 0.05))


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (linear_model.LogisticRegression(C=0.3, tol=1e-10), "logistic"),
        (svm.LinearSVC(C=0.3, tol=1e-10), "q_hinge"),
        (svm.LinearSVR(C=0.03, loss="squared_epsilon_insensitive", tol=1e-10, random_state=0), "squared"),
        (linear_model.Ridge(alpha=7), "squared"),
        (linear_model.RidgeClassifier(alpha=7), "squared"),
        (
            linear_model.SGDClassifier("log_loss", alpha=0.3, tol=None, max_iter=3000, random_state=0),
            "logistic",
        ),
        (
            linear_model.SGDClassifier("squared_hinge", alpha=3, tol=None, max_iter=3000, random_state=0),
            "q_hinge",
        ),
        (
            linear_model.SGDRegressor(
                alpha=0.3, learning_rate="optimal", tol=None, max_iter=3000, random_state=0
            ),
            "squared",
        ),
    ],
    ids=lambda part: type(part).__name__,
)
def test_the_converted_ridge_weight_is_the_one_that_scikit_learn_fits(model, loss):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(40, 3)) / 2
    labels = np.sign(rows[:, 0] + rng.normal(size=40) / 2)
    weights = model.set_params(fit_intercept=False).fit(rows, labels).coef_.ravel()
    params = {name: value for name, value in model.get_params().items() if value != "deprecated"}
    penalty = {"C": params["C"]} if "C" in params else {"alpha": params["alpha"]}
    named = {"name": loss, "estimator": type(model).__name__, "feature_norm": 1, **penalty}
    ridge = sb.assess(n=40, loss=named, algorithm={"name": "gd", "steps": 1, "step_size": 1}).constants[
        "ridge"
    ]
    assert Loss(name=loss).slope(rows @ weights, labels) @ rows / 40 == approx(
        -ridge * weights, rel=0.01, abs=1e-4
    )


@pytest.mark.parametrize(
    ("changes", "blamed"),
    [
        ({"algorithm": SGD | {"step_size": 1}}, "algorithm.step_size"),
        ({"algorithm": SGD | {"step_size": {"scale": 2, "power": 0.1}}}, "algorithm.step_size.scale"),
        ({"algorithm": {"name": "stated", "beta": 0.5}}, "algorithm.beta"),
        ({"n": 2, "algorithm": {"name": "stated", "beta": 1e-4}, "delta": 1e-6}, "n"),
        (
            {
                "n": 5,
                "loss": LOGISTIC | {"estimator": "LogisticRegression", "C": 100, "fit_intercept": False},
                "algorithm": {"name": "erm"},
            },
            "loss.C",
        ),
    ],
)
def test_each_remedy_cures_a_vacuous_best(client, changes, blamed):
    gap = assess(client, **changes)["best"]["gap"]
    assert gap["vacuous"] and gap["blame"] == blamed
    for remedy in gap["remedies"]:
        remedied = part = copy.deepcopy(EXAMPLE | changes)
        *outer, name = remedy["input"].split(".")
        for step in outer:
            part = part[step]
        part[name] = remedy["suggested"]
        gap = assess(client, **remedied)["best"]["gap"]
        assert not gap["vacuous"] and gap["value"] <= remedy["value"] * (1 + 1e-12)


def test_curves_keep_the_given_c_fixed_as_n_varies(client):
    setup = {
        "n": 100,
        "loss": {"name": "hinge", "feature_norm": 1, "estimator": "LinearSVC", "C": 0.01},
        "algorithm": {"name": "erm"},
    }
    found = client.post(
        "/v1/assess/curves", json={"setup": setup, "vary": "n", "values": [100, 10000]}
    ).json()
    # lambda = 1/(C n), the intercept makes the norm sqrt(2), and the dual solver leaves at most tol.
    loss = {"name": "hinge", "feature_norm": math.sqrt(2)}
    algorithm = {"name": "erm", "optimization_error": 1e-4}
    by_ridge = [
        assess(client, n=n, loss=loss | {"ridge": 100 / n}, algorithm=algorithm) for n in (100, 10000)
    ]
    wanted = "approximate-minimiser-gap"
    assert next(curve["values"] for curve in found["curves"] if curve["id"] == wanted) == approx(
        [bound["value"] for answer in by_ridge for bound in answer["bounds"] if bound["id"] == wanted]
    )


@pytest.mark.parametrize(
    ("changes", "pointer"),
    [
        ({"loss": LOGISTIC | {"C": 1}}, "/loss"),
        ({"loss": LOGISTIC | {"estimator": "Ridge", "alpha": 1}}, "/loss/estimator"),
        ({"loss": LOGISTIC | {"estimator": "LogisticRegression", "alpha": 1, "C": 1}}, "/loss/C"),
        ({"loss": {"name": "logistic"}}, "/loss/feature_norm"),
        ({"algorithm": SGD | {"name": "newton"}}, "/algorithm/name"),
        ({"algorithm": SGD | {"step_size": [1, 1]}}, "/algorithm/step_size"),
        ({"algorithm": SGD | {"sampling": "mini_batch", "batch_size": 10001}}, "/algorithm/batch_size"),
        ({"algorithm": {"name": "stated"}}, "/algorithm/beta"),
        (
            {"algorithm": SGD | {"projection_radius": 1}, "comparator": {"distance": 2}},
            "/comparator/distance",
        ),
    ],
)
def test_a_set_up_that_contradicts_itself_is_refused(client, changes, pointer):
    problem = client.post("/v1/assess", json=EXAMPLE | changes).json()
    assert (problem["status"], problem["errors"][0]["pointer"]) == (422, pointer)


def test_epochs_stand_for_steps_and_stay_fixed_as_n_varies(client):
    run = {"name": "sgd", "step_size": 0.01, "batch_size": 32}
    by_epochs = assess(client, algorithm=run | {"epochs": 3})
    assert by_epochs["bounds"] == assess(client, algorithm=run | {"steps": 938})["bounds"]
    body = {"setup": EXAMPLE | {"algorithm": run | {"epochs": 3}}, "vary": "n", "values": [320, 32000]}
    found = client.post("/v1/assess/curves", json=body).json()["curves"]
    assert next(curve["values"] for curve in found if curve["id"] == "expected-gap") == approx(
        [0.06 / 32] * 2
    )


def test_bounded_weights_scale_the_minimisers_stability(client):
    loss = {"name": "hinge", "feature_norm": 1, "ridge": 0.1}
    exact = assess(client, loss=loss, algorithm={"name": "erm", "weight_bound": 3})
    assert exact["best"]["expected_gap"]["value"] == approx(2 * 3 / (10000 * 0.1))
    assert exact["constants"]["radius"] == approx(math.sqrt(3 / 0.1))
    assert not any("excess" in bound["quantity"] for bound in exact["bounds"])
    near = assess(client, loss=loss, algorithm={"name": "adam", "weight_bound": 3, "gradient_norm": 1e-3})
    assert (near["best"]["gap"]["id"], near["best"]["gap"]["terms"]["optimization"]) == (
        "weighted-minimiser-gap",
        approx(0.02),
    )


def test_softmax_takes_its_classes_from_the_set_up(client):
    found = assess(client, loss={"name": "softmax", "feature_norm": 1}, classes=10, features=5)
    assert found["best"]["expected_gap"]["value"] == approx(2 * 2 * 0.01)
    assert found["best"]["gap"]["untrained"] == approx(math.log(10))
    assert found["best"]["error_gap"]["inputs"]["classes"] == 10
    assert (
        next(bound for bound in found["bounds"] if bound["id"] == "rademacher-gap")["inputs"]["scores"] == 10
    )
    assert set(assess(client, loss=LOGISTIC, classes=10, features=5)["best"]) == {"error_gap"}


def test_two_bounds_on_the_error_rate_share_delta(client):
    def deltas(**more):
        found = assess(client, loss=LOGISTIC, training_error=0.07, n=100, **more)["bounds"]
        return [(b["inputs"]["delta"], b["inputs"]["errors"]) for b in found if b["quantity"] == "error"]

    assert deltas(features=2) == deltas(bits=24) == [(0.05, 7)]
    assert deltas(features=2, bits=24) == [(0.025, 7)] * 2
