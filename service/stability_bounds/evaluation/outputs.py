"""Reads the labels and the models' outputs. A cell that cannot be used is refused, and never dropped."""

from dataclasses import dataclass, field, replace

import numpy as np

from stability_bounds.bounds.numeric import memo
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats
from stability_bounds.core.wording import counted, listed, quoted
from stability_bounds.evaluation.cells import Cells
from stability_bounds.evaluation.classes import Classes, positive_among
from stability_bounds.evaluation.findings import EvaluationNote, NoteKind
from stability_bounds.evaluation.metrics import CLASSIFIERS, Flags, Outputs
from stability_bounds.evaluation.model_output import WHY_CLIP, ModelOutput
from stability_bounds.evaluation.selection import Selection
from stability_bounds.tables.encoding.cells import with_markers_as_values
from stability_bounds.tables.labels import exact_labels
from stability_bounds.tables.values import spell

_EVERY_ROW = "Every row needs one, since leaving rows out would bias the metrics"
_ROUNDING_OF_A_SUM = 0.05
_NEEDS_NO_THRESHOLD = {"auc", "brier", "log_loss"}


@dataclass
class OutputReader:
    selection: Selection
    notes: list[EvaluationNote] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._options = self.selection.options

    def read(self) -> dict[str, Outputs]:
        """By the names that the answer's `of` gives the models."""
        read = {
            "prediction": self._classifier,
            "score": self._scores,
            "probabilities": self._probabilities,
            "regression": self._errors,
            "value": self._values,
        }
        stated = {pointer: read[one.kind](one, pointer) for pointer, one in self._options.outputs.items()}
        if costs := self._options.costs:
            both = costs.false_positive, costs.false_negative
            stated = {pointer: replace(outputs, costs=both) for pointer, outputs in stated.items()}
        columns = {
            pointer: self._cells(one, pointer).column for pointer, one in self._options.outputs.items()
        }
        found = {}
        for name, (_, pointer, threshold) in self._options.evaluated.items():
            found[name] = stated[pointer]
            if threshold is not None:
                found[name] = replace(found[name], threshold=columns[pointer].nearest(threshold))
        return found

    @memo
    def classes(self) -> Classes | None:
        if not self._options.kinds <= set(CLASSIFIERS):
            return None
        predictions = {
            pointer: self._predicted_classes(one, pointer)
            for pointer, one in self._options.outputs.items()
            if one.prediction is not None
        }
        classes = Classes(self._options, self._labels, predictions)
        self.notes += classes.notes()
        return classes

    @memo
    def _labels(self) -> Cells:
        assert self._options.label is not None
        labels = self.selection.cells(self._options.label, "/label")
        # A label that the request names is a value, even if it is NA.
        named = [self._options.positive, *(self._options.first.classes or ())]
        column = with_markers_as_values(labels.column, [spell(one) for one in named if one is not None])
        labels = replace(labels, column=column)
        labels.refuse(labels.missing, "no label", _EVERY_ROW)
        return labels

    def _cells(self, output: ModelOutput, pointer: str, at: int = 0) -> Cells:
        return self.selection.source_of(output).cells(output.columns[at], f"{pointer}/{output.field}")

    def _predicted_classes(self, output: ModelOutput, pointer: str) -> Cells:
        """One fraction is a wrong answer. Where most are, the column holds no classes."""
        cells = self._cells(output, pointer, -1)
        numbers = cells.column.numbers
        fractions = np.floor(numbers) < numbers
        if cells.column.type == "number" and 2 * np.count_nonzero(fractions) > len(numbers):
            is_label = np.isin(numbers[fractions], self._labels.column.numbers)
            if 2 * np.count_nonzero(~is_label) > len(numbers):
                raise InputError(
                    f"{cells.name} holds mostly fractions, and a prediction is a class. Give classes, not probabilities, "
                    f"or evaluate those as a `score`. For a regression, give `clip`: {WHY_CLIP}",
                    cells.pointer,
                )
        return cells

    def _classifier(self, output: ModelOutput, pointer: str) -> Outputs:
        assert self.classes is not None
        outputs = Outputs(self.classes.labels, positive_class=self.classes.positive_class)
        if output.clip is not None:
            outputs = replace(outputs, range=(0.0, output.clip), clip=output.clip)
        if output.prediction is None:
            return outputs
        predicted = self.classes.predicted[pointer]
        self._admitted(self._cells(output, pointer, -1), predicted < 0)
        return replace(outputs, predictions=self.classes.as_outputs(predicted))

    def _scores(self, output: ModelOutput, pointer: str) -> Outputs:
        outputs, metrics = self._classifier(output, pointer), set(self._options.reported_metrics)
        cells, of_label = self._cells(output, pointer), None
        if output.probabilities is None:
            scores = cells.numbers("Name a column of classes as `prediction`")
        else:
            scores, of_label, _ = self._by_class(output, pointer)
        improbable = (scores < 0) | (scores > 1)
        if metrics & {"brier", "log_loss"}:
            cells.refuse(improbable, "outside [0, 1]", "The Brier score and the log loss need probabilities")
        uses_threshold = bool(metrics - _NEEDS_NO_THRESHOLD) or self._options.per_class
        if uses_threshold and output.threshold in (None, "choose"):
            remedy = "State the `threshold`, since the default and the usual grid suit only probabilities"
            cells.refuse(improbable, "outside [0, 1]", remedy)
        missing = self._admitted(cells, np.isnan(scores))
        if "log_loss" in metrics:
            of_label = np.where(outputs.positive, scores, 1 - scores) if of_label is None else of_label
            outputs = replace(outputs, values=_log_loss(of_label))
        if output.thresholds:
            _refuse_other_scale(cells, max(output.thresholds), "threshold")
        elif uses_threshold and output.prediction is None:
            self._check_threshold(
                cells, output.threshold if isinstance(output.threshold, float) else 0.5, scores
            )
        if missing.any():
            is_high = {"wrong": ~outputs.positive, "highest": True}.get(
                self._options.missing_outputs or "", False
            )
            scores = np.where(missing, np.where(is_high, np.inf, -np.inf), scores)
        return replace(outputs, scores=scores)

    def _check_threshold(self, cells: Cells, threshold: float, scores: Floats) -> None:
        _refuse_other_scale(cells, threshold, "threshold")
        nearest = cells.column.nearest(threshold)
        if not (scores >= nearest).any() or not (scores < nearest).any():
            self._note(
                "one_sided_threshold",
                f"{'No' if (scores < nearest).any() else 'Every'} score in {cells.name} reaches the threshold of "
                f"{threshold:g}, so it predicts one class for all rows. Check that this is the threshold that you meant.",
            )

    def _probabilities(self, output: ModelOutput, pointer: str) -> Outputs:
        outputs = self._classifier(output, pointer)
        assert self.classes is not None
        scores, of_label, columns = self._by_class(output, pointer)
        missing = self._admitted(self._cells(output, pointer), np.isnan(scores))
        codes = self.classes.of_columns[pointer]
        if output.prediction is None:
            likeliest, highest = np.full(len(scores), -1), np.full(len(scores), -1.0)
            for code, column in zip(codes, columns, strict=True):
                likeliest[column > highest] = code
                np.fmax(highest, column, out=highest)
            outputs = replace(outputs, predictions=self.classes.as_outputs(np.where(missing, -1, likeliest)))
        if self._options.top_k is not None:
            # Of classes that tie, the later ranks higher, as in scikit-learn.
            ahead, is_later = np.zeros(len(scores), np.int16), np.zeros(len(scores), bool)
            for code, column in zip(codes, columns, strict=True):
                ahead += (column > of_label) | (is_later & (column == of_label))
                is_later |= self.classes.true == code
            outputs = replace(outputs, in_top_k=(ahead < self._options.top_k) & is_later & ~missing)
        scores = np.where(missing, np.where(outputs.positive, -np.inf, np.inf), scores)
        return replace(outputs, scores=scores, values=_log_loss(of_label))

    def _by_class(self, output: ModelOutput, pointer: str) -> tuple[Floats, Floats, list[Floats]]:
        """Each row's probability of the positive class and of its label, NaN if any is missing, and all columns."""
        assert self.classes is not None
        true, columns = self.classes.true, []
        total, of_positive, of_label = np.zeros((3, len(true)))
        for at, code in enumerate(self.classes.of_columns[pointer].tolist()):
            cells = self._cells(output, pointer, at)
            columns.append(column := cells.numbers())
            cells.refuse(
                (column < 0) | (column > 1), "no probability", "Turn logits into probabilities first"
            )
            total += column
            np.copyto(of_label, column, where=true == code)
            of_positive = column if code == self.classes.positive else of_positive
        if (is_off := np.abs(total - 1) > _ROUNDING_OF_A_SUM).any():
            index = int(is_off.argmax())
            detail = f"the probabilities of {cells.row(index)} add up to {total[index]:.3g}; give a column for every class"
            raise InputError(detail, cells.pointer)
        missing = np.isnan(total)
        return np.where(missing, np.nan, of_positive), np.where(missing, np.nan, of_label), columns

    def _errors(self, output: ModelOutput, pointer: str) -> Outputs:
        assert output.clip is not None
        cells, remedy = self._cells(output, pointer), "With `clip` it is regression, which needs numbers"
        predicted = cells.numbers(remedy)
        for one in (cells, self._labels):
            _refuse_other_scale(one, output.clip, "clip")
        missing = self._admitted(cells, np.isnan(predicted))
        with np.errstate(over="ignore"):
            errors = np.abs(predicted - self._labels.numbers(remedy))
        # A missing prediction, however it is counted, errs by the whole clip.
        return Outputs(values=np.where(missing, np.inf, errors), range=(0.0, output.clip), clip=output.clip)

    def _values(self, output: ModelOutput, pointer: str) -> Outputs:
        assert output.range is not None
        cells, (low, high) = self._cells(output, pointer), output.range
        remedy = "For words such as pass and fail, name the one that counts as 1 as `positive`"
        values = cells.numbers(remedy) if self._options.positive is None else self._passes(cells)
        _refuse_other_scale(cells, high, "range")
        is_outside = (values < cells.column.nearest(low)) | (values > cells.column.nearest(high))
        remedy = "The `range` must hold every value that is possible"
        cells.refuse(is_outside, f"outside the range [{low:g}, {high:g}]", remedy)
        missing = self._admitted(cells, np.isnan(values))
        if_missing = low if self._options.missing_outputs == "lowest" else high
        return Outputs(values=np.where(missing, if_missing, values.clip(low, high)), range=(low, high))

    def _passes(self, cells: Cells) -> Floats:
        words = exact_labels(cells.column, cells.pointer)
        passing = positive_among(words.names, self._options.positive)
        if len(others := [name for at, name in enumerate(words.names) if at != passing]) > 1:
            detail = f"In {cells.name} only {quoted(words.names[passing])} counts as 1, and {listed(others)} count as 0."
            self._note("counted_as_zero", f"{detail} For partial credit, give a column of numbers.")
        return np.where(words.codes < 0, np.nan, words.codes == passing)

    def _admitted(self, cells: Cells, missing: Flags) -> Flags:
        """The rows with no output, if the request says how they count."""
        if (counts_as := self._options.missing_outputs) is None:
            cells.refuse(
                missing, "no output", "If the model failed there, say how that counts with `missing_outputs`"
            )
        elif missing.any():
            rows = counted(int(missing.sum()), "rows")
            self._note("missing_outputs", f"{cells.name} has no output in {rows}, counted as {counts_as}.")
        return missing

    def _note(self, kind: NoteKind, detail: str) -> None:
        self.notes.append(EvaluationNote(kind=kind, detail=detail))


def _log_loss(of_label: Floats) -> Floats:
    """Infinite where the output is missing."""
    with np.errstate(divide="ignore"):
        return np.where(np.isnan(of_label), np.inf, np.abs(np.log(of_label)))


def _refuse_other_scale(cells: Cells, limit: float, field: str) -> None:
    if cells.column.percent and limit > 1:
        raise InputError(
            f"{cells.name} has percent signs, which put it on a scale where 100% is 1, and `{field}` goes to "
            f"{limit:g}. Give `{field}` on that scale, with {limit:g}% as {limit / 100:g}, or remove the signs",
            cells.pointer,
        )
