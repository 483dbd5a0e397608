"""A table from whatever a Python user has at hand, read as an upload would be."""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.tables.levels import joined, level_array
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.columns import ReadTable, read_grid
from stability_bounds.tables.reading.file import read_file, refuse_idle_options
from stability_bounds.tables.reading.frames import frame_grid
from stability_bounds.tables.table import SparseColumns, Table, column_names, dense_columns

# A path, a pandas or Polars frame, an Arrow table, a dict of columns, or a Table.
TableLike: TypeAlias = Any

# A user's own process needs no protection from the size of their table, only from a mistyped feature index.
_OWN_LIMITS = Limits(columns=sys.maxsize, sparse_columns=2**26, cells=sys.maxsize, decompressed_bytes=2**44)


def load_table(
    source: TableLike,
    options: ReadOptions | None = None,
    limits: Limits = _OWN_LIMITS,
    wanted: Collection[str | int] | None = None,
) -> Table:
    """`sha256` is that of the file or, for a table in memory, of its values.

    Where the `wanted` columns are given by name, the others may be left out of the table, but for their samples.
    """
    if isinstance(source, Table):
        return source
    options = options or ReadOptions()
    content = _content(Path(source)) if isinstance(source, str | os.PathLike) else None

    def load(names: Collection[str] | None) -> Table:
        if content is None:
            refuse_idle_options("a frame or a dict in memory", options)
            return _hashed(read_grid(frame_grid(source, options.drop, limits, names), options, limits))
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(hashlib.sha256, content)
            read = read_file(content, options, limits, Path(tempfile.gettempdir()), names)
        return read.table(digest.result().hexdigest())

    mentioned = {*map(str, wanted or ()), *options.number, *options.category, *options.drop}
    if wanted and not any(name.lstrip("-").isdigit() for name in mentioned):  # a position counts every column
        with suppress(InputError):
            table = load(mentioned)
            if set(wanted) <= set(column_names(table.columns)):
                return table
    return load(None)  # after a failure too, so that a refusal is the one that an upload gets


def _content(path: Path) -> pa.Buffer:
    try:
        with path.expanduser().open("rb") as file:
            if size := file.seekable() and os.fstat(file.fileno()).st_size:
                content = pa.allocate_buffer(size)  # Arrow's pool is quicker to fill than fresh memory
                return content[: file.readinto(content)]
            return pa.py_buffer(file.read())
    except OSError as error:
        raise InputError(f"the file {str(path)[:200]!r} cannot be read: {error.strerror}") from None


def _hashed(read: ReadTable) -> Table:
    columns = read.columns
    digest = hashlib.sha256(json.dumps(list(column_names(columns))).encode())
    arrays = [
        column.numbers if column.codes is None else column.codes for column in dense_columns(columns).values()
    ]
    if isinstance(columns, SparseColumns):
        arrays += [columns.matrix.data, columns.matrix.indices, columns.matrix.indptr]
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    for column in dense_columns(columns).values():
        digest.update(joined(level_array(column)) if column.levels else b"")
    return read.table(digest.hexdigest())
