"""Consequences of smoothness: Lemma 16 and Appendix B."""

from typing import Annotated

import numpy as np

from stability_bounds.bounds import holder
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Real, Terms, paper
from stability_bounds.bounds.numeric import choose
from stability_bounds.core.conditions import require, require_at_most

WHOLE_SPACE = "It needs an unconstrained domain: g(w) = w on [0, 1] breaks Lemmas B.1 to B.3 at 0."


def gradient_weights(exponent: Real, smoothness: Real, penalty_smoothness: Real) -> tuple[Real, Real]:
    """The coefficients of x^(1 - a) and x^a in Lemma B.1."""
    reach = ((1 + exponent) / smoothness) ** (1 / (1 + exponent))
    return penalty_smoothness * reach / 2, 2 / reach


def gradient_from_excess(exponent: Real, smoothness: Real, penalty_smoothness: Real, excess: Real) -> Terms:
    """Lemma B.1."""
    share = exponent / (1 + exponent)
    penalty, loss = gradient_weights(exponent, smoothness, penalty_smoothness)
    return {"penalty": penalty * excess ** (1 - share), "loss": loss * excess**share}


def self_bounding_constant(exponent: Real, smoothness: Real, initial_gradient: Real | None) -> Real:
    """Eq 3.9."""
    if initial_gradient is None:
        require(
            exponent > 0, "initial_gradient", "`initial_gradient` is required when `holder_exponent` is 0"
        )
        initial_gradient = 0.0
    return holder.self_bounding(exponent, smoothness) + choose(exponent > 0, 0.0, initial_gradient)


class StepExpansion(Bound):
    """How much one gradient step on a convex, smooth loss can stretch the distance between two models."""

    id = "step-expansion"
    source = paper("Lemma 16")
    claim = Claim.INEQUALITY
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the ratio of the distance after a step to the distance before it"
    latex = (
        r"\frac{\|G_\eta(w)-G_\eta(w')\|}{\|w-w'\|}\le1\ \ (\eta\le2/L),\qquad"
        r"\le\sqrt{1-\eta\lambda}\ \ (\eta\le1/L)"
    )
    assumes = [Assume.CONVEX, Assume.SMOOTH]
    example = {"step_size": 0.2, "smoothness": 3, "strong_convexity": 1}

    step_size: p.ConstantStep
    smoothness: p.Smoothness
    strong_convexity: p.StrongConvexity | None = None
    penalty_smoothness: p.PenaltySmoothness | None = None

    def terms(self) -> Terms:
        if self.strong_convexity is None and self.penalty_smoothness is None:
            require_at_most("step_size", self.step_size, "2/smoothness", 2 / self.smoothness)
            return {"factor": np.float64(1.0)}
        convexity = 0.0 if self.strong_convexity is None else self.strong_convexity
        total = self.smoothness + p.penalty_curvature(self.penalty_smoothness, convexity)
        require_at_most("strong_convexity", convexity, "the penalised smoothness", total)
        require_at_most("step_size", self.step_size, "2/(smoothness + penalty_smoothness)", 2 / total)
        return {"factor": choose(self.step_size <= 1 / total, np.sqrt(1 - self.step_size * convexity), 1.0)}


class GradientNorm(Bound):
    claim = Claim.INEQUALITY
    guarantee = Guarantee.DETERMINISTIC
    bounds = "the norm of the test gradient"
    assumes = [Assume.HOLDER, Assume.UNCONSTRAINED]
    corrections = [WHOLE_SPACE]

    smoothness: p.Smoothness
    holder_exponent: p.HolderExponent = 1.0


_B1_LATEX = (
    r"\|\nabla F(w)\|\le\frac{L_rh}{2}x^{\frac1{1+\alpha}}+\frac2hx^{\frac\alpha{1+\alpha}},"
    r"\quad h=\Big(\frac{1+\alpha}{L}\Big)^{\frac1{1+\alpha}},\quad x\ge "
)
NoPenalty = Annotated[
    p.Amount, p.about("The penalty's smoothness: 0 if there is none, and lambda for a ridge.")
]


class GradientFromExcessRisk(GradientNorm):
    """The norm of the test gradient from the excess risk."""

    id = "gradient-from-excess-risk"
    source = paper("Lemma B.1")
    latex = _B1_LATEX + r"F(w)-F(w^*)"
    example = {"excess_risk": 0.01, "smoothness": 0.25, "penalty_smoothness": 0.1}

    penalty_smoothness: NoPenalty
    excess_risk: p.Amount
    """A bound on F(w) - F(w*)."""

    def terms(self) -> Terms:
        return gradient_from_excess(
            self.holder_exponent, self.smoothness, self.penalty_smoothness, self.excess_risk
        )


class GradientFromRisk(GradientNorm):
    """The norm of the test gradient from a nonnegative risk."""

    id = "gradient-from-risk"
    source = paper("Lemma B.2")
    latex = _B1_LATEX + "F(w)"
    assumes = [*GradientNorm.assumes, Assume.NONNEGATIVE]
    example = {"risk": 0.7, "smoothness": 0.25, "penalty_smoothness": 0.1}

    penalty_smoothness: NoPenalty
    risk: p.Amount
    """A bound on F(w)."""

    def terms(self) -> Terms:
        return gradient_from_excess(self.holder_exponent, self.smoothness, self.penalty_smoothness, self.risk)


class SelfBounding(GradientNorm):
    """The norm of a nonnegative function's gradient from its value."""

    id = "self-bounding"
    source = paper("Lemma B.3")
    bounds = "the norm of the gradient"
    latex = r"\|\nabla g(w)\|\le c_\alpha\,g(w)^{\frac\alpha{1+\alpha}}"
    assumes = GradientFromRisk.assumes
    example = {"loss": 0.7, "smoothness": 0.25}

    loss: p.Amount
    """A bound on g(w)."""
    initial_gradient: p.InitialGradient | None = None

    def terms(self) -> Terms:
        share = self.holder_exponent / (1 + self.holder_exponent)
        return {"gradient": self.details()["constant"] * self.loss**share}

    def details(self) -> Terms:
        constant = self_bounding_constant(self.holder_exponent, self.smoothness, self.initial_gradient)
        return {"constant": constant}
