"""Finds the table in rows of text, from a CSV file or a sheet: its title, its header and its blank rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from service.core.errors import InvalidInput
from service.datasets.description import DatasetNote, DatasetReading
from service.datasets.grid import Grid
from service.datasets.options import ReadOptions

Row = Sequence[str]

SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 50
_NUMBER = re.compile(r"[-+\u2212(]?[$€£¥]?\s?[-+]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?[%$€£¥)]?")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    skip_rows: int
    names: Row | None
    width: int

    @property
    def first_row(self) -> int:
        return self.skip_rows + (self.names is not None)


def find_layout(rows: Sequence[Row], options: ReadOptions) -> Layout:
    """`rows` are the first of the file, blank ones included, with their cells stripped."""
    start = options.skip_rows or 0
    filled = [index for index in range(start, len(rows)) if any(rows[index])]
    if not filled:
        raise InvalidInput("the file has no rows" + (f" after the {start} that are skipped" if start else ""))
    table = [rows[index] for index in filled]
    width = Counter(len(row) for row in reversed(table) if not row[0].startswith("#") or len(table) < 3)
    columns = width.most_common(1)[0][0] if width else len(table[-1])
    missing = {"", *options.missing}
    titles = _count_titles(table, columns, missing) if options.skip_rows is None else 0
    first, body = table[titles], [row for row in table[titles + 1 :] if len(row) == columns]
    names = _fit_header(first, body, columns)
    header = options.header
    if header is None:
        header = _is_header(names, body, missing) if len(names) == columns else _is_words(first)
    if header is None:
        raise InvalidInput(
            f"row {filled[titles] + 1} could be the columns' names or the first row of data, since it has "
            "numbers that could be either; say header=true or header=false",
            "/header",
        )
    if header and len(names) != columns:
        raise InvalidInput(
            f"the header in row {filled[titles] + 1} has {len(first)} cells, but most rows have {columns}; "
            "check the delimiter, quote the cells that contain it (decimal commas too), or give skip_rows"
        )
    return Layout(filled[titles], names if header else None, columns if header else len(first))


def _count_titles(table: Sequence[Row], width: int, missing: set[str]) -> int:
    """A title has few cells. A row of data with many gaps has too, but no header comes after it."""
    usual = median(sum(map(bool, row)) for row in table[len(table) // 2 :])
    titles = 0
    for index, row in enumerate(table[: min(_MOST_TITLE_ROWS, len(table) - 1)]):
        cells = sum(map(bool, row))
        sparse = cells < usual and cells <= max(1, usual / 2)
        if not (sparse or len(row) != width or row[0].startswith("#")):
            return index if index > titles and _heads(table[index:], width, missing) else titles
        if not sparse and _heads(table[index:], width, missing):
            return index
        lone_text = cells == 1 and len(row) < width and not _NUMBER.fullmatch(row[0])
        if titles == index and (lone_text or row[0].startswith("# ")):
            titles += 1
    last = min(_MOST_TITLE_ROWS, len(table) - 1)
    return last if _is_words(table[last]) and len(table[last]) == width else titles


def _heads(rows: Sequence[Row], width: int, missing: set[str]) -> bool:
    body = [row for row in rows[1:] if len(row) == width]
    names = _fit_header(rows[0], body, width)
    return len(names) == width and _is_header(names, body, missing) is True


def _fit_header(row: Row, body: Sequence[Row], width: int) -> Row:
    """Allows for a delimiter at the end of some rows, and for R's header, which omits the row names."""
    if len(row) > width and not any(row[width:]):
        return row[:width]
    if len(row) == width - 1 and body:
        if not any(cells[-1] for cells in body):
            return [*row, ""]
        if width > 2 and [cells[0] for cells in body] == [str(n + 1) for n in range(len(body))]:
            return ["", *row]
    return row


def _is_header(row: Row, body: Sequence[Row], missing: set[str]) -> bool | None:
    """None where the evidence points both ways."""
    if not body:
        return _is_words(row)
    text_on_numbers, numbers_on_numbers = 0, []
    recurring = unique = 0
    for cell, column in zip(row, zip(*body, strict=True), strict=True):
        values = [value for value in column[:50] if value not in missing]
        if cell in missing or not values:
            continue
        if 2 * sum(_NUMBER.fullmatch(value) is not None for value in values) > len(values):
            if _NUMBER.fullmatch(cell):
                numbers_on_numbers.append(cell)
            else:
                text_on_numbers += 1
        elif cell in column:
            recurring += 1
        else:
            unique += 1
    if not numbers_on_numbers:
        return text_on_numbers > 0 or recurring == 0 or unique > 2 * recurring
    if _counts_up(numbers_on_numbers) and not recurring:
        if text_on_numbers or (len(numbers_on_numbers) > 2 and not _all_whole(body)):
            return True
        if unique or len(numbers_on_numbers) > 3:
            return None
    if not text_on_numbers:
        return False
    return True if text_on_numbers > len(numbers_on_numbers) and not recurring else None


def _is_words(row: Row) -> bool:
    return not any(_NUMBER.fullmatch(cell) for cell in row)


def _counts_up(cells: Row) -> bool:
    """As years do, and the names that pandas gives to unnamed columns."""
    if len(cells) < 2 or not re.fullmatch(r"0|(19|20)\d\d", cells[0]):
        return False
    return list(cells) == [str(int(cells[0]) + offset) for offset in range(len(cells))]


def _all_whole(body: Sequence[Row]) -> bool:
    return all(cell.isdigit() for row in body for cell in row if _NUMBER.fullmatch(cell))


def tidy(
    body: pa.Table, layout: Layout, reading: DatasetReading, options: ReadOptions, blank: int = 0
) -> Grid:
    """Takes out what is no part of the table, and says so. `blank` rows were taken out already."""
    notes = []
    if layout.skip_rows:
        notes.append(
            DatasetNote(kind="title_rows", detail=f"Rows skipped above the table: {layout.skip_rows}.")
        )
    if layout.names is None and options.header is None:
        detail = "The first row was read as data. If it names the columns, say header=true."
        notes.append(DatasetNote(kind="no_header", detail=detail))
    names = layout.names or [""] * layout.width
    blank_rows = _rows_equal_to([""] * layout.width, body)
    if blank + len(blank_rows):
        notes.append(DatasetNote(kind="blank_rows", detail=f"Blank rows skipped: {blank + len(blank_rows)}."))
    body = _without(body, blank_rows)
    if layout.names and len(repeats := _rows_equal_to(names, body)):
        detail = f"Rows skipped because they repeat the header: {len(repeats)}."
        notes.append(DatasetNote(kind="repeated_header", detail=detail))
        body = _without(body, repeats)
    if body.num_rows and any(_TOTAL.fullmatch(column[-1].as_py().strip()) for column in body.columns[:3]):
        detail = "The last row looks like a total, and was kept. To leave it out, say skip_last_rows=1."
        notes.append(DatasetNote(kind="total_row", detail=detail))
    kept = [index for index, name in enumerate(names) if name or not _is_blank(body.column(index))]
    if layout.names is None and kept:  # an inner column is known by its position, so it stays
        kept = list(range(kept[-1] + 1))
    if len(kept) < layout.width:
        detail = f"Columns skipped because they have no name and no value: {layout.width - len(kept)}."
        notes.append(DatasetNote(kind="empty_columns", detail=detail))
    reading = reading.model_copy(update={"header": layout.names is not None, "skip_rows": layout.skip_rows})
    return Grid([names[index] for index in kept], [body.column(index) for index in kept], reading, notes)


def _rows_equal_to(row: Row, body: pa.Table) -> np.ndarray:
    matching = None
    for cell, column in zip(row, body.columns, strict=True):
        cells = column if matching is None else column.take(matching)
        found = np.flatnonzero(pc.equal(pc.utf8_trim_whitespace(cells), cell).to_numpy())
        matching = found if matching is None else matching[found]
        if not len(matching):
            break
    assert matching is not None
    return matching


def _without(body: pa.Table, rows: np.ndarray) -> pa.Table:
    if not len(rows) or rows[0] + len(rows) == body.num_rows:
        return body.slice(0, body.num_rows - len(rows))
    keep = np.ones(body.num_rows, bool)
    keep[rows] = False
    return body.filter(keep)


def _is_blank(column: pa.ChunkedArray) -> bool:
    return not any(
        pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells), "")).as_py() for cells in (column[:10], column)
    )
