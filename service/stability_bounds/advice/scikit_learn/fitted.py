"""What a fitted model says that it did, where that can differ from what its parameters say."""

from typing import Any

import numpy as np

from stability_bounds.advice.scikit_learn.pipelines import class_name

_SGD = ("SGDClassifier", "SGDRegressor")
_STOPS_BY_EPOCHS = (*_SGD, "SVC", "SVR")  # `max_iter` is no sign of failure
_ROUNDING = 1 + 1e-6


def rows_fitted(model: Any) -> int | None:
    """Only ensembles and support vector machines keep the number."""
    rows: int | None = getattr(model, "_n_samples", None) or getattr(model, "shape_fit_", [None])[0]
    return rows


def actual_params(model: Any, n: float | None) -> dict[str, Any]:
    """The parameters whose effect the model has on record."""
    if class_name(model) == "LogisticRegression" and hasattr(model, "solver_"):
        return {"solver": model.solver_}
    if class_name(model) in _SGD and hasattr(model, "t_") and model.tol is None:
        is_one_fit = model.n_iter_ == model.max_iter and model.t_ - 1 <= model.max_iter * (n or np.inf)
        return {} if is_one_fit else {"warm_start": True}
    if (bag := _bag_size(model)) is not None:
        size = bag if isinstance(model.max_samples, int | np.integer) else bag / model._n_samples
        return {"max_samples": size, "n_estimators": len(model.estimators_)}
    return {"bootstrap": False} if getattr(model, "_n_samples_bootstrap", 0) is None else {}


def used_sample_weights(model: Any) -> bool:
    if hasattr(model, "dual_coef_") and hasattr(model, "C"):
        # A row's coefficient is at most C times its weight.
        largest = model.C * (max(model.class_weight_) if hasattr(model, "classes_") else 1.0)
        return bool(model.dual_coef_.shape[1] and abs(model.dual_coef_).max() > largest * _ROUNDING)
    if (bag := _bag_size(model)) is None or getattr(model, "class_weight", None):
        return False
    # Newer versions draw the bags by the weights, and older ones hand the weights to the trees.
    trees = [member.tree_ for member in model.estimators_ if hasattr(member, "tree_")]
    is_handed_on = any(tree.weighted_n_node_samples[0] != bag for tree in trees)
    return getattr(model, "_sample_weight", None) is not None or is_handed_on


def has_converged(model: Any) -> bool:
    if getattr(model, "_skl_callbacks", None):  # a callback may end the fit
        return False
    iterations, most = getattr(model, "n_iter_", None), getattr(model, "max_iter", None)
    if iterations is None or most is None or class_name(model) in _STOPS_BY_EPOCHS:
        return True
    return bool(np.max(iterations) < most)


def weights_norm(model: Any) -> float:
    """Of one linear model's weights, without any intercept. It is 0 where there are none."""
    weights = vars(model).get("coef_", 0.0)
    weights = weights.toarray() if hasattr(weights, "toarray") else np.asarray(weights)
    is_one_model = hasattr(model, "classes_") or weights.ndim < 2  # a regressor has one for each target
    return float(np.linalg.norm(weights) if is_one_model else np.linalg.norm(weights, axis=1).max())


def _bag_size(model: Any) -> int | None:
    if not class_name(model).startswith(("RandomForest", "ExtraTrees", "Bagging")):
        return None
    size = getattr(model, "_n_samples_bootstrap", None) or getattr(model, "_max_samples", None)
    return None if size is None else int(size)
