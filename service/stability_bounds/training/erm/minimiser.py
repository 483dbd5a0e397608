"""Regularised empirical risk minimisation, with a proven distance to the exact minimiser."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stability_bounds.core.conditions import require
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats, Real
from stability_bounds.training.erm.newton import Factors, Objective

DIFFERENCE, _LEAST_DIFFERENCE = 1e-5, 1e-14
_MULTIPLIER_ROUNDS = 60
_ROUNDING = 1 + 1e-14


@dataclass(frozen=True)
class Minimiser:
    weights: Floats
    distance: float
    """An upper bound on the distance from `weights` to the exact minimiser. Their objective is within
    ridge distance^2/2 of the least."""


def minimise(
    loss: Loss,
    features: Floats,
    labels: Floats,
    *,
    centre: Floats | None = None,
    start: Floats | None = None,
    tolerance: float = 1e-7,
    small_gain: float = 0.0,
    factors: Factors | None = None,
    row_weights: Floats | None = None,
    heartbeat: Callable[[], None] = lambda: None,
) -> Minimiser:
    """Minimises the mean loss plus (loss.ridge/2)||w - centre||^2, aiming at a distance of `tolerance`.

    Classes are -1 and +1. Each row's loss is multiplied by its entry of `row_weights`. `heartbeat` is called at
    each step, and may raise to stop the work. With `small_gain`, it ends once a step would gain less, any kink
    is rounded off, and no distance is proved. Only then may `features` have single precision.
    """
    require(loss.family.convex, "loss/name", f"the minimiser needs a convex loss, and {loss.name} is not")
    require(loss.ridge > 0, "loss/ridge", "the minimiser needs a ridge above 0")
    objective = Objective(
        features,
        loss.ridge,
        np.zeros(features.shape[1]) if centre is None else centre,
        heartbeat,
        [] if factors is None else factors,
        row_weights,
    )
    weights = objective.centre if start is None else start
    if has_kink(loss) and not small_gain:
        return _by_multipliers(loss, objective, labels, weights, tolerance)
    labels = labels.astype(features.dtype, copy=False)
    rows = _Rounded.at_first(loss, labels) if has_kink(loss) else SmoothLoss(loss, labels)
    with np.errstate(over="ignore"):  # in single precision, a far score's exponential, whose slope is then 0
        weights, norm = objective.descend(rows, weights, tolerance * loss.ridge, small_gain)
    return Minimiser(weights, norm / loss.ridge)


def shortfall(loss: Loss, features: Floats, labels: Floats, weights: Floats) -> tuple[float, float]:
    """Upper bounds on how far any `weights` lie from the minimiser, and their objective above the least."""
    near = minimise(loss, features, labels)
    own, least = (
        loss.value(features @ w, labels).mean() + loss.ridge / 2 * (w @ w) for w in (weights, near.weights)
    )
    error = max(own * _ROUNDING - least, 0.0) + loss.ridge * near.distance**2 / 2
    return float(np.linalg.norm(weights - near.weights) + near.distance), float(error)


def minimising_seconds(loss: Loss, rows: int, width: int) -> float:
    """About how long regularised ERM takes, which for a nonsmooth loss varies widely with the data."""
    exponent = loss.holder(1.0)[0]
    passes = 1 if exponent == 1 else 3 if exponent > 0 else 12
    return passes * (1.5e-4 + rows * (1e-7 + 7e-9 * width))


def multiplier_bounds(loss: Loss, labels: Floats) -> tuple[Floats, Floats]:
    """A loss with a kink is the largest s (label - score) over the s between these."""
    return -loss.slope(np.inf, labels), -loss.slope(-np.inf, labels)


def has_kink(loss: Loss) -> bool:
    return loss.holder(1.0)[0] == 0


@dataclass(frozen=True)
class SmoothLoss:
    loss: Loss
    labels: Floats

    def slopes(self, scores: Floats) -> Floats:
        return np.asarray(self.loss.slope(scores, self.labels))

    def curvature(self, scores: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        if self.loss.name == "logistic":
            wrong = np.abs(self.slopes(scores))
            diagonal = wrong * (1 - wrong)
        else:
            diagonal = self._slope_differences(scores.astype(np.float64, copy=False))
        return diagonal, diagonal.__mul__

    def _slope_differences(self, scores: Floats) -> Floats:
        """They are finite even where the q-norm hinge's second derivative is not."""
        step: Real = DIFFERENCE
        # A small ridge leaves scores nearer than that to the bend at their label.
        if self.loss.name == "q_hinge":
            step = np.clip(np.abs(self.labels - scores) / 2, _LEAST_DIFFERENCE, DIFFERENCE)
        return np.asarray((self.slopes(scores + step) - self.slopes(scores - step)) / (2 * step))


@dataclass(frozen=True)
class _Rounded:
    """The loss max of s (y - score) over low <= s <= high, rounded off around the multipliers s."""

    labels: Floats
    low: Floats
    high: Floats
    multipliers: Floats
    width: float

    @classmethod
    def at_first(cls, loss: Loss, labels: Floats) -> Self:
        low, high = multiplier_bounds(loss, labels)
        return cls(labels, low, high, np.zeros_like(labels), 0.3 * float(np.abs(labels).mean()) or 1.0)

    def slopes(self, scores: Floats) -> Floats:
        return -np.minimum(np.maximum(self._free(scores), self.low), self.high)

    def curvature(self, scores: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        free = self._free(scores)
        diagonal = ((self.low < free) & (free < self.high)) / self.width
        return diagonal, diagonal.__mul__

    def _free(self, scores: Floats) -> Floats:
        return self.multipliers + (self.labels - scores) / self.width


def _by_multipliers(
    loss: Loss, objective: Objective, labels: Floats, weights: Floats, tolerance: float
) -> Minimiser:
    """The augmented Lagrangian method for the hinge and absolute losses. The duality gap gives the proof."""
    rounded = _Rounded.at_first(loss, labels)
    low, high, first_width = rounded.low, rounded.high, rounded.width
    best = Minimiser(weights, np.inf)
    for _ in range(_MULTIPLIER_ROUNDS):
        accuracy = max(tolerance / 10, min(best.distance, 1.0) ** 2 / 100)
        weights, norm = objective.descend(rounded, weights, accuracy * loss.ridge)
        scores = objective.features @ weights
        multipliers = -rounded.slopes(scores)
        # The gap is a sum of terms that are never negative, so nothing cancels.
        residuals = labels - scores
        slack = np.mean(objective.weighted((np.where(residuals > 0, high, low) - multipliers) * residuals))
        distance = float(np.sqrt(2 * slack / loss.ridge + (norm / loss.ridge) ** 2))
        if distance < best.distance:
            best = Minimiser(weights, distance)
        if distance <= tolerance or (slack < 1e-16 * first_width and norm <= tolerance * loss.ridge):
            break
        rounded = replace(rounded, multipliers=multipliers, width=max(rounded.width / 5, 1e-5 * first_width))
    return best
