"""A real estimator, pipeline or search as the fields of a request."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from stability_bounds.advice.scikit_learn import fitted
from stability_bounds.advice.scikit_learn.pipelines import Columns, class_name, input_width, through

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


def described(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The request, with its `estimator` object replaced by its description.

    A fitted model gives `features` and `classes`, and a stated number can only raise them. For a pipeline that is
    not fitted, `features` is the number of columns that go in.
    """
    whole, stated, n = fields["estimator"], _number(fields.get("features")), _number(fields.get("n"))
    if isinstance(whole, type):
        raise ValueError(f"pass an instance, {whole.__name__}(), and not the class")
    *steps, model = steps_of(whole)
    if n and (rows := fitted.rows_fitted(model)) and n > rows:
        raise ValueError(
            f"`n` is {n:,}, but the model was fitted on {rows:,} rows. To ask about more rows, pass clone(model)"
        )

    width = input_width([*steps, model]) or stated
    columns = through(steps, Columns(width or 1))
    fitted_steps, found = list(columns.fitted), {}
    if columns.open_levels and (stated or 0) < columns.features:
        fitted_steps.append(
            f"encoder until you state `features` ({columns.features} or more, counting every level that could occur)"
        )
    if width and (stated or fields.get("features") is None):
        found["features"] = max(columns.features, stated or 0)
    seen = len(getattr(model, "classes_", ()))
    if seen > 1 and isinstance(classes := fields.get("classes") or 0, int | float):
        found["classes"] = max(seen, int(classes))
    if columns.unit_norm and fields.get("feature_norm") is None:
        found["feature_norm"] = 1

    params = getattr(model, "get_params", dict)() | fitted.actual_params(model, n)
    estimator = {
        "name": class_name(model),
        "params": {name: _plain(value) for name, value in params.items()},
        "fitted_steps": [name[:200] for name in fitted_steps],
        "tuned": _is_plain_search(whole),
        "converged": fitted.has_converged(model),
        "sample_weights": fitted.used_sample_weights(model),
    }
    return {**fields, **found, "estimator": estimator}


def steps_of(estimator: Any) -> list[Any]:
    """The steps of a pipeline, or of a search over its last step, ending with the model itself."""
    if _is_plain_search(estimator):
        estimator = getattr(estimator, "best_estimator_", estimator.estimator)
    return split_pipeline(estimator)


def split_pipeline(estimator: Any) -> list[Any]:
    if class_name(estimator) != "Pipeline":
        return [estimator]
    *steps, last = (step for _, step in estimator.steps)
    return [*steps, *split_pipeline(last)]


def _is_plain_search(search: Any) -> bool:
    """Whether this is a search whose candidates all have the same steps, and a last step of the same kind."""
    if class_name(search) not in _SEARCHES:
        return False
    grids = getattr(search, "param_grid", None) or search.param_distributions
    names = [name for grid in ([grids] if isinstance(grids, Mapping) else grids) for name in grid]
    prefix, model = "", search.estimator
    while class_name(model) == "Pipeline":
        prefix, model = f"{prefix}{model.steps[-1][0]}__", model.steps[-1][1]
    return all(name.startswith(prefix) and not name.endswith("kernel") for name in names)


def _number(stated: Any) -> int | None:
    """Anything else is left for the request's own checks to refuse."""
    return int(stated) if isinstance(stated, int | float) and 1 <= stated < math.inf else None


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if value is None or isinstance(value, bool | int | float | str | list):
        return value
    return class_name(value)
