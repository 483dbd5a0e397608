"""What a method of certifying is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stability_bounds.bounds.declaration import Terms
from stability_bounds.certification.options import CertifyMethod, CertifyOptions
from stability_bounds.certification.pilot import Pilot
from stability_bounds.certification.row_weights import unit_weights
from stability_bounds.certification.tasks.regression import Regression
from stability_bounds.certification.tasks.task import Sample, Task
from stability_bounds.core.model import Floats, Real
from stability_bounds.evaluation.subsets import Units
from stability_bounds.tables.encoding.features import Encoding
from stability_bounds.tables.table import Column, Rows
from stability_bounds.training.erm.minimiser import Minimiser

Mask = NDArray[np.bool_]

_FAST_CONTRACTION = 0.1
_MOST_PASSES = 12
_ROUNDING = 2e-16
_CLASSIFIER_NORM_QUANTILE = 0.5  # clipping a row's features never changes its predicted class


@dataclass(frozen=True)
class Split:
    """A pilot, and the rows after it. Only training may look at those, never a choice."""

    options: CertifyOptions
    pilot: Pilot
    inputs: Sequence[Column]
    rows: Rows
    targets: Real
    delta: float
    """The overall bound's share of the request's delta."""
    seed: int
    """For SGD's draws."""
    units: Units | None

    @property
    def task(self) -> Task:
        return self.pilot.task

    @property
    def from_zero(self) -> bool:
        return self.options.centre == "zero"

    @property
    def centre(self) -> Floats:
        return np.zeros_like(self.pilot.weights) if self.from_zero else self.pilot.weights

    @cached_property
    def norm(self) -> float:
        """R: the norm to which features are clipped."""
        quantile = 1.0 if isinstance(self.task, Regression) else _CLASSIFIER_NORM_QUANTILE
        return float(np.quantile(self.pilot.norms, quantile))

    @cached_property
    def clipped(self) -> Encoding:
        return self.pilot.encoding.model_copy(update={"norm": self.norm})

    def sample(self, encoding: Encoding, chosen: Mask | slice = slice(None)) -> Sample:
        """A row's weight is at most 1 and follows from its own class, so the loss's constants still hold."""
        targets, by_class = self.targets[chosen], self.pilot.class_weights
        features = encoding.apply(self.inputs, self.rows[chosen])
        return self.task.sample(features, targets, None if by_class is None else by_class[targets])

    def minimiser(self, ridge: float, tolerance: float) -> Minimiser:
        """On all the rows, clipped, with the penalty about the centre.

        The minimiser is the fixed point of w -> centre - gradient(w)/ridge. Under a strong penalty that map
        contracts so fast that a few passes over the rows find it, and their features need never be held at once.
        """
        exponent, smoothness = self.task.holder(self.norm)
        contraction = smoothness / ridge
        if exponent < 1 or contraction > _FAST_CONTRACTION or self.clipped.sparse_input:
            return self.task.train(self.sample(self.clipped), ridge, self.centre, tolerance=tolerance)
        weights, count = self.centre, len(self.rows)
        for _ in range(_MOST_PASSES):
            self.task.heartbeat()
            blocks = (self.sample(self.clipped, block) for block in self.clipped.row_blocks(count))
            gradient = sum(self.task.summed_gradient(block, weights) for block in blocks) / count
            before, weights = weights, self.centre - gradient / ridge
            # The step is the objective's gradient over the ridge, so its length bounds the distance before it.
            distance = contraction * float(np.linalg.norm(weights - before))
            if distance <= tolerance:
                break
        return Minimiser(weights, distance + _ROUNDING * float(np.linalg.norm(weights)))

    def mean(self, losses: Floats, chosen: Mask) -> float:
        """Over the chosen rows, each counting as it does in the certificate."""
        return float(np.average(losses[chosen], weights=unit_weights(self.units, self.rows[chosen])))

    def scores(self, encoding: Encoding, weights: Floats) -> Floats:
        self.task.heartbeat()
        return encoding.scores(self.inputs, self.rows, weights)

    def everything(self) -> Mask:
        return np.ones(len(self.rows), dtype=bool)


@dataclass(frozen=True)
class Proof:
    """A model and its guarantee. Masks and arrays run over the split's rows."""

    method: CertifyMethod
    encoding: Encoding
    weights: Floats
    scores: Floats
    trained: Mask
    certified: Mask
    bound: Callable[[Mask, float], Terms]
    """Terms that add up to a bound, at a given delta, from certified rows: all of them, or one class's."""
    theorem: str
    assumptions: list[str]
    settings: dict[str, float] = field(default_factory=dict)
    weight_noise: float | None = None


def total(terms: Terms) -> float:
    return float(sum(terms.values()))
