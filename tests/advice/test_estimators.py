"""What is claimed of scikit-learn's estimators, against the installed version."""

import warnings

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.base import clone, is_classifier
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, SGDClassifier, SGDRegressor
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

import stability_bounds as sb
from stability_bounds.advice.facts import facts_of
from stability_bounds.advice.scikit_learn.known import KNOWN
from stability_bounds.advice.setup import ESTIMATOR_EXAMPLE, Setup
from stability_bounds.core.schedules import Schedule

INSTALLED = dict(all_estimators())
N, FEATURES = 300, 4
DATA = {"n": N, "features": FEATURES, "feature_norm": 1}
PLAIN_SGD = {"fit_intercept": False, "tol": None, "max_iter": 2, "shuffle": False}


def sample(model, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(N, FEATURES))
    rows /= np.linalg.norm(rows, axis=1)[:, None]
    signal = rows[:, 0] + rng.normal(size=N) / 3
    if not is_classifier(model):
        return rows, signal.clip(-1, 1)
    return rows, np.where(signal > 0.2, 1, -1) if classes == 2 else np.digitize(signal, [-0.3, 0.3])


def request(model, **more):
    return DATA | ({} if is_classifier(model) else {"label_bound": 1}) | {"estimator": model} | more


def facts(model, **more):
    with np.errstate(all="ignore"):
        return facts_of(Setup(**request(model, **more)))


def default(name):
    with warnings.catch_warnings(action="ignore"):
        return INSTALLED[name]()


def test_the_contracts_example(client):
    found = client.post("/v1/assess", json=ESTIMATOR_EXAMPLE).json()
    assert found["best"]["error_gap"]["value"] == approx(0.10563117775329184)
    assert found["best"]["error"]["value"] == approx(0.233375)
    assert (found["headline"], found["held_out"]["rows"]) == ("error", 2000)
    assert "gap" not in found["best"]


def test_every_linear_model_of_scikit_learn_is_known():
    linear = {name for name, kind in INSTALLED.items() if kind.__module__.startswith("sklearn.linear_model")}
    assert linear - set(KNOWN) == {"SGDOneClassSVM"}


@pytest.mark.parametrize("name", sorted(KNOWN.keys() & INSTALLED.keys()))
def test_every_parameter_is_understood_or_immaterial_and_has_its_default(name):
    model, known = default(name), KNOWN[name]
    assert known.classifies == is_classifier(model)
    if known.parameters is not None:
        installed, unread = known.parameters.read(model.get_params())
        assert unread == []
        respelt = {"alpha", "solver"} if name == "LogisticRegression" else set()  # by version 1.10
        assert installed.model_dump(exclude=respelt) == known.parameters().model_dump(exclude=respelt)
    by_name = sb.assess(**request(model) | {"estimator": {"name": name}})
    assert by_name.bounds == sb.assess(**request(model)).bounds


@pytest.mark.parametrize("name", sorted(KNOWN.keys() & INSTALLED.keys()))
def test_what_is_counted_as_linear_predicts_by_affine_scores(name):
    model = default(name).set_params(**({"kernel": "linear"} if name == "SVC" else {}))
    if "error_gap" not in sb.assess(**request(model)).best:
        assert not is_classifier(model) or "Forest" in name or "Trees" in name or "Bagging" in name
        return
    rows = np.random.default_rng(0).integers(2, size=(N, 6)).astype(float)
    with warnings.catch_warnings(action="ignore"):
        predicted = model.fit(rows, rows[:, :3].sum(axis=1) + rows[:, 3] * rows[:, 4] > 1.5).predict(rows)
    assert SVC(kernel="linear", C=1e6).fit(rows, predicted).score(rows, predicted) == 1


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        (
            LogisticRegression(fit_intercept=False),
            {
                "fit_intercept": True,
                "l1_ratio": 1,
                "penalty": "l1",
                "class_weight": "balanced",
                "solver": "saga",
            }
            | {"C": np.inf, "max_iter": 3, "dual": True},
        ),
        (
            LinearSVC(),
            {"penalty": "l1", "multi_class": "crammer_singer", "class_weight": "balanced", "max_iter": 5},
        ),
        (LinearSVR(loss="squared_epsilon_insensitive"), {"epsilon": 0.1, "dual": True}),
        (
            Ridge(fit_intercept=False),
            {"fit_intercept": True, "positive": True, "solver": "lsqr", "alpha": 0, "max_iter": 2},
        ),
        (
            SGDClassifier(**PLAIN_SGD),
            {
                "tol": 1e-3,
                "early_stopping": True,
                "average": True,
                "learning_rate": "adaptive",
                "warm_start": True,
            }
            | {"loss": "perceptron", "penalty": "l1", "class_weight": {1: 2}, "fit_intercept": True},
        ),
        (SVC(gamma=1), {"gamma": "scale", "kernel": "poly", "class_weight": "balanced"}),
        (RandomForestClassifier(), {"bootstrap": False, "class_weight": {1: 2}, "warm_start": True}),
        (
            BaggingClassifier(DecisionTreeClassifier()),
            {"estimator": SVC(), "estimator__class_weight": "balanced"},
        ),
    ],
    ids=lambda part: type(part).__name__,
)
def test_a_parameter_that_voids_the_bounds_on_the_loss_is_named(model, changes):
    assert "gap" in sb.assess(**request(model)).best
    for name, value in changes.items():
        if name == "penalty" and name not in model.get_params():  # gone from LogisticRegression in 1.10
            continue
        found = sb.assess(**request(clone(model).set_params(**{name: value})))
        assert {entry.quantity for entry in found.bounds} <= {"error_gap"}
        assert next(
            skipped.reason for skipped in found.skipped if skipped.id == "second-moment-gap"
        ).startswith(name)


def test_a_parameter_that_is_not_known_is_named_and_a_bad_one_is_refused():
    found = sb.assess(**DATA, estimator={"name": "LinearSVC", "params": {"c": 0.1}})
    assert [entry.quantity for entry in found.best.entries()] == ["error_gap"]
    assert any("'c'" in note for note in found.notes)
    with pytest.raises(sb.InputError) as refusal:
        sb.assess(**DATA, estimator={"name": "LinearSVC", "params": {"C": -1}})
    assert refusal.value.pointer == "/estimator/params/C"


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-12])
@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (LogisticRegression(fit_intercept=False, C=0.1), 2),
        (LogisticRegression(fit_intercept=False, C=0.1, class_weight={0: 4}), 3),
        (LogisticRegression(fit_intercept=False, solver="newton-cg", class_weight={1: 5}), 2),
        (LogisticRegression(fit_intercept=False, solver="newton-cholesky"), 3),
        (LogisticRegression(solver="liblinear", intercept_scaling=2, class_weight={1: 3}), 2),
        (LinearSVC(C=0.1), 2),
        (LinearSVC(C=0.1, dual=True, class_weight={1: 3}, random_state=0), 2),
        (LinearSVC(C=0.1, loss="hinge", random_state=0, max_iter=10**5), 2),
        (LinearSVR(C=0.1, random_state=0, max_iter=10**5), None),
        (LinearSVR(C=0.1, loss="squared_epsilon_insensitive"), None),
        (Ridge(alpha=5, fit_intercept=False, solver="sparse_cg"), None),
        (RidgeClassifier(alpha=5, fit_intercept=False, class_weight={1: 3}), 2),
    ],
    ids=lambda part: type(part).__name__,
)
def test_a_solver_ends_within_the_error_that_is_paid_for(model, classes, tol):
    model = clone(model).set_params(tol=tol)
    rows, labels = sample(model, classes)
    known = facts(model, classes=classes)
    loss, ridge = known.learner.loss, known.values["ridge"]
    by_class = getattr(model, "class_weight", None) or {}
    weights = np.array([by_class.get(label, 1) for label in labels])

    def fitted(solver):
        with warnings.catch_warnings(action="ignore"):
            solver.fit(rows, labels)
        return np.append(
            solver.coef_, solver.intercept_ / model.intercept_scaling if model.fit_intercept else []
        )

    design = np.c_[rows, np.full(N, model.intercept_scaling)] if model.fit_intercept else rows

    def objective(w):
        if classes == 3:
            scores = design @ w.reshape(3, -1).T
            losses = logsumexp(scores, axis=1) - scores[np.arange(N), labels]
        else:
            losses = loss.value(design @ w, labels)
        return np.mean(weights * losses) + ridge * (w @ w) / 2

    found = fitted(model)
    is_smooth = loss.name not in ("hinge", "absolute")
    least = minimize(objective, found, method="BFGS" if is_smooth else "Nelder-Mead", tol=1e-9).fun
    assert objective(found) - least <= known.objective_error + 1e-15
    assert np.linalg.norm(found) <= known.values["radius"]


@pytest.mark.parametrize("tol", [1e-4, 1e-10])
def test_lbfgs_ends_within_the_error_that_is_paid_for_on_single_precision_rows(tol):
    model = LogisticRegression(C=1e-5, fit_intercept=False, tol=tol)
    known = facts(model, feature_norm=30)
    exact = clone(model).set_params(solver="newton-cholesky", tol=1e-12)

    def objective(w, rows, labels):
        return np.logaddexp(0, -labels * (rows @ w)).mean() + known.values["ridge"] * (w @ w) / 2

    for seed in range(10):
        rows, labels = sample(model, seed=seed)
        single = (30 * rows).astype(np.float32)
        rows = single.astype(float)
        found, least = (
            objective(fitted.coef_[0].astype(float), rows, labels)
            for fitted in (model.fit(single, labels), exact.fit(rows, labels))
        )
        assert found - least <= known.objective_error


@pytest.mark.parametrize(
    ("loss", "model"),
    [
        ({"name": "logistic", "C": 0.01}, LogisticRegression(C=0.01, fit_intercept=False)),
        ({"name": "softmax", "C": 0.01, "classes": 3}, LogisticRegression(C=0.01, fit_intercept=False)),
        ({"name": "hinge", "C": 0.01}, LinearSVC(C=0.01, loss="hinge")),
        ({"name": "q_hinge", "C": 0.01}, LinearSVC(C=0.01)),
        ({"name": "absolute", "C": 0.01}, LinearSVR(C=0.01)),
        ({"name": "squared", "C": 0.01}, LinearSVR(C=0.01, loss="squared_epsilon_insensitive")),
        ({"name": "squared", "alpha": 50}, Ridge(alpha=50, fit_intercept=False)),
        ({"name": "squared", "alpha": 50}, RidgeClassifier(alpha=50, fit_intercept=False)),
    ],
    ids=str,
)
@pytest.mark.parametrize("weights", [{}, {"weight_bound": 2}], ids=str)
def test_an_estimator_that_the_loss_names_pays_for_its_default_tolerance(loss, model, weights):
    name, limits = type(model).__name__, {"feature_norm": 1, "label_bound": 1}
    in_loss = sb.assess(
        n=N,
        features=FEATURES,
        loss=loss | limits | {"estimator": name, "fit_intercept": model.fit_intercept},
        algorithm={"name": "erm"} | weights,
    )
    estimator = {"name": name, "params": model.get_params()} | weights
    whole = sb.assess(n=N, features=FEATURES, classes=loss.get("classes"), estimator=estimator, **limits)
    assert "gap" in whole.best
    assert {one.id: one.value for one in in_loss.bounds} == approx(
        {one.id: one.value for one in whole.bounds}
    )


def test_without_features_logistic_regression_is_only_known_to_descend():
    loss = {"name": "logistic", "feature_norm": 1, "fit_intercept": False}
    named = loss | {"estimator": "LogisticRegression", "C": 0.001}

    def gap(loss, **measured):
        return sb.assess(n=100_000, loss=loss, algorithm={"name": "erm"} | measured).best.gap

    # On enough columns, every coordinate of the first gradient is below tol, and lbfgs does not move at all.
    wide = LogisticRegression(C=1e-3, fit_intercept=False).fit(np.eye(2000) / 3, np.arange(2000) % 2)
    assert not wide.coef_.any()
    # The minimiser is within sqrt(ln 2/0.01) of 0, and the output within sqrt(2 ln 2/0.01) of that.
    radius = np.sqrt(np.log(2) / 0.01) * (1 + np.sqrt(2))
    assert gap(named).value == approx(radius * (2 + np.sqrt(np.log(20) / 2)) / np.sqrt(100_000))
    assert gap(named, gradient_norm=1e-4).value == approx(0.057, abs=5e-4)
    assert gap(loss | {"ridge": 0.01}).value == approx(0.037, abs=5e-4)
    assert gap(loss | {"estimator": "SGDClassifier", "alpha": 0.01}) is None


def test_liblinear_may_see_fewer_columns_than_are_counted_and_then_takes_the_primal_solver():
    def error(dual):
        return facts(LinearSVC(C=1000, dual=dual), features=N + 1).objective_error

    assert error("auto") == error(False) > error(True)


def test_the_tolerance_is_paid_for():
    def near_minimiser(**params):
        model = LogisticRegression(C=0.001, fit_intercept=False, solver="newton-cholesky", **params)
        found = sb.assess(estimator=model, n=100_000, features=1, feature_norm=1)
        assert any("converged" in note for note in found.notes)
        return next(entry.value for entry in found.bounds if entry.id == "approximate-minimiser-gap")

    # The model may be 1e-4/lambda = 0.01 from the minimiser, which moves each of two losses by that.
    assert near_minimiser() - near_minimiser(tol=1e-10) == approx(0.02, abs=5e-4)


def test_a_fitted_model_that_did_not_converge_gets_no_bound_on_its_loss():
    model = LinearSVC(loss="hinge", C=1e4, random_state=0)
    with pytest.warns(Warning, match="converge"):
        model.fit(*sample(model))
    assert [entry.quantity for entry in sb.assess(**request(model)).best.entries()] == ["error_gap"]


@pytest.mark.parametrize(
    "model",
    [
        SGDClassifier(alpha=0.01),
        SGDClassifier("log_loss", alpha=2),
        SGDClassifier("squared_hinge", learning_rate="constant", penalty=None),
        SGDClassifier("huber", learning_rate="invscaling", alpha=0.1),
        SGDRegressor(alpha=0.1),
        SGDRegressor("huber", learning_rate="optimal", alpha=0.1, epsilon=0.3),
        SGDRegressor("squared_epsilon_insensitive", epsilon=0, alpha=0.1),
        SGDRegressor("epsilon_insensitive", epsilon=0, alpha=0.1),
    ],
    ids=lambda model: model.loss,
)
def test_sgd_takes_the_steps_that_are_bounded(model):
    rows, labels = sample(model.set_params(**PLAIN_SGD))
    known = facts(model)
    loss, w = known.learner.loss, np.zeros(FEATURES)
    for step, size in enumerate(Schedule.of(known.values["step_size"], known.values["steps"]).sizes()):
        row, label = rows[step % N], labels[step % N]
        w = w - size * (loss.slope(row @ w, label) * row + loss.ridge * w)
    if model.alpha > 1:  # the first step is larger than 1/alpha, where scikit-learn clips its decay
        assert "radius" not in known.values
    else:
        assert model.fit(rows, labels).coef_.ravel() == approx(w, rel=1e-6)


@pytest.mark.parametrize("max_iter", [-1, 5])
@pytest.mark.parametrize(
    "model",
    [SVC(gamma=2, C=0.01), SVC(kernel="linear", C=0.1, class_weight={1: 9}), SVR(gamma="auto", C=0.003)],
)
def test_libsvms_scores_stay_within_the_bound(model, max_iter):
    with warnings.catch_warnings(action="ignore"):
        model = clone(model).set_params(max_iter=max_iter).fit(*sample(model))
    scores = getattr(model, "decision_function", model.predict)(sample(model, seed=1)[0])
    assert np.abs(scores).max() <= facts(model).values["radius"]


def test_a_kernel_is_a_linear_model_on_the_unit_ball():
    by_kernel = sb.assess(n=N, label_bound=1, estimator=KernelRidge(kernel="rbf", alpha=30))
    loss = {"name": "squared", "kernel": True, "label_bound": 1, "ridge": 30 / N}
    assert by_kernel.bounds == sb.assess(n=N, loss=loss, algorithm={"name": "erm"}).bounds
    for model in (SVC(), SVC(gamma=1)):
        assert "error_gap" not in sb.assess(**request(model)).best
    assert "error_gap" not in sb.assess(**request(SVC(kernel="linear"), classes=3)).best
    assert (
        "error_gap"
        not in sb.assess(
            n=N, features=4, loss={"name": "hinge", "kernel": True}, algorithm={"name": "adam"}
        ).best
    )


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(max_samples=0.05),
        ExtraTreesClassifier(bootstrap=True, max_samples=15),
        BaggingClassifier(max_samples=15, bootstrap=False, max_features=0.5),
        RandomForestRegressor(max_samples=15, min_samples_leaf=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_replacing_a_row_changes_only_the_members_whose_bags_hold_it(model):
    model.set_params(n_estimators=8, random_state=0)
    (rows, labels), (others, other_labels) = sample(model), sample(model, seed=1)
    bags = model.fit(rows, labels).estimators_samples_
    outside = np.setdiff1d(np.arange(N), np.concatenate(bags))
    rows[outside], labels[outside] = others[outside], other_labels[outside]
    predict = "predict_proba" if is_classifier(model) else "predict"
    assert np.array_equal(
        getattr(model, predict)(others), getattr(clone(model).fit(rows, labels), predict)(others)
    )
    sensitivity = 1 if is_classifier(model) else 4
    assert sb.assess(**request(model)).best["expected_gap"].value == approx(sensitivity * len(bags[0]) / N)


def test_a_bag_of_1_is_all_the_rows_since_json_has_no_1_point_0():
    found = sb.assess(n=N, estimator={"name": "BaggingClassifier", "params": {"max_samples": 1}})
    assert found.best["expected_gap"].value == 1


def test_the_schema_lists_the_estimators_with_their_parameters(client):
    listed = client.get("/openapi.json").json()["components"]["schemas"]["ScikitLearnModel"]["x-estimators"]
    assert listed["LogisticRegression"]["parameters"]["C"]["default"] == 1
    assert all("description" in field for model in listed.values() for field in model["parameters"].values())
