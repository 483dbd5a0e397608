"""Refuses rows that were copied. Classes and marks have too few values to show that, so other columns help."""

from collections.abc import Iterable, Sequence

import numpy as np

from stability_bounds.evaluation.selection import Selection
from stability_bounds.tables.checks import has_fractions
from stability_bounds.tables.copies import count_repeats, refuse_copies_beyond_chance, row_digests
from stability_bounds.tables.table import SAMPLE_SIZE, Column

POINTER = "/repeats_are_independent"
_MOST_WITNESSES = 20


def refuse_copied_rows(selection: Selection) -> None:
    options, rows = selection.options, np.arange(selection.count)
    if options.unit is not None or options.repeats_are_independent:
        return
    labels, outputs = [] if (label := selection.label) is None else [label], selection.output_columns

    def distinct(columns: Sequence[Column]) -> int:
        return len(rows) - count_repeats(row_digests(columns, rows))

    if options.kinds != {"prediction"}:  # classes repeat by design, as in a test set with ten rows of each
        refuse_copies_beyond_chance([*labels, *outputs], rows, POINTER)
    unused = [*selection.unused.columns, *selection.unused.samples]
    cases = [*labels, *witnesses(one for one in unused if len(one.numbers) == len(rows))]
    # A test with ten prompts for each task repeats its other columns too, but their outputs then differ.
    repeat = len(cases) > len(labels) and distinct(labels) < (count := distinct(cases)) < len(rows)
    if repeat and count == distinct([*cases, *outputs]) and distinct([*labels, *outputs]) > 1:
        refuse_copies_beyond_chance(cases, rows, POINTER)


def witnesses(columns: Iterable[Column]) -> list[Column]:
    """Those that best tell rows apart. Beside a measurement, row numbers count for nothing: they may be newer."""

    def variety(column: Column) -> int:
        return len(np.unique((column.numbers if column.codes is None else column.codes)[:SAMPLE_SIZE]))

    found = sorted(columns, key=variety, reverse=True)[:_MOST_WITNESSES]
    if any(has_fractions(one.numbers[:SAMPLE_SIZE]) for one in found):
        return [one for one in found if not np.array_equal(one.numbers[1:], one.numbers[:-1] + 1)]
    return found


def all_rows_repeat(columns: Sequence[Column], count: int) -> bool:
    """Whether the numbers of equal rows have a common factor, as they do in any table that was copied whole."""
    if any(np.count_nonzero(one.numbers == one.numbers[0]) == 1 for one in columns):  # which spares a sort
        return False
    sizes = np.unique(row_digests(columns, np.arange(count)), return_counts=True)[1]
    return bool(np.gcd.reduce(sizes) > 1)
