"""The map from a table's rows to feature vectors. It is fitted on given rows, and sees no others."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field
from scipy import sparse

from stability_bounds.core.model import Floats, Model
from stability_bounds.tables.encoding.cells import (
    LARGEST_VALUE,
    count_values,
    looks_numeric,
    positions_in,
    present,
)
from stability_bounds.tables.encoding.sparse import SparseInput, cells_at, fit_sparse, value_counts
from stability_bounds.tables.table import Column, Rows, column_names, dense_columns

Features: TypeAlias = Any  # a row for each example: a NumPy array, or a CSR array of SciPy

_DEVIATIONS = 10.0
_VOCABULARY = 256
_RAREST = 2e-4
_ADDED_FEATURES = 2048
_ADDED_CELLS = 2**27
_MOST_RAMPS = 12
_MOST_BENT_COLUMNS = 100
_RAMP_WEIGHTS = 16_000
_BLOCK_CELLS = 2**21
_LEAST_BLOCK_ROWS = 2048
_SPARSE_BLOCK_ROWS = 65536  # each block looks up all the columns by name


class NumberInput(Model):
    """With v the cell, or `centre` if it is missing or not a number, and then clamped to [low, high], the
    features are (v - centre)/scale; then clamp((v - a)/(b - a), 0, 1) - offset for each pair a, b of
    consecutive `knots`; then, if `flags_missing`, 1 for a missing cell and 0 otherwise."""

    type: Literal["number"] = "number"
    column: str
    centre: float
    scale: float
    low: float
    high: float
    knots: list[float] = []
    offsets: list[float] = []
    flags_missing: bool = False

    @property
    def width(self) -> int:
        return 1 + len(self.offsets) + self.flags_missing

    def write(self, column: Column, rows: Rows, out: Floats) -> None:
        """Fills `out`, which has one line for each feature."""
        values = column.numbers[rows]
        missing = np.isnan(values)
        values[missing] = self.centre
        np.minimum(np.maximum(values, self.low, out=values), self.high, out=values)
        np.divide(values - self.centre, self.scale, out=out[0])
        if self.knots:
            ramps = _ramps(values, self.knots, out[1 : len(self.knots)])
            ramps -= np.array(self.offsets)[:, None]
        if self.flags_missing:
            out[-1] = missing


class CategoryInput(Model):
    """One feature for each of `values`: 1 if the cell holds it and 0 otherwise, less its offset. Null is a
    missing cell. A cell is matched by its text or, failing that, by its value: 1.0 is 1, True is true,
    and 2024-01-02T00:00:00 is 2024-01-02."""

    type: Literal["category"] = "category"
    column: str
    values: list[str | None]
    offsets: list[float]

    @property
    def width(self) -> int:
        return len(self.values)

    def write(self, column: Column, rows: Rows, out: Floats) -> None:
        """Fills `out`, which has one line for each feature."""
        positions = positions_in(self.values, column, rows)
        known = np.flatnonzero(positions >= 0)
        out[:] = -np.array(self.offsets)[:, None]
        out[positions[known], known] += 1


class Encoding(Model):
    """A row's features are those of each input in turn, and then a constant 1. If their Euclidean norm
    exceeds `norm`, they are scaled down to it."""

    inputs: list[Annotated[NumberInput | CategoryInput | SparseInput, Field(discriminator="type")]]
    norm: float | None = None

    @property
    def width(self) -> int:
        return 1 + sum(entry.width for entry in self.inputs)

    @property
    def single_inputs(self) -> list[NumberInput | CategoryInput]:
        return [entry for entry in self.inputs if not isinstance(entry, SparseInput)]

    @property
    def sparse_input(self) -> SparseInput | None:
        """There is at most one, and it is the last."""
        return last if self.inputs and isinstance(last := self.inputs[-1], SparseInput) else None

    def column_types(self) -> dict[str, str]:
        """Of the columns that it uses, by name."""
        numbers = dict.fromkeys(self.sparse_input.columns if self.sparse_input else [], "number")
        return {entry.column: entry.type for entry in self.single_inputs} | numbers

    def apply(self, columns: Sequence[Column], rows: Rows) -> Features:
        """The features of `rows`, which are sparse if an input is. Columns are found by name."""
        features: Features = self._single_features(columns, rows)
        if self.sparse_input:
            own = self.sparse_input.features(columns, rows)
            parts = [sparse.csr_array(features[:, :-1]), own, sparse.csr_array(features[:, -1:])]
            features = sparse.hstack(parts, "csr")
        if self.norm is not None:
            scale_rows(features, np.minimum(1.0, self.norm / row_norms(features)))
        return features

    def _single_features(self, columns: Sequence[Column], rows: Rows) -> Floats:
        """With the constant."""
        entries = self.single_inputs
        positions = {name: position for position, name in enumerate(column_names(columns))} if entries else {}
        cells = cells_at(columns, [positions[entry.column] for entry in entries], rows)
        lines = np.empty((1 + sum(entry.width for entry in entries), len(rows)))
        start = 0
        for entry, (column, own_rows) in zip(entries, cells, strict=True):
            entry.write(column, own_rows, lines[start : start + entry.width])
            start += entry.width
        lines[-1] = 1.0
        return lines.T

    def blocks(self, columns: Sequence[Column], rows: Rows) -> Iterator[Features]:
        """The features of `rows`, a few thousand rows at a time."""
        return (self.apply(columns, rows[block]) for block in self.row_blocks(len(rows)))

    def row_blocks(self, count: int) -> Iterator[slice]:
        size = _SPARSE_BLOCK_ROWS if self.sparse_input else max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // self.width)
        return (slice(start, start + size) for start in range(0, count, size))

    def scores(self, columns: Sequence[Column], rows: Rows, weights: Floats) -> Floats:
        return np.concatenate([block @ weights for block in self.blocks(columns, rows)])

    def clipped(self, columns: Sequence[Column], rows: Rows, quantile: float = 0.95) -> "Encoding":
        """The same encoding, clipped to this quantile of the norms of `rows`."""
        norm = float(np.quantile(row_norms(self.apply(columns, rows)), quantile))
        return self.model_copy(update={"norm": norm})


def fit_encoding(
    columns: Sequence[Column],
    rows: Rows,
    piecewise: bool = False,
    held_rows: int = 1,
    scores: int = 1,
    keep_sparse: bool = False,
) -> Encoding:
    """Types, scales and vocabularies from `rows` alone. A column that is constant there is left out.

    `piecewise` adds ramps between each number's quantiles, unless there are very many numbers.
    Vocabularies and ramps shrink so that their features for `held_rows` rows fit in memory, and ramps also so that
    a model with this many `scores` has not too many weights. `keep_sparse` allows a `SparseInput`.
    """
    sparse_input = fit_sparse(columns, rows) if keep_sparse else None
    names, taken = column_names(columns), set(sparse_input.columns if sparse_input else ())
    positions = [position for position in filled_positions(columns, rows) if names[position] not in taken]
    cells = list(cells_at(columns, positions, rows))
    numeric = [looks_numeric(*own) for own in cells]
    room = min(_ADDED_FEATURES, _ADDED_CELLS // held_rows)
    vocabulary = max(2, min(_VOCABULARY, room // max(1, numeric.count(False))))
    fitted = [
        _fit_number(*own) if is_number else _fit_category(*own, vocabulary)
        for own, is_number in zip(cells, numeric, strict=True)
    ]
    # Counts only what varies in `rows`, since a sparse file's other rows decide how many columns it has.
    numbers = sum(isinstance(entry, NumberInput) for entry in fitted)
    ramps = min(_MOST_RAMPS, int(len(rows) ** (1 / 3)), room // max(1, numbers))
    ramps = min(ramps, max(3, _RAMP_WEIGHTS // (scores * max(1, numbers))))
    if piecewise and numbers <= _MOST_BENT_COLUMNS and ramps > 1:
        fitted = [
            _bent(entry, _values(*own), ramps) if isinstance(entry, NumberInput) else entry
            for entry, own in zip(fitted, cells, strict=True)
        ]
    return Encoding(inputs=[entry for entry in [*fitted, sparse_input] if entry is not None])


def filled_positions(columns: Sequence[Column], rows: Rows) -> list[int]:
    """Of all columns but the sparse ones that are 0 throughout `rows`."""
    return sorted([*dense_columns(columns), *np.flatnonzero(value_counts(columns, rows)).tolist()])


def scale_rows(features: Features, factors: Floats) -> None:
    if not isinstance(features, np.ndarray):
        features.data *= np.repeat(factors, np.diff(features.indptr))
    else:
        features *= factors[:, None]


def row_norms(features: Features) -> Floats:
    if not isinstance(features, np.ndarray):
        return np.asarray(np.sqrt(features.power(2).sum(axis=1)))
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", features, features)))


def spread(values: Floats) -> float:
    """The standard deviation, or 1 if there is next to none."""
    centred = values - values.sum() / len(values)  # np.std's own overhead shows on thousands of columns
    deviation = math.sqrt(np.square(centred, out=centred).sum() / len(values))
    return deviation if deviation > 1 / LARGEST_VALUE else 1.0


def _values(column: Column, rows: Rows) -> Floats:
    values = column.numbers[rows]
    if np.abs(values).max(initial=0) <= LARGEST_VALUE:  # which NaN is not
        return values
    return np.asarray(np.clip(values[~np.isnan(values)], -LARGEST_VALUE, LARGEST_VALUE))


def _fit_number(column: Column, rows: Rows) -> NumberInput | None:
    values = _values(column, rows)
    flags_missing = len(values) < len(rows)
    if not len(values) or not (flags_missing or (values != values[0]).any()):
        return None
    centre, scale = float(values.mean()), spread(values)
    return NumberInput(
        column=column.name,
        centre=centre,
        scale=scale,
        low=centre - _DEVIATIONS * scale,
        high=centre + _DEVIATIONS * scale,
        flags_missing=flags_missing,
    )


def _bent(entry: NumberInput, values: Floats, ramps: int) -> NumberInput:
    """Knots are quantiles. A value that fills much of the column, as 0 often does counts as one share."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= 2:
        return entry
    for _ in range(4):
        counts = np.minimum(counts, -(-counts.sum() // ramps))
    mass = np.cumsum(counts)
    knots = sorted(set(distinct[np.searchsorted(mass, np.linspace(0, mass[-1], ramps + 1))].tolist()))
    return entry.model_copy(update={"knots": knots, "offsets": _ramps(values, knots).mean(axis=1).tolist()})


def _ramps(values: Floats, knots: Sequence[float], out: Floats | None = None) -> Floats:
    low, high = np.array(knots[:-1])[:, None], np.array(knots[1:])[:, None]
    ramps = np.asarray(np.clip(values, low, high, out=out))
    ramps -= low
    ramps /= high - low
    return ramps


def _fit_category(column: Column, rows: Rows, vocabulary: int) -> CategoryInput | None:
    # A value seen once, or very rarely, teaches little, and identifiers have no others.
    rare = max(1, _RAREST * len(rows))
    counted = [(None, int((~present(column, rows)).sum())), *count_values(column, rows, rare).items()]
    kept = [(value, count) for value, count in counted if rare < count < len(rows)][:vocabulary]
    if not kept:
        return None
    return CategoryInput(
        column=column.name,
        values=[value for value, _ in kept],
        offsets=[count / len(rows) for _, count in kept],
    )
