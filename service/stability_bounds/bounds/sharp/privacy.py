"""The expected gap of any model, from the total variation between its laws on neighbouring samples."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, derived
from stability_bounds.core.algorithms import ExpectedBatchSize, NoiseMultiplier
from stability_bounds.core.conditions import require_at_most
from stability_bounds.core.model import Fraction


class VariationGap(Bound):
    claim = Claim.GAP
    guarantee = Guarantee.EXPECTATION
    over = "the sample and the algorithm"

    loss_bound: p.LossBound

    @abstractmethod
    def total_variation(self) -> Real: ...

    def terms(self) -> Terms:
        return {"gap": self.loss_bound * self.total_variation()}

    def details(self) -> Terms:
        return {"total_variation": self.total_variation()}


class NoisySgdGap(VariationGap):
    """The expected gap of any model, convex or not, that noisy SGD (DP-SGD) trains on Poisson batches."""

    id = "noisy-sgd-gap"
    source = derived("Noisy SGD")
    latex = (
        r"\mathbb E[F-F_S]\le M\sqrt{1-(1-H)^{2T}},\qquad H=\min\Big\{r\big(1-e^{-1/(2\sigma^2)}\big),\ "
        r"\frac{r^2\sinh(1/\sigma^2)}{2(1-r)}\Big\},\quad r=\frac bn"
    )
    assumes = [Assume.IID, Assume.NOISY_STEPS, Assume.FIXED_STEPS, Assume.BOUNDED_LOSS]
    example = {"n": 10000, "batch_size": 100, "steps": 3000, "noise_multiplier": 4, "loss_bound": 1}

    n: p.SampleSize
    batch_size: ExpectedBatchSize
    steps: p.Steps
    noise_multiplier: NoiseMultiplier

    def check(self) -> None:
        require_at_most("batch_size", self.batch_size, "n", self.n)

    def total_variation(self) -> Real:
        rate, shift = self.batch_size / self.n, self.noise_multiplier**-2
        by_convexity = -rate * np.expm1(-shift / 2)
        by_chi_square = rate**2 * np.sinh(shift) / (2 * (1 - rate))  # infinite where it does not apply
        hellinger = np.fmin(by_convexity, by_chi_square)
        return np.sqrt(-np.expm1(2 * self.steps * np.log1p(-hellinger)))


class NoisySgdErrorGap(NoisySgdGap):
    """The same result as assess applies it to a classifier's errors, which are a loss of 0 or 1."""

    claim = Claim.ERROR_GAP
    assumes = [*NoisySgdGap.assumes, Assume.CLASSIFIER]
    reads = {"loss_bound": "largest_error"}


class PrivateGap(VariationGap):
    """The expected gap of any differentially private algorithm, from what its accountant reports."""

    id = "private-gap"
    source = derived("Differential privacy")
    latex = (
        r"\mathbb E[F-F_S]\le M\,\frac{e^\varepsilon-1+2d}{e^\varepsilon+1},\qquad"
        r"(\varepsilon,d)\to\big(2\varepsilon,(1+e^\varepsilon)d\big)\ \text{for adding or removing}"
    )
    assumes = [Assume.IID, Assume.PRIVATE, Assume.BOUNDED_LOSS]
    example = {"epsilon": 1, "privacy_delta": 1e-5, "relation": "replace", "loss_bound": 1}

    epsilon: p.Amount
    """The epsilon of differential privacy."""
    privacy_delta: Fraction
    """The delta of differential privacy."""
    relation: Literal["replace", "add_or_remove"]
    """How the accountant's neighbouring samples differ. Opacus reports `add_or_remove`."""

    def total_variation(self) -> Real:
        epsilon, log_growth = self.epsilon, 0.0
        if self.relation == "add_or_remove":  # a replacement is a removal and an addition
            epsilon, log_growth = 2 * self.epsilon, np.logaddexp(0.0, self.epsilon)
        by_delta = 2 * self.privacy_delta * np.exp(log_growth - np.logaddexp(0.0, epsilon))
        return np.minimum(np.tanh(epsilon / 2) + by_delta, 1.0)
