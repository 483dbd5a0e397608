"""A training set-up, as a user describes it."""

from typing import Any, Self

from pydantic import ConfigDict, model_validator

from stability_bounds.advice.inputs.algorithms import AnyTraining
from stability_bounds.advice.inputs.losses import AnyLoss
from stability_bounds.advice.scikit_learn.objects import described
from stability_bounds.advice.scikit_learn.request import ScikitLearnModel
from stability_bounds.bounds import parameters as p
from stability_bounds.bounds.counting.classifiers import Features
from stability_bounds.core.architectures import LINEAR, Architecture
from stability_bounds.core.losses import Classes
from stability_bounds.core.model import Fraction, Model

EXAMPLE: dict[str, Any] = {
    "n": 10000,
    "delta": 0.05,
    "loss": {"convex": True, "lipschitz": 1, "smoothness": 1, "loss_bound": 1},
    "algorithm": {"name": "sgd", "steps": 10000, "step_size": 0.01, "sampling": "with_replacement"},
}
ESTIMATOR_EXAMPLE: dict[str, Any] = {
    "n": 10000,
    "features": 20,
    "classes": 2,
    "training_error": 0.15,
    "estimator": {"name": "LogisticRegression", "params": {"class_weight": "balanced"}},
}


class Comparator(Model):
    """The model that an excess risk is measured against: any that was chosen without the sample."""

    distance: p.ComparatorDistance
    risk: p.ComparatorRisk | None = None
    """A bound on its test loss. Without one, the comparator is the best model within `distance` of 0."""
    suboptimality: p.Suboptimality | None = None
    """A bound on its test loss less the least possible. The default is its risk."""


class Task(Model):
    """What assess and plan both take."""

    estimator: ScikitLearnModel | None = None
    """A scikit-learn model, which stands in for `loss` and `algorithm`."""
    features: Features | None = None
    classes: Classes | None = None
    """The number of possible classes, whether or not the sample has them all. A classifier's default is 2."""
    feature_norm: p.Scale | None = None
    """With `estimator`: a bound on the norm of every possible row as the model takes it, fixed in advance.
    Bounds on a linear model's loss need it, and bounds on its error rate do not."""
    label_bound: p.Scale | None = None
    """With `estimator`, for regression: a bound on every possible |y|, fixed in advance."""
    loss: AnyLoss | None = None
    """The loss that is trained and bounded, unless `estimator` is given."""
    delta: p.Delta = 0.05
    comparator: Comparator | None = None
    """Needed for the excess risk without a penalty. The default is the best model in the projection ball."""

    @model_validator(mode="before")
    @classmethod
    def _describe_an_estimator_object(cls, fields: Any) -> Any:
        is_object = isinstance(fields, dict) and hasattr(fields.get("estimator"), "get_params")
        return described(fields) if is_object else fields

    @model_validator(mode="after")
    def _is_described_one_way(self) -> Self:
        parts = [self.loss is not None, vars(self)["algorithm"] is not None]
        if not (all(parts) if self.estimator is None else not any(parts)):
            raise ValueError("give `loss` and `algorithm`, or else `estimator`")
        if self.estimator is None and (self.feature_norm or self.label_bound):
            raise ValueError("without an `estimator`, `feature_norm` and `label_bound` belong in `loss`")
        return self


class Setup(Task):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE, ESTIMATOR_EXAMPLE]})

    n: p.SampleSize
    algorithm: AnyTraining | None = None
    """How the loss is minimised, unless `estimator` is given."""
    model: Architecture = LINEAR
    """What is trained. A network gets none of a linear model's constants or counting bounds."""
    training_error: Fraction | None = None
    """The share of the training rows that the trained classifier gets wrong, without any weights."""
    bits: p.Amount | None = None
    """The length of a description of the whole classifier, thresholds and scaling included, if it is short."""
    missed_probability: Fraction | None = None
    """For a bagged classifier: the mean over training rows of the probability that it gives to wrong classes."""
    two_sided: p.TwoSided = False

    @model_validator(mode="after")
    def _network_is_not_an_estimator(self) -> Self:
        if self.model.name == "network" and (self.estimator or getattr(self.loss, "estimator", None)):
            raise ValueError("an `estimator` says what the model is, so leave `model` out")
        return self
