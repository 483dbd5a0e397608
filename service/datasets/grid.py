"""What every format's reader gives: named columns whose cells are not yet interpreted."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from service.core.errors import InvalidInput, LimitExceeded, TooLarge
from service.core.limits import Limits
from service.datasets.description import DatasetNote, DatasetReading


@dataclass
class Grid:
    names: list[str]
    columns: list[pa.ChunkedArray]
    """Text is still to be read as numbers or categories. Any other Arrow type is the file's own word."""
    reading: DatasetReading
    notes: list[DatasetNote] = field(default_factory=list)


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if columns > limits.columns:
        raise LimitExceeded(f"the table has {columns:,} columns or more, and the limit is {limits.columns:,}")
    if rows * columns > limits.cells:
        raise LimitExceeded(
            f"the table has {rows * columns:,} cells or more, and the limit is {limits.cells:,}"
        )


def check_decompressed(size: int, limits: Limits) -> None:
    if size > limits.decompressed_bytes:
        raise TooLarge(f"the file is past the limit of {limits.decompressed_bytes:,} bytes once decompressed")


def damaged(kind: str) -> InvalidInput:
    """The libraries' own messages may quote the data, so they are not passed on."""
    return InvalidInput(f"the file is not a readable {kind} file: it may be damaged, cut short or encrypted")


def matrix_columns(matrix: NDArray[np.generic]) -> list[pa.ChunkedArray]:
    transposed = np.empty(matrix.shape[::-1], matrix.dtype.newbyteorder("="))
    step = max(16, 2**16 // max(1, matrix.shape[1]))  # blocks that fit the cache copy several times faster
    for start in range(0, len(matrix), step):
        transposed[:, start : start + step] = matrix[start : start + step].T
    return [pa.chunked_array([pa.array(column)]) for column in transposed]
