"""Signs that a column is not what its user takes it for."""

import re
import unicodedata
from collections import defaultdict

import numpy as np

from stability_bounds.core.model import Floats
from stability_bounds.tables.options import MISSING
from stability_bounds.tables.table import Column, Rows

_FEWEST_TELLING_ROWS = 20  # below this, distinct values are no surprise
_NEARLY_ALL = 0.95
_NUMERIC_SHARE = 0.9
_MOST_PLACEHOLDERS = 2
_FEWEST_MEASUREMENTS = 30
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no|nr)\.?$|^(index|idx|key|row|unnamed: 0)$)|[a-z](Id|ID)$"
)


def mostly_numbers(column: Column, rows: Rows | slice) -> bool:
    """Whether nearly all the cells are numbers, or many different ones are and the rest say "-" or the like."""
    if column.codes is None:
        return True
    numbers, codes = column.numbers[rows], column.codes[rows]
    is_number = ~np.isnan(numbers)
    if np.count_nonzero(is_number) >= _NUMERIC_SHARE * np.count_nonzero(codes >= 0):
        return True
    if not is_number.any():
        return False
    counts = np.bincount(codes[~is_number & (codes >= 0)])
    texts = np.flatnonzero(counts).tolist()
    if len(texts) <= len(MISSING):  # a quoted NA among numbers tells no more than a bare one
        texts = [code for code in texts if column.levels[code] not in MISSING]
    if np.count_nonzero(is_number) >= _NUMERIC_SHARE * (np.count_nonzero(is_number) + counts[texts].sum()):
        return True
    return len(texts) <= _MOST_PLACEHOLDERS and len(np.unique(numbers[is_number])) > _FEWEST_MEASUREMENTS


def is_named_like_identifier(name: str) -> bool:
    return _IDENTIFIER_NAME.search(name) is not None


def are_equally_common(counts: Rows) -> bool:
    """Whether values occur so evenly often that it was by design."""
    return bool(counts.var() <= (counts.mean() - 1) / 10)


def thins_out(values: Floats, both_ends: bool = False) -> bool:
    """Whether an outer tenth of the values is less than half as dense as the middle half, as in a measurement."""
    least, low, lower_quartile, upper_quartile, high, most = np.quantile(values, [0, 0.1, 0.25, 0.75, 0.9, 1])
    tail = (min if both_ends else max)(low - least, most - high)
    return bool(tail / 0.1 > 2 * (upper_quartile - lower_quartile) / 0.5)


def looks_like_identifier(column: Column) -> bool:
    """Whether nearly every row has a value of its own, and the values name rows rather than measure them."""
    named = is_named_like_identifier(column.name)
    fewest = 2 if named else _FEWEST_TELLING_ROWS
    if column.type == "category" and column.codes is not None:
        counts = np.bincount(column.codes[column.codes >= 0])
        return bool(counts.sum() >= fewest and np.count_nonzero(counts) >= _NEARLY_ALL * counts.sum())
    if has_fractions(column.numbers[:_FEWEST_TELLING_ROWS]):
        return False
    values = column.numbers[~np.isnan(column.numbers)]
    if len(values) < fewest or has_fractions(column.numbers):
        return False
    # Distinct and this dense: a row number, in any order.
    counts_rows = _NEARLY_ALL * len(values) - 1 <= np.ptp(values) < 1.5 * len(values)
    return bool((named or counts_rows) and len(np.unique(values)) >= _NEARLY_ALL * len(values))


def similar_labels(column: Column) -> list[list[str]]:
    """The groups of labels that differ only in case, spaces or a final full stop."""
    groups = defaultdict(list)
    for label in column.levels:
        groups["".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".").casefold()].append(
            label
        )
    return [group for group in groups.values() if len(group) > 1]


def has_fractions(numbers: Floats) -> bool:
    """A missing cell has none."""
    return bool((np.floor(numbers) < numbers).any())
