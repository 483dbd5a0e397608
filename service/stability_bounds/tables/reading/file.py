"""From a file's bytes to typed columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import Limits
from stability_bounds.core.wording import quoted
from stability_bounds.tables.checks import mostly_numbers
from stability_bounds.tables.description import DatasetNote, DatasetReading
from stability_bounds.tables.levels import no_numbers
from stability_bounds.tables.names import NumberedNames
from stability_bounds.tables.options import Format, ReadOptions
from stability_bounds.tables.reading.arff import read_arff
from stability_bounds.tables.reading.arrays import read_arrays
from stability_bounds.tables.reading.cells import CellReader, as_plain_text
from stability_bounds.tables.reading.confined.launch import within_caps
from stability_bounds.tables.reading.decimal_mark import find_decimal_mark
from stability_bounds.tables.reading.delimited import read_delimited
from stability_bounds.tables.reading.grid import Grid, check_shape, check_sparse_shape, tidy_name
from stability_bounds.tables.reading.jsonl import read_json_lines
from stability_bounds.tables.reading.libsvm import is_libsvm, read_libsvm
from stability_bounds.tables.reading.parquet import read_parquet
from stability_bounds.tables.reading.sparse import separate_matrix, with_matrix
from stability_bounds.tables.reading.text import as_utf8, lines
from stability_bounds.tables.reading.unpack import binary_format, decompress, unsupported
from stability_bounds.tables.reading.workbook import read_workbook
from stability_bounds.tables.table import (
    SAMPLE_SIZE,
    Column,
    Rows,
    Table,
    position_in,
    sample_rows,
)

_NAME_CHARACTERS = 1000
_MOST_RUNS = 0  # past this, a list of the names is the quicker
_ROWS_FOR_THREADS, _CELLS_FOR_THREADS = 10_000, 200_000
_LINES_ABOVE_A_TABLE = 10_000
_OF_ROWS = {"header", "skip_rows", "skip_after_header", "skip_last_rows"}
_FORMAT_OPTIONS = {
    "csv": {"encoding", "delimiter", *_OF_ROWS},
    "xlsx": {"sheet", *_OF_ROWS},
    "libsvm": {"encoding", "features", "index_shift"},
    "jsonl": {"encoding"},
    "arff": {"encoding"},
}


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


def read_grid(grid: Grid, options: ReadOptions, limits: Limits) -> ReadTable:
    rows = grid.rows
    if not rows or not grid.names:
        hint = "; if its one row is data, say `header=false`" if grid.reading.header else ""
        raise InputError(f"the file has no rows of data{hint}")
    check_shape(rows, dense_count := len(grid.columns), limits)
    if grid.matrix is not None:
        check_sparse_shape(rows, len(grid.names), rows * dense_count + grid.matrix.nnz, limits)
    renamed = _settle_names(grid)
    typed_as_text = {grid.names[position] for position in grid.types}.difference(options.category)
    dropped = _apply_column_options(grid, options)
    _note_duplicates(grid, {new: old for new, old in renamed.items() if not {new, old} & dropped})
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
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        is_long, positions = (
            rows >= _ROWS_FOR_THREADS and rows * len(cells) >= _CELLS_FOR_THREADS,
            list(cells),
        )
        found = list((pool.map if is_long else map)(read, positions))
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
    if kind in ("jsonl", "arff"):
        with within_caps(kind, content, limits):
            grid = (
                read_arff(content, limits)
                if kind == "arff"
                else read_json_lines(content, options.drop, limits, wanted)
            )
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


def _settle_names(grid: Grid) -> dict[int, int]:
    """Gives each column a name of its own. For each that was renamed, it gives the first column of that name."""
    if isinstance(names := grid.names, NumberedNames) and len(names.runs) <= _MOST_RUNS:
        stems = [(stem, stem if first is None else f"{stem}_{first}") for stem, first, _ in names.runs]
        if all(
            0 < len(stem) < _NAME_CHARACTERS and stem == tidy_name(stem) and len(names.positions(one)) == 1
            for stem, one in stems
        ):
            return {}
    given = list(map(tidy_name, grid.names))
    if max(map(len, given)) > _NAME_CHARACTERS:
        raise LimitExceeded(f"a column's name is past the limit of {_NAME_CHARACTERS:,} characters")
    reserved = set(given)
    if len(reserved) == len(given) and "" not in reserved:
        grid.names = given
        return {}
    settled: dict[str, None] = {}
    for index, name in enumerate(given):
        unique = name
        if not name or name in settled:
            unique = f"{name or 'column'}_{index}"
            while unique in reserved or unique in settled:
                unique += "_"
        settled[unique] = None
    grid.names = list(settled)
    return {at: given.index(name) for at, name in enumerate(given) if name and grid.names[at] != name}


def _note_duplicates(grid: Grid, renamed: dict[int, int]) -> None:
    for later, first in renamed.items():
        new, old = grid.names[later], grid.names[first]
        grid.note(
            "renamed_column", f"An earlier column is also called {quoted(old)}, so this one was renamed.", new
        )
        if later not in grid.columns or grid.columns[later] != grid.columns.get(first):
            detail = f"Two different columns have this name. The later one is now {quoted(new)}"
            grid.note("duplicate_name", f"{detail}: name that, or say `drop={new}` to use the first.", old)


def _apply_column_options(grid: Grid, options: ReadOptions) -> set[int]:
    """Declares the types that the options give, and says which columns they drop."""

    def positions(references: list[str], pointer: str) -> set[int]:
        found = set()
        for text in references:
            is_position = text not in grid.names and re.fullmatch(r"-?[0-9]{1,9}", text)
            found.add(position_in(grid.names, int(text) if is_position else text, pointer))
        return found

    numbers, categories = positions(options.number, "/number"), positions(options.category, "/category")
    if both := numbers & categories:
        name = quoted(grid.names[min(both)])
        raise InputError(f"column {name} is given as both a `number` and a `category`", "/category")
    grid.types.update(dict.fromkeys(numbers, "number"))
    grid.types.update(dict.fromkeys(categories, "category"))
    dropped = positions([name for name in options.drop if name not in grid.dropped], "/drop")
    if len(dropped) == len(grid.names):
        raise InputError("`drop` leaves no column", "/drop")
    return dropped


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
