"""Evidence that a column numbers the rows, and measures nothing.

In a table that was once sorted, such a column gives the label away, and will not for new rows.
"""

import re

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.tables.checks import are_equally_common, has_fractions, looks_like_identifier, thins_out
from stability_bounds.tables.table import Column, Table, column_names, dense_columns
from stability_bounds.tables.values import EXACT_INTEGERS

_FEWEST_VALUES = 8
_NEIGHBOURS = 16  # sorted values, among which the density is taken to be even
_SURPRISE = 6.5  # minus the logarithm of the chance that a measurement repeats so seldom
_MOST_JOINED_FILES = 10
_FAR, _LONG = 1e4, 5e5
_INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.1|rownames|row\.names")


def unnamed_indexes(table: Table) -> set[str]:
    """The first column if it alone has no name, and what pandas and R call such a column once they read it."""
    names = column_names(table.columns)
    found = {c.name for c in dense_columns(table.columns).values() if _INDEX_NAME.fullmatch(c.name)}
    return found | ({"column_0"} if names[0] == "column_0" and "column_1" not in names[:2] else set())


def counter_evidence(name: str, values: Floats, targets: Floats) -> str | None:
    """What shows that these numbers, in the file's order, count the rows. `targets` are classes or numbers."""
    # A counter has many values, so this spares the sorting of most columns.
    if len(values) < _FEWEST_VALUES or has_fractions(values) or np.ptp(values) < len(values) / 10:
        return None
    steps = np.diff(values)
    one_way = max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) >= 0.9 * len(steps)
    if one_way and steps.all() and not thins_out(values):  # a sorted measurement has ties, or a thin tail
        return "holds whole numbers that only rise or only fall down the file"
    surprise = _surprise_at_few_repeats([values])
    # Where each class came from a file of its own, a counter repeats only across the classes.
    if surprise < _SURPRISE and len(classes := np.unique(targets)) <= _MOST_JOINED_FILES:
        surprise = _surprise_at_few_repeats([values[targets == label] for label in classes])
    if surprise >= _SURPRISE:
        return "holds whole numbers that do not repeat where chance would repeat them"
    if looks_like_identifier(Column(name, "number", values)):
        return "is named or numbered like an identifier"
    return None


def has_arbitrary_origin(values: Floats) -> bool:
    """Whether numbers are spread evenly far from 0, as times and record numbers are, and few measurements."""
    if (most := values.max()) < _FAR or len(np.unique(values)) < _FEWEST_VALUES:
        return False
    if (least := values.min()) >= most / 2:
        return not thins_out(values, both_ends=True)
    return bool(least >= 0 and most >= _LONG and not has_fractions(values) and not thins_out(values))


def is_evenly_spaced(values: Floats) -> bool:
    """Independent draws leave gaps that vary as much as their mean, and do not all repeat equally often."""
    distinct, counts = np.unique(values, return_counts=True)
    gaps = np.diff(distinct)
    return len(gaps) >= 2 * _NEIGHBOURS and bool(gaps.std() < gaps.mean() / 2) and are_equally_common(counts)


def _surprise_at_few_repeats(samples: list[Floats]) -> float:
    """Minus the logarithm of Chernoff's bound on the chance that independent draws repeat this seldom.

    Only repeats within a sample count.
    """
    all_gaps = [np.diff(np.sort(sample)) for sample in samples]
    expected = sum(_expected_repeats(gaps) for gaps in all_gaps)
    repeats = sum(np.count_nonzero(gaps == 0) for gaps in all_gaps)
    if repeats > expected / 4:
        return 0.0
    return float(expected - repeats - (repeats * np.log(expected / repeats) if repeats else 0.0))


def _expected_repeats(gaps: Floats) -> float:
    """Among independent draws of whole numbers that are as dense, place by place, as these gaps show."""
    if np.count_nonzero(gaps > 0) < _FEWEST_VALUES or gaps.max() >= EXACT_INTEGERS:
        return 0.0
    if not (gaps == 1).any():
        gaps = gaps / np.gcd.reduce(gaps.astype(np.int64))  # a counter may go up in tens
    starts = np.arange(0, len(gaps), _NEIGHBOURS)
    draws, places = np.minimum(len(gaps) - starts, _NEIGHBOURS) + 1, np.add.reduceat(gaps, starts) + 1
    with np.errstate(divide="ignore"):
        expected_distinct = -places * np.expm1(draws * np.log1p(-1 / places))
    return float((draws - expected_distinct).sum())
