"""The slides' recipes, as runs that a simulation can train."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag

from stability_bounds.bounds.answer import evaluate
from stability_bounds.bounds.slides.dominance import DominanceStopping
from stability_bounds.bounds.slides.recipes import Recipe
from stability_bounds.core.algorithms import GdOptimiser, Iterate, SgdOptimiser
from stability_bounds.core.conditions import require
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.losses import WARPED_GRADIENT_DOMINANCE, Loss
from stability_bounds.core.model import LARGEST_INTEGER, SMALLEST, Model, Name, Number
from stability_bounds.core.schedules import PowerSchedule
from stability_bounds.simulation.setting.data import Data, DataSummary, Synthetic, SyntheticData
from stability_bounds.simulation.setting.population import Reference
from stability_bounds.simulation.setting.theory import is_gradient_dominated

RecipeName = Literal["averaged", "low_noise", "last_iterate", "gradient_dominance"]


class OwnRecipe(Model):
    """SGD for T = n^steps_exponent steps, each of size step_scale T^step_size_exponent."""

    name: Name = "own"
    steps_exponent: Annotated[Number, Field(gt=0, le=4)]
    step_size_exponent: Annotated[Number, Field(ge=-2, le=0)]
    iterate: Iterate = Iterate.AVERAGED


AnyRecipe = Annotated[
    Annotated[RecipeName, Tag("named")] | Annotated[OwnRecipe, Tag("own")],
    Discriminator(lambda recipe: "named" if isinstance(recipe, str) else "own"),
]


@dataclass(frozen=True)
class Trial:
    recipe: RecipeName | OwnRecipe
    loss: Loss
    data: Data

    @property
    def label(self) -> str:
        exponent = f" (q = {self.loss.shape:g})" if self.loss.name == "q_hinge" else ""
        recipe = self.recipe.name if isinstance(self.recipe, OwnRecipe) else self.recipe.replace("_", " ")
        return f"{recipe}, {self.loss.name.replace('_', ' ')}{exponent}"

    @property
    def promised_exponent(self) -> float | None:
        if isinstance(self.recipe, OwnRecipe):
            return None
        return -1.0 if self.recipe == "gradient_dominance" else self._orders.risk_exponent

    def objection(self, summary: DataSummary, least_n: int) -> str | None:
        """The assumption of the recipe that fails, if one does."""
        if isinstance(self.recipe, OwnRecipe):
            return None
        if self.loss.ridge:
            return "it is for a loss without a `ridge`"
        if self.recipe == "gradient_dominance":
            if not is_gradient_dominated(self.loss, summary):
                return "it needs warped_squared on one synthetic feature of norm 1"
            try:
                self.algorithm(least_n, 1.0, summary)
            except PreconditionFailed as refusal:
                return refusal.detail
            return None
        if not self.loss.family.convex:
            return "it needs a convex loss"
        if self.recipe == "low_noise" and not self._has_perfect_model:
            return "it needs a model of zero risk: synthetic data with `noise=0`, and for classes a `margin` and a hinge"
        return None

    def natural_scale(self, summary: DataSummary, reference: Reference, least_n: int) -> float:
        """The constant before the step size: ||w*|| over the gradient's size, kept within the stable range."""
        norm, at_zero = summary.feature_norm, self.loss.extent(0.0, summary.feature_norm, summary.label_bound)
        scale = max(reference.norm, 1 / norm) / at_zero.gradient
        exponent, smoothness = self.loss.holder(norm)
        if exponent == 1:
            first = self.algorithm(least_n, 1.0, summary).schedule.largest
            scale = (
                1.0
                if self.recipe == "gradient_dominance"
                else min(scale, 1 / (2 * (smoothness + self.loss.ridge) * first))
            )
        return float(scale)

    def algorithm(self, n: int, scale: float, summary: DataSummary) -> SgdOptimiser | GdOptimiser:
        if self.recipe == "last_iterate":
            return SgdOptimiser(name="sgd", steps=n, step_size=PowerSchedule(scale=scale, power=0.5))
        if self.recipe != "gradient_dominance":
            size = scale * float(self._orders.step_size(n))
            steps, iterate = self._orders.steps(n), getattr(self.recipe, "iterate", Iterate.AVERAGED)
            message = "the recipe takes {steps} steps of size {size} at `n` = {n}, which is out of range"
            require(
                steps <= LARGEST_INTEGER and size >= SMALLEST, "recipes", message, steps=steps, size=size, n=n
            )
            return SgdOptimiser(name="sgd", steps=int(steps), step_size=size, iterate=iterate)
        smoothness, start = self.loss.holder(1.0)[1], self.loss.extent(0.0, 1.0, summary.label_bound).loss
        rule = DominanceStopping(
            n=n,
            smoothness=smoothness,
            gradient_dominance=WARPED_GRADIENT_DOMINANCE,
            minimum_training_risk=start,
            initial_loss=start,
        )
        return GdOptimiser(
            name="gd", steps=max(1, int(evaluate(rule).details["gd_steps"])), step_size=scale / smoothness
        )

    @property
    def _orders(self) -> Recipe:
        if isinstance(self.recipe, OwnRecipe):
            return Recipe(self.recipe.steps_exponent, self.recipe.step_size_exponent, risk_exponent=0.0)
        return Recipe.of(self.loss.holder(1.0)[0], self.recipe == "low_noise")

    @property
    def _has_perfect_model(self) -> bool:
        if not isinstance(self.data, SyntheticData) or self.data.synthetic.noise > 0:
            return False
        return not self.loss.family.classifies or (
            self.data.synthetic.margin > 0 and self.loss.name != "logistic"
        )


_NOISY = SyntheticData(synthetic=Synthetic(features=5, noise=0.2))
_SEPARATED = SyntheticData(synthetic=Synthetic(features=5, noise=0, margin=0.2))
_ONE_FEATURE = SyntheticData(synthetic=Synthetic(features=1, noise=0.5))


def usual_data(recipe: RecipeName | OwnRecipe) -> Data:
    return _SEPARATED if recipe == "low_noise" else _ONE_FEATURE if recipe == "gradient_dominance" else _NOISY


# A loss for each regime of the slides: smooth, Hölder above and below 1/2, and nonsmooth.
USUAL_LOSSES: dict[RecipeName | OwnRecipe, list[Loss]] = {
    "averaged": [
        Loss(name="logistic"),
        Loss(name="q_hinge", q=1.5),
        Loss(name="q_hinge", q=1.25),
        Loss(name="hinge"),
    ],
    "low_noise": [Loss(name="q_hinge"), Loss(name="q_hinge", q=1.5), Loss(name="hinge")],
    "last_iterate": [Loss(name="logistic")],
    "gradient_dominance": [Loss(name="warped_squared")],
}
