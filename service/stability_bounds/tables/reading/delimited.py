"""CSV, TSV and their kin.

Arrow parses the cells. It is quick but literal, and says nothing of a quote left open, so an irregular file is
first rewritten by Python's reader, which can name the line at fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import MIB, Limits
from stability_bounds.tables.description import DatasetReading
from stability_bounds.tables.options import DELIMITERS, MISSING, Delimiter, ReadOptions
from stability_bounds.tables.reading.cells import QUOTED
from stability_bounds.tables.reading.grid import Grid, check_shape
from stability_bounds.tables.reading.layout import SAMPLE_ROWS, Layout, find_layout
from stability_bounds.tables.reading.numerals import is_numeral
from stability_bounds.tables.reading.scratch import spooled
from stability_bounds.tables.reading.text import (
    LINE_BYTES,
    count_lines,
    first_lines,
    has_padded_quote,
    holds_pattern,
    lines,
)
from stability_bounds.tables.reading.tidy import tidy

csv.field_size_limit(LINE_BYTES)

# In order of preference: a file with semicolons often has commas in its cells, and seldom the reverse.
_CANDIDATES: tuple[Delimiter, ...] = ("tab", "semicolon", "pipe", "comma")
_FEWEST_SPLIT = 0.2  # below this share of the rows, a character is part of the text of a single column


def read_delimited(content: pa.Buffer, options: ReadOptions, limits: Limits, folder: Path) -> Grid:
    skipped = options.skip_rows or 0
    sample = first_lines(content, skipped + SAMPLE_ROWS, at_least=skipped + 20)
    delimiter = options.delimiter or _find_delimiter(sample[skipped:])
    rows, ends = _sample_rows(sample, delimiter)
    check_shape(0, max(map(len, rows[skipped:]), default=0), limits)
    if options.header is not False:
        _complete_header(rows, sample, delimiter, skipped)
    layout = find_layout(rows, options)
    lines_above = ends[layout.first_row - 1] if layout.first_row else 0
    list(_records(iter(sample[:lines_above]), delimiter, 0))  # an open quote would take rows into the header
    text = content[len("".join(sample[:lines_above]).encode()) :]
    if tuple(options.missing) == MISSING:
        text = _with_quoted_markers_kept(text, delimiter, folder)
    line_count = count_lines(text)
    check_shape(line_count, layout.width, limits)
    mark, width = DELIMITERS[delimiter], layout.width
    body = _read_regular(text, delimiter, width, line_count)
    if body is None:
        text, mark = (
            spooled(_rewritten(_records(lines(text), delimiter, lines_above), layout, options), folder),
            ",",
        )
        body = _parse(text, mark, width, multiline=True)
    reading = DatasetReading(format="csv", delimiter=delimiter)
    grid = tidy(body, layout, reading, options)
    if len(grid.blank_rows):  # an empty line is no row, and a line of empty cells is one
        has_empty_cells = holds_pattern(text, rf'(?m)^[ "]*[{mark}][{mark} "]*\r?$')
        rows_alone = (
            _parse(text, mark, width, multiline=True, skip_empty=True) if has_empty_cells else body[:0]
        )
        grid.blank_rows = tidy(rows_alone, layout, reading, options).blank_rows
    if body.num_rows < line_count:
        grid.note(
            "line_breaks", f"Quoted cells hold line breaks, so {line_count} lines make {body.num_rows} rows."
        )
    return grid


def _complete_header(rows: list[list[str]], sample: list[str], delimiter: Delimiter, top: int) -> None:
    """Undoes what NumPy's savetxt and R's write.table do to the header, which is `rows[top]`."""
    body = [row for row in rows[top + 1 :] if any(row)]
    if not body or not rows[top] or len({*map(len, body)}) > 1:
        return
    header, width = rows[top], len(body[0])
    if header[0] == "#" and len(header) == width + 1 and delimiter == "space":
        del header[0]
    elif header[0].startswith("# ") and len(header) == width and not header[0].startswith("# of "):
        header[0] = header[0][2:].strip()
    elif len(header) == width - 1 > 1 and len({row[0] for row in body}) == len(body) > 3:
        # Row names have no heading. Unquoted among commas, they could be the whole parts of decimal numbers.
        is_quoted = sample[top].startswith('"') and sample[top + 1].startswith('"')
        could_be_row_names = is_quoted or (delimiter == "tab" and any(map(is_numeral, body[0][1:])))
        if could_be_row_names and any(row[-1] for row in body):
            header.insert(0, "")


def _with_quoted_markers_kept(text: pa.Buffer, delimiter: Delimiter, folder: Path) -> pa.Buffer:
    """A quoted "NA" is a value. Neither parser says which cells were quoted, so those are tagged first."""
    marker = f'"({"|".join(map(re.escape, MISSING))})"'
    if not holds_pattern(text, marker):
        return text
    edge = rf"[^\s{re.escape(DELIMITERS[delimiter])}]"
    cell = re.compile(f"(?<!{edge}){marker}(?!{edge})")
    return spooled((cell.sub(rf'"\1{QUOTED}"', line).encode() for line in lines(text)), folder)


def _reader(text: Iterable[str], delimiter: Delimiter, *, strict: bool = False) -> Iterator[list[str]]:
    if delimiter == "space":
        text = (line.replace("\t", " ").strip() + "\n" for line in text)
    return csv.reader(text, delimiter=DELIMITERS[delimiter], skipinitialspace=True, strict=strict)


def _find_delimiter(sample: list[str]) -> Delimiter:
    """The one that splits the largest share of the rows alike."""
    table = [line for line in sample if line.strip()]

    def agreement(delimiter: Delimiter) -> float:
        if not any(DELIMITERS[delimiter] in line for line in table):
            return 0
        widths = Counter(map(len, _reader(table, delimiter)))
        return max((count for width, count in widths.items() if width > 1), default=0) / widths.total()

    scores = {delimiter: agreement(delimiter) for delimiter in _CANDIDATES}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < 0.5 < agreement("space"):
        words = table[-1].split()
        is_table = agreement("space") > 0.8 and any(is_numeral(word) or word[0] == '"' for word in words)
        if is_table or 2 * sum(map(is_numeral, words)) >= len(words):
            return "space"
    return best if scores[best] > _FEWEST_SPLIT else "comma"


def _sample_rows(sample: list[str], delimiter: Delimiter) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines up to the end of each."""
    rows, ends = [], []
    remaining = list(reversed(sample))
    for row in _reader((remaining.pop() for _ in sample), delimiter):
        rows.append(list(map(str.strip, row)))
        ends.append(len(sample) - len(remaining))
    return rows, ends


def _read_regular(text: pa.Buffer, delimiter: Delimiter, width: int, line_count: int) -> pa.Table | None:
    """None unless Arrow can be trusted: every line is a row, or else every quote is closed with its cell."""
    mark = DELIMITERS[delimiter]
    if delimiter == "space" or has_padded_quote(text, mark):
        return None
    with suppress(pa.ArrowInvalid):
        if (body := _parse(text, mark, width, multiline=False)).num_rows == line_count:
            return body
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n][^{mark}\r\n]*)?'
    with suppress(pa.ArrowInvalid):
        if holds_pattern(text, rf"\A{cell}(?:[{mark}\r\n]{cell})*\z"):
            return _parse(text, mark, width, multiline=True)
    return None


def _parse(text: pa.Buffer, mark: str, width: int, *, multiline: bool, skip_empty: bool = False) -> pa.Table:
    types = {str(index): pa.string() for index in range(width)}
    if not text.size:
        return pa.schema(types).empty_table()
    block_size = 4 * LINE_BYTES if multiline else min(max(MIB, 2048 * width, text.size // 8), LINE_BYTES)
    return pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=list(types), block_size=block_size),
        pyarrow.csv.ParseOptions(delimiter=mark, newlines_in_values=multiline, ignore_empty_lines=skip_empty),
        pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
    )


def _records(text: Iterator[str], delimiter: Delimiter, line: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line, where `line` lines come before `text`."""
    taken: list[str] = []
    size = 0

    def taking() -> Iterator[str]:
        nonlocal size
        for piece in text:
            taken.append(piece)
            size += len(piece.encode())
            if size > LINE_BYTES:
                raise LimitExceeded(
                    f"the row at line {line + 1} is past the limit of {LINE_BYTES:,} bytes; is a quote open?"
                )
            yield piece

    for row in _reader(taking(), delimiter):
        if len(taken) > 1:
            try:
                next(_reader(taken, delimiter, strict=True))
            except csv.Error:
                raise InputError(
                    f"a quote that opens in line {line + 1} is not closed with its cell"
                ) from None
        yield line + 1, row
        line, size = line + len(taken), 0
        taken.clear()


def _rewritten(
    records: Iterator[tuple[int, list[str]]], layout: Layout, options: ReadOptions
) -> Iterator[bytes]:
    rows = _of_one_width(records, layout.width, options.skip_last_rows or 0)
    while True:
        text = io.StringIO()
        csv.writer(text).writerows(islice(rows, 1000))
        if not text.tell():
            return
        yield text.getvalue().encode()


def _of_one_width(
    records: Iterator[tuple[int, list[str]]], width: int, last_rows: int
) -> Iterator[list[str]]:
    """Only blank rows, and the `last_rows` that will be skipped, may have another width."""
    misfit, rows_since = None, 0
    for line, row in records:
        if len(row) == width and misfit is None:
            yield row
            continue
        if "".join(row).strip():
            if misfit is None and (len(row) < width or "".join(row[width:]).strip()):
                misfit = f"line {line} has {len(row)} cells where the table has {width}"
            if misfit:
                rows_since += 1
                if rows_since > last_rows:
                    raise InputError(
                        f"{misfit}; complete the line, quote the cells that contain the delimiter, or give "
                        "`skip_rows` or `skip_last_rows` if it is above or below the table"
                    )
                row = ["skipped"]
        yield (row + [""] * width)[:width] if len(row) >= width or any(map(str.strip, row)) else []
