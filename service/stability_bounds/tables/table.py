"""A user's table in memory, with enough kept to derive its column types again on any slice of rows."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import listed, quoted
from stability_bounds.tables.description import ColumnType as ColumnType
from stability_bounds.tables.description import DatasetNote, NoteKind
from stability_bounds.tables.options import MISSING

Rows = NDArray[np.int64]
SparseMatrix: TypeAlias = Any  # of SciPy, which is imported only for sparse tables

SAMPLE_SIZE = 2000
SHORT_FLOATS = ("float16", "float32")


@dataclass(frozen=True)
class Column:
    """Cells as numbers, as text, or both. Each reading of a cell depends on that cell alone."""

    name: str
    type: ColumnType
    """How the whole column was read. A certificate may not rely on it unless `declared`."""
    numbers: NDArray[np.float64]
    """NaN where the cell is missing or is not a number."""
    codes: NDArray[np.int32] | None = None
    """Positions in `levels`, and -1 where missing. None when `numbers` says all that there is to say."""
    levels: Sequence[str] = ()
    declared: bool = False
    """Whether the uploader or the file's own schema fixed `type`."""
    marked: Mapping[str, Rows] = field(default_factory=dict)
    """The rows that are missing because they hold a marker such as NA, for each marker."""
    percent: bool = False
    """Whether cells had a percent sign, so that 5% was read as 0.05."""
    dtype: str | None = None
    """NumPy's name for the type in which a typed format held these numbers or booleans."""

    def nearest(self, number: float) -> float:
        """A request's number in the column's precision, so that 0.7 ties with a float32 cell of 0.7."""
        with np.errstate(over="ignore"):
            rounded = float(np.array(number, self.dtype if self.dtype in SHORT_FLOATS else None))
        return rounded if np.isfinite(rounded) else number

    def refuse_other_scale(self, limit: float | None, field: str, pointer: str) -> None:
        """Beside percents, a threshold, clip or range above 1 was meant on the scale of 100."""
        if self.percent and limit is not None and limit > 1:
            raise InputError(
                f"{quoted(self.name)} has percent signs, which put it on a scale where 100% is 1, and `{field}` goes to "
                f"{limit:g}. Give `{field}` on that scale, with {limit:g}% as {limit / 100:g}, or remove the signs",
                pointer,
            )


@dataclass(frozen=True, eq=False)
class SparseColumns(Sequence[Column]):
    """Columns of which most are numbers in one sparse matrix.

    Taking one of those makes an ordinary `Column`, at a cost of one number for each row. So code that must suit
    very many columns uses `matrix` and the functions below, and does not loop over them.
    """

    names: Sequence[str]
    """Of all the columns."""
    matrix: SparseMatrix
    """A CSR array of the columns that are not `dense`, in order. It stores only finite float64 numbers that are
    not 0, with sorted indices and no repeats."""
    dense: Mapping[int, Column]
    """The other columns, by position."""

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """Where the matrix's columns stand among all."""
        return np.delete(np.arange(len(self.names)), list(self.dense))

    @cached_property
    def by_column(self) -> SparseMatrix:
        """The matrix as a CSC array."""
        return self.matrix.tocsc()

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: Any) -> Any:
        position = range(len(self))[index]
        if isinstance(position, range):
            return select_columns(self, position)
        if position in self.dense:
            return self.dense[position]
        stored, at = self.by_column, np.searchsorted(self.positions, position)
        values = slice(stored.indptr[at], stored.indptr[at + 1])
        numbers = np.zeros(stored.shape[0])
        numbers[stored.indices[values]] = stored.data[values]
        return Column(self.names[position], "number", numbers, declared=True)


def column_names(columns: Sequence[Column]) -> Sequence[str]:
    """Sparse and stored columns know their names without being built."""
    return getattr(columns, "names", None) or [column.name for column in columns]


def dense_columns(columns: Sequence[Column]) -> dict[int, Column]:
    """The columns that are in no sparse matrix, by position and in order."""
    return dict(sorted(columns.dense.items()) if isinstance(columns, SparseColumns) else enumerate(columns))


def select_columns(columns: Sequence[Column], positions: Iterable[int]) -> Sequence[Column]:
    """The columns at these positions, from 0 on and in this order. Sparse ones stay sparse."""
    chosen = list(positions)
    if not isinstance(columns, SparseColumns):
        return [columns[position] for position in chosen]
    dense = {at: columns.dense[position] for at, position in enumerate(chosen) if position in columns.dense}
    if len(dense) == len(chosen):
        return list(dense.values())
    kept = np.searchsorted(columns.positions, np.delete(chosen, list(dense)))
    matrix = columns.matrix
    if not np.array_equal(kept, np.arange(matrix.shape[1])):
        matrix = matrix[:, kept]
        matrix.sort_indices()
    return SparseColumns(list(map(list(columns.names).__getitem__, chosen)), matrix, dense)


def join_columns(*parts: Sequence[Column]) -> Sequence[Column]:
    """One part after another. Sparse columns stay sparse."""
    matrices = [part.matrix for part in parts if isinstance(part, SparseColumns)]
    if not matrices:
        return [column for part in parts for column in part]
    from scipy import sparse

    names: list[str] = []
    dense: dict[int, Column] = {}
    for part in parts:
        dense |= {len(names) + position: column for position, column in dense_columns(part).items()}
        names += column_names(part)
    return SparseColumns(names, sparse.hstack(matrices, "csr") if matrices[1:] else matrices[0], dense)


def replace_columns(columns: Sequence[Column], replacements: Mapping[int, Column]) -> Sequence[Column]:
    """With other columns at these positions. The rest stay sparse if they are."""
    if not replacements:
        return columns
    order = np.arange(len(columns))
    order[list(replacements)] = len(columns) + np.arange(len(replacements))
    return select_columns(join_columns(columns, list(replacements.values())), order.tolist())


@dataclass(frozen=True)
class Table:
    sha256: str
    """Of the uploaded file."""
    rows: int
    columns: Sequence[Column]
    """`SparseColumns` if the table came in a sparse format."""
    missing: Sequence[str] = MISSING
    """The markers of a missing value that it was read with."""
    stated_indices: bool = False
    """Whether the uploader of a LIBSVM file said how its features are numbered."""
    keeps_spellings: bool = True
    """False for a dataset in format 1, where 01882 and 1882 became one number."""
    notes: Sequence[DatasetNote] = ()
    """What the reader decided or could not read."""
    blank_rows: Rows = field(default_factory=lambda: np.empty(0, np.int64))
    """For each row of empty cells that the reader skipped, how many of `rows` stand above it."""
    samples: Sequence[Column] = ()
    """Some rows of the columns that a request does not use, if those were left out of `columns`."""

    def position(self, reference: str | int, pointer: str) -> int:
        """Finds a column by its name or by its position, where -1 is the last, and refuses one that is unusable."""
        names = column_names(self.columns)
        if isinstance(reference, str):
            self.refuse_noted({reference}, {"list_column", "duplicate_name"}, pointer)
        position = position_in(names, reference, pointer)
        self.refuse_noted({names[position]}, {"unreadable_column"}, pointer)
        return position

    def refuse_noted(self, names: Container[str], kinds: Container[NoteKind], pointer: str) -> None:
        """Raises the reader's first note of these kinds on one of these columns."""
        for note in self.notes:
            if note.kind in kinds and note.column is not None and note.column in names:
                raise InputError(f"the column {quoted(note.column)} cannot be used. {note.detail}", pointer)


def position_in(names: Sequence[str], reference: str | int, pointer: str) -> int:
    if isinstance(reference, str) and reference in names:
        return names.index(reference)
    if isinstance(reference, int) and -len(names) <= reference < len(names):
        return reference % len(names)
    raise InputError(f"there is no column {reference!r:.80}; the columns are {listed(names, 20)}", pointer)


@lru_cache(1)
def sample_rows(count: int) -> Rows:
    """The rows that notes look at: the first, whose order may tell something, and as many from the rest."""
    if count <= SAMPLE_SIZE:
        return np.arange(count)
    half = SAMPLE_SIZE // 2
    later = np.random.default_rng(0).choice(count - half, half, replace=False)
    return np.concatenate([np.arange(half), half + np.sort(later)])
