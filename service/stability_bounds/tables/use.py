"""What a request's use of some columns means for the sheet, the blank rows and the reader's notes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import listed
from stability_bounds.tables.description import DatasetNote
from stability_bounds.tables.table import Column, Rows, Table, column_names


def used_table(table: Table, references: Sequence[str | int], outputs: Sequence[str | int]) -> Table:
    """The table as an evaluation sees it, where `outputs` are those of its `references` that a model fills.

    If the table has no other column, a blank row is one on which the models gave nothing.
    """
    names = column_names(table.columns)

    def named(chosen: Sequence[str | int]) -> set[str]:
        return {
            names[one] if isinstance(one, int) and -len(names) <= one < len(names) else str(one)
            for one in chosen
        }

    refuse_other_sheets(table, named(references))
    if len(named(outputs)) == len(names) + len(table.samples):
        table = with_blank_rows(table)
    return replace(table, notes=notes_on(table, named(references)))


def notes_on(table: Table, names: Collection[str]) -> list[DatasetNote]:
    """The reader's notes on the whole file and on these columns."""
    return [note for note in table.notes if note.column is None or note.column in names]


def refuse_other_sheets(table: Table, names: set[str]) -> None:
    """A workbook's largest sheet is often the training set, so it is not chosen where another would do."""
    for note in table.notes:
        if fitting := [sheet for sheet, columns in (note.sheets or {}).items() if names <= set(columns)]:
            raise InputError(
                f"the columns {listed(sorted(names))} are on a sheet that was not read: {listed(fitting)}. "
                f"{note.detail} Say which one is meant, as in `sheet={fitting[0]}`"
            )


def with_blank_rows(table: Table) -> Table:
    """With the skipped rows of empty cells back in their places."""
    if not len(table.blank_rows):
        return table
    detail = f"Blank rows, which count as rows with every cell missing: {len(table.blank_rows)}."
    return replace(
        table,
        rows=table.rows + len(table.blank_rows),
        columns=[_with_gaps(column, table.blank_rows) for column in table.columns],
        blank_rows=table.blank_rows[:0],
        notes=[
            DatasetNote(kind="blank_rows", detail=detail) if note.kind == "blank_rows" else note
            for note in table.notes
        ],
    )


def _with_gaps(column: Column, above: Rows) -> Column:
    return replace(
        column,
        numbers=np.insert(column.numbers, above, np.nan),
        codes=None if column.codes is None else np.insert(column.codes, above, -1),
        marked={text: rows + np.searchsorted(above, rows, "right") for text, rows in column.marked.items()},
    )
