"""Gradient dominance: any algorithm generalizes as far as it optimises, with no convexity."""

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, slides
from stability_bounds.bounds.numeric import log_decay
from stability_bounds.bounds.slides.origins import GRADIENT_DOMINATED
from stability_bounds.bounds.slides.setting import require_iterate, sum_over_steps
from stability_bounds.core.algorithms import Iterate, Stepped
from stability_bounds.core.conditions import require, require_at_most

_PROBLEM = {"n": 1000, "smoothness": 1, "gradient_dominance": 0.1, "minimum_training_risk": 0.2}
_EXCESS = r"V=\Big(\sqrt{\frac{2\rho m}{1-\rho}}+\sqrt{\frac{L\,\mathrm{opt}}\beta}\Big)^2,\qquad\rho=\frac L{n\beta}"


class Dominated(Bound):
    guarantee = Guarantee.EXPECTATION
    over = "the sample and the algorithm"
    assumes = [
        Assume.IID,
        Assume.GRADIENT_DOMINANCE,
        Assume.SMOOTH,
        Assume.NONNEGATIVE,
        Assume.NO_PENALTY,
        Assume.UNCONSTRAINED,
    ]

    smoothness: p.Smoothness
    gradient_dominance: p.GradientDominance
    observed: p.Observed = False

    def check(self) -> None:
        require_at_most("gradient_dominance", self.gradient_dominance, "smoothness", self.smoothness)

    @property
    def condition(self) -> Real:
        return self.smoothness / self.gradient_dominance


class DominatedRisk(Dominated):
    claim = Claim.EXCESS_RISK
    bounds = "the output's test loss less the least possible"
    corrections = [
        "Eq 9 hides the smoothness, the least training loss, and the need for n > smoothness/gradient_dominance.",
        "Eq 8 holds in expectation at a fixed w, which is too weak for any algorithm. It must hold for every sample.",
    ]

    n: p.SampleSize
    minimum_training_risk: p.MinimumTrainingRisk
    loss_bound: p.LossBound | None = None

    @property
    def matching_error(self) -> Real:
        """The optimisation error at which the two parts of V are equal."""
        message = "n = {n} does not exceed smoothness/gradient_dominance = {limit}"
        require(self.n > self.condition, "n", message, n=self.n, limit=self.condition)
        return 2 * self.minimum_training_risk / (self.n - self.condition)

    def excess(self, error: Real) -> Real:
        return self.condition * (np.sqrt(self.matching_error) + np.sqrt(error)) ** 2


class DominanceExcessRisk(DominatedRisk):
    """The expected excess risk of any algorithm on a gradient-dominated problem."""

    id = "gradient-dominance-excess-risk"
    source = slides("Eq 9")
    origin = GRADIENT_DOMINATED
    latex = r"\mathbb EF(A(S))-\inf F\le " + _EXCESS
    reads = {"expected_optimization_error": "expected_optimization_error"}
    example = {**_PROBLEM, "expected_optimization_error": 0.001}

    expected_optimization_error: p.ExpectedOptimizationError

    def terms(self) -> Terms:
        error = self.expected_optimization_error
        return {"optimization": error, "generalization": self.excess(error) - error}


class DominanceGap(DominanceExcessRisk):
    """The expected gap of any algorithm on a gradient-dominated problem."""

    id = "gradient-dominance-gap"
    claim = Claim.GAP
    latex = r"\mathbb E[F-F_S]\le V-\mathrm{opt},\qquad " + _EXCESS

    def terms(self) -> Terms:
        return {"generalization": super().terms()["generalization"]}


class DominanceStopping(DominatedRisk):
    """When to stop on a gradient-dominated problem: training on can gain at most a factor of 4."""

    id = "gradient-dominance-stopping"
    source = slides("Eq 9: stopping rule")
    origin = GRADIENT_DOMINATED
    latex = (
        r"\text{stop at }\|\nabla F_S\|^2\le2\beta\,\mathrm{opt}^*,\quad\mathrm{opt}^*=\frac{2m}{n-L/\beta}:"
        r"\qquad\mathbb EF(A(S))-\inf F\le\frac{8\rho m}{1-\rho}"
    )
    assumes = [*Dominated.assumes, Assume.STOPPING_RULE]
    example = {**_PROBLEM, "initial_loss": 1}

    minimum_training_risk: p.Scale
    """A positive bound on the least training loss's mean over samples."""
    initial_loss: p.InitialLoss | None = None

    def terms(self) -> Terms:
        return {"excess_risk": self.excess(self.matching_error)}

    def details(self) -> Terms:
        error = self.matching_error
        details = {"optimization_error": error, "squared_gradient_norm": 2 * self.gradient_dominance * error}
        if self.initial_loss is not None:  # steps of GD of size 1/smoothness
            details["gd_steps"] = np.maximum(np.ceil(self.condition * np.log(self.initial_loss / error)), 0.0)
        return details


class DominanceOptimization(Stepped, Dominated):
    """The optimisation error of GD on a gradient-dominated problem, which falls geometrically."""

    id = "gradient-dominance-gd"
    source = slides("Eq 9: the optimisation error of gradient descent")
    claim = Claim.OPTIMIZATION_ERROR
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the last iterate's training loss less the least possible"
    latex = r"F_S(w_{T+1})-\min F_S\le F_S(w_1)\prod_t(1-\eta_t\beta)"
    assumes = [*Dominated.assumes, Assume.PLAIN_STEPS, Assume.FIXED_STEPS, Assume.FULL_BATCH]
    supplies = {"expected_optimization_error": "value"}
    example = {"steps": 79, "step_size": 1, "smoothness": 1, "gradient_dominance": 0.1, "initial_loss": 1}

    initial_loss: p.InitialLoss
    iterate: Iterate = Iterate.LAST

    def terms(self) -> Terms:
        require_iterate(self.iterate, Iterate.LAST)
        require_at_most("step_size", self.schedule.largest, "1/smoothness", 1 / self.smoothness)
        decay = sum_over_steps(self, lambda size: log_decay(size * self.gradient_dominance, 1.0))
        return {"optimization": self.initial_loss * np.exp(decay)}

    def work(self) -> Real:
        return self.varying_steps
