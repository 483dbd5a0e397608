"""How far SGD with momentum moves when one example is replaced: as far as plain SGD with a longer step."""

from dataclasses import dataclass

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Real, Terms, derived
from stability_bounds.bounds.numeric import memo
from stability_bounds.bounds.runs.weights import Weights, step_weights
from stability_bounds.bounds.sharp.model_stability import SmoothModelStability, StabilityBeforeTraining
from stability_bounds.core.algorithms import MomentumWeight, Nesterov
from stability_bounds.core.conditions import require
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.schedules import Constant

_RUN = {"n": 10000, "steps": 10000, "step_size": 0.001, "lipschitz": 1, "smoothness": 1, "momentum": 0.9}
_ASSUMES = [
    Assume.MOMENTUM_STEPS,
    Assume.FIXED_STEPS,
    Assume.UNCONSTRAINED,
    Assume.CONVEX,
    Assume.LIPSCHITZ,
    Assume.SMOOTH,
]


@dataclass(frozen=True)
class Inertia:
    """While step_size * smoothness <= limit, a step disturbs the weights `factor` times as much as SGD's."""

    limit: Real
    factor: Real

    @staticmethod
    def of(momentum: Real, nesterov: bool) -> "Inertia":
        carried = momentum**2 if nesterov else momentum
        limit = 2 * (1 - momentum) ** 2 / (1 - momentum + 2 * carried)
        return Inertia(limit, np.divide(1 + carried, 1 - momentum))


class MomentumStability(SmoothModelStability):
    """The model stability of SGD or GD with heavy-ball or Nesterov momentum, on a convex, smooth loss."""

    id = "model-stability-momentum"
    source = derived("Model stability with momentum")
    latex = (
        r"D_i\le\frac{1+q}{1-\beta}\,2G\eta\sum_t\frac{c_{ti}}b\quad\text{if}\quad"
        r"\eta L\le\frac{2(1-\beta)^2}{1-\beta+2q},\qquad q=\beta\ \text{or, for Nesterov's,}\ \beta^2"
    )
    assumes = _ASSUMES
    example = {**_RUN, "sampling": "reshuffled"}

    momentum: MomentumWeight
    nesterov: Nesterov = False

    @memo
    def weights(self) -> Weights:
        return _momentum_weights(self)

    def details(self) -> Terms:
        return super().details() | vars(Inertia.of(self.momentum, self.nesterov))


class MomentumStabilityBeforeTraining(StabilityBeforeTraining):
    """The root mean square of the model distances with momentum, before the indices are drawn."""

    id = "model-stability-momentum-before-training"
    source = MomentumStability.source
    latex = StabilityBeforeTraining.latex + r",\qquad\eta\to\frac{1+q}{1-\beta}\,\eta"
    assumes = [*_ASSUMES, Assume.FRESH_BATCHES]
    example = {**_RUN, "delta": 0.025}

    momentum: MomentumWeight
    nesterov: Nesterov = False

    @memo
    def weights(self) -> Weights:
        return _momentum_weights(self)


def _momentum_weights(run: MomentumStability | MomentumStabilityBeforeTraining) -> Weights:
    """A penalty adds to the smoothness, but its contraction does not carry over to momentum."""
    if not isinstance(schedule := run.schedule, Constant):
        raise PreconditionFailed("momentum is covered only with a constant `step_size`", "/step_size")
    inertia = Inertia.of(run.momentum, run.nesterov)
    penalty = p.penalty_curvature(run.penalty_smoothness, run.strong_convexity)
    largest = inertia.limit / (run.smoothness if penalty is None else run.smoothness + penalty)
    message = "`step_size` {size} exceeds {largest}, the limit for `momentum` {momentum} at this smoothness"
    numbers = {"size": schedule.size, "largest": largest, "momentum": run.momentum}
    require(schedule.size <= largest, "step_size", message, **numbers)
    return step_weights(Constant(schedule.steps, inertia.factor * schedule.size), None, run.iterate)
