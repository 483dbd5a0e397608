"""Columns that come with their types: Parquet, JSON Lines, and frames in memory.

A list of numbers in each row, such as an embedding, becomes one column for each position. Other lists, such as
tags, messages or tokens, fit no cell, and are left out with a note.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stability_bounds.core.errors import LimitExceeded
from stability_bounds.core.limits import Limits
from stability_bounds.core.wording import quoted
from stability_bounds.tables.reading.cells import as_floats, is_numeric
from stability_bounds.tables.reading.decimal_mark import is_text
from stability_bounds.tables.reading.grid import Grid, check_shape

_UNNAMED_INDEX = "__index_level_"


def add_typed(grid: Grid, name: str, cells: pa.ChunkedArray, left_out: list[str], limits: Limits) -> None:
    if name.startswith(_UNNAMED_INDEX):
        grid.note("identifier", "The data frame's unnamed index was left out.", name)
    elif not pa.types.is_nested(cells.type):
        cells = cells.cast(pa.large_string()) if cells.type == pa.string_view() else cells
        grid.add(
            name, cells, "category" if is_text(cells.type) or pa.types.is_dictionary(cells.type) else None
        )
    elif name in left_out or not grid.wants(name):
        grid.dropped.add(name)
    elif len(cells):
        _add_lists(grid, name, cells, limits)


def _add_lists(grid: Grid, name: str, cells: pa.ChunkedArray, limits: Limits) -> None:
    numeric = hasattr(cells.type, "value_type") and is_numeric(cells.type.value_type)
    width, *other_widths = (numeric and pc.list_value_length(cells).unique().drop_null().to_pylist()) or [0]
    if other_widths or not width:
        detail = "It holds lists, which were left out since they are not all of numbers and of one length."
        grid.note("list_column", f"{detail} A column must have one value in each row.", name)
    elif width == 1:  # a column of labels, perhaps, which must stay exact
        grid.add(name, pc.list_element(cells, 0))
    else:
        try:
            check_shape(len(cells), len(grid.columns) + width, limits)
        except LimitExceeded as refusal:
            grid.add(name, pa.nulls(len(cells)))
            grid.note("unreadable_column", f"With its lists of numbers, {refusal.detail}.", name)
            return
        matrix = as_floats(pc.list_flatten(cells)).reshape(-1, width)
        if cells.null_count:  # a row without a list has every number missing
            matrix, present = np.full((len(cells), width), np.nan), matrix
            matrix[np.asarray(cells.is_valid())] = present
        grid.add_matrix(name, matrix)
        span = f"{quoted(f'{name}_0')} to {quoted(f'{name}_{width - 1}')}"
        grid.note("list_column", f"It holds lists of numbers, which were read as the columns {span}.", name)
