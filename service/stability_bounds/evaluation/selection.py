"""The rows that an evaluation covers: those that `where` keeps, paired across tables by `match_on`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import listed, quoted
from stability_bounds.evaluation.cells import Cells, stacked
from stability_bounds.evaluation.model_output import Filter, ModelOutput
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.tables.encoding.source import ColumnReference
from stability_bounds.tables.labels import ExactLabels
from stability_bounds.tables.table import SAMPLE_SIZE, Column, Rows, Table, column_names, dense_columns
from stability_bounds.tables.use import used_table
from stability_bounds.tables.values import spell, value_key


@dataclass(frozen=True)
class Source:
    """Some rows of one table."""

    table: Table
    rows: Rows | None
    """None for all rows. Once rows are paired, -1 stands for one that this source lacks."""
    keys: Cells | None = None

    def cells(self, reference: ColumnReference, pointer: str) -> Cells:
        cells = Cells.of(self.table, reference, pointer)
        return cells if self.rows is None else cells.take(self.rows, self.keys)

    def has(self, reference: ColumnReference) -> bool:
        return isinstance(reference, int) or reference in column_names(self.table.columns)


@dataclass(frozen=True)
class Selection:
    options: EvaluationOptions
    tables: dict[str | None, Table]
    """The request's own table under None, and then the models' by their `dataset`."""
    sources: dict[str, Source]
    """All with the same rows in the same order."""

    @property
    def count(self) -> int:
        source = next(iter(self.sources.values()))
        return source.table.rows if source.rows is None else len(source.rows)

    @property
    def is_whole_table(self) -> bool:
        return len(self.tables) == 1 and self.count == self.tables[None].rows

    @property
    def label(self) -> Column | None:
        return None if self.options.label is None else self.cells(self.options.label, "/label").column

    @property
    def output_cells(self) -> list[Cells]:
        """The first column of each model."""
        return [
            self.source_of(one).cells(one.columns[0], f"{pointer}/{one.field}")
            for pointer, one in self.options.outputs.items()
        ]

    @property
    def output_columns(self) -> list[Column]:
        return [cells.column for cells in self.output_cells]

    @cached_property
    def unused(self) -> Table:
        """These rows of the first table's dense columns that the request does not name, and of its samples."""
        source = next(iter(self.sources.values()))
        table, named = source.table, self.options.columns
        columns = [
            one
            for at, one in dense_columns(table.columns).items()
            if not {one.name, at, at - len(table.columns)}.intersection(named)
        ]
        if source.rows is None:
            return replace(table, columns=columns)
        rows = source.rows[source.rows >= 0]
        leading = SAMPLE_SIZE if table.rows <= SAMPLE_SIZE else SAMPLE_SIZE // 2  # which every sample has
        samples = [Cells(one, "").take(rows[rows < min(leading, len(one.numbers))]) for one in table.samples]
        columns = [Cells(one, "").take(rows).column for one in columns]
        return replace(table, rows=len(rows), columns=columns, samples=[one.column for one in samples])

    def source_of(self, output: ModelOutput) -> Source:
        return self.sources[_source_name(output.dataset, output.where)]

    def cells(self, reference: ColumnReference, pointer: str) -> Cells:
        """A column that describes the rows and not a model, such as the label, from any source that has it."""
        sources = list(self.sources.values())
        parts = [source.cells(reference, pointer) for source in sources if source.has(reference)]
        if len(parts) > 1:
            return _agreed(parts)
        return parts[0] if parts else sources[0].cells(reference, pointer)


def select_rows(
    options: EvaluationOptions, table: Table, datasets: Mapping[str, Table] | None = None
) -> Selection:
    tables: dict[str | None, Table] = {None: table}
    tables.update({dataset: (datasets or {})[dataset] for dataset in options.datasets})
    for name, whole in tables.items():
        outputs = [
            column for one in options.outputs.values() if one.dataset == name for column in one.columns
        ]
        tables[name] = used_table(whole, options.columns, outputs)

    # Where each model has a table of its own, the request's table still says which rows there are.
    wanted: dict[str, tuple[str, str | None, Filter]] = {}
    if all(one.dataset is not None for one in options.outputs.values()):
        wanted[_source_name(None, {})] = "", None, {}
    for pointer, one in sorted(options.outputs.items(), key=lambda pair: pair[1].dataset is not None):
        wanted.setdefault(_source_name(one.dataset, one.where), (pointer, one.dataset, one.where))
    sources, unfiltered = {}, set()
    groups: dict[tuple[str | None, str], ExactLabels] = {}  # which many candidates may share
    for name, (pointer, dataset, own) in wanted.items():
        source = Source(tables[dataset], None)
        shared = {
            column: value for column, value in options.where.items() if not dataset or source.has(column)
        }
        if len(shared) < len(options.where):
            unfiltered.add(name)
        for blamed, conditions in (("/where", shared), (f"{pointer}/where", own)):
            for column, value in conditions.items():
                if (dataset, column) not in groups:
                    groups[dataset, column] = Cells.of(tables[dataset], column, blamed).groups()
                source = _kept(source, groups[dataset, column], column, spell(value), blamed)
        sources[name] = source
    if options.match_on is not None:
        sources = _paired(sources, options.match_on, unfiltered)
    return Selection(options, tables, sources)


def _source_name(dataset: str | None, where: Mapping[str, object]) -> str:
    return repr((dataset, sorted(where.items())))


def _kept(source: Source, groups: ExactLabels, column: str, value: str, pointer: str) -> Source:
    position, rows = groups.position(value), source.rows
    rows = np.flatnonzero(groups.codes == position) if rows is None else rows[groups.codes[rows] == position]
    if position < 0 or not len(rows):
        detail = (
            f"no row is left where {quoted(column)} is {quoted(value)}; its values are {listed(groups.names)}"
        )
        raise InputError(detail, pointer)
    return replace(source, rows=rows)


def _paired(sources: dict[str, Source], match_on: ColumnReference, unfiltered: set[str]) -> dict[str, Source]:
    """One row for each key. A table that lacks a column of `where` cannot say that a key passes, so it adds none."""
    parts = [source.cells(match_on, "/match_on") for source in sources.values()]
    for part in parts:
        part.refuse(part.missing, "no key", "Every row needs one, to find its partner")
    keys = stacked(parts)
    identities = keys.identities()
    own_identities = np.split(identities, np.cumsum([len(part.column.numbers) for part in parts])[:-1])
    rows = {}
    for (name, source), part, own in zip(sources.items(), parts, own_identities, strict=True):
        remedy = "Keep one row for each key with `where`, or pair the rows by another column"
        part.refuse(np.bincount(own)[own] > 1, "the key of several rows", remedy)
        rows[name] = np.full(identities.max() + 1, -1)
        rows[name][own] = np.arange(len(own)) if source.rows is None else source.rows
    is_kept = np.any([found >= 0 for name, found in rows.items() if name not in unfiltered], axis=0)
    keys = keys.take(np.unique(identities, return_index=True)[1][is_kept])
    first = next(iter(rows.values()))
    if not all(((first >= 0) & (found >= 0)).any() for found in rows.values()):
        raise InputError(
            f"the models' rows share no value of {keys.name}, so none can be paired", "/match_on"
        )
    return {name: Source(source.table, rows[name][is_kept], keys) for name, source in sources.items()}


def _agreed(parts: Sequence[Cells]) -> Cells:
    """Each row's cell from the first source that has one. The others must have the same, or none."""
    count, whole = len(parts[0].column.numbers), stacked(parts)
    identities, is_present = whole.identities(), ~whole.missing
    chosen = is_present.reshape(-1, count).argmax(axis=0) * count + np.arange(count)
    for at in np.flatnonzero(is_present & (identities != np.tile(identities[chosen], len(parts)))).tolist():
        texts = [whole.text(chosen[at % count]), whole.text(at)]
        if value_key(texts[0]) != value_key(texts[1]):
            raise InputError(
                f"{parts[0].row(at % count)} has both {listed(texts)} as its {whole.name}, so the models' rows are "
                "not the same cases; check `match_on`",
                whole.pointer,
            )
    return whole.take(chosen, parts[0].keys)
