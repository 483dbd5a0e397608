"""Any linear classifier's certificate, from its training rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler, normalize
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import stability_bounds as sb
from tests.support.certify import two_clouds, word_counts

RNG = np.random.default_rng(0)
CLASSES = RNG.integers(3, size=3000)
ROWS, NAMES = RNG.normal(size=(3000, 4)) + 2.5 * np.eye(4)[CLASSES], np.array([" b", "NA", "a"])[CLASSES]

REGRESSION = {"loss": {"name": "absolute", "ridge": 1}, "feature_norm": 9, "clip": 1}


def certified(model, rows, labels, **options):
    return sb.certify_linear_model(model.fit(rows, labels), rows, labels, fixed_in_advance=True, **options)


def counting(n, errors, features, classes=2, delta=0.05):
    inputs = {"n": n, "errors": errors, "features": features, "classes": classes, "delta": delta}
    return sb.bound("linear-classifier-error", **inputs).value


def test_the_worked_value_comes_from_weights_and_rows():
    """1,500 errors on 10,000 rows of 20 features give 0.233."""
    rows = np.random.default_rng(0).normal(size=(10_000, 20))
    labels = (rows[:, 0] > 0.5) ^ (np.arange(10_000) < 1500)
    found = sb.certify_linear_model(weights=np.eye(20)[0], intercept=-0.5, features=rows, labels=labels)
    assert (found.training_error, found.error_bound) == (0.15, pytest.approx(0.233, abs=5e-4))
    assert (found.method, found.deltas, found.guarantee) == ("counting", {"counting": 0.05}, "estimate")


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(class_weight="balanced"),
        make_pipeline(StandardScaler(), LinearSVC()),
        GridSearchCV(RidgeClassifier(), {"alpha": [1, 10]}, cv=2),
        LinearDiscriminantAnalysis(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_many_classes_are_certified_however_they_were_trained(model):
    found = certified(model, ROWS, NAMES)
    errors = int((model.predict(ROWS) != NAMES).sum())
    assert found.error_bound == pytest.approx(counting(3000, errors, 4, 3))
    assert found.error_bound < 0.2


def test_noise_that_was_selected_on_the_rows_pays_for_every_column():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(200, 3000)), rng.integers(2, size=200)
    model = make_pipeline(SelectKBest(k=10), LogisticRegression())
    found = certified(model, rows, labels)
    assert found.training_error < 0.3
    assert found.vacuous
    assert "many_parameters" in [note.kind for note in found.notes]


def test_possible_features_and_classes_can_only_raise_the_bound():
    model = LogisticRegression().fit(ROWS, CLASSES)
    errors = int((model.predict(ROWS) != CLASSES).sum())
    given = {"weights": model.coef_, "intercept": model.intercept_, "classes": [0, 1, 2]}
    for features, classes, counted in [(1, 2, (4, 3)), (9, 5, (9, 5))]:
        possible = {"possible_features": features, "possible_classes": classes}
        found = sb.certify_linear_model(features=ROWS, labels=CLASSES, **given, **possible)
        assert found.error_bound == pytest.approx(counting(3000, errors, *counted))


def test_an_encoders_possible_levels_must_be_stated():
    frame = pd.DataFrame({"x": ROWS[:, 0], "town": np.resize(["p", "q", "r"], 3000)})
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    model = make_pipeline(encoder, LogisticRegression())
    with pytest.raises(sb.InputError, match=r"state `possible_features`.*4 or more"):
        certified(model, frame, CLASSES == 0)
    errors = int((model.predict(frame) != (CLASSES == 0)).sum())
    found = certified(model, frame, CLASSES == 0, possible_features=6)
    assert found.error_bound == pytest.approx(counting(3000, errors, 6))


def test_the_lesser_of_two_bounds_pays_for_the_choice():
    rows = normalize(ROWS)
    model = LogisticRegression(C=0.005, fit_intercept=False, tol=1e-10)
    training = {"loss": {"name": "softmax"}, "scikit_learn": {"estimator": "LogisticRegression", "C": 0.005}}
    both = certified(model, rows, CLASSES, feature_norm=1, **training)
    alone = {
        method: certified(model, rows, CLASSES, feature_norm=1, **training, method=method, delta=share)
        for method, share in both.deltas.items()
    }
    assert (len(alone), sum(both.deltas.values())) == (2, pytest.approx(0.05))
    assert both.error_bound == min(found.error_bound for found in alone.values())
    assert alone["stability"].distance_to_minimiser < 1e-5
    # The softmax gradient and the margin's slope are each sqrt(2), and the ridge is 1/15.
    assert alone["stability"].terms["bias"] == pytest.approx(2 * 2 / (3000 / 15), rel=1e-4)


def test_sparse_rows_with_more_columns_than_rows_get_all_of_delta_for_stability():
    counts, labels = word_counts(np.random.default_rng(0), 1000, 2000, 10)
    training = {"loss": {"name": "logistic"}, "scikit_learn": {"estimator": "LogisticRegression", "C": 0.01}}
    model = LogisticRegression(C=0.01, solver="liblinear", tol=1e-10)
    found = certified(model, normalize(counts), labels, feature_norm=1, **training)
    assert (found.deltas, found.distance_to_minimiser < 1e-5) == ({"stability": 0.05}, True)
    assert found.training_error == pytest.approx(1 - model.score(normalize(counts), labels))


def test_a_regressor_is_certified_by_stability():
    rows = normalize(two_clouds(np.random.default_rng(0), 2000, 3)[0])
    training = {"loss": {"name": "squared"}, "scikit_learn": {"estimator": "Ridge", "alpha": 200}}
    model, limits = Ridge(alpha=200, fit_intercept=False), {"feature_norm": 1, "label_bound": 1, "clip": 1}
    assert certified(model, rows, rows @ [0.5, 0.3, 0.2], **training, **limits).beats_majority


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SVC(kernel="linear"), {}, "one"),
        (DecisionTreeClassifier(max_depth=1), {}, "not a fitted linear model"),
        (make_pipeline(KBinsDiscretizer(), RidgeClassifier()), {}, "KBinsDiscretizer"),
        (make_pipeline(StandardScaler(), RidgeClassifier()), {"feature_norm": 9}, "fitted to the rows"),
        (RidgeClassifier(), {"method": "stability"}, "stability needs `loss` and `feature_norm`"),
        (PoissonRegressor(), REGRESSION, "PoissonRegressor is not known to predict its linear score"),
        (PLSRegression(), REGRESSION, "PLSRegression is not known"),
        (
            GridSearchCV(make_pipeline(SelectKBest(), Ridge()), {"selectkbest__k": [1, 2]}),
            REGRESSION,
            "GridSearchCV is not known",
        ),
        (make_pipeline(LinearDiscriminantAnalysis(), Ridge()), {}, "regression needs `clip`"),
    ],
)
def test_a_model_that_is_not_covered_is_refused_by_name(model, options, message):
    with pytest.raises(sb.InputError, match=message):
        certified(model, ROWS[:200], CLASSES[:200], **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": None}, "`classes` must list 3 labels"),
        ({"classes": [0, 1, 7]}, "does not list: '2'"),
        ({"classes": [0, 1, "1"]}, "listed twice"),
        ({"intercept": 1}, "1 intercepts for 3"),
        ({"weights": [[1] * 4, [1] * 4, [1]]}, "differ in length"),
        ({"positive": 1}, "`classes`, or else `positive`"),
        ({"features": ROWS[:, :3]}, "4 weights, and the table has 3"),
        ({"features": ROWS * np.nan}, "must be a number"),
        ({"features": ROWS[:, 0]}, "rows of numbers"),
    ],
)
def test_fields_that_do_not_fit_are_refused(change, message):
    given = {"weights": np.eye(4)[:3], "classes": [0, 1, 2], "features": ROWS, "labels": CLASSES}
    with pytest.raises(sb.InputError, match=message):
        sb.certify_linear_model(**given | change)
