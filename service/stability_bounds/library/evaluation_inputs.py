"""Turns the arrays, estimators and tables among an evaluation's keywords into a request and its tables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.evaluation.copies import all_rows_repeat, witnesses
from stability_bounds.library.tables import table_of
from stability_bounds.tables.table import SAMPLE_SIZE, Table, column_names, join_columns

if TYPE_CHECKING:
    from stability_bounds.library.estimator_outputs import LabelledRows

_COLUMN_FIELDS = ("label", "unit", "fold", "average_over", "match_on")
_MOST_BY_COLUMNS = 10


@dataclass
class Inputs:
    table: Any
    rows: "LabelledRows | None"
    """What any estimators are tested on."""
    settings: dict[str, Any]
    """Fields that every model gets, unless it has its own."""
    arrays: dict[str, Any] = field(default_factory=dict)
    datasets: dict[str, Any] = field(default_factory=dict)

    def request(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """The keywords as HTTP would carry them, with a name in place of each array and table."""
        fields = keywords | {
            name: self._named(keywords[name], name) for name in _COLUMN_FIELDS if name in keywords
        }
        by: Any = fields.get("by")
        if hasattr(by, "shape") and len(by) > _MOST_BY_COLUMNS:
            by = [by]
        if isinstance(by, list | tuple):
            fields["by"] = [self._named(one, "group") for one in by]
        for role in ("model", "baseline"):
            if role in fields:
                fields[role] = self._output(fields[role], role)
        if isinstance(candidates := fields.get("candidates"), Mapping):
            fields["candidates"] = [
                self._output(one, str(name)) | {"name": name} for name, one in candidates.items()
            ]
        elif isinstance(candidates, list | tuple):
            fields["candidates"] = [self._output(one, "candidate") for one in candidates]
        return fields

    def load(self, wanted: list[str | int], reading: Mapping[str, Any] | None) -> Table:
        """The request's own table, with any arrays as further columns."""
        if set(wanted) <= self.arrays.keys() and (self.table is None or self.rows is not None):
            return table_of(self.arrays, reading)
        if self.table is None:
            raise InputError("give a table first, or arrays in place of the columns' names")
        table = table_of(self.table, reading, wanted)
        is_stream = isinstance(self.table, str | os.PathLike) and not Path(self.table).expanduser().is_file()
        is_sampled = table.samples and table.rows > SAMPLE_SIZE
        if is_sampled and not is_stream and all_rows_repeat(table.columns, table.rows):
            # A sample of the other columns cannot tell whether the rows are copies.
            table = table_of(self.table, reading, [*wanted, *(one.name for one in witnesses(table.samples))])
        return self._with_arrays(table) if self.arrays else table

    def file_names(self) -> dict[str | None, str | None]:
        sources = [(None, self.table), *self.datasets.items()]
        return {key: Path(one).name for key, one in sources if isinstance(one, str | os.PathLike)}

    def _with_arrays(self, table: Table) -> Table:
        indexes = [one.index for one in (self.table, *self.arrays.values()) if hasattr(one, "iloc")]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise InputError(
                "a Series has another index than the table: align it, or give its values as an array"
            )
        added = table_of(self.arrays, None)
        if added.rows != table.rows:
            raise InputError(f"the arrays have {added.rows:,} rows, and the table has {table.rows:,}")
        if shared := set(column_names(table.columns)) & self.arrays.keys():
            raise InputError(f"the table has a column {min(shared)!r} already: name it, or rename the Series")
        return replace(
            table, columns=join_columns(table.columns, added.columns), notes=[*table.notes, *added.notes]
        )

    def _named(self, column: Any, name: str) -> Any:
        if not hasattr(column, "__len__") or isinstance(column, str):
            return column
        if known := next((key for key, array in self.arrays.items() if array is column), None):
            return known
        own_name = getattr(column, "name", None)
        name = own_name if own_name and isinstance(own_name, str) else name
        taken = self.table if isinstance(self.table, Mapping) else getattr(self.table, "columns", ())
        while name in self.arrays or any(name == one for one in taken if isinstance(one, str)):
            name += "_"
        self.arrays[name] = column
        return name

    def _output(self, given: Any, role: str) -> Any:
        if hasattr(given, "predict") or hasattr(given, "fit"):
            if self.rows is None:
                raise InputError(
                    "an estimator needs its test rows, as in evaluate(model, X_test, y_test)", f"/{role}"
                )
            given = self.rows.outputs(given, self.settings)
        if not isinstance(given, Mapping):
            raise InputError(
                'a model is an estimator, or says what its output is, as in {"score": ...}', f"/{role}"
            )
        fields = self.settings | dict(given)
        stem = str(fields.get("name", role))
        for name in ("prediction", "score", "value"):
            if getattr(fields.get(name), "shape", ())[1:] not in ((), (1,)):
                raise InputError(
                    f"a `{name}` has one entry for each row. For a column for each class, give `probabilities` "
                    "and `classes`",
                    f"/{role}",
                )
            if name in fields:
                fields[name] = self._named(fields[name], stem)
        if (columns := fields.get("probabilities")) is not None and not isinstance(columns, str):
            if _is_matrix(columns, fields.get("classes")):
                columns = np.asarray(columns, order="F").T
            fields["probabilities"] = [self._named(one, f"{stem}_{at}") for at, one in enumerate(columns)]
        if (source := fields.get("dataset")) is not None:
            fields["dataset"] = os.fspath(source) if isinstance(source, str | os.PathLike) else stem
            self.datasets[fields["dataset"]] = source
        return fields


def _is_matrix(columns: Any, classes: Any) -> bool:
    """Whether it has a row for each example, and is no list of columns."""
    if hasattr(columns, "shape"):
        return len(columns.shape) == 2
    return all(isinstance(row, list | tuple) and len(row) == len(classes or ()) for row in columns)
