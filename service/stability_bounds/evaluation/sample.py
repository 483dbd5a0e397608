"""An evaluation's rows with their outputs, units, groups and folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stability_bounds.core.errors import InputError, PreconditionFailed
from stability_bounds.core.wording import listed, quoted
from stability_bounds.evaluation.metrics import METRICS, PER_CLASS_METRICS, Flags, MetricName
from stability_bounds.evaluation.outputs import OutputReader
from stability_bounds.evaluation.request import MOST_GROUPS
from stability_bounds.evaluation.selection import Selection
from stability_bounds.evaluation.subsets import Grouping, Subset, read_grouping, refuse_split_units, units_of
from stability_bounds.tables.encoding.source import MOST_CLASSES, ColumnReference

MOST_FOLDS = 100


@dataclass(frozen=True)
class Breakdown:
    """Groups that get intervals of their own."""

    grouping: Grouping
    metrics: Sequence[MetricName]
    is_per_class: bool = False
    """Whether each group is a class that is taken as the positive one, and not a part of the rows."""


class Sample:
    def __init__(self, selection: Selection) -> None:
        self.selection, self.options = selection, selection.options
        options, self._reader = self.options, OutputReader(selection)
        units = None
        if options.unit is not None:
            units = units_of(selection.cells(options.unit, "/unit"), options.most_rows_per_unit)
        self.whole = Subset(slice(None), units, units_count_equally=options.most_rows_per_unit is None)
        self._label = None if options.label is None else selection.cells(options.label, "/label")
        self.breakdowns = self._read_by()
        self.folds, self.averaged = self._read_folds(), None
        self.outputs, self.notes = self._reader.read(), self._reader.notes
        if options.average_over is not None:
            remedy = f"the limit is {MOST_CLASSES:,}"
            self.averaged = self._grouping(options.average_over, "/average_over", MOST_CLASSES, remedy)
            self._refuse_empty_groups(self.averaged)
        self.classes = self._read_classes()
        if options.per_class and self.classes is not None:
            self.breakdowns.append(Breakdown(self.classes, PER_CLASS_METRICS, is_per_class=True))
        if unused := options.groups.keys() - {one.column for one in self.groupings_in_use()}:
            raise InputError(f"`groups` lists {listed(sorted(unused))}, which `by` does not name", "/groups")

    def groupings_in_use(self) -> list[Grouping]:
        groupings = [*(one.grouping for one in self.breakdowns), self.averaged, self.classes]
        return [one for one in dict.fromkeys(groupings) if one is not None]

    def _grouping(self, reference: ColumnReference, pointer: str, most: int, remedy: str) -> Grouping:
        cells = self.selection.cells(reference, pointer)
        grouping = read_grouping(cells, self.options.groups.get(cells.column.name), most, remedy)
        if not grouping.is_listed:
            consequence = "the groups cannot be read from the data; list them in `groups`"
            refuse_split_units(grouping, self.whole.units, cells, consequence)
        return grouping

    def _read_by(self) -> list[Breakdown]:
        found: dict[str, Breakdown] = {}
        remedy = (
            f"the limit for all of `by` is {MOST_GROUPS}; merge values, or list those that matter in `groups`"
        )
        for at, reference in enumerate(self.options.by):
            if (column := self.selection.cells(reference, f"/by/{at}").column.name) in found:
                continue
            room = MOST_GROUPS - sum(len(one.grouping.groups.names) for one in found.values())
            metrics = self.options.reported_metrics
            if self._label is not None and column == self._label.column.name:
                # Within one class, precision, recall and AUC mean nothing.
                metrics = [name for name in metrics if METRICS[name].is_mean]
            if not metrics:
                raise InputError(
                    "none of the metrics means anything within one class; add error or accuracy", "/metrics"
                )
            found[column] = Breakdown(self._grouping(reference, f"/by/{at}", room, remedy), metrics)
        return list(found.values())

    def _read_folds(self) -> Grouping | None:
        if self.options.fold is None:
            return None
        cells = self.selection.cells(self.options.fold, "/fold")
        cells.refuse(cells.missing, "no fold")
        folds = read_grouping(cells, None, MOST_FOLDS, f"the limit is {MOST_FOLDS} folds")
        consequence = "a model was tested on a unit that it was trained on; deal whole units to the folds"
        refuse_split_units(folds, self.whole.units, cells, consequence)
        return folds

    def _read_classes(self) -> Grouping | None:
        options, metrics = self.options, self.options.reported_metrics
        if not options.per_class and not any(METRICS[name].over_classes for name in metrics):
            return None
        assert self._label is not None
        classes = self._reader.classes.grouping
        is_plain = self.whole.units is None and self.folds is None
        remedy = "list them in the model's `classes`"
        if not classes.is_listed and ("macro_f1" in metrics or (options.per_class and not is_plain)):
            raise PreconditionFailed(
                f"{'macro F1' if 'macro_f1' in metrics else 'with units or folds, `per_class`'} needs classes that "
                f"were fixed without these rows, so {remedy}. These rows have {listed(classes.groups.names, 20)}",
                "/label",
            )
        if "balanced_accuracy" in metrics:
            self._label.refuse(
                classes.groups.codes < 0, "no listed class", "Balanced accuracy needs them all"
            )
            _refuse_empty(classes, np.ones(self.selection.count, bool), "rows", "/label")
            if not classes.is_listed:
                consequence = f"the classes cannot be read from the data; {remedy}"
                refuse_split_units(classes, self.whole.units, self._label, consequence)
        return classes

    def _refuse_empty_groups(self, averaged: Grouping) -> None:
        outputs = next(iter(self.outputs.values()))
        _refuse_empty(averaged, np.ones(self.selection.count, bool), "rows", "/average_over")
        metrics = set(self.options.reported_metrics)
        if metrics & {"recall", "auc"}:
            _refuse_empty(averaged, outputs.positive, "positives", "/average_over")
        if metrics & {"false_positive_rate", "auc"}:
            _refuse_empty(averaged, ~outputs.positive, "negatives", "/average_over")


def _refuse_empty(grouping: Grouping, counted: Flags, what: str, pointer: str) -> None:
    names = grouping.groups.names
    sizes = np.bincount(grouping.groups.codes[counted] + 1, minlength=len(names) + 1)[1:]
    if empty := [names[at] for at in np.flatnonzero(sizes == 0).tolist()]:
        raise PreconditionFailed(
            f"there are no {what} where {quoted(grouping.column)} is {listed(empty)}, so the mean over its values "
            "cannot be measured; add such rows, or list only the other values in `groups`",
            pointer,
        )
