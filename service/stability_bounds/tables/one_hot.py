"""Finds the categories that reach a table one-hot encoded, of whose columns none alone tells much."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stability_bounds.tables.table import Column, Rows


def one_hot_categories(columns: Sequence[Column], rows: Rows) -> Iterator[tuple[list[str], Rows]]:
    """The names of each run of indicators of which no two are on together, and which one each row has on."""
    names, codes = list[str](), np.zeros(len(rows), np.int64)
    for column in columns:
        is_on = _indicator(column, rows)
        if names and (is_on is None or codes[is_on].any()):
            if len(names) > 1:
                yield names, codes
            names, codes = [], np.zeros_like(codes)
        if is_on is not None:
            names.append(column.name)
            codes[is_on] = len(names)
    if len(names) > 1:
        yield names, codes


def _indicator(column: Column, rows: Rows) -> NDArray[np.bool_] | None:
    """Where a column of booleans is true, or one of two numbers has the larger, since it may have been scaled."""
    if column.type == "category" and column.codes is not None:
        texts = [level.lower() for level in column.levels[:3]]
        return column.codes[rows] == texts.index("true") if sorted(texts) == ["false", "true"] else None
    values = column.numbers[rows]
    is_on, is_off = values == values.max(), values == values.min()
    return np.asarray(is_on) if (is_on != is_off).all() else None
