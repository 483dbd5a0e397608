"""Tables in memory: pandas and Polars frames, Arrow tables, and dicts of columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.core.wording import quoted
from stability_bounds.tables.description import DatasetReading
from stability_bounds.tables.reading.cells import is_numeric
from stability_bounds.tables.reading.grid import Grid
from stability_bounds.tables.reading.objects import object_cells
from stability_bounds.tables.reading.schema import flattened
from stability_bounds.tables.reading.typed import add_typed
from stability_bounds.tables.table import sample_rows


def frame_grid(frame: Any, left_out: list[str], limits: Limits, wanted: Collection[str] | None) -> Grid:
    columns = frame_columns(frame)
    wanted = None if any(_is_sparse(values) for _, values in columns) else wanted
    grid = Grid([], {}, DatasetReading(format="parquet"), typed=True, wanted=wanted)
    _check_pairing([(name, values) for name, values in columns if grid.wants(name)])
    for name, values in columns:
        if not _is_sparse(values):
            for part, cells in _parts(name, _cells(values if grid.wants(name) else _sample(values))):
                add_typed(grid, part, cells, left_out, limits)
        elif name in left_out:
            grid.dropped.add(name)
        elif values.dtype.kind in "biuf" and values.ndim <= 2:
            grid.add_sparse(
                name, (values if values.ndim == 2 else values.reshape(-1, 1)).tocsr(copy=True), limits
            )
        else:
            raise InputError(f"the sparse matrix {quoted(name)} must hold real numbers, in two dimensions")
    return grid


def _parts(name: str, cells: Any) -> list[tuple[str, Any]]:
    """Plain numbers have none to find, and a frame may have thousands of such columns."""
    return [(name, cells)] if is_numeric(cells.type) else frame_columns(pa.table({name: cells}))


def frame_columns(frame: Any) -> list[tuple[str, Any]]:
    """The names and the values, not yet converted."""
    if isinstance(frame, Mapping):
        columns = list(frame.items())
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):  # pandas, whose index is a column if named
        names = [name for name in frame.index.names if name is not None and name not in frame.columns]
        columns = [*((name, frame.index.get_level_values(name)) for name in names), *frame.items()]
    elif hasattr(frame, "get_columns"):  # Polars
        columns = [(series.name, series) for series in frame.get_columns()]
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema"):
        table = flattened(pa.table(frame))
        columns = list(zip(table.column_names, table.columns, strict=True))
    else:
        hint = '; give a matrix with its labels, as in {"X": X, "y": y}' * hasattr(frame, "shape")
        raise InputError(
            "a table is a path, a pandas or Polars frame, an Arrow table or a dict of columns, "
            f"not a {type(frame).__name__}{hint}"
        )
    return [(str(name), values) for name, values in columns]


def is_matrix(values: Any) -> bool:
    """Whether these are rows without names: an array, a sparse matrix or lists."""
    return isinstance(values, list | tuple) or (hasattr(values, "shape") and not hasattr(values, "columns"))


def matrix_columns(rows: Any) -> dict[str, Any]:
    """As a dict of columns, which are called X_0, X_1 and so on."""
    matrix = np.array(rows, dtype=object) if isinstance(rows, list | tuple) else rows
    if len(matrix.shape) != 2:
        raise InputError(
            "a matrix must have two dimensions, with one row of equal length for each example, as in [[1, 2]]. "
            'Give cells by name as a frame or a dict of columns, as in {"age": [61]}'
        )
    if matrix.dtype != object or matrix.shape[1] == 1:
        return {"X": matrix}
    return {f"X_{at}": cells for at, cells in enumerate(matrix.T)}  # each with a type of its own


def _check_pairing(columns: list[tuple[str, Any]]) -> None:
    """Cells are paired by position, which must be what their user means."""
    heights = [_height(name, values) for name, values in columns]
    for (name, _), height in zip(columns, heights, strict=True):
        if height != heights[0]:
            raise InputError(
                f"column {quoted(name)} has {height} rows, and {quoted(columns[0][0])} has {heights[0]}"
            )
    indexed = [(name, values.index) for name, values in columns if hasattr(values, "iloc")]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"the pandas indexes of {quoted(indexed[0][0])} and {quoted(name)} differ. To pair their rows by "
                "index, put them in one pd.DataFrame. To pair them by position, give each one's .to_numpy()"
            )


def _height(name: str, values: Any) -> int:
    if not _is_column(values):
        raise InputError(f"column {quoted(name)} must be a list or an array, with one value for each row")
    if 0 in getattr(values, "shape", ())[1:]:
        raise InputError(f"the matrix {quoted(name)} has no columns")
    return int(values.shape[0]) if _is_sparse(values) else len(values)


def _is_column(values: Any) -> bool:
    is_single = isinstance(values, str | bytes | Mapping | set) or getattr(values, "ndim", 1) == 0
    return hasattr(values, "__len__") and not is_single


def _is_sparse(values: Any) -> bool:
    return hasattr(type(values), "tocsr")


def _sample(values: Any) -> Any:
    rows = sample_rows(len(values) if _is_column(values) else 0)
    if len(rows) and len(rows) == len(values):
        return values
    if isinstance(values, Sequence) or not len(rows):
        return [values[row] for row in rows.tolist()]
    return (
        values.take(rows)
        if hasattr(values, "iloc") or isinstance(values, pa.Array | pa.ChunkedArray)
        else values[rows]
    )


def _cells(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, list | tuple | range):
        return object_cells(values)
    if hasattr(type(values), "columns"):  # a frame, which counts as a matrix unless it has one column
        return _cells(frame_columns(values)[-1][1] if values.shape[1] == 1 else np.asarray(values))
    if hasattr(values, "iloc") and isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        values = values.to_numpy()  # which Arrow takes several times faster than a Series
    if not hasattr(values, "to_numpy") and not np.ma.isMaskedArray(values):  # an array, or a tensor
        values = np.asarray(values)
        if values.ndim > 1:
            cells, width = _cells(values.reshape(-1)), values[:1].size or 1
            return cells if width == 1 else pa.FixedSizeListArray.from_arrays(cells, width)
    if hasattr(type(values), "to_arrow") and str(values.dtype) != "Object":  # Polars
        return values.to_arrow()
    if getattr(values.dtype, "kind", "O") in "biuf" or str(values.dtype).lower() != "object":
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, TypeError, UnicodeError):
            pass  # such as categories of mixed types, or another byte order
    return object_cells(values.tolist() if hasattr(values, "tolist") else list(values))
