"""Models that were really fitted, on pure noise, and parameters as each version of scikit-learn gives them."""

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import stability_bounds as sb

RNG = np.random.default_rng(0)
N, WIDTH = 400, 300
NOISE, LABELS = RNG.normal(size=(N, WIDTH)), RNG.integers(2, size=N)
UNIT_ROWS = NOISE / np.linalg.norm(NOISE, axis=1)[:, None]
DATA = {"n": 10_000, "features": 20, "feature_norm": 1}

LOGISTIC = {"class_weight": None, "fit_intercept": False, "max_iter": 100, "tol": 1e-4, "warm_start": False}
UNTIL_1_9 = LOGISTIC | {"C": 0.01, "dual": False, "intercept_scaling": 1, "n_jobs": None, "solver": "lbfgs"}
FROM_1_10 = LOGISTIC | dict.fromkeys(("C", "dual", "intercept_scaling"), "deprecated") | {"solver": "auto"}


def by_params(name, params, **more):
    return sb.assess({"name": name, "params": params}, **DATA | more)


def reason(found):
    return next(skipped.reason for skipped in found.skipped if skipped.id == "second-moment-gap")


@pytest.mark.parametrize(
    "params",
    [
        UNTIL_1_9 | {"penalty": "l2", "l1_ratio": None, "multi_class": "auto"},
        UNTIL_1_9 | {"penalty": "l2", "l1_ratio": None, "multi_class": "deprecated"},
        UNTIL_1_9 | {"penalty": "deprecated", "l1_ratio": 0.0},
        FROM_1_10 | {"alpha": 100.0, "l1_ratio": 0.0},
        FROM_1_10 | {"alpha": 1.0, "C": 0.01, "l1_ratio": 0.0},
    ],
    ids=["1.3", "1.5", "1.8", "1.10", "1.10 with C"],
)
def test_each_version_spells_the_same_logistic_regression(params):
    found = by_params("LogisticRegression", params)
    assert found.constants["ridge"] == approx(1 / (0.01 * 10_000))
    plain = by_params("LogisticRegression", {"C": 0.01, "fit_intercept": False})
    assert found.best["gap"].value == approx(plain.best["gap"].value)


def test_a_remedy_and_a_plan_name_the_penalty_that_the_model_has():
    estimator = {"name": "LogisticRegression", "params": FROM_1_10 | {"alpha": 1e-3}}
    assert sb.assess(estimator, **DATA).best["gap"].blame == "estimator.params.alpha"
    planned = sb.plan(estimator, **DATA, comparator={"distance": 2})
    assert planned.best.params["alpha"] == approx(planned.best.ridge * 10_000)
    with pytest.raises(sb.InputError, match="not both"):
        by_params("LogisticRegression", {"C": 2, "alpha": 2})


def test_older_versions_warn_and_solve_the_dual():
    assert by_params("LinearSVC", {"dual": "warn"}).bounds == by_params("LinearSVC", {"dual": True}).bounds
    assert "gap" in by_params("BaggingClassifier", {"base_estimator": "deprecated", "max_samples": 0.1}).best


def test_older_versions_train_newton_cholesky_one_class_against_the_rest():
    params = {"solver": "newton-cholesky", "fit_intercept": False}
    assert "gap" in by_params("LogisticRegression", params, classes=3).best
    assert "gap" not in by_params("LogisticRegression", params | {"multi_class": "auto"}, classes=3).best


@pytest.mark.parametrize("params", [{"solver": "newton-cd"}, {"tol": "auto"}, {"C": [1, 2]}, {"momentum": 1}])
def test_what_is_not_known_costs_only_the_bounds_on_the_loss(params):
    found = by_params("LogisticRegression", {"fit_intercept": False} | params)
    assert [entry.quantity for entry in found.best.entries()] == ["error_gap"]
    assert next(iter(params)) in reason(found)


def test_a_forest_keeps_its_bound_unless_it_reads_levels_off_all_the_rows():
    params = {"max_samples": 0.01, "categorical_features": None}
    assert by_params("RandomForestClassifier", params).best["expected_gap"].value == approx(0.01)
    assert not by_params("RandomForestClassifier", params | {"categorical_features": [0]}).bounds


@pytest.mark.parametrize(
    "first",
    [
        "passthrough",
        None,
        Pipeline([("nothing", "passthrough")]),
        Pipeline([("nothing", None), ("scale", StandardScaler())]),
        FeatureUnion([("none", "drop"), ("all", "passthrough")]),
    ],
    ids=str,
)
def test_columns_are_counted_before_a_projection_whatever_comes_first(first):
    steps = [("first", first), ("project", LinearDiscriminantAnalysis()), ("model", LogisticRegression())]
    model = clone(Pipeline(steps)).fit(NOISE, LABELS)
    assert sb.assess(model, n=N).best["error_gap"].inputs["features"] == WIDTH
    assert sb.certify_linear_model(model, NOISE, LABELS, fixed_in_advance=True).error_bound >= 0.5


def test_columns_that_a_function_picks_may_have_been_picked_by_the_rows():
    def most_telling(rows):
        return np.argsort(-np.abs(rows.T @ (2 * LABELS - 1)))[:3]

    picked = make_column_transformer(("passthrough", most_telling))
    assert not sb.assess(make_pipeline(picked, LogisticRegression()).fit(NOISE, LABELS), n=N).bounds


@pytest.mark.parametrize(("size", "share"), [(2.0, 1), (2, 2 / N), (1, 1), (0.0999, 40 / N), (40, 40 / N)])
def test_a_float_is_a_share_of_the_rows_and_an_integer_a_number_of_them(size, share):
    forest = RandomForestClassifier(max_samples=size)
    for estimator in (forest, {"name": "RandomForestClassifier", "params": {"max_samples": size}}):
        assert sb.assess(estimator, n=N).best["expected_gap"].value == approx(share)


ENSEMBLES = [
    RandomForestClassifier(5, max_samples=0.0999),
    ExtraTreesClassifier(5, bootstrap=True, max_samples=30),
    BaggingClassifier(n_estimators=5, max_samples=0.0999),
]


@pytest.mark.parametrize("model", ENSEMBLES, ids=lambda model: type(model).__name__)
def test_a_fitted_ensemble_gives_the_bags_that_it_drew(model):
    model = clone(model).fit(NOISE, LABELS)
    drawn = len(model.estimators_samples_[0])
    model.set_params(max_samples=0.01, n_estimators=1000)
    found = sb.assess(model, n=N)
    assert found.best["expected_gap"].value == approx(drawn / N)
    assert {entry.inputs["members"] for entry in found.bounds if "members" in entry.inputs} == {5}
    with pytest.raises(sb.InputError, match="fitted on 400 rows"):
        sb.assess(model, n=10 * N)


@pytest.mark.parametrize("weights", [np.full(N, 10.0), np.linspace(0, 2, N)], ids=["large", "of mean 1"])
@pytest.mark.parametrize("model", ENSEMBLES, ids=lambda model: type(model).__name__)
def test_an_ensemble_that_was_fitted_with_weights_has_no_bound(model, weights):
    found = sb.assess(clone(model).fit(NOISE, LABELS, sample_weight=weights), n=N)
    assert not found.bounds and "sample weights" in found.next_step


@pytest.mark.parametrize(
    "model",
    [LinearSVC(C=1e-4), LogisticRegression(C=1e-4, fit_intercept=False), SVC(C=1e-4, gamma=1)],
    ids=lambda model: type(model).__name__,
)
def test_weights_that_moved_a_model_past_its_radius_cost_the_bounds_on_its_loss(model):
    assert "gap" in sb.assess(clone(model).fit(UNIT_ROWS, LABELS), n=N, feature_norm=1).best
    weighted = clone(model).fit(UNIT_ROWS, LABELS, sample_weight=np.full(N, 1e5))
    assert "sample weights" in reason(sb.assess(weighted, n=N, feature_norm=1))


def test_sgd_that_went_on_with_partial_fit_took_steps_that_are_not_described():
    model = SGDClassifier(
        "log_loss", fit_intercept=False, tol=None, max_iter=1, learning_rate="constant", eta0=0.01
    )
    assert "gap" in sb.assess(model.fit(UNIT_ROWS, LABELS), n=N, feature_norm=1).best
    assert "partial_fit" in reason(sb.assess(model.partial_fit(UNIT_ROWS, LABELS), n=N, feature_norm=1))
