"""Reads some rows of a column in ways that the column's other rows cannot affect."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stability_bounds.tables.checks import mostly_numbers
from stability_bounds.tables.levels import Levels
from stability_bounds.tables.options import MISSING
from stability_bounds.tables.table import SHORT_FLOATS, Column, Rows
from stability_bounds.tables.values import plain_number, spell, value_key

LARGEST_VALUE = 1e150  # its square is finite

_key_of = lru_cache(4096)(value_key)  # each block of rows meets the same categories


class Distinct(NamedTuple):
    """One of the different cells of a column."""

    text: str
    """As it was written."""
    name: str
    """As a class or category is called: a number in its shortest spelling, unless it is a code."""
    number: str | None = None
    """In its shortest spelling, if it is one."""

    @property
    def key(self) -> str:
        """What it has in common with the other spellings of its value."""
        return self.number or _key_of(self.text)


def present(column: Column, rows: Rows) -> NDArray[np.bool_]:
    return ~np.isnan(column.numbers[rows]) if column.codes is None else column.codes[rows] >= 0


def looks_numeric(column: Column, rows: Rows) -> bool:
    """Whether the column holds numbers: as declared, or else as its cells in `rows` show."""
    return column.type == "number" if column.declared else mostly_numbers(column, rows)


def count_values(column: Column, rows: Rows, more_than: float = 0) -> dict[str, int]:
    """How often each value occurs, commonest first, for those that occur `more_than` this often."""
    distinct, inverse = distinct_cells(column, rows)
    counts: dict[str, int] = defaultdict(int)
    for cell, count in zip(distinct, np.bincount(inverse + 1)[1:].tolist(), strict=True):
        counts[cell.name] += count
    order = sorted(
        (-counts[cell.name], cell.key, cell.name) for cell in distinct if counts[cell.name] > more_than
    )
    return {name: counts[name] for _, _, name in order}


def positions_in(values: Sequence[str | None], column: Column, rows: Rows) -> NDArray[np.int64]:
    """Each cell's position in `values`, or -1. None stands for a missing cell.

    A cell is matched by its text or, failing that, by its value. A text such as NA that is not among the
    values is missing, as it would be in a CSV file.
    """
    known = {value: position for position, value in enumerate(values)}
    by_key = {_key_of(value): position for value, position in reversed(known.items()) if value is not None}
    keyed = dict.fromkeys(MISSING, known.get(None, -1)) | by_key | known
    distinct, inverse = distinct_cells(column, rows)
    found = [known[cell.text] if cell.text in known else keyed.get(cell.key, -1) for cell in distinct]
    return np.array([*found, known.get(None, -1)], dtype=np.int64)[inverse]


def label_positions(names: Sequence[str], column: Column, rows: Rows) -> NDArray[np.int64]:
    """Each cell's position in `names`, or -1. Only the same name matches, so no two labels are merged."""
    known = {name: position for position, name in enumerate(names)}
    distinct, inverse = distinct_cells(column, rows)
    return np.array([*(known.get(cell.name, -1) for cell in distinct), -1], dtype=np.int64)[inverse]


def distinct_cells(column: Column, rows: Rows) -> tuple[list[Distinct], NDArray[np.int64]]:
    """The different cells in `rows`, and which of them each row holds, or -1 if it is missing."""
    if column.codes is None:
        encoded = pa.array(column.numbers[rows]).dictionary_encode()  # by hashing, which beats sorting
        numbers, ranks = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
        if column.dtype in SHORT_FLOATS:  # float32's 0.7 is called 0.7, and not 0.699999988079071
            shortest = numbers.astype(column.dtype).astype(str).astype(np.float64)
            numbers = np.where(numbers % 1 > 0, shortest, numbers)
        names = [spell(number) for number in numbers.tolist() if number == number]
        ranks[ranks == len(names)] = -1
        return [Distinct(name, name, name) for name in names], ranks.take(encoded.indices.to_numpy())
    codes = column.codes[rows]
    holder = np.full(len(column.levels) + 1, -1)
    holder[codes] = rows
    holder[-1] = -1
    used = np.flatnonzero(holder >= 0)
    numbered = zip(used.tolist(), column.numbers[holder[used]].tolist(), strict=True)
    positions = np.where(holder >= 0, np.cumsum(holder >= 0) - 1, -1)
    return [_distinct(column, column.levels[code], number) for code, number in numbered], positions[codes]


def _distinct(column: Column, text: str, number: float) -> Distinct:
    if number != number:
        return Distinct(text, text)
    exact = plain_number(text)
    key = exact if exact is not None and float(exact) == number else spell(number)
    is_code = column.type == "category" if column.declared else text.isdigit()
    return Distinct(text, text if is_code else key, key)


@lru_cache(1)  # for each of a model's columns in turn
def marker_numbers(markers: tuple[str, ...]) -> list[float]:
    return [float(number) for text in markers if (number := plain_number(text))]


def with_missing(column: Column, markers: Sequence[str]) -> Column:
    """The column in which cells that hold one of these texts or numbers are missing."""
    if not (numbers := marker_numbers(tuple(markers))) and column.codes is None:
        return column
    absent = np.isin(column.numbers, numbers)
    if column.codes is not None:
        absent |= np.isin(column.codes, [code for code, text in enumerate(column.levels) if text in markers])
    if not absent.any():
        return column
    codes = None if column.codes is None else np.where(absent, np.int32(-1), column.codes)
    return replace(column, numbers=np.where(absent, np.nan, column.numbers), codes=codes)


def with_markers_as_values(column: Column, texts: Sequence[str | None]) -> Column:
    """The column in which cells that were taken for missing, such as NA, are values if `texts` has them."""
    restored = [text for text in column.marked if text in texts]
    if not restored:
        return column
    distinct, codes = distinct_cells(column, np.arange(len(column.numbers)))
    levels, numbers = [cell.text for cell in distinct], column.numbers.copy()
    for text in restored:
        if text not in levels:
            levels.append(text)
        codes[column.marked[text]] = levels.index(text)
        numbers[column.marked[text]] = float(plain_number(text) or "nan")
    return replace(
        column,
        numbers=numbers,
        codes=codes.astype(np.int32),
        levels=Levels(pa.array(levels, pa.large_string())),
        marked={text: rows for text, rows in column.marked.items() if text not in restored},
    )
