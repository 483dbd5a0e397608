"""The rows of whatever a learner takes: arrays, lists, sparse matrices, and pandas, Polars or Arrow frames."""

from typing import Any

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.core.samplers import Indices


def indexable(values: Any, name: str) -> Any:
    """The same values, in a form that `take` accepts. A frame stays a frame, so that its columns keep their names."""
    if hasattr(values, "tocsr"):
        return values.tocsr()
    if isinstance(values, list | tuple | range):
        return list(values)
    if not (getattr(values, "shape", ()) or hasattr(values, "to_numpy")):
        raise InputError(
            f"{name} is an array, a list, a sparse matrix or a data frame, not a {type(values).__name__}",
            f"/{name}",
        )
    return values


def count(values: Any) -> int:
    return int(values.shape[0]) if hasattr(values, "shape") else len(values)


def take(values: Any, rows: Indices) -> Any:
    """A copy of the rows at these positions, which a learner is free to overwrite."""
    if isinstance(values, list):
        return [values[row] for row in rows.tolist()]
    if hasattr(values, "take") and not isinstance(values, np.ndarray):  # pandas and Arrow
        return values.take(rows)
    return values[rows]


def as_array(values: Any) -> Any:
    """A copy of labels, predictions or weights, with a single column flattened. A tensor leaves its graph."""
    array = np.asarray(values.detach() if hasattr(values, "detach") else values).copy()
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
