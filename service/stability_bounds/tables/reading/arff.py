"""Weka's ARFF. Where its rows are sparse, its numeric attributes stay so."""

import csv
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import arff
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.tables.description import ColumnType, DatasetReading
from stability_bounds.tables.reading.grid import Grid, check_shape
from stability_bounds.tables.reading.numerals import plain_numbers
from stability_bounds.tables.reading.text import lines
from stability_bounds.tables.reading.unpack import reporting_damage
from stability_bounds.tables.values import EXACT_INTEGERS

_DECLARATION = re.compile(r"""\s*@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_SPARSE_START = re.compile(rb"(?im)^[ \t]*@data\s+(%.*\s+)*\{")
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|(?<=[\s}}'\"]))%.*")
_TABS = re.compile(rf"({_QUOTED})|(?<![\s,])[ ]*\t\s*(?![\s,])")
_NUMERIC = ("numeric", "real", "integer")
_BLOCK_CELLS = 2**18
_BLOCK_ROWS = 1000


def read_arff(content: pa.Buffer, limits: Limits) -> Grid:
    with reporting_damage("arff", csv.Error, LookupError, OverflowError, TypeError):
        try:
            if _SPARSE_START.search(memoryview(content)):
                with suppress(arff.BadLayout):  # dense rows may follow
                    return _read_sparse(content, limits)
            return _read_dense(content, limits)
        except arff.ArffException as error:
            cause = re.sub(r"(?<!^)(?=[A-Z])", " ", type(error).__name__).lower()
            raise InputError(f"the ARFF file has a {cause}") from None


def _opened(content: pa.Buffer, layout: int) -> tuple[Any, Grid]:
    """The library's view of the file, and a grid whose columns are still to be filled."""
    types: list[ColumnType] = []
    file = arff.load(_plain_lines(content, types), return_type=layout)
    names = [name for name, _ in file["attributes"]]
    return file, Grid(names, {}, DatasetReading(format="arff"), typed=True, types=dict(enumerate(types)))


def _read_dense(content: pa.Buffer, limits: Limits) -> Grid:
    file, grid = _opened(content, arff.DENSE_GEN)
    blocks, rows = [], 0
    while block := list(islice(file["data"], 1 + _BLOCK_CELLS // len(grid.names))):
        check_shape(rows := rows + len(block), len(grid.names), limits)
        blocks.append([pa.array(cells, pa.string()) for cells in zip(*block, strict=True)])
    grid.columns = dict(enumerate(map(pa.chunked_array, zip(*blocks, strict=True))))
    return grid


def _read_sparse(content: pa.Buffer, limits: Limits) -> Grid:
    from scipy import sparse

    file, grid = _opened(content, arff.LOD_GEN)
    lengths, positions, texts = _entries(file["data"])
    height, owners = len(lengths), np.repeat(np.arange(len(lengths)), lengths)
    numbers = plain_numbers(texts)
    is_dense = np.array(list(grid.types.values())) == "category"
    is_dense[positions[~(np.abs(numbers) < EXACT_INTEGERS)]] = True
    check_shape(height, int(is_dense.sum()), limits)

    in_matrix = ~is_dense[positions]
    others = np.flatnonzero(~in_matrix)
    others = others[np.argsort(positions[others])]
    bounds = np.searchsorted(positions[others], np.arange(len(is_dense) + 1))
    for position in np.flatnonzero(is_dense).tolist():
        _, nominal = file["attributes"][position]
        absent = pa.array([nominal[0] if isinstance(nominal, list) else "0"], texts.type)
        entries = others[bounds[position] : bounds[position + 1]]
        choices = np.zeros(height, np.int64)
        choices[owners[entries]] = 1 + np.arange(len(entries))
        grid.columns[position] = pa.chunked_array([absent, texts.take(entries)]).take(choices)
    starts = np.searchsorted(owners[in_matrix], np.arange(height + 1))
    indices = (np.cumsum(~is_dense, dtype=np.int32) - 1)[positions[in_matrix]]
    grid.matrix = sparse.csr_array((numbers[in_matrix], indices, starts), shape=(height, (~is_dense).sum()))
    grid.matrix.sort_indices()
    return grid


def _entries(rows: Iterator[dict[int, str | None]]) -> tuple[list[int], NDArray[np.int32], pa.Array]:
    """The number of entries in each row, and each entry's column and text."""
    lengths: list[int] = []
    positions, texts = array("i"), []
    while block := list(islice(rows, _BLOCK_ROWS)):
        lengths += map(len, block)
        positions.extend(chain.from_iterable(block))
        texts.append(pa.array([text for row in block for text in row.values()], pa.large_string()))
    return lengths, np.asarray(positions), pa.concat_arrays(texts)


def _plain_lines(content: pa.Buffer, types: list[ColumnType]) -> Iterator[str]:
    """The lines as the library takes them, while `types` is filled.

    It knows no comment after a value and no tab between values. It would round numbers and refuses dates, so
    both are declared to it as text.
    """
    for line in map(str.strip, lines(content)):
        if "%" in line:
            line = _COMMENT.sub(r"\1", line).strip()
        if "\t" in line:
            pieces = _TABS.split(line)  # with None for each run of tabs outside quotes
            gap = " " if line.startswith(("@", "{")) else ","
            line = "".join(gap if piece is None else piece for piece in pieces)
        if declared := _DECLARATION.match(line):
            name, kind = declared.groups()
            types.append("number" if kind.lower().startswith(_NUMERIC) else "category")
            is_plain = kind.lower().startswith((*_NUMERIC, "date", "string"))
            line = f"@attribute {name} {'string' if is_plain else kind}"
        yield line
