"""Reads a column's cells as numbers, categories or missing values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from service.core.table import Column, ColumnType
from service.datasets.numerals import plain_numbers

_PROBE = 64  # a failing cast is slow, so it is tried on a few cells first
_NUMERIC_SHARE = 0.9


@dataclass(frozen=True)
class Levels(Sequence[str]):
    """Texts that stay in Arrow until someone reads them, since an identifier has as many as the rows."""

    array: pa.Array

    @cached_property
    def _texts(self) -> list[str]:
        return list(self.array.to_pylist())

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self._texts[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)


def level_array(column: Column) -> pa.Array:
    return (
        column.levels.array
        if isinstance(column.levels, Levels)
        else pa.array(column.levels, pa.large_string())
    )


def no_numbers(rows: int) -> NDArray[np.float64]:
    return np.broadcast_to(np.nan, rows)


def read_column(name: str, cells: pa.ChunkedArray, declared: ColumnType | None, missing: pa.Array) -> Column:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        numbers = cells.cast(pa.float64(), safe=False).to_numpy()
        if declared != "category" and not np.isinf(numbers).any():
            return Column(name, "number", numbers, declared=True)
        cells = pc.if_else(np.isnan(numbers), None, cells.cast(pa.string()))
        declared = declared or "number"
    elif declared != "category" and pa.types.is_string(cells.type):
        numbers = _all_numbers(cells, missing)
        if numbers is not None:
            return Column(name, "number", numbers, declared=declared is not None)
    codes, levels = _encode(cells, missing)
    return from_levels(name, codes, levels, plain_numbers(levels), declared)


def from_levels(
    name: str,
    codes: NDArray[np.int32],
    levels: pa.Array,
    level_numbers: NDArray[np.float64],
    declared: ColumnType | None,
) -> Column:
    is_text = np.isnan(level_numbers)
    if is_text.all() and len(levels):
        return Column(
            name, declared or "category", no_numbers(len(codes)), codes, Levels(levels), bool(declared)
        )
    numbers = np.append(level_numbers, np.nan).take(codes)
    if not is_text.any() and declared != "category":
        return Column(name, "number", numbers, declared=bool(declared))
    numeric = np.count_nonzero(~np.isnan(numbers)) >= _NUMERIC_SHARE * np.count_nonzero(codes >= 0)
    found: ColumnType = "number" if numeric else "category"
    return Column(name, declared or found, numbers, codes, Levels(levels), bool(declared))


def _all_numbers(cells: pa.ChunkedArray, missing: pa.Array) -> NDArray[np.float64] | None:
    """The quick way for a column of nothing but plain numbers and missing values."""
    probe = cells[:_PROBE].to_pylist()
    if 2 * len(set(probe)) < len(probe):
        return None  # few distinct texts are quicker to read once each
    numeric_markers = not np.isnan(plain_numbers(missing)).all()
    for prepare in [_cleaned] if numeric_markers else [lambda cells, _: cells, _cleaned]:
        try:
            prepare(cells[:_PROBE], missing).cast(pa.float64())
            parsed = prepare(cells, missing).cast(pa.float64())
        except pa.ArrowInvalid:
            continue
        numbers: NDArray[np.float64] = parsed.to_numpy()
        if np.count_nonzero(np.isfinite(numbers)) + parsed.null_count == len(numbers):
            return numbers
    return None


def _cleaned(cells: Any, missing: pa.Array) -> Any:
    trimmed = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(trimmed, missing), None, trimmed)


def _encode(cells: pa.ChunkedArray, missing: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
    """Levels are sorted, so that their order tells nothing about the order of the rows."""
    if not pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.large_string()).dictionary_encode()
    encoded = cells.combine_chunks()
    texts = _cleaned(encoded.dictionary.cast(pa.large_string()), missing)
    indices = encoded.indices.cast(pa.int32()).fill_null(len(texts)).to_numpy()
    used = np.zeros(len(texts) + 1, bool)
    used[indices] = True
    levels = texts.filter(used[:-1]).drop_null().unique().sort()
    recode = np.append(pc.index_in(texts, levels).fill_null(-1).to_numpy(), np.int32(-1))
    return recode.take(indices), levels
