"""Recognises a file's format, and hands it to that format's reader."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.tables.options import Format, ReadOptions
from stability_bounds.tables.reading.arff import read_arff
from stability_bounds.tables.reading.arrays import read_arrays
from stability_bounds.tables.reading.columns import ReadTable, read_grid
from stability_bounds.tables.reading.confined.launch import within_caps
from stability_bounds.tables.reading.delimited import read_delimited
from stability_bounds.tables.reading.grid import Grid
from stability_bounds.tables.reading.jsonl import read_json_lines
from stability_bounds.tables.reading.libsvm import is_libsvm, read_libsvm
from stability_bounds.tables.reading.parquet import read_parquet
from stability_bounds.tables.reading.text import as_utf8, lines
from stability_bounds.tables.reading.unpack import binary_format, decompress, unsupported
from stability_bounds.tables.reading.workbook import read_workbook

_LINES_ABOVE_A_TABLE = 10_000
_OF_ROWS = {"header", "skip_rows", "skip_after_header", "skip_last_rows"}
_FORMAT_OPTIONS = {
    "csv": {"encoding", "delimiter", *_OF_ROWS},
    "xlsx": {"sheet", *_OF_ROWS},
    "libsvm": {"encoding", "features", "index_shift"},
    "jsonl": {"encoding"},
    "arff": {"encoding"},
}


def read_file(
    content: pa.Buffer,
    options: ReadOptions,
    limits: Limits,
    folder: Path,
    wanted: Collection[str] | None = None,
) -> ReadTable:
    """`folder` is for temporary files. Of the columns that are not `wanted`, only a sample is read."""
    content, compression = decompress(content, limits, folder)
    grid = _file_grid(content, options, limits, folder, wanted)
    grid.wanted = wanted
    grid.reading = grid.reading.model_copy(update={"compression": compression})
    refuse_idle_options(grid.reading.format, options)
    return read_grid(grid, options, limits)


def _file_grid(
    content: pa.Buffer, options: ReadOptions, limits: Limits, folder: Path, wanted: Collection[str] | None
) -> Grid:
    if not content.size:
        raise InputError("the file is empty")
    kind = options.format or binary_format(content, limits)
    if kind == "parquet":
        return read_parquet(content, options.drop, limits, wanted)
    if kind == "npz":
        return read_arrays(content, options.drop, limits)
    if kind == "xlsx":
        return read_workbook(content, options, limits)
    content, encoding = as_utf8(content, options.encoding, limits, folder)
    kind = kind or ("csv" if options.delimiter else _text_format(content))
    if kind == "jsonl":
        with within_caps(kind, content, limits):
            grid = read_json_lines(content, options.drop, limits, wanted)
    elif kind == "arff":
        with within_caps(kind, content, limits):
            grid = read_arff(content, limits)
    elif kind == "libsvm":
        grid = read_libsvm(content, options.features, options.index_shift or 0, limits)
    else:
        grid = read_delimited(content, options, limits, folder)
    grid.reading = grid.reading.model_copy(update={"encoding": encoding})
    return grid


def _text_format(content: pa.Buffer) -> Format:
    if next(_filled_lines(content, "%"), "").lower().startswith("@relation"):
        return "arff"
    sample = list(islice(_filled_lines(content, "#", "//", "```"), 3))
    start = "".join(sample)
    if re.match(r'\[\s*\{\s*"', start):
        return "jsonl"
    if re.match(r'\{\s*"|\[\s*\[', start):
        # A lone object of lists is a table by columns, and not one row.
        is_lone = len(sample) == 1 and re.search(r":\s*[\[{]", start)
        if sample[0].startswith("{") and sample[0].endswith(("}", "},")) and not is_lone:
            return "jsonl"
        raise unsupported("JSON, but not with one object for each row")
    return "libsvm" if is_libsvm(content) else "csv"


def _filled_lines(content: pa.Buffer, *comment_marks: str) -> Iterator[str]:
    stripped = map(str.strip, islice(lines(content), _LINES_ABOVE_A_TABLE))
    return (line for line in stripped if line and not line.startswith(comment_marks))


def refuse_idle_options(kind: str, options: ReadOptions) -> None:
    idle = set().union(*_FORMAT_OPTIONS.values()) - _FORMAT_OPTIONS.get(kind, set())
    for name in sorted(idle & options.model_dump(exclude_defaults=True).keys()):
        raise InputError(
            f"the option `{name}` has no meaning for the table's format, which is {kind}", f"/{name}"
        )
