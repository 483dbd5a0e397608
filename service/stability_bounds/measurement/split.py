"""Deals the user's rows into a sample to train on, and rows that are set aside."""

import zlib
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from stability_bounds.core.model import Floats
from stability_bounds.core.samplers import Indices
from stability_bounds.measurement.rows import count, take
from stability_bounds.tables.shuffle import table_generator
from stability_bounds.tables.table import Column

_HASHED_ROWS = 4096  # of X, evenly spaced. With every label, they tell one table from another.


@dataclass(frozen=True)
class Split:
    """Positions in the user's X."""

    sample: Indices
    set_aside: Indices
    positions: Indices
    """Where in `sample` each neighbour differs from it."""

    @staticmethod
    def of(features: Any, labels: Any, set_aside: int, neighbours: int, seed: int) -> "Split":
        """By a hash of the seed and the cells, so that no way of sorting a table lines up with the split."""
        rows = count(features)
        spaced = np.arange(0, rows, -(-rows // _HASHED_ROWS))
        rng = table_generator(seed, [*_as_columns(take(features, spaced)), *_as_columns(labels)])
        order = rng.permutation(rows)
        # Positions are drawn too, since some learners weigh an example by where it stands.
        return Split(order[set_aside:], order[:set_aside], rng.permutation(rows - set_aside)[:neighbours])

    def stand_in(self, neighbour: int) -> int:
        """Which of the rows that are set aside replaces this neighbour's example."""
        return neighbour % len(self.set_aside)


def _as_columns(values: Any) -> list[Column]:
    """The positions and values of the cells that are not 0, which are the same in every kind of container."""
    cells: Any = values if sparse.issparse(values) else _numbers(values)
    matrix = sparse.csr_array(cells)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    parts = (matrix.indptr, matrix.indices, matrix.data)
    return [Column("", "number", part.astype(np.float64)) for part in parts]


def _numbers(values: Any) -> Floats:
    try:
        cells = np.asarray(values, dtype=object if isinstance(values, list) else None)
    except ValueError:  # rows of different shapes
        cells = np.fromiter(values, dtype=object)
    if cells.dtype.kind not in "biuf":
        cells = np.vectorize(_number, otypes=[np.float64])(cells)
    return cells.reshape(len(cells), -1).astype(np.float64)


def _number(cell: Any) -> float:
    if cell is None:
        return np.nan
    return float(cell) if isinstance(cell, Real) else zlib.crc32(str(cell).encode(errors="replace"))
