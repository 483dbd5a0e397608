"""The stability of SGD: Theorems 8 to 10, and Remarks 6 and 8 to 10."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Floats, Guarantee, Real, Terms, paper
from stability_bounds.bounds.numeric import memo
from stability_bounds.bounds.paper import sgd_problems as sgd
from stability_bounds.bounds.paper.composite import GLOBAL
from stability_bounds.bounds.paper.sgd_problems import GIVEN_INDICES, RUN, Betas
from stability_bounds.bounds.runs.before_training import NotYetDrawn
from stability_bounds.bounds.runs.draws import Sequence
from stability_bounds.bounds.runs.nonsmooth import NonsmoothRun
from stability_bounds.bounds.runs.run import SgdRun
from stability_bounds.bounds.runs.weights import Weights
from stability_bounds.core.errors import PreconditionFailed

_COUNTS = {"counts": [2, 0, 1, 3, 0, 1, 1, 0], "step_size": 0.1, "lipschitz": 1}
_INDICES = {"n": 4, "indices": [0, 2, 2, 1, 3, 0], "step_size": 0.5}
_ANY_EXAMPLE = "the change in the loss when any one example is replaced"
_IN_THE_LOSS = (
    "The stability is that of the loss without its penalty, and does not bound the penalised loss's."
)


class SgdStability(SgdRun):
    """The value is what the result supplies: a theorem's beta_rms, or a remark's largest beta_i."""

    claim = Claim.STABILITY
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the root mean square over examples of the change in the loss when that example is replaced"
    over = "the indices"
    corrections = [GIVEN_INDICES]
    reads = GLOBAL
    supplies = {"beta_rms": "value"}

    lipschitz: p.Lipschitz
    delta: p.Delta | None = None
    per_example: p.PerExample = False

    @property
    @abstractmethod
    def betas(self) -> Betas: ...

    def terms(self) -> Terms:
        return {"stability": self.betas.largest if "beta_max" in self.supplies else self.betas.rms}

    def details(self) -> Terms:
        return {"beta_mean": self.betas.mean, "beta_rms": self.betas.rms, "beta_max": self.betas.largest}

    def kind(self) -> Guarantee:
        return Guarantee.HIGH_PROBABILITY if self.is_random else self.guarantee


class SmoothStability(SgdStability):
    """The pointwise stability of SGD on a convex, smooth loss (Eq 4.1, Eq 4.3)."""

    id = "sgd-smooth-stability"
    source = paper("Theorem 8")
    latex = r"\beta_i=2G^2\eta c_i,\qquad\bar\beta=\frac{2G^2\eta T}n,\qquad\beta_{\rm rms}=2G^2\eta\sqrt{\frac1n\sum_ic_i^2}"
    assumes = sgd.SMOOTH
    example = {**_COUNTS, "smoothness": 1, "per_example": True}

    smoothness: p.Smoothness

    @memo
    def betas(self) -> Betas:
        return sgd.smooth_betas(self, self.lipschitz, self.smoothness, self.delta)

    def each_beta(self) -> Floats:
        counts = self.draws.weighted_counts(sgd.unit_weights(self))
        return np.asarray(2 * self.lipschitz**2 * self.schedule.largest * counts)


class SmoothUniformStability(SmoothStability):
    """The uniform stability of SGD on a convex, smooth loss (Eq 4.2, Eq 4.3)."""

    id = "sgd-smooth-uniform-stability"
    source = paper("Remark 6")
    bounds = _ANY_EXAMPLE
    supplies = {"beta_max": "value"}
    latex = r"\beta_{\rm unif}=2G^2\eta\max_ic_i"
    example = {**RUN, "smoothness": 1}

    def details(self) -> Terms:
        counts = self.spread(sgd.unit_weights(self), self.delta)
        details = {**super().details(), "count_max": counts.largest, "count_rms": counts.rms}
        if self.is_random and isinstance(self.draws, NotYetDrawn):
            details["expected_count_square"] = self.draws.mean_square(sgd.unit_weights(self))
        return details

    def rate(self) -> Real | None:
        n = self.draws.n
        if not self.is_random or self.schedule.steps != n or n < 3:
            return None
        return 2 * self.lipschitz**2 * self.schedule.largest * np.log(n) / np.log(np.log(n))


class NonsmoothStability(SgdStability):
    """The pointwise stability of SGD on a convex loss that need not be smooth (Eq 4.6)."""

    id = "sgd-nonsmooth-stability"
    source = paper("Theorem 9")
    latex = r"\beta_{\rm rms}\le2G^2\eta\sqrt{T+\frac{4(T+1)^{3/2}}{3n}+\frac2n\Big(T+\sum_ic_i^2\Big)}"
    assumes = sgd.NONSMOOTH
    example = _COUNTS

    @memo
    def betas(self) -> Betas:
        return sgd.nonsmooth_betas(self, self.lipschitz, self.delta)

    def each_beta(self) -> Floats:
        if not isinstance(self.draws, Sequence):
            detail = (
                "on a nonsmooth loss beta_i depends on the order of the draws: give `indices` or a `seed`"
            )
            raise PreconditionFailed(detail, "/per_example")
        distances = NonsmoothRun(self.schedule, self.iterate, self.lipschitz).distances(self.draws)
        return self.draws.in_order(self.lipschitz * distances)


class NonsmoothUniformStability(NonsmoothStability):
    """The uniform stability of SGD on a convex loss that need not be smooth (Eq 4.6)."""

    id = "sgd-nonsmooth-uniform-stability"
    source = paper("Remark 8")
    bounds = _ANY_EXAMPLE
    supplies = {"beta_max": "value"}
    latex = r"\beta_{\rm unif}\le2G^2\eta\big(\sqrt T+2\max_ic_i\big)"

    def each_beta(self) -> Floats:
        counts = self.draws.weighted_counts(sgd.unit_weights(self))
        statistic = sgd.nonsmooth_uniform(self.schedule.steps, counts)
        return np.asarray(2 * self.lipschitz**2 * self.schedule.largest * statistic)


class StronglyConvexStability(SgdStability):
    """The pointwise stability of SGD on a strongly convex, smooth objective."""

    id = "sgd-strongly-convex-stability"
    source = paper("Theorem 10")
    latex = (
        r"\beta_i=2G^2\sum_{t:j_t=i}\eta_t\prod_{s>t}\Big(1-\frac{\eta_s\lambda}2\Big),"
        r"\qquad\bar\beta\le\frac{4G^2}{n\lambda}"
    )
    assumes = sgd.STRONGLY_CONVEX
    corrections = [GIVEN_INDICES, _IN_THE_LOSS]
    example = {**_INDICES, "lipschitz": 1, "smoothness": 0.25, "strong_convexity": 0.5}

    smoothness: p.Smoothness
    strong_convexity: p.StrongConvexity
    penalty_smoothness: p.PenaltySmoothness | None = None

    @memo
    def weights(self) -> Weights:
        return sgd.damped_weights(self, self.smoothness, self.strong_convexity, self.penalty_smoothness)

    @memo
    def betas(self) -> Betas:
        return sgd.weighted_counts(self, self.weights, self.delta).times(2 * self.lipschitz**2)

    def each_beta(self) -> Floats:
        return 2 * self.lipschitz**2 * self.draws.weighted_counts(self.weights)


class StronglyConvexUniformStability(StronglyConvexStability):
    """The uniform stability of SGD on a strongly convex, smooth objective."""

    id = "sgd-strongly-convex-uniform-stability"
    source = paper("Remark 9")
    bounds = _ANY_EXAMPLE
    supplies = {"beta_max": "value"}
    latex = r"\beta_{\rm unif}=2G^2\max_i\sum_{t:j_t=i}\eta_t\prod_{s>t}\Big(1-\frac{\eta_s\lambda}2\Big)"


class LowerRates(Bound):
    """The quoted orders of the worst-case lower bounds on SGD's expected uniform stability."""

    id = "stability-lower-rate"
    source = paper("Remark 10")
    claim = Claim.STABILITY
    guarantee = Guarantee.RATE_ONLY
    bounds = "the worst problem's uniform stability"
    latex = (
        r"\Omega\Big(\min\Big(1,\frac Tn\Big)\eta\sqrt T+\frac{\eta T}n\Big),\quad"
        r"\Omega\Big(\frac{\eta T}n\Big),\quad\Omega(\eta^2n)"
    )
    assumes = [Assume.LIPSCHITZ, Assume.PLAIN_STEPS]
    example = {"problem": "nonsmooth", "n": 1000, "steps": 500, "step_size": 0.01}

    problem: Literal["nonsmooth", "smooth", "nonconvex"]
    """`nonsmooth` and `smooth` are convex."""
    n: p.SampleSize
    steps: p.Steps
    step_size: p.ConstantStep

    def terms(self) -> Terms:
        return {}

    def rate(self) -> Real:
        epochs = self.steps / self.n
        return {
            "nonsmooth": self.step_size * (min(1, epochs) * np.sqrt(self.steps) + epochs),
            "smooth": self.step_size * epochs,
            "nonconvex": self.step_size**2 * self.n,
        }[self.problem]
