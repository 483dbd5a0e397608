"""The generalization of SGD: Corollaries 11 to 13."""

from abc import abstractmethod

import numpy as np

from stability_bounds.bounds import claims
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Claim, Guarantee, Real, Terms, given, paper
from stability_bounds.bounds.numeric import memo
from stability_bounds.bounds.paper import composite, tails
from stability_bounds.bounds.paper import sgd_problems as sgd
from stability_bounds.bounds.paper.composite import GLOBAL, Composite
from stability_bounds.bounds.paper.sgd_problems import GIVEN_INDICES, RUN, Betas
from stability_bounds.bounds.paper.smoothness import WHOLE_SPACE
from stability_bounds.bounds.runs.draws import Sequence
from stability_bounds.bounds.runs.run import SgdRun
from stability_bounds.bounds.runs.weights import Weights
from stability_bounds.core.conditions import require
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.samplers import Sampling

_BOUNDED_LOSS = "It omits the bounded loss, and is false without one. Give loss_bound or initial_loss."
_LARGE_RUN = {**RUN, "n": 10**8, "steps": 10**8, "step_size": 1e-5}  # at common sizes these are vacuous
_STEP_LIMIT = "It omits the condition step_size <= 2/smoothness."


class SgdCorollary(SgdRun):
    """A stability theorem followed by a tail bound. Indices that are still to be drawn take half of delta."""

    guarantee = Guarantee.HIGH_PROBABILITY
    reads = GLOBAL

    delta: p.Delta
    lipschitz: p.Lipschitz

    @property
    @abstractmethod
    def betas(self) -> Betas: ...

    @property
    def rms_without_constants(self) -> Real:
        return self.betas.rms / (2 * self.lipschitz**2)

    @property
    def sample_delta(self) -> Real:
        return self.delta / 2 if self.is_random else self.delta

    def details(self) -> Terms:
        return {"beta_mean": self.betas.mean, "beta_rms": self.betas.rms}

    def randomness(self) -> str:
        return "the sample and the indices" if self.is_random else "the sample, given the indices"


class SgdGap(SgdCorollary):
    """Theorem 2 at the run's stability."""

    claim = Claim.GAP
    bounds = claims.ABSOLUTE_GAP

    loss_bound: p.LossBound | None = None
    initial_loss: p.InitialLoss | None = None

    def terms(self) -> Terms:
        betas = self.betas
        return tails.slow(self.draws.n, self.sample_delta, self.trivial(), betas.mean, betas.rms)

    def trivial(self) -> Real:
        """M. A step moves the weights by at most eta G, and so the loss by at most eta G^2."""
        if self.loss_bound is not None:
            return self.loss_bound
        start = given(self.initial_loss, "loss_bound", "unless `initial_loss` is given")
        return start + self.lipschitz**2 * self.schedule.total()


class SmoothGap(SgdGap):
    """The absolute gap of SGD on a convex, smooth loss."""

    id = "sgd-smooth-gap"
    source = paper("Corollary 11")
    latex = r"|F-F_S|\le " + tails.SLOW_LATEX + r",\quad\beta_i=2G^2\eta c_i"
    corrections = [_STEP_LIMIT, _BOUNDED_LOSS, GIVEN_INDICES, tails.LARGE_DELTA]
    assumes = sgd.SMOOTH
    example = {**_LARGE_RUN, "smoothness": 1, "loss_bound": 1}

    smoothness: p.Smoothness

    @memo
    def betas(self) -> Betas:
        return sgd.smooth_betas(self, self.lipschitz, self.smoothness, self.delta / 2)

    def rate(self) -> Real:
        return tails.slow_rate(self.draws.n, self.delta, 1.0, self.rms_without_constants)


class SmoothGradientGap(SgdCorollary):
    """The gap in gradients of SGD on a convex, smooth loss."""

    id = "sgd-smooth-gradient-gap"
    source = paper("Corollary 11")
    claim = Claim.GRADIENT_GAP
    latex = r"\|\nabla F-\nabla F_S\|\le " + tails.SLOW_LATEX + r",\quad\beta_i=2LG\eta c_i,\ M=G"
    corrections = [
        _STEP_LIMIT,
        "The stability in gradients is never derived. It is 2 L G eta c_i.",
        GIVEN_INDICES,
    ]
    assumes = sgd.SMOOTH
    example = {**_LARGE_RUN, "smoothness": 1}

    smoothness: p.Smoothness

    @memo
    def betas(self) -> Betas:
        return sgd.smooth_betas(self, self.lipschitz, self.smoothness, self.delta / 2)

    def terms(self) -> Terms:
        betas = self.betas.times(self.smoothness / self.lipschitz)
        return tails.slow(self.draws.n, self.sample_delta, self.lipschitz, betas.mean, betas.rms)

    def rate(self) -> Real:
        return tails.slow_rate(self.draws.n, self.delta, 1.0, self.rms_without_constants)

    def trivial(self) -> Real:
        return 2 * self.lipschitz


class NonsmoothGap(SgdGap):
    """The absolute gap of SGD on a convex loss that need not be smooth."""

    id = "sgd-nonsmooth-gap"
    source = paper("Corollary 12")
    latex = r"|F-F_S|\le " + tails.SLOW_LATEX + r",\quad\bar\beta=\beta_{\rm rms}\text{ from Theorem 9}"
    corrections = [_BOUNDED_LOSS, GIVEN_INDICES, tails.LARGE_DELTA]
    assumes = sgd.NONSMOOTH
    example = {**_LARGE_RUN, "step_size": 1e-9, "loss_bound": 1}

    @memo
    def betas(self) -> Betas:
        return sgd.nonsmooth_betas(self, self.lipschitz, self.delta / 2)

    def rate(self) -> Real:
        n, steps = self.draws.n, self.schedule.steps
        counts = self.spread(sgd.unit_weights(self), self.delta / 2)
        statistic = np.sqrt(steps + (steps**1.5 + steps / 2) / n + counts.rms**2 / 2)
        return tails.slow_rate(n, self.delta, 1.0, self.schedule.largest * statistic)


class StronglyConvexCorollary(SgdCorollary):
    """Needs the output's expected distance D from the best model, from one of two inputs."""

    source = paper("Corollary 13")
    assumes = sgd.STRONGLY_CONVEX
    example = {**RUN, "step_size": 0.1, "smoothness": 0.25, "strong_convexity": 0.1, "initial_distance": 5}

    strong_convexity: p.StrongConvexity
    smoothness: p.Smoothness
    holder_exponent: p.HolderExponent = 1.0
    penalty_smoothness: p.PenaltySmoothness | None = None
    initial_distance: p.Amount | None = None
    """A bound on the starting point's distance from the best model, in place of expected_optimization_error."""
    expected_optimization_error: p.ExpectedOptimizationError | None = None
    expected_risk: composite.ExpectedRisk = None
    minimiser_risk: composite.MinimiserRisk = None
    bernstein_constant: composite.BernsteinConstant = None
    excess_power: composite.ExcessPower = None
    initial_gradient: p.InitialGradient | None = None
    observed: p.Observed = False

    def check(self) -> None:
        super().check()
        smooth = Composite.of(self).holder_exponent == 1
        require(smooth, "holder_exponent", "this result needs a smooth loss: `holder_exponent` 1")
        if (self.initial_distance is None) == (self.expected_optimization_error is None):
            detail = "give one of `initial_distance` and `expected_optimization_error`"
            raise InputError(detail, "/initial_distance")
        fixed = isinstance(self.draws, Sequence) or self.sampling is Sampling.CYCLIC
        if self.expected_optimization_error is not None and not fixed:
            detail = (
                "`expected_optimization_error` must be conditional on the indices: give `indices` or a `seed`"
            )
            raise PreconditionFailed(detail, "/expected_optimization_error")

    @memo
    def weights(self) -> Weights:
        return sgd.damped_weights(self, self.smoothness, self.strong_convexity, self.penalty_smoothness)

    @memo
    def betas(self) -> Betas:
        return sgd.weighted_counts(self, self.weights, self.delta / 2).times(2 * self.lipschitz**2)

    @memo
    def moments(self) -> Terms:
        if self.initial_distance is None:
            problem = Composite.of(self)
            excess = sum(problem.expected_excess(self.draws.n, self.expected_optimization_error).values())
            return {"distance": problem.distance(excess), "variance": problem.variance(excess)}
        # The weights add up to 2 (1 - P)/lambda, where P is the product of the contractions.
        reached = self.weights.total()
        left = np.maximum(1 - self.strong_convexity * reached / 2, 0.0)
        distance = left * self.initial_distance + 2 * self.lipschitz * reached
        return {"distance": distance, "variance": (self.lipschitz * distance) ** 2}

    def details(self) -> Terms:
        return super().details() | self.moments

    def rate(self) -> Real | None:
        n, error = self.draws.n, self.expected_optimization_error
        if self.expected_risk is None or self.minimiser_risk is None or error is None:
            return None
        spread = (np.sqrt(error) + self.minimiser_risk / np.sqrt(n)) / self.strong_convexity
        sampling = np.sqrt(-np.log(self.delta) * self.expected_risk / n) * spread
        return tails.stability_rate(n, self.delta, self.rms_without_constants) + sampling


class StronglyConvexGap(StronglyConvexCorollary):
    """The gap of SGD on a strongly convex, smooth objective, relative to the best model's."""

    id = "sgd-strongly-convex-gap"
    claim = Claim.CENTRED_GAP
    latex = tails.CENTRED_LATEX + tails.FAST_LATEX + r",\ M=GD"
    corrections = [
        "The minimiser's risk should be under a square root, and the term M ln(1/delta)/n is missing.",
        GIVEN_INDICES,
        tails.KEEPS_BIAS,
        WHOLE_SPACE,
    ]

    def terms(self) -> Terms:
        betas, variance = self.betas, self.moments["variance"]
        bound = self.lipschitz * self.moments["distance"]
        return tails.fast(self.draws.n, self.sample_delta, betas.mean, betas.rms, bound, variance)


class StronglyConvexGradientGap(StronglyConvexCorollary):
    """The gap in gradients of SGD on a strongly convex, smooth objective, relative to the best model's."""

    id = "sgd-strongly-convex-gradient-gap"
    claim = Claim.CENTRED_GRADIENT_GAP
    bounds = "the norm of the output's gap in gradients less the best model's"
    latex = r"\|(\nabla F-\nabla F_S)(A(S))+\nabla F_S(w^*)\|\le " + tails.SLOW_LATEX + r",\quad M=LD"
    corrections = [
        "The printed bound is not proved, and does not scale with the data as it must. Theorem 3's proof, "
        "applied to the gradient less the best model's, replaces it.",
        GIVEN_INDICES,
        WHOLE_SPACE,
    ]

    def terms(self) -> Terms:
        betas = self.betas.times(self.smoothness / self.lipschitz)
        bound = self.smoothness * self.moments["distance"]
        return tails.slow(self.draws.n, self.sample_delta, bound, betas.mean, betas.rms)
