"""Judges each input by how well it alone predicts the label, whatever its name.

A column's skill is that of the nearest neighbour: with the rows sorted by the column, how much less the label
changes from one row to the next than by chance. It is 0 for a useless column, and 1 for one that gives every label.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.wording import quoted
from stability_bounds.tables.identifiers import counter_evidence, has_arbitrary_origin, is_evenly_spaced
from stability_bounds.tables.one_hot import one_hot_categories
from stability_bounds.tables.table import Column, Rows, SparseColumns, dense_columns

_NEARLY_EVERY = 0.9  # the skill of a column that is wrong about 2.5% of two equal classes
_MOST = 0.8  # days, of which one holds two classes, have less than that
_MOST_ROWS = 10_000
_FEWEST_CHANGES = 8  # by chance. With fewer, any column may seem skilful
_LEAST_PAIRED = 0.4  # a category whose values occur twice pairs half of the neighbours
_LEAST_FILLED = 0.1
_ORDERLY = 0.3
_STANDARD_ERRORS = 3

EXCLUDE_OR_KEEP = (
    "Name it in `data.exclude` or, if it is a measurement that is known before the outcome, give its type in "
    "`data.types`"
)


@dataclass(frozen=True)
class LabelledRows:
    """Rows in random order, with their classes or numbers."""

    rows: Rows
    targets: Real
    classifies: bool
    grades: int = 0
    """The number of values of a target that has few, before any were merged into one class."""

    def identifiers(self, columns: Sequence[Column], exempt: Collection[str]) -> dict[str, str]:
        """The columns that number or date the rows, each with the evidence. No other row plays a part."""
        order, found = np.argsort(self.rows), {}
        rows, targets = self.rows[order], self.targets[order]
        for column in filled_columns(columns, rows):
            if column.name in exempt or (column.declared and column.type == "category"):
                continue
            values, own_targets = column.numbers[rows], targets
            if (missing := np.isnan(values)).any():
                values, own_targets = values[~missing], targets[~missing]
            if evidence := counter_evidence(column.name, values, own_targets):
                found[column.name] = evidence
            elif len(values) and has_arbitrary_origin(values) and self._skill_as_number(column) >= _MOST:
                found[column.name] = "gives nearly every label, and is spread like times or record numbers"
        return found

    def refuse_leaks(
        self, columns: Sequence[Column], exempt: Collection[str], remedy: str, pointer: str
    ) -> dict[str, float]:
        """Refuses a column that gives the label away, and otherwise gives the skills by the columns' quoted names.

        `exempt` are those whose type the request states. `remedy` says how to do without a column, or to keep it.
        """
        skills, filled = {}, list(filled_columns(columns, self.rows))
        for column in filled:
            skills[name := quoted(column.name)] = skill = self.skill(column)
            if skill >= _NEARLY_EVERY and column.name not in exempt and (kind := self._suspect_kind(column)):
                _refuse(name, f"alone gives nearly every label, and {kind}", remedy, pointer)
        for names, codes in one_hot_categories(filled, self.rows[:_MOST_ROWS]):
            skill, members = self._skill_of(codes, is_category=True), [quoted(name) for name in names]
            name = f"that is one-hot encoded in {members[0]} to {members[-1]}"
            if skill >= _NEARLY_EVERY and not any(name in exempt for name in names):
                _refuse(name, "alone gives nearly every label, and is a category", remedy, pointer)
            if skill > max(skills[member] for member in members):
                skills |= dict.fromkeys(members, 0.0) | {name: skill}
        return skills

    def on_dominant_column(self, skills: dict[str, float], outputs: Floats) -> str:
        """A sentence to add to a statement if one column has most of the skill of a model's outputs on the rows."""
        ranked = sorted(skills, key=skills.__getitem__, reverse=True)
        best, second, *_ = [*(skills[name] for name in ranked[:2]), 0.0, 0.0]
        whole = self._skill_of(outputs[:_MOST_ROWS], is_category=False)
        stands_out = best >= 0.9 * whole or (best > whole / 2 and second < 2 * best / 3)
        if (
            not stands_out
            or min(best, whole) * np.sqrt(len(self._labels) * self._mean_change) < _STANDARD_ERRORS
        ):
            return ""
        return (
            f" The column {ranked[0]} carries most of the model's skill, so this holds only where it is "
            "known before the outcome."
        )

    def skill(self, column: Column) -> float:
        if column.type == "category" and column.codes is not None:
            return self._skill_of(column.codes[self.rows[:_MOST_ROWS]], is_category=True)
        return self._skill_as_number(column)

    def _skill_as_number(self, column: Column) -> float:
        return self._skill_of(column.numbers[self.rows[:_MOST_ROWS]], is_category=False)

    def _suspect_kind(self, column: Column) -> str | None:
        """A measurement may well decide the label. A copy of it, a batch or a clock does so only in this table."""
        rows = self.rows[:_MOST_ROWS]
        if column.type == "category":
            return "is a category"
        known = ~np.isnan(values := column.numbers[rows])
        if self._skill_of(known, is_category=True) >= _NEARLY_EVERY:
            return "does so by which of its cells are missing"
        values, rows, labels = values[known], rows[known], self._labels[known]
        if len(np.unique(values)) <= max(self.grades, self._classes if self.classifies else 0):
            return "has no more values than the target"
        # A table that is sorted by its classes leaves a measurement in no order within each.
        ranks = _ranks(values)
        unordered = ranks[np.argsort(labels, kind="stable")] if self.classifies else ranks
        if np.abs(np.diff(ranks[np.argsort(rows)])).sum() < _ORDERLY * np.abs(np.diff(unordered)).sum():
            return "follows the order of the rows"
        every = column.numbers[self.rows]
        return (
            "is evenly spaced, like a clock or a record number"
            if is_evenly_spaced(every[~np.isnan(every)])
            else None
        )

    def _skill_of(self, values: Real, *, is_category: bool) -> float:
        order = np.argsort(values)
        if not ((ordered := values[order])[1:] > ordered[:-1]).all():
            order = np.argsort(values, kind="stable")  # slower, and ties stay in random order
        steps = np.abs(np.diff(self._labels[order]))
        if is_category:
            steps = steps[ordered[1:] == ordered[:-1]]
        # A number must pass from each class to the next.
        unavoidable = self._classes - 1 if self.classifies and not is_category else 0
        by_chance = len(steps) * self._mean_change - unavoidable
        if by_chance < _FEWEST_CHANGES or len(steps) < _LEAST_PAIRED * len(values):
            return 0.0
        return (
            1
            - max(0.0, (np.count_nonzero(steps) if self.classifies else steps.sum()) - unavoidable)
            / by_chance
        )

    @cached_property
    def _labels(self) -> Floats:
        """Classes as they are, and numbers as ranks from 0 to 1, so that no outlier counts for much."""
        targets = self.targets[:_MOST_ROWS]
        return np.asarray(targets, np.float64) if self.classifies else _ranks(targets) / len(targets)

    @cached_property
    def _classes(self) -> int:
        return len(np.unique(self._labels))

    @cached_property
    def _mean_change(self) -> float:
        """Between the labels of two rows that are drawn at random."""
        labels, counts = np.unique(self._labels, return_counts=True)
        shares = counts / counts.sum()
        below = np.cumsum(shares)[:-1]
        return float(1 - shares @ shares if self.classifies else 2 * (below * (1 - below)) @ np.diff(labels))


def filled_columns(columns: Sequence[Column], rows: Rows) -> Iterator[Column]:
    """All but the sparse columns that are nearly all 0 in these rows."""
    found = list(dense_columns(columns))
    if isinstance(columns, SparseColumns):
        values = np.bincount(columns.matrix[rows].indices, minlength=len(columns.positions))
        found += columns.positions[values >= _LEAST_FILLED * len(rows)].tolist()
    return (columns[position] for position in sorted(found))


def refuse_column(name: str, evidence: str, remedy: str, pointer: str) -> None:
    _refuse(quoted(name), evidence, remedy, pointer)


def _refuse(quoted_name: str, evidence: str, remedy: str, pointer: str) -> None:
    raise PreconditionFailed(
        f"the column {quoted_name} {evidence}, so it may give away this table's labels and not those of new "
        f"rows. {remedy}",
        pointer,
    )


def _ranks(values: Floats) -> Floats:
    _, members, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[members])
