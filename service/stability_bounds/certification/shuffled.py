"""The rows and columns that a certificate starts from, and what in them would make it false.

The pilot's rows decide what is left out. The other rows can only cause a refusal.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.model import LARGEST_INTEGER
from stability_bounds.core.wording import quoted
from stability_bounds.evaluation.subsets import Units, read_units
from stability_bounds.tables.checks import has_fractions
from stability_bounds.tables.copies import refuse_copies, row_digests
from stability_bounds.tables.encoding.cells import present
from stability_bounds.tables.encoding.features import Encoding
from stability_bounds.tables.encoding.labels import ClassLabels, NumberLabels
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.identifiers import unnamed_indexes
from stability_bounds.tables.leaks import EXCLUDE_OR_KEEP, LabelledRows, refuse_column
from stability_bounds.tables.shuffle import table_generator
from stability_bounds.tables.table import Column, Rows, Table, column_names, join_columns, select_columns

FEWEST_ROWS = 10
_MOST_GRADES = 30


@dataclass(frozen=True)
class Shuffled:
    """A table's labelled rows in random order. Where there are units, those are shuffled, and stay whole."""

    source: TableSource
    target: Column
    inputs: Sequence[Column]
    indexes: set[str]
    """The columns that look like a data frame's unnamed index."""
    rows: Rows
    draws_seed: int
    units: Units | None

    def unit_edges(self, rows: Rows) -> Rows:
        """Where each unit starts among these shuffled rows, and where the last ends. By default a row is a unit."""
        if self.units is None:
            return np.arange(len(rows) + 1)
        return np.flatnonzero(np.diff(self.units.of_row[rows], prepend=-1, append=-1))

    @cached_property
    def _edges(self) -> Rows:
        return self.unit_edges(self.rows)

    @property
    def size(self) -> int:
        """In units. Sizes in rows would make the pilot depend on how many rows the other units have."""
        return len(self._edges) - 1

    def first(self, size: int) -> Rows:
        return self.rows[: self._edges[size]]

    def after(self, size: int) -> Rows:
        return self.rows[self._edges[size] :]

    def without_repeats_in_a_unit(self, columns: Sequence[Column]) -> Rows:
        """In the file's order. Such repeats do no harm, since a unit is never split."""
        rows = np.sort(self.rows)
        if self.units is None:
            return rows
        digests = row_digests(join_columns(columns, [_as_column(self.units)]), rows)
        return np.sort(rows[np.unique(digests, return_index=True)[1]])

    def identifiers(self, labels: ClassLabels | NumberLabels, rows: Rows) -> dict[str, str]:
        """The inputs that `rows` show to number the rows, each with the evidence."""
        kept = self.source.types
        unnamed = (
            named_columns(self.inputs, (self.indexes - kept.keys()).__contains__) if self.indexes else []
        )
        found = {
            c.name: "has no name, like a data frame's index"
            for c in unnamed
            if not has_fractions(c.numbers[rows])
        }
        if (
            self.units is not None
        ):  # a second number for the same units repeats within each, which hides the evidence
            found = self.independent(labels, rows).identifiers(self.inputs, kept) | found
        return self._with_targets(labels, rows).identifiers(self.inputs, kept) | found

    def independent(self, labels: ClassLabels | NumberLabels, rows: Rows) -> LabelledRows:
        """One of `rows` for each unit."""
        return self._with_targets(labels, rows[self.unit_edges(rows)[:-1]])

    def _with_targets(self, labels: ClassLabels | NumberLabels, rows: Rows) -> LabelledRows:
        return LabelledRows(
            rows, labels.encode(self.target, rows), isinstance(labels, ClassLabels), self._grades
        )

    @cached_property
    def _grades(self) -> int:
        count = len(self.target.levels) or len(np.unique(self.target.numbers[self.rows]))
        return count if count <= _MOST_GRADES else 0

    def refuse_leaks(self, labels: ClassLabels | NumberLabels, encoding: Encoding) -> dict[str, float]:
        """Gives the skill of each column that the model uses.

        Leaving out a column because of certified rows would be a choice that depends on them.
        """
        used = encoding.column_types()
        remedy = f"{EXCLUDE_OR_KEEP}. If it tells which rows belong together, name it as `unit`"
        for name, evidence in self.identifiers(labels, self.rows).items():
            if name in used:
                refuse_column(name, evidence, EXCLUDE_OR_KEEP, "/data/exclude")
        columns = named_columns(self.inputs, used.__contains__)
        return self.independent(labels, self.rows).refuse_leaks(
            columns, self.source.types, remedy, "/data/exclude"
        )

    def refuse_copies(self, labels: ClassLabels | NumberLabels, encoding: Encoding) -> None:
        """Rows count as copies if they agree in all that the model uses, whatever their identifiers."""
        columns = named_columns(self.inputs, encoding.column_types().__contains__)
        with_target = join_columns(columns, [self.target])
        rows = self.without_repeats_in_a_unit(with_target)
        if isinstance(labels, ClassLabels):
            classes = labels.encode(self.target, rows)
            groups = {f"the class {quoted(name)}": classes == at for at, name in enumerate(labels.classes)}
        else:
            columns, groups = with_target, {"the table": np.ones(len(rows), bool)}
        refuse_copies(columns, rows, groups, "/data/dataset")


def shuffle(
    source: TableSource,
    table: Table,
    seed: int,
    unit: str | int | None = None,
    most_rows_per_unit: int | None = None,
) -> Shuffled:
    """Given which rows have a label, those are i.i.d. from the rows that have one. So are units."""
    target, inputs, labelled, units = labelled_rows(source, table, unit, most_rows_per_unit)
    indexes = unnamed_indexes(table)  # which some formats save and others do not
    hashed = join_columns([target], without_columns(inputs, indexes))
    rng = table_generator(seed, hashed if units is None else join_columns(hashed, [_as_column(units)]))
    rows = rng.permutation(labelled)
    if units is not None:
        rows = rows[np.argsort(rng.permutation(len(units.divisors))[units.of_row[rows]], kind="stable")]
    return Shuffled(source, target, inputs, indexes, rows, int(rng.integers(LARGEST_INTEGER)), units)


def labelled_rows(
    source: TableSource, table: Table, unit: str | int | None, most_rows_per_unit: int | None
) -> tuple[Column, Sequence[Column], Rows, Units | None]:
    """The target, the inputs, the rows that have a label, and their units."""
    if unit is not None:
        if table.position(unit, "/unit") == table.position(source.target, "/data/target"):
            raise InputError("the unit cannot be the target", "/unit")
        source = source.model_copy(update={"exclude": [*source.exclude, unit]})
    target, inputs = source.columns(table)
    labelled = np.flatnonzero(present(target, np.arange(table.rows)))
    units = _labelled_units(table, labelled, unit, most_rows_per_unit)
    size, counted = (len(labelled), "rows") if units is None else (len(units.divisors), "units")
    if size < FEWEST_ROWS:
        detail = f"a certificate needs {FEWEST_ROWS} {counted} with a label, and the table has {size}"
        raise PreconditionFailed(detail, "/data/dataset" if units is None else "/unit")
    return target, inputs, labelled, units


def named_columns(columns: Sequence[Column], is_wanted: Callable[[str], bool]) -> Sequence[Column]:
    """Sparse ones stay sparse."""
    positions = [position for position, name in enumerate(column_names(columns)) if is_wanted(name)]
    return columns if len(positions) == len(columns) else select_columns(columns, positions)


def without_columns(columns: Sequence[Column], names: Collection[str]) -> Sequence[Column]:
    return named_columns(columns, lambda name: name not in names) if names else columns


def _labelled_units(table: Table, labelled: Rows, unit: str | int | None, most: int | None) -> Units | None:
    """Of the labelled rows alone, and numbered as they appear, so that no format's spelling of them matters."""
    if (units := read_units(table, unit, most)) is None:
        return None
    _, first, members = np.unique(units.of_row[labelled], return_index=True, return_inverse=True)
    of_row = np.full(table.rows, -1)
    of_row[labelled] = np.argsort(np.argsort(first))[members]
    return Units(of_row, np.bincount(of_row[labelled]) if most is None else np.full(len(first), most))


def _as_column(units: Units) -> Column:
    return Column("unit", "number", units.of_row.astype(np.float64))
