"""Describes columns to their user, and points out what looks wrong in them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from stability_bounds.core.wording import listed
from stability_bounds.tables.checks import looks_like_identifier, similar_labels
from stability_bounds.tables.description import DatasetColumn, DatasetNote, DatasetSparsity, LabelCount
from stability_bounds.tables.levels import level_array
from stability_bounds.tables.table import Column, SparseColumns, dense_columns

_LABELS = 20
_PREVIEW_ROWS = 5
_SPARSE_COLUMNS = 50
_EXAMPLES = 3
_SHOWN_CHARACTERS = 200
_MOST_COMPARED_LABELS = 10_000
_NUMBER_WITH_UNIT = (
    r"^[-+($€£¥ ]{0,3}\d+([.,' ]\d{3})*([.,]\d+)?[a-zA-Zµ²³$€£¥%°)/ ]{0,6}$|^[A-Z]{3} [\d.,]+$"
)


@dataclass(frozen=True)
class Summary:
    columns: list[DatasetColumn]
    notes: list[DatasetNote]
    preview: list[list[str | float | None]]
    sparse: DatasetSparsity | None


def summarise(columns: Sequence[Column]) -> Summary:
    shown, sparse = list(dense_columns(columns)), None
    if isinstance(columns, SparseColumns):
        shown = sorted(
            {*shown, *columns.positions[: _SPARSE_COLUMNS - 1].tolist(), int(columns.positions[-1])}
        )
        sparse = DatasetSparsity(columns=len(columns.positions), values=columns.matrix.nnz)
    notes: list[DatasetNote] = []
    described, cells = [], []
    for position in shown:
        column = columns[position]
        described.append(_described(column))
        notes += _notes_on(column)
        cells.append(_first_cells(column))
    return Summary(described, notes, [list(row) for row in zip(*cells, strict=True)], sparse)


def _described(column: Column) -> DatasetColumn:
    if column.type == "category":
        counts = _level_counts(column)
        commonest = np.argsort(-counts, kind="stable")[:_LABELS]
        texts = _texts(column, commonest)
        return DatasetColumn(
            name=column.name,
            type="category",
            missing=len(column.numbers) - int(counts.sum()),
            distinct=len(counts),
            labels=[
                LabelCount(label=text, count=int(n)) for text, n in zip(texts, counts[commonest], strict=True)
            ],
        )
    absent = np.isnan(column.numbers)
    values = column.numbers[~absent] if absent.any() else column.numbers
    return DatasetColumn(
        name=column.name,
        type="number",
        missing=len(absent) - len(values),
        minimum=float(values.min()) if len(values) else None,
        maximum=float(values.max()) if len(values) else None,
        labels=_number_labels(values),
    )


def _notes_on(column: Column) -> Iterator[DatasetNote]:
    name = column.name
    if looks_like_identifier(column):
        detail = (
            f"Nearly every row has its own value, as in an identifier. To leave it out, say `drop={name}`."
        )
        yield DatasetNote(kind="identifier", column=name, detail=detail)
    if column.codes is None:
        return
    if column.type == "number":
        stray = np.flatnonzero((column.codes >= 0) & np.isnan(column.numbers))
        if not len(stray):
            return
        examples = listed(_texts(column, np.unique(column.codes[stray])[:_EXAMPLES]))
        detail = (
            f"Cells that are not numbers and count as missing: {len(stray)}, such as {examples}; the first "
            f"is in data row {stray[0] + 1}. To read the column as categories, say `category={name}`."
        )
        yield DatasetNote(kind="stray_text", column=name, detail=detail)
        return
    if not column.declared and _mostly_numerals(column):
        words = column.codes[(column.codes >= 0) & np.isnan(column.numbers)]
        detail = (
            "Most cells look like numbers, but the column was read as categories because of text such as "
            f"{listed(_texts(column, np.unique(words)[:_EXAMPLES]))}. Correct those cells, or say "
            f"`number={name}` to count them as missing."
        )
        yield DatasetNote(kind="numbers_as_categories", column=name, detail=detail)
    if len(column.levels) <= _MOST_COMPARED_LABELS and (groups := similar_labels(column)):
        shown = "; ".join(listed(group[:_EXAMPLES]) for group in groups[:_EXAMPLES])
        detail = (
            f"Some labels differ only in case, spaces or a final full stop, and were kept apart: {shown}."
        )
        yield DatasetNote(kind="similar_labels", column=name, detail=detail)


def _level_counts(column: Column) -> np.ndarray:
    assert column.codes is not None
    return np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]


def _mostly_numerals(column: Column) -> bool:
    numerals = pc.match_substring_regex(level_array(column), _NUMBER_WITH_UNIT).to_numpy(zero_copy_only=False)
    counts = _level_counts(column)
    return bool(2 * max(counts[numerals].sum(), np.count_nonzero(~np.isnan(column.numbers))) > counts.sum())


def _number_labels(values: np.ndarray) -> list[LabelCount] | None:
    if len(set(values[: 2 * _LABELS].tolist())) > _LABELS or len(np.unique(values[:1000])) > _LABELS:
        return None
    labels, counts = np.unique(values, return_counts=True)
    if len(labels) > _LABELS:
        return None
    return [
        LabelCount(label=label, count=n) for label, n in zip(labels.tolist(), counts.tolist(), strict=True)
    ]


def _first_cells(column: Column) -> Sequence[str | float | None]:
    if column.type == "category" and column.codes is not None:
        codes = column.codes[:_PREVIEW_ROWS]
        texts = iter(_texts(column, codes[codes >= 0]))
        return [next(texts) if code >= 0 else None for code in codes]
    return [None if math.isnan(number) else number for number in column.numbers[:_PREVIEW_ROWS].tolist()]


def _texts(column: Column, codes: np.ndarray) -> list[str]:
    return [text[:_SHOWN_CHARACTERS] for text in level_array(column).take(codes).to_pylist()]
