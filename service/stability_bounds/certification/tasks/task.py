"""What differs between two classes, many classes and regression. Every evaluated loss lies in [0, 1]."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from stability_bounds.core.algorithms import Descent
from stability_bounds.core.errors import LimitExceeded
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats, Real
from stability_bounds.tables.encoding.features import Features
from stability_bounds.tables.encoding.labels import ClassLabels, NumberLabels
from stability_bounds.tables.table import Column, Rows
from stability_bounds.training import sgd
from stability_bounds.training.erm.minimiser import Minimiser, SmoothLoss, minimise
from stability_bounds.training.erm.newton import Factors, RowLoss

MOST_DENSE_CELLS = 250_000_000


@dataclass(frozen=True)
class Sample:
    """Rows to train on. A target is a class's position, -1 for an unlisted class, or a number."""

    features: Features
    targets: Real
    row_weights: Floats | None = None
    """What each row's training loss is multiplied by."""

    def __getitem__(self, rows: slice | Rows) -> "Sample":
        row_weights = None if self.row_weights is None else self.row_weights[rows]
        return Sample(self.features[rows], self.targets[rows], row_weights)

    def without(self, rows: slice) -> "Sample":
        if not rows.start:
            return self[rows.stop :]
        if not isinstance(self.features, np.ndarray):
            return self[np.delete(np.arange(len(self.targets)), rows)]
        row_weights = None if self.row_weights is None else np.delete(self.row_weights, rows)
        return Sample(np.delete(self.features, rows, axis=0), np.delete(self.targets, rows), row_weights)

    def weighted(self, losses: Floats) -> Floats:
        """For the losses of its first rows."""
        return losses if self.row_weights is None else (losses.T * self.row_weights[: len(losses)]).T


@dataclass(frozen=True)
class Task(ABC):
    labels: ClassLabels | NumberLabels
    loss: Loss
    """The training loss. Its ridge is not used."""
    heartbeat: Callable[[], None]

    @property
    def unit(self) -> float:
        """What a loss of 1 is in the user's terms."""
        return 1.0

    def targets(self, column: Column, rows: Rows) -> Real:
        return self.labels.encode(column, rows)

    def train(
        self,
        sample: Sample,
        ridge: float,
        centre: Floats,
        start: Floats | None = None,
        tolerance: float = 1e-7,
        factors: Factors | None = None,
        small_gain: float = 0.0,
    ) -> Minimiser:
        minimiser, labels = self._minimiser(ridge), self._labels(sample.targets)
        return minimiser(
            sample.features,
            labels,
            centre=centre,
            start=start,
            tolerance=tolerance,
            small_gain=small_gain,
            factors=factors,
            row_weights=sample.row_weights,
        )

    def summed_gradient(self, sample: Sample, weights: Floats) -> Floats:
        """Of a smooth training loss, over the sample's rows."""
        slopes = self._row_loss(self._labels(sample.targets)).slopes(sample.features @ weights)
        return np.asarray(sample.features.T @ sample.weighted(slopes))

    def _row_loss(self, labels: Real) -> RowLoss:
        return SmoothLoss(self.loss, labels)

    def descend(
        self,
        sample: Sample,
        algorithm: Descent,
        ridge: float,
        centre: Floats,
        seed: int,
        rows: Rows | None = None,
    ) -> Floats:
        """SGD or GD from the penalty's centre. Draw i takes the sample's row `rows[i]`."""
        labels, rng = self._labels(sample.targets), np.random.default_rng(seed)
        return self._descent(ridge, centre)(
            features=_dense(sample.features), labels=labels, algorithm=algorithm, rng=rng, rows=rows
        )

    def _minimiser(self, ridge: float) -> Callable[..., Minimiser]:
        return partial(minimise, self.loss.model_copy(update={"ridge": ridge}), heartbeat=self.heartbeat)

    def _descent(self, ridge: float, centre: Floats) -> Callable[..., Floats]:
        loss = self.loss.model_copy(update={"ridge": ridge})
        return partial(sgd.train, loss=loss, start=centre, centre=centre, progress=lambda _: self.heartbeat())

    def sample(self, features: Features, targets: Real, row_weights: Floats | None) -> Sample:
        """Takes over `features`."""
        return Sample(features, targets, row_weights)

    @abstractmethod
    def _labels(self, targets: Real) -> Real:
        """The targets as the training loss takes them."""

    @abstractmethod
    def constant_model(self, sample: Sample) -> Floats:
        """Weights that use only the constant feature."""

    @abstractmethod
    def errors(self, scores: Floats, targets: Real) -> Floats:
        """The loss that is certified."""

    @abstractmethod
    def misfit(self, scores: Floats, targets: Real) -> Floats:
        """A loss that ranks models with less noise than `errors` does."""

    @abstractmethod
    def surrogate(self, scores: Floats, targets: Real, margin: float) -> Floats:
        """A Lipschitz loss that is never below `errors`."""

    @abstractmethod
    def surrogate_lipschitz(self, norm: float, margin: float) -> float:
        """In the weights, for features of at most this norm."""

    @abstractmethod
    def randomised_errors(self, scores: Floats, targets: Real, noise: Floats) -> Floats:
        """At least the mean of `errors` when each row's scores get Gaussian noise of deviation `noise`."""

    @abstractmethod
    def gradient_bound(self, norm: float, radius: float) -> float:
        """Of the training loss, for any row and any weights within `radius` of 0."""

    def holder(self, norm: float) -> tuple[float, float]:
        """The Hölder exponent and constant of the training loss's gradient."""
        return self.loss.holder(norm)


def _dense(features: Features) -> Floats:
    if isinstance(features, np.ndarray):
        return np.asarray(features)
    rows, width = features.shape
    if rows * width > MOST_DENSE_CELLS:
        raise LimitExceeded(
            f"sgd and gd cannot use a sparse table, and its {rows} rows of {width} features are past their limit of "
            f"{MOST_DENSE_CELLS} dense cells. Use `method=holdout`, or `method=stability` with the algorithm erm",
            "/method",
        )
    return np.asarray(features.toarray())
