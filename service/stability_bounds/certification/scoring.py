"""Scores new rows with a certified model."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
import pyarrow as pa
from pydantic import Field, model_validator
from scipy.sparse import csr_array

from stability_bounds.certification.model import CertifiedModel
from stability_bounds.certification.notes import CertificateNote, on_reading, on_stray_text
from stability_bounds.certification.shuffled import named_columns
from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.model import Cell, Flag, Model, Natural
from stability_bounds.core.wording import counted, listed, quoted
from stability_bounds.results import Result
from stability_bounds.tables.encoding.cells import (
    count_values,
    marker_numbers,
    positions_in,
    present,
    with_markers_as_values,
    with_missing,
)
from stability_bounds.tables.encoding.features import CategoryInput, NumberInput
from stability_bounds.tables.encoding.source import LabelValue
from stability_bounds.tables.encoding.sparse import SparseInput
from stability_bounds.tables.options import MISSING, ReadOptions
from stability_bounds.tables.reading.cells import CellReader, is_numeric
from stability_bounds.tables.reading.frames import is_matrix, matrix_columns
from stability_bounds.tables.reading.objects import object_cells
from stability_bounds.tables.source import TableLike, load_table
from stability_bounds.tables.table import (
    Column,
    Rows,
    SparseColumns,
    SparseMatrix,
    Table,
    column_names,
    dense_columns,
    join_columns,
)
from stability_bounds.tables.use import notes_on, refuse_other_sheets, with_blank_rows
from stability_bounds.tables.values import DATE, plain_date, plain_number, spell

MOST_RETURNED_SCORES = 10_000_000
_LIBSVM_NAME = re.compile(r"feature_\d+")
_DATES_COMPARED = 100
_FLAGS = {"true": 1.0, "false": 0.0}

Value = LabelValue | None
NewRows = list[dict[str, Value] | list[Value]]


class PredictionRequest(Model):
    """Rows to score: listed here, or uploaded as a dataset."""

    model_config = {"json_schema_extra": {"examples": [{"rows": [{"age": 41, "job": "technician"}]}]}}

    rows: Annotated[NewRows, Field(min_length=1, fail_fast=True)] | None = None
    """Objects by column name, or lists in the order of the model's `columns`. Null is a missing value.
    An object may leave out the columns of a `sparse` input that are 0."""
    dataset: str | None = None
    """The id of a dataset that has the model's columns, by name."""
    scores: Flag = False
    """Whether to return the scores too."""
    seed: Natural | None = None
    """For a randomised model's noise. By default it is fresh, as the certificate assumes."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.rows is None) == (self.dataset is None):
            raise ValueError("give `rows` or `dataset`, but not both")
        return self


class Predictions(Result):
    """A certified model's predictions for new rows."""

    predictions: list[LabelValue]
    """One class or number for each row, in order. A class has the type that the training table gave it."""
    scores: list[list[float]] | None = None
    """Each row's score, or with many classes its score for each."""
    notes: list[CertificateNote]

    def sentence(self) -> str:
        return f"Predictions for {counted(len(self.predictions), 'rows')}."

    def shown_records(self) -> list[dict[str, Cell]]:
        return self.records()

    def records(self) -> list[dict[str, Cell]]:
        predictions: Sequence[Cell] = self.predictions
        return [{"row": row, "prediction": prediction} for row, prediction in enumerate(predictions)]


def new_rows(model: CertifiedModel, source: TableLike, options: ReadOptions) -> Table:
    """A table, or a matrix, whose columns are the model's in order unless it has some that were excluded."""
    if not is_matrix(source):
        return load_table(source, options)
    table = load_table(matrix_columns(source), options)
    columns, names = table.columns, model.columns
    if len(columns) != len(names):
        if list(column_names(columns)[: len(names)]) == names or len(columns) < len(names):
            raise InputError(
                f"the matrix has {len(columns)} columns, and the model has {len(names)}: {listed(names)}"
            )
        return table
    dense = {at: replace(column, name=names[at]) for at, column in dense_columns(columns).items()}
    columns = (
        SparseColumns(names, columns.matrix, dense)
        if isinstance(columns, SparseColumns)
        else [*dense.values()]
    )
    return replace(table, columns=columns, stated_indices=True)


def predict(model: CertifiedModel, request: PredictionRequest, table: Table | None) -> Predictions:
    """`table` is the request's dataset, if it names one."""
    table = table and _as_scored(model, table)
    count = len(request.rows or ()) if table is None else table.rows
    if count * len(model.weights) > MOST_RETURNED_SCORES:
        detail = f"{count} rows times {len(model.weights)} scores is past the limit of {MOST_RETURNED_SCORES}"
        raise LimitExceeded(detail, "/rows" if table is None else "/dataset")
    found = _read_rows(model, request.rows or []) if table is None else _find_columns(model, table)
    single = [_as_in_training(model, *pair) for pair in zip(model.encoding.single_inputs, found, strict=True)]
    columns: Sequence[Column] = single
    if entry := model.encoding.sparse_input:
        sparse = (
            _read_sparse_rows(model, entry, request.rows or [])
            if table is None
            else _find_sparse_columns(model, entry, table)
        )
        columns = join_columns(single, sparse)
    rows = np.arange(count)
    scores = model.scores(columns, rows, np.random.default_rng(request.seed))
    return Predictions(
        predictions=model.predictions(scores),
        scores=scores.reshape(count, -1).tolist() if request.scores else None,
        notes=[
            *(on_reading(table.notes) if table else ()),
            *on_stray_text(model.encoding, columns, rows),
            *_on_unknown_values(model, single, rows),
        ],
    )


def _as_scored(model: CertifiedModel, table: Table) -> Table:
    """Every row gets a prediction, even a blank one, so that the predictions line up with the file."""
    used = set(model.encoding.column_types())
    refuse_other_sheets(table, used)
    table.refuse_noted(used, {"unreadable_column", "list_column"}, "/dataset")
    # A model that was trained on two columns of one name knows them both.
    if not any(note.kind == "renamed_column" and note.column in model.columns for note in table.notes):
        table.refuse_noted(used, {"duplicate_name"}, "/dataset")
    return with_blank_rows(replace(table, notes=notes_on(table, used)))


def _find_columns(model: CertifiedModel, table: Table) -> list[Column]:
    """Those of the model's single inputs."""
    positions = {name: position for position, name in enumerate(column_names(table.columns))}
    # A model from version 0.1.0 has NumPy's first column by this name.
    positions.setdefault(f"# {next(iter(positions))}", 0)
    if not table.stated_indices:
        _refuse_other_index_base(model, positions, isinstance(table.columns, SparseColumns))
    single = [entry.column for entry in model.encoding.single_inputs]
    absent = [name for name in model.encoding.column_types() if name not in positions]
    is_libsvm = all(_LIBSVM_NAME.fullmatch(name) for name in absent)
    # A file of word counts ends at its own last word, so it seldom has all the model's.
    is_shorter = model.encoding.sparse_input and "feature_1" in positions and set(single).isdisjoint(absent)
    if absent and not (is_libsvm and (table.stated_indices or is_shorter)):
        hint = (
            "; for a LIBSVM file in which they are 0 in every row, read it with `index_shift=0`" * is_libsvm
        )
        if absent[0] == "X_0":
            hint = "; it was trained on a matrix, so give a matrix or name the columns so"
        raise InputError(f"the dataset lacks the model's columns {listed(absent)}{hint}", "/dataset")
    return [
        replace(table.columns[positions[name]], name=name)
        if name in positions
        else Column(name, "number", np.zeros(table.rows))
        for name in single
    ]


def _find_sparse_columns(model: CertifiedModel, entry: SparseInput, table: Table) -> Sequence[Column]:
    columns = named_columns(table.columns, set(entry.columns).__contains__)
    dense = {
        at: _flags_as_numbers(with_missing(column, model.markers))
        for at, column in dense_columns(columns).items()
    }
    if not isinstance(columns, SparseColumns):
        return list(dense.values())
    return SparseColumns(columns.names, _without_markers(model, columns.matrix), dense)


def _without_markers(model: CertifiedModel, matrix: SparseMatrix) -> SparseMatrix:
    marked = np.isin(matrix.data, marker_numbers(tuple(model.markers)))
    if marked.any():
        matrix = matrix.copy()
        matrix.data[marked] = 0.0
        matrix.eliminate_zeros()
    return matrix


def _refuse_other_index_base(model: CertifiedModel, named: Collection[str], is_sparse: bool) -> None:
    """A sparse file need not show its feature 0, so the index base is asked for and never guessed."""
    if not any(_LIBSVM_NAME.fullmatch(name) for name in model.encoding.column_types()):
        return
    trained_from_0, starts_at_0 = "feature_0" in model.columns, "feature_0" in named
    trained_end, end = _last_index(model.columns), _last_index(named)
    if "feature_1" not in named or (trained_from_0 and starts_at_0):
        return
    if trained_from_0 != starts_at_0:
        evidence = f"start at index {1 - starts_at_0} and the model's at {1 - trained_from_0}"
        shift = starts_at_0 - trained_from_0
    elif is_sparse and abs(trained_end - end) == 1:  # as with pictures whose first pixel is always 0
        evidence, shift = f"end at index {end} and the model's at {trained_end}", trained_end - end
    else:
        return
    raise InputError(
        f"the dataset's features {evidence}, so their index bases seem to differ. Read it with "
        f"`index_shift={shift}` if they do, or with `index_shift=0` if the indices mean the same",
        "/dataset",
    )


def _last_index(names: Collection[str]) -> int:
    last = next(filter(_LIBSVM_NAME.fullmatch, reversed(list(names))), "feature_0")
    return int(last.removeprefix("feature_"))


def _read_rows(model: CertifiedModel, rows: NewRows) -> list[Column]:
    needed = {entry.column for entry in model.encoding.single_inputs}
    for at, row in enumerate(rows):
        if isinstance(row, list) and len(row) != len(model.columns):
            detail = f"the row has {len(row)} values, and the model has {len(model.columns)} columns"
            raise InputError(f"{detail}: {listed(model.columns)}", f"/rows/{at}")
        if isinstance(row, dict) and not needed <= row.keys():
            detail = f"the row lacks {listed(sorted(needed - row.keys()))}; send null for a missing value"
            raise InputError(detail, f"/rows/{at}")
    places = {name: place for place, name in enumerate(model.columns)}
    return [
        _read_cells(
            entry.column,
            [row[entry.column] if isinstance(row, dict) else row[places[entry.column]] for row in rows],
        )
        for entry in model.encoding.single_inputs
    ]


def _read_sparse_rows(model: CertifiedModel, entry: SparseInput, rows: NewRows) -> SparseColumns:
    """An object may leave out the columns that are 0."""
    named = {name for row in rows if isinstance(row, dict) for name in row}
    if named and named.isdisjoint(model.columns):
        raise InputError(f"no row has any of the model's columns, {listed(model.columns)}", "/rows")
    places = {name: place for place, name in enumerate(entry.columns)}
    filled = [
        (at, places[name], cell)
        for at, row in enumerate(rows)
        for name, cell in (row.items() if isinstance(row, dict) else zip(model.columns, row, strict=True))
        if cell and name in places
    ]
    matrix = csr_array((len(rows), entry.width))
    if filled:
        owners, moved, cells = zip(*filled, strict=True)
        numbers = _flags_as_numbers(with_missing(_read_cells("", cells), model.markers)).numbers
        matrix = csr_array((np.nan_to_num(numbers), (np.array(owners), np.array(moved))), matrix.shape)
        matrix.eliminate_zeros()
    return SparseColumns(entry.columns, matrix, {})


def _read_cells(name: str, cells: Sequence[Value]) -> Column:
    values = pa.chunked_array([object_cells(cells)])
    return CellReader(MISSING, ".").read(name, values, None if is_numeric(values.type) else "category", True)[
        0
    ]


def _as_in_training(model: CertifiedModel, entry: NumberInput | CategoryInput, column: Column) -> Column:
    """The column as it would have been read from the file that trained the model."""
    known = entry.values if isinstance(entry, CategoryInput) else []
    column = with_markers_as_values(column, known)
    column = with_missing(column, [marker for marker in model.markers if marker not in known])
    _refuse_other_date_format(entry, column)
    return column if isinstance(entry, CategoryInput) else _flags_as_numbers(column)


def _flags_as_numbers(column: Column) -> Column:
    """Among numbers, true is 1."""
    if column.codes is None:
        return column
    flags = np.array([*(_FLAGS.get(text.lower(), np.nan) for text in column.levels), np.nan])[column.codes]
    return replace(column, numbers=np.where(np.isnan(flags), column.numbers, flags))


def _refuse_other_date_format(entry: NumberInput | CategoryInput, column: Column) -> None:
    """No date would be recognised. 01/02/2024 could be either of two days, and a number has no stated unit."""
    if isinstance(entry, NumberInput) and column.codes is None:
        return
    given = list(count_values(column, np.arange(min(len(column.numbers), _DATES_COMPARED))))
    known = (
        [text for text in entry.values if text] if isinstance(entry, CategoryInput) else [spell(entry.centre)]
    )
    given_forms, known_forms = set(map(_form, given)), set(map(_form, known))
    if given and known and "text" not in given_forms | known_forms and given_forms.isdisjoint(known_forms):
        raise InputError(
            f"{quoted(entry.column)} has values such as {quoted(given[0])} where the model has such as "
            f"{quoted(known[0])}; write the dates as they were in the table that trained it"
        )


def _form(text: str) -> str:
    if DATE.match(text):
        return "date" if plain_date(text) else "ambiguous date"
    return "number" if plain_number(text) else "text"


def _on_unknown_values(
    model: CertifiedModel, columns: Sequence[Column], rows: Rows
) -> Iterator[CertificateNote]:
    names = [
        entry.column
        for entry, column in zip(model.encoding.single_inputs, columns, strict=True)
        if isinstance(entry, CategoryInput)
        and (present(column, rows) & (positions_in(entry.values, column, rows) < 0)).any()
    ]
    if names:
        detail = f"Some values of {listed(names)} are not in the model's vocabulary, and count as none of its values."
        yield CertificateNote(kind="unknown_categories", detail=detail)
