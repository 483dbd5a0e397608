"""Forests and bagging: replacing a row changes only the members whose bags hold it."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from stability_bounds.advice.inputs.algorithms import BaggingTraining
from stability_bounds.advice.inputs.losses import StatedLoss
from stability_bounds.advice.scikit_learn.parameters import (
    HOUSEKEEPING,
    ClassWeight,
    Parameters,
    Sample,
    Translation,
)
from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Count, Real, Scale

# Whatever a tree does with its own bag is covered.
_TREE_SETTINGS = frozenset(
    {
        *(
            "criterion",
            "splitter",
            "max_depth",
            "max_features",
            "max_leaf_nodes",
            "monotonic_cst",
            "ccp_alpha",
        ),
        *("min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf", "min_impurity_decrease"),
    }
)
_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor", "ExtraTreeClassifier", "ExtraTreeRegressor")
_SEES_ALL_ROWS = "lets each member see the rows outside its bag"

Members = Annotated[Count, Field(description="The number of members.")]
Bootstrap = Annotated[bool, Field(description="Whether bags are drawn with replacement.")]


class Ensemble(Parameters):
    immaterial = HOUSEKEEPING | _TREE_SETTINGS | {"oob_score", "bootstrap_features"}

    max_samples: Scale | None = None
    """The size of each bag: a number of rows if it is an integer above 1, and else a share. The default is all."""
    counts_rows: SkipJsonSchema[bool] = False
    n_estimators: Members = 100
    bootstrap: Bootstrap = True
    warm_start: bool = False
    """Whether members of an earlier fit are kept."""

    @model_validator(mode="before")
    @classmethod
    def _tell_rows_from_a_share(cls, params: Any) -> Any:
        """scikit-learn goes by the number's type. Many writers of JSON turn the share 1.0 into 1."""
        size = params.get("max_samples")
        return params | {"counts_rows": isinstance(size, int) and size > 1}

    def translate(self, name: str, sample: Sample) -> Translation:
        self.refuse_if(self.warm_start, "warm_start", "may keep members that saw other rows")
        if sample.weight_bound is not None:
            raise PreconditionFailed(
                "sample weights change how the bags are drawn", "/estimator/sample_weights"
            )
        if sample.classes is None:
            sample.needed("label_bound")
            # Predictions stay between the labels, so an error and a member's change are each at most twice as large.
            square = sample.label_bound**2
            largest, untrained, sensitivity, loss = (
                2 * square,
                square / 2,
                4 * square,
                "half the squared error",
            )
        else:
            largest, untrained, sensitivity = np.float64(1.0), 1 - 1 / sample.classes, np.float64(1.0)
            loss = "the probability that predict_proba gives to the wrong classes"
        size = 1.0 if self.max_samples is None else self.max_samples
        # Forests round a share up to version 1.8, and all else takes its floor.
        rows: Real = size if self.counts_rows else np.maximum(np.round(size * sample.n), 1.0)
        return Translation(
            StatedLoss.model_construct(loss_bound=largest, initial_loss=untrained),
            BaggingTraining.model_construct(
                name="bagging", bag_size=rows, members=self.n_estimators, sensitivity=sensitivity
            ),
            f"The bounds on the loss are for {loss}. The bags must not depend on the table's order, so "
            "shuffle a sorted table if you fix random_state.",
        )

    def adjustable(self, name: str) -> object:
        if name != "max_samples":
            return None
        return self.max_samples if self.counts_rows else min(self.max_samples or 1.0, 1.0)

    def why_not_linear(self, classes: Real) -> str:
        return "an ensemble is not a linear classifier"


class RandomForestRegressor(Ensemble):
    categorical_features: Any = None
    """The columns whose levels are read off all the rows."""

    def translate(self, name: str, sample: Sample) -> Translation:
        self.refuse_if(self.categorical_features is not None, "categorical_features", _SEES_ALL_ROWS)
        self.refuse_if(not self.bootstrap, "bootstrap", "gives every tree all the rows")
        self.refuse_if(getattr(self, "class_weight", None), "class_weight", _SEES_ALL_ROWS)
        return super().translate(name, sample)


class RandomForestClassifier(RandomForestRegressor):
    class_weight: ClassWeight | list[Any] = None
    """A weight for each class, or `balanced`."""


class ExtraTreesRegressor(RandomForestRegressor):
    bootstrap: Bootstrap = False


class ExtraTreesClassifier(RandomForestClassifier):
    bootstrap: Bootstrap = False


class Bagging(Ensemble):
    n_estimators: Members = 10
    estimator: Any = None
    """The members' class, by its name. The default is a decision tree."""
    estimator__class_weight: Any = None
    """The members' class weights."""
    estimator__categorical_features: Any = None
    """The columns whose levels the members read off all the rows."""

    @classmethod
    def unknown(cls, names: Iterable[str]) -> list[str]:
        """A member's own parameters are a tree's, or else the member is refused."""
        return super().unknown(name for name in names if not name.startswith("estimator__"))

    def translate(self, name: str, sample: Sample) -> Translation:
        # scikit-learn hands a member every row, with weight 0 outside its bag. Only a tree drops those rows.
        member = str(self.estimator or _TREES[0])
        is_plain_tree = member.partition("(")[0] in _TREES and not any(
            parameter in member for parameter in ("class_weight", "categorical_features")
        )
        self.refuse_if(
            not is_plain_tree, "estimator", "is not a plain tree, and so may see rows outside its bag"
        )
        for parameter in ("estimator__class_weight", "estimator__categorical_features"):
            self.refuse_if(getattr(self, parameter) is not None, parameter, _SEES_ALL_ROWS)
        return super().translate(name, sample)
