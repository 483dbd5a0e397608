"""No set-up ends without a true number or a step that works."""

import copy
import math

import numpy as np
import pytest
from pytest import approx
from scipy.stats import beta

import stability_bounds as sb
from stability_bounds.advice.held_out import held_out
from stability_bounds.catalogue.entries import BOUNDS

LOGISTIC = {"name": "logistic", "feature_norm": 1}
BOUNDED = {"features": 20, "feature_norm": 1}
PLAIN_SGD = {"fit_intercept": False, "tol": None}


def model(name, **params):
    return {"estimator": {"name": name, "params": params}}


def sgd(**settings):
    return {"loss": LOGISTIC, "algorithm": {"name": "sgd", **settings}}


VACUOUS = [
    (model("LogisticRegression", fit_intercept=False) | BOUNDED, "estimator.params.C"),
    (
        model("LogisticRegression", fit_intercept=False, class_weight={"1": 3}) | BOUNDED | {"classes": 4},
        "estimator.params.C",
    ),
    (model("LinearSVC") | BOUNDED, "estimator.params.C"),
    (model("LinearSVC", loss="hinge") | BOUNDED, "estimator.params.C"),
    (model("LinearSVR") | BOUNDED | {"label_bound": 2}, "estimator.params.C"),
    (model("SVC", gamma=0.1), "estimator.params.C"),
    (model("SVR", gamma=0.1) | {"label_bound": 2}, "estimator.params.C"),
    (model("Ridge", fit_intercept=False) | BOUNDED | {"label_bound": 2}, "estimator.params.alpha"),
    (model("KernelRidge", kernel="rbf") | {"label_bound": 2}, "estimator.params.alpha"),
    (model("SGDClassifier", **PLAIN_SGD, max_iter=5) | BOUNDED, "estimator.params.alpha"),
    (model("SGDRegressor", **PLAIN_SGD) | BOUNDED | {"label_bound": 1}, "estimator.params.eta0"),
    (model("RandomForestClassifier"), "estimator.params.max_samples"),
    (model("BaggingRegressor", max_samples=5000) | {"label_bound": 1}, "estimator.params.max_samples"),
    (sgd(steps=20000, step_size=1) | {"n": 200}, "algorithm.step_size"),
    (sgd(epochs=30, step_size=0.1, batch_size=32, sampling="reshuffled"), "algorithm.step_size"),
    (sgd(step_size=[2.0] * 500) | {"loss": LOGISTIC | {"ridge": 1e-4}, "n": 30}, "n"),
    (
        {"loss": {"loss_bound": 1}, "algorithm": {"name": "bagging", "bag_size": 9000, "sensitivity": 1}},
        "algorithm.bag_size",
    ),
]


def changed(request, path, value):
    whole = part = copy.deepcopy(request)
    *outer, name = path.split(".")
    for key in outer:
        part = part[key]
    part[name] = value
    return whole


def assert_each_remedy_delivers(request, found):
    for entry in found.best.entries():
        for remedy in entry.remedies or ():
            after = sb.assess(**changed(request, remedy.input, remedy.suggested)).best[entry.quantity]
            assert not after.vacuous and after.value <= remedy.value * (1 + 1e-9), (entry.quantity, remedy)


@pytest.mark.parametrize(("changes", "input"), VACUOUS)
def test_a_vacuous_bound_has_remedies_in_the_users_own_parameters(changes, input):
    request = {"n": 10_000} | changes
    found = sb.assess(**request)
    assert found.best["gap"].vacuous and input in [remedy.input for remedy in found.best["gap"].remedies]
    assert_each_remedy_delivers(request, found)


def test_too_many_features_are_remedied_by_more_rows_or_fewer_features():
    request = model("Perceptron") | {"n": 2000, "features": 1000, "training_error": 0.1}
    found = sb.assess(**request)
    assert [remedy.input for remedy in found.best["error"].remedies] == ["n"]
    assert {remedy.input for remedy in found.best["error_gap"].remedies} == {"n", "features"}
    assert_each_remedy_delivers(request, found)


def test_no_remedy_promises_an_error_rate_for_a_model_that_is_not_trained_yet():
    found = sb.assess(n=10_000, missed_probability=0.01, **model("RandomForestClassifier"))
    assert found.best["error"].vacuous and found.best["error"].remedies == []
    assert found.headline == "gap" and "max_samples" in found.next_step


@pytest.mark.parametrize("seed", range(40))
def test_any_set_up_has_one_sentence_and_remedies_that_deliver(seed):
    rng = np.random.default_rng(seed)

    def any_of(*options):
        return options[rng.integers(len(options))]

    loss = {
        "name": any_of("logistic", "hinge", "squared", "huber"),
        "feature_norm": 2,
        "ridge": any_of(0, 1e-4),
    }
    run = {"epochs": any_of(1, 5), "step_size": any_of(0.01, 0.4, {"scale": 0.4, "power": 0.5})}
    algorithm = any_of({"name": "sgd", **run}, {"name": "gd", **run}, {"name": "erm"}, {"name": "adam"})
    algorithm = algorithm | any_of({}, {}, {"weight_bound": 3}, {"gradient_norm": 1e-3})
    request = {
        "n": any_of(40, 2000),
        "loss": loss | {"label_bound": any_of(None, 1, 1)},
        "algorithm": algorithm,
    }
    found = sb.assess(**request)
    assert found.next_step.endswith(".") and ". " not in found.next_step
    assert not any(id in found.next_step for id in BOUNDS if "-" in id)
    assert_each_remedy_delivers(request, found)


def test_a_bound_that_the_untrained_model_matches_is_vacuous():
    gap = sb.assess(n=200, **sgd(steps=20000, step_size=1)).best["gap"]
    assert (gap.value, gap.untrained, gap.vacuous) == (approx(37.96, abs=0.01), approx(math.log(2)), True)
    assert gap.trivial > gap.value and str(gap).endswith("no better than the untrained model's 0.6931.")
    found = sb.plan(
        n=4,
        loss={"convex": True, "lipschitz": 1, "loss_bound": 1},
        algorithm={"name": "sgd"},
        comparator={"distance": 10},
    )
    assert found.best.value > 1 and found.best.vacuous and found.best.bound.vacuous
    assert "no better" in found.next_step and "Train" not in str(found)


@pytest.mark.parametrize(
    ("changes", "words", "then"),
    [
        (model("LogisticRegression"), "state `features`", {"features": 20}),
        (sgd(epochs=3, step_size=0.1, momentum=0.9), "momentum", {"features": 20}),
        ({"loss": LOGISTIC, "algorithm": {"name": "adam"}}, "state `features`", {"features": 20}),
        (
            {"loss": LOGISTIC, "algorithm": {"name": "erm", "sample_weights": True}},
            "state `features`",
            {"features": 20},
        ),
        (
            model("Ridge", fit_intercept=False, alpha=1000),
            "State `feature_norm`",
            {"feature_norm": 1, "label_bound": 1},
        ),
        (model("RandomForestRegressor", max_samples=50), "State `label_bound`", {"label_bound": 1}),
    ],
    ids=str,
)
def test_stating_what_the_next_step_asks_for_gives_a_bound(changes, words, then):
    assert words in sb.assess(n=10_000, **changes).next_step
    after = sb.assess(n=10_000, **changes | then)
    assert not after.best[after.headline].vacuous


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (model("XGBClassifier", depth=3), "XGBClassifier"),
        (model("SVC"), "gamma='scale'"),
        (model("Ridge"), "fit_intercept=True"),
    ],
    ids=str,
)
def test_where_nothing_applies_the_one_cause_is_named_with_the_held_out_rows(changes, cause):
    found = sb.assess(n=10_000, **changes)
    assert found.bounds == [] and cause in found.next_step and "hold out 2,000" in found.next_step


@pytest.mark.parametrize("delta", [0.9, 0.5, 0.05, 1e-9])
@pytest.mark.parametrize("n", [1, 10, 55, 1000, 10_000])
def test_the_held_out_margin_covers_the_exact_bound_at_every_count_of_errors(n, delta):
    aside = held_out(n, delta, classifies=True)
    errors = np.arange(aside.rows)
    widest = np.max(beta.isf(delta, errors + 1, aside.rows - errors) - errors / aside.rows)
    assert widest <= aside.margin <= widest + 1 / aside.rows + (delta < 0.01 or delta > 0.5) * 0.15


@pytest.mark.parametrize("stability", [{"beta": 0.0123}, {"gradient_beta": 0.01}, {"model_stability": 0.01}])
def test_all_that_follows_from_a_measured_stability_is_an_estimate(stability):
    loss = {"convex": True, "loss_bound": 1, "lipschitz": 1, "smoothness": 1, "strong_convexity": 0.1}
    setup = {"n": 1000, "loss": loss, "algorithm": {"name": "stated", **stability}}
    claimed, measured = sb.assess(**setup), sb.assess(**changed(setup, "algorithm.observed", True))
    assert [(b.id, b.value) for b in measured.bounds] == [(b.id, b.value) for b in claimed.bounds] != []
    assert {entry.guarantee for entry in measured.bounds} == {"estimate"}
    assert measured.best.entries() == [] and "estimates" in measured.next_step
    curves = sb.curves(**changed(setup, "algorithm.observed", True), vary="n", values=[100, 1000])
    assert {curve.guarantee for curve in curves.curves} == {"estimate"}


def test_each_quantity_has_its_own_next_step_and_a_remedy_gives_what_assess_then_gives():
    found = sb.assess({"name": "LinearSVC"}, n=10_000, features=20, feature_norm=1)
    assert found.next_step == found.best["error_gap"].next_step and "`C`" in found.best["gap"].next_step
    for entry in found.best.entries():
        for remedy in entry.remedies or ():
            if remedy.input == "estimator.params.C":
                changed = {"name": "LinearSVC", "params": {"C": remedy.suggested}}
                after = sb.assess(changed, n=10_000, features=20, feature_norm=1)
                assert after.best[entry.quantity].value == approx(remedy.value)


def test_a_note_on_an_unbounded_loss_asks_for_a_field_that_the_loss_has():
    found = sb.assess(n=1000, features=5, loss={"name": "logistic"}, algorithm={"name": "erm"})
    assert "`feature_norm`" in found.notes[-1] and "loss_bound" not in found.notes[-1]
