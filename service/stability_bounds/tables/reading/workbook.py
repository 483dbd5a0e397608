"""One sheet of an xlsx workbook."""

import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.core.wording import listed, quoted
from stability_bounds.tables.description import DatasetNote, DatasetReading
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.confined.launch import read_confined
from stability_bounds.tables.reading.grid import Grid, tidy_name
from stability_bounds.tables.reading.layout import SAMPLE_ROWS, find_layout
from stability_bounds.tables.reading.numerals import matches
from stability_bounds.tables.reading.tidy import tidy
from stability_bounds.tables.reading.unpack import open_zip


def read_workbook(content: pa.Buffer, options: ReadOptions, limits: Limits) -> Grid:
    open_zip(content, limits).close()  # refuses a workbook whose stated size is past the limit
    comma = options.decimal == "comma"
    cells, found = read_confined("xlsx", content, limits, sheet=options.sheet, decimal_comma=comma)
    sheet, others = found["sheet"], listed(found["others"], 20)
    if sheet is None:
        raise InputError(f"the workbook has no such sheet; its sheets are {others}", "/sheet")
    sample = cells.slice(0, (options.skip_rows or 0) + SAMPLE_ROWS)
    rows = [
        [text.strip() for text in row] for row in zip(*(c.to_pylist() for c in sample.columns), strict=True)
    ]
    layout = find_layout(rows, options)
    body = cells.slice(layout.first_row)
    texts = [index for index, last in enumerate(found["last_numbers"] or []) if last < layout.first_row]
    codes = [index for index in texts if _holds_codes(body.column(index))]
    grid = tidy(body, layout, DatasetReading(format="xlsx", sheet=sheet), options, codes)
    grid.typed = True
    if others and options.sheet is None:
        detail = f"The largest sheet, {quoted(sheet)}, was read, and `sheet` can name another: {others}."
        sheets = {name: _header(top) for name, top in found["tops"].items()}
        grid.notes.append(DatasetNote(kind="other_sheets", detail=detail, sheets=sheets))
    return grid


def _header(rows: list[list[str]]) -> list[str]:
    try:
        return list(
            map(tidy_name, find_layout(rows, ReadOptions(header=True, skip_after_header=0)).names or ())
        )
    except InputError:  # an empty sheet
        return []


def _holds_codes(texts: pa.ChunkedArray) -> bool:
    """Whether numerals that a sheet types as text are codes.

    Pasting often leaves measurements as text, so fractions count as codes only where, as in 3.1 and 3.10, reading
    them as numbers would merge them.
    """
    distinct = texts.unique()
    numerals = distinct.filter(matches(distinct, r"^[^a-zA-Z]*\d[^a-zA-Z]*$"))
    if not len(numerals) or not matches(numerals, r"^\d+(\.\d+)?$").all():
        return False
    merges = len(numerals.cast(pa.float64()).unique()) < len(numerals)
    return merges or not matches(numerals, r"\.").any()
