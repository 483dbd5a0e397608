"""A linear model that was trained elsewhere, and the rows that it was trained on."""

from typing import Annotated, Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from stability_bounds.advice.scikit_learn.known import penalised
from stability_bounds.advice.scikit_learn.penalised import Penalised
from stability_bounds.advice.scikit_learn.penalties import SCALINGS, SGD_HUBER_KNEE, Estimator
from stability_bounds.certification.options import CertificateDelta, Clip, Metric, Scale
from stability_bounds.core.errors import blaming
from stability_bounds.core.losses import Classes, Loss
from stability_bounds.core.model import LARGEST, Count, Flag, Model, Number
from stability_bounds.tables.encoding.source import MOST_CLASSES, LabelValue, TableSource
from stability_bounds.tables.table import ColumnType

Bounded = Annotated[Number, Field(ge=-LARGEST, le=LARGEST)]
Vector = Annotated[list[Bounded], Field(min_length=1, fail_fast=True)]

_OF_REGRESSION = ("clip", "metric", "label_bound")
_OF_CLASSES = ("margin", "positive", "classes", "possible_classes")


class ScikitLearnSettings(Model):
    """How scikit-learn trained the model. They give the ridge, in place of `loss.ridge`."""

    estimator: Estimator
    C: Scale | None = None
    alpha: Scale | None = None
    """What is left out of `C` and `alpha` is scikit-learn's default."""
    learning_rate: Literal["optimal", "constant", "invscaling", "adaptive"] | None = None
    """For the SGD estimators."""

    loss: Annotated[str, Field(max_length=40)] | None = None
    """The estimator's own `loss`. It is needed only to tell `squared_epsilon_insensitive` from `squared_error`."""


class ExistingLinearModel(Model):
    """A score is <weights, x> + intercept. One score tells two classes apart by its sign, and of several the
    first of the largest wins."""

    model_config = {
        "json_schema_extra": {
            "examples": [
                {
                    "weights": [0.13, -0.02],
                    "features": [[0.6, 0.1], [-0.7, 0.2], [0.5, -0.4], [-0.4, -0.1]],
                    "labels": [1, 0, 1, 0],
                    "loss": {"name": "logistic", "ridge": 2},
                    "feature_norm": 1,
                    "margin": 0.05,
                    "fixed_in_advance": True,
                }
            ]
        }
    }

    weights: Vector | Annotated[list[Vector], Field(min_length=1, max_length=MOST_CLASSES, fail_fast=True)]
    """One list, or one for each of `classes`."""
    intercept: Bounded | Vector | None = None
    """If the model has one, or one for each list of weights."""
    features: Annotated[list[Vector], Field(min_length=1, fail_fast=True)] | None = None
    """The training rows, scaled as the model takes them."""
    labels: Annotated[list[LabelValue], Field(fail_fast=True)] | None = None
    positive: LabelValue | None = None
    """The label that a score above 0 predicts. The default is 1, or true."""
    classes: Annotated[list[LabelValue], Field(min_length=2, max_length=MOST_CLASSES)] | None = None
    """The labels in the order of the scores, as scikit-learn's `classes_`. With one score, the second is positive."""
    possible_classes: Classes | None = None
    """The number of possible classes, if the training rows lack some."""
    possible_features: Count | None = None
    """The number of columns before any selection or projection that was fitted to these rows, if that is more
    than there are weights. Count every possible level of a category, and one more for each column whose gaps
    get a fitted value."""
    method: Literal["auto", "counting", "stability"] = "auto"
    """`counting` covers any linear classifier, and `stability` a strongly penalised model. `auto` takes the lesser
    of those that the request allows, and divides delta between them."""
    data: TableSource | None = None
    """In place of `features` and `labels`: an uploaded table of numbers, with one column for each weight."""
    loss: Loss | None = None
    """For `stability`: the training loss, and lambda as its `ridge`."""
    scikit_learn: ScikitLearnSettings | None = None
    feature_norm: Scale | None = None
    """For `stability`: a bound on the norm of every possible row, without the constant feature."""
    label_bound: Scale | None = None
    """For regression: a bound on the size of every possible label. The squared loss needs it."""
    margin: Scale | None = None
    """For classes: gamma of the ramp loss. The default is 1."""
    clip: Clip | None = None
    """For regression: the certified loss is min(|error|, clip)."""
    metric: Metric | None = None
    """For regression: that loss, which is the default, or its square."""
    delta: CertificateDelta = 0.05
    types: dict[str, ColumnType] = {}
    """States that these columns are known before the outcome, so that none is refused for
    giving the label away. Listed `features` are called feature_0, feature_1 and so on."""
    repeats_are_independent: Flag = False
    """States that equal rows are separate cases. Without it, a guarantee is refused for rows that seem copied."""
    fixed_in_advance: Flag = False
    """States that the possible features and classes were fixed without these rows. For `stability` it states the
    same of the features' scaling, the loss, the ridge, feature_norm, label_bound, margin and clip. Without it the
    answer is an estimate."""

    @model_validator(mode="after")
    def _fields_belong_together(self) -> Self:
        inline = [self.features is not None, self.labels is not None]
        if not (all(inline) if self.data is None else not any(inline)):
            raise ValueError("give `features` and `labels`, or else `data`")
        if self.data is not None and self.positive is not None:
            raise ValueError("with `data`, the positive class is `data.positive`")
        if self.data is not None and self.data.classes is not None:
            raise ValueError("list the classes in `classes`, or name the positive one with `data.positive`")
        self._check_shapes()
        self._check_task()
        if self.method == "counting" and not self.classifies:
            raise ValueError("the method counting is for classifiers")
        if (obstacle := self.why_not_stable) is None:
            self._check_training()
        elif self.method == "stability" or not self.classifies:
            raise ValueError(f"{'the method stability' if self.classifies else 'regression'} {obstacle}")
        return self

    def _check_shapes(self) -> None:
        lines = self.weight_lines
        if any(len(line) != len(lines[0]) for line in lines):
            raise ValueError("the lists of weights differ in length")
        if self.intercept is not None and np.size(self.intercept) != len(lines):
            raise ValueError(
                f"there are {np.size(self.intercept)} intercepts for {len(lines)} lists of weights"
            )
        if (self.classes is not None or len(lines) > 1) and len(self.classes or ()) != max(2, len(lines)):
            raise ValueError(f"`classes` must list {max(2, len(lines))} labels, in the order of the scores")
        if self.classes is not None and self._splits_labels:
            raise ValueError("give `classes`, or else `positive` or `data.threshold`")

    def _check_task(self) -> None:
        subject: str = self.scikit_learn.estimator if self.scikit_learn else "a classifier"
        if self.scikit_learn is None and self.loss is not None:
            subject = f"the {self.loss.name} loss"
        if self.loss is not None and self.loss.family.classifies and not self.classifies:
            raise ValueError(f"{subject} does not fit the {self.loss.name} loss")
        for name in _OF_REGRESSION if self.classifies else _OF_CLASSES:
            if getattr(self, name) is not None:
                raise ValueError(f"`{name}` does not apply to {subject}")
        if not self.classifies and self._splits_labels:
            raise ValueError(f"{subject} has no classes, so no `positive` or `data.threshold`")
        if not self.classifies and self.clip is None:
            raise ValueError("regression needs `clip`")

    def _check_training(self) -> None:
        loss = self.training_loss
        if (loss.ridge > 0) == (self.scikit_learn is not None):
            raise ValueError("give a `loss.ridge` above 0, or else `scikit_learn`")
        if len(self.weight_lines) == 1:
            loss.require_single_score()
        if not loss.family.convex:
            raise ValueError(f"a certificate needs a convex loss, and {loss.name} is not")
        if loss.name == "squared" and not self.classifies and self.label_bound is None:
            raise ValueError("the squared loss needs `label_bound`")

    @property
    def _splits_labels(self) -> bool:
        named = [self.positive] if self.data is None else [self.data.positive, self.data.threshold]
        return any(value is not None for value in named)

    @property
    def weight_lines(self) -> list[list[float]]:
        """One for each score."""
        return cast(list[list[float]], self.weights if isinstance(self.weights[0], list) else [self.weights])

    @property
    def why_not_stable(self) -> str | None:
        """What the bound by stability lacks, if anything."""
        if self.method == "counting":
            return "was not asked for"
        if self.loss is None or self.feature_norm is None:
            return "needs `loss` and `feature_norm`"
        scores, settings = len(self.weight_lines), self.scikit_learn
        is_softmax = self.loss.name in ("logistic", "softmax") and (
            settings is None or settings.estimator == "LogisticRegression"
        )
        if scores > 1 and not is_softmax:
            return "takes many classes only with the softmax loss, as LogisticRegression fits it"
        if max(self.possible_classes or 0, self.loss.classes or 0) > max(2, scores):
            return "needs a score for every possible class"
        if (self.possible_features or 0) > len(self.weight_lines[0]):
            return "needs a weight for every possible feature"
        return None

    @property
    def classifies(self) -> bool:
        """RidgeClassifier and SGDClassifier fit labels of -1 and +1, also with a regression loss."""
        if self.scikit_learn is not None:
            return SCALINGS[self.scikit_learn.estimator].classifies
        return self.clip is None if self.loss is None else self.loss.family.classifies

    @property
    def training_loss(self) -> Loss:
        """With scikit-learn's default for the knee, which is not ours."""
        assert self.loss is not None
        if self.scikit_learn is not None and self.loss.name == "huber" and self.loss.knee is None:
            return self.loss.model_copy(update={"knee": SGD_HUBER_KNEE})
        return self.loss

    @property
    def estimator(self) -> Penalised | None:
        """What `scikit_learn` describes."""
        if (settings := self.scikit_learn) is None:
            return None
        stated = settings.model_dump(exclude={"estimator", "loss"})
        with blaming("/scikit_learn"):
            return penalised(settings.estimator).fitting(self.training_loss.name, settings.loss, **stated)
