"""Regularised softmax regression. The weights have one column for each class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from service.training.erm import Minimiser
from service.training.erm_newton import Array, Objective


def minimise_softmax(
    ridge: float,
    features: Array,
    classes: NDArray[np.int64],
    *,
    centre: Array,
    start: Array | None = None,
    tolerance: float = 1e-7,
    pulse: Callable[[], None] = lambda: None,
) -> Minimiser:
    """Minimises the mean cross-entropy plus (ridge/2)||w - centre||^2, in the Frobenius norm."""
    objective = Objective(features, ridge, centre, pulse)
    weights, norm = objective.descend(Softmax(classes), centre if start is None else start, tolerance * ridge)
    return Minimiser(weights, norm / ridge)


@dataclass(frozen=True)
class Softmax:
    classes: NDArray[np.int64]

    def slopes(self, scores: Array) -> Array:
        slopes = _probabilities(scores)
        slopes[np.arange(len(scores)), self.classes] -= 1
        return slopes

    def curvature(self, scores: Array) -> tuple[Array, Callable[[Array], Array]]:
        shares = _probabilities(scores)

        def bend(change: Array) -> Array:
            return np.asarray(shares * (change - np.einsum("ik,ik->i", shares, change)[:, None]))

        return shares * (1 - shares), bend


def _probabilities(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
