"""The one reading of a linear model's `C` or `alpha`, as the weight lambda of (lambda/2)||w||^2 on the mean loss."""

from typing import Any, Self, cast

import numpy as np

from stability_bounds.advice.scikit_learn.parameters import Parameters
from stability_bounds.advice.scikit_learn.penalties import SCALINGS, Estimator, OurLoss, Scaling
from stability_bounds.core.errors import InputError
from stability_bounds.core.losses import LossName
from stability_bounds.core.model import Real


class Penalised(Parameters):
    """A subclass has the name of its estimator."""

    @classmethod
    def fitting(cls, loss: LossName, own_loss: str | None = None, **stated: Any) -> Self:
        """The estimator that fits one of our losses, with its defaults for all that is not stated.

        `own_loss` is its `loss` parameter. The default is the first that corresponds to ours.
        """
        name, scaling = cls.__name__, cls.scaling()
        named = "logistic" if loss == "softmax" and name == "LogisticRegression" else loss
        matching = [own for own, ours in scaling.losses.items() if ours.name == named]
        if not matching:
            fitted = " or ".join(dict.fromkeys(ours.name for ours in scaling.losses.values()))
            raise InputError(f"{name} does not fit the {loss} loss, but {fitted}", "/estimator")
        if own_loss not in (None, *matching):
            detail = f"{name} fits the {loss} loss as {' or '.join(matching)}, not as {own_loss}"
            raise InputError(detail, "/loss")
        stated = {field: value for field, value in stated.items() if value is not None}
        penalties = stated.keys() & {"C", "alpha"}
        if len(penalties) > 1 or not penalties.issubset(scaling.parameters):
            own = scaling.parameters[0]
            raise InputError(f"{name} takes {own}, and only that", f"/{own}")
        return cast(Self, cls.model_construct(None, loss=own_loss or matching[0], **stated))

    @classmethod
    def scaling(cls) -> Scaling:
        return SCALINGS[cast(Estimator, cls.__name__)]

    @property
    def our_loss(self) -> OurLoss:
        losses = self.scaling().losses
        return losses[getattr(self, "loss", next(iter(losses)))]

    @property
    def penalty_name(self) -> str:
        return "C" if getattr(self, "alpha", None) is None else "alpha"

    @property
    def penalty_value(self) -> Real:
        return getattr(self, self.penalty_name)

    def ridge(self, n: Real) -> Real:
        weight = np.divide(1, self.penalty_value) if self.penalty_name == "C" else self.penalty_value
        return weight / (self.our_loss.factor * (n if self.scaling().sums else 1))

    def penalty_for(self, ridge: Real, n: Real) -> Real:
        """The value of the estimator's own parameter that gives this ridge."""
        stronger = ridge / self.ridge(n)
        return self.penalty_value / stronger if self.penalty_name == "C" else self.penalty_value * stronger

    def adjustable(self, name: str) -> object:
        return None if name in ("C", "alpha") and name != self.penalty_name else super().adjustable(name)
