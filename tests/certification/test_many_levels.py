"""The quick form of features with many levels solves the same problem as the plain matrix."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import stability_bounds as sb
from stability_bounds.training.erm.indicators import Indicators
from stability_bounds.training.erm.softmax import minimise_softmax


@pytest.mark.parametrize("weighted", [False, True])
def test_indicators_give_scikit_learns_minimiser(weighted):
    rng = np.random.default_rng(0)
    levels = np.eye(60)[rng.integers(60, size=400)] * rng.uniform(0.5, 2, 60)
    features = np.column_stack([rng.normal(size=400), levels - levels.mean(axis=0), np.ones(400)])
    classes, row_weights = rng.integers(5, size=400), rng.uniform(0.5, 1.5, 400) if weighted else None
    quick = Indicators.if_they_pay(features, scores=20)
    assert isinstance(quick, Indicators)
    found = minimise_softmax(0.01, quick, classes, centre=np.zeros((62, 5)), row_weights=row_weights)
    peer = LogisticRegression(C=1 / (400 * 0.01), fit_intercept=False, tol=1e-10, max_iter=1000)
    assert found.weights == pytest.approx(peer.fit(features, classes, row_weights).coef_.T, abs=1e-5)


def test_rows_and_gains_of_indicators_are_those_of_the_matrix():
    rng = np.random.default_rng(0)
    features = np.column_stack(
        [rng.normal(size=(400, 2)), np.eye(60)[rng.integers(60, size=400)] - 0.02, np.ones(400)]
    )
    gains, rows = np.append(rng.integers(3, size=62) / 2, 1), rng.permutation(400)[:300]
    quick, plain = (
        Indicators.if_they_pay(features, scores=20)[rows].scaled(gains),
        (features * gains)[rows][:, gains > 0],
    )
    weights, slopes = rng.normal(size=plain.shape[1]), rng.normal(size=300)
    assert quick @ weights == pytest.approx(plain @ weights)
    assert quick.sums(slopes) == pytest.approx(plain.T @ slopes)


def test_classes_that_lie_apart_are_learnt_beside_a_category_of_many_levels():
    rng = np.random.default_rng(0)
    classes = rng.integers(16, size=800)
    places = np.column_stack([classes % 4, classes // 4]) + rng.normal(size=(800, 2)) / 12
    table = {"X": places, "shop": [f"s{n}" for n in rng.integers(60, size=800)], "y": classes}
    assert sb.certify(table).certificate.error_bound < 0.03
