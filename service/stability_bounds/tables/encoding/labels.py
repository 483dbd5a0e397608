"""Turns a target column into classes or standardised numbers."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.model import Model
from stability_bounds.core.wording import listed, quoted
from stability_bounds.tables.encoding.cells import (
    LARGEST_VALUE,
    count_values,
    distinct_cells,
    label_positions,
    looks_numeric,
    present,
)
from stability_bounds.tables.encoding.features import spread
from stability_bounds.tables.encoding.source import MOST_CLASSES, LabelValue, TableSource
from stability_bounds.tables.labels import exact_labels, label_order
from stability_bounds.tables.table import Column, Rows
from stability_bounds.tables.values import EXACT_INTEGERS, plain_number, spell

_MOST_NUMBERED_CLASSES = 30
_LISTED = 10
_LEAST_LONG_CODE = 100
_MOST_AMBIGUOUS_VALUES = 100  # a target with more is a measurement, in which 3.1 and 3.10 are one number


class ClassLabels(Model):
    """The classes, in the order of the model's scores. Of two, the second is the positive one."""

    task: Literal["classification"] = "classification"
    column: str
    classes: list[str]
    positive: str | None = None
    """If given, every other label belongs to the first class."""
    threshold: float | None = None
    """If given, the second class is the values that are at least this."""

    def usable(self, column: Column, rows: Rows) -> NDArray[np.bool_]:
        """Which rows have a label."""
        return present(column, rows) if self.threshold is None else np.isfinite(column.numbers[rows])

    def encode(self, column: Column, rows: Rows) -> NDArray[np.int64]:
        """Positions in `classes`, and -1 for any other label."""
        if self.threshold is not None:
            return (column.numbers[rows] >= column.nearest(self.threshold)).astype(np.int64)
        if self.positive is not None:
            return label_positions([self.positive], column, rows) + 1
        return label_positions(self.classes, column, rows)

    def signs(self, column: Column, rows: Rows) -> NDArray[np.float64]:
        """+1 for the last class and -1 for the others, as the losses of two classes take them."""
        return np.where(self.encode(column, rows) == len(self.classes) - 1, 1.0, -1.0)


class NumberLabels(Model):
    """A numeric target, which is predicted as centre + scale * score."""

    task: Literal["regression"] = "regression"
    column: str
    centre: float
    scale: float

    def usable(self, column: Column, rows: Rows) -> NDArray[np.bool_]:
        """Which rows have a label."""
        return np.isfinite(column.numbers[rows])

    def encode(self, column: Column, rows: Rows) -> NDArray[np.float64]:
        return (np.clip(column.numbers[rows], -LARGEST_VALUE, LARGEST_VALUE) - self.centre) / self.scale


Labels = Annotated[ClassLabels | NumberLabels, Field(discriminator="task")]


def fit_labels(source: TableSource, target: Column, rows: Rows) -> ClassLabels | NumberLabels:
    """Reads the task and its classes from the request, and what that leaves open from `rows` alone."""
    name = target.name
    if source.threshold is not None:
        cut = spell(source.threshold)
        return ClassLabels(column=name, classes=[f"< {cut}", f">= {cut}"], threshold=source.threshold)
    if source.positive is not None:
        (positive,) = _named([source.positive], target)
        return ClassLabels(column=name, classes=[f"not {positive}", positive], positive=positive)
    if source.classes is not None:
        classes = _named(source.classes, target)
        if len(set(classes)) < len(classes):
            raise InputError("a class is listed twice", "/data/classes")
        return ClassLabels(column=name, classes=classes)
    values = target.numbers[rows]
    values = np.clip(values[np.isfinite(values)], -LARGEST_VALUE, LARGEST_VALUE)
    if source.task == "regression" or (source.task is None and _looks_continuous(target, rows, values)):
        if not len(values):
            raise InputError(f"regression needs numbers in the target {quoted(name)}", "/data/target")
        return NumberLabels(column=name, centre=float(np.median(values)), scale=spread(values))
    counts = count_values(target, rows)
    if len(counts) > MOST_CLASSES:
        raise LimitExceeded(
            f"the target {quoted(name)} has at least {len(counts)} classes; the limit is {MOST_CLASSES}",
            "/data/target",
        )
    return ClassLabels(column=name, classes=sorted(counts, key=label_order))


def class_values(labels: ClassLabels | NumberLabels, target: Column) -> list[LabelValue] | None:
    """The classes in the target's own type. Beside `positive`, its only other label stands for the first."""
    if isinstance(labels, NumberLabels) or labels.threshold is not None:
        return None
    names = labels.classes
    if (
        labels.positive is not None
        and len(others := set(exact_labels(target).names) - {labels.positive}) == 1
    ):
        names = [*others, labels.positive]
    if target.dtype is None and target.declared and target.type == "category":
        return list(names)
    if {name.lower() for name in names} == {"false", "true"} and len(names) == 2:
        return [name.lower() == "true" for name in names]
    # Codes such as 007 stay text, and so do numbers that JSON's readers would round.
    if any(plain_number(name) != name or abs(float(name)) >= EXACT_INTEGERS for name in names):
        return list(names)
    is_float = (target.dtype or "").startswith("float") or any(float(name) % 1 for name in names)
    return [float(name) if is_float else int(name) for name in names]


def check_labels(source: TableSource, target: Column) -> None:
    """Refuses a request that no row of the target fits. It reads every row, but only ever to refuse."""
    rows = np.arange(len(target.numbers))
    if (source.threshold is not None or source.task == "regression") and np.isnan(target.numbers).all():
        field = "task" if source.threshold is None else "threshold"
        raise InputError(f"the target {quoted(target.name)} holds no numbers", f"/data/{field}")
    field, named = ("classes", source.classes) if source.positive is None else ("positive", [source.positive])
    if named and (label_positions(_named(named, target), target, rows) < 0).all():
        found = listed(list(count_values(target, rows)), _LISTED)
        raise InputError(
            f"no label in {quoted(target.name)} matches `data.{field}`; the commonest labels are {found}",
            f"/data/{field}",
        )


def check_target(source: TableSource, labels: ClassLabels | NumberLabels, target: Column) -> None:
    """Refuses a target whose rows `labels` would merge or drop. It reads every row, but only ever to refuse."""
    if isinstance(labels, ClassLabels) and labels.threshold is None:
        exact_labels(target, "/data/types")
        return
    if target.codes is None:
        return
    if len(texts := np.flatnonzero((target.codes >= 0) & np.isnan(target.numbers))):
        example = target.levels[target.codes[texts[0]]]
        raise InputError(
            f"the target {quoted(target.name)} holds numbers, but {len(texts)} cells hold text, such as {quoted(example)} "
            f"in data row {texts[0] + 1}, and leaving those rows out would bias the result. Replace the text "
            "with numbers, read the table again with it under the option `missing` if it means that there is no "
            "label, or say `data.task=classification`",
            "/data/target",
        )
    if source.task is None and source.threshold is None and len(target.levels) <= _MOST_AMBIGUOUS_VALUES:
        exact_labels(target, "/data/types")


def check_spellings(source: TableSource, labels: ClassLabels | NumberLabels, target: Column) -> None:
    """For a table that lost its spellings. Small whole numbers pass, since codes such as 0 and 1 have only one."""
    if not isinstance(labels, ClassLabels) or labels.threshold is not None or target.codes is not None:
        return
    is_code = (np.abs(target.numbers) >= _LEAST_LONG_CODE) | (target.numbers % 1 > 0)
    if is_code.any() and source.types.get(target.name) != "number":
        raise InputError(
            f"version 0.1.0 stored the labels in {quoted(target.name)} as numbers, so labels such as 01882 and 1882, "
            "or 3.1 and 3.10, may have become one. Upload the file again and use the new id. If each label was "
            'written in one way only, you may instead set its type to "number" in `data.types`, and say '
            "`data.task=classification`",
            "/data/dataset",
        )


def _named(labels: Sequence[LabelValue], target: Column) -> list[str]:
    """A request's labels, spelled as the target's cells are."""
    known = exact_labels(target, "/data/types")
    positions = [known.position(label) for label in labels]
    return [known.names[at] if at >= 0 else spell(label) for at, label in zip(positions, labels, strict=True)]


def _holds_codes(target: Column, rows: Rows) -> bool:
    """Whether it has whole numbers with leading zeros, or of more digits than any measurement has."""
    if target.codes is None:
        return False
    return any(
        cell.number and cell.text.isdigit() and (cell.text != cell.key or int(cell.key) >= EXACT_INTEGERS)
        for cell in distinct_cells(target, rows)[0]
    )


def _looks_continuous(target: Column, rows: Rows, values: NDArray[np.float64]) -> bool:
    distinct = np.unique(values)
    if len(distinct) <= 2 or not looks_numeric(target, rows) or _holds_codes(target, rows):
        return False
    return bool((distinct % 1).any() or len(distinct) > min(_MOST_NUMBERED_CLASSES, 0.6 * len(values)))
