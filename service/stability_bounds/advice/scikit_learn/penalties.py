"""Which of our losses each penalised linear model of scikit-learn fits, and how it scales its penalty."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stability_bounds.core.losses import LossName

Estimator = Literal[
    "LogisticRegression",
    "LinearSVC",
    "LinearSVR",
    "Ridge",
    "RidgeClassifier",
    "SGDClassifier",
    "SGDRegressor",
]


SGD_HUBER_KNEE = 0.1  # the default `epsilon` of the SGD estimators


class OurLoss(NamedTuple):
    name: LossName
    factor: float = 1
    """How many times ours scikit-learn's loss is, beside a penalty of (1/2)||w||^2."""


@dataclass(frozen=True)
class Scaling:
    parameters: tuple[str, ...]
    """The names under which it takes its penalty."""
    losses: Mapping[str, OurLoss]
    """By scikit-learn's names, with its default first. The epsilon-insensitive ones are at epsilon = 0."""
    classifies: bool
    """A classifier fits labels of -1 and +1, also with a regression loss."""
    sums: bool = True
    """Whether it adds the losses up, rather than averaging them."""
    penalises_intercept: bool = False


_SQUARED = {"squared_error": OurLoss("squared")}
_LOGISTIC = {"log_loss": OurLoss("logistic")}
_HINGE, _SQUARED_HINGE = {"hinge": OurLoss("hinge")}, {"squared_hinge": OurLoss("q_hinge")}
_INSENSITIVE = {
    "epsilon_insensitive": OurLoss("absolute"),
    "squared_epsilon_insensitive": OurLoss("squared", 2),
}
_SGD_REGRESSION = _SQUARED | {"huber": OurLoss("huber")} | _INSENSITIVE
_SGD_CLASSIFICATION = _HINGE | _LOGISTIC | _SQUARED_HINGE | _SGD_REGRESSION

SCALINGS: dict[Estimator, Scaling] = {
    "LogisticRegression": Scaling(("C", "alpha"), _LOGISTIC, classifies=True),
    "LinearSVC": Scaling(("C",), _SQUARED_HINGE | _HINGE, classifies=True, penalises_intercept=True),
    "LinearSVR": Scaling(("C",), _INSENSITIVE, classifies=False, penalises_intercept=True),
    "Ridge": Scaling(("alpha",), _SQUARED, classifies=False),
    "RidgeClassifier": Scaling(("alpha",), _SQUARED, classifies=True),
    "SGDClassifier": Scaling(("alpha",), _SGD_CLASSIFICATION, classifies=True, sums=False),
    "SGDRegressor": Scaling(("alpha",), _SGD_REGRESSION, classifies=False, sums=False),
}
