"""A column that a request names, and refusals that name its row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats
from stability_bounds.core.wording import counted, listed, quoted
from stability_bounds.evaluation.metrics import Flags
from stability_bounds.tables.encoding.cells import distinct_cells, with_markers_as_values
from stability_bounds.tables.labels import ExactLabels, exact_labels
from stability_bounds.tables.levels import Levels, level_array
from stability_bounds.tables.table import Column, Rows, Table
from stability_bounds.tables.values import EXACT_INTEGERS, spell

_TRUTH = {"true": 1.0, "false": 0.0}
_PLAIN_MARKER = re.compile(r"[\w/ -]{1,60}")


@dataclass(frozen=True)
class Cells:
    column: Column
    pointer: str
    rows: Rows | None = None
    """Where each cell stands in its table, if some rows were left out."""
    keys: "Cells | None" = None
    """What identifies each row, if the rows were paired."""

    @classmethod
    def of(cls, table: Table, reference: str | int, pointer: str) -> Self:
        return cls(table.columns[table.position(reference, pointer)], pointer)

    def take(self, rows: Rows, keys: "Cells | None" = None) -> Self:
        """The cells at these positions, where -1 gives a missing cell."""
        column, is_absent = self.column, rows < 0
        taken = replace(
            column,
            numbers=np.where(is_absent, np.nan, column.numbers[rows]),
            codes=None if column.codes is None else np.where(is_absent, np.int32(-1), column.codes[rows]),
            marked={text: np.flatnonzero(np.isin(rows, at)) for text, at in column.marked.items()},
        )
        return replace(self, column=taken, rows=rows, keys=keys)

    @property
    def name(self) -> str:
        return quoted(self.column.name)

    @property
    def missing(self) -> Flags:
        codes = self.column.codes
        return np.isnan(self.column.numbers) if codes is None else codes < 0

    def text(self, index: int) -> str:
        column = self.column
        return (
            spell(float(column.numbers[index]))
            if column.codes is None
            else column.levels[column.codes[index]]
        )

    def groups(self) -> ExactLabels:
        """The cells as names, among which a marker such as NA is one like any other."""
        markers = [text for text, rows in self.column.marked.items() if len(rows)]
        return exact_labels(with_markers_as_values(self.column, markers), self.pointer)

    def identities(self) -> Rows:
        """Numbers the different values from 0. 7 and 07 are one value, which is safe for units and for keys."""
        keys, codes = self.column.numbers, self.column.codes
        if codes is not None:
            is_number = np.abs(keys) < EXACT_INTEGERS
            by_number = np.unique(np.where(is_number, keys, 0), return_inverse=True)[1]
            keys = np.where(is_number, by_number, -1.0 - codes)
        return np.unique(keys, return_inverse=True)[1]

    def numbers(self, remedy: str | None = None) -> Floats:
        """Finite numbers, with true as 1 and false as 0, and NaN for a missing cell."""
        numbers, codes = self.column.numbers, self.column.codes
        if codes is not None and (is_text := np.isnan(numbers) & (codes >= 0)).any():
            truths = np.array([_TRUTH.get(level.lower(), np.nan) for level in self.column.levels])
            numbers = np.where(is_text, truths[codes], numbers)
        faulty = ~np.isfinite(numbers) & ~self.missing
        if codes is not None and faulty.any() and np.isfinite(numbers).any():  # stray text among numbers
            marker = self.text(int(faulty.argmax()))
            option = f"missing={marker}" if _PLAIN_MARKER.fullmatch(marker) else "missing"
            remedy = f"If it marks a missing value, say `{option}` when the table is read"
        self.refuse(faulty, "not a finite number", remedy)
        return numbers

    def refuse(self, faulty: Flags, fault: str, remedy: str | None = None) -> None:
        """Raises if any row is faulty, and names the first."""
        if not faulty.any():
            return
        index, others = int(faulty.argmax()), int(faulty.sum()) - 1
        detail = f"{self.row(index)} of the column {self.name} {self._holds(index)}, which is {fault}"
        if others:
            detail += f"; the same goes for {counted(others, 'more rows')}"
        raise RefusedCell(f"{detail}. {remedy}." if remedy else detail, self.pointer, index)

    def row(self, index: int) -> str:
        if self.keys is not None:
            return f"the row with the key {quoted(self.keys.text(index))}"
        index = index if self.rows is None else int(self.rows[index])
        return f"row {index + 1} (index {index})"

    def _holds(self, index: int) -> str:
        if self.rows is not None and self.rows[index] < 0:
            return "is absent"
        if self.missing[index]:
            markers = [marker for marker, rows in self.column.marked.items() if index in rows]
            return f"holds the missing-value marker {listed(markers)}" if markers else "holds nothing"
        return f"holds {self.text(index) if self.column.codes is None else quoted(self.text(index))}"


class RefusedCell(InputError):
    """Bad input in the row at `index`."""

    def __init__(self, detail: str, pointer: str, index: int = 0) -> None:
        super().__init__(detail, pointer)
        self.index = index


def stacked(parts: Sequence[Cells]) -> Cells:
    """Several tables' cells, one part below another."""
    columns = [part.column for part in parts]
    marked: dict[str, Rows] = {}
    start = 0
    for column in columns:
        for text, rows in column.marked.items():
            marked[text] = np.append(marked.get(text, rows[:0]), start + rows)
        start += len(column.numbers)
    whole = replace(columns[0], numbers=np.concatenate([column.numbers for column in columns]), marked=marked)
    if any(column.codes is not None for column in columns):
        texts, codes = zip(*map(_as_text, columns), strict=True)
        encoded = pa.concat_arrays(texts).dictionary_encode()
        starts = np.cumsum([0, *map(len, texts)])
        shifted = [np.where(own < 0, -1, own + first) for own, first in zip(codes, starts, strict=False)]
        merged = np.append(encoded.indices.to_numpy(), -1).astype(np.int32)[np.concatenate(shifted)]
        whole = replace(whole, codes=merged, levels=Levels(encoded.dictionary))
    return Cells(whole, parts[0].pointer)


def _as_text(column: Column) -> tuple[pa.Array, Rows]:
    if column.codes is not None:
        return level_array(column).cast(pa.large_string()), column.codes.astype(np.int64)
    distinct, codes = distinct_cells(column, np.arange(len(column.numbers)))
    return pa.array([cell.text for cell in distinct], pa.large_string()), codes
