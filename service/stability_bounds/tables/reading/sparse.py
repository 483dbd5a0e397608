"""Keeps a grid's sparse matrix sparse, but for the columns that hold more than plain numbers."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from stability_bounds.core.limits import Limits
from stability_bounds.core.model import Floats
from stability_bounds.tables.reading.grid import Grid, check_shape
from stability_bounds.tables.table import Column, SparseColumns, SparseMatrix
from stability_bounds.tables.values import EXACT_INTEGERS


def separate_matrix(grid: Grid, dropped: Collection[int], markers: Floats, limits: Limits) -> None:
    """Leaves in the matrix the columns that are plain numbers. Its others become dense, or are dropped.

    `markers` are the numbers that stand for a missing value.
    """
    positions = np.delete(np.arange(len(grid.names)), list(grid.columns))
    matrix: SparseMatrix = grid.matrix
    largest = np.inf if matrix.dtype.kind == "f" else EXACT_INTEGERS
    is_plain = (matrix.data > -largest) & (matrix.data < largest) & ~np.isin(matrix.data, markers)
    is_kept = ~np.isin(positions, list(dropped))
    stays = is_kept & ~np.isin(positions, [at for at, kind in grid.types.items() if kind == "category"])
    stays[matrix.indices[~is_plain]] = False
    if 0 in markers or not stays.all():
        stays &= 0 not in markers
        leaving = np.flatnonzero(is_kept & ~stays)
        check_shape(grid.rows, len(grid.columns) + len(leaving), limits)
        for at, numbers in zip(leaving, matrix[:, leaving].T.toarray(order="C"), strict=True):
            grid.columns[int(positions[at])] = pa.chunked_array([numbers])
        matrix = matrix[:, stays]
    matrix.eliminate_zeros()
    grid.matrix = matrix.astype(np.float64, copy=False)


def with_matrix(grid: Grid, dropped: Collection[int], dense: Mapping[int, Column]) -> Sequence[Column]:
    """The columns that are not dropped: the `dense` ones, by position, and those of the grid's matrix."""
    if grid.matrix is None or not grid.matrix.shape[1]:
        return list(dense.values())
    names = [name for at, name in enumerate(grid.names) if at not in dropped] if dropped else grid.names
    moved = {at - sum(gone < at for gone in dropped): column for at, column in dense.items()}
    return SparseColumns(names, grid.matrix, moved)
