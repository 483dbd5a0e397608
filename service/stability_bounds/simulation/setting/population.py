"""A finite set of examples as the distribution, so that every true risk is an exact sum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from stability_bounds.core.algorithms import Erm, Optimiser
from stability_bounds.core.architectures import Architecture
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats, Model
from stability_bounds.core.samplers import Indices
from stability_bounds.simulation.setting.data import DataSummary, Examples, Source
from stability_bounds.training import sgd
from stability_bounds.training.erm.minimiser import Minimiser, minimise, minimising_seconds
from stability_bounds.training.optimiser import Trainer, comparison_seconds, has_tuned_kernels
from stability_bounds.training.risks import Risks
from stability_bounds.training.rule import Means
from stability_bounds.work.chunks import ChunkProgress

NO_BEST_NETWORK = "the best network cannot be found, so there is none to compare with"

_NARROW = 48  # past this many features, minimising a nonsmooth loss with almost no ridge is slow
_BISECTIONS = 20
_ACCURACY = 1e-7


class Reference(Model):
    """The model w* that excess risks are measured from: the minimiser of the true risk, found numerically."""

    risk: float
    """Its true risk, with the loss's ridge penalty."""
    norm: float
    added_ridge: float
    """The ridge that was added to find it, to keep it finite or inside the projection's ball."""


@dataclass(frozen=True)
class Best:
    weights: Floats
    reference: Reference
    unpenalised_risk: float
    gradient: Floats
    """Of the unpenalised risk."""


class Population:
    def __init__(
        self,
        source: Source,
        model: Architecture,
        loss: Loss,
        rng: np.random.Generator,
        progress: ChunkProgress,
    ) -> None:
        self.examples = source.build(rng, progress.heartbeat)
        self.features, self.labels = self.examples.features, self.examples.labels
        self.summary, self.model, self.loss, self.progress = source.summary, model, loss, progress
        self.trainer = Trainer(model, loss, self.features, self.labels, progress)
        linear = Risks(self.features, self.labels, loss, progress.heartbeat)
        self.risks = self.trainer.evaluator if model.name == "network" else linear
        self._best: dict[float | None, Best] = {}

    def sample(self, n: int, rng: np.random.Generator) -> Indices:
        return rng.integers(len(self.labels), size=n)

    def fit(self, algorithm: Optimiser | Erm, rows: Indices, rng: np.random.Generator) -> Floats:
        if isinstance(algorithm, Erm):
            return self.minimiser(rows)
        return np.asarray(self.trainer.trace(algorithm, rows, rng, [int(algorithm.schedule.steps)])[0])

    def minimiser(self, rows: Indices) -> Floats:
        """Of a linear model's penalised risk on these rows."""
        if not self.loss.family.convex:
            start = np.zeros(self.summary.features)
            return _local_minimiser(partial(self.risks.of_one, rows=rows), self.loss.ridge, start)
        return solve(self.loss, self.examples.at(rows), self.summary, self.progress).weights

    def penalty(self, models: Floats) -> Floats:
        return np.asarray(self.loss.ridge / 2 * np.vecdot(models, models))

    def penalised_risks(self, models: Floats, rows: Indices | None = None) -> Floats:
        """On these rows, or else the true ones."""
        return np.asarray(self.risks.of_many(models, rows).loss + self.penalty(models))

    def best(self, radius: float | None = None) -> Best | None:
        """Within the ball of this radius, if there is one. A network has none that can be found."""
        if self.model.name == "network":
            return None
        if radius not in self._best:
            self._best[radius] = self._best_within(radius)
        return self._best[radius]

    def reference(self, radius: float | None = None) -> Reference | None:
        return best.reference if (best := self.best(radius)) else None

    def _best_within(self, radius: float | None) -> Best:
        ridge = max(self.loss.ridge, _least_ridge(self.loss, self.summary))
        weights = self._true_minimiser(ridge, np.zeros(self.summary.features))
        if radius is not None and np.linalg.norm(weights) > radius:
            ridge, weights = self._on_sphere(radius, ridge, weights)
        risk, _, gradient = self._true_risk(weights)
        norm = min(float(np.linalg.norm(weights)), radius or np.inf)
        reference = Reference(
            risk=risk + self.penalty(weights), norm=norm, added_ridge=ridge - self.loss.ridge
        )
        return Best(weights, reference, risk, gradient)

    def _true_risk(self, weights: Floats) -> Means:
        return self.risks.of_one(weights, np.arange(len(self.labels)))

    def _on_sphere(self, radius: float, low: float, weights: Floats) -> tuple[float, Floats]:
        """A constrained minimiser is the free one under the ridge that brings its norm down to the radius."""
        steepest = self.loss.extent(radius, self.summary.feature_norm, self.summary.label_bound).gradient
        high = low + steepest / radius
        for _ in range(_BISECTIONS):
            ridge = np.sqrt(low) * np.sqrt(high)
            weights = self._true_minimiser(ridge, weights)
            low, high = (ridge, high) if np.linalg.norm(weights) > radius else (low, ridge)
        return ridge, weights * radius / max(radius, float(np.linalg.norm(weights)))

    def _true_minimiser(self, ridge: float, start: Floats) -> Floats:
        if not self.loss.family.convex:
            return _local_minimiser(self._true_risk, ridge, start)
        ridged = self.loss.model_copy(update={"ridge": ridge})
        accuracy = _ACCURACY if ridge == self.loss.ridge else 1e-3
        return solve(ridged, self.examples, self.summary, self.progress, start, accuracy).weights


def solve(
    loss: Loss,
    examples: Examples,
    data: DataSummary,
    progress: ChunkProgress,
    start: Floats | None = None,
    accuracy: float = _ACCURACY,
) -> Minimiser:
    tolerance = tolerance_of(loss, data, accuracy)
    return minimise(
        loss,
        examples.features,
        examples.labels,
        start=start,
        tolerance=tolerance,
        heartbeat=progress.heartbeat,
    )


def tolerance_of(loss: Loss, data: DataSummary, accuracy: float = _ACCURACY) -> float:
    """A distance from the minimiser, for an `accuracy` that is relative to the size that such weights have."""
    return accuracy * min(1 / data.feature_norm, data.feature_norm / loss.ridge)


def _local_minimiser(risk: Callable[[Floats], Means], ridge: float, start: Floats) -> Floats:
    from scipy.optimize import minimize

    def objective(weights: Floats) -> tuple[float, Floats]:
        value, _, gradient = risk(weights)
        return value + ridge / 2 * float(weights @ weights), gradient + ridge * weights

    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 0, "gtol": 1e-10}).x


def _least_ridge(loss: Loss, summary: DataSummary) -> float:
    for_nonsmooth = 1e-6 if summary.features <= _NARROW else 1e-4
    return (1e-8 if loss.holder(1.0)[0] == 1 else for_nonsmooth) * summary.feature_norm**2


def fitting_seconds(algorithm: Optimiser | Erm, model: Architecture, loss: Loss, n: int, width: int) -> float:
    if isinstance(algorithm, Erm):
        return minimising_seconds(loss, n, width)
    if has_tuned_kernels(algorithm, model):
        return sgd.training_seconds(algorithm, n, width)
    return sum(comparison_seconds(algorithm, model, loss, n, width, 0))


def best_seconds(model: Architecture, loss: Loss, summary: DataSummary, radius: float | None = None) -> float:
    solves = 0 if model.name == "network" else _BISECTIONS / 2 if radius else 2
    return solves * minimising_seconds(loss, summary.rows, summary.features)
