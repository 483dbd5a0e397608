"""One numbering of the classes, for the labels and for every model's predictions."""

from collections.abc import Iterator, Sequence

import numpy as np

from stability_bounds.bounds.numeric import memo
from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.model import Real
from stability_bounds.core.wording import counted, listed, quoted
from stability_bounds.evaluation.cells import Cells
from stability_bounds.evaluation.findings import EvaluationNote
from stability_bounds.evaluation.metrics import METRICS
from stability_bounds.evaluation.model_output import WHY_CLIP
from stability_bounds.evaluation.request import EvaluationOptions, has_usual_positive
from stability_bounds.evaluation.subsets import Grouping
from stability_bounds.tables.checks import similar_labels
from stability_bounds.tables.encoding.source import MOST_CLASSES, LabelValue
from stability_bounds.tables.labels import ExactLabels, match_labels
from stability_bounds.tables.table import Column, Rows
from stability_bounds.tables.values import plain_number, spell

_OTHER_CLASSES = "(other)"
_MANY_NUMBERS = 5
_EITHER_WAY = {"auc", "brier"}  # the same whichever of two probabilities is the score


class Classes:
    """The labels that rows have come first in `names`. Beside a score, every model is one class against the rest."""

    def __init__(self, options: EvaluationOptions, labels: Cells, predictions: dict[str, Cells]) -> None:
        self._options, self._label_cells, self._predictions = options, labels, predictions
        listings = {pointer: one.classes for pointer, one in options.outputs.items() if one.classes}
        if labels.column.name in options.groups:
            listings["/groups"] = options.groups[labels.column.name]
        columns = [*(cells.column for cells in predictions.values()), *map(_as_column, listings.values())]
        self.names, self.true, found = match_labels(labels.column, columns, "/label")
        self._present = self.names[: self.true.max() + 1]
        self.predicted = dict(zip(predictions, found, strict=False))
        self.of_columns = dict(zip(listings, found[len(predictions) :], strict=True))
        for pointer in listings:
            self._check_listing(pointer)
        listed_codes = [self.of_columns["/groups"]] if "/groups" in listings else self.of_columns.values()
        self._listed = list(dict.fromkeys(code for codes in listed_codes for code in codes.tolist()))
        self.is_binary = "score" in options.kinds
        self.positive = self._positive()
        self.labels = self._renumbered(self.true)
        self.positive_class = int(
            self._renumbered(np.array([-1 if self.positive is None else self.positive]))[0]
        )

    def as_outputs(self, predicted: Rows) -> Real:
        """Numbered as `labels` are. A missing prediction is a false alarm if it can be, and else a miss."""
        codes, missing = self._renumbered(predicted), predicted < 0
        if not missing.any():
            return codes
        if_positive = 0 if self.is_binary else -1
        return np.where(
            missing, np.where(self.labels == self.positive_class, if_positive, self.positive_class), codes
        )

    @memo
    def grouping(self) -> Grouping:
        """The classes that the request or a model lists, or else those that the rows have."""
        column = self._label_cells.column.name
        if self.is_binary:
            known = self._listed or range(len(self._present))
            others = [self.names[code] for code in known if code != self.positive]
            positive = [*self.names, "1"][self.positive or 0]
            names = [others[0] if len(others) == 1 else _OTHER_CLASSES, positive]
            return Grouping(column, ExactLabels(names, self.labels), is_listed=True)
        names = [self.names[code] for code in self._listed] or self._present
        if len(names) > MOST_CLASSES:
            detail = f"{quoted(column)} has {len(names):,} classes, and the limit is {MOST_CLASSES:,}"
            raise LimitExceeded(detail, "/label")
        codes = np.where(self.labels < len(names), self.labels, -1)
        return Grouping(column, ExactLabels(names, codes), is_listed=bool(self._listed))

    def notes(self) -> Iterator[EvaluationNote]:
        if self.is_binary and len(self._present) > 2:
            detail = (
                "A score tells one class from the rest, so to confuse two negative labels is no error here."
            )
            yield EvaluationNote(kind="one_against_rest", detail=detail)
        if self.predicted and (alike := similar_names(self.names)):
            detail = f"{listed(alike[0])} differ only in case, spaces or a full stop, and count as different labels."
            yield EvaluationNote(kind="similar_labels", detail=detail)
        for pointer, predicted in self.predicted.items():
            label_counts = np.bincount(self.true, minlength=len(self.names))
            counts = np.bincount(predicted + 1, minlength=len(self.names) + 1)[1:]
            name = self._predictions[pointer].name
            is_unknown = (label_counts == 0) & (counts > 0)
            is_unknown[self._listed] = False
            if is_unknown.any():
                such = counted(int(counts[is_unknown].sum()), "such predictions")
                detail = (
                    f"No row has the label {self._named(is_unknown)}, so the {such} "
                    f"in {name} {'count as negative' if self.is_binary else 'can only be wrong'}."
                )
                if self._predictions[pointer].column.type == "number" and is_unknown.sum() > _MANY_NUMBERS:
                    detail += f" For a regression, give `clip`: {WHY_CLIP}."
                yield EvaluationNote(kind="unmatched_predictions", detail=detail)
            if (is_missed := (label_counts > 1) & (counts == 0)).any():
                detail = (
                    f"{name} never predicts {self._named(is_missed)}, the label of "
                    f"{counted(int(label_counts[is_missed].sum()), 'rows')}. If that marks rows to ignore, remove them."
                )
                yield EvaluationNote(kind="unpredicted_labels", detail=detail)

    def _named(self, chosen: Real) -> str:
        return listed([self.names[code] for code in np.flatnonzero(chosen).tolist()])

    def _renumbered(self, codes: Rows) -> Real:
        """So that a class's code is its position in `grouping`."""
        if self.is_binary:
            return (codes == self.positive).view(np.int8)
        if not self._listed:
            return codes
        order = np.append(self._listed, np.setdiff1d(np.arange(len(self.names) + 1), self._listed))
        return np.append(np.argsort(order), -1)[codes]

    def _check_listing(self, pointer: str) -> None:
        codes, output = self.of_columns[pointer], self._options.outputs.get(pointer)
        blamed = pointer if output is None else f"{pointer}/classes"
        if len(set(codes.tolist())) < len(codes):
            raise InputError("a class is listed twice", blamed)
        if codes.min() >= len(self._present):
            raise InputError(f"no listed class is one of the labels, {listed(self._present)}", blamed)
        if output is not None and output.probabilities is not None:
            remedy = "Give it a column of probabilities too, even if that is 0 throughout"
            self._label_cells.refuse(~np.isin(self.true, codes), "not one of the model's `classes`", remedy)

    def _positive(self) -> int | None:
        """The positive label's position among the names, or one that no row has."""
        options = self._options
        needing = {name for name in options.reported_metrics if METRICS[name].needs_positive}
        if not needing and not self.is_binary:
            return None
        for pointer, cells in self._predictions.items():
            given = self.predicted[pointer][self.predicted[pointer] >= 0]
            if len(given) and given.min() >= len(self._present) > 1:
                detail = f"no prediction in {cells.name} is one of the labels, {listed(self._present)}"
                raise InputError(detail, cells.pointer)
        if options.positive is not None:
            return positive_among(self.names, options.positive, len(self._present))
        if has_usual_positive([*{*self._present, *(self.names[code] for code in self._listed)}]):
            position = ExactLabels(self.names, self.true).position(1)
            return position if position >= 0 else len(self.names)
        has_no_side = all(
            len(one.probabilities or ()) == 2 and one.threshold is None for one in options.outputs.values()
        )
        if has_no_side and needing <= _EITHER_WAY:
            return int(next(iter(self.of_columns.values()))[1])
        raise InputError(
            f"say which label is `positive`: the labels are {listed(self._present)}", "/positive"
        )


def positive_among(names: list[str], positive: LabelValue | None, present: int | None = None) -> int:
    """The position of the label that a request names. Rows have the first `present` of the names."""
    assert positive is not None
    position = ExactLabels(names, np.empty(0, np.int64)).position(positive)
    if not 0 <= position < len(names[:present]):
        detail = (
            f"no row has the positive label {quoted(spell(positive))}: they are {listed(names[:present])}"
        )
        raise InputError(detail, "/positive")
    for alike in similar_names(names):
        if names[position] in alike:
            raise InputError(
                f"{listed(alike)} could all be the positive label; spell it one way", "/positive"
            )
    return position


def similar_names(names: list[str]) -> list[list[str]]:
    return similar_labels(Column("", "category", np.empty(0), levels=names))


def _as_column(classes: Sequence[LabelValue]) -> Column:
    texts = [spell(one).strip() for one in classes]
    numbers = np.array([float(plain_number(text) or "nan") for text in texts])
    is_text = all(isinstance(one, str) for one in classes)
    return Column(
        "classes", "category", numbers, np.arange(len(texts), dtype=np.int32), texts, declared=is_text
    )
