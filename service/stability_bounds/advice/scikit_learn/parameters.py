"""What the estimators' parameters have in common, and what reading them gives."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, ValidationError

from stability_bounds.advice.inputs.algorithms import AnyTraining
from stability_bounds.advice.inputs.losses import AnyLoss
from stability_bounds.bounds.numeric import is_grid
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Amount, Model, Real
from stability_bounds.core.wording import quoted

InversePenalty = Annotated[
    float,
    Field(
        strict=True, gt=0, allow_inf_nan=True, description="The inverse of the penalty: less is more stable."
    ),
]
Penalty = Annotated[Amount, Field(description="The weight of the penalty: more is more stable.")]
Tolerance = Annotated[Amount, Field(description="Where the solver stops. The bound pays for stopping short.")]
FitIntercept = Annotated[bool, Field(description="Whether the model has an intercept.")]
ClassWeight = Annotated[
    dict[str | int | float, Amount] | Literal["balanced", "balanced_subsample"] | None,
    Field(description="A weight for each class, or `balanced`."),
]

# These change what is printed or how fast it goes, or fix randomness that does not depend on the data.
HOUSEKEEPING = frozenset({"verbose", "n_jobs", "random_state", "copy_X", "cache_size"})
_UNSET = "deprecated"  # what scikit-learn gives a parameter that it is about to remove
_OUT_OF_RANGE = ("greater_than", "less_than")


@dataclass(frozen=True)
class Sample:
    """What the request says of the data. Any number may be an array."""

    n: Real
    classes: Real | None
    """None for regression."""
    features: Real
    feature_norm: Real
    label_bound: Real
    """Each of these three is None unless the request gives it: see `needed`."""
    weight_bound: Real | None
    """None without sample weights, and infinite for weights of unknown size."""

    def needed(self, *names: str) -> None:
        if missing := [name for name in names if getattr(self, name) is None]:
            raise MissingInputs(missing)


class MissingInputs(PreconditionFailed):
    """A result would apply if the request said more."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"it needs {' and '.join(f'`{name}`' for name in names)}", f"/{names[0]}")
        self.names = names


@dataclass(frozen=True)
class Translation:
    loss: AnyLoss
    algorithm: AnyTraining
    note: str
    """Which loss the bounds are on, and what they assume."""
    unstable: str | None = None
    """Why no stability result applies, where the algorithm alone does not say."""


class Parameters(Model):
    """The fields are the parameters that the bounds on the loss depend on, with scikit-learn's defaults."""

    model_config = ConfigDict(extra="ignore")

    immaterial: ClassVar[frozenset[str]] = HOUSEKEEPING

    @classmethod
    def read(cls, params: Mapping[str, Any]) -> tuple[Self, list[str]]:
        """The parameters, and a reason for each name or value that is not known here, as from a later version.

        Only a number outside its range is an error.
        """
        in_use = [name for name, value in params.items() if not (isinstance(value, str) and value == _UNSET)]
        reasons = [f"the parameter {quoted(name)} is not known here" for name in cls.unknown(in_use)]
        try:
            return cls.model_validate(params), reasons
        except ValidationError as error:
            if any(fault["type"].startswith(_OUT_OF_RANGE) or not fault["loc"] for fault in error.errors()):
                raise
            unread = dict.fromkeys(str(fault["loc"][0]) for fault in error.errors())
        reasons += [
            f"{name}={repr(params[name])[:60]} is not known here" for name in unread if name in in_use
        ]
        return cls.model_validate({name: params[name] for name in params.keys() - unread}), reasons

    @abstractmethod
    def translate(self, name: str, sample: Sample) -> Translation:
        """Raises `PreconditionFailed`, naming the parameter, if no result bounds this model's loss."""

    def why_not_linear(self, classes: Real) -> str | None:
        """Why the classifier is not the largest of some affine scores, if it is not."""
        return None

    @classmethod
    def unknown(cls, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in cls.model_fields and name not in cls.immaterial]

    def adjustable(self, name: str) -> object:
        """The value of a parameter that a remedy may change."""
        return vars(self).get(name) if name != "max_iter" else None

    def refuse_if(self, condition: object, parameter: str, reason: str) -> None:
        if condition:
            value = getattr(self, parameter)
            shown = f"{value:g}" if isinstance(value, float) else repr(value)[:60]
            raise PreconditionFailed(f"{parameter}={shown} {reason}", f"/estimator/params/{parameter}")

    def largest_weight(self, sample: Sample) -> Real | None:
        """Of any row, from `class_weight` and the weights that `fit` is given."""
        weights = getattr(self, "class_weight", None)
        self.refuse_if(isinstance(weights, str), "class_weight", "fits the weights to the training rows")
        if sample.weight_bound == np.inf:
            raise PreconditionFailed(
                "the sample weights have no `estimator.weight_bound`", "/estimator/sample_weights"
            )
        if not weights:
            return sample.weight_bound
        by_class = max(1.0, *weights.values())  # a class that is not listed has weight 1
        return by_class if sample.weight_bound is None else by_class * sample.weight_bound


def require_two_classes(name: str, sample: Sample) -> None:
    if sample.classes is not None and sample.classes > 2:
        raise PreconditionFailed(f"with more than two classes {name} trains several models", "/classes")


def shown(number: Real) -> str:
    """For a note, which only an assessment of one point has."""
    return "" if is_grid(number) else f"{number:.3g}"
