"""SGDClassifier and SGDRegressor: one row a step, in epochs."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from stability_bounds.advice.inputs.algorithms import SgdTraining
from stability_bounds.advice.inputs.losses import NamedLoss
from stability_bounds.advice.scikit_learn.minimisers import FREE_INTERCEPT, NOT_RIDGE
from stability_bounds.advice.scikit_learn.parameters import (
    HOUSEKEEPING,
    ClassWeight,
    FitIntercept,
    Penalty,
    Sample,
    Translation,
    require_two_classes,
)
from stability_bounds.advice.scikit_learn.penalised import Penalised
from stability_bounds.advice.scikit_learn.penalties import SCALINGS, SGD_HUBER_KNEE
from stability_bounds.bounds.numeric import anywhere
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Amount, Count, Number, Real
from stability_bounds.core.samplers import Sampling
from stability_bounds.core.schedules import PowerSchedule

_STOPS_BY_DATA = "lets the data decide when training stops"

LearningRate = Annotated[
    Literal["optimal", "constant", "invscaling", "adaptive", "pa1", "pa2"],
    Field(description="The schedule of step sizes."),
]
Power = Annotated[Number, Field(description="With `invscaling`, step t has size eta0 / t^power_t.")]


class Sgd(Penalised):
    # Each of these matters only with a setting that is refused.
    immaterial = HOUSEKEEPING | {"l1_ratio", "n_iter_no_change", "validation_fraction"}

    loss: str
    alpha: Penalty = 1e-4
    fit_intercept: FitIntercept = True
    penalty: Literal["l2", "l1", "elasticnet"] | None = "l2"
    """The kind of penalty."""
    learning_rate: LearningRate
    eta0: Amount = 0.01
    """The first step size, unless the schedule is `optimal`."""
    power_t: Power
    max_iter: Count = 1000
    """The number of epochs."""
    tol: Amount | None = 1e-3
    """Training stops when an epoch gains less than this. The bounds on the loss need none."""
    early_stopping: bool = False
    """Whether a validation score stops training."""
    shuffle: bool = True
    """Whether each epoch takes the rows in a new order."""
    average: bool | int = False
    """Whether the iterates are averaged."""
    epsilon: Amount = SGD_HUBER_KNEE
    """The knee of `huber`, or the errors that the insensitive losses ignore."""
    warm_start: bool = False
    """Whether training starts from the last fit."""

    def translate(self, name: str, sample: Sample) -> Translation:
        self.refuse_if(self.loss not in self.scaling().losses, "loss", "is a loss that has no name here")
        self.refuse_if(
            "insensitive" in self.loss and self.epsilon > 0, "epsilon", "gives a loss that has no name here"
        )
        self.refuse_if(self.loss == "huber" and self.epsilon == 0, "epsilon", "leaves no loss")
        self.refuse_if(self.penalty not in ("l2", None), "penalty", NOT_RIDGE)
        self.refuse_if(self.fit_intercept, "fit_intercept", FREE_INTERCEPT)
        self.refuse_if(self.early_stopping, "early_stopping", _STOPS_BY_DATA)
        self.refuse_if(self.tol is not None, "tol", _STOPS_BY_DATA)
        self.refuse_if(self.average, "average", "takes an average of the iterates that no result covers")
        self.refuse_if(
            self.warm_start, "warm_start", "or partial_fit may start from weights that depend on the data"
        )
        self.refuse_if(getattr(self, "class_weight", None), "class_weight", "weights the steps")
        if sample.weight_bound is not None:
            raise PreconditionFailed("sample weights in SGD are not covered", "/estimator/weight_bound")
        require_two_classes(name, sample)
        loss, factor = self.our_loss
        step_size = self._step_size(factor)
        sample.needed("feature_norm", *(["label_bound"] if sample.classes is None else []))
        named = NamedLoss.model_construct(
            name=loss,
            ridge=self.ridge(sample.n) if self.penalty else np.float64(0.0),
            knee=self.epsilon if loss == "huber" else None,
            feature_norm=sample.feature_norm,
            label_bound=sample.label_bound if sample.classes is None else np.float64(1.0),
        )
        sampling = Sampling.RESHUFFLED if self.shuffle else Sampling.CYCLIC
        run = SgdTraining.model_construct(
            name="sgd", epochs=self.max_iter, step_size=step_size, sampling=sampling
        )
        note = f"The bounds on the loss are for the {loss} loss without the penalty, after one call of fit."
        return Translation(named, run, note)

    def adjustable(self, name: str) -> object:
        return vars(self).get(name) if name != "tol" else None

    def _step_size(self, factor: float) -> Real:
        """A step on `factor` times our loss is a step that many times as large on ours."""
        if self.learning_rate == "optimal":  # 1/(alpha (t0 + t - 1)), where the first step is alpha^(-1/4)
            self.refuse_if(anywhere(self.alpha == 0), "alpha", "gives the optimal schedule no scale")
            offset = self.alpha**-0.75 - 1
            return PowerSchedule.model_construct(
                scale=factor / self.alpha, power=np.float64(1.0), offset=offset
            )
        is_preset = self.learning_rate in ("constant", "invscaling")
        self.refuse_if(not is_preset, "learning_rate", "lets the data decide the step sizes")
        self.refuse_if(anywhere(self.eta0 == 0), "eta0", "takes no steps")
        if self.learning_rate == "constant":
            return factor * self.eta0
        self.refuse_if(not 0 <= self.power_t <= 4, "power_t", "is not between 0 and 4")
        return PowerSchedule.model_construct(
            scale=factor * self.eta0, power=self.power_t, offset=np.float64(0.0)
        )


class SGDClassifier(Sgd):
    loss: str = Field(
        "hinge",
        json_schema_extra={"enum": [*SCALINGS["SGDClassifier"].losses, "modified_huber", "perceptron"]},
    )
    """The training loss."""
    learning_rate: LearningRate = "optimal"
    power_t: Power = 0.5
    class_weight: ClassWeight = None


class SGDRegressor(Sgd):
    loss: str = Field("squared_error", json_schema_extra={"enum": [*SCALINGS["SGDRegressor"].losses]})
    """The training loss."""
    learning_rate: LearningRate = "invscaling"
    power_t: Power = 0.25
