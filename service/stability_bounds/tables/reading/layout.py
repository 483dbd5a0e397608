"""Finds where the table starts in rows of text, from a CSV file or a sheet, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from stability_bounds.core.errors import InputError
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.numerals import is_numeral

Row = Sequence[str]

SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 50
_CELLS_JUDGED = 20


@dataclass(frozen=True)
class Layout:
    width: int
    skip_rows: int
    names: Row | None = None
    skip_after_header: int = 0

    @property
    def first_row(self) -> int:
        return self.skip_rows + (self.names is not None) + self.skip_after_header


@dataclass
class _Contrast:
    """How the cells of one row compare with the columns below them."""

    text_above_numbers: int = 0
    numbers_above_numbers: list[str] = field(default_factory=list)
    recurring_text: int = 0
    unique_text: int = 0
    text_above_labels: int = 0
    """Of the unique texts, those above a column whose own values all recur."""


def find_layout(rows: Sequence[Row], options: ReadOptions) -> Layout:
    """`rows` are the first of the file, blank ones included, with their cells stripped."""
    start = options.skip_rows or 0
    positions = [index for index in range(start, len(rows)) if any(rows[index])]
    if not positions:
        raise InputError("the file has no rows" + (f" after the {start} that are skipped" if start else ""))
    table = [rows[index] for index in positions]
    width = _usual_width(table)
    missing = {"", *options.missing}
    titles = _count_titles(table, width, missing) if options.skip_rows is None else 0
    top, first, body = positions[titles], table[titles], _of_width(table[titles + 1 :], width)
    names = _fit_header(first, body, width)
    header = options.header
    if header is None:
        header = _is_header(names, body, missing) if len(names) == width else _is_words(first)
    if header is None:
        raise InputError(
            f"row {top + 1} could be the columns' names or the first row of data; say `header=true` or "
            "`header=false`",
            "/header",
        )
    if not header:
        return Layout(width, top)
    if len(names) != width:
        raise InputError(
            f"the header in row {top + 1} has {len(first)} cells, but most rows have {width}; check the "
            "delimiter, quote the cells that contain it (decimal commas too), or give `skip_rows`"
        )
    if options.skip_after_header is None and _is_second_header(names, body, missing):
        raise InputError(
            f"row {positions[titles + 1] + 1} has text where the rows below it have numbers, like a second "
            f"header; say `skip_after_header=1` if it holds units, `skip_rows={top + 1}` if it holds the names, "
            "or `skip_after_header=0` if it is data",
            "/skip_after_header",
        )
    return Layout(width, top, names, min(options.skip_after_header or 0, len(rows) - top - 1))


def _usual_width(table: Sequence[Row]) -> int:
    """Titles and notes are narrow, and may outnumber the rows of a small table."""
    widths = Counter(len(row) for row in table if not row[0].startswith("# ")) or Counter(map(len, table))
    return max(widths, key=lambda width: (widths[width] * min(width, 3), width))


def _of_width(rows: Sequence[Row], width: int) -> list[Row]:
    return [row for row in rows if len(row) == width]


def _count_titles(table: Sequence[Row], width: int, missing: set[str]) -> int:
    """A title has few cells. So has a row of data with many gaps, but no header comes after that."""
    usual = median(sum(map(bool, row)) for row in _of_width(table[len(table) // 2 :], width) or table)
    certain = 0  # titles even if no header follows
    for index, row in enumerate(table[:_MOST_TITLE_ROWS]):
        cells = sum(map(bool, row))
        comment = row[0].startswith("sep=") or (row[0].startswith("#") and len(row) != width)
        sparse = cells < usual and cells <= max(1, usual / 2)
        body = _of_width(table[index + 1 :], width)
        names = _fit_header(row, body, width)
        if len(names) == width and not sparse and not comment:
            return index if index == certain or _is_header(names, body, missing) else certain
        lone = len(row) == 1 and _is_words(row)
        padded = len(row) == width > 2 and row[0] and _is_header(row, body, missing)
        if index == certain and body and (comment or lone or padded):
            certain += 1
    return certain


def _fit_header(row: Row, body: Sequence[Row], width: int) -> Row:
    """Allows for a delimiter at the end of some rows, and for R's header, which omits the row names."""
    if len(row) > width and not any(row[width:]):
        return row[:width]
    if len(row) == width - 1 and body:
        if not any(cells[-1] for cells in body):
            return [*row, ""]
        if width > 2 and len(body) > 3 and _are_numbered(body, start=1):
            return ["", *row]
    return row


def _contrast(row: Row, body: Sequence[Row], missing: set[str]) -> _Contrast:
    found = _Contrast()
    repeats = body.count(row)  # joined files repeat their header
    for cell, column in zip(row, zip(*body, strict=True), strict=True):
        values = [value for value in column[:_CELLS_JUDGED] if value not in missing]
        if cell in missing or not values:
            continue
        half = len(values) // 2 + 1
        numeric = all(map(is_numeral, values[:half])) or sum(map(is_numeral, values)) >= half
        if numeric and is_numeral(cell):
            found.numbers_above_numbers.append(cell)
        elif column.count(cell) > repeats:
            found.recurring_text += 1
        elif numeric:
            found.text_above_numbers += 1
        else:
            found.unique_text += 1
            found.text_above_labels += len(column) >= _CELLS_JUDGED and 4 * len(set(column)) <= len(column)
    return found


def _is_header(row: Row, body: Sequence[Row], missing: set[str]) -> bool | None:
    """None where the evidence points both ways."""
    if not body:
        return _is_words(row)
    if not row[0] and _are_numbered(body, start=0):  # the index that pandas writes
        return True
    found = _contrast(row, body, missing)
    numbers = found.numbers_above_numbers
    if not numbers and not found.text_above_numbers:
        return row not in body and found.unique_text > 2 * found.recurring_text
    if not numbers:
        return True if found.text_above_numbers > 1 or found.unique_text >= found.recurring_text else None
    if (found.text_above_labels or found.text_above_numbers) and not found.recurring_text:
        if numbers == [str(position) for position in range(len(numbers))]:  # a frame made from an array
            return True
        if found.text_above_labels and _rise(numbers):
            return None
    if _counts_up(numbers) and not found.recurring_text:
        fractions = sum(is_numeral(cell) and not cell.isdigit() for cell in body[0])
        if found.text_above_numbers or (len(numbers) > 2 and fractions):
            return True
        if len(numbers) > 2 or fractions == len(row):
            return None
    if not found.text_above_numbers or found.text_above_numbers < min(len(numbers), found.recurring_text):
        return False
    return True if found.text_above_numbers > len(numbers) and not found.recurring_text else None


def _is_second_header(names: Row, body: Sequence[Row], missing: set[str]) -> bool:
    if len(body) < 3 or body[0] == names or all(map(is_numeral, body[0])):
        return False
    found = _contrast(body[0], body[1:], missing)
    return found.text_above_numbers > 0 and not found.numbers_above_numbers and not found.recurring_text


def _are_numbered(rows: Sequence[Row], start: int) -> bool:
    return all(row[0] == str(number) for number, row in enumerate(rows, start))


def _is_words(row: Row) -> bool:
    return not any(map(is_numeral, row))


def _rise(cells: Row) -> bool:
    """As wavelengths or months do when they name columns."""
    return (
        len(cells) > 1 and all(map(str.isdecimal, cells)) and all(int(a) < int(b) for a, b in pairwise(cells))
    )


def _counts_up(cells: Row) -> bool:
    """As years do, and the names that pandas gives to unnamed columns."""
    if len(cells) < 2 or not re.fullmatch(r"0|(19|20)\d\d", cells[0]):
        return False
    return list(cells) == [str(int(cells[0]) + offset) for offset in range(len(cells))]
