"""Finds the columns whose repeats suggest that rows belong together, as a patient's visits do."""

from collections.abc import Collection, Sequence

import numpy as np

from stability_bounds.core.wording import listed
from stability_bounds.tables.checks import (
    are_equally_common,
    has_fractions,
    is_named_like_identifier,
    thins_out,
)
from stability_bounds.tables.table import Column, Table, dense_columns, sample_rows

_FEWEST_UNITS = 8
_MANY_TEXTS, _MANY_NUMBERS = 20, 100  # more than most categories, and most measurements such as age, have
_LEAST_ROWS_EACH = 1.1


def likely_units(table: Table, used_names: Collection[str]) -> list[str]:
    """Judges the table's other columns by a sample of their rows."""
    columns = [*dense_columns(table.columns).values(), *table.samples]
    return [c.name for c in columns if c.name not in used_names and _repeats_like_units(c, table.rows)]


def on_likely_units(names: Sequence[str]) -> str:
    return (
        f"Values of {listed(names)} repeat. If rows with the same value belong together, they are not "
        "independent and the guarantee is void: name that column as `unit`."
    )


def _repeats_like_units(column: Column, table_rows: int) -> bool:
    rows = sample_rows(len(column.numbers))
    values = column.numbers[rows]
    if column.type == "category" and column.codes is not None:
        values = np.where(column.codes[rows] < 0, np.nan, column.codes[rows])
    values = values[~np.isnan(values)]
    # Fractions are measurements unless every row was copied, which the first can disprove without a sort.
    if (is_measured := has_fractions(values)) and values[0] not in values[1:]:
        return False
    if len(counts := np.unique(values, return_counts=True)[1]) < _FEWEST_UNITS:
        return False
    agreement = (counts * (counts - 1)).sum() / (len(values) * (len(values) - 1))  # of two rows, by chance
    if 1 + agreement * (table_rows - 1) < _LEAST_ROWS_EACH:
        return False
    if is_measured:
        return len(counts) >= _MANY_TEXTS and are_equally_common(counts)
    stand_together = np.count_nonzero(np.diff(values)) < len(counts)
    if is_named_like_identifier(column.name) or are_equally_common(counts):
        return True
    if column.type == "category":
        return bool(stand_together or agreement < 1 / _MANY_TEXTS)
    is_even = not thins_out(values[len(values) // 2 :])  # the half that is spread over the table
    return bool((stand_together or agreement < 1 / _MANY_NUMBERS) and is_even)
