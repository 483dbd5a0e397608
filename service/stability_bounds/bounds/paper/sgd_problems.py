"""Theorems 8 to 10 as functions of a run, for the paper's stability results and its corollaries to call.

Each takes the probability `delta` that it may spend on indices that are still to be drawn.
"""

from dataclasses import dataclass

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.runs.run import SgdRun
from stability_bounds.bounds.runs.weights import Geometric, Weights, step_weights
from stability_bounds.core.algorithms import Iterate
from stability_bounds.core.conditions import require, require_at_most
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Real
from stability_bounds.core.samplers import Sampling
from stability_bounds.core.schedules import Constant

RUN = {"n": 10000, "steps": 10000, "step_size": 0.01, "lipschitz": 1, "delta": 0.05}
GIVEN_INDICES = (
    "Stability depends on the indices. The result is conditional on them, or spends a share of delta on them."
)
_SGD = [Assume.IID, Assume.PLAIN_STEPS, Assume.FIXED_STEPS, Assume.UNCONSTRAINED]
NONSMOOTH = [*_SGD, Assume.NO_PENALTY, Assume.CONVEX, Assume.LIPSCHITZ]
SMOOTH = [*NONSMOOTH, Assume.SMOOTH]
STRONGLY_CONVEX = [*_SGD, Assume.COMPOSITE, Assume.SMOOTH]


def nonsmooth_pointwise(n: Real, steps: Real, count_rms: Real) -> Real:
    """The pointwise statistic of Eq 4.6, whose triple sum is (T + the sum of squared counts)/2."""
    return np.sqrt(steps + (4 * (steps + 1) ** 1.5 / 3 + 2 * steps) / n + 2 * count_rms**2)


def nonsmooth_uniform(steps: Real, count_max: Real) -> Real:
    """The uniform statistic of Eq 4.6."""
    return np.sqrt(steps) + 2 * count_max


@dataclass(frozen=True)
class Betas:
    """Bounds on n numbers: the stabilities, or the counts that they are multiples of."""

    mean: Real
    rms: Real
    largest: Real

    def times(self, factor: Real) -> "Betas":
        return Betas(factor * self.mean, factor * self.rms, factor * self.largest)


def weighted_counts(run: SgdRun, weights: Weights, delta: Real | None) -> Betas:
    spread = run.spread(weights, delta)
    return Betas(run.draws.mean(weights), spread.rms, spread.largest)


def unit_weights(run: SgdRun) -> Weights:
    """Under these, an example's weighted count is the number of its draws."""
    return Geometric(Constant(run.schedule.steps, np.float64(1.0)), 0.0, Iterate.LAST)


def smooth_betas(run: SgdRun, lipschitz: Real, smoothness: Real, delta: Real | None) -> Betas:
    """Theorem 8: beta_i = 2 G^2 eta c_i."""
    _require_single_draws(run, constant_step=True)
    require_at_most("step_size", run.schedule.largest, "2/smoothness", 2 / smoothness)
    return weighted_counts(run, unit_weights(run), delta).times(2 * lipschitz**2 * run.schedule.largest)


def nonsmooth_betas(run: SgdRun, lipschitz: Real, delta: Real | None) -> Betas:
    """Theorem 9 and Remark 8."""
    _require_single_draws(run, constant_step=True)
    counts = weighted_counts(run, unit_weights(run), delta)
    pointwise = nonsmooth_pointwise(run.draws.n, run.schedule.steps, counts.rms)
    uniform = nonsmooth_uniform(run.schedule.steps, counts.largest)
    return Betas(pointwise, pointwise, uniform).times(2 * lipschitz**2 * run.schedule.largest)


def damped_weights(run: SgdRun, smoothness: Real, convexity: Real, penalty: Real | None) -> Weights:
    """Theorem 10: beta_i is 2 G^2 times the example's count under these weights."""
    _require_single_draws(run, constant_step=False)
    penalty = p.penalty_curvature(penalty, convexity)
    require_at_most("strong_convexity", convexity, "penalty_smoothness", penalty)
    limit = 1 / (smoothness + penalty)
    require_at_most("step_size", run.schedule.largest, "1/(smoothness + penalty_smoothness)", limit)
    # Lemma 16's factor sqrt(1 - eta lambda) is at most 1 - eta lambda/2.
    return step_weights(run.schedule, convexity / 2, Iterate.LAST)


def _require_single_draws(run: SgdRun, *, constant_step: bool) -> None:
    """Refuses all but the paper's SGD: one example a step, and the last iterate."""
    refusal = "this result does not cover {}; the model-stability results cover it".format
    if run.iterate is not Iterate.LAST:
        raise PreconditionFailed(refusal(f"the {run.iterate} iterate"), "/iterate")
    if run.sampling is Sampling.FULL_BATCH:
        raise PreconditionFailed(refusal("full_batch sampling"), "/sampling")
    if constant_step and not isinstance(run.schedule, Constant):
        raise PreconditionFailed(refusal("a `step_size` that varies"), "/step_size")
    size = run.draws.batch_size
    require(size == 1, "batch_size", refusal("a `batch_size` of {size}"), size=size)
