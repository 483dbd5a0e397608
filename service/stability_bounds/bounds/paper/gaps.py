"""From stability to generalization: Theorems 2 to 4 and Remark 3."""

from typing import Annotated

import numpy as np

from stability_bounds.bounds import claims
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, given, paper
from stability_bounds.bounds.paper import tails
from stability_bounds.bounds.stability import RMS_IN_GRADIENT, RMS_IN_LOSS, StatedStability

ExcessLossBound = Annotated[
    p.Amount, p.about("M: a bound, over all z, on |E loss(output; z) - loss(best model; z)|.")
]


class PointwiseGap(StatedStability):
    """The absolute gap of a pointwise uniformly stable algorithm."""

    id = "pointwise-gap"
    source = paper("Theorem 2")
    claim = Claim.GAP
    guarantee = Guarantee.HIGH_PROBABILITY
    bounds = claims.ABSOLUTE_GAP
    latex = r"|F-F_S|\le " + tails.SLOW_LATEX
    corrections = [tails.LARGE_DELTA]
    assumes = [Assume.IID, Assume.BOUNDED_LOSS, Assume.LOSS_STABILITY]
    reads = RMS_IN_LOSS
    example = {"n": 1000000, "delta": 0.05, "loss_bound": 1, "beta_mean": 1e-6, "beta_rms": 2e-6}

    delta: p.Delta
    loss_bound: p.LossBound

    def terms(self) -> Terms:
        return tails.slow(self.size, self.delta, self.loss_bound, self.mean, self.rms)

    def rate(self) -> Real:
        return tails.slow_rate(self.size, self.delta, self.loss_bound, self.rms)


class BoundedGradient(StatedStability):
    """A high-probability result for an algorithm that is stable in gradients."""

    claim = Claim.GRADIENT_GAP
    guarantee = Guarantee.HIGH_PROBABILITY
    assumes = [Assume.IID, Assume.BOUNDED_GRADIENT, Assume.GRADIENT_STABILITY]

    delta: p.Delta
    gradient_bound: p.GradientBound


class PointwiseGradientGap(BoundedGradient):
    """The gap in gradients of an algorithm that is pointwise uniformly stable in gradients."""

    id = "pointwise-gradient-gap"
    source = paper("Theorem 3")
    latex = r"\|\nabla F-\nabla F_S\|\le " + tails.SLOW_LATEX
    corrections = [tails.LARGE_DELTA]
    reads = RMS_IN_GRADIENT
    example = {"n": 100000, "delta": 0.01, "gradient_bound": 2, "beta_rms": 1e-5}

    def terms(self) -> Terms:
        return tails.slow(self.size, self.delta, self.gradient_bound, self.mean, self.rms)

    def rate(self) -> Real:
        return tails.slow_rate(self.size, self.delta, self.gradient_bound, self.rms)


class ExpectedGradientGap(Bound):
    """The expected gap in gradients, from uniform stability in gradients."""

    id = "expected-gradient-gap"
    source = paper("Remark 3")
    claim = Claim.GRADIENT_GAP
    guarantee = Guarantee.EXPECTATION
    latex = r"\mathbb E\|\nabla F-\nabla F_S\|\le4\beta+\sqrt{V/n}"
    assumes = [Assume.IID, Assume.GRADIENT_STABILITY]
    corrections = ["The variance is printed for the loss, but must be that of its gradient."]
    reads = {"beta": "gradient_beta_max"}
    example = {"n": 10000, "beta": 0.001, "gradient_variance": 1}

    n: p.SampleSize
    beta: p.UniformBeta
    gradient_variance: p.Amount | None = None
    """V: a bound on the mean squared distance of a fresh example's gradient from the test gradient."""
    gradient_bound: p.GradientBound | None = None
    observed: p.Observed = False

    @property
    def noise(self) -> Real:
        if self.gradient_variance is not None:
            return np.sqrt(self.gradient_variance / self.n)
        largest = given(self.gradient_bound, "gradient_bound", "unless `gradient_variance` is given")
        return largest / np.sqrt(self.n)

    def terms(self) -> Terms:
        return {"stability": 4 * self.beta, "sampling": self.noise}

    def rate(self) -> Real:
        return self.beta + self.noise


class FastGap(StatedStability):
    """The gap relative to the best model's, which falls like 1/n when the variance is small."""

    id = "fast-gap"
    source = paper("Theorem 4")
    claim = Claim.CENTRED_GAP
    guarantee = Guarantee.HIGH_PROBABILITY
    latex = tails.CENTRED_LATEX + tails.FAST_LATEX
    assumes = [Assume.IID, Assume.LOSS_STABILITY, Assume.CONSTANTS]
    corrections = [tails.KEEPS_BIAS, tails.LARGE_DELTA]
    reads = RMS_IN_LOSS
    example = {"n": 1000000, "delta": 0.05, "beta_rms": 2e-6, "excess_loss_bound": 1, "variance": 0.01}

    delta: p.Delta
    excess_loss_bound: ExcessLossBound
    variance: p.Amount | None = None
    """A bound on the variance in z of that difference. The default is M squared."""

    @property
    def spread(self) -> Real:
        return self.excess_loss_bound**2 if self.variance is None else self.variance

    def terms(self) -> Terms:
        return tails.fast(self.size, self.delta, self.mean, self.rms, self.excess_loss_bound, self.spread)

    def rate(self) -> Real | None:
        share = -np.log(self.delta) / self.size
        stability = tails.stability_rate(self.size, self.delta, self.rms)
        return stability + self.excess_loss_bound * share + np.sqrt(self.spread * share)
