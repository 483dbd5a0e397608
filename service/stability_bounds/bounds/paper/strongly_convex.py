"""Strongly convex problems: Lemmas 5 and 15, Corollary 6, Theorem 7 and Eq 3.13."""

from collections.abc import Callable

import numpy as np

from stability_bounds.bounds import claims
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, given, paper
from stability_bounds.bounds.numeric import memo
from stability_bounds.bounds.paper import composite, tails
from stability_bounds.bounds.paper.composite import ASSUMPTION_1, GLOBAL, Composite
from stability_bounds.bounds.paper.gaps import ExcessLossBound
from stability_bounds.bounds.paper.smoothness import WHOLE_SPACE, gradient_from_excess
from stability_bounds.bounds.stability import RMS_IN_LOSS, StatedStability

_LARGE = {"n": 1000000, "strong_convexity": 0.1}
_PROBLEM = {**_LARGE, "smoothness": 0.25, "lipschitz": 1}


def minimiser_stability(n: Real, lipschitz: Real, strong_convexity: Real) -> Real:
    return 4 * lipschitz**2 / (n * strong_convexity)


def excess_risk_near_minimiser(
    problem: Composite, n: Real, delta: Real, beta: Real, error: Real, theorem_4: Callable[..., Terms]
) -> Terms:
    """Theorem 7, for a minimiser of stability beta and a model with this optimisation error."""
    bound = problem.lipschitz * problem.distance(beta)  # the minimiser's expected excess risk is at most beta
    excess = sum(theorem_4(n, delta, beta, beta, bound, bound**2).values())
    gradient = gradient_from_excess(problem.holder_exponent, problem.smoothness, problem.penalty, excess)
    distance = problem.distance(error)
    interaction = distance * sum(gradient.values())
    return {"generalization": excess, "interaction": interaction, "optimization": problem.rise(distance)}


class ErmStability(Bound):
    """The uniform stability of the exact minimiser of a strongly convex objective."""

    id = "erm-stability"
    source = paper("Lemma 15")
    claim = Claim.STABILITY
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the change in the loss, without its penalty, when one example is replaced"
    latex = r"\beta\le\frac{4G^2}{n\lambda}"
    assumes = [Assume.STRONGLY_CONVEX, Assume.LIPSCHITZ, Assume.EXACT_MINIMISER]
    supplies = {"beta_mean": "value", "beta_rms": "value", "beta_max": "value"}
    example = {"n": 1000, "lipschitz": 1, "strong_convexity": 0.1}

    n: p.SampleSize
    lipschitz: p.Lipschitz
    strong_convexity: p.StrongConvexity

    def terms(self) -> Terms:
        return {"stability": minimiser_stability(self.n, self.lipschitz, self.strong_convexity)}


class ExpectedExcessRisk(Bound):
    """The expected excess risk of any algorithm on a strongly convex problem, and Theorem 4's variance."""

    id = "expected-excess-risk"
    source = paper("Lemma 5")
    claim = Claim.EXCESS_RISK
    guarantee = Guarantee.EXPECTATION
    bounds = claims.PENALISED_EXCESS_RISK
    latex = (
        r"\mathbb EF(A(S))-F(w^*)\le X=\gamma+C_1d\gamma^{\frac\alpha{1+\alpha}}"
        r"+\frac{Ld^{1+\alpha}}{1+\alpha}+\frac{L_rd^2}2,\quad d=\sqrt{\frac{2\epsilon}\lambda},"
        r"\ \gamma=\frac{2G^2}{n\lambda},\quad\sigma^2\le\frac{CX}\lambda"
    )
    corrections = [
        WHOLE_SPACE,
        "The value is the proof's bound before Young's inequality. The printed Eq 3.12 is never smaller.",
        "The proof assumes that the loss is convex, which is not needed.",
        "The text bounds C by 2 c^2 R^(2 alpha/(1 + alpha)), but C is the mean of a maximum, so 2R replaces R.",
        "One exponent before Eq D.5 reads 1/(1 + alpha) for alpha/(1 + alpha).",
    ]
    assumes = ASSUMPTION_1
    reads = GLOBAL
    example = {**_PROBLEM, "n": 10000, "expected_optimization_error": 0.0001}

    n: p.SampleSize
    expected_optimization_error: p.ExpectedOptimizationError
    strong_convexity: p.StrongConvexity
    smoothness: p.Smoothness
    holder_exponent: p.HolderExponent = 1.0
    penalty_smoothness: p.PenaltySmoothness | None = None
    lipschitz: p.Lipschitz | None = None
    expected_risk: composite.ExpectedRisk = None
    minimiser_risk: composite.MinimiserRisk = None
    bernstein_constant: composite.BernsteinConstant = None
    excess_power: composite.ExcessPower = None
    initial_gradient: p.InitialGradient | None = None
    observed: p.Observed = False

    def terms(self) -> Terms:
        return Composite.of(self).expected_excess(self.n, self.expected_optimization_error)

    def details(self) -> Terms:
        problem, details = Composite.of(self), {}
        if any(known is not None for known in (self.lipschitz, self.expected_risk, self.bernstein_constant)):
            details["variance"] = problem.variance(sum(self.terms().values()))
        if self.minimiser_risk is not None:
            details["printed_form"] = self._printed(problem)
        return details

    def _printed(self, problem: Composite) -> Real:
        """Eq 3.12, with the constant of Eq D.5."""
        alpha, share, c = self.holder_exponent, problem.share, problem.self_bounding
        cross = np.sqrt(2) * problem.cross_constant * c ** (2 * share)
        of_error = (2 ** ((1 + alpha) / 2) * self.smoothness + cross) / (1 + alpha)
        constant = max(of_error, problem.penalty, share * cross + c**2)
        error = self.expected_optimization_error / self.strong_convexity
        sampling = 2 * problem.minimiser_risk ** (2 * share) / (self.n * self.strong_convexity)
        return constant * (error ** ((1 + alpha) / 2) + error + sampling)


class StronglyConvexFastGap(StatedStability):
    """Theorem 4 on a strongly convex problem, with its variance from Lemma 5."""

    id = "strongly-convex-fast-gap"
    source = paper("Corollary 6")
    claim = Claim.CENTRED_GAP
    guarantee = Guarantee.HIGH_PROBABILITY
    latex = tails.CENTRED_LATEX + tails.FAST_LATEX + r",\ \sigma^2=\frac{CX}\lambda"
    assumes = [*ASSUMPTION_1, Assume.LOSS_STABILITY, Assume.CONDITIONAL_ERROR]
    corrections = [
        tails.KEEPS_BIAS,
        WHOLE_SPACE,
        "The printed bound drops the term epsilon/lambda, which is kept.",
    ]
    reads = RMS_IN_LOSS | GLOBAL
    example = {**_PROBLEM, "delta": 0.05, "beta": 2e-5, "expected_optimization_error": 1e-6}

    expected_optimization_error: p.ExpectedOptimizationError
    delta: p.Delta
    excess_loss_bound: ExcessLossBound | None = None
    strong_convexity: p.StrongConvexity
    smoothness: p.Smoothness
    holder_exponent: p.HolderExponent = 1.0
    penalty_smoothness: p.PenaltySmoothness | None = None
    lipschitz: p.Lipschitz | None = None
    expected_risk: composite.ExpectedRisk = None
    minimiser_risk: composite.MinimiserRisk = None
    bernstein_constant: composite.BernsteinConstant = None
    excess_power: composite.ExcessPower = None
    initial_gradient: p.InitialGradient | None = None

    @memo
    def moments(self) -> tuple[Real, Real]:
        """Theorem 4's M and variance, from Lemma 5."""
        problem, bound = Composite.of(self), self.excess_loss_bound
        excess = sum(problem.expected_excess(self.size, self.expected_optimization_error).values())
        if bound is None:
            lipschitz = given(self.lipschitz, "lipschitz", "unless `excess_loss_bound` is given")
            bound = lipschitz * problem.distance(excess)
        return bound, problem.variance(excess)

    def terms(self) -> Terms:
        return tails.fast(self.size, self.delta, self.mean, self.rms, *self.moments)

    def details(self) -> Terms:
        return {"excess_loss_bound": self.moments[0], "variance": self.moments[1]}

    def rate(self) -> Real | None:
        if self.expected_risk is None or self.minimiser_risk is None:
            return None
        alpha, convexity, share = self.holder_exponent, self.strong_convexity, Composite.of(self).share
        confidence = -np.log(self.delta) / self.size
        spread = self.expected_optimization_error ** ((1 + alpha) / 4) / convexity ** ((3 + alpha) / 4)
        spread += self.minimiser_risk**share / (convexity * np.sqrt(self.size))
        linear = tails.stability_rate(self.size, self.delta, self.rms) + self.moments[0] * confidence
        return linear + np.sqrt(confidence) * self.expected_risk**share * spread


class StronglyConvexExcessRisk(Bound):
    """The excess risk of any model near the minimiser. The optimisation error may be the observed one."""

    id = "strongly-convex-excess-risk"
    source = paper("Theorem 7")
    claim = Claim.EXCESS_RISK
    guarantee = Guarantee.HIGH_PROBABILITY
    bounds = claims.PENALISED_EXCESS_RISK
    latex = (
        r"F(w)-F(w^*)\le E_0+dH(E_0)+\frac{Ld^{1+\alpha}}{1+\alpha}+\frac{L_rd^2}2,\quad d=\sqrt{\frac{2\epsilon}\lambda},"
        r"\quad E_0=\text{Theorem 4 at }\beta=\frac{4G^2}{n\lambda},\ \sigma=M=G\sqrt{\frac{2\beta}\lambda}"
    )
    corrections = [
        tails.KEEPS_BIAS,
        WHOLE_SPACE,
        "The printed bound drops the term in epsilon/lambda, and is false without it for alpha below 1.",
        "The proof drops M ln(1/delta)/n, and needs M for the exact minimiser. M is derived from G.",
    ]
    assumes = ASSUMPTION_1
    reads = GLOBAL
    example = {**_PROBLEM, "delta": 0.05, "optimization_error": 1e-6}

    n: p.SampleSize
    lipschitz: p.Lipschitz
    delta: p.Delta
    optimization_error: p.OptimizationError
    strong_convexity: p.StrongConvexity
    smoothness: p.Smoothness
    holder_exponent: p.HolderExponent = 1.0
    penalty_smoothness: p.PenaltySmoothness | None = None

    def terms(self) -> Terms:
        problem, error = Composite.of(self), self.optimization_error
        beta = minimiser_stability(self.n, self.lipschitz, self.strong_convexity)
        return excess_risk_near_minimiser(problem, self.n, self.delta, beta, error, tails.fast)

    def rate(self) -> Real | None:
        error = (self.optimization_error / self.strong_convexity) ** ((1 + self.holder_exponent) / 2)
        return tails.stability_rate(self.n, self.delta, 1 / (self.n * self.strong_convexity)) + error


class LipschitzExcessRisk(Bound):
    """The excess risk on a bounded domain, which the paper quotes from Klochkov and Zhivotovskiy."""

    id = "lipschitz-excess-risk"
    source = paper("Eq 3.13")
    claim = Claim.EXCESS_RISK
    guarantee = Guarantee.HIGH_PROBABILITY
    bounds = claims.PENALISED_EXCESS_RISK
    latex = (
        r"F(A(S))-F(w^*)\le\epsilon+\text{Theorem 4 at }\beta=\frac{4G^2}{n\lambda}+G\sqrt{\frac{8\epsilon}\lambda},"
        r"\ \sigma=M=G\sqrt{\frac{2(\beta+\epsilon)}\lambda}"
    )
    assumes = [Assume.IID, Assume.STRONGLY_CONVEX, Assume.BOUNDED_DOMAIN, Assume.CONSTANTS]
    corrections = [tails.KEEPS_BIAS]
    example = {**_LARGE, "delta": 0.05, "objective_lipschitz": 1, "tolerance": 1e-10}

    n: p.SampleSize
    delta: p.Delta
    objective_lipschitz: p.ObjectiveLipschitz
    strong_convexity: p.StrongConvexity
    tolerance: p.Amount
    """A bound on the optimisation error that holds for every sample, not just the observed one."""

    def details(self) -> Terms:
        lipschitz, convexity = self.objective_lipschitz, self.strong_convexity
        inexact = lipschitz * np.sqrt(8 * self.tolerance / convexity)
        return {"beta": minimiser_stability(self.n, lipschitz, convexity) + inexact}

    def terms(self) -> Terms:
        beta = self.details()["beta"]
        bound = self.objective_lipschitz * np.sqrt(2 * (beta + self.tolerance) / self.strong_convexity)
        return {"optimization": self.tolerance, **tails.fast(self.n, self.delta, beta, beta, bound, bound**2)}

    def rate(self) -> Real:
        beta = 1 / (self.n * self.strong_convexity) + np.sqrt(self.tolerance / self.strong_convexity)
        return tails.stability_rate(self.n, self.delta, beta)
