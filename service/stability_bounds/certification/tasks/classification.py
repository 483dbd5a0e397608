"""Two classes with one score, and many classes with a score each. The error is the 0-1 loss."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, ndtr

from stability_bounds.certification.tasks.task import Sample, Task
from stability_bounds.core.model import Floats, Real
from stability_bounds.tables.encoding.features import Features, scale_rows
from stability_bounds.tables.encoding.labels import ClassLabels
from stability_bounds.training.erm.minimiser import Minimiser
from stability_bounds.training.erm.newton import RowLoss
from stability_bounds.training.erm.softmax import Softmax, descend_softmax, minimise_softmax


@dataclass(frozen=True)
class Classification(Task):
    labels: ClassLabels

    def sample(self, features: Features, targets: Real, row_weights: Floats | None) -> Sample:
        if (targets < 0).any():  # so that a row of an unlisted class has no gradient
            scale_rows(features, 1.0 * (targets >= 0))
        return Sample(features, targets, row_weights)

    @abstractmethod
    def margins(self, scores: Floats, targets: Real) -> Floats:
        """How far the true class's score leads. It is 0 for an unlisted class."""

    def errors(self, scores: Floats, targets: Real) -> Floats:
        return np.asarray(predicted_classes(scores) != targets, dtype=np.float64)

    def surrogate(self, scores: Floats, targets: Real, margin: float) -> Floats:
        return np.asarray(np.clip(1 - self.margins(scores, targets) / margin, 0.0, 1.0))

    def counts(self, targets: Real, row_weights: Floats | None) -> Floats:
        """Of the listed classes."""
        return np.bincount(targets + 1, row_weights, len(self.labels.classes) + 1)[1:].astype(np.float64)

    def _log_shares(self, sample: Sample) -> Floats:
        return np.asarray(np.log(self.counts(sample.targets, sample.row_weights) + 0.5))


class TwoClasses(Classification):
    def _labels(self, targets: Real) -> Real:
        return np.where(targets == 1, 1.0, -1.0)

    def constant_model(self, sample: Sample) -> Floats:
        width, odds = sample.features.shape[1], float(np.diff(self._log_shares(sample))[0])
        return np.append(np.zeros(width - 1), odds if self.loss.name == "logistic" else np.tanh(odds / 2))

    def margins(self, scores: Floats, targets: Real) -> Floats:
        return np.asarray(scores * np.array([-1.0, 1.0, 0.0])[targets])

    def misfit(self, scores: Floats, targets: Real) -> Floats:
        return np.asarray(self.loss.value(scores, self._labels(targets)))

    def surrogate_lipschitz(self, norm: float, margin: float) -> float:
        return norm / margin

    def randomised_errors(self, scores: Floats, targets: Real, noise: Floats) -> Floats:
        return np.where(targets < 0, 1.0, ndtr(-self.margins(scores, targets) / noise))

    def gradient_bound(self, norm: float, radius: float) -> float:
        return float(self.loss.extent(radius, norm, 1.0).gradient)


class ManyClasses(Classification):
    """Softmax regression, with the Frobenius norm on its weights."""

    def _labels(self, targets: Real) -> Real:
        return np.maximum(targets, 0)

    def _minimiser(self, ridge: float) -> Callable[..., Minimiser]:
        return partial(minimise_softmax, ridge, heartbeat=self.heartbeat)

    def _row_loss(self, labels: Real) -> RowLoss:
        return Softmax(labels)

    def _descent(self, ridge: float, centre: Floats) -> Callable[..., Floats]:
        return partial(descend_softmax, ridge, centre=centre, heartbeat=self.heartbeat)

    def constant_model(self, sample: Sample) -> Floats:
        width, shares = sample.features.shape[1], self._log_shares(sample)
        return np.vstack([np.zeros((width - 1, len(shares))), shares - shares.mean()])

    def margins(self, scores: Floats, targets: Real) -> Floats:
        return np.where(targets < 0, 0.0, self._leads(scores, targets).min(axis=1))

    def misfit(self, scores: Floats, targets: Real) -> Floats:
        return np.asarray(-log_softmax(scores, axis=1)[np.arange(len(scores)), self._labels(targets)])

    def surrogate_lipschitz(self, norm: float, margin: float) -> float:
        return float(np.sqrt(2) * norm / margin)

    def randomised_errors(self, scores: Floats, targets: Real, noise: Floats) -> Floats:
        overtaken = ndtr(-self._leads(scores, targets) / (np.sqrt(2) * noise[:, None])).sum(axis=1)
        return np.where(targets < 0, 1.0, np.minimum(overtaken, 1.0))

    def gradient_bound(self, norm: float, radius: float) -> float:
        return float(np.sqrt(2) * norm)

    def holder(self, norm: float) -> tuple[float, float]:
        return 1.0, norm**2 / 2

    @staticmethod
    def _leads(scores: Floats, targets: Real) -> Floats:
        own = np.arange(len(scores)), targets
        leads = scores[own][:, None] - scores
        leads[own] = np.inf
        return np.asarray(leads)


def ranking_outputs(scores: Floats) -> Real:
    """One number for each row, by which rows that the model takes to be alike lie together."""
    return scores if scores.ndim == 1 else predicted_classes(scores)


def predicted_classes(scores: Floats) -> NDArray[np.int64]:
    """One score predicts the second class when it is above 0. Of several, the first of the largest wins."""
    return np.asarray(scores > 0 if scores.ndim == 1 else scores.argmax(axis=1), dtype=np.int64)
