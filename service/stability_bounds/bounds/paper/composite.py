"""Assumption 1, and what Lemma 5 derives from it."""

from dataclasses import dataclass, fields
from typing import Annotated

import numpy as np

from stability_bounds.bounds import holder
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Real, Terms, given
from stability_bounds.bounds.numeric import choose
from stability_bounds.bounds.paper.smoothness import gradient_weights, self_bounding_constant
from stability_bounds.core.conditions import require, require_at_most

GLOBAL = {"lipschitz": "global_lipschitz"}
ASSUMPTION_1 = [Assume.IID, Assume.COMPOSITE, Assume.HOLDER, Assume.UNCONSTRAINED, Assume.CONSTANTS]

ExpectedRisk = Annotated[
    p.Amount | None, p.about("R: a bound on the mean, over samples, of the output's penalised test loss.")
]
MinimiserRisk = Annotated[
    p.Amount | None,
    p.about("A bound on the mean, over samples, of the exact minimiser's test loss without the penalty."),
]
BernsteinConstant = Annotated[p.Amount | None, p.about("C: a bound on the constant of Eq 3.11.")]
ExcessPower = Annotated[
    p.Amount | None,
    p.about(
        "A bound, for every sample, on the minimiser's excess risk to the power (1 - alpha)/(1 + alpha)."
    ),
]


@dataclass(frozen=True)
class Composite:
    """A Hölder loss plus a smooth penalty, strongly convex together.

    Each constant of Lemma 5 comes from its own input if that is given, and else from `lipschitz`.
    """

    strong_convexity: Real
    smoothness: Real
    holder_exponent: Real
    penalty_smoothness: Real | None
    lipschitz: Real | None
    expected_risk: Real | None
    minimiser_risk: Real | None
    bernstein_constant: Real | None
    excess_power: Real | None
    initial_gradient: Real | None

    @staticmethod
    def of(result: Bound) -> "Composite":
        """From the result's inputs of the same names."""
        problem = Composite(*(result.stated(field.name) for field in fields(Composite)))
        # Far out, only a smooth loss that is not Lipschitz can add curvature to the penalty's.
        adds = (problem.holder_exponent == 1) & (problem.lipschitz is None)
        curvature = problem.penalty + choose(adds, problem.smoothness, 0.0)
        name = "the curvature that the loss and the penalty can have"
        require_at_most("strong_convexity", problem.strong_convexity, name, curvature)
        return problem

    @property
    def penalty(self) -> Real:
        return p.penalty_curvature(self.penalty_smoothness, self.strong_convexity)

    @property
    def share(self) -> Real:
        return self.holder_exponent / (1 + self.holder_exponent)

    @property
    def self_bounding(self) -> Real:
        return self_bounding_constant(self.holder_exponent, self.smoothness, self.initial_gradient)

    def distance(self, excess: Real) -> Real:
        """How far from the minimiser a model with this excess can be."""
        return np.sqrt(2 * excess / self.strong_convexity)

    def rise(self, distance: Real) -> Real:
        """Eq B.1: how far the objective can rise above its tangent."""
        of_loss = holder.remainder(self.holder_exponent, self.smoothness, distance)
        return of_loss + self.penalty * distance**2 / 2

    @property
    def cross_constant(self) -> Real:
        """C1 of Eq D.5."""
        smooth = self.holder_exponent == 1
        if self.excess_power is not None:
            power = choose(smooth, 1.0, self.excess_power)
        elif self.lipschitz is not None:
            power = (2 * self.lipschitz**2 / self.strong_convexity) ** (1 - 2 * self.share)
        else:
            message = "`lipschitz` or `excess_power` is required when `holder_exponent` is below 1"
            require(smooth, "lipschitz", message)
            power = 1.0
        penalty, loss = gradient_weights(self.holder_exponent, self.smoothness, self.penalty)
        return power * penalty + loss

    def expected_excess(self, n: Real, optimization_error: Real) -> Terms:
        """Lemma 5: the proof's bound X on the expected excess risk, before Young's inequality loosens it."""
        squared_gradient = self._squared_gradient(self.minimiser_risk, "minimiser_risk")
        of_minimiser = squared_gradient / (n * self.strong_convexity)
        distance = self.distance(optimization_error)
        return {
            "generalization": of_minimiser,
            "interaction": self.cross_constant * distance * of_minimiser**self.share,
            "optimization": self.rise(distance),
        }

    def variance(self, excess: Real) -> Real:
        """Eq 3.10. C is the mean of a maximum over two models, which is at most their sum."""
        constant = self.bernstein_constant
        if constant is None:
            both_risks = None if self.expected_risk is None else 2 * self.expected_risk
            constant = self._squared_gradient(both_risks, "expected_risk or bernstein_constant")
        return constant * excess / self.strong_convexity

    def _squared_gradient(self, risk: Real | None, field: str) -> Real:
        """Twice the mean squared gradient norm, from a bound on the loss or else from G."""
        if risk is not None:
            return 2 * self.self_bounding**2 * risk ** (2 * self.share)
        return 2 * given(self.lipschitz, "lipschitz", f"unless {field} is given") ** 2
