"""How a request names a table, its target and its inputs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt, StrictStr, model_validator

from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Flag, Model, Number
from stability_bounds.tables.encoding.cells import with_markers_as_values
from stability_bounds.tables.table import (
    Column,
    ColumnType,
    Table,
    column_names,
    position_in,
    replace_columns,
    select_columns,
)
from stability_bounds.tables.values import spell

MOST_CLASSES = 1000

ColumnReference = StrictStr | StrictInt
# A constraint makes pydantic refuse a lone surrogate, which JSON may escape but UTF-8 cannot carry.
LabelValue = Annotated[StrictStr, Field(min_length=0)] | Flag | StrictInt | Number


class TableSource(Model):
    """An uploaded table. What is not stated here is derived from rows that no bound relies on."""

    dataset: str
    """The id of an uploaded dataset."""
    target: ColumnReference = -1
    """The column to predict, by name or position. -1 is the last."""
    task: Literal["classification", "regression"] | None = None
    """By default, text or a few distinct whole numbers are classes, and other numbers are regressed."""
    positive: LabelValue | None = None
    """Makes two classes: this label, and all the others."""
    threshold: Number | None = None
    """Makes two classes of a numeric target: at least this, and below it."""
    classes: Annotated[list[LabelValue], Field(min_length=2, max_length=MOST_CLASSES)] | None = None
    """The labels that the model may predict. A row with any other label counts as an error."""
    exclude: list[ColumnReference] = []
    """Columns to leave out, such as identifiers."""
    types: dict[str, ColumnType] = {}
    """Column types, by name. Naming a column here states that it is a measurement that is known before the
    outcome, so it is neither left out as an identifier nor refused for giving the label away."""

    @model_validator(mode="after")
    def _one_way_to_name_classes(self) -> Self:
        named = [name for name in ("positive", "threshold", "classes") if getattr(self, name) is not None]
        if len(named) > 1:
            raise ValueError(f"give only one of {' and '.join(f'`{name}`' for name in named)}")
        if named and self.task == "regression":
            raise ValueError(f"`{named[0]}` makes classes, so `task` cannot be regression")
        return self

    def columns(self, table: Table) -> tuple[Column, Sequence[Column]]:
        """The target and the inputs, with the request's types declared."""
        kinds = {table.position(name, "/data/types"): kind for name, kind in self.types.items()}
        typed = {at: replace(table.columns[at], type=kind, declared=True) for at, kind in kinds.items()}
        columns = replace_columns(table.columns, typed)
        target = table.position(self.target, "/data/target")
        names = column_names(columns)
        left_out = {position_in(names, name, f"/data/exclude/{at}") for at, name in enumerate(self.exclude)}
        inputs = select_columns(
            columns, (at for at in range(len(columns)) if at != target and at not in left_out)
        )
        if not inputs:
            raise InputError("no column is left to predict the target from", "/data")
        table.refuse_noted(column_names(inputs), {"unreadable_column"}, "/data/exclude")
        named = [spell(label) for label in [self.positive, *(self.classes or [])] if label is not None]
        return with_markers_as_values(columns[target], named), inputs
