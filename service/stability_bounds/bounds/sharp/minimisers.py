"""The minimiser of a strongly convex objective, and the models near it."""

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, derived, given
from stability_bounds.bounds.sharp.gaps import best_gap
from stability_bounds.bounds.sharp.gradients import gradient_gap

_PROBLEM = {"n": 10000, "lipschitz": 1, "strong_convexity": 0.1}


def minimiser_distance(n: Real, lipschitz: Real, strong_convexity: Real) -> Real:
    """How far the exact minimiser moves when one example is replaced."""
    return 2 * lipschitz / (n * strong_convexity)


def distance_to_minimiser(strong_convexity: Real, gradient_norm: Real | None, error: Real | None) -> Real:
    """How far from the minimiser a model with this gradient norm, or this optimisation error, can be."""
    if error is None:
        return (
            given(gradient_norm, "gradient_norm", "unless `optimization_error` is given") / strong_convexity
        )
    by_error = np.sqrt(2 * error / strong_convexity)
    return by_error if gradient_norm is None else np.minimum(by_error, gradient_norm / strong_convexity)


def near_minimiser_gap(
    n: Real, delta: Real, loss_bound: Real, lipschitz: Real, moves: Real, offset: Real, two_sided: bool
) -> Terms:
    """The gap of a model within `offset` of a minimiser that one example moves by at most `moves`."""
    beta = lipschitz * moves
    return best_gap(n, delta, loss_bound, beta, beta, two_sided) | {"optimization": 2 * lipschitz * offset}


class Minimiser(Bound):
    n: p.SampleSize
    lipschitz: p.Lipschitz
    strong_convexity: p.StrongConvexity

    @property
    def moves(self) -> Real:
        return minimiser_distance(self.n, self.lipschitz, self.strong_convexity)


class MinimiserModelStability(Minimiser):
    """How far the exact minimiser moves when one example is replaced."""

    id = "model-stability-minimiser"
    source = derived("Model stability of the minimiser")
    claim = Claim.STABILITY
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the distance that the output moves when one example is replaced"
    latex = r"\|A(S)-A(S^{(i)})\|\le\frac{2G}{n\lambda}"
    assumes = [Assume.STRONGLY_CONVEX, Assume.LIPSCHITZ, Assume.EXACT_MINIMISER]
    supplies = {"distance_mean": "value", "distance_rms": "value", "distance_max": "value"}
    example = _PROBLEM

    def terms(self) -> Terms:
        return {"distance": self.moves}

    def details(self) -> Terms:
        return {"beta": self.lipschitz * self.moves}


class NearMinimiser(Minimiser):
    """Any model, from any optimiser. Its distance from the minimiser may be measured on the sample."""

    guarantee = Guarantee.HIGH_PROBABILITY

    delta: p.Delta
    gradient_norm: p.GradientNorm | None = None
    optimization_error: p.OptimizationError | None = None

    @property
    def offset(self) -> Real:
        return distance_to_minimiser(self.strong_convexity, self.gradient_norm, self.optimization_error)

    def details(self) -> Terms:
        return {"distance_to_minimiser": self.offset}


class ApproximateMinimiserGap(NearMinimiser):
    """The gap of any model near the minimiser of a strongly convex objective."""

    id = "approximate-minimiser-gap"
    source = derived("Approximate minimiser")
    reads = {"lipschitz": "minimiser_lipschitz", "loss_bound": "minimiser_loss_bound"}
    claim = Claim.GAP
    latex = (
        r"(F-F_S)(w)\le\mathrm{gap}\Big(\beta=\frac{2GG'}{n\lambda}\Big)+\frac{2G'\|\nabla J_S(w)\|}{\lambda}"
    )
    assumes = [
        Assume.IID,
        Assume.STRONGLY_CONVEX,
        Assume.LIPSCHITZ,
        Assume.BOUNDED_LOSS,
        Assume.NEAR_MINIMISER,
    ]
    example = {**_PROBLEM, "delta": 0.05, "loss_bound": 1, "gradient_norm": 1e-5}

    loss_bound: p.LossBound
    evaluated_lipschitz: p.Scale | None = None
    """G': the Lipschitz constant of the evaluated loss, if that is not the training loss."""
    two_sided: p.TwoSided = False

    def terms(self) -> Terms:
        slope = self.lipschitz if self.evaluated_lipschitz is None else self.evaluated_lipschitz
        return near_minimiser_gap(
            self.n, self.delta, self.loss_bound, slope, self.moves, self.offset, self.two_sided
        )


class ApproximateMinimiserGradientGap(NearMinimiser):
    """The gap in gradients of any model near the minimiser of a smooth, strongly convex objective."""

    id = "approximate-minimiser-gradient-gap"
    source = derived("Approximate minimiser")
    reads = {"lipschitz": "minimiser_lipschitz"}
    claim = Claim.GRADIENT_GAP
    latex = (
        r"\|(\nabla F-\nabla F_S)(w)\|\le\mathrm{gradient\ gap}\Big(\beta=\frac{2GL}{n\lambda}\Big)"
        r"+\frac{2L\|\nabla J_S(w)\|}{\lambda}"
    )
    assumes = [Assume.IID, Assume.STRONGLY_CONVEX, Assume.LIPSCHITZ, Assume.SMOOTH, Assume.NEAR_MINIMISER]
    example = {**_PROBLEM, "delta": 0.05, "smoothness": 0.25, "gradient_norm": 1e-5}

    smoothness: p.Smoothness

    def terms(self) -> Terms:
        beta = self.smoothness * self.moves
        exact = gradient_gap(self.n, self.delta, self.lipschitz, beta, beta)
        return {**exact, "optimization": 2 * self.smoothness * self.offset}

    def trivial(self) -> Real:
        return 2 * self.lipschitz


class RidgeExcessRisk(Minimiser):
    """The expected excess risk of the ridge minimiser, in the loss without its penalty."""

    id = "ridge-excess-risk"
    source = derived("Ridge trade-off")
    claim = Claim.UNPENALISED_EXCESS_RISK
    guarantee = Guarantee.EXPECTATION
    latex = r"\mathbb EF(A(S))-F(w)\le\frac{\lambda D^2}2+\frac{2G^2}{n\lambda}+G\sqrt{\frac{2\varepsilon}\lambda}"
    assumes = [Assume.IID, Assume.CONVEX, Assume.LIPSCHITZ, Assume.FIXED_TOLERANCE, Assume.COMPARATOR]
    example = {**_PROBLEM, "strong_convexity": 0.02, "comparator_distance": 1}

    strong_convexity: p.Scale
    """lambda: the weight of the ridge penalty (lambda/2)||w||^2."""
    comparator_distance: p.ComparatorDistance
    tolerance: p.Amount = 0.0
    """epsilon: the most that the solver leaves the penalised training loss above its minimum, on any sample."""

    def terms(self) -> Terms:
        stopping_short = self.lipschitz * np.sqrt(2 * self.tolerance / self.strong_convexity)
        return {
            "optimization": self.strong_convexity * self.comparator_distance**2 / 2 + stopping_short,
            "generalization": self.lipschitz * self.moves,
        }
