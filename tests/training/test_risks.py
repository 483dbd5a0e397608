import mpmath
import numpy as np
import pytest

from stability_bounds.core.losses import Loss
from stability_bounds.training.risks import Risks
from tests.training.plain_descent import LOSSES, random_rows


@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)
def test_risks_and_gradients_match_numpy(loss):
    features, labels = random_rows(50, 6, loss)
    rng = np.random.default_rng(1)
    models, rows = rng.normal(size=(45, 6)) * np.geomspace(0.01, 100, 45)[:, None], rng.integers(50, size=71)
    scores = models @ features[rows].T
    losses = loss.value(scores, labels[rows]).mean(axis=1)
    gradients = loss.slope(scores, labels[rows]) @ features[rows] / len(rows)
    risks = Risks(features, labels, loss, lambda: None)
    one_by_one = zip(*(risks.of_one(model, rows) for model in models), strict=True)
    for found_losses, found_errors, found_gradients in (
        risks.of_many(models, rows, gradients=True),
        one_by_one,
    ):
        np.testing.assert_allclose(found_losses, losses, rtol=1e-13)
        if loss.family.classifies:
            np.testing.assert_allclose(found_errors, np.mean((scores > 0) != (labels[rows] > 0), axis=1))
        np.testing.assert_allclose(found_gradients, gradients, rtol=1e-12, atol=1e-13)


def test_the_vector_exponential_and_logarithm_are_accurate_over_their_whole_range():
    rng = np.random.default_rng(0)
    margins = np.concatenate([rng.uniform(-700, 700, 200), rng.normal(size=300), [0, -1e5, -1e19]])
    risks = Risks(np.ones((1, 1)), np.ones(1), Loss(name="logistic"), lambda: None)
    losses, _, slopes = risks.of_many(margins[:, None], gradients=True)
    with mpmath.workdps(40):
        powers = [mpmath.exp(-mpmath.mpf(margin)) for margin in margins]
        np.testing.assert_allclose(losses, [float(mpmath.log1p(t)) for t in powers], rtol=2e-15)
        np.testing.assert_allclose(slopes[:, 0], [float(-t / (1 + t)) for t in powers], rtol=2e-15)
