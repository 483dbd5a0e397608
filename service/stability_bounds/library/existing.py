"""Certificates for a model that was trained elsewhere."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from stability_bounds.advice.learner import learner_of
from stability_bounds.advice.scikit_learn.known import KNOWN, WITH_LINK
from stability_bounds.advice.scikit_learn.objects import split_pipeline
from stability_bounds.advice.setup import Setup
from stability_bounds.certification.existing import model as existing
from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.certification.options import Metric
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.wording import listed
from stability_bounds.library.keywords import given, public, request_of
from stability_bounds.library.tables import feature_columns, with_labels
from stability_bounds.tables.labels import Label
from stability_bounds.tables.source import load_table
from stability_bounds.tables.table import ColumnType


@public
def certify_linear_model(
    estimator: Any = None,
    /,
    features: Any = None,
    labels: Any = None,
    *,
    fixed_in_advance: bool = False,
    delta: float = 0.05,
    method: Literal["auto", "counting", "stability"] = "auto",
    weights: ArrayLike | None = None,
    intercept: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    positive: Label | None = None,
    possible_features: int | None = None,
    possible_classes: int | None = None,
    loss: Mapping[str, Any] | None = None,
    scikit_learn: Mapping[str, Any] | None = None,
    feature_norm: float | None = None,
    label_bound: float | None = None,
    margin: float | None = None,
    clip: float | None = None,
    metric: Metric | None = None,
    types: Mapping[str, ColumnType] | None = None,
    repeats_are_independent: bool = False,
) -> existing.LinearModelCertificate:
    """Bounds a trained linear model's error on new rows, from the rows that trained it.

    Parameters
    ----------
    estimator
        A fitted scikit-learn estimator, pipeline or search.
    features, labels
        The training rows, as the estimator takes them.
    fixed_in_advance
        States that the possible features and classes, and for "stability" all its settings, were fixed without
        these rows. Without it the answer is an estimate.
    delta
        The probability that the bound is wrong.
    method
        "counting" covers any linear classifier, and "stability" a strongly penalised model. "auto" takes the lesser.
    weights, intercept, classes, positive
        In place of an estimator: as its `coef_`, `intercept_` and `classes_`, or the label that a score above 0 means.
    possible_features, possible_classes
        How many there were before any selection by these rows, if that is more than the model has.
    loss, scikit_learn
        For "stability": the training loss with its `ridge`, or with the estimator's name and its `C` or `alpha`.
    feature_norm, label_bound, margin
        For "stability": bounds on the norm of every possible row and label, and the width of the ramp loss.
    clip, metric
        For regression, the certified loss is min(|error|, clip), or its square.
    types
        Vouches, as in `{"dose": "number"}`, that a column which gives the label away is known before the outcome.
    repeats_are_independent
        States that equal rows are separate cases, and not copies.
    """
    request = given(locals(), but=("estimator", "features", "labels", "positive"))
    if features is None or labels is None:
        raise InputError("give the `features` and `labels` that the model was trained on", "/features")
    names, inputs = getattr(features, "columns", None), None
    if estimator is not None:
        *steps, model = split_pipeline(getattr(estimator, "best_estimator_", estimator))
        request = request | _stated_by(estimator, model, request)
        _require_fitted_order(estimator, names)
        inputs = _pipeline_inputs(estimator, features) if steps else None
        for step in (step for step in steps if not isinstance(step, str | None)):
            features, names = step.transform(features), _names_after(step, names)
    table = load_table(with_labels(_columns(features, names), labels))
    data = {"dataset": "table", "positive": positive}
    return existing.certify_linear_model(
        request_of(ExistingLinearModel, request | {"data": data}), table, inputs
    )


def _stated_by(estimator: Any, model: Any, request: dict[str, Any]) -> dict[str, Any]:
    """The fields that follow from the estimator, whose last step is `model`."""
    if not hasattr(model, "coef_"):
        raise InputError(f"{type(model).__name__} is not a fitted linear model; evaluate it on held-out rows")
    fields = {"weights": model.coef_ if isinstance(model.coef_, np.ndarray) else model.coef_.toarray()}
    if getattr(model, "fit_intercept", True):
        fields["intercept"] = model.intercept_
    stated = {name: request.get(f"possible_{name}") for name in ("features", "classes")}
    setup = request_of(Setup, {"n": 2, "estimator": estimator, **stated})
    assert setup.estimator is not None
    if "feature_norm" in request and (setup.estimator.fitted_steps or setup.estimator.tuned):
        detail = "the bound by stability does not cover steps or settings that were fitted to the rows"
        raise PreconditionFailed(f"{detail}; leave out `feature_norm`", "/feature_norm")
    if not hasattr(model, "classes_"):
        _require_linear_regression(setup.estimator.name, request)
        return fields
    if obstacle := learner_of(setup, {}).not_linear:
        raise PreconditionFailed(obstacle.replace("`features`", "`possible_features`"))
    if setup.features is None:
        detail = "the pipeline does not say how many columns it was given; state `possible_features`"
        raise PreconditionFailed(detail, "/possible_features")
    return fields | {
        "classes": model.classes_,
        "possible_features": setup.features,
        "possible_classes": setup.classes,
    }


def _require_linear_regression(name: str, request: dict[str, Any]) -> None:
    if name not in KNOWN or name in WITH_LINK:
        raise PreconditionFailed(
            f"{name} is not known to predict its linear score; evaluate it on held-out rows"
        )
    if request.get("clip") is None:  # without it, the score's sign would be certified as a classifier
        raise InputError(f"{name} is a regressor, and regression needs `clip`", "/clip")


def _require_fitted_order(estimator: Any, names: Any) -> None:
    """Weights meet columns by position, so another order would certify another model."""
    fitted = list(getattr(estimator, "feature_names_in_", ()))
    given_names = [] if names is None else [name for name in names if isinstance(name, str)]
    if fitted and given_names and given_names != fitted:
        detail = f"`features` must have the columns that the model was fitted on, in order: {listed(fitted)}"
        raise InputError(detail, "/features")


def _pipeline_inputs(pipeline: Any, features: Any) -> existing.PipelineInputs | None:
    if not (named := feature_columns(features)):
        return None
    columns, predictions = load_table(named).columns, pipeline.predict(features)

    def affects_model(name: str) -> bool:
        if name not in named:  # a part of a column of lists
            return True
        return bool(
            (pipeline.predict(_with_reversed(features, list(named).index(name))) != predictions).any()
        )

    return existing.PipelineInputs(columns, affects_model)


def _with_reversed(features: Any, at: int) -> Any:
    """A copy with one column upside down."""
    if hasattr(features, "with_columns"):  # Polars
        return features.with_columns(features[:, at].reverse())
    if hasattr(features, "iloc"):
        changed = features.copy()
        changed.isetitem(at, features.iloc[::-1, at].array)
    else:
        changed = np.array(features, dtype=None if hasattr(features, "shape") else object)
        changed[:, at] = changed[::-1, at].copy()
    return changed


def _names_after(step: Any, names: Any) -> Any:
    """They serve only to name a column to the user, so a step need not know them."""
    try:
        return None if names is None else step.get_feature_names_out(names)
    except (AttributeError, ValueError, TypeError):
        return None


def _columns(features: Any, names: Any) -> dict[str, Any]:
    if sparse.issparse(features):
        return {"feature": features}
    try:
        rows = np.asarray(features, dtype=np.float64)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2:
        raise InputError("`features` must be rows of numbers, as the model takes them", "/features")
    names = [] if names is None else [name for name in names if isinstance(name, str)]
    if len(set(names)) != rows.shape[1]:
        names = [f"feature_{at}" for at in range(rows.shape[1])]
    return dict(zip(names, rows.T, strict=True))
