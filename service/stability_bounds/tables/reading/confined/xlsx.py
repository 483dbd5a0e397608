"""One sheet of a workbook, with every cell as text."""

import io
import re
import zipfile
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stability_bounds.tables.values import EXACT_INTEGERS

_ERROR_VALUE = re.compile(rb"""(t=["']e["'](?:(?!</(?:\w+:)?c>).){0,9000}?<(?:\w+:)?v>)#[^<]*""", re.DOTALL)
_TOP_ROWS = 60
_TEXT_NUMERAL = re.compile(rb">[\d.]++</(?:\w+:)?t>")


def read(content: bytes, request: dict[str, Any]) -> tuple[pa.Table, dict[str, Any]]:
    try:
        return _read(content, request)
    except fastexcel.FastExcelError:
        return _read(_with_known_errors(content), request)


def _with_known_errors(content: bytes) -> bytes:
    """fastexcel refuses a sheet with one of Excel's newer errors, such as #SPILL!, so each becomes #N/A."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(copy, "w") as archive:
        for name in original.namelist():
            archive.writestr(name, _ERROR_VALUE.sub(rb"\1#N/A", original.read(name)))
    return copy.getvalue()


def _read(content: bytes, request: dict[str, Any]) -> tuple[pa.Table, dict[str, Any]]:
    book = fastexcel.read_excel(content)
    sheets = [_load(book, name, "string") for name in book.sheet_names if request["sheet"] in (None, name)]
    sheet = max(sheets, key=lambda one: (one.visible == "visible", one.height * one.width), default=None)
    name, rows, width = (sheet.name, sheet.height, sheet.width) if sheet else (None, 0, 0)
    columns: list[pa.Array] = []
    last_numbers = None
    if sheet and 0 < width <= request["columns"] and rows * width <= request["cells"]:
        columns, last_numbers = _exact_texts(
            book, sheet, request["decimal_comma"], _has_text_numerals(content)
        )
    others = [other for other in book.sheet_names if other != name]
    table = pa.table({str(index): cells for index, cells in enumerate(columns)})
    return table, {
        "sheet": name,
        "others": others,
        "tops": {one.name: _top(one) for one in sheets if one is not sheet and one.visible == "visible"},
        "rows": rows,
        "columns": width,
        "last_numbers": last_numbers,
    }


def _has_text_numerals(content: bytes) -> bool:
    """A search of the bytes, which spares most workbooks a further reading."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = (name for name in archive.namelist() if "sharedStrings" in name or "worksheets/" in name)
        return any(_TEXT_NUMERAL.search(archive.read(name)) for name in parts)


def _load(book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _top(sheet: fastexcel.ExcelSheet) -> list[list[str]]:
    """The first rows, among which is the header."""
    columns = (cells[:_TOP_ROWS].fill_null("").to_pylist() for cells in sheet.to_arrow())
    return [[text.strip() for text in row] for row in zip(*columns, strict=True)]


def _exact_texts(
    book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet, decimal_comma: bool, has_text_numerals: bool
) -> tuple[list[pa.Array], list[int] | None]:
    """As text, fastexcel rounds a number to nine decimals, so the sheet is read again as numbers.

    Where numerals may be typed as text, each column's last row with a true number is given too, or -1.
    """
    columns, doubles = [], _load(book, sheet.name, "float").to_arrow().columns
    for texts, numbers in zip(sheet.to_arrow(), doubles, strict=True):
        plain = pc.match_substring_regex(texts, r"^-?\d+(\.\d+)?$")
        rounded = pc.not_equal(pc.if_else(plain, texts, None).cast(pa.float64()), numbers).fill_null(False)
        texts = pc.if_else(rounded, numbers.cast(pa.string()), texts).fill_null("")
        if pc.any(pc.ends_with(texts, " 00:00:00")).as_py():
            texts = pc.replace_substring_regex(texts, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
        columns.append(texts)
    huge = [pc.greater_equal(pc.abs(numbers), float(EXACT_INTEGERS)).fill_null(False) for numbers in doubles]
    has_commas = decimal_comma or any(pc.any(pc.match_substring_regex(c, r"\d,\d")).as_py() for c in columns)
    if not (has_commas or has_text_numerals or any(pc.any(cells).as_py() for cells in huge)):
        return columns, None
    last_numbers = []
    # Only true numbers and booleans can be read as booleans, which tells them from numbers typed as text.
    for index, booleans in enumerate(_load(book, sheet.name, "boolean").to_arrow()):
        # A true number's digits past 2^53 are lost, so it must not look like an exact integer.
        texts = pc.if_else(huge[index], doubles[index].cast(pa.string()), columns[index])
        if has_commas:  # 1.234 must not pass for 1234, so it becomes 1.2340
            texts = pc.replace_substring_regex(texts, r"^(-?\d+\.\d{3})$", r"\10")
        columns[index] = pc.if_else(booleans.is_valid(), texts, columns[index])
        last_numbers.append(int(np.flatnonzero(booleans.is_valid()).max(initial=-1)))
    return columns, last_numbers
