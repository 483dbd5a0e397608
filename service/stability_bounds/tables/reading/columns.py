"""From a grid of cells to typed columns, with notes on what was decided."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.tables.checks import mostly_numbers
from stability_bounds.tables.description import DatasetNote, DatasetReading
from stability_bounds.tables.levels import no_numbers
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.cells import CellReader, as_plain_text
from stability_bounds.tables.reading.decimal_mark import find_decimal_mark
from stability_bounds.tables.reading.grid import Grid, check_shape, check_sparse_shape
from stability_bounds.tables.reading.naming import apply_column_options, note_duplicates, settle_names
from stability_bounds.tables.reading.sparse import separate_matrix, with_matrix
from stability_bounds.tables.table import SAMPLE_SIZE, Column, Rows, Table, sample_rows

_ROWS_FOR_THREADS, _CELLS_FOR_THREADS = 10_000, 200_000


@dataclass(frozen=True)
class ReadTable:
    rows: int
    columns: Sequence[Column]
    reading: DatasetReading
    notes: list[DatasetNote]
    options: ReadOptions
    blank_rows: Rows
    samples: Sequence[Column]

    def table(self, sha256: str) -> Table:
        return Table(
            sha256,
            self.rows,
            self.columns,
            tuple(self.options.missing),
            self.options.index_shift is not None,
            notes=self.notes,
            blank_rows=self.blank_rows,
            samples=self.samples,
        )


def read_grid(grid: Grid, options: ReadOptions, limits: Limits) -> ReadTable:
    rows = grid.rows
    if not rows or not grid.names:
        hint = "; if its one row is data, say `header=false`" if grid.reading.header else ""
        raise InputError(f"the file has no rows of data{hint}")
    check_shape(rows, dense_count := len(grid.columns), limits)
    if grid.matrix is not None:
        check_sparse_shape(rows, len(grid.names), rows * dense_count + grid.matrix.nnz, limits)
    renamed = settle_names(grid)
    typed_as_text = {grid.names[position] for position in grid.types}.difference(options.category)
    dropped = apply_column_options(grid, options)
    note_duplicates(grid, {new: old for new, old in renamed.items() if not {new, old} & dropped})
    cells = _kept_cells(grid, dropped)
    undecided = {grid.names[at]: texts for at, texts in cells.items() if grid.types.get(at) != "category"}
    mark, doubts = find_decimal_mark(
        undecided, options.decimal, commas_likely=grid.reading.delimiter == "semicolon"
    )
    reader = CellReader(options.missing, mark)
    if grid.matrix is not None:
        separate_matrix(grid, dropped, reader.missing_numbers, limits)
        cells = _kept_cells(grid, dropped)
    grid.columns, undecided = {}, {}  # so that each column's text is freed once it is read

    def read(position: int) -> tuple[Column, set[str]]:
        name, declared, own = grid.names[position], grid.types.get(position), cells.pop(position)
        try:
            if name in doubts or (declared == "category" and _is_sampled(grid, name)):
                return as_plain_text(name, own), set()
            return reader.read(name, own, declared, grid.typed)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
            doubts[name] = f"It holds neither numbers nor valid text. To leave it out, say `drop={name}`."
            return Column(name, "number", no_numbers(len(own))), set()

    # Arrow releases the GIL, which pays only on long columns.
    is_long = rows >= _ROWS_FOR_THREADS and rows * len(cells) >= _CELLS_FOR_THREADS
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        found = list((pool.map if is_long else map)(read, positions := list(cells)))
    columns = [column for column, _ in found]
    for column, signs in found:
        if column.name in doubts:
            grid.note("unreadable_column", doubts[column.name], column.name)
        elif signs and mostly_numbers(column, slice(None)):
            grid.note("number_format", _on_signs(signs), column.name)
    _note_assumptions(grid, columns, typed_as_text, options)
    reading = grid.reading.model_copy(update={"decimal": "comma" if mark == "," else "point"})
    samples = [column for column in columns if _is_sampled(grid, column.name)]
    whole = {at: c for at, c in zip(positions, columns, strict=True) if not _is_sampled(grid, c.name)}
    return ReadTable(
        rows, with_matrix(grid, dropped, whole), reading, grid.notes, options, grid.blank_rows, samples
    )


def _is_sampled(grid: Grid, name: str) -> bool:
    return grid.wanted is not None and grid.matrix is None and name not in grid.wanted


def _kept_cells(grid: Grid, dropped: set[int]) -> dict[int, pa.ChunkedArray]:
    kept = ((at, cells) for at, cells in sorted(grid.columns.items()) if at not in dropped)
    return {at: _sample(cells) if _is_sampled(grid, grid.names[at]) else cells for at, cells in kept}


def _sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Chunk by chunk, since Arrow would first join them all."""
    if len(cells) <= SAMPLE_SIZE:
        return cells
    rows, ends = sample_rows(len(cells)), np.cumsum([0, *map(len, cells.chunks)])
    parts = np.split(rows, np.searchsorted(rows, ends[1:]))
    taken = zip(cells.chunks, parts, ends, strict=False)
    return pa.chunked_array([chunk.take(part - start) for chunk, part, start in taken], cells.type)


def _has_fractions(column: Column) -> bool:
    """Whether a column of text seems to hold measurements, by its first cells."""
    numbers = column.numbers[:100]
    return column.type == "category" and bool(2 * np.count_nonzero(numbers % 1 > 0) > len(numbers))


def _note_assumptions(
    grid: Grid, columns: Sequence[Column], typed_as_text: set[str], options: ReadOptions
) -> None:
    in_doubt = grid.reading.format == "xlsx"  # where numbers often become text by accident
    for column in columns:
        if column.name in typed_as_text and (in_doubt or _has_fractions(column)):
            detail = "The file stores these numbers as text, so they are categories. If they are not, say"
            grid.note("numbers_as_categories", f"{detail} `number={column.name}`.", column.name)
    if grid.reading.header and options.header is None and all(c.type == "category" for c in columns):
        detail = "The first row was read as the columns' names. If it is data, say `header=false`."
        grid.note("assumed_header", detail)


def _on_signs(signs: set[str]) -> str:
    detail = f"Numbers were read without the signs {' '.join(sorted(signs))}"
    if "%" in signs:
        detail += ", and 5% as 0.05"
    if len(signs) > 1:
        detail += ". The units differ, and were not converted"
    return f"{detail}."
