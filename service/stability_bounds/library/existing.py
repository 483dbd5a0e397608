"""Certificates for a model that was trained elsewhere."""

from typing import Any

import numpy as np
from scipy import sparse

from stability_bounds.advice.learner import learner_of
from stability_bounds.advice.scikit_learn.known import KNOWN, WITH_LINK
from stability_bounds.advice.scikit_learn.objects import split_pipeline
from stability_bounds.advice.setup import Setup
from stability_bounds.certification.existing import model as existing
from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.library.keywords import public, request_of
from stability_bounds.tables.source import load_table


@public
def certify_linear_model(
    estimator: Any = None, /, features: Any = None, labels: Any = None, **request: Any
) -> existing.LinearModelCertificate:
    """Bounds a trained linear model's error on new rows, from the `features` and `labels` that trained it.

    Give a fitted scikit-learn estimator, pipeline or search, or else `weights` and `intercept`.
    """
    if features is None or labels is None:
        raise InputError("give the features and labels that the model was trained on", "/features")
    if estimator is not None:
        *steps, model = split_pipeline(getattr(estimator, "best_estimator_", estimator))
        request = request | _stated_by(estimator, model, request)
        for step in steps:
            features = features if step is None or isinstance(step, str) else step.transform(features)
    data = {"dataset": "table", "target": "label", "positive": request.pop("positive", None)}
    table = load_table(_columns(features) | {"label": labels})
    return existing.certify_linear_model(request_of(ExistingLinearModel, request | {"data": data}), table)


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
        raise PreconditionFailed(f"{detail}; leave out feature_norm", "/feature_norm")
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
        raise InputError(f"{name} is a regressor, and regression needs clip", "/clip")


def _columns(features: Any) -> dict[str, Any]:
    if sparse.issparse(features):
        return {"feature": features}
    try:
        rows = np.asarray(features, dtype=np.float64)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2:
        raise InputError("features must be rows of numbers, as the model takes them", "/features")
    return {f"feature_{at}": column for at, column in enumerate(rows.T)}
