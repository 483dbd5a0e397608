"""Takes out of rows of text what is no part of the table, and says so."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stability_bounds.core.errors import InputError
from stability_bounds.tables.description import DatasetNote, DatasetReading, NoteKind
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.grid import Grid
from stability_bounds.tables.reading.layout import Layout, Row
from stability_bounds.tables.table import Rows

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)


def tidy(
    body: pa.Table,
    layout: Layout,
    reading: DatasetReading,
    options: ReadOptions,
    categories: Collection[int] = (),
) -> Grid:
    """`categories` are the positions of the columns that the file types so."""
    names = layout.names or [""] * layout.width
    # In a table of one column, a blank row cannot be told from a missing cell.
    first = pc.utf8_trim_whitespace(body.column(0))
    blank = _matching([""] * layout.width, first, body) if layout.width > 1 else np.empty(0, np.int64)
    repeats = _matching(names, first, body) if layout.names and any(names) else blank[:0]
    left_out = np.union1d(blank, repeats)
    body = _without(left_out, body)
    if options.skip_last_rows is None:
        _refuse_total(body)
    last_rows = min(options.skip_last_rows or 0, body.num_rows)
    body = body.slice(0, body.num_rows - last_rows)
    kept = [index for index, name in enumerate(names) if name or not _is_blank(body.column(index))]
    if layout.names is None and kept:  # an inner column is known by its position, so it stays
        kept = list(range(kept[-1] + 1))
    skipped: list[tuple[NoteKind, str, int]] = [
        ("title_rows", "Rows skipped above the table", layout.skip_rows),
        ("title_rows", "Rows skipped below the header", layout.skip_after_header),
        ("blank_rows", "Blank rows skipped", len(blank)),
        ("repeated_header", "Rows skipped because they repeat the header", len(repeats)),
        ("last_rows", "Rows skipped below the table", last_rows),
        ("empty_columns", "Columns skipped because they have no name and no value", len(names) - len(kept)),
    ]
    notes = [DatasetNote(kind=kind, detail=f"{what}: {count}.") for kind, what, count in skipped if count]
    if layout.names is None and options.header is None:
        detail = "The first row was read as data. If it names the columns, say `header=true`."
        notes.append(DatasetNote(kind="no_header", detail=detail))
    reading = reading.model_copy(update={"header": layout.names is not None, "skip_rows": layout.skip_rows})
    above = blank - np.searchsorted(left_out, blank)
    grid = Grid([], {}, reading, notes, blank_rows=above[above < body.num_rows] if last_rows else above)
    for index in kept:
        grid.add(names[index], body.column(index), "category" if index in categories else None)
    return grid


def _matching(row: Row, first: pa.ChunkedArray, body: pa.Table) -> Rows:
    """The rows that equal `row`. `first` is the body's first column, trimmed."""
    is_alike = pc.equal(first, row[0])
    matching = np.flatnonzero(is_alike.to_numpy()) if pc.any(is_alike).as_py() else np.empty(0, np.int64)
    for cell, column in zip(row[1:], body.columns[1:], strict=True):
        if not len(matching):
            break
        matching = matching[_positions(cell, column.take(matching))]
    return matching


def _without(rows: Rows, body: pa.Table) -> pa.Table:
    if not len(rows) or rows[0] + len(rows) == body.num_rows:
        return body.slice(0, body.num_rows - len(rows))
    keep = np.ones(body.num_rows, bool)
    keep[rows] = False
    return body.filter(keep)


def _positions(text: str, cells: pa.ChunkedArray) -> np.ndarray:
    return np.flatnonzero(pc.equal(pc.utf8_trim_whitespace(cells), text).to_numpy())


def _is_blank(column: pa.ChunkedArray) -> bool:
    return not len(column) or all(len(_positions("", cells)) == len(cells) for cells in (column[:10], column))


def _refuse_total(body: pa.Table) -> None:
    for column in body.columns[:3] if body.num_rows > 1 else []:
        last = column[-1].as_py().strip()
        if _TOTAL.fullmatch(last) and len(_positions(last, column)) == 1:
            raise InputError(
                "the last row looks like a total; say `skip_last_rows=1` to leave it out, or `skip_last_rows=0` "
                "if it is data",
                "/skip_last_rows",
            )
