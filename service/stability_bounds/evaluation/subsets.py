"""Which rows belong together, and which belong to each group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stability_bounds.bounds.baselines.bounded_mean.ratio import Pairs
from stability_bounds.bounds.numeric import memo
from stability_bounds.core.errors import InputError, LimitExceeded, PreconditionFailed
from stability_bounds.core.model import Floats, Real
from stability_bounds.core.wording import listed, quoted
from stability_bounds.evaluation.cells import Cells
from stability_bounds.evaluation.metrics import RowRatio
from stability_bounds.evaluation.shuffle import generator, row_digests
from stability_bounds.tables.encoding.source import LabelValue
from stability_bounds.tables.labels import ExactLabels
from stability_bounds.tables.table import Rows, Table
from stability_bounds.tables.values import spell

EMPTY_GROUP = "(empty)"


@dataclass(frozen=True)
class Units:
    of_row: Rows
    divisors: Rows
    """What each unit's sums are divided by: its size or, where rows count equally, the largest possible size."""


def read_units(table: Table, unit: str | int | None, most: int | None) -> Units | None:
    return None if unit is None else units_of(Cells.of(table, unit, "/unit"), most)


def units_of(cells: Cells, most: int | None) -> Units:
    """`most` is the most rows that a unit can have, if rows count equally."""
    cells.refuse(cells.missing, "no unit", "Give a row that stands alone a unit of its own")
    of_row = cells.identities()
    sizes = np.bincount(of_row)
    if most is None:
        return Units(of_row, sizes)
    fault = f"a unit with more than the {most} rows of `most_rows_per_unit`"
    cells.refuse(sizes[of_row] > most, fault, "State a limit that no unit can pass, or leave it out")
    return Units(of_row, np.full(len(sizes), most))


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one column. A row in none of them has the code -1."""

    column: str
    groups: ExactLabels
    is_listed: bool


class Subset:
    """All rows, or some of them. Its methods take arrays with one entry for each of its own rows."""

    def __init__(self, rows: Rows | slice, units: Units | None, units_count_equally: bool = False) -> None:
        """Units do not count equally where rows do, or where some of a unit's rows may lie outside."""
        self.rows, self.units, self.units_count_equally = rows, units, units_count_equally
        self._splits: dict[Grouping, list[Subset]] = {}

    @memo
    def _own_units(self) -> Units:
        """Those that have a row here, numbered from 0."""
        assert self.units is not None
        if isinstance(self.rows, slice):
            return self.units
        members, of_row = np.unique(self.units.of_row[self.rows], return_inverse=True)
        return Units(of_row, self.units.divisors[members])

    @property
    def unit_count(self) -> int | None:
        return None if self.units is None else len(self._own_units.divisors)

    @property
    def weights(self) -> Floats | None:
        """How much each row counts, unless all count alike."""
        return None if self.units is None else 1 / self._own_units.divisors[self._own_units.of_row]

    def per_unit(self, values: Real) -> Real:
        """Each independent unit's share of the values' sum."""
        if self.units is None:
            return values
        units = self._own_units
        # A sum of fractions depends on their order, and the file's order must not show even in the last digit.
        order = np.argsort(values) if values.dtype == np.float64 else slice(None)
        return np.bincount(units.of_row[order], values[order], len(units.divisors)) / units.divisors

    def pairs(self, ratio: RowRatio) -> Pairs:
        """One pair for each independent unit, from a ratio over all the table's rows."""
        return Pairs.of(self.per_unit(ratio.a[self.rows]), self.per_unit(ratio.b[self.rows]))

    def split(self, grouping: Grouping) -> list["Subset"]:
        if grouping not in self._splits:
            parts = self.rows_by_code(grouping.groups.codes[self.rows], len(grouping.groups.names))
            count_equally = self.units_count_equally and not grouping.is_listed
            self._splits[grouping] = [Subset(rows, self.units, count_equally) for rows in parts]
        return self._splits[grouping]

    def rows_by_code(self, codes: Rows, count: int) -> list[Rows]:
        """The table's rows that have each code from 0 to `count` - 1."""
        codes = np.where(codes < count, codes, -1).astype(np.int16)  # which sorts in linear time
        order = np.argsort(codes, kind="stable")
        rows = order if isinstance(self.rows, slice) else self.rows[order]
        return np.split(rows, np.cumsum(np.bincount(codes + 1, minlength=count + 1)))[1:-1]

    def one_row_of_each_unit(self, columns: Sequence[Real], seed: int) -> Rows | slice:
        """At most one, and each with the probability that is its weight. `columns` seed the draw."""
        if self.units is None:
            return slice(None)
        units, columns = self._own_units, [*columns, self.weights]
        digests, unit_digests = row_digests(columns), np.zeros(len(units.divisors), np.uint64)
        np.add.at(unit_digests, units.of_row, digests)
        unit_order = np.argsort(unit_digests)
        ranks = np.argsort(unit_order)[units.of_row]
        by_digest, sizes = np.argsort(digests), np.bincount(ranks, minlength=len(unit_order))
        # A stable sort by rank, as one quick sort of keys that end in the position.
        by_unit = by_digest[np.sort(ranks[by_digest] * len(ranks) + np.arange(len(ranks))) % len(ranks)]
        slots = generator(seed, [column[by_unit] for column in columns]).integers(units.divisors[unit_order])
        drawn: Rows = by_unit[(np.cumsum(sizes) - sizes + slots)[slots < sizes]]
        return drawn


def read_grouping(cells: Cells, wanted: Sequence[LabelValue] | None, most: int, remedy: str) -> Grouping:
    """`wanted` lists the groups. `most` is the limit on their number, and `remedy` says how to keep to it."""
    column = cells.column
    # Counting comes first, since naming a great many values takes seconds.
    values = (column.numbers if column.codes is None else column.codes)[~cells.missing]
    count = len(wanted) if wanted else 1 + np.count_nonzero(np.diff(np.sort(values)))
    if count <= most:
        found = _with_empty_group(cells.groups())
        groups = found if wanted is None else listed_groups(found, wanted)
        if groups.codes.max() < 0:
            detail = f"no row is in a listed group of {cells.name}, whose values are {listed(found.names)}"
            raise InputError(detail, "/groups")
        count = len(groups.names)
    if count > most:
        raise LimitExceeded(f"the column {cells.name} has {count:,} groups, and {remedy}", cells.pointer)
    return Grouping(column.name, groups, is_listed=wanted is not None)


def _with_empty_group(found: ExactLabels) -> ExactLabels:
    if (found.codes >= 0).all():
        return found
    return ExactLabels([*found.names, EMPTY_GROUP], np.where(found.codes < 0, len(found.names), found.codes))


def listed_groups(found: ExactLabels, wanted: Sequence[LabelValue]) -> ExactLabels:
    """The wanted groups in their order, each once and as the rows spell it."""
    by_text = {name: at for at, name in enumerate(found.names)}  # which spares most of them a search
    positions = [by_text[spell(one)] if spell(one) in by_text else found.position(one) for one in wanted]
    named = {
        found.names[at] if at >= 0 else spell(one): at for one, at in zip(wanted, positions, strict=True)
    }
    codes = np.full(len(found.names) + 1, -1)
    codes[list(named.values())] = np.arange(len(named))
    return ExactLabels(list(named), codes[found.codes])


def refuse_split_units(grouping: Grouping, units: Units | None, cells: Cells, consequence: str) -> None:
    if units is None:
        return
    group_of_unit = np.empty(len(units.divisors), np.int64)
    group_of_unit[units.of_row] = grouping.groups.codes
    if (elsewhere := group_of_unit[units.of_row] != grouping.groups.codes).any():
        raise PreconditionFailed(
            f"the unit of {cells.row(int(elsewhere.argmax()))} lies in several groups of {quoted(grouping.column)}, "
            f"so {consequence}. These rows have {listed(grouping.groups.names)}",
            cells.pointer,
        )
