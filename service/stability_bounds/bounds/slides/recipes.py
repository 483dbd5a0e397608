"""The slides' choices of step size and number of steps. They are orders, not bounds."""

from dataclasses import dataclass

import numpy as np

from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.declaration import Assume, Bound, Claim, Guarantee, Terms, slides
from stability_bounds.bounds.slides.origins import FINE_GRAINED
from stability_bounds.bounds.slides.setting import CONVEX_LOSS, PLAIN_SGD
from stability_bounds.core.model import Flag, Real


@dataclass(frozen=True)
class Recipe:
    """T ~ n^steps_exponent and eta ~ T^step_size_exponent give an excess risk ~ n^risk_exponent."""

    steps_exponent: float
    step_size_exponent: float
    risk_exponent: float

    @staticmethod
    def of(holder_exponent: float, low_noise: bool = False) -> "Recipe":
        alpha = holder_exponent
        if low_noise:
            return Recipe(2 / (1 + alpha), (alpha**2 + 2 * alpha - 3) / 4, -(1 + alpha) / 2)
        if alpha >= 0.5:
            return Recipe(1.0, -0.5, -0.5)
        return Recipe((2 - alpha) / (1 + alpha), -3 * (1 - alpha) / (4 - 2 * alpha), -0.5)

    def steps(self, n: Real) -> Real:
        return np.ceil(np.float64(n) ** self.steps_exponent * (1 - 1e-14))  # an exact power must not round up

    def step_size(self, n: Real) -> Real:
        return self.steps(n) ** self.step_size_exponent


class StepSizeRecipe(Bound):
    """The orders of the steps and the step size that give the best rate. `sgd-risk` turns them into a bound."""

    id = "step-size-recipe"
    source = slides("Theorems on excess risk bounds and fast risk bounds")
    origin = FINE_GRAINED
    claim = Claim.EXCESS_RISK
    guarantee = Guarantee.RATE_ONLY
    latex = (
        r"\begin{array}{llll}\alpha\ge\frac12:&T\asymp n&\eta\asymp T^{-1/2}&n^{-1/2}\\"
        r"\alpha<\frac12:&T\asymp n^{\frac{2-\alpha}{1+\alpha}}&\eta\asymp T^{\frac{3\alpha-3}{4-2\alpha}}&n^{-1/2}\\"
        r"\text{low noise}:&T\asymp n^{\frac2{1+\alpha}}&\eta\asymp T^{\frac{\alpha^2+2\alpha-3}4}"
        r"&n^{-\frac{1+\alpha}2}\end{array}"
    )
    assumes = [*PLAIN_SGD, *CONVEX_LOSS]
    example = {"n": 10000, "holder_exponent": 0.25}

    n: p.SampleSize
    holder_exponent: p.HolderExponent = 1.0
    low_noise: Flag = False
    """Whether the best model's risk is of order 1/n."""

    def terms(self) -> Terms:
        return {}

    def details(self) -> Terms:
        recipe = Recipe.of(self.holder_exponent, self.low_noise)
        return {"steps": recipe.steps(self.n), "step_size": recipe.step_size(self.n), **vars(recipe)}

    def rate(self) -> Real:
        return self.n ** Recipe.of(self.holder_exponent, self.low_noise).risk_exponent


class LastIterateRate(Bound):
    """The order, up to logarithms, of the last iterate's excess risk in high probability, for T of order n."""

    id = "complexity-last-iterate-rate"
    source = slides("Complexity analysis: excess risk bound")
    claim = Claim.EXCESS_RISK
    guarantee = Guarantee.RATE_ONLY
    bounds = "the last iterate's excess risk"
    latex = r"F(w_T)-F(w^*)=\tilde O(1/\sqrt n)\quad\text{for}\quad T\asymp n,\ \eta_t=\tilde O(1/\sqrt t)"
    assumes = [*PLAIN_SGD, *CONVEX_LOSS, Assume.LINEAR_MODEL]
    corrections = ["Steps of 1/sqrt(t) are square-summable only after dividing by a logarithm."]
    example = {"n": 10000}

    n: p.SampleSize

    def terms(self) -> Terms:
        return {}

    def rate(self) -> Real:
        return 1 / np.sqrt(self.n)
