"""What every format's reader gives, named columns whose cells are not yet interpreted, and its limits."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stability_bounds.core.errors import InputError, LimitExceeded, TooLarge
from stability_bounds.core.limits import Limits
from stability_bounds.tables.description import DatasetNote, DatasetReading, NoteKind
from stability_bounds.tables.names import NumberedNames
from stability_bounds.tables.table import ColumnType, Rows, SparseMatrix


@dataclass
class Grid:
    names: list[str] | NumberedNames
    columns: dict[int, pa.ChunkedArray]
    """By position, but for those of `matrix`. Text is still to be interpreted. A numeric type is the file's word."""
    reading: DatasetReading
    notes: list[DatasetNote] = field(default_factory=list)
    wanted: Collection[str] | None = None
    """The names that a request uses, if it is known. Of any other column, a reader need give only a sample."""
    blank_rows: Rows = field(default_factory=lambda: np.empty(0, np.int64))
    dropped: set[str] = field(default_factory=set)
    """The names under the option `drop` that the reader has left out already."""
    typed: bool = False
    """Whether the format tells text from a missing value, so that the text NA is a value."""
    types: dict[int, ColumnType] = field(default_factory=dict)
    """The types that the file gives to columns of text, by position."""
    matrix: SparseMatrix | None = None
    """The sparse columns as a CSR array, with sorted indices and no repeats."""

    @property
    def rows(self) -> int:
        if self.matrix is not None:
            return int(self.matrix.shape[0])
        return max(map(len, self.columns.values()), default=0)

    def wants(self, name: str) -> bool:
        """Whether this column of a file may be, hold or be renamed to one that is `wanted`."""
        name = tidy_name(name)
        stems = (f"{name}.", f"{name}_")
        return (
            self.wanted is None
            or not name
            or any(one == name or one.startswith(stems) for one in self.wanted)
        )

    def note(self, kind: NoteKind, detail: str, column: str | None = None) -> None:
        self.notes.append(DatasetNote(kind=kind, detail=detail, column=column and tidy_name(column)))

    def add(self, name: str, cells: pa.Array | pa.ChunkedArray, kind: ColumnType | None = None) -> None:
        if kind is not None:
            self.types[len(self.names)] = kind
        self.columns[len(self.names)] = pa.chunked_array([cells]) if isinstance(cells, pa.Array) else cells
        self.names.append(name)

    def add_matrix(self, name: str, matrix: NDArray[np.generic]) -> None:
        rows, width = matrix.shape
        transposed = np.empty(
            (width, rows), np.float64 if matrix.dtype.kind == "f" and width > 1 else matrix.dtype
        )
        step = max(64, 2**16 // max(1, width))  # blocks that fit the cache copy several times faster
        for start in range(0, rows, step):
            transposed[:, start : start + step] = matrix[start : start + step].T
        # An array that mixes numbers with words holds them all as text, so only a lone column's type counts.
        kind: ColumnType | None = "category" if matrix.dtype.kind in "US" and width == 1 else None
        for index, cells in enumerate(transposed):
            self.add(name if width == 1 else f"{name}_{index}", pa.array(cells), kind)

    def add_sparse(self, name: str, matrix: SparseMatrix, limits: Limits, first: int | None = None) -> None:
        """Takes over a SciPy matrix. Its columns are numbered from `first`, or by default as a dense one's are."""
        from scipy import sparse

        rows, width = matrix.shape
        check_sparse_shape(rows, len(self.names) + width, matrix.nnz, limits)
        matrix = sparse.csr_array(matrix, dtype=np.float64 if matrix.dtype.kind in "bf" else None)
        matrix.sum_duplicates()
        self.matrix = matrix if self.matrix is None else sparse.hstack([self.matrix, matrix], "csr")
        runs = (
            self.names.runs
            if isinstance(self.names, NumberedNames)
            else [(one, None, 1) for one in self.names]
        )
        self.names = NumberedNames(
            [*runs, (name, None if width == 1 and first is None else first or 0, width)]
        )


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def check_sparse_shape(rows: int, columns: int, values: int, limits: Limits) -> None:
    if columns > limits.sparse_columns:
        raise LimitExceeded(
            f"the sparse table has {columns:,} columns or more, and the limit is {limits.sparse_columns:,}"
        )
    if (cells := max(rows, values)) > limits.cells:
        raise LimitExceeded(f"the table stores {cells:,} cells or more, and the limit is {limits.cells:,}")


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if columns > limits.columns:
        raise LimitExceeded(f"the table has {columns:,} columns or more, and the limit is {limits.columns:,}")
    if (cells := rows * max(1, columns)) > limits.cells:
        raise LimitExceeded(f"the table has {cells:,} cells or more, and the limit is {limits.cells:,}")


def check_decompressed(size: int, limits: Limits) -> None:
    if size > limits.decompressed_bytes:
        raise TooLarge(f"the file is past the limit of {limits.decompressed_bytes:,} bytes once decompressed")


def within_decompressed_limit(chunks: Iterable[bytes], limits: Limits) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        check_decompressed(size, limits)
        yield chunk


def damaged(kind: str) -> InputError:
    """The libraries' own messages may quote the data, so they are not passed on."""
    return InputError(f"the file is not readable as {kind}: it may be damaged, cut short or encrypted")
