"""A column's labels, exactly, and the matching of predictions with them. No label passes through a float."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import listed, quoted
from stability_bounds.tables.encoding.cells import Distinct, distinct_cells, with_markers_as_values
from stability_bounds.tables.table import Column
from stability_bounds.tables.values import EXACT_INTEGERS, plain_number, spell, value_key

Label = str | int | float | bool


@dataclass(frozen=True)
class ExactLabels:
    names: list[str]
    """Numbers first and in order, and then text."""
    codes: NDArray[np.int64]
    """Each row's position in `names`, or -1 if it has no label."""

    def position(self, label: Label) -> int:
        """Of a label that a request names, or -1. It is matched by its text or, failing that, its value."""
        text = spell(label).strip()  # as cells are
        return _Matcher(self.names).position(Distinct(text, text), is_text=False)


def exact_labels(column: Column, pointer: str | None = None) -> ExactLabels:
    """Refuses a column in which two labels could be one, such as 01882 and 1882, unless its type is declared."""
    distinct, inverse = _unambiguous_cells(column, pointer)
    names = sorted({cell.name for cell in distinct}, key=label_order)
    positions = {name: position for position, name in enumerate(names)}
    return ExactLabels(names, np.array([*(positions[cell.name] for cell in distinct), -1])[inverse])


def match_labels(
    labels: Column, predictions: Sequence[Column], pointer: str | None = None
) -> tuple[list[str], NDArray[np.int64], list[NDArray[np.int64]]]:
    """The classes, each row's label as a position in them, and the same for each column of predictions.

    A missing cell is -1. 1.0 matches 1, and True matches true and 1. Classes that only predictions have come
    last. Where both columns are declared as text, numerals match only as written: 250.0 is not 250.00.
    """
    true = exact_labels(labels, pointer)
    matcher, found = _Matcher(true.names), []
    unmatched: dict[str, int] = {}
    for column in predictions:
        column = with_markers_as_values(column, true.names)
        distinct, inverse = _unambiguous_cells(column, pointer)
        is_text = _is_text(column) and _is_text(labels)
        positions = [matcher.position(cell, is_text=is_text) for cell in distinct]
        for at, cell in enumerate(distinct):
            # Two different predictions are not both right about one label.
            is_taken = (
                positions[at] >= 0
                and _is_text(column)
                and _is_second_spelling(cell, true.names[positions[at]], column)
            )
            if positions[at] < 0 or is_taken:
                positions[at] = unmatched.setdefault(cell.name, len(true.names) + len(unmatched))
        found.append(np.array([*positions, -1], dtype=np.int64)[inverse])
    return [*true.names, *unmatched], true.codes, found


def describe_missing(column: Column) -> str | None:
    """How many cells are missing, by how they were written: "120 written 'NA' and 3 empty"."""
    total = int(np.count_nonzero(np.isnan(column.numbers) if column.codes is None else column.codes < 0))
    parts = [f"{len(rows)} written {quoted(text)}" for text, rows in sorted(column.marked.items())]
    if empty := total - sum(map(len, column.marked.values())):
        parts.append(f"{empty} empty")
    return " and ".join(parts) or None


def label_order(label: str) -> tuple[bool, float, str, str]:
    """Sorts numbers by size, and before text."""
    key = value_key(label)
    number = plain_number(key)
    return number is None, float(number or 0), key, label


class _Matcher:
    def __init__(self, names: Sequence[str]) -> None:
        self._by_text = {name: position for position, name in enumerate(names)}
        self._names = names

    @cached_property
    def _by_value(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self._names:
            found[value_key(name)].append(name)
        return found

    def position(self, cell: Distinct, *, is_text: bool) -> int:
        if (text := cell.text) in self._by_text:
            return self._by_text[text]
        alike = self._by_value.get(cell.key, [])
        if is_text and plain_number(text) is not None:
            alike = [name for name in alike if plain_number(name) is None]
        if len(alike) > 1:
            raise InputError(
                f"{quoted(text)} could be any of the labels {listed(alike)}; write it as they are"
            )
        return self._by_text[alike[0]] if alike else -1


def _is_text(column: Column) -> bool:
    return column.declared and column.type == "category"


def _is_second_spelling(cell: Distinct, label: str, column: Column) -> bool:
    return cell.text != label and cell.number is not None and label in column.levels


def _unambiguous_cells(column: Column, pointer: str | None) -> tuple[list[Distinct], NDArray[np.int64]]:
    distinct, inverse = distinct_cells(column, np.arange(len(column.numbers)))
    if any(cell.number and _is_rounded(cell, column) for cell in distinct):
        raise InputError(
            f"the labels in {quoted(column.name)} are floats of 2^53 or more, so different labels may have become "
            "one; save them as integers or text, and upload the file again",
            pointer,
        )
    if not column.declared:
        spellings = defaultdict(list)
        for cell in distinct:
            if cell.number:
                spellings[cell.key].append(cell.text)
        for texts in spellings.values():
            if len(texts) > 1:
                raise InputError(
                    f"{quoted(column.name)} has the labels {listed(texts)}, which could be different labels or "
                    "one number; declare the column a category to keep them apart, or a number to merge them, "
                    "by reading the table again with it under the option `category` or `number`",
                    pointer,
                )
    return distinct, inverse


def _is_rounded(cell: Distinct, column: Column) -> bool:
    """Whether it is a whole number that has lost digits, as in 1.23457E+18."""
    if column.codes is not None and ("e+" not in cell.text.lower()):
        return False  # all its digits are there, or it is a code such as 12e34
    return abs(float(cell.key)) >= EXACT_INTEGERS
