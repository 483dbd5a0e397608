"""LIBSVM text: on each line a label, and then `index:value` for each feature that is not zero.

Arrow's kernels do the parsing, since scikit-learn's reader holds the GIL and takes only numeric labels.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import MIB, Limits
from stability_bounds.tables.description import DatasetReading
from stability_bounds.tables.reading.grid import Grid, check_sparse_shape
from stability_bounds.tables.reading.numerals import matches
from stability_bounds.tables.reading.text import first_lines, lines

_PAIR = r"\d{1,9}:([-+]?((\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?|nan|inf))"
_START = re.compile(rf"\s*(\S+\s+)?(qid:\d+\s+)?{_PAIR}(\s+\d+:|\s*(#|$))")
_LABEL_ALONE = re.compile(r"\s*[-+]?[\d.]+\s*")
_BLOCK_BYTES = MIB
_BLOCKS_AT_ONCE = 16


@dataclass(frozen=True)
class _Block:
    labels: pa.Array
    lengths: NDArray[np.int64]
    """The number of features in each row."""
    indices: NDArray[np.int32]
    values: NDArray[np.float64]


def is_libsvm(content: pa.Buffer) -> bool:
    sample = [line for line in first_lines(content, 50, at_least=5) if line.strip() and line[0] != "#"]
    telling = [line for line in sample if not _LABEL_ALONE.fullmatch(line)]
    if not telling or not _START.match(telling[0]):
        return False
    return 2 * sum(_START.match(line) is not None for line in telling) >= len(telling)


def read_libsvm(content: pa.Buffer, features: int | None, index_shift: int, limits: Limits) -> Grid:
    from scipy import sparse

    found: list[_Block] = []
    line_count = rows = values = 0
    lowest, highest = 1, features or 0
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        blocks = _line_blocks(content)
        while batch := list(islice(blocks, _BLOCKS_AT_ONCE)):
            *lines_before, line_count = accumulate(map(len, batch), initial=line_count)
            for block in pool.map(_parse, batch, lines_before):
                found.append(block)
                rows, values = rows + len(block.labels), values + len(block.values)
                lowest, highest = (
                    int(block.indices.min(initial=lowest)),
                    int(block.indices.max(initial=highest)),
                )
                check_sparse_shape(rows, highest - lowest + 1, values, limits)
    if features and highest > features:
        raise InputError(f"the file has a feature {highest}, but `features` is {features}", "/features")
    if lowest + index_shift < 0:
        raise InputError("the file has a feature 0, so its indices cannot be lowered", "/index_shift")
    grid = Grid([], {}, DatasetReading(format="libsvm"))
    if not rows:
        return grid
    starts = np.concatenate([[0], *(block.lengths for block in found)]).cumsum()
    indices = np.concatenate([block.indices for block in found])
    indices -= lowest
    parts = (
        np.concatenate([block.values for block in found]),
        indices,
        starts.astype(sparse.get_index_dtype(maxval=values)),
    )
    matrix = sparse.csr_array(parts, shape=(rows, highest - lowest + 1))
    grid.add_sparse("feature", matrix, limits, first=lowest + index_shift)
    if any(block.labels.null_count < len(block.labels) for block in found):
        labels = pa.chunked_array([block.labels for block in found])
        grid.add("label", pc.utf8_ltrim(labels, "+"))  # the format's own way to write 1
    if line_count > rows:
        detail = f"Blank lines and comments skipped: {line_count - rows}."
        grid.note("blank_rows", detail)
    return grid


def _line_blocks(content: pa.Buffer) -> Iterator[pa.Array]:
    block, size = [], 0
    for line in lines(content):
        block.append(line.partition("#")[0].strip())
        size += len(line)
        if size >= _BLOCK_BYTES:
            yield pa.array(block)
            block, size = [], 0
    if block:
        yield pa.array(block)


def _parse(text: pa.Array, lines_before: int) -> _Block:
    filled = np.flatnonzero(pc.binary_length(text))
    words = pc.ascii_split_whitespace(text.take(filled))
    tokens, starts = words.values, words.offsets.to_numpy()
    rows = np.repeat(np.arange(len(filled), dtype=np.int32), np.diff(starts))

    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"line {lines_before + filled[row] + 1} of the LIBSVM file has {cause}")

    labels = tokens.take(starts[:-1])
    if len(several := np.flatnonzero(matches(labels, ","))):
        raise refuse(several[0], "a comma in its label; a row must have one label")
    labelled = ~matches(labels, ":")  # rows that are only to be scored have none
    is_pair = ~np.asarray(pc.starts_with(tokens, "qid:"))
    is_pair[starts[:-1][labelled]] = False
    tokens, rows = tokens.filter(is_pair), rows[is_pair]
    pairs = _split(tokens)
    if pairs is None:
        raise refuse(rows[np.argmin(matches(tokens, f"^{_PAIR}$"))], "a feature that is not index:number")
    indices, values = pairs
    keys = rows.astype(np.int64) << 32 | indices
    if (np.diff(keys) <= 0).any():
        keys.sort()
        if len(repeats := keys[1:][np.diff(keys) == 0]):
            raise refuse(repeats[0] >> 32, "the same index twice")
    return _Block(
        pc.if_else(labelled, labels, None), np.bincount(rows, minlength=len(filled)), indices, values
    )


def _split(tokens: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.float64]] | None:
    halves = pc.split_pattern(tokens, ":", max_splits=1)
    try:
        indices = pc.list_element(halves, 0).cast(pa.int32()).to_numpy()
        values = pc.list_element(halves, 1).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return (indices, values) if indices.min(initial=0) >= 0 else None
