"""Each metric as a ratio of two means over rows, which is what the one bound takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from stability_bounds.bounds.numeric import memo
from stability_bounds.core.model import Floats, Real
from stability_bounds.tables.table import Rows

Flags = NDArray[np.bool_]
Kind = Literal["prediction", "score", "probabilities", "regression", "value"]
Direction = Literal["higher", "lower"]
MetricName = Literal[
    "error",
    "accuracy",
    "balanced_accuracy",
    "top_k_accuracy",
    "precision",
    "recall",
    "false_positive_rate",
    "f1",
    "macro_f1",
    "auc",
    "brier",
    "log_loss",
    "cost",
    "absolute_error",
    "squared_error",
    "root_mean_squared_error",
    "mean",
]

# scikit-learn's functions and scorers. A scorer's neg_ is left out, since it would turn a requirement round.
SCIKIT_LEARN_NAMES: dict[str, MetricName] = {
    "zero_one_loss": "error",
    "f1_macro": "macro_f1",
    "recall_macro": "balanced_accuracy",
    "roc_auc": "auc",
    "brier_score": "brier",
    "brier_score_loss": "brier",
    "mean_absolute_error": "absolute_error",
    "mean_squared_error": "squared_error",
}


_OF_ROWS = ("labels", "predictions", "scores", "in_top_k", "values")


@dataclass(frozen=True)
class Outputs:
    """One model's outputs beside the labels. Only what the request's metrics need is set."""

    labels: Real = None
    """Each row's position among the classes."""
    predictions: Real = None
    """The same for the predicted class. Where it is None, the threshold decides between the classes 0 and 1."""
    positive_class: int = 1
    scores: Real = None
    threshold: float = 0.5
    in_top_k: Real = None
    costs: tuple[float, float] = (1.0, 1.0)
    """Of a false positive and of a false negative."""
    values: Real = None
    """A stated value, or a loss before it is clipped."""
    range: tuple[float, float] = (0.0, 1.0)
    clip: float = math.inf

    def take(self, rows: Rows | slice) -> Self:
        if isinstance(rows, slice):
            return self
        arrays: dict[str, Real] = {
            name: cells[rows] for name, cells in vars(self).items() if name in _OF_ROWS and cells is not None
        }
        return replace(self, **arrays)

    @memo
    def predicted(self) -> Real:
        return (self.scores >= self.threshold).view(np.int8) if self.predictions is None else self.predictions

    @property
    def positive(self) -> Real:
        return self.labels == self.positive_class

    @property
    def predicted_positive(self) -> Real:
        return self.predicted == self.positive_class

    @property
    def clipped_values(self) -> Real:
        return np.minimum(self.values, self.clip)


@dataclass(frozen=True)
class RowRatio:
    """The metric is low + (high - low) E[a]/E[b], with 0 <= a <= b <= 1 in every row."""

    a: Real
    b: Real
    low: float = 0.0
    high: float = 1.0

    def minus(self, other: "RowRatio") -> "RowRatio":
        """The difference on the same rows, for metrics whose b is the same for both models."""
        own, others = self.high - self.low, other.high - other.low
        if self.a.dtype == bool:  # halves are exact in single precision, which is quicker
            a = np.add(self.a, self.b ^ other.a, dtype=np.int8).astype(np.float32) / 2
        else:
            a = np.minimum((own * self.a + others * (self.b - other.a)) / (own + others), self.b)
        return RowRatio(a, self.b, self.low - other.high, self.high - other.low)

    def scaling(self, outer: Callable[[float], float] | None = None) -> Callable[[float], float]:
        """The metric as a function of E[a]/E[b]. The function keeps none of the rows alive."""
        low, high = self.low, self.high
        return lambda share: (outer or float)(low * (1 - share) + high * share)


@dataclass(frozen=True)
class Metric:
    words: str
    kinds: tuple[Kind, ...]
    better: Direction | None
    ratio: Callable[[Outputs], RowRatio] | None
    """None for AUC and macro F1, which have statistics of their own."""
    counted: str = "rows"
    """The rows of its denominator."""
    needs_positive: bool = False
    is_proportion: bool = False
    """Whether a and b are 0 or 1 in every row."""
    shares_denominator: bool = True
    """Whether b is the same for any two models."""
    outer: Callable[[float], float] | None = None
    """An increasing function that turns the ratio into the metric."""
    is_clipped: bool = False
    over_classes: bool = False
    """Whether the metric is the mean of the classes' ratios."""

    @property
    def is_mean(self) -> bool:
        return self.counted == "rows" and not self.over_classes


def _share(part: Flags, whole: Flags) -> RowRatio:
    return RowRatio(part & whole, whole)


def _rate(flags: Flags) -> RowRatio:
    return RowRatio(flags, np.ones(len(flags), bool))


def _mean(values: Floats, low: float = 0.0, high: float = 1.0) -> RowRatio:
    return RowRatio((values - low) / (high - low), np.ones(len(values), bool), low, high)


def _right(outputs: Outputs) -> RowRatio:
    return _rate(outputs.predicted == outputs.labels)


def _precision(outputs: Outputs) -> RowRatio:
    return _share(outputs.positive, outputs.predicted_positive)


def _recall(outputs: Outputs) -> RowRatio:
    return _share(outputs.predicted_positive, outputs.positive)


def _false_positives(outputs: Outputs) -> RowRatio:
    return _share(outputs.predicted_positive, ~outputs.positive)


def _jaccard(outputs: Outputs) -> RowRatio:
    positive, predicted = outputs.positive, outputs.predicted_positive
    return _share(positive & predicted, positive | predicted)


def _brier(outputs: Outputs) -> RowRatio:
    return _mean((outputs.scores.clip(0, 1) - outputs.positive) ** 2)


def _cost(outputs: Outputs) -> RowRatio:
    of_false_positive, of_false_negative = outputs.costs
    if_mistaken = np.where(outputs.positive, of_false_negative, of_false_positive)
    return _mean(if_mistaken * (outputs.predicted_positive != outputs.positive), high=max(outputs.costs))


def _value(outputs: Outputs) -> RowRatio:
    return _mean(outputs.clipped_values, *outputs.range)


def _square(outputs: Outputs) -> RowRatio:
    return _mean(outputs.clipped_values**2, high=outputs.range[1] ** 2)


def f1_of_jaccard(jaccard: float) -> float:
    return 2 * jaccard / (1 + jaccard)


def jaccard_of_f1(f1: float) -> float:
    return f1 / (2 - f1)


def _of_positives(
    words: str, better: Direction, ratio: Callable[[Outputs], RowRatio], counted: str
) -> Metric:
    shared = counted in ("positives", "negatives")  # the labels alone decide which rows those are
    return Metric(words, CLASSIFIERS, better, ratio, counted, True, True, shares_denominator=shared)


CLASSIFIERS: tuple[Kind, ...] = ("prediction", "score", "probabilities")
_SCORES: tuple[Kind, ...] = ("score", "probabilities")
_REGRESSION: tuple[Kind, ...] = ("regression",)

METRICS: dict[MetricName, Metric] = {
    "error": Metric(
        "error rate", CLASSIFIERS, "lower", lambda o: _rate(o.predicted != o.labels), is_proportion=True
    ),
    "accuracy": Metric("accuracy", CLASSIFIERS, "higher", _right, is_proportion=True),
    "balanced_accuracy": Metric("balanced accuracy", CLASSIFIERS, "higher", _right, over_classes=True),
    "top_k_accuracy": Metric(
        "top-k accuracy", ("probabilities",), "higher", lambda o: _rate(o.in_top_k), is_proportion=True
    ),
    "precision": _of_positives("precision", "higher", _precision, "predicted positives"),
    "recall": _of_positives("recall", "higher", _recall, "positives"),
    "false_positive_rate": _of_positives("false-positive rate", "lower", _false_positives, "negatives"),
    "f1": replace(
        _of_positives("F1", "higher", _jaccard, "true or predicted positives"), outer=f1_of_jaccard
    ),
    "macro_f1": Metric("macro F1", CLASSIFIERS, "higher", None, shares_denominator=False, over_classes=True),
    "auc": Metric("AUC", _SCORES, "higher", None, "rows of the rarer class", needs_positive=True),
    "brier": Metric("Brier score", _SCORES, "lower", _brier, needs_positive=True),
    "log_loss": Metric("mean clipped log loss", _SCORES, "lower", _value, is_clipped=True),
    "cost": Metric("mean cost", CLASSIFIERS, "lower", _cost, needs_positive=True),
    "absolute_error": Metric("mean clipped absolute error", _REGRESSION, "lower", _value, is_clipped=True),
    "squared_error": Metric("mean clipped squared error", _REGRESSION, "lower", _square, is_clipped=True),
    "root_mean_squared_error": Metric(
        "root mean clipped squared error", _REGRESSION, "lower", _square, outer=math.sqrt, is_clipped=True
    ),
    "mean": Metric("mean", ("value",), None, _value),
}

DEFAULT_METRICS: dict[Kind, list[MetricName]] = {
    "prediction": ["error", "precision", "recall"],
    "score": ["error", "precision", "recall", "auc"],
    "probabilities": ["error", "precision", "recall"],
    "regression": ["absolute_error"],
    "value": ["mean"],
}
PER_CLASS_METRICS: list[MetricName] = ["precision", "recall", "f1"]
