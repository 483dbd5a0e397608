import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC, LinearSVR

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.losses import Loss
from stability_bounds.training.erm.minimiser import minimise, shortfall
from stability_bounds.training.erm.softmax import minimise_softmax

LOSSES = [{"name": name} for name in ("logistic", "hinge", "q_hinge", "squared", "huber", "absolute")]
LOSSES.append({"name": "q_hinge", "q": 1.5})


def problem(loss, rows, width, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, width)) / np.sqrt(width)
    labels = features @ rng.normal(size=width) + 0.5 * rng.normal(size=rows)
    return features, np.sign(labels) if loss.family.classifies else labels


@pytest.mark.parametrize("settings", LOSSES, ids=str)
@pytest.mark.parametrize(("rows", "width", "ridge"), [(200, 5, 1e-3), (40, 90, 0.01), (1, 3, 1.0)])
def test_no_other_optimiser_finds_a_lower_objective(settings, rows, width, ridge):
    loss = Loss(**settings, ridge=ridge)
    features, labels = problem(loss, rows, width)
    centre = np.linspace(-1, 1, width)

    def objective(w):
        return loss.value(features @ w, labels).mean() + ridge / 2 * np.sum((w - centre) ** 2)

    found = minimise(loss, features, labels, centre=centre)
    assert found.distance < 1e-5
    assert objective(found.weights) <= minimize(objective, centre, method="L-BFGS-B").fun + 1e-10


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("logistic", LogisticRegression(solver="newton-cholesky")),
        ("hinge", LinearSVC(loss="hinge", random_state=0)),
        ("absolute", LinearSVR(random_state=0)),
    ],
)
@pytest.mark.parametrize("tolerance", [1.0, 0.03, 1e-7])
def test_the_distance_covers_scikit_learns_minimiser(name, reference, tolerance):
    loss = Loss(name=name, ridge=0.01)
    features, labels = problem(loss, 100, 6)
    reference.set_params(C=1.0, fit_intercept=False, tol=1e-11, max_iter=10**6)
    exact = reference.fit(features, labels).coef_.ravel()
    found = minimise(loss, features, labels, tolerance=tolerance)
    assert np.linalg.norm(found.weights - exact) <= found.distance + 1e-8 <= tolerance + 1e-6
    values = [loss.value(features @ w, labels).mean() + 0.005 * w @ w for w in (exact + 0.1, exact)]
    expected = 0.1 * 6**0.5, values[0] - values[1]
    assert shortfall(loss, features, labels, exact + 0.1) == pytest.approx(expected, abs=1e-5)


def test_softmax_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, classes = rng.normal(size=(100, 4)), rng.integers(3, size=100)
    exact = LogisticRegression(fit_intercept=False, tol=1e-12, solver="newton-cg").fit(features, classes)
    found = minimise_softmax(0.01, features, classes, centre=np.zeros((4, 3)))
    assert np.linalg.norm(found.weights - exact.coef_.T) <= found.distance + 1e-8 < 1e-6


@pytest.mark.parametrize("loss", [Loss(name="logistic"), Loss(name="warped_squared", ridge=1.0)])
def test_a_problem_that_is_not_strongly_convex_is_refused(loss):
    with pytest.raises(PreconditionFailed):
        minimise(loss, np.ones((2, 1)), np.ones(2))


def test_a_rough_fit_in_single_precision_is_near_the_minimiser_and_proves_nothing():
    rng = np.random.default_rng(0)
    classes, centre = rng.integers(12, size=1500), np.zeros((8, 12))
    features = (rng.normal(size=(1500, 8)) + 2 * rng.normal(size=(12, 8))[classes]) * np.geomspace(0.1, 5, 8)
    exact = minimise_softmax(1e-3, features, classes, centre=centre)
    rough = minimise_softmax(1e-3, features.astype(np.float32), classes, centre=centre, small_gain=1e-5)
    assert (exact.distance <= 1e-7, rough.distance) == (True, np.inf)
    assert np.linalg.norm(rough.weights - exact.weights) < 0.01 * np.linalg.norm(exact.weights)


@pytest.mark.parametrize("seed", range(6))
def test_a_rough_logistic_fit_leaves_little_to_gain_even_where_scores_overflow(seed):
    rng, ridge = np.random.default_rng(seed), 10.0 ** -(seed + 1)
    features = rng.standard_t(2, size=(600, 10 + 12 * seed)) * 3
    labels = np.sign(features[:, :3].sum(axis=1) + seed % 2 * rng.normal(size=600))
    peer = LogisticRegression(C=1 / (600 * ridge), fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    best = peer.fit(features, labels).coef_[0]
    loss = Loss(name="logistic", ridge=ridge)
    rough = minimise(loss, features.astype(np.float32), labels, small_gain=1e-4).weights
    own, least = (np.logaddexp(0, -labels * (features @ w)).mean() + ridge / 2 * w @ w for w in (rough, best))
    assert own - least < 1e-3
