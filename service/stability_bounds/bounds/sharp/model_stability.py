"""How far SGD's output moves when one example is replaced, for any sampler, schedule and iterate."""

from abc import abstractmethod

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Claim, Floats, Guarantee, Real, Terms, derived, given
from stability_bounds.bounds.numeric import memo
from stability_bounds.bounds.runs.draws import Sequence, Spread
from stability_bounds.bounds.runs.nonsmooth import NonsmoothRun
from stability_bounds.bounds.runs.run import SgdRun
from stability_bounds.bounds.runs.weights import Weights, step_weights
from stability_bounds.core.conditions import require_at_most
from stability_bounds.core.errors import PreconditionFailed

_RUN = {"n": 10000, "steps": 10000, "step_size": 0.01, "lipschitz": 1}
_DECAYING_RUN = {**_RUN, "step_size": {"scale": 1, "power": 0.5}}
_ASSUMES = [Assume.CONVEX, Assume.LIPSCHITZ, Assume.PLAIN_STEPS, Assume.FIXED_STEPS]


def smooth_weights(run: SgdRun, smoothness: Real, penalty: Real | None, convexity: Real | None) -> Weights:
    """The step weights, once the step size is known to keep steps from expanding."""
    curvature, name = smoothness, "smoothness"
    if penalty is not None:
        curvature, name = smoothness + penalty, "(smoothness + penalty_smoothness)"
    if convexity is not None:
        require_at_most("strong_convexity", convexity, name, curvature)
        curvature, name = curvature + convexity, "(smoothness + penalty_smoothness + strong_convexity)"
    require_at_most("step_size", run.schedule.largest, f"2/{name}", 2 / curvature)
    return step_weights(run.schedule, convexity, run.iterate)


class ModelStability(SgdRun):
    """The value is the mean distance. The details add its spread, where that is certain, and beta = G D."""

    claim = Claim.STABILITY
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the mean over examples of the distance that the output moves when that example is replaced"
    supplies = {"distance_mean": "value", "distance_rms": "distance_rms", "distance_max": "distance_max"}

    lipschitz: p.Lipschitz
    per_example: p.PerExample = False

    @property
    @abstractmethod
    def weights(self) -> Weights: ...

    @property
    def drift(self) -> Real:
        """What the steps on shared examples add. Each distance is this plus 2 G times a weighted count."""
        return 0.0

    def terms(self) -> Terms:
        return {"distance": 2 * self.lipschitz * self.draws.mean(self.weights)}

    def distances(self) -> Floats:
        """Each example's distance, in order."""
        counts = self.draws.weighted_counts(self.weights)
        return np.asarray(self.drift * (counts > 0) + 2 * self.lipschitz * counts)

    def distance_spread(self) -> Spread | None:
        counts, jump = self.draws.spread(self.weights), 2 * self.lipschitz
        return counts and Spread(self.drift + jump * counts.rms, self.drift + jump * counts.largest)

    def details(self) -> Terms:
        distances = {"mean": sum(self.terms().values())}
        if (spread := self.distance_spread()) is not None:
            distances |= {"rms": spread.rms, "max": spread.largest}
        details = {f"distance_{name}": distance for name, distance in distances.items()}
        return details | {f"beta_{name}": self.lipschitz * distance for name, distance in distances.items()}

    def each_beta(self) -> Floats:
        return self.lipschitz * self.distances()


class SmoothModelStability(ModelStability):
    assumes = [*_ASSUMES, Assume.SMOOTH]

    smoothness: p.Smoothness
    strong_convexity: p.StrongConvexity | None = None
    penalty_smoothness: p.PenaltySmoothness | None = None

    @memo
    def weights(self) -> Weights:
        penalty = p.penalty_curvature(self.penalty_smoothness, self.strong_convexity)
        contraction = self.strong_convexity if Assume.STRONGLY_CONVEX in self.assumes else None
        return smooth_weights(self, self.smoothness, penalty, contraction)


class ConvexModelStability(SmoothModelStability):
    """The model stability of SGD or GD on a convex, smooth loss."""

    id = "model-stability-convex"
    source = derived("Model stability of SGD: convex and smooth")
    latex = r"D_i\leftarrow D_i+2G\eta_t\frac{c_{ti}}b,\qquad\bar D=\frac{2G}n\sum_t\eta_t"
    example = {**_RUN, "smoothness": 1, "sampling": "reshuffled"}


class StronglyConvexModelStability(SmoothModelStability):
    """The model stability of SGD or GD on a strongly convex, smooth objective."""

    id = "model-stability-strongly-convex"
    source = derived("Model stability of SGD: strongly convex and smooth")
    latex = (
        r"D_i\leftarrow(1-\eta_t\lambda)D_i+2G\eta_t\frac{c_{ti}}b,\qquad"
        r"\bar D=\frac{2G}{n\lambda}\Big(1-\prod_t(1-\eta_t\lambda)\Big)"
    )
    assumes = [*SmoothModelStability.assumes, Assume.STRONGLY_CONVEX]
    example = {**_DECAYING_RUN, "smoothness": 0.25, "strong_convexity": 0.1, "seed": 0}

    strong_convexity: p.StrongConvexity


class NonsmoothModelStability(ModelStability):
    """The model stability of SGD or GD on a convex loss that need not be smooth, such as the hinge."""

    id = "model-stability-nonsmooth"
    source = derived("Model stability of SGD: convex and not smooth")
    latex = (
        r"D_i\leftarrow\sqrt{(1-\eta_t\lambda)^2D_i^2+(1-r)^2d_t^2}+2G\eta_tr,\quad r=\frac{c_{ti}}b,"
        r"\ d_t\le2G\eta_t"
    )
    assumes = [*_ASSUMES, Assume.RIDGE_OR_NONE]
    example = {**_RUN, "step_size": 0.0001}

    strong_convexity: p.Scale | None = None
    """lambda: the weight of a ridge penalty. With any other penalty, lipschitz must include its gradient."""
    smoothness: p.Smoothness | None = None
    holder_exponent: p.HolderExponent | None = None
    """With smoothness, the gradient's Hölder exponent, which lessens the drift. The default is 1."""

    @memo
    def run(self) -> NonsmoothRun:
        if self.strong_convexity is not None:
            limit = 1 / self.strong_convexity
            require_at_most("step_size", self.schedule.largest, "1/strong_convexity", limit)
        holder = None
        if self.smoothness is not None or self.holder_exponent is not None:
            exponent = np.float64(1.0) if self.holder_exponent is None else self.holder_exponent
            holder = exponent, given(self.smoothness, "smoothness", "with `holder_exponent`")
        return NonsmoothRun(self.schedule, self.iterate, self.lipschitz, self.strong_convexity, holder)

    @memo
    def exact(self) -> Floats | None:
        return self.run.distances(self.draws) if isinstance(self.draws, Sequence) else None

    @property
    def weights(self) -> Weights:
        return self.run.weights

    @property
    def drift(self) -> Real:
        return self.run.drift

    def terms(self) -> Terms:
        if self.exact is not None:
            return {"distance": self.exact.sum() / self.draws.n}
        ever_drawn = np.minimum(1.0, self.schedule.steps * self.draws.batch_size / self.draws.n)
        return {"drift": ever_drawn * self.drift, **super().terms()}

    def distances(self) -> Floats:
        if self.exact is not None and isinstance(self.draws, Sequence):
            return self.draws.in_order(self.exact)
        return super().distances()

    def distance_spread(self) -> Spread | None:
        return super().distance_spread() if self.exact is None else Spread.of(self.exact, self.draws.n)


class StabilityBeforeTraining(SgdRun):
    """The root mean square of the model distances on a smooth loss, before the indices are drawn."""

    id = "model-stability-before-training"
    source = derived("Stability before the indices are drawn")
    claim = Claim.STABILITY
    guarantee = Guarantee.HIGH_PROBABILITY
    over = "the indices"
    bounds = "the root mean square over examples of the distance that the output moves when that example is replaced"
    latex = (
        r"\frac{nD_{\rm rms}^2}{4G^2}\le\min\Big\{\mathbb EQ+\sqrt{\mathrm{Var}\,Q\,\frac{1-\delta}\delta},\ "
        r"\Big(\sqrt{\mathbb EQ}+\sqrt{\frac{W_2}b\ln\frac1\delta}\Big)^2,\ \frac{W_1m\,w_{\max}}b\Big\}"
    )
    assumes = [*SmoothModelStability.assumes, Assume.FRESH_BATCHES]
    supplies = {"distance_rms": "value", "distance_max": "distance_max"}
    example = {**_RUN, "smoothness": 1, "delta": 0.025}

    delta: p.Delta
    lipschitz: p.Lipschitz
    smoothness: p.Smoothness
    strong_convexity: p.StrongConvexity | None = None
    penalty_smoothness: p.PenaltySmoothness | None = None

    @memo
    def weights(self) -> Weights:
        penalty = p.penalty_curvature(self.penalty_smoothness, self.strong_convexity)
        return smooth_weights(self, self.smoothness, penalty, self.strong_convexity)

    @memo
    def distances(self) -> Terms:
        """Each of the rms and the largest holds with probability 1 - delta, and the mean for certain."""
        if not self.is_random:
            detail = (
                "these indices are not drawn afresh at random; the other model-stability results are certain"
            )
            raise PreconditionFailed(detail, "/sampling")
        likely = self.spread(self.weights, self.delta)
        counts = {"mean": self.draws.mean(self.weights), "rms": likely.rms, "max": likely.largest}
        return {name: 2 * self.lipschitz * count for name, count in counts.items()}

    def terms(self) -> Terms:
        return {"distance": self.distances["rms"]}

    def details(self) -> Terms:
        betas = {f"beta_{name}": self.lipschitz * distance for name, distance in self.distances.items()}
        return {"distance_max": self.distances["max"], **betas}
