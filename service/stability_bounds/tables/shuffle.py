"""Random choices about a table's rows that do not depend on how the table is sorted.

One seed alone would deal every table of n rows alike, so that a table sorted by its label got a split that
depends on the labels. Here the generator is seeded by a cryptographic hash of the seed and the cells.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stability_bounds.tables.levels import joined, level_array
from stability_bounds.tables.options import MISSING
from stability_bounds.tables.table import Column, SparseColumns, dense_columns
from stability_bounds.tables.values import BOOLEAN_OR_DATE, EXACT_INTEGERS, value_key

# Positions in the table, counted down one column after another, and the numbers there.
_Entries = tuple[NDArray[np.int64], NDArray[np.float32]]

# A column with fewer than one value in this many rows, and otherwise zeros, is hashed by its values alone.
_ROWS_PER_VALUE = 16


def table_seed(seed: int, columns: Sequence[Column]) -> int:
    """A hash of the seed and the values, in the rows' order.

    The columns' names and types, the way that a format spells a value, and whether it is sparse play no part.
    """
    digest = hashlib.sha256(f"{seed} {len(columns)} ".encode())
    listed = list(dense_columns(columns))
    mostly_zero: list[_Entries] = []
    if isinstance(columns, SparseColumns):
        filled, entries = _sparse_entries(columns)
        listed, mostly_zero = sorted(listed + filled), [entries]
    for position in listed:
        numbers, ranks, texts = _values(columns[position])
        rounded = _rounded(numbers)
        is_value = rounded != 0
        if ranks is None and _ROWS_PER_VALUE * np.count_nonzero(is_value) < len(rounded):
            found = np.flatnonzero(is_value)
            mostly_zero.append((position * len(rounded) + found, rounded[found]))
            continue
        digest.update(f"{len(rounded)} {len(texts)} ".encode())
        digest.update(rounded.data)
        if ranks is not None:
            digest.update(ranks.astype("<i4").data)
            digest.update(joined(texts))
    if mostly_zero:
        places, values = map(np.concatenate, zip(*mostly_zero, strict=True))
        order = np.argsort(places, kind="stable")  # quick, since each part is in order
        digest.update(places[order].astype("<i8", copy=False).data)
        digest.update(values[order].data)
    return int.from_bytes(digest.digest())


def _rounded(numbers: NDArray[np.float64]) -> NDArray[np.float32]:
    """Formats keep from 7 to 17 digits of a fraction, so only those of single precision count."""
    with np.errstate(over="ignore"):
        rounded = numbers.astype(np.float32) + np.float32(0)
    rounded[np.isnan(rounded)] = np.nan
    return rounded.astype("<f4", copy=False)


def _sparse_entries(columns: SparseColumns) -> tuple[list[int], _Entries]:
    """The positions of the matrix's columns that are not mostly zero, and the entries of those that are."""
    stored = columns.by_column
    height, width = stored.shape
    values, owners = _rounded(stored.data), np.repeat(np.arange(width), np.diff(stored.indptr))
    is_filled = _ROWS_PER_VALUE * np.bincount(owners[values != 0], minlength=width) >= height
    kept = (values != 0) & ~is_filled[owners]
    places = columns.positions[owners[kept]] * height + stored.indices[kept]
    return columns.positions[is_filled].tolist(), (places, values[kept])


def table_generator(seed: int, columns: Sequence[Column]) -> np.random.Generator:
    """The same for the same seed and values, and unrelated for any others."""
    return np.random.default_rng(table_seed(seed, columns))


def _values(column: Column) -> tuple[NDArray[np.float64], NDArray[np.int32] | None, pa.Array]:
    """Each cell as a number and, for what no float can hold, as a position among the sorted texts, or -1."""
    numbers = column.numbers
    if column.codes is None:
        return numbers, None, pa.array([], pa.large_string())
    codes = np.where(np.abs(numbers) < EXACT_INTEGERS, -1, column.codes)
    used = np.zeros(len(column.levels) + 1, bool)
    used[codes] = True
    texts = level_array(column).cast(pa.large_string()).filter(used[:-1])
    # One format takes NA for a text, and another for a missing value.
    texts = pc.if_else(pc.is_in(texts, pa.array(MISSING, pa.large_string())), None, texts)
    if (respelt := pc.match_substring_regex(texts, f"^[01]$|{BOOLEAN_OR_DATE}")).true_count:
        keys = pa.array(map(value_key, texts.filter(respelt).to_pylist()), pa.large_string())
        texts = pc.replace_with_mask(texts, respelt.fill_null(False), keys)
        for truth in ("0", "1"):  # false and true, which another format writes as numbers
            is_truth = np.zeros(len(used), bool)
            is_truth[:-1][used[:-1]] = pc.equal(texts, truth).fill_null(False).to_numpy(zero_copy_only=False)
            numbers = np.where(is_truth[codes], float(truth), numbers)
            texts = pc.if_else(pc.equal(texts, truth), None, texts)
    distinct = texts.drop_null().unique().sort()
    if not len(distinct):
        return numbers, None, distinct
    ranks = np.full(len(used), -1, np.int32)
    ranks[:-1][used[:-1]] = pc.index_in(texts, distinct).fill_null(-1).to_numpy()
    return numbers, ranks[codes], distinct
