"""A column of Python values, as a list or JSON gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from stability_bounds.tables.values import spell

# Spelt-out values of several types go as bytes, since a type of text would make the column a category.
_MIXED = pa.large_binary()


def object_cells(values: Sequence[Any]) -> pa.Array:
    """In their own type where Arrow holds them exactly, and otherwise spelt out."""
    try:
        try:
            kinds = set(map(type, values)) - {type(None)}
            # Arrow would turn True among numbers into 1.0.
            if len(kinds) == 1 or not kinds & {bool, np.bool_}:
                return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            pass
        if any(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
            return pa.nulls(len(values), pa.list_(pa.null()))  # which is left out like any other lists
        return pa.array([_text(value) for value in values], pa.large_string()).cast(_MIXED)
    except UnicodeError:
        return pa.repeat(b"\xff", len(values))  # which is no valid text either, and refused where it is used


def _text(value: Any) -> str | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float):
        return None if value != value else spell(value)
    return None if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)
