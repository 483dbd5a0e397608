"""A table argument, with the options that an upload takes."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.library.keywords import request_of
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.frames import frame_columns, is_matrix, matrix_columns
from stability_bounds.tables.source import TableLike, load_table
from stability_bounds.tables.table import Table


def table_of(
    source: TableLike, reading: Mapping[str, Any] | None, wanted: Collection[str | int] | None = None
) -> Table:
    return load_table(source, request_of(ReadOptions, reading or {}), wanted=wanted)


def with_labels(features: Any, labels: Any) -> dict[str, Any]:
    """A dict of columns, with the labels last."""
    pairs = list(matrix_columns(features).items()) if is_matrix(features) else frame_columns(features)
    if len(columns := dict(pairs)) < len(pairs):
        raise InputError("two columns of `X` have one name")
    if getattr(labels, "shape", ())[1:] not in ((), (1,)):
        raise InputError("there must be one label for each row")
    name = labels.name if isinstance(getattr(labels, "name", None), str) and labels.name else "y"
    while name in columns:
        name += "_"
    # As in scikit-learn, rows are paired by position. One index in two orders is left for the reader to refuse.
    if (
        hasattr(labels, "iloc")
        and hasattr(features, "iloc")
        and not np.all(labels.index.isin(features.index))
    ):
        labels = labels.set_axis(features.index) if len(labels) == len(features) else labels
    return columns | {name: labels}


def feature_columns(features: Any) -> dict[str, Any]:
    """An estimator's input by column. It is empty for a sparse matrix, documents or images."""
    if hasattr(features, "iloc") or hasattr(features, "with_columns"):  # pandas or Polars
        keys = enumerate(getattr(features, "columns", ()))
        return {key if isinstance(key, str) else f"feature_{at}": features[key] for at, key in keys}
    matrix = np.asarray(features, dtype=None if hasattr(features, "shape") else object)
    return {f"feature_{at}": cells for at, cells in enumerate(matrix.T)} if matrix.ndim == 2 else {}
